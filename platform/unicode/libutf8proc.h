/* How primitives call utf8proc; see platform/optional/optional.h. */
#ifndef PLATFORM_UNICODE_LIBUTF8PROC_H
#define PLATFORM_UNICODE_LIBUTF8PROC_H

#include <utf8proc.h>

#include "platform/optional/optional.h"

typedef struct {
#define FUNCTION OPTIONAL_POINTER
#include "platform/unicode/libutf8proc.def"
#undef FUNCTION
} Libutf8proc;

extern Libutf8proc libutf8proc;

#endif
