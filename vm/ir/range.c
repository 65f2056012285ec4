/* Interval arithmetic on 64-bit ints. */
#include "base/compact.h"

#include "vm/ir/range.h"

/* No memory holds more bytes, or more items that take room. */
#define LONGEST_LIST (INT64_C(1) << 56)

/* Stops at the limit that it would pass, and then clears `*fits`. */
static int64_t range_saturate(Operation op, int64_t a, int64_t b, bool *fits)
{
    int64_t result;
    if (!(op == IR_ADD   ? __builtin_add_overflow(a, b, &result)
          : op == IR_SUB ? __builtin_sub_overflow(a, b, &result)
                         : __builtin_mul_overflow(a, b, &result)))
        return result;
    *fits = false;
    return (op == IR_MUL ? (a < 0) != (b < 0) : a < 0) ? INT64_MIN : INT64_MAX;
}

/* For an operation whose extremes come from those of its operands. */
static Range range_corners(Operation op, Range a, Range b, bool *fits)
{
    Range result = RANGE_NONE;
    *fits = true;
    for (unsigned corner = 0; corner < 4; corner++) {
        int64_t x = corner & 1 ? a.low : a.high, y = corner & 2 ? b.low : b.high;
        int64_t number = op == IR_DIV ? x / y : op == IR_SHR ? x >> y : range_saturate(op, x, y, fits);
        result = range_union(result, (Range){number, number});
    }
    return result;
}

static Range range_of_division(Operation op, Range a, Range b, bool *safe)
{
    bool fits;
    *safe = b.low > 0 || b.high < -1;
    if (b.low < 0 || b.high == 0)
        return op == IR_REM ? range_union(a, (Range){0, 0}) : RANGE_ANY;
    b.low += b.low == 0;
    if (op == IR_DIV)
        return range_corners(op, a, b, &fits);
    a = range_union(a, (Range){0, 0});
    return (Range){a.low > -b.high ? a.low : 1 - b.high, a.high < b.high ? a.high : b.high - 1};
}

static Range range_of_shift(Operation op, Range a, Range count)
{
    bool fits;
    if (count.low < 0 || count.high > 63)
        count = (Range){0, 63};
    if (op == IR_SHR || (op == IR_USHR && a.low >= 0))
        return range_corners(IR_SHR, a, count, &fits);
    if (op == IR_USHR)
        return count.low ? (Range){0, (int64_t)(UINT64_MAX >> count.low)} : RANGE_ANY;
    if (count.high == 63)
        return RANGE_ANY;
    a = range_corners(IR_MUL, a, (Range){INT64_C(1) << count.low, INT64_C(1) << count.high}, &fits);
    return fits ? a : RANGE_ANY;
}

Range range_of_result(const IrNode *node, Range a, Range b, bool *safe)
{
    Range both = range_union(a, b);
    *safe = false;
    switch (node->op) {
    case IR_MOVE:
        return a;
    case IR_COMPARE:
        return (Range){0, 1};
    case IR_TAG:
        return (Range){0, UINT32_MAX};
    case IR_GET:
        return node->flags & NODE_BYTE ? (Range){0, UINT8_MAX} : RANGE_ANY;
    case IR_LOAD:
        if (!(node->flags & NODE_NON_NEGATIVE))
            return RANGE_ANY;
        return (Range){0, !node->target || ((const Layout *)node->target)->width ? LONGEST_LIST : INT64_MAX};
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
        a = range_corners(node->op, a, b, safe);
        return *safe || (node->flags & (NODE_CHECKED | NODE_EXACT)) ? a : RANGE_ANY;
    case IR_DIV:
    case IR_REM:
        return range_of_division(node->op, a, b, safe);
    case IR_AND:
        if (a.low < 0 && b.low < 0)
            return RANGE_ANY;
        return (Range){0, a.low < 0 || (b.low >= 0 && b.high < a.high) ? b.high : a.high};
    case IR_OR:
    case IR_XOR:
        return both.low < 0 ? RANGE_ANY
                            : (Range){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)both.high | 1))};
    case IR_SHL:
    case IR_SHR:
    case IR_USHR:
        return range_of_shift(node->op, a, b);
    default:
        return RANGE_ANY;
    }
}

/* That a <= b, or if `strict` a < b. */
static bool range_order(Range *a, Range *b, bool strict)
{
    if (strict ? a->low >= b->high : a->low > b->high)
        return false;
    a->high = a->high < b->high - strict ? a->high : b->high - strict;
    b->low = b->low > a->low + strict ? b->low : a->low + strict;
    return true;
}

/* That `a` is not `b`, which tells something only if that is one number at an end of it. */
static bool range_exclude(Range *a, Range b)
{
    if (b.low != b.high)
        return true;
    if (a->low == a->high)
        return a->low != b.low;
    a->low += a->low == b.low;
    a->high -= a->high == b.low;
    return true;
}

bool range_assume(Condition condition, Range *a, Range *b)
{
    switch (condition) {
    case IF_EQ:
        return range_order(a, b, false) && range_order(b, a, false);
    case IF_NE:
        return range_exclude(a, *b) && range_exclude(b, *a);
    case IF_LT:
    case IF_LE:
        return range_order(a, b, condition == IF_LT);
    case IF_BELOW:
    case IF_BELOW_EQUAL:
        if (b->low < 0)
            return true;
        a->low = a->low < 0 ? 0 : a->low;
        return a->high >= 0 && range_order(a, b, condition == IF_BELOW);
    default:
        return true;
    }
}
