/* Liveness: which values will still be read. It is found once, then followed backwards through the nodes. */
#ifndef VM_IR_LIVENESS_H
#define VM_IR_LIVENESS_H

#include "vm/ir/ir.h"

/* Sets of values are bits by rank. Only the values that are live at some label rank in the first `words`. */
typedef struct {
    const Body *body;
    const uint32_t *positions; /* by label */
    uint32_t *ranks;           /* by value; 0 for a constant, which is never live */
    Value *values;             /* by rank */
    uint32_t words, all_words;
    uint64_t *at_labels;
    uint64_t *live; /* at the current point */
} Liveness;

/* If `prunes`, what only a needless node reads is not live. False after vm_fail. */
bool liveness_find(Builder *builder, Liveness *liveness, bool prunes);

/* To walk backwards, call each of these on every node: the first gives what is live after it, and the second
 * what is live before it. */
void liveness_after(Liveness *liveness, const IrNode *node);
void liveness_before(Liveness *liveness, const IrNode *node);
/* Between those: whether the node has no effect and no live result. */
bool liveness_is_needless(const Liveness *liveness, const IrNode *node);

static inline uint64_t *liveness_at(const Liveness *liveness, IrLabel label)
{
    return liveness->at_labels + (size_t)label * liveness->words;
}

static inline bool liveness_is_live(const Liveness *liveness, Value value)
{
    return liveness->live[liveness->ranks[value] / 64] >> liveness->ranks[value] % 64 & 1;
}

static inline bool liveness_is_live_at(const Liveness *liveness, IrLabel label, Value value)
{
    uint32_t rank = liveness->ranks[value];
    return rank / 64 < liveness->words && (liveness_at(liveness, label)[rank / 64] >> rank % 64 & 1);
}

/* Yields the values of a set in turn, then 0. Start `*rank` at 0. */
static inline Value liveness_next(const Liveness *liveness, const uint64_t *set, uint32_t words,
                                  uint32_t *rank)
{
    for (uint32_t at = *rank + 1; at / 64 < words; at = (at | 63) + 1) {
        uint64_t rest = set[at / 64] >> at % 64;
        if (rest)
            return liveness->values[*rank = at + (uint32_t)__builtin_ctzll(rest)];
    }
    return 0;
}

#define FOR_EACH_LIVE_AT(liveness, label, value) \
    for (Value value##_rank = 0, value;          \
         (value = liveness_next(liveness, liveness_at(liveness, label), (liveness)->words, &value##_rank));)

/* Where values are kept in a frame, and which slots hold references wherever the code can stop. */
typedef struct {
    Liveness liveness;
    uint16_t *slots; /* by value; the parameters are first, in order */
    uint16_t callee; /* where the arguments of a call start */
    uint32_t size;   /* with the most arguments or results of any node */
    /* By node. For a call, while it runs; for a primitive, after it, with results where its arguments
     * were; for NEW, PUSH, POLL and the head of a loop, before it; for what only throws, at its handler. */
    ReferenceMap *stack_maps;
} Storage;

/* The body must be arranged. False after vm_fail. */
bool storage_assign(Builder *builder, Storage *storage);
/* A node's safepoint, but for its addresses. */
Safepoint storage_safepoint(const Storage *storage, const IrNode *node);

#endif
