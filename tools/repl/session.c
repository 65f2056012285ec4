/* Makes an entry of each phrase, and runs it. */
#include "tools/repl/session.h"

#include <stdlib.h>

#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "platform/grant.h"
#include "tools/builtin.h"
#include "tools/command.h"
#include "tools/repl/phrase.h"

/* Ctrl-C is looked for after each slice of steps. A cancelled entry has some more, for its `defer`s. */
enum { SESSION_SLICE = 200000, SESSION_SLICES_OF_GRACE = 50 };

#define CONSOLE "repl.console"
#define GUARD_HEAD "let _result = _console.guard(|| {"
#define PERFORM_HEAD "let _results = _console.perform(|| {"
#define GUARD_TAIL "})\nimport " CONSOLE " as _console\n"

_Noreturn void session_exit(ReplSession *session, int status)
{
    grant_stop_workers(session->entries.host);
    exit(status);
}

/* ---- Calls ---- */

/* Frames of the REPL's own making say nothing about the entry. */
static void session_report_failure(ReplSession *session, LangHandle call, LangStatus status)
{
    LangVm *host = session->entries.host;
    Text report = {.allocator = command_allocator};
    if (status == LANG_THREW)
        text_format(&report, "uncaught %s: ", lang_event_name(host, call));
    source_quote(text_str(host_error(host)), &report);
    text_byte(&report, '\n');
    for (const char *line = lang_event_text(host, call, NULL); *line;) {
        Str frame = {line, strcspn(line, "\n") + 1};
        if (str_starts_with(frame, STR("  at std.task.")))
            break;
        if (!str_starts_with(frame, STR("  at _")) || !memchr(frame.bytes, '<', frame.size))
            text_add(&report, frame);
        line += frame.size;
    }
    fwrite(report.bytes, 1, report.size, stderr);
    text_free(&report);
}

static void session_cancel(LangVm *host)
{
    LangHandle call;
    LangEvent event;
    lang_set_budget(host, LANG_NO_BUDGET);
    if (builtin_begin(host, CONSOLE ".interrupt", NULL, 0, &call) == LANG_OK) {
        lang_next(host, call, &event);
        lang_end(host, call);
    }
}

/* Runs a call until it ends, or Ctrl-C ends it. An entry that waits is cancelled, and one that computes is
 * dropped. */
static bool session_finish(ReplSession *session, LangHandle call)
{
    LangVm *host = session->entries.host;
    LangStatus status = LANG_OK;
    LangEvent event = LANG_EVENT_BUDGET;
    int grace = SESSION_SLICES_OF_GRACE;
    session->interrupted = false;
    while (status == LANG_OK && event != LANG_EVENT_DONE && grace > 0) {
        lang_set_budget(host, session->tether ? SESSION_SLICE : LANG_NO_BUDGET);
        status = lang_next(host, call, &event);
        if (event == LANG_EVENT_EXIT)
            session_exit(session, host_exit_status(host, call));
        if (session->tether && tether_take_interrupt(session->tether)) {
            grace = session->interrupted ? 0 : grace;
            session->interrupted = true;
            session_cancel(host);
        }
        grace -= session->interrupted;
    }
    if (status != LANG_OK && !session->interrupted)
        session_report_failure(session, call, status);
    return event == LANG_EVENT_DONE;
}

static bool session_load(ReplSession *session, const char *module)
{
    LangHandle call;
    if (lang_load(session->entries.host, module, &call) != LANG_OK)
        return false;
    bool done = session_finish(session, call);
    lang_end(session->entries.host, call);
    return done;
}

bool session_call(ReplSession *session, const char *module, const char *function, Str argument, Text *result)
{
    LangVm *host = session->entries.host;
    char name[64];
    snprintf(name, sizeof name, "%s.%s", module, function);
    LangHandle call = 0;
    bool done = session_load(session, module) &&
                builtin_begin(host, name, &argument, argument.bytes != NULL, &call) == LANG_OK &&
                session_finish(session, call);
    Str text = {0};
    if (done && result && lang_get_bytes(host, call, 0, &text.bytes, &text.size) == LANG_OK)
        text_add(result, text);
    if (call)
        lang_end(host, call);
    return done;
}

/* ---- Phrases ---- */

static const Module *session_newest(const ReplSession *session)
{
    return host_module(session->entries.host, session->entries.newest);
}

static bool session_enter(ReplSession *session, Str head, SourceFile text, Str tail)
{
    Text errors = {.allocator = command_allocator};
    bool added = entry_add(&session->entries, &session->names, head, text, tail, &errors);
    fputs(text_str(&errors).bytes, stderr);
    text_free(&errors);
    bool done = added && session_load(session, session->entries.newest.bytes);
    if (added && !done && session->interrupted)
        fputs("interrupted\n", stderr);
    return done;
}

static bool session_parse(Arena *scratch, SourceFile text, Ast *ast)
{
    Source source;
    Text errors = {.allocator = command_allocator};
    bool parsed = source_open(&source, scratch, &text, 1) && parser_run(&source, PARSE_ALL, ast);
    source_report(&source, &errors);
    fputs(text_str(&errors).bytes, stderr);
    text_free(&errors);
    return parsed;
}

static bool session_declare(ReplSession *session, Arena *scratch, SourceFile text)
{
    Ast ast = {0};
    if (!session_parse(scratch, text, &ast))
        return false;
    for (const Item *item = ast.items; item; item = item->next) {
        if (item->kind == ITEM_TEST)
            fputs("note: only `lang test` runs a `test` block\n", stderr);
        if (item->kind == ITEM_IMPORT && !unit_is_standard(item->path) &&
            !host_module(session->entries.host, item->path) &&
            !launch_offer(session->launch, session->entries.host, item->path))
            return false;
    }
    if (!session_enter(session, STR(""), text, STR("")))
        return false;
    entry_learn_imports(&session->entries, &session->names, &ast);
    entry_learn_module(&session->entries, &session->names, session_newest(session));
    return true;
}

static void session_list_name(void *list, Str name)
{
    text_format(list, "%s%.*s", ((Text *)list)->size ? ", " : "", STR_ARG(name));
}

/* It is first a statement, so that `let x = x + 1` reads the older `x`. A second entry keeps what it has
 * bound. */
static bool session_bind(ReplSession *session, Arena *scratch, SourceFile text)
{
    Ast ast = {0};
    if (!session_parse(scratch, text, &ast))
        return false;
    const Node *let = ast.items->value;
    Text names = {.allocator = command_allocator};
    entry_visit_binders(let->pattern, session_list_name, &names);
    Str bound =
        str_format(scratch, names.size && !strchr(names.bytes, ',') ? "%s" : "(%s)", text_str(&names).bytes);
    text_free(&names);
    if (!session_enter(session, STR(GUARD_HEAD), text, str_format(scratch, "%s" GUARD_TAIL, bound.bytes)))
        return false;
    text.text = str_format(scratch, "import %s as _from\n%s %s = _from._result",
                           session->entries.newest.bytes, let->op == TOKEN_VAR ? "var" : "let", bound.bytes);
    if (!session_enter(session, STR(""), text, STR("")))
        return false;
    entry_learn_module(&session->entries, &session->names, session_newest(session));
    return true;
}

static bool session_evaluate(ReplSession *session, SourceFile text)
{
    if (!session_enter(session, STR(PERFORM_HEAD), text, STR(GUARD_TAIL)))
        return false;
    const Unit *unit = &session_newest(session)->unit;
    Text type = {.allocator = command_allocator};
    signature_type(unit, unit->globals.items[0].type, NULL, SIGNATURE_SOURCE, &type);
    bool done = session_call(session, CONSOLE, "report", text_str(&type), NULL);
    text_free(&type);
    return done;
}

/* The phrase, after blanks in place of what is before it, so that errors have its own lines and columns. */
static Str session_isolate(Arena *scratch, Source *source, Phrase phrase)
{
    uint32_t line = source_line(source, phrase.start), indent = phrase.start - source->lines.items[line - 1];
    size_t size = line - 1 + indent + phrase.end - phrase.start;
    char *bytes = arena_take(scratch, size);
    memset(bytes, '\n', line - 1);
    memset(bytes + line - 1, ' ', indent);
    memcpy(bytes + line - 1 + indent, source->text.bytes + phrase.start, phrase.end - phrase.start);
    return (Str){bytes, size};
}

bool session_run(ReplSession *session, SourceFile file)
{
    Arena whole = {.allocator = command_allocator}, scratch = whole;
    Source source;
    Ast ast = {0};
    bool good = source_open(&source, &whole, &file, 1) || session_parse(&whole, file, &ast);
    for (Phrase phrase = {0}; good && (phrase = phrase_next(source.text, phrase.end)).kind != PHRASE_NONE;) {
        /* The compiler would blame the text that is put after it. */
        if (phrase.kind == PHRASE_STATEMENTS && phrase.end == source.text.size &&
            phrase_is_open(source.text)) {
            fprintf(stderr, "%.*s:%u: error: the text ends before its last statement does\n",
                    STR_ARG(file.path), (unsigned)source_line(&source, phrase.end - 1));
            good = false;
            break;
        }
        SourceFile text = {file.path, session_isolate(&scratch, &source, phrase)};
        good = phrase.kind == PHRASE_DECLARATIONS ? session_declare(session, &scratch, text)
               : phrase.kind == PHRASE_VALUE      ? session_bind(session, &scratch, text)
                                                  : session_evaluate(session, text);
        arena_free(&scratch);
    }
    arena_free(&whole);
    return good;
}

static void session_release(LangVm *host, LangHandle call, void *context)
{
    (void)context;
    int64_t address = 0;
    lang_get_int(host, call, 0, &address);
    free((void *)(uintptr_t)address);
}

static const BuiltinFunction session_functions[] = {{"repl.editor.release", session_release, NULL}, {0}};

bool session_open(ReplSession *session, Launch *launch, RunOptions *options, bool interruptible)
{
    *session = (ReplSession){.launch = launch, .entries.arena.allocator = command_allocator};
    options->budgeted = interruptible;
    if (launch_compile_text(launch, STR(""), options) || !(session->entries.host = run_open(options)))
        return false;
    LangVm *host = session->entries.host;
    int code = interruptible ? tether_new(host, &session->tether) : 0;
    if (interruptible && !code)
        code = tether_watch_interrupts(session->tether);
    if (code)
        fprintf(stderr, "%s: cannot watch for Ctrl-C: %s\n", options->command, file_error(code));
    return !code && builtin_offer(host, "repl.", session_functions, NULL) == LANG_OK &&
           session_call(session, CONSOLE, "open", (Str){0}, NULL);
}
