/* What operations give on constants. */
#include "vm/ir/fold.h"

bool fold_condition(Condition condition, Slot a, Slot b)
{
    /* clang-format off */
    switch (condition) {
    case IF_EQ:          return a.i == b.i;
    case IF_NE:          return a.i != b.i;
    case IF_LT:          return a.i < b.i;
    case IF_LE:          return a.i <= b.i;
    case IF_BELOW:       return a.u < b.u;
    case IF_BELOW_EQUAL: return a.u <= b.u;
    case IF_SAME:        return a.pointer == b.pointer;
    case IF_NOT_SAME:    return a.pointer != b.pointer;
    case IF_FEQ:         return a.f == b.f;
    case IF_FNE:         return a.f != b.f;
    case IF_FLT:         return a.f < b.f;
    case IF_NOT_FLT:     return !(a.f < b.f);
    case IF_FLE:         return a.f <= b.f;
    default:             return !(a.f <= b.f);
    }
    /* clang-format on */
}

bool fold_arithmetic(const IrNode *node, Slot a, Slot b, Slot *result)
{
    bool wraps = !(node->flags & NODE_CHECKED);
    if ((node->op == IR_DIV || node->op == IR_REM) && (b.i == 0 || b.i == -1))
        return false;
    /* clang-format off */
    switch (node->op) {
    case IR_ADD:      return !__builtin_add_overflow(a.i, b.i, &result->i) || wraps;
    case IR_SUB:      return !__builtin_sub_overflow(a.i, b.i, &result->i) || wraps;
    case IR_MUL:      return !__builtin_mul_overflow(a.i, b.i, &result->i) || wraps;
    case IR_DIV:      result->i = a.i / b.i; break;
    case IR_REM:      result->i = a.i % b.i; break;
    case IR_AND:      result->u = a.u & b.u; break;
    case IR_OR:       result->u = a.u | b.u; break;
    case IR_XOR:      result->u = a.u ^ b.u; break;
    case IR_SHL:      result->u = a.u << (b.u & 63); break;
    case IR_SHR:      result->i = a.i >> (b.u & 63); break;
    case IR_USHR:     result->u = a.u >> (b.u & 63); break;
    case IR_MUL_HIGH: result->u = fold_multiply_high(a.u, b.u); break;
    case IR_FADD:     result->f = a.f + b.f; break;
    case IR_FSUB:     result->f = a.f - b.f; break;
    case IR_FMUL:     result->f = a.f * b.f; break;
    case IR_FDIV:     result->f = a.f / b.f; break;
    case IR_FNEG:     result->f = -a.f; break;
    case IR_TO_FLOAT: result->f = (double)a.i; break;
    case IR_BITCAST:  *result = a; break;
    default:          return false;
    }
    /* clang-format on */
    return true;
}

/* After Granlund and Montgomery, "Division by Invariant Integers using Multiplication". The multiplier is
 * 2^(64 + shift) / divisor, rounded up; the smallest shift whose rounding error cannot reach a quotient wins.
 */
Reciprocal fold_reciprocal(int64_t divisor)
{
    uint64_t d = (uint64_t)divisor, quotient = (UINT64_C(1) << 63) / d, remainder = (UINT64_C(1) << 63) % d;
    for (uint8_t shift = 0;; shift++) {
        bool carry = remainder >= d - remainder;
        quotient = quotient * 2 + carry;
        remainder = remainder * 2 - (carry ? d : 0);
        if (d - remainder <= UINT64_C(2) << shift)
            return (Reciprocal){(int64_t)(quotient + 1), shift, (quotient + 1) >> 63};
    }
}
