/* Sites: the places where running code can stop, and what is known of its frame there.
 *
 * A frame is a run of slots. The slot before it holds its return address, and the arguments of the calls
 * that it makes start at its `callee` offset. Frames hold no pointer into a stack, so stacks can move.
 * Interpreted and compiled frames differ only in their sites, so all that walks a stack serves both. */
#ifndef VM_SITE_H
#define VM_SITE_H

#include "vm/heap/layout.h"

/* A source line. Code that was inlined has a chain of them, innermost first. */
typedef struct Place {
    const Function *function;
    const struct Place *caller;
    uint32_t line;
} Place;

typedef struct Site {
    const void *key;     /* a call's return address, or what the code leaves in Vm.exit_key */
    const void *resume;  /* where the code goes on */
    const void *handler; /* where it goes if something is thrown here; NULL to unwind further */
    const Place *place;  /* NULL in code that has no source */
    ReferenceMap references;
    uint16_t callee;
    bool compiled; /* `resume` and `handler` are machine code */
    bool outermost;
    bool keeps_trace;   /* the handler may throw the error on */
    Function *counting; /* whose first code this is, or NULL */
    struct Loop *loop;  /* at the head of an interpreted loop */
} Site;

typedef struct {
    Slot *slots;
    const Site *site;
} Frame;

/* All sites by key: open addressing, at most half full. */
typedef struct {
    const Site **entries;
    size_t count, mask;
} SiteTable;

/* The site must last as long as the VM. False after vm_fail. */
bool site_register(Vm *vm, const Site *site);
/* The key must be registered. */
const Site *site_find(const Vm *vm, const void *key);
/* The frame that called this one; its `site` is NULL past the outermost. */
Frame site_caller(const Vm *vm, Frame frame);

#endif
