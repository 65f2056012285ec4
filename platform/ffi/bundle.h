/* The C libraries that a program brings with it, under `native/TARGET/`. */
#ifndef PLATFORM_FFI_BUNDLE_H
#define PLATFORM_FFI_BUNDLE_H

#include "loader/roots/root.h"

/* Appends the absolute path of the library `name` for the running system. A system can load only a real
 * file, so those in an archive are first copied to the user's cache. Fails as loader/roots/root.h describes.
 */
RootStatus c_bundle_find(Root *root, Str name, Text *path, Text *error);

#endif
