/* Builds the syntax tree of a source. */
#ifndef COMPILER_SYNTAX_PARSER_H
#define COMPILER_SYNTAX_PARSER_H

#include "compiler/syntax/ast.h"
#include "compiler/syntax/source.h"

typedef enum {
    PARSE_ALL,
    PARSE_IMPORTS_ONLY, /* skips every other declaration, and so finds few of the errors */
    PARSE_NAME_ONLY,    /* stops after the `module` line */
    PARSE_KEEP_TOKENS,  /* parses all, and fills Ast.tokens, for tools that rewrite source */
    PARSE_MENDING,      /* the same for editors: it notes extents, and supplies each `}` that is missing */
} ParseMode;

/* The tree lives in the source's arena. False if there were errors, which it records in `source`. */
bool parser_run(Source *source, ParseMode mode, Ast *ast);
/* The one Name with this spelling. `text` must last as long as the tree. */
Name *parser_name(Source *source, Ast *ast, Str text);
/* The position in Ast.tokens of the first token that starts at or after a place, or else of the last. */
uint32_t parser_token_from(const Ast *ast, uint32_t offset);

#endif
