/* Starts the adapter; or, as its child, runs a program with the agent in its VM and supplies the agent's
 * functions. */
#include "tools/debug/debug.h"

#include <stdlib.h>

#include "host/extend.h"
#include "platform/environment.h"
#include "platform/file.h"
#include "platform/loop/tether.h"
#include "platform/system.h"
#include "tools/builtin.h"
#include "tools/command.h"
#include "tools/repl/entry.h"
#include "tools/run/launch.h"

#define SECRET_VARIABLE "LANG_DEBUG_SECRET"

/* How many steps the program takes before the agent looks for a request. */
enum { DEBUG_SLICE = 200000 };

static const char help[] = "usage: lang debug\n"
                           "\n"
                           "Speaks the Debug Adapter Protocol on standard input and output, for an editor.\n"
                           "Its `launch` takes `program`, `args`, `cwd`, `env` and `stopOnEntry`.\n"
                           "\n"
                           "  --help, --version\n";

typedef struct {
    RunWatcher watcher; /* first, so that its functions can find the rest */
    int port;
    Tether *tether;
    const HostProbe *probe;
    Entries entries;
    EntryNames *names; /* by Module.number, each made when an expression first needs it */
    Text text;
    struct {
        int64_t home;
        Str head, expression, tail;
    } wanted;
} Debug;

/* ---- The agent's functions ---- */

static void debug_give_text(Debug *debug, LangVm *host, LangHandle call)
{
    lang_put_bytes(host, call, text_str(&debug->text).bytes, debug->text.size);
    text_clear(&debug->text);
}

/* Without the adapter, no one is left to tell. */
static void debug_insist(int code)
{
    if (code)
        exit(RUN_FAILED);
}

static void debug_receive(LangVm *host, LangHandle call, void *context)
{
    Debug *debug = context;
    bool wait = false;
    lang_get_bool(host, call, 0, &wait);
    debug_insist(tether_receive(debug->tether, wait, &debug->text));
    debug_give_text(debug, host, call);
}

static void debug_send(LangVm *host, LangHandle call, void *context)
{
    debug_insist(tether_send(((Debug *)context)->tether, builtin_argument(host, call, 0)));
}

static void debug_rows(LangVm *host, LangHandle call, void *context)
{
    Debug *debug = context;
    debug_write_outline(debug->probe, &debug->text);
    debug_give_text(debug, host, call);
}

static void debug_is_same_file(LangVm *host, LangHandle call, void *context)
{
    (void)context;
    lang_put_bool(host, call,
                  file_is_same(builtin_argument(host, call, 0).bytes, builtin_argument(host, call, 1).bytes));
}

/* A published package has its sources beside its units, in its tarball. */
static bool debug_read_source(const Module *home, Text *content)
{
    Text path = {.allocator = command_allocator}, ignored = path;
    Root *root = home->scope->root;
    bool found = launch_find_source(home, &path) && file_read(path.bytes, SOURCE_MAX_SIZE, content) == 0;
    if (!found && root && home->scope->kind == SCOPE_PACKAGE) {
        Str held;
        text_clear(&path);
        root_unit_path(home->unit.name, home->unit.platform, &path);
        path.size -= strlen("bc");
        text_add(&path, STR("src"));
        found = root->read(root, text_str(&path), false, &held, &ignored) == ROOT_FOUND;
        if (found)
            text_add(content, held);
    }
    text_free(&path);
    text_free(&ignored);
    return found;
}

static void debug_source_text(LangVm *host, LangHandle call, void *context)
{
    Debug *debug = context;
    int64_t number = 0;
    lang_get_int(host, call, 0, &number);
    debug_read_source(debug->probe->modules[number].module, &debug->text);
    debug_give_text(debug, host, call);
}

/* An expression sees what its module declares, and if the source is at hand, what that imports. */
static const EntryNames *debug_names(Debug *debug, uint32_t number)
{
    EntryNames *names = &debug->names[number];
    if (names->imports.count)
        return names;
    const Module *home = debug->probe->modules[number].module;
    Text content = {.allocator = command_allocator};
    Source source;
    Ast ast = {0};
    if (debug_read_source(home, &content) &&
        source_open(&source, &debug->entries.arena, &(SourceFile){home->origin, text_str(&content)}, 1))
        parser_run(&source, PARSE_IMPORTS_ONLY, &ast);
    names->scope = home->scope;
    entry_learn_imports(&debug->entries, names, &ast);
    entry_learn_module(&debug->entries, names, home);
    text_free(&content);
    return names;
}

static void debug_alias(LangVm *host, LangHandle call, void *context)
{
    Str alias = entry_alias(&((Debug *)context)->entries, NULL, builtin_argument(host, call, 0));
    lang_put_bytes(host, call, alias.bytes, alias.size);
}

/* Outside a method `self` is no name, so it becomes one of the same length. */
static Str debug_rename_self(Arena *arena, Str expression)
{
    Source source;
    if (!source_open(&source, arena, &(SourceFile){STR(""), expression}, 1))
        return expression;
    Lexer lexer = {.text = source.text.bytes};
    Str renamed = str_copy(arena, source.text);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_SELF)
            memcpy((char *)renamed.bytes + token.offset, "_slf", token.size);
    return renamed;
}

/* Linking is not for a callback, so this only keeps the texts for debug_load. */
static void debug_prepare(LangVm *host, LangHandle call, void *context)
{
    Debug *debug = context;
    Arena *arena = &debug->entries.arena;
    lang_get_int(host, call, 0, &debug->wanted.home);
    debug->wanted.head = str_copy(arena, builtin_argument(host, call, 1));
    debug->wanted.expression = debug_rename_self(arena, builtin_argument(host, call, 2));
    debug->wanted.tail = str_copy(arena, builtin_argument(host, call, 3));
}

static const BuiltinFunction debug_functions[] = {
    {"debug.agent.receive", debug_receive, NULL},
    {"debug.agent.send", debug_send, NULL},
    {"debug.outline.rows", debug_rows, NULL},
    {"debug.outline.source_text", debug_source_text, NULL},
    {"debug.breakpoints.is_same_file", debug_is_same_file, NULL},
    {"debug.evaluate.alias", debug_alias, NULL},
    {"debug.evaluate.prepare", debug_prepare, NULL},
    {"debug.evaluate.load", NULL, NULL},
    {0},
};

/* ---- Calls ---- */

static void debug_on_event(RunWatcher *watcher, LangVm *host, LangHandle call, LangEvent event);

/* Runs a call of the agent's or an entry's, which was begun with `status`, and ends it. */
static LangStatus debug_finish(Debug *debug, LangVm *host, LangStatus status, const LangHandle *begun)
{
    LangHandle call = *begun;
    LangEvent event = LANG_EVENT_BUDGET;
    while (status == LANG_OK && event != LANG_EVENT_DONE &&
           (status = lang_next(host, call, &event)) == LANG_OK) {
        if (event == LANG_EVENT_EXIT) /* an expression has called os.exit */
            exit(host_exit_status(host, call));
        if (event == LANG_EVENT_BUDGET)
            lang_set_budget(host, DEBUG_SLICE);
        else if (event == LANG_EVENT_CALL)
            debug_on_event(&debug->watcher, host, call, event);
    }
    if (call)
        lang_end(host, call);
    return status;
}

static bool debug_call(Debug *debug, LangVm *host, const char *name, const Str *arguments, size_t count)
{
    LangHandle call;
    LangStatus status = builtin_begin(host, name, arguments, count, &call);
    if (debug_finish(debug, host, status, &call) == LANG_OK)
        return true;
    fprintf(stderr, "lang debug: %s\n", lang_error(host));
    return false;
}

/* Answers `load`. Of the errors, which each take three lines, it gives the words of the first. */
static void debug_load(Debug *debug, LangVm *host, LangHandle caller)
{
    Text errors = {.allocator = command_allocator};
    LangHandle call = 0;
    if (entry_add(&debug->entries, debug_names(debug, (uint32_t)debug->wanted.home), debug->wanted.head,
                  (SourceFile){STR("expression"), debug->wanted.expression}, debug->wanted.tail, &errors) &&
        debug_finish(debug, host, lang_load(host, debug->entries.newest.bytes, &call), &call) != LANG_OK)
        text_add(&errors, str_from(lang_error(host)));
    const char *words = strstr(text_str(&errors).bytes, "error: ");
    if (words)
        lang_throw(host, caller, words + strlen("error: "), strcspn(words, "\n") - strlen("error: "), 0);
    else if (errors.size)
        lang_throw(host, caller, errors.bytes, errors.size, 0);
    else
        lang_reply(host, caller, "[]", 2);
    text_free(&errors);
}

static void debug_on_event(RunWatcher *watcher, LangVm *host, LangHandle call, LangEvent event)
{
    Debug *debug = (Debug *)watcher;
    lang_set_budget(host, DEBUG_SLICE);
    if (event == LANG_EVENT_CALL) {
        debug_load(debug, host, call);
    } else if (event == LANG_EVENT_BUDGET) {
        debug_insist(!debug_call(debug, host, "debug.agent.poll", NULL, 0));
    } else if (event == LANG_EVENT_FAILED && lang_next(host, call, &event) == LANG_THREW) {
        const Str arguments[] = {str_from(lang_event_name(host, call)), text_str(host_error(host))};
        debug_call(debug, host, "debug.agent.failed", arguments, COUNT_OF(arguments));
    }
}

/* ---- Starting ---- */

static int debug_connect(Debug *debug, LangVm *host)
{
    system_env(SECRET_VARIABLE, &debug->text);
    environment_set(SECRET_VARIABLE, NULL);
    int code = tether_new(host, &debug->tether);
    if (!code)
        code = tether_connect(debug->tether, debug->port);
    if (!code)
        code = tether_send(debug->tether, text_str(&debug->text));
    text_clear(&debug->text);
    return code;
}

static bool debug_on_linked(RunWatcher *watcher, LangVm *host)
{
    Debug *debug = (Debug *)watcher;
    debug->entries = (Entries){.host = host, .arena.allocator = command_allocator, .sees_all = true};
    LangHandle call = 0;
    LangStatus status = builtin_offer(host, "debug.", debug_functions, debug);
    if (status == LANG_OK)
        status = lang_load(host, "debug.agent", &call);
    if (debug_finish(debug, host, status, &call) != LANG_OK ||
        !(debug->probe = host_probe(host, "std.probe"))) {
        fprintf(stderr, "lang debug: %s\n", lang_error(host));
        return false;
    }
    debug->names = ARENA_ARRAY(&debug->entries.arena, EntryNames, debug->probe->module_count);
    int code = debug_connect(debug, host);
    if (code)
        fprintf(stderr, "lang debug: cannot reach the adapter: %s\n", file_error(code));
    return !code && debug_call(debug, host, "debug.agent.start", NULL, 0);
}

/* Anything but a source, a script or a folder: a unit, a tarball or a packed executable. */
static bool debug_is_compiled(const char *program)
{
    FileMap file = {0};
    bool compiled = file_map(program, &file) == 0 && source_binary_kind(file.content);
    file_unmap(&file);
    return compiled;
}

/* `words` are the port, the program and its arguments. */
static int debug_child(int count, char **words)
{
    static Debug debug;
    static Launch launch;
    debug = (Debug){.watcher = {.linked = debug_on_linked, .event = debug_on_event},
                    .port = (int)strtol(words[0], NULL, 10),
                    .text.allocator = command_allocator};
    launch_start(&launch, "lang debug", count);
    RunOptions options = {.command = "lang debug",
                          .program = words[1],
                          .arguments = (const char *const *)words + 2,
                          .argument_count = (size_t)count - 2,
                          .budgeted = true,
                          .watcher = &debug.watcher};
    int status = debug_is_compiled(words[1]) ? 0 : launch_compile(&launch, words[1], &options);
    return status ? status : run_program(&options);
}

int debug_main(int argc, char **argv)
{
    if (argc >= 4 && strcmp(argv[1], "--child") == 0)
        return debug_child(argc - 2, argv + 2);
    if (argc > 1) {
        command_answer("lang debug", argv[1], help);
        command_usage_error("lang debug",
                            "it takes no arguments: an editor names the program in its `launch` request");
    }
    char secret[17];
    snprintf(secret, sizeof secret, "%016llx", (unsigned long long)system_seed());
    const char *arguments[] = {secret};
    return builtin_run(&(Builtin){
        .command = "lang debug", .module = "debug.adapter", .arguments = arguments, .argument_count = 1});
}
