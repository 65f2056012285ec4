/* The compression function of SHA-256: in plain C, and by the instructions that some CPUs have for it. */
#include "stdlib/hash/sha256.h"

#include <string.h>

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

static void sha256_portable(uint32_t words[8], const uint8_t *block)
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

#if defined(__x86_64__)
#define SHA256_INSTRUCTIONS

#include <immintrin.h>

/* The instructions keep the state as A, B, E, F and C, D, G, H, from the top down. Each round of the loop
 * takes four words of the schedule, and makes the four that are sixteen further on. */
__attribute__((target("sha,sse4.1"))) static void sha256_by_cpu(uint32_t words[8], const uint8_t *block,
                                                                size_t count)
{
    const __m128i big_endian = _mm_set_epi64x(0x0C0D0E0F08090A0B, 0x0405060700010203);
    __m128i abef = _mm_set_epi32((int)words[0], (int)words[1], (int)words[4], (int)words[5]);
    __m128i cdgh = _mm_set_epi32((int)words[2], (int)words[3], (int)words[6], (int)words[7]);
    for (; count > 0; count--, block += SHA_BLOCK) {
        __m128i old_abef = abef, old_cdgh = cdgh;
        __m128i a = _mm_shuffle_epi8(_mm_loadu_si128((const void *)block), big_endian);
        __m128i b = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(block + 16)), big_endian);
        __m128i c = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(block + 32)), big_endian);
        __m128i d = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(block + 48)), big_endian);
        for (size_t i = 0; i < 64; i += 4) {
            __m128i keyed = _mm_add_epi32(a, _mm_loadu_si128((const void *)(sha256_constants + i))),
                    later = a;
            cdgh = _mm_sha256rnds2_epu32(cdgh, abef, keyed);
            abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(keyed, keyed));
            if (i < 48)
                later = _mm_sha256msg2_epu32(
                    _mm_add_epi32(_mm_sha256msg1_epu32(a, b), _mm_alignr_epi8(d, c, 4)), d);
            a = b, b = c, c = d, d = later;
        }
        abef = _mm_add_epi32(abef, old_abef);
        cdgh = _mm_add_epi32(cdgh, old_cdgh);
    }
    uint32_t feba[4], hgdc[4];
    _mm_storeu_si128((void *)feba, abef);
    _mm_storeu_si128((void *)hgdc, cdgh);
    const uint32_t ordered[8] = {feba[3], feba[2], hgdc[3], hgdc[2], feba[1], feba[0], hgdc[1], hgdc[0]};
    memcpy(words, ordered, sizeof ordered);
}

#elif defined(__aarch64__) && defined(__ARM_NEON) && !defined(__AARCH64EB__)
#define SHA256_INSTRUCTIONS

#include <arm_neon.h>

/* Compilers differ in how one function may use the intrinsics of an extension, but their assemblers agree. */
#define SHA2(instruction) ".arch_extension sha2\n\t" instruction

static uint32x4_t sha256_load(const uint8_t *bytes)
{
    return vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(bytes)));
}

/* Each round of the loop takes four words of the schedule, and makes the four that are sixteen further on. */
static void sha256_by_cpu(uint32_t words[8], const uint8_t *block, size_t count)
{
    uint32x4_t abcd = vld1q_u32(words), efgh = vld1q_u32(words + 4);
    for (; count > 0; count--, block += SHA_BLOCK) {
        uint32x4_t old_abcd = abcd, old_efgh = efgh;
        uint32x4_t a = sha256_load(block), b = sha256_load(block + 16);
        uint32x4_t c = sha256_load(block + 32), d = sha256_load(block + 48);
        for (size_t i = 0; i < 64; i += 4) {
            uint32x4_t keyed = vaddq_u32(a, vld1q_u32(sha256_constants + i)), before = abcd, later = a;
            __asm__(SHA2("sha256h %q0, %q1, %2.4s") : "+w"(abcd) : "w"(efgh), "w"(keyed));
            __asm__(SHA2("sha256h2 %q0, %q1, %2.4s") : "+w"(efgh) : "w"(before), "w"(keyed));
            if (i < 48) {
                __asm__(SHA2("sha256su0 %0.4s, %1.4s") : "+w"(later) : "w"(b));
                __asm__(SHA2("sha256su1 %0.4s, %1.4s, %2.4s") : "+w"(later) : "w"(c), "w"(d));
            }
            a = b, b = c, c = d, d = later;
        }
        abcd = vaddq_u32(abcd, old_abcd);
        efgh = vaddq_u32(efgh, old_efgh);
    }
    vst1q_u32(words, abcd);
    vst1q_u32(words + 4, efgh);
}

#endif

void sha256_compress(uint32_t words[8], const uint8_t *blocks, size_t count, CpuFeatures cpu)
{
    (void)cpu;
#ifdef SHA256_INSTRUCTIONS
    if (cpu & CPU_SHA256) {
        sha256_by_cpu(words, blocks, count);
        return;
    }
#endif
    for (size_t i = 0; i < count; i++)
        sha256_portable(words, blocks + i * SHA_BLOCK);
}
