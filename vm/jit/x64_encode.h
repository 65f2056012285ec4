/* How x86-64 spells its instructions, for the back end in x64.c. */
#ifndef VM_JIT_X64_ENCODE_H
#define VM_JIT_X64_ENCODE_H

#include "vm/jit/machine.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R12 = 12, R13, R14, R15, XMM15 = FIRST_FLOAT + 15 };

/* An opcode is its last byte, with these above it and a mandatory prefix in the top byte. */
enum { WIDE = 1 << 8, ESCAPED = 1 << 9, BYTE_REGISTER = 1 << 10 };
#define PREFIXED(prefix, opcode) ((uint32_t)(prefix) << 24 | ESCAPED | (opcode))
#define SCALAR(opcode) PREFIXED(0xF2, opcode)
#define PACKED(opcode) PREFIXED(0x66, opcode)

/* Condition codes. The lowest bit inverts one. */
enum {
    OVERFLOWED = 0,
    BELOW = 2,
    EQUAL = 4,
    BELOW_EQUAL = 6,
    ABOVE,
    LESS = 12,
    LESS_EQUAL = 14,
    ALWAYS = 16
};

/* A patched word is relative to its own end. In a table it holds its distance from the start of that. */
enum { PATCH_RELATIVE, PATCH_TABLE };

static inline bool x64_fits_8(int64_t number)
{
    return number == (int8_t)number;
}

static inline bool x64_fits_32(int64_t number)
{
    return number == (int32_t)number;
}

/* `reg` is a register, or else the rest of the opcode. */
void x64_op(Assembler *a, uint32_t opcode, unsigned reg, Operand other);
/* An opcode that has the register in its low bits. */
void x64_short(Assembler *a, uint32_t opcode, Register reg);
/* `opcode` takes 32 bits; the one 2 above it takes 8. */
void x64_with_constant(Assembler *a, uint32_t opcode, unsigned reg, Operand other, int64_t number);
/* An instruction of BMI2. `map` and `prefix` are the fields of its VEX prefix. */
void x64_vex(Assembler *a, unsigned map, unsigned prefix, uint8_t opcode, Register to, Register x,
             Register y);
/* Skylake and its heirs decode a jump slowly, each time, if it or the test that is fused with it touches the
 * end of 32 bytes. The test is at `start`, and `size` bytes are to come. */
void x64_keep_together(Assembler *a, size_t start, size_t size);
void x64_jump(Assembler *a, unsigned code, size_t test, Mark to);

#endif
