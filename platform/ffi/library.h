/* From the names of a C library and a symbol to an address. library.c loads libraries to find it; in an
 * executable made by `lang pack --static`, platform/ffi/prelinked.c takes that file's place. */
#ifndef PLATFORM_FFI_LIBRARY_H
#define PLATFORM_FFI_LIBRARY_H

#include "loader/roots/root.h"

typedef void CAddress(void);

/* A C runtime other than this program's, with an errno and a standard output of its own. Windows has several.
 */
typedef struct {
    int *(*error)(void);
    int (*flush)(void *stream);
    void *output;
} CRuntime;

enum { C_MAX_RUNTIMES = 8 };

/* Start one zeroed but for its first field. */
typedef struct {
    Arena *arena;
    Root *root; /* of the scope that is asking, whose `native/` comes first; may be NULL */
    struct CLibrary *opened;
    CRuntime runtimes[C_MAX_RUNTIMES]; /* those that the opened libraries may use */
    size_t runtime_count;
} CLibraries;

/* On failure it appends a clause to `cause`: `the library "z" was not found`. */
CAddress *c_library_find(CLibraries *libraries, Str library, Str symbol, Text *cause);
void c_library_close(CLibraries *libraries);

#endif
