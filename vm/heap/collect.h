/* The collector: it copies the nursery's survivors to the old space, and now and then marks that. */
#ifndef VM_HEAP_COLLECT_H
#define VM_HEAP_COLLECT_H

#include "vm/vm.h"

/* Every fiber must be stopped at a safepoint. It marks the old space if that is due, or if `full`.
 * False after vm_fail; the heap is sound even then. */
bool collect_garbage(Vm *vm, bool full);

#endif
