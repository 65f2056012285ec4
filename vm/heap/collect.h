/* The collector. Every fiber must be stopped at a safepoint. Both functions return false after vm_fail, and
 * the heap is sound even then. */
#ifndef VM_HEAP_COLLECT_H
#define VM_HEAP_COLLECT_H

#include "vm/vm.h"

/* Does the little work that is due, and leaves room to allocate `width` slots. */
bool collect_step(Vm *vm, size_t width);
/* Frees all that is unreachable, however long that takes. */
bool collect_all(Vm *vm);

#endif
