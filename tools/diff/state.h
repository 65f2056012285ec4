/* What the parts of `--diff` share: link.c links both versions as one system would, exports.c probes what
 * they offer, needs.c compares what they ask for, source.c foresees what recompiling would meet, and diff.c
 * gathers the verdicts. */
#ifndef TOOLS_DIFF_STATE_H
#define TOOLS_DIFF_STATE_H

#include "loader/link/link.h"
#include "tools/diff/diff.h"

/* A version, as one system links it. Its attempt is never finished, so its problems can be read. */
typedef struct {
    DiffVersion *version;
    Table units; /* the version's variant for this system, by module */
    Program program;
    Linker *linker;
} Side;

typedef struct {
    Arena *arena; /* never fails */
    Str system;
    Side old, new;
    VECTOR(Module *) importers; /* every module that either side reaches */
    DiffChanges candidates;     /* a probe's lines count through these, from 1 */
    Table probes;               /* by name */
    Table reached;              /* the types of dependencies that have been compared, by full name */
} Diff;

/* An export, after re-exports are followed as far as they can be. `home` is NULL if there is none. */
typedef struct {
    Module *home;
    Symbol symbol;
} Export;

/* diff.c */

/* There is one for each module and export, of which most turn out unchanged. */
DiffChange *diff_candidate(Diff *diff, Str module, Str name);
/* Adds lines to a change's reasons, and makes its verdict at least as grave. */
void diff_reason(Diff *diff, DiffChange *change, DiffVerdict verdict, Str lines);

/* link.c */

/* Chooses the units to compare, and gives each the module and platform under which that is done. */
void diff_name_units(Arena *arena, DiffVersion *old, DiffVersion *new);
/* The module of the new side that has the place of one of the old, or NULL. */
Module *diff_successor(Diff *diff, const Module *module);
/* Whether it is a package's own module, but not one that it exports. */
bool diff_is_private(const Side *side, const Module *module);
/* Loads and binds both sides. A dependency that is not found is replaced by a stand-in. */
void diff_link(Diff *diff);
/* Answers the requests of a side's linker. */
void diff_serve(Diff *diff, Side *side);
bool diff_is_stand_in(const Module *module);
/* The reason to give for what depends on a stand-in. */
Str diff_not_found(Diff *diff, Str module);

/* exports.c */

/* Adds a candidate for each export of either version of a module, and gives the new side their probe. */
void diff_exports(Diff *diff, Module *module, Module *successor);
Export diff_export(Module *module, Str name);

/* NULL unless it is a type. */
static inline const UnitDeclaration *diff_declaration(Export export)
{
    return export.home && export.symbol.kind == SYMBOL_DECLARATION
               ? &export.home->unit.declarations.items[export.symbol.index]
               : NULL;
}

/* NULL unless it is a function. */
static inline const UnitFunction *diff_function(Export export)
{
    return export.home && export.symbol.kind == SYMBOL_FUNCTION
               ? unit_function(&export.home->unit, export.symbol.index)
               : NULL;
}

/* needs.c */

/* Says what a module now asks of the program, its host or the system, and did not before. */
void diff_needs(Diff *diff, DiffChange *change, Module *module, Module *successor);
/* Says which of the C libraries that the old version carried are gone, though the new one declares them. */
void diff_needs_native(Diff *diff, DiffChange *change);

/* source.c */

/* Says what the change from `was` to `now` would do to a client's source. One of them may be absent. */
void diff_source(Diff *diff, DiffChange *change, Export was, Export now);

#endif
