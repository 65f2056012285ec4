/* What a back end supplies: a few registers with fixed jobs, and the instructions that all CPUs have in some
 * form. Everything above this is the same for all.
 *
 * Compiled frames are on the fiber's stack like any other. A call uses the CPU's own call and return, so that
 * returns are predicted, but the callee moves the return address into its frame at once. The C stack
 * therefore never grows, and compiled code can stop anywhere that interpreted code can. */
#ifndef VM_JIT_MACHINE_H
#define VM_JIT_MACHINE_H

#include "vm/ir/ir.h"
#include "vm/jit/assembler.h"

/* Those from FIRST_FLOAT on hold floats. */
typedef uint8_t Register;
enum { FIRST_FLOAT = 32, REGISTER_COUNT = 64, NO_REGISTER = 255 };

enum { MACHINE_ARGUMENTS = 4 }; /* slots of arguments and of results that pass in registers */

/* SCRATCH and SPARE hold nothing between nodes. A back end may use SPARE for a constant that needs more than
 * 31 bits, and says where it uses either otherwise. The allocator has MACHINE_INTS and MACHINE_FLOATS, and
 * of those a C function keeps MACHINE_KEPT. */
#if defined(LANG_NO_JIT)
#elif defined(__x86_64__)
#define MACHINE_X64
enum { SCRATCH = 0, SPARE = 2, FRAME = 3, VM = 14 };
#define MACHINE_INTS UINT64_C(0xBFE2)
#define MACHINE_KEPT UINT64_C(0xB020)
#define MACHINE_FLOATS (UINT64_C(0x7FFF) << FIRST_FLOAT)
#define MACHINE_ARGUMENT(i) ((Register)(6 + (i)))
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define MACHINE_ARM64
enum { SCRATCH = 14, SPARE = 15, FRAME = 27, VM = 28 };
#define MACHINE_INTS UINT64_C(0x07F83FFF)
#define MACHINE_KEPT UINT64_C(0x07F80000)
#define MACHINE_FLOATS (UINT64_C(0x7FFF00FF) << FIRST_FLOAT)
#define MACHINE_ARGUMENT(i) ((Register)(i))
#endif

#if defined(MACHINE_X64) || defined(MACHINE_ARM64)
#define MACHINE
#endif

/* A register, a constant, or the memory at `base + (index << shift) + number`. */
typedef struct {
    enum { IN_REGISTER, CONSTANT, IN_MEMORY } kind;
    Register base, index;
    uint8_t shift;
    bool byte;
    int64_t number;
} Operand;

static inline Operand in_register(Register reg)
{
    return (Operand){.kind = IN_REGISTER, .base = reg};
}

static inline Operand constant(int64_t number)
{
    return (Operand){.kind = CONSTANT, .number = number};
}

static inline Operand in_memory(Register base, int64_t bytes)
{
    return (Operand){.kind = IN_MEMORY, .base = base, .index = NO_REGISTER, .number = bytes};
}

static inline Operand in_slot(Register base, int64_t slot)
{
    return in_memory(base, slot * (int64_t)sizeof(Slot));
}

#define IN_VM(field) in_memory(VM, offsetof(Vm, field))

/* Copies 64 bits from anything, whatever the kinds of register; or widens a byte. */
void machine_load(Assembler *a, Register to, Operand from);
/* From a register or a constant. */
void machine_store(Assembler *a, Operand to, Operand from);
void machine_address(Assembler *a, Register to, Operand memory);

/* IR_ADD, IR_SUB, IR_MUL, and the bit operations. With a mark, it goes there on overflow. A shift by what is
 * not a constant uses both scratch registers; any other uses SCRATCH if `to` is `y`. */
void machine_arithmetic(Assembler *a, Operation op, Register to, Register x, Operand y, Mark overflow);
/* These two leave their result in SPARE, and use SCRATCH. The divisor is not 0, and the quotient fits. */
void machine_multiply_high(Assembler *a, bool is_signed, Register x, Operand y);
void machine_divide(Assembler *a, Operation op, Register x, Register y);
/* The operations with the trait FLOATS. Those of one operand ignore `y`. */
void machine_float(Assembler *a, Operation op, Register to, Register x, Operand y);

/* If `swapped`, the condition is of y and x. Floats are in registers, and never swapped. */
void machine_branch(Assembler *a, Condition condition, bool swapped, Register x, Operand y, Mark to);

/* The same operands, as one value. */
typedef struct {
    Condition condition;
    bool swapped;
    Register x;
    Operand y;
} Test;

/* These two take no branch. The first gives 1 or 0, and the second one of two int registers. */
void machine_compare(Assembler *a, Test test, Register to);
void machine_select(Assembler *a, Test test, Register to, Register yes, Register no);

void machine_jump(Assembler *a, Mark to);
/* Jumps to the mark whose position is in SCRATCH. */
void machine_switch(Assembler *a, const Mark *marks, uint32_t count);
/* Pads before the head of a loop. One that is `tight` may fit in a line of the cache, and so run twice as
 * fast. */
void machine_align(Assembler *a, bool tight);

void machine_call(Assembler *a, Mark to);
void machine_call_at(Assembler *a, Operand address);
/* What is called either returns at once, or first moves its return address to memory. */
void machine_return(Assembler *a);
void machine_save_return(Assembler *a, Operand to);
void machine_return_to(Assembler *a, Operand from);
/* Calls `function(vm, SCRATCH)`. Only FRAME, VM and MACHINE_KEPT outlast it. */
void machine_call_c(Assembler *a, uintptr_t function);

/* The start of a C function of (vm, code, frame): it leaves them in VM, SCRATCH and FRAME. */
void machine_enter(Assembler *a);
void machine_jump_to_scratch(Assembler *a);
/* Returns SPARE from that function. */
void machine_leave(Assembler *a);

/* Puts in `word` the distance from its first byte. False if that does not fit. */
bool machine_patch(uint32_t *word, uint32_t kind, int32_t distance);

#endif
