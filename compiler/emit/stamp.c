/* Writes a unit's stamp, and tells from one whether the unit is out of date. */
#include "compiler/emit/stamp.h"

#include "base/hash.h"
#include "loader/unit/code.h"
#include "loader/unit/file.h"

/* Raise this when a change to the compiler should make old units be compiled again. */
enum { COMPILER_REVISION = 2 };

static uint64_t stamp_hash_source(const Source *source, const CompileOptions *options)
{
    return hash_bytes(source->text.bytes, source->text.size,
                      COMPILER_REVISION * 4 + options->explains * 2 + options->tests);
}

/* Those who implement an interface depend on all its methods; those who build a record, on its having a
 * default for each private field. */
static uint64_t stamp_hash_declaration(const Unit *unit, const UnitDeclaration *declaration)
{
    uint64_t hash = declaration->hash;
    for (uint32_t i = 0; declaration->kind == DECLARATION_INTERFACE && i < declaration->method_count; i++)
        hash += unit->functions.items[declaration->methods[i]].hash;
    for (uint32_t i = 0; declaration->kind == DECLARATION_RECORD && i < declaration->cases[0].field_count;
         i++) {
        const Member *field = &declaration->cases[0].fields[i];
        if ((field->flags & MEMBER_PRIVATE) && field->fallback == NO_INDEX)
            return ~hash;
    }
    return hash;
}

/* Arguments given by position take their meaning from the order, which a signature's hash may ignore. */
static uint64_t stamp_hash_order(const Member *members, uint32_t count, uint64_t hash)
{
    for (uint32_t i = 0; i < count; i++)
        if (!(members[i].flags & MEMBER_PRIVATE))
            hash = hash_bytes(members[i].name.bytes, members[i].name.size, hash);
    return hash;
}

static uint64_t stamp_hash_symbol(const Unit *unit, Str name)
{
    Symbol symbol;
    if (!name.size || !unit_find(unit, name, &symbol))
        return 0;
    if (symbol.kind == SYMBOL_FUNCTION) {
        const UnitFunction *function = &unit->functions.items[symbol.index];
        return stamp_hash_order(function->parameters, function->parameter_count, function->hash);
    }
    if (symbol.kind == SYMBOL_DECLARATION) {
        const UnitDeclaration *declaration = &unit->declarations.items[symbol.index];
        uint64_t own = stamp_hash_declaration(unit, declaration), hash = own;
        for (uint32_t i = 0; i < declaration->case_count; i++)
            hash += stamp_hash_order(declaration->cases[i].fields, declaration->cases[i].field_count, own);
        return hash;
    }
    return symbol.kind == SYMBOL_GLOBAL ? unit->globals.items[symbol.index].hash
                                        : unit->aliases.items[symbol.index].hash;
}

void stamp_start(Compiler *compiler)
{
    code_write_fixed64(&compiler->stamp, stamp_hash_source(&compiler->source, compiler->options));
}

void stamp_mark_unsettled(Compiler *compiler)
{
    for (size_t i = 0; i < sizeof(uint64_t); i++)
        compiler->stamp.bytes[i] = (char)~compiler->stamp.bytes[i];
}

void stamp_note(Compiler *compiler, const Library *library, Str name)
{
    if (!library->unit)
        return;
    code_write_u64(&compiler->stamp, library->name.size);
    text_add(&compiler->stamp, library->name);
    code_write_u64(&compiler->stamp, name.size);
    text_add(&compiler->stamp, name);
    code_write_fixed64(&compiler->stamp, stamp_hash_symbol(library->unit, name));
}

static Str stamp_read_name(Reader *reader)
{
    size_t size = code_read_u32(reader);
    reader->failed |= size > (size_t)(reader->end - reader->at);
    if (reader->failed)
        return STR("");
    reader->at += size;
    return (Str){(const char *)reader->at - size, size};
}

static bool stamp_lists_module(const Unit *unit, Str name)
{
    for (uint32_t i = 1; i < unit->modules.count; i++)
        if (str_equal(unit->modules.items[i].name, name))
            return true;
    return false;
}

static bool stamp_holds(const CompileOptions *options, Arena *arena, const Unit *unit, Reader *stamp,
                        Text *ignored)
{
    Table units = {0};
    while (stamp->at < stamp->end) {
        Str module = stamp_read_name(stamp), name = stamp_read_name(stamp);
        uint64_t hash = code_read_fixed64(stamp);
        if (stamp->failed || !unit_is_module_name(module))
            return false;
        Unit *other = table_get(&units, module);
        if (!other) {
            FoundUnit found = {0};
            other = ARENA_NEW(arena, Unit);
            if (!options->find(options->context, module, &found, ignored) ||
                !unit_read(arena, found.bytes, found.trusted, other, ignored) ||
                !str_equal(other->name, module) || stamp_lists_module(other, unit->name))
                return false;
            table_set(&units, arena, module, other);
        }
        if (stamp_hash_symbol(other, name) != hash)
            return false;
    }
    return true;
}

bool compile_is_current(const CompileOptions *options, const SourceFile *file, Str bytes)
{
    Arena arena = {.allocator = options->allocator};
    Text ignored = {.allocator = options->allocator};
    Source source;
    Unit unit;
    bool current = source_open(&source, &arena, file, 1) &&
                   unit_read(&arena, bytes, false, &unit, &ignored) &&
                   str_equal(unit.platform, options->platform) && str_ends_with(unit.name, options->name) &&
                   (unit.name.size == options->name.size ||
                    unit.name.bytes[unit.name.size - options->name.size - 1] == '.');
    if (current) {
        Reader stamp = code_reader(unit.stamp);
        uint64_t stored = code_read_fixed64(&stamp), hash = stamp_hash_source(&source, options);
        current = (stored == hash || (stored == ~hash && options->warnings == WARNINGS_SILENT)) &&
                  stamp_holds(options, &arena, &unit, &stamp, &ignored);
    }
    text_free(&ignored);
    arena_free(&arena);
    return current;
}
