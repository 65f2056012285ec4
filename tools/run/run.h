/* Links and runs a program, for langrun, `lang run`, `lang test` and packed executables. */
#ifndef TOOLS_RUN_RUN_H
#define TOOLS_RUN_RUN_H

#include "host/tool.h"
#include "loader/link/scope.h"

/* Exit statuses. */
enum { RUN_FAILED = 1, RUN_USAGE = 2, RUN_REFUSED = 125 };

/* A unit that is in memory, and outlives the run. */
typedef struct {
    const char *origin; /* names it in messages */
    Str bytes;
} RunUnit;

/* Takes part in a run. It may be the first field of something larger, and its last two functions may be NULL.
 */
typedef struct RunWatcher RunWatcher;
struct RunWatcher {
    /* Once the program is linked, and before any of it runs. False ends the run. */
    bool (*linked)(RunWatcher *watcher, LangVm *host);
    /* For a spent budget, a call of a host function, and a failure once that has been reported. */
    void (*event)(RunWatcher *watcher, LangVm *host, LangHandle call, LangEvent event);
    /* After the last test. */
    void (*finished)(RunWatcher *watcher);
};

/* Zero means the default everywhere. */
typedef struct {
    const char *command; /* starts each message: `langrun` */

    /* Modules are sought in this order. */
    const RunUnit *units; /* for this system; the first is the entry, unless `main` says otherwise */
    size_t unit_count;
    const char *program;      /* a unit, an archive, a packed executable or a folder; NULL if none */
    const char *const *roots; /* -L */
    size_t root_count;
    bool packed;  /* `program` is this executable: LANGRUN_PATH is ignored, and bare runtimes are refused */
    uint64_t tie; /* then, as for roots_open_self */
    const Scope *project; /* a build's, which outlives the run: the program takes its name and its packages */

    const char *main; /* the entry module */
    const char *const *arguments;
    size_t argument_count;

    bool check;           /* links, and runs nothing */
    const char *platform; /* with `check`: the system to link as */
    bool trace_link, safe, no_jit;
    Rights denied; /* what --may leaves out */
    uint64_t max_heap;
    bool profile;       /* reports the time by function on standard error */
    const char *folded; /* a file for the time by stack */
    bool budgeted;      /* the command will set budgets, so compiled code must count its steps */
    RunWatcher *watcher;
} RunOptions;

/* Takes the value of --may. If it is not a list of rights, `*unknown` is the word at fault. */
static inline bool run_limit(RunOptions *options, const char *value, Str *unknown)
{
    Rights may;
    bool known = rights_parse(str_from(value), &may, unknown);
    options->denied = RIGHTS_ALL & ~rights_allowed(may);
    return known;
}

/* Runs `main`, reports any failure on standard error, and ends the process with the exit status. */
int run_program(const RunOptions *options);

/* Only links the program, for a command that runs calls of its own until the process ends. It does so once.
 * NULL after reporting a failure. */
LangVm *run_open(const RunOptions *options);

/* Told of each test once it has run. `failure` is its error and trace, or NULL if it passed. */
typedef void RunTestReport(void *context, Str name, uint32_t line, const char *failure);

/* Initialises the entry module, then runs in order its tests whose names contain `filter` (NULL for all).
 * Returns 0 if they ran, passing or not; else it has reported why not, and returns an exit status. */
int run_tests(const RunOptions *options, const char *filter, RunTestReport *report, void *context);

#endif
