/* Finds what is legal but probably a mistake. It runs over a module that compiled without error, once its
 * code is generated, and changes nothing that goes into the unit's tables. Where it cannot be sure it says
 * nothing.
 */
#ifndef COMPILER_WARN_WARN_H
#define COMPILER_WARN_WARN_H

#include "compiler/check/model.h"

/* Records warnings in Compiler.source. Returns whether they depend on the code of a module outside the
 * standard library, which a stamp does not follow. */
bool warn_module(Compiler *compiler);

/* arms.c: the arms of a `match` or a `try` that no value can reach. */
void warn_arms(Compiler *compiler, const Node *node);
/* unused.c: imports and private declarations. */
void warn_unused(Compiler *compiler);

/* A name that starts with `_` says that it is meant to be unused. */
static inline bool warn_is_excused(Str name)
{
    return name.size && name.bytes[0] == '_';
}

#endif
