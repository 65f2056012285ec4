/* A right that a need withholds is denied to the module that is imported through it, and to all that this
 * imports in turn: so a package passes on only what it has. Each module's own tables then show whether it
 * uses one.
 *
 * A plug-in also imports the program's modules, which have more rights than it has, and must share their
 * interfaces. There it answers only for the functions that it can cause to run. */
#include "loader/roots/permit.h"

#include "loader/link/calls.h"
#include "loader/link/stated.h"
#include "loader/roots/reach.h"

/* Who withheld a right: a scope from a package that it needs, or with no need, the loader of that plug-in. */
typedef struct {
    const Scope *scope;
    const ScopeNeed *need;
} Denial;

typedef struct {
    Rights denied;
    Denial denials[RIGHT_COUNT];
} PermitModule;

typedef struct {
    Program *program;
    Linker *linker; /* takes the problems, unless it is NULL */
    Text *problems;
    Scope *top;
    Arena *arena;
    Reach reach;
    PermitModule *modules; /* by ReachModule.number */
    VECTOR(const ReachModule *) changed;
} Permit;

static unsigned permit_first(Rights rights)
{
    unsigned position = 0;
    while (!(rights >> position & 1))
        position++;
    return position;
}

/* ---- Messages ---- */

static void permit_write_needs(Rights missing, Text *out)
{
    text_format(out, ", which needs the right%s ", missing & (missing - 1) ? "s" : "");
    rights_describe(missing, out);
    text_add(out, STR("\nbut "));
}

static void permit_write_denial(Denial denial, const Scope *user, Text *out)
{
    scope_describe(denial.scope, out);
    if (denial.need)
        text_format(out, " gives %.*s ", STR_ARG(denial.need->name));
    else
        text_add(out, denial.scope->kind == SCOPE_PLUGIN ? STR(" is given ") : STR(" is limited to "));
    Rights given = denial.need ? denial.need->may : (Rights)(RIGHTS_ALL & ~denial.scope->denied);
    text_add(out, given && (denial.need || denial.scope->kind == SCOPE_PLUGIN) ? STR("only ") : STR(""));
    rights_describe(given, out);

    if (denial.scope->kind == SCOPE_PROGRAM && !denial.need) {
        text_add(out, STR(": add to --may, if you trust it"));
        return;
    }
    if ((denial.need ? denial.need->scope : denial.scope) != user)
        text_add(out, STR(", and that can pass on only what it has"));
    if (!denial.need)
        text_add(out, STR(": add to the `may` of plugin.load, if you trust it"));
    else if (denial.scope->kind == SCOPE_PROGRAM)
        text_add(out, STR(": add to its `may` in lang.toml, if you trust it"));
}

static void permit_report(Permit *permit, Text *text)
{
    if (permit->linker)
        link_problem(permit->linker, NULL, 0, "%s", text_str(text).bytes);
    else
        link_indent(text_str(text), permit->problems);
    permit->arena->failed |= text->failed;
    text_free(text);
}

/* ---- Modules ---- */

static void permit_deny(Permit *permit, const ReachModule *module, Rights rights, Denial denial)
{
    PermitModule *state = &permit->modules[module->number];
    rights &= RIGHTS_ALL & ~state->denied;
    for (unsigned i = 0; i < RIGHT_COUNT; i++)
        if (rights >> i & 1)
            state->denials[i] = denial;
    state->denied |= rights;
    if (rights)
        (void)VECTOR_PUSH(permit->arena, permit->changed, module);
}

static void permit_follow_need(Permit *permit, const ReachModule *module, const Scope *giver,
                               const ScopeNeed *need)
{
    if (need && need->scope == module->scope)
        permit_deny(permit, module, (Rights)~rights_allowed(need->may), (Denial){giver, need});
}

static void permit_spread(Permit *permit)
{
    for (uint32_t i = 0; i < permit->reach.modules.count; i++) {
        const ReachModule *module = permit->reach.modules.items[i];
        if (module->scope->kind == SCOPE_PLUGIN)
            permit_deny(permit, module, module->scope->denied, (Denial){module->scope, NULL});
        else if (!module->imported) /* the host has asked for it by name */
            permit_follow_need(permit, module, permit->top, scope_need_for(permit->top, module->scope->name));
        for (uint32_t j = 0; j < module->imports.count; j++) {
            ReachImport import = module->imports.items[j];
            permit_follow_need(permit, import.target, import.through, import.need);
        }
    }
    /* A module comes back at most once for each right. */
    while (permit->changed.count) {
        const ReachModule *module = permit->changed.items[--permit->changed.count];
        const PermitModule *state = &permit->modules[module->number];
        for (uint32_t j = 0; j < module->imports.count; j++)
            for (unsigned i = 0; i < RIGHT_COUNT && module->imports.items[j].through == module->scope; i++)
                permit_deny(permit, module->imports.items[j].target, state->denied & 1U << i,
                            state->denials[i]);
    }
}

static void permit_check_unit(Permit *permit, const ReachModule *module, const Unit *unit)
{
    const PermitModule *state = &permit->modules[module->number];
    StatedUse use;
    for (uint32_t cursor = 0; stated_next_use(unit, &cursor, &use);) {
        /* What it loads may have only what it has, whoever has called it. */
        if (use.rights & RIGHT_PLUGINS && module->scope->kind == SCOPE_PACKAGE)
            module->scope->denied |= state->denied;
        Rights withheld = use.rights & state->denied;
        Rights missing = withheld ? withheld : use.rights & RIGHT_OWN ? 0 : use.rights & permit->top->denied;
        if (!missing)
            continue;
        Text text = {.allocator = permit->arena->allocator};
        text_format(&text, "%.*s:%u %s ", STR_ARG(unit->source), (unsigned)use.line, use.verb);
        stated_write_name(&use, &text);
        permit_write_needs(missing, &text);
        permit_write_denial(withheld ? state->denials[permit_first(missing)] : (Denial){permit->top, NULL},
                            module->scope, &text);
        permit_report(permit, &text);
    }
}

static void permit_check_modules(Permit *permit)
{
    Text text = {.allocator = permit->arena->allocator};
    if (!reach_explore(&permit->reach)) {
        text_add(&text, STR("with its variants for all systems, it is past the limits on a program"));
        permit_report(permit, &text);
        return;
    }
    permit->modules = ARENA_ARRAY(permit->arena, PermitModule, permit->reach.modules.count);
    if (!permit->modules)
        return;
    permit_spread(permit);
    for (uint32_t i = 0; i < permit->reach.modules.count; i++) {
        const ReachModule *module = permit->reach.modules.items[i];
        if (!permit->modules[i].denied && !permit->top->denied)
            continue;
        for (uint32_t v = 0; v < module->variants.count; v++)
            permit_check_unit(permit, module, module->variants.items[v]);
        if (module->fault.size) {
            text_format(&text, "%.*s\nso the rights that %.*s needs cannot be known", STR_ARG(module->fault),
                        STR_ARG(module->name));
            permit_report(permit, &text);
        }
    }
}

bool permit_check_units(Arena *arena, Scope *program, const Unit *units, size_t count, Text *problems)
{
    Permit permit = {.problems = problems,
                     .top = program,
                     .arena = arena,
                     .reach = {.arena = arena, .given_program = true}};
    size_t before = problems->size;
    for (size_t i = 0; i < count; i++)
        reach_add(&permit.reach, program, units[i].name, &units[i]);
    permit_check_modules(&permit);
    return problems->size == before;
}

/* ---- From a plug-in into the program ---- */

/* What running a function needs, apart from those that it calls. */
static StatedUse permit_use_of(const Permit *permit, Callee callee)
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
        use.rights |= RIGHTS_ALL & ~((home->scope ? home->scope : permit->top)->denied | permit->top->denied);
    return use;
}

/* Follows what has been added to `calls` on behalf of a line of the plug-in. */
static void permit_trace(Permit *permit, Calls *calls, const Module *module, uint32_t line)
{
    for (Callee callee; calls_next(calls, &callee);) {
        /* Its own code is followed from each of its uses. */
        if (callee.module->scope == module->scope)
            continue;
        StatedUse use = permit_use_of(permit, callee);
        Rights missing = use.rights & module->scope->denied;
        if (!callee.module->embedded)
            calls_enter(calls, callee);
        if (!missing)
            continue;
        Text text = {.allocator = permit->arena->allocator};
        text_format(&text, "%.*s:%u reaches ", STR_ARG(module->unit.source), (unsigned)line);
        stated_write_name(&use, &text);
        if (callee.caller && callee.caller != module)
            text_format(&text, " by way of %.*s:%u", STR_ARG(callee.caller->unit.source),
                        (unsigned)callee.line);
        permit_write_needs(missing, &text);
        permit_write_denial((Denial){module->scope, NULL}, module->scope, &text);
        permit_report(permit, &text);
    }
}

/* Importing a module that the program has not linked runs its initialiser, and loads its C libraries. */
static void permit_add_new_module(Calls *calls, Module *module)
{
    const Unit *unit = &module->unit;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (i == unit->init || unit->functions.items[i].kind == FUNCTION_C)
            calls_add_symbol(calls, module, (Symbol){SYMBOL_FUNCTION, i});
}

static void permit_check_plugin(Permit *permit, Module *const *pending, uint32_t count)
{
    Calls calls = {.program = permit->program, .arena = permit->arena};
    /* Each module follows its imports, so the next one of the plug-in's is what has brought the others in. */
    uint32_t brought = 0;
    for (uint32_t i = 0; i < count; i++) {
        Module *module = pending[i];
        const Unit *unit = &module->unit;
        if (module->embedded || module->scope->kind != SCOPE_PLUGIN)
            continue;
        for (uint32_t j = 0; j < unit->uses.count; j++) {
            calls_add_use(&calls, module, j, unit->uses.items[j].line);
            permit_trace(permit, &calls, module, unit->uses.items[j].line);
        }
        for (uint32_t j = 0; j < unit->aliases.count; j++) {
            Symbol symbol;
            Module *home = link_find(module, unit->aliases.items[j].name, &symbol);
            if (home)
                calls_add_symbol(&calls, home, symbol);
            permit_trace(permit, &calls, module, unit->aliases.items[j].line);
        }
        for (; brought < i; brought++)
            if (!pending[brought]->embedded && pending[brought]->scope != module->scope)
                permit_add_new_module(&calls, pending[brought]);
        permit_trace(permit, &calls, module, unit->modules.items[unit->modules.count - 1].line);
    }
}

void permit_check(Program *program, Linker *linker)
{
    Scope *top = link_options(linker)->scope;
    uint32_t count;
    Module *const *pending = link_pending(linker, &count);
    bool bounded = top && top->denied, has_plugin = false;
    for (uint32_t i = 0; top && i < count; i++) {
        bounded |= pending[i]->scope && pending[i]->scope != top;
        has_plugin |= pending[i]->scope && pending[i]->scope->kind == SCOPE_PLUGIN;
    }
    if (!bounded)
        return;

    Arena arena = {.allocator = program->arena.allocator};
    Permit permit = {.program = program,
                     .linker = linker,
                     .top = top,
                     .arena = &arena,
                     .reach = {.arena = &arena, .linker = linker, .given_program = true}};
    for (uint32_t i = 0; i < count; i++)
        if (!pending[i]->embedded)
            reach_add(&permit.reach, pending[i]->scope, pending[i]->unit.name, &pending[i]->unit);
    permit_check_modules(&permit);
    if (has_plugin && !arena.failed && link_bind(linker))
        permit_check_plugin(&permit, pending, count);
    program->arena.failed |= arena.failed;
    arena_free(&arena);
}
