/* Machine code for calls and returns. The first slots of arguments and of results pass in registers, floats
 * too, and the rest where the interpreter has them. */
#include "base/compact.h"
#include "vm/jit/translator.h"

#ifdef MACHINE

static Operand invoke_outgoing(const Translator *t, uint32_t position)
{
    return in_slot(FRAME, t->analysis.storage.callee + position);
}

/* Notes a value that has arrived in its register for arguments. Floats travel in int registers, so that
 * stubs can save arguments without knowing their types. */
static void invoke_receive(Translator *t, uint32_t position, Value value)
{
    Register reg = MACHINE_ARGUMENT(position);
    if (ir_info(t->analysis.body, value)->class == CLASS_FLOAT)
        machine_load(t->a, reg = (Register)(FIRST_FLOAT + position), in_register(MACHINE_ARGUMENT(position)));
    registers_hold(t->r, reg, value);
}

static bool invoke_may_recur(const Body *body)
{
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++)
        if (ir_is_call(node) && node->op != IR_NATIVE)
            return true;
    return false;
}

/* A small frame fits in the slack past the limit, so the check needs no addition. Both checks leave as a
 * call that has not begun: the driver grows the stack or refuels, and enters at `body`. */
void invoke_prologue(Translator *t)
{
    Assembler *a = t->a;
    const Body *body = t->analysis.body;
    Mark leave = assembler_mark(a);
    t->entry = assembler_here(a);
    machine_save_return(a, in_slot(FRAME, -1));
    bool large = t->analysis.storage.size > FIBER_SLACK;
    if (large)
        machine_address(a, SCRATCH, in_slot(FRAME, t->analysis.storage.size));
    machine_branch(a, IF_BELOW, true, large ? SCRATCH : FRAME, IN_VM(stack_limit), leave);
    if (t->builder->tier == TIER_METERED) {
        machine_load(a, SCRATCH, IN_VM(fuel));
        machine_arithmetic(a, IR_ADD, SCRATCH, SCRATCH, constant(-1), 0);
        machine_store(a, IN_VM(fuel), in_register(SCRATCH));
        machine_branch(a, IF_LT, false, SCRATCH, constant(0), leave);
    }
    t->body = assembler_here(a);
    Section section = translate_out_of_line(t, leave);
    machine_load(a, SCRATCH, constant((intptr_t)t->builder->function));
    assembler_jump(a, translate_stub(t, STUB_ENTER));
    a->section = section;
    if (t->builder->vm->has_alarm && invoke_may_recur(body))
        translate_alarm(t);

    /* The analysis has left the liveness at the start of the body. */
    for (uint32_t i = 0; i < body->parameter_count && i < MACHINE_ARGUMENTS; i++)
        if (liveness_is_live(&t->analysis.storage.liveness, 1 + i))
            invoke_receive(t, i, 1 + i);
}

/* Leaves the registers holding nothing, but for those that the callee keeps. The stores come first, as the
 * moves may overwrite their sources. */
static void invoke_pass(Translator *t, const IrNode *node, uint32_t in_registers)
{
    RegisterMove transfers[MACHINE_ARGUMENTS];
    uint32_t count = 0;
    uint64_t kept = node->op == IR_NATIVE ? MACHINE_KEPT : 0;
    registers_before_call(t->r, kept);
    for (uint32_t i = 0; i < node->in_count; i++) {
        if (i < in_registers)
            transfers[count++] = (RegisterMove){MACHINE_ARGUMENT(i), registers_find(t->r, node->in[i])};
        else
            translate_store(t, invoke_outgoing(t, i), node->in[i]);
    }
    registers_transfer(t->a, transfers, count);
    registers_clobber(t->r, kept);
}

static void invoke_copy(Translator *t, Operand to, Operand from)
{
    machine_load(t->a, SCRATCH, from);
    machine_store(t->a, to, in_register(SCRATCH));
}

/* Results past the registers go by way of the outgoing slots, since their places at the start of the frame
 * may still hold other results. */
static void invoke_return(Translator *t, const IrNode *node)
{
    invoke_pass(t, node, MACHINE_ARGUMENTS);
    for (uint32_t i = MACHINE_ARGUMENTS; i < node->in_count; i++)
        invoke_copy(t, in_slot(FRAME, i), invoke_outgoing(t, i));
    machine_return_to(t->a, in_slot(FRAME, -1));
}

/* All that a primitive may want of the driver shows in one flag. */
static void invoke_attend(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    Mark attend = assembler_mark(a), resume = assembler_mark(a);
    Operand attention = IN_VM(attention);
    attention.byte = true;
    machine_load(a, SCRATCH, attention);
    machine_branch(a, IF_NE, false, SCRATCH, constant(0), attend);
    Mark back = assembler_here(a);
    Section section = translate_out_of_line(t, attend);
    registers_save(t->r);
    translate_exit(t, node, EXIT_ATTENTION, resume);
    assembler_bind(a, resume);
    registers_restore(t->r);
    assembler_jump(a, back);
    a->section = section;
}

/* A primitive takes its arguments in the frame and cannot throw. Results are read last, as a collection may
 * have moved them. A leaf is no safepoint, and costs only the call. */
static void invoke_native(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    invoke_pass(t, node, 0);
    machine_address(a, SCRATCH, invoke_outgoing(t, 0));
    machine_call_c(a, (uintptr_t)node->native);
    if (!(node->flags & NODE_LEAF))
        invoke_attend(t, node);
    for (uint32_t i = 0; i < node->out_count; i++) {
        if (i < MACHINE_ARGUMENTS)
            machine_load(a, registers_define(t->r, node->out[i]), invoke_outgoing(t, i));
        else
            invoke_copy(t, registers_slot(t->r, node->out[i]), invoke_outgoing(t, i));
    }
}

/* Puts the callee's Function in SCRATCH. */
static void invoke_find(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    if (node->op == IR_CALL) {
        machine_load(a, SCRATCH, constant((intptr_t)node->target));
        return;
    }
    Operand object = registers_find(t->r, node->in[node->op == IR_CALL_METHOD ? 0 : node->in_count - 1]);
    if (object.kind != IN_REGISTER)
        machine_load(a, SCRATCH, object);
    machine_load(a, SCRATCH,
                 in_slot(object.kind == IN_REGISTER ? object.base : SCRATCH,
                         node->op == IR_CALL_METHOD ? 0 : SLOT_FUNCTION));
    if (node->op == IR_CALL_METHOD) {
        machine_load(a, SCRATCH, in_memory(SCRATCH, offsetof(Shape, methods)));
        machine_load(a, SCRATCH, in_slot(SCRATCH, node->offset));
    }
}

/* The mark for a direct call, or 0 if the callee may yet get other code. */
static Mark invoke_entry(Translator *t, const Function *callee)
{
    if (callee == t->builder->function)
        return t->entry;
    const uint8_t *space = t->builder->vm->jit->space;
    return callee->compiled ? assembler_existing(t->a, (uint32_t)((const uint8_t *)callee->machine - space))
                            : 0;
}

/* The return address is the key of the call's safepoint, so nothing is stored for the collector or for
 * handlers. */
static void invoke_call(Translator *t, const IrNode *node)
{
    Assembler *a = t->a;
    Mark entry = node->op == IR_CALL ? invoke_entry(t, node->target) : 0;
    Operand distance = constant(invoke_outgoing(t, 0).number);
    if (!entry)
        invoke_find(t, node);
    invoke_pass(t, node, MACHINE_ARGUMENTS);
    machine_arithmetic(a, IR_ADD, FRAME, FRAME, distance, 0);
    if (entry)
        machine_call(a, entry);
    else
        machine_call_at(a, in_memory(SCRATCH, offsetof(Function, machine)));
    translate_safepoint(t, node, assembler_here(a), 0);
    machine_arithmetic(a, IR_SUB, FRAME, FRAME, distance, 0);
    for (uint32_t i = 0; i < node->out_count; i++) {
        if (i < MACHINE_ARGUMENTS)
            invoke_receive(t, i, node->out[i]);
        else
            invoke_copy(t, registers_slot(t->r, node->out[i]), invoke_outgoing(t, i));
    }
}

void invoke_node(Translator *t, const IrNode *node)
{
    if (node->op == IR_RETURN)
        invoke_return(t, node);
    else if (node->op == IR_NATIVE)
        invoke_native(t, node);
    else
        invoke_call(t, node);
}

#endif
