/* A deep stack is not scanned again at each collection. Its watermark is a frame whose callers have not run
 * since they were scanned, and so point to nothing young. Frames are named by their offsets in the stack. */
#ifndef VM_WATERMARK_H
#define VM_WATERMARK_H

#include "vm/state.h"

/* For a fiber that points to nothing young. */
void watermark_raise(const Vm *vm, Fiber *fiber);
/* For one whose top frame may have been unwound to below the watermark. */
void watermark_follow(const Vm *vm, Fiber *fiber);
/* Runs code in the top frame of a fiber that has a watermark, which it keeps up to date. */
Exit watermark_run(Vm *vm, Fiber *fiber, const void *code, bool compiled);

/* The slots of the frames that may have run since they were scanned, but for the top one. */
static inline size_t watermark_depth(const Fiber *fiber)
{
    return fiber->top.safepoint ? (size_t)(fiber->top.slots - fiber->stack) - fiber->watermark : 0;
}

static inline Frame watermark_caller(const Vm *vm, const Fiber *fiber, size_t frame)
{
    const Safepoint *safepoint = safepoint_find(vm, fiber->stack[frame - 1].pointer);
    return (Frame){fiber->stack + frame - safepoint->callee, safepoint};
}

#endif
