/* The table of libarchive's functions, and the index of the primitives that use it. */
#include "platform/archive/libarchive.h"

Libarchive libarchive;

static const Native *const libarchive_natives[] = {NULL};

const OptionalPart libarchive_part = {&libarchive, NULL, libarchive_natives};
