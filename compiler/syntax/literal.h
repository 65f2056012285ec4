/* The values of literals. A malformed one gets an error in `source`, and some value. */
#ifndef COMPILER_SYNTAX_LITERAL_H
#define COMPILER_SYNTAX_LITERAL_H

#include "compiler/syntax/lexer.h"
#include "compiler/syntax/source.h"

/* `negated` says that a minus sign belongs to it, without which the smallest int could not be written. */
int64_t literal_int(Source *source, Token token, bool negated);
double literal_float(Source *source, Token token);
int64_t literal_character(Source *source, Token token);
/* What each line of a `"""` string loses: the indentation of its closing quotes, which end the token `last`.
 */
Str literal_margin(Source *source, Token last);
/* Of a string, a raw string, or a piece of one around an interpolation. */
Str literal_string(Source *source, Token token, Str margin);

#endif
