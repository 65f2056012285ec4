/* A module's declarations as they are written. It needs only the tree, so no import need be at hand. */
#ifndef COMPILER_ANALYSIS_OUTLINE_H
#define COMPILER_ANALYSIS_OUTLINE_H

#include "compiler/analysis/analysis.h"

typedef struct {
    MeaningKind kind;
    uint32_t depth; /* 0 at the top level; 1 for a member or a parameter; 2 for a member's own */
    bool hidden;    /* it lacks `pub`, or is `private` */
    Str name;
    Str path; /* the names that lead to it: `Feed.parse.text` */
    SourceSpan name_span, span;
    Str heading; /* without `pub`, and without a body or a top-level value */
    Str doc;     /* Markdown */
} OutlineEntry;

/* It holds nothing of the analysis that it was made from. */
typedef struct {
    VECTOR(OutlineEntry) entries; /* in the order of the text */
    Table by_path;
    Str doc;
    bool has_imports;
    uint32_t imports_end; /* where another import could go: the start of a line */
} Outline;

Outline outline_make(const ModuleAnalysis *analysis, Arena *arena);
/* NULL if there is none. */
const OutlineEntry *outline_find(const Outline *outline, Str path);

#endif
