/* A plug-in must import the program's modules to share their interfaces, and those have more rights than it
 * has. So it answers not for those modules, as a package would, but for the functions that it can cause to
 * run. */
#include "base/compact.h"

#include "loader/roots/lent.h"

#include "loader/link/calls.h"
#include "loader/link/stated.h"
#include "loader/roots/permit.h"

/* What running a function needs, apart from those that it calls. */
static StatedUse lent_use_of(const Scope *top, Callee callee)
{
    const Module *home = callee.module;
    const UnitFunction *function = unit_function(&home->unit, callee.index);
    StatedUse use = {.module = home->unit.name, .name = function->name};
    if (!home->embedded) {
        use.rights = function->kind == FUNCTION_C || function->kind == FUNCTION_HOST ? RIGHT_C : 0;
        return use;
    }
    if (function->owner != NO_INDEX) {
        use.owner = home->unit.declarations.items[function->owner].name;
        use.name = str_slice(use.name, use.owner.size + 1, use.name.size);
    }
    use.rights = stated_for_use(use.module, use.owner, use.name) & RIGHTS_ALL;
    /* It gives what it loads any right that the scope of its caller has. */
    if (use.rights & RIGHT_PLUGINS)
        use.rights |= RIGHTS_ALL & ~((home->scope ? home->scope->denied : 0) | top->denied);
    return use;
}

/* Follows what has been added to `calls` on behalf of a line of the plug-in. */
static void lent_trace(Linker *linker, Calls *calls, const Module *module, uint32_t line)
{
    for (Callee callee; calls_next(calls, &callee);) {
        /* Its own code is followed from each of its uses. */
        if (callee.module->scope == module->scope)
            continue;
        StatedUse use = lent_use_of(link_options(linker)->scope, callee);
        Rights missing = use.rights & module->scope->denied;
        if (!callee.module->embedded)
            calls_enter(calls, callee);
        if (!missing)
            continue;
        Text text = {.allocator = calls->arena->allocator};
        stated_write_name(&use, &text);
        if (callee.caller && callee.caller != module)
            text_format(&text, " by way of %.*s:%u", STR_ARG(callee.caller->unit.source),
                        (unsigned)callee.line);
        permit_write_lack(module->scope, missing, &text);
        link_problem(linker, module, line, "reaches %s", text_str(&text).bytes);
        text_free(&text);
    }
}

static void lent_check_module(Linker *linker, Calls *calls, Module *module)
{
    const Unit *unit = &module->unit;
    for (uint32_t i = 0; i < unit->uses.count; i++) {
        calls_add_use(calls, module, i, unit->uses.items[i].line);
        lent_trace(linker, calls, module, unit->uses.items[i].line);
    }
    for (uint32_t i = 0; i < unit->aliases.count; i++) {
        Symbol symbol;
        Module *home = link_find(module, unit->aliases.items[i].name, &symbol);
        if (home)
            calls_add_symbol(calls, home, symbol);
        lent_trace(linker, calls, module, unit->aliases.items[i].line);
    }
}

/* Importing a module that the program has not linked runs its initialiser, and loads its C libraries. */
static void lent_add_new_module(Calls *calls, Module *module)
{
    const Unit *unit = &module->unit;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (i == unit->init || unit->functions.items[i].kind == FUNCTION_C)
            calls_add_symbol(calls, module, (Symbol){SYMBOL_FUNCTION, i});
}

void lent_check(Program *program, Linker *linker, const Scope *plugin)
{
    if (!plugin->denied || !link_bind(linker))
        return;
    Arena arena = {.allocator = program->arena.allocator};
    Calls calls = {.program = program, .arena = &arena};
    uint32_t count;
    Module *const *pending = link_pending(linker, &count);
    /* Each module follows its imports, so the next one of the plug-in's is what has brought the others in. */
    for (uint32_t i = 0, brought = 0; i < count; i++) {
        if (pending[i]->embedded || pending[i]->scope != plugin)
            continue;
        lent_check_module(linker, &calls, pending[i]);
        for (; brought < i; brought++)
            if (!pending[brought]->embedded && pending[brought]->scope != plugin)
                lent_add_new_module(&calls, pending[brought]);
        lent_trace(linker, &calls, pending[i], 0);
    }
    program->arena.failed |= arena.failed;
    arena_free(&arena);
}
