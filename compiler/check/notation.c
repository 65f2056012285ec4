/* Checks the forms that are short for others: formats, slices, ranges as iterators, `?.`, a `let` in a
 * condition, and local functions. */
#include "compiler/check/check.h"

/* The items of a NODE_FORMAT, which are the parameters of `Op.format`. */
enum {
    FORMAT_VALUE,
    FORMAT_FILL,
    FORMAT_ALIGN,
    FORMAT_PLUS,
    FORMAT_ZERO,
    FORMAT_WIDTH,
    FORMAT_GROUPED,
    FORMAT_PRECISION,
    FORMAT_STYLE,
    FORMAT_PART_COUNT
};

/* Turns a node into a call of std.core with its checked items. `argument` is the type argument, if any. */
static const Ty *check_core_call(Checker *checker, Node *node, Str name, const Ty *argument)
{
    Compiler *compiler = checker->compiler;
    compiler->place = node->offset;
    Entity *callee = library_core(compiler, name);
    if (callee->kind != ENTITY_FUNCTION)
        return checker->error;
    uint32_t position = 0;
    for (Node *item = node->items; item; item = item->next)
        item->field = position++;
    node->kind = NODE_CALL_NAMED;
    node->call = arena_new(compiler->arena, sizeof(Instantiation) + sizeof(Ty *));
    node->call->callee = callee;
    node->call->arguments[0] = argument;
    return callee->type;
}

static void check_format_fits(Compiler *compiler, Node *const *parts, const Ty *type)
{
    bool integer = type->kind == TYPE_INT, real = type->kind == TYPE_FLOAT;
    const Node *style = parts[FORMAT_STYLE];
    bool exponent = style->number == 'e';
    const Node *numeric[] = {parts[FORMAT_ALIGN]->number == '=' ? parts[FORMAT_ALIGN] : NULL,
                             parts[FORMAT_PLUS], type->kind == TYPE_STRING ? NULL : parts[FORMAT_ZERO],
                             parts[FORMAT_GROUPED]};
    for (size_t i = 0; i < COUNT_OF(numeric) && !integer && !real; i++)
        if (numeric[i] && numeric[i]->number)
            REPORT(compiler, numeric[i]->offset, "`%c` in a format needs an int or a float, not `%s`",
                   compiler->source.text.bytes[numeric[i]->offset], ty_text(compiler, type));
    if (parts[FORMAT_PRECISION]->kind == NODE_SOME && !real && !(integer && exponent))
        REPORT(compiler, parts[FORMAT_PRECISION]->offset,
               "a precision counts the digits after the point, so it needs a float, not `%s`%s",
               ty_text(compiler, type), integer ? ": convert it with `float(…)`" : "");
    else if (style->number && !integer && !(real && exponent))
        REPORT(compiler, style->offset, "`%c` in a format needs %s, not `%s`", (char)style->number,
               exponent ? "an int or a float" : "an int", ty_text(compiler, type));
    else if (style->number && !exponent && parts[FORMAT_GROUPED]->number)
        REPORT(compiler, parts[FORMAT_GROUPED]->offset,
               "`,` groups decimal digits, so it cannot go with `%c`", (char)style->number);
}

const Ty *check_format(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    const Ty *number = compiler->simple[TYPE_INT], *type = check_value(checker, node->items, checker->any);
    Node *parts[FORMAT_PART_COUNT] = {node->items};
    for (uint32_t i = FORMAT_FILL; i < FORMAT_PART_COUNT; i++) {
        Node *part = parts[i] = parts[i - 1]->next;
        if (i != FORMAT_PRECISION) {
            check_value(checker, part, i == FORMAT_WIDTH ? number : checker->any);
            continue;
        }
        if (part->right)
            check_value(checker, part->right, number);
        part->type = ty_wrap(compiler, TYPE_OPTION, number);
    }
    if (node->items->type->kind < TY_NEVER)
        check_format_fits(compiler, parts, type);
    /* A type parameter is laid out as text, whatever type it stands for. */
    if (!parts[FORMAT_ALIGN]->number && type->kind != TYPE_INT && type->kind != TYPE_FLOAT)
        parts[FORMAT_ALIGN]->number = '<';
    return check_core_call(checker, node, STR("Op.format"), type);
}

const Ty *check_slice(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    const Ty *type = check_expression(checker, node->left, checker->any);
    if (node->right->left)
        check_value(checker, node->right->left, compiler->simple[TYPE_INT]);
    if (node->right->right)
        check_value(checker, node->right->right, compiler->simple[TYPE_INT]);
    if (type->kind == TYPE_LIST || type->kind == TYPE_STRING || type->kind == TYPE_BYTES)
        return type;
    if (type != checker->error)
        REPORT(compiler, node->offset, "cannot slice a value of type `%s`: %s", ty_text(compiler, type),
               type->kind == TYPE_OPTION ? "unwrap it with `!`, `??` or `if let`"
                                         : "only a list, a string or `Bytes`");
    return checker->error;
}

const Ty *check_iterate(Checker *checker, Node *node)
{
    for (Node *end = node->items; end; end = end->next)
        check_value(checker, end, checker->compiler->simple[TYPE_INT]);
    return check_core_call(checker, node,
                           node->op == TOKEN_RANGE ? STR("Op.range") : STR("Op.range_inclusive"), NULL);
}

const Ty *check_optional(Checker *checker, Node *node)
{
    Node *inside = node->inside;
    inside->local = ARENA_NEW(checker->compiler->arena, Local);
    inside->type = inside->local->type = check_option(checker, node->left, checker->any, "`?.`");
    node->local = inside->local;
    const Ty *type = check_value(checker, node->right, checker->any);
    while (type->kind == TYPE_OPTION)
        type = type->arguments[0];
    checker->compiler->place = node->offset;
    return ty_wrap(checker->compiler, TYPE_OPTION, type);
}

/* Whether an unchecked pattern does more than name a value or its items. */
static bool check_pattern_selects(const Node *pattern)
{
    if (pattern->kind == NODE_TYPED)
        return check_pattern_selects(pattern->pattern);
    for (const Node *item = pattern->items; item && pattern->kind == NODE_TUPLE_PATTERN; item = item->next)
        if (check_pattern_selects(item))
            return true;
    return pattern->kind == NODE_LIST_PATTERN || pattern->kind == NODE_CASE_PATTERN;
}

const Ty *check_let_test(Checker *checker, Node *node)
{
    const Ty *type;
    const Node *pattern = node->pattern;
    if (check_pattern_selects(pattern)) {
        type = check_value(checker, node->right, checker->any);
        if (type->kind == TYPE_OPTION && pattern->kind == NODE_CASE_PATTERN &&
            str_equal(pattern->name->text, STR("Some")))
            REPORT(checker->compiler, pattern->offset,
                   "`if let x = option` takes no `Some`: it unwraps the option itself");
        type = type->kind == TYPE_OPTION ? type->arguments[0] : type;
    } else {
        type = check_option(checker, node->right, check_annotation(checker, node->pattern),
                            node->op == TOKEN_WHILE ? "`while let`" : "`if let`");
    }
    check_pattern(checker, node->pattern, type, PATTERN_CONDITION, checker->locals.count);
    return checker->compiler->simple[TYPE_BOOL];
}

/* The names of a local function's parameters. The closure is not checked yet. */
static Entity *check_local_signature(Compiler *compiler, Name *name, const Node *closure)
{
    Entity *function = library_new_entity(compiler, ENTITY_FUNCTION, compiler->own, name->text);
    function->slots = ARENA_ARRAY(compiler->arena, Formal, node_count(closure->pattern));
    for (const Node *parameter = closure->pattern; parameter; parameter = parameter->next)
        function->slots[function->slot_count++] =
            (Formal){.name = parameter->name->text, .offset = parameter->offset};
    return function;
}

static Node *check_made_node(Checker *checker, NodeKind kind, const Ty *type, Node *left, Node *right)
{
    Node *node = check_new_node(checker, kind, checker->compiler->place);
    node->type = type;
    node->left = left;
    node->right = right;
    return node;
}

/* A closure cannot capture itself, so one that calls itself becomes
 * `{ var own = None; own = Some(closure); own! }`. */
static Node *check_tie_knot(Checker *checker, Node *closure, Local *own)
{
    checker->compiler->place = closure->offset;
    own->assigned = true;
    Node *binder = check_made_node(checker, NODE_BINDER, own->type, NULL, NULL),
         *variable = check_made_node(checker, NODE_LOCAL, own->type, NULL, NULL),
         *none = check_made_node(checker, NODE_NONE, own->type, NULL, NULL),
         *some = check_made_node(checker, NODE_SOME, own->type, NULL, closure),
         *assign = check_made_node(checker, NODE_ASSIGN, checker->unit, variable, some),
         *block = check_made_node(checker, NODE_BLOCK, closure->type, NULL, NULL);
    binder->local = variable->local = own;
    block->items = check_made_node(checker, NODE_LET, checker->unit, binder, none);
    block->items->op = TOKEN_VAR;
    block->items->next = assign;
    assign->op = TOKEN_ASSIGN;
    assign->next = check_made_node(checker, NODE_UNWRAP, closure->type, variable, NULL);
    return block;
}

const Local *check_named_function(const Node *node)
{
    if (node->kind == NODE_UNWRAP)
        node = node->left;
    return node->kind == NODE_LOCAL && node->local->function ? node->local : NULL;
}

void check_local_function(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    Name *name = node->pattern->pattern->name;
    Node *closure = node->right;
    const Ty *type = check_annotation(checker, node->pattern);
    uint32_t first = checker->locals.count;
    Local *own =
        check_declare(checker, name, node->pattern->pattern->offset, ty_wrap(compiler, TYPE_OPTION, type));
    own->recursive = true;
    own->function = check_local_signature(compiler, name, closure);
    check_value(checker, closure, type);
    if (closure->kind == NODE_CLOSURE)
        closure->closure->name = name->text; /* for traces */
    check_leave(checker, first);
    if (own->captured)
        node->right = check_tie_knot(checker, closure, own);
    check_pattern(checker, node->pattern, type, PATTERN_LET, first);
    if (checker->locals.count > first)
        name->local->function = own->function;
    node->type = checker->unit;
}
