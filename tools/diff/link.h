/* Links both versions of a library for diff.c, as one system would. */
#ifndef TOOLS_DIFF_LINK_H
#define TOOLS_DIFF_LINK_H

#include "loader/link/state.h"
#include "tools/diff/diff.h"

/* A version, as one system links it. Its attempt is never finished, so its problems can be read. */
typedef struct {
    DiffVersion *version;
    Table units; /* the version's variant for this system, by module */
    Program program;
    Linker *linker;
} Side;

typedef struct {
    Arena *arena;
    Str system;
    Side old, new;
    VECTOR(Module *) importers; /* every module that either side reaches */
    DiffChanges candidates;     /* a probe's lines count through these, from 1 */
    Table probes;               /* by name */
} Diff;

/* Loads and binds both sides. A dependency that is not found is replaced by a stand-in. */
void diff_link(Diff *diff);
/* Answers the requests of a side's linker. */
void diff_serve(Diff *diff, Side *side);
bool diff_is_stand_in(const Module *module);

#endif
