/* The least and the most that an int can be, and what operations and tests make of that. */
#ifndef VM_IR_RANGE_H
#define VM_IR_RANGE_H

#include "vm/ir/ir.h"

/* Both are included. It is empty if `low` is above `high`. */
typedef struct Range {
    int64_t low, high;
} Range;

#define RANGE_ANY ((Range){INT64_MIN, INT64_MAX})
#define RANGE_NONE ((Range){INT64_MAX, INT64_MIN})

static inline Range range_union(Range a, Range b)
{
    return (Range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* Of the node's output, given those of its first two inputs. `*safe` is set if no check of it can fail. */
Range range_of_result(const IrNode *node, Range a, Range b, bool *safe);
/* Narrows two ranges to what is left if the condition holds of them. False if it cannot. */
bool range_assume(Condition condition, Range *a, Range *b);

#endif
