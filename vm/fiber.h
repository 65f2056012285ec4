/* Fibers: stacks of Lang frames, which the VM owns, so that any call can be suspended. */
#ifndef VM_FIBER_H
#define VM_FIBER_H

#include "vm/safepoint.h"

enum {
    /* Slots past a stack's limit. A frame that fits in them needs no check but the one in every call. */
    FIBER_SLACK = 64,
    /* Slots below the first frame, and in a trampoline: a small result, its width, and the return address. */
    FIBER_BASE = 5,
};

/* Why a fiber may point into the nursery, and so is in Vm.touched. */
enum { FIBER_UNTOUCHED, FIBER_HAS_AGED, FIBER_HAS_RUN };

typedef struct Fiber {
    Slot *stack, *limit;
    size_t capacity; /* in slots */
    Frame top;       /* where it has stopped; no safepoint if it is free */
    /* Set if `top` is the frame of a call that has not begun, with only its arguments in place. */
    Function *entering;
    bool from_compiled; /* and its return address is machine code */
    bool overflowing;
    uint8_t touched;
    bool watermark_compiled; /* that frame is */
    uint32_t weight;         /* its part of Heap.stack_weight */
    size_t watermark;        /* or 0; see vm/watermark.h */
    size_t unmarked;         /* a frame, no higher than that, whose callers marking is about to scan; or 0 */
    int64_t number;          /* its position in Vm.fibers, plus 2^32 for each earlier fiber there */
    Call *call;              /* of which it is the first fiber, or NULL */
    struct Fiber *next_touched, *next_free;
} Fiber;

/* A fiber that is about to call `function`. NULL after vm_fail. */
Fiber *fiber_new(Vm *vm, Function *function, const Slot *arguments, uint32_t count);
void fiber_end(Vm *vm, Fiber *fiber);
void fiber_free_all(Vm *vm);
/* NULL if it has ended. */
Fiber *fiber_find(const Vm *vm, int64_t number);
/* Tells the collector that the fiber may point into the nursery. */
void fiber_touch(Vm *vm, Fiber *fiber);
/* The same for one that is about to wait. Many or deep ones bring the next collection forward. */
void fiber_leave(Vm *vm, Fiber *fiber);

/* Makes room for `size` slots from the top frame on, which may move the stack. False after vm_fail. */
bool fiber_reserve(Vm *vm, Fiber *fiber, size_t size);
/* Gives back most of a stack that is mostly unused, not counting `spare` slots. That may move it. Returns the
 * number of slots freed. */
size_t fiber_trim(Vm *vm, Fiber *fiber, size_t spare);
/* Whether the fiber is too deep to be given more room. */
bool fiber_overflows(const Vm *vm, const Fiber *fiber);
/* A stack that may overflow keeps some room back, in which to throw the error. This opens or closes it. */
void fiber_set_overflowing(Fiber *fiber, bool overflowing);
/* Moves the stack to a new address, as the stress build does at every chance. False after vm_fail. */
bool fiber_move(Vm *vm, Fiber *fiber, size_t capacity);

#endif
