/* usage: interleave [--no-jit] UNIT
 * Runs a unit's main as langrun would, at the pace in LANGRUN_JIT, but on a budget that is spent every few
 * steps. At each pause it makes another call, of prelude.answer, and now and then it collects. */
#include "host/state.h"
#include "tests/embed/support.h"

enum { LONGEST_TURN = 61, COLLECTION_INTERVAL = 509 };

static VmPace pace_of(const char *name)
{
    CHECK(name);
    return strcmp(name, "plain") == 0   ? VM_PACE_PLAIN
           : strcmp(name, "eager") == 0 ? VM_PACE_EAGER
                                        : VM_PACE_HASTY;
}

static void finish(LangVm *vm, LangHandle call)
{
    LangEvent event;
    lang_set_budget(vm, LANG_NO_BUDGET);
    CHECK(lang_next(vm, call, &event) == LANG_OK && event == LANG_EVENT_DONE);
    CHECK(lang_end(vm, call) == LANG_OK);
}

int main(int argc, char **argv)
{
    LangVm *vm = lang_new(NULL, NULL, 7);
    const char *module;
    char name[64];
    LangHandle call, other, answer;
    CHECK(vm && argc >= 2 && lang_grant(vm, argc == 2 ? LANG_GRANT_JIT : 0, NULL, 0) == LANG_OK);
    vm_set_pace(vm->vm, pace_of(getenv("LANGRUN_JIT")));
    CHECK(lang_add_path(vm, argv[argc - 1], &module) == LANG_OK && lang_load(vm, module, &call) == LANG_OK);
    finish(vm, call);
    CHECK(lang_find(vm, "prelude.answer", NULL, &answer) == LANG_OK);
    CHECK(snprintf(name, sizeof name, "%s.main", module) > 0 && lang_call(vm, name, "", 0, &call) == LANG_OK);

    LangEvent event = LANG_EVENT_BUDGET;
    for (int64_t turn = 0; event != LANG_EVENT_DONE && event != LANG_EVENT_FAILED; turn++) {
        lang_set_budget(vm, 1 + turn * 23 % LONGEST_TURN);
        if (lang_next(vm, call, &event) != LANG_OK)
            printf("%s\n", lang_error(vm));
        printf("%s", lang_event_text(vm, call, NULL));
        if (event != LANG_EVENT_BUDGET)
            continue;
        CHECK(lang_begin(vm, answer, &other) == LANG_OK);
        finish(vm, other);
        CHECK(turn % COLLECTION_INTERVAL || lang_collect(vm) == LANG_OK);
    }
    lang_free(vm);
    return event == LANG_EVENT_FAILED;
}
