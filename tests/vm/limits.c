/* usage: limits CASE jit|no-jit
 * A guest's work is charged by its size, and meeting a limit leaves the VM fit for later calls. It runs in
 * the folder that holds guest.bc, whose source is in test_limits.py. */
#include "host/state.h"
#include "tests/embed/support.h"

/* An allocator with a cap on its total, which can also refuse everything. Each block starts with its size. */
typedef struct {
    size_t used, cap;
    long refused;
} Memory;

static void *capped(void *context, void *block, size_t size)
{
    enum { HEADER = 16 };
    Memory *memory = context;
    char *start = block ? (char *)block - HEADER : NULL;
    size_t old = 0;
    if (start)
        memcpy(&old, start, sizeof old);
    if (size > old && memory->used - old + size > memory->cap) {
        memory->refused++;
        return NULL;
    }
    memory->used = memory->used - old + size;
    if (size == 0) {
        free(start);
        return NULL;
    }
    start = realloc(start, HEADER + size);
    CHECK(start);
    return (char *)memcpy(start, &size, sizeof size) + HEADER;
}

static LangVm *new_vm(Memory *memory, bool jit)
{
    LangVm *vm = lang_new(memory ? capped : NULL, memory, 7);
    CHECK(vm && lang_grant(vm, jit ? LANG_GRANT_JIT : 0, NULL, 0) == LANG_OK);
    CHECK(add_file(vm, "guest.bc", NULL) == LANG_OK);
    return vm;
}

typedef struct {
    LangStatus status;
    LangEvent event;
    long long result;
} Outcome;

/* Calls a function of the guest, and ends the call at its first event that is not output. */
static Outcome run(LangVm *vm, const char *function, const char *json, int64_t budget)
{
    char name[64];
    LangHandle call;
    Outcome outcome = {.event = LANG_EVENT_OUTPUT};
    CHECK(snprintf(name, sizeof name, "guest.%s", function) > 0);
    lang_set_budget(vm, budget);
    outcome.status = lang_call(vm, name, json, strlen(json), &call);
    while (outcome.status == LANG_OK && outcome.event == LANG_EVENT_OUTPUT)
        outcome.status = next_event(vm, call, &outcome.event);
    outcome.result = strtoll(lang_event_text(vm, call, NULL), NULL, 10);
    lang_end(vm, call);
    return outcome;
}

static long long result_of(LangVm *vm, const char *function, const char *json)
{
    Outcome outcome = run(vm, function, json, LANG_NO_BUDGET);
    if (outcome.status != LANG_OK)
        fprintf(stderr, "%s: %s\n", function, lang_error(vm));
    CHECK(outcome.status == LANG_OK);
    return outcome.result;
}

/* The guest repeats each kind of work until its budget is spent, and says what that work should have cost. */
static void test_charges(bool jit)
{
    enum { BUDGET = 20000 };
    LangVm *vm = new_vm(NULL, jit);
    for (long long kind = result_of(vm, "kind_count", ""); kind-- > 0;) {
        char json[32];
        CHECK(snprintf(json, sizeof json, "[%lld]", kind) > 0);
        CHECK(run(vm, "toil", json, BUDGET).event == LANG_EVENT_BUDGET);
        long long owed = result_of(vm, "take_owed", "");
        if (owed == 0 || owed > 2LL * BUDGET)
            fprintf(stderr, "kind %lld has done the work of %lld steps\n", kind, owed);
        CHECK(owed > 0 && owed <= 2LL * BUDGET);
    }
    lang_free(vm);
}

/* Wherever a call is ended, the lists and maps that it was changing are whole. */
static void test_ending(bool jit)
{
    LangVm *vm = new_vm(NULL, jit);
    CHECK(result_of(vm, "inspect", "") == 1);
    for (int64_t budget = 0; budget < 400; budget++) {
        CHECK(run(vm, "rearrange", "", budget).event == LANG_EVENT_BUDGET);
        CHECK(result_of(vm, "inspect", "") == 1);
    }
    lang_free(vm);
}

/* A module whose initialiser is cut short is refused for good, so the library's must never be. */
static void test_library(bool jit)
{
    LangVm *vm = new_vm(NULL, jit);
    LangHandle call;
    LangEvent event;
    lang_set_budget(vm, 0);
    native_charge(vm->vm, 1); /* as the last primitive of an earlier call might */
    CHECK(lang_load(vm, "std.math", &call) == LANG_OK && lang_next(vm, call, &event) == LANG_OK);
    CHECK(lang_end(vm, call) == LANG_OK && result_of(vm, "three", "") == 3);
    lang_free(vm);
}

static void test_heap(bool jit)
{
    enum { LIMIT = 4 << 20 };
    LangVm *vm = new_vm(NULL, jit);
    char *json = malloc(LIMIT / 2);
    CHECK(json);
    memset(json, ' ', LIMIT / 2);
    memcpy(json + LIMIT / 2 - 5, "[99]", 5);
    lang_set_max_heap(vm, LIMIT);
    static const char *const hogs[] = {"hog_chain", "hog_list", "hog_text", "hog_map", "dive"};
    for (size_t i = 0; i < COUNT_OF(hogs); i++) {
        CHECK(run(vm, hogs[i], "", LANG_NO_BUDGET).status == LANG_OUT_OF_MEMORY);
        CHECK(result_of(vm, "churn", json) == 99);
    }
    lang_set_max_heap(vm, 0);
    CHECK(run(vm, "dive", "", LANG_NO_BUDGET).status == LANG_THREW);
    CHECK(result_of(vm, "churn", "[9999]") == 9999);
    free(json);
    lang_free(vm);
}

static void test_instances(bool jit)
{
    LangVm *vm = new_vm(NULL, jit);
    for (int again = 0; again < 2; again++) {
        CHECK(run(vm, "explode", "", LANG_NO_BUDGET).status == LANG_REFUSED);
        CHECK(strstr(lang_error(vm), "generic functions"));
        CHECK(again ? result_of(vm, "churn", "[99]") == 99 : result_of(vm, "inspect", "") == 1);
    }
    lang_free(vm);
}

/* The allocator refuses in the middle of collections, with and without room for the collector's own lists. */
static void test_allocator(bool jit)
{
    Memory memory = {.cap = SIZE_MAX};
    LangVm *vm = new_vm(&memory, jit);
    CHECK(result_of(vm, "weave", "[0]") == 0 && result_of(vm, "churn", "[9]") == 9);
    for (size_t room = 0; room < 3 << 20; room += 300000) {
        memory.cap = memory.used + room;
        CHECK(run(vm, "hog_chain", "", LANG_NO_BUDGET).status == LANG_OUT_OF_MEMORY);
        LangStatus status = run(vm, "weave", "[30000]", LANG_NO_BUDGET).status;
        CHECK(status == LANG_OK || status == LANG_OUT_OF_MEMORY);
        status = lang_collect(vm);
        CHECK(status == LANG_OK || status == LANG_OUT_OF_MEMORY);
        memory.cap = SIZE_MAX;
        CHECK(result_of(vm, "weave", "[0]") == 0);
    }
    /* The cap stays: only what the failed call has left can make room. */
    memory.cap = memory.used + (2 << 20);
    CHECK(run(vm, "hog_chain", "", LANG_NO_BUDGET).status == LANG_OUT_OF_MEMORY);
    CHECK(result_of(vm, "churn", "[9999]") == 9999 && result_of(vm, "weave", "[0]") == 0);
    lang_free(vm);
    CHECK(memory.used == 0 && memory.refused > 0);
}

/* With no call of lang_collect, the memory of what has died goes back. */
static void test_returning(bool jit)
{
    Memory memory = {.cap = SIZE_MAX};
    LangVm *vm = new_vm(&memory, jit);
    CHECK(result_of(vm, "hoard", "[150000]") == 150000 && memory.used > 20 << 20);
    CHECK(result_of(vm, "hoard", "[0]") == 0);
    for (int round = 0; memory.used > 12 << 20; round++)
        CHECK(round < 200 && result_of(vm, "churn", "[20000]") == 20000);
    lang_free(vm);
    CHECK(memory.used == 0);
}

static int64_t count_in(Vm *vm, Module *module, uint32_t function)
{
    Call *call = vm_begin(vm, vm_function(vm, module, function, NULL), NULL);
    CHECK(call && vm_run(vm, call) == VM_DONE);
    int64_t count = vm_slots(call)[0].i;
    vm_end(vm, call);
    return count;
}

/* VMs on one program have their own globals, strings and layouts, and one outlives another. */
static void test_sharing(bool jit)
{
    LangVm *host = new_vm(NULL, jit);
    CHECK(add_file(host, "counter.bc", NULL) == LANG_OK && result_of(host, "three", "") == 3);
    LangHandle call;
    LangEvent event;
    CHECK(lang_load(host, "counter", &call) == LANG_OK && lang_next(host, call, &event) == LANG_OK);
    Module *module = link_module(host->linker, STR("counter"));
    Symbol next;
    CHECK(module && unit_find(&module->unit, STR("next"), &next));
    for (int64_t round = 1; round <= 3; round++) {
        Vm *other = vm_new(&host->program, &(VmHost){0});
        CHECK(other);
        count_in(other, module, module->unit.init);
        CHECK(count_in(other, module, next.index) == 1 && count_in(host->vm, module, next.index) == round);
        CHECK(count_in(other, module, next.index) == 2);
        vm_free(other);
    }
    lang_free(host);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*test)(bool jit);
    } cases[] = {{"charges", test_charges}, {"ending", test_ending},       {"library", test_library},
                 {"heap", test_heap},       {"instances", test_instances}, {"allocator", test_allocator},
                 {"sharing", test_sharing}, {"returning", test_returning}};
    for (size_t i = 0; argc == 3 && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].test(strcmp(argv[2], "jit") == 0);
            return 0;
        }
    }
    return 2;
}
