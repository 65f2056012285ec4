/* Splits what is typed into phrases, by its tokens alone. A source has only declarations at its top, but here
 * statements may stand between them. */
#ifndef TOOLS_REPL_PHRASE_H
#define TOOLS_REPL_PHRASE_H

#include "compiler/syntax/lexer.h"

typedef enum {
    PHRASE_NONE,
    PHRASE_DECLARATIONS, /* as many as come in a row, which may refer to each other */
    PHRASE_VALUE,        /* one `let` or `var` */
    PHRASE_STATEMENTS,   /* as many as come in a row */
} PhraseKind;

typedef struct {
    PhraseKind kind;
    uint32_t start, end;
} Phrase;

/* Each takes a Source.text. */

/* The first phrase from `start` on. */
Phrase phrase_next(Str text, uint32_t start);
/* Whether another line must follow: a bracket or a string of several lines is open, or an operator has no
 * operand, or a `try` no `catch`. */
bool phrase_is_open(Str text);
/* Whether it can only go on from a line before it, as one that starts with `.` or `else` does. */
bool phrase_is_sequel(Str text);

#endif
