/* How primitives call libarchive; see platform/optional/optional.h. */
#ifndef PLATFORM_ARCHIVE_LIBARCHIVE_H
#define PLATFORM_ARCHIVE_LIBARCHIVE_H

/* First, since on Windows its winsock2.h has to come before the windows.h of the others. */
#include <uv.h>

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
