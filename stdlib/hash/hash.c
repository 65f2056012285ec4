/* The primitives of std.hash: XXH3 from xxHash, and SHA-1 and SHA-256 as FIPS 180-4 defines them. */
#include "base/hash.h"
#include "stdlib/natives.h"

enum { SHA_BLOCK = 64, SHA1_DIGEST = 20, SHA256_DIGEST = 32 };

/* Either hash: they pad and count alike. It lives in a private Bytes. */
typedef struct {
    uint64_t size;
    uint32_t words[8];
    uint8_t pending[SHA_BLOCK];
    uint8_t digest_size;
} Sha;

/* The fractional parts of the cube roots of the first 64 primes. */
static const uint32_t sha256_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t sha_rotate(uint32_t word, int count)
{
    return word >> count | word << (32 - count);
}

static uint32_t sha_word(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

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

static void sha256_compress(uint32_t words[8], const uint8_t *block)
{
    uint32_t schedule[64];
    for (int i = 0; i < 16; i++, block += 4)
        schedule[i] = sha_word(block);
    for (int i = 16; i < 64; i++) {
        uint32_t far = schedule[i - 15], near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (sha_rotate(far, 7) ^ sha_rotate(far, 18) ^ far >> 3) +
                      schedule[i - 7] + (sha_rotate(near, 17) ^ sha_rotate(near, 19) ^ near >> 10);
    }

    uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
    uint32_t e = words[4], f = words[5], g = words[6], h = words[7];
    for (int i = 0; i < 64; i++) {
        uint32_t first = h + (sha_rotate(e, 6) ^ sha_rotate(e, 11) ^ sha_rotate(e, 25)) +
                         ((e & f) ^ (~e & g)) + sha256_constants[i] + schedule[i];
        uint32_t second =
            (sha_rotate(a, 2) ^ sha_rotate(a, 13) ^ sha_rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    const uint32_t mixed[8] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++)
        words[i] += mixed[i];
}

static void sha_add(Sha *state, Str data)
{
    while (data.size) {
        size_t held = state->size % SHA_BLOCK, room = SHA_BLOCK - held;
        size_t taken = data.size < room ? data.size : room;
        memcpy(state->pending + held, data.bytes, taken);
        state->size += taken;
        if (taken == room)
            (state->digest_size == SHA1_DIGEST ? sha1_compress : sha256_compress)(state->words,
                                                                                  state->pending);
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
    sha_add(&state, data);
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
    sha_add(&state, (Str){(const char *)padding, size});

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
