/* Checks operators, indexing and assignment. */
#include "compiler/check/check.h"

static bool check_is_number(const Ty *type)
{
    return type->kind == TYPE_INT || type->kind == TYPE_FLOAT;
}

const Ty *check_unary(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    if (node->op != TOKEN_MINUS)
        return check_value(checker, node->right,
                           compiler->simple[node->op == TOKEN_BANG ? TYPE_BOOL : TYPE_INT]);
    const Ty *type = check_expression(checker, node->right, checker->any);
    if (check_is_number(type) || type->kind >= TY_NEVER)
        return type;
    REPORT(compiler, node->offset, "`-` takes an int or a float, not `%s`", ty_text(compiler, type));
    return checker->error;
}

/* What an operator takes, in words, if `type` is not that. */
static const char *check_operand_problem(const Checker *checker, TokenKind op, const Ty *type)
{
    switch (op) {
    case TOKEN_PLUS:
        return check_is_number(type) || type->kind == TYPE_STRING || type->kind == TYPE_LIST
                   ? NULL
                   : "ints, floats, strings or lists";
    case TOKEN_MINUS:
    case TOKEN_STAR:
    case TOKEN_SLASH:
        return check_is_number(type) ? NULL : "ints or floats";
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL:
        return NULL;
    case TOKEN_SAME:
    case TOKEN_NOT_SAME:
        return ty_is(type, ENTITY_RECORD) || ty_is(type, ENTITY_INTERFACE) ? NULL : "records";
    case TOKEN_LESS:
    case TOKEN_LESS_EQUAL:
    case TOKEN_GREATER:
    case TOKEN_GREATER_EQUAL:
        return ty_is_ordered(checker->compiler, type) ? NULL : "a type that is `Ord`";
    default:
        return type->kind == TYPE_INT ? NULL : "ints";
    }
}

/* Checks the right side of `left op right` or `left op= right`, and gives the result's type. */
static const Ty *check_apply(Checker *checker, Node *node, const Ty *left)
{
    Compiler *compiler = checker->compiler;
    const Ty *result = node->op >= TOKEN_EQUAL ? compiler->simple[TYPE_BOOL] : left;
    if (left == checker->never) {
        check_expression(checker, node->right, checker->any);
        return left;
    }
    const char *problem = left == checker->error ? NULL : check_operand_problem(checker, node->op, left);
    if (problem) {
        REPORT(compiler, node->offset, "`%s` takes %s, not `%s`%s", lexer_spelling(node->op), problem,
               ty_text(compiler, left),
               left->kind == TYPE_OPTION ? ": unwrap it with `!`, `??` or `if let`" : "");
        return check_abandon(checker, node->right);
    }
    check_expression(checker, node->right, left == checker->unit ? checker->any : left);
    /* Here `()` is the type of a value, so it does not swallow the right side. */
    if (left == checker->unit && node->right->type != left && node->right->type != checker->never)
        check_mismatch(checker, node->right, left);
    check_fit(checker, node->right, left);
    return result;
}

const Ty *check_binary(Checker *checker, Node *node, const Ty *expected)
{
    uint32_t base = checker->chain.count;
    for (; node->kind == NODE_BINARY; node = node->left)
        VECTOR_PUSH(checker->compiler->arena, checker->chain, node);
    /* So `[] + items` can be inferred. Only a sum gives a list. */
    bool guides = expected->kind == TYPE_LIST && checker->chain.items[base]->op == TOKEN_PLUS;
    const Ty *type = check_expression(checker, node, guides ? expected : checker->any);
    while (checker->chain.count > base) {
        node = checker->chain.items[--checker->chain.count];
        type = node->type = check_apply(checker, node, type);
    }
    return type;
}

const Ty *check_option(Checker *checker, Node *node, const Ty *expected, const char *what)
{
    Compiler *compiler = checker->compiler;
    bool guides = expected->kind < TY_NEVER && expected != checker->unit &&
                  !ty_is(expected, ENTITY_INTERFACE) && expected->depth < LIMIT_TYPE_DEPTH;
    compiler->place = node->offset;
    const Ty *type =
        check_expression(checker, node, guides ? ty_wrap(compiler, TYPE_OPTION, expected) : checker->any);
    if (type->kind == TYPE_OPTION)
        return type->arguments[0];
    if (type == checker->never)
        return ty_fill(compiler, expected);
    if (type != checker->error)
        REPORT(compiler, node->offset, "%s takes an option, not `%s`", what, ty_text(compiler, type));
    return checker->error;
}

const Ty *check_coalesce(Checker *checker, Node *node, const Ty *expected)
{
    const Ty *inside = check_option(checker, node->left, expected, "`??`");
    if (expected != checker->unit)
        return check_value(checker, node->right, inside);
    /* Unused, so the sides need not agree. */
    check_expression(checker, node->right, node->right->kind >= NODE_BLOCK ? expected : inside);
    return expected;
}

const Ty *check_unwrap(Checker *checker, Node *node, const Ty *expected)
{
    return check_option(checker, node->left, expected, "a postfix `!`");
}

const Ty *check_index(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    const Ty *type = check_expression(checker, node->left, checker->any),
             *number = compiler->simple[TYPE_INT];
    if (ty_is_core(compiler, type, STR("Map"))) {
        check_value(checker, node->right, type->arguments[0]);
        return type->arguments[1];
    }
    if (type->kind == TYPE_LIST || type->kind == TYPE_STRING || type->kind == TYPE_BYTES) {
        check_value(checker, node->right, number);
        return type->kind == TYPE_LIST ? type->arguments[0] : number;
    }
    if (type != checker->error)
        REPORT(compiler, node->offset, "cannot index a value of type `%s`%s", ty_text(compiler, type),
               type->kind == TYPE_TUPLE    ? ": a tuple's items are `.0`, `.1` and so on"
               : type->kind == TYPE_OPTION ? ": unwrap it with `!`, `??` or `if let`"
                                           : "");
    return check_abandon(checker, node->right);
}

const Ty *check_item(Checker *checker, Node *node)
{
    const Ty *type = check_expression(checker, node->left, checker->any);
    if (type->kind == TYPE_TUPLE && node->number >= 0 && node->number < type->count)
        return type->arguments[node->number];
    if (type != checker->error)
        REPORT(checker->compiler, node->offset, "`%s` has no item %lld%s", ty_text(checker->compiler, type),
               (long long)node->number, type->kind == TYPE_TUPLE ? "" : ": it is not a tuple");
    return checker->error;
}

static void check_target(Checker *checker, const Node *target)
{
    Compiler *compiler = checker->compiler;
    const Local *function = check_named_function(target);
    if (function) {
        REPORT(compiler, target->offset, "cannot assign to `%.*s`, which is a function",
               STR_ARG(function->name->text));
    } else if (target->kind == NODE_LOCAL) {
        Local *local = target->local;
        local->assigned = true;
        local->unstable |= checker->operand_depth > local->operand_depth + 1;
        if (!local->variable)
            REPORT(compiler, target->offset, "cannot assign to `%.*s`, which is immutable: %s",
                   STR_ARG(local->name->text),
                   local->by_let      ? "declare it with `var`"
                   : local->parameter ? "copy the parameter into a `var`"
                                      : "copy it into a `var`");
    } else if (target->kind == NODE_GLOBAL || target->kind == NODE_FIELD) {
        if (!target->entity->variable)
            REPORT(compiler, target->offset,
                   "cannot assign to %s`%.*s`, which is immutable: declare it with `var`",
                   target->kind == NODE_FIELD ? "the field " : "", STR_ARG(target->entity->name));
    } else if (target->kind == NODE_ITEM ||
               (target->kind == NODE_INDEX && target->left->type->kind == TYPE_STRING)) {
        REPORT(compiler, target->offset, "cannot assign to a part of a %s, which is immutable",
               target->kind == NODE_ITEM ? "tuple" : "string");
    } else if (target->kind == NODE_SLICE || target->kind == NODE_OPTIONAL) {
        REPORT(compiler, target->offset, "cannot assign %s",
               target->kind == NODE_SLICE ? "to a slice, which is a copy"
                                          : "through `?.`: unwrap the option with `if let`");
    } else if (target->kind != NODE_INDEX) {
        REPORT(compiler, target->offset, "cannot assign to this: only to a `var`, a `var` field or an index");
    }
}

void check_assign(Checker *checker, Node *node)
{
    if (node->left->kind == NODE_NAME && str_equal(node->left->name->text, STR("_")))
        REPORT(checker->compiler, node->left->offset,
               "cannot assign to `_`: a value that is unused is dropped");
    const Ty *type = check_expression(checker, node->left, checker->any);
    if (type != checker->error)
        check_target(checker, node->left);
    if (node->op == TOKEN_ASSIGN)
        check_value(checker, node->right, type);
    else
        check_apply(checker, node, type);
}
