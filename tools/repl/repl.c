/* Reads entries from a terminal, a pipe or the command line. */
#include "tools/repl/repl.h"

#include <locale.h>

#include "platform/descriptor.h"
#include "tools/command.h"
#include "tools/repl/phrase.h"
#include "tools/repl/session.h"

static const char help[] =
    "usage: lang repl [OPTION]...\n"
    "\n"
    "Runs declarations and statements as they are typed or piped in, and shows each result\n"
    "with its type. Ctrl-C stops an entry, and the end of the input leaves.\n"
    "\n"
    "  -I DIR     also seek modules in this folder or archive\n"
    "  --no-jit   only interpret\n"
    "  --offline  fetch no package\n"
    "  --help, --version\n";

/* How many bytes of blank lines and comments may come before a line that continues an entry. */
enum { REPL_LOOKAHEAD = 2048 };

/* False for a text that cannot be opened, so that its entry ends and its fault is reported. */
static bool repl_ask(bool (*question)(Str), Str text)
{
    Arena scratch = {.allocator = command_allocator};
    Source source;
    bool yes = source_open(&source, &scratch, &(SourceFile){STR(""), text}, 1) && question(source.text);
    arena_free(&scratch);
    return yes;
}

/* Only lines that have arrived count: to wait for the next would hold back this entry's result. */
static bool repl_has_sequel(ReplSession *session)
{
    Str ahead = tether_peek_input(session->tether);
    if (ahead.size > REPL_LOOKAHEAD)
        for (ahead.size = REPL_LOOKAHEAD; ahead.size && ahead.bytes[ahead.size - 1] != '\n';)
            ahead.size--;
    return repl_ask(phrase_is_sequel, ahead);
}

/* Appends lines until they make an entry. False at the end of the input. Ctrl-C drops them. */
static bool repl_read(ReplSession *session, bool typed, Text *entry)
{
    do {
        size_t before = entry->size;
        Str prompt = !typed ? STR("") : before ? STR(". ") : STR("> ");
        session_call(session, typed ? "repl.editor" : "repl.console", "read", prompt, entry);
        if (entry->size > before)
            continue;
        if (typed)
            fputs("\n", stderr);
        if (session->interrupted)
            text_clear(entry);
        return session->interrupted;
    } while (repl_ask(phrase_is_open, text_str(entry)) || repl_has_sequel(session));
    return true;
}

int repl_main(int argc, char **argv)
{
    static Launch launch;
    static RunOptions options;
    static ReplSession session;
    launch_start(&launch, "lang repl", argc);
    for (char **word = argv + 1; *word; word++)
        launch_take_option(&launch, &word, help);
    if (!session_open(&session, &launch, &options, true))
        return RUN_FAILED;
    bool typed = uv_guess_handle(DESCRIPTOR_INPUT) == UV_TTY && uv_guess_handle(DESCRIPTOR_OUTPUT) == UV_TTY;
    if (typed) {
        setlocale(LC_CTYPE, ""); /* for the line editor */
        fprintf(stderr, "Lang %s. The end of the input, as by Ctrl-D, leaves.\n", lang_version());
    }
    Text entry = {.allocator = command_allocator};
    for (bool more = true; more; text_clear(&entry)) {
        more = repl_read(&session, typed, &entry);
        session_run(&session, (SourceFile){STR("entry"), text_str(&entry)});
    }
    text_free(&entry);
    session_exit(&session, 0);
}

static bool repl_is_program(Str text)
{
    Arena scratch = {.allocator = command_allocator};
    Source source;
    Ast ast = {0};
    bool parsed = source_open(&source, &scratch, &(SourceFile){STR(""), text}, 1) &&
                  parser_run(&source, PARSE_ALL, &ast);
    const Item *item = parsed ? ast.items : NULL;
    while (item && !(item->kind == ITEM_FUNCTION && str_equal(item->name->text, STR("main"))))
        item = item->next;
    arena_free(&scratch);
    return item != NULL;
}

int repl_run_text(Launch *launch, Str text, RunOptions *options)
{
    static ReplSession session;
    if (repl_is_program(text)) {
        int status = launch_compile_text(launch, text, options);
        return status ? status : run_program(options);
    }
    if (!session_open(&session, launch, options, false))
        return RUN_FAILED;
    session_exit(&session, session_run(&session, (SourceFile){STR("-e"), text}) ? 0 : RUN_FAILED);
}
