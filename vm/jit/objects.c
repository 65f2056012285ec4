/* Machine code for objects: loads, stores, the write barrier and allocation. */
#include "base/compact.h"
#include "vm/jit/translator.h"
#include "vm/string.h"

#ifdef MACHINE

/* Globals are usually allocated near the VM, and then need no register for their address. */
static Operand objects_slot(Translator *t, const IrNode *node)
{
    Operand base = registers_find(t->r, node->in[0]);
    int64_t distance = (int64_t)((uint64_t)base.number - (uintptr_t)t->builder->vm);
    if (base.kind == CONSTANT && distance > INT32_MIN / 2 && distance < INT32_MAX / 2)
        return in_memory(VM, distance + (int64_t)(node->offset * sizeof(Slot)));
    return in_slot(registers_use(t->r, node->in[0]), node->offset);
}

/* The index may be in SCRATCH. */
static Operand objects_item(Translator *t, const IrNode *node)
{
    Operand item = in_slot(registers_use(t->r, node->in[0]), SLOT_ITEMS + node->offset);
    Operand index = registers_find(t->r, node->in[1]);
    item.byte = node->flags & NODE_BYTE;
    if (index.kind == CONSTANT && (uint64_t)index.number < 1 << 12) {
        item.number += index.number * node->width * (item.byte ? 1 : (int64_t)sizeof(Slot));
        return item;
    }
    item.index = registers_use(t->r, node->in[1]);
    item.shift = item.byte ? 0 : 3;
    if (node->width == 1)
        return item;
    /* Widths of 2, 3, 5 and 9 need only the adder. */
    uint32_t rest = node->width - 1;
    if (rest <= 8 && (rest & (rest - 1)) == 0)
        machine_address(t->a, SCRATCH,
                        (Operand){IN_MEMORY, item.index, item.index, (uint8_t)__builtin_ctz(rest), false, 0});
    else
        machine_arithmetic(t->a, IR_MUL, SCRATCH, item.index, constant(node->width), 0);
    item.index = SCRATCH;
    return item;
}

/* The two shapes that a string can have are neighbours, so the lowest byte of the header tells a view. */
static void objects_string_byte(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    Operand from = objects_item(t, node), header = in_memory(from.base, 0);
    Register to = registers_define(t->r, node->out[0]);
    Mark view = assembler_mark(a);
    header.byte = true;
    machine_load(a, SPARE, header);
    machine_branch(a, IF_EQ, false, SPARE, constant((uint8_t)(uintptr_t)&t->builder->vm->view_shape), view);
    machine_load(a, to, from);
    Mark done = assembler_here(a);

    Section section = translate_out_of_line(t, view);
    machine_load(a, SCRATCH, in_memory(from.base, offsetof(StringView, owner)));
    machine_arithmetic(a, IR_ADD, SCRATCH, SCRATCH, in_memory(from.base, offsetof(StringView, start)), 0);
    from.base = SCRATCH;
    machine_load(a, to, from);
    assembler_jump(a, done);
    a->section = section;
}

/* A constant is never a view. */
static bool objects_may_read_view(Translator *t, const IrNode *node)
{
    return (node->flags & NODE_BYTE) && (node->flags & NODE_IMMUTABLE) &&
           !ir_info(t->analysis.body, node->in[0])->constant;
}

/* One subtraction and an unsigned comparison tell whether an address is in a range. */
static void objects_if_outside(Translator *t, Register address, Operand start, Operand size, Mark to)
{
    machine_arithmetic(t->a, IR_SUB, SPARE, address, start, 0);
    translate_jump_if(t, (Test){IF_BELOW, false, SPARE, size}, false, to);
}

/* As heap_needs_barrier. Marking widens the first range, so it costs a store nothing at other times. A
 * constant is static, and never matters. The slow path runs before the store, because the slot's old content
 * says whether it is remembered already. */
static void objects_store(Translator *t, const IrNode *node)
{
    Value value = node->in[node->in_count - 1];
    bool barrier = (node->flags & NODE_BARRIER) && registers_find(t->r, value).kind != CONSTANT;
    Register object = barrier ? registers_use(t->r, value) : NO_REGISTER;
    Operand to = node->op == IR_STORE ? objects_slot(t, node) : objects_item(t, node);
    if (barrier) {
        Mark remember = assembler_mark(t->a), store = assembler_mark(t->a);
        if (to.index == SCRATCH) {
            machine_address(t->a, SCRATCH, to);
            to = in_memory(SCRATCH, 0);
        }
        objects_if_outside(t, object, IN_VM(heap.barrier_start), IN_VM(heap.barrier_size), store);
        objects_if_outside(t, to.base, IN_VM(heap.nursery), IN_VM(heap.nursery_size), remember);
        assembler_bind(t->a, store);
        Section section = translate_out_of_line(t, remember);
        machine_address(t->a, SCRATCH, to);
        machine_call(t->a, translate_stub(t, STUB_BARRIER));
        assembler_jump(t->a, store);
        t->a->section = section;
    }
    translate_store(t, to, value);
}

/* One unsigned comparison also catches a negative index. */
static void objects_check(Translator *t, const IrNode *node)
{
    Test test = translate_test(t, node, IF_BELOW);
    Mark outside = assembler_mark(t->a);
    translate_jump_if(t, test, false, outside);
    Section section = translate_out_of_line(t, outside);
    translate_store(t, IN_VM(operands[0]), node->in[0]);
    translate_store(t, IN_VM(operands[1]), node->in[1]);
    translate_exit(t, node, EXIT_INDEX, 0);
    t->a->section = section;
}

/* Bumps the nursery's pointer in line. If it is full, the collector runs and the allocation starts again.
 * The fields are stored only after that, so no object is seen half made; and it is young, so they need no
 * barrier. */
static void objects_new(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    int64_t width = 1 + node->in_count;
    Mark again = assembler_here(a), full = assembler_mark(a), resume = assembler_mark(a);
    machine_load(a, SCRATCH, IN_VM(heap.next));
    machine_address(a, SPARE, in_slot(SCRATCH, width));
    machine_branch(a, IF_BELOW, true, SPARE, IN_VM(heap.limit), full);
    machine_store(a, IN_VM(heap.next), in_register(SPARE));

    Section section = translate_out_of_line(t, full);
    registers_save(t->r);
    machine_store(a, IN_VM(operands), constant(width));
    translate_exit(t, node, EXIT_COLLECT, resume);
    assembler_bind(a, resume);
    registers_restore(t->r);
    assembler_jump(a, again);
    a->section = section;

    machine_store(a, in_slot(SCRATCH, 0), constant((intptr_t)node->target));
    for (uint32_t i = 0; i < node->in_count; i++)
        translate_store(t, in_slot(SCRATCH, 1 + i), node->in[i]);
    t->r->pinned = 0;
    machine_load(a, registers_define(t->r, node->out[0]), in_register(SCRATCH));
}

void objects_node(Translator *t, const IrNode *node)
{
    Operand from;
    switch (node->op) {
    case IR_LOAD:
    case IR_GET:
        if (objects_may_read_view(t, node)) {
            objects_string_byte(t, node);
            break;
        }
        from = node->op == IR_LOAD ? objects_slot(t, node) : objects_item(t, node);
        machine_load(t->a, registers_define(t->r, node->out[0]), from);
        break;
    case IR_TAG:
        machine_load(t->a, SCRATCH, in_slot(registers_use(t->r, node->in[0]), 0));
        machine_load(t->a, registers_define(t->r, node->out[0]), in_memory(SCRATCH, offsetof(Shape, tag)));
        break;
    case IR_CHECK_INDEX:
        objects_check(t, node);
        break;
    case IR_NEW:
        objects_new(t, node);
        break;
    default:
        objects_store(t, node);
    }
}

#endif
