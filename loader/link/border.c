/* The linker's side of scopes: it keeps the modules of each apart, and checks the imports that cross from one
 * to another. */
#include "base/compact.h"
#include "loader/link/state.h"
#include "loader/unit/file.h"

/* Their functions answer for the scope that calls them, so each scope links a copy. */
static bool border_is_copied(Str name)
{
    return str_equal(name, STR("std.assets")) || str_equal(name, STR("std.plugin"));
}

LinkScope *border_modules(Linker *linker, Scope *scope)
{
    if (!scope || scope == linker->top.scope)
        return &linker->top;
    Arena *arena = &linker->program->arena;
    LinkScope *modules = table_get(&linker->scopes, (Str){(const char *)&scope, sizeof(Scope *)});
    if (modules || !(modules = ARENA_NEW(arena, LinkScope)))
        return modules;
    modules->scope = scope;
    Str key = {(const char *)&modules->scope, sizeof(Scope *)};
    return table_set(&linker->scopes, arena, key, modules) ? modules : NULL;
}

Scope *border_resolve(const Linker *linker, Scope *from, Str *name, uint64_t *steps)
{
    if (!from || unit_is_standard(*name))
        return from && border_is_copied(*name) ? from : linker->top.scope;
    Arena scratch = {.allocator = linker->program->arena.allocator};
    Scope *scope = scope_resolve(from, name, &scratch, steps);
    linker->program->arena.failed |= scratch.failed;
    arena_free(&scratch);
    return unit_is_standard(*name) ? NULL : scope;
}

void border_report_unreachable(Linker *linker, const Module *importer, uint32_t line, Str name)
{
    ScopedName parts = scope_split_name(name);
    link_problem(linker, importer, line,
                 "uses %.*s of %.*s %u, but none of the packages that it needs uses that major version\n"
                 "the types of two major versions cannot meet: keep the packages that it was compiled with, "
                 "or recompile it",
                 STR_ARG(parts.module), STR_ARG(parts.package), (unsigned)parts.major);
}

static void border_check_version(Linker *linker, const Module *module, uint32_t row)
{
    const UnitModule *import = &module->unit.modules.items[row];
    const ScopeNeed *need = scope_need_for(module->scope, import->name);
    if (!need || !module->modules[row] || !need->scope->root ||
        scope_compare_versions(need->scope->version, need->version) >= 0)
        return;
    link_problem(linker, module, import->line,
                 "imports %.*s, and needs %.*s " VERSION_FORMAT " or later\n"
                 "but %.*s is of version " VERSION_FORMAT ": give the program a newer one",
                 STR_ARG(import->name), STR_ARG(need->name), VERSION_ARG(need->version),
                 STR_ARG(module->modules[row]->origin), VERSION_ARG(need->scope->version));
}

/* A full name leads past a package's border, so it may serve only to name types. */
static void border_check_use(Linker *linker, const Module *module, uint32_t row, Str name, uint32_t line)
{
    ScopedName parts = scope_split_name(module->unit.modules.items[row].name);
    if (parts.package.size && !linker->options.sees_private)
        link_problem(linker, module, line,
                     "uses %.*s.%.*s, which is private to the package %.*s or to those that need it",
                     STR_ARG(parts.module), STR_ARG(name), STR_ARG(parts.package));
}

void border_check(Linker *linker, const Module *module)
{
    const Unit *unit = &module->unit;
    if (!module->scope || (!module->scope->needs.count && module->scope->kind != SCOPE_PLUGIN))
        return;
    for (uint32_t i = 1; i < unit->modules.count; i++)
        border_check_version(linker, module, i);
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = unit_import(unit, i);
        if (import->kind != IMPORT_TYPE)
            border_check_use(linker, module, import->module, import->name, import->line);
    }
    for (uint32_t i = 0; i < unit->aliases.count; i++) {
        const UnitAlias *alias = &unit->aliases.items[i];
        border_check_use(linker, module, alias->module, alias->name, alias->line);
    }
}

Module *border_declarer(Module *module, Symbol symbol)
{
    if (!module->embedded || !module->scope || symbol.kind != SYMBOL_DECLARATION)
        return module;
    Module *first = link_module(((LinkModule *)module)->linker, module->unit.name);
    return first ? first : module;
}
