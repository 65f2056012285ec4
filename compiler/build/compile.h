/* The compiler: source text in, a unit's bytes out. It makes no system call and keeps no global state. */
#ifndef COMPILER_BUILD_COMPILE_H
#define COMPILER_BUILD_COMPILE_H

#include "loader/link/scope.h"
#include "loader/unit/unit.h"

typedef struct {
    Str path; /* for messages only */
    Str text; /* as it was saved */
} SourceFile;

/* A compiled module that the source needs. Its bytes must last until the compiler returns. */
typedef struct {
    Str bytes;
    Str origin;            /* the file that it came from, for messages */
    bool trusted;          /* embedded in this program, so its checks can be skipped */
    bool varies;           /* the module has platform variants, of which this is one */
    Scope *scope;          /* that it is in; NULL as for CompileOptions.scope, and in `std` */
    const uint32_t *index; /* EmbeddedUnit.index, or NULL */
} FoundUnit;

/* As unit_read. With an index it decodes no row, so reach those through the accessors of loader/unit/unit.h.
 */
bool compile_read_unit(Arena *arena, const FoundUnit *found, Unit *unit, Text *error);

/* Whether warnings join the messages, and under which word. They never stop a unit from being made. */
typedef enum { WARNINGS_SILENT, WARNINGS_SHOWN, WARNINGS_AS_ERRORS } WarningMode;

typedef struct {
    /* Must not return NULL: when memory runs out, it ends the program. */
    Allocator allocator;
    /* Optional, and left empty. Modules that share one use the same pages, which freeing would hand back to
     * the system only to fault them in again. */
    Arena *scratch;
    /* Finds a module, `std` ones included; any one of its variants will do. If there is none it returns
     * false, and may append a better reason than "not found" to `reason`. */
    bool (*find)(void *context, Str module, FoundUnit *found, Text *reason);
    void *context;
    /* The module's, if it may import packages; else NULL. `find` is given names as this scope has them. */
    Scope *scope;
    /* Optional. By the path in an `import`: the name that it stands for, which no source need be able to
     * write. */
    const Table *aliases;

    Str name;      /* the file's name up to its first dot: `feed`. Empty accepts any `module` line. */
    Str platform;  /* the variant's tag, or empty */
    bool tests;    /* compile the `test` blocks too */
    bool explains; /* a failed `assert` gives its source and its operands */
    bool unmarked; /* leave out what a debugger needs: see loader/unit/marks.h */
    bool standard; /* it is part of the standard library: see docs/std-internals.md */
    WarningMode warnings;
} CompileOptions;

/* Compiles one module, which is one file unless it is `standard`. On success it appends the unit to `unit`,
 * and any warnings to `messages`. Otherwise it appends the errors there, each with its source line and a
 * caret. */
bool compile_module(const CompileOptions *options, const SourceFile *files, uint32_t file_count, Text *unit,
                    Text *messages);

/* Whether `unit` was compiled from this text, and all that it uses of other modules is as it was then.
 * Unless warnings are silent, compiling again must also be sure to give none. */
bool compile_is_current(const CompileOptions *options, const SourceFile *file, Str unit);

/* The last part of a dotted name: `feed` for `net.feed`. */
Str compile_short_name(Str name);

#endif
