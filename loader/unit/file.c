/* What follows from a unit's tables without being stored: its symbols, and whether it is unsafe. */
#include "base/compact.h"
#include "loader/unit/format.h"

static bool unit_add_symbol(Arena *arena, Unit *unit, Str name, SymbolKind kind, uint32_t index)
{
    TableValue *value = table_add(&unit->symbols, arena, name, NULL);
    if (value)
        value->number = index << 2 | kind;
    return value != NULL;
}

static bool unit_derive_symbols(Arena *arena, Unit *unit)
{
    size_t count = (size_t)unit->declarations.count + unit->globals.count + unit->aliases.count;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        count += unit->functions.items[i].kind < FUNCTION_CLOSURE;
    unit->symbols = (Table){0};
    bool ok = table_reserve(&unit->symbols, arena, count);
    for (uint32_t i = 0; ok && i < unit->functions.count; i++)
        if (unit->functions.items[i].kind < FUNCTION_CLOSURE)
            ok = unit_add_symbol(arena, unit, unit->functions.items[i].name, SYMBOL_FUNCTION, i);
    for (uint32_t i = 0; ok && i < unit->declarations.count; i++)
        ok = unit_add_symbol(arena, unit, unit->declarations.items[i].name, SYMBOL_DECLARATION, i);
    for (uint32_t i = 0; ok && i < unit->globals.count; i++)
        ok = unit_add_symbol(arena, unit, unit->globals.items[i].name, SYMBOL_GLOBAL, i);
    for (uint32_t i = 0; ok && i < unit->aliases.count; i++)
        ok = unit_add_symbol(arena, unit, unit->aliases.items[i].name, SYMBOL_ALIAS, i);
    return ok;
}

/* Closures and defaults are no methods, whichever body holds them. */
static UnitDeclaration *unit_method_owner(Unit *unit, uint32_t index)
{
    const UnitFunction *function = &unit->functions.items[index];
    bool method = function->owner != NO_INDEX && function->kind < FUNCTION_CLOSURE;
    return method ? &unit->declarations.items[function->owner] : NULL;
}

static bool unit_derive_methods(Arena *arena, Unit *unit)
{
    for (uint32_t i = 0; i < unit->declarations.count; i++)
        unit->declarations.items[i].method_count = 0;
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        UnitDeclaration *owner = unit_method_owner(unit, i);
        if (owner)
            owner->method_count++;
    }
    for (uint32_t i = 0; i < unit->declarations.count; i++) {
        UnitDeclaration *declaration = &unit->declarations.items[i];
        declaration->methods = ARENA_ARRAY(arena, uint32_t, declaration->method_count);
        declaration->method_count = 0;
        if (!declaration->methods)
            return false;
    }
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        UnitDeclaration *owner = unit_method_owner(unit, i);
        if (owner)
            owner->methods[owner->method_count++] = i;
    }
    return true;
}

bool unit_derive(Arena *arena, Unit *unit)
{
    unit->init = NO_INDEX;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (unit->functions.items[i].kind == FUNCTION_INIT)
            unit->init = i;
    return unit_derive_symbols(arena, unit) && unit_derive_methods(arena, unit);
}

bool unit_is_module_name(Str name)
{
    bool part_is_empty = true;
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.bytes[i];
        if (byte < ' ' || byte == '/' || byte == '\\' || byte == ':' || (byte == '.' && part_is_empty))
            return false;
        part_is_empty = byte == '.';
    }
    return !part_is_empty;
}

bool unit_is_standard(Str name)
{
    return str_starts_with(name, STR("std."));
}

bool unit_is_internal(Str name)
{
    return str_starts_with(name, STR("std.internal."));
}

bool unit_allows_copy(const Unit *unit, const UnitDeclaration *record)
{
    if (!unit_is_standard(unit->name))
        return true;
    const UnitCase *row = &record->cases[0];
    uint32_t hidden = 0;
    for (uint32_t i = 0; i < row->field_count; i++) {
        if (!(row->fields[i].flags & MEMBER_PRIVATE))
            continue;
        if (row->fields[i].fallback == NO_INDEX)
            return false;
        hidden++;
    }
    return hidden < row->field_count;
}

static bool unit_is_raw_module(const Unit *unit, uint32_t module)
{
    return str_equal(unit->modules.items[module].name, STR("std.c"));
}

bool unit_is_unsafe(const Unit *unit)
{
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (unit->functions.items[i].kind == FUNCTION_C)
            return true;
    for (uint32_t i = 0; i < unit->aliases.count; i++)
        if (unit_is_raw_module(unit, unit->aliases.items[i].module))
            return true;
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = &unit->imports.items[i];
        const UnitImport *owner = import->owner == NO_INDEX ? NULL : &unit->imports.items[import->owner];
        if ((import->kind == IMPORT_CALL || import->kind == IMPORT_HOLD) &&
            unit_is_raw_module(unit, owner ? owner->module : import->module) &&
            !(owner && str_equal(owner->name, STR("Missing"))))
            return true;
    }
    return false;
}
