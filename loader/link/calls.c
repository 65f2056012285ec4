/* Searches the call graph breadth first. A call through an interface or a function value has no edge.
 * Instead, whoever makes such a value counts as calling all that it can run. */
#include "base/compact.h"

#include "loader/link/calls.h"

#include "loader/unit/code.h"

typedef enum {
    CALLS_FUNCTION,
    CALLS_GLOBAL,   /* one that is read */
    CALLS_ARGUMENT, /* a row of Unit.types that is a type argument, and so might be decoded */
    CALLS_DECODED,  /* a declaration that might be */
    CALLS_BUILT,    /* a declaration of which a value is made */
    CALLS_CONTENT,  /* a row of Unit.types, in the search for code inside a global */
    CALLS_FIELDS,   /* a declaration, likewise */
} CallsKind;

static void calls_add(Calls *calls, CallsKind kind, Module *module, uint32_t index)
{
    uintptr_t key[] = {(uintptr_t)module, index, kind};
    if (index == NO_INDEX || table_find(&calls->seen, (Str){(const char *)key, sizeof key}))
        return;
    const char *kept = arena_copy(calls->arena, key, sizeof key);
    if (kept && table_add(&calls->seen, calls->arena, (Str){kept, sizeof key}, NULL))
        (void)VECTOR_PUSH(calls->arena, calls->queue,
                          (Callee){module, index, (uint8_t)kind, calls->caller, calls->line});
}

static bool calls_sees_into(const Calls *calls, const Module *module)
{
    return calls->library || !module->embedded;
}

static const Binding *calls_binding(Calls *calls, Module *module, uint32_t import)
{
    const Binding *binding = program_binding(calls->program, module, import);
    calls->arena->failed |= !binding;
    return binding;
}

/* Adds the defaults of the members that an import, which may be NULL, leaves out. */
static void calls_add_defaults(Calls *calls, Module *module, const Member *members, uint32_t count,
                               const UnitImport *import, const Binding *binding)
{
    bool given[LIMIT_FIELDS];
    _Static_assert(LIMIT_FIELDS >= LIMIT_PARAMETERS, "it serves for both");
    memset(given, 0, count);
    for (uint32_t i = 0; import && i < import->member_count; i++)
        given[binding->positions[i]] = true;
    for (uint32_t i = 0; i < count && calls_sees_into(calls, module); i++)
        if (!given[i])
            calls_add(calls, CALLS_FUNCTION, module, members[i].fallback);
}

static void calls_add_call(Calls *calls, Module *module, uint32_t index, const UnitImport *import,
                           const Binding *binding)
{
    const UnitFunction *function = unit_function(&module->unit, index);
    calls_add(calls, CALLS_FUNCTION, module, index);
    calls_add_defaults(calls, module, function->parameters, function->parameter_count, import, binding);
}

void calls_add_use(Calls *calls, Module *module, uint32_t use, uint32_t line)
{
    const UnitUse *row = unit_use(&module->unit, use);
    const UnitImport *import = unit_import(&module->unit, row->import);
    const Binding *binding = calls_binding(calls, module, row->import);
    if (!binding)
        return;
    Module *home = binding->module;
    calls->caller = module;
    calls->line = line;
    if (import->kind == IMPORT_GET_GLOBAL) {
        calls_add(calls, CALLS_GLOBAL, home, binding->index);
        return;
    }
    if (import->kind == IMPORT_CALL || import->kind == IMPORT_HOLD) {
        calls_add_call(calls, home, binding->index, import, binding);
    } else if (import->kind == IMPORT_CONSTRUCT) {
        const UnitCase *built = &home->unit.declarations.items[binding->index].cases[binding->member];
        calls_add_defaults(calls, home, built->fields, built->field_count, import, binding);
        calls_add(calls, CALLS_BUILT, home, binding->index);
    } else if (import->kind == IMPORT_COPY) {
        calls_add(calls, CALLS_BUILT, home, binding->index);
    } else {
        return;
    }
    for (uint32_t i = 0; i < import->generics.count; i++)
        calls_add(calls, CALLS_ARGUMENT, module, row->arguments[i]);
}

void calls_add_symbol(Calls *calls, Module *module, Symbol symbol)
{
    calls->caller = NULL;
    if (symbol.kind == SYMBOL_FUNCTION)
        calls_add_call(calls, module, symbol.index, NULL, NULL);
    else
        calls_add(calls, symbol.kind == SYMBOL_GLOBAL ? CALLS_GLOBAL : CALLS_DECODED, module, symbol.index);
}

/* Code */

static Reader calls_open(const UnitFunction *function)
{
    Reader reader = code_reader(function->code);
    for (uint32_t registers = code_read_u32(&reader); registers && !reader.failed; registers--)
        code_read_u32(&reader);
    return reader;
}

/* Code that is malformed never runs, so the search may stop at a fault. */
static bool calls_read(Reader *reader, Instruction *instruction)
{
    uint32_t list[LIMIT_OPERANDS];
    bool read = reader->at < reader->end && code_read(reader, instruction, list);
    instruction->list = NULL;
    return read;
}

/* Adds what the instructions from `first` to `last` name. */
static void calls_scan(Calls *calls, Module *module, uint32_t index, uint32_t first, uint32_t last)
{
    const UnitFunction *function = unit_function(&module->unit, index);
    Reader reader = calls_open(function);
    LineReader lines = code_lines(function);
    Instruction instruction;
    for (uint32_t at = 0; at <= last && calls_read(&reader, &instruction); at++) {
        uint32_t line = code_next_line(&lines);
        const char *letters = code_operands(instruction.op);
        for (size_t i = 0; at >= first && letters[i]; i++) {
            uint32_t operand = instruction.operands[i];
            if (letters[i] == 'u' && operand < module->unit.uses.count)
                calls_add_use(calls, module, operand, line);
            else if (letters[i] == 'f' && operand < module->unit.functions.count)
                calls_add(calls, CALLS_FUNCTION, module, operand);
        }
    }
}

void calls_enter(Calls *calls, Callee callee)
{
    calls_scan(calls, callee.module, callee.index, 0, UINT32_MAX);
}

/* Types */

/* Adds the parts of a row of Unit.types as its own kind, and the declaration that it names as `named`. */
static void calls_add_parts(Calls *calls, Callee item, CallsKind named)
{
    const UnitType *type = unit_type(&item.module->unit, item.index);
    for (uint32_t i = 0; i < type->count; i++)
        calls_add(calls, (CallsKind)item.kind, item.module, type->arguments[i]);
    const Binding *binding = type->kind == TYPE_NAMED ? calls_binding(calls, item.module, type->index) : NULL;
    if (binding)
        calls_add(calls, named, binding->module, binding->index);
}

/* A decoder builds what any module could: it never fills a private field. */
static void calls_decode(Calls *calls, Module *module, uint32_t index)
{
    const UnitDeclaration *declaration = &module->unit.declarations.items[index];
    for (const UnitCase *row = declaration->cases; row && row < declaration->cases + declaration->case_count;
         row++) {
        bool sealed = false;
        for (uint32_t i = 0; i < row->field_count; i++)
            sealed |= row->fields[i].flags & MEMBER_PRIVATE && row->fields[i].fallback == NO_INDEX;
        if (sealed)
            continue;
        calls_add(calls, CALLS_BUILT, module, index);
        calls_add_defaults(calls, module, row->fields, row->field_count, NULL, NULL);
        for (uint32_t i = 0; i < row->field_count; i++)
            if (!(row->fields[i].flags & MEMBER_PRIVATE))
                calls_add(calls, CALLS_ARGUMENT, module, row->fields[i].type);
    }
}

static void calls_build(Calls *calls, Module *module, const UnitDeclaration *declaration)
{
    calls_add(calls, CALLS_FUNCTION, module, declaration->compare);
    for (uint32_t i = 0; i < declaration->implementation_count; i++)
        for (uint32_t j = 0; j < declaration->implementations[i].override_count; j++)
            calls_add(calls, CALLS_FUNCTION, module, declaration->implementations[i].overrides[j].function);
}

/* Globals */

/* Whether a value of the type may have inside it a function, or something with methods for an interface. */
static bool calls_holds_code(Calls *calls, Module *module, uint32_t type)
{
    Arena arena = {.allocator = calls->arena->allocator};
    Calls search = {.program = calls->program, .arena = &arena};
    bool holds = false;
    calls_add(&search, CALLS_CONTENT, module, type);
    while (!holds && search.next < search.queue.count) {
        Callee item = search.queue.items[search.next++];
        if (item.kind == CALLS_CONTENT) {
            holds = unit_type(&item.module->unit, item.index)->kind == TYPE_FUNCTION;
            calls_add_parts(&search, item, CALLS_FIELDS);
            continue;
        }
        const UnitDeclaration *declaration = &item.module->unit.declarations.items[item.index];
        holds = declaration->kind == DECLARATION_INTERFACE ||
                (declaration->implementation_count && !item.module->embedded);
        for (uint32_t i = 0; i < declaration->case_count && !item.module->embedded; i++)
            for (uint32_t j = 0; j < declaration->cases[i].field_count; j++)
                calls_add(&search, CALLS_CONTENT, item.module, declaration->cases[i].fields[j].type);
    }
    calls->arena->failed |= arena.failed;
    arena_free(&arena);
    return holds;
}

/* Reading `let read = fs.read_text` is holding that function. What is assigned later counts as given. */
static void calls_read_global(Calls *calls, Module *module, uint32_t global)
{
    const Unit *unit = &module->unit;
    if (unit->init == NO_INDEX || !calls_holds_code(calls, module, unit->globals.items[global].type))
        return;
    /* An initialiser computes a value and stores it. The globals of one pattern, which are on one line,
     * share. */
    Reader reader = calls_open(unit_function(unit, unit->init));
    Instruction instruction;
    for (uint32_t at = 0, first = 0; calls_read(&reader, &instruction); at++) {
        if (instruction.op != OP_INIT_GLOBAL || instruction.operands[0] >= unit->globals.count)
            continue;
        if (instruction.operands[0] == global) {
            calls_scan(calls, module, unit->init, first, at);
            return;
        }
        if (unit->globals.items[instruction.operands[0]].line != unit->globals.items[global].line)
            first = at + 1;
    }
}

bool calls_next(Calls *calls, Callee *callee)
{
    while (calls->next < calls->queue.count && !calls->arena->failed) {
        Callee item = calls->queue.items[calls->next++];
        if (item.kind == CALLS_FUNCTION) {
            *callee = item;
            return true;
        }
        calls->caller = item.caller;
        calls->line = item.line;
        if (!calls_sees_into(calls, item.module))
            continue;
        if (item.kind == CALLS_GLOBAL)
            calls_read_global(calls, item.module, item.index);
        else if (item.kind == CALLS_ARGUMENT)
            calls_add_parts(calls, item, CALLS_DECODED);
        else if (item.kind == CALLS_DECODED)
            calls_decode(calls, item.module, item.index);
        else
            calls_build(calls, item.module, &item.module->unit.declarations.items[item.index]);
    }
    return false;
}
