/* A unit that the build compiles into the runtime. */
#ifndef LOADER_UNIT_EMBEDDED_H
#define LOADER_UNIT_EMBEDDED_H

#include "base/text.h"

/* Tables of these end with a zeroed row. */
typedef struct {
    const char *name;     /* `std.dirs` */
    const char *platform; /* `win32`, or empty */
    const unsigned char *bytes;
    size_t size;
    const uint32_t *index; /* see loader/unit/lazy.h; without one, the unit is read at once */
} EmbeddedUnit;

/* The build generates these from the Lang sources in stdlib/ and platform/, with all their variants. Whoever
 * makes a linker hands them to it. */
extern const EmbeddedUnit stdlib_units[], platform_units[];

#endif
