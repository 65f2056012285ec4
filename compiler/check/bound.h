/* Interfaces as bounds on type parameters. Type parameters are those of Compiler.generics, unless an entity
 * is given. `Ord` is no interface, and is left to ty.c. */
#ifndef COMPILER_CHECK_BOUND_H
#define COMPILER_CHECK_BOUND_H

#include "compiler/check/model.h"

/* Adds the bounds that an entity of this module writes to those of its owner, and puts its type parameters in
 * scope. A bound may rely on later ones, so the types inside are left for bound_check_declared. */
void bound_declare(Compiler *compiler, Entity *entity);
void bound_check_declared(Compiler *compiler, const Entity *entity);

/* Reports each type argument of `entity` that lacks an interface. */
void bound_check(Compiler *compiler, const Entity *entity, const Ty *const *arguments, uint32_t offset);
/* The same for every declared type inside one that was read while Compiler.bounds_wait was set. */
void bound_check_within(Compiler *compiler, const Ty *type, uint32_t offset);
/* Binds the type parameters that the bounds of others settle: `K` in `<K, T: Key<K>>`, once `T` is known. */
void bound_infer(Compiler *compiler, const Entity *entity, const Ty **arguments);

/* The bound of a type parameter that is `interface`, or else one that lists it; NULL if there is none. */
const Ty *bound_leading_to(Compiler *compiler, const Ty *parameter, const Ty *interface);
/* The form of an interface that a value of `type` has, by being it, listing it or having it as a bound; or
 * NULL. */
const Ty *bound_form(Compiler *compiler, const Ty *type, const Entity *interface);
/* A method of one of a type parameter's bounds; NULL if there is none. */
Entity *bound_member(Compiler *compiler, const Ty *parameter, Str name, uint32_t offset);

#endif
