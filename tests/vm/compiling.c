/* usage: compiling refusal | budget | allocation STRIDE
 * Compiled code under a host that refuses, starves or interrupts it. It runs in the folder that holds hot.bc.
 */
#include "host/state.h"
#include "platform/code_memory.h"
#include "tests/embed/support.h"
#include "vm/jit/machine.h"

#ifdef MACHINE
enum { HAS_BACK_END = true };
#else
enum { HAS_BACK_END = false };
#endif

/* A CodeMemory has no context. Each request counts down, and the one that reaches 0 is refused. */
static long requests_left, mapped, sealed;
/* The latest mapping. It starts on one of the system's pages, which may be smaller than `page_size`. */
static uintptr_t space, space_size;

/* Only Linux has this list. */
static void check_no_page_is_both(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        CHECK(!strstr(line, " rwx"));
    CHECK(!maps || fclose(maps) == 0);
}

static void *watched_map(size_t size)
{
    void *pages = --requests_left == 0 ? NULL : code_memory_get()->map(size);
    mapped += pages != NULL;
    space = (uintptr_t)pages;
    space_size = size;
    check_no_page_is_both();
    return pages;
}

static bool watched_protect(void *pages, size_t size, bool executable)
{
    size_t page = code_memory_get()->page_size, offset = (uintptr_t)pages - space;
    CHECK(offset % page == 0 && size % page == 0 && offset < space_size && size <= space_size - offset);
    bool done = --requests_left != 0 && code_memory_get()->protect(pages, size, executable);
    sealed += done && executable;
    check_no_page_is_both();
    return done;
}

static void watched_unmap(void *pages, size_t size)
{
    mapped--;
    code_memory_get()->unmap(pages, size);
}

static void enable(LangVm *vm, VmPace pace, long refused_request)
{
    CodeMemory memory = *code_memory_get();
    memory.map = watched_map;
    memory.protect = watched_protect;
    memory.unmap = watched_unmap;
    requests_left = refused_request;
    sealed = 0;
    vm_enable_jit(vm->vm, &memory, true);
    vm_set_pace(vm->vm, pace);
}

/* Runs hot.work. With a budget, it gives that again whenever it is spent, and collects in between. */
static LangStatus work(LangVm *vm, const char *json, const char *wanted, int64_t budget, long *stops)
{
    LangHandle call;
    LangEvent event = LANG_EVENT_BUDGET;
    LangStatus status = lang_call(vm, "hot.work", json, strlen(json), &call);
    if (status != LANG_OK)
        return status;
    for (; status == LANG_OK && event == LANG_EVENT_BUDGET; ++*stops) {
        lang_set_budget(vm, budget);
        CHECK(budget == LANG_NO_BUDGET || lang_collect(vm) == LANG_OK);
        status = next_event(vm, call, &event);
    }
    CHECK(status != LANG_OK || strcmp(lang_event_text(vm, call, NULL), wanted) == 0);
    CHECK(lang_end(vm, call) == LANG_OK);
    return status;
}

static LangVm *new_vm(VmPace pace, long refused_request)
{
    LangVm *vm = lang_new(NULL, NULL, 7);
    CHECK(vm && add_file(vm, "hot.bc", NULL) == LANG_OK);
    enable(vm, pace, refused_request);
    return vm;
}

/* The requests are the mapping, then for each piece of code one to write it and one to run it. Only a refusal
 * to run takes away code that is there already, and that must end the call, not the process. */
static void test_refusal(void)
{
    for (long refused = 0; refused < 10; refused++) {
        LangVm *vm = new_vm(VM_PACE_HASTY, refused);
        bool loses_code = HAS_BACK_END && refused > 3 && refused % 2;
        CHECK(work(vm, "[300]", "46540", LANG_NO_BUDGET, &(long){0}) ==
              (loses_code ? LANG_OUT_OF_MEMORY : LANG_OK));
        CHECK((sealed > 0) == (HAS_BACK_END && (refused == 0 || refused > 3)));
        lang_free(vm);
        CHECK(mapped == 0);
    }
}

static void test_budget(void)
{
    for (VmPace pace = VM_PACE_NORMAL; pace <= VM_PACE_PLAIN; pace++) {
        LangVm *vm = new_vm(pace, 0);
        long stops = 0;
        CHECK(work(vm, "[300]", "46540", 3, &stops) == LANG_OK && stops > 100);
        static const char *const endless[] = {"hot.spin", "hot.spin_catching", "hot.branch_out"};
        for (size_t i = 0; i < COUNT_OF(endless); i++) {
            LangHandle call;
            LangEvent event;
            lang_set_budget(vm, 500000);
            CHECK(lang_call(vm, endless[i], "", 0, &call) == LANG_OK);
            CHECK(next_event(vm, call, &event) == LANG_OK && event == LANG_EVENT_BUDGET);
            CHECK(lang_end(vm, call) == LANG_OK);
        }
        CHECK((sealed > 0) == (HAS_BACK_END && pace != VM_PACE_PLAIN));
        lang_free(vm);
    }
}

static long allocations_left, blocks;

static void *starve(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (--allocations_left == 0)
        return NULL;
    blocks += block == NULL;
    return realloc(block, size);
}

/* Whichever allocation fails, the result is right or there is none, and the next call is not misled. */
static void test_allocation(long stride)
{
    for (VmPace pace = VM_PACE_EAGER; pace <= VM_PACE_HASTY; pace++) {
        bool reached = true;
        for (long n = 1; reached; n += stride) {
            allocations_left = -1;
            LangVm *vm = lang_new(starve, NULL, 7);
            CHECK(vm && add_file(vm, "hot.bc", NULL) == LANG_OK);
            vm_enable_jit(vm->vm, code_memory_get(), true);
            vm_set_pace(vm->vm, pace);
            allocations_left = n;
            for (int again = 0; again < 2; again++) {
                LangStatus status = work(vm, "[40]", "970", LANG_NO_BUDGET, &(long){0});
                CHECK(status == LANG_OK || status == LANG_OUT_OF_MEMORY);
            }
            reached = allocations_left <= 0;
            lang_free(vm);
            CHECK(blocks == 0);
        }
    }
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    if (strcmp(argv[1], "refusal") == 0)
        test_refusal();
    else if (strcmp(argv[1], "budget") == 0)
        test_budget();
    else if (argc == 3)
        test_allocation(strtol(argv[2], NULL, 10));
    else
        return 2;
    return 0;
}
