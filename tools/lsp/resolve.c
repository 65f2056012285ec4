/* Finds the file behind an import, where a build would: in a package that the project needs, in the
 * importer's own root, or in a folder that the editor includes. */
#include "loader/unit/file.h"
#include "loader/unit/variant.h"
#include "platform/system.h"
#include "tools/lsp/state.h"

EditedPackage *resolve_package(const Server *server, const Document *document)
{
    EditedPackage *best = NULL;
    for (uint32_t i = 0; i < server->packages.count; i++) {
        EditedPackage *package = server->packages.items[i];
        if (str_starts_with(document->path, package->folder) &&
            (!best || package->folder.size > best->folder.size))
            best = package;
    }
    return best;
}

/* Lower is better: a source before a unit, and then the variant that suits this system. */
static int resolve_rank(const Document *document)
{
    int rank = variant_rank(str_from(system_tag()), document->platform);
    return (rank < 0 ? VARIANT_MAX_TAGS : rank) + document->compiled * (VARIANT_MAX_TAGS + 1);
}

static Document *resolve_better(Document *best, Document *other)
{
    return other->present && (!best || resolve_rank(other) < resolve_rank(best)) ? other : best;
}

static Document *resolve_in_folder(Server *server, Str folder, Str name)
{
    CatalogFiles files = {0};
    catalog_find(&server->catalog, folder, name, &files);
    uint32_t sources = 0;
    for (uint32_t i = 0; i < files.count; i++)
        sources += files.items[i].name.source;
    Document *best = NULL;
    for (uint32_t i = 0; i < files.count; i++)
        if (files.items[i].name.source || !sources)
            best = resolve_better(best, document_get(server, files.items[i].path));
    if (best)
        best->varies = best->platform.size || (sources ? sources : files.count) > 1;
    return best;
}

const EmbeddedUnit *resolve_embedded(const Server *server, Str name)
{
    for (size_t i = 0; i < COUNT_OF(server->workspace.libraries) && unit_is_standard(name); i++)
        for (const EmbeddedUnit *unit = server->workspace.libraries[i]; unit->name; unit++)
            if (str_equal(name, str_from(unit->name)))
                return unit;
    return NULL;
}

static Document *resolve_standard(const Server *server, Str name)
{
    Document *best = NULL;
    for (uint32_t i = 0; i < server->documents.count; i++) {
        Document *document = server->documents.items[i];
        if (document->provided && document->standard && str_equal(text_str(&document->name), name))
            best = resolve_better(best, document);
    }
    return best;
}

typedef VECTOR(Str) ResolveRoots;

/* The folders in which an import is sought, in order. `*name` is left as the module's own. */
static ResolveRoots resolve_roots(Server *server, Document *from, Str *name)
{
    Arena *arena = &server->listings;
    ResolveRoots roots = {0};
    EditedPackage *package = resolve_package(server, from);
    Scope *scope = package ? scope_resolve(&package->scope, name, arena, NULL) : NULL;
    if (package && scope != &package->scope) {
        if (scope)
            VECTOR_PUSH(arena, roots, ((EditedPackage *)scope)->folder);
        return roots;
    }
    if (package && from->home.size > package->folder.size &&
        str_starts_with(str_slice(from->home, package->folder.size, from->home.size), STR("tests/")))
        VECTOR_PUSH(arena, roots, package->folder);
    VECTOR_PUSH(arena, roots, from->home);
    for (uint32_t i = 0; i < server->includes.count && !document_is_copy(server, from); i++)
        VECTOR_PUSH(arena, roots, server->includes.items[i]);
    return roots;
}

/* What is not found is sought again after each change, so a new file is soon noticed. */
Document *resolve_module(Server *server, Document *from, Str name)
{
    bool standard = unit_is_standard(name);
    Text key = {.allocator = server->arena.allocator};
    text_add(&key, standard ? STR("") : from->home);
    text_add(&key, name);
    Document *found = table_get(&server->resolved, text_str(&key));
    if (!found) {
        ResolveRoots roots = standard ? (ResolveRoots){0} : resolve_roots(server, from, &name);
        found = standard ? resolve_standard(server, name) : NULL;
        for (uint32_t i = 0; i < roots.count && !found; i++)
            found = resolve_in_folder(server, roots.items[i], name);
        if (found)
            table_set(&server->resolved, &server->layout, str_copy(&server->layout, text_str(&key)), found);
    }
    text_free(&key);
    return found;
}

void resolve_explain(Server *server, Document *from, Str name, Text *reason)
{
    Arena *arena = &server->listings;
    bool standard = unit_is_standard(name);
    const Document *module = standard ? NULL : resolve_module(server, from, name);
    if (module) {
        text_format(reason,
                    module->waiting ? "imports form a cycle: %s leads back here"
                                    : "%s cannot be read as a module",
                    module->path.bytes);
        return;
    }
    ResolveRoots roots = standard ? (ResolveRoots){0} : resolve_roots(server, from, &name);
    Suggestion suggestion = {.written = name};
    text_format(reason, "cannot find the module%s", standard ? " in the standard library" : "");
    for (uint32_t i = 0; i < roots.count; i++) {
        text_format(reason, " %s %.*s", i ? "or" : "in", STR_ARG(roots.items[i]));
        catalog_suggest(&server->catalog, roots.items[i], name, &suggestion);
    }
    Str prefixed = str_format(arena, "std.%.*s", STR_ARG(name));
    for (size_t i = 0; i < COUNT_OF(server->workspace.libraries); i++) {
        for (const EmbeddedUnit *unit = server->workspace.libraries[i]; unit->name; unit++) {
            if (str_equal(str_from(unit->name), prefixed))
                suggestion.best = prefixed;
            else if (standard && !unit_is_internal(str_from(unit->name)))
                suggest_offer(&suggestion, str_from(unit->name));
        }
    }
    text_add(reason, str_from(suggest_text(&suggestion, arena)));
}

Documents resolve_importable(Server *server, Document *from, Arena *arena)
{
    Documents all = {0};
    for (uint32_t i = 0; i < server->documents.count; i++) {
        Document *document = server->documents.items[i];
        Str name = text_str(&document->name);
        if (document->present && document->main == document && name.size &&
            !str_equal(name, text_str(&from->name)) && (from->standard || !unit_is_internal(name)) &&
            resolve_module(server, from, name) == document)
            VECTOR_PUSH(arena, all, document);
    }
    return all;
}

static EditedPackage *resolve_package_at(Server *server, Str folder)
{
    for (uint32_t i = 0; i < server->packages.count; i++)
        if (str_equal(server->packages.items[i]->folder, folder))
            return server->packages.items[i];
    EditedPackage *package = ARENA_NEW(&server->arena, EditedPackage);
    package->folder = folder;
    package->tarballs.allocator = server->arena.allocator;
    VECTOR_PUSH(&server->arena, server->packages, package);
    return package;
}

static void resolve_add_needs(Server *server, Plan plan, const Manifest *block, Scope *scope)
{
    for (uint32_t i = 0; i < block->needs.count; i++) {
        ScopeNeed need = block->needs.items[i];
        for (uint32_t k = 1; k < plan.count; k++)
            if (str_equal(plan.items[k].package, need.name) &&
                plan.items[k].version.major == need.version.major)
                need.scope = &resolve_package_at(server, plan.items[k].at)->scope;
        if (need.scope)
            scope_add_need(scope, &server->arena, need);
    }
}

/* Each `at` of the plan is a folder of sources. */
void query_plan(const Query *query)
{
    Server *server = query->server;
    Plan plan = {0};
    if (!manifest_read_plan(&server->arena, STR("the project's plan"), query->text, &plan, &server->refusal))
        return;
    for (uint32_t i = 0; i < plan.count; i++) {
        const Manifest *block = &plan.items[i];
        EditedPackage *package = resolve_package_at(server, block->at);
        package->scope = (Scope){.kind = i ? SCOPE_PACKAGE : package->scope.kind,
                                 .name = block->package,
                                 .version = block->version};
        package->manifest = *block;
        package->compared = 0;
        resolve_add_needs(server, plan, block, &package->scope);
    }
    for (uint32_t i = 0; i < server->documents.count; i++)
        server->documents.items[i]->edited = true;
    document_forget_layout(server);
}

void query_copies(const Query *query)
{
    query->server->copies = str_copy(&query->server->arena, query->path);
}

void query_include(const Query *query)
{
    VECTOR_PUSH(&query->server->arena, query->server->includes, str_copy(&query->server->arena, query->path));
}
