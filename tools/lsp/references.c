/* Finds each use of a declaration, and renames it. */
#include "tools/lsp/state.h"

/* A declaration, whichever module names it. The variants of a module share theirs, and a method is one with
 * the interface's that it implements. */
typedef struct {
    Document *module; /* NULL for what is built in */
    Referent referent;
    MeaningKind kind;
    Str name; /* followed by a NUL */
} Sought;

typedef struct {
    Document *main;
    SourceSpan span;
    bool declares;
} Mentioned;

typedef struct {
    Server *server;
    Arena arena;
    Sought sought;
    SourceSpan span;         /* of the name that was asked about */
    VECTOR(Mentioned) found; /* module by module, in the order of each text */
    uint32_t error_count;    /* of the modules that it looked in */
    Document *half_read;     /* one of those that has a syntax error */
} Search;

static Document *references_module(Server *server, Document *from, Referent referent)
{
    bool own = referent.offset || str_equal(referent.module, text_str(&from->name));
    return own ? from : referent.module.size ? resolve_module(server, from, referent.module) : NULL;
}

/* False if the place has no name that means anything. */
static bool references_start(Search *search, Document *main, const Query *query, uint32_t offset)
{
    ModuleAnalysis analysis;
    Occurrence found;
    update_and_analyse(search->server, main, &analysis);
    bool named = analysis_at(
        &analysis, query ? query_offset(query, &analysis.compiler.source, query->start) : offset, &found);
    if (named) {
        Referent origin = found.meaning.origin;
        search->span = found.span;
        search->sought = (Sought){references_module(search->server, main, origin),
                                  {.path = str_copy(&search->arena, origin.path), .offset = origin.offset},
                                  found.meaning.kind,
                                  str_copy(&search->arena, found.meaning.name)};
    }
    analysis_close(&analysis);
    return named;
}

static bool references_match(Search *search, Document *from, Referent origin)
{
    const Sought *sought = &search->sought;
    if (origin.offset != sought->referent.offset || !str_equal(origin.path, sought->referent.path))
        return false;
    const Document *a = references_module(search->server, from, origin), *b = sought->module;
    return a == b || (a && b && !origin.offset && str_equal(text_str(&a->name), text_str(&b->name)) &&
                      (a->standard || str_equal(a->home, b->home)));
}

static void references_look_in(Search *search, Document *main)
{
    ModuleAnalysis analysis;
    update_and_analyse(search->server, main, &analysis);
    Occurrences all = analysis_occurrences(&analysis, search->sought.name);
    for (uint32_t i = 0; i < all.count; i++)
        if (references_match(search, main, all.items[i].meaning.origin))
            VECTOR_PUSH(&search->arena, search->found,
                        (Mentioned){main, all.items[i].span, all.items[i].declares});
    for (uint32_t i = 0; i < analysis.diagnostics.count; i++)
        search->error_count += !analysis.diagnostics.items[i].warning;
    search->half_read = analysis.compiler.ast.broken.count ? main : search->half_read;
    analysis_close(&analysis);
}

/* It looks in the user's files, and in the module that has the declaration. */
static void references_look(Search *search)
{
    Server *server = search->server;
    Table seen = {0};
    for (uint32_t i = 0; i < server->documents.count; i++) {
        Document *document = server->documents.items[i], *main = document->main;
        bool wanted =
                 main == search->sought.module ||
                 (!search->sought.referent.offset && (document->open || !document_is_copy(server, document))),
             added = false;
        if (wanted && document_mentions(document, search->sought.name))
            table_add(&seen, &search->arena, main->path, &added);
        if (added)
            references_look_in(search, main);
    }
}

static void references_reply(Search *search)
{
    for (uint32_t i = 0; i < search->found.count; i++) {
        Mentioned found = search->found.items[i];
        document_outline(search->server, found.main);
        reply_location(&search->server->reply, &found.main->source, found.span);
        reply_number(&search->server->reply, found.declares);
    }
}

static Search references_search(const Query *query)
{
    return (Search){.server = query->server, .arena.allocator = query->server->arena.allocator};
}

void query_references(const Query *query)
{
    Search search = references_search(query);
    if (references_start(&search, query->document->main, query, 0))
        references_look(&search);
    references_reply(&search);
    arena_free(&search.arena);
}

void query_highlights(const Query *query)
{
    Search search = references_search(query);
    if (references_start(&search, query->document->main, query, 0))
        references_look_in(&search, query->document->main);
    references_reply(&search);
    arena_free(&search.arena);
}

/* ---- Renaming ---- */

static bool rename_is_extern(Server *server, const Sought *sought)
{
    const OutlineEntry *entry = outline_find(document_outline(server, sought->module), sought->referent.path);
    return entry && entry->kind == MEANING_FUNCTION && str_starts_with(entry->heading, STR("extern"));
}

static bool rename_start(Search *search, const Query *query)
{
    if (!references_start(search, query->document->main, query, 0)) {
        query_refuse(query, "there is no name here to rename");
        return false;
    }
    const Document *module = search->sought.module;
    const char *why = search->sought.kind == MEANING_MODULE ? "a module is named after its file"
                      : !module || str_equal(search->sought.name, STR("self")) ? "it is part of the language"
                      : module->standard ? "it belongs to the standard library"
                      : module->compiled || document_is_copy(query->server, module)
                          ? "it belongs to a library that is not edited here"
                      : rename_is_extern(query->server, &search->sought)
                          ? "it is `extern`, and is linked by that name"
                          : NULL;
    if (why)
        query_refuse(query, "`%s` cannot be renamed: %s", search->sought.name.bytes, why);
    return !why;
}

void query_renameable(const Query *query)
{
    Search search = references_search(query);
    if (rename_start(&search, query)) {
        document_outline(query->server, query->document->main);
        reply_range(&query->server->reply, &query->document->main->source, search.span);
    }
    arena_free(&search.arena);
}

static bool rename_is_name(Arena *arena, Str text)
{
    Lexer lexer = {.text = str_format(arena, "%.*s\n", STR_ARG(text)).bytes};
    Token token = lexer_next(&lexer);
    return token.kind == TOKEN_NAME && token.size == text.size && !str_equal(text, STR("_"));
}

typedef struct {
    Document *document;
    Text text;
} RenamedFile;

/* Exchanges each document's text with the one beside it. */
static void rename_swap(Server *server, RenamedFile *files, uint32_t count)
{
    for (RenamedFile *file = files; file < files + count; file++) {
        Text other = file->document->text;
        file->document->text = file->text;
        file->text = other;
        document_changed(server, file->document);
    }
}

/* Tries the edit, and sees that it brings no error, and that the new name is then used just as often. A name
 * that would hide another, or be hidden, fails that. */
static bool rename_is_safe(Search *search, Str name)
{
    Server *server = search->server;
    RenamedFile *files = ARENA_ARRAY(&search->arena, RenamedFile, search->found.count);
    uint32_t count = 0;
    for (const Mentioned *found = search->found.items, *end = found + search->found.count; found < end;
         count++) {
        RenamedFile *file = &files[count];
        *file = (RenamedFile){found->main, {.allocator = search->arena.allocator}};
        document_outline(server, found->main);
        Str old = found->main->source.text;
        uint32_t at = 0;
        for (; found < end && found->main == file->document; at = found++->span.end) {
            text_add(&file->text, str_slice(old, at, found->span.start));
            text_add(&file->text, name);
        }
        text_add(&file->text, str_slice(old, at, old.size));
    }
    Search before = {.server = server, .arena.allocator = search->arena.allocator, .sought = search->sought},
           after = before;
    for (uint32_t i = 0; i < count; i++)
        references_look_in(&before, files[i].document);
    rename_swap(server, files, count);
    bool safe = references_start(&after, files[0].document, NULL, search->found.items[0].span.start);
    for (uint32_t i = 0; i < count && safe; i++)
        references_look_in(&after, files[i].document);
    rename_swap(server, files, count);
    for (uint32_t i = 0; i < count; i++)
        text_free(&files[i].text);
    arena_free(&before.arena);
    arena_free(&after.arena);
    return safe && after.found.count == search->found.count && after.error_count <= before.error_count;
}

void query_rename(const Query *query)
{
    Search search = references_search(query);
    if (!rename_is_name(&search.arena, query->text)) {
        query_refuse(query, "`%.*s` is not a name: write letters, digits and `_`, but no reserved word",
                     STR_ARG(query->text));
    } else if (rename_start(&search, query)) {
        references_look(&search);
        if (search.half_read)
            query_refuse(query, "%s has a syntax error, which may hide a use of `%s`: mend it first",
                         search.half_read->path.bytes, search.sought.name.bytes);
        else if (search.found.count && !rename_is_safe(&search, query->text))
            query_refuse(
                query,
                "`%s` cannot be renamed `%.*s`: that would bring an error, or change what a name means",
                search.sought.name.bytes, STR_ARG(query->text));
        else
            references_reply(&search);
    }
    arena_free(&search.arena);
}
