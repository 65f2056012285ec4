/* `langobjinfo --diff`: which changes between two versions of a library could break a compiled client. */
#ifndef TOOLS_DIFF_DIFF_H
#define TOOLS_DIFF_DIFF_H

#include "platform/roots/roots.h"

typedef struct {
    Roots roots;     /* the version's own, then those where its dependencies are sought */
    RootUnits units; /* which unit_read accepts */
    Packages packages;
    bool is_package; /* diff_versions sets it, and then keeps only the units that it exports */
} DiffVersion;

typedef VECTOR(Str) DiffLines;

/* In order of gravity. */
typedef enum {
    DIFF_COMPATIBLE,
    DIFF_CONDITIONAL, /* a client links unless its own program or host is as the reasons say */
    DIFF_BREAKING,
} DiffVerdict;

typedef struct {
    Str name;     /* `feed.parse`, or a module's */
    Str was, now; /* signatures; empty where there is none */
    DiffVerdict verdict;
    DiffLines reasons;
    DiffLines sources; /* what it would do to a client's source, unless it is breaking */
    DiffLines systems; /* where it applies; empty if that is everywhere */
} DiffChange;

typedef VECTOR(DiffChange *) DiffChanges;

/* Appends the changes, module by module. False, with the cause in `error`, if the old version does not link.
 * The arena must never fail. */
bool diff_versions(Arena *arena, DiffVersion *old, DiffVersion *new, DiffChanges *changes, Text *error);

#endif
