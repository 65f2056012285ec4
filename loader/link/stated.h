/* The rights that the standard library's names need, as stated.def states them, and which of them a
 * unit uses. */
#ifndef LOADER_LINK_STATED_H
#define LOADER_LINK_STATED_H

#include "loader/link/rights.h"
#include "loader/unit/unit.h"

/* Beside a stated right: it is for the program's own arguments, standard input or exit status. A package or a
 * plug-in needs the right, but the limit on a whole program does not apply. */
enum { RIGHT_OWN = RIGHTS_ALL + 1 };

/* Finds the row of `owner.name`, or of `name` if `owner` is empty. False if there is none. */
bool stated_find(Str module, Str owner, Str name, Rights *rights);
/* Whether any name of the module needs a right. */
bool stated_needs_any(Str module);
/* What calling, holding or reading it needs, whether or not it has a row. */
Rights stated_for_use(Str module, Str owner, Str name);
/* What re-exporting a function, a global or a type needs. */
Rights stated_for_alias(Str module, Str name);

/* Something in a unit's tables that needs a right. */
typedef struct {
    Rights rights; /* perhaps with RIGHT_OWN */
    uint32_t line;
    const char *verb; /* `calls` */
    Str module, owner, name;
} StatedUse;

/* Steps through them. Code reaches nothing but through those tables, so a unit cannot hide one. `*cursor`
 * starts as 0. A name that comes by way of another module's re-export counts in that module. */
bool stated_next_use(const Unit *unit, uint32_t *cursor, StatedUse *use);
/* Appends `std.fs.read_text`. */
void stated_write_name(const StatedUse *use, Text *out);

#endif
