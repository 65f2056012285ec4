/* Keeps each module's unit and diagnostics up to date. A module is analysed again when its text has changed,
 * or something that its stamp says it uses. So an edit inside a function costs one analysis. */
#include "base/hash.h"
#include "compiler/emit/stamp.h"
#include "loader/unit/file.h"
#include "loader/unit/notes.h"
#include "tools/lsp/state.h"

/* What a module can use of another now. */
static Dependency update_seek(Server *server, Document *from, Str name)
{
    Document *found = resolve_module(server, from, name);
    if (!found || found->waiting || !found->last.bytes.size)
        return (Dependency){.name = name};
    return (Dependency){name, found, found->last.unit.interface_hash, found->last.types, found->last.edition};
}

static void update_depend(Outcome *outcome, Dependency dependency)
{
    for (uint32_t i = 0; i < outcome->dependencies.count; i++)
        if (str_equal(outcome->dependencies.items[i].name, dependency.name))
            return;
    dependency.name = str_copy(&outcome->arena, dependency.name);
    VECTOR_PUSH(&outcome->arena, outcome->dependencies, dependency);
}

/* CompileOptions.find, for Server.current. */
static bool update_find(void *context, Str name, FoundUnit *found, Text *reason)
{
    Server *server = context;
    const Document *module = NULL;
    if (unit_is_standard(name)) {
        const EmbeddedUnit *unit = resolve_embedded(server, name);
        if (unit) {
            *found = (FoundUnit){.bytes = {(const char *)unit->bytes, unit->size},
                                 .origin = name,
                                 .trusted = true,
                                 .index = unit->index};
            return true;
        }
    } else {
        Dependency dependency = update_seek(server, server->current, name);
        if (server->recording)
            update_depend(server->recording, dependency);
        module = dependency.found;
    }
    if (!module) {
        resolve_explain(server, server->current, name, reason);
        return false;
    }
    EditedPackage *package = resolve_package(server, module);
    *found = (FoundUnit){module->last.bytes,
                         module->path,
                         true,
                         module->varies || !module->last.whole,
                         package ? &package->scope : NULL,
                         NULL};
    return true;
}

static void update_open(Server *server, Document *main, ModuleAnalysis *analysis)
{
    document_parse(server, main, analysis);
    server->current = main;
    analysis->options.find = update_find;
    analysis->options.context = server;
}

static void update_keep_unit(Outcome *outcome, Str bytes, bool trusted)
{
    Text ignored = {.allocator = outcome->arena.allocator};
    bytes = str_copy(&outcome->arena, bytes);
    if (bytes.size && unit_read(&outcome->arena, bytes, trusted, &outcome->unit, &ignored)) {
        outcome->bytes = bytes;
        outcome->edition = hash_bytes(bytes.bytes, bytes.size, 0);
        const Unit *unit = &outcome->unit;
        outcome->types = stamp_hash_symbol(unit, STR(STAMP_RE_EXPORTS));
        for (uint32_t i = 0; i < unit->declarations.count; i++)
            outcome->types += stamp_hash_symbol(unit, unit->declarations.items[i].name);
    }
    text_free(&ignored);
}

static void update_keep_diagnostics(Server *server, ModuleAnalysis *analysis)
{
    Source *source = &analysis->compiler.source;
    Diagnostics all = analysis->diagnostics;
    for (uint32_t file = 0, next = 0; file < source->parts.count; file++) {
        Document *part = document_get(server, source->parts.items[file].path);
        uint32_t end = file + 1 < source->parts.count ? source->parts.items[file + 1].start : UINT32_MAX;
        Text rows = {.allocator = server->arena.allocator};
        for (; next < all.count && all.items[next].span.start < end; next++) {
            reply_range(&rows, source, all.items[next].span);
            reply_number(&rows, all.items[next].warning ? REPLY_WARNING : REPLY_ERROR);
            reply_text(&rows, all.items[next].message);
        }
        part->unpublished |= !str_equal(text_str(&rows), text_str(&part->diagnostics));
        text_free(&part->diagnostics);
        part->diagnostics = rows;
    }
}

static void update_analyse(Server *server, Document *main)
{
    Outcome outcome = {.arena.allocator = server->arena.allocator, .whole = true};
    if (main->compiled) {
        update_keep_unit(&outcome, text_str(&main->text), false);
    } else {
        ModuleAnalysis analysis;
        Compiler *compiler = &analysis.compiler;
        update_open(server, main, &analysis);
        compiler->watched = false; /* nothing will be asked about its names */
        if (main->misplaced)
            source_error(&compiler->source, compiler->ast.module_offset,
                         "the module `%s` must lie in a folder for each part of its name but the last",
                         main->name.bytes);
        server->recording = &outcome;
        analysis_check(&analysis);
        server->recording = NULL;
        outcome.whole = analysis.whole;
        outcome.half_typed = compiler->ast.broken.count != 0;
        update_keep_unit(&outcome, text_str(&analysis.unit), true);
        update_keep_diagnostics(server, &analysis);
        analysis_close(&analysis);
    }
    arena_free(&main->last.arena);
    main->last = outcome;
    main->edited = false;
    main->saves = server->saves;
}

static bool update_notes_hold(const Document *document, const Dependency *now)
{
    Reader notes = notes_open(&document->last.unit);
    for (StampNote note; notes_next(&notes, &note);)
        if (str_equal(note.module, now->name) &&
            stamp_hash_symbol(&now->found->last.unit, note.name) != note.hash)
            return false;
    return true;
}

typedef enum { UPDATE_NOTHING, UPDATE_BODIES, UPDATE_INTERFACE } UpdateNeed;

/* A public signature is written out, so it depends on other modules' types, and never on their functions.
 *
 * A stamp does not follow what errors sought in vain, nor the code that warnings rest on. In a file that is
 * closed, a change of only such code waits for the next save. */
static UpdateNeed update_need(Server *server, Document *main)
{
    if (main->edited)
        return UPDATE_INTERFACE;
    Outcome *last = &main->last;
    for (uint32_t i = 0; i < last->dependencies.count; i++) {
        Dependency *then = &last->dependencies.items[i], now = update_seek(server, main, then->name);
        if (now.found != then->found)
            return UPDATE_INTERFACE;
        bool matters = now.interface != then->interface && (!last->whole || !update_notes_hold(main, &now));
        if (matters && now.types != then->types)
            return UPDATE_INTERFACE;
        last->outdated |=
            matters || (now.edition != then->edition && (main->open || main->saves != server->saves));
        then->interface = now.interface;
        then->types = now.types;
    }
    main->saves = server->saves;
    return last->outdated ? UPDATE_BODIES : UPDATE_NOTHING;
}

/* The next import that must be brought up to date first; NULL if there is none. */
static Document *update_next_import(Server *server, Document *main)
{
    while (main->next_import < main->imports.size) {
        Str name = str_from(main->imports.bytes + main->next_import);
        main->next_import += name.size + 1;
        Document *import = resolve_module(server, main, name);
        if (import && !import->waiting && import->verified != server->epoch)
            return import;
    }
    return NULL;
}

static Document *update_begin(Document *main, Document *importer)
{
    main->waiting = true;
    main->importer = importer;
    main->next_import = 0;
    return main;
}

static bool update_is_shown(const Document *document)
{
    return document->present && (document->open || document->watched);
}

/* Depth first, with the chain of importers for a stack, since imports may be thousands deep. */
bool update_module(Server *server, Document *main)
{
    bool analysed = false;
    bool current = main->verified == server->epoch && !main->last.outdated;
    for (Document *module = current ? NULL : update_begin(main, NULL); module;) {
        Document *import = update_next_import(server, module);
        if (import) {
            module = update_begin(import, module);
            continue;
        }
        UpdateNeed need = update_need(server, module);
        if (need == UPDATE_BODIES && module != main && update_is_shown(module) &&
            server->epoch != server->settling) {
            server->put_off = true;
        } else if (need != UPDATE_NOTHING) {
            update_analyse(server, module);
            analysed = true;
        }
        module->waiting = false;
        module->verified = server->epoch;
        module = module->importer;
    }
    return analysed;
}

void update_and_open(Server *server, Document *main, ModuleAnalysis *analysis)
{
    update_begin(main, NULL);
    for (Document *import; (import = update_next_import(server, main));)
        update_module(server, import);
    main->waiting = false;
    update_open(server, main, analysis);
}

void update_and_analyse(Server *server, Document *main, ModuleAnalysis *analysis)
{
    update_and_open(server, main, analysis);
    analysis_check(analysis);
}

/* The file that is being edited comes first, then the others that are open. False once all are up to date. */
static bool update_one(Server *server)
{
    if (server->latest && update_is_shown(server->latest) && update_module(server, server->latest->main))
        return true;
    for (int closed = 0; closed < 2; closed++) {
        for (uint32_t i = 0; i < server->documents.count; i++) {
            Document *document = server->documents.items[i];
            if (update_is_shown(document) && document->open != closed &&
                update_module(server, document->main))
                return true;
        }
    }
    /* Importers have not yet seen the new code of what was put off. */
    if (server->put_off) {
        server->put_off = false;
        server->settling = ++server->epoch;
        return true;
    }
    if (server->compared != server->epoch)
        compare_all(server);
    server->compared = server->epoch;
    return false;
}

void query_step(const Query *query)
{
    Server *server = query->server;
    Text *out = &server->reply;
    reply_number(out, update_one(server));
    for (uint32_t i = 0; i < server->documents.count; i++) {
        Document *document = server->documents.items[i];
        bool shown = update_is_shown(document);
        if (!document->unpublished || (shown && document->main->verified != server->epoch))
            continue;
        document->unpublished = false;
        if (!shown && !document->published)
            continue;
        document->published = shown;
        reply_exact(out, document->path);
        if (shown) {
            text_add(out, text_str(&document->diagnostics));
            compare_write_marks(server, document, out);
        }
        reply_exact(out, STR(""));
    }
}
