/* Looks up top-level names and members, and resolves written types. */
#include "compiler/check/scope.h"

#include "compiler/check/declare.h"
#include "compiler/check/ty.h"
#include "loader/unit/file.h"

static bool scope_is_visible_builtin(const Compiler *compiler, uint32_t builtin)
{
    return builtin <= BUILTIN_LIST || (builtin == BUILTIN_OP && compiler->own == compiler->core);
}

static Entity *scope_find_always(Compiler *compiler, Str name)
{
    for (uint32_t i = 0; i < BUILTIN_COUNT; i++)
        if (scope_is_visible_builtin(compiler, i) && str_equal(compiler->builtins[i]->name, name))
            return compiler->builtins[i];
    if (str_equal(name, STR("Some")) || str_equal(name, STR("None")))
        return library_new_entity(compiler, name.bytes[0] == 'S' ? ENTITY_SOME : ENTITY_NONE, compiler->core,
                                  name);
    return str_equal(name, STR("Cell")) ? NULL : library_find(compiler, compiler->core, name);
}

void scope_see(Compiler *compiler, Sight sight)
{
    sight.generics = compiler->generics;
    VECTOR_PUSH(compiler->arena, compiler->sights, sight);
}

static Entity *scope_mention(Compiler *compiler, Entity *entity)
{
    if (entity && entity->item && !entity->exported && entity->kind != ENTITY_FIELD)
        VECTOR_PUSH(compiler->arena, compiler->mentions, (Mention){entity, compiler->place});
    return entity;
}

/* Every declaration is added before the first search, so what is found may be kept in the name. */
Entity *scope_find(Compiler *compiler, Name *name)
{
    if (!name->entity)
        name->entity = scope_find_always(compiler, name->text);
    name->mentioned = true;
    return scope_mention(compiler, name->entity);
}

void scope_add(Compiler *compiler, Name *name, Entity *entity, uint32_t offset)
{
    const Entity *other = name->entity;
    if (other == entity || (other && other->kind == ENTITY_MODULE && entity->kind == ENTITY_MODULE &&
                            other->library == entity->library))
        return;
    if (other && other->item)
        REPORT(compiler, offset, "`%.*s` is already declared, on line %u", STR_ARG(name->text),
               (unsigned)source_line(&compiler->source, other->item->offset));
    else if (other)
        REPORT(compiler, offset, "`%.*s` is already declared, by an import of `%.*s`", STR_ARG(name->text),
               STR_ARG(other->library->name));
    else if (str_equal(name->text, STR("_")))
        REPORT(compiler, offset, "`_` cannot name a declaration");
    if (other)
        return;
    name->entity = entity;
    VECTOR_PUSH(compiler->arena, compiler->scope, entity);
    if (entity->library == compiler->own && compiler->own == compiler->core)
        table_set(&compiler->own->entities, compiler->arena, name->text, entity);
}

/* What to write for a name that other languages have, or that needs an import or a prefix. */
static const char *scope_advice(Compiler *compiler, Str name)
{
    static const char *const habits[][2] = {
        {"null", "an absent value is `None`"},
        {"nil", "an absent value is `None`"},
        {"this", "a method's receiver is `self`"},
        {"Self", "write the type's own name"},
        {"Option", "an option's type is written `T?`"},
        {"void", "leave out the `->`, or write `()`"},
        {"never", "only the result of a function can be `never`"},
        {"double", "`float` has 64 bits"},
        {"char", "a character is an `int`"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (str_equal(name, str_from(habits[i][0])))
            return habits[i][1];
    for (uint32_t i = 0; i < compiler->scope.count; i++) {
        Entity *entity = compiler->scope.items[i];
        const Entity *member = NULL;
        if (entity->kind == ENTITY_ENUM)
            member = table_get(&library_complete(compiler, entity)->by_name, name);
        if ((member && member->kind == ENTITY_CASE) ||
            (entity->kind == ENTITY_MODULE && library_find(compiler, entity->library, name)))
            return str_format(compiler->arena, "write `%.*s.%.*s`", STR_ARG(entity->name), STR_ARG(name))
                .bytes;
    }
    const CompileOptions *options = compiler->options;
    Str module = str_format(compiler->arena, "std.%.*s", STR_ARG(name));
    Text ignored = {.allocator = options->allocator};
    FoundUnit found;
    bool exists = options->find(options->context, module, &found, &ignored);
    text_free(&ignored);
    return exists ? str_format(compiler->arena, "the module needs `import %s`", module.bytes).bytes : NULL;
}

void scope_report_unknown(Compiler *compiler, const char *what, Suggestion *suggestion, uint32_t offset)
{
    if (compiler->source.errors.count == SOURCE_MAX_ERRORS)
        return;
    for (uint32_t i = 0; i < compiler->scope.count; i++)
        suggest_offer(suggestion, compiler->scope.items[i]->name);
    for (uint32_t i = 0; i < compiler->generics.count; i++)
        suggest_offer(suggestion, compiler->generics.names[i]);
    for (uint32_t i = 0; i <= BUILTIN_LIST; i++)
        suggest_offer(suggestion, compiler->builtins[i]->name);
    library_suggest(compiler->core, suggestion);
    static const char *const words[] = {"Some", "None", "true", "false", "return", "self"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        suggest_offer(suggestion, str_from(words[i]));
    const char *advice = scope_advice(compiler, suggestion->written);
    REPORT(compiler, offset, "unknown %s `%.*s`%s%s", what, STR_ARG(suggestion->written), advice ? ": " : "",
           advice ? advice : suggest_text(suggestion, compiler->arena));
}

bool scope_is_ord(const Node *node)
{
    return node->kind == NODE_NAMED_TYPE && !node->left && !node->items && !node->name->entity &&
           str_equal(node->name->text, STR("Ord"));
}

/* NULL after an error. Only a type shadows a type, so a function may be called `string`. */
static Entity *scope_find_type(Compiler *compiler, const Node *node)
{
    Suggestion suggestion = {.written = (node->left ? node->left : node)->name->text};
    if (node->left) {
        const Entity *module = scope_find(compiler, node->left->name);
        SEE(compiler, SIGHT_TYPE, node->left->offset, node->left->name->entity);
        if (module && module->kind == ENTITY_MODULE)
            return library_require(compiler, module->library, node->name->text, node->offset);
        if (module && module->kind != ENTITY_BAD)
            REPORT(compiler, node->left->offset, "`%.*s` is not a module%s", STR_ARG(suggestion.written),
                   module->kind == ENTITY_ENUM ? ", and a case is not a type" : "");
        else if (!module)
            scope_report_unknown(compiler, "module", &suggestion, node->left->offset);
        return NULL;
    }
    Entity *entity = scope_find(compiler, node->name);
    if (entity && !entity->shape && entity->kind != ENTITY_BAD) {
        Entity *shadowed = scope_find_always(compiler, node->name->text);
        entity = shadowed && shadowed->shape ? shadowed : entity;
    }
    SEE(compiler, SIGHT_TYPE, node->offset, entity);
    if (scope_is_ord(node))
        REPORT(compiler, node->offset, "`Ord` is a bound, not a type: declare `<T: Ord>`, and use `T`");
    else if (!entity)
        scope_report_unknown(compiler, "type", &suggestion, node->offset);
    return entity;
}

static const Ty *scope_named_type(Compiler *compiler, const Node *node, bool public)
{
    Str name = node->name->text;
    uint32_t count = node_count(node->items);
    for (uint32_t i = 0; i < compiler->generics.count && !node->left; i++) {
        if (str_equal(compiler->generics.names[i], name)) {
            if (count)
                REPORT(compiler, node->offset, "the type parameter `%.*s` takes no type arguments",
                       STR_ARG(name));
            SEE(compiler, SIGHT_TYPE_PARAMETER, node->offset);
            return ty_parameter(compiler, i);
        }
    }
    /* Outside a C function's signature, `c.long` is simply `int`, so that `c.Ref<c.long>` means the same. */
    const Ty *number = declare_c_number(compiler, node);
    if (number)
        return number;
    Entity *entity = scope_find_type(compiler, node);
    if (!entity || entity->kind == ENTITY_BAD)
        return compiler->simple[TY_ERROR];
    if (!entity->shape || !entity->type) {
        REPORT(compiler, node->offset, "`%.*s` is not a type%s", STR_ARG(name),
               entity == compiler->builtins[BUILTIN_LIST] ? ": a list's type is written `[T]`" : "");
        return compiler->simple[TY_ERROR];
    }
    if (count != entity->generics.count) {
        REPORT(compiler, node->offset, "`%.*s` takes %u type argument%s, not %u", STR_ARG(name),
               (unsigned)entity->generics.count, entity->generics.count == 1 ? "" : "s", (unsigned)count);
        return compiler->simple[TY_ERROR];
    }
    if (public && entity_is_type(entity) && !entity->exported)
        REPORT(compiler, node->offset,
               "a public signature cannot name the private type `%.*s`: make it `pub`", STR_ARG(name));
    if (public && entity->library != compiler->own && unit_is_internal(entity->library->name) &&
        !unit_is_internal(compiler->own->name))
        REPORT(compiler, node->offset, "a public signature cannot name `%.*s`, since `%.*s` is internal",
               STR_ARG(name), STR_ARG(entity->library->name));
    if (count == 0)
        return entity->type;
    for (const Node *item = node->items; item; item = item->next)
        ty_push(compiler, scope_type(compiler, item, public));
    const Ty *type = ty_pop(compiler, TYPE_NAMED, entity, count);
    if (type->kind == TYPE_NAMED)
        ty_check_bounds(compiler, entity, type->arguments, node->offset);
    return type;
}

const Ty *scope_type(Compiler *compiler, const Node *node, bool public)
{
    static const uint8_t kinds[] = {[NODE_LIST_TYPE] = TYPE_LIST,
                                    [NODE_OPTION_TYPE] = TYPE_OPTION,
                                    [NODE_TUPLE_TYPE] = TYPE_TUPLE,
                                    [NODE_FUNCTION_TYPE] = TYPE_FUNCTION};
    compiler->place = node->offset;
    if (node->kind == NODE_NAMED_TYPE)
        return scope_named_type(compiler, node, public);
    for (const Node *item = node->items; item; item = item->next)
        ty_push(compiler, node->kind == NODE_FUNCTION_TYPE && !item->next
                              ? scope_result_type(compiler, item, public)
                              : scope_type(compiler, item, public));
    return ty_pop(compiler, kinds[node->kind], NULL, node_count(node->items));
}

bool scope_is_never(const Compiler *compiler, const Node *node)
{
    if (node->kind != NODE_NAMED_TYPE || node->left || node->items ||
        !str_equal(node->name->text, STR("never")))
        return false;
    for (uint32_t i = 0; i < compiler->generics.count; i++)
        if (str_equal(compiler->generics.names[i], node->name->text))
            return false;
    return true;
}

const Ty *scope_result_type(Compiler *compiler, const Node *node, bool public)
{
    return scope_is_never(compiler, node) ? compiler->simple[TY_NEVER] : scope_type(compiler, node, public);
}

/* An interface's method, as one of a type that lists it. The linker makes the same step, so the type
 * may later gain a method of its own. */
static Entity *scope_inherit(Compiler *compiler, Entity *type, const Ty *interface, const Entity *method)
{
    Entity *own = arena_copy(compiler->arena, method, sizeof *method);
    own->library = type->library;
    own->exported = own->inherited = true;
    own->generics = type->generics;
    own->type = ty_substitute(compiler, method->type, interface->arguments);
    own->slots = arena_copy(compiler->arena, method->slots, method->slot_count * sizeof(Formal));
    for (uint32_t i = 0; i < own->slot_count; i++)
        own->slots[i].type =
            i ? ty_substitute(compiler, own->slots[i].type, interface->arguments) : type->type;
    library_add_member(compiler, type, own);
    return own;
}

Entity *scope_member(Compiler *compiler, Entity *type, Str name, uint32_t offset)
{
    compiler->place = offset;
    Entity *member = library_member(compiler, type, name);
    if (member)
        return scope_mention(compiler, member);
    const Ty *giver = NULL;
    for (uint32_t i = 0; i < type->shape->interfaces.count; i++) {
        const Ty *interface = type->shape->interfaces.items[i];
        Entity *method = library_member(compiler, interface->entity, name);
        if (!method || !method->method || !method->type || method->inherited ||
            (method->abstract && type->library != compiler->own && type->kind != ENTITY_INTERFACE))
            continue;
        if (giver) {
            REPORT(compiler, offset, "`%.*s` is ambiguous: `%.*s` takes %s from both `%.*s` and `%.*s`, %s",
                   STR_ARG(name), STR_ARG(type->name), type->kind == ENTITY_INTERFACE ? "it" : "a default",
                   STR_ARG(giver->entity->name), STR_ARG(interface->entity->name),
                   type->kind == ENTITY_INTERFACE ? "so convert the value to one of them"
                                                  : "and needs its own");
            return library_new_entity(compiler, ENTITY_BAD, type->library, name);
        }
        giver = interface;
        member = method;
    }
    return member ? scope_inherit(compiler, type, giver, member) : NULL;
}
