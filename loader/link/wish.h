/* An import that a running program makes: it has only a name and a type. The rules are those of bind.c, but a
 * function's type does not name its parameters, so they go by their order. */
#ifndef LOADER_LINK_WISH_H
#define LOADER_LINK_WISH_H

#include "loader/link/type.h"

typedef struct {
    Module *module; /* that declares it */
    Symbol symbol;  /* a function or a global */
    /* Of a function: its type arguments, and for each parameter of the wanted type, the one that it is. */
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
    uint32_t positions[LIMIT_PARAMETERS];
} Wish;

/* Finds what a linked module exports under `name`, as a `type`. If that is false, it has appended what was
 * found and why it will not do, as lines of a refusal, unless the program's arena has failed. */
bool wish_bind(Program *program, Module *module, Str name, const Type *type, Wish *wish, Text *refusal);

#endif
