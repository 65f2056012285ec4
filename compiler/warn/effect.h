/* Infers what a call can do besides giving its result.
 *
 * It reads stored code, so the module's own functions, the standard library's and those of a unit without
 * sources are all judged alike, and nothing is added to the format. It reads only what a dropped result leads
 * to, and stops at the first effect. Whatever it does not understand counts as one. */
#ifndef COMPILER_WARN_EFFECT_H
#define COMPILER_WARN_EFFECT_H

#include "compiler/check/model.h"

/* A set of parameters is a mask of effect_bit. All those from EFFECT_LAST_BIT on share that bit. */
enum { EFFECT_LAST_BIT = 62 };
#define EFFECT_GLOBALS ((uint64_t)1 << 63)

static inline uint64_t effect_bit(uint32_t parameter)
{
    return (uint64_t)1 << (parameter < EFFECT_LAST_BIT ? parameter : EFFECT_LAST_BIT);
}

/* A function's summary. It only ever grows. "Deep" is about what can be reached from a parameter. */
typedef struct {
    uint64_t writes, deep_writes; /* the parameters that it changes */
    uint64_t calls, deep_calls;   /* those that it calls */
    uint64_t links;               /* those that come to share objects with each other or with the result */
    bool acts;                    /* it does I/O, assigns a global, or throws on purpose */
    bool throws;                  /* it may throw on being misused */
    bool borrows;                 /* its result may not be a new object */
    bool latent;                  /* it makes a closure that has effects, and leaves the calling to others */
} Effect;

/* Whether a call changes nothing, provided that the arguments in `calls` do not. */
static inline bool effect_is_pure(const Effect *effect)
{
    return !effect->acts && !effect->writes && !effect->deep_writes && !effect->deep_calls;
}

/* Start one zeroed but for `compiler`, whose code has been generated. */
typedef struct {
    Compiler *compiler;
    Arena scratch;
    Table modules;
    VECTOR(struct Summary *) queue; /* to be read, or read again, from `done` on */
    uint32_t done;
    bool foreign; /* it has looked into a module that is neither this one nor a standard one */
} Effects;

/* Of calling a function, or of building a record or case; NULL if the code cannot be known. A summary that is
 * not pure may be unfinished. */
const Effect *effect_of_entity(Effects *effects, const Entity *callee);
const Effect *effect_of_closure(Effects *effects, const Routine *closure);
void effect_free(Effects *effects);

#endif
