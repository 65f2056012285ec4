/* How often each part of a body runs, as estimated from the odds of its branches. */
#ifndef VM_IR_FREQUENCY_H
#define VM_IR_FREQUENCY_H

#include "vm/ir/ir.h"

typedef enum {
    WARM,
    RARE,  /* it is reached only by ways that are seldom taken; a loop never is */
    FATAL, /* it ends in a throw, or is reached only from such code or from a label that is NODE_COLD */
} Warmth;

typedef struct {
    float runs;     /* for each call of the function */
    float odds;     /* BRANCH: that it is taken; the head of a loop: that a round leads to another */
    uint32_t loop;  /* 1 + the position of the head of its innermost loop, or 0 */
    uint32_t outer; /* the same, but for a head itself it is the loop around */
    Warmth warmth;
} Frequency;

/* Gives each branch its odds, from how often each label was passed. `counts` may be NULL. */
void frequency_record(Body *body, const uint32_t *counts);
/* One for each node. `positions` is from ir_find_loops. NULL if the builder has failed. */
Frequency *frequency_find(Builder *builder, const Body *body, const uint32_t *positions);

#endif
