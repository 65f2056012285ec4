/* The verifier: proves that a function's code is well typed and reads no register before writing it.
 * It looks at the function's own unit alone, whose tables unit_read has checked. */
#ifndef LOADER_UNIT_VERIFY_H
#define LOADER_UNIT_VERIFY_H

#include "loader/unit/unit.h"

/* On failure these append the place and the cause to `error`, or nothing when out of memory. */
bool verify_function(const Allocator *allocator, const Unit *unit, uint32_t function, Text *error);
/* Checks every function, with a line for each that fails. */
bool verify_unit(const Allocator *allocator, const Unit *unit, Text *error);

#endif
