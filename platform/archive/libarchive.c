/* The table of libarchive's functions, and the index of the primitives that use it. */
#include "platform/archive/conduit.h"

Libarchive libarchive;

static const Native *const libarchive_natives[] = {conduit_natives, decode_natives, encode_natives,
                                                   unpack_natives, NULL};

const OptionalPart libarchive_part = {&libarchive, NULL, libarchive_natives};
