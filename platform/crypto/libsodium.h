/* How primitives call libsodium; see platform/optional/optional.h. */
#ifndef PLATFORM_CRYPTO_LIBSODIUM_H
#define PLATFORM_CRYPTO_LIBSODIUM_H

#include <sodium.h>

#include "platform/optional/optional.h"

typedef struct {
#define FUNCTION OPTIONAL_POINTER
#include "platform/crypto/libsodium.def"
#undef FUNCTION
} Libsodium;

extern Libsodium libsodium;

extern const Native crypto_natives[];
extern const Native digest_natives[];

static inline const unsigned char *libsodium_bytes(Str text)
{
    return (const unsigned char *)text.bytes;
}

#endif
