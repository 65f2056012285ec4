/* The checker's types: building, matching and spelling them. A type with an error inside is the error type.
 */
#ifndef COMPILER_CHECK_TY_H
#define COMPILER_CHECK_TY_H

#include "compiler/check/model.h"

void ty_start(Compiler *compiler);

/* To build a type, push its arguments, then pop them into it. One past the limits is reported. */
void ty_push(Compiler *compiler, const Ty *argument);
const Ty *ty_pop(Compiler *compiler, TypeKind kind, Entity *entity, uint32_t count);
/* A list or an option. */
const Ty *ty_wrap(Compiler *compiler, TypeKind kind, const Ty *item);
const Ty *ty_parameter(Compiler *compiler, uint32_t position);
/* A declared type, with its own type parameters as its arguments. */
const Ty *ty_of_declaration(Compiler *compiler, Entity *entity);

/* Replaces type parameters. A NULL binding gives a hole. */
const Ty *ty_substitute(Compiler *compiler, const Ty *type, const Ty *const *bindings);
/* Replaces holes by `()`: for the type of a value that never comes. */
const Ty *ty_fill(Compiler *compiler, const Ty *type);
/* Binds the type parameters of `pattern` so that it matches `type`, as far as the two agree. What is bound
 * already stays, but for its holes. */
void ty_bind(Compiler *compiler, const Ty *pattern, const Ty *type, const Ty **bindings);

/* Whether it has the bound Ord, where Compiler.generics are in scope. */
bool ty_is_ordered(const Compiler *compiler, const Ty *type);
/* Reports each type argument of `entity` that misses its bound. */
void ty_check_bounds(Compiler *compiler, const Entity *entity, const Ty *const *arguments, uint32_t offset);
/* The form of `interface` that a declared type lists, in terms of its own type parameters; or NULL. */
const Ty *ty_listed(Compiler *compiler, const Ty *type, const Entity *interface);
/* Whether a declared type lists exactly this interface, or a type parameter has it by a bound. */
bool ty_converts(Compiler *compiler, const Ty *type, const Ty *interface);

/* As source writes it. */
const char *ty_text(Compiler *compiler, const Ty *type);

static inline bool ty_is_unit(const Ty *type)
{
    return type->kind == TYPE_TUPLE && type->count == 0;
}

static inline bool ty_is(const Ty *type, EntityKind kind)
{
    return type->kind == TYPE_NAMED && type->entity->kind == kind;
}

/* Whether it is `Map` or `Set`, say. */
static inline bool ty_is_core(const Compiler *compiler, const Ty *type, Str name)
{
    return type->kind == TYPE_NAMED && type->entity->library == compiler->core &&
           str_equal(type->entity->name, name);
}

#endif
