/* The small runtime, and the shelf: those units of `std` that `lang pack` puts between such a runtime and its
 * program. They are part of the runtime, and are trusted as it is. docs/shipping.md gives the bytes. */
#ifndef PLATFORM_ROOTS_SHELF_H
#define PLATFORM_ROOTS_SHELF_H

#include "base/memory.h"
#include "loader/unit/embedded.h"

/* `langrun` holds this, and then a gzipped copy of itself that has no `std` and no optional library.
 * Elsewhere it is empty. */
#define SHELF_RUNTIME_MARK "Lang runtime 7f3a9c1e, small: "
extern const char shelf_runtime[];

/* Only a runtime from `lang pack --static` holds this, in a message. */
#define SHELF_PRELINKED "it was not linked into this static executable"

/* A shelf ends with the edition: SHELF_MAGIC, then a checksum of all of `std`. Builds that have one edition
 * have the same units, so `lang pack` can shelve its own for any of them. */
#define SHELF_MAGIC "LANGSTD1"
enum { SHELF_EDITION_SIZE = 32 };
extern const char shelf_edition[SHELF_EDITION_SIZE];

/* Before that come a row for each unit, and the trailer. Their fields are 8 bytes and little-endian, and
 * places count from the shelf's start. A unit's platform follows the NUL of its name. Its table is 0
 * if it is portable, and 1 if it is the platform layer's. */
enum { SHELF_TABLE, SHELF_NAME, SHELF_INDEX, SHELF_BYTES, SHELF_BYTE_COUNT, SHELF_ROW_FIELDS };
enum { SHELF_ROW_COUNT, SHELF_SIZE, SHELF_TRAILER_FIELDS };

/* The shelf, of any edition, that a runtime ends with; empty if it has none. */
Str shelf_find(Str runtime);
bool shelf_is_ours(Str shelf);
/* Makes the two tables of LinkOptions, which point into one of our shelves. False if that is damaged, or when
 * out of memory. */
bool shelf_open(Arena *arena, Str shelf, const EmbeddedUnit *tables[2]);

#endif
