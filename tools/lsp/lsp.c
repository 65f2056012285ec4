/* Starts the server's Lang side, and serves its queries. */
#include "tools/lsp/lsp.h"

#include "tools/builtin.h"
#include "tools/command.h"
#include "tools/disk.h"
#include "tools/lsp/state.h"
#include "tools/project/project.h"

static const char lsp_help[] =
    "usage: lang lsp [OPTION]...\n"
    "\n"
    "Serves an editor, by the Language Server Protocol on standard input and output.\n"
    "\n"
    "  -I DIR    also seek modules in this folder or archive\n"
    "  --stdio   changes nothing; some editors pass it\n"
    "  --help, --version\n";

/* The sources of std, gzipped. Each follows a form feed and a line with its path. */
extern const char lsp_standard_sources[];
extern const size_t lsp_standard_size;

static void query_standard(const Query *query)
{
    text_add(&query->server->reply, (Str){lsp_standard_sources, lsp_standard_size});
}

static void query_know(const Query *query)
{
    document_get(query->server, query->path);
}

static const struct {
    const char *name;
    void (*answer)(const Query *query);
    bool about_file;
} lsp_queries[] = {
    {"open", query_open, false},
    {"edit", query_edit, true},
    {"close", query_close, true},
    {"know", query_know, false},
    {"watch", query_watch, false},
    {"unwatch", query_unwatch, false},
    {"standard", query_standard, false},
    {"provide", query_provide, false},
    {"refresh", query_refresh, false},
    {"plan", query_plan, false},
    {"published", query_published, false},
    {"copies", query_copies, false},
    {"include", query_include, false},
    {"step", query_step, false},
    {"hover", query_hover, true},
    {"definition", query_definition, true},
    {"symbols", query_symbols, true},
    {"search", query_search, false},
    {"references", query_references, true},
    {"highlights", query_highlights, true},
    {"renameable", query_renameable, true},
    {"rename", query_rename, true},
    {"complete", query_complete, true},
    {"signature", query_signature, true},
    {"fixes", query_fixes, true},
    {"format", query_format, true},
};

static uint32_t lsp_number(LangVm *host, LangHandle call, size_t index)
{
    int64_t number = 0;
    lang_get_int(host, call, index, &number);
    return number < 0 ? 0 : number > UINT32_MAX ? UINT32_MAX : (uint32_t)number;
}

static void lsp_ask(LangVm *host, LangHandle call, void *context)
{
    Server *server = context;
    Query query = {.server = server,
                   .path = builtin_argument(host, call, 1),
                   .text = builtin_argument(host, call, 2),
                   .start = {lsp_number(host, call, 3), lsp_number(host, call, 4)},
                   .end = {lsp_number(host, call, 5), lsp_number(host, call, 6)}};
    text_clear(&server->reply);
    text_clear(&server->refusal);
    for (size_t i = 0; i < COUNT_OF(lsp_queries); i++) {
        if (!str_equal(builtin_argument(host, call, 0), str_from(lsp_queries[i].name)))
            continue;
        query.document = lsp_queries[i].about_file ? document_get(server, query.path) : NULL;
        if (query.document &&
            (query.document->compiled || !(query.document->present || query.document->open)))
            query_refuse(&query, "%s is not a source that is open or can be read",
                         query.document->path.bytes);
        else
            lsp_queries[i].answer(&query);
    }
    if (server->refusal.size) {
        text_clear(&server->reply);
        source_quote(text_str(&server->refusal), &server->reply);
        lang_throw(host, call, server->reply.bytes, server->reply.size, 0);
    } else {
        lang_put_bytes(host, call, text_str(&server->reply).bytes, server->reply.size);
    }
}

static const BuiltinFunction *lsp_functions(Arena *arena)
{
    VECTOR(BuiltinFunction) all = {0};
    VECTOR_PUSH(arena, all, (BuiltinFunction){.name = "lsp.engine.query", .callback = lsp_ask});
    for (const BuiltinFunction *row = project_functions; row->name; row++)
        VECTOR_PUSH(arena, all, *row);
    VECTOR_PUSH(arena, all, (BuiltinFunction){0});
    return all.items;
}

int lsp_main(int argc, char **argv)
{
    Server server = {.workspace = disk_workspace,
                     .arena.allocator = command_allocator,
                     .listings.allocator = command_allocator,
                     .layout.allocator = command_allocator,
                     .reply.allocator = command_allocator,
                     .refusal.allocator = command_allocator};
    const char **includes = ARENA_ARRAY(&server.arena, const char *, argc);
    Builtin program = {.command = "lang lsp",
                       .module = "lsp.server",
                       .arguments = includes,
                       .functions = lsp_functions(&server.arena),
                       .context = &server};
    for (char **word = argv + 1; *word; word++) {
        if (command_take(program.command, &word, "-I", &includes[program.argument_count])) {
            program.argument_count++;
        } else if (strcmp(*word, "--stdio") != 0 &&
                   !str_starts_with(str_from(*word), STR("--clientProcessId="))) {
            command_answer(program.command, *word, lsp_help);
            command_usage_error(program.command, "there is no option %s", *word);
        }
    }
    server.workspace.list = document_list;
    document_forget_layout(&server);
    int status = builtin_run(&program);
    for (uint32_t i = 0; i < server.documents.count; i++)
        document_free(server.documents.items[i]);
    for (uint32_t i = 0; i < server.packages.count; i++)
        text_free(&server.packages.items[i]->tarballs);
    text_free(&server.reply);
    text_free(&server.refusal);
    arena_free(&server.listings);
    arena_free(&server.layout);
    arena_free(&server.arena);
    return status;
}
