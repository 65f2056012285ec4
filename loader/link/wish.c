/* Matches an export with the type that a running program wants of it. */
#include "base/compact.h"

#include "loader/link/wish.h"

#include "loader/link/interfaces.h"
#include "loader/link/link.h"
#include "loader/unit/signature.h"

/* Whether `declared` is `wanted` for some type arguments, of which it fills in those that are still NULL. */
static bool wish_unify(const Type *declared, const Type *wanted, const Type **arguments)
{
    if (!declared || !declared->generic)
        return declared == wanted;
    if (declared->kind == TYPE_PARAMETER) {
        if (!arguments[declared->index])
            arguments[declared->index] = wanted;
        return arguments[declared->index] == wanted;
    }
    bool same = declared->kind == wanted->kind && declared->count == wanted->count &&
                declared->module == wanted->module && declared->index == wanted->index;
    for (uint32_t i = 0; same && i < declared->count; i++)
        same = wish_unify(declared->arguments[i], wanted->arguments[i], arguments);
    return same;
}

/* The same for a row of the unit's types. It fills in nothing unless it is true. */
static bool wish_fits(Program *program, Wish *wish, uint32_t declared, const Type *wanted)
{
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
    memcpy((void *)arguments, (const void *)wish->arguments, sizeof arguments);
    bool fits = wish_unify(type_of_unit(program, wish->module, declared), wanted, arguments);
    if (fits)
        memcpy((void *)wish->arguments, (const void *)arguments, sizeof arguments);
    return fits;
}

/* Always false. `what` is a parameter's name, or empty. */
static bool wish_differs(Program *program, const Wish *wish, Str what, uint32_t declared, const Type *wanted,
                         Text *out)
{
    Text found = {.allocator = out->allocator}, expected = found;
    const Type *type = type_of_unit(program, wish->module, declared);
    if (type)
        type_describe(type, &found);
    type_describe(wanted, &expected);
    text_format(out, what.size ? "`%.*s` is " : "%.*sit gives ", STR_ARG(what));
    if (str_equal(text_str(&found), text_str(&expected)))
        text_format(out, "another %s, which only has the same name", text_str(&found).bytes);
    else
        text_format(out, "%s, not %s", text_str(&found).bytes, text_str(&expected).bytes);
    text_free(&found);
    text_free(&expected);
    return false;
}

/* Every parameter without a default is passed, and of the others the first that fit. */
static bool wish_parameters(Program *program, Wish *wish, const UnitFunction *function, const Type *type,
                            Text *out)
{
    uint32_t wanted = type->count - 1U, required = 0, taken = 0;
    for (uint32_t i = 0; i < function->parameter_count; i++)
        required += function->parameters[i].fallback == NO_INDEX;
    if (wanted < required || wanted > function->parameter_count) {
        text_format(out, "it takes %s %u arguments, not %u", wanted < required ? "at least" : "at most",
                    (unsigned)(wanted < required ? required : function->parameter_count), (unsigned)wanted);
        return false;
    }
    uint32_t spare = wanted - required;
    for (uint32_t i = 0; taken < wanted; i++) {
        const Member *parameter = &function->parameters[i];
        bool optional = parameter->fallback != NO_INDEX;
        if (optional && !spare)
            continue;
        if (wish_fits(program, wish, parameter->type, type->arguments[taken])) {
            wish->positions[taken++] = i;
            spare -= optional;
        } else if (!optional || function->parameter_count - i == wanted - taken) {
            return wish_differs(program, wish, parameter->name, parameter->type, type->arguments[taken], out);
        }
    }
    return true;
}

static bool wish_meets_bounds(Program *program, const Wish *wish, const Generics *generics, Text *out)
{
    for (uint32_t i = 0; i < generics->count; i++) {
        const Type *argument = wish->arguments[i];
        if (argument && (!(generics->ordered >> i & 1) || type_is_ordered(argument, 0)))
            continue;
        text_format(out, "`%.*s` %s", STR_ARG(generics->names[i]),
                    argument ? "has the bound Ord, which its argument lacks"
                             : "does not follow from that type");
        return false;
    }
    for (uint32_t i = 0; i < generics->bounds.count; i++) {
        UnitBound bound = generics->bounds.items[i];
        const Type *argument = wish->arguments[bound.position];
        const Type *interface =
            type_substitute(program, type_of_unit(program, wish->module, bound.type), wish->arguments);
        if (argument == interface || (interface && argument->kind == TYPE_NAMED &&
                                      interfaces_find(program, argument, interface, NULL) != NO_INDEX))
            continue;
        text_format(out, "`%.*s` has a bound that its argument lacks",
                    STR_ARG(generics->names[bound.position]));
        return false;
    }
    return true;
}

static bool wish_function(Program *program, Wish *wish, const Type *type, Text *out)
{
    const UnitFunction *function = unit_function(&wish->module->unit, wish->symbol.index);
    if (type->kind != TYPE_FUNCTION) {
        text_add(out, STR("it is a function"));
        return false;
    }
    const Type *result = type->arguments[type->count - 1];
    bool narrows = unit_type(&wish->module->unit, function->result)->kind == TYPE_NEVER &&
                   result->kind == TYPE_TUPLE && !result->count;
    return wish_parameters(program, wish, function, type, out) &&
           (narrows || wish_fits(program, wish, function->result, result) ||
            wish_differs(program, wish, STR(""), function->result, result, out)) &&
           wish_meets_bounds(program, wish, &function->generics, out);
}

bool wish_bind(Program *program, Module *module, Str name, const Type *type, Wish *wish, Text *refusal)
{
    *wish = (Wish){0};
    wish->module = link_find(module, name, &wish->symbol);
    if (!wish->module) {
        text_format(refusal, "  but %.*s has no %.*s.%.*s", STR_ARG(module->origin),
                    STR_ARG(module->unit.name), STR_ARG(name));
        return false;
    }
    const Unit *unit = &wish->module->unit;
    Symbol symbol = wish->symbol;
    text_format(refusal, "  but %.*s has ", STR_ARG(wish->module->origin));
    if (symbol.kind != SYMBOL_FUNCTION)
        text_format(refusal, "%s ", signature_keyword(unit, symbol));
    text_format(refusal, "%.*s.", STR_ARG(unit->name));
    signature_symbol(unit, symbol, SIGNATURE_SOURCE, refusal);
    text_add(refusal, STR("\n  "));

    if (!signature_info(unit, symbol).exported) {
        text_format(refusal, "`%.*s` is private: make it `pub`", STR_ARG(name));
    } else if (symbol.kind == SYMBOL_GLOBAL) {
        uint32_t declared = unit->globals.items[symbol.index].type;
        return wish_fits(program, wish, declared, type) ||
               wish_differs(program, wish, name, declared, type, refusal);
    } else if (symbol.kind == SYMBOL_FUNCTION && unit_function(unit, symbol.index)->owner == NO_INDEX) {
        return wish_function(program, wish, type, refusal);
    } else {
        text_format(refusal, "`%.*s` is neither a function nor a value", STR_ARG(name));
    }
    return false;
}
