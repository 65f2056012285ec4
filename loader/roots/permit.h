/* Holds the modules of a link to their rights, as docs/rights.md describes. */
#ifndef LOADER_ROOTS_PERMIT_H
#define LOADER_ROOTS_PERMIT_H

#include "loader/link/link.h"

/* Adds a problem for each thing that the attempt's modules reach and may not. Call it after the last request,
 * and before any C library is loaded. It costs nothing for a program with no packages, plug-ins or limit. */
void permit_check(Program *program, Linker *linker);
/* The same without linking, for units of the program's scope. False if it has appended problems, as
 * link_finish would. The arena must never fail. */
bool permit_check_units(Arena *arena, Scope *program, const Unit *units, size_t count, Text *problems);
/* Appends the rest of a refusal, after what a plug-in does: the rights that this needs, and those that it
 * has. */
void permit_write_lack(const Scope *plugin, Rights missing, Text *out);

#endif
