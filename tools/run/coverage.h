/* `lang test --coverage`: how often each line's statements have run, added up over the programs. */
#ifndef TOOLS_RUN_COVERAGE_H
#define TOOLS_RUN_COVERAGE_H

#include "host/probe.h"
#include "tools/run/run.h"

typedef struct {
    RunWatcher watcher; /* for each run; first, so that its functions can find the rest */
    Arena *arena;       /* which never fails */
    const HostProbe *probe;
    Table files; /* by real path */
    VECTOR(struct CoveredFile *) order;
} LineCoverage;

void coverage_start(LineCoverage *coverage, Arena *arena);
/* Whether a run has linked this source. */
bool coverage_has(const LineCoverage *coverage, const char *path);
/* Adds a source that none has, so that its lines count as missed. */
void coverage_add_unit(LineCoverage *coverage, Str path, Str unit);

/* Both append. The first gives a line for each source and a total, and the second lcov's tracefile. */
void coverage_write_table(const LineCoverage *coverage, Text *out);
void coverage_write_lcov(const LineCoverage *coverage, Text *out);

#endif
