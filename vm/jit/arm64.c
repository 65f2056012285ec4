/* The back end for AArch64. It keeps x16, x17 and d31 for itself, and leaves x18 and d8 to d15 alone. */
#include "base/compact.h"
#include "vm/jit/machine.h"

#ifdef MACHINE_ARM64

enum { X16 = 16, X17, LINK = 30, ZERO = 31, SP = 31, D31 = FIRST_FLOAT + 31 };

/* Condition codes. The lowest bit inverts one. */
enum { EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE };

/* A distance in words, in 26 bits or else 19 from bit 5. */
enum { PATCH_JUMP, PATCH_BRANCH };

#define ADD 0x8B000000U
#define SUB 0xCB000000U
#define SETS_FLAGS 0x20000000U
#define ADD_CONSTANT 0x91000000U
#define SUB_CONSTANT 0xD1000000U
#define ORR 0xAA000000U
#define MUL 0x9B007C00U
#define SMULH 0x9B407C00U
#define UMULH 0x9BC07C00U
#define SBFM 0x93400000U
#define UBFM 0xD3400000U

static void arm64_op(Assembler *a, uint32_t opcode, unsigned d, unsigned n, unsigned m)
{
    assembler_word(a, opcode | (m & 31) << 16 | (n & 31) << 5 | (d & 31));
}

/* One instruction for each 16 bits that differ from the background, which is zeros or ones. */
static void arm64_constant(Assembler *a, Register to, int64_t number)
{
    uint32_t background = number < 0 ? 0xFFFF : 0;
    bool first = true;
    for (uint32_t part = 0; part < 4; part++) {
        uint32_t bits = (uint64_t)number >> 16 * part & 0xFFFF;
        if (bits == background && !(first && part == 3))
            continue;
        uint32_t opcode = !first ? 0xF2800000U : background ? 0x92800000U : 0xD2800000U;
        assembler_word(a, opcode | part << 21 | (first ? bits ^ background : bits) << 5 | to);
        first = false;
    }
}

static Register arm64_register(Assembler *a, Operand operand, Register spare)
{
    if (operand.kind != IN_REGISTER)
        machine_load(a, spare, operand);
    return operand.kind == IN_REGISTER ? operand.base : spare;
}

static void arm64_access(Assembler *a, bool loads, Register reg, Operand memory)
{
    uint32_t opcode = (memory.byte          ? 0x38000000U
                       : reg >= FIRST_FLOAT ? 0xFC000000U
                                            : 0xF8000000U) |
                      (uint32_t)loads << 22;
    Register base = memory.base;
    int64_t offset = memory.number, size = memory.byte ? 1 : 8;
    if (memory.index != NO_REGISTER)
        arm64_op(a, ADD | (uint32_t)memory.shift << 10, base = X16, memory.base, memory.index);
    if (offset >= 0 && offset % size == 0 && offset / size < 4096) {
        arm64_op(a, opcode | 1U << 24 | (uint32_t)(offset / size) << 10, reg, base, 0);
    } else if (offset >= -256 && offset < 256) {
        arm64_op(a, opcode | ((uint32_t)offset & 511) << 12, reg, base, 0);
    } else {
        Register spare = base == X16 ? LINK : X16;
        arm64_constant(a, spare, offset);
        arm64_op(a, opcode | 0x00206800U, reg, base, spare);
    }
}

void machine_load(Assembler *a, Register to, Operand from)
{
    bool to_float = to >= FIRST_FLOAT, from_float = from.kind == IN_REGISTER && from.base >= FIRST_FLOAT;
    if (from.kind == IN_REGISTER && from.base == to)
        return;
    if (from.kind == IN_MEMORY)
        arm64_access(a, true, to, from);
    else if (to_float)
        arm64_op(a, from_float ? 0x1E604000U : 0x9E670000U, to, arm64_register(a, from, X17), 0);
    else if (from.kind == CONSTANT)
        arm64_constant(a, to, from.number);
    else if (from_float)
        arm64_op(a, 0x9E660000U, to, from.base, 0);
    else
        arm64_op(a, ORR, to, ZERO, from.base);
}

void machine_store(Assembler *a, Operand to, Operand from)
{
    arm64_access(a, false, from.kind == CONSTANT && from.number == 0 ? ZERO : arm64_register(a, from, X17),
                 to);
}

static void arm64_add(Assembler *a, bool subtracts, uint32_t flags, Register to, Register x, Operand y)
{
    if (y.kind == CONSTANT && y.number > -4096 && y.number < 4096) {
        uint32_t size = (uint32_t)(y.number < 0 ? -y.number : y.number);
        arm64_op(a, (subtracts != (y.number < 0) ? SUB_CONSTANT : ADD_CONSTANT) | flags | size << 10, to, x,
                 0);
    } else {
        arm64_op(a, (subtracts ? SUB : ADD) | flags, to, x, arm64_register(a, y, X17));
    }
}

void machine_address(Assembler *a, Register to, Operand memory)
{
    if (memory.index != NO_REGISTER)
        arm64_op(a, ADD | (uint32_t)memory.shift << 10, to, memory.base, memory.index);
    arm64_add(a, false, 0, to, memory.index != NO_REGISTER ? to : memory.base, constant(memory.number));
}

static void arm64_jump_if(Assembler *a, unsigned code, Mark to)
{
    assembler_refer(a, 0x54000000U | code, to, PATCH_BRANCH);
}

static void arm64_shift(Assembler *a, Operation op, Register to, Register x, uint32_t count)
{
    if (op == IR_ROTATE)
        arm64_op(a, 0x93C00000U | count << 10, to, x, x);
    else if (op == IR_SHL)
        assembler_word(a, UBFM | (-count & 63) << 16 | (63 - count) << 10 | (uint32_t)x << 5 | to);
    else
        assembler_word(a, (op == IR_SHR ? SBFM : UBFM) | count << 16 | 63 << 10 | (uint32_t)x << 5 | to);
}

void machine_arithmetic(Assembler *a, Operation op, Register to, Register x, Operand y, Mark overflow)
{
    static const uint32_t opcodes[] = {
        [IR_MUL] = MUL,         [IR_AND] = 0x8A000000U, [IR_OR] = ORR,          [IR_XOR] = 0xCA000000U,
        [IR_SHL] = 0x9AC02000U, [IR_SHR] = 0x9AC02800U, [IR_USHR] = 0x9AC02400U};
    if (op == IR_ADD || op == IR_SUB) {
        arm64_add(a, op == IR_SUB, overflow ? SETS_FLAGS : 0, to, x, y);
        if (overflow)
            arm64_jump_if(a, VS, overflow);
    } else if ((ir_traits[op] & SHIFTS) && y.kind == CONSTANT) {
        arm64_shift(a, op, to, x, y.number & 63);
    } else if (overflow) {
        /* The product fits if its high half only repeats the sign of its low half. */
        Register factor = arm64_register(a, y, X17);
        arm64_op(a, SMULH, X16, x, factor);
        arm64_op(a, MUL, to, x, factor);
        arm64_op(a, SUB | SETS_FLAGS | 2U << 22 | 63U << 10, ZERO, X16, to);
        arm64_jump_if(a, NE, overflow);
    } else {
        arm64_op(a, opcodes[op], to, x, arm64_register(a, y, X17));
    }
}

void machine_multiply_high(Assembler *a, bool is_signed, Register x, Operand y)
{
    arm64_op(a, is_signed ? SMULH : UMULH, SPARE, x, arm64_register(a, y, X17));
}

void machine_divide(Assembler *a, Operation op, Register x, Register y)
{
    arm64_op(a, 0x9AC00C00U, SPARE, x, y);
    if (op == IR_REM)
        arm64_op(a, 0x9B008000U | (uint32_t)x << 10, SPARE, SPARE, y);
}

void machine_float(Assembler *a, Operation op, Register to, Register x, Operand y)
{
    static const uint32_t opcodes[] = {
        [IR_FADD] = 0x1E602800U,  [IR_FSUB] = 0x1E603800U,     [IR_FMUL] = 0x1E600800U,
        [IR_FDIV] = 0x1E601800U,  [IR_FNEG] = 0x1E614000U,     [IR_FABS] = 0x1E60C000U,
        [IR_FSQRT] = 0x1E61C000U, [IR_TO_FLOAT] = 0x9E620000U, [IR_TRUNCATE] = 0x9E780000U};
    bool binary = op == IR_FADD || op == IR_FSUB || op == IR_FMUL || op == IR_FDIV;
    arm64_op(a, opcodes[op], to, x, binary ? arm64_register(a, y, D31) : 0);
}

/* Sets the flags, and returns the condition code. */
static unsigned arm64_test(Assembler *a, Test test)
{
    static const uint8_t codes[][2] = {
        [IF_EQ] = {EQ, EQ},   [IF_NE] = {NE, NE},       [IF_LT] = {LT, GT},
        [IF_LE] = {LE, GE},   [IF_BELOW] = {LO, HI},    [IF_BELOW_EQUAL] = {LS, HS},
        [IF_SAME] = {EQ, EQ}, [IF_NOT_SAME] = {NE, NE}, [IF_FEQ] = {EQ},
        [IF_FNE] = {NE},      [IF_FLT] = {MI},          [IF_NOT_FLT] = {PL},
        [IF_FLE] = {LS},      [IF_NOT_FLE] = {HI}};
    if (ir_compares_floats(test.condition))
        arm64_op(a, 0x1E602000U, 0, test.x, test.y.base);
    else
        arm64_add(a, true, SETS_FLAGS, ZERO, test.x, test.y);
    return codes[test.condition][test.swapped];
}

void machine_branch(Assembler *a, Condition condition, bool swapped, Register x, Operand y, Mark to)
{
    bool equates = ir_equates_ints(condition) || ir_compares_addresses(condition);
    if (equates && y.kind == CONSTANT && y.number == 0)
        assembler_refer(a, (condition == IF_EQ || condition == IF_SAME ? 0xB4000000U : 0xB5000000U) | x, to,
                        PATCH_BRANCH);
    else
        arm64_jump_if(a, arm64_test(a, (Test){condition, swapped, x, y}), to);
}

void machine_compare(Assembler *a, Test test, Register to)
{
    arm64_op(a, 0x9A800400U | (arm64_test(a, test) ^ 1) << 12, to, ZERO, ZERO);
}

void machine_select(Assembler *a, Test test, Register to, Register yes, Register no)
{
    arm64_op(a, 0x9A800000U | arm64_test(a, test) << 12, to, yes, no);
}

void machine_jump(Assembler *a, Mark to)
{
    assembler_refer(a, 0x14000000U, to, PATCH_JUMP);
}

void machine_jump_to_scratch(Assembler *a)
{
    arm64_op(a, 0xD61F0000U, 0, SCRATCH, 0);
}

void machine_switch(Assembler *a, const Mark *marks, uint32_t count)
{
    assembler_word(a, 0x10000000U | 3U << 5 | X16); /* adr x16, three instructions on */
    arm64_op(a, ADD | 2U << 10, SCRATCH, X16, SCRATCH);
    machine_jump_to_scratch(a);
    for (uint32_t i = 0; i < count; i++)
        machine_jump(a, marks[i]);
}

void machine_align(Assembler *a, bool tight)
{
    (void)a;
    (void)tight;
}

void machine_call(Assembler *a, Mark to)
{
    assembler_refer(a, 0x94000000U, to, PATCH_JUMP);
}

void machine_call_at(Assembler *a, Operand address)
{
    arm64_op(a, 0xD63F0000U, 0, arm64_register(a, address, X17), 0);
}

void machine_return(Assembler *a)
{
    arm64_op(a, 0xD65F0000U, 0, LINK, 0);
}

void machine_save_return(Assembler *a, Operand to)
{
    arm64_access(a, false, LINK, to);
}

void machine_return_to(Assembler *a, Operand from)
{
    arm64_access(a, true, LINK, from);
    machine_return(a);
}

void machine_call_c(Assembler *a, uintptr_t function)
{
    machine_load(a, 0, in_register(VM));
    machine_load(a, 1, in_register(SCRATCH));
    machine_call_at(a, constant((int64_t)function));
}

/* A callee keeps x19 to x30. They are stored and loaded in pairs. */
enum { FIRST_KEPT = 19, KEPT = 12 };

static void arm64_kept(Assembler *a, uint32_t opcode)
{
    for (uint32_t i = 0; i < KEPT; i += 2)
        assembler_word(a, opcode | i << 15 | (FIRST_KEPT + i + 1) << 10 | SP << 5 | (FIRST_KEPT + i));
}

void machine_enter(Assembler *a)
{
    arm64_add(a, true, 0, SP, SP, constant(KEPT * 8L));
    arm64_kept(a, 0xA9000000U);
    machine_load(a, VM, in_register(0));
    machine_load(a, SCRATCH, in_register(1));
    machine_load(a, FRAME, in_register(2));
}

void machine_leave(Assembler *a)
{
    machine_load(a, 0, in_register(SPARE));
    arm64_kept(a, 0xA9400000U);
    arm64_add(a, false, 0, SP, SP, constant(KEPT * 8L));
    machine_return(a);
}

bool machine_patch(uint32_t *word, uint32_t kind, int32_t distance)
{
    int32_t reach = kind == PATCH_JUMP ? 1 << 25 : 1 << 18, words = distance / 4;
    *word |= ((uint32_t)words & (2U * (uint32_t)reach - 1)) << (kind == PATCH_JUMP ? 0 : 5);
    return words >= -reach && words < reach;
}

#endif
