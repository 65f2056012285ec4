/* Walks the checked bodies for dropped values, unreachable statements and suspect bindings. */
#include "compiler/warn/warn.h"

#include "compiler/check/ty.h"
#include "compiler/syntax/parser.h"
#include "compiler/warn/effect.h"

typedef struct {
    Compiler *compiler;
    Effects effects;
    VECTOR(const Node *) binders;
    /* In a `try`, or in a closure that one may call, a value may be computed only to see whether that throws.
     */
    bool watched;
    bool declaring; /* the next closure is a local function */
    bool matching;  /* in a pattern that tests its value */
} Inspection;

static void warn_node(Inspection *pass, const Node *node, bool dropped);

/* ---- Dropped values ---- */

/* The closure or named function that an argument is known to be; NULL if it could be anything. */
static const Effect *warn_effect_of_value(Inspection *pass, const Node *node)
{
    if (node->kind == NODE_LOCAL && node->local->value)
        node = node->local->value;
    if (node->kind == NODE_GLOBAL && node->entity->item && !node->entity->variable)
        node = node->entity->item->value->right;
    return node->kind == NODE_CLOSURE ? effect_of_closure(&pass->effects, node->closure)
           : node->kind == NODE_HOLD  ? effect_of_entity(&pass->effects, node->call->callee)
                                      : NULL;
}

static bool warn_is_idle(const Inspection *pass, const Effect *effect)
{
    return effect && effect_is_pure(effect) && !(effect->throws && pass->watched);
}

static bool warn_call_is_idle(Inspection *pass, const Node *call)
{
    const Effect *effect = effect_of_entity(&pass->effects, call->call->callee);
    /* A summary leaves out the overflows of std.core, which show in results such as that of `sum`. */
    if (!warn_is_idle(pass, effect) || (pass->watched && call->type->kind == TYPE_INT))
        return false;
    uint64_t unknown = effect->calls;
    for (const Node *argument = call->items; argument; argument = argument->next) {
        if (!(effect->calls & effect_bit(argument->field)))
            continue;
        const Effect *callback = warn_effect_of_value(pass, argument);
        if (!warn_is_idle(pass, callback) || callback->calls)
            return false;
        unknown &= ~effect_bit(argument->field);
    }
    return !unknown;
}

static bool warn_cannot_throw(const Node *node)
{
    return node->kind == NODE_BINARY && (node->left->type->kind == TYPE_STRING ||
                                         (node->op >= TOKEN_EQUAL && node->left->type->kind <= TYPE_FLOAT));
}

/* Whether an operation does nothing but give its value. Its operands may do what they like: in
 * `read().trim()` the `trim` is still lost. */
static bool warn_is_pointless(Inspection *pass, const Node *node)
{
    switch (node->kind) {
    case NODE_BOOL:
    case NODE_INT:
    case NODE_FLOAT:
    case NODE_STRING:
    case NODE_TEMPLATE:
    case NODE_LIST:
    case NODE_MAP:
    case NODE_TUPLE:
    case NODE_ITEM:
    case NODE_CLOSURE:
    case NODE_LOCAL:
    case NODE_FIELD:
    case NODE_LENGTH:
    case NODE_NONE:
    case NODE_SOME:
    case NODE_HOLD:
        return true;
    case NODE_GLOBAL:
    case NODE_INDEX:
    case NODE_SLICE:
    case NODE_UNARY:
    case NODE_BINARY:
        return !pass->watched || warn_cannot_throw(node);
    case NODE_CALL_NAMED:
    case NODE_CONSTRUCT:
        return warn_call_is_idle(pass, node);
    case NODE_CALL: {
        const Effect *effect = warn_effect_of_value(pass, node->left);
        return warn_is_idle(pass, effect) && !effect->calls;
    }
    default:
        return false;
    }
}

static bool warn_is_error(const Compiler *compiler, const Ty *type)
{
    const Nominal *shape = type->entity->shape;
    for (uint32_t i = 0; i < shape->interfaces.count; i++)
        if (ty_is_core(compiler, shape->interfaces.items[i], STR("Error")))
            return true;
    return false;
}

static void warn_dropped(Inspection *pass, const Node *node)
{
    if (!node->type || ty_is_unit(node->type) || node->type->kind == TY_NEVER ||
        !warn_is_pointless(pass, node))
        return;
    Compiler *compiler = pass->compiler;
    if (node->kind == NODE_CALL_NAMED && node->call->callee->owner != compiler->builtins[BUILTIN_OP])
        WARN(compiler, node->offset,
             "the result of `%.*s` is unused, and the call changes nothing: assign the result, or remove the "
             "call",
             STR_ARG(node->call->callee->name));
    else if (node->kind == NODE_HOLD || node->kind == NODE_CLOSURE)
        WARN(compiler, node->offset, "this function is unused as a value: call it with `(…)`, or remove it");
    else if (node->kind == NODE_BINARY && node->op == TOKEN_EQUAL)
        WARN(compiler, node->offset,
             "the result of this comparison is unused: assign with `=`, or check it with `assert(…)`");
    else if (node->kind == NODE_CONSTRUCT && warn_is_error(compiler, node->type))
        WARN(compiler, node->offset, "this error is unused: `throw` it, or remove it");
    else
        WARN(compiler, node->offset, "this `%s` value is unused: assign it, return it, or remove it",
             ty_text(compiler, node->type));
}

/* ---- Statements and bindings ---- */

/* A node's own offset is that of its operator or name. */
static uint32_t warn_start_of(const Source *source, const Node *node)
{
    uint32_t start = node->offset;
    for (; node; node = node->kind == NODE_DROP || node->kind == NODE_CONVERT ? node->right
                        : node->kind == NODE_LOGICAL                          ? node->items
                                                                              : node->left)
        start = node->offset < start ? node->offset : start;
    /* The checker has let go of a module or a type before a dot. */
    while (start && !strchr(" \t\n;{", source->text.bytes[start - 1]))
        start--;
    return start;
}

static void warn_block(Inspection *pass, const Node *block, bool dropped)
{
    bool reported = false;
    for (const Node *item = block->items; item; item = item->next) {
        warn_node(pass, item, dropped || item->next);
        if (item->next && item->type && item->type->kind == TY_NEVER && !reported) {
            Source *source = &pass->compiler->source;
            reported = true;
            source_warn(
                source, warn_start_of(source, item->next),
                "this code is unreachable, as control never gets past the statement before: remove it");
        }
    }
}

static void warn_binder(Inspection *pass, const Node *binder, bool matching)
{
    if ((binder->flags & NODE_REBINDS) || binder->local->recursive)
        return;
    const Local *local = binder->local;
    Name *name = local->name;
    if (matching && !local->shadowed && name->entity && name->entity->kind == ENTITY_GLOBAL &&
        !name->entity->variable) {
        WARN(pass->compiler, binder->offset,
             "this pattern binds a new `%.*s`, and does not compare with the top-level one: write "
             "`x if x == %.*s`, or choose another name",
             STR_ARG(name->text), STR_ARG(name->text));
        /* To call it unused as well would be bad advice. */
        name->mentioned = true;
        VECTOR_PUSH(pass->compiler->arena, pass->compiler->mentions, (Mention){name->entity, binder->offset});
    } else if (!local->parameter && !local->global && !warn_is_excused(name->text)) {
        VECTOR_PUSH(pass->compiler->arena, pass->binders, binder);
    }
}

/* So that a later `list.map(f)` can tell what `f` is. */
static void warn_note_value(const Node *let)
{
    const Node *pattern = let->pattern->kind == NODE_TYPED ? let->pattern->pattern : let->pattern;
    if (let->op != TOKEN_VAR && pattern->kind == NODE_BINDER)
        pattern->local->value = let->right;
}

static void warn_unused_locals(const Inspection *pass)
{
    for (uint32_t i = 0; i < pass->binders.count; i++) {
        const Node *binder = pass->binders.items[i];
        const Local *local = binder->local;
        Str name = local->name->text;
        if (local->mentions != local->stores)
            continue;
        if (local->stores)
            WARN(pass->compiler, binder->offset,
                 "`%.*s` is assigned, but its value is unused: read it, or remove it", STR_ARG(name));
        else
            WARN(pass->compiler, binder->offset, "`%.*s` is unused: %s, or name it `_%.*s`", STR_ARG(name),
                 local->by_let || local->function ? "remove it" : "write `_`", STR_ARG(name));
    }
}

/* ---- The walk ---- */

static void warn_watched(Inspection *pass, const Node *node, bool dropped)
{
    bool outer = pass->watched;
    pass->watched = true;
    warn_node(pass, node, dropped);
    pass->watched = outer;
}

/* Tests hand `|| list[9]` to a helper that expects it to throw. */
static void warn_closure(Inspection *pass, const Routine *closure)
{
    bool bare = !closure->parameters && !pass->declaring;
    pass->declaring = false;
    (bare ? warn_watched : warn_node)(pass, closure->code, false);
}

static void warn_branches(Inspection *pass, const Node *node, bool dropped)
{
    if (node->kind == NODE_TRY)
        warn_watched(pass, node->right, dropped);
    else
        warn_node(pass, node->right, false);
    if (node->kind != NODE_IF)
        warn_arms(pass->compiler, node);
    for (const Node *arm = node->items; arm; arm = arm->next) {
        pass->matching = node->kind == NODE_MATCH;
        warn_node(pass, arm->pattern, false);
        pass->matching = false;
        warn_node(pass, arm->right, false);
        warn_node(pass, arm->body, dropped);
    }
}

/* Visits the parts of a node that has no rule of its own. Returns its left part, which is still to do. */
static const Node *warn_operands(Inspection *pass, const Node *node)
{
    warn_node(pass, node->right, false);
    for (const Node *item = node->items; item; item = item->next)
        warn_node(pass, item, false);
    return node->left;
}

/* It loops down the left, since `a + b + …` may be of any length. */
static void warn_node(Inspection *pass, const Node *node, bool dropped)
{
    while (node) {
        const Node *next = NULL;
        if (dropped)
            warn_dropped(pass, node);
        /* The branches of what gives `()` may give anything. */
        bool discards = dropped || (node->type && ty_is_unit(node->type));
        switch (node->kind) {
        case NODE_LOCAL:
        case NODE_GLOBAL:
        case NODE_HOLD:
            break;
        case NODE_BINDER:
            warn_binder(pass, node, pass->matching);
            break;
        case NODE_TYPED:
            /* `name: Type` cannot have been meant as a comparison. */
            if (node->pattern->kind == NODE_BINDER)
                warn_binder(pass, node->pattern, false);
            else
                next = node->pattern;
            break;
        case NODE_DROP:
        case NODE_CONVERT:
            warn_node(pass, node->right, node->kind == NODE_DROP);
            break;
        case NODE_SOME:
            next = node->right ? node->right : node->items;
            break;
        case NODE_BLOCK:
            warn_block(pass, node, discards);
            break;
        case NODE_IF:
        case NODE_MATCH:
        case NODE_TRY:
            warn_branches(pass, node, discards);
            break;
        case NODE_OPTIONAL:
        case NODE_COALESCE:
            warn_node(pass, node->right, discards);
            next = node->left;
            break;
        case NODE_LOGICAL:
            /* `ready && start()` is a way to branch. */
            for (const Node *item = node->items; item; item = item->next)
                warn_node(pass, item, dropped && !item->next);
            break;
        case NODE_LET_TEST:
            pass->matching = node->pattern->kind == NODE_CASE_PATTERN ||
                             node->pattern->kind == NODE_LIST_PATTERN ||
                             node->pattern->kind == NODE_RECORD_PATTERN;
            warn_node(pass, node->pattern, false);
            pass->matching = false;
            next = node->right;
            break;
        case NODE_RECORD_PATTERN:
            /* The matched type says which record is meant, but a reader would miss its import. */
            parser_name(&pass->compiler->source, &pass->compiler->ast, node->type->entity->name)->mentioned |=
                !node->left;
            next = warn_operands(pass, node);
            break;
        case NODE_CLOSURE:
            warn_closure(pass, node->closure);
            break;
        case NODE_LET:
            warn_note_value(node);
            pass->declaring |= node->op == TOKEN_FN;
            next = warn_operands(pass, node);
            break;
        case NODE_ASSIGN:
            if (node->left->kind == NODE_LOCAL)
                node->left->local->stores++;
            next = warn_operands(pass, node);
            break;
        default:
            next = warn_operands(pass, node);
        }
        node = next;
        dropped = false;
    }
}

bool warn_module(Compiler *compiler)
{
    Inspection pass = {.compiler = compiler, .effects = {.compiler = compiler}};
    for (uint32_t i = 0; i < compiler->bodies.count; i++) {
        const Routine *body = compiler->bodies.items[i];
        compiler->generics = body->generics;
        if (body->kind != FUNCTION_CLOSURE)
            warn_node(&pass, body->code, false);
    }
    warn_unused_locals(&pass);
    warn_unused(compiler);
    effect_free(&pass.effects);
    return pass.effects.foreign;
}
