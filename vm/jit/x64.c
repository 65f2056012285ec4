/* The back end for x86-64, with the System V or the Windows convention. It needs nothing past SSE2,
 * and uses BMI2 where there is that. */
#include "base/compact.h"
#include "vm/jit/x64_encode.h"

#ifdef MACHINE_X64

static void x64_constant(Assembler *a, Register to, int64_t number)
{
    if (number == 0) {
        x64_op(a, 0x33, to, in_register(to));
    } else if (number < 0 && x64_fits_32(number)) {
        x64_op(a, WIDE | 0xC7, 0, in_register(to));
        assembler_word(a, (uint32_t)number);
    } else {
        bool wide = (uint64_t)number > UINT32_MAX;
        x64_short(a, (wide ? WIDE : 0) | 0xB8, to);
        text_append(assembler_text(a), &number, wide ? 8 : 4);
    }
}

static Operand x64_without_constant(Assembler *a, Operand operand, Register spare)
{
    if (operand.kind == CONSTANT)
        machine_load(a, spare, operand);
    return operand.kind == CONSTANT ? in_register(spare) : operand;
}

static Operand x64_encodable(Assembler *a, Operand operand)
{
    return x64_fits_32(operand.number) ? operand : x64_without_constant(a, operand, SPARE);
}

void machine_load(Assembler *a, Register to, Operand from)
{
    bool to_float = to >= FIRST_FLOAT, from_float = from.kind == IN_REGISTER && from.base >= FIRST_FLOAT;
    if (from.kind == IN_REGISTER && from.base == to)
        return;
    if (from.kind == CONSTANT && !to_float)
        x64_constant(a, to, from.number);
    else if (from.kind == CONSTANT && from.number == 0)
        x64_op(a, ESCAPED | 0x57, to, in_register(to));
    else if (to_float && from.kind == IN_MEMORY)
        x64_op(a, SCALAR(0x10), to, from);
    else if (to_float)
        x64_op(a, from_float ? ESCAPED | 0x28 : PACKED(WIDE | 0x6E), to,
               x64_without_constant(a, from, SPARE));
    else if (from_float)
        x64_op(a, PACKED(WIDE | 0x7E), from.base, in_register(to));
    else
        x64_op(a, from.byte ? ESCAPED | 0xB6 : WIDE | 0x8B, to, from);
}

void machine_store(Assembler *a, Operand to, Operand from)
{
    from = x64_encodable(a, from);
    if (from.kind == CONSTANT) {
        x64_op(a, to.byte ? 0xC6 : WIDE | 0xC7, 0, to);
        text_append(assembler_text(a), &from.number, to.byte ? 1 : 4);
    } else {
        x64_op(a,
               from.base >= FIRST_FLOAT ? SCALAR(0x11)
               : to.byte                ? BYTE_REGISTER | 0x88
                                        : WIDE | 0x89,
               from.base, to);
    }
}

void machine_address(Assembler *a, Register to, Operand memory)
{
    x64_op(a, WIDE | 0x8D, to, memory);
}

static void x64_jump_if(Assembler *a, unsigned code, Mark to)
{
    x64_jump(a, code, assembler_text(a)->size, to);
}

void machine_jump(Assembler *a, Mark to)
{
    x64_jump_if(a, ALWAYS, to);
}

/* Without BMI2, a count that is not constant must be in CL. RCX is borrowed for it, so that the allocator
 * need not know. */
static void x64_shift(Assembler *a, Operation op, Register to, Register x, Operand y)
{
    unsigned kind = op == IR_SHL ? 4 : op == IR_USHR ? 5 : op == IR_SHR ? 7 : 1;
    if (y.kind == CONSTANT) {
        if (op == IR_ROTATE && (a->cpu & CPU_BMI2)) {
            x64_vex(a, 3, 3, 0xF0, to, x, 0);
        } else {
            machine_load(a, to, in_register(x));
            x64_op(a, WIDE | 0xC1, kind, in_register(to));
        }
        assembler_byte(a, y.number & 63);
    } else if (a->cpu & CPU_BMI2) {
        if (y.kind == IN_MEMORY)
            machine_load(a, SPARE, y);
        x64_vex(a, 2,
                op == IR_SHL   ? 1
                : op == IR_SHR ? 2
                               : 3,
                0xF7, to, x, y.kind == IN_MEMORY ? SPARE : y.base);
    } else {
        machine_load(a, SCRATCH, in_register(x));
        machine_load(a, SPARE, in_register(RCX));
        machine_load(a, RCX, y);
        x64_op(a, WIDE | 0xD3, kind, in_register(SCRATCH));
        machine_load(a, RCX, in_register(SPARE));
        machine_load(a, to, in_register(SCRATCH));
    }
}

/* The operations with a constant that have a quicker form if they need not tell of overflow. */
static bool x64_shortcut(Assembler *a, Operation op, Register to, Register x, int64_t number)
{
    if (op == IR_AND && (number == UINT8_MAX || number == UINT16_MAX))
        x64_op(a, BYTE_REGISTER | ESCAPED | (number == UINT8_MAX ? 0xB6 : 0xB7), to, in_register(x));
    else if (op == IR_AND && number == UINT32_MAX)
        x64_op(a, 0x8B, to, in_register(x));
    else if (op == IR_MUL && (number == 2 || number == 3 || number == 5 || number == 9))
        machine_address(a, to,
                        (Operand){IN_MEMORY, x, x, (uint8_t)__builtin_ctz((unsigned)number - 1), false, 0});
    else if (op == IR_MUL && number > 0 && (number & (number - 1)) == 0)
        x64_shift(a, IR_SHL, to, x, constant(__builtin_ctzll((uint64_t)number)));
    else
        return false;
    return true;
}

/* For an instruction that overwrites its first operand: puts `x` in the register to work in, and returns it.
 */
static Register x64_prepare(Assembler *a, Operation op, Register to, Register x, Operand *y, Register scratch)
{
    bool clash = y->kind == IN_REGISTER && y->base == to && x != to;
    if (clash && (ir_traits[op] & COMMUTES)) {
        *y = in_register(x);
        return to;
    }
    machine_load(a, clash ? scratch : to, in_register(x));
    return clash ? scratch : to;
}

void machine_arithmetic(Assembler *a, Operation op, Register to, Register x, Operand y, Mark overflow)
{
    static const uint8_t kinds[] = {[IR_ADD] = 0, [IR_OR] = 1, [IR_AND] = 4, [IR_SUB] = 5, [IR_XOR] = 6};
    if (ir_traits[op] & SHIFTS) {
        x64_shift(a, op, to, x, y);
        return;
    }
    if (y.kind == CONSTANT && !overflow && x64_shortcut(a, op, to, x, y.number))
        return;
    y = x64_encodable(a, y);
    Register work = to;
    if (op == IR_ADD && !overflow && to != x && y.kind != IN_MEMORY) {
        Operand sum = in_memory(x, y.number);
        sum.index = y.kind == IN_REGISTER ? y.base : NO_REGISTER;
        machine_address(a, to, sum);
    } else if (op == IR_MUL && y.kind == CONSTANT) {
        x64_with_constant(a, WIDE | 0x69, to, in_register(x), y.number);
    } else {
        work = x64_prepare(a, op, to, x, &y, SCRATCH);
        if (y.kind == CONSTANT)
            x64_with_constant(a, WIDE | 0x81, kinds[op], in_register(work), y.number);
        else
            x64_op(a, WIDE | (op == IR_MUL ? ESCAPED | 0xAF : kinds[op] << 3 | 3U), work, y);
    }
    if (overflow)
        x64_jump_if(a, OVERFLOWED, overflow);
    machine_load(a, to, in_register(work));
}

void machine_multiply_high(Assembler *a, bool is_signed, Register x, Operand y)
{
    machine_load(a, RAX, y);
    x64_op(a, WIDE | 0xF7, is_signed ? 5 : 4, in_register(x));
}

/* Many CPUs divide 32 bits several times as fast as 64. The smallest int % -1 would trap. */
void machine_divide(Assembler *a, Operation op, Register x, Register y)
{
    Mark wide = assembler_mark(a), done = assembler_mark(a);
    machine_load(a, RAX, in_register(x));
    machine_arithmetic(a, IR_OR, RDX, x, in_register(y), 0);
    machine_arithmetic(a, IR_USHR, RDX, RDX, constant(32), 0);
    x64_jump_if(a, EQUAL ^ 1, wide);
    x64_op(a, 0xF7, 6, in_register(y));
    assembler_bind(a, done);
    if (op == IR_DIV)
        machine_load(a, RDX, in_register(RAX));

    Section section = a->section;
    a->section = SECTION_STUBS;
    assembler_bind(a, wide);
    if (op == IR_REM) {
        machine_load(a, RDX, constant(0));
        machine_branch(a, IF_EQ, false, y, constant(-1), done);
    }
    x64_short(a, WIDE | 0x99, 0);
    x64_op(a, WIDE | 0xF7, 7, in_register(y));
    assembler_jump(a, done);
    a->section = section;
}

void machine_float(Assembler *a, Operation op, Register to, Register x, Operand y)
{
    static const uint8_t opcodes[] = {[IR_FADD] = 0x58, [IR_FSUB] = 0x5C, [IR_FMUL] = 0x59, [IR_FDIV] = 0x5E};
    if (op == IR_TRUNCATE) {
        x64_op(a, SCALAR(WIDE | 0x2C), to, in_register(x));
    } else if (op == IR_TO_FLOAT || op == IR_FSQRT) {
        /* These keep half of `to`, and would wait for whatever wrote that. */
        machine_load(a, to, op == IR_FSQRT ? in_register(x) : constant(0));
        x64_op(a, SCALAR(op == IR_FSQRT ? 0x51 : WIDE | 0x2A), to, in_register(op == IR_FSQRT ? to : x));
    } else if (op == IR_FNEG || op == IR_FABS) {
        machine_load(a, XMM15, constant(op == IR_FNEG ? INT64_MIN : INT64_MAX));
        machine_load(a, to, in_register(x));
        x64_op(a, ESCAPED | (op == IR_FNEG ? 0x57 : 0x54), to, in_register(XMM15));
    } else {
        y = x64_without_constant(a, y, XMM15);
        Register work = x64_prepare(a, op, to, x, &y, XMM15);
        x64_op(a, SCALAR(opcodes[op]), work, y);
        machine_load(a, to, in_register(work));
    }
}

/* Sets the flags, and returns the condition code. A constant has been made encodable.
 *
 * An unordered comparison sets the flags for below, equal and parity. So x < y is tested as y above x, and
 * equality by way of a mask. */
static unsigned x64_test(Assembler *a, Test test)
{
    /* clang-format off */
    static const uint8_t codes[][2] = {
        [IF_EQ] = {EQUAL, EQUAL},         [IF_NE] = {EQUAL ^ 1, EQUAL ^ 1},
        [IF_LT] = {LESS, LESS_EQUAL ^ 1}, [IF_LE] = {LESS_EQUAL, LESS ^ 1},
        [IF_BELOW] = {BELOW, ABOVE},      [IF_BELOW_EQUAL] = {BELOW_EQUAL, BELOW ^ 1},
        [IF_SAME] = {EQUAL, EQUAL},       [IF_NOT_SAME] = {EQUAL ^ 1, EQUAL ^ 1},
        [IF_FEQ] = {EQUAL ^ 1},           [IF_FNE] = {EQUAL},
        [IF_FLT] = {ABOVE},               [IF_NOT_FLT] = {ABOVE ^ 1},
        [IF_FLE] = {BELOW ^ 1},           [IF_NOT_FLE] = {BELOW}};
    /* clang-format on */
    if (test.condition == IF_FEQ || test.condition == IF_FNE) {
        machine_load(a, XMM15, in_register(test.x));
        x64_op(a, SCALAR(0xC2), XMM15, test.y);
        assembler_byte(a, 0);
        machine_load(a, SPARE, in_register(XMM15));
        x64_op(a, 0x85, SPARE, in_register(SPARE));
    } else if (ir_compares_floats(test.condition)) {
        x64_op(a, PACKED(0x2E), test.y.base, in_register(test.x));
    } else if (test.y.kind != CONSTANT) {
        x64_op(a, WIDE | 0x3B, test.x, test.y);
    } else if (test.y.number) {
        x64_with_constant(a, WIDE | 0x81, 7, in_register(test.x), test.y.number);
    } else {
        x64_op(a, WIDE | 0x85, test.x, in_register(test.x));
    }
    return codes[test.condition][test.swapped];
}

void machine_branch(Assembler *a, Condition condition, bool swapped, Register x, Operand y, Mark to)
{
    Test test = {condition, swapped, x, x64_encodable(a, y)};
    size_t start = assembler_text(a)->size;
    x64_jump(a, x64_test(a, test), start, to);
}

void machine_compare(Assembler *a, Test test, Register to)
{
    test.y = x64_encodable(a, test.y);
    machine_load(a, SCRATCH, constant(0));
    x64_op(a, ESCAPED | (0x90 + x64_test(a, test)), 0, in_register(SCRATCH));
    machine_load(a, to, in_register(SCRATCH));
}

void machine_select(Assembler *a, Test test, Register to, Register yes, Register no)
{
    test.y = x64_encodable(a, test.y);
    unsigned code = x64_test(a, test);
    if (to != yes)
        machine_load(a, to, in_register(no));
    x64_op(a, WIDE | ESCAPED | (0x40 + (code ^ (to == yes))), to, in_register(to == yes ? no : yes));
}

static void x64_indirect(Assembler *a, unsigned kind, Operand address)
{
    size_t start = assembler_text(a)->size;
    x64_op(a, 0xFF, kind, address);
    x64_keep_together(a, start, 0);
}

void machine_jump_to_scratch(Assembler *a)
{
    x64_indirect(a, 4, in_register(SCRATCH));
}

void machine_switch(Assembler *a, const Mark *marks, uint32_t count)
{
    Mark table = assembler_mark(a);
    text_append(assembler_text(a), "\x48\x8D\x15", 3); /* lea rdx, [rip + …] */
    assembler_refer(a, 0, table, PATCH_RELATIVE);
    x64_op(a, WIDE | 0x63, RAX, (Operand){.kind = IN_MEMORY, .base = RDX, .index = RAX, .shift = 2});
    machine_arithmetic(a, IR_ADD, RAX, RAX, in_register(RDX), 0);
    machine_jump_to_scratch(a);
    Section section = a->section;
    a->section = SECTION_STUBS;
    assembler_bind(a, table);
    for (uint32_t i = 0; i < count; i++)
        assembler_refer(a, 4 * i, marks[i], PATCH_TABLE);
    a->section = section;
}

void machine_call(Assembler *a, Mark to)
{
    x64_keep_together(a, assembler_text(a)->size, 5);
    assembler_byte(a, 0xE8);
    assembler_refer(a, 0, to, PATCH_RELATIVE);
}

void machine_call_at(Assembler *a, Operand address)
{
    x64_indirect(a, 2, address);
}

void machine_return(Assembler *a)
{
    x64_keep_together(a, assembler_text(a)->size, 1);
    assembler_byte(a, 0xC3);
}

void machine_save_return(Assembler *a, Operand to)
{
    x64_op(a, 0x8F, 0, to);
}

void machine_return_to(Assembler *a, Operand from)
{
    x64_op(a, 0xFF, 6, from);
    machine_return(a);
}

static Register x64_c_argument(const Assembler *a, unsigned position)
{
    static const Register registers[][3] = {{RDI, RSI, RDX}, {RCX, RDX, R8}};
    return registers[a->windows_abi][position];
}

void machine_call_c(Assembler *a, uintptr_t function)
{
    machine_load(a, x64_c_argument(a, 0), in_register(VM));
    machine_load(a, x64_c_argument(a, 1), in_register(SCRATCH));
    machine_load(a, SCRATCH, constant((int64_t)function));
    machine_call_at(a, in_register(SCRATCH));
}

/* What either convention makes a callee keep. Below those: xmm6 to xmm15, and Windows's 32 bytes for a
 * callee. */
static const Register x64_kept[] = {RBX, RBP, RSI, RDI, R12, R13, R14, R15};
enum { KEPT_FLOATS = 10, C_FRAME = 8 + 16 * KEPT_FLOATS + 32 };

static void x64_kept_floats(Assembler *a, uint32_t opcode)
{
    for (unsigned i = 0; a->windows_abi && i < KEPT_FLOATS; i++)
        x64_op(a, ESCAPED | opcode, 6 + i, in_memory(RSP, 32 + 16 * (int64_t)i));
}

void machine_enter(Assembler *a)
{
    for (size_t i = 0; i < COUNT_OF(x64_kept); i++)
        x64_short(a, 0x50, x64_kept[i]);
    machine_arithmetic(a, IR_SUB, RSP, RSP, constant(C_FRAME), 0);
    x64_kept_floats(a, 0x29);
    machine_load(a, VM, in_register(x64_c_argument(a, 0)));
    machine_load(a, SCRATCH, in_register(x64_c_argument(a, 1)));
    machine_load(a, FRAME, in_register(x64_c_argument(a, 2)));
}

void machine_leave(Assembler *a)
{
    machine_load(a, RAX, in_register(SPARE));
    x64_kept_floats(a, 0x28);
    machine_arithmetic(a, IR_ADD, RSP, RSP, constant(C_FRAME), 0);
    for (size_t i = COUNT_OF(x64_kept); i-- > 0;)
        x64_short(a, 0x58, x64_kept[i]);
    machine_return(a);
}

bool machine_patch(uint32_t *word, uint32_t kind, int32_t distance)
{
    *word += (uint32_t)(kind == PATCH_RELATIVE ? distance - 4 : distance);
    return true;
}

#endif
