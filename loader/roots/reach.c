/* Gathers the graph of imports from the roots of scopes, breadth first. */
#include "base/compact.h"

#include "loader/roots/reach.h"

#include "loader/roots/packages.h"
#include "loader/unit/file.h"

ReachModule *reach_add(Reach *reach, Scope *scope, Str name, const Unit *unit)
{
    Arena *arena = reach->arena;
    char *key = arena_new(arena, sizeof(Scope *) + name.size);
    if (!key)
        return NULL;
    memcpy(key, (const void *)&scope, sizeof(Scope *));
    if (name.size)
        memcpy(key + sizeof(Scope *), name.bytes, name.size);
    TableValue *known = table_add(&reach->known, arena, (Str){key, sizeof(Scope *) + name.size}, NULL);
    if (known && !known->pointer) {
        ReachModule fresh = {.scope = scope, .name = name, .number = reach->modules.count};
        known->pointer = arena_copy(arena, &fresh, sizeof fresh);
        (void)VECTOR_PUSH(arena, reach->modules, known->pointer);
    }
    ReachModule *module = arena->failed ? NULL : known->pointer;
    return !module || !unit || VECTOR_PUSH(arena, module->variants, unit) ? module : NULL;
}

static bool reach_has_variant(const ReachModule *module, uint32_t given, Str tag)
{
    for (uint32_t i = 0; i < given; i++)
        if (str_equal(module->variants.items[i]->platform, tag))
            return true;
    return false;
}

static void reach_read_variant(Reach *reach, ReachModule *module, Str tag)
{
    Arena *arena = reach->arena;
    const Scope *scope = module->scope;
    Text cause = {.allocator = arena->allocator};
    RootUnit file;
    RootStatus status = root_find_variant(scope->root, module->name, tag, &file, &cause);
    Unit *unit = status == ROOT_FOUND ? ARENA_NEW(arena, Unit) : NULL;
    if (status == ROOT_FAILED) {
        module->fault = str_copy(arena, text_str(&cause));
        arena->failed |= !cause.size;
    } else if (unit && !unit_read(arena, file.bytes, false, unit, &cause)) {
        module->fault = str_format(arena, "%.*s: %s", STR_ARG(file.origin), text_str(&cause).bytes);
    } else if (unit && !str_equal(unit->name, module->name)) {
        module->fault =
            str_format(arena, "%.*s: it holds the module %.*s", STR_ARG(file.origin), STR_ARG(unit->name));
    } else if (unit) {
        unit->source = scope_source(scope, arena, unit->source);
        (void)VECTOR_PUSH(arena, module->variants, unit);
        reach->steps += file.bytes.size;
    }
    text_free(&cause);
}

static void reach_read(Reach *reach, ReachModule *module)
{
    Scope *scope = module->scope;
    const Module *linked = reach->linker ? link_module_in(reach->linker, scope, module->name) : NULL;
    if (linked && !module->variants.count)
        (void)VECTOR_PUSH(reach->arena, module->variants, &linked->unit);
    if (scope->kind == SCOPE_PACKAGE) {
        Text cause = {.allocator = reach->arena->allocator};
        if (packages_open(scope, &cause) == ROOT_FAILED)
            module->fault = str_copy(reach->arena, cause.size ? text_str(&cause) : STR("out of memory"));
        text_free(&cause);
    }
    if (!scope->root || (reach->given_program && scope->kind == SCOPE_PROGRAM))
        return;
    uint32_t given = module->variants.count;
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++)
        if (!reach_has_variant(module, given, variant_tag(i)))
            reach_read_variant(reach, module, variant_tag(i));
}

static void reach_follow(Reach *reach, ReachModule *module, Str import)
{
    if (unit_is_standard(import))
        return;
    Scope *through = scope_lender(module->scope, import);
    Arena scratch = {.allocator = reach->arena->allocator};
    Str name = import;
    Scope *home = scope_resolve(through, &name, &scratch, &reach->steps);
    reach->arena->failed |= scratch.failed;
    arena_free(&scratch);
    /* A name that leads nowhere is refused by the system that links it. */
    ReachModule *target = home ? reach_add(reach, home, name, NULL) : NULL;
    if (target) {
        target->imported = true;
        (void)VECTOR_PUSH(
            reach->arena, module->imports,
            (ReachImport){target, through, scope_need_for(through, import), name.size != import.size});
    }
}

bool reach_explore(Reach *reach)
{
    for (uint32_t i = 0; i < reach->modules.count; i++) {
        ReachModule *module = reach->modules.items[i];
        reach_read(reach, module);
        for (uint32_t v = 0; v < module->variants.count; v++) {
            const Unit *unit = module->variants.items[v];
            for (uint32_t row = 1; row < unit->modules.count && reach->steps <= LIMIT_STEPS; row++)
                reach_follow(reach, module, unit->modules.items[row].name);
        }
        if (reach->arena->failed || reach->modules.count > LIMIT_UNITS || reach->steps > LIMIT_STEPS)
            return false;
    }
    return !reach->arena->failed;
}
