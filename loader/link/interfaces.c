/* Works out all the interfaces of a type. The list is its own queue, so no chain is too long for the C stack,
 * and a cycle ends where it meets what is there already. */
#include "base/compact.h"

#include "loader/link/interfaces.h"

static void interfaces_charge(uint64_t *steps, uint64_t work)
{
    if (steps)
        *steps += work;
}

/* Appends those that the item at `position` lists and that are new. The list has room for the limit. */
static bool interfaces_expand(Program *program, Interfaces *list, uint32_t position, uint64_t *steps)
{
    ListedInterface child = list->items[position];
    const UnitDeclaration *declaration = type_declaration(child.type);
    if (declaration->implementation_count &&
        (list->count > LIMIT_INTERFACES || declaration->implementation_count > LIMIT_INTERFACES))
        return false;
    for (uint32_t i = 0; i < declaration->implementation_count; i++) {
        const Type *written = type_of_unit(program, child.type->module, declaration->implementations[i].type);
        const Type *parent = type_substitute(program, written, child.type->arguments);
        if (!parent)
            return false;
        interfaces_charge(steps, 16 * (uint64_t)written->size + list->count);
        uint32_t at = 0;
        while (at < list->count && list->items[at].type != parent)
            at++;
        if (at == LIMIT_INTERFACES)
            return false;
        if (at == list->count)
            list->items[list->count++] = (ListedInterface){parent, child.origin};
    }
    return true;
}

static bool interfaces_gather(Program *program, Module *module, const UnitDeclaration *declaration,
                              Interfaces *list, uint64_t *steps)
{
    interfaces_charge(steps, 16 * (uint64_t)declaration->implementation_count);
    for (uint32_t i = 0; i < declaration->implementation_count; i++) {
        const Type *type = type_of_unit(program, module, declaration->implementations[i].type);
        if (!type)
            return false;
        list->items[list->count++] = (ListedInterface){type, i};
    }
    for (uint32_t i = 0; i < list->count; i++)
        if (!interfaces_expand(program, list, i, steps))
            return false;
    return true;
}

static const Interfaces *interfaces_kept(Program *program, Module *module, uint32_t declaration,
                                         uint64_t *steps)
{
    static const Interfaces none = {NULL, 0};
    Arena *arena = &program->arena;
    const UnitDeclaration *row = &module->unit.declarations.items[declaration];
    if (!row->implementation_count)
        return &none;
    if (!module->interfaces)
        module->interfaces = ARENA_ARRAY(arena, Interfaces, module->unit.declarations.count);
    if (!module->interfaces || module->interfaces[declaration].items)
        return module->interfaces ? &module->interfaces[declaration] : NULL;

    ListedInterface few[LIMIT_INTERFACES];
    bool many = row->implementation_count > LIMIT_INTERFACES;
    Interfaces list = {many ? memory_new(&arena->allocator, row->implementation_count * sizeof *few) : few,
                       0};
    arena->failed |= !list.items;
    Interfaces *kept = &module->interfaces[declaration];
    if (list.items && interfaces_gather(program, module, row, &list, steps))
        *kept = (Interfaces){arena_copy(arena, list.items, list.count * sizeof *few), list.count};
    if (many)
        memory_free(&arena->allocator, list.items);
    return kept->items ? kept : NULL;
}

const Interfaces *interfaces_of(Program *program, Module *module, uint32_t declaration, uint64_t *steps)
{
    lock_take(&program->lock);
    const Interfaces *list = interfaces_kept(program, module, declaration, steps);
    lock_release(&program->lock);
    return list;
}

uint32_t interfaces_find(Program *program, const Type *type, const Type *interface, uint64_t *steps)
{
    const Interfaces *list = interfaces_of(program, type->module, type->index, steps);
    for (uint32_t i = 0; list && i < list->count; i++) {
        const Type *listed = list->items[i].type;
        bool alike = listed->module == interface->module && listed->index == interface->index;
        interfaces_charge(steps, alike ? 16 * (uint64_t)listed->size : 1);
        if (alike && type_substitute(program, listed, type->arguments) == interface)
            return i;
    }
    return NO_INDEX;
}
