/* Finding the safepoint for an address. */
#include "vm/safepoint.h"

#include "vm/state.h"

static const Safepoint **safepoint_probe(const SafepointTable *table, const void *key)
{
    for (size_t at = (size_t)((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32);; at++) {
        const Safepoint **entry = &table->entries[at & table->mask];
        if (!*entry || (*entry)->key == key)
            return entry;
    }
}

bool safepoint_register(Vm *vm, const Safepoint *safepoint)
{
    SafepointTable *table = &vm->safepoints;
    if (table->count >= table->mask / 2) {
        SafepointTable grown = *table;
        grown.mask = table->mask ? table->mask * 2 + 1 : 127;
        grown.entries = memory_new_zeroed(&vm->allocator, (grown.mask + 1) * sizeof(Safepoint *));
        if (!grown.entries) {
            vm_fail_memory(vm);
            return false;
        }
        for (size_t i = 0; table->entries && i <= table->mask; i++)
            if (table->entries[i])
                *safepoint_probe(&grown, table->entries[i]->key) = table->entries[i];
        memory_free(&vm->allocator, (void *)table->entries);
        *table = grown;
    }
    *safepoint_probe(table, safepoint->key) = safepoint;
    table->count++;
    return true;
}

const Safepoint *safepoint_find(const Vm *vm, const void *key)
{
    const Safepoint *safepoint = *safepoint_probe(&vm->safepoints, key);
    ASSERT(safepoint);
    return safepoint;
}

Frame safepoint_caller(const Vm *vm, Frame frame)
{
    if (frame.safepoint->outermost)
        return (Frame){NULL, NULL};
    bool caught = frame.slots == vm->safepoints.caught_frame;
    const Safepoint *safepoint =
        safepoint_find(vm, caught ? vm->safepoints.caught_key : frame.slots[-1].pointer);
    return (Frame){frame.slots - safepoint->callee, safepoint};
}
