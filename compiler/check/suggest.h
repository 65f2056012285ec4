/* Finds the name that a misspelt one was meant to be. */
#ifndef COMPILER_CHECK_SUGGEST_H
#define COMPILER_CHECK_SUGGEST_H

#include "base/text.h"

/* Start one as `(Suggestion){.written = name}`. */
typedef struct {
    Str written, best;
    size_t distance;
} Suggestion;

/* Of candidates that are equally near, the first wins. */
void suggest_offer(Suggestion *suggestion, Str candidate);
/* The end of a message: "; did you mean `x`?", or nothing. */
const char *suggest_text(const Suggestion *suggestion, Arena *arena);

#endif
