/* All the interfaces of a type: those that it lists, and those that they list as the program is linked. A
 * compiler stores both kinds, so the second adds only what a library has listed since. */
#ifndef LOADER_LINK_INTERFACES_H
#define LOADER_LINK_INTERFACES_H

#include "loader/link/type.h"

typedef struct {
    const Type *type; /* in terms of the declaration's type parameters */
    uint32_t origin;  /* the row of UnitDeclaration.implementations that it is, or that leads to it */
} ListedInterface;

/* The declaration's own rows come first, in their order. The rest override nothing. */
typedef struct Interfaces {
    ListedInterface *items;
    uint32_t count;
} Interfaces;

/* They are worked out once, and the work is then added to `*steps` unless that is NULL. NULL when out of
 * memory, when a type is unbound, or past LIMIT_INTERFACES or a limit on types. */
const Interfaces *interfaces_of(Program *program, Module *module, uint32_t declaration, uint64_t *steps);

/* The position of `interface` among those of a named type, given its type arguments; else NO_INDEX. */
uint32_t interfaces_find(Program *program, const Type *type, const Type *interface, uint64_t *steps);

#endif
