/* The call graph of linked modules: every function that some code could cause to run with values of its own
 * making. A function or an interface value that the code was given is not followed.
 *
 *     calls_add_use(&calls, module, use, line);
 *     while (calls_next(&calls, &callee))
 *         calls_enter(&calls, callee);          unless what it needs is known
 *
 * Each function comes once, however many searches share a Calls. */
#ifndef LOADER_LINK_CALLS_H
#define LOADER_LINK_CALLS_H

#include "loader/link/program.h"

typedef struct {
    Module *module;
    uint32_t index;
    uint8_t kind; /* private; what calls_next gives is a function */
    /* The last place on the way to it. */
    const Module *caller;
    uint32_t line;
} Callee;

/* Start one with the first three fields. Running out of memory fails the arena, and ends the search. */
typedef struct {
    Program *program;
    Arena *arena;
    bool library; /* also follow the defaults, types and globals of `std`, not only calls to it */
    Table seen;
    VECTOR(Callee) queue;
    uint32_t next;
    const Module *caller;
    uint32_t line;
} Calls;

/* The module's imports must be bound, unless it is embedded. Its code need not have been verified. */
void calls_add_use(Calls *calls, Module *module, uint32_t use, uint32_t line);
/* All that one could do with a function, a global or a type. */
void calls_add_symbol(Calls *calls, Module *module, Symbol symbol);
bool calls_next(Calls *calls, Callee *callee);
void calls_enter(Calls *calls, Callee callee);

#endif
