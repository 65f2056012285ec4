/* The register allocator. It goes forwards with the code generator, and knows at each point which value each
 * register holds; any other is in its slot. The first way into a label settles what the registers hold there,
 * and later ways move values to match. A call keeps no register, but for a few across a primitive. */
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
    uint64_t pinned;           /* the node's operands, which must not be evicted */
    RegisterState **labels;    /* NULL until there is a way in */
    const RegisterState *goal; /* what the code that is being made will probably have to match, or NULL */
    Register *arguments;       /* by value: 1 + the register that it is passed or returned in, or 0 */
    Value *copies;             /* by value: one that it is moved to, or 0 */
    float *weights;            /* by value, while a loop is entered: how often that uses it */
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

/* Brings up to date the slots of what is live at a handler. */
void registers_write_back(Registers *r, IrLabel handler);
/* The same for what outlives a call, but for the registers that it keeps. */
void registers_before_call(Registers *r, uint64_t kept);
/* Empties the others, once the arguments are in place. */
void registers_clobber(Registers *r, uint64_t kept);
/* Around an exit to the driver. These leave the state as it is. */
void registers_save(const Registers *r);
void registers_restore(const Registers *r);
/* Uses SPARE. */
void registers_transfer(Assembler *a, RegisterMove *transfers, uint32_t count);

/* Looks ahead from `position` for the goal. */
void registers_aim(Registers *r, uint32_t position);
/* Settles what the registers hold at the label at hand. For the head of a loop, it first loads and spills. */
void registers_enter(Registers *r, const IrNode *label);
/* Whether the loop whose head is at hand usually goes round more than a few times. */
bool registers_is_long_loop(const Registers *r);
/* Whether the registers hold what was settled for a label. */
bool registers_suit(const Registers *r, IrLabel label);
/* Makes them, for a jump there. The state is left as it was. */
void registers_conform(const Registers *r, IrLabel label);

#endif
