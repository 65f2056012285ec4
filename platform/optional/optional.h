/* The C libraries of loader/link/optional.def, as the primitives that use them see them. Those call a library
 * through a table of its functions, which is filled before any of them is handed to a VM. A process loads a
 * library once and keeps it, so the table serves any thread and outlives any VM. */
#ifndef PLATFORM_OPTIONAL_OPTIONAL_H
#define PLATFORM_OPTIONAL_OPTIONAL_H

#include "loader/link/optional.h"
#include "vm/native.h"

/* A member of such a table, for a row of the library's .def file. */
#define OPTIONAL_POINTER(name) __typeof__(name) *(name);

/* What a library's folder supplies. */
typedef struct {
    void *functions;              /* the table */
    bool (*start)(void);          /* runs once, when that is filled; may be NULL */
    const Native *const *natives; /* tables, then NULL */
} OptionalPart;

extern const OptionalPart libarchive_part, libcurl_part, libsodium_part, libutf8proc_part;

/* Any thread may call these. */

/* On failure it appends a clause to `cause`: `libcurl.so.4 is not installed`. */
bool optional_load(OptionalLibrary library, Text *cause);
/* Loads the library that a primitive uses. NULL if there is no such primitive, or that fails. */
NativeFunction *optional_find_native(Str name);

#endif
