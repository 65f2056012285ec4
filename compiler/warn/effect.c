/* Finds the code behind calls, and grows the summaries until they agree. A queue stands in for recursion, as
 * chains of calls may be of any length, and may be cycles. */
#include "compiler/check/library.h"
#include "compiler/warn/effect_state.h"
#include "loader/unit/file.h"

/* The unit being compiled has not been through the reader, which makes this table for the others. */
static void effect_index_own(Compiler *compiler)
{
    Unit *unit = &compiler->unit;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (unit->functions.items[i].kind < FUNCTION_CLOSURE)
            table_add(&unit->symbols, compiler->arena, unit->functions.items[i].name, NULL)->number =
                i << 2 | SYMBOL_FUNCTION;
    for (uint32_t i = 0; i < unit->declarations.count; i++)
        table_add(&unit->symbols, compiler->arena, unit->declarations.items[i].name, NULL)->number =
            i << 2 | SYMBOL_DECLARATION;
}

/* NULL for a module that is missing, which is no error here, or whose variants may differ in what they do. */
static const Unit *effect_find_unit(Compiler *compiler, Str name, Scope **scope)
{
    if (str_equal(name, compiler->own->name)) {
        effect_index_own(compiler);
        return &compiler->unit;
    }
    const Library *library = table_get(&compiler->libraries, name);
    if (library && unit_is_standard(name))
        return library->unit;
    const CompileOptions *options = compiler->options;
    Text ignored = {.allocator = options->allocator};
    FoundUnit found = {0};
    Unit *unit = ARENA_NEW(compiler->arena, Unit);
    bool known = options->find(options->context, name, &found, &ignored) && !found.varies &&
                 (library || compile_read_unit(compiler->arena, &found, unit, &ignored));
    text_free(&ignored);
    *scope = found.scope;
    return !known ? NULL : library ? library->unit : unit;
}

static EffectModule *effect_module(Effects *effects, Str name)
{
    Arena *arena = effects->compiler->arena;
    const TableValue *known = table_find(&effects->modules, name);
    if (known)
        return known->pointer;
    Scope *scope = NULL;
    const Unit *unit = effect_find_unit(effects->compiler, name, &scope);
    effects->foreign |= unit != &effects->compiler->unit && !unit_is_standard(name);
    EffectModule *module = unit ? ARENA_NEW(arena, EffectModule) : NULL;
    table_set(&effects->modules, arena, name, module);
    if (!unit)
        return NULL;
    *module = (EffectModule){.unit = unit,
                             .name = name,
                             .scope = scope,
                             .core = str_equal(name, STR(CORE_MODULE)),
                             .inert = ARENA_ARRAY(arena, bool, unit->types.count),
                             .functions = ARENA_ARRAY(arena, Summary *, unit->functions.count),
                             .imports = ARENA_ARRAY(arena, Summary *, unit->imports.count)};
    for (uint32_t i = 0; i < unit->types.count; i++) {
        const UnitType *type = unit_type(unit, i);
        module->inert[i] = type->kind <= TYPE_STRING || type->kind == TYPE_PARAMETER ||
                           type->kind == TYPE_OPTION || type->kind == TYPE_TUPLE;
        for (uint32_t k = 0; k < type->count; k++)
            module->inert[i] &= module->inert[type->arguments[k]];
    }
    return module;
}

static EffectModule *effect_module_at(Effects *effects, const EffectModule *importer, uint32_t row)
{
    return effect_module(effects, library_name_at(effects->compiler, importer->scope, importer->unit, row));
}

static void effect_enqueue(Effects *effects, Summary *summary)
{
    if (!summary->queued)
        VECTOR_PUSH(effects->compiler->arena, effects->queue, summary);
    summary->queued = true;
}

static Summary *effect_new(Effects *effects, Summary summary)
{
    Summary *kept = arena_copy(effects->compiler->arena, &summary, sizeof summary);
    effect_enqueue(effects, kept);
    return kept;
}

static Summary *effect_function(Effects *effects, EffectModule *module, uint32_t index)
{
    const UnitFunction *function = unit_function(module->unit, index);
    if (!module->functions[index])
        module->functions[index] = effect_new(effects, (Summary){.module = module,
                                                                 .function = function,
                                                                 .members = function->parameters,
                                                                 .member_count = function->parameter_count});
    return module->functions[index];
}

/* Follows re-exports to the module that declares a name. NULL if none does. */
static EffectModule *effect_find_symbol(Effects *effects, EffectModule *module, Str name, Symbol *symbol)
{
    for (uint32_t steps = 0; module && steps < LIMIT_UNITS && unit_find(module->unit, name, symbol);
         steps++) {
        const Unit *unit = module->unit;
        if (symbol->kind != SYMBOL_ALIAS)
            return module;
        module = effect_module_at(effects, module, unit->aliases.items[symbol->index].module);
    }
    return NULL;
}

/* What a function, a type's function or a case is called; with an owner and no name, a record. */
static Summary *effect_find(Effects *effects, EffectModule *module, Str owner, Str name)
{
    Symbol symbol;
    module = effect_find_symbol(effects, module, owner.size ? owner : name, &symbol);
    if (module && owner.size && symbol.kind == SYMBOL_DECLARATION) {
        const UnitDeclaration *type = &module->unit->declarations.items[symbol.index];
        for (const UnitCase *row = type->cases; row && row < type->cases + type->case_count; row++)
            if (str_equal(row->name, name))
                return effect_new(
                    effects,
                    (Summary){.module = module, .members = row->fields, .member_count = row->field_count});
        Str whole = str_format(effects->compiler->arena, "%.*s.%.*s", STR_ARG(owner), STR_ARG(name));
        if (type->kind == DECLARATION_INTERFACE || !unit_find(module->unit, whole, &symbol))
            return NULL;
    }
    return module && symbol.kind == SYMBOL_FUNCTION ? effect_function(effects, module, symbol.index) : NULL;
}

static const Summary *effect_watch(Effects *effects, Summary *caller, Summary *callee)
{
    if (callee && (!callee->callers.count || callee->callers.items[callee->callers.count - 1] != caller))
        VECTOR_PUSH(effects->compiler->arena, callee->callers, caller);
    return callee;
}

const Summary *effect_of_function(Effects *effects, Summary *caller, uint32_t function)
{
    return effect_watch(effects, caller, effect_function(effects, caller->module, function));
}

const Summary *effect_of_import(Effects *effects, Summary *caller, uint32_t import)
{
    EffectModule *module = caller->module;
    if (!module->imports[import]) {
        const Unit *unit = module->unit;
        const UnitImport *row = unit_import(unit, import);
        const UnitImport *outer = row->owner == NO_INDEX ? row : unit_import(unit, row->owner);
        module->imports[import] =
            effect_find(effects, outer->module ? effect_module_at(effects, module, outer->module) : module,
                        outer == row ? STR("") : outer->name, row->name);
    }
    return effect_watch(effects, caller, module->imports[import]);
}

/* The primitives of these modules only compute, but for std.core's `write_output`. One that gives no result
 * is there to change an argument, and so is an expansion that is given a buffer. */
static Effect effect_of_primitive(const Summary *summary)
{
    const EffectModule *module = summary->module;
    const UnitFunction *function = summary->function;
    const UnitType *result = unit_type(module->unit, function->result);
    static const char computing[][12] = {"std.hash", "std.json", "std.math", "std.regex", "std.unicode"};
    bool computes = module->core;
    for (size_t i = 0; i < COUNT_OF(computing); i++)
        computes |= str_equal(module->name, str_from(computing[i]));
    if (function->kind != FUNCTION_HOST || !computes || str_equal(function->name, STR("write_output")))
        return (Effect){.acts = true};
    Effect effect = {.borrows = result->kind == TYPE_PARAMETER};
    for (uint32_t i = 1; function->generics.count && i < function->parameter_count; i++)
        if (unit_type(module->unit, function->parameters[i].type)->kind == TYPE_BYTES)
            effect.writes |= effect_bit(i);
    if (!effect.writes && result->kind == TYPE_TUPLE && !result->count)
        effect.writes = effect_bit(0);
    return effect;
}

/* Whether or not a call leaves them out. */
static void effect_add_defaults(Effects *effects, Summary *summary, Effect *effect)
{
    for (uint32_t i = 0; i < summary->member_count; i++) {
        if (summary->members[i].fallback == NO_INDEX)
            continue;
        const Effect *fallback = &effect_of_function(effects, summary, summary->members[i].fallback)->effect;
        bool shared = fallback->links & EFFECT_GLOBALS;
        effect->acts |=
            fallback->acts || (shared && ((effect->writes | effect->deep_writes) & effect_bit(i)));
        effect->latent |= fallback->latent;
        effect->acts |=
            (shared || fallback->latent) && ((effect->calls | effect->deep_calls) & effect_bit(i));
        effect->links |= fallback->links;
    }
}

/* Returns whether that changed it. */
static bool effect_grow(Effect *effect, Effect more)
{
    uint64_t *masks[] = {&effect->writes, &effect->deep_writes, &effect->calls, &effect->deep_calls,
                         &effect->links};
    const uint64_t more_masks[] = {more.writes, more.deep_writes, more.calls, more.deep_calls, more.links};
    bool *flags[] = {&effect->acts, &effect->throws, &effect->borrows, &effect->latent};
    const bool more_flags[] = {more.acts, more.throws, more.borrows, more.latent};
    bool grew = false;
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        grew |= (more_masks[i] & ~*masks[i]) != 0;
        *masks[i] |= more_masks[i];
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        grew |= more_flags[i] && !*flags[i];
        *flags[i] |= more_flags[i];
    }
    return grew;
}

static const Effect *effect_settle(Effects *effects, const Summary *sought)
{
    effects->scratch.allocator = effects->compiler->arena->allocator;
    while (sought && effect_is_pure(&sought->effect) && effects->done < effects->queue.count) {
        Summary *summary = effects->queue.items[effects->done++];
        summary->queued = false;
        if (summary->effect.acts)
            continue;
        Effect effect = !summary->function                 ? (Effect){.links = ~EFFECT_GLOBALS}
                        : unit_has_code(summary->function) ? flow_read(effects, summary)
                                                           : effect_of_primitive(summary);
        effect_add_defaults(effects, summary, &effect);
        if (!effect_grow(&summary->effect, effect))
            continue;
        /* Each caller signs up again when it is read. */
        for (uint32_t i = 0; i < summary->callers.count; i++)
            effect_enqueue(effects, summary->callers.items[i]);
        summary->callers.count = 0;
    }
    return sought ? &sought->effect : NULL;
}

const Effect *effect_of_entity(Effects *effects, const Entity *callee)
{
    EffectModule *module = effect_module(effects, callee->library->name);
    const Entity *owner = callee->owner;
    if (!module || callee->inherited || (owner && owner->kind == ENTITY_INTERFACE))
        return NULL;
    if (callee->kind == ENTITY_FUNCTION && (owner || callee->item))
        return effect_settle(effects, effect_function(effects, module, callee->index));
    if (callee->kind == ENTITY_RECORD)
        return effect_settle(effects, effect_find(effects, module, callee->name, STR("")));
    return effect_settle(effects, effect_find(effects, module, owner ? owner->name : STR(""), callee->name));
}

const Effect *effect_of_closure(Effects *effects, const Routine *closure)
{
    EffectModule *module = effect_module(effects, effects->compiler->own->name);
    return effect_settle(effects, effect_function(effects, module, closure->index));
}

void effect_free(Effects *effects)
{
    arena_free(&effects->scratch);
}
