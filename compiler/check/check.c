/* Checks each body: literals, the choice by kind of node, and fitting a value to the type that is expected.
 */
#include "compiler/check/check.h"

Node *check_new_node(Checker *checker, NodeKind kind, uint32_t offset)
{
    Node *node = ARENA_NEW(checker->compiler->arena, Node);
    node->kind = (uint8_t)kind;
    node->offset = offset;
    return node;
}

void check_replace(Node *node, const Node *with)
{
    Node *next = node->next;
    unsigned field = node->field;
    *node = *with;
    node->next = next;
    node->field = field;
}

/* If the types differ in having namesakes from two major versions of a package, a clause that says so. */
static const char *check_majors(Compiler *compiler, const Ty *expected, const Ty *found)
{
    if (expected->kind != found->kind)
        return NULL;
    if (expected->kind == TYPE_NAMED && str_equal(expected->entity->name, found->entity->name)) {
        const Scope *a = expected->entity->library->scope, *b = found->entity->library->scope;
        if (a && b && a != b && str_equal(a->name, b->name))
            return str_format(
                       compiler->arena,
                       ": the first is of %.*s " VERSION_FORMAT " and the second of %.*s " VERSION_FORMAT
                       ", and the types of two major versions cannot meet: use one major version for both",
                       STR_ARG(a->name), VERSION_ARG(a->version), STR_ARG(b->name), VERSION_ARG(b->version))
                .bytes;
    }
    const char *clause = NULL;
    for (uint32_t i = 0; !clause && i < expected->count && i < found->count; i++)
        clause = check_majors(compiler, expected->arguments[i], found->arguments[i]);
    return clause;
}

static const char *check_advice(Checker *checker, const Node *node, const Ty *expected)
{
    const Ty *found = node->type;
    const char *majors = check_majors(checker->compiler, expected, found);
    if (ty_is(expected, ENTITY_INTERFACE) && found->kind == TYPE_NAMED)
        for (uint32_t i = 0; !majors && i < found->entity->shape->interfaces.count; i++)
            majors = check_majors(checker->compiler, expected, found->entity->shape->interfaces.items[i]);
    if (majors)
        return majors;
    if (expected == checker->never)
        return ": a function that is `-> never` must throw, loop for ever, or call another such function";
    if (ty_is(expected, ENTITY_INTERFACE) && found->kind == TYPE_PARAMETER)
        return ", which lacks that bound";
    if (ty_is(expected, ENTITY_INTERFACE) && ty_is(found, ENTITY_INTERFACE) &&
        found->entity != expected->entity)
        return ", which does not list that interface: test for it with `match`";
    if (expected->kind == TYPE_FLOAT && found->kind == TYPE_INT)
        return node->kind == NODE_INT ? ": an int literal is never a float, so add `.0`"
                                      : ": convert it with `float(…)`";
    if (expected->kind == TYPE_INT && found->kind == TYPE_FLOAT)
        return ": convert it with `int(…)`";
    if (expected->kind == TYPE_STRING && found->kind <= TYPE_FLOAT)
        return ": convert it with `str(…)`";
    if (expected->kind == TYPE_OPTION && expected->arguments[0] == found)
        return ": wrap it in `Some(…)`";
    if (found->kind == TYPE_OPTION && found->arguments[0] == expected)
        return ": unwrap it with `!`, `??` or `if let`";
    if (node->kind == NODE_IF && ty_is_unit(found))
        return ": an `if` without `else` gives no value";
    if (node->kind == NODE_BLOCK && ty_is_unit(found))
        return ": this block ends without a value";
    if (ty_is(expected, ENTITY_INTERFACE) && (ty_is(found, ENTITY_RECORD) || ty_is(found, ENTITY_ENUM)))
        return ", which does not implement that interface";
    if (ty_is_core(checker->compiler, expected, STR("Error")) && found->kind == TYPE_STRING)
        return ": wrap it in `Failure(…)`";
    return "";
}

void check_mismatch(Checker *checker, const Node *node, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    if (node->type != checker->error && expected != checker->error)
        REPORT(compiler, node->offset, "expected `%s`, found `%s`%s", ty_text(compiler, expected),
               ty_text(compiler, node->type), check_advice(checker, node, expected));
}

void check_fit(Checker *checker, Node *node, const Ty *type)
{
    if (node->type == type || node->type == checker->never)
        return;
    checker->compiler->place = node->offset;
    if (type != checker->unit && !ty_converts(checker->compiler, node->type, type)) {
        check_mismatch(checker, node, type);
        return;
    }
    Node *inner = arena_copy(checker->compiler->arena, node, sizeof *node);
    inner->next = NULL;
    node->kind = type == checker->unit ? NODE_DROP : NODE_CONVERT;
    node->right = inner;
    node->type = type;
}

const Ty *check_value(Checker *checker, Node *node, const Ty *expected)
{
    const Ty *type = check_expression(checker, node, expected);
    if (expected->partial)
        return type == checker->never ? ty_fill(checker->compiler, expected) : type;
    check_fit(checker, node, expected);
    return expected;
}

void check_unused(Checker *checker, Node *node)
{
    if (node->flags & NODE_ODD_START)
        REPORT(checker->compiler, node->offset,
               "this statement starts with `%c` and its value is unused: to continue an expression, end the "
               "line before with the operator",
               checker->compiler->source.text.bytes[node->offset]);
    check_expression(checker, node, checker->unit);
}

void check_join(Checker *checker, Join *join, Node *node)
{
    const Ty *type = check_value(checker, node, join->type);
    if (node->type != checker->never && !type->partial) {
        join->type = type;
        join->yields = true;
    }
}

const Ty *check_abandon(Checker *checker, Node *list)
{
    for (Node *node = list; node; node = node->next)
        check_expression(checker, node->kind == NODE_LABELLED ? node->right : node, checker->error);
    return checker->error;
}

/* What is expected of the part at `position` of a literal, given that its own type `fits` what is expected.
 */
static const Ty *check_part(const Checker *checker, const Ty *expected, bool fits, uint32_t position)
{
    return fits ? expected->arguments[position] : expected == checker->error ? expected : checker->any;
}

static const Ty *check_collection(Checker *checker, Node *node, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    bool map = node->kind == NODE_MAP;
    bool fits = map ? ty_is_core(compiler, expected, STR("Map")) : expected->kind == TYPE_LIST;
    Join joins[2] = {{.type = check_part(checker, expected, fits, 0)},
                     {.type = check_part(checker, expected, fits, map)}};
    uint32_t count = 0;
    for (Node *item = node->items; item; item = item->next)
        check_join(checker, &joins[map ? count++ % 2 : 0], item);
    compiler->place = node->offset;
    if (!node->items && (joins[0].type->partial || joins[1].type->partial)) {
        if (!fits && !expected->partial && expected != checker->unit)
            REPORT(compiler, node->offset, "expected `%s`, found an empty %s", ty_text(compiler, expected),
                   map ? "map" : "list");
        else
            REPORT(compiler, node->offset,
                   "cannot infer the type of `%s`: it needs an expected type, as in `%s`", map ? "[:]" : "[]",
                   map ? "let m: Map<string, int> = [:]" : "let xs: [int] = []");
        return checker->error;
    }
    if (!map)
        return ty_wrap(compiler, TYPE_LIST, ty_fill(compiler, joins[0].type));
    const Ty *arguments[] = {ty_fill(compiler, joins[0].type), ty_fill(compiler, joins[1].type)};
    return ty_substitute(compiler, library_core(compiler, STR("Map"))->type, arguments);
}

static const Ty *check_tuple(Checker *checker, Node *node, const Ty *expected)
{
    uint32_t count = node_count(node->items), position = 0;
    bool fits = expected->kind == TYPE_TUPLE && expected->count == count;
    for (Node *item = node->items; item; item = item->next)
        ty_push(checker->compiler,
                check_value(checker, item, check_part(checker, expected, fits, position++)));
    checker->compiler->place = node->offset;
    return ty_pop(checker->compiler, TYPE_TUPLE, NULL, count);
}

static const Ty *check_operation(Checker *checker, Node *node, const Ty *expected)
{
    const Ty *const *simple = checker->compiler->simple;
    switch (node->kind) {
    case NODE_MISSING:
        return checker->error;
    case NODE_BOOL:
        return simple[TYPE_BOOL];
    case NODE_INT:
        return simple[TYPE_INT];
    case NODE_FLOAT:
        return simple[TYPE_FLOAT];
    case NODE_STRING:
    case NODE_TEMPLATE:
        for (Node *item = node->items; item; item = item->next)
            check_expression(checker, item, checker->any);
        return simple[TYPE_STRING];
    case NODE_LIST:
    case NODE_MAP:
        return check_collection(checker, node, expected);
    case NODE_TUPLE:
        return check_tuple(checker, node, expected);
    case NODE_NAME:
    case NODE_MEMBER:
        return check_name(checker, node, expected);
    case NODE_ITEM:
        return check_item(checker, node);
    case NODE_INDEX:
        return check_index(checker, node);
    case NODE_FORMAT:
        return check_format(checker, node);
    case NODE_SLICE:
        return check_slice(checker, node);
    case NODE_ITERATE:
        return check_iterate(checker, node);
    case NODE_OPTIONAL:
        return check_optional(checker, node);
    case NODE_LET_TEST:
        return check_let_test(checker, node);
    case NODE_CALL:
        return check_call(checker, node, expected);
    case NODE_UNWRAP:
        return check_unwrap(checker, node, expected);
    case NODE_UNARY:
        return check_unary(checker, node);
    case NODE_BINARY:
        return check_binary(checker, node, expected);
    case NODE_LOGICAL:
        for (Node *item = node->items; item; item = item->next)
            check_value(checker, item, simple[TYPE_BOOL]);
        return simple[TYPE_BOOL];
    case NODE_COALESCE:
        return check_coalesce(checker, node, expected);
    case NODE_CLOSURE:
        return check_closure(checker, node, expected);
    case NODE_ASSIGN:
        check_assign(checker, node);
        return checker->unit;
    default:
        return node->type; /* the checker made it */
    }
}

const Ty *check_expression(Checker *checker, Node *node, const Ty *expected)
{
    if (node->kind >= NODE_BLOCK && node->kind <= NODE_CONTINUE)
        return node->type = check_control(checker, node, expected);
    checker->operand_depth++;
    const Ty *type = check_operation(checker, node, expected);
    checker->operand_depth--;
    return node->type = type;
}

static void check_parameters(Checker *checker, Routine *body)
{
    Node **link = &body->parameters;
    for (uint32_t i = 0; i < body->entity->slot_count; i++) {
        const Formal *slot = &body->entity->slots[i];
        Node *pattern = check_new_node(checker, NODE_WILDCARD, slot->item->offset);
        pattern->type = slot->type;
        if (!str_equal(slot->item->name->text, STR("_"))) {
            pattern->kind = NODE_BINDER;
            pattern->local = check_declare(checker, slot->item->name, pattern->offset, slot->type);
            pattern->local->parameter = true;
        }
        *link = pattern;
        link = &pattern->next;
    }
}

static void check_body(Checker *checker, Routine *body)
{
    checker->frame = (RoutineScope){.body = body, .result.type = body->result};
    checker->compiler->generics = body->generics;
    if (body->kind == FUNCTION_PLAIN)
        check_parameters(checker, body);
    check_value(checker, body->code, body->result);
    check_leave(checker, 0);
}

void check_module(Compiler *compiler)
{
    Checker *checker = ARENA_NEW(compiler->arena, Checker);
    checker->compiler = compiler;
    checker->any = compiler->simple[TY_HOLE];
    checker->unit = compiler->simple[TYPE_TUPLE];
    checker->never = compiler->simple[TY_NEVER];
    checker->error = compiler->simple[TY_ERROR];
    /* Closures join the list as they are met, checked already. */
    uint32_t count = compiler->bodies.count;
    if (compiler->initialiser)
        check_globals(checker);
    for (uint32_t i = 0; i < count && compiler->source.errors.count < SOURCE_MAX_ERRORS; i++)
        if (compiler->bodies.items[i]->code && compiler->bodies.items[i] != compiler->initialiser)
            check_body(checker, compiler->bodies.items[i]);
}
