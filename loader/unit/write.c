/* Writes a unit's tables as bytes. Each function here mirrors one in read.c. */
#include "base/hash.h"
#include "loader/unit/code.h"
#include "loader/unit/format.h"
#include "loader/unit/signature.h"

typedef struct {
    const Unit *unit;
    Text section; /* held apart until its size is known */
    Text *out;
} Writer;

static void write_number(Writer *w, uint32_t number)
{
    code_write_u64(&w->section, number);
}

/* NO_INDEX wraps round to 0, the shortest number. */
static void write_optional(Writer *w, uint32_t index)
{
    write_number(w, index + 1);
}

static void write_text(Writer *w, Str text)
{
    code_write_u64(&w->section, text.size);
    text_add(&w->section, text);
}

static void write_numbers(Writer *w, const uint32_t *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        write_number(w, numbers[i]);
}

/* How functions, types and globals begin. */
static void write_symbol(Writer *w, Str name, bool exported, bool modified, uint32_t line, uint64_t hash)
{
    write_text(w, name);
    write_number(w, (exported ? UNIT_EXPORTED : 0) | (modified ? UNIT_MODIFIED : 0));
    write_number(w, line);
    if (exported)
        code_write_fixed64(&w->section, hash);
}

static void write_bounds(Writer *w, UnitBounds bounds)
{
    if (w->unit->version < UNIT_BOUNDS_SINCE)
        return;
    write_number(w, bounds.count);
    for (uint32_t i = 0; i < bounds.count; i++) {
        write_number(w, bounds.items[i].position);
        write_number(w, bounds.items[i].type);
    }
}

static void write_generics(Writer *w, const Generics *generics, bool declared)
{
    write_number(w, generics->count);
    if (generics->count)
        write_number(w, generics->ordered);
    for (uint32_t i = 0; declared && i < generics->count; i++)
        write_text(w, generics->names ? generics->names[i] : STR(""));
    if (declared && generics->count)
        write_bounds(w, generics->bounds);
}

static void write_members(Writer *w, const Member *members, uint32_t count, bool declared)
{
    write_number(w, count);
    for (uint32_t i = 0; i < count; i++) {
        write_text(w, members[i].name);
        write_number(w, members[i].type);
        if (declared) {
            write_optional(w, members[i].fallback);
            write_number(w, members[i].flags);
        }
    }
}

static void write_module(Writer *w, const UnitModule *module)
{
    write_text(w, module->name);
    write_number(w, module->line);
    write_number(w, module->direct);
}

static void write_type(Writer *w, const UnitType *type)
{
    write_number(w, type->kind);
    if (type->kind == TYPE_NAMED || type->kind == TYPE_PARAMETER)
        write_number(w, type->index);
    write_number(w, type->count);
    write_numbers(w, type->arguments, type->count);
}

static void write_import(Writer *w, const UnitImport *import)
{
    write_number(w, import->kind);
    if (import->kind == IMPORT_TYPE)
        write_number(w, import->declaration_kind);
    write_optional(w, import->owner);
    if (import->owner == NO_INDEX)
        write_number(w, import->module);
    write_text(w, import->name);
    write_generics(w, &import->generics, false);
    write_members(w, import->members, import->member_count, false);
    write_optional(w, import->type);
    write_number(w, import->line);
    code_write_fixed64(&w->section, import->hash);
}

static void write_use(Writer *w, const UnitUse *use)
{
    write_number(w, use->import);
    write_numbers(w, use->arguments, w->unit->imports.items[use->import].generics.count);
    write_number(w, use->ordered);
    write_number(w, use->line);
    write_bounds(w, use->bounds);
}

static void write_implementation(Writer *w, const UnitImplementation *implementation)
{
    write_number(w, implementation->type);
    write_number(w, implementation->override_count);
    for (uint32_t i = 0; i < implementation->override_count; i++) {
        write_number(w, implementation->overrides[i].import);
        write_number(w, implementation->overrides[i].function);
    }
}

static void write_declaration(Writer *w, const UnitDeclaration *declaration)
{
    write_symbol(w, declaration->name, declaration->exported, declaration->open, declaration->line,
                 declaration->hash);
    write_number(w, declaration->kind);
    write_generics(w, &declaration->generics, true);
    write_number(w, declaration->case_count);
    for (uint32_t i = 0; i < declaration->case_count; i++) {
        write_text(w, declaration->cases[i].name);
        write_members(w, declaration->cases[i].fields, declaration->cases[i].field_count, true);
    }
    write_number(w, declaration->implementation_count);
    for (uint32_t i = 0; i < declaration->implementation_count; i++)
        write_implementation(w, &declaration->implementations[i]);
    write_optional(w, declaration->compare);
}

static void write_function(Writer *w, const UnitFunction *function)
{
    write_symbol(w, function->name, function->exported, function->optional, function->line, function->hash);
    write_number(w, function->kind);
    write_optional(w, function->owner);
    write_generics(w, &function->generics, true);
    write_members(w, function->parameters, function->parameter_count, true);
    write_number(w, function->result);
    if (function->kind == FUNCTION_CLOSURE)
        write_number(w, function->capture_count);
    if (function->kind == FUNCTION_C) {
        write_text(w, function->c_library);
        write_text(w, function->c_signature);
    } else if (unit_has_code(function)) {
        write_text(w, function->code);
        write_text(w, function->lines);
    }
}

static void write_global(Writer *w, const UnitGlobal *global)
{
    write_symbol(w, global->name, global->exported, global->variable, global->line, global->hash);
    write_number(w, global->type);
}

static void write_alias(Writer *w, const UnitAlias *alias)
{
    write_text(w, alias->name);
    write_number(w, alias->module);
    write_number(w, alias->line);
    code_write_fixed64(&w->section, alias->hash);
}

static void write_string(Writer *w, const Str *string)
{
    write_text(w, *string);
}

static void write_section(Writer *w, const char *tag)
{
    text_append(w->out, tag, UNIT_TAG_SIZE);
    code_write_u64(w->out, w->section.size);
    text_add(w->out, text_str(&w->section));
    w->section.size = 0;
}

static void write_sections(Writer *w, const Unit *unit)
{
    write_text(w, unit->name);
    write_text(w, unit->platform);
    write_text(w, unit->source);
    code_write_fixed64(&w->section, unit->interface_hash);
    write_section(w, UNIT_HEAD_TAG);

#define WRITE_TABLE(tag, table, row)                     \
    if (unit->table.count) {                             \
        write_number(w, unit->table.count);              \
        for (uint32_t i = 0; i < unit->table.count; i++) \
            write_##row(w, &unit->table.items[i]);       \
        write_section(w, tag);                           \
    }
    UNIT_TABLES(WRITE_TABLE)
#undef WRITE_TABLE

#define WRITE_EXTRA(tag, field)             \
    if (unit->field.size) {                 \
        text_add(&w->section, unit->field); \
        write_section(w, tag);              \
    }
    UNIT_EXTRAS(WRITE_EXTRA)
#undef WRITE_EXTRA
}

static void write_fixed32_at(char *place, size_t number)
{
    for (unsigned i = 0; i < 4; i++)
        place[i] = (char)(uint8_t)(number >> 8 * i);
}

bool unit_write(Arena *scratch, Unit *unit, Text *out)
{
    if (!unit_derive(scratch, unit) || !signature_hash_unit(scratch, unit))
        return false;
    unit->version = unit_lowest_version(unit);
    size_t start = out->size;
    const char header[UNIT_HEADER_SIZE] = UNIT_MAGIC;
    text_append(out, header, sizeof header);

    Writer w = {unit, {.allocator = scratch->allocator}, out};
    write_sections(&w, unit);
    bool failed = w.section.failed || out->failed;
    text_free(&w.section);
    if (failed)
        return false;

    char *bytes = out->bytes + start;
    size_t size = out->size - start;
    write_fixed32_at(bytes + UNIT_VERSION_AT, unit->version);
    write_fixed32_at(bytes + UNIT_SIZE_AT, size + UNIT_CHECKSUM_SIZE);
    code_write_fixed64(out, hash_bytes(bytes, size, 0));
    return !out->failed;
}
