/* Encoding and decoding a function's stored code.
 *
 * Code is: the number of registers past the parameters, the type of each, then instructions. Registers
 * from 0 are the parameters. Every number is an unsigned LEB128, but for `i` (zigzag first) and `x`
 * (8 bytes, little-endian). A list is its length, then its registers. Control must not reach the end.
 *
 * A line table is pairs: how many instructions, then their line less the line before (zigzag), starting
 * from the function's own. Instructions past its end keep the last line. */
#ifndef LOADER_UNIT_CODE_H
#define LOADER_UNIT_CODE_H

#include "loader/unit/unit.h"

typedef enum {
#define INSTRUCTION(NAME, name, operands, since, meaning) OP_##NAME,
#include "loader/unit/instructions.def"
#undef INSTRUCTION
    OP_COUNT
} Opcode;

const char *code_name(Opcode op);
const char *code_operands(Opcode op);
/* The first version of the format that has it. */
uint32_t code_since(Opcode op);

/* Reads numbers from bytes. Past the end, or on a bad number, it sets `failed` and yields zeros. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Reader;

static inline Reader code_reader(Str bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.size ? bytes.bytes : "");
    return (Reader){start, start + bytes.size, false};
}

uint32_t code_read_long_u32(Reader *reader);
int64_t code_read_i64(Reader *reader);
uint64_t code_read_fixed64(Reader *reader);

static inline uint32_t code_read_u32(Reader *reader)
{
    return reader->at < reader->end && *reader->at < 0x80 ? *reader->at++ : code_read_long_u32(reader);
}

void code_write_u64(Text *out, uint64_t number);
void code_write_i64(Text *out, int64_t number);
void code_write_fixed64(Text *out, uint64_t bits);

typedef struct {
    Opcode op;
    uint32_t operands[4]; /* by position in the table's letters; a list's is its length */
    uint64_t bits;        /* an `i` or an `x` */
    uint32_t *list;
} Instruction;

/* Decodes one instruction, and its list into `list`, which has room for LIMIT_OPERANDS. False if it is cut
 * short, unknown or has too long a list. It checks nothing else: that is the verifier's job. */
bool code_read(Reader *reader, Instruction *instruction, uint32_t *list);
void code_write(Text *out, const Instruction *instruction);

/* Yields the line of each instruction in turn. Any bytes are a valid table. */
typedef struct {
    Reader reader;
    uint32_t left, line;
} LineReader;

LineReader code_lines(const UnitFunction *function);
uint32_t code_next_line(LineReader *lines);

#endif
