/* Eight bytes of a text as one number, with the first byte lowest on every CPU. */
#ifndef BASE_WORD_H
#define BASE_WORD_H

#include <stdint.h>
#include <string.h>

enum { WORD_SIZE = 8 };

static inline uint64_t word_in_order(uint64_t word)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline uint64_t word_load(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word_in_order(word);
}

static inline void word_store(char *at, uint64_t word)
{
    word = word_in_order(word);
    memcpy(at, &word, sizeof word);
}

/* The `count` bytes before `end`, fewer than eight, and then zeros. All eight must be readable. */
static inline uint64_t word_before(const char *end, size_t count)
{
    return word_load(end - WORD_SIZE) >> 8 >> (56 - 8 * count);
}

#endif
