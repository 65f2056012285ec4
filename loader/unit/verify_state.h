/* What the two halves of the verifier share. */
#ifndef LOADER_UNIT_VERIFY_STATE_H
#define LOADER_UNIT_VERIFY_STATE_H

#include "loader/unit/code.h"

typedef uint64_t Word;
enum { WORD_BITS = 64 };

/* A set of registers is an array of words. Where control cannot reach, every register counts as written,
 * which makes "written on all paths to here" a plain intersection. */
typedef struct {
    Opcode opener; /* OP_BLOCK, OP_LOOP or OP_TRY; the last becomes OP_CATCH */
    bool entered;  /* control can reach its start */
    bool exited;   /* a branch that control can reach goes to its end */
} VerifyBlock;

typedef struct {
    const Allocator *allocator;
    const Unit *unit;
    const UnitFunction *function;
    const char *fault; /* the first one */
    bool out_of_memory;
    uint64_t steps;

    uint32_t *types; /* of the registers */
    uint32_t register_count;
    size_t words;  /* in a set of registers */
    Word *written; /* on every path to here */
    bool reachable;

    VerifyBlock *blocks;
    Word *sets; /* two for each open block: written at its end so far, and at the start of a `try` */
    size_t depth, block_capacity, set_capacity;
    uint32_t loops;       /* that are open */
    uint32_t initialised; /* no global below this may be initialised any more */

    Instruction instruction;
    const UnitUse *use; /* the instruction's, if it has one */
    const UnitImport *import;
} Verifier;

/* Returns `holds`, so that a check can guard those that depend on it. */
static inline bool require(Verifier *v, bool holds, const char *fault)
{
    if (!holds && !v->fault)
        v->fault = fault;
    return holds;
}

static inline const UnitType *type_row(const Verifier *v, uint32_t type)
{
    return &v->unit->types.items[type];
}

/* Applies the instruction's rule for types, once its operands are known to exist. */
void verify_types(Verifier *v);

#endif
