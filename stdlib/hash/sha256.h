/* The compression function of SHA-256. */
#ifndef STDLIB_HASH_SHA256_H
#define STDLIB_HASH_SHA256_H

#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

enum { SHA_BLOCK = 64 };

void sha256_compress(uint32_t words[8], const uint8_t *blocks, size_t count, CpuFeatures cpu);

static inline uint32_t sha_rotate(uint32_t word, int count)
{
    return word >> count | word << (32 - count);
}

static inline uint32_t sha_word(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

#endif
