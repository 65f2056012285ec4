/* The verifier's rules for the types of each instruction's registers. Equal types are one row of the unit's
 * table, so they are compared by index. */
#include "loader/unit/verify_state.h"

static bool type_is(const Verifier *v, uint32_t type, TypeKind kind)
{
    return type_row(v, type)->kind == kind;
}

static bool type_is_number(const Verifier *v, uint32_t type)
{
    return type_is(v, type, TYPE_INT) || type_is(v, type, TYPE_FLOAT);
}

static bool type_is_declared(const Verifier *v, uint32_t type, DeclarationKind kind)
{
    return type_is(v, type, TYPE_NAMED) &&
           v->unit->imports.items[type_row(v, type)->index].declaration_kind == kind;
}

static bool type_is_error(const Verifier *v, uint32_t type)
{
    if (!type_is(v, type, TYPE_NAMED))
        return false;
    const UnitImport *import = &v->unit->imports.items[type_row(v, type)->index];
    return str_equal(import->name, STR("Error")) &&
           str_equal(v->unit->modules.items[import->module].name, STR(CORE_MODULE));
}

/* Whether `type` is a list or option of `inner`. */
static bool type_holds(const Verifier *v, uint32_t type, TypeKind kind, uint32_t inner)
{
    return type_is(v, type, kind) && type_row(v, type)->arguments[0] == inner;
}

/* Whether `type` is what the import's type `pattern` becomes with the use's type arguments. */
static bool type_matches(Verifier *v, uint32_t type, uint32_t pattern)
{
    const UnitType *row = type_row(v, type), *wanted = type_row(v, pattern);
    v->steps++;
    if (!wanted->needs)
        return type == pattern;
    if (wanted->kind == TYPE_PARAMETER)
        return type == v->use->arguments[wanted->index];
    if (row->kind != wanted->kind || row->index != wanted->index || row->count != wanted->count)
        return false;
    for (uint32_t i = 0; i < row->count; i++)
        if (!type_matches(v, row->arguments[i], wanted->arguments[i]))
            return false;
    return true;
}

/* The type of the register at a position among the operands. */
static uint32_t operand(const Verifier *v, unsigned position)
{
    return v->types[v->instruction.operands[position]];
}

static uint32_t listed(const Verifier *v, uint32_t position)
{
    return v->types[v->instruction.list[position]];
}

static void verify_arithmetic(Verifier *v)
{
    Opcode op = v->instruction.op;
    uint32_t type = operand(v, 0);
    bool unary = op == OP_NEG || op == OP_NOT;
    require(v, operand(v, 1) == type && (unary || operand(v, 2) == type),
            "the operands and the result differ in type");
    if (op <= OP_NEG)
        require(v, type_is_number(v, type), "it needs ints or floats");
    else if (op == OP_NOT)
        require(v, type_is(v, type, TYPE_INT) || type_is(v, type, TYPE_BOOL), "it needs an int or a bool");
    else
        require(v, type_is(v, type, TYPE_INT), "it needs ints");
}

static void verify_comparison(Verifier *v)
{
    uint32_t type = operand(v, 1);
    require(v, type_is(v, operand(v, 0), TYPE_BOOL), "a comparison gives a bool");
    require(v, operand(v, 2) == type, "it compares values of two types");
    if (v->instruction.op == OP_SAME)
        require(v,
                type_is_declared(v, type, DECLARATION_RECORD) ||
                    type_is_declared(v, type, DECLARATION_INTERFACE),
                "it needs records or interface values");
    else
        require(v, type_is_number(v, type) || type_is(v, type, TYPE_BOOL), "it needs bools, ints or floats");
}

static void verify_constant(Verifier *v, TypeKind kind)
{
    require(v, type_is(v, operand(v, 0), kind), "the register has another type than the constant");
}

/* Whether the listed registers have exactly these types. */
static bool list_is(const Verifier *v, uint32_t length, const uint32_t *types, uint32_t count)
{
    for (uint32_t i = 0; length == count && i < count; i++)
        if (listed(v, i) != types[i])
            return false;
    return length == count;
}

static bool list_is_all(const Verifier *v, uint32_t length, uint32_t type)
{
    for (uint32_t i = 0; i < length; i++)
        if (listed(v, i) != type)
            return false;
    return true;
}

static void verify_building(Verifier *v)
{
    const UnitType *result = type_row(v, operand(v, 0));
    uint32_t length = v->instruction.operands[1];
    if (v->instruction.op == OP_CONCAT)
        require(v, result->kind == TYPE_STRING && list_is_all(v, length, operand(v, 0)), "it needs strings");
    else if (v->instruction.op == OP_TUPLE)
        require(v, result->kind == TYPE_TUPLE && list_is(v, length, result->arguments, result->count),
                "the result is not the tuple of the items");
    else
        require(v, result->kind == TYPE_LIST && list_is_all(v, length, result->arguments[0]),
                "the result is not a list of the items");
}

static void verify_item(Verifier *v)
{
    const UnitType *tuple = type_row(v, operand(v, 1));
    uint32_t position = v->instruction.operands[2];
    if (require(v, tuple->kind == TYPE_TUPLE && position < tuple->count, "no such item of a tuple"))
        require(v, tuple->arguments[position] == operand(v, 0), "the result has another type than the item");
}

static bool verify_sequence(Verifier *v, uint32_t type)
{
    return require(
        v, type_is(v, type, TYPE_LIST) || type_is(v, type, TYPE_STRING) || type_is(v, type, TYPE_BYTES),
        "it needs a list, a string or Bytes");
}

static void verify_indexing(Verifier *v, uint32_t sequence, uint32_t index, uint32_t item)
{
    require(v, type_is(v, index, TYPE_INT), "an index is an int");
    if (verify_sequence(v, sequence))
        require(v,
                type_is(v, sequence, TYPE_LIST) ? type_holds(v, sequence, TYPE_LIST, item)
                                                : type_is(v, item, TYPE_INT),
                "the value has another type than the items");
}

static bool verify_import(Verifier *v, ImportKind kind)
{
    return require(v, v->import->kind == kind, "the use is of the wrong kind of import");
}

static void verify_owner(Verifier *v, uint32_t type)
{
    const UnitType *row = type_row(v, type);
    bool same = row->kind == TYPE_NAMED && row->index == v->import->owner;
    for (uint32_t i = 0; same && i < row->count; i++)
        same = row->arguments[i] == v->use->arguments[i];
    require(v, same, "a register does not have the type that the use names");
}

static void verify_value(Verifier *v, uint32_t type)
{
    require(v, type_matches(v, type, v->import->type), "the value has another type than the import gives");
}

/* Those of the listed registers from `first` on. */
static bool verify_members_from(Verifier *v, uint32_t first, uint32_t length)
{
    if (!require(v, length == v->import->member_count && first <= length,
                 "the import has another number of members"))
        return false;
    for (uint32_t i = first; i < length; i++)
        require(v, type_matches(v, listed(v, i), v->import->members[i].type),
                "a register has another type than the import's member");
    return true;
}

static void verify_members(Verifier *v, uint32_t length)
{
    verify_members_from(v, 0, length);
}

/* Whether a bound of the function holds `type` to an interface. That is a row of the unit's, or if there is a
 * use, a type of its import. */
static bool type_has_bound(Verifier *v, uint32_t type, uint32_t interface, bool of_import)
{
    UnitBounds bounds = v->function->generics.bounds;
    for (uint32_t i = 0; i < bounds.count && type_is(v, type, TYPE_PARAMETER); i++) {
        UnitBound bound = bounds.items[i];
        if (bound.position == type_row(v, type)->index &&
            (of_import ? type_matches(v, bound.type, interface) : bound.type == interface))
            return true;
    }
    return false;
}

static void verify_call_bound(Verifier *v)
{
    if (!verify_import(v, IMPORT_CALL) || !verify_members_from(v, 1, v->instruction.operands[2]))
        return;
    uint32_t owner = v->import->owner;
    bool method = owner != NO_INDEX &&
                  v->unit->imports.items[owner].declaration_kind == DECLARATION_INTERFACE &&
                  str_equal(v->import->members[0].name, STR("self"));
    require(v, method, "it needs a method of an interface");
    require(v, type_has_bound(v, listed(v, 0), v->import->members[0].type, true),
            "`self` is not of a type parameter with that bound");
    verify_value(v, operand(v, 0));
}

static void verify_held(Verifier *v, uint32_t type)
{
    const UnitType *row = type_row(v, type);
    uint32_t count = v->import->member_count;
    bool same = row->kind == TYPE_FUNCTION && row->count == count + 1;
    for (uint32_t i = 0; same && i <= count; i++)
        same = type_matches(v, row->arguments[i], i < count ? v->import->members[i].type : v->import->type);
    require(v, same, "the result has another type than the function");
}

static void verify_through_use(Verifier *v)
{
    const uint32_t *numbers = v->instruction.operands;
    switch (v->instruction.op) {
    case OP_NEW:
        if (verify_import(v, IMPORT_CONSTRUCT)) {
            verify_owner(v, operand(v, 0));
            verify_members(v, numbers[2]);
        }
        break;
    case OP_COPY:
        if (verify_import(v, IMPORT_COPY)) {
            verify_owner(v, operand(v, 0));
            verify_owner(v, operand(v, 2));
            verify_members(v, numbers[3]);
        }
        break;
    case OP_FIELD:
    case OP_CONVERT:
        if (verify_import(v, v->instruction.op == OP_FIELD ? IMPORT_GET_FIELD : IMPORT_CONVERT)) {
            verify_value(v, operand(v, 0));
            verify_owner(v, operand(v, 2));
        }
        break;
    case OP_SET_FIELD:
        if (verify_import(v, IMPORT_SET_FIELD)) {
            verify_owner(v, operand(v, 1));
            verify_value(v, operand(v, 2));
        }
        break;
    case OP_CASE:
        if (verify_import(v, IMPORT_MATCH)) {
            verify_owner(v, operand(v, 2));
            verify_members(v, numbers[3]);
        }
        break;
    case OP_CAST:
        if (verify_import(v, IMPORT_TEST)) {
            verify_owner(v, operand(v, 1));
            require(v, type_is_declared(v, operand(v, 3), DECLARATION_INTERFACE),
                    "it needs an interface value");
        }
        break;
    case OP_GLOBAL:
        if (verify_import(v, IMPORT_GET_GLOBAL))
            verify_value(v, operand(v, 0));
        break;
    case OP_SET_GLOBAL:
        if (verify_import(v, IMPORT_SET_GLOBAL))
            verify_value(v, operand(v, 1));
        break;
    case OP_CALL:
        if (verify_import(v, IMPORT_CALL)) {
            verify_value(v, operand(v, 0));
            verify_members(v, numbers[2]);
        }
        break;
    default:
        if (verify_import(v, IMPORT_HOLD))
            verify_held(v, operand(v, 0));
    }
}

static void verify_call_value(Verifier *v)
{
    const UnitType *callee = type_row(v, operand(v, 1));
    if (!require(v, callee->kind == TYPE_FUNCTION, "it calls something other than a function"))
        return;
    uint32_t count = callee->count - 1U;
    require(v, list_is(v, v->instruction.operands[2], callee->arguments, count),
            "the arguments do not fit the function");
    require(v, operand(v, 0) == callee->arguments[count], "the result has another type than the function's");
}

static void verify_closure(Verifier *v)
{
    const UnitFunction *closure = &v->unit->functions.items[v->instruction.operands[1]];
    const Generics *own = &v->function->generics;
    require(v, closure->kind == FUNCTION_CLOSURE, "the function is no closure");
    require(v,
            closure->generics.count == own->count && !(closure->generics.ordered & ~own->ordered) &&
                unit_bounds_within(closure->generics.bounds, own->bounds),
            "the closure has other type parameters than this function");

    uint32_t count = closure->parameter_count - closure->capture_count;
    bool fits = v->instruction.operands[2] == closure->capture_count;
    for (uint32_t i = 0; fits && i < closure->capture_count; i++)
        fits = listed(v, i) == closure->parameters[count + i].type;
    require(v, fits, "the registers are not what the closure captures");

    const UnitType *result = type_row(v, operand(v, 0));
    fits = result->kind == TYPE_FUNCTION && result->count == count + 1;
    for (uint32_t i = 0; fits && i <= count; i++)
        fits = result->arguments[i] == (i < count ? closure->parameters[i].type : closure->result);
    require(v, fits, "the result has another type than the closure");
}

/* It has no default, so the C compiler points here when an instruction is added to the table. */
void verify_types(Verifier *v)
{
    const uint32_t *numbers = v->instruction.operands;
    switch (v->instruction.op) {
    case OP_MOVE:
        require(v, operand(v, 0) == operand(v, 1), "the registers differ in type");
        break;
    case OP_BOOL:
        verify_constant(v, TYPE_BOOL);
        require(v, numbers[1] <= 1, "a bool is 0 or 1");
        break;
    case OP_INT:
        verify_constant(v, TYPE_INT);
        break;
    case OP_FLOAT:
        verify_constant(v, TYPE_FLOAT);
        break;
    case OP_STRING:
        verify_constant(v, TYPE_STRING);
        break;
    case OP_NONE:
        verify_constant(v, TYPE_OPTION);
        break;
    /* clang-format off */
    case OP_ADD: case OP_SUB: case OP_MUL: case OP_DIV: case OP_NEG: case OP_REM:
    case OP_ADD_WRAP: case OP_SUB_WRAP: case OP_MUL_WRAP:
    case OP_AND: case OP_OR: case OP_XOR: case OP_SHL: case OP_SHR: case OP_USHR: case OP_NOT:
        verify_arithmetic(v);
        break;
    case OP_EQ: case OP_NE: case OP_LT: case OP_LE: case OP_SAME:
        verify_comparison(v);
        break;
    case OP_CONCAT: case OP_TUPLE: case OP_LIST:
        verify_building(v);
        break;
    case OP_NEW: case OP_FIELD: case OP_SET_FIELD: case OP_CASE: case OP_CONVERT: case OP_CAST:
    case OP_GLOBAL: case OP_SET_GLOBAL: case OP_CALL: case OP_HOLD: case OP_COPY:
        verify_through_use(v);
        break;
    case OP_BLOCK: case OP_LOOP: case OP_TRY: case OP_END: case OP_BRANCH: case OP_RETHROW:
    case OP_UNREACHABLE: case OP_COUNT:
        break;
    /* clang-format on */
    case OP_ITEM:
        verify_item(v);
        break;
    case OP_SOME:
        require(v, type_holds(v, operand(v, 0), TYPE_OPTION, operand(v, 1)),
                "the result is not an option of the value");
        break;
    case OP_UNWRAP:
        require(v, type_holds(v, operand(v, 2), TYPE_OPTION, operand(v, 1)),
                "it needs an option of the result");
        break;
    case OP_LENGTH:
        require(v, type_is(v, operand(v, 0), TYPE_INT), "a length is an int");
        verify_sequence(v, operand(v, 1));
        break;
    case OP_INDEX:
        verify_indexing(v, operand(v, 1), operand(v, 2), operand(v, 0));
        break;
    case OP_SET_INDEX:
        verify_indexing(v, operand(v, 0), operand(v, 1), operand(v, 2));
        require(v, !type_is(v, operand(v, 0), TYPE_STRING), "a string cannot be changed");
        break;
    case OP_INIT_GLOBAL:
        require(v, v->function->kind == FUNCTION_INIT, "it is outside the initialiser");
        require(v, operand(v, 1) == v->unit->globals.items[numbers[0]].type,
                "the value has another type than the global");
        break;
    case OP_WIDEN:
        require(v, type_has_bound(v, operand(v, 1), operand(v, 0), false),
                "the value is not of a type parameter with that bound");
        break;
    case OP_CALL_BOUND:
        verify_call_bound(v);
        break;
    case OP_CALL_VALUE:
        verify_call_value(v);
        break;
    case OP_CLOSURE:
        verify_closure(v);
        break;
    case OP_CATCH:
    case OP_THROW:
        require(v, type_is_error(v, operand(v, 0)), "it needs an Error");
        break;
    case OP_BRANCH_IF:
    case OP_BRANCH_NOT:
        require(v, type_is(v, operand(v, 1), TYPE_BOOL), "a condition is a bool");
        break;
    case OP_RETURN:
        require(v, operand(v, 0) == v->function->result,
                "the value has another type than the function's result");
        break;
    }
}
