/* Searching bytes, many at a time.
 *
 * scan.c uses the vectors of x86-64 and AArch64. Each function has a twin in scan_portable.c, which other
 * CPUs use and which tests compare it with.
 *
 * The SCAN_MARGIN bytes before a text must be readable, as they are in any part of a VM's string. So a last
 * short block is read as the whole one that ends there, and nothing past the end is ever touched. */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include "base/cpu.h"
#include "base/text.h"

enum {
    SCAN_MARGIN = 16,
    SCAN_LONG = 2048, /* no shorter text gains from any CpuFeatures */
    SCAN_RANGES = 4,
};

/* A byte, and the one that is `distance` after it: the two ends of a text that is sought. */
typedef struct {
    size_t distance;
    uint8_t first, last;
} ScanPair;

/* The bytes from `low` to `low + span`, modulo 256. */
typedef struct {
    uint8_t low, span;
} ScanRange;

/* The first, or last, offset in `starts` at which the pair starts, or else its size. `pair.distance` more
 * bytes must follow it. */
size_t scan_pair(Str starts, ScanPair pair, CpuFeatures cpu);
size_t scan_last_pair(Str starts, ScanPair pair, CpuFeatures cpu);
size_t scan_count(Str text, uint8_t byte, CpuFeatures cpu);
/* The first offset of a byte in any of the ranges, or else the size. */
size_t scan_ranges(Str text, const ScanRange ranges[SCAN_RANGES]);
/* The same for a quote, a backslash, a control character or a byte past ASCII. */
size_t scan_quoted(Str text);
/* Lists the offsets of the first bytes that are in either of two ranges, up to `most` of them, and counts
 * those. */
size_t scan_all(Str text, const ScanRange ranges[2], size_t *offsets, size_t most);
bool scan_is_utf8(Str text);

size_t scan_portable_pair(Str starts, ScanPair pair);
size_t scan_portable_last_pair(Str starts, ScanPair pair);
size_t scan_portable_count(Str text, uint8_t byte);
size_t scan_portable_ranges(Str text, const ScanRange ranges[SCAN_RANGES]);
size_t scan_portable_quoted(Str text);
size_t scan_portable_all(Str text, const ScanRange ranges[2], size_t *offsets, size_t most);
bool scan_portable_is_utf8(Str text);

#endif
