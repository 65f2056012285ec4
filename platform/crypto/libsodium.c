/* The table of libsodium's functions, and the index of the primitives that use it. */
#include "platform/crypto/libsodium.h"

Libsodium libsodium;

static bool libsodium_start(void)
{
    return libsodium.sodium_init() >= 0;
}

static const Native *const libsodium_natives[] = {crypto_natives, digest_natives, NULL};

const OptionalPart libsodium_part = {&libsodium, libsodium_start, libsodium_natives};
