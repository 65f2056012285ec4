/* Machine code for moves, comparisons and arithmetic. */
#include "base/compact.h"
#include "vm/ir/fold.h"
#include "vm/jit/translator.h"

#ifdef MACHINE

static Mark compute_fault(Translator *t, const IrNode *node, Exit exit)
{
    Mark mark = assembler_mark(t->a);
    Section section = translate_out_of_line(t, mark);
    translate_exit(t, node, exit, 0);
    t->a->section = section;
    return mark;
}

/* The mark to take on overflow, or 0 if it wraps. Nodes with the same line and handler can share an exit,
 * as each has already spilled what the handler needs. */
static Mark compute_overflow(Translator *t, const IrNode *node)
{
    if (!(node->flags & NODE_CHECKED))
        return 0;
    const IrNode *last = t->overflow.node;
    if (!last || last->place != node->place || last->handler != node->handler)
        t->overflow.mark = compute_fault(t, node, EXIT_OVERFLOW);
    t->overflow.node = node;
    return t->overflow.mark;
}

static void compute_step(Translator *t, Operation op, Register to, Register x, Operand y)
{
    machine_arithmetic(t->a, op, to, x, y, 0);
}

/* Leaves x / divisor in SPARE. A negative x is first moved up, or its quotient after, so that it truncates.
 */
static void compute_quotient(Translator *t, const IrNode *node, Register x, int64_t divisor)
{
    bool non_negative = node->flags & NODE_NON_NEGATIVE;
    if (non_negative && node->offset < 32 && divisor <= INT32_MAX) {
        /* The reciprocal needs one bit more than x has, so the whole product fits. */
        int shift = (int)node->offset + 64 - __builtin_clzll((uint64_t)divisor - 1);
        compute_step(t, IR_MUL, SPARE, x, constant(((INT64_C(1) << shift) + divisor - 1) / divisor));
        compute_step(t, IR_USHR, SPARE, SPARE, constant(shift));
        return;
    }
    if ((divisor & (divisor - 1)) == 0) {
        int shift = __builtin_ctzll((uint64_t)divisor);
        compute_step(t, IR_SHR, SPARE, x, constant(63));
        compute_step(t, IR_USHR, SPARE, SPARE, constant(64 - shift));
        compute_step(t, IR_ADD, SPARE, SPARE, in_register(x));
        compute_step(t, IR_SHR, SPARE, SPARE, constant(shift));
        return;
    }
    Reciprocal reciprocal = fold_reciprocal(divisor);
    machine_multiply_high(t->a, !non_negative, x, constant(reciprocal.multiplier));
    if (reciprocal.adds && !non_negative)
        compute_step(t, IR_ADD, SPARE, SPARE, in_register(x));
    if (reciprocal.shift)
        compute_step(t, IR_SHR, SPARE, SPARE, constant(reciprocal.shift));
    if (!non_negative) {
        compute_step(t, IR_SHR, SCRATCH, x, constant(63));
        compute_step(t, IR_SUB, SPARE, SPARE, in_register(SCRATCH));
    }
}

/* A constant divisor becomes a multiplication. Otherwise the two cases that would trap on x86-64, and give
 * a wrong answer on AArch64, are tested first. */
static void compute_division(Translator *t, const IrNode *node)
{
    Register x = registers_use(t->r, node->in[0]);
    Operand divisor = registers_find(t->r, node->in[1]);
    if (divisor.kind == CONSTANT && divisor.number >= 2) {
        if (node->op == IR_REM && node->offset == DIVIDEND_UNDER_TWICE) {
            compute_step(t, IR_ADD, SCRATCH, x, constant(-divisor.number));
            machine_select(t->a, (Test){IF_LT, false, x, divisor}, registers_define(t->r, node->out[0]), x,
                           SCRATCH);
            return;
        }
        compute_quotient(t, node, x, divisor.number);
        if (node->op == IR_REM) {
            if (divisor.number > INT32_MAX)
                machine_load(t->a, SCRATCH, divisor);
            compute_step(t, IR_MUL, SPARE, SPARE,
                         divisor.number > INT32_MAX ? in_register(SCRATCH) : divisor);
            compute_step(t, IR_SUB, registers_define(t->r, node->out[0]), x, in_register(SPARE));
            return;
        }
    } else {
        Register y = registers_use(t->r, node->in[1]);
        if (node->flags & NODE_CHECKED)
            machine_branch(t->a, IF_EQ, false, y, constant(0), compute_fault(t, node, EXIT_DIVIDE_BY_ZERO));
        if (node->op == IR_DIV && (node->flags & NODE_CHECKED) && !(node->flags & NODE_NON_NEGATIVE)) {
            Mark fits = assembler_mark(t->a);
            machine_branch(t->a, IF_NE, false, y, constant(-1), fits);
            machine_branch(t->a, IF_EQ, false, x, constant(INT64_MIN), compute_overflow(t, node));
            assembler_bind(t->a, fits);
        }
        machine_divide(t->a, node->op, x, y);
    }
    machine_load(t->a, registers_define(t->r, node->out[0]), in_register(SPARE));
}

static void compute_move(Translator *t, const IrNode *node)
{
    if (node->op == IR_MOVE && registers_rename(t->r, node->out[0], node->in[0]))
        return;
    Operand from = registers_find(t->r, node->in[0]);
    machine_load(t->a, registers_define(t->r, node->out[0]), from);
}

static void compute_choice(Translator *t, const IrNode *node)
{
    Test test = translate_test(t, node, node->condition);
    if (node->op == IR_COMPARE) {
        machine_compare(t->a, test, registers_define(t->r, node->out[0]));
        return;
    }
    Register yes = registers_use(t->r, node->in[2]), no = registers_use(t->r, node->in[3]);
    machine_select(t->a, test, registers_define(t->r, node->out[0]), yes, no);
}

void compute_node(Translator *t, const IrNode *node)
{
    Registers *r = t->r;
    if (node->op == IR_MOVE || node->op == IR_BITCAST) {
        compute_move(t, node);
    } else if (node->op == IR_COMPARE || node->op == IR_SELECT) {
        compute_choice(t, node);
    } else if (node->op == IR_DIV || node->op == IR_REM) {
        compute_division(t, node);
    } else {
        bool turned = ir_is(node, COMMUTES) && registers_find(r, node->in[0]).kind != IN_REGISTER &&
                      registers_find(r, node->in[1]).kind == IN_REGISTER;
        Register x = registers_use(r, node->in[turned]);
        Operand y = node->in_count > 1 ? registers_operand(r, node->in[!turned]) : in_register(x);
        Register to = registers_define(r, node->out[0]);
        if (node->op == IR_MUL_HIGH) {
            machine_multiply_high(t->a, false, x, y);
            machine_load(t->a, to, in_register(SPARE));
        } else if (ir_is(node, FLOATS)) {
            machine_float(t->a, node->op, to, x, y);
        } else {
            machine_arithmetic(t->a, node->op, to, x, y, compute_overflow(t, node));
        }
    }
}

#endif
