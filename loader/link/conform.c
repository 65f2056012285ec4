/* The rules of linking that no single import can show: types stay distinct, type arguments meet the bounds
 * that are declared now, and each type has all the methods of its interfaces. */
#include "base/compact.h"
#include "loader/link/state.h"

/* Starts a check on an import that is bound. */
static Check conform_begin(Linker *linker, Module *module, uint32_t import, SymbolKind kind)
{
    Check check = refusal_begin(linker, module, import);
    check.found = module->bindings[import].module;
    check.exists = true;
    check.symbol = (Symbol){kind, module->bindings[import].index};
    return check;
}

static const UnitDeclaration *conform_declaration(const Binding *binding)
{
    return &binding->module->unit.declarations.items[binding->index];
}

/* Code that tells two types apart, as a `catch` does, would mean something else if they were one. */
void conform_distinct_types(Linker *linker, Module *module)
{
    Arena scratch = {.allocator = linker->program->arena.allocator};
    const Unit *unit = &module->unit;
    Table seen = {0};
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const Binding *binding = &module->bindings[i];
        if (unit_import(unit, i)->kind != IMPORT_TYPE || !binding->module)
            continue;
        bool added;
        Str key = {(const char *)binding, offsetof(Binding, index) + sizeof binding->index};
        TableValue *first = table_add(&seen, &scratch, key, &added);
        if (!first)
            break;
        if (added) {
            first->number = i;
            continue;
        }
        /* The one to blame is the name that now leads to another module. */
        bool moved = module->modules[unit_import(unit, i)->module] != binding->module;
        const UnitImport *other = unit_import(unit, moved ? first->number : i);
        Check check = conform_begin(linker, module, moved ? i : first->number, SYMBOL_DECLARATION);
        if (binding->module->embedded && !module->modules[check.import->module]->embedded) {
            check.found = module->modules[check.import->module];
            unit_find(&check.found->unit, check.import->name, &check.symbol);
        }
        refusal_reason(&check, "declare them apart", "it is now the same type as %.*s.%.*s",
                       STR_ARG(unit->modules.items[other->module].name), STR_ARG(other->name));
        refusal_end(&check);
    }
    linker->program->arena.failed |= scratch.failed;
    arena_free(&scratch);
}

/* The part of a type that keeps it from being ordered. */
static const Type *conform_unordered_part(const Type *type, uint32_t ordered)
{
    for (uint32_t i = 0; (type->kind == TYPE_LIST || type->kind == TYPE_TUPLE) && i < type->count; i++)
        if (!type_is_ordered(type->arguments[i], ordered))
            return conform_unordered_part(type->arguments[i], ordered);
    return type;
}

/* Either the bound is new, or the import had it already and the argument's own module has changed. */
static void conform_blame(Check *check, const Generics *bounds, uint32_t position, const Type *part)
{
    if (!(check->import->generics.ordered >> position & 1) || part->kind != TYPE_NAMED) {
        refusal_reason(check, "drop the bound", "`%.*s` has gained the bound Ord, which its argument lacks",
                       STR_ARG(bounds->names[position]));
        return;
    }
    check->found = part->module;
    check->symbol = (Symbol){SYMBOL_DECLARATION, part->index};
    refusal_reason(check, "list it again", "%.*s no longer lists Ord", STR_ARG(type_declaration(part)->name));
}

/* Holds type arguments to `bounds`, where the type parameters in the mask `ordered` have Ord. */
static void conform_bounds(Check *check, const uint32_t *arguments, const Generics *bounds, uint32_t ordered)
{
    for (uint32_t i = 0; i < bounds->count; i++) {
        const Type *argument =
            bounds->ordered >> i & 1 ? bind_type(check, check->module, arguments[i], NULL) : NULL;
        if (!argument || !link_charge(check->linker, argument->size) || type_is_ordered(argument, ordered))
            continue;
        check->argument = argument;
        conform_blame(check, bounds, i, conform_unordered_part(argument, ordered));
    }
}

/* What code may take for granted of its own type parameters. */
typedef struct {
    UnitBounds bounds;
    bool unknown; /* whose they are is not known, so anything generic passes */
} Premises;

static bool conform_lists(Check *check, const Type *type, const Type *interface)
{
    Linker *linker = check->linker;
    if (type == interface || type->kind != TYPE_NAMED)
        return type == interface;
    return !bind_interfaces(check, type->module, type->index) ||
           interfaces_find(linker->program, type, interface, &linker->attempt.steps) != NO_INDEX;
}

static bool conform_meets(Check *check, const Type *argument, const Type *interface, Premises premises)
{
    if (premises.unknown && (argument->generic || interface->generic))
        return true;
    if (argument->kind != TYPE_PARAMETER)
        return conform_lists(check, argument, interface);
    for (uint32_t i = 0; i < premises.bounds.count && link_charge(check->linker, 1); i++) {
        UnitBound known = premises.bounds.items[i];
        if (known.position != argument->index)
            continue;
        const Type *type = bind_type(check, check->module, known.type, NULL);
        if (!type || conform_lists(check, type, interface))
            return true;
    }
    return false;
}

/* Holds type arguments to the interfaces among the bounds of `generics`, which are declared in `home`. */
static void conform_interface_bounds(Check *check, const uint32_t *rows, Module *home,
                                     const Generics *generics, Premises premises)
{
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
    for (uint32_t i = 0; generics->bounds.count && i < generics->count; i++)
        if (!(arguments[i] = bind_type(check, check->module, rows[i], NULL)))
            return;
    for (uint32_t i = 0; i < generics->bounds.count; i++) {
        UnitBound bound = generics->bounds.items[i];
        const Type *written = bind_type(check, home, bound.type, NULL);
        if (!written || !link_charge(check->linker, 16 * (uint64_t)written->size))
            return;
        const Type *interface = type_substitute(check->linker->program, written, arguments);
        if (interface && conform_meets(check, arguments[bound.position], interface, premises))
            continue;
        check->argument = arguments[bound.position];
        refusal_reason(check, "drop the bound", "`%.*s` has the bound %.*s, which its argument lacks",
                       STR_ARG(generics->names[bound.position]), STR_ARG(type_declaration(written)->name));
    }
}

static void conform_use(Linker *linker, Module *module, const UnitUse *use)
{
    const UnitImport *import = unit_import(&module->unit, use->import);
    const Binding *binding = &module->bindings[use->import];
    bool function = import->kind == IMPORT_CALL || import->kind == IMPORT_HOLD;
    bool makes =
        import->kind == IMPORT_CONSTRUCT || import->kind == IMPORT_COPY || import->kind == IMPORT_CONVERT;
    /* Only these can lead to code that relies on a bound. */
    if (!binding->module || !(function || makes))
        return;
    /* A default's bounds are its interface's, which conform_implementation holds the owner to. */
    bool own = function && !binding->through;
    const Binding *home = own ? binding : &module->bindings[import->owner];
    const Generics *bounds = own ? &unit_function(&home->module->unit, home->index)->generics
                                 : &conform_declaration(home)->generics;
    if (!bounds->ordered && !bounds->bounds.count)
        return;
    Check check = conform_begin(linker, module, use->import, function ? SYMBOL_FUNCTION : SYMBOL_DECLARATION);
    check.line = use->line;
    conform_bounds(&check, use->arguments, bounds, use->ordered);
    conform_interface_bounds(&check, use->arguments, home->module, bounds, (Premises){use->bounds, false});
    refusal_end(&check);
}

/* A type's row does not say whose type parameters it names, so those are left to the uses. */
static void conform_named_type(Linker *linker, Module *module, const UnitType *type)
{
    if (type->kind != TYPE_NAMED || !type->count || !module->bindings[type->index].module)
        return;
    Check check = conform_begin(linker, module, type->index, SYMBOL_DECLARATION);
    const Generics *generics = &conform_declaration(&module->bindings[type->index])->generics;
    conform_bounds(&check, type->arguments, generics, UINT32_MAX);
    conform_interface_bounds(&check, type->arguments, check.found, generics, (Premises){.unknown = true});
    refusal_end(&check);
}

/* The import has been matched with the interface; this matches the type's own method with the import. */
static void conform_override(Linker *linker, Module *module, const Type *interface, UnitOverride override)
{
    if (!module->bindings[override.import].module)
        return;
    const UnitFunction *function = unit_function(&module->unit, override.function);
    Check check = conform_begin(linker, module, override.import, SYMBOL_FUNCTION);
    check.line = function->line;
    if (module->bindings[override.import].positions[0] != 0)
        refusal_reason(&check, NULL, "`self` is not its first parameter");
    for (uint32_t i = 1; i <= function->parameter_count; i++) {
        bool result = i == function->parameter_count;
        uint32_t own = result ? function->result : function->parameters[i].type;
        const Type *asked =
            bind_type(&check, module, result ? check.import->type : check.import->members[i].type, interface);
        bind_same_type(&check, result ? STR("") : function->parameters[i].name, own, asked);
    }
    refusal_end(&check);
}

static void conform_methods(Check *check, const Type *interface, const UnitImplementation *implementation)
{
    Linker *linker = check->linker;
    const Unit *unit = &interface->module->unit;
    if (!link_begin_marks(linker, unit->functions.count))
        return;
    for (uint32_t i = 0; i < implementation->override_count && link_charge(linker, 1); i++) {
        Str name = unit_import(&check->module->unit, implementation->overrides[i].import)->name;
        uint32_t method = bind_find_method(linker, interface->module, interface->index, name);
        if (method == NO_INDEX)
            continue;
        if (linker->marks[method] == linker->mark)
            refusal_reason(check, NULL, "`%.*s` is implemented twice", STR_ARG(name));
        linker->marks[method] = linker->mark;
    }
    const UnitDeclaration *declaration = type_declaration(interface);
    for (uint32_t i = 0; i < declaration->method_count && link_charge(linker, 4); i++) {
        uint32_t method = declaration->methods[i];
        if (linker->marks[method] == linker->mark || unit_function(unit, method)->kind != FUNCTION_ABSTRACT)
            continue;
        check->symbol = (Symbol){SYMBOL_FUNCTION, method};
        refusal_reason(check, "give it one", "`%.*s` is not implemented and has no default",
                       STR_ARG(unit_function(unit, method)->name));
    }
}

static void conform_implementation(Linker *linker, Module *module, const UnitDeclaration *declaration,
                                   const UnitImplementation *implementation)
{
    const UnitType *row = &module->unit.types.items[implementation->type];
    Check check = conform_begin(linker, module, row->index, SYMBOL_DECLARATION);
    check.line = declaration->line;
    check.verb = "implements";
    const Type *interface = bind_type(&check, module, implementation->type, NULL);
    if (interface) {
        conform_bounds(&check, row->arguments, &type_declaration(interface)->generics,
                       declaration->generics.ordered);
        conform_interface_bounds(&check, row->arguments, interface->module,
                                 &type_declaration(interface)->generics,
                                 (Premises){declaration->generics.bounds, false});
        if (declaration->kind != DECLARATION_INTERFACE)
            conform_methods(&check, interface, implementation);
    }
    refusal_end(&check);
    for (uint32_t i = 0; interface && i < implementation->override_count && link_charge(linker, 16); i++)
        conform_override(linker, module, interface, implementation->overrides[i]);
}

/* What a type's interfaces have come to list since it was compiled must need no method of it. */
static void conform_implied(Linker *linker, Module *module, uint32_t index)
{
    const UnitDeclaration *declaration = &module->unit.declarations.items[index];
    const Interfaces *list = interfaces_of(linker->program, module, index, &linker->attempt.steps);
    if (!list && !linker->attempt.problems.count)
        link_problem(linker, module, declaration->line,
                     "declares %.*s, whose interfaces and those that they list pass the limit of %d, or a "
                     "limit on types",
                     STR_ARG(declaration->name), LIMIT_INTERFACES);
    if (!list || declaration->kind == DECLARATION_INTERFACE)
        return;
    for (uint32_t i = declaration->implementation_count; i < list->count; i++) {
        ListedInterface implied = list->items[i];
        uint32_t origin = declaration->implementations[implied.origin].type;
        Check check =
            conform_begin(linker, module, module->unit.types.items[origin].index, SYMBOL_DECLARATION);
        check.line = declaration->line;
        check.verb = "implements";
        Symbol lister = check.symbol;
        conform_methods(&check, implied.type, &(UnitImplementation){0});
        check.symbol = lister;
        refusal_end(&check);
    }
}

void conform_module(Linker *linker, Module *module)
{
    const Unit *unit = &module->unit;
    for (uint32_t i = 0; i < unit->types.count && link_charge(linker, 1); i++)
        conform_named_type(linker, module, &unit->types.items[i]);
    for (uint32_t i = 0; i < unit->uses.count && link_charge(linker, 1); i++)
        conform_use(linker, module, unit_use(unit, i));
    for (uint32_t i = 0; i < unit->declarations.count; i++) {
        const UnitDeclaration *declaration = &unit->declarations.items[i];
        for (uint32_t k = 0; k < declaration->implementation_count && link_charge(linker, 16); k++)
            conform_implementation(linker, module, declaration, &declaration->implementations[k]);
        if (link_charge(linker, 1))
            conform_implied(linker, module, i);
    }
}
