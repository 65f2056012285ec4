/* The bytes of x86-64's instructions: prefixes, operands, padding and jumps. */
#include "base/compact.h"

#include "vm/jit/x64_encode.h"

#ifdef MACHINE_X64

static void x64_memory(Assembler *a, unsigned reg, Operand memory)
{
    unsigned base = memory.base & 7;
    bool indexed = memory.index != NO_REGISTER;
    unsigned mode = memory.number == 0 && base != RBP ? 0 : x64_fits_8(memory.number) ? 1 : 2;
    assembler_byte(a, (uint8_t)(mode << 6 | reg << 3 | (indexed ? RSP : base)));
    if (indexed || base == RSP)
        assembler_byte(a, (uint8_t)(memory.shift << 6 | (indexed ? memory.index & 7 : RSP) << 3 | base));
    if (mode == 1)
        assembler_byte(a, (uint8_t)memory.number);
    if (mode == 2)
        assembler_word(a, (uint32_t)memory.number);
}

void x64_op(Assembler *a, uint32_t opcode, unsigned reg, Operand other)
{
    bool high_index = other.kind == IN_MEMORY && other.index != NO_REGISTER && (other.index & 8);
    unsigned rex =
        (opcode & WIDE ? 8 : 0) | (reg & 8 ? 4 : 0) | (high_index ? 2 : 0) | (other.base & 8 ? 1 : 0);
    if (opcode >> 24)
        assembler_byte(a, (uint8_t)(opcode >> 24));
    if (rex || (opcode & BYTE_REGISTER))
        assembler_byte(a, (uint8_t)(0x40 | rex));
    if (opcode & ESCAPED)
        assembler_byte(a, 0x0F);
    assembler_byte(a, (uint8_t)opcode);
    if (other.kind == IN_MEMORY)
        x64_memory(a, reg & 7, other);
    else
        assembler_byte(a, (uint8_t)(0xC0 | (reg & 7) << 3 | (other.base & 7)));
}

void x64_short(Assembler *a, uint32_t opcode, Register reg)
{
    if ((opcode & WIDE) || (reg & 8))
        assembler_byte(a, (uint8_t)(0x40 | (opcode & WIDE ? 8 : 0) | reg >> 3));
    assembler_byte(a, (uint8_t)(opcode + (reg & 7)));
}

void x64_with_constant(Assembler *a, uint32_t opcode, unsigned reg, Operand other, int64_t number)
{
    x64_op(a, opcode + (x64_fits_8(number) ? 2 : 0), reg, other);
    if (x64_fits_8(number))
        assembler_byte(a, (uint8_t)number);
    else
        assembler_word(a, (uint32_t)number);
}

void x64_vex(Assembler *a, unsigned map, unsigned prefix, uint8_t opcode, Register to, Register x, Register y)
{
    const uint8_t bytes[] = {0xC4, (uint8_t)((to & 8 ? 0 : 0x80) | 0x40 | (x & 8 ? 0 : 0x20) | map),
                             (uint8_t)(0x80 | (~y & 15) << 3 | prefix), opcode,
                             (uint8_t)(0xC0 | (to & 7) << 3 | (x & 7))};
    text_append(assembler_text(a), bytes, sizeof bytes);
}

static void x64_nops(uint8_t *bytes, size_t size)
{
    static const uint8_t nops[][8] = {{0x90},
                                      {0x66, 0x90},
                                      {0x0F, 0x1F, 0x00},
                                      {0x0F, 0x1F, 0x40},
                                      {0x0F, 0x1F, 0x44},
                                      {0x66, 0x0F, 0x1F, 0x44},
                                      {0x0F, 0x1F, 0x80},
                                      {0x0F, 0x1F, 0x84}};
    for (size_t step; size; bytes += step, size -= step)
        memcpy(bytes, nops[(step = size < 8 ? size : 8) - 1], size < 8 ? size : 8);
}

/* Inserts padding at `start`, which no mark or patch is past. */
static void x64_pad(Assembler *a, size_t start, size_t size)
{
    static const uint8_t room[ASSEMBLER_ALIGNMENT];
    Text *text = assembler_text(a);
    size_t moved = text->size - start;
    text_append(text, room, size);
    if (text->failed || size == 0)
        return;
    memmove(text->bytes + start + size, text->bytes + start, moved);
    x64_nops((uint8_t *)text->bytes + start, size);
}

void x64_keep_together(Assembler *a, size_t start, size_t size)
{
    if ((a->cpu & CPU_SLOW_JUMPS) && a->section == SECTION_HOT &&
        start / 32 != (assembler_text(a)->size + size) / 32)
        x64_pad(a, start, -start % 32);
}

void machine_align(Assembler *a, bool tight)
{
    x64_pad(a, assembler_text(a)->size, -assembler_text(a)->size % (tight ? ASSEMBLER_ALIGNMENT : 16));
}

void x64_jump(Assembler *a, unsigned code, size_t test, Mark to)
{
    Position target = to ? a->marks.items[to] : (Position){0};
    bool near = target.bound && target.section == a->section && assembler_text(a)->size - target.offset < 108;
    x64_keep_together(a, test, near ? 2 : code == ALWAYS ? 5 : 6);
    if (near) {
        assembler_byte(a, (uint8_t)(code == ALWAYS ? 0xEB : 0x70 + code));
        assembler_byte(a, (uint8_t)(target.offset - assembler_text(a)->size - 1));
        return;
    }
    if (code != ALWAYS)
        assembler_byte(a, 0x0F);
    assembler_byte(a, (uint8_t)(code == ALWAYS ? 0xE9 : 0x80 + code));
    assembler_refer(a, 0, to, PATCH_RELATIVE);
}

#endif
