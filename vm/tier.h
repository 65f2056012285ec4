/* When a function gets better code. It starts as threaded code that counts how often each block runs. Each
 * time the fuel runs out is a sample of where the time goes, and a function that is hit often is made again,
 * with inlining: as machine code if that is possible, and else for the interpreter. */
#ifndef VM_TIER_H
#define VM_TIER_H

#include "vm/function.h"

/* Gives a function its first code. False after vm_fail. */
bool tier_first(Vm *vm, Function *function);
/* Counts a sample at a call. `caller` is NULL if that is not a function in its first code. */
void tier_sample_call(Vm *vm, Function *function, Function *caller);
/* Counts a call from compiled code to a function that is not. */
void tier_cross(Vm *vm, Function *function);
/* Counts a sample at a loop. Returns the continuation to replace the frame with, or NULL. */
Function *tier_sample_loop(Vm *vm, Loop *loop);

#endif
