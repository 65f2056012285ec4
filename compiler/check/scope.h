/* What names mean at the top level of a module, and the types that source writes. */
#ifndef COMPILER_CHECK_SCOPE_H
#define COMPILER_CHECK_SCOPE_H

#include "compiler/check/library.h"

/* A declaration, an import, or what is always in scope; NULL if the name is none of them. */
Entity *scope_find(Compiler *compiler, Name *name);
/* Gives a name its meaning, or reports that it has one. */
void scope_add(Compiler *compiler, Name *name, Entity *entity, uint32_t offset);
/* Reports an unknown name, with the nearest of those in scope and any that `suggestion` was offered. */
void scope_report_unknown(Compiler *compiler, const char *what, Suggestion *suggestion, uint32_t offset);

/* The type that a node spells, where Compiler.generics are in scope. A `public` one may name no private type.
 */
const Ty *scope_type(Compiler *compiler, const Node *node, bool public);
/* The same for a function's result, which may also be `never`. */
const Ty *scope_result_type(Compiler *compiler, const Node *node, bool public);
/* Whether a node spells `never`, and no type parameter has that name. */
bool scope_is_never(const Compiler *compiler, const Node *node);
/* Whether a node spells `Ord`, which is a bound and no type. */
bool scope_is_ord(const Node *node);

/* A type's field, case or function, or else a method that it takes from an interface that it lists. */
Entity *scope_member(Compiler *compiler, Entity *type, Str name, uint32_t offset);

#endif
