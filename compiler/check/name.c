/* Resolves names and members in expressions, and keeps track of locals and what closures capture. */
#include "compiler/check/bound.h"
#include "compiler/check/check.h"
#include "loader/unit/file.h"

static Local *check_last_local(const Checker *checker)
{
    return checker->locals.count ? checker->locals.items[checker->locals.count - 1] : NULL;
}

Local *check_declare(Checker *checker, Name *name, uint32_t offset, const Ty *type)
{
    Local *local = ARENA_NEW(checker->compiler->arena, Local);
    local->name = name;
    local->type = type;
    local->body = local->captor = checker->frame.body;
    local->shadowed = name->local;
    local->previous = check_last_local(checker);
    local->offset = offset;
    local->operand_depth = checker->operand_depth;
    local->position = checker->locals.count;
    name->local = local;
    VECTOR_PUSH(checker->compiler->arena, checker->locals, local);
    SEE(checker->compiler, SIGHT_LOCAL, offset, .local = local);
    return local;
}

void check_leave(Checker *checker, uint32_t count)
{
    while (checker->locals.count > count) {
        const Local *local = checker->locals.items[--checker->locals.count];
        local->name->local = local->shadowed;
    }
}

/* Each closure between a local and its use must carry it along. */
static void check_use_local(Checker *checker, Node *node, Local *local)
{
    for (Routine *body = checker->frame.body; body != local->captor; body = body->parent) {
        VECTOR_PUSH(checker->compiler->arena, body->captures, local);
        local->captured = true;
    }
    local->captor = checker->frame.body;
    local->mentions++;
    SEE(checker->compiler, SIGHT_LOCAL, node->offset, .local = local);
    if (node->items)
        REPORT(checker->compiler, node->offset, "`%.*s` takes no type arguments", STR_ARG(local->name->text));
    node->kind = NODE_LOCAL;
    node->local = local;
    node->type = local->type;
    if (local->recursive && local->type->kind == TYPE_OPTION) {
        node->left = arena_copy(checker->compiler->arena, node, sizeof *node);
        node->left->next = NULL;
        node->kind = NODE_UNWRAP;
        node->type = local->type->arguments[0];
    }
}

static Entity *check_fail(Checker *checker, Node *node)
{
    node->kind = NODE_NONE;
    node->type = checker->error;
    return NULL;
}

/* The function that the current closure, if any, is inside. */
static const Routine *check_outermost(const Checker *checker)
{
    const Routine *body = checker->frame.body;
    while (body->parent)
        body = body->parent;
    return body;
}

/* A default sees no parameter or field. A parameter's name must not quietly mean something else there. */
static bool check_default_mentions(Checker *checker, const Node *node, const Entity *found)
{
    const Routine *body = check_outermost(checker);
    if (!body->slot || (found && body->entity->kind != ENTITY_FUNCTION))
        return false;
    for (const Formal *slot = body->entity->slots; slot < body->entity->slots + body->entity->slot_count;
         slot++) {
        if (slot != body->slot && str_equal(slot->name, node->name->text) &&
            (!found || found->kind == ENTITY_GLOBAL)) {
            REPORT(checker->compiler, node->offset, "a default cannot mention the %s `%.*s`",
                   body->entity->kind == ENTITY_FUNCTION ? "parameter" : "field", STR_ARG(slot->name));
            return true;
        }
    }
    return false;
}

static void check_report_unknown(Checker *checker, const Node *node)
{
    Compiler *compiler = checker->compiler;
    Str name = node->name->text;
    const Entity *function = check_outermost(checker)->entity;
    const Entity *member =
        function && function->owner ? library_member(compiler, function->owner, name) : NULL;
    if (str_equal(name, STR("self"))) {
        REPORT(compiler, node->offset, "`self` exists only in a method, whose first parameter it is");
    } else if (str_equal(name, STR("_"))) {
        REPORT(compiler, node->offset, "`_` is not a value: it only stands for a binding that is unused");
    } else if (member) {
        REPORT(compiler, node->offset, "unknown name `%.*s`: a member needs its prefix, `%.*s.%.*s`",
               STR_ARG(name),
               STR_ARG(member->method || member->kind == ENTITY_FIELD ? STR("self") : member->owner->name),
               STR_ARG(name));
    } else {
        Suggestion suggestion = {.written = name};
        for (uint32_t i = checker->locals.count; i > 0; i--)
            suggest_offer(&suggestion, checker->locals.items[i - 1]->name->text);
        scope_report_unknown(compiler, "name", &suggestion, node->offset);
    }
}

/* A global is a value at once. What else an entity means depends on its use. */
static Entity *check_found(Checker *checker, Node *node, Entity *entity)
{
    if (entity->kind == ENTITY_BAD)
        return check_fail(checker, node);
    if (entity->kind != ENTITY_GLOBAL)
        return entity;
    if (!entity->type) {
        REPORT(checker->compiler, node->offset, "the type of `%.*s` depends on itself: write it out",
               STR_ARG(entity->name));
        return check_fail(checker, node);
    }
    if (node->items)
        REPORT(checker->compiler, node->offset, "`%.*s` takes no type arguments", STR_ARG(entity->name));
    node->kind = NODE_GLOBAL;
    node->entity = entity;
    node->type = entity->type;
    return NULL;
}

static Entity *check_plain_name(Checker *checker, Node *node)
{
    if (node->name->local) {
        check_use_local(checker, node, node->name->local);
        return NULL;
    }
    checker->compiler->place = node->offset;
    Entity *entity = scope_find(checker->compiler, node->name);
    SEE(checker->compiler, SIGHT_NAME, node->offset, entity, .local = check_last_local(checker));
    if (check_default_mentions(checker, node, entity))
        return check_fail(checker, node);
    if (entity)
        return check_found(checker, node, entity);
    check_report_unknown(checker, node);
    return check_fail(checker, node);
}

Entity *check_owner(const Compiler *compiler, const Ty *type)
{
    return type->kind <= TYPE_OPTION ? compiler->builtins[type->kind] : type->entity;
}

Entity *check_find_member(Checker *checker, const Ty *type, Str name, uint32_t offset)
{
    Compiler *compiler = checker->compiler;
    if (type->kind == TYPE_PARAMETER)
        return bound_member(compiler, type, name, offset);
    Entity *owner = check_owner(compiler, type), *member = NULL;
    if (type->kind == TYPE_LIST && type->arguments[0]->kind == TYPE_FLOAT)
        member = scope_member(compiler, compiler->builtins[BUILTIN_FLOAT_LIST], name, offset);
    return member || !owner ? member : scope_member(compiler, owner, name, offset);
}

static void check_suggest_own_members(Compiler *compiler, Entity *owner, Suggestion *suggestion)
{
    const Nominal *shape = library_complete(compiler, owner);
    for (uint32_t i = 0; i < shape->members.count; i++)
        if (shape->members.items[i]->exported || owner->library == compiler->own)
            suggest_offer(suggestion, shape->members.items[i]->name);
}

static void check_suggest_members(Compiler *compiler, Entity *owner, Suggestion *suggestion)
{
    check_suggest_own_members(compiler, owner, suggestion);
    for (uint32_t i = 0; i < owner->shape->interfaces.count; i++)
        check_suggest_own_members(compiler, owner->shape->interfaces.items[i]->entity, suggestion);
}

bool check_has_length(const Ty *type)
{
    return type->kind == TYPE_STRING || type->kind == TYPE_BYTES || type->kind == TYPE_LIST;
}

/* Whether a checked operand is among what a `?.` skips. */
static bool check_follows_optional(const Node *node)
{
    while (node->left && node->kind != NODE_OPTIONAL)
        node = node->left;
    return node->kind == NODE_LOCAL && !node->local->name;
}

static void check_report_no_member(Checker *checker, const Node *node, const Ty *type)
{
    Compiler *compiler = checker->compiler;
    Str name = node->name->text;
    Suggestion suggestion = {.written = name};
    if (check_has_length(type))
        suggest_offer(&suggestion, STR("len"));
    if (check_owner(compiler, type))
        check_suggest_members(compiler, check_owner(compiler, type), &suggestion);
    for (uint32_t i = 0; type->kind == TYPE_PARAMETER && i < compiler->generics.bound_count; i++)
        if (compiler->generics.bounds[i].position == type->position)
            check_suggest_members(compiler, compiler->generics.bounds[i].interface->entity, &suggestion);
    const char *advice = suggest_text(&suggestion, compiler->arena);
    if (type->kind == TYPE_OPTION && (check_find_member(checker, type->arguments[0], name, node->offset) ||
                                      (check_has_length(type->arguments[0]) && str_equal(name, STR("len")))))
        advice = ": unwrap the option with `!`, `??` or `if let`, or write `?.`";
    else if (check_follows_optional(node->left) &&
             library_member(compiler, compiler->builtins[BUILTIN_OPTION], name))
        advice = ": to call it on the option that `?.` gives, put what is before it in parentheses";
    else if (!*advice && ty_is(type, ENTITY_ENUM))
        advice = ": the fields of a case are read with `match`";
    else if (!*advice && type->kind == TYPE_PARAMETER)
        advice = ": a type parameter has only the methods of its bounds, as in `<T: Shape>`";
    REPORT(compiler, node->offset, "`%s` has no field or method `%.*s`%s", ty_text(compiler, type),
           STR_ARG(name), advice);
}

/* A user cannot make a helper of the standard library public, so it is not spoken of. */
static bool check_is_absent(const Checker *checker, const Entity *member)
{
    return !member || (member->kind == ENTITY_FUNCTION && !member->exported && member->library->unit &&
                       unit_is_standard(member->library->name) && !checker->compiler->options->standard);
}

static bool check_is_private(Checker *checker, const Node *node, const Entity *member)
{
    bool hidden =
        member->kind != ENTITY_BAD && !member->exported && member->library != checker->compiler->own;
    if (hidden)
        REPORT(checker->compiler, node->offset, "`%.*s.%.*s` is private to the module `%.*s`",
               STR_ARG(member->owner->name), STR_ARG(member->name), STR_ARG(member->library->name));
    return hidden || member->kind == ENTITY_BAD;
}

static Entity *check_member_of_value(Checker *checker, Node *node)
{
    Compiler *compiler = checker->compiler;
    const Ty *type = node->left->type;
    Str name = node->name->text;
    if (type == checker->error)
        return check_fail(checker, node);
    if (type == checker->never) {
        REPORT(compiler, node->offset, "what is before the dot never gives a value");
        return check_fail(checker, node);
    }
    if (check_has_length(type) && str_equal(name, STR("len"))) {
        SEE(compiler, SIGHT_MEMBER, node->offset, .type = type);
        node->kind = NODE_LENGTH;
        return compiler->builtins[type->kind];
    }
    Entity *member = check_find_member(checker, type, name, node->offset);
    SEE(compiler, SIGHT_MEMBER, node->offset, member, .type = type);
    if (check_is_absent(checker, member)) {
        check_report_no_member(checker, node, type);
        return check_fail(checker, node);
    }
    if (check_is_private(checker, node, member))
        return check_fail(checker, node);
    if (member->method)
        return member;
    if (member->kind != ENTITY_FIELD) {
        REPORT(compiler, node->offset, "`%.*s` is not a method: write `%.*s.%.*s`", STR_ARG(name),
               STR_ARG(member->owner->name), STR_ARG(name));
        return check_fail(checker, node);
    }
    if (node->items)
        REPORT(compiler, node->offset, "the field `%.*s` takes no type arguments", STR_ARG(name));
    node->kind = NODE_FIELD;
    node->entity = member;
    node->type = ty_substitute(compiler, member->type, type->arguments);
    return NULL;
}

static Entity *check_member_of_type(Checker *checker, Node *node, Entity *owner)
{
    Compiler *compiler = checker->compiler;
    Str name = node->name->text;
    Entity *member = scope_member(compiler, owner, name, node->offset);
    SEE(compiler, SIGHT_PART, node->offset, member, .owner = owner);
    if (check_is_absent(checker, member)) {
        Suggestion suggestion = {.written = name};
        check_suggest_members(compiler, owner, &suggestion);
        REPORT(compiler, node->offset, "`%.*s` has no %s `%.*s`%s", STR_ARG(owner->name),
               owner->kind == ENTITY_ENUM ? "case or function" : "function", STR_ARG(name),
               suggest_text(&suggestion, compiler->arena));
        return check_fail(checker, node);
    }
    if (check_is_private(checker, node, member))
        return check_fail(checker, node);
    if (member->method || member->kind == ENTITY_FIELD) {
        REPORT(compiler, node->offset, "`%.*s` is a %s, so it needs a value of `%.*s` before the dot%s",
               STR_ARG(name), member->method ? "method" : "field", STR_ARG(owner->name),
               member->method ? "; a method is not a value" : "");
        return check_fail(checker, node);
    }
    return member;
}

Entity *check_path(Checker *checker, Node *node)
{
    if (node->kind == NODE_NAME)
        return check_plain_name(checker, node);
    Node *left = node->left;
    if (left->kind != NODE_NAME && left->kind != NODE_MEMBER) {
        check_expression(checker, left, checker->any);
        return check_member_of_value(checker, node);
    }
    Entity *entity = check_path(checker, left);
    if (entity && left->kind != NODE_LENGTH && (entity->kind == ENTITY_MODULE || entity->shape)) {
        left->kind = NODE_NAMESPACE;
        left->entity = entity;
        if (entity->shape)
            return check_member_of_type(checker, node, entity);
        if (left->items)
            REPORT(checker->compiler, left->offset, "a module takes no type arguments");
        return check_found(
            checker, node,
            library_require(checker->compiler, entity->library, node->name->text, node->offset));
    }
    if (entity)
        left->type = check_hold(checker, left, entity, checker->any);
    return check_member_of_value(checker, node);
}

const Ty *check_name(Checker *checker, Node *node, const Ty *expected)
{
    Entity *entity = check_path(checker, node);
    if (node->type == checker->error && !node->left)
        SEE(checker->compiler, SIGHT_EXPECTED, node->offset, .type = expected);
    return entity ? check_hold(checker, node, entity, expected) : node->type;
}
