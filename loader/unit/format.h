/* What the reader, the writer and the checker of units share. docs/format.md defines the bytes. */
#ifndef LOADER_UNIT_FORMAT_H
#define LOADER_UNIT_FORMAT_H

#include "loader/unit/code.h"
#include "loader/unit/file.h"

/* As in PNG, the high bit and the two kinds of line end show when a file was treated as text. */
#define UNIT_MAGIC "\x89LBC\r\n\x1a\n"

enum {
    UNIT_MAGIC_SIZE = 8,
    UNIT_VERSION_AT = 8,
    UNIT_SIZE_AT = 12,
    UNIT_HEADER_SIZE = 16,
    UNIT_TAG_SIZE = 4,
    UNIT_CHECKSUM_SIZE = 8,
};

/* The sections that hold a table, in the order in which they are stored: X(tag, field of Unit, row). A tag
 * that starts with a capital marks a section that a reader must understand. */
#define UNIT_TABLES(X)                   \
    X("MODS", modules, module)           \
    X("TYPE", types, type)               \
    X("IMPT", imports, import)           \
    X("USES", uses, use)                 \
    X("DECL", declarations, declaration) \
    X("FUNC", functions, function)       \
    X("GLOB", globals, global)           \
    X("ALIA", aliases, alias)            \
    X("STRS", strings, string)

/* The sections that follow those, which are decoded only by whoever needs them: X(tag, field of Unit). */
#define UNIT_EXTRAS(X)  \
    X("cfld", c_fields) \
    X("stmp", stamp)    \
    X("mark", marks)

#define UNIT_HEAD_TAG "UNIT"

/* A row's flags. The second means `extern?` in a function, `open` in a type and `var` in a global. */
enum { UNIT_EXPORTED = 1, UNIT_MODIFIED = 2, UNIT_FLAGS = 3 };

/* The version since which generics and uses end with their bounds. */
enum { UNIT_BOUNDS_SINCE = 2 };

/* The lowest version that can hold the tables, given that their indexes are sound. */
uint32_t unit_lowest_version(const Unit *unit);

/* Reads a trusted unit, but of each lazy table only the count; `rows` gets where the rows are. It derives
 * nothing. False when out of memory. */
bool unit_read_but_rows(Arena *arena, Str bytes, Unit *unit, Reader rows[LAZY_TABLE_COUNT]);
/* Decodes one of those rows into zeroed memory. */
void unit_read_row(Arena *arena, const Unit *unit, LazyTable table, Reader *reader, void *row);

/* Fills in Unit.symbols, Unit.init and each declaration's methods, given that the functions' owners exist.
 * False when out of memory. */
bool unit_derive(Arena *arena, Unit *unit);

/* Checks all that the linker, the verifier and the VM take for granted of the tables. It fails as unit_read
 * does. */
bool unit_check(Arena *arena, const Unit *unit, Text *error);

#endif
