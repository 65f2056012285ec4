/* Assertions. They state what the code guarantees, never what input should be, and only a build that is
 * configured with --enable-checks tests them. */
#ifndef BASE_ASSERT_H
#define BASE_ASSERT_H

#include <stdbool.h>

#ifdef LANG_CHECKS

#include <stdio.h>
#include <stdlib.h>

#define CHECKS true
#define ASSERT(condition) ((condition) ? (void)0 : assert_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void assert_failed(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}

#else

#define CHECKS false
/* The condition is compiled but not run, so it cannot rot, and what only it reads still counts as used. */
#define ASSERT(condition) ((void)sizeof(!(condition)))

#endif

#endif
