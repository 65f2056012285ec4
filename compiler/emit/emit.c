/* Encodes instructions, and follows which of them control can reach. */
#include "compiler/emit/emit.h"

#include "compiler/emit/tables.h"

void emit_start(Emitter *emitter, const UnitFunction *function)
{
    text_clear(&emitter->code);
    text_clear(&emitter->lines);
    text_clear(&emitter->types);
    emitter->parameter_count = emitter->register_count = function->parameter_count;
    emitter->line = emitter->run_line = emitter->last_line = function->line;
    emitter->run_size = emitter->instruction_count = 0;
    emitter->dead = emitter->overflowed = false;
}

static void emit_end_run(Emitter *emitter)
{
    if (emitter->run_size) {
        code_write_u64(&emitter->lines, emitter->run_size);
        code_write_i64(&emitter->lines, (int64_t)emitter->run_line - emitter->last_line);
        emitter->last_line = emitter->run_line;
    }
    emitter->run_size = 0;
    emitter->run_line = emitter->line;
}

void emit_finish(Emitter *emitter, UnitFunction *function)
{
    Arena *arena = emitter->compiler->arena;
    emit_end_run(emitter);
    function->lines = str_copy(arena, text_str(&emitter->lines));
    Text *whole = &emitter->lines;
    text_clear(whole);
    code_write_u64(whole, emitter->register_count - emitter->parameter_count);
    text_add(whole, text_str(&emitter->types));
    text_add(whole, text_str(&emitter->code));
    function->code = str_copy(arena, text_str(whole));
}

void emit_free(Emitter *emitter)
{
    text_free(&emitter->code);
    text_free(&emitter->lines);
    text_free(&emitter->types);
}

void emit_at(Emitter *emitter, uint32_t offset)
{
    if (offset != emitter->compiler->place)
        emitter->line = source_line(&emitter->compiler->source, offset);
    emitter->compiler->place = offset;
}

static void emit_overflow(Emitter *emitter, const char *what, int limit)
{
    if (!emitter->overflowed)
        REPORT(emitter->compiler, emitter->compiler->place,
               "this function is too large, so split it: the limit is %d %s", limit, what);
    emitter->overflowed = emitter->dead = true;
}

static uint32_t emit_new_register(Emitter *emitter, const Ty *type, uint32_t (*row)(Compiler *, const Ty *))
{
    if (emitter->register_count == LIMIT_REGISTERS)
        emit_overflow(emitter, "values", LIMIT_REGISTERS);
    if (emitter->dead)
        return 0;
    code_write_u64(&emitter->types, row(emitter->compiler, type));
    return emitter->register_count++;
}

uint32_t emit_register(Emitter *emitter, const Ty *type)
{
    return emit_new_register(emitter, type, tables_type);
}

uint32_t emit_never(Emitter *emitter)
{
    return emit_new_register(emitter, emitter->compiler->simple[TY_NEVER], tables_result);
}

static void emit_write(Emitter *emitter, const Instruction *instruction)
{
    if (emitter->line != emitter->run_line)
        emit_end_run(emitter);
    emitter->run_size++;
    emitter->instruction_count++;
    code_write(&emitter->code, instruction);
}

void emit_instruction(Emitter *emitter, Opcode op, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    Instruction instruction = {.op = op, .operands = {a, b, c, d}};
    const char *letters = code_operands(op);
    for (uint32_t i = 0; letters[i]; i++) {
        if ((letters[i] == 'R' || letters[i] == 'D') && instruction.operands[i]) {
            emitter->operands.count -= instruction.operands[i];
            instruction.list = emitter->operands.items + emitter->operands.count;
        }
    }
    if (emitter->dead)
        return;
    if (letters[0] == 'l') {
        OpenBlock *block = &emitter->blocks.items[a];
        block->reached |= block->op != OP_LOOP && op != OP_RETHROW;
        instruction.operands[0] = emitter->blocks.count - 1 - a;
    }
    emit_write(emitter, &instruction);
    emitter->dead =
        op == OP_BRANCH || op == OP_RETURN || op == OP_THROW || op == OP_RETHROW || op == OP_UNREACHABLE;
}

void emit_push(Emitter *emitter, uint32_t reg)
{
    VECTOR_PUSH(emitter->compiler->arena, emitter->operands, reg);
}

void emit_constant(Emitter *emitter, Opcode op, uint32_t target, uint64_t bits)
{
    if (!emitter->dead)
        emit_write(emitter, &(Instruction){.op = op, .operands = {target}, .bits = bits});
}

Label emit_open(Emitter *emitter, Opcode op)
{
    if (emitter->blocks.count == LIMIT_BLOCK_DEPTH)
        emit_overflow(emitter, "nested blocks, of which a `defer` takes up to 6", LIMIT_BLOCK_DEPTH);
    EMIT(emitter, op);
    VECTOR_PUSH(emitter->compiler->arena, emitter->blocks, (OpenBlock){op, !emitter->dead, false});
    return emitter->blocks.count - 1;
}

void emit_catch(Emitter *emitter, uint32_t error)
{
    OpenBlock *block = &emitter->blocks.items[emitter->blocks.count - 1];
    block->reached |= !emitter->dead;
    emitter->dead = !block->written || emitter->overflowed;
    EMIT(emitter, OP_CATCH, error);
}

void emit_end(Emitter *emitter)
{
    OpenBlock block = emitter->blocks.items[--emitter->blocks.count];
    if (block.written)
        emit_write(emitter, &(Instruction){.op = OP_END});
    emitter->dead = (emitter->dead && !block.reached) || emitter->overflowed;
}
