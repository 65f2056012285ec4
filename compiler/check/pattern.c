/* Checks patterns against the type of what they match, and declares the names that they bind. */
#include "compiler/check/check.h"

typedef struct {
    Checker *checker;
    PatternUse use;
    uint32_t first; /* the first of the locals that this pattern declares */
} PatternScope;

static void check_part(const PatternScope *binding, Node *pattern, const Ty *type);

const Ty *check_annotation(Checker *checker, const Node *pattern)
{
    if (pattern->kind == NODE_TYPED)
        return scope_type(checker->compiler, pattern->right, false);
    if (pattern->kind != NODE_TUPLE_PATTERN)
        return checker->any;
    for (const Node *item = pattern->items; item; item = item->next)
        ty_push(checker->compiler, check_annotation(checker, item));
    checker->compiler->place = pattern->offset;
    return ty_pop(checker->compiler, TYPE_TUPLE, NULL, node_count(pattern->items));
}

/* Goes on with the parts of a pattern that was reported, so that their names are not unknown. */
static void check_give_up(const PatternScope *binding, Node *pattern)
{
    pattern->type = binding->checker->error;
    for (Node *item = pattern->items; item; item = item->next)
        check_part(binding, item->kind == NODE_LABELLED ? item->right : item, pattern->type);
}

/* Reports a pattern that some values do not match, where there is nothing else to try. */
static void check_may_fail(const PatternScope *binding, const Node *pattern)
{
    if (binding->use <= PATTERN_VAR && pattern->type->kind != TY_ERROR)
        REPORT(binding->checker->compiler, pattern->offset,
               "this pattern does not match every `%s`, so it needs an `if let` or a `match`",
               ty_text(binding->checker->compiler, pattern->type));
}

static void check_binder(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Checker *checker = binding->checker;
    Name *name = pattern->name;
    if (name->local && name->local->position >= binding->first)
        REPORT(checker->compiler, pattern->offset, "`%.*s` is bound twice", STR_ARG(name->text));
    pattern->local = check_declare(checker, name, pattern->offset, type);
    if (binding->use >= PATTERN_CONDITION)
        SEE(checker->compiler, SIGHT_EXPECTED, pattern->offset, .type = type);
    pattern->local->variable = binding->use == PATTERN_VAR;
}

static void check_typed(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Compiler *compiler = binding->checker->compiler;
    const Ty *written = scope_type(compiler, pattern->right, false);
    uint32_t offset = pattern->right->offset;
    /* An interface that the subject's own lists needs no test, only a conversion. */
    bool certain =
        binding->use == PATTERN_TEST && ty_is(type, ENTITY_INTERFACE) && ty_converts(compiler, type, written);
    if (written != type && !certain && written->kind != TY_ERROR && type->kind != TY_ERROR) {
        pattern->flags |= NODE_TESTS;
        if (binding->use != PATTERN_TEST)
            REPORT(compiler, offset, "expected `%s`, found `%s`", ty_text(compiler, written),
                   ty_text(compiler, type));
        else if (!ty_is(type, ENTITY_INTERFACE))
            REPORT(compiler, offset, "a type test needs an interface value, not `%s`",
                   ty_text(compiler, type));
        else if (written->kind != TYPE_NAMED)
            REPORT(compiler, offset, "a type test names a record, an enum or an interface, not `%s`",
                   ty_text(compiler, written));
        else if (!ty_is(written, ENTITY_INTERFACE) && !ty_converts(compiler, written, type))
            REPORT(compiler, offset, "`%s` does not implement `%s`, so this never matches",
                   ty_text(compiler, written), ty_text(compiler, type));
    }
    check_part(binding, pattern->pattern, written);
}

static void check_tuple_pattern(const PatternScope *binding, Node *pattern, const Ty *type)
{
    uint32_t count = node_count(pattern->items), position = 0;
    if (type->kind != TYPE_TUPLE || type->count != count) {
        if (type->kind != TY_ERROR)
            REPORT(binding->checker->compiler, pattern->offset,
                   "expected `%s`, found a pattern for a tuple of %u items",
                   ty_text(binding->checker->compiler, type), (unsigned)count);
        check_give_up(binding, pattern);
        return;
    }
    for (Node *item = pattern->items; item; item = item->next) {
        item->field = position;
        check_part(binding, item, type->arguments[position++]);
    }
}

/* `Some(p)` keeps `p` as its one item, and `Some` alone has none. */
static void check_option_pattern(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Compiler *compiler = binding->checker->compiler;
    bool some = str_equal(pattern->name->text, STR("Some"));
    if (!some && !str_equal(pattern->name->text, STR("None"))) {
        REPORT(compiler, pattern->offset, "`%s` has no case `%.*s`: an option is `Some(…)` or `None`",
               ty_text(compiler, type), STR_ARG(pattern->name->text));
        check_give_up(binding, pattern);
    } else if (node_count(pattern->items) > some ||
               (pattern->items && pattern->items->kind == NODE_LABELLED)) {
        REPORT(compiler, pattern->offset, "%s",
               some ? "`Some` takes one pattern, without a name" : "`None` has no fields");
        check_give_up(binding, pattern);
    } else {
        pattern->kind = some ? NODE_SOME : NODE_NONE;
        check_may_fail(binding, pattern);
        if (pattern->items)
            check_part(binding, pattern->items, type->arguments[0]);
    }
}

static void check_report_no_case(Compiler *compiler, const Node *pattern, const Ty *type)
{
    Str name = pattern->name->text;
    const char *advice = "";
    if (ty_is(type, ENTITY_ENUM)) {
        Suggestion suggestion = {.written = name};
        for (uint32_t i = 0; i < type->entity->shape->case_count; i++)
            suggest_offer(&suggestion, type->entity->shape->members.items[i]->name);
        advice = suggest_text(&suggestion, compiler->arena);
    } else if (ty_is(type, ENTITY_RECORD)) {
        advice = str_format(compiler->arena, ": it is a record, whose pattern is `%.*s(…)`",
                            STR_ARG(type->entity->name))
                     .bytes;
    } else if (ty_is(type, ENTITY_INTERFACE)) {
        advice = str_format(compiler->arena, ": to test for a type, write `x: %.*s`", STR_ARG(name)).bytes;
    } else {
        advice = ": it is not an enum, and only a lower-case name binds";
    }
    REPORT(compiler, pattern->offset, "`%s` has no case `%.*s`%s", ty_text(compiler, type), STR_ARG(name),
           advice);
}

/* The scope of the patterns inside a list, a record or a case. */
static PatternScope check_inner_scope(const PatternScope *binding)
{
    PatternScope inner = *binding;
    inner.use = binding->use == PATTERN_CONDITION ? PATTERN_TEST : binding->use;
    return inner;
}

/* The record of `module.Name(…)`, if that is what is matched. */
static Entity *check_qualified_record(Compiler *compiler, const Node *pattern, const Ty *type)
{
    const Entity *module = scope_find(compiler, pattern->left->name);
    SEE(compiler, SIGHT_TYPE, pattern->left->offset, pattern->left->name->entity);
    Entity *entity = NULL;
    if (!ty_is(type, ENTITY_RECORD))
        REPORT(compiler, pattern->left->offset, "%s",
               ty_is(type, ENTITY_INTERFACE)
                   ? "this is an interface value: to test for a type, write `x: module.Type`"
                   : "a case in a pattern is unqualified: write its name alone, without its enum or module");
    else if (module && module->kind == ENTITY_MODULE)
        entity = library_require(compiler, module->library, pattern->name->text, pattern->offset);
    else if (!module || module->kind != ENTITY_BAD)
        REPORT(compiler, pattern->left->offset, "`%.*s` is not a module", STR_ARG(pattern->left->name->text));
    if (entity && entity != type->entity && entity->kind != ENTITY_BAD)
        REPORT(compiler, pattern->offset, "expected `%s`, found a pattern for `%.*s.%.*s`",
               ty_text(compiler, type), STR_ARG(pattern->left->name->text), STR_ARG(pattern->name->text));
    return entity == type->entity ? entity : NULL;
}

/* The case or record that a pattern names. The type that is matched decides which, not the scope. */
static Entity *check_constructor(Compiler *compiler, const Node *pattern, const Ty *type)
{
    compiler->place = pattern->offset;
    if (type->kind == TY_ERROR)
        return NULL;
    if (pattern->left)
        return check_qualified_record(compiler, pattern, type);
    if (ty_is(type, ENTITY_RECORD) && str_equal(type->entity->name, pattern->name->text))
        return type->entity;
    Entity *entity =
        ty_is(type, ENTITY_ENUM) ? library_member(compiler, type->entity, pattern->name->text) : NULL;
    if (entity && entity->kind == ENTITY_CASE)
        return entity;
    if (str_equal(pattern->name->text, STR("Some")))
        REPORT(compiler, pattern->offset, "`%s` has no case `Some`: it is not an option",
               ty_text(compiler, type));
    else
        check_report_no_case(compiler, pattern, type);
    return NULL;
}

static void check_case_pattern(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Compiler *compiler = binding->checker->compiler;
    Entity *entity = check_constructor(compiler, pattern, type);
    if (entity)
        SEE(compiler, SIGHT_ENTITY, pattern->offset, entity);
    if (entity && entity->kind == ENTITY_RECORD)
        library_complete(compiler, entity);
    if (!entity || !check_labels(binding->checker, pattern->items, entity, 0)) {
        check_give_up(binding, pattern);
        return;
    }
    if (entity->kind == ENTITY_RECORD)
        pattern->kind = NODE_RECORD_PATTERN;
    else
        check_may_fail(binding, pattern);
    pattern->entity = entity;
    PatternScope inner = check_inner_scope(binding);
    for (Node *item = pattern->items; item; item = item->next)
        check_part(&inner, item, ty_substitute(compiler, entity->slots[item->field].type, type->arguments));
}

static void check_list_pattern(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Compiler *compiler = binding->checker->compiler;
    if (type->kind != TYPE_LIST) {
        if (type->kind != TY_ERROR)
            REPORT(compiler, pattern->offset, "expected `%s`, found a pattern for a list%s",
                   ty_text(compiler, type), type->kind == TYPE_OPTION ? ": put it inside `Some(…)`" : "");
        check_give_up(binding, pattern);
        return;
    }
    if (!pattern->items || pattern->items->next || pattern->items->kind != NODE_REST_PATTERN)
        check_may_fail(binding, pattern);
    PatternScope inner = check_inner_scope(binding);
    for (Node *item = pattern->items; item; item = item->next)
        check_part(&inner, item, item->kind == NODE_REST_PATTERN ? type : type->arguments[0]);
}

/* Points the binders of a later alternative at the locals of the first, which are those in scope from `first`
 * on. Returns how many it met. */
static uint32_t check_rebind(Checker *checker, Node *pattern, uint32_t first)
{
    if (pattern->kind == NODE_TYPED)
        return check_rebind(checker, pattern->pattern, first);
    if (pattern->kind == NODE_LABELLED)
        return check_rebind(checker, pattern->right, first);
    if (pattern->kind != NODE_BINDER) {
        uint32_t count = 0;
        for (Node *item = pattern->items; item; item = item->next)
            count += check_rebind(checker, item, first);
        return count;
    }
    Local *own = pattern->local;
    Local *shared = own->name->local;
    bool counts = !(pattern->flags & NODE_REBINDS);
    if (!shared || shared->position < first) {
        REPORT(checker->compiler, pattern->offset,
               "both sides of `|` must bind the same names, and only this one binds `%.*s`",
               STR_ARG(own->name->text));
        return counts;
    }
    if (shared->type != own->type && shared->type != checker->error && own->type != checker->error)
        REPORT(checker->compiler, pattern->offset, "`%.*s` has the type `%s` here, but `%s` before the `|`",
               STR_ARG(own->name->text), ty_text(checker->compiler, own->type),
               ty_text(checker->compiler, shared->type));
    shared->rebound = true;
    own->offset = shared->offset;
    pattern->local = shared;
    pattern->flags |= NODE_REBINDS;
    return counts;
}

static void check_alternatives(const PatternScope *binding, Node *pattern, const Ty *type)
{
    Checker *checker = binding->checker;
    uint32_t first = checker->locals.count;
    check_part(binding, pattern->items, type);
    PatternScope later = {checker, binding->use, checker->locals.count};
    for (Node *item = pattern->items->next; item; item = item->next) {
        check_part(&later, item, type);
        check_leave(checker, later.first);
        if (check_rebind(checker, item, first) < later.first - first)
            REPORT(checker->compiler, item->offset,
                   "both sides of `|` must bind the same names, and this one binds fewer");
    }
}

static void check_constant(Checker *checker, Node *pattern, const Ty *type)
{
    if (check_expression(checker, pattern, type) != type) {
        check_mismatch(checker, pattern, type);
        pattern->type = checker->error;
    }
}

static void check_range(Checker *checker, Node *pattern, const Ty *type)
{
    Node *low = pattern->left, *high = pattern->right;
    if (low->kind != NODE_INT || high->kind != NODE_INT)
        REPORT(checker->compiler, pattern->offset, "a range in a pattern takes ints or characters");
    else if (low->number > high->number || (low->number == high->number && pattern->op == TOKEN_RANGE))
        REPORT(checker->compiler, pattern->offset, "this range is empty, so it never matches");
    else
        check_constant(checker, low, type);
    high->type = low->type;
}

static void check_part(const PatternScope *binding, Node *pattern, const Ty *type)
{
    pattern->type = type;
    switch (pattern->kind) {
    case NODE_WILDCARD:
        break;
    case NODE_BINDER:
        check_binder(binding, pattern, type);
        break;
    case NODE_TYPED:
        check_typed(binding, pattern, type);
        break;
    case NODE_TUPLE_PATTERN:
        check_tuple_pattern(binding, pattern, type);
        break;
    case NODE_CASE_PATTERN:
        if (type->kind == TYPE_OPTION && !pattern->left)
            check_option_pattern(binding, pattern, type);
        else
            check_case_pattern(binding, pattern, type);
        break;
    case NODE_LIST_PATTERN:
        check_list_pattern(binding, pattern, type);
        break;
    case NODE_REST_PATTERN:
        if (pattern->items)
            check_part(binding, pattern->items, type);
        break;
    case NODE_OR_PATTERN:
        check_may_fail(binding, pattern);
        check_alternatives(binding, pattern, type);
        break;
    case NODE_RANGE:
        check_range(binding->checker, pattern, type);
        check_may_fail(binding, pattern);
        break;
    default:
        check_constant(binding->checker, pattern, type);
        check_may_fail(binding, pattern);
    }
}

void check_pattern(Checker *checker, Node *pattern, const Ty *type, PatternUse use, uint32_t first)
{
    check_part(&(PatternScope){checker, use, first}, pattern, type);
}
