/* Where an optional library's functions come from. A runtime has one of shared.c, held.c and
 * platform/ffi/prelinked.c. */
#ifndef PLATFORM_OPTIONAL_SOURCE_H
#define PLATFORM_OPTIONAL_SOURCE_H

#include "loader/link/optional.h"
#include "platform/ffi/library.h"

/* Stores at `table` the address of each function in `names`, which are those of the library's .def file, each
 * with a NUL, and then an empty one. On failure it appends a clause to `cause`. */
bool optional_fill(OptionalLibrary library, const char *names, void *table, Text *cause);

/* Stores one address, and returns the place of the next. */
static inline void *optional_store(void *table, CAddress *address)
{
    return (char *)memcpy(table, &address, sizeof address) + sizeof address;
}

#endif
