/* The code space: one reservation for all of a VM's machine code, so that any part can jump to any other. */
#ifndef VM_JIT_SPACE_H
#define VM_JIT_SPACE_H

#include "vm/jit/machine.h"

/* Code that all functions share. An exit has its safepoint's key in SCRATCH. */
typedef enum {
    STUB_RUN,        /* jit_run itself */
    STUB_EXIT,       /* with the Exit in SPARE */
    STUB_CALL,       /* is called in place of the function in SCRATCH */
    STUB_ENTER,      /* the same, once the return address is in the frame */
    STUB_TRAMPOLINE, /* is returned to in place of interpreted code */
    STUB_BARRIER,    /* remembers the old slot at SCRATCH, before its store; keeps all registers */
    STUB_SAMPLE,     /* is called with a SampleSite in SCRATCH; keeps all registers */
    STUB_COUNT
} Stub;

typedef struct Jit {
    CodeMemory memory;
    uint8_t *space; /* NULL until something is compiled */
    uint32_t used;
    bool refused;
    uint32_t stubs[STUB_COUNT];
    Safepoint trampoline;
    Slot saved[REGISTER_COUNT];
} Jit;

/* Reserves the space and writes the stubs, the first time. False if the system refuses. */
bool space_open(Vm *vm, Arena *arena);
/* Places and writes the code of a function, or with NULL of the stubs. False if it does not fit. */
bool space_add(Vm *vm, Assembler *a, const Function *function);
void space_close(Jit *jit);

#endif
