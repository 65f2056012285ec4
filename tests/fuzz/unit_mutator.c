/* Mutates units so that they get past the checksum, and often past the tables and the verifier: as bytes,
 * as rows, and as instructions. */
#include "base/hash.h"
#include "loader/link/link.h"
#include "loader/unit/code.h"
#include "loader/unit/format.h"
#include "loader/unit/verify.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    Arena arena;
    Unit unit;
    uint64_t state;
} Mutator;

/* A number below `count`, or 0 if there is none. */
static uint32_t pick(Mutator *m, uint32_t count)
{
    m->state = m->state * 6364136223846793005U + 1442695040888963407U;
    return count ? (uint32_t)(m->state >> 33) % count : 0;
}

#define ANY(m, table) ((m)->unit.table.count ? &(m)->unit.table.items[pick(m, (m)->unit.table.count)] : NULL)

Str fuzz_next_unit(Str *rest)
{
    size_t size = 1;
    while (size < rest->size && !str_starts_with(str_slice(*rest, size, rest->size), STR(UNIT_MAGIC)))
        size++;
    Str unit = str_slice(*rest, 0, size);
    *rest = str_slice(*rest, size, rest->size);
    return unit;
}

/* Code */

typedef struct {
    VECTOR(uint32_t) types; /* of all registers, the parameters first */
    VECTOR(Instruction) instructions;
} Body;

static Body decode(Mutator *m, const UnitFunction *function)
{
    Body body = {0};
    Reader reader = code_reader(function->code);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        (void)VECTOR_PUSH(&m->arena, body.types, function->parameters[i].type);
    for (uint32_t count = code_read_u32(&reader); count && !reader.failed; count--)
        (void)VECTOR_PUSH(&m->arena, body.types, code_read_u32(&reader));
    uint32_t list[LIMIT_OPERANDS];
    for (Instruction instruction; reader.at < reader.end && code_read(&reader, &instruction, list);) {
        const char *letters = code_operands(instruction.op), *last = strpbrk(letters, "DR");
        instruction.list =
            arena_copy(&m->arena, list, last ? instruction.operands[last - letters] * sizeof *list : 0);
        (void)VECTOR_PUSH(&m->arena, body.instructions, instruction);
    }
    return body;
}

static Str encode(Mutator *m, const Body *body, uint32_t parameter_count)
{
    Text code = {0};
    code_write_u64(&code, body->types.count - parameter_count);
    for (uint32_t i = parameter_count; i < body->types.count; i++)
        code_write_u64(&code, body->types.items[i]);
    for (uint32_t i = 0; i < body->instructions.count; i++)
        code_write(&code, &body->instructions.items[i]);
    Str copy = str_copy(&m->arena, text_str(&code));
    text_free(&code);
    return copy;
}

/* Most often another register of the same type, which the verifier is likely to pass. */
static uint32_t other_register(Mutator *m, const Body *body, uint32_t old)
{
    uint32_t chosen = pick(m, body->types.count);
    for (uint32_t tries = pick(m, 8) ? 32 : 0; tries && old < body->types.count; tries--)
        if (chosen == old || body->types.items[chosen] != body->types.items[old])
            chosen = pick(m, body->types.count);
    return chosen;
}

static void mutate_operand(Mutator *m, const Body *body, Instruction *instruction, uint32_t position)
{
    static const int64_t edges[] = {0,   1,         -1,        2,         63,        64,       255,
                                    256, INT32_MAX, INT32_MIN, 1LL << 32, INT64_MAX, INT64_MIN};
    uint32_t *operand = &instruction->operands[position];
    switch (code_operands(instruction->op)[position]) {
    case 'd':
    case 'r':
        *operand = other_register(m, body, *operand);
        break;
    case 'D':
    case 'R':
        if (*operand) {
            instruction->list = arena_copy(&m->arena, instruction->list, *operand * sizeof *operand);
            uint32_t *item = &instruction->list[pick(m, *operand)];
            *item = other_register(m, body, *item);
        }
        break;
    case 'u':
        *operand = pick(m, m->unit.uses.count);
        break;
    case 'f':
        *operand = pick(m, m->unit.functions.count);
        break;
    case 'i':
    case 'x':
        instruction->bits = (uint64_t)edges[pick(m, COUNT_OF(edges))];
        break;
    default:
        *operand = pick(m, 4);
    }
}

static void insert(Mutator *m, Body *body, uint32_t at, Instruction instruction)
{
    (void)VECTOR_PUSH(&m->arena, body->instructions, instruction);
    Instruction *place = &body->instructions.items[at];
    memmove(place + 1, place, (body->instructions.count - 1 - at) * sizeof *place);
    *place = instruction;
}

static Instruction invent(Mutator *m, const Body *body)
{
    Instruction instruction = {.op = (Opcode)pick(m, OP_COUNT)};
    for (uint32_t i = 0; code_operands(instruction.op)[i]; i++) {
        bool after_register = i && strchr("dr", code_operands(instruction.op)[i - 1]) &&
                              code_operands(instruction.op)[i] == 'r';
        instruction.operands[i] = after_register ? instruction.operands[i - 1] : 0;
        mutate_operand(m, body, &instruction, i);
    }
    return instruction;
}

/* Puts a few instructions in a block, a loop or a try, which may leave them by a branch. */
static void enclose(Mutator *m, Body *body, uint32_t start)
{
    uint32_t end = start + pick(m, 6);
    end = end < body->instructions.count ? end : body->instructions.count;
    Opcode opener = (Opcode)(OP_BLOCK + pick(m, 3));
    insert(m, body, end, (Instruction){.op = OP_END});
    if (opener == OP_TRY)
        insert(m, body, end, (Instruction){.op = OP_CATCH, .operands = {pick(m, body->types.count)}});
    else
        insert(m, body, end,
               (Instruction){.op = (Opcode)(OP_BRANCH + pick(m, 3)),
                             .operands = {0, pick(m, body->types.count)}});
    insert(m, body, start, (Instruction){.op = opener});
}

static void mutate_body(Mutator *m, Body *body)
{
    uint32_t count = body->instructions.count, at = pick(m, count);
    Instruction *chosen = &body->instructions.items[at], other = body->instructions.items[pick(m, count)];
    uint32_t operands = (uint32_t)strlen(code_operands(chosen->op));
    switch (pick(m, 10)) {
    case 0:
        memmove(chosen, chosen + 1, (--body->instructions.count - at) * sizeof *chosen);
        break;
    case 1:
        insert(m, body, at, other);
        break;
    case 2:
        insert(m, body, at, invent(m, body));
        break;
    case 3:
        enclose(m, body, at);
        break;
    case 4:
        for (int tries = 0; tries < 32; tries++) {
            Opcode op = (Opcode)pick(m, OP_COUNT);
            chosen->op = strcmp(code_operands(op), code_operands(chosen->op)) == 0 ? op : chosen->op;
        }
        break;
    case 5:
        if (body->types.count)
            body->types.items[pick(m, body->types.count)] = pick(m, m->unit.types.count);
        break;
    default:
        if (operands)
            mutate_operand(m, body, chosen, pick(m, operands));
    }
}

/* Keeps one mutation that the verifier passes, if it finds one; or, if `blindly`, the first. */
static void mutate_function(Mutator *m, uint32_t index, bool blindly)
{
    UnitFunction *function = &m->unit.functions.items[index];
    Str original = function->code;
    Body body = decode(m, function);
    Text unused = {0};
    for (int tries = 0; body.instructions.count && tries < 12; tries++) {
        Body copy = body;
        copy.types.items = arena_copy(&m->arena, body.types.items, body.types.capacity * sizeof(uint32_t));
        copy.instructions.items =
            arena_copy(&m->arena, body.instructions.items, body.instructions.capacity * sizeof(Instruction));
        mutate_body(m, &copy);
        function->code = encode(m, &copy, function->parameter_count);
        if (blindly || verify_function(&m->arena.allocator, &m->unit, index, &unused))
            break;
        function->code = original;
    }
    text_free(&unused);
}

/* A run costs far more than a mutation, so most runs try several that are known to reach the VM. */
static void mutate_code(Mutator *m, uint32_t index)
{
    bool blindly = !pick(m, 6);
    for (uint32_t count = blindly ? 1 : 1 + pick(m, 6); count--;)
        mutate_function(m, index, blindly);
}

/* Tables. Indexes stay in range, as the writer follows them to work out hashes. */

static void mutate_members(Mutator *m, Member *members, uint32_t *count)
{
    if (!*count)
        return;
    Member *chosen = &members[pick(m, *count)], *other = &members[pick(m, *count)], saved = *chosen;
    switch (pick(m, 6)) {
    case 0:
        *chosen = *other;
        *other = saved;
        break;
    case 1:
        *chosen = members[--*count];
        break;
    case 2:
        chosen->name = other->name;
        break;
    case 3:
        chosen->fallback = pick(m, m->unit.functions.count + 1) - 1;
        chosen->flags = pick(m, 4);
        break;
    default:
        chosen->type = pick(m, m->unit.types.count);
    }
}

/* A type that changes in its row changes everywhere at once, so the code often stays well typed. */
static void mutate_type(Mutator *m, UnitType *type)
{
    uint32_t earlier = (uint32_t)(type - m->unit.types.items);
    if (type->count)
        type->arguments[pick(m, type->count)] = pick(m, earlier);
    else if (type->kind <= TYPE_BYTES)
        type->kind = (uint8_t)(pick(m, 8) ? pick(m, TYPE_BYTES + 1) : TYPE_NEVER);
    else
        *type = m->unit.types.items[pick(m, earlier)];
}

/* Any named type, which is often an interface; or failing that, any type. */
static uint32_t named_type(Mutator *m)
{
    uint32_t type = pick(m, m->unit.types.count);
    for (int tries = 0; tries < 16 && m->unit.types.items[type].kind != TYPE_NAMED; tries++)
        type = pick(m, m->unit.types.count);
    return type;
}

/* Drops, changes or adds one. The last may take a unit from version 1 to 2. */
static void mutate_bounds(Mutator *m, UnitBounds *bounds, uint32_t parameters)
{
    if (!parameters || !m->unit.types.count)
        return;
    UnitBound *items = ARENA_ARRAY(&m->arena, UnitBound, bounds->count + 1);
    for (uint32_t i = 0; i < bounds->count; i++)
        items[i] = bounds->items[i];
    bounds->items = items;
    uint32_t at = pick(m, bounds->count + 1);
    bounds->count += at == bounds->count;
    items[at] = (UnitBound){pick(m, parameters), named_type(m)};
    if (!pick(m, 3))
        items[at] = items[--bounds->count];
}

static void mutate_import(Mutator *m, UnitImport *import)
{
    const UnitImport *other = ANY(m, imports);
    uint32_t choice = pick(m, 6);
    if (choice == 0)
        import->name = other->name;
    else if (choice == 1 && import->type != NO_INDEX)
        import->type = pick(m, m->unit.types.count);
    else if (choice == 2 && import->type != NO_INDEX)
        import->kind = other->kind;
    else if (choice == 3)
        import->owner = other->owner;
    else
        mutate_members(m, import->members, &import->member_count);
}

static void mutate_declaration(Mutator *m, UnitDeclaration *declaration)
{
    UnitCase *item = declaration->case_count ? &declaration->cases[pick(m, declaration->case_count)] : NULL;
    UnitImplementation *listed =
        declaration->implementation_count
            ? &declaration->implementations[pick(m, declaration->implementation_count)]
            : NULL;
    uint32_t choice = pick(m, 8);
    if (choice == 0 && declaration->kind == DECLARATION_ENUM && item)
        *item = declaration->cases[--declaration->case_count];
    else if (choice == 1 && listed)
        *listed = declaration->implementations[--declaration->implementation_count];
    else if (choice == 2 && listed && listed->override_count)
        listed->overrides[pick(m, listed->override_count)].function = pick(m, m->unit.functions.count);
    else if (choice == 3)
        declaration->compare = pick(m, m->unit.functions.count + 1) - 1;
    else if (choice == 4)
        mutate_bounds(m, &declaration->generics.bounds, declaration->generics.count);
    else if (choice == 5 && listed)
        *listed = (UnitImplementation){.type = named_type(m)};
    else if (item)
        mutate_members(m, item->fields, &item->field_count);
}

static void mutate_unit(Mutator *m)
{
    UnitFunction *function = ANY(m, functions);
    UnitUse *use = ANY(m, uses);
    uint32_t choice = pick(m, 16), arguments = use ? m->unit.imports.items[use->import].generics.count : 0;
    if (choice == 0 && m->unit.types.count)
        mutate_type(m, ANY(m, types));
    else if (choice == 1 && m->unit.imports.count)
        mutate_import(m, ANY(m, imports));
    else if (choice == 2 && m->unit.declarations.count)
        mutate_declaration(m, ANY(m, declarations));
    else if (choice == 3 && arguments)
        use->arguments[pick(m, arguments)] = pick(m, m->unit.types.count);
    else if (choice == 4 && function)
        mutate_members(m, function->parameters, &function->parameter_count);
    else if (choice == 5 && function)
        mutate_bounds(m, &function->generics.bounds, function->generics.count);
    else if (choice == 6 && use)
        mutate_bounds(m, &use->bounds, arguments);
    else if (function)
        mutate_code(m, (uint32_t)(function - m->unit.functions.items));
}

/* Bytes */

static void mutate_bytes(Mutator *m, Str bytes, size_t room, Text *out)
{
    uint8_t *copy = arena_new(&m->arena, bytes.size + room);
    memcpy(copy, bytes.bytes, bytes.size);
    size_t size = LLVMFuzzerMutate(copy, bytes.size, bytes.size + room);
    if (size < UNIT_HEADER_SIZE + UNIT_CHECKSUM_SIZE || !pick(m, 32)) {
        text_append(out, copy, size);
        return;
    }
    for (unsigned i = 0; i < 4; i++)
        copy[UNIT_SIZE_AT + i] = (uint8_t)(size >> 8 * i);
    text_append(out, copy, size - UNIT_CHECKSUM_SIZE);
    code_write_fixed64(out, hash_bytes(copy, size - UNIT_CHECKSUM_SIZE, 0));
}

static bool is_sound(Str input)
{
    Program program = {0};
    Text unused = {0};
    Linker *linker = link_new(&program, &(LinkOptions){.libraries = {stdlib_units}});
    while (input.size)
        link_entry(linker, fuzz_next_unit(&input), STR(""));
    bool sound = link_finish(linker, &unused) == LINK_DONE;
    for (uint32_t i = 0; sound && i < program.modules.count; i++) {
        const Module *module = program.modules.items[i];
        sound = module->embedded || verify_unit(&program.arena.allocator, &module->unit, &unused);
    }
    text_free(&unused);
    arena_free(&program.arena);
    return sound;
}

/* Every new refusal joins the corpus, which soon holds little else, and a spoiled unit seldom heals. So most
 * turns of such inputs go to one of the last that were sound. */
static size_t prefer_sound(Mutator *m, uint8_t *data, size_t size, size_t capacity)
{
    static Text recent[64];
    Text *slot = &recent[pick(m, COUNT_OF(recent))];
    if (is_sound((Str){(const char *)data, size})) {
        text_clear(slot);
        text_append(slot, data, size);
    } else if (slot->size && slot->size < capacity && pick(m, 8)) {
        memcpy(data, slot->bytes, size = slot->size);
    }
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (!size || size >= capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    Mutator m = {.state = seed};
    size = prefer_sound(&m, data, size, capacity);
    Str rest = {(const char *)data, size}, chosen;
    for (size_t after = size - 1 - pick(&m, (uint32_t)size);
         chosen = fuzz_next_unit(&rest), rest.size > after;)
        continue;

    Text out = {0}, unused = {0};
    text_append(&out, data, (size_t)(chosen.bytes - (const char *)data));
    if (pick(&m, 5) && unit_read(&m.arena, chosen, false, &m.unit, &unused)) {
        mutate_unit(&m);
        unit_write(&m.arena, &m.unit, &out);
    } else {
        mutate_bytes(&m, chosen, capacity - size < 64 ? capacity - size : 64, &out);
    }
    text_add(&out, rest);
    if (out.size && out.size <= capacity)
        memcpy(data, out.bytes, size = out.size);
    text_free(&out);
    text_free(&unused);
    arena_free(&m.arena);
    return size;
}
