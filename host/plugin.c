/* Drives the linker for a plug-in, and decides which of its imports the program serves. */
#include "base/compact.h"

#include "host/plugin.h"

#include "host/state.h"
#include "loader/roots/lent.h"
#include "loader/roots/permit.h"
#include "loader/unit/file.h"
#include "loader/unit/notes.h"
#include "loader/unit/verify.h"

typedef struct {
    LangVm *host;
    HostPlugin *plugin;
    Scope *scope, *program;
    Arena *arena; /* lasts as long as the plug-in */
    Arena scratch;
    Text cause;
    Table settled; /* the names that it imports, and of which it is known who serves them */
    bool out_of_memory;
} PluginLink;

static Str plugin_system(const PluginLink *link)
{
    return link_options(link->host->linker)->system;
}

/* With ROOT_FAILED the cause is in PluginLink.cause. */
static RootStatus plugin_find(PluginLink *link, Str name, RootUnit *file)
{
    const RootUnit *given = link->plugin->unit;
    text_clear(&link->cause);
    if (!given || !str_equal(given->module, name))
        return root_find(link->plugin->root, name, plugin_system(link), file, &link->cause);
    *file = *given;
    return ROOT_FOUND;
}

/* ---- Whose module ---- */

/* A tarball holds all that its entry imports, so a plug-in often has a copy of the module through which it
 * talks to the program, perhaps years old. That must give way, or their types would not meet. A module that
 * only has the same name must not. */
static bool plugin_is_copy(const Unit *own, const Unit *linked)
{
    if (notes_have_one_source(own, linked))
        return true;
    for (uint32_t i = 0; i < own->declarations.count; i++) {
        const UnitDeclaration *declaration = &own->declarations.items[i];
        Symbol symbol;
        if (declaration->exported && unit_find(linked, declaration->name, &symbol) &&
            (symbol.kind == SYMBOL_ALIAS ||
             (symbol.kind == SYMBOL_DECLARATION && linked->declarations.items[symbol.index].exported)))
            return true;
    }
    return false;
}

/* The scope that would lend a module: the loader's if it has one of that name, else the program's. */
static Scope *plugin_lender(const PluginLink *link, Str name)
{
    Scope *loader = link->plugin->loader;
    bool has = link_module_in(link->host->linker, loader, name) ||
               (loader->kind == SCOPE_PACKAGE &&
                (scope_need_for(loader, name) || root_has_module(loader->root, name)));
    return has ? loader : link->program;
}

static bool plugin_serves_itself(PluginLink *link, Str name, Scope *lender)
{
    Str own_name = name;
    Scope *home = scope_resolve(link->scope, &own_name, &link->scratch, NULL);
    if (home != link->scope)
        return home != NULL;
    RootUnit file;
    RootStatus status = plugin_find(link, name, &file);
    const Module *linked = status == ROOT_FOUND ? link_module_in(link->host->linker, lender, name) : NULL;
    if (!linked)
        return status != ROOT_ABSENT;
    Unit own;
    return !unit_read(&link->scratch, file.bytes, false, &own, &link->cause) ||
           !plugin_is_copy(&own, &linked->unit);
}

/* The linker asks the scope, so this must come before it meets the name. False if the module is lent. */
static bool plugin_settle(PluginLink *link, Str name, bool is_entry)
{
    bool added = false;
    if (!unit_is_standard(name))
        table_add(&link->settled, &link->scratch, name, &added);
    Scope *lender = added && !is_entry ? plugin_lender(link, name) : NULL;
    if (lender && !plugin_serves_itself(link, name, lender))
        table_set(&link->scope->lenders, link->arena, str_copy(link->arena, name), lender);
    return scope_lender(link->scope, name) == link->scope;
}

/* A package that the program has at the same major version is shared, so that its types are. */
static bool plugin_add_needs(PluginLink *link)
{
    Packages *packages = &link->plugin->packages;
    const Scope *lenders[] = {link->program, link->plugin->loader};
    for (size_t i = 0; i < COUNT_OF(lenders); i++)
        for (uint32_t j = 0; j < lenders[i]->needs.count; j++)
            packages_share(packages, lenders[i]->needs.items[j].scope);

    const Manifest *manifest = &link->plugin->root->manifest;
    Manifest own = {0};
    for (uint32_t i = 0; i < manifest->needs.count; i++) {
        ScopeNeed need = manifest->needs.items[i];
        const ScopeNeed *shared = scope_need_for(plugin_lender(link, need.name), need.name);
        if (!shared || shared->version.major != need.version.major)
            (void)VECTOR_PUSH(&link->scratch, own.needs, need);
    }
    return packages_add_needs(packages, &own, link->plugin->path, &link->cause);
}

/* ---- Its modules ---- */

static void plugin_require(PluginLink *link, Str name, bool is_entry)
{
    if (unit_is_standard(name))
        link_problem(link->host->linker, NULL, 0,
                     "it has a module %.*s, but `std.` belongs to the standard library", STR_ARG(name));
    else if (plugin_settle(link, name, is_entry))
        link_require_in(link->host->linker, link->scope, name);
}

/* Requires each module of an archive that no other imports. The rest follow unless only a copy of the
 * program's module, or another system's variant, wants them. */
static bool plugin_require_all(PluginLink *link)
{
    Root *root = link->plugin->root;
    RootUnits files = {0};
    Table imported = {0};
    if (root->entry.size)
        plugin_require(link, root->entry, true);
    text_clear(&link->cause);
    if (!root_units(root, &files, &link->cause))
        return false;
    for (uint32_t i = 0; i < files.count; i++) {
        Unit unit;
        bool sound = unit_read(&link->scratch, files.items[i].bytes, false, &unit, &link->cause);
        for (uint32_t row = 1; sound && row < unit.modules.count; row++)
            table_add(&imported, &link->scratch, unit.modules.items[row].name, NULL);
    }
    for (uint32_t i = 0; i < files.count; i++)
        if (!table_find(&imported, files.items[i].module) &&
            variant_rank(plugin_system(link), files.items[i].platform) >= 0)
            plugin_require(link, files.items[i].module, false);
    return true;
}

static bool plugin_require_unit(PluginLink *link)
{
    const RootUnit *file = link->plugin->unit;
    Unit unit;
    text_clear(&link->cause);
    text_format(&link->cause, "%.*s: ", STR_ARG(file->origin));
    if (!unit_read(&link->scratch, file->bytes, false, &unit, &link->cause))
        return false;
    plugin_require(link, unit.name, true);
    return true;
}

/* The bytes are copied, as a mapped file could change once it was checked. All of the code is verified now,
 * as a fault at a function's first call would end the program. */
static void plugin_supply(PluginLink *link, const LinkRequest *request)
{
    Linker *linker = link->host->linker;
    RootUnit file;
    text_clear(&link->cause);
    RootStatus status =
        request->scope == link->scope
            ? plugin_find(link, request->name, &file)
            : packages_find(request->scope, request->name, plugin_system(link), &file, &link->cause);
    if (status != ROOT_FOUND) {
        link->out_of_memory |= status == ROOT_FAILED && !link->cause.size;
        link_missing(linker, text_str(&link->cause));
        return;
    }
    Str bytes = str_copy(request->scope->root->arena, file.bytes);
    link->out_of_memory |= bytes.size != file.bytes.size;
    Unit unit;
    if (unit_read(&link->scratch, bytes, false, &unit, &link->cause)) {
        if (!verify_unit(&link->scratch.allocator, &unit, &link->cause))
            link_problem(linker, NULL, 0, "%.*s: %s", STR_ARG(file.origin), text_str(&link->cause).bytes);
        for (uint32_t row = 1; request->scope == link->scope && row < unit.modules.count; row++)
            plugin_settle(link, unit.modules.items[row].name, false);
    }
    link_supply(linker, bytes, file.origin);
}

/* Modules follow those that they import, so one pass backwards finds all that is reached. The runtime calls
 * library modules that nothing imports, so those always count. */
static void plugin_plan(PluginLink *link)
{
    const Program *program = &link->host->program;
    uint32_t count;
    Module *const *pending = link_pending(link->host->linker, &count);
    uint32_t old = program->modules.count;
    bool *needed = ARENA_ARRAY(&link->scratch, bool, old);
    for (uint32_t i = old + count; needed && i-- > 0;) {
        const Module *module = i < old ? program->modules.items[i] : pending[i - old];
        for (uint32_t row = 1; (i >= old || needed[i]) && row < module->unit.modules.count; row++) {
            const Module *import = module->modules[row];
            if (program->modules.items[import->number] == import)
                needed[import->number] = true;
        }
    }
    for (int pass = 0; needed && pass < 2; pass++) {
        for (uint32_t i = 0; i < old + count; i++) {
            Module *module = i < old ? program->modules.items[i] : pending[i - old];
            bool due = pass ? !module->embedded && (i >= old || needed[i]) : module->embedded;
            if (due && (module->unit.init != NO_INDEX || module->scope == link->scope))
                (void)VECTOR_PUSH(link->arena, link->plugin->modules, module);
        }
    }
}

static void plugin_drive(PluginLink *link)
{
    LangVm *host = link->host;
    if (!plugin_add_needs(link) ||
        !(link->plugin->unit ? plugin_require_unit(link) : plugin_require_all(link))) {
        link->out_of_memory |= !link->cause.size;
        link_problem(host->linker, NULL, 0, "%s", text_str(&link->cause).bytes);
    }
    for (LinkRequest request; link_next(host->linker, &request);) {
        if (request.scope != link->program)
            plugin_supply(link, &request);
        else if (!host_supply(host, request.name, &link->out_of_memory))
            host_report_missing(host, request.name,
                                STR("; the plug-in does not bring it either: keep it in the program with "
                                    "`lang pack -m`"));
    }
    permit_check(&host->program, host->linker);
    lent_check(&host->program, host->linker, link->scope);
    link->out_of_memory |= !host_check_link(host);
    if (!link_bind(host->linker))
        return;
    plugin_plan(link);
    const HostPlugin *plugin = link->plugin;
    if (!plugin->modules.count || plugin->modules.items[plugin->modules.count - 1]->scope != link->scope)
        link_problem(host->linker, NULL, 0, "it has no module of its own for this system");
}

static bool plugin_may_be_given(const HostPlugin *plugin, const Scope *program, Text *refusal)
{
    Rights lacking = plugin->loader->denied | program->denied;
    if (!(rights_allowed(plugin->may) & lacking))
        return true;
    text_add(refusal, STR("  `may` has "));
    rights_describe(plugin->may & lacking, refusal);
    text_add(refusal, STR("\n  but "));
    scope_describe(plugin->loader, refusal);
    text_add(refusal, STR(" can pass on only what it has: "));
    rights_describe(RIGHTS_ALL & ~lacking, refusal);
    text_byte(refusal, '\n');
    return false;
}

LinkStatus host_link_plugin(LangVm *host, HostPlugin *plugin, Text *refusal)
{
    Allocator allocator = host->program.arena.allocator;
    PluginLink link = {.host = host,
                       .plugin = plugin,
                       .scope = &plugin->packages.program,
                       .program = &host->packages.program,
                       .arena = plugin->packages.arena,
                       .scratch.allocator = allocator,
                       .cause.allocator = allocator};
    if (!plugin_may_be_given(plugin, link.program, refusal))
        return LINK_REFUSED;
    *link.scope = (Scope){.kind = SCOPE_PLUGIN,
                          .name = plugin->path,
                          .root = plugin->root,
                          .denied = RIGHTS_ALL & ~rights_allowed(plugin->may)};

    host_abandon_link(host);
    plugin_drive(&link);
    host->program.arena.failed |=
        link.out_of_memory || link.scratch.failed || link.cause.failed || link.arena->failed;
    text_free(&link.cause);
    arena_free(&link.scratch);
    return link_finish(host->linker, refusal);
}
