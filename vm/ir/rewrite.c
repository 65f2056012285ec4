/* Making one node simpler, from what is known of its inputs. */
#include "base/compact.h"

#include "vm/ir/rewrite.h"

#include "vm/ir/fold.h"
#include "vm/state.h"

static ValueInfo rewrite_input(const Facts *facts, const IrNode *node, uint32_t position)
{
    return *ir_info(&facts->builder->body, position < node->in_count ? node->in[position] : 0);
}

static void rewrite_constant_last(const Facts *facts, IrNode *node)
{
    if (rewrite_input(facts, node, 0).constant) {
        Value first = node->in[0];
        node->in[0] = node->in[1];
        node->in[1] = first;
    }
}

int rewrite_test(const Facts *facts, IrNode *node)
{
    if (ir_equates_ints(node->condition) || ir_compares_addresses(node->condition) ||
        node->condition == IF_FEQ || node->condition == IF_FNE)
        rewrite_constant_last(facts, node);
    ValueInfo second = rewrite_input(facts, node, 1);
    const IrNode *inner = facts_definition(facts, node->in[0]);
    if (inner && inner->op == IR_COMPARE && ir_equates_ints(node->condition) && second.constant &&
        second.bits.u <= 1) {
        Value a = facts_operand(facts, node->in[0], 0), b = facts_operand(facts, node->in[0], 1);
        bool opposite = (node->condition == IF_EQ) == (second.bits.u == 0);
        if (a && b) {
            node->condition = inner->condition;
            node->in[0] = a;
            node->in[1] = b;
            if (opposite)
                ir_negate(node);
        }
    }
    return facts_decide(facts, node->condition, node->in[0], node->in[1]);
}

static const Shape *rewrite_shape(const Facts *facts, Value object)
{
    const ValueInfo *info = ir_info(&facts->builder->body, object);
    const IrNode *node = facts_definition(facts, object);
    if (info->constant)
        return info->bits.object ? layout_shape_of(info->bits.object) : NULL;
    return node && node->op == IR_NEW ? node->target : NULL;
}

/* Code that cannot run may read an object as another kind, so only the two slots that all have are read. */
static Value rewrite_load(const Facts *facts, IrNode *node)
{
    ValueInfo object = rewrite_input(facts, node, 0);
    const Slot *slots = object.constant ? object.bits.pointer : NULL;
    SlotClass class = ir_info(&facts->builder->body, node->out[0])->class;
    if (slots && (node->flags & NODE_SETTLES) && slots[0].i)
        node->flags = NODE_IMMUTABLE;
    if (!slots || !(node->flags & NODE_IMMUTABLE) || class == CLASS_REFERENCE ||
        (object.class == CLASS_REFERENCE && node->offset > 1))
        return 0;
    if (class == CLASS_POINTER)
        return ir_pointer(facts->builder, class, slots[node->offset].pointer);
    return ir_constant(facts->builder, class, slots[node->offset]);
}

static Value rewrite_division(const Facts *facts, IrNode *node, int64_t divisor)
{
    if (divisor != 0 && divisor != -1)
        node->flags &= (uint16_t)~NODE_CHECKED;
    if (divisor == 1)
        return node->op == IR_DIV ? node->in[0] : ir_int(facts->builder, 0);
    if ((node->flags & NODE_NON_NEGATIVE) && divisor > 0 && (divisor & (divisor - 1)) == 0) {
        node->in[1] =
            ir_int(facts->builder, node->op == IR_DIV ? __builtin_ctzll((uint64_t)divisor) : divisor - 1);
        node->op = node->op == IR_DIV ? IR_SHR : IR_AND;
        node->flags = 0;
        node->offset = 0;
    }
    return 0;
}

static Value rewrite_with_constant(const Facts *facts, IrNode *node, int64_t constant)
{
    if (node->op == IR_SUB && constant != INT64_MIN) {
        node->op = IR_ADD;
        node->in[1] = ir_int(facts->builder, constant = -constant);
    }
    switch (node->op) {
    case IR_ADD:
        if ((constant == 1 || constant == -1) && facts_can_step(facts, node->in[0], constant > 0))
            node->flags = NODE_EXACT;
        return constant == 0 ? node->in[0] : 0;
    case IR_OR:
    case IR_XOR:
    case IR_SHL:
    case IR_SHR:
    case IR_USHR:
        return constant == 0 ? node->in[0] : 0;
    case IR_AND:
        return constant == 0 ? node->in[1] : constant == -1 ? node->in[0] : 0;
    case IR_MUL:
        return constant == 0 ? node->in[1] : constant == 1 ? node->in[0] : 0;
    case IR_DIV:
    case IR_REM:
        return rewrite_division(facts, node, constant);
    default:
        return 0;
    }
}

/* The count by which `value` is a shift of this kind, or 0. */
static int64_t rewrite_shifted(const Facts *facts, Value value, Operation op)
{
    const IrNode *node = facts_definition(facts, value);
    ValueInfo count = node && node->op == op ? rewrite_input(facts, node, 1) : (ValueInfo){0};
    return count.constant ? count.bits.i & 63 : 0;
}

static void rewrite_rotation(const Facts *facts, IrNode *node)
{
    for (int side = 0; side < 2 && (node->op == IR_OR || node->op == IR_XOR); side++) {
        int64_t right = rewrite_shifted(facts, node->in[side], IR_USHR);
        Value whole = right ? facts_operand(facts, node->in[side], 0) : 0;
        if (whole && right + rewrite_shifted(facts, node->in[!side], IR_SHL) == 64 &&
            whole == facts_operand(facts, node->in[!side], 0)) {
            node->op = IR_ROTATE;
            node->in[0] = whole;
            node->in[1] = ir_int(facts->builder, right);
        }
    }
}

static Value rewrite_alone(const Facts *facts, IrNode *node)
{
    Builder *builder = facts->builder;
    if (node->op == IR_MOVE)
        return node->in[0];
    if (node->op == IR_LOAD)
        return rewrite_load(facts, node);
    if (node->op == IR_TAG) {
        const Shape *shape = rewrite_shape(facts, node->in[0]);
        return shape ? ir_int(builder, shape->tag) : 0;
    }
    if (node->op == IR_COMPARE) {
        int outcome = rewrite_test(facts, node);
        return outcome < 0 ? 0 : ir_int(builder, outcome);
    }
    if (ir_is(node, COMMUTES))
        rewrite_constant_last(facts, node);
    ValueInfo a = rewrite_input(facts, node, 0), b = rewrite_input(facts, node, 1);
    Slot result;
    if (builder->tier >= TIER_METERED)
        rewrite_rotation(facts, node);
    if (a.constant && (b.constant || node->in_count == 1) && fold_arithmetic(node, a.bits, b.bits, &result))
        return ir_constant(builder, ir_info(&builder->body, node->out[0])->class, result);
    return b.constant ? rewrite_with_constant(facts, node, b.bits.i) : 0;
}

Value rewrite_pure(const Facts *facts, IrNode *node)
{
    const Body *body = &facts->builder->body;
    Value result = rewrite_alone(facts, node);
    if (!result)
        result = facts_result(facts, node);
    return ir_info(body, result)->class == ir_info(body, node->out[0])->class ? result : 0;
}

static Function *rewrite_callee(const Facts *facts, const IrNode *node)
{
    if (node->op == IR_CALL_METHOD) {
        const Shape *shape = rewrite_shape(facts, node->in[0]);
        return shape ? methods_at(facts->builder->vm, shape, node->offset) : NULL;
    }
    Value closure = node->in[node->in_count - 1];
    const IrNode *made = facts_definition(facts, closure);
    const ValueInfo *info =
        ir_info(&facts->builder->body, made && made->op == IR_NEW ? made->in[0] : closure);
    if (!info->constant || !info->bits.pointer)
        return NULL;
    return (Function *)(info->class == CLASS_POINTER ? info->bits
                                                     : info->bits.object->fields[SLOT_FUNCTION - 1])
        .pointer;
}

void rewrite_call_to(IrNode *node, Function *callee)
{
    node->op = IR_CALL;
    node->target = callee;
    node->in_count = (uint16_t)callee->parameters->width;
    node->flags = 0;
}

bool rewrite_call(const Facts *facts, IrNode *node)
{
    Function *callee = rewrite_callee(facts, node);
    if (callee)
        rewrite_call_to(node, callee);
    return callee != NULL;
}
