/* Finds and parses the sources that a command line names, for the commands that only read syntax. */
#ifndef TOOLS_SOURCES_H
#define TOOLS_SOURCES_H

#include "compiler/syntax/parser.h"
#include "platform/file.h"

/* These report a failure on standard error, after `command`, and return false. The arena must never fail. */

/* Appends a file, or the `.src` files under a folder in name order. Hidden folders and links to folders are
 * passed over. */
bool sources_find(const char *command, const char *path, Arena *arena, FileNames *paths);
/* Reads a file into the arena. */
bool sources_read(const char *command, Str path, Arena *arena, SourceFile *file);
/* Parses the files of one module, with PARSE_KEEP_TOKENS. */
bool sources_parse(const SourceFile *files, uint32_t count, Arena *arena, Source *source, Ast *ast);
/* Reports the errors that a source has recorded, if any. */
bool sources_report(Source *source);
/* Flushes standard output, so that a full disk is not taken for success. */
bool sources_flush(const char *command);

#endif
