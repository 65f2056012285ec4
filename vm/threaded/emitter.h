/* What the files that make threaded code share. */
#ifndef VM_THREADED_EMITTER_H
#define VM_THREADED_EMITTER_H

#include "vm/ir/liveness.h"
#include "vm/threaded/threaded.h"

/* The `to` of `cell` is the distance from the instruction at `from` to `label`. */
typedef struct {
    uint32_t cell, from;
    IrLabel label;
} Fixup;

/* The safepoint of `node`, once the code has an address. */
typedef struct {
    const IrNode *node;
    uint32_t key; /* in bytes */
    uint32_t resume;
    uint32_t depth; /* of the head of a loop, in others */
} ThreadedSafepoint;

typedef struct {
    Builder *builder;
    const Body *body;
    Storage storage;
    bool *last_use; /* by node: its result is read, if at all, by the next node alone */
    VECTOR(Cell) cells;
    VECTOR(Fixup) fixups;
    VECTOR(ThreadedSafepoint) safepoints;
    VECTOR(ptrdiff_t) loop_ends; /* of the loops that are open */
    uint32_t *labels;            /* where each is */
    uint32_t *counts;            /* for Function.counts, if the code is to count */
    uint32_t start;              /* of the last instruction */
} Threader;

/* Adds the instructions for the node, and for any after it that they do too. Returns how many nodes. */
uint32_t select_instructions(Threader *emitter, const IrNode *node);

void emit_cell(Threader *emitter, Cell cell);
void emit_action(Threader *emitter, Action action, Cell operands);
/* Makes the last cell lead to `label`. */
void emit_fixup(Threader *emitter, IrLabel label);
/* Notes that the last instruction can stop, and then goes on at the next or else is tried again. */
void emit_safepoint(Threader *emitter, const IrNode *node, bool again);
/* The same for a return address, which is the next cell. */
void emit_return_address(Threader *emitter, const IrNode *node);

#endif
