/* Compares each function that uses vectors or special instructions with its portable twin: with all that this
 * CPU has, and with none of that. Each text ends where its allocation does, so a sanitizer sees any read past
 * it. */
#include <stdlib.h>

#include "base/scan.h"
#include "platform/port.h"
#include "stdlib/hash/sha256.h"
#include "tests/numbers/random.h"

#define CHECK(condition) check(condition, #condition, text.size)

static void check(bool holds, const char *condition, size_t size)
{
    if (holds)
        return;
    fprintf(stderr, "for a text of %u bytes, not true: %s\n", (unsigned)size, condition);
    exit(1);
}

/* The edges of each class that a search tells apart. */
static uint8_t edge_byte(void)
{
    static const uint8_t edges[] = {0,    0x1F, ' ',  '"',  '\\', 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF,
                                    0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF};
    return edges[random_bits() % sizeof edges];
}

static void compare_searches(Str text, CpuFeatures cpu)
{
    ScanPair pair = {random_bits() % 40 % (text.size + 1), 'a', edge_byte()};
    if (random_bits() % 2)
        pair = (ScanPair){pair.distance, pair.last, pair.distance ? 'a' : pair.last};
    Str starts = {text.bytes, text.size - pair.distance};
    CHECK(scan_pair(starts, pair, cpu) == scan_portable_pair(starts, pair));
    CHECK(scan_last_pair(starts, pair, cpu) == scan_portable_last_pair(starts, pair));
    CHECK(scan_count(text, pair.first, cpu) == scan_portable_count(text, pair.first));
    CHECK(scan_quoted(text) == scan_portable_quoted(text));
    CHECK(scan_is_utf8(text) == scan_portable_is_utf8(text));

    ScanRange ranges[SCAN_RANGES];
    for (size_t i = 0; i < SCAN_RANGES; i++)
        ranges[i] = (ScanRange){edge_byte(), (uint8_t)(random_bits() % 8 ? random_bits() % 20 : 200)};
    CHECK(scan_ranges(text, ranges) == scan_portable_ranges(text, ranges));
    size_t offsets[2][70], most = random_bits() % COUNT_OF(offsets[0]);
    size_t count = scan_all(text, ranges, offsets[0], most);
    CHECK(count == scan_portable_all(text, ranges, offsets[1], most));
    CHECK(memcmp(offsets[0], offsets[1], count * sizeof(size_t)) == 0);
}

static void compare_hashes(Str text, CpuFeatures cpu)
{
    uint32_t words[2][8];
    for (size_t i = 0; i < 8; i++)
        words[0][i] = words[1][i] = (uint32_t)random_bits();
    sha256_compress(words[0], (const uint8_t *)text.bytes, text.size / SHA_BLOCK, cpu);
    sha256_compress(words[1], (const uint8_t *)text.bytes, text.size / SHA_BLOCK, 0);
    CHECK(memcmp(words[0], words[1], sizeof words[0]) == 0);
}

/* Letters, with a few clusters of other bytes. About half of those are characters of UTF-8. */
static void fill(char *bytes, size_t size)
{
    static const char characters[][5] = {"\xC2\x80",     "\xE0\xA0\x80",     "\xED\x9F\xBF",
                                         "\xEF\xBF\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"};
    memset(bytes, 'a', size);
    for (uint64_t clusters = size ? random_bits() % 4 : 0; clusters > 0; clusters--) {
        const char *character = characters[random_bits() % COUNT_OF(characters)];
        for (size_t at = random_bits() % size; at < size && *character; at++, character++)
            bytes[at] = (char)(random_bits() % 5 ? *character : edge_byte());
    }
}

int main(void)
{
    CpuFeatures cpu = cpu_features() | port_cpu_features();
    for (size_t round = 0; round < 40000; round++) {
        size_t size = round % 500 == 0 ? random_bits() % 20000 : round % 4 ? round % 50 : round % 333;
        char *memory = malloc(SCAN_MARGIN + size);
        if (!memory)
            return 1;
        for (size_t i = 0; i < SCAN_MARGIN; i++)
            memory[i] = (char)edge_byte();
        fill(memory + SCAN_MARGIN, size);
        Str text = {memory + SCAN_MARGIN, size};
        compare_searches(text, 0);
        compare_searches(text, cpu);
        compare_hashes(text, cpu);
        free(memory);
    }
    return 0;
}
