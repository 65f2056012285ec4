/* Choosing the interpreter's instructions. Dispatch is most of an instruction's cost, so common pairs of
 * nodes become one, and most take a constant directly. Other constants go through the slots where calls put
 * their arguments. */
#include "base/compact.h"
#include "vm/ir/fold.h"
#include "vm/threaded/emitter.h"

#define OPERANDS(...) ((Cell){.a = __VA_ARGS__})

/* Some actions are chosen by adding a condition or a count to the first of their family. */
#define FOLLOWS(action, first, distance) \
    _Static_assert((action) == (first) + (distance), #action " is out of place")
#define BRANCHES_ON(C) FOLLOWS(DO_##C, DO_IF_EQ, C)
#define BRANCHES_ON_K(C) \
    BRANCHES_ON(C);      \
    FOLLOWS(DO_##C##_K, DO_IF_EQ_K, C)
/* clang-format off */
BRANCHES_ON_K(IF_EQ); BRANCHES_ON_K(IF_NE); BRANCHES_ON_K(IF_LT); BRANCHES_ON_K(IF_LE);
BRANCHES_ON_K(IF_BELOW); BRANCHES_ON_K(IF_BELOW_EQUAL); BRANCHES_ON_K(IF_SAME); BRANCHES_ON_K(IF_NOT_SAME);
BRANCHES_ON(IF_FEQ); BRANCHES_ON(IF_FLT); BRANCHES_ON(IF_FLE);
BRANCHES_ON(IF_FNE); BRANCHES_ON(IF_NOT_FLT); BRANCHES_ON(IF_NOT_FLE);
FOLLOWS(DO_NEW_2, DO_NEW_1, 1); FOLLOWS(DO_NEW_3, DO_NEW_1, 2);
FOLLOWS(DO_CALL_1, DO_CALL_0, 1); FOLLOWS(DO_CALL_2, DO_CALL_0, 2); FOLLOWS(DO_CALL_3, DO_CALL_0, 3);
FOLLOWS(DO_RETURN_1, DO_RETURN_0, 1); FOLLOWS(DO_RETURN_2, DO_RETURN_0, 2); FOLLOWS(DO_RETURN_3, DO_RETURN_0, 3);
/* clang-format on */

static const ValueInfo *select_info(const Threader *e, Value value)
{
    return ir_info(e->body, value);
}

static bool select_is_constant(const Threader *e, Value value)
{
    return select_info(e, value)->constant;
}

static void select_with(Threader *e, Action action, Cell operands, Value constant)
{
    emit_action(e, action, operands);
    emit_cell(e, (Cell){.k = select_info(e, constant)->bits});
}

static uint16_t select_slot(const Threader *e, Value value)
{
    return e->storage.slots[value];
}

static uint16_t select_scratch(const Threader *e, uint32_t position)
{
    return (uint16_t)(e->storage.callee + position);
}

static void select_copy(Threader *e, uint16_t to, uint16_t from)
{
    if (to != from)
        emit_action(e, DO_MOVE, OPERANDS(to, .b = from));
}

static void select_put(Threader *e, uint16_t to, Value value)
{
    if (select_is_constant(e, value))
        select_with(e, DO_CONSTANT, OPERANDS(to), value);
    else
        select_copy(e, to, select_slot(e, value));
}

/* The slot of an input, or 0 if there is no such input. */
static uint16_t select_in(Threader *e, const IrNode *node, uint32_t position)
{
    if (position >= node->in_count)
        return 0;
    if (!select_is_constant(e, node->in[position]))
        return select_slot(e, node->in[position]);
    select_put(e, select_scratch(e, position), node->in[position]);
    return select_scratch(e, position);
}

static uint16_t select_out(const Threader *e, const IrNode *node)
{
    return select_slot(e, node->out[0]);
}

/* The output, if there is one, then the first inputs. */
static Cell select_operands(Threader *e, const IrNode *node)
{
    uint16_t first = select_in(e, node, 0), second = select_in(e, node, 1), third = select_in(e, node, 2);
    return node->out_count ? OPERANDS(select_out(e, node), .b = first, .c = second, .d = third)
                           : OPERANDS(first, .b = second, .c = third);
}

/* Whether the next node is of this kind, and all that reads this one's result. */
static bool select_feeds(const Threader *e, const IrNode *node, Operation next)
{
    return e->last_use[node - e->body->nodes.items] && node[1].op == next;
}

/* The slot of the next node's input that is not this one's result, if it is the last or either will do. */
static bool select_partner(const Threader *e, const IrNode *node, uint32_t position, uint16_t *slot)
{
    const IrNode *next = node + 1;
    if (ir_is(next, COMMUTES) && next->in[position] == node->out[0])
        position ^= 1;
    Value other = next->in[position];
    *slot = select_slot(e, other);
    return next->in[position ^ 1] == node->out[0] && other != node->out[0] && !select_is_constant(e, other);
}

static uint32_t select_move(Threader *e, const IrNode *node)
{
    const IrNode *next = node + 1;
    if (select_is_constant(e, node->in[0]) || next->op != IR_MOVE || select_is_constant(e, next->in[0]) ||
        select_out(e, node) == select_slot(e, node->in[0])) {
        select_put(e, select_out(e, node), node->in[0]);
        return 1;
    }
    emit_action(e, DO_MOVE_TWO,
                OPERANDS(select_out(e, node), .b = select_slot(e, node->in[0]), .c = select_out(e, next),
                         .d = select_slot(e, next->in[0])));
    return 2;
}

/* Whether the nodes from `load` test `index` against the length of a list, and do nothing else. */
static bool select_is_in_list(const Threader *e, const IrNode *load, Value index)
{
    return load->op == IR_LOAD && load->offset == SLOT_SIZE && !select_is_constant(e, load->in[0]) &&
           select_feeds(e, load, IR_BRANCH) && load[1].condition == IF_LT && load[1].in[0] == index &&
           load[1].in[1] == load->out[0] && index != load->out[0] && !select_is_constant(e, index);
}

/* The end of a counting loop as one instruction. Only an unchecked addition will do, as it needs no
 * safepoint. Returns how many nodes it has done, or 0. */
static uint32_t select_step(Threader *e, const IrNode *node)
{
    Value counter = node->out[0];
    const IrNode *test = node + 1;
    if (node->op != IR_ADD || (node->flags & NODE_CHECKED) || node->in[0] != counter ||
        !select_is_constant(e, node->in[1]) || select_info(e, node->in[1])->bits.i != 1)
        return 0;
    if (select_is_in_list(e, test, counter)) {
        emit_action(e, DO_STEP_IN_LIST, OPERANDS(select_out(e, node), .b = select_slot(e, test->in[0])));
        emit_fixup(e, test[1].label);
        return 3;
    }
    if (test->op != IR_BRANCH || test->condition != IF_LT || test->in[0] != counter || test->in[1] == counter)
        return 0;
    bool constant = select_is_constant(e, test->in[1]);
    emit_action(e, constant ? DO_STEP_K : DO_STEP,
                OPERANDS(select_out(e, node), .b = select_slot(e, test->in[1])));
    emit_fixup(e, test->label);
    if (constant)
        emit_cell(e, (Cell){.k = select_info(e, test->in[1])->bits});
    return 2;
}

/* Division by a constant as a multiplication. It cannot throw. */
static bool select_reciprocal(Threader *e, const IrNode *node)
{
    int64_t divisor = select_info(e, node->in[1])->bits.i;
    if (!select_is_constant(e, node->in[1]) || divisor < 2)
        return false;
    Reciprocal reciprocal = fold_reciprocal(divisor);
    Cell operands = OPERANDS(select_out(e, node), .b = select_in(e, node, 0), .c = reciprocal.shift);
    select_with(e, node->op == IR_DIV ? DO_DIV_K : DO_REM_K, operands, node->in[1]);
    emit_cell(e, (Cell){.k.i = reciprocal.multiplier});
    return true;
}

static uint32_t select_arithmetic(Threader *e, const IrNode *node)
{
    /* The actions that wrap or cannot fail, then those that check. Each has a form with a constant, or 0. */
    static const uint8_t actions[][4] = {
        [IR_ADD] = {DO_ADD_WRAP, DO_ADD_WRAP_K, DO_ADD, DO_ADD_K},
        [IR_SUB] = {DO_SUB_WRAP, 0, DO_SUB, 0},
        [IR_MUL] = {DO_MUL_WRAP, DO_MUL_WRAP_K, DO_MUL, DO_MUL_K},
        [IR_DIV] = {DO_DIV, 0, DO_DIV, 0},
        [IR_REM] = {DO_REM, 0, DO_REM, 0},
        [IR_AND] = {DO_AND, DO_AND_K},
        [IR_OR] = {DO_OR, DO_OR_K},
        [IR_XOR] = {DO_XOR, DO_XOR_K},
        [IR_SHL] = {DO_SHL, DO_SHL_K},
        [IR_SHR] = {DO_SHR, DO_SHR_K},
        [IR_USHR] = {DO_USHR, DO_USHR_K},
        [IR_MUL_HIGH] = {DO_MUL_HIGH},
        [IR_FADD] = {DO_FADD, DO_FADD_K},
        [IR_FSUB] = {DO_FSUB},
        [IR_FMUL] = {DO_FMUL, DO_FMUL_K},
        [IR_FDIV] = {DO_FDIV},
        [IR_FNEG] = {DO_FNEG},
        [IR_FABS] = {DO_FABS},
        [IR_FSQRT] = {DO_FSQRT},
        [IR_TO_FLOAT] = {DO_TO_FLOAT},
        [IR_TRUNCATE] = {DO_TRUNCATE},
        [IR_BITCAST] = {DO_MOVE},
    };
    uint32_t fused = select_step(e, node);
    if (fused || ((node->op == IR_DIV || node->op == IR_REM) && select_reciprocal(e, node)))
        return fused ? fused : 1;
    bool checked = node->flags & NODE_CHECKED;
    const uint8_t *pair = &actions[node->op][checked ? 2 : 0];
    uint16_t other;
    if (pair[1] && select_is_constant(e, node->in[1])) {
        select_with(e, pair[1], OPERANDS(select_out(e, node), .b = select_in(e, node, 0)), node->in[1]);
    } else if (pair[0] == DO_SUB && select_is_constant(e, node->in[0])) {
        select_with(e, DO_SUB_FROM_K, OPERANDS(select_out(e, node), .b = select_in(e, node, 1)), node->in[0]);
    } else if (node->op == IR_FMUL && (select_feeds(e, node, IR_FADD) || select_feeds(e, node, IR_FSUB)) &&
               select_partner(e, node, 0, &other)) {
        Cell operands = select_operands(e, node);
        operands.a = select_out(e, node + 1);
        operands.d = other;
        emit_action(e, node[1].op == IR_FADD ? DO_FMUL_ADD : DO_FMUL_SUB, operands);
        return 2;
    } else {
        emit_action(e, pair[0], select_operands(e, node));
    }
    if (checked)
        emit_safepoint(e, node, false);
    return 1;
}

/* Only the second operand can be a constant, so `K < a` becomes `a > K`. */
static void select_branch(Threader *e, const IrNode *node)
{
    Condition condition = node->condition;
    uint32_t constant = select_is_constant(e, node->in[1]) && !ir_compares_floats(condition) ? 1 : 0;
    if (constant)
        emit_action(e, DO_IF_EQ_K + condition, OPERANDS(select_in(e, node, 0)));
    else if (select_is_constant(e, node->in[0]) && (condition == IF_LT || condition == IF_LE))
        emit_action(e, condition == IF_LT ? DO_IF_GT_K : DO_IF_GE_K, OPERANDS(select_in(e, node, 1)));
    else
        constant = 2;
    if (constant == 2)
        emit_action(e, DO_IF_EQ + condition, select_operands(e, node));
    emit_fixup(e, node->label);
    if (constant < 2)
        emit_cell(e, (Cell){.k = select_info(e, node->in[constant])->bits});
}

static void select_switch(Threader *e, Action action, uint16_t subject, const IrNode *node)
{
    const Switch *table = node->target;
    emit_action(e, action, OPERANDS(subject));
    emit_fixup(e, node->label);
    emit_cell(e, (Cell){.k.i = table->lowest});
    emit_cell(e, (Cell){.k.u = table->count});
    for (uint32_t i = 0; i < table->count; i++) {
        emit_cell(e, (Cell){0});
        emit_fixup(e, table->labels[i]);
    }
}

/* An access through a constant address, as to a global, takes the address in its own cell. */
static bool select_global(Threader *e, const IrNode *node)
{
    const ValueInfo *base = select_info(e, node->in[0]);
    if (!base->constant || !base->bits.pointer)
        return false;
    if (node->op == IR_LOAD)
        emit_action(e, DO_GLOBAL, OPERANDS(select_out(e, node)));
    else
        emit_action(e, DO_SET_GLOBAL, OPERANDS(select_in(e, node, 1)));
    emit_cell(e, (Cell){.k.pointer = (const Slot *)base->bits.pointer + node->offset});
    return true;
}

/* The action that also does `op` on what it loads, or DO_LOAD if there is none. */
static Action select_with_load(Operation op)
{
    return op == IR_FADD   ? DO_LOAD_FADD
           : op == IR_FSUB ? DO_LOAD_FSUB
           : op == IR_FMUL ? DO_LOAD_FMUL
                           : DO_LOAD;
}

static uint32_t select_load(Threader *e, const IrNode *node)
{
    if (select_global(e, node))
        return 1;
    const IrNode *next = node + 1;
    Cell operands = OPERANDS(select_out(e, node), .b = select_in(e, node, 0), .c = (uint16_t)node->offset);
    if (next->op == IR_BRANCH && select_is_in_list(e, node, next->in[0])) {
        emit_action(e, DO_IF_IN_LIST, OPERANDS(select_slot(e, next->in[0]), .b = operands.b));
        emit_fixup(e, next->label);
    } else if (next->op == IR_LOAD && next->in[0] == node->in[0] && node->out[0] != node->in[0] &&
               next->offset == node->offset + 1) {
        operands.d = select_out(e, next);
        emit_action(e, DO_LOAD_TWO, operands);
    } else if (select_with_load(next->op) != DO_LOAD && select_feeds(e, node, next->op) &&
               select_partner(e, node, 1, &operands.d)) {
        operands.a = select_out(e, next);
        emit_action(e, select_with_load(next->op), operands);
    } else {
        emit_action(e, DO_LOAD, operands);
        return 1;
    }
    return 2;
}

static void select_item(Threader *e, const IrNode *node)
{
    bool gets = node->op == IR_GET, checked = node->flags & NODE_CHECKED;
    if (gets && checked && !(node->flags & NODE_BYTE) && select_is_constant(e, node->in[1])) {
        select_with(e, DO_GET_K, OPERANDS(select_out(e, node), .b = select_in(e, node, 0)), node->in[1]);
        emit_safepoint(e, node, false);
        return;
    }
    Cell operands = select_operands(e, node);
    if (!gets)
        operands = OPERANDS(operands.c, .b = operands.a, .c = operands.b);
    if (!checked) {
        emit_action(e, !gets ? DO_SET_RAW : node->flags & NODE_DIRECT ? DO_GET_ARRAY : DO_GET_RAW, operands);
        emit_cell(e, OPERANDS((uint16_t)node->width, .b = (uint16_t)node->offset, .c = node->flags));
        return;
    }
    if (node->flags & NODE_BYTE)
        emit_action(e, !gets ? DO_SET_BYTE : node->flags & NODE_DIRECT ? DO_GET_CHAR : DO_GET_BYTE, operands);
    else
        emit_action(e, gets ? DO_GET : node->flags & NODE_BARRIER ? DO_SET_REFERENCE : DO_SET, operands);
    emit_safepoint(e, node, false);
}

/* Its safepoint runs it again, since a collection comes before the object exists. */
static void select_new(Threader *e, const IrNode *node)
{
    bool listed = node->in_count > 3;
    for (uint32_t i = 0; listed && i < node->in_count; i++)
        select_in(e, node, i);
    if (listed)
        emit_action(e, DO_NEW, OPERANDS(select_out(e, node), .b = node->in_count));
    else
        emit_action(e, DO_NEW_1 + node->in_count - 1, select_operands(e, node));
    emit_cell(e, (Cell){.k.pointer = node->target});
    for (uint32_t i = 0; listed && i < node->in_count; i++)
        emit_cell(e, OPERANDS(select_is_constant(e, node->in[i]) ? select_scratch(e, i)
                                                                 : select_slot(e, node->in[i])));
    emit_safepoint(e, node, true);
}

static void select_count_target(Threader *e, const IrNode *node)
{
    bool method = node->op == IR_CALL_METHOD;
    uint16_t object = select_in(e, node, method ? 0 : node->in_count - 1U);
    emit_action(e, DO_COUNT_TARGET, OPERANDS(0, .b = object, .c = method ? 0 : SLOT_FUNCTION));
    emit_cell(e, (Cell){.k.pointer = node->seen});
}

/* The first three arguments travel in the instruction, and the return puts up to three results straight in
 * their slots, so most calls need no moves. */
static void select_call(Threader *e, const IrNode *node)
{
    if (e->counts && (node->op == IR_CALL_VALUE || node->op == IR_CALL_METHOD) && node->seen)
        select_count_target(e, node);
    for (uint32_t i = 3; i < node->in_count; i++)
        select_put(e, select_scratch(e, i), node->in[i]);
    Cell operands = OPERANDS(e->storage.callee, .b = select_in(e, node, 0), .c = select_in(e, node, 1),
                             .d = select_in(e, node, 2));
    bool in_frame = node->op == IR_NATIVE || node->out_count > THREADED_RESULTS;
    if (node->op == IR_NATIVE) {
        emit_action(e, node->out_count ? DO_NATIVE_MOVE : DO_NATIVE, operands);
        emit_cell(e, (Cell){.native = node->native});
        emit_safepoint(e, node, false);
    } else {
        uint32_t last = node->in_count - 1U;
        if (node->op == IR_CALL) {
            emit_action(e, DO_CALL_0 + (node->in_count < 3 ? node->in_count : 3), operands);
            emit_cell(e, (Cell){.function = node->target});
        } else if (node->op == IR_CALL_VALUE) {
            emit_action(e, DO_CALL_VALUE, operands);
            emit_cell(e, OPERANDS(select_is_constant(e, node->in[last]) ? select_scratch(e, last)
                                                                        : select_slot(e, node->in[last])));
        } else {
            emit_action(e, DO_CALL_METHOD, operands);
            emit_cell(e, (Cell){.k.u = node->offset});
        }
        uint16_t results[THREADED_RESULTS] = {0};
        for (uint32_t i = 0; !in_frame && i < node->out_count; i++)
            results[i] = select_slot(e, node->out[i]);
        emit_cell(e, OPERANDS(e->storage.callee, .b = results[0], .c = results[1], .d = results[2]));
        emit_return_address(e, node);
    }
    for (uint32_t i = 0; in_frame && i < node->out_count; i++)
        select_copy(e, select_slot(e, node->out[i]), select_scratch(e, i));
}

/* A wide result goes by way of the scratch slots, since its place at the start of the frame may hold parts
 * of it. */
static void select_return(Threader *e, const IrNode *node)
{
    if (node->in_count == 1 && select_is_constant(e, node->in[0])) {
        select_with(e, DO_RETURN_K, (Cell){0}, node->in[0]);
    } else if (node->in_count <= THREADED_RESULTS) {
        emit_action(e, DO_RETURN_0 + node->in_count, select_operands(e, node));
    } else {
        for (uint32_t i = 0; i < node->in_count; i++)
            select_put(e, select_scratch(e, i), node->in[i]);
        for (uint32_t i = 0; i < node->in_count; i++)
            select_copy(e, (uint16_t)i, select_scratch(e, i));
        emit_action(e, DO_RETURN_0, (Cell){0});
    }
}

uint32_t select_instructions(Threader *e, const IrNode *node)
{
    Cell operands;
    switch ((Operation)node->op) {
    case IR_MOVE:
        return select_move(e, node);
    case IR_LOAD:
        return select_load(e, node);
    case IR_POLL: /* the jump that leads here counts the step, and emit_head has made the safepoint */
        break;
    case IR_JUMP:
        emit_action(e, DO_JUMP, (Cell){0});
        emit_fixup(e, node->label);
        break;
    case IR_BRANCH:
        select_branch(e, node);
        break;
    case IR_SWITCH:
        select_switch(e, DO_SWITCH, select_in(e, node, 0), node);
        break;
    case IR_TAG:
        if (select_feeds(e, node, IR_SWITCH) && node[1].in[0] == node->out[0]) {
            select_switch(e, DO_SWITCH_TAG, select_in(e, node, 0), node + 1);
            return 2;
        }
        emit_action(e, DO_TAG, select_operands(e, node));
        break;
    case IR_RETURN:
        select_return(e, node);
        break;
    case IR_THROW:
    case IR_TRAP:
    case IR_CHECK_INDEX:
        emit_action(e,
                    node->op == IR_THROW  ? DO_THROW
                    : node->op == IR_TRAP ? DO_TRAP
                                          : DO_CHECK_INDEX,
                    select_operands(e, node));
        emit_safepoint(e, node, false);
        break;
    case IR_CATCH:
        emit_action(e, DO_CATCH,
                    OPERANDS(select_out(e, node),
                             .b = node->out_count > 1 ? select_slot(e, node->out[1]) : select_scratch(e, 0)));
        break;
    case IR_COMPARE:
        operands = select_operands(e, node);
        operands.d = node->condition;
        emit_action(e, DO_COMPARE, operands);
        break;
    case IR_STORE:
        if (select_global(e, node))
            break;
        operands = select_operands(e, node);
        emit_action(e, node->flags & NODE_BARRIER ? DO_STORE_REFERENCE : DO_STORE,
                    OPERANDS(operands.b, .b = operands.a, .c = (uint16_t)node->offset));
        break;
    case IR_GET:
    case IR_SET:
        select_item(e, node);
        break;
    case IR_PUSH:
        operands = select_operands(e, node);
        emit_action(e,
                    node->flags & NODE_BYTE      ? DO_PUSH_BYTE
                    : node->flags & NODE_BARRIER ? DO_PUSH_REFERENCE
                                                 : DO_PUSH,
                    OPERANDS(operands.b, .b = operands.a));
        emit_safepoint(e, node, true);
        break;
    case IR_NEW:
        select_new(e, node);
        break;
    default:
        if (!ir_is_call(node))
            return select_arithmetic(e, node);
        select_call(e, node);
    }
    return 1;
}
