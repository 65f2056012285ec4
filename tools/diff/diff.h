/* `langobjinfo --diff`: which changes between two versions of a library could break a compiled client. */
#ifndef TOOLS_DIFF_DIFF_H
#define TOOLS_DIFF_DIFF_H

#include "platform/roots/roots.h"

typedef struct {
    Roots roots;     /* the version's own, then those where its dependencies are sought */
    RootUnits units; /* which unit_read accepts, each with the module and platform that it names */
} DiffVersion;

typedef VECTOR(Str) DiffLines;

typedef struct {
    Str name;     /* `feed.parse`, or a module's */
    Str was, now; /* signatures; empty where there is none */
    bool breaking;
    DiffLines reasons;
    DiffLines systems; /* where it applies; empty if that is everywhere */
} DiffChange;

typedef VECTOR(DiffChange *) DiffChanges;

/* Appends the changes, module by module. False, with the cause in `error`, if the old version does not link.
 * The arena must never fail. */
bool diff_versions(Arena *arena, DiffVersion *old, DiffVersion *new, DiffChanges *changes, Text *error);

#endif
