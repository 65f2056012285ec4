/* The searches of scan.h, in blocks of 16 bytes, which every x86-64 and AArch64 CPU has. With AVX2, long
 * stretches go by 64 bytes at a time. */
#include "base/scan.h"

#if defined(__x86_64__) || (defined(__aarch64__) && defined(__ARM_NEON) && !defined(__AARCH64EB__))

#ifdef __x86_64__
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

/* MinGW's gcc does not align the stack for the wide vectors that it spills. */
#if defined(__x86_64__) && (defined(__clang__) || !defined(__SEH__))
#define SCAN_AVX2
#endif

#define INLINED static inline __attribute__((always_inline))

enum { BLOCK = 16, STRIDE = 64 };

/* A comparison makes each byte of these 0 or -1. */
typedef int8_t Block __attribute__((vector_size(BLOCK)));
typedef uint8_t UnsignedBlock __attribute__((vector_size(BLOCK)));

INLINED Block scan_load(const char *at)
{
    Block block;
    memcpy(&block, at, sizeof block);
    return block;
}

INLINED Block scan_within(Block block, uint8_t low, uint8_t span)
{
    return (Block)((UnsignedBlock)block - low <= span);
}

#ifdef __x86_64__

enum { MASK_BITS = 1 }; /* for each byte */

INLINED uint64_t scan_mask(Block compared)
{
    return (unsigned)_mm_movemask_epi8((__m128i)compared);
}

INLINED size_t scan_sum(UnsignedBlock block)
{
    __m128i halves = _mm_sad_epu8((__m128i)block, _mm_setzero_si128());
    return (size_t)(halves[0] + halves[1]);
}

#else

enum { MASK_BITS = 4 };

INLINED uint64_t scan_mask(Block compared)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)compared, 4)), 0);
}

INLINED size_t scan_sum(UnsignedBlock block)
{
    return vaddlvq_u8((uint8x16_t)block);
}

#endif

/* Keeps the last `count` bytes of a block's mask, from none to all. Two shifts keep each below 64. */
INLINED uint64_t scan_tail(uint64_t mask, size_t count)
{
    size_t dropped = (BLOCK - count) * MASK_BITS;
    return MASK_BITS == 1 ? mask >> dropped : mask >> dropped / 2 >> dropped / 2;
}

INLINED size_t scan_lowest(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask) / MASK_BITS;
}

INLINED size_t scan_highest(uint64_t mask)
{
    return (size_t)(63 - __builtin_clzll(mask)) / MASK_BITS;
}

typedef Block Matcher(const char *at, const void *sought);

INLINED size_t scan_first(Str text, size_t at, Matcher *match, const void *sought)
{
    uint64_t mask;
    for (; text.size - at >= BLOCK; at += BLOCK)
        if ((mask = scan_mask(match(text.bytes + at, sought))))
            return at + scan_lowest(mask);
    mask = scan_tail(scan_mask(match(text.bytes + text.size - BLOCK, sought)), text.size - at);
    return mask ? at + scan_lowest(mask) : text.size;
}

INLINED Block scan_match_pair(const char *at, const void *sought)
{
    const ScanPair *pair = sought;
    return (Block)((scan_load(at) == (int8_t)pair->first) &
                   (scan_load(at + pair->distance) == (int8_t)pair->last));
}

#ifdef SCAN_AVX2

typedef char Wide __attribute__((vector_size(STRIDE / 2), aligned(1), may_alias));
typedef uint8_t UnsignedWide __attribute__((vector_size(STRIDE / 2)));

/* Tries `count` strides, from the offset `*at` on and `step` apart, and stops at one in which the pair
 * starts. Returns a bit for each place where it does. */
__attribute__((target("avx2"))) static uint64_t scan_strides(const char *bytes, size_t *at, ptrdiff_t step,
                                                             size_t count, const ScanPair *pair)
{
    char first = (char)pair->first, last = (char)pair->last;
    size_t offset = *at, distance = pair->distance;
    uint64_t mask = 0;
    for (; count > 0; count--, offset += (size_t)step) {
        const Wide *firsts = (const Wide *)(bytes + offset),
                   *lasts = (const Wide *)(bytes + offset + distance);
        Wide low = (Wide)((firsts[0] == first) & (lasts[0] == last));
        Wide high = (Wide)((firsts[1] == first) & (lasts[1] == last));
        if (__builtin_ia32_pmovmskb256(low | high)) {
            mask = (uint32_t)__builtin_ia32_pmovmskb256(low) | (uint64_t)__builtin_ia32_pmovmskb256(high)
                                                                   << 32;
            break;
        }
    }
    *at = offset;
    return mask;
}

/* For at most 127 strides. */
__attribute__((target("avx2"))) static size_t scan_count_strides(const char *at, size_t count, char byte)
{
    UnsignedWide counts = {0};
    for (const Wide *half = (const Wide *)at; count-- > 0; half += 2)
        counts -= (UnsignedWide)(half[0] == byte) + (UnsignedWide)(half[1] == byte);
    UnsignedBlock halves[2];
    memcpy(halves, &counts, sizeof halves);
    return scan_sum(halves[0]) + scan_sum(halves[1]);
}

#endif

size_t scan_pair(Str starts, ScanPair pair, CpuFeatures cpu)
{
    size_t at = 0;
    (void)cpu;
#ifdef SCAN_AVX2
    uint64_t found =
        cpu & CPU_AVX2 ? scan_strides(starts.bytes, &at, STRIDE, starts.size / STRIDE, &pair) : 0;
    if (found)
        return at + scan_lowest(found);
#endif
    return scan_first(starts, at, scan_match_pair, &pair);
}

size_t scan_last_pair(Str starts, ScanPair pair, CpuFeatures cpu)
{
    size_t end = starts.size;
    (void)cpu;
#ifdef SCAN_AVX2
    if (cpu & CPU_AVX2) {
        size_t at = end - STRIDE;
        uint64_t found = scan_strides(starts.bytes, &at, -STRIDE, end / STRIDE, &pair);
        if (found)
            return at + scan_highest(found);
        end %= STRIDE;
    }
#endif
    for (;; end -= BLOCK) {
        uint64_t mask = scan_mask(scan_match_pair(starts.bytes + end - BLOCK, &pair));
        if (end < BLOCK)
            return (mask = scan_tail(mask, end)) ? scan_highest(mask) : starts.size;
        if (mask)
            return end - BLOCK + scan_highest(mask);
    }
}

/* Each byte of a vector counts for itself, and they are added up before one can overflow. */
size_t scan_count(Str text, uint8_t byte, CpuFeatures cpu)
{
    size_t count = 0, at = 0;
    (void)cpu;
#ifdef SCAN_AVX2
    for (size_t strides; (cpu & CPU_AVX2) && (strides = (text.size - at) / STRIDE); at += strides * STRIDE) {
        strides = strides < INT8_MAX ? strides : INT8_MAX;
        count += scan_count_strides(text.bytes + at, strides, (char)byte);
    }
#endif
    while (text.size - at >= BLOCK) {
        UnsignedBlock counts = {0};
        for (int blocks = 0; blocks < UINT8_MAX && text.size - at >= BLOCK; blocks++, at += BLOCK)
            counts -= (UnsignedBlock)(scan_load(text.bytes + at) == (int8_t)byte);
        count += scan_sum(counts);
    }
    const Block before_end = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    Block last = scan_load(text.bytes + text.size - BLOCK);
    return count +
           scan_sum((UnsignedBlock)((last == (int8_t)byte) & (before_end < (int8_t)(text.size - at))) & 1);
}

INLINED Block scan_match_ranges(const char *at, const void *sought)
{
    const ScanRange *ranges = sought;
    Block block = scan_load(at);
    return scan_within(block, ranges[0].low, ranges[0].span) |
           scan_within(block, ranges[1].low, ranges[1].span) |
           scan_within(block, ranges[2].low, ranges[2].span) |
           scan_within(block, ranges[3].low, ranges[3].span);
}

size_t scan_ranges(Str text, const ScanRange ranges[SCAN_RANGES])
{
    return scan_first(text, 0, scan_match_ranges, ranges);
}

/* The bytes are signed, so those past ASCII are less than a space. */
INLINED Block scan_match_quoted(const char *at, const void *sought)
{
    (void)sought;
    Block block = scan_load(at);
    return (Block)((block < ' ') | (block == '"') | (block == '\\'));
}

size_t scan_quoted(Str text)
{
    return scan_first(text, 0, scan_match_quoted, NULL);
}

/* It gathers as many blocks as a mask holds, since leaving the loop over a mask's bits is a branch that
 * cannot be foreseen. Each read that would pass the end is moved back to end there. */
size_t scan_all(Str text, const ScanRange ranges[2], size_t *offsets, size_t most)
{
    enum { GATHERED = 64 / MASK_BITS };
    const uint64_t one_for_each = UINT64_MAX / ((1U << MASK_BITS) - 1);
    const ScanRange first = ranges[0], second = ranges[1];
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += GATHERED) {
        uint64_t mask = 0;
        for (size_t done = 0; done < GATHERED; done += BLOCK) {
            size_t start = at + done < text.size ? at + done : text.size;
            size_t size = text.size - start < BLOCK ? text.size - start : BLOCK;
            Block block = scan_load(text.bytes + start + size - BLOCK);
            block = scan_within(block, first.low, first.span) | scan_within(block, second.low, second.span);
            mask |= scan_tail(scan_mask(block), size) << done * MASK_BITS;
        }
        for (mask &= one_for_each; mask; mask &= mask - 1) {
            if (count == most)
                return count;
            offsets[count++] = at + scan_lowest(mask);
        }
    }
    return count;
}

/* Judges each byte by the three before it: it must continue a character exactly if one of them calls for
 * that, and after some leading bytes it has a narrower range. */
static bool scan_block_is_utf8(const char *at)
{
    Block byte = scan_load(at), before = scan_load(at - 1);
    Block due = scan_within(before, 0xC0, 0x3F) | scan_within(scan_load(at - 2), 0xE0, 0x1F) |
                scan_within(scan_load(at - 3), 0xF0, 0x0F);
    Block wrong =
        (due ^ scan_within(byte, 0x80, 0x3F)) | scan_within(byte, 0xC0, 1) | scan_within(byte, 0xF5, 10);
    Block below_90 = scan_within(byte, 0x80, 0x0F), below_a0 = scan_within(byte, 0x80, 0x1F);
    wrong |= ((Block)(before == (int8_t)0xE0) & below_a0) | ((Block)(before == (int8_t)0xED) & ~below_a0);
    wrong |= ((Block)(before == (int8_t)0xF0) & below_90) | ((Block)(before == (int8_t)0xF4) & ~below_90);
    return !scan_mask(wrong);
}

/* The first and last blocks are checked in a copy, between zeros. So a character that the end cuts short is
 * caught by the zero after it. */
static bool scan_edge_is_utf8(Str text, size_t at)
{
    char copy[2 * BLOCK] = {0};
    size_t before = at ? 3 : 0, size = text.size - at < BLOCK ? text.size - at : BLOCK;
    memcpy(copy + BLOCK - before, text.bytes + at - before, before + size);
    return scan_block_is_utf8(copy + BLOCK);
}

INLINED Block scan_match_past_ascii(const char *at, const void *sought)
{
    (void)sought;
    return (Block)(scan_load(at) < 0);
}

bool scan_is_utf8(Str text)
{
    size_t at = 0;
    text = str_slice(text, scan_first(text, 0, scan_match_past_ascii, NULL), text.size);
    if (text.size == 0)
        return true;
    if (text.size >= BLOCK) {
        if (!scan_edge_is_utf8(text, 0))
            return false;
        for (at = BLOCK; text.size - at >= BLOCK; at += BLOCK) {
            const char *block = text.bytes + at;
            bool ascii =
                !scan_mask(scan_match_past_ascii(block, NULL) | scan_match_past_ascii(block - 3, NULL));
            if (!ascii && !scan_block_is_utf8(block))
                return false;
        }
    }
    return scan_edge_is_utf8(text, at);
}

#else

size_t scan_pair(Str starts, ScanPair pair, CpuFeatures cpu)
{
    (void)cpu;
    return scan_portable_pair(starts, pair);
}

size_t scan_last_pair(Str starts, ScanPair pair, CpuFeatures cpu)
{
    (void)cpu;
    return scan_portable_last_pair(starts, pair);
}

size_t scan_count(Str text, uint8_t byte, CpuFeatures cpu)
{
    (void)cpu;
    return scan_portable_count(text, byte);
}

size_t scan_ranges(Str text, const ScanRange ranges[SCAN_RANGES])
{
    return scan_portable_ranges(text, ranges);
}

size_t scan_quoted(Str text)
{
    return scan_portable_quoted(text);
}

size_t scan_all(Str text, const ScanRange ranges[2], size_t *offsets, size_t most)
{
    return scan_portable_all(text, ranges, offsets, most);
}

bool scan_is_utf8(Str text)
{
    return scan_portable_is_utf8(text);
}

#endif
