/* The table of utf8proc's functions, and the index of the primitives that use it. */
#include "platform/unicode/libutf8proc.h"

Libutf8proc libutf8proc;

static const Native *const libutf8proc_natives[] = {NULL};

const OptionalPart libutf8proc_part = {&libutf8proc, NULL, libutf8proc_natives};
