/* The files that the server knows: their text, from the editor or the disk, and the module that each is. */
#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"
#include "platform/file.h"
#include "tools/disk.h"
#include "tools/lsp/state.h"

static Str document_folder(Str path)
{
    return str_slice(path, 0, file_name_start(path));
}

void document_list(const Workspace *workspace, const char *folder, Arena *arena, RootPaths *names)
{
    const Server *server = (const Server *)workspace;
    disk_workspace.list(workspace, folder, arena, names);
    uint32_t saved = names->count;
    for (uint32_t i = 0; i < server->documents.count; i++) {
        const Document *document = server->documents.items[i];
        if ((!document->open && !document->provided) ||
            !str_equal(document_folder(document->path), str_from(folder)))
            continue;
        Str name = str_from(document->path.bytes + strlen(folder));
        bool listed = false;
        for (uint32_t k = 0; k < saved; k++)
            listed |= str_equal(names->items[k], name);
        if (!listed)
            VECTOR_PUSH(arena, *names, name);
    }
}

static void document_forget_listings(Server *server)
{
    server->epoch++;
    arena_reset(&server->listings);
    server->catalog = (Catalog){.workspace = &server->workspace, .arena = &server->listings};
}

void document_forget_layout(Server *server)
{
    document_forget_listings(server);
    arena_reset(&server->layout);
    server->resolved = (Table){0};
}

/* Only the modules of std have several files: `core-list.src` goes on from `core.src`. */
static Document *document_main(Server *server, Document *document)
{
    const char *dash = memchr(document->stem.bytes, '-', document->stem.size);
    if (!dash)
        return document;
    Str path = str_format(&server->listings, "%.*s%s", (int)(dash - document->path.bytes),
                          document->path.bytes, document->stem.bytes + document->stem.size);
    Document *main = document_get(server, path);
    return main->standard ? main : document;
}

/* `net.feed` lies in `HOME/net/`. */
static void document_find_home(Document *document)
{
    Str folder = document->home = document_folder(document->path), name = text_str(&document->name);
    size_t size = name.size - compile_short_name(name).size;
    bool placed = size < folder.size && folder.bytes[folder.size - size - 1] == '/';
    for (size_t i = 0; placed && i < size; i++)
        placed = folder.bytes[folder.size - size + i] == (name.bytes[i] == '.' ? '/' : name.bytes[i]);
    document->misplaced = !placed && !document->standard;
    if (placed)
        document->home.size -= size;
}

static void document_add_import(Document *document, Str name)
{
    if (!unit_is_standard(name)) {
        text_add(&document->imports, name);
        text_byte(&document->imports, 0);
    }
}

/* Notes its imports, and gives the name that it declares. */
static Str document_scan(Document *document, Arena *scratch)
{
    text_clear(&document->imports);
    if (document->compiled) {
        Unit unit;
        Text ignored = {.allocator = scratch->allocator};
        bool sound = unit_read(scratch, text_str(&document->text), false, &unit, &ignored);
        text_free(&ignored);
        for (uint32_t i = 1; sound && i < unit.modules.count; i++)
            document_add_import(document, unit.modules.items[i].name);
        return sound ? unit.name : STR("");
    }
    Source source;
    Ast ast;
    source_open(&source, scratch, &(SourceFile){document->path, text_str(&document->text)}, 1);
    parser_run(&source, document->provided ? PARSE_NAME_ONLY : PARSE_IMPORTS_ONLY, &ast);
    for (const Item *item = ast.items; item; item = item->next)
        document_add_import(document, item->path);
    return ast.module;
}

static void document_place(Server *server, Document *document)
{
    Arena scratch = {.allocator = server->arena.allocator};
    Str declared = document_scan(document, &scratch);
    document->standard = resolve_embedded(server, declared) != NULL;
    /* The compiler reports a `module` line that does not suit the file's name. */
    bool suits = document->standard ||
                 (str_equal(compile_short_name(declared), document->stem) && !unit_is_standard(declared));
    Str name = suits ? declared : document->stem;
    text_clear(&document->name);
    text_add(&document->name, name);
    arena_free(&scratch);
    document_find_home(document);
    document->main = document_main(server, document);
}

static void document_touch(Server *server, Document *document)
{
    document_place(server, document);
    document->main->edited = true;
    document->main->outlined = false;
}

void document_changed(Server *server, Document *document)
{
    document_touch(server, document);
    document_forget_listings(server);
}

/* Returns whether that changed it. */
static bool document_read(Document *document)
{
    Text text = {.allocator = document->text.allocator};
    bool present = file_kind(document->path.bytes) == FILE_REGULAR &&
                   !file_read(document->path.bytes, SOURCE_MAX_SIZE, &text);
    if (!present)
        text_clear(&text);
    /* An editor that loads the file will not count its BOM. */
    Str content = text_str(&text);
    if (str_starts_with(content, SOURCE_BOM))
        content = str_slice(content, SOURCE_BOM.size, content.size);
    bool changed = present != document->present || !str_equal(content, text_str(&document->text));
    if (changed) {
        text_clear(&document->text);
        text_add(&document->text, content);
    }
    text_free(&text);
    document->present = present;
    return changed;
}

static Document *document_new(Server *server, Str path)
{
    Allocator allocator = server->arena.allocator;
    Document *document = ARENA_NEW(&server->arena, Document);
    *document = (Document){.path = str_copy(&server->arena, path),
                           .text.allocator = allocator,
                           .compiled = str_ends_with(path, STR(".bc")),
                           .name.allocator = allocator,
                           .imports.allocator = allocator,
                           .last.arena.allocator = allocator,
                           .outline_arena.allocator = allocator,
                           .diagnostics.allocator = allocator};
    for (size_t i = 0; i < MARK_KIND_COUNT; i++)
        document->marks[i].arena.allocator = allocator;
    CatalogName name;
    bool parsed = catalog_parse_name(str_from(document->path.bytes + file_name_start(path)), &name);
    document->stem = name.stem;
    document->platform = parsed ? name.platform : STR("");
    table_set(&server->by_path, &server->arena, document->path, document);
    VECTOR_PUSH(&server->arena, server->documents, document);
    return document;
}

Document *document_get(Server *server, Str path)
{
    Document *document = table_get(&server->by_path, path);
    if (!document) {
        document = document_new(server, path);
        document_read(document);
        document_touch(server, document);
    }
    return document;
}

void document_free(Document *document)
{
    text_free(&document->text);
    text_free(&document->name);
    text_free(&document->imports);
    text_free(&document->diagnostics);
    arena_free(&document->last.arena);
    arena_free(&document->outline_arena);
    for (size_t i = 0; i < MARK_KIND_COUNT; i++)
        arena_free(&document->marks[i].arena);
}

/* The files of a module, in the order in which they are joined. */
static Documents document_parts(Server *server, Document *main, Arena *arena)
{
    Documents parts = {0};
    VECTOR_PUSH(arena, parts, main);
    RootPaths names = {0};
    Str folder = main->standard ? str_copy(arena, document_folder(main->path)) : STR("");
    if (main->standard)
        document_list(&server->workspace, folder.bytes, arena, &names);
    for (uint32_t i = 0; i < names.count; i++) {
        Str name = names.items[i];
        if (!str_starts_with(name, main->stem) || name.bytes[main->stem.size] != '-' ||
            !str_ends_with(name, STR(".src")))
            continue;
        Document *part = document_get(server, str_format(arena, "%s%s", folder.bytes, name.bytes));
        if (str_equal(part->platform, main->platform)) {
            part->main = main;
            VECTOR_PUSH(arena, parts, part);
        }
    }
    return parts;
}

void document_parse(Server *server, Document *main, ModuleAnalysis *analysis)
{
    Arena scratch = {.allocator = server->arena.allocator};
    Documents parts = document_parts(server, main, &scratch);
    SourceFile *files = ARENA_ARRAY(&scratch, SourceFile, parts.count);
    for (uint32_t i = 0; i < parts.count; i++)
        files[i] = (SourceFile){parts.items[i]->path, text_str(&parts.items[i]->text)};
    EditedPackage *package = main->standard ? NULL : resolve_package(server, main);
    CompileOptions options = {.allocator = scratch.allocator,
                              .scope = package ? &package->scope : NULL,
                              .name = main->standard ? STR("") : main->stem,
                              .platform = main->platform,
                              .tests = true,
                              .unmarked = true,
                              .standard = main->standard};
    analysis_open(analysis, &options, files, parts.count);
    arena_free(&scratch);
}

const Outline *document_outline(Server *server, Document *main)
{
    if (main->outlined)
        return &main->outline;
    ModuleAnalysis analysis;
    Arena *arena = &main->outline_arena;
    document_parse(server, main, &analysis);
    arena_free(arena);
    main->outline = outline_make(&analysis, arena);
    main->outlined = true;
    Source *kept = &main->source, *source = &analysis.compiler.source;
    *kept = (Source){.text = str_copy(arena, source->text), .parts = source->parts, .lines = source->lines};
    kept->parts.items = arena_copy(arena, source->parts.items, source->parts.count * sizeof(SourcePart));
    kept->lines.items = arena_copy(arena, source->lines.items, source->lines.count * sizeof(uint32_t));
    analysis_close(&analysis);
    return &main->outline;
}

static void document_set(Server *server, Document *document, Str text)
{
    text_clear(&document->text);
    text_add(&document->text, text);
    document->present = true;
    document_touch(server, document);
    document_forget_layout(server);
}

void query_open(const Query *query)
{
    Document *document = query->server->latest = document_get(query->server, query->path);
    document->open = document->unpublished = true;
    document_set(query->server, document, query->text);
    reply_exact(&query->server->reply, document->home);
}

void query_provide(const Query *query)
{
    if (table_get(&query->server->by_path, query->path))
        return;
    Document *document = document_new(query->server, query->path);
    document->provided = true;
    document_set(query->server, document, query->text);
}

void query_edit(const Query *query)
{
    Document *document = query->server->latest = query->document;
    Str old = text_str(&document->text);
    size_t start = position_offset(old, query->start), end = position_offset(old, query->end);
    Text text = {.allocator = document->text.allocator};
    text_add(&text, str_slice(old, 0, start));
    text_add(&text, query->text);
    text_add(&text, str_slice(old, end > start ? end : start, old.size));
    text_free(&document->text);
    document->text = text;
    document->unpublished = true;
    document_changed(query->server, document);
}

void query_close(const Query *query)
{
    query->document->open = false;
    query->document->unpublished = true;
}

void query_watch(const Query *query)
{
    Document *document = document_get(query->server, query->path);
    if (document->watched || (query->text.size && !str_equal(document->home, query->text)))
        return;
    document->watched = true;
    document->unpublished |= document->diagnostics.size != 0;
    query->server->compared = 0;
}

void query_unwatch(const Query *query)
{
    for (uint32_t i = 0; i < query->server->documents.count; i++) {
        Document *document = query->server->documents.items[i];
        if (str_starts_with(document->path, query->path)) {
            document->watched = false;
            document->unpublished = true;
        }
    }
}

void query_refresh(const Query *query)
{
    Server *server = query->server;
    server->saves++;
    for (uint32_t i = 0; i < server->documents.count; i++) {
        Document *document = server->documents.items[i];
        if (document->open || document->provided || !document_read(document))
            continue;
        document_touch(server, document);
        document->unpublished |= !document->present;
    }
    document_forget_layout(server);
}
