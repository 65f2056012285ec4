/* Checks blocks, branches, loops, jumps and closures. */
#include "compiler/check/check.h"
#include "compiler/check/declare.h"

/* Each way out of a block gets its own copy of a `defer`, so nested ones multiply. */
enum { MAX_DEFER_DEPTH = 8 };

void check_let(Checker *checker, Node *node)
{
    const Ty *type = check_value(checker, node->right, check_annotation(checker, node->pattern));
    uint32_t first = checker->locals.count;
    check_pattern(checker, node->pattern, type, node->op == TOKEN_VAR ? PATTERN_VAR : PATTERN_LET, first);
    for (uint32_t i = first; i < checker->locals.count; i++)
        checker->locals.items[i]->by_let = true;
    node->type = node->right->type == checker->never ? checker->never : checker->unit;
}

static void check_defer(Checker *checker, Node *node)
{
    RoutineScope *frame = &checker->frame;
    uint32_t first_exit = frame->first_exit;
    frame->first_exit = checker->exits.count;
    if (++frame->defer_depth == MAX_DEFER_DEPTH + 1)
        REPORT(checker->compiler, node->offset, "`defer` is nested too deeply: the limit is %d",
               MAX_DEFER_DEPTH);
    check_unused(checker, node->body);
    frame->defer_depth--;
    frame->first_exit = first_exit;
    VECTOR_PUSH(checker->compiler->arena, checker->exits, node);
    node->type = checker->unit;
}

/* The expression that gives a block its value. After a jump it is never run, and may be a mere statement. */
static const Ty *check_last(Checker *checker, const Node *block, Node *item, const Ty *expected,
                            bool diverges)
{
    /* An earlier `return` may have settled the result of the closure whose body this is. */
    if (expected->partial && block == checker->frame.body->code)
        expected = checker->frame.result.type;
    if (expected == checker->unit) {
        check_unused(checker, item);
        return expected;
    }
    const Ty *type = check_expression(checker, item, expected);
    if (expected->partial || (diverges && type == checker->unit))
        return type;
    check_fit(checker, item, expected);
    return expected;
}

static const Ty *check_block(Checker *checker, Node *node, const Ty *expected)
{
    uint32_t locals = checker->locals.count, exits = checker->exits.count;
    const Ty *type = checker->unit;
    bool diverges = false;
    for (Node *item = node->items; item; item = item->next) {
        if (item->kind == NODE_LET && item->op == TOKEN_FN)
            check_local_function(checker, item);
        else if (item->kind == NODE_LET)
            check_let(checker, item);
        else if (item->kind == NODE_DEFER)
            check_defer(checker, item);
        else if (!item->next)
            type = check_last(checker, node, item, expected, diverges);
        else
            check_unused(checker, item);
        diverges |= item->type == checker->never;
    }
    check_leave(checker, locals);
    checker->exits.count = exits;
    return diverges ? checker->never : type;
}

/* The last item of a block; NULL if it is empty or no block. */
static Node *check_block_end(const Node *node)
{
    Node *item = node->kind == NODE_BLOCK ? node->items : NULL;
    while (item && item->next)
        item = item->next;
    return item;
}

/* Where some option is expected, as by `Iter.from`, a branch may give `None` before another says of what. */
static void check_branch(Checker *checker, Join *join, Node *branch)
{
    if (join->type->kind != TYPE_OPTION || !join->type->partial) {
        check_join(checker, join, branch);
        return;
    }
    const Node *outer = checker->may_wait, *end = branch;
    for (const Node *inner = branch; inner; inner = check_block_end(inner))
        end = inner;
    checker->may_wait = end;
    check_join(checker, join, branch);
    checker->may_wait = outer;
    if (end->kind == NODE_NONE && end->type->partial)
        VECTOR_PUSH(checker->compiler->arena, join->waiting, branch);
}

/* Gives the branches that wait the type that the others have settled, or reports that they have not. */
static void check_settle(Checker *checker, Join *join)
{
    for (uint32_t i = 0; i < join->waiting.count; i++) {
        for (Node *node = join->waiting.items[i]; node; node = check_block_end(node))
            if (node->kind == NODE_NONE)
                join->type = check_none(checker, node, join->type);
        for (Node *node = join->waiting.items[i]; node; node = check_block_end(node))
            if (node->type->partial)
                node->type = join->type;
        join->yields = true;
    }
}

static const Ty *check_joined(Checker *checker, Join *join)
{
    check_settle(checker, join);
    return join->yields ? join->type : checker->never;
}

static const Ty *check_if(Checker *checker, Node *node, const Ty *expected)
{
    const Node *last = node->items;
    while (last->next)
        last = last->next;
    Join join = last->right ? (Join){.type = checker->unit, .yields = true} : (Join){.type = expected};
    for (Node *arm = node->items; arm; arm = arm->next) {
        uint32_t locals = checker->locals.count;
        if (arm->right)
            check_value(checker, arm->right, checker->compiler->simple[TYPE_BOOL]);
        check_branch(checker, &join, arm->body);
        check_leave(checker, locals);
    }
    return check_joined(checker, &join);
}

static void check_arms(Checker *checker, Node *node, const Ty *subject, Join *join)
{
    for (Node *arm = node->items; arm; arm = arm->next) {
        uint32_t locals = checker->locals.count;
        check_pattern(checker, arm->pattern, subject, PATTERN_TEST, locals);
        if (arm->right)
            check_value(checker, arm->right, checker->compiler->simple[TYPE_BOOL]);
        check_branch(checker, join, arm->body);
        check_leave(checker, locals);
    }
}

static const Ty *check_match(Checker *checker, Node *node, const Ty *expected)
{
    Join join = {.type = expected};
    check_arms(checker, node, check_value(checker, node->right, checker->any), &join);
    check_coverage(checker, node);
    return check_joined(checker, &join);
}

static const Ty *check_error_type(Checker *checker, const Node *node)
{
    checker->compiler->place = node->offset;
    return library_core(checker->compiler, STR("Error"))->type;
}

static const Ty *check_try(Checker *checker, Node *node, const Ty *expected)
{
    Join join = {.type = expected};
    check_branch(checker, &join, node->right);
    check_arms(checker, node, check_error_type(checker, node), &join);
    return check_joined(checker, &join);
}

static void check_loop_body(Checker *checker, Node *node, Name *label)
{
    Node *shadowed = label ? label->loop : NULL;
    if (label)
        label->loop = node;
    VECTOR_PUSH(checker->compiler->arena, checker->exits, node);
    check_unused(checker, node->body);
    checker->exits.count--;
    if (label)
        label->loop = shadowed;
}

/* The condition lies outside the loop, as a `for`'s subject does: a `break` there leaves an outer one. */
static const Ty *check_while(Checker *checker, Node *node)
{
    uint32_t locals = checker->locals.count;
    check_value(checker, node->right, checker->compiler->simple[TYPE_BOOL]);
    check_loop_body(checker, node, node->name);
    check_leave(checker, locals);
    bool endless = node->right->kind == NODE_BOOL && node->right->number && !(node->flags & NODE_EXIT_BREAK);
    return endless ? checker->never : checker->unit;
}

/* Gives the loop its `step`, a call of `next` on a local that has no name. Returns the items' type. */
static const Ty *check_iterator(Checker *checker, Node *node, const Ty *type)
{
    Compiler *compiler = checker->compiler;
    uint32_t offset = node->right->offset;
    const Entity *next = check_find_member(checker, type, STR("next"), offset);
    if (!next || !next->method) {
        REPORT(compiler, offset, "cannot iterate over `%s`: %s", ty_text(compiler, type),
               type->kind == TYPE_STRING ? "use `chars()`, or a range of its offsets"
               : type->kind == TYPE_INT
                   ? "write a range, `0..n`"
                   : "`for` takes a range, list, map or set, or a value with `next(self) -> T?`");
        return checker->error;
    }
    Node *receiver = check_new_node(checker, NODE_LOCAL, offset),
         *member = check_new_node(checker, NODE_MEMBER, offset);
    receiver->local = ARENA_NEW(compiler->arena, Local);
    receiver->type = receiver->local->type = type;
    member->left = receiver;
    member->name = ARENA_NEW(compiler->arena, Name);
    member->name->text = STR("next");
    node->step = check_new_node(checker, NODE_CALL, offset);
    node->step->left = member;
    const Ty *result = check_expression(checker, node->step, checker->any);
    if (result->kind == TYPE_OPTION)
        return result->arguments[0];
    if (result != checker->error)
        REPORT(compiler, offset, "cannot iterate over `%s`: its `next` must return an option, not `%s`",
               ty_text(compiler, type), ty_text(compiler, result));
    return checker->error;
}

/* The type of what a `for` goes through. */
static const Ty *check_sequence(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    Node *subject = node->right;
    const Ty *number = compiler->simple[TYPE_INT];
    if (subject->kind == NODE_RANGE) {
        check_value(checker, subject->left, number);
        return check_value(checker, subject->right, number);
    }
    const Ty *expected = checker->any;
    if (subject->kind == NODE_LIST)
        expected = ty_wrap(compiler, TYPE_LIST, check_annotation(checker, node->pattern));
    const Ty *type = check_value(checker, subject, expected);
    if (type->kind == TYPE_LIST || ty_is_core(compiler, type, STR("Set")) ||
        ty_is_core(compiler, type, STR("Deque")))
        return type->arguments[0];
    if (type->kind == TYPE_BYTES)
        return number;
    if (!ty_is_core(compiler, type, STR("Map")))
        return type == checker->error ? type : check_iterator(checker, node, type);
    ty_push(compiler, type->arguments[0]);
    ty_push(compiler, type->arguments[1]);
    return ty_pop(compiler, TYPE_TUPLE, NULL, 2);
}

static const Ty *check_for(Checker *checker, Node *node)
{
    uint32_t locals = checker->locals.count;
    Name *label = node->name;
    node->step = NULL;
    check_pattern(checker, node->pattern, check_sequence(checker, node), PATTERN_LET, locals);
    check_loop_body(checker, node, label);
    check_leave(checker, locals);
    return checker->unit;
}

/* Marks the `defer`s that a jump passes, and the loop that it ends at. */
static void check_jump(Checker *checker, const Node *node, unsigned flag, const char *keyword)
{
    const RoutineScope *frame = &checker->frame;
    for (uint32_t i = checker->exits.count; i > frame->first_exit; i--) {
        Node *exit = checker->exits.items[i - 1];
        if (exit->kind == NODE_DEFER || flag != NODE_EXIT_RETURN)
            exit->flags |= flag;
        if (exit->kind != NODE_DEFER && flag != NODE_EXIT_RETURN)
            return;
    }
    if (frame->defer_depth)
        REPORT(checker->compiler, node->offset, "`%s` cannot jump out of a `defer`", keyword);
    else if (flag != NODE_EXIT_RETURN)
        REPORT(checker->compiler, node->offset, "`%s` is outside a loop%s", keyword,
               frame->body->parent ? ": it cannot leave a closure" : "");
}

/* The same for a `break` or a `continue`, which may name its loop. */
static void check_loop_jump(Checker *checker, Node *node, unsigned flag, const char *keyword)
{
    const Name *label = node->name;
    if (!label) {
        check_jump(checker, node, flag, keyword);
        return;
    }
    node->loop = label->loop;
    for (uint32_t i = checker->exits.count; i > checker->frame.first_exit; i--) {
        Node *exit = checker->exits.items[i - 1];
        if (exit == node->loop) {
            exit->flags |= flag | NODE_EXIT_LABELLED;
            return;
        }
        if (exit->kind == NODE_DEFER)
            exit->flags |= NODE_EXIT_LABELLED;
    }
    if (node->loop)
        REPORT(checker->compiler, node->offset, "`%s` cannot jump out of %s", keyword,
               checker->frame.defer_depth ? "a `defer`" : "a closure or a local function");
    else
        REPORT(checker->compiler, node->offset, "no loop around this `%s` has the label `%.*s`: %s", keyword,
               STR_ARG(label->text),
               label->local ? "a loop gives no value" : "a label goes before its loop, as in `outer: for`");
}

static void check_return(Checker *checker, Node *node)
{
    FunctionKind kind = checker->frame.body->kind;
    if (kind == FUNCTION_INIT || kind == FUNCTION_DEFAULT) {
        REPORT(checker->compiler, node->offset, "`return` is outside a function");
        check_abandon(checker, node->right);
        return;
    }
    check_jump(checker, node, NODE_EXIT_RETURN, "return");
    if (!node->right)
        node->right = check_new_node(checker, NODE_TUPLE, node->offset);
    check_branch(checker, &checker->frame.result, node->right);
}

const Ty *check_control(Checker *checker, Node *node, const Ty *expected)
{
    switch (node->kind) {
    case NODE_BLOCK:
        return check_block(checker, node, expected);
    case NODE_IF:
        return check_if(checker, node, expected);
    case NODE_MATCH:
        return check_match(checker, node, expected);
    case NODE_TRY:
        return check_try(checker, node, expected);
    case NODE_WHILE:
        return check_while(checker, node);
    case NODE_FOR:
        return check_for(checker, node);
    case NODE_RETURN:
        check_return(checker, node);
        break;
    case NODE_THROW:
        check_value(checker, node->right, check_error_type(checker, node));
        break;
    case NODE_BREAK:
        check_loop_jump(checker, node, NODE_EXIT_BREAK, "break");
        break;
    default:
        check_loop_jump(checker, node, NODE_EXIT_CONTINUE, "continue");
    }
    return checker->never;
}

/* Declares a closure's parameters and pushes their types. `expected` is a function that fits, or NULL. */
static void check_closure_parameters(Checker *checker, Node *node, const Ty *expected, bool excused)
{
    uint32_t first = checker->locals.count, position = 0;
    for (Node *pattern = node->pattern; pattern; pattern = pattern->next, position++) {
        const Ty *type = check_annotation(checker, pattern);
        if (type->partial && expected)
            type = expected->arguments[position];
        if (type->partial) {
            if (!excused)
                REPORT(checker->compiler, pattern->offset,
                       "cannot infer the type of this parameter: write it, as in `|x: int|`");
            type = checker->error;
        }
        check_pattern(checker, pattern, type, PATTERN_LET, first);
        ty_push(checker->compiler, type);
    }
    for (uint32_t i = first; i < checker->locals.count; i++)
        checker->locals.items[i]->parameter = true;
}

const Ty *check_closure(Checker *checker, Node *node, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    uint32_t count = node_count(node->pattern), locals = checker->locals.count;
    bool fits = expected->kind == TYPE_FUNCTION && expected->count == count + 1;
    if (!fits && expected->kind < TY_NEVER && expected != checker->unit) {
        REPORT(compiler, node->offset, "expected `%s`, found a closure with %u parameter%s",
               ty_text(compiler, expected), (unsigned)count, count == 1 ? "" : "s");
        expected = checker->error;
    }
    RoutineScope outer = checker->frame;
    Routine *body = declare_body(compiler, FUNCTION_CLOSURE, outer.body->name, node->offset);
    body->parent = outer.body;
    body->parameters = node->pattern;
    body->code = node->body;
    node->closure = body;
    const Ty *result = fits                         ? expected->arguments[count]
                       : expected == checker->error ? expected
                                                    : checker->any;
    checker->frame = (RoutineScope){.body = body, .result.type = result, .first_exit = checker->exits.count};
    check_closure_parameters(checker, node, fits ? expected : NULL, expected == checker->error);

    /* A `return` inside the body may settle the result before the body's own value comes. */
    check_expression(checker, body->code, result);
    Join *returns = &checker->frame.result;
    if (returns->type->partial && body->code->type != checker->never)
        returns->type = body->code->type;
    check_settle(checker, returns);
    body->result = ty_fill(compiler, returns->type);
    check_fit(checker, body->code, body->result);

    check_leave(checker, locals);
    checker->frame = outer;
    for (uint32_t i = 0; i < body->captures.count; i++)
        body->captures.items[i]->captor = outer.body;
    if (count + body->captures.count > LIMIT_PARAMETERS)
        REPORT(compiler, node->offset,
               "this closure has too many parameters and captured names: the limit is %d", LIMIT_PARAMETERS);
    compiler->place = node->offset;
    ty_push(compiler, body->result);
    return ty_pop(compiler, TYPE_FUNCTION, NULL, count + 1);
}
