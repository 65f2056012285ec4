/* Holds a plug-in to its rights in the modules that the program lends it. */
#ifndef LOADER_ROOTS_LENT_H
#define LOADER_ROOTS_LENT_H

#include "loader/link/link.h"

/* After permit_check, for the attempt that links `plugin`. It adds problems, unless there are some already.
 */
void lent_check(Program *program, Linker *linker, const Scope *plugin);

#endif
