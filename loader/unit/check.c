/* Checks that a unit's tables agree with one another. The linker, the verifier and the VM then follow their
 * indexes without looking. Whatever needs another unit is left to the linker. */
#include "base/compact.h"
#include "loader/unit/format.h"
#include "loader/unit/signature.h"
#include "loader/unit/variant.h"

/* Each check returns NULL, or what is wrong. */
typedef const char *Fault;

/* Names reach messages and terminals. */
static bool check_is_printable(Str text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ' || text.bytes[i] == 0x7F)
            return false;
    return true;
}

/* Whether it exists, and names only the type parameters that are in scope. */
static bool check_is_result(const Unit *unit, uint32_t type, uint32_t parameters)
{
    return type < unit->types.count && unit->types.items[type].needs <= parameters;
}

/* The same, for a place that holds a value. */
static bool check_is_type(const Unit *unit, uint32_t type, uint32_t parameters)
{
    return check_is_result(unit, type, parameters) && unit->types.items[type].kind != TYPE_NEVER;
}

static bool check_is_interface(const Unit *unit, uint32_t index)
{
    const UnitType *type = &unit->types.items[index];
    return type->kind == TYPE_NAMED &&
           unit->imports.items[type->index].declaration_kind == DECLARATION_INTERFACE;
}

static bool check_are_bounds(const Unit *unit, UnitBounds bounds, uint32_t parameters)
{
    for (uint32_t i = 0; i < bounds.count; i++)
        if (bounds.items[i].position >= parameters ||
            !check_is_type(unit, bounds.items[i].type, parameters) ||
            !check_is_interface(unit, bounds.items[i].type))
            return false;
    return true;
}

/* Whether it is the declaration with its own type parameters, as `self` is. */
static bool check_is_self_type(const Unit *unit, uint32_t index, const UnitDeclaration *declaration)
{
    const UnitType *type = &unit->types.items[index];
    if (type->kind != TYPE_NAMED || type->count != declaration->generics.count)
        return false;
    for (uint32_t i = 0; i < type->count; i++) {
        const UnitType *argument = &unit->types.items[type->arguments[i]];
        if (argument->kind != TYPE_PARAMETER || argument->index != i)
            return false;
    }
    const UnitImport *import = &unit->imports.items[type->index];
    return import->module == 0 && str_equal(import->name, declaration->name);
}

/* The runtime calls some functions with their parent's type arguments, so they can ask no more of them. */
static bool check_inherits(const Generics *child, const Generics *parent)
{
    return child->count == parent->count && !(child->ordered & ~parent->ordered) &&
           unit_bounds_within(child->bounds, parent->bounds);
}

static bool check_is_method(const Unit *unit, const UnitFunction *function, uint32_t owner)
{
    const UnitDeclaration *declaration = &unit->declarations.items[owner];
    return function->owner == owner && check_inherits(&function->generics, &declaration->generics) &&
           function->parameter_count && str_equal(function->parameters[0].name, STR("self")) &&
           check_is_self_type(unit, function->parameters[0].type, declaration);
}

static Fault check_symbol(const Unit *unit, SymbolKind kind, uint32_t index)
{
    Str name = signature_info(unit, (Symbol){kind, index}).name;
    if (!name.size || !check_is_printable(name))
        return "has a bad name";
    Symbol found;
    bool unique = unit_find(unit, name, &found) && found.kind == kind && found.index == index;
    return unique ? NULL : "has the name of another symbol";
}

static Fault check_members(const Unit *unit, const Member *members, uint32_t count, const Generics *generics)
{
    for (uint32_t i = 0; generics->names && i < generics->count; i++)
        if (!check_is_printable(generics->names[i]))
            return "has a type parameter with a bad name";
    for (const Member *member = members; count--; member++) {
        if (!check_is_printable(member->name))
            return "has a member with a bad name";
        if (!check_is_type(unit, member->type, generics->count))
            return "has a member with a bad type";
        if (member->fallback == NO_INDEX)
            continue;
        const UnitFunction *fallback =
            member->fallback < unit->functions.count ? &unit->functions.items[member->fallback] : NULL;
        if (!fallback || fallback->kind != FUNCTION_DEFAULT || fallback->result != member->type ||
            !check_inherits(&fallback->generics, generics))
            return "has a member with a bad default";
    }
    return NULL;
}

static Fault check_module(const Unit *unit, uint32_t index)
{
    Str name = unit->modules.items[index].name;
    if (!unit_is_module_name(name))
        return "has a bad name";
    return index == 0 && !str_equal(name, unit->name) ? "is not the unit's own" : NULL;
}

static Fault check_type(const Unit *unit, uint32_t index)
{
    const UnitType *type = &unit->types.items[index];
    uint32_t expected = type->kind == TYPE_LIST || type->kind == TYPE_OPTION;
    for (uint32_t i = 0; i + (type->kind == TYPE_FUNCTION) < type->count; i++)
        if (unit->types.items[type->arguments[i]].kind == TYPE_NEVER)
            return "has `never` elsewhere than as a function's result";
    if (type->kind == TYPE_NAMED) {
        if (type->index >= unit->imports.count || unit->imports.items[type->index].kind != IMPORT_TYPE)
            return "names no imported type";
        expected = unit->imports.items[type->index].generics.count;
    }
    if (type->kind == TYPE_TUPLE || (type->kind == TYPE_FUNCTION && type->count))
        return NULL;
    return type->count == expected && type->kind != TYPE_FUNCTION ? NULL
                                                                  : "has the wrong number of arguments";
}

enum {
    NO_OWNER = 1 << 3,
    RECORD = 1 << DECLARATION_RECORD,
    ENUM = 1 << DECLARATION_ENUM,
    INTERFACE = 1 << DECLARATION_INTERFACE,
};

/* What each kind of import consists of. */
static const struct {
    uint8_t owners;
    bool members, type, own_generics;
} import_shapes[IMPORT_KIND_COUNT] = {
    [IMPORT_TYPE] = {NO_OWNER, .own_generics = true},
    [IMPORT_CALL] = {NO_OWNER | RECORD | ENUM | INTERFACE, .members = true, .type = true,
                     .own_generics = true},
    [IMPORT_HOLD] = {NO_OWNER | RECORD | ENUM, .members = true, .type = true, .own_generics = true},
    [IMPORT_GET_GLOBAL] = {NO_OWNER, .type = true},
    [IMPORT_SET_GLOBAL] = {NO_OWNER, .type = true},
    [IMPORT_GET_FIELD] = {RECORD, .type = true},
    [IMPORT_SET_FIELD] = {RECORD, .type = true},
    [IMPORT_CONSTRUCT] = {RECORD | ENUM, .members = true},
    [IMPORT_MATCH] = {ENUM, .members = true},
    [IMPORT_CLOSED] = {ENUM, .members = true},
    [IMPORT_TEST] = {RECORD | ENUM | INTERFACE, .type = false},
    [IMPORT_CONVERT] = {RECORD | ENUM | INTERFACE, .type = true},
    [IMPORT_IMPLEMENT] = {INTERFACE, .members = true, .type = true},
    [IMPORT_COPY] = {RECORD, .members = true},
};

static Fault check_import(const Unit *unit, uint32_t index)
{
    const UnitImport *import = &unit->imports.items[index];
    const UnitImport *owner = import->owner < index ? &unit->imports.items[import->owner] : NULL;
    if (import->module >= unit->modules.count)
        return "names no module";
    if (owner ? owner->kind != IMPORT_TYPE : import->owner != NO_INDEX)
        return "has an owner that is no earlier type";
    if (!(import_shapes[import->kind].owners & (owner ? 1 << owner->declaration_kind : NO_OWNER)))
        return "has the wrong kind of owner";
    if (!check_is_printable(import->name))
        return "has a bad name";
    uint32_t inherited = owner ? owner->generics.count : 0, count = import->generics.count;
    if (count < inherited || (count > inherited && !import_shapes[import->kind].own_generics))
        return "has the wrong number of type parameters";
    if (import->member_count && !import_shapes[import->kind].members)
        return "has members, which its kind does not";
    bool function = import_shapes[import->kind].members && import_shapes[import->kind].type;
    if ((import_shapes[import->kind].type || import->type != NO_INDEX) &&
        !(function ? check_is_result : check_is_type)(unit, import->type, count))
        return "has a bad type";
    if (import->kind == IMPORT_CONVERT && !check_is_interface(unit, import->type))
        return "converts to something other than an interface";
    return check_members(unit, import->members, import->member_count, &import->generics);
}

static Fault check_use(const Unit *unit, uint32_t index)
{
    const UnitUse *use = &unit->uses.items[index];
    for (uint32_t i = 0; i < unit->imports.items[use->import].generics.count; i++)
        if (!check_is_type(unit, use->arguments[i], LIMIT_TYPE_PARAMETERS))
            return "has a bad type argument";
    return check_are_bounds(unit, use->bounds, LIMIT_TYPE_PARAMETERS) ? NULL : "has a bad bound";
}

static Fault check_owned_function(const Unit *unit, const UnitFunction *function)
{
    const UnitDeclaration *owner = &unit->declarations.items[function->owner];
    if (!str_starts_with(function->name, owner->name) || function->name.size <= owner->name.size ||
        function->name.bytes[owner->name.size] != '.')
        return "is not named after its owner";
    if (function->generics.count < owner->generics.count)
        return "lacks its owner's type parameters";
    if (owner->kind != DECLARATION_INTERFACE)
        return function->kind == FUNCTION_ABSTRACT ? "is abstract outside an interface" : NULL;
    if (function->kind > FUNCTION_ABSTRACT || !check_is_method(unit, function, function->owner))
        return "is in an interface, but is no method of it";
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i].fallback != NO_INDEX)
            return "is in an interface, but has a default argument";
    return NULL;
}

static Fault check_hidden_function(const Unit *unit, uint32_t index)
{
    const UnitFunction *function = &unit->functions.items[index];
    if (function->exported)
        return "is exported, which its kind cannot be";
    if (function->kind == FUNCTION_CLOSURE)
        return NULL;
    if (function->parameter_count)
        return "has parameters, which its kind does not";
    const UnitType *result = &unit->types.items[function->result];
    if (function->kind != FUNCTION_DEFAULT &&
        (function->generics.count || result->kind != TYPE_TUPLE || result->count))
        return "is an initialiser or test, but not of type fn()";
    return function->kind == FUNCTION_INIT && unit->init != index ? "is one of two initialisers" : NULL;
}

static Fault check_function(const Unit *unit, uint32_t index)
{
    const UnitFunction *function = &unit->functions.items[index];
    Fault fault = check_members(unit, function->parameters, function->parameter_count, &function->generics);
    if (fault)
        return fault;
    if (!check_are_bounds(unit, function->generics.bounds, function->generics.count))
        return "has a bad bound";
    if (!check_is_result(unit, function->result, function->generics.count))
        return "has a bad result type";
    if (function->kind >= FUNCTION_CLOSURE)
        return check_hidden_function(unit, index);
    fault = check_symbol(unit, SYMBOL_FUNCTION, index);
    if (fault)
        return fault;
    if (function->kind >= FUNCTION_HOST && function->generics.count && !unit_is_standard(unit->name))
        return "is both extern and generic";
    if (!check_is_printable(function->c_library) || !check_is_printable(function->c_signature))
        return "has a bad C library or signature";
    if (function->owner != NO_INDEX)
        return check_owned_function(unit, function);
    return function->kind == FUNCTION_ABSTRACT ? "is abstract outside an interface" : NULL;
}

static const UnitFunction *check_find_method(const Unit *unit, uint32_t index, uint32_t owner)
{
    const UnitFunction *function = index < unit->functions.count ? &unit->functions.items[index] : NULL;
    return function && function->kind == FUNCTION_PLAIN && check_is_method(unit, function, owner) ? function
                                                                                                  : NULL;
}

static Fault check_implementation(const Unit *unit, uint32_t owner, const UnitImplementation *implementation)
{
    if (!check_is_type(unit, implementation->type, unit->declarations.items[owner].generics.count) ||
        !check_is_interface(unit, implementation->type))
        return "lists something other than an interface";
    if (implementation->override_count && unit->declarations.items[owner].kind == DECLARATION_INTERFACE)
        return "is an interface, but overrides a method";
    for (uint32_t i = 0; i < implementation->override_count; i++) {
        UnitOverride override = implementation->overrides[i];
        const UnitImport *import =
            override.import < unit->imports.count ? &unit->imports.items[override.import] : NULL;
        if (!import || import->kind != IMPORT_IMPLEMENT ||
            import->owner != unit->types.items[implementation->type].index)
            return "overrides something other than a method of the interface";
        const UnitFunction *function = check_find_method(unit, override.function, owner);
        if (!function || function->parameter_count != import->member_count ||
            !str_equal(import->members[0].name, STR("self")))
            return "has an override that is no such method of its own";
    }
    return NULL;
}

static Fault check_ordering(const Unit *unit, uint32_t index)
{
    const UnitFunction *compare = check_find_method(unit, unit->declarations.items[index].compare, index);
    bool fits = compare && compare->parameter_count == 2 &&
                compare->parameters[1].type == compare->parameters[0].type &&
                unit->types.items[compare->result].kind == TYPE_INT;
    return fits ? NULL : "lists Ord without a fitting `compare`";
}

static Fault check_declaration(const Unit *unit, uint32_t index)
{
    const UnitDeclaration *declaration = &unit->declarations.items[index];
    if (declaration->kind == DECLARATION_RECORD &&
        (declaration->case_count != 1 || declaration->cases[0].name.size))
        return "is a record, but has not exactly one unnamed case";
    if (declaration->kind == DECLARATION_INTERFACE &&
        (declaration->case_count || declaration->compare != NO_INDEX))
        return "is an interface, but has more than methods";
    if (declaration->open && declaration->kind != DECLARATION_ENUM)
        return "is open, but is no enum";
    if (!check_are_bounds(unit, declaration->generics.bounds, declaration->generics.count))
        return "has a bad bound";
    Fault fault = check_symbol(unit, SYMBOL_DECLARATION, index);
    if (!fault)
        fault = check_members(unit, NULL, 0, &declaration->generics);
    for (uint32_t i = 0; !fault && i < declaration->case_count; i++) {
        const UnitCase *item = &declaration->cases[i];
        fault = check_is_printable(item->name)
                    ? check_members(unit, item->fields, item->field_count, &declaration->generics)
                    : "has a case with a bad name";
    }
    for (uint32_t i = 0; !fault && i < declaration->implementation_count; i++)
        fault = check_implementation(unit, index, &declaration->implementations[i]);
    return fault || declaration->compare == NO_INDEX ? fault : check_ordering(unit, index);
}

static Fault check_global(const Unit *unit, uint32_t index)
{
    if (!check_is_type(unit, unit->globals.items[index].type, 0))
        return "has a bad type";
    return check_symbol(unit, SYMBOL_GLOBAL, index);
}

static Fault check_alias(const Unit *unit, uint32_t index)
{
    uint32_t module = unit->aliases.items[index].module;
    if (module == 0 || module >= unit->modules.count)
        return "names no other module";
    return check_symbol(unit, SYMBOL_ALIAS, index);
}

static bool check_table(const Unit *unit, const char *row, uint32_t count,
                        Fault (*check)(const Unit *, uint32_t), Text *error)
{
    for (uint32_t i = 0; i < count; i++) {
        Fault fault = check(unit, i);
        if (fault) {
            text_format(error, "malformed unit: %s %u %s", row, (unsigned)i, fault);
            return false;
        }
    }
    return true;
}

/* These limits are what lets all other code recurse over a type. */
static bool check_type_limits(Arena *arena, const Unit *unit, Text *error)
{
    typedef struct {
        uint16_t depth, size;
    } Extent;
    Extent *extents = ARENA_ARRAY(arena, Extent, unit->types.count);
    for (uint32_t i = 0; extents && i < unit->types.count; i++) {
        const UnitType *type = &unit->types.items[i];
        uint32_t depth = 0, size = 1;
        for (uint32_t k = 0; k < type->count; k++) {
            Extent inner = extents[type->arguments[k]];
            depth = inner.depth > depth ? inner.depth : depth;
            size += inner.size;
        }
        if (depth >= LIMIT_TYPE_DEPTH || size > LIMIT_TYPE_SIZE) {
            text_format(error, "it has a type past the limit of %d levels or of %d parts", LIMIT_TYPE_DEPTH,
                        LIMIT_TYPE_SIZE);
            return false;
        }
        extents[i] = (Extent){(uint16_t)(depth + 1), (uint16_t)size};
    }
    return extents != NULL;
}

static bool check_version(const Unit *unit, Text *error)
{
    uint32_t needed = unit_lowest_version(unit);
    if (needed > unit->version)
        text_format(error, "malformed unit: it has format version %u, but holds what came with version %u",
                    (unsigned)unit->version, (unsigned)needed);
    return needed <= unit->version;
}

/* Each table is checked after those whose rows it looks into. */
bool unit_check(Arena *arena, const Unit *unit, Text *error)
{
    Str tags[VARIANT_MAX_TAGS];
    if (!unit->modules.count || !check_is_printable(unit->source) || !variant_tags(unit->platform, tags)) {
        text_add(error, STR("malformed unit: it has a bad module, platform or source name"));
        return false;
    }
    if (unit->modules.count > LIMIT_UNITS) {
        text_format(error, "it imports more than the limit of %d units in a program", LIMIT_UNITS);
        return false;
    }
    return check_table(unit, "module", unit->modules.count, check_module, error) &&
           check_table(unit, "type", unit->types.count, check_type, error) &&
           check_type_limits(arena, unit, error) &&
           check_table(unit, "import", unit->imports.count, check_import, error) &&
           check_table(unit, "use", unit->uses.count, check_use, error) &&
           check_table(unit, "function", unit->functions.count, check_function, error) &&
           check_table(unit, "declaration", unit->declarations.count, check_declaration, error) &&
           check_table(unit, "global", unit->globals.count, check_global, error) &&
           check_table(unit, "re-export", unit->aliases.count, check_alias, error) &&
           check_version(unit, error);
}
