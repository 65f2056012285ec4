/* A right that a need withholds is denied to the module that is imported through it, and to all that this
 * imports in turn: so a package passes on only what it has. Each module's own tables then show whether it
 * uses one. */
#include "base/compact.h"

#include "loader/roots/permit.h"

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
    bool granted; /* a chain of imports that follow needs leads to it */
} PermitModule;

typedef struct {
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

static void permit_write_denial(Rights missing, Denial denial, const Scope *user, Text *out)
{
    text_format(out, ", which needs the right%s ", missing & (missing - 1) ? "s" : "");
    rights_describe(missing, out);
    text_add(out, STR("\nbut "));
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

void permit_write_lack(const Scope *plugin, Rights missing, Text *out)
{
    permit_write_denial(missing, (Denial){plugin, NULL}, plugin, out);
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

static void permit_find_granted(Permit *permit)
{
    VECTOR(const ReachModule *) found = {0};
    for (uint32_t i = 0; i < permit->reach.modules.count; i++) {
        const ReachModule *module = permit->reach.modules.items[i];
        permit->modules[i].granted = module->scope->kind != SCOPE_PACKAGE || !module->imported;
        if (permit->modules[i].granted)
            (void)VECTOR_PUSH(permit->arena, found, module);
    }
    while (found.count) {
        const ReachModule *module = found.items[--found.count];
        for (uint32_t i = 0; i < module->imports.count; i++) {
            const ReachModule *target = module->imports.items[i].target;
            if (module->imports.items[i].for_types || permit->modules[target->number].granted)
                continue;
            permit->modules[target->number].granted = true;
            (void)VECTOR_PUSH(permit->arena, found, target);
        }
    }
}

/* No need leads to a module that the host asks for by name, or to one that an old unit names for a type and
 * its package no longer imports. It has what the program gives its package, if anything. */
static void permit_adopt(Permit *permit, const ReachModule *module)
{
    Scope *scope = module->scope;
    const ScopeNeed *need = scope_need_for(permit->top, scope->name);
    if (!need || need->scope != scope)
        need = arena_copy(permit->arena, &(ScopeNeed){scope->name, scope->version, 0, scope}, sizeof *need);
    permit_follow_need(permit, module, permit->top, need);
}

static void permit_spread(Permit *permit)
{
    permit_find_granted(permit);
    for (uint32_t i = 0; i < permit->reach.modules.count; i++) {
        const ReachModule *module = permit->reach.modules.items[i];
        if (module->scope->kind == SCOPE_PLUGIN)
            permit_deny(permit, module, module->scope->denied, (Denial){module->scope, NULL});
        else if (module->scope->kind == SCOPE_PACKAGE && !module->imported)
            permit_adopt(permit, module);
        for (uint32_t j = 0; j < module->imports.count; j++) {
            ReachImport import = module->imports.items[j];
            permit_follow_need(permit, import.target, import.through, import.need);
            if (import.for_types && !permit->modules[import.target->number].granted)
                permit_adopt(permit, import.target);
        }
    }
    /* A module comes back at most once for each right. */
    while (permit->changed.count) {
        const ReachModule *module = permit->changed.items[--permit->changed.count];
        const PermitModule *state = &permit->modules[module->number];
        for (uint32_t j = 0; j < module->imports.count; j++) {
            const ReachModule *target = module->imports.items[j].target;
            /* What a package does with the rights that it was granted is its own affair. */
            bool own =
                !state->granted && target->scope == module->scope && permit->modules[target->number].granted;
            for (unsigned i = 0; i < RIGHT_COUNT && !own && module->imports.items[j].through == module->scope;
                 i++)
                permit_deny(permit, target, state->denied & 1U << i, state->denials[i]);
        }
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
        permit_write_denial(missing,
                            withheld ? state->denials[permit_first(missing)] : (Denial){permit->top, NULL},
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

void permit_check(Program *program, Linker *linker)
{
    Scope *top = link_options(linker)->scope;
    uint32_t count;
    Module *const *pending = link_pending(linker, &count);
    bool bounded = top && top->denied;
    for (uint32_t i = 0; top && i < count; i++)
        bounded |= pending[i]->scope && pending[i]->scope != top;
    if (!bounded)
        return;

    Arena arena = {.allocator = program->arena.allocator};
    Permit permit = {.linker = linker,
                     .top = top,
                     .arena = &arena,
                     .reach = {.arena = &arena, .linker = linker, .given_program = true}};
    for (uint32_t i = 0; i < count; i++)
        if (!pending[i]->embedded)
            reach_add(&permit.reach, pending[i]->scope, pending[i]->unit.name, &pending[i]->unit);
    permit_check_modules(&permit);
    program->arena.failed |= arena.failed;
    arena_free(&arena);
}
