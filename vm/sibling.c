/* Making a VM for another thread, and stopping it from there. */
#include "base/compact.h"

#include "vm/sibling.h"

#include "vm/jit/space.h"
#include "vm/probe.h"
#include "vm/state.h"

Vm *vm_new_sibling(const Vm *model, VmHost host, int patience)
{
    host.seed = model->host.seed;
    Vm *vm = vm_new(model->program, &host);
    if (!vm)
        return NULL;
    vm->has_alarm = true;
    vm->patience = patience;
    vm->pace = model->pace;
    vm->probe = model->probe && model->probe->counts ? model->probe : NULL;
    vm_set_max_heap(vm, model->heap.max_size);
#ifdef MACHINE
    if (model->jit)
        vm_enable_jit(vm, &model->jit->memory, false);
#endif
    return vm;
}

Program *vm_program(const Vm *vm)
{
    return vm->program;
}

void vm_alarm(Vm *vm)
{
    atomic_store_explicit(&vm->alarm, UINTPTR_MAX, memory_order_relaxed);
}

void vm_excuse_alarm(Vm *vm)
{
    atomic_store_explicit(&vm->alarm, 0, memory_order_relaxed);
}
