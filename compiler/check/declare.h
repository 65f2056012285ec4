/* Gives the module's declarations their entities and signatures, before any body is checked. */
#ifndef COMPILER_CHECK_DECLARE_H
#define COMPILER_CHECK_DECLARE_H

#include "compiler/check/model.h"

/* declare.c */
void declare_module(Compiler *compiler);
bool declare_has_slot(const Entity *entity, Str name);
/* Adds a function to the unit, with the type parameters that are in scope. */
Routine *declare_body(Compiler *compiler, FunctionKind kind, Str name, uint32_t offset);

/* declare_import.c */
void declare_import(Compiler *compiler, const Item *item);

/* declare_interface.c */
void declare_interfaces(Compiler *compiler, Entity *type);
/* Adds what those list in turn, once every type of the module has been through declare_interfaces. */
void declare_implied_interfaces(Compiler *compiler, Entity *type);
/* Checks a type against the interfaces that it lists, once every signature is known. */
void declare_check_implementations(Compiler *compiler, Entity *type);

/* declare_c.c: the Lang types of a C function's result and then of each parameter. They append the C
 * signature to `signature`, but for its last `)`. */
const Ty *declare_c_result(Compiler *compiler, const Item *function, Text *signature);
const Ty *declare_c_parameter(Compiler *compiler, const Item *function, const Item *parameter,
                              Text *signature);
/* Fills in Unit.c_fields, once the records have their fields. */
void declare_c_fields(Compiler *compiler);
/* `int` or `float`, if the node is a numeric C type such as `c.ulong`; else NULL. */
const Ty *declare_c_number(const Compiler *compiler, const Node *node);

#endif
