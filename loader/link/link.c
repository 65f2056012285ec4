/* The linker's course: once walk.c has read the units of an attempt, it has them bound, and then gives the
 * program all of those modules or none. */
#include "base/compact.h"
#include "loader/link/state.h"
#include "loader/unit/verify.h"

bool link_begin_marks(Linker *linker, uint32_t count)
{
    if (count > linker->mark_capacity || linker->mark == UINT32_MAX) {
        linker->marks = ARENA_ARRAY(link_arena(linker), uint32_t, 2 * (size_t)count);
        linker->mark_capacity = linker->marks ? 2 * count : 0;
        linker->mark = 0;
    }
    linker->mark++;
    return count <= linker->mark_capacity;
}

static bool link_make_bindings(Linker *linker, Module *module)
{
    if (!module->bindings)
        module->bindings = ARENA_ARRAY(link_arena(linker), Binding, module->unit.imports.count);
    return module->bindings != NULL;
}

/* Program.bind. An import of any other module is unbound only because it was refused. */
static bool link_bind_lazily(Program *program, Module *module, uint32_t import)
{
    (void)program;
    Linker *linker = ((LinkModule *)module)->linker;
    /* This also runs between attempts, and must leave no trace on the next one. */
    Attempt before = linker->attempt;
    bool bound = link_is_lazy(linker, module) && link_make_bindings(linker, module) &&
                 bind_import(linker, module, import);
    if (!before.nodes.count)
        linker->attempt = before;
    return bound;
}

Linker *link_new(Program *program, const LinkOptions *options)
{
    Linker *linker = ARENA_NEW(&program->arena, Linker);
    if (!linker)
        return NULL;
    linker->program = program;
    linker->options = *options;
    linker->options.system = str_copy(&program->arena, options->system);
    linker->top.scope = options->scope ? options->scope : ARENA_NEW(&program->arena, Scope);
    program->bind = link_bind_lazily;
    program->verify = verify_function;
    return program->arena.failed ? NULL : linker;
}

LinkOptions *link_options(Linker *linker)
{
    return &linker->options;
}

/* Binding, and the end */

static bool link_is_sound(Linker *linker)
{
    const Attempt *attempt = &linker->attempt;
    return !attempt->problems.count && !attempt->incomplete && attempt->steps <= LIMIT_STEPS &&
           !link_arena(linker)->failed;
}

static void link_bind_imports(Linker *linker, Module *module, bool types)
{
    for (uint32_t i = 0; i < module->unit.imports.count && link_charge(linker, 16); i++)
        if ((module->unit.imports.items[i].kind == IMPORT_TYPE) == types)
            bind_import(linker, module, i);
}

bool link_bind(Linker *linker)
{
    Attempt *attempt = &linker->attempt;
    LinkRequest request;
    while (link_next(linker, &request))
        link_missing(linker, STR(""));
    /* All that a module refers to lies in itself or in the modules before it. */
    while (attempt->bound < attempt->order.count && !link_arena(linker)->failed) {
        Module *module = attempt->order.items[attempt->bound++];
        if (link_is_lazy(linker, module) || !link_make_bindings(linker, module))
            continue;
        border_check(linker, module);
        link_bind_imports(linker, module, true);
        conform_distinct_types(linker, module);
        recall_same_types(linker, module);
        link_bind_imports(linker, module, false);
        conform_module(linker, module);
    }
    return link_is_sound(linker);
}

Module *const *link_pending(const Linker *linker, uint32_t *count)
{
    *count = linker->attempt.order.count;
    return linker->attempt.order.items;
}

bool link_read_problem(const Linker *linker, uint32_t index, LinkProblem *problem)
{
    const Attempt *attempt = &linker->attempt;
    if (index < attempt->problems.count) {
        *problem = attempt->problems.items[index];
        return true;
    }
    Str text = STR("it takes more steps to link than the limit");
    *problem = (LinkProblem){.text = text, .reasons = text};
    return index == attempt->problems.count && attempt->steps > LIMIT_STEPS;
}

static bool link_commit(Linker *linker)
{
    Program *program = linker->program;
    uint32_t before = program->modules.count;
    for (uint32_t i = 0; i < linker->attempt.order.count; i++) {
        Module *module = linker->attempt.order.items[i];
        module->number = program->modules.count;
        if (!VECTOR_PUSH(&program->arena, program->modules, module)) {
            program->modules.count = before;
            return false;
        }
    }
    if (!before && program->modules.count)
        program->core = program->modules.items[0];
    return true;
}

LinkStatus link_finish(Linker *linker, Text *problems)
{
    Attempt *attempt = &linker->attempt;
    LinkStatus status = LINK_DONE;
    if (!link_bind(linker) || !link_commit(linker)) {
        status = link_arena(linker)->failed ? LINK_OUT_OF_MEMORY : LINK_REFUSED;
        if (status == LINK_REFUSED)
            refusal_write(linker, problems);
        for (uint32_t i = 0; i < attempt->nodes.count; i++) {
            const LinkModule *node = attempt->nodes.items[i];
            TableValue *value = table_find(&node->home->nodes, node->name);
            if (value)
                value->pointer = NULL;
        }
    }
    *attempt = (Attempt){0};
    /* Nothing half made is left, so the next attempt may have better luck with memory. */
    link_arena(linker)->failed = false;
    return status;
}

Module *link_module(const Linker *linker, Str name)
{
    return link_module_in(linker, linker->top.scope, name);
}

Module *link_module_in(const Linker *linker, Scope *scope, Str name)
{
    lock_take(&linker->program->lock);
    scope = border_resolve(linker, scope, &name, NULL);
    const LinkScope *home = scope == linker->top.scope
                                ? &linker->top
                                : table_get(&linker->scopes, (Str){(const char *)&scope, sizeof(Scope *)});
    LinkModule *node = home ? table_get(&home->nodes, name) : NULL;
    lock_release(&linker->program->lock);
    return node && node->state >= NODE_READ ? &node->module : NULL;
}

/* The chain ends because link_follow leaves no cycle among the modules. */
Module *link_find(Module *module, Str name, Symbol *symbol)
{
    while (module && unit_find(&module->unit, name, symbol)) {
        if (symbol->kind != SYMBOL_ALIAS)
            return border_declarer(module, *symbol);
        module = module->modules[module->unit.aliases.items[symbol->index].module];
    }
    return NULL;
}

uint32_t link_find_method(const Module *module, uint32_t declaration, Str name)
{
    return bind_find_method(((const LinkModule *)module)->linker, module, declaration, name);
}
