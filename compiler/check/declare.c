/* Declares a module's names in one pass and works out their signatures in another, so order never matters. */
#include "compiler/check/declare.h"

#include "compiler/check/bound.h"
#include "compiler/check/scope.h"
#include "compiler/check/ty.h"

Routine *declare_body(Compiler *compiler, FunctionKind kind, Str name, uint32_t offset)
{
    Routine *body = ARENA_NEW(compiler->arena, Routine);
    *body = (Routine){.kind = (uint8_t)kind,
                      .index = compiler->bodies.count,
                      .offset = offset,
                      .name = name,
                      .generics = compiler->generics,
                      .result = compiler->simple[TYPE_TUPLE]};
    VECTOR_PUSH(compiler->arena, compiler->bodies, body);
    return body;
}

static uint32_t declare_count(const Item *list, ItemKind kind)
{
    uint32_t count = 0;
    for (; list; list = list->next)
        count += list->kind == kind;
    return count;
}

static Entity *declare_entity(Compiler *compiler, EntityKind kind, Item *item, const Entity *owner)
{
    Entity *entity = library_new_entity(compiler, kind, compiler->own, item->name->text);
    entity->item = item;
    entity->exported = owner ? owner->exported && !(item->flags & ITEM_PRIVATE) : item->flags & ITEM_PUB;
    entity->variable = item->flags & ITEM_VAR;
    if (owner)
        entity->generics = owner->generics;
    return entity;
}

/* Adds an entity's own type parameters to its owner's, which it has already. */
static void declare_generics(Compiler *compiler, Entity *entity)
{
    const Item *item = entity->item->generics;
    TyGenerics *generics = &entity->generics;
    if (!item)
        return;
    Str *names =
        ARENA_ARRAY(compiler->arena, Str, generics->count + declare_count(item, ITEM_TYPE_PARAMETER));
    for (uint32_t i = 0; i < generics->count; i++)
        names[i] = generics->names[i];
    generics->names = names;
    for (; item && generics->count < LIMIT_TYPE_PARAMETERS; item = item->next) {
        for (uint32_t i = 0; i < generics->count; i++)
            if (str_equal(names[i], item->name->text))
                REPORT(compiler, item->offset, "the type parameter `%.*s` is already declared",
                       STR_ARG(names[i]));
        for (const Node *bound = item->type; bound; bound = bound->next)
            generics->ordered |= (uint32_t)scope_is_ord(bound) << generics->count;
        names[generics->count++] = item->name->text;
    }
    if (item)
        REPORT(compiler, item->offset, "too many type parameters: the limit is %d", LIMIT_TYPE_PARAMETERS);
}

bool declare_has_slot(const Entity *entity, Str name)
{
    for (uint32_t i = 0; i < entity->slot_count; i++)
        if (str_equal(entity->slots[i].name, name))
            return true;
    return false;
}

static void declare_slot(Compiler *compiler, Entity *entity, const Item *item, const Ty *type)
{
    Str name = item->name->text;
    if (str_equal(name, STR("_"))) {
        if (entity->kind != ENTITY_FUNCTION)
            REPORT(compiler, item->offset, "`_` cannot name a field");
        else if (entity->exported)
            REPORT(compiler, item->offset,
                   "`_` cannot stand in a public signature: callers link to a parameter by its name");
        name = str_format(compiler->arena, "_%u_", (unsigned)entity->slot_count);
    }
    if (declare_has_slot(entity, name))
        REPORT(compiler, item->offset, "the %s `%.*s` is already declared",
               entity->kind == ENTITY_FUNCTION ? "parameter" : "field", STR_ARG(name));
    Formal *slot = &entity->slots[entity->slot_count++];
    *slot = (Formal){.name = name,
                     .type = type,
                     .variable = item->flags & ITEM_VAR,
                     .hidden = item->flags & ITEM_PRIVATE,
                     .has_default = item->value != NULL,
                     .item = item};
    if (item->value) {
        Str label = str_format(compiler->arena, "%.*s.%.*s", STR_ARG(entity->name), STR_ARG(name));
        slot->fallback = declare_body(compiler, FUNCTION_DEFAULT, label, item->offset);
        slot->fallback->entity = entity;
        slot->fallback->slot = slot;
        slot->fallback->result = type;
        slot->fallback->code = item->value;
    }
}

/* Makes room for an entity's parameters or fields. False if there are too many. */
static bool declare_reserve_slots(Compiler *compiler, Entity *entity, uint32_t limit, const char *what)
{
    uint32_t count = declare_count(entity->item->members, ITEM_FIELD);
    if (count > limit) {
        REPORT(compiler, entity->item->offset, "too many %s: the limit is %u", what, (unsigned)limit);
        return false;
    }
    entity->slots = ARENA_ARRAY(compiler->arena, Formal, count);
    return true;
}

static const Ty *declare_self(Compiler *compiler, Entity *function, const Item *parameter)
{
    const Entity *owner = function->owner;
    if (!owner || function->slot_count) {
        REPORT(compiler, parameter->offset,
               "`self` can only be the first parameter of a method, in a type's body");
        return compiler->simple[TY_ERROR];
    }
    function->method = true;
    if (owner->kind == ENTITY_BUILTIN && parameter->type)
        return scope_type(compiler, parameter->type, function->exported);
    if (parameter->type || !owner->type)
        REPORT(compiler, parameter->offset, "`self` %s", owner->type ? "takes no type" : "needs a type here");
    return owner->type ? owner->type : compiler->simple[TY_ERROR];
}

static void declare_signature(Compiler *compiler, Entity *function, Routine *body)
{
    const Item *item = function->item;
    Text signature = {.allocator = compiler->arena->allocator};
    if (item->library) {
        function->type = declare_c_result(compiler, item, &signature);
    } else {
        function->type = item->type ? scope_result_type(compiler, item->type, function->exported)
                                    : compiler->simple[TYPE_TUPLE];
    }
    bool fits = declare_reserve_slots(compiler, function, LIMIT_PARAMETERS, "parameters");
    for (const Item *parameter = item->members; fits && parameter; parameter = parameter->next) {
        const Ty *type;
        if (str_equal(parameter->name->text, STR("self")))
            type = declare_self(compiler, function, parameter);
        else if (item->library)
            type = declare_c_parameter(compiler, item, parameter, &signature);
        else
            type = scope_type(compiler, parameter->type, function->exported);
        if (parameter->value && function->owner && function->owner->kind == ENTITY_INTERFACE)
            REPORT(compiler, parameter->value->offset,
                   "the parameters of an interface's method have no defaults");
        declare_slot(compiler, function, parameter, type);
    }
    if (item->library)
        body->c_signature = str_format(compiler->arena, "%s)", signature.bytes);
    text_free(&signature);
    body->result = function->type;
    body->code = fits ? item->value : NULL;
}

static void declare_check_function(Compiler *compiler, const Entity *function)
{
    const Item *item = function->item;
    const Entity *owner = function->owner;
    if (owner && owner->kind == ENTITY_INTERFACE && !function->method)
        REPORT(compiler, item->offset, "an interface holds only methods: the first parameter must be `self`");
    if (owner && owner->kind == ENTITY_INTERFACE && item->generics)
        REPORT(compiler, item->generics->offset, "an interface's method cannot have type parameters");
    if ((item->flags & ITEM_EXTERN) && item->generics && (item->library || !compiler->options->standard))
        REPORT(compiler, item->generics->offset,
               "an `extern fn` cannot be generic: it takes no type parameters");
    if (item->library &&
        (!item->library->text->size || memchr(item->library->text->bytes, 0, item->library->text->size)))
        REPORT(compiler, item->library->offset, "this is not the name of a C library");
    if (!owner && str_equal(function->name, STR("main")) &&
        (item->members || item->generics || !item->value ||
         !(ty_is_unit(function->type) || function->type->kind == TYPE_INT ||
           function->type->kind == TY_ERROR)))
        REPORT(compiler, item->offset, "the entry must be `fn main()` or `fn main() -> int`%s",
               item->members ? ": `os.args()` has the arguments" : "");
}

static void declare_function(Compiler *compiler, Entity *function)
{
    const Item *item = function->item;
    declare_generics(compiler, function);
    bound_declare(compiler, function);
    bound_check_declared(compiler, function);
    function->abstract = !item->value && !(item->flags & ITEM_EXTERN);
    FunctionKind kind = item->library        ? FUNCTION_C
                        : function->abstract ? FUNCTION_ABSTRACT
                        : item->value        ? FUNCTION_PLAIN
                                             : FUNCTION_HOST;
    Str name = function->name;
    if (function->owner)
        name = str_format(compiler->arena, "%.*s.%.*s", STR_ARG(function->owner->name), STR_ARG(name));
    Routine *body = declare_body(compiler, kind, name, item->offset);
    body->entity = function;
    function->index = body->index;
    declare_signature(compiler, function, body);
    declare_check_function(compiler, function);
}

static void declare_add_member(Compiler *compiler, Entity *type, Entity *member)
{
    if (!library_add_member(compiler, type, member))
        REPORT(compiler, member->item->offset, "`%.*s` is already declared in `%.*s`", STR_ARG(member->name),
               STR_ARG(type->name));
}

static void declare_fields(Compiler *compiler, Entity *entity)
{
    if (!declare_reserve_slots(compiler, entity, LIMIT_FIELDS, "fields"))
        return;
    for (Item *item = entity->item->members; item; item = item->next) {
        if (item->kind != ITEM_FIELD)
            continue;
        const Ty *type = scope_type(compiler, item->type, entity->exported && !(item->flags & ITEM_PRIVATE));
        declare_slot(compiler, entity, item, type);
        if (entity->kind == ENTITY_RECORD) {
            Entity *field = declare_entity(compiler, ENTITY_FIELD, item, entity);
            field->type = type;
            declare_add_member(compiler, entity, field);
        }
    }
}

static void declare_case(Compiler *compiler, Entity *type, Item *item)
{
    Entity *entity = declare_entity(compiler, ENTITY_CASE, item, type);
    entity->type = type->type;
    entity->index = type->shape->case_count;
    if (entity->index == LIMIT_CASES)
        REPORT(compiler, item->offset, "too many cases: the limit is %d", LIMIT_CASES);
    declare_add_member(compiler, type, entity);
    type->shape->case_count = type->shape->members.count;
    declare_fields(compiler, entity);
}

static void declare_members(Compiler *compiler, Entity *type)
{
    compiler->generics = type->generics;
    bound_check_declared(compiler, type);
    if (type->kind == ENTITY_RECORD)
        declare_fields(compiler, type);
    for (Item *item = type->item->members; item; item = item->next) {
        if (item->kind == ITEM_CASE) {
            declare_case(compiler, type, item);
        } else if (item->kind == ITEM_FUNCTION) {
            Entity *function = declare_entity(compiler, ENTITY_FUNCTION, item, type);
            if (item->path.size)
                REPORT(compiler, item->offset, "a function in a type's body takes no prefix");
            declare_add_member(compiler, type, function);
            declare_function(compiler, function);
        }
    }
}

static Entity *declare_function_name(Compiler *compiler, Item *item)
{
    Entity *function = declare_entity(compiler, ENTITY_FUNCTION, item, NULL);
    for (uint32_t i = 0; i < BUILTIN_COUNT && compiler->own == compiler->core; i++)
        if (str_equal(item->path, compiler->builtins[i]->name))
            declare_add_member(compiler, compiler->builtins[i], function);
    if (!item->path.size)
        scope_add(compiler, item->name, function, item->offset);
    else if (!function->owner)
        REPORT(compiler, item->offset, "a method is declared in the body of its type");
    return function;
}

static void declare_global_names(Compiler *compiler, Item *item, const Node *pattern)
{
    if (pattern->kind == NODE_LABELLED)
        pattern = pattern->right;
    if (pattern->kind == NODE_TYPED)
        pattern = pattern->pattern;
    if (pattern->kind == NODE_BINDER) {
        item->name = pattern->name;
        Entity *global = declare_entity(compiler, ENTITY_GLOBAL, item, NULL);
        global->index = compiler->globals.count;
        VECTOR_PUSH(compiler->arena, compiler->globals, global);
        scope_add(compiler, pattern->name, global, pattern->offset);
    }
    for (const Node *part = pattern->items; part; part = part->next)
        declare_global_names(compiler, item, part);
}

/* Gives their types to the globals that have written ones. `type` is what an enclosing pattern says, or NULL.
 */
static void declare_global_types(Compiler *compiler, const Item *item, const Node *pattern, const Ty *type)
{
    if (pattern->kind == NODE_LABELLED)
        pattern = pattern->right;
    if (pattern->kind == NODE_TYPED) {
        type = scope_type(compiler, pattern->right, item->flags & ITEM_PUB);
        pattern = pattern->pattern;
    }
    if (pattern->kind == NODE_BINDER && pattern->name->entity->item == item) {
        pattern->name->entity->type = type;
        if (!type && (item->flags & ITEM_PUB))
            REPORT(compiler, pattern->offset, "a `pub` value needs a written type: `%.*s: Type = …`",
                   STR_ARG(pattern->name->text));
    }
    if (pattern->kind != NODE_TUPLE_PATTERN)
        type = NULL;
    bool fits = type && type->kind == TYPE_TUPLE && type->count == node_count(pattern->items);
    uint32_t position = 0;
    for (const Node *part = pattern->items; part; part = part->next)
        declare_global_types(compiler, item, part,
                             fits   ? type->arguments[position++]
                             : type ? compiler->simple[TY_ERROR]
                                    : NULL);
}

static void declare_type_head(Compiler *compiler, Entity *type)
{
    declare_generics(compiler, type);
    type->type = ty_of_declaration(compiler, type);
    type->shape->open = type->item->flags & ITEM_OPEN;
    for (const Node *listed = type->item->type; listed; listed = listed->next)
        type->shape->ordered |= scope_is_ord(listed);
}

/* Bounds and lists of interfaces may name any type, so no type argument is held to a bound until all are
 * known. */
static void declare_relations(Compiler *compiler)
{
    compiler->bounds_wait = true;
    for (uint32_t i = 0; i < compiler->declarations.count; i++) {
        bound_declare(compiler, compiler->declarations.items[i]);
        declare_interfaces(compiler, compiler->declarations.items[i]);
    }
    for (uint32_t i = 0; i < compiler->declarations.count; i++)
        declare_implied_interfaces(compiler, compiler->declarations.items[i]);
    compiler->bounds_wait = false;
}

void declare_module(Compiler *compiler)
{
    VECTOR(Entity *) functions = {0};
    for (const Item *item = compiler->ast.items; item; item = item->next)
        if (item->kind == ITEM_IMPORT)
            declare_import(compiler, item);
    for (Item *item = compiler->ast.items; item; item = item->next) {
        if (item->kind == ITEM_FUNCTION) {
            VECTOR_PUSH(compiler->arena, functions, declare_function_name(compiler, item));
        } else if (item->kind == ITEM_GLOBAL) {
            declare_global_names(compiler, item, item->value->pattern);
        } else if (item->kind >= ITEM_RECORD && item->kind <= ITEM_INTERFACE) {
            Entity *type = declare_entity(compiler, ENTITY_RECORD + (item->kind - ITEM_RECORD), item, NULL);
            type->index = compiler->declarations.count;
            VECTOR_PUSH(compiler->arena, compiler->declarations, type);
            scope_add(compiler, item->name, type, item->offset);
        }
    }

    for (uint32_t i = 0; i < compiler->declarations.count; i++)
        declare_type_head(compiler, compiler->declarations.items[i]);
    declare_relations(compiler);
    for (uint32_t i = 0; i < compiler->declarations.count; i++)
        declare_members(compiler, compiler->declarations.items[i]);
    declare_c_fields(compiler);
    for (uint32_t i = 0; i < functions.count; i++)
        declare_function(compiler, functions.items[i]);
    for (uint32_t i = 0; i < compiler->declarations.count; i++)
        declare_check_implementations(compiler, compiler->declarations.items[i]);

    compiler->generics = (TyGenerics){0};
    for (const Item *item = compiler->ast.items; item; item = item->next) {
        if (item->kind == ITEM_TEST && compiler->options->tests)
            declare_body(compiler, FUNCTION_TEST, item->path, item->offset)->code = item->value;
        if (item->kind != ITEM_GLOBAL)
            continue;
        declare_global_types(compiler, item, item->value->pattern, NULL);
        if (!compiler->initialiser)
            compiler->initialiser = declare_body(compiler, FUNCTION_INIT, STR("<init>"), item->offset);
    }
}
