/* What operations give on constants. */
#ifndef VM_IR_FOLD_H
#define VM_IR_FOLD_H

#include "vm/ir/ir.h"

bool fold_condition(Condition condition, Slot a, Slot b);
/* The result of arithmetic. False if the node is of another kind, or would throw. */
bool fold_arithmetic(const IrNode *node, Slot a, Slot b, Slot *result);

/* Division by a constant, as a multiplication. For 2 <= divisor, the quotient of x is
 * (the high half of the signed product x * multiplier, plus x if `adds`) >> shift, plus 1 if x < 0. */
typedef struct {
    int64_t multiplier;
    uint8_t shift;
    bool adds;
} Reciprocal;

Reciprocal fold_reciprocal(int64_t divisor);

static inline uint64_t fold_multiply_high(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)((__uint128_t)a * b >> 64);
#else
    uint64_t middle = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((uint32_t)a * (b >> 32) + (uint32_t)middle) >> 32);
#endif
}

#endif
