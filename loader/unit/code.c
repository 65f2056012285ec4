/* Encoding and decoding a function's stored code. */
#include "loader/unit/code.h"

static const struct {
    char name[12], operands[5];
    uint8_t since;
} instructions[OP_COUNT] = {
#define INSTRUCTION(NAME, name, operands, since, meaning) {name, operands, since},
#include "loader/unit/instructions.def"
#undef INSTRUCTION
};

const char *code_name(Opcode op)
{
    return instructions[op].name;
}

const char *code_operands(Opcode op)
{
    return instructions[op].operands;
}

uint32_t code_since(Opcode op)
{
    return instructions[op].since;
}

static uint32_t code_fail(Reader *reader)
{
    reader->failed = true;
    reader->at = reader->end;
    return 0;
}

static uint64_t code_read_u64(Reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; reader->at < reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    return code_fail(reader);
}

uint32_t code_read_long_u32(Reader *reader)
{
    uint64_t number = code_read_u64(reader);
    return number > UINT32_MAX ? code_fail(reader) : (uint32_t)number;
}

int64_t code_read_i64(Reader *reader)
{
    uint64_t zigzag = code_read_u64(reader);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

uint64_t code_read_fixed64(Reader *reader)
{
    if (reader->end - reader->at < 8)
        return code_fail(reader);
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        bits |= (uint64_t)*reader->at++ << shift;
    return bits;
}

void code_write_u64(Text *out, uint64_t number)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    text_append(out, bytes, size);
}

void code_write_i64(Text *out, int64_t number)
{
    code_write_u64(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void code_write_fixed64(Text *out, uint64_t bits)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        text_byte(out, (uint8_t)(bits >> shift));
}

bool code_read(Reader *reader, Instruction *instruction, uint32_t *list)
{
    uint32_t op = code_read_u32(reader);
    if (op >= OP_COUNT)
        return false;
    *instruction = (Instruction){.op = (Opcode)op, .list = list};
    uint32_t *operand = instruction->operands;
    for (const char *letter = instructions[op].operands; *letter; letter++, operand++) {
        if (*letter == 'i')
            instruction->bits = (uint64_t)code_read_i64(reader);
        else if (*letter == 'x')
            instruction->bits = code_read_fixed64(reader);
        else
            *operand = code_read_u32(reader);
        if (*letter == 'R' || *letter == 'D') {
            if (*operand > LIMIT_OPERANDS)
                return false;
            for (uint32_t i = 0; i < *operand; i++)
                list[i] = code_read_u32(reader);
        }
    }
    return !reader->failed;
}

void code_write(Text *out, const Instruction *instruction)
{
    code_write_u64(out, instruction->op);
    const uint32_t *operand = instruction->operands;
    for (const char *letter = instructions[instruction->op].operands; *letter; letter++, operand++) {
        if (*letter == 'i')
            code_write_i64(out, (int64_t)instruction->bits);
        else if (*letter == 'x')
            code_write_fixed64(out, instruction->bits);
        else
            code_write_u64(out, *operand);
        if (*letter == 'R' || *letter == 'D')
            for (uint32_t i = 0; i < *operand; i++)
                code_write_u64(out, instruction->list[i]);
    }
}

LineReader code_lines(const UnitFunction *function)
{
    return (LineReader){code_reader(function->lines), 0, function->line};
}

uint32_t code_next_line(LineReader *lines)
{
    while (lines->left == 0 && lines->reader.at < lines->reader.end) {
        lines->left = code_read_u32(&lines->reader);
        lines->line += (uint32_t)code_read_i64(&lines->reader);
    }
    if (lines->left)
        lines->left--;
    return lines->line;
}
