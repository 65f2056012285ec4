/* Lays out Lang source in the one style of `lang fmt`. */
#ifndef TOOLS_FMT_LAYOUT_H
#define TOOLS_FMT_LAYOUT_H

#include "compiler/syntax/parser.h"

/* Appends the source, which was parsed with PARSE_KEEP_TOKENS. Laying out the result changes nothing. */
void layout_source(Source *source, const Ast *ast, Text *out);

#endif
