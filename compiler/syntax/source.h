/* A module's text, and the errors and warnings found in it. A place in it is an offset into Source.text. */
#ifndef COMPILER_SYNTAX_SOURCE_H
#define COMPILER_SYNTAX_SOURCE_H

#include "compiler/build/compile.h"

enum {
    SOURCE_MAX_SIZE = 64 << 20, /* bytes */
    SOURCE_MAX_ERRORS = 100,    /* reported in one run; also the most warnings */
};

#define SOURCE_BOM STR("\xEF\xBB\xBF")

typedef struct {
    Str path;
    uint32_t start;
    bool had_bom;
} SourcePart;

typedef struct {
    uint32_t offset;
    Str text;
} SourceError;

typedef VECTOR(SourceError) SourceErrors;

typedef struct {
    Arena *arena; /* whose allocator never fails */
    /* The files, joined: valid UTF-8 with no BOM, CR or NUL. Each ends with a newline; a NUL follows. */
    Str text;
    VECTOR(SourcePart) parts;
    VECTOR(uint32_t) lines; /* where each starts */
    uint32_t last_line;     /* the answer that source_line tries first */
    SourceErrors errors, warnings;
} Source;

/* What a file is, if it is plainly not text: "a compiled unit", say. Otherwise NULL. */
const char *source_binary_kind(Str content);
/* False, with an error recorded, if a file is not text that Lang accepts. */
bool source_open(Source *source, Arena *arena, const SourceFile *files, uint32_t file_count);
/* From 1, counted through all the files. */
uint32_t source_line(Source *source, uint32_t offset);

/* Records an error, unless that place has one already. */
void source_error(Source *source, uint32_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
void source_verror(Source *source, uint32_t offset, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
/* Appends the errors in the order of the text: `file:line:column: error: text`, the line, and a caret. */
void source_report(Source *source, Text *out);

/* The same for warnings, which a `strict` report calls errors. */
void source_warn(Source *source, uint32_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
void source_report_warnings(Source *source, bool strict, Text *out);

/* Appends text with a `?` for each character that would act on a terminal, but for tabs and newlines. */
void source_quote(Str text, Text *out);

#endif
