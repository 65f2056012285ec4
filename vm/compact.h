/* Has the rest of a file compiled for size, which makes it a quarter smaller. It is for the parts of the
 * compiler of hot code that run once for each function, and so take little of its time. */
#ifndef VM_COMPACT_H
#define VM_COMPACT_H

#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#pragma GCC optimize("Os")
#endif

#endif
