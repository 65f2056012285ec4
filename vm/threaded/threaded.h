/* Threaded code: the form that the interpreter runs. */
#ifndef VM_THREADED_THREADED_H
#define VM_THREADED_THREADED_H

#include "vm/ir/sites.h"

typedef enum {
#define ACTION(NAME) DO_##NAME,
#include "vm/threaded/actions.def"
#undef ACTION
} Action;

/* The cell before a return address has the caller's `a`, then where up to three slots of the result go.
 * A wider result stays at the start of the callee's frame. */
enum { THREADED_RESULTS = 3 };

typedef union Cell {
    const void *handler;
    Action action; /* in its place, where labels have no addresses */
    struct {
        uint16_t a, b, c, d;
    };
    struct {
        uint32_t operands;
        int32_t to;
    };
    Slot k;
    Function *function;
    NativeFunction *native;
    uint32_t *counter;
    const SampleSite *site;
} Cell;

/* The head of a loop in a function's first code: an entry for on-stack replacement. */
typedef struct Loop {
    Function *function;
    IrLabel label;
    uint32_t count;
    Value *values; /* that are live there */
    uint16_t *slots;
    Function *continuation; /* the rest of the function, with those as parameters */
    uint32_t depth;         /* in other loops */
    bool tried;
} Loop;

Cell threaded_handler(const Vm *vm, Action action);
/* Makes the builder's body its function's threaded code; one for TIER_FIRST must not be arranged. False after
 * vm_fail. */
bool threaded_emit(Builder *builder);

#endif
