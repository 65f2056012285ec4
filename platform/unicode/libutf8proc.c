/* The table of utf8proc's functions, and the index of the primitives that use it. */
#include "platform/unicode/libutf8proc.h"

#include "platform/unicode/unicode.h"

Libutf8proc libutf8proc;

static const Native *const libutf8proc_natives[] = {case_natives, category_natives, grapheme_natives,
                                                    normal_natives, NULL};

const OptionalPart libutf8proc_part = {&libutf8proc, NULL, libutf8proc_natives};
