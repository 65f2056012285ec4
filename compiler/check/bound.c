/* Declares, checks and follows the interfaces that bound type parameters. */
#include "compiler/check/bound.h"

#include "compiler/check/scope.h"
#include "compiler/check/ty.h"

static void bound_add(Compiler *compiler, Entity *entity, uint32_t position, const Node *node)
{
    TyGenerics *generics = &entity->generics;
    const Ty *interface = scope_type(compiler, node, entity->exported);
    if (!ty_is(interface, ENTITY_INTERFACE)) {
        if (interface->kind != TY_ERROR)
            REPORT(compiler, node->offset, "a bound is an interface or `Ord`, and `%s` is neither",
                   ty_text(compiler, interface));
        return;
    }
    for (uint32_t i = 0; i < generics->bound_count; i++)
        if (generics->bounds[i].position == position &&
            generics->bounds[i].interface->entity == interface->entity)
            REPORT(compiler, node->offset, "the bound `%.*s` is given twice",
                   STR_ARG(interface->entity->name));
    if (generics->bound_count == LIMIT_BOUNDS)
        REPORT(compiler, node->offset, "too many bounds: the limit is %d", LIMIT_BOUNDS);
    else
        generics->bounds[generics->bound_count++] = (Bound){position, node->offset, interface};
}

void bound_declare(Compiler *compiler, Entity *entity)
{
    TyGenerics *generics = &entity->generics;
    uint32_t written = 0, position = entity->owner ? entity->owner->generics.count : 0;
    compiler->generics = *generics;
    for (const Item *item = entity->item->generics; item; item = item->next)
        written += node_count(item->type);
    if (!written)
        return;
    Bound *bounds = ARENA_ARRAY(compiler->arena, Bound, generics->bound_count + written);
    for (uint32_t i = 0; i < generics->bound_count; i++)
        bounds[i] = generics->bounds[i];
    generics->bounds = bounds;
    bool waited = compiler->bounds_wait;
    compiler->bounds_wait = true;
    for (const Item *item = entity->item->generics; item && position < generics->count;
         item = item->next, position++)
        for (const Node *node = item->type; node; node = node->next)
            if (!scope_is_ord(node))
                bound_add(compiler, entity, position, node);
    compiler->bounds_wait = waited;
    compiler->generics = *generics;
}

void bound_check_declared(Compiler *compiler, const Entity *entity)
{
    const TyGenerics *generics = &entity->generics;
    for (uint32_t i = entity->owner ? entity->owner->generics.bound_count : 0; i < generics->bound_count; i++)
        bound_check_within(compiler, generics->bounds[i].interface, generics->bounds[i].offset);
}

static void bound_report(Compiler *compiler, const Entity *entity, const Ty *argument, const char *wanted,
                         uint32_t offset)
{
    const char *advice = "";
    if (argument->kind == TYPE_PARAMETER)
        advice = str_format(compiler->arena, ": give it the bound `: %s`", wanted).bytes;
    else if (argument->kind != TYPE_NAMED)
        advice = ": only a declared type can";
    REPORT(compiler, offset, "`%.*s` needs a type that implements `%s`, and `%s` does not%s",
           STR_ARG(entity->name), wanted, ty_text(compiler, argument), advice);
}

void bound_check(Compiler *compiler, const Entity *entity, const Ty *const *arguments, uint32_t offset)
{
    if (compiler->bounds_wait)
        return;
    const Unit *unit = entity->library->unit;
    if (entity_is_type(entity) && unit && unit->declarations.items[entity->index].generics.bounds.count)
        library_complete(compiler, entity->type->entity);
    for (uint32_t i = 0; i < entity->generics.bound_count; i++) {
        Bound bound = entity->generics.bounds[i];
        const Ty *argument = arguments[bound.position],
                 *wanted = ty_substitute(compiler, bound.interface, arguments);
        if (argument->kind == TY_ERROR || argument == wanted || ty_converts(compiler, argument, wanted))
            continue;
        if (wanted->kind != TY_ERROR)
            bound_report(compiler, entity, argument, ty_text(compiler, wanted), offset);
        else if (!bound_form(compiler, argument, bound.interface->entity))
            bound_report(compiler, entity, argument,
                         str_copy(compiler->arena, bound.interface->entity->name).bytes, offset);
    }
}

void bound_check_within(Compiler *compiler, const Ty *type, uint32_t offset)
{
    compiler->place = offset;
    for (uint32_t i = 0; i < type->count; i++)
        bound_check_within(compiler, type->arguments[i], offset);
    if (type->kind == TYPE_NAMED && type->count)
        bound_check(compiler, type->entity, type->arguments, offset);
}

/* One bound may settle the subject of an earlier one, so it goes round until nothing changes. */
void bound_infer(Compiler *compiler, const Entity *entity, const Ty **arguments)
{
    uint64_t followed = 0, before;
    do {
        before = followed;
        for (uint32_t i = 0; i < entity->generics.bound_count; i++) {
            Bound bound = entity->generics.bounds[i];
            const Ty *argument = arguments[bound.position];
            if ((followed >> i & 1) || !bound.interface->generic || !argument || argument->partial)
                continue;
            followed |= (uint64_t)1 << i;
            /* If it lacks the interface, that is the one thing to report. */
            const Ty *form = bound_form(compiler, argument, bound.interface->entity);
            ty_bind(compiler, bound.interface, form ? form : compiler->simple[TY_ERROR], arguments);
        }
    } while (followed != before);
}

const Ty *bound_leading_to(Compiler *compiler, const Ty *parameter, const Ty *interface)
{
    const Ty *found = NULL;
    for (uint32_t i = 0; i < compiler->generics.bound_count; i++) {
        Bound bound = compiler->generics.bounds[i];
        if (bound.position == parameter->position &&
            (bound.interface == interface || (!found && ty_converts(compiler, bound.interface, interface))))
            found = bound.interface;
    }
    return found;
}

const Ty *bound_form(Compiler *compiler, const Ty *type, const Entity *interface)
{
    if (type->kind != TYPE_PARAMETER) {
        const Ty *listed = type->entity == interface ? NULL : ty_listed(compiler, type, interface);
        return listed                      ? ty_substitute(compiler, listed, type->arguments)
               : type->entity == interface ? type
                                           : NULL;
    }
    const Ty *found = NULL;
    for (uint32_t i = 0; i < compiler->generics.bound_count; i++) {
        Bound bound = compiler->generics.bounds[i];
        if (bound.position == type->position && (!found || bound.interface->entity == interface))
            found = bound_form(compiler, bound.interface, interface);
    }
    return found;
}

/* The interface whose body has the method, which its owner may only list. */
static const Entity *bound_declarer(Compiler *compiler, const Entity *method)
{
    const Nominal *shape = method->owner->shape;
    for (uint32_t i = 0; method->inherited && i < shape->interfaces.count; i++) {
        const Entity *listed = library_member(compiler, shape->interfaces.items[i]->entity, method->name);
        if (listed && !listed->inherited)
            return listed->owner;
    }
    return method->owner;
}

Entity *bound_member(Compiler *compiler, const Ty *parameter, Str name, uint32_t offset)
{
    Entity *found = NULL;
    for (uint32_t i = 0; i < compiler->generics.bound_count; i++) {
        Bound bound = compiler->generics.bounds[i];
        Entity *method = bound.position == parameter->position
                             ? scope_member(compiler, bound.interface->entity, name, offset)
                             : NULL;
        if (method && method->kind == ENTITY_BAD)
            return method;
        if (method && found && bound_declarer(compiler, method) != bound_declarer(compiler, found)) {
            REPORT(compiler, offset,
                   "`%.*s` is ambiguous: the bounds `%.*s` and `%.*s` both have it, so convert the value to "
                   "one of them",
                   STR_ARG(name), STR_ARG(found->owner->name), STR_ARG(method->owner->name));
            return library_new_entity(compiler, ENTITY_BAD, compiler->own, name);
        }
        found = found ? found : method;
    }
    return found;
}
