/* Nodes that do a primitive's work in line where its strings are short. They call it for the others, and must
 * give what it gives. The interpreter has none, as there one call is cheaper than these steps. */
#include "base/compact.h"
#include "vm/ir/access.h"
#include "vm/jit/translator.h"
#include "vm/string.h"

#ifdef MACHINE

static NO_INLINE Value shortcut_op(Builder *builder, Operation op, Value a, Value b)
{
    Value out = ir_value(builder, CLASS_INT);
    ir_op(builder, op, out, a, b);
    return out;
}

static Value shortcut_bits(Builder *builder, uint64_t bits)
{
    return ir_constant(builder, CLASS_INT, (Slot){.u = bits});
}

/* NULL unless it is a constant. */
static const String *shortcut_known(const Builder *builder, Value text)
{
    const ValueInfo *info = ir_info(&builder->body, text);
    return info->constant ? info->bits.string : NULL;
}

/* Goes to `long_label` unless the string is short. Returns its size. */
static NO_INLINE Value shortcut_size(Builder *builder, Value text, IrLabel long_label)
{
    Value size = access_fixed(builder, CLASS_INT, text, SLOT_SIZE);
    ir_branch(builder, IF_LE, ir_int(builder, STRING_SHORT), size, long_label);
    return size;
}

/* As string_short_slot. */
static NO_INLINE Value shortcut_position(Builder *builder, Value size, size_t which)
{
    if (which == 0)
        return ir_int(builder, 0);
    if (which == 3)
        size = shortcut_op(builder, IR_ADD, size, ir_int(builder, sizeof(Slot)));
    return shortcut_op(builder, IR_USHR, size, ir_int(builder, which == 1 ? 3 : 4));
}

static NO_INLINE Value shortcut_slot(Builder *builder, Value text, Value position)
{
    Value out = ir_value(builder, CLASS_INT);
    IrNode *node = ir_op(builder, IR_GET, out, text, position);
    node->target = &builder->vm->string_shape;
    node->flags = NODE_DIRECT | NODE_IMMUTABLE;
    node->width = 1;
    return out;
}

static void shortcut_call_otherwise(Builder *builder, const IrNode *call, IrLabel long_label)
{
    IrLabel done = ir_label(builder);
    ir_jump(builder, done);
    ir_mark(builder, long_label)->flags = NODE_COLD;
    ir_copy(builder, call);
    ir_mark(builder, done);
}

static void shortcut_equal_to_known(Builder *builder, Value out, Value text, const String *known)
{
    Value difference = ir_int(builder, 0);
    for (int64_t at = 0; at < known->size; at += sizeof(Slot)) {
        uint64_t bits;
        memcpy(&bits, known->bytes + at, sizeof bits);
        Value slot = shortcut_slot(builder, text, ir_int(builder, at / (int64_t)sizeof(Slot)));
        Value wrong = shortcut_op(builder, IR_XOR, slot, shortcut_bits(builder, bits));
        difference = at ? shortcut_op(builder, IR_OR, difference, wrong) : wrong;
    }
    ir_op(builder, IR_COMPARE, out, difference, ir_int(builder, 0))->condition = IF_EQ;
}

static void shortcut_equal(Builder *builder, const IrNode *call)
{
    for (int side = 0; side < 2; side++) {
        const String *known = shortcut_known(builder, call->in[side]);
        if (known && known->size < STRING_SHORT) {
            shortcut_equal_to_known(builder, call->out[0], call->in[!side], known);
            return;
        }
    }
    IrLabel long_label = ir_label(builder);
    Value size = shortcut_size(builder, call->in[0], long_label), difference = 0;
    for (size_t which = 0; which < STRING_SHORT_SLOTS; which++) {
        Value position = shortcut_position(builder, size, which);
        Value first = shortcut_slot(builder, call->in[0], position);
        Value wrong = shortcut_op(builder, IR_XOR, first, shortcut_slot(builder, call->in[1], position));
        difference = which ? shortcut_op(builder, IR_OR, difference, wrong) : wrong;
    }
    ir_op(builder, IR_COMPARE, call->out[0], difference, ir_int(builder, 0))->condition = IF_EQ;
    shortcut_call_otherwise(builder, call, long_label);
}

static void shortcut_hash(Builder *builder, const IrNode *call)
{
    if (shortcut_known(builder, call->in[0])) {
        Slot slot = ir_info(&builder->body, call->in[0])->bits;
        if (slot.string->size < STRING_SHORT) {
            string_hash(builder->vm, &slot);
            ir_op(builder, IR_MOVE, call->out[0], shortcut_bits(builder, slot.u), 0);
            return;
        }
    }
    IrLabel long_label = ir_label(builder);
    Value size = shortcut_size(builder, call->in[0], long_label), sum = size, factors[2];
    for (size_t which = 0; which < STRING_SHORT_SLOTS; which++) {
        Value slot = shortcut_slot(builder, call->in[0], shortcut_position(builder, size, which));
        Value key = shortcut_bits(builder, string_hash_key(builder->vm->host.seed, which));
        factors[which % 2] = shortcut_op(builder, IR_XOR, slot, key);
        if (which % 2 == 0)
            continue;
        Value high = shortcut_op(builder, IR_MUL_HIGH, factors[0], factors[1]);
        Value low = shortcut_op(builder, IR_MUL, factors[0], factors[1]);
        sum = shortcut_op(builder, IR_ADD, sum, shortcut_op(builder, IR_XOR, low, high));
    }
    ir_op(builder, IR_MOVE, call->out[0], sum, 0);
    shortcut_call_otherwise(builder, call, long_label);
}

/* A text that is joined only to be appended need not exist. */
static void shortcut_append(Builder *builder, const IrNode *call, const uint8_t *reads)
{
    Body *body = &builder->body;
    const IrNode *last = body->nodes.count ? &body->nodes.items[body->nodes.count - 1] : call;
    if (last->native != string_concat || last->out[0] != call->in[1] || reads[call->in[1]] > 1) {
        ir_copy(builder, call);
        return;
    }
    ir_input(builder, call->in[0]);
    for (uint32_t i = 0; i < last->in_count; i++)
        ir_input(builder, last->in[i]);
    body->nodes.count--;
    access_native(builder, string_append_all, call->flags, (Span){0});
}

void shortcut_primitive(Builder *builder, const IrNode *call, const uint8_t *reads)
{
    if (call->native == string_equal)
        shortcut_equal(builder, call);
    else if (call->native == string_hash)
        shortcut_hash(builder, call);
    else if (call->native == string_append)
        shortcut_append(builder, call, reads);
    else
        ir_copy(builder, call);
}

#endif
