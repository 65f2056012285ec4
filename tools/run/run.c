/* The commands as a host of liblang: one that grants everything, and reports failures for a terminal. */
#include "tools/run/run.h"

#include "platform/code_memory.h"
#include "platform/grant.h"
#include "platform/system.h"
#include "tools/run/first_memory.h"
#include "tools/run/profile.h"

typedef struct {
    const RunOptions *options;
    LangVm *host;
    Text entry; /* the module */
    Profile profile;
    bool profiling;
} Run;

/* The process exits with the VM still alive, which is faster. This keeps it from looking leaked. */
static Run run;

static int run_report(int status, const char *message)
{
    fprintf(stderr, "%s: %s\n", run.options->command, message);
    return status;
}

/* Reports lang_error. */
static int run_failed(LangStatus status)
{
    return run_report(status == LANG_OUT_OF_MEMORY ? RUN_FAILED : RUN_REFUSED, lang_error(run.host));
}

/* ---- Setting up ---- */

static LangStatus run_add_units(void)
{
    for (size_t i = 0; i < run.options->unit_count; i++) {
        const RunUnit *given = &run.options->units[i];
        RootUnit unit = {.origin = str_from(given->origin), .bytes = given->bytes};
        LangStatus status = host_add_unit(run.host, &unit);
        if (status != LANG_OK)
            return status;
        if (run.entry.size == 0)
            text_add(&run.entry, unit.module);
    }
    return LANG_OK;
}

static LangStatus run_add_roots(void)
{
    const RunOptions *options = run.options;
    Roots *roots = grant_new_roots(run.host);
    if (!roots)
        return host_out_of_memory(run.host);
    Text *error = &run.host->error;
    text_clear(error);

    bool done = options->packed    ? roots_open_self(roots, error)
                : options->program ? roots_open(roots, options->program, error)
                                   : true;
    if (done && run.entry.size == 0 && roots->list.count) {
        /* A unit that is too damaged to have a name is refused when it is added. */
        done = roots->kind == ROOTS_UNIT || root_choose_entry(roots->list.items[0], error);
        text_add(&run.entry, roots->list.items[0]->entry);
    }
    for (size_t i = 0; done && i < options->root_count; i++)
        done = roots_add(roots, options->roots[i], error);
    if (done && !options->packed)
        done = roots_add_environment(roots);
    return done ? grant_add_roots(run.host, roots) : host_root_failed(run.host, &roots->arena);
}

static void run_set_pace(void)
{
    static const char names[][8] = {
        [VM_PACE_EAGER] = "eager", [VM_PACE_HASTY] = "hasty", [VM_PACE_PLAIN] = "plain"};
    Text name = {0};
    if (system_env("LANGRUN_JIT", &name))
        for (VmPace pace = VM_PACE_EAGER; pace < COUNT_OF(names); pace++)
            if (str_equal(text_str(&name), str_from(names[pace])))
                vm_set_pace(run.host->vm, pace);
    text_free(&name);
}

static LangStatus run_configure(void)
{
    const RunOptions *options = run.options;
    unsigned grants = options->safe ? LANG_GRANT_SYSTEM : LANG_GRANT_C_FUNCTIONS;
    LangStatus status = lang_grant(run.host, grants, options->arguments, options->argument_count);
    if (status != LANG_OK)
        return status;
    if (options->platform)
        grant_link_as(run.host, str_from(options->platform));
    if (!options->no_jit)
        vm_enable_jit(run.host->vm, code_memory_get(), run.profiling);
    run_set_pace();
    lang_set_max_heap(run.host, options->max_heap);

    if (options->main)
        text_add(&run.entry, str_from(options->main));
    status = run_add_units();
    if (status == LANG_OK)
        status = run_add_roots();
    return run.entry.failed ? host_out_of_memory(run.host) : status;
}

/* ---- Calls ---- */

/* Runs a call to its last event. No module is offered late, so each that is asked for is missing. */
static LangStatus run_to_end(LangHandle call, LangEvent *event)
{
    for (;;) {
        if (run.profiling)
            profile_resume(&run.profile, run.host);
        LangStatus status = lang_next(run.host, call, event);
        if (status != LANG_OK || *event == LANG_EVENT_DONE || *event == LANG_EVENT_EXIT)
            return status;
        if (*event == LANG_EVENT_BUDGET && run.profiling)
            profile_sample(&run.profile, run.host, call);
        else if (*event == LANG_EVENT_BUDGET)
            lang_set_budget(run.host, LANG_NO_BUDGET);
    }
}

/* Appends a failed call's message and trace. */
static void run_describe_failure(LangHandle call, LangStatus status, Text *out)
{
    if (status == LANG_THREW)
        text_format(out, "uncaught %s: ", lang_event_name(run.host, call));
    text_add(out, run.host->error.failed ? STR("out of memory") : text_str(&run.host->error));
    text_format(out, "\n%s", lang_event_text(run.host, call, NULL));
}

/* Runs a call that was begun with `status`. True if it is done. If not, `*exit_status` ends the program. */
static bool run_call(LangStatus status, LangHandle call, int *exit_status)
{
    if (status != LANG_OK) {
        *exit_status = run_failed(status);
        return false;
    }
    LangEvent event;
    status = run_to_end(call, &event);
    int64_t result = 0;
    if (status == LANG_OK) {
        if (host_call(run.host, call)->result_kind == TYPE_INT)
            lang_get_int(run.host, call, 0, &result);
    } else {
        Text report = {0};
        text_format(&report, "%s: ", run.options->command);
        run_describe_failure(call, status, &report);
        Str text = report.failed ? STR("out of memory\n") : text_str(&report);
        fwrite(text.bytes, 1, text.size, stderr);
        text_free(&report);
        result = status == LANG_THREW || status == LANG_OUT_OF_MEMORY ? RUN_FAILED : RUN_REFUSED;
    }
    lang_end(run.host, call);
    *exit_status = (int)result;
    return event == LANG_EVENT_DONE;
}

/* Reports a refusal under the name that the user gave the program, in place of its module's. */
static int run_refused_link(void)
{
    const RunOptions *options = run.options;
    const char *name = options->unit_count ? options->units[0].origin : options->program;
    const char *problems = strchr(lang_error(run.host), '\n');
    if (!name || !problems)
        return run_failed(LANG_REFUSED);
    fprintf(stderr, "%s: cannot link %s%s\n", options->command, name, problems);
    return RUN_REFUSED;
}

/* Makes the VM and links the program, running none of it. Returns 0 or an exit status. */
static int run_link(const RunOptions *options)
{
    lang_free(run.host);
    text_free(&run.entry);
    run = (Run){.options = options, .profiling = options->profile || options->folded};
    run.host = lang_new(first_memory_resize, NULL, system_seed());
    if (!run.host)
        return run_report(RUN_FAILED, "out of memory");
    LangStatus status = run_configure();
    if (status != LANG_OK)
        return run_failed(status);

    Text log = {0};
    run.host->link_log = options->trace_link ? &log : NULL;
    run.host->link_only = true;
    LangHandle call;
    LangEvent event;
    status = lang_load(run.host, text_str(&run.entry).bytes, &call);
    if (status == LANG_OK) {
        status = run_to_end(call, &event);
        lang_end(run.host, call);
    }
    run.host->link_only = false;
    run.host->link_log = NULL;
    if (log.size)
        fputs(log.bytes, stderr);
    text_free(&log);
    return status == LANG_OK ? 0 : status == LANG_REFUSED ? run_refused_link() : run_failed(status);
}

static bool run_initialisers(int *exit_status)
{
    LangHandle call;
    LangStatus status = lang_load(run.host, run.entry.bytes, &call);
    return run_call(status, call, exit_status);
}

/* ---- Programs ---- */

static LangStatus run_find_main(LangHandle *main)
{
    Text name = {0};
    text_format(&name, "%s.main", run.entry.bytes);
    LangStatus status =
        name.failed ? host_out_of_memory(run.host) : lang_find(run.host, name.bytes, NULL, main);
    text_free(&name);
    if (status == LANG_NOT_FOUND)
        return host_fail(run.host, status, "cannot run the module %s: it has no `fn main`", run.entry.bytes);
    if (status != LANG_OK)
        return status;
    const Type *type = ((HostFunction *)host_entry(run.host, *main, HANDLE_FUNCTION)->pointer)->type;
    if (type->count != 1 || (type->arguments[0]->kind != TYPE_INT && type->arguments[0]->kind != TYPE_TUPLE))
        return host_fail(run.host, LANG_WRONG_TYPE, "%s.main must be `fn main()` or `fn main() -> int`",
                         run.entry.bytes);
    return LANG_OK;
}

static int run_write_profile(int status)
{
    Text text = {0};
    if (run.options->profile) {
        profile_by_function(&run.profile, &text);
        fputs(text_str(&text).bytes, stderr);
        text_clear(&text);
    }
    if (run.options->folded) {
        profile_folded(&run.profile, &text);
        Str content = text_str(&text);
        int code = file_write(run.options->folded, &content, 1, false);
        if (code != 0) {
            fprintf(stderr, "%s: cannot write %s: %s\n", run.options->command, run.options->folded,
                    file_error(code));
            status = status ? status : RUN_FAILED;
        }
    }
    text_free(&text);
    return status;
}

int run_program(const RunOptions *options)
{
    int exit_status = run_link(options);
    if (exit_status != 0 || options->check)
        return exit_status;
    LangHandle main = 0, call;
    LangStatus status = run_find_main(&main);
    if (status != LANG_OK)
        return run_failed(status);
    if (run_initialisers(&exit_status)) {
        status = lang_begin(run.host, main, &call);
        run_call(status, call, &exit_status);
    }
    return run.profiling ? run_write_profile(exit_status) : exit_status;
}

/* ---- Tests ---- */

/* Appends why the test failed, if it did. */
static void run_test(Module *module, uint32_t index, Text *failure)
{
    LangStatus status;
    LangHandle call = 0;
    LangEvent event = LANG_EVENT_FAILED;
    HostFunction *test = host_function_at(run.host, module, index, STR("test"), &status);
    if (test && (status = host_direct_begin(run.host, test, &call)) == LANG_OK)
        status = run_to_end(call, &event);
    if (status != LANG_OK)
        run_describe_failure(call, status, failure);
    else if (event == LANG_EVENT_EXIT)
        text_add(failure, STR("the test called os.exit\n"));
    if (call)
        lang_end(run.host, call);
}

int run_tests(const RunOptions *options, const char *filter, RunTestReport *report, void *context)
{
    int exit_status = run_link(options);
    if (exit_status != 0)
        return exit_status;
    if (!run_initialisers(&exit_status))
        return exit_status ? exit_status : run_report(RUN_FAILED, "an initialiser called os.exit");

    Module *module = link_module(run.host->linker, text_str(&run.entry));
    Text text = {0};
    for (uint32_t i = 0; i < module->unit.functions.count; i++) {
        const UnitFunction *function = &module->unit.functions.items[i];
        if (function->kind != FUNCTION_TEST)
            continue;
        text_clear(&text);
        text_add(&text, function->name);
        if (filter && !strstr(text_str(&text).bytes, filter))
            continue;
        text_clear(&text);
        run_test(module, i, &text);
        report(context, function->name, function->line,
               text.failed ? "out of memory\n"
               : text.size ? text.bytes
                           : NULL);
    }
    text_free(&text);
    return 0;
}
