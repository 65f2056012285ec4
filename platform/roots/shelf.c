/* Finding the units of `std` that a small runtime was packed with. */
#include "base/compact.h"

#include "platform/roots/shelf.h"

#include "platform/roots/packed.h"

enum {
    SHELF_ROW_SIZE = SHELF_ROW_FIELDS * 8,
    SHELF_END_SIZE = SHELF_TRAILER_FIELDS * 8 + SHELF_EDITION_SIZE
};

static uint64_t shelf_field(Str bytes, size_t start, size_t field)
{
    return packed_number(bytes, start + field * 8, 8);
}

static const char *shelf_edition_of(Str bytes)
{
    return bytes.bytes + bytes.size - SHELF_EDITION_SIZE;
}

Str shelf_find(Str runtime)
{
    if (runtime.size < SHELF_END_SIZE || memcmp(shelf_edition_of(runtime), SHELF_MAGIC, 8) != 0)
        return STR("");
    uint64_t size = shelf_field(runtime, runtime.size - SHELF_END_SIZE, SHELF_SIZE);
    return size < SHELF_END_SIZE || size > runtime.size
               ? STR("")
               : str_slice(runtime, runtime.size - (size_t)size, runtime.size);
}

bool shelf_is_ours(Str shelf)
{
    return memcmp(shelf_edition_of(shelf), shelf_edition, SHELF_EDITION_SIZE) == 0;
}

bool shelf_open(Arena *arena, Str shelf, const EmbeddedUnit *tables[2])
{
    size_t end = shelf.size - SHELF_END_SIZE;
    uint64_t count = shelf_field(shelf, end, SHELF_ROW_COUNT);
    if (count > end / SHELF_ROW_SIZE)
        return false;
    end -= (size_t)count * SHELF_ROW_SIZE;
    EmbeddedUnit *next[2];
    for (size_t i = 0; i < 2; i++)
        if (!(tables[i] = next[i] = ARENA_ARRAY(arena, EmbeddedUnit, (size_t)count + 1)))
            return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t row[SHELF_ROW_FIELDS];
        for (size_t field = 0; field < SHELF_ROW_FIELDS; field++)
            if ((row[field] = shelf_field(shelf, end + i * SHELF_ROW_SIZE, field)) >= end)
                return false;
        if (row[SHELF_TABLE] > 1 || row[SHELF_BYTES] + row[SHELF_BYTE_COUNT] > end)
            return false;
        /* The trailer has zeros, so both strings end inside the shelf. */
        const char *name = shelf.bytes + row[SHELF_NAME];
        *next[row[SHELF_TABLE]]++ =
            (EmbeddedUnit){name, name + strlen(name) + 1, (const void *)(shelf.bytes + row[SHELF_BYTES]),
                           (size_t)row[SHELF_BYTE_COUNT], (const void *)(shelf.bytes + row[SHELF_INDEX])};
    }
    return true;
}
