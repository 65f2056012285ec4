/* Safepoints: the places where running code can stop, and what is known of its frame there.
 *
 * A frame is a run of slots. The slot before it holds its return address, and the arguments of the calls
 * that it makes start at its `callee` offset. Frames hold no pointer into a stack, so stacks can move.
 * Interpreted and compiled frames differ only in their safepoints, so all that walks a stack serves both. */
#ifndef VM_SAFEPOINT_H
#define VM_SAFEPOINT_H

#include "vm/heap/layout.h"

/* A source line. Code that was inlined has a chain of them, innermost first. */
typedef struct Place {
    const Function *function;
    const struct Place *caller;
    uint32_t line;
} Place;

typedef struct Safepoint {
    const void *key;        /* a call's return address, or what the code leaves in Vm.exit_key */
    const void *resume;     /* where the code goes on */
    const void *handler;    /* where it goes if something is thrown here; NULL to unwind further */
    const Place *place;     /* NULL in code that has no source */
    ReferenceMap stack_map; /* the slots of the frame that hold live references */
    uint16_t callee;
    bool compiled; /* `resume` and `handler` are machine code */
    bool outermost;
    bool keeps_trace;   /* the handler may throw the error on */
    Function *counting; /* whose first code this is, or NULL */
    struct Loop *loop;  /* at the head of an interpreted loop */
} Safepoint;

typedef struct {
    Slot *slots;
    const Safepoint *safepoint;
} Frame;

/* All safepoints by key: open addressing, at most half full. */
typedef struct {
    const Safepoint **entries;
    size_t count, mask;
    /* While code runs, this frame may have a false return address in place of this key; see vm/watermark.c.
     */
    const Slot *caught_frame;
    const void *caught_key;
} SafepointTable;

/* The safepoint must last as long as the VM. False after vm_fail. */
bool safepoint_register(Vm *vm, const Safepoint *safepoint);
/* The key must be registered. */
const Safepoint *safepoint_find(const Vm *vm, const void *key);
/* The frame that called this one; its `safepoint` is NULL past the outermost. */
Frame safepoint_caller(const Vm *vm, Frame frame);

#endif
