/* Which of the runtime's optional C libraries a program uses. The linker only tells; its caller loads them.
 */
#ifndef LOADER_LINK_OPTIONAL_H
#define LOADER_LINK_OPTIONAL_H

#include "loader/link/link.h"

typedef enum {
#define LIBRARY(id, name) OPTIONAL_##id,
#define NEEDS(id, module, start)
#define MAY_USE(id, module, start)
#include "loader/link/optional.def"
    OPTIONAL_COUNT
} OptionalLibrary;

/* The primitive by which a module asks for one as it runs. */
#define OPTIONAL_ABSENCE "std.internal.optional.absence"

const char *optional_name(OptionalLibrary library);

typedef struct {
    uint32_t askers; /* the parts of `std` that may ask for it as they run */
    /* If the program cannot do without it: the module of `std` that says so, and the name in that, if any. */
    const char *needed_by;
    Str name;
    const Module *user; /* outside `std`, with the line that leads there; NULL if the host asked */
    uint32_t line;
} OptionalUse;

/* Call it once link_bind is true. Of names, it sees only those that the attempt's own modules use. */
void optional_find_uses(const Linker *linker, OptionalUse uses[OPTIONAL_COUNT]);

#endif
