/* How primitives call libarchive; see platform/optional/optional.h. */
#ifndef PLATFORM_ARCHIVE_LIBARCHIVE_H
#define PLATFORM_ARCHIVE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "platform/optional/optional.h"

typedef struct {
#define FUNCTION OPTIONAL_POINTER
#include "platform/archive/libarchive.def"
#undef FUNCTION
} Libarchive;

extern Libarchive libarchive;

#endif
