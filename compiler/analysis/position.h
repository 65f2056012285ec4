/* Places as editors count them: lines and UTF-16 units, both from 0. A BOM counts, if the text has one. */
#ifndef COMPILER_ANALYSIS_POSITION_H
#define COMPILER_ANALYSIS_POSITION_H

#include "compiler/syntax/source.h"

typedef struct {
    uint32_t line, column;
} EditorPosition;

/* Where an offset of a source is, in the file that has the position `*file` among those of the module. */
EditorPosition position_in_source(Source *source, uint32_t offset, uint32_t *file);
/* The offset of a position in any text, whose lines end with LF, CRLF or CR. One past the end of its line, or
 * of the text, is at that end. */
size_t position_offset(Str text, EditorPosition position);

#endif
