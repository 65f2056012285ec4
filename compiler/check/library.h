/* Other modules, read from their units as far as the source uses them. Failures go to Compiler.place. */
#ifndef COMPILER_CHECK_LIBRARY_H
#define COMPILER_CHECK_LIBRARY_H

#include "compiler/check/model.h"
#include "compiler/check/suggest.h"

/* Sets up the module being compiled, std.core and the built-in prefixes. */
void library_start(Compiler *compiler, Str own_name);
/* If it cannot be read, that is reported, and its `unit` is NULL. */
Library *library_open(Compiler *compiler, Str name);
/* The name that this module has for one in the table of a unit, which may be in another scope. */
Str library_name_at(Compiler *compiler, Scope *scope, const Unit *unit, uint32_t row);

/* What a module exports under a name, following re-exports; NULL if nothing. */
Entity *library_find(Compiler *compiler, Library *library, Str name);
/* The same for a name that the source wrote. If there is none, it reports that and returns a bad entity. */
Entity *library_require(Compiler *compiler, Library *library, Str name, uint32_t offset);
void library_suggest(const Library *library, Suggestion *suggestion);
/* A type or function of std.core that compiled code relies on. `name` may be dotted. */
Entity *library_core(Compiler *compiler, Str name);

/* Reads the members and interfaces of a type, if they are not there yet. */
Nominal *library_complete(Compiler *compiler, Entity *type);
/* A field, case or function of a type, private or not; NULL if there is none. */
Entity *library_member(Compiler *compiler, Entity *type, Str name);

Entity *library_new_entity(Compiler *compiler, EntityKind kind, Library *library, Str name);
/* False if the type has a member of that name already. */
bool library_add_member(Compiler *compiler, Entity *type, Entity *member);

#endif
