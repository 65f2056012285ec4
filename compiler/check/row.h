/* The arms of a `match` as rows of patterns, in which coverage.c seeks a value that none takes, and
 * compiler/warn/arms.c an arm that takes none. */
#ifndef COMPILER_CHECK_ROW_H
#define COMPILER_CHECK_ROW_H

#include "compiler/check/model.h"

/* A row of patterns. A NULL pattern matches anything, and so do the columns past the list's end. */
typedef struct PatternRow {
    const Node *head;
    const struct PatternRow *rest;
} PatternRow;

typedef VECTOR(const PatternRow *) PatternRows;

/* A pattern as a row holds it: without a type that tests nothing. */
static inline const Node *row_head(const Node *pattern)
{
    while (pattern && pattern->kind == NODE_TYPED && !(pattern->flags & NODE_TESTS))
        pattern = pattern->pattern;
    return pattern && pattern->kind != NODE_WILDCARD && pattern->kind != NODE_BINDER ? pattern : NULL;
}

/* Which of its type's constructors a pattern has, from 0. */
static inline uint32_t row_constructor(const Node *pattern)
{
    return pattern->kind == NODE_CASE_PATTERN ? pattern->entity->index
           : pattern->kind == NODE_BOOL       ? (uint32_t)pattern->number
                                              : pattern->kind == NODE_SOME;
}

#endif
