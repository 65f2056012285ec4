/* What `langobjinfo` shows of a unit: for people, as JSON, and as instructions. */
#ifndef LOADER_UNIT_LISTING_H
#define LOADER_UNIT_LISTING_H

#include "loader/unit/unit.h"

/* Each takes a unit from unit_read and appends to `out`, which says whether memory ran out. */
void listing_heading(const Unit *unit, Text *out);
void listing_tables(const Unit *unit, Text *out);
/* One object, with the disassembly if `code` is set. docs/langobjinfo.md lists its keys. */
void listing_json(const Unit *unit, bool code, Text *out);
void listing_code(const Unit *unit, Text *out);

/* Appends text as a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void listing_json_string(Str text, Text *out);

#endif
