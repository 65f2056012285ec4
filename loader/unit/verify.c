/* The verifier. The instruction table says how each operand is checked; what remains is the flow of
 * control, here, and types, in verify_types.c. Every register has one declared type and control is
 * structured, so a single pass is enough: no loop can unwrite a register, and all other branches go forward.
 */
#include "loader/unit/verify.h"

#include "loader/unit/file.h"
#include "loader/unit/verify_state.h"

/* Operands */

static void verify_register(Verifier *v, uint32_t number, bool read)
{
    if (require(v, number < v->register_count, "no such register") && read)
        require(v, v->written[number / WORD_BITS] >> number % WORD_BITS & 1,
                "it reads a register that may not have been written");
}

static void verify_use(Verifier *v, uint32_t number)
{
    if (!require(v, number < v->unit->uses.count, "no such use"))
        return;
    v->use = &v->unit->uses.items[number];
    v->import = &v->unit->imports.items[v->use->import];
    const Generics *generics = &v->function->generics;
    /* The linker checks the use against bounds on the strength of this. */
    require(v,
            !(v->use->ordered & ~generics->ordered) && unit_bounds_within(v->use->bounds, generics->bounds),
            "the use counts on a bound that the function lacks");
    for (uint32_t i = 0; i < v->import->generics.count; i++)
        require(v, type_row(v, v->use->arguments[i])->needs <= generics->count,
                "the use names a type parameter that the function lacks");
}

static void verify_operands(Verifier *v)
{
    const uint32_t *number = v->instruction.operands;
    for (const char *letter = code_operands(v->instruction.op); *letter; letter++, number++) {
        switch (*letter) {
        case 'd':
        case 'r':
            verify_register(v, *number, *letter == 'r');
            break;
        case 'D':
        case 'R':
            for (uint32_t i = 0; i < *number; i++)
                verify_register(v, v->instruction.list[i], *letter == 'R');
            break;
        case 'l':
            require(v, *number < v->depth, "no such label");
            break;
        case 'u':
            verify_use(v, *number);
            break;
        case 's':
            require(v, *number < v->unit->strings.count, "no such string");
            break;
        case 'f':
            require(v, *number < v->unit->functions.count, "no such function");
            break;
        case 'g':
            require(v, *number < v->unit->globals.count, "no such global");
            break;
        default:
            break;
        }
    }
}

static void verify_writes(Verifier *v)
{
    const uint32_t *number = v->instruction.operands;
    for (const char *letter = code_operands(v->instruction.op); *letter; letter++, number++) {
        const uint32_t *registers = *letter == 'D' ? v->instruction.list : number;
        for (uint32_t count = *letter == 'D' ? *number : *letter == 'd'; count--; registers++)
            v->written[*registers / WORD_BITS] |= (Word)1 << *registers % WORD_BITS;
    }
}

/* Control */

static Word *flow_set_at_end(const Verifier *v, size_t block)
{
    return v->sets + 2 * block * v->words;
}

static Word *flow_set_at_start(const Verifier *v, size_t block)
{
    return flow_set_at_end(v, block) + v->words;
}

static void flow_copy(Verifier *v, Word *to, const Word *from)
{
    memcpy(to, from, v->words * sizeof *to);
    v->steps += v->words;
}

/* Goes on from a place that control reaches with `written`; or does not reach, if that is NULL. */
static void flow_resume(Verifier *v, const Word *written)
{
    if (written) {
        flow_copy(v, v->written, written);
    } else if (v->reachable) {
        memset(v->written, 0xFF, v->words * sizeof *v->written);
        v->steps += v->words;
    }
    v->reachable = written != NULL;
}

static void flow_branch(Verifier *v, uint32_t label)
{
    size_t target = v->depth - 1 - label;
    VerifyBlock *block = &v->blocks[target];
    Word *at_end = flow_set_at_end(v, target);
    if (!v->reachable || block->opener == OP_LOOP)
        return;
    if (block->exited) {
        for (size_t i = 0; i < v->words; i++)
            at_end[i] &= v->written[i];
        v->steps += v->words;
    } else {
        flow_copy(v, at_end, v->written);
    }
    block->exited = true;
}

static void flow_open(Verifier *v)
{
    if (!require(v, v->depth < LIMIT_BLOCK_DEPTH, "blocks are nested past the limit"))
        return;
    size_t count = v->depth + 1;
    v->out_of_memory =
        !memory_reserve(v->allocator, &v->blocks, &v->block_capacity, count, sizeof(VerifyBlock)) ||
        !memory_reserve(v->allocator, &v->sets, &v->set_capacity, 2 * count * v->words, sizeof(Word));
    if (v->out_of_memory)
        return;
    v->blocks[v->depth] = (VerifyBlock){.opener = v->instruction.op, .entered = v->reachable};
    if (v->instruction.op == OP_TRY)
        flow_copy(v, flow_set_at_start(v, v->depth), v->written);
    v->loops += v->instruction.op == OP_LOOP;
    v->depth++;
}

/* An error can come before anything in the `try` was written. */
static void flow_catch(Verifier *v)
{
    if (!require(v, v->depth && v->blocks[v->depth - 1].opener == OP_TRY, "no `try` awaits a `catch`"))
        return;
    flow_branch(v, 0);
    VerifyBlock *block = &v->blocks[v->depth - 1];
    block->opener = OP_CATCH;
    flow_resume(v, block->entered ? flow_set_at_start(v, v->depth - 1) : NULL);
}

static void flow_end(Verifier *v)
{
    if (!require(v, v->depth > 0, "no block is open"))
        return;
    const VerifyBlock *block = &v->blocks[v->depth - 1];
    require(v, block->opener != OP_TRY, "the `try` has no `catch`");
    if (block->exited) {
        flow_branch(v, 0);
        flow_resume(v, flow_set_at_end(v, v->depth - 1));
    }
    v->loops -= block->opener == OP_LOOP;
    v->depth--;
}

/* It comes before the instruction's writes, which happen only where it does not branch. */
static void verify_flow(Verifier *v)
{
    uint32_t first = v->instruction.operands[0];
    switch (v->instruction.op) {
    case OP_BLOCK:
    case OP_LOOP:
    case OP_TRY:
        flow_open(v);
        break;
    case OP_CATCH:
        flow_catch(v);
        break;
    case OP_END:
        flow_end(v);
        break;
    case OP_BRANCH:
        flow_branch(v, first);
        flow_resume(v, NULL);
        break;
    case OP_INIT_GLOBAL:
        /* The VM takes a `let` for a constant once it is set. */
        require(v, !v->loops && first >= v->initialised, "globals are initialised once each, in order");
        v->initialised = first + 1;
        break;
    case OP_RETHROW:
        require(v, v->blocks[v->depth - 1 - first].opener == OP_CATCH, "the label is not of a `catch`");
        flow_resume(v, NULL);
        break;
    case OP_RETURN:
    case OP_THROW:
    case OP_UNREACHABLE:
        flow_resume(v, NULL);
        break;
    default:
        if (code_operands(v->instruction.op)[0] == 'l')
            flow_branch(v, first);
    }
}

/* Functions */

static bool verify_registers(Verifier *v, Reader *reader)
{
    const UnitFunction *function = v->function;
    uint32_t locals = code_read_u32(reader);
    if (!require(v, locals <= LIMIT_REGISTERS - function->parameter_count,
                 "it has more registers than the limit") ||
        !require(v, !reader->failed && locals <= (size_t)(reader->end - reader->at),
                 "its registers are cut short"))
        return false;
    v->register_count = function->parameter_count + locals;
    v->words = v->register_count / WORD_BITS + 1;
    v->written =
        memory_new_zeroed(v->allocator, v->words * sizeof(Word) + v->register_count * sizeof(uint32_t));
    v->out_of_memory = !v->written;
    if (!v->written)
        return false;
    v->types = (uint32_t *)(v->written + v->words);

    for (uint32_t i = 0; i < function->parameter_count; i++) {
        v->types[i] = function->parameters[i].type;
        v->written[i / WORD_BITS] |= (Word)1 << i % WORD_BITS;
    }
    for (uint32_t i = function->parameter_count; i < v->register_count; i++) {
        v->types[i] = code_read_u32(reader);
        if (require(v, !reader->failed && v->types[i] < v->unit->types.count, "a register has no such type"))
            require(v, type_row(v, v->types[i])->needs <= function->generics.count,
                    "a register's type names a type parameter that the function lacks");
    }
    return !v->fault;
}

/* Returns the position of the instruction that is at fault, or NO_INDEX if no single one is. */
static uint32_t verify_code(Verifier *v, Reader *reader, uint32_t *list)
{
    for (uint32_t position = 0; reader->at < reader->end; position++) {
        if (!require(v, code_read(reader, &v->instruction, list), "an instruction cannot be decoded"))
            return NO_INDEX;
        require(v, code_since(v->instruction.op) <= v->unit->version,
                "it came with a later version of the format than the unit has");
        verify_operands(v);
        if (v->fault)
            return position;
        verify_types(v);
        verify_flow(v);
        verify_writes(v);
        require(v, v->steps <= LIMIT_STEPS, "the function takes more steps to verify than the limit");
        if (v->fault || v->out_of_memory)
            return position;
    }
    require(v, v->depth == 0, "a block is left open");
    require(v, !v->reachable, "control can run off its end");
    return NO_INDEX;
}

static void verify_report(const Verifier *v, uint32_t position, Text *error)
{
    LineReader lines = code_lines(v->function);
    uint32_t line = v->function->line;
    for (uint32_t i = 0; position != NO_INDEX && i <= position; i++)
        line = code_next_line(&lines);
    text_format(error, "%.*s:%u: malformed code in %.*s: ", STR_ARG(v->unit->source), (unsigned)line,
                STR_ARG(v->function->name));
    if (position != NO_INDEX)
        text_format(error, "instruction %u, `%s`: ", (unsigned)position, code_name(v->instruction.op));
    text_add(error, str_from(v->fault));
}

bool verify_function(const Allocator *allocator, const Unit *unit, uint32_t function, Text *error)
{
    Verifier v = {.allocator = allocator,
                  .unit = unit,
                  .function = &unit->functions.items[function],
                  .reachable = true};
    if (!unit_has_code(v.function))
        return true;
    Reader reader = code_reader(v.function->code);
    uint32_t list[LIMIT_OPERANDS];
    uint32_t position = verify_registers(&v, &reader) ? verify_code(&v, &reader, list) : NO_INDEX;
    if (v.fault)
        verify_report(&v, position, error);
    memory_free(allocator, v.written);
    memory_free(allocator, v.blocks);
    memory_free(allocator, v.sets);
    return !v.fault && !v.out_of_memory;
}

bool verify_unit(const Allocator *allocator, const Unit *unit, Text *error)
{
    bool sound = true;
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        size_t before = error->size;
        if (verify_function(allocator, unit, i, error))
            continue;
        if (error->size == before)
            return false;
        text_byte(error, '\n');
        sound = false;
    }
    return sound;
}
