/* The standard library as the runtime holds it: units compiled by the build, and their C primitives. */
#ifndef LOADER_UNIT_EMBEDDED_H
#define LOADER_UNIT_EMBEDDED_H

#include "vm/native.h"

/* Tables of these end with a zeroed row. */
typedef struct {
    const char *name;     /* `std.dirs` */
    const char *platform; /* `win32`, or empty */
    const unsigned char *bytes;
    size_t size;
    const uint32_t *index; /* see loader/unit/lazy.h; without one, the unit is read at once */
} EmbeddedUnit;

/* The portable modules, generated from the sources in stdlib/. */
extern const EmbeddedUnit stdlib_units[];
/* The modules that need an operating system, with all their variants, generated from those in platform/. */
extern const EmbeddedUnit platform_units[];

/* A portable module's primitive, by its full name; NULL if there is none. */
NativeFunction *stdlib_find_native(Str name);

#endif
