/* The compiler of hot code, as the rest of the VM sees it. Without a back end, nothing here is reached. */
#ifndef VM_JIT_JIT_H
#define VM_JIT_JIT_H

#include "vm/jit/machine.h"
#include "vm/state.h"

#ifdef MACHINE

/* Makes the builder's body its function's machine code. False if it could not. */
bool jit_compile(Builder *builder);
/* Runs from `code` in `frame`, as `interpret` does. */
Exit jit_run(Vm *vm, const void *code, Slot *frame);
/* The return address that leads from compiled code to EXIT_TO_INTERPRETED. */
const void *jit_trampoline(const Vm *vm);
void jit_free(Vm *vm);

#else

#define jit_compile(builder) false
#define jit_run(vm, code, frame) EXIT_TRAP
#define jit_trampoline(vm) NULL
#define jit_free(vm) ((void)0)

#endif

#endif
