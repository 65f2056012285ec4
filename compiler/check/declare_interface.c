/* Works out the interfaces that each type lists, and checks that records and enums implement them. */
#include "compiler/check/bound.h"
#include "compiler/check/declare.h"
#include "compiler/check/scope.h"
#include "compiler/check/ty.h"

void declare_interfaces(Compiler *compiler, Entity *type)
{
    for (Node *node = type->item->type; node; node = node->next) {
        bool extends = type->kind == ENTITY_INTERFACE;
        if (scope_is_ord(node) && extends)
            REPORT(compiler, node->offset,
                   "an interface cannot list `Ord`, since its values may be of different types: write the "
                   "bound `T: %.*s + Ord`",
                   STR_ARG(type->name));
        if (scope_is_ord(node))
            continue;
        const Ty *interface = scope_type(compiler, node, extends && type->exported);
        if (interface->kind == TY_ERROR)
            continue;
        if (!ty_is(interface, ENTITY_INTERFACE)) {
            REPORT(compiler, node->offset, "`%s` is not an interface", ty_text(compiler, interface));
        } else if (interface->entity == type) {
            REPORT(compiler, node->offset, "`%.*s` cannot list itself%s", STR_ARG(type->name),
                   library_find(compiler, compiler->core, type->name)
                       ? ": for the built-in one, add `import std.core` and put `core.` before the name"
                       : "");
        } else if (ty_listed(compiler, type->type, interface->entity)) {
            REPORT(compiler, node->offset, "the interface `%.*s` is listed twice",
                   STR_ARG(interface->entity->name));
        } else {
            for (const Node *argument = node->items; argument && !extends; argument = argument->next)
                scope_type(compiler, argument, type->exported && interface->entity->exported);
            VECTOR_PUSH(compiler->arena, type->shape->interfaces, interface);
        }
    }
}

static bool declare_is_public(const Ty *type)
{
    for (uint32_t i = 0; i < type->count; i++)
        if (!declare_is_public(type->arguments[i]))
            return false;
    return type->kind != TYPE_NAMED || type->entity->exported;
}

/* False after an error. */
static bool declare_imply(Compiler *compiler, Entity *type, const Ty *child, const Ty *parent)
{
    uint32_t offset = type->item->offset;
    const Ty *known = parent->kind == TY_ERROR ? parent : ty_listed(compiler, type->type, parent->entity);
    if (parent->entity == type)
        REPORT(compiler, offset, "`%.*s` lists itself, through `%s`", STR_ARG(type->name),
               ty_text(compiler, child));
    else if (known && known != parent)
        REPORT(compiler, offset, "`%.*s` cannot be both `%s` and, through `%s`, `%s`", STR_ARG(type->name),
               ty_text(compiler, known), ty_text(compiler, child), ty_text(compiler, parent));
    else if (type->shape->interfaces.count + !known > LIMIT_INTERFACES)
        REPORT(compiler, offset, "too many interfaces, with those that they list: the limit is %d",
               LIMIT_INTERFACES);
    else if (!known && type->exported && parent->entity->exported && !declare_is_public(parent))
        REPORT(compiler, offset,
               "`%.*s` is public and implements `%s`, which names a private type: make that `pub`",
               STR_ARG(type->name), ty_text(compiler, parent));
    else
        return known || VECTOR_PUSH(compiler->arena, type->shape->interfaces, parent);
    return false;
}

/* The list is its own queue. */
void declare_implied_interfaces(Compiler *compiler, Entity *type)
{
    compiler->generics = type->generics;
    compiler->place = type->item->offset;
    for (uint32_t i = 0; i < type->shape->interfaces.count; i++) {
        const Ty *child = type->shape->interfaces.items[i];
        const Nominal *shape = library_complete(compiler, child->entity);
        for (uint32_t k = 0; k < shape->interfaces.count; k++)
            if (!declare_imply(compiler, type, child,
                               ty_substitute(compiler, shape->interfaces.items[k], child->arguments)))
                return;
    }
}

/* `fn area(self, scale: float) -> float`, with the interface's type arguments. */
static const char *declare_method_text(Compiler *compiler, const Entity *method, const Ty *interface)
{
    Text text = {.allocator = compiler->arena->allocator};
    text_format(&text, "fn %.*s(self", STR_ARG(method->name));
    for (uint32_t i = 1; i < method->slot_count; i++)
        text_format(&text, ", %.*s: %s", STR_ARG(method->slots[i].name),
                    ty_text(compiler, ty_substitute(compiler, method->slots[i].type, interface->arguments)));
    text_byte(&text, ')');
    const Ty *result = ty_substitute(compiler, method->type, interface->arguments);
    if (!ty_is_unit(result))
        text_format(&text, " -> %s", ty_text(compiler, result));
    Str copy = str_copy(compiler->arena, text_str(&text));
    text_free(&text);
    return copy.bytes;
}

static bool declare_agree(const Ty *a, const Ty *b)
{
    return a == b || a->kind == TY_ERROR || b->kind == TY_ERROR;
}

static bool declare_is_plain_method(const Entity *own, uint32_t parameter_count)
{
    return own->kind == ENTITY_FUNCTION && own->method && own->slot_count == parameter_count &&
           own->generics.count == own->owner->generics.count;
}

static bool declare_is_unnamed(const Formal *slot)
{
    return slot->item && str_equal(slot->item->name->text, STR("_"));
}

static bool declare_overrides(Compiler *compiler, const Entity *own, const Entity *method,
                              const Ty *interface)
{
    if (!declare_is_plain_method(own, method->slot_count) ||
        !declare_agree(own->type, ty_substitute(compiler, method->type, interface->arguments)))
        return false;
    for (uint32_t i = 1; i < own->slot_count; i++) {
        const Formal *given = &own->slots[i], *wanted = &method->slots[i];
        if (!declare_agree(given->type, ty_substitute(compiler, wanted->type, interface->arguments)) ||
            !(str_equal(given->name, wanted->name) || declare_is_unnamed(given) ||
              declare_is_unnamed(wanted)))
            return false;
    }
    return true;
}

/* Callers know a parameter that is written `_` by the interface's name for it. */
static void declare_inherit_names(const Entity *own, const Entity *method)
{
    for (uint32_t i = 1; i < own->slot_count; i++)
        if (declare_is_unnamed(&own->slots[i]) && !declare_has_slot(own, method->slots[i].name))
            own->slots[i].name = method->slots[i].name;
}

static void declare_check_interface(Compiler *compiler, Entity *type, const Ty *interface)
{
    const Nominal *shape = library_complete(compiler, interface->entity);
    Text missing = {.allocator = compiler->arena->allocator};
    for (uint32_t i = 0; i < shape->members.count; i++) {
        const Entity *method = library_member(compiler, interface->entity, shape->members.items[i]->name);
        if (!method->method || method->inherited || !method->type ||
            method->generics.count != interface->count)
            continue;
        const Entity *own = library_member(compiler, type, method->name);
        bool is_function = own && own->kind == ENTITY_FUNCTION;
        if (own && own->kind == ENTITY_FIELD && method->abstract)
            REPORT(compiler, own->item->offset,
                   "the field `%.*s` needs another name, because `%s` asks for the method `%s`",
                   STR_ARG(own->name), ty_text(compiler, interface),
                   declare_method_text(compiler, method, interface));
        else if (!is_function && method->abstract)
            text_format(&missing, "%s`%s`", missing.size ? ", " : "",
                        declare_method_text(compiler, method, interface));
        else if (is_function && declare_overrides(compiler, own, method, interface))
            declare_inherit_names(own, method);
        else if (is_function)
            REPORT(compiler, own->item->offset,
                   "`%.*s` does not match the interface `%s`, in types or parameter names: expected `%s`",
                   STR_ARG(own->name), ty_text(compiler, interface),
                   declare_method_text(compiler, method, interface));
    }
    if (missing.size)
        REPORT(compiler, type->item->offset, "`%.*s` does not implement `%s`: it is missing %s",
               STR_ARG(type->name), ty_text(compiler, interface), missing.bytes);
    text_free(&missing);
}

static void declare_check_ord(Compiler *compiler, Entity *type)
{
    const Entity *compare = library_member(compiler, type, STR("compare"));
    if (!compare || !declare_is_plain_method(compare, 2) ||
        !declare_agree(compare->slots[1].type, type->type) ||
        !declare_agree(compare->type, compiler->simple[TYPE_INT]))
        REPORT(compiler, (compare ? compare : type)->item->offset,
               "`%.*s` lists `Ord`, so it needs the method `fn compare(self, other: %s) -> int`",
               STR_ARG(type->name), ty_text(compiler, type->type));
}

/* An interface adds methods to those that it lists, and overrides none. */
static void declare_check_additions(Compiler *compiler, const Entity *type, const Ty *listed)
{
    const Nominal *shape = library_complete(compiler, listed->entity);
    for (uint32_t i = 0; i < type->shape->members.count; i++) {
        const Entity *own = type->shape->members.items[i];
        if (table_get(&shape->by_name, own->name))
            REPORT(compiler, own->item->offset,
                   "`%.*s` is already declared in `%s`, which `%.*s` lists: only a record or enum can "
                   "override it",
                   STR_ARG(own->name), ty_text(compiler, listed), STR_ARG(type->name));
    }
}

void declare_check_implementations(Compiler *compiler, Entity *type)
{
    compiler->generics = type->generics;
    compiler->place = type->item->offset;
    for (uint32_t i = 0; i < type->shape->interfaces.count; i++) {
        const Ty *interface = type->shape->interfaces.items[i];
        bound_check_within(compiler, interface, type->item->offset);
        if (type->kind == ENTITY_INTERFACE)
            declare_check_additions(compiler, type, interface);
        else
            declare_check_interface(compiler, type, interface);
    }
    if (type->shape->ordered && type->kind != ENTITY_INTERFACE)
        declare_check_ord(compiler, type);
}
