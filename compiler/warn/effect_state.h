/* What the two halves of effect inference share: effect.c follows calls between functions, and flow.c reads
 * the code of one. */
#ifndef COMPILER_WARN_EFFECT_STATE_H
#define COMPILER_WARN_EFFECT_STATE_H

#include "compiler/warn/effect.h"

typedef struct Summary Summary;

typedef struct {
    const Unit *unit;
    Str name;
    Scope *scope; /* as FoundUnit.scope */
    bool core;
    /* By type: whether its values lead to nothing that can change or be called. That holds for a type
     * parameter, as generic code cannot look inside one. */
    bool *inert;
    Summary **functions; /* by row, once asked for */
    Summary **imports;   /* likewise: what a call, hold or construct import leads to */
} EffectModule;

/* A function, or the building of a record or case. */
struct Summary {
    Effect effect;
    EffectModule *module;
    const UnitFunction *function; /* NULL for a building */
    const Member *members;        /* its parameters or fields */
    uint32_t member_count;
    VECTOR(Summary *) callers; /* to read again when it grows */
    bool queued;
};

/* effect.c. Both give what is known so far, and have `caller` read again when there is more. */
const Summary *effect_of_function(Effects *effects, Summary *caller, uint32_t function);
/* NULL if the code cannot be known. */
const Summary *effect_of_import(Effects *effects, Summary *caller, uint32_t import);

/* flow.c: what a function's code does, given what is known of those that it calls. */
Effect flow_read(Effects *effects, Summary *summary);

#endif
