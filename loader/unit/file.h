/* Units to and from bytes, as docs/format.md defines them. */
#ifndef LOADER_UNIT_FILE_H
#define LOADER_UNIT_FILE_H

#include "loader/unit/unit.h"

/* The newest that this runtime reads. It reads every older one too. */
enum { UNIT_FORMAT_VERSION = 2 };

/* Whether the bytes start as a unit does, so that unit_read has the best word on what is wrong with them. */
bool unit_has_magic(Str bytes);

/* Reads a unit and checks its tables, but not its code. `unit` points into `bytes` and `arena`. A `trusted`
 * one, which the build has checked, skips the checksum and the checks. On failure it appends the cause
 * to `error`, without the file's name, or sets `arena->failed`; only that can befall a trusted one. */
bool unit_read(Arena *arena, Str bytes, bool trusted, Unit *unit, Text *error);

/* The module that a unit names, inside `bytes`, without checking the rest; empty if they are no unit's. */
Str unit_peek_name(Str bytes);

/* Appends a unit's bytes to `out`. It works out every hash and the lowest version that holds the unit, and
 * reads no field that is marked as derived. False when out of memory. */
bool unit_write(Arena *scratch, Unit *unit, Text *out);

/* Whether it can name a unit: parts joined by dots, none of them empty or special in a path. */
bool unit_is_module_name(Str name);
/* Whether a module's name is one that only the standard library may have. */
bool unit_is_standard(Str name);
/* Whether only the standard library may import the module. */
bool unit_is_internal(Str name);

static inline bool unit_has_code(const UnitFunction *function)
{
    return function->kind == FUNCTION_PLAIN || function->kind >= FUNCTION_CLOSURE;
}

static inline bool unit_has_main(const Unit *unit)
{
    Symbol symbol;
    return unit_find(unit, STR("main"), &symbol) && symbol.kind == SYMBOL_FUNCTION;
}

/* Whether other modules may copy a record of this unit. The standard library hides handles and unchecked
 * sizes in private fields, so its records must be ones that others can build, with a public field. */
bool unit_allows_copy(const Unit *unit, const UnitDeclaration *record);

/* Whether it declares a C function, or reaches raw memory: it calls, holds or re-exports anything of
 * `std.c`, but for the methods of `c.Missing`. */
bool unit_is_unsafe(const Unit *unit);

#endif
