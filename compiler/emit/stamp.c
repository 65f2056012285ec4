/* Writes a unit's stamp, and tells from one whether the unit is out of date. */
#include "compiler/emit/stamp.h"

#include "base/hash.h"
#include "loader/unit/file.h"
#include "loader/unit/notes.h"
#include "loader/unit/signature.h"

/* Raise this when a change to the compiler should make old units be compiled again. */
enum { COMPILER_REVISION = 4 };

static uint64_t stamp_hash_source(const Source *source, const CompileOptions *options)
{
    return hash_bytes(source->text.bytes, source->text.size,
                      COMPILER_REVISION * 4 + options->explains * 2 + options->tests);
}

/* Those who implement an interface depend on all its methods, and on their order. */
static uint64_t stamp_hash_declaration(const Unit *unit, const UnitDeclaration *declaration)
{
    uint64_t hash = declaration->hash;
    for (uint32_t i = 0; declaration->kind == DECLARATION_INTERFACE && i < declaration->method_count; i++) {
        const UnitFunction *method = unit_function(unit, declaration->methods[i]);
        hash = hash_bytes(method->name.bytes, method->name.size, hash ^ method->hash);
    }
    return hash;
}

/* Whether `Type.name` is a field. A private one is in no signature, but still hides a default. */
static bool stamp_is_field(const Unit *unit, Str name)
{
    Str field = compile_short_name(name);
    Symbol owner;
    if (field.size == name.size || !unit_find(unit, str_slice(name, 0, name.size - field.size - 1), &owner) ||
        owner.kind != SYMBOL_DECLARATION || unit->declarations.items[owner.index].kind != DECLARATION_RECORD)
        return false;
    const UnitCase *record = unit->declarations.items[owner.index].cases;
    for (uint32_t i = 0; i < record->field_count; i++)
        if (str_equal(record->fields[i].name, field))
            return true;
    return false;
}

uint64_t stamp_hash_symbol(const Unit *unit, Str name)
{
    if (str_equal(name, STR(STAMP_RE_EXPORTS))) {
        uint64_t hash = 0;
        for (uint32_t i = 0; i < unit->aliases.count; i++)
            hash += unit->aliases.items[i].hash;
        return hash;
    }
    Symbol symbol;
    if (!unit_find(unit, name, &symbol))
        return stamp_is_field(unit, name);
    SymbolInfo info = signature_info(unit, symbol);
    if (!info.exported)
        return 1;
    return symbol.kind == SYMBOL_DECLARATION
               ? stamp_hash_declaration(unit, &unit->declarations.items[symbol.index])
               : info.hash;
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
    if (library->unit)
        notes_write(&compiler->stamp,
                    (StampNote){library->name, name, stamp_hash_symbol(library->unit, name)});
}

void stamp_note_once(Compiler *compiler, Library *library, Str name)
{
    /* A row without an entity reads as absent to all else. */
    if (table_find(&library->entities, name))
        return;
    table_add(&library->entities, compiler->arena, str_copy(compiler->arena, name), NULL);
    stamp_note(compiler, library, name);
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
    for (StampNote note; notes_next(stamp, &note);) {
        Str module = note.module;
        if (!unit_is_module_name(module))
            return false;
        Unit *other = table_get(&units, module);
        if (!other) {
            FoundUnit found = {0};
            other = ARENA_NEW(arena, Unit);
            if (!options->find(options->context, module, &found, ignored) ||
                !compile_read_unit(arena, &found, other, ignored) || !str_equal(other->name, module) ||
                stamp_lists_module(other, unit->name))
                return false;
            table_set(&units, arena, module, other);
        }
        if (stamp_hash_symbol(other, note.name) != note.hash)
            return false;
    }
    return !stamp->failed;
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
