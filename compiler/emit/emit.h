/* Writes one function's instructions, registers and lines. It leaves out what control cannot reach, so its
 * callers need not know that an operand may `return` or `throw`. */
#ifndef COMPILER_EMIT_EMIT_H
#define COMPILER_EMIT_EMIT_H

#include "compiler/check/model.h"
#include "loader/unit/code.h"

/* An open block, loop or try, by its depth. */
typedef uint32_t Label;

typedef struct {
    Opcode op;
    bool written; /* its start could be reached */
    bool reached; /* something leads to its end */
} OpenBlock;

typedef struct {
    Compiler *compiler;
    Text code, lines, types;
    uint32_t parameter_count, register_count, instruction_count;
    uint32_t line, run_line, run_size, last_line; /* a run is the instructions that share a line */
    bool dead;                                    /* control cannot reach here */
    bool overflowed;                              /* a limit was passed and reported */
    VECTOR(OpenBlock) blocks;
    VECTOR(uint32_t) operands; /* a stack, from which instructions take their lists */
} Emitter;

void emit_start(Emitter *emitter, const UnitFunction *function);
void emit_finish(Emitter *emitter, UnitFunction *function);
void emit_free(Emitter *emitter);

/* What follows belongs to the line of this place. */
void emit_at(Emitter *emitter, uint32_t offset);
uint32_t emit_register(Emitter *emitter, const Ty *type);
/* A register of type `never`, for a call that does not return. */
uint32_t emit_never(Emitter *emitter);

/* Operands come in the order of loader/unit/instructions.def, and a label as a Label. For a list, give how
 * many registers to take from the top of the stack. */
#define EMIT(...) EMIT_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0)
#define EMIT_PADDED(emitter, op, a, b, c, d, ...) emit_instruction(emitter, op, a, b, c, d)
void emit_instruction(Emitter *emitter, Opcode op, uint32_t a, uint32_t b, uint32_t c, uint32_t d);
void emit_push(Emitter *emitter, uint32_t reg);
/* An `int` or a `float`. */
void emit_constant(Emitter *emitter, Opcode op, uint32_t target, uint64_t bits);

Label emit_open(Emitter *emitter, Opcode op);
/* Starts the handler of the innermost try. */
void emit_catch(Emitter *emitter, uint32_t error);
void emit_end(Emitter *emitter);

#endif
