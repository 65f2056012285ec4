/* Compiles sources, after the sources that they import, as far as those are out of date. It reads, writes and
 * reports every failure through a Workspace. */
#ifndef COMPILER_BUILD_BUILD_H
#define COMPILER_BUILD_BUILD_H

#include "compiler/build/catalog.h"
#include "compiler/build/compile.h"
#include "loader/roots/packages.h"

typedef struct {
    const Workspace *workspace;
    const char *command; /* starts each message */
    const char *const *includes;
    size_t include_count;
    const Plan *plan; /* of the project that holds the sources, or NULL; it must outlast the build */
    Root *program;    /* NULL, or a compiled program that the sources are added to: they have its packages */
    const char *output;   /* for the one source that is named; NULL to write beside it */
    bool named_only;      /* -c: always compile the named sources, and take all else from units */
    bool in_memory;       /* write nothing */
    bool best_effort;     /* a unit that cannot be written is only kept in memory */
    bool tests;           /* compile the `test` blocks of the named sources */
    WarningMode warnings; /* as errors, they fail the build, and no unit is written after the first */
} BuildOptions;

typedef struct {
    Str platform;
    Str source_path; /* empty if there is only a unit */
    Str source;
    Str unit_path;
    Str unit;
    uint64_t interface_hash;
    bool named;   /* on the command line */
    bool changed; /* compiled just now */
} BuildVariant;

typedef enum { BUILD_NEW, BUILD_WAITING, BUILD_DONE, BUILD_FAILED } BuildState;

typedef struct BuildModule BuildModule;
struct BuildModule {
    Str name;
    Scope *scope;
    /* The root of the named source that led to it, or that of its project or package: empty, or ending with a
     * separator. */
    Str home;
    bool renamed; /* its file is in `tests/` and has the name of another module, so it is `tests.NAME` */
    Str problem;  /* why it cannot be imported, to be told at each import; then it has no variants */
    VECTOR(BuildVariant) variants;
    VECTOR(Str) imports;
    BuildState state;
    uint32_t next_import;
    BuildModule *importer; /* while it is waiting */
};

typedef struct {
    Str folder;               /* ends with a separator */
    WorkspaceArchive archive; /* instead, if it has a root */
} BuildRoot;

/* Start one as `(Build){.options = options}`, and do not move it. Its paths end with a NUL. */
typedef struct {
    BuildOptions options;
    Arena arena;
    Arena scratch; /* the compiler's */
    Catalog catalog;
    VECTOR(BuildRoot) roots; /* one for each -I */
    Table modules;           /* by home and name */
    VECTOR(BuildModule *) named;
    VECTOR(BuildModule *) finished; /* each after those that it imports */
    BuildModule *current;           /* being compiled */
    bool refused;                   /* a warning has been reported as an error */

    Packages packages;
    bool in_project;
    Str project;   /* its folder, as BuildModule.home */
    Table planned; /* the plan's blocks, by `NAME-MAJOR` */
    VECTOR(WorkspaceArchive) opened;
    Table test_homes; /* what build_is_in_tests has said */
} Build;

/* Opens the archives and the packages. The next two call it, and all three may be called again. */
bool build_open(Build *build);
bool build_run(Build *build, const char *const *paths, size_t count);
/* The same for one module of the project, by name. It is added to Build.named too. */
bool build_run_module(Build *build, Str name);
/* Opens every package, and compiles all that those which are sources export. */
bool build_run_packages(Build *build);
/* Appends the modules that a package's folder exports and has sources for. */
bool build_list_exports(Build *build, Root *folder, Str package, RootPaths *modules);
void build_free(Build *build);

#endif
