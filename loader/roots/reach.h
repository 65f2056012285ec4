/* What some modules import, at any depth, in every variant for every system. Linking sees only this system's
 * variants, but the rights of a package must not depend on where it is first run. */
#ifndef LOADER_ROOTS_REACH_H
#define LOADER_ROOTS_REACH_H

#include "loader/link/link.h"

typedef struct ReachModule ReachModule;

typedef struct {
    ReachModule *target;
    /* The importer's scope, or for a plug-in the one that lends it the module; and the need that this
     * follows, if it leads to a package. */
    const Scope *through;
    const ScopeNeed *need;
    bool for_types; /* by a full name, which follows no need */
} ReachImport;

/* A module outside `std`. */
struct ReachModule {
    Scope *scope;
    Str name;
    uint32_t number;               /* its position in Reach.modules */
    VECTOR(const Unit *) variants; /* none if it is not at hand */
    Str fault;                     /* why one of them cannot be read; else empty */
    VECTOR(ReachImport) imports;
    bool imported;
};

/* Start one zeroed but for its first three fields. Running out of memory fails the arena. */
typedef struct {
    Arena *arena;
    const Linker *linker; /* NULL, or one whose modules need not be read again */
    bool given_program;   /* the program's own modules are only those that are added or linked */
    VECTOR(ReachModule *) modules;
    Table known;
    uint64_t steps;
} Reach;

/* Finds or adds a module. `unit` is NULL, or stands in for the root's variant of its platform. */
ReachModule *reach_add(Reach *reach, Scope *scope, Str name, const Unit *unit);
/* Reads the modules and all that they import, opening packages. Call it once. False when out of memory or
 * past LIMIT_UNITS or LIMIT_STEPS. */
bool reach_explore(Reach *reach);

#endif
