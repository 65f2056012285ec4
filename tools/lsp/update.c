/* Keeps each module's unit and diagnostics up to date. A module is analysed again when its text has changed,
 * or something that its stamp says it uses. So an edit inside a function costs one analysis. */
#include "base/hash.h"
#include "compiler/emit/stamp.h"
#include "loader/unit/file.h"
#include "loader/unit/notes.h"
#include "tools/lsp/state.h"

/* A module that is being brought up to date. */
typedef struct ModuleVisit {
    Document *document;
    struct ModuleVisit *importer;
    ModuleAnalysis analysis;
    bool parsed;
    Outcome outcome; /* the next one; until it is analysed, only its imports */
    uint32_t next;   /* of its dependencies, the first that may be out of date */
} ModuleVisit;

/* What a module can use of another now. */
static Dependency update_seek(Server *server, Document *from, Str name, bool direct)
{
    Document *found = resolve_module(server, from, name);
    if (!found || found->waiting || !found->last.bytes.size)
        return (Dependency){.name = name, .direct = direct};
    return (Dependency){name, direct, found, found->last.unit.interface_hash, found->last.edition};
}

static bool update_find_standard(const Server *server, Str name, FoundUnit *found)
{
    for (size_t i = 0; i < COUNT_OF(server->workspace.libraries); i++) {
        for (const EmbeddedUnit *unit = server->workspace.libraries[i]; unit->name; unit++) {
            if (str_equal(name, str_from(unit->name))) {
                *found = (FoundUnit){.bytes = {(const char *)unit->bytes, unit->size},
                                     .origin = STR("the standard library"),
                                     .trusted = true};
                return true;
            }
        }
    }
    return false;
}

static void update_depend(Outcome *outcome, Dependency dependency)
{
    for (uint32_t i = 0; i < outcome->dependencies.count; i++) {
        Dependency *known = &outcome->dependencies.items[i];
        if (str_equal(known->name, dependency.name)) {
            *known = (Dependency){known->name, known->direct, dependency.found, dependency.interface,
                                  dependency.edition};
            return;
        }
    }
    dependency.name = str_copy(&outcome->arena, dependency.name);
    VECTOR_PUSH(&outcome->arena, outcome->dependencies, dependency);
}

/* CompileOptions.find, for Server.current. */
static bool update_find(void *context, Str name, FoundUnit *found, Text *reason)
{
    Server *server = context;
    Document *from = server->current;
    if (unit_is_standard(name) && update_find_standard(server, name, found))
        return true;
    Dependency dependency = unit_is_standard(name) ? (Dependency){0} : update_seek(server, from, name, false);
    if (server->recording && dependency.name.size)
        update_depend(server->recording, dependency);
    const Document *module = dependency.found       ? dependency.found
                             : dependency.name.size ? resolve_module(server, from, name)
                                                    : NULL;
    if (!module) {
        resolve_explain(server, from, name, reason);
    } else if (!dependency.found) {
        text_format(reason,
                    module->waiting ? "imports form a cycle: %s leads back here"
                                    : "%s is not a module that can be read",
                    module->path.bytes);
    } else {
        EditedPackage *package = resolve_package(server, module);
        *found = (FoundUnit){module->last.bytes, module->path, true, module->varies || !module->last.whole,
                             package ? &package->scope : NULL};
    }
    return dependency.found != NULL;
}

static void update_connect(Server *server, Document *main, ModuleAnalysis *analysis)
{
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
    }
    text_free(&ignored);
}

/* Parses a module, or reads its unit, and so learns its imports. */
static void update_parse(Server *server, ModuleVisit *visit)
{
    Document *document = visit->document;
    Outcome *outcome = &visit->outcome;
    visit->parsed = true;
    if (document->compiled) {
        update_keep_unit(outcome, text_str(&document->text), false);
        outcome->whole = true;
        for (uint32_t i = 1; outcome->bytes.size && i < outcome->unit.modules.count; i++)
            if (!unit_is_standard(outcome->unit.modules.items[i].name))
                update_depend(outcome,
                              (Dependency){.name = outcome->unit.modules.items[i].name, .direct = true});
        return;
    }
    document_parse(server, document, &visit->analysis);
    for (const Item *item = visit->analysis.compiler.ast.items; item; item = item->next)
        if (item->kind == ITEM_IMPORT && !unit_is_standard(item->path))
            update_depend(outcome, (Dependency){.name = item->path, .direct = true});
}

static void update_keep_diagnostics(Server *server, ModuleVisit *visit)
{
    Source *source = &visit->analysis.compiler.source;
    Diagnostics all = visit->analysis.diagnostics;
    for (uint32_t file = 0, next = 0; file < source->parts.count; file++) {
        Document *part = document_get(server, source->parts.items[file].path);
        uint32_t end = file + 1 < source->parts.count ? source->parts.items[file + 1].start : UINT32_MAX;
        Text rows = {.allocator = server->arena.allocator};
        for (; next < all.count && all.items[next].span.start < end; next++) {
            reply_range(&rows, source, all.items[next].span);
            reply_number(&rows, all.items[next].warning ? REPLY_WARNING : REPLY_ERROR);
            reply_text(&rows, all.items[next].message);
            visit->outcome.error_count += !all.items[next].warning;
        }
        part->unpublished |= !str_equal(text_str(&rows), text_str(&part->diagnostics));
        text_free(&part->diagnostics);
        part->diagnostics = rows;
    }
}

static void update_analyse(Server *server, ModuleVisit *visit)
{
    Document *document = visit->document;
    ModuleAnalysis *analysis = &visit->analysis;
    if (!visit->parsed)
        update_parse(server, visit);
    if (!document->compiled) {
        Compiler *compiler = &analysis->compiler;
        if (document->misplaced)
            source_error(&compiler->source, compiler->ast.module_offset,
                         "the module `%s` must lie in a folder for each part of its name but the last",
                         document->name.bytes);
        update_connect(server, document, analysis);
        server->recording = &visit->outcome;
        analysis_check(analysis);
        server->recording = NULL;
        visit->outcome.whole = analysis->whole;
        update_keep_unit(&visit->outcome, text_str(&analysis->unit), true);
        update_keep_diagnostics(server, visit);
        analysis_close(analysis);
    }
    arena_free(&document->last.arena);
    document->last = visit->outcome;
    document->edited = false;
    document->saves = server->saves;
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

/* A stamp does not follow what errors sought in vain, nor the code that warnings rest on. Such a change to a
 * file that is closed waits for the next save. */
static bool update_is_stale(Server *server, Document *document)
{
    Outcome *last = &document->last;
    for (uint32_t i = 0; i < last->dependencies.count && !document->compiled; i++) {
        Dependency *then = &last->dependencies.items[i],
                   now = update_seek(server, document, then->name, then->direct);
        if (now.found != then->found ||
            (now.edition != then->edition && (document->open || document->saves != server->saves)) ||
            (now.interface != then->interface && (!last->whole || !update_notes_hold(document, &now))))
            return true;
        then->interface = now.interface;
    }
    document->saves = server->saves;
    return false;
}

/* The next import that must be brought up to date first; NULL if there is none. */
static Document *update_next_import(Server *server, ModuleVisit *visit)
{
    const Outcome *known = visit->parsed ? &visit->outcome : &visit->document->last;
    while (visit->next < known->dependencies.count) {
        Dependency dependency = known->dependencies.items[visit->next++];
        Document *import =
            dependency.direct ? resolve_module(server, visit->document, dependency.name) : NULL;
        if (import && !import->waiting && import->verified != server->epoch)
            return import;
    }
    return NULL;
}

static ModuleVisit *update_begin(Server *server, Document *document, ModuleVisit *importer)
{
    ModuleVisit *visit = memory_new(&server->arena.allocator, sizeof *visit);
    *visit = (ModuleVisit){
        .document = document, .importer = importer, .outcome.arena.allocator = server->arena.allocator};
    document->waiting = true;
    if (document->edited)
        update_parse(server, visit);
    return visit;
}

/* Depth first, with the chain of importers for a stack, since imports may be thousands deep. */
bool update_module(Server *server, Document *main)
{
    bool analysed = false;
    for (ModuleVisit *visit = main->verified == server->epoch ? NULL : update_begin(server, main, NULL);
         visit;) {
        Document *import = update_next_import(server, visit), *document = visit->document;
        if (import) {
            visit = update_begin(server, import, visit);
            continue;
        }
        if (visit->parsed || update_is_stale(server, document)) {
            update_analyse(server, visit);
            analysed = true;
        }
        document->waiting = false;
        document->verified = server->epoch;
        ModuleVisit *importer = visit->importer;
        memory_free(&server->arena.allocator, visit);
        visit = importer;
    }
    return analysed;
}

void update_and_open(Server *server, Document *main, ModuleAnalysis *analysis)
{
    document_parse(server, main, analysis);
    main->waiting = true;
    for (const Item *item = analysis->compiler.ast.items; item; item = item->next) {
        Document *import = item->kind == ITEM_IMPORT && !unit_is_standard(item->path)
                               ? resolve_module(server, main, item->path)
                               : NULL;
        if (import && import != main)
            update_module(server, import);
    }
    main->waiting = false;
    update_connect(server, main, analysis);
}

void update_and_analyse(Server *server, Document *main, ModuleAnalysis *analysis)
{
    update_and_open(server, main, analysis);
    analysis_check(analysis);
}

static bool update_is_shown(const Document *document)
{
    return document->present && (document->open || document->watched);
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
