/* Checks calls and constructions: which argument is for which parameter, and what the type arguments are. */
#include "compiler/check/bound.h"
#include "compiler/check/check.h"
#include "loader/unit/file.h"

static const char *check_slot_word(const Entity *callee)
{
    return callee->kind == ENTITY_FUNCTION ? "parameter" : "field";
}

/* The slot that a label names, or else `slot_count`. */
static uint32_t check_find_label(Checker *checker, const Node *item, const Entity *callee)
{
    Compiler *compiler = checker->compiler;
    Str name = item->name->text;
    for (uint32_t i = 0; i < callee->slot_count; i++)
        if (str_equal(callee->slots[i].name, name))
            return i;
    Suggestion suggestion = {.written = name};
    for (uint32_t i = 0; i < callee->slot_count; i++)
        suggest_offer(&suggestion, callee->slots[i].name);
    const Entity *field = callee->shape ? table_get(&callee->shape->by_name, name) : NULL;
    if (field && field->kind == ENTITY_FIELD)
        REPORT(compiler, item->offset, "the field `%.*s` is private to the module `%.*s`", STR_ARG(name),
               STR_ARG(callee->library->name));
    else
        REPORT(compiler, item->offset, "`%.*s` has no %s `%.*s`%s", STR_ARG(callee->name),
               check_slot_word(callee), STR_ARG(name), suggest_text(&suggestion, compiler->arena));
    return callee->slot_count;
}

bool check_labels(Checker *checker, Node *items, const Entity *callee, uint32_t first)
{
    Compiler *compiler = checker->compiler;
    memset(checker->given, 0, callee->slot_count);
    uint32_t position = first;
    bool labelled = false;
    for (Node *item = items; item; item = item->next) {
        uint32_t slot = position++;
        if (item->kind == NODE_LABELLED) {
            labelled = true;
            slot = check_find_label(checker, item, callee);
        } else if (labelled) {
            REPORT(compiler, item->offset,
                   "what is given by position must come before what is given by name");
            return false;
        } else if (slot == callee->slot_count) {
            REPORT(compiler, item->offset, "too many arguments: `%.*s` has %u %s%s", STR_ARG(callee->name),
                   (unsigned)(slot - first), check_slot_word(callee), slot - first == 1 ? "" : "s");
        }
        if (slot == callee->slot_count)
            return false;
        if (checker->given[slot]) {
            REPORT(compiler, item->offset, "the %s `%.*s` is given twice", check_slot_word(callee),
                   STR_ARG(callee->slots[slot].name));
            return false;
        }
        checker->given[slot] = true;
        item->field = slot;
        if (item->kind == NODE_LABELLED) {
            SEE(compiler, SIGHT_SLOT, item->offset, (Entity *)callee, .slot = slot);
            check_replace(item, item->right);
        }
    }
    return true;
}

/* After check_labels. */
static bool check_all_given(Checker *checker, const Node *node, const Entity *callee)
{
    Text missing = {.allocator = checker->compiler->arena->allocator};
    uint32_t count = 0;
    for (uint32_t i = callee->method; i < callee->slot_count; i++)
        if (!checker->given[i] && !callee->slots[i].has_default)
            text_format(&missing, "%s`%.*s`", count++ ? ", " : "", STR_ARG(callee->slots[i].name));
    if (count) {
        REPORT(checker->compiler, node->offset, "`%.*s` is missing %s for the %s%s %s", STR_ARG(callee->name),
               count == 1 ? "an argument" : "arguments", check_slot_word(callee), count == 1 ? "" : "s",
               missing.bytes);
        text_free(&missing);
    }
    return count == 0;
}

static void check_written_arguments(Checker *checker, const Node *node, Instantiation *call, uint32_t first,
                                    uint32_t end)
{
    uint32_t count = node_count(node->items), position = first;
    if (count != end - first)
        REPORT(checker->compiler, node->offset, "`%.*s` takes %u type argument%s, not %u",
               STR_ARG(node->kind == NODE_NAMESPACE ? node->entity->name : call->callee->name),
               (unsigned)(end - first), end - first == 1 ? "" : "s", (unsigned)count);
    for (const Node *item = node->items; position < end; item = item ? item->next : NULL)
        call->arguments[position++] = item ? scope_type(checker->compiler, item, false) : checker->error;
}

/* Binds the type parameters that `path`, the callee's node, settles: by its receiver, or as written. */
static Instantiation *check_start_call(Checker *checker, const Node *path, Entity *callee)
{
    Compiler *compiler = checker->compiler;
    uint32_t count = callee->generics.count, first_own = callee->owner ? callee->owner->generics.count : 0;
    Instantiation *call = arena_new(compiler->arena, sizeof(Instantiation) + count * sizeof(Ty *));
    call->callee = callee;
    const Node *left = path->left;
    if (callee->method) {
        const Ty *receiver =
            left->type->kind == TYPE_PARAMETER ? bound_form(compiler, left->type, callee->owner) : left->type;
        ty_bind(compiler, callee->slots[0].type, receiver, call->arguments);
        const Ty *self = ty_substitute(compiler, callee->slots[0].type, call->arguments);
        if (self != receiver && self != checker->error)
            REPORT(compiler, path->offset, "`%.*s` needs a `%s`, not a `%s`", STR_ARG(callee->name),
                   ty_text(compiler, self), ty_text(compiler, left->type));
        while (first_own < count && call->arguments[first_own])
            first_own++;
    } else if (left && left->items && left->entity->shape) {
        if (left->entity == compiler->builtins[BUILTIN_LIST] && count)
            first_own = 1;
        check_written_arguments(checker, left, call, 0, first_own);
    } else if (node_count(path->items) == count) {
        first_own = 0; /* `Tree.Leaf<int>()` for `Tree<int>.Leaf` */
    }
    if (path->items)
        check_written_arguments(checker, path, call, first_own, count);
    return call;
}

/* Lets the expected type bind what it can before the arguments do. An interface does not bind a bare type
 * parameter, whose value can be converted afterwards; nor does `()`, which only says that it is unused. */
static void check_bind_result(Checker *checker, Instantiation *call, const Ty *expected)
{
    const Ty *result = call->callee->type;
    if (!result->generic || expected == checker->unit)
        return;
    if (ty_is(expected, ENTITY_INTERFACE) && result->entity != expected->entity)
        result = ty_listed(checker->compiler, result, expected->entity);
    if (result)
        ty_bind(checker->compiler, result, expected, call->arguments);
}

static void check_argument(Checker *checker, Instantiation *call, Node *argument, const Ty *declared)
{
    Compiler *compiler = checker->compiler;
    bound_infer(compiler, call->callee, call->arguments);
    compiler->place = argument->offset;
    const Ty *wanted = ty_substitute(compiler, declared, call->arguments);
    const Ty *found = check_value(checker, argument, wanted);
    if (!wanted->partial || argument->type == checker->never)
        return;
    const Ty *listed =
        ty_is(declared, ENTITY_INTERFACE) ? bound_form(compiler, found, declared->entity) : NULL;
    ty_bind(compiler, declared, listed ? listed : found, call->arguments);
    wanted = ty_substitute(compiler, declared, call->arguments);
    if (wanted->partial) {
        check_mismatch(checker, argument, wanted);
        ty_bind(compiler, declared, checker->error, call->arguments);
    } else {
        check_fit(checker, argument, wanted);
    }
}

/* Settles the type arguments that nothing has bound, and checks the bounds. False after an error. */
static bool check_finish_call(Checker *checker, const Node *node, Instantiation *call, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    const Entity *callee = call->callee;
    if (callee->generics.count == 0)
        return true;
    compiler->place = node->offset;
    bound_infer(compiler, callee, call->arguments);
    if (node->kind != NODE_HOLD)
        ty_bind(compiler, callee->type, expected, call->arguments);
    bool excused = expected == checker->error, diverges = false;
    for (const Node *item = node->kind == NODE_CALL ? node->items : NULL; item; item = item->next) {
        excused |= item->type == checker->error;
        diverges |= item->type == checker->never;
    }
    if (node->kind == NODE_CALL && node->right) {
        excused |= node->right->type == checker->error;
        diverges |= node->right->type == checker->never;
    }
    for (uint32_t i = 0; i < callee->generics.count; i++) {
        const Ty **argument = &call->arguments[i];
        if (*argument && !(*argument)->partial)
            continue;
        if (!diverges) {
            if (!excused)
                REPORT(compiler, node->offset,
                       "cannot infer the type parameter `%.*s` of `%.*s`: give it an expected type%s",
                       STR_ARG(callee->generics.names[i]), STR_ARG(callee->name),
                       node->kind == NODE_CALL ? ", or write its type arguments in `<…>`" : "");
            return false;
        }
        *argument = ty_fill(compiler, *argument ? *argument : checker->any);
    }
    ty_check_bounds(compiler, callee, call->arguments, node->offset);
    return true;
}

/* The rules for `Point(..p, y: 3)` beside those for any construction. `callee` is NULL for a value. */
static bool check_may_copy(Checker *checker, const Node *node, const Entity *callee)
{
    Compiler *compiler = checker->compiler;
    const Unit *unit = callee ? callee->library->unit : NULL;
    if (!callee || callee->kind != ENTITY_RECORD) {
        if (callee || node->left->type != checker->error)
            REPORT(compiler, node->right->offset, "`..` copies a record, so it must follow a record's name");
        return false;
    }
    if (unit && !unit_allows_copy(unit, &unit->declarations.items[callee->index])) {
        REPORT(compiler, node->offset,
               "`%.*s` cannot be copied with `..`: its private fields are not to be shared",
               STR_ARG(callee->name));
        return false;
    }
    for (const Node *item = node->items; item; item = item->next) {
        if (item->kind != NODE_LABELLED) {
            REPORT(compiler, item->offset, "after `..`, a field is given by name: write `name: value`");
            return false;
        }
    }
    return true;
}

static const Ty *check_named_call(Checker *checker, Node *node, Entity *callee, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    if (callee->kind == ENTITY_RECORD && library_complete(compiler, callee)->home_built && !node->right) {
        REPORT(compiler, node->offset,
               "`%.*s` has a private field without a default, so only the module `%.*s` can build it",
               STR_ARG(callee->name), STR_ARG(callee->library->name));
        return check_abandon(checker, node->items);
    }
    if (!check_labels(checker, node->items, callee, callee->method) ||
        (!node->right && !check_all_given(checker, node, callee))) {
        check_abandon(checker, node->items);
        return callee->type->generic || callee->type == checker->never ? checker->error : callee->type;
    }
    Instantiation *call = check_start_call(checker, node->left, callee);
    if (expected != checker->error)
        check_bind_result(checker, call, expected);
    if (node->right)
        check_argument(checker, call, node->right, callee->type);
    for (Node *argument = node->items; argument; argument = argument->next)
        check_argument(checker, call, argument, callee->slots[argument->field].type);
    if (!check_finish_call(checker, node, call, expected))
        return checker->error;
    node->kind = callee->kind == ENTITY_FUNCTION ? NODE_CALL_NAMED : NODE_CONSTRUCT;
    node->left = callee->method ? node->left->left : NULL;
    node->call = call;
    return ty_substitute(compiler, callee->type, call->arguments);
}

/* Checks that there are `count` arguments, all given by position. */
static bool check_plain_arguments(Checker *checker, const Node *node, uint32_t count, Str what)
{
    for (const Node *item = node->items; item; item = item->next) {
        if (item->kind == NODE_LABELLED) {
            REPORT(checker->compiler, item->offset, "%.*s takes its arguments by position, not by name",
                   STR_ARG(what));
            return false;
        }
    }
    uint32_t given = node_count(node->items);
    if (given != count)
        REPORT(checker->compiler, node->offset, "%.*s takes %u argument%s, not %u", STR_ARG(what),
               (unsigned)count, count == 1 ? "" : "s", (unsigned)given);
    return given == count;
}

/* Gives each argument of a function value its `field`. Only a local function's parameters have names. */
static bool check_value_arguments(Checker *checker, const Node *node)
{
    const Local *local = check_named_function(node->left);
    if (local)
        return check_labels(checker, node->items, local->function, 0) &&
               check_all_given(checker, node, local->function);
    uint32_t position = 0;
    for (Node *item = node->items; item; item = item->next)
        item->field = position++;
    return check_plain_arguments(checker, node, node->left->type->count - 1U, STR("this function value"));
}

static const Ty *check_value_call(Checker *checker, Node *node)
{
    const Ty *type = node->left->type;
    if (type->kind != TYPE_FUNCTION && type != checker->error)
        REPORT(checker->compiler, node->offset, "cannot call a value of type `%s`, which is not a function%s",
               ty_text(checker->compiler, type),
               node->left->kind == NODE_LOCAL && scope_find(checker->compiler, node->left->local->name)
                   ? ": a local shadows the declaration of that name"
                   : "");
    if (type->kind != TYPE_FUNCTION || !check_value_arguments(checker, node))
        return check_abandon(checker, node->items);
    for (Node *item = node->items; item; item = item->next)
        check_value(checker, item, type->arguments[item->field]);
    return type->arguments[type->count - 1];
}

static const Ty *check_some(Checker *checker, Node *node, const Ty *expected)
{
    const Node *written = node->left->items;
    if (!check_plain_arguments(checker, node, 1, STR("`Some`")))
        return check_abandon(checker, node->items);
    if (written && written->next)
        REPORT(checker->compiler, node->offset, "`Some` takes 1 type argument");
    const Ty *inside = written                         ? scope_type(checker->compiler, written, false)
                       : expected->kind == TYPE_OPTION ? expected->arguments[0]
                       : expected == checker->error    ? expected
                                                       : checker->any;
    node->kind = NODE_SOME;
    node->right = node->items;
    inside = check_value(checker, node->right, inside);
    checker->compiler->place = node->offset;
    return ty_wrap(checker->compiler, TYPE_OPTION, inside);
}

/* `len()`, `Bytes()`, `int(x)` and `float(x)`. */
static const Ty *check_builtin_call(Checker *checker, Node *node, const Entity *builtin)
{
    Compiler *compiler = checker->compiler;
    bool length = node->left->kind == NODE_LENGTH;
    bool converts = builtin->index == BUILTIN_INT || builtin->index == BUILTIN_FLOAT;
    if (!length && !converts && builtin->index != BUILTIN_BYTES) {
        REPORT(compiler, node->offset, "`%.*s` cannot be called%s", STR_ARG(builtin->name),
               builtin->index == BUILTIN_STRING ? ": `str(x)` makes a string"
               : builtin->index == BUILTIN_LIST ? ": an empty list is `[]`"
                                                : "");
        return check_abandon(checker, node->items);
    }
    if (node->left->items)
        REPORT(compiler, node->offset, "this takes no type arguments");
    if (!check_plain_arguments(checker, node, converts,
                               length     ? STR("`len`")
                               : converts ? STR("a conversion")
                                          : STR("`Bytes`")))
        return check_abandon(checker, node->items);
    if (length) {
        check_replace(node, node->left);
        return compiler->simple[TYPE_INT];
    }
    if (converts) {
        const Ty *found = check_expression(checker, node->items, checker->any);
        if (found == builtin->type) {
            check_replace(node, node->items);
            return found;
        }
        if (found->kind != TYPE_INT && found->kind != TYPE_FLOAT && found->kind < TY_NEVER)
            REPORT(compiler, node->items->offset, "`%.*s(…)` converts a number, not a `%s`%s",
                   STR_ARG(builtin->name), ty_text(compiler, found),
                   found->kind == TYPE_STRING ? ": a string has `to_int()` and `to_float()`" : "");
    }
    node->kind = NODE_CALL_NAMED;
    node->left = NULL;
    node->call = ARENA_NEW(compiler->arena, Instantiation);
    node->call->callee = library_core(compiler, !converts                       ? STR("Op.new_bytes")
                                                : builtin->index == BUILTIN_INT ? STR("Op.to_int")
                                                                                : STR("Op.to_float"));
    return builtin->type;
}

const Ty *check_call(Checker *checker, Node *node, const Ty *expected)
{
    Node *path = node->left;
    Entity *callee = NULL;
    if (path->kind == NODE_NAME || path->kind == NODE_MEMBER)
        callee = check_path(checker, path);
    else
        check_expression(checker, path, checker->any);
    if (node->right && !check_may_copy(checker, node, callee)) {
        check_abandon(checker, node->right);
        return check_abandon(checker, node->items);
    }
    if (!callee)
        return check_value_call(checker, node);
    switch (callee->kind) {
    case ENTITY_FUNCTION:
    case ENTITY_RECORD:
    case ENTITY_CASE:
        return check_named_call(checker, node, callee, expected);
    case ENTITY_SOME:
        return check_some(checker, node, expected);
    case ENTITY_BUILTIN:
        return check_builtin_call(checker, node, callee);
    default:
        REPORT(checker->compiler, node->offset, "`%.*s` cannot be called%s", STR_ARG(callee->name),
               callee->kind == ENTITY_ENUM        ? ": it is an enum, so build one of its cases"
               : callee->kind == ENTITY_INTERFACE ? ": it is an interface, so build a type that implements it"
               : callee->kind == ENTITY_MODULE    ? ": it is a module"
                                                  : "");
        return check_abandon(checker, node->items);
    }
}

const Ty *check_none(Checker *checker, Node *node, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    node->kind = NODE_NONE;
    if (node->items)
        REPORT(compiler, node->offset, "`None` takes no type arguments");
    if ((expected->kind == TYPE_OPTION && (!expected->partial || node == checker->may_wait)) ||
        expected == checker->error)
        return expected;
    if (expected == checker->any || expected == checker->unit || expected->kind == TYPE_OPTION)
        REPORT(compiler, node->offset,
               "cannot infer the type of `None`: it needs an expected type, as in `let x: int? = None`");
    else
        REPORT(compiler, node->offset, "expected `%s`, found `None`, which is an option",
               ty_text(compiler, expected));
    return checker->error;
}

/* The parameters of a function as a value: all, unless fewer are expected and the rest have defaults. */
static uint32_t check_held_count(const Entity *function, const Ty *expected)
{
    if (expected->kind != TYPE_FUNCTION)
        return function->slot_count;
    uint32_t count = function->slot_count;
    while (count >= expected->count && function->slots[count - 1].has_default)
        count--;
    return count + 1 == expected->count ? count : function->slot_count;
}

static const Ty *check_hold_function(Checker *checker, Node *node, Entity *function, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    Instantiation *call = check_start_call(checker, node, function);
    compiler->place = node->offset;
    uint32_t count = check_held_count(function, expected);
    for (uint32_t i = 0; i < count; i++)
        ty_push(compiler, function->slots[i].type);
    /* One that never returns is held as one that returns nothing, unless more is asked of it. */
    bool asked =
        expected->kind == TYPE_FUNCTION && expected->arguments[expected->count - 1] == checker->never;
    ty_push(compiler, function->type == checker->never && !asked ? checker->unit : function->type);
    const Ty *type = ty_pop(compiler, TYPE_FUNCTION, NULL, count + 1);
    ty_bind(compiler, type, expected, call->arguments);
    node->kind = NODE_HOLD;
    node->call = call;
    return check_finish_call(checker, node, call, expected) ? ty_substitute(compiler, type, call->arguments)
                                                            : checker->error;
}

const Ty *check_hold(Checker *checker, Node *node, Entity *entity, const Ty *expected)
{
    Compiler *compiler = checker->compiler;
    if (entity->kind == ENTITY_NONE)
        return check_none(checker, node, expected);
    if (entity->kind == ENTITY_FUNCTION && !entity->method)
        return check_hold_function(checker, node, entity, expected);
    if (entity->kind == ENTITY_CASE && entity->slot_count == 0) {
        Instantiation *call = check_start_call(checker, node, entity);
        check_bind_result(checker, call, expected);
        node->kind = NODE_CONSTRUCT;
        node->call = call;
        node->left = node->items = NULL;
        return check_finish_call(checker, node, call, expected)
                   ? ty_substitute(compiler, entity->type, call->arguments)
                   : checker->error;
    }
    const char *what = "a type, not a value";
    if (entity->method || node->kind == NODE_LENGTH)
        what = "a method, not a value: call it with `(…)`, in a closure if need be";
    else if (entity->kind == ENTITY_CASE || entity->kind == ENTITY_SOME)
        what = "a case with fields, not a value: build it with `(…)`, in a closure if need be";
    else if (entity->kind == ENTITY_MODULE)
        what = "a module, not a value";
    REPORT(compiler, node->offset, "`%.*s` is %s", STR_ARG(node->name->text), what);
    return checker->error;
}
