/* What an editor asks of one module, which may be half typed: its mistakes, what each name means, and what
 * could be written at a place. Like the compiler, it does no I/O.
 *
 * A place is an offset into the module's Source.text, which has no BOM or CR; position.h turns it into a line
 * and a column. Every result lasts as long as its analysis, and so must the units that `find` gives. */
#ifndef COMPILER_ANALYSIS_ANALYSIS_H
#define COMPILER_ANALYSIS_ANALYSIS_H

#include "compiler/check/model.h"

typedef struct {
    SourceSpan span;
    bool warning;
    Str message;
    Str replacement; /* for the span, if the message offers one */
    bool unknown;    /* the span is a name that is not in scope, so an import may mend it */
} Diagnostic;

typedef VECTOR(Diagnostic) Diagnostics;

/* Do not move one. */
typedef struct {
    Arena arena;
    CompileOptions options;
    Compiler compiler;       /* has the `source` and the `ast` */
    Diagnostics diagnostics; /* in the order of the text; warnings only if there is no error */
    /* What importers are analysed against. Unless it is `whole`, it has no code, and serves only them: give
     * it as `trusted` and `varies`. They report nothing that follows from a type which its errors leave
     * unknown. */
    Text unit;
    bool whole;
} ModuleAnalysis;

/* Parses a module, after which its imports can be read from the tree. The files are copied. */
void analysis_open(ModuleAnalysis *analysis, const CompileOptions *options, const SourceFile *files,
                   uint32_t file_count);
/* Checks all that could be parsed, and fills in the rest. */
void analysis_check(ModuleAnalysis *analysis);
void analysis_close(ModuleAnalysis *analysis);

/* ---- Names: index.c ---- */

typedef enum {
    MEANING_MODULE,
    MEANING_RECORD, /* also a built-in type */
    MEANING_ENUM,
    MEANING_INTERFACE,
    MEANING_TYPE_PARAMETER,
    MEANING_FUNCTION,
    MEANING_METHOD,
    MEANING_FIELD,
    MEANING_CASE,
    MEANING_CONSTANT, /* a top-level `let` */
    MEANING_VARIABLE,
    MEANING_PARAMETER,
    MEANING_KEYWORD,
    MEANING_TEST,
} MeaningKind;

/* A declaration, in a form that is the same from every module. */
typedef struct {
    Str module; /* empty for what is built in */
    Str path;   /* as in outline.h: `Feed.parse.text`. Empty for a module, a local or a type parameter. */
    uint32_t offset; /* where a local or a type parameter is declared; else 0 */
} Referent;

typedef struct {
    MeaningKind kind;
    Str name;
    Referent referent;
    Referent origin; /* the interface's method or parameter that it implements, or else the same */
    Str signature;   /* with its type: `let total: int`, `fn parse(text: string) -> Feed` */
} Meaning;

typedef struct {
    SourceSpan span;
    bool declares;
    Meaning meaning;
} Occurrence;

typedef VECTOR(Occurrence) Occurrences;

/* The name that holds or ends at a place. False if there is none, or it means nothing. */
bool analysis_at(ModuleAnalysis *analysis, uint32_t offset, Occurrence *found);
/* Each place where a name with this spelling is declared or used, in the order of the text. */
Occurrences analysis_occurrences(ModuleAnalysis *analysis, Str name);

/* ---- Calls: call.c ---- */

typedef struct {
    Str name;        /* empty in a function value */
    Str declaration; /* `limit: int = ...` */
    bool given;      /* by another argument */
} CallParameter;

typedef struct {
    Meaning callee;
    VECTOR(CallParameter) parameters; /* without `self` */
    uint32_t active;                  /* the one that the place is in, or else their count */
    Str result;                       /* empty for `()`, and for what builds a value */
} CallSite;

/* The innermost call or pattern in whose parentheses a place is. */
bool analysis_call(ModuleAnalysis *analysis, uint32_t offset, CallSite *call);

/* ---- The scope at a place: complete.c ---- */

typedef struct {
    Meaning meaning;
    Str text; /* to write: the name, `Token.End` or `limit: ` */
} Completion;

typedef struct {
    VECTOR(Completion) offers; /* the likeliest first, whatever the word is so far */
    bool importing;            /* the word is part of a module's name, which only the caller can offer */
    Str package;               /* then what comes before it: `std.`, or nothing */
} Completions;

/* Where the name starts that a place is in or just after; else the place itself. */
uint32_t analysis_word_start(const Source *source, uint32_t offset);
/* What could be written at a place of an analysis that is open. That is then spent, and can only be closed.
 */
Completions analysis_complete(ModuleAnalysis *analysis, uint32_t offset);

#endif
