/* What the register allocator must know ahead: what is live where, when it is next used, and what is cold. */
#ifndef VM_JIT_ANALYSIS_H
#define VM_JIT_ANALYSIS_H

#include "vm/ir/liveness.h"

typedef struct {
    const Body *body;
    Storage storage;
    uint64_t *live_after; /* a set of the Liveness for each node */
    uint64_t *floats;     /* the set of all floats */
    bool *cold;           /* by node */
    uint32_t *loop;       /* by node: 1 + the position of the head of its innermost loop, or 0 */
    uint32_t *outer;      /* the same, but for a head itself it is the loop around */
    /* The nodes that read each value, in order, but for the cold ones: from `first_use` to the next value's.
     */
    uint32_t *first_use, *uses;
} Analysis;

/* The body must be arranged. False if it is too large, or after vm_fail. */
bool analysis_body(Builder *builder, Analysis *analysis);

static inline const uint64_t *analysis_live_set(const Analysis *analysis, uint32_t position)
{
    return analysis->live_after + (size_t)position * analysis->storage.liveness.all_words;
}

static inline bool analysis_is_live_after(const Analysis *analysis, uint32_t position, Value value)
{
    uint32_t rank = analysis->storage.liveness.ranks[value];
    return analysis_live_set(analysis, position)[rank / 64] >> rank % 64 & 1;
}

/* The first node from `position` on that reads the value, or UINT32_MAX. */
uint32_t analysis_next_use(const Analysis *analysis, uint32_t position, Value value);
/* About how many nodes will run before it is read, counting round the loop that `position` is in. */
uint32_t analysis_distance(const Analysis *analysis, uint32_t position, Value value);
/* How many ints, or floats, are live after a node. */
uint32_t analysis_pressure(const Analysis *analysis, uint32_t position, bool floats);

#endif
