/* Writes a module's reference as Markdown, from its declarations and their doc comments. */
#ifndef TOOLS_DOC_PAGE_H
#define TOOLS_DOC_PAGE_H

#include "compiler/syntax/parser.h"

/* The tree must have been parsed with PARSE_KEEP_TOKENS. */
void doc_page_write(const Source *source, const Ast *ast, Str module, Text *out);
/* Appends the first sentence of the module's own comment, on one line. */
void doc_page_summary(const Source *source, const Ast *ast, Text *out);
/* Records an error in `source` for the module, and each public name, that has no doc comment. */
void doc_page_check(Source *source, const Ast *ast);

#endif
