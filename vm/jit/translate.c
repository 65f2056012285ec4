/* Translating a body: what all nodes share, which is tests, exits and safepoints, and installing the code. */
#include "base/compact.h"
#include "vm/jit/translator.h"

#ifdef MACHINE

Mark translate_stub(Translator *t, Stub stub)
{
    return assembler_existing(t->a, t->builder->vm->jit->stubs[stub]);
}

Safepoint *translate_safepoint(Translator *t, const IrNode *node, Mark key, Mark resume)
{
    Safepoint *safepoint = vm_allocate(t->builder->vm, sizeof *safepoint);
    if (!safepoint || !VECTOR_PUSH(t->a->arena, t->safepoints,
                                   (CompiledSafepoint){safepoint, key, resume, t->handlers[node->handler]}))
        return NULL;
    *safepoint = storage_safepoint(&t->analysis.storage, node);
    safepoint->compiled = true;
    return safepoint;
}

/* No return address marks an exit, so the safepoint's own address is its key. */
void translate_exit(Translator *t, const IrNode *node, Exit exit, Mark resume)
{
    machine_load(t->a, SCRATCH, constant((intptr_t)translate_safepoint(t, node, 0, resume)));
    machine_load(t->a, SPARE, constant(exit));
    assembler_jump(t->a, translate_stub(t, STUB_EXIT));
}

Section translate_out_of_line(Translator *t, Mark mark)
{
    Section section = t->a->section;
    t->a->section = SECTION_STUBS;
    assembler_bind(t->a, mark);
    return section;
}

void translate_store(Translator *t, Operand to, Value value)
{
    Operand from = registers_find(t->r, value);
    if (from.kind == IN_MEMORY)
        machine_load(t->a, SPARE, from);
    machine_store(t->a, to, from.kind == IN_MEMORY ? in_register(SPARE) : from);
}

/* Instructions want a register first, and take a constant or memory only second, so the operands may swap. */
Test translate_test(Translator *t, const IrNode *node, Condition condition)
{
    Test test = {.condition = condition};
    if (ir_compares_floats(condition)) {
        test.x = registers_use(t->r, node->in[0]);
        test.y = in_register(registers_use(t->r, node->in[1]));
        return test;
    }
    Operand first = registers_find(t->r, node->in[0]), second = registers_find(t->r, node->in[1]);
    test.swapped = first.kind == CONSTANT || (first.kind == IN_MEMORY && second.kind == IN_REGISTER);
    test.x = registers_use(t->r, node->in[test.swapped]);
    test.y = registers_operand(t->r, node->in[!test.swapped]);
    return test;
}

void translate_jump_if(Translator *t, Test test, bool outcome, Mark to)
{
    bool turns = !outcome && ir_orders_ints(test.condition);
    machine_branch(t->a, outcome ? test.condition : ir_opposite(test.condition), test.swapped != turns,
                   test.x, test.y, to);
}

/* A VM that stops for an alarm never goes on, so this needs no safepoint, spills nothing and hinders no pass.
 * A raised alarm is above every frame, which makes the test one comparison. */
void translate_alarm(Translator *t)
{
    Assembler *a = t->a;
    if (!t->builder->vm->has_alarm)
        return;
    Mark raised = assembler_mark(a);
    machine_branch(a, IF_BELOW, false, FRAME, IN_VM(alarm), raised);
    Mark back = assembler_here(a);
    Section section = translate_out_of_line(t, raised);
    machine_store(a, IN_VM(alarm), constant(0));
    machine_load(a, SCRATCH, IN_VM(patience));
    machine_arithmetic(a, IR_ADD, SCRATCH, SCRATCH, constant(-1), 0);
    machine_store(a, IN_VM(patience), in_register(SCRATCH));
    machine_branch(a, IF_LT, true, SCRATCH, constant(0), back);
    machine_load(a, SPARE, constant(EXIT_ALARM));
    assembler_jump(a, translate_stub(t, STUB_EXIT));
    a->section = section;
}

/* The fuel is counted in memory, which leaves its register to the loop. Only the slow path spills, so a
 * poll costs the allocator nothing. */
static void translate_poll(Translator *t, const IrNode *node)
{
    Mark spent = assembler_mark(t->a), resume = assembler_mark(t->a);
    machine_load(t->a, SCRATCH, IN_VM(fuel));
    machine_arithmetic(t->a, IR_ADD, SCRATCH, SCRATCH, constant(-1), 0);
    machine_store(t->a, IN_VM(fuel), in_register(SCRATCH));
    machine_branch(t->a, IF_LT, false, SCRATCH, constant(0), spent);
    Mark back = assembler_here(t->a);
    Section section = translate_out_of_line(t, spent);
    registers_save(t->r);
    translate_exit(t, node, EXIT_POLL, resume);
    assembler_bind(t->a, resume);
    registers_restore(t->r);
    assembler_jump(t->a, back);
    t->a->section = section;
}

void translate_node(Translator *t, const IrNode *node)
{
    /* The spills come before the node, so that a throw has nothing to do but leave. */
    if (node->handler && ir_throws(node)) {
        registers_write_back(t->r, node->handler);
        flow_catch(t, node->handler);
    }
    switch (node->op) {
    case IR_POLL:
        translate_poll(t, node);
        break;
    case IR_THROW:
    case IR_TRAP:
        for (uint32_t i = 0; i < node->in_count; i++)
            translate_store(t, in_memory(VM, (int64_t)(offsetof(Vm, operands) + i * sizeof(Slot))),
                            node->in[i]);
        translate_exit(t, node, node->op == IR_THROW ? EXIT_THROW : EXIT_TRAP, 0);
        break;
    case IR_CATCH:
        for (uint32_t i = 0; i < node->out_count; i++)
            machine_load(t->a, registers_define(t->r, node->out[i]),
                         in_memory(VM, (int64_t)(offsetof(Vm, thrown) + i * sizeof(Slot))));
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_GET:
    case IR_SET:
    case IR_CHECK_INDEX:
    case IR_TAG:
    case IR_NEW:
        objects_node(t, node);
        break;
    default:
        ASSERT(node->op != IR_PUSH); /* jit_expand has taken it apart */
        if (node->op == IR_RETURN || ir_is_call(node))
            invoke_node(t, node);
        else
            compute_node(t, node);
    }
}

/* The function changes last of all, so after a failure its old code still serves. Frames that are running
 * the old code go on in it. */
static bool translate_install(Translator *t)
{
    Vm *vm = t->builder->vm;
    if (!ir_ok(t->builder) || !space_add(vm, t->a, t->builder->function))
        return false;
    const uint8_t *space = vm->jit->space;
    for (uint32_t i = 0; i < t->safepoints.count; i++) {
        const CompiledSafepoint *pending = &t->safepoints.items[i];
        Safepoint *safepoint = pending->safepoint;
        safepoint->key =
            pending->key ? space + assembler_offset(t->a, pending->key) : (const void *)safepoint;
        safepoint->resume =
            pending->resume ? space + assembler_offset(t->a, pending->resume) : safepoint->key;
        safepoint->handler = pending->handler ? space + assembler_offset(t->a, pending->handler) : NULL;
        if (!safepoint_register(vm, safepoint))
            return false;
    }
    Function *function = t->builder->function;
    function->machine = space + assembler_offset(t->a, t->entry);
    function->machine_body = space + assembler_offset(t->a, t->body);
    function->code = function->stub;
    function->frame_size = t->analysis.storage.size;
    function->compiled = true;
    return true;
}

bool translate_function(Builder *builder)
{
    const Body *body = &builder->body;
    Assembler a;
    Registers r;
    Translator t = {.builder = builder,
                    .a = &a,
                    .r = &r,
                    .labels = ARENA_ARRAY(&builder->arena, Mark, body->label_count),
                    .handlers = ARENA_ARRAY(&builder->arena, Mark, body->label_count),
                    .cases = ARENA_ARRAY(&builder->arena, CaseWay, body->label_count)};
    assembler_begin(&a, &builder->arena, builder->vm->jit->memory.windows_abi);
    if (!analysis_body(builder, &t.analysis) || !registers_begin(&r, &a, &t.analysis))
        return false;
    /* One pace for tests makes code for an old CPU, so that both forms are tried on one machine. */
    a.cpu = builder->vm->pace == VM_PACE_HASTY ? CPU_SLOW_JUMPS : native_cpu(builder->vm);
    t.sites = sites_plan(builder);
    invoke_prologue(&t);
    flow_translate(&t);
    bool installed = translate_install(&t);
    assembler_end(&a);
    return installed;
}

#endif
