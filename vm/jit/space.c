/* The code space, and the stubs at its start.
 *
 * No code here has a landing pad for indirect branches. A system that enforces those must be told not to
 * when the executable is linked, as the interpreter needs too. */
#include "base/compact.h"

#include "vm/jit/space.h"

#include "vm/state.h"

#ifdef MACHINE

enum { SPACE_SIZE = 32 << 20 };

/* Only the pages that it writes are made writable, and only meanwhile. No compiled code of this VM is
 * running then, as the driver has called the compiler. */
bool space_add(Vm *vm, Assembler *a, const Function *function)
{
    Jit *jit = vm->jit;
    if (!assembler_place(a, jit->used) || a->starts[SECTION_COUNT] > SPACE_SIZE)
        return false;
    size_t page = jit->memory.page_size, start = jit->used / page * page;
    size_t size = (a->starts[SECTION_COUNT] + page - 1) / page * page - start;
    if (!jit->memory.protect(jit->space + start, size, false))
        return false;
    bool written = assembler_write(a, jit->space);
    if (!jit->memory.protect(jit->space + start, size, true)) {
        /* If code is there already, it has just stopped being executable, and nothing can run on. */
        if (jit->used)
            vm_break(vm);
        return false;
    }
    if (written && jit->memory.name)
        jit->memory.name(jit->space + jit->used, a->starts[SECTION_COUNT] - jit->used,
                         function ? function->module->unit.name : STR("lang"),
                         function ? function->row->name : STR("stubs"));
    jit->used = a->starts[SECTION_COUNT];
    return written;
}

/* The driver and the interpreter keep all arguments and results in the frame. */
static void space_arguments(Assembler *a, bool loads)
{
    for (uint32_t i = 0; i < MACHINE_ARGUMENTS; i++) {
        if (loads)
            machine_load(a, MACHINE_ARGUMENT(i), in_slot(FRAME, i));
        else
            machine_store(a, in_slot(FRAME, i), in_register(MACHINE_ARGUMENT(i)));
    }
}

static void space_registers(Assembler *a, Jit *jit, bool loads)
{
    machine_load(a, SPARE, constant((intptr_t)jit->saved));
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
        if (reg != SCRATCH && !((MACHINE_INTS | MACHINE_FLOATS) >> reg & 1))
            continue;
        if (loads)
            machine_load(a, reg, in_slot(SPARE, reg));
        else
            machine_store(a, in_slot(SPARE, reg), in_register(reg));
    }
}

/* Ends a stub: calls C with the VM and SCRATCH, keeping all registers. */
static void space_call_aside(Assembler *a, Jit *jit, uintptr_t function)
{
    machine_save_return(a, IN_VM(operands));
    space_registers(a, jit, false);
    machine_call_c(a, function);
    space_registers(a, jit, true);
    machine_return_to(a, IN_VM(operands));
}

/* Appends the slot to the remembered set, unless it points into the nursery and so is there already. Only
 * growing the set calls C, and saves every register to do so; a store therefore costs the allocator
 * nothing. */
static void space_barrier(Assembler *a, Jit *jit)
{
    Mark done = assembler_mark(a), full = assembler_mark(a);
    machine_load(a, SPARE, in_memory(SCRATCH, 0));
    machine_arithmetic(a, IR_SUB, SPARE, SPARE, IN_VM(heap.nursery), 0);
    machine_branch(a, IF_BELOW, false, SPARE, IN_VM(heap.nursery_size), done);
    machine_load(a, SPARE, IN_VM(heap.remembered.count));
    machine_branch(a, IF_EQ, false, SPARE, IN_VM(heap.remembered.capacity), full);
    machine_arithmetic(a, IR_ADD, SPARE, SPARE, constant(1), 0);
    machine_store(a, IN_VM(heap.remembered.count), in_register(SPARE));
    machine_arithmetic(a, IR_SHL, SPARE, SPARE, constant(3), 0);
    machine_arithmetic(a, IR_ADD, SPARE, SPARE, IN_VM(heap.remembered.items), 0);
    machine_store(a, in_slot(SPARE, -1), in_register(SCRATCH));
    assembler_bind(a, done);
    machine_return(a);

    assembler_bind(a, full);
    space_call_aside(a, jit, (uintptr_t)heap_remember);
}

static void space_stubs(Assembler *a, Jit *jit, const Mark *stubs)
{
    assembler_bind(a, stubs[STUB_RUN]);
    machine_enter(a);
    space_arguments(a, true);
    machine_jump_to_scratch(a);

    assembler_bind(a, stubs[STUB_TRAMPOLINE]);
    space_arguments(a, false);
    machine_load(a, SPARE, constant(EXIT_TO_INTERPRETED));
    assembler_jump(a, stubs[STUB_EXIT]);

    assembler_bind(a, stubs[STUB_CALL]);
    machine_save_return(a, in_slot(FRAME, -1));
    assembler_bind(a, stubs[STUB_ENTER]);
    space_arguments(a, false);
    machine_store(a, IN_VM(operands), in_register(SCRATCH));
    machine_load(a, SPARE, constant(EXIT_COMPILED_CALL));
    assembler_bind(a, stubs[STUB_EXIT]);
    machine_store(a, IN_VM(exit_key), in_register(SCRATCH));
    machine_store(a, IN_VM(frame), in_register(FRAME));
    machine_leave(a);

    assembler_bind(a, stubs[STUB_BARRIER]);
    space_barrier(a, jit);

    assembler_bind(a, stubs[STUB_SAMPLE]);
    machine_store(a, IN_VM(frame), in_register(FRAME));
    space_call_aside(a, jit, (uintptr_t)sampler_take);
}

/* It waits for the first hot function, so a short program never maps anything. Functions that exist by
 * then are given the stub that leaves for the interpreter. */
bool space_open(Vm *vm, Arena *arena)
{
    Jit *jit = vm->jit;
    if (jit->space || jit->refused)
        return !jit->refused;
    jit->refused = true;
    if (!(jit->space = jit->memory.map(SPACE_SIZE)))
        return false;
    Assembler a;
    Mark stubs[STUB_COUNT];
    assembler_begin(&a, arena, jit->memory.windows_abi);
    for (size_t i = 0; i < STUB_COUNT; i++)
        stubs[i] = assembler_mark(&a);
    space_stubs(&a, jit, stubs);
    bool added = space_add(vm, &a, NULL);
    for (size_t i = 0; added && i < STUB_COUNT; i++)
        jit->stubs[i] = assembler_offset(&a, stubs[i]);
    assembler_end(&a);
    jit->trampoline = (Safepoint){.key = jit->space + jit->stubs[STUB_TRAMPOLINE], .callee = FIBER_BASE};
    if (!added || !safepoint_register(vm, &jit->trampoline))
        return false;
    vm->interpret_stub = jit->space + jit->stubs[STUB_CALL];
    for (Function *function = vm->newest_function; function; function = function->older)
        function->machine = vm->interpret_stub;
    jit->refused = false;
    return true;
}

void space_close(Jit *jit)
{
    if (jit->space)
        jit->memory.unmap(jit->space, SPACE_SIZE);
}

#endif
