/* What the register allocator must know ahead: what is live where, and which way control is likely to go. */
#ifndef VM_JIT_ANALYSIS_H
#define VM_JIT_ANALYSIS_H

#include "vm/ir/frequency.h"
#include "vm/ir/liveness.h"

#define NOWHERE UINT32_MAX /* as a position */

typedef struct {
    const Body *body;
    Storage storage;
    uint64_t *live_after;       /* a set of the Liveness for each node */
    uint64_t *floats;           /* the set of all floats */
    uint64_t *across_native;    /* the set of the values that are live after some primitive that often runs */
    const Frequency *frequency; /* by node */
    uint32_t *next;             /* by node: the position of the one that most likely follows, or NOWHERE */
} Analysis;

/* The body must be arranged. False if it is too large, or after vm_fail. */
bool analysis_body(Builder *builder, Analysis *analysis);

static inline const uint64_t *analysis_live_set(const Analysis *analysis, uint32_t position)
{
    return analysis->live_after + (size_t)position * analysis->storage.liveness.all_words;
}

static inline bool analysis_has(const Analysis *analysis, const uint64_t *set, Value value)
{
    uint32_t rank = analysis->storage.liveness.ranks[value];
    return set[rank / 64] >> rank % 64 & 1;
}

static inline bool analysis_is_live_after(const Analysis *analysis, uint32_t position, Value value)
{
    return analysis_has(analysis, analysis_live_set(analysis, position), value);
}

static inline uint32_t analysis_position(const Analysis *analysis, IrLabel label)
{
    return analysis->storage.liveness.positions[label];
}

/* Whether one of the next `most` nodes on the likely way reads the value, before any call has run. */
bool analysis_is_read_soon(const Analysis *analysis, uint32_t position, Value value, uint32_t most);
/* How many ints, or floats, are live after a node. */
uint32_t analysis_pressure(const Analysis *analysis, uint32_t position, bool floats);

#endif
