/* The commands as a host of liblang: one that grants everything, and reports failures for a terminal. */
#include "base/compact.h"

#include "tools/run/run.h"

#include <stdlib.h>

#include "host/extend.h"
#include "platform/grant.h"
#include "platform/platform.h"
#include "platform/system.h"
#include "tools/run/first_memory.h"
#include "tools/run/profile.h"

typedef struct {
    const RunOptions *options;
    Allocator allocator;
    LangVm *host;
    Roots *roots;
    Text entry; /* the module */
    Profile profile;
} Run;

static int run_report(Run *run, int status, const char *message)
{
    fprintf(stderr, "%s: %s\n", run->options->command, message);
    return status;
}

/* Reports lang_error. */
static int run_failed(Run *run, LangStatus status)
{
    return run_report(run, status == LANG_OUT_OF_MEMORY ? RUN_FAILED : RUN_REFUSED, lang_error(run->host));
}

/* ---- Setting up ---- */

static LangStatus run_add_units(Run *run)
{
    for (size_t i = 0; i < run->options->unit_count; i++) {
        const RunUnit *given = &run->options->units[i];
        RootUnit unit = {.origin = str_from(given->origin), .bytes = given->bytes};
        LangStatus status = host_add_unit(run->host, &unit);
        if (status != LANG_OK)
            return status;
        if (run->entry.size == 0)
            text_add(&run->entry, unit.module);
    }
    return LANG_OK;
}

static LangStatus run_add_roots(Run *run)
{
    const RunOptions *options = run->options;
    Roots *roots = run->roots = grant_new_roots(run->host);
    if (!roots)
        return host_out_of_memory(run->host);
    Text *error = host_error(run->host);
    text_clear(error);

    bool done = options->packed    ? roots_open_self(roots, options->tie, error)
                : options->program ? roots_open(roots, options->program, error)
                                   : true;
    if (done && run->entry.size == 0 && roots->list.count) {
        /* A unit that is too damaged to have a name is refused when it is added. */
        done = roots->kind == ROOTS_UNIT || root_choose_entry(roots->list.items[0], error);
        text_add(&run->entry, roots->list.items[0]->entry);
    }
    for (size_t i = 0; done && i < options->root_count; i++)
        done = roots_add(roots, options->roots[i], error);
    if (done && !options->packed)
        done = roots_add_environment(roots);
    return done ? grant_add_roots(run->host, roots) : host_root_failed(run->host, &roots->arena);
}

static LangStatus run_add_project(Run *run)
{
    const Scope *project = run->options->project;
    Scope *program = &host_packages(run->host)->program;
    if (!project)
        return LANG_OK;
    program->name = project->name;
    program->version = project->version;
    for (uint32_t i = 0; i < project->needs.count; i++)
        if (!scope_add_need(program, host_arena(run->host), project->needs.items[i]))
            return host_out_of_memory(run->host);
    return LANG_OK;
}

/* A package that is no newer is passed over, so that one command line can serve a program as it is updated.
 */
static void run_warn_of_unused(Run *run)
{
    const Packages *packages = host_packages(run->host);
    for (uint32_t i = 1;
         packages->scopes.count && i <= run->options->root_count && i < run->roots->list.count; i++) {
        Text line = {0};
        if (packages_explain_unused(packages, run->roots->list.items[i], true, &line))
            fprintf(stderr, "%s: warning: %s\n", run->options->command, text_str(&line).bytes);
        text_free(&line);
    }
}

static void run_set_pace(Run *run)
{
    Text name = {0};
    if (system_env("LANGRUN_JIT", &name))
        host_set_pace(run->host, text_str(&name));
    text_free(&name);
}

static bool run_wants_perf_map(void)
{
    Text value = {0};
    bool wanted = system_env("LANGRUN_PERF_MAP", &value) && str_equal(text_str(&value), STR("1"));
    text_free(&value);
    return wanted;
}

static LangStatus run_configure(Run *run)
{
    const RunOptions *options = run->options;
    unsigned grants = options->safe ? LANG_GRANT_SYSTEM : LANG_GRANT_C_FUNCTIONS;
    LangStatus status = lang_grant(run->host, grants, options->arguments, options->argument_count);
    if (status != LANG_OK)
        return status;
    if (!options->packed)
        platform_name_program(host_vm(run->host),
                              options->unit_count ? options->units[0].origin : options->program);
    if (options->platform)
        grant_link_as(run->host, str_from(options->platform));
    if (!options->no_jit)
        grant_jit(run->host, options->budgeted, run_wants_perf_map());
    run_set_pace(run);
    lang_set_max_heap(run->host, options->max_heap);
    host_packages(run->host)->program.denied = options->denied;

    if (options->main)
        text_add(&run->entry, str_from(options->main));
    status = run_add_units(run);
    if (status == LANG_OK)
        status = run_add_project(run);
    if (status == LANG_OK)
        status = run_add_roots(run);
    return run->entry.failed ? host_out_of_memory(run->host) : status;
}

/* ---- Calls ---- */

/* False if no one is listening. */
static bool run_tell_watcher(Run *run, LangHandle call, LangEvent event)
{
    RunWatcher *watcher = run->options->watcher;
    if (watcher && watcher->event)
        watcher->event(watcher, run->host, call, event);
    return watcher && watcher->event;
}

/* Runs a call to its last event. No module is offered late, so each that is asked for is missing. */
static LangStatus run_to_end(Run *run, LangHandle call, LangEvent *event)
{
    for (;;) {
        LangStatus status = lang_next(run->host, call, event);
        if (status != LANG_OK || *event == LANG_EVENT_DONE || *event == LANG_EVENT_EXIT)
            return status;
        if (run_tell_watcher(run, call, *event))
            continue;
        if (*event == LANG_EVENT_BUDGET)
            lang_set_budget(run->host, LANG_NO_BUDGET);
    }
}

/* Appends a failed call's message and trace. */
static void run_describe_failure(Run *run, LangHandle call, LangStatus status, Text *out)
{
    if (status == LANG_THREW)
        text_format(out, "uncaught %s: ", lang_event_name(run->host, call));
    const Text *error = host_error(run->host);
    text_add(out, error->failed ? STR("out of memory") : text_str(error));
    text_format(out, "\n%s", lang_event_text(run->host, call, NULL));
}

/* Runs a call that was begun with `status`. True if it is done. If not, `*exit_status` ends the program. */
static bool run_call(Run *run, LangStatus status, LangHandle call, int *exit_status)
{
    if (status != LANG_OK) {
        *exit_status = run_failed(run, status);
        return false;
    }
    LangEvent event;
    status = run_to_end(run, call, &event);
    int result;
    if (status == LANG_OK) {
        result = host_exit_status(run->host, call);
    } else {
        Text report = {0};
        text_format(&report, "%s: ", run->options->command);
        run_describe_failure(run, call, status, &report);
        Str text = report.failed ? STR("out of memory\n") : text_str(&report);
        fwrite(text.bytes, 1, text.size, stderr);
        text_free(&report);
        result = status == LANG_THREW || status == LANG_OUT_OF_MEMORY ? RUN_FAILED : RUN_REFUSED;
        run_tell_watcher(run, call, event);
    }
    lang_end(run->host, call);
    *exit_status = result;
    return event == LANG_EVENT_DONE;
}

/* Reports a refusal under the name that the user gave the program, in place of its module's. */
static int run_refused_link(Run *run)
{
    const RunOptions *options = run->options;
    const char *name = options->unit_count ? options->units[0].origin : options->program;
    const char *problems = strchr(lang_error(run->host), '\n');
    if (!name || !problems)
        return run_failed(run, LANG_REFUSED);
    fprintf(stderr, "%s: cannot link %s%s\n", options->command, name, problems);
    return RUN_REFUSED;
}

/* Makes the VM and links the program, running none of it. Returns 0 or an exit status. */
static int run_link(Run *run, const RunOptions *options)
{
    *run = (Run){.options = options};
    run->allocator = first_memory_new();
    run->host = lang_new(run->allocator.resize, run->allocator.context, system_seed());
    if (!run->host)
        return run_report(run, RUN_FAILED, "out of memory");
    LangStatus status = run_configure(run);
    if (status != LANG_OK)
        return run_failed(run, status);

    Text log = {0};
    status = host_link_only(run->host, text_str(&run->entry).bytes, options->trace_link ? &log : NULL);
    if (log.size)
        fputs(log.bytes, stderr);
    text_free(&log);
    run_warn_of_unused(run);
    if (status != LANG_OK)
        return status == LANG_REFUSED ? run_refused_link(run) : run_failed(run, status);
    return !options->watcher || options->watcher->linked(options->watcher, run->host) ? 0 : RUN_FAILED;
}

static bool run_initialisers(Run *run, int *exit_status)
{
    LangHandle call;
    LangStatus status = lang_load(run->host, run->entry.bytes, &call);
    return run_call(run, status, call, exit_status);
}

/* ---- Programs ---- */

static int run_write_profile(Run *run, int status)
{
    profile_stop(&run->profile);
    Text text = {0};
    if (run->options->profile) {
        profile_by_function(&run->profile, &text);
        fputs(text_str(&text).bytes, stderr);
        text_clear(&text);
    }
    if (run->options->folded) {
        profile_folded(&run->profile, &text);
        Str content = text_str(&text);
        int code = file_write(run->options->folded, &content, 1, false);
        if (code != 0) {
            fprintf(stderr, "%s: cannot write %s: %s\n", run->options->command, run->options->folded,
                    file_error(code));
            status = status ? status : RUN_FAILED;
        }
    }
    text_free(&text);
    return status;
}

static int run_main(Run *run)
{
    int exit_status;
    LangHandle main = 0, call;
    LangStatus status = host_find_main(run->host, run->entry.bytes, &main);
    if (status != LANG_OK)
        return run_failed(run, status);
    bool profiling = run->options->profile || run->options->folded;
    if (profiling && profile_start(&run->profile, run->host) != 0)
        return run_report(run, RUN_FAILED, "cannot start the profiler's thread");
    if (run_initialisers(run, &exit_status)) {
        status = lang_begin(run->host, main, &call);
        run_call(run, status, call, &exit_status);
    }
    return profiling ? run_write_profile(run, exit_status) : exit_status;
}

int run_program(const RunOptions *options)
{
    Run run;
    int exit_status = run_link(&run, options);
    if (exit_status == 0 && !options->check)
        exit_status = run_main(&run);
    grant_stop_workers(run.host);
    /* Leaving the VM to the system is faster than freeing it. It is still in reach, so it has not leaked. */
    exit(exit_status);
}

LangVm *run_open(const RunOptions *options)
{
    static Run run;
    return run_link(&run, options) == 0 ? run.host : NULL;
}

/* ---- Tests ---- */

/* Appends why the test failed, if it did. */
static void run_test(Run *run, const HostTest *test, Text *failure)
{
    LangHandle call = 0;
    LangEvent event = LANG_EVENT_FAILED;
    LangStatus status = host_begin_test(run->host, text_str(&run->entry), test, &call);
    if (status == LANG_OK)
        status = run_to_end(run, call, &event);
    if (status != LANG_OK)
        run_describe_failure(run, call, status, failure);
    else if (event == LANG_EVENT_EXIT)
        text_add(failure, STR("the test called os.exit\n"));
    if (call)
        lang_end(run->host, call);
}

static int run_each_test(Run *run, const char *filter, RunTestReport *report, void *context)
{
    int exit_status;
    if (!run_initialisers(run, &exit_status))
        return exit_status ? exit_status : run_report(run, RUN_FAILED, "an initialiser called os.exit");

    Text text = {0};
    for (HostTest test = {0}; host_next_test(run->host, text_str(&run->entry), &test);) {
        text_clear(&text);
        text_add(&text, test.name);
        if (filter && !strstr(text_str(&text).bytes, filter))
            continue;
        text_clear(&text);
        run_test(run, &test, &text);
        report(context, test.name, test.line,
               text.failed ? "out of memory\n"
               : text.size ? text.bytes
                           : NULL);
    }
    text_free(&text);
    return 0;
}

int run_tests(const RunOptions *options, const char *filter, RunTestReport *report, void *context)
{
    Run run;
    int exit_status = run_link(&run, options);
    if (exit_status == 0) {
        exit_status = run_each_test(&run, filter, report, context);
        if (options->watcher && options->watcher->finished)
            options->watcher->finished(options->watcher);
    }
    lang_free(run.host);
    text_free(&run.entry);
    first_memory_free(&run.allocator);
    return exit_status;
}
