/* The system's loader of shared libraries: posix/c_loader.c and win32/c_loader.c. libuv's uv_dlopen cannot
 * serve, because on Windows it searches the working folder. */
#ifndef PLATFORM_FFI_LOADER_H
#define PLATFORM_FFI_LOADER_H

#include "platform/ffi/library.h"

/* Whether a file's name, such as `libz.so.1`, is one that the library `name`, such as `z`, has here. */
bool c_loader_is_file_of(Str file, Str name);

/* Both append the name of the file that they load to `detail`. On failure they give NULL and append the
 * cause, which c_loader_search leaves out if there is just no such library. `path` is absolute. */
void *c_loader_open(const char *path, Text *detail);
void *c_loader_search(const char *name, Text *detail);

/* The library that has what the library `name` lacks here but has on other systems; NULL if there is none. */
const char *c_loader_companion(Str name);
/* Fills in the other C runtimes that are loaded now, and gives their number. */
size_t c_loader_runtimes(CRuntime runtimes[C_MAX_RUNTIMES]);

CAddress *c_loader_symbol(void *library, const char *symbol);
void c_loader_close(void *library);

#endif
