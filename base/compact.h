/* Has the rest of a file compiled for size, which makes it a quarter smaller. It is for code that runs once
 * for each program, module or function, that words errors, or that waits for the system. Include it first, so
 * that it covers the inline functions of other headers too. */
#ifndef BASE_COMPACT_H
#define BASE_COMPACT_H

#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#pragma GCC optimize("Os")
#endif

#endif
