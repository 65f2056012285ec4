/* The primitives of std.hash: XXH3 from xxHash, and SHA-1 and SHA-256 as FIPS 180-4 defines them. */
#include "base/hash.h"
#include "stdlib/hash/sha256.h"
#include "stdlib/natives.h"

enum { SHA1_DIGEST = 20, SHA256_DIGEST = 32 };

/* Either hash: they pad and count alike. It lives in a private Bytes. */
typedef struct {
    uint64_t size;
    uint32_t words[8];
    uint8_t pending[SHA_BLOCK];
    uint8_t digest_size;
} Sha;

static void sha1_compress(uint32_t words[5], const uint8_t *block)
{
    uint32_t schedule[80];
    for (int i = 0; i < 16; i++, block += 4)
        schedule[i] = sha_word(block);
    for (int i = 16; i < 80; i++)
        schedule[i] = sha_rotate(schedule[i - 3] ^ schedule[i - 8] ^ schedule[i - 14] ^ schedule[i - 16], 31);

    uint32_t a = words[0], b = words[1], c = words[2], d = words[3], e = words[4];
    for (int i = 0; i < 80; i++) {
        uint32_t mixed = i < 20   ? ((b & c) ^ (~b & d)) + 0x5a827999
                         : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                         : i < 60 ? ((b & c) ^ (b & d) ^ (c & d)) + 0x8f1bbcdc
                                  : (b ^ c ^ d) + 0xca62c1d6;
        mixed += sha_rotate(a, 27) + e + schedule[i];
        e = d, d = c, c = sha_rotate(b, 2), b = a, a = mixed;
    }
    words[0] += a, words[1] += b, words[2] += c, words[3] += d, words[4] += e;
}

static void sha_compress(Vm *vm, Sha *state, const uint8_t *blocks, size_t count)
{
    if (state->digest_size == SHA256_DIGEST)
        sha256_compress(state->words, blocks, count, native_cpu(vm));
    else
        for (size_t i = 0; i < count; i++)
            sha1_compress(state->words, blocks + i * SHA_BLOCK);
}

/* Whole blocks are read where they lie. */
static void sha_add(Vm *vm, Sha *state, Str data)
{
    while (data.size) {
        size_t held = state->size % SHA_BLOCK, room = SHA_BLOCK - held;
        size_t taken = data.size < room ? data.size : room;
        if (taken == SHA_BLOCK) {
            taken = data.size - data.size % SHA_BLOCK;
            sha_compress(vm, state, (const uint8_t *)data.bytes, taken / SHA_BLOCK);
        } else {
            memcpy(state->pending + held, data.bytes, taken);
            if (taken == room)
                sha_compress(vm, state, state->pending, 1);
        }
        state->size += taken;
        data = str_slice(data, taken, data.size);
    }
}

static void hash_sha1_start(Vm *vm, Slot *slots)
{
    const Sha state = {.words = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0},
                       .digest_size = SHA1_DIGEST};
    slots[0].list = native_copy_bytes(vm, (Str){(const char *)&state, sizeof state});
}

static void hash_sha256_start(Vm *vm, Slot *slots)
{
    /* The fractional parts of the square roots of the first 8 primes. */
    const Sha state = {.words = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c,
                                 0x1f83d9ab, 0x5be0cd19},
                       .digest_size = SHA256_DIGEST};
    slots[0].list = native_copy_bytes(vm, (Str){(const char *)&state, sizeof state});
}

static void hash_sha_add(Vm *vm, List *held, Str data)
{
    Sha state;
    memcpy(&state, held->buffer->bytes, sizeof state);
    sha_add(vm, &state, data);
    memcpy(held->buffer->bytes, &state, sizeof state);
    native_charge_bytes(vm, data.size);
}

static void hash_sha_append(Vm *vm, Slot *slots)
{
    hash_sha_add(vm, slots[0].list, native_str(slots[1].string));
}

static void hash_sha_extend(Vm *vm, Slot *slots)
{
    hash_sha_add(vm, slots[0].list, native_bytes(slots[1].list));
}

static void hash_sha_digest(Vm *vm, Slot *slots)
{
    Sha state;
    memcpy(&state, slots[0].list->buffer->bytes, sizeof state);
    /* A one bit, then zeros, and the length in bits at the end of a block. */
    uint8_t padding[SHA_BLOCK + 8] = {0x80};
    size_t size = SHA_BLOCK - (state.size + 8) % SHA_BLOCK + 8;
    for (size_t i = 0; i < 8; i++)
        padding[size - 1 - i] = (uint8_t)(state.size << 3 >> 8 * i);
    sha_add(vm, &state, (Str){(const char *)padding, size});

    uint8_t digest[SHA256_DIGEST];
    for (int i = 0; i < SHA256_DIGEST; i++)
        digest[i] = (uint8_t)(state.words[i / 4] >> (24 - i % 4 * 8));
    slots[0].list = native_copy_bytes(vm, (Str){(const char *)digest, state.digest_size});
}

static void hash_xxh3_of(Vm *vm, Slot *slots, Str data)
{
    slots[0].u = hash_bytes(data.bytes, data.size, slots[1].u);
    native_charge_bytes(vm, data.size);
}

static void hash_xxh3(Vm *vm, Slot *slots)
{
    hash_xxh3_of(vm, slots, native_str(slots[0].string));
}

static void hash_xxh3_bytes(Vm *vm, Slot *slots)
{
    hash_xxh3_of(vm, slots, native_bytes(slots[0].list));
}

const Native hash_natives[] = {
    {"std.hash.xxh3", hash_xxh3},
    {"std.hash.xxh3_bytes", hash_xxh3_bytes},
    {"std.hash.sha1_start", hash_sha1_start},
    {"std.hash.sha256_start", hash_sha256_start},
    {"std.hash.sha_append", hash_sha_append},
    {"std.hash.sha_extend", hash_sha_extend},
    {"std.hash.sha_digest", hash_sha_digest},
    {0},
};
