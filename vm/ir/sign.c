/* Sign analysis: finding the ints that are never negative. Those divide more simply, and need only half of
 * a bounds check. It is optimistic: all are assumed to be until an assignment says otherwise, so that
 * counters in loops are found too. */
#include "vm/ir/passes.h"

static bool sign_input(const Body *body, const IrNode *node, uint32_t position)
{
    return ir_info(body, node->in[position])->non_negative;
}

static bool sign_result(const Body *body, const IrNode *node)
{
    switch (node->op) {
    case IR_COMPARE:
    case IR_TAG:
        return true;
    case IR_LOAD:
    case IR_GET:
        return node->flags & (NODE_NON_NEGATIVE | NODE_BYTE);
    case IR_MOVE:
    case IR_SHR:
    case IR_REM:
        return sign_input(body, node, 0);
    case IR_USHR:
        return sign_input(body, node, 0) ||
               (ir_info(body, node->in[1])->constant && ir_info(body, node->in[1])->bits.u % 64 != 0);
    case IR_AND:
        return sign_input(body, node, 0) || sign_input(body, node, 1);
    case IR_ADD:
    case IR_MUL:
        /* One that wraps can turn negative. */
        return (node->flags & (NODE_CHECKED | NODE_EXACT)) && sign_input(body, node, 0) &&
               sign_input(body, node, 1);
    case IR_DIV:
    case IR_OR:
    case IR_XOR:
        return sign_input(body, node, 0) && sign_input(body, node, 1);
    default:
        return false;
    }
}

void sign_find_non_negative(Body *body)
{
    for (Value value = 1; value < body->values.count; value++) {
        ValueInfo *info = &body->values.items[value];
        info->non_negative =
            info->class == CLASS_INT && (info->constant ? info->bits.i >= 0 : value > body->parameter_count);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++)
            for (uint32_t i = 0; i < node->out_count; i++) {
                ValueInfo *info = &body->values.items[node->out[i]];
                if (info->non_negative && !sign_result(body, node)) {
                    info->non_negative = false;
                    changed = true;
                }
            }
    }
}
