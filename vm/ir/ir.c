/* Building and copying the intermediate form. */
#include "vm/ir/ir.h"

#include "vm/state.h"

const uint16_t ir_traits[] = {
#define IR(NAME, traits) traits,
#include "vm/ir/ir.def"
#undef IR
};

enum { LARGEST_IDLE = 96 << 10 };

Builder *ir_begin(Vm *vm, Function *function, Tier tier)
{
    Builder *builder = vm->idle_builders;
    Arena fresh = {.allocator = vm->allocator};
    if (builder)
        vm->idle_builders = builder->next_idle;
    else if ((builder = memory_new(&vm->allocator, sizeof *builder)))
        builder->arena = builder->lasting = builder->nodes[0] = builder->nodes[1] = fresh;
    else
        return vm_fail_memory(vm);
    *builder = (Builder){.vm = vm,
                         .function = function,
                         .tier = tier,
                         .arena = builder->arena,
                         .lasting = builder->lasting,
                         .nodes = {builder->nodes[0], builder->nodes[1]},
                         .body.label_count = 1};
    if (VECTOR_PUSH(&builder->lasting, builder->body.values, (ValueInfo){0}))
        return builder;
    ir_end(builder);
    return vm_fail_memory(vm);
}

static void ir_release(Builder *builder, void (*release)(Arena *arena))
{
    release(&builder->arena);
    release(&builder->lasting);
    release(&builder->nodes[0]);
    release(&builder->nodes[1]);
}

void ir_end(Builder *builder)
{
    size_t size =
        builder->arena.size + builder->lasting.size + builder->nodes[0].size + builder->nodes[1].size;
    ir_release(builder, size > LARGEST_IDLE || builder->arena.failed ? arena_free : arena_reset);
    builder->next_idle = builder->vm->idle_builders;
    builder->vm->idle_builders = builder;
}

void ir_free_idle(Vm *vm)
{
    for (Builder *builder; (builder = vm->idle_builders); memory_free(&vm->allocator, builder)) {
        vm->idle_builders = builder->next_idle;
        ir_release(builder, arena_free);
    }
}

void ir_tidy(Builder *builder)
{
    arena_reset(&builder->arena);
}

/* Every failure shows in `arena`. */
static bool ir_check(Builder *builder, bool succeeded)
{
    builder->arena.failed |= !succeeded;
    return succeeded;
}

bool ir_ok(Builder *builder)
{
    if (builder->arena.failed)
        vm_fail_memory(builder->vm);
    return !builder->vm->failed;
}

/* The two arenas for nodes take turns, so memory stays at two bodies however many passes run. */
Body ir_restart(Builder *builder)
{
    Body old = builder->body;
    Arena spare = builder->nodes[1];
    builder->nodes[1] = builder->nodes[0];
    builder->nodes[0] = spare;
    arena_reset(&builder->nodes[0]);
    uint32_t capacity = old.nodes.count + old.nodes.count / 4 + 8;
    IrNode *nodes = arena_take(&builder->nodes[0], capacity * sizeof(IrNode));
    /* Passes form the end of a body before they learn of a failure, so even an empty one has an address. */
    builder->body.nodes.items = nodes ? nodes : &builder->spare;
    builder->body.nodes.capacity = ir_check(builder, nodes) ? capacity : 0;
    builder->body.nodes.count = 0;
    return old;
}

void ir_sweep(Body *body)
{
    uint32_t kept = 0;
    while (kept < body->nodes.count && !(body->nodes.items[kept].flags & NODE_DEAD))
        kept++;
    for (uint32_t i = kept; i < body->nodes.count; i++)
        if (!(body->nodes.items[i].flags & NODE_DEAD))
            body->nodes.items[kept++] = body->nodes.items[i];
    body->nodes.count = kept;
}

static Value ir_add_value(Builder *builder, ValueInfo info)
{
    bool added = ir_check(builder, VECTOR_PUSH(&builder->lasting, builder->body.values, info));
    return added ? builder->body.values.count - 1 : 0;
}

Value ir_value(Builder *builder, SlotClass class)
{
    return ir_add_value(builder, (ValueInfo){.class = (uint8_t) class});
}

Span ir_span(Builder *builder, const Layout *layout)
{
    Span span = {builder->body.values.count, layout->width};
    for (uint32_t i = 0; i < layout->width; i++)
        ir_value(builder, layout->classes[i]);
    return span;
}

/* Equal constants are usually one value, which helps to find equal expressions, but nothing relies on it. */
Value ir_constant(Builder *builder, SlotClass class, Slot bits)
{
    Value *cached =
        &builder->constants[((bits.u + class) * UINT64_C(0x9E3779B97F4A7C15) >> 40) % BUILDER_CONSTANTS];
    const ValueInfo *info = ir_info(&builder->body, *cached);
    if (!info->constant || info->class != class || info->bits.u != bits.u)
        *cached =
            ir_add_value(builder, (ValueInfo){.bits = bits, .class = (uint8_t) class, .constant = true});
    return *cached;
}

Value ir_int(Builder *builder, int64_t number)
{
    return ir_constant(builder, CLASS_INT, (Slot){.i = number});
}

Value ir_pointer(Builder *builder, SlotClass class, const void *pointer)
{
    Slot bits = {.u = 0};
    bits.pointer = pointer;
    return ir_constant(builder, class, bits);
}

void ir_doubt(Builder *builder, Span span)
{
    for (Value value = span.first; value < span.first + span.count && value < builder->body.values.count;
         value++)
        builder->body.values.items[value].doubtful = true;
}

void ir_pass_doubt(Builder *builder, Value value, Value heir)
{
    if (ir_info(&builder->body, value)->doubtful)
        ir_doubt(builder, (Span){heir, 1});
}

IrLabel ir_label(Builder *builder)
{
    return builder->body.label_count++;
}

void ir_input(Builder *builder, Value value)
{
    ir_check(builder, VECTOR_PUSH(&builder->lasting, builder->inputs, value));
}

void ir_inputs(Builder *builder, Span span)
{
    for (uint32_t i = 0; i < span.count; i++)
        ir_input(builder, span.first + i);
}

/* After a failure it gives a spare node with no operands, which callers can write to without a check. */
static IrNode *ir_append(Builder *builder, const IrNode *node)
{
    Value *values =
        arena_take(&builder->nodes[0], ((size_t)node->out_count + node->in_count) * sizeof(Value));
    if (!ir_check(builder, values && VECTOR_PUSH(&builder->nodes[0], builder->body.nodes, *node))) {
        builder->spare = (IrNode){.op = node->op, .out = builder->spare_values, .in = builder->spare_values};
        return &builder->spare;
    }
    IrNode *added = &builder->body.nodes.items[builder->body.nodes.count - 1];
    added->out = values;
    added->in = values + node->out_count;
    return added;
}

IrNode *ir_add(Builder *builder, Operation op, Span out)
{
    IrNode *node = ir_append(builder, &(IrNode){.op = (uint8_t)op,
                                                .out_count = (uint16_t)out.count,
                                                .in_count = (uint16_t)builder->inputs.count,
                                                .handler = builder->handler,
                                                .place = builder->place});
    for (uint32_t i = 0; i < node->out_count; i++)
        node->out[i] = out.first + i;
    for (uint32_t i = 0; i < node->in_count; i++)
        node->in[i] = builder->inputs.items[i];
    builder->inputs.count = 0;
    return node;
}

IrNode *ir_op(Builder *builder, Operation op, Value out, Value a, Value b)
{
    ir_input(builder, a);
    if (b)
        ir_input(builder, b);
    return ir_add(builder, op, (Span){out, out != 0});
}

IrNode *ir_copy(Builder *builder, const IrNode *node)
{
    IrNode *copy = ir_append(builder, node);
    for (uint32_t i = 0; i < (uint32_t)copy->out_count + copy->in_count; i++)
        copy->out[i] = node->out[i];
    return copy;
}

IrNode *ir_copy_shifted(Builder *builder, const IrNode *node, Value value_shift, IrLabel label_shift)
{
    IrNode *copy = ir_copy(builder, node);
    for (uint32_t i = 0; i < (uint32_t)copy->out_count + copy->in_count; i++)
        copy->out[i] += value_shift;
    copy->label += copy->label ? label_shift : 0;
    copy->handler += copy->handler ? label_shift : 0;
    return copy;
}

void ir_adopt(Builder *builder, const Body *body, Value *value_shift, IrLabel *label_shift)
{
    *value_shift = builder->body.values.count - 1;
    *label_shift = builder->body.label_count - 1;
    for (Value value = 1; value < body->values.count; value++)
        ir_add_value(builder, body->values.items[value]);
    builder->body.label_count += body->label_count - 1;
}

void ir_load_body(Builder *builder, const Body *body)
{
    Value value_shift;
    IrLabel label_shift;
    ir_adopt(builder, body, &value_shift, &label_shift);
    builder->body.parameter_count = body->parameter_count;
    builder->body.nodes.count = body->nodes.count;
    ir_restart(builder);
    for (uint32_t i = 0; i < body->nodes.count; i++)
        ir_copy(builder, &body->nodes.items[i]);
}

Body *ir_save(Builder *builder)
{
    const Body *body = &builder->body;
    Value *values = ARENA_ARRAY(&builder->arena, Value, body->values.count);
    IrLabel *labels = ARENA_ARRAY(&builder->arena, IrLabel, body->label_count);
    if (!ir_ok(builder))
        return NULL;
    uint32_t value_count = 1, label_count = 1;
    size_t operand_count = 0;
    for (; value_count <= body->parameter_count; value_count++)
        values[value_count] = value_count;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        if (node->op == IR_LABEL)
            labels[node->label] = label_count++;
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++, operand_count++)
            if (!values[node->out[i]])
                values[node->out[i]] = value_count++;
    }

    Body *saved = vm_allocate(builder->vm, sizeof *saved);
    IrNode *nodes = vm_allocate(builder->vm, body->nodes.count * sizeof *nodes);
    ValueInfo *infos = vm_allocate(builder->vm, value_count * sizeof *infos);
    Value *operands = vm_allocate(builder->vm, operand_count * sizeof *operands);
    if (!saved || !nodes || !infos || !operands)
        return NULL;
    *saved =
        (Body){{nodes, body->nodes.count, 0}, {infos, value_count, 0}, body->parameter_count, label_count};
    for (Value value = 1; value < body->values.count; value++)
        if (values[value])
            infos[values[value]] = body->values.items[value];
    for (uint32_t i = 0; i < body->nodes.count; i++) {
        const IrNode *node = &body->nodes.items[i];
        nodes[i] = *node;
        nodes[i].label = labels[node->label];
        nodes[i].handler = ir_throws(node) ? labels[node->handler] : 0;
        nodes[i].out = operands;
        nodes[i].in = operands + node->out_count;
        for (uint32_t j = 0; j < (uint32_t)node->out_count + node->in_count; j++)
            *operands++ = values[node->out[j]];
    }
    return saved;
}

IrNode *ir_mark(Builder *builder, IrLabel label)
{
    IrNode *node = ir_add(builder, IR_LABEL, (Span){0});
    node->label = label;
    return node;
}

void ir_jump(Builder *builder, IrLabel label)
{
    ir_add(builder, IR_JUMP, (Span){0})->label = label;
    ir_mark(builder, ir_label(builder));
}

void ir_branch(Builder *builder, Condition condition, Value a, Value b, IrLabel label)
{
    IrNode *node = ir_op(builder, IR_BRANCH, 0, a, b);
    node->condition = (uint8_t)condition;
    node->label = label;
    ir_mark(builder, ir_label(builder));
}

void ir_finish(Builder *builder, Operation op)
{
    ir_add(builder, op, (Span){0});
    ir_mark(builder, ir_label(builder));
}

void ir_move(Builder *builder, Span to, Span from)
{
    for (uint32_t i = 0; i < to.count; i++)
        ir_op(builder, IR_MOVE, to.first + i, from.first + i, 0);
}

void ir_zero(Builder *builder, Span to)
{
    for (Value value = to.first; value < to.first + to.count; value++)
        ir_op(builder, IR_MOVE, value,
              ir_constant(builder, ir_info(&builder->body, value)->class, (Slot){.u = 0}), 0);
}

void ir_negate(IrNode *node)
{
    if (ir_orders_ints(node->condition)) {
        Value first = node->in[0];
        node->in[0] = node->in[1];
        node->in[1] = first;
    }
    node->condition = (uint8_t)ir_opposite(node->condition);
}

void ir_reverse(IrNode *branch, IrLabel label)
{
    ir_negate(branch);
    branch->label = label;
    branch->width = branch->width ? IR_CERTAIN - branch->width : 0;
}

void ir_set_odds(IrNode *branch, float odds)
{
    float parts = odds * IR_CERTAIN;
    branch->width = parts < 1 ? 1 : parts > IR_CERTAIN - 1 ? IR_CERTAIN - 1 : (uint32_t)parts;
}

/* A loop is the span from a label to the last node that leads back to it. That is enough because stored
 * code is structured: no graph of blocks is ever built. */
uint32_t *ir_find_loops(Builder *builder, Body *body)
{
    uint32_t *positions = ARENA_ARRAY(&builder->arena, uint32_t, body->label_count);
    if (builder->arena.failed)
        return NULL;
    IrNode *nodes = body->nodes.items;
    memset(positions, 0xFF, body->label_count * sizeof *positions);
    uint32_t last_head = 0;
    for (uint32_t i = 0; i < body->nodes.count; i++) {
        IrLabel label = nodes[i].label;
        if (!label)
            continue;
        if (nodes[i].op == IR_LABEL) {
            positions[label] = i;
            nodes[i].flags &= (uint16_t)~NODE_LOOP;
        } else if (positions[label] < i) {
            nodes[positions[label]].flags |= NODE_LOOP;
            nodes[positions[label]].offset = i;
            last_head = positions[label] > last_head ? positions[label] : last_head;
        }
    }
    /* An inner loop may go on past the last jump to the head of an outer one. */
    for (uint32_t head = last_head; head-- > 0;) {
        if (!(nodes[head].flags & NODE_LOOP))
            continue;
        for (uint32_t i = head + 1; i <= nodes[head].offset; i++) {
            if (nodes[i].flags & NODE_LOOP)
                i = nodes[i].offset;
            if (i > nodes[head].offset)
                nodes[head].offset = i;
        }
    }
    return positions;
}

bool ir_assigns(const Body *body, const IrNode *head, Value value)
{
    for (const IrNode *node = head; node <= &body->nodes.items[head->offset]; node++)
        for (uint32_t i = 0; i < node->out_count; i++)
            if (node->out[i] == value)
                return true;
    return false;
}
