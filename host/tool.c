/* Linking without running, and finding a program's `main` and its tests. */
#include "base/compact.h"
#include "host/state.h"

LangStatus host_link_only(LangVm *host, const char *module, Text *log)
{
    host->link_log = log;
    host->link_only = true;
    LangHandle call;
    LangStatus status = lang_load(host, module, &call);
    if (status == LANG_OK) {
        LangEvent event = LANG_EVENT_MODULE;
        while (status == LANG_OK && event != LANG_EVENT_DONE)
            status = lang_next(host, call, &event);
        lang_end(host, call);
    }
    host->link_only = false;
    host->link_log = NULL;
    return status;
}

void host_set_pace(LangVm *host, Str name)
{
    static const char names[][8] = {
        [VM_PACE_EAGER] = "eager", [VM_PACE_HASTY] = "hasty", [VM_PACE_PLAIN] = "plain"};
    for (VmPace pace = VM_PACE_EAGER; pace < COUNT_OF(names); pace++)
        if (str_equal(name, str_from(names[pace])))
            vm_set_pace(host->vm, pace);
}

LangStatus host_find_main(LangVm *host, const char *module, LangHandle *main)
{
    Text name = {.allocator = host->allocator};
    text_add(&name, str_from(module));
    text_add(&name, STR(".main"));
    LangStatus status = name.failed ? host_out_of_memory(host) : lang_find(host, name.bytes, NULL, main);
    text_free(&name);
    if (status == LANG_NOT_FOUND)
        return host_fail(host, status, "cannot run the module %s: it has no `fn main`", module);
    if (status != LANG_OK)
        return status;
    const Type *type = ((HostFunction *)host_entry(host, *main, HANDLE_FUNCTION)->pointer)->type;
    if (type->count != 1 || (type->arguments[0]->kind != TYPE_INT && type->arguments[0]->kind != TYPE_TUPLE))
        return host_fail(host, LANG_WRONG_TYPE, "%s.main must be `fn main()` or `fn main() -> int`", module);
    return LANG_OK;
}

int host_exit_status(LangVm *host, LangHandle call)
{
    const HostCall *finished = host_call(host, call);
    return finished->result_kind == TYPE_INT ? (int)finished->result.i : 0;
}

bool host_next_test(LangVm *host, Str module, HostTest *test)
{
    const Unit *unit = &link_module(host->linker, module)->unit;
    while (test->next < unit->functions.count) {
        const UnitFunction *function = &unit->functions.items[test->next++];
        if (function->kind == FUNCTION_TEST) {
            test->name = function->name;
            test->line = function->line;
            return true;
        }
    }
    return false;
}

LangStatus host_begin_test(LangVm *host, Str module, const HostTest *test, LangHandle *call)
{
    LangStatus status;
    HostFunction *function =
        host_function_at(host, link_module(host->linker, module), test->next - 1, STR("test"), &status);
    return function ? host_direct_begin(host, function, call) : status;
}
