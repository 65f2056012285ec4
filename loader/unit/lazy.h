/* Embedded units, opened without being read. A program uses a small part of the standard library, so the
 * rows of the large tables are decoded only when they are asked for, through an index that the build makes.
 */
#ifndef LOADER_UNIT_LAZY_H
#define LOADER_UNIT_LAZY_H

#include "base/lock.h"
#include "loader/unit/unit.h"

typedef VECTOR(uint32_t) UnitIndex;

/* Appends the index of a sound unit. It is the same on every host. False when out of memory. */
bool unit_lazy_index(Arena *arena, Str bytes, UnitIndex *index);

/* As a trusted unit_read, but the imports, uses and functions have no `items`, and there is no
 * Unit.symbols: only the accessors of loader/unit/unit.h reach them, which take `lock`. False when out of
 * memory. */
bool unit_lazy_open(Arena *arena, const Lock *lock, Str bytes, const uint32_t *index, Unit *unit);

/* The name of a function of any unit, which a search can ask for without decoding the row. */
Str unit_function_name(const Unit *unit, uint32_t index);

#endif
