/* The primitives that the VM supplies itself. */
#include "vm/primitive.h"

#include "vm/state.h"

void primitive_reserve(Vm *vm, Slot *slots)
{
    if (slots[1].i > 0)
        native_reserve(vm, slots[0].list, slots[1].u);
}

void primitive_trace(Vm *vm, Slot *slots)
{
    Trace trace = vm->trace;
    trace.carried = true;
    slots[0].string = trace_save(vm, &trace, NULL);
}

void primitive_copy(Vm *vm, Slot *slots)
{
    Array *array = slots[0].list->array;
    heap_move_items(vm, array, (size_t)slots[1].i, slots[2].list->array, (size_t)slots[3].i,
                    (size_t)slots[4].i);
    native_charge_bytes(vm, slots[4].u * layout_shape_of(array)->width * sizeof(Slot));
}

static Function *primitive_function_of(Slot value)
{
    return (Function *)value.object->fields[SLOT_FUNCTION - 1].pointer;
}

/* Closures are equal by identity, but they move, so each takes a number when it is first hashed. A copy in
 * another VM has the same row and number, so a map stays valid when it is sent there. */
void primitive_function_number(Vm *vm, Slot *slots)
{
    (void)vm;
    Function *function = primitive_function_of(slots[0]);
    uint64_t number = 0;
    if (function->row->capture_count) {
        Slot *kept = (Slot *)slots[0].object + function->closure_shape->width - 1;
        number = kept->u = kept->u ? kept->u : ++function->hashed_closures;
    }
    slots[0].u = (uintptr_t)function->row + (number << 32);
}

void primitive_fiber_start(Vm *vm, Slot *slots)
{
    const Fiber *fiber = fiber_new(vm, primitive_function_of(slots[0]), slots, 1);
    slots[0].i = fiber ? fiber->number : -1;
}

void primitive_fiber_current(Vm *vm, Slot *slots)
{
    slots[0].i = vm->running->number;
}

void primitive_fiber_switch(Vm *vm, Slot *slots)
{
    vm->switch_to = fiber_find(vm, slots[0].i);
    vm->attention = true;
    if (!vm->switch_to)
        vm_fail(vm, "a task was resumed after it had ended");
}

void primitive_fiber_exit(Vm *vm, Slot *slots)
{
    primitive_fiber_switch(vm, slots);
    vm->exiting = true;
}

void primitive_fiber_alive(Vm *vm, Slot *slots)
{
    slots[0].i = fiber_find(vm, slots[0].i) != NULL;
}
