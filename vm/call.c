/* Beginning and ending the host's calls. */
#include "vm/state.h"

enum { SPARE_INSTANCES = 4096 };

Call *vm_begin(Vm *vm, Function *function, const Slot *arguments)
{
    Call *call = vm->free_calls ? vm->free_calls : vm_allocate(vm, sizeof *call);
    if (!call)
        return NULL;
    vm->free_calls = call;
    Fiber *fiber = fiber_new(vm, function, arguments, function->parameters->width);
    if (!fiber)
        return NULL;
    vm->free_calls = call->next;
    call->next = vm->calls;
    vm->calls = fiber->call = call;
    call->first = call->current = fiber;
    call->function = function;
    call->over = false;
    call->slots = 0;
    return call;
}

Slot *vm_slots(Call *call)
{
    return call->current->top.slots + call->slots;
}

void vm_end(Vm *vm, Call *call)
{
    /* Instances are never freed. Were the limit final, one runaway call would leave none for the others. */
    if (vm->instance_count > LIMIT_INSTANCES - SPARE_INSTANCES)
        vm->instance_count = LIMIT_INSTANCES - SPARE_INSTANCES;
    if (call->current != call->first)
        fiber_end(vm, call->current);
    fiber_end(vm, call->first);
    Call **link = &vm->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call->next = vm->free_calls;
    vm->free_calls = call;
}
