/* A host for the programs that are embedded in `lang`. */
#include "tools/builtin.h"

#include "host/extend.h"
#include "loader/unit/file.h"
#include "platform/grant.h"
#include "platform/system.h"
#include "tools/run/run.h"

extern const EmbeddedUnit builtin_units[];

LangStatus builtin_offer(LangVm *host, const char *prefix, const BuiltinFunction *functions, void *context)
{
    LangStatus status = LANG_OK;
    host_link_options(host)->tool_units = builtin_units;
    for (const EmbeddedUnit *row = builtin_units; row->name && status == LANG_OK; row++) {
        RootUnit unit = {.module = str_from(row->name),
                         .platform = str_from(row->platform),
                         .origin = str_from(row->name),
                         .bytes = {(const char *)row->bytes, row->size}};
        if (str_starts_with(unit.module, str_from(prefix)) && !unit_is_standard(unit.module))
            status = host_add_unit(host, &unit);
    }
    for (const BuiltinFunction *row = functions; row && row->name && status == LANG_OK; row++)
        status = row->callback ? lang_define(host, row->name, NULL, row->callback, context)
                               : lang_declare(host, row->name, NULL);
    return status;
}

Str builtin_argument(LangVm *host, LangHandle call, size_t index)
{
    Str text = {0};
    lang_get_bytes(host, call, index, &text.bytes, &text.size);
    return text;
}

LangStatus builtin_begin(LangVm *host, const char *name, const Str *arguments, size_t count, LangHandle *call)
{
    LangHandle function;
    *call = 0;
    LangStatus status = lang_find(host, name, NULL, &function);
    if (status == LANG_OK)
        status = lang_begin(host, function, call);
    for (size_t i = 0; i < count && status == LANG_OK; i++)
        status = lang_put_bytes(host, *call, arguments[i].bytes, arguments[i].size);
    return status;
}

static LangStatus builtin_configure(const Builtin *program, LangVm *host)
{
    LangStatus status = lang_grant(host, LANG_GRANT_SYSTEM, program->arguments, program->argument_count);
    if (!program->no_jit)
        grant_jit(host, false, false);
    return status == LANG_OK ? builtin_offer(host, "", program->functions, program->context) : status;
}

static LangStatus builtin_finish(const Builtin *program, LangVm *host, LangHandle call, LangEvent *event);

/* Answers a call of an `extern fn` with what its deferred function does. */
static LangStatus builtin_forward(const Builtin *program, LangVm *host, LangHandle caller)
{
    const BuiltinFunction *row = program->functions;
    while (strcmp(row->name, lang_event_name(host, caller)) != 0)
        row++;
    size_t size;
    const char *json = lang_event_text(host, caller, &size);
    LangHandle call = 0;
    LangEvent event;
    LangStatus status = lang_call(host, row->deferred, json, size, &call);
    if (status == LANG_OK)
        status = builtin_finish(program, host, call, &event);
    if (status == LANG_OK) {
        json = lang_event_text(host, call, &size);
        status = lang_reply(host, caller, json, size);
    } else {
        status = lang_throw(host, caller, lang_error(host), strlen(lang_error(host)), 0);
    }
    if (call)
        lang_end(host, call);
    return status;
}

/* Runs a call to its last event. */
static LangStatus builtin_finish(const Builtin *program, LangVm *host, LangHandle call, LangEvent *event)
{
    for (;;) {
        LangStatus status = lang_next(host, call, event);
        if (status == LANG_OK && *event == LANG_EVENT_CALL)
            status = builtin_forward(program, host, call);
        if (status != LANG_OK || *event == LANG_EVENT_DONE || *event == LANG_EVENT_EXIT)
            return status;
    }
}

static LangStatus builtin_run_main(const Builtin *program, LangVm *host, LangHandle *call)
{
    LangEvent event;
    LangHandle main;
    LangStatus status = lang_load(host, program->module, call);
    if (status == LANG_OK)
        status = builtin_finish(program, host, *call, &event);
    if (status != LANG_OK || event == LANG_EVENT_EXIT)
        return status;
    status = host_find_main(host, program->module, &main);
    if (status == LANG_OK)
        status = lang_begin(host, main, call);
    return status == LANG_OK ? builtin_finish(program, host, *call, &event) : status;
}

int builtin_run(const Builtin *program)
{
    LangVm *host = lang_new(NULL, NULL, system_seed());
    if (!host) {
        fprintf(stderr, "%s: out of memory\n", program->command);
        return RUN_FAILED;
    }
    LangHandle call = 0;
    LangStatus status = builtin_configure(program, host);
    if (status == LANG_OK)
        status = builtin_run_main(program, host, &call);
    if (status != LANG_OK)
        fprintf(stderr, "%s: %s\n", program->command, lang_error(host));
    if (status == LANG_THREW)
        fputs(lang_event_text(host, call, NULL), stderr);
    int exit_status = status == LANG_OK ? host_exit_status(host, call) : RUN_FAILED;
    lang_free(host);
    return exit_status;
}
