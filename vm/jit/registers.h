/* The register allocator. It goes forwards with the code generator, and knows at each point which value each
 * register holds; any other is in its slot. The first way into a label settles what the registers hold there,
 * and later ways move values to match. A call keeps no register. */
#ifndef VM_JIT_REGISTERS_H
#define VM_JIT_REGISTERS_H

#include "vm/jit/analysis.h"
#include "vm/jit/machine.h"

typedef struct {
    Value holds[REGISTER_COUNT];
    uint64_t used;
    uint64_t dirty; /* the value's slot may be out of date */
} RegisterState;

typedef struct {
    Assembler *a;
    const Analysis *analysis;
    uint32_t position; /* of the node at hand */
    RegisterState now;
    uint64_t pinned;        /* the node's operands, which must not be evicted */
    uint64_t reserved;      /* held at the head of the loop, so best left for the same values */
    RegisterState **labels; /* NULL until there is a way in */
    Register *preferred;    /* by value; 1 + the register */
} Registers;

/* One of several moves that happen at once. */
typedef struct {
    Register to;
    Operand from;
} RegisterMove;

#define FOR_EACH_REGISTER(reg, set)                                                                        \
    for (uint64_t reg##_rest = (set), reg; reg##_rest && (reg = (uint64_t)__builtin_ctzll(reg##_rest), 1); \
         reg##_rest &= reg##_rest - 1)

bool registers_begin(Registers *r, Assembler *a, const Analysis *analysis);

Operand registers_slot(const Registers *r, Value value);
/* Where the value is now. Its register, if it has one, is pinned. */
Operand registers_find(Registers *r, Value value);
/* The same, but it is brought into a register if that is worth it. */
Operand registers_operand(Registers *r, Value value);
/* Brings it into a register. A constant is not kept there past the node. */
Register registers_use(Registers *r, Value value);
/* A register for a result, once the operands are chosen. It may be that of an operand that dies. */
Register registers_define(Registers *r, Value value);
/* Notes that a register holds the value, and its slot does not. */
void registers_hold(Registers *r, Register reg, Value value);
/* Does a MOVE by renaming, if that is enough. */
bool registers_rename(Registers *r, Value to, Value from);
/* Ends a node: frees the registers of what is dead after it. */
void registers_finish(Registers *r);

/* Brings up to date the slots of what is live at a handler; or, with no label, of what outlives the node. */
void registers_write_back(Registers *r, IrLabel handler);
/* Around an exit to the driver. These leave the state as it is. */
void registers_save(const Registers *r);
void registers_restore(const Registers *r);
/* Uses SPARE. */
void registers_transfer(Assembler *a, RegisterMove *transfers, uint32_t count);

/* Notes a way from here to a label. Returns whether that needs registers_resolve_edge, which leaves the state
 * as it is. */
bool registers_add_edge(Registers *r, IrLabel label);
void registers_resolve_edge(const Registers *r, IrLabel label);
/* Chooses what the registers hold at the head of a loop, and makes them hold that. */
void registers_enter_loop(Registers *r, const IrNode *head);

#endif
