/* The primitives under core-sort.src. */
#include "base/word.h"
#include "stdlib/natives.h"

enum { MOST_INSERTED = 24, RADIX_BITS = 8 };

/* An item is a key, and if `width` is 2, a slot that goes with it. */
static void core_insertion_sort(int64_t *items, size_t count, size_t width)
{
    for (int64_t *next = items + width; next < items + count * width; next += width) {
        int64_t key = next[0], other = next[width - 1], *hole = next;
        for (; hole > items && *(hole - width) > key; hole -= width) {
            hole[width - 1] = hole[-1];
            hole[0] = *(hole - width);
        }
        hole[width - 1] = other;
        hole[0] = key;
    }
}

/* Deals the items out by the highest bits in which their keys differ, and then sorts each pile. So it adapts
 * to any spread of keys. It takes at least four bits each time, which bounds the recursion. */
static void core_radix_sort(Vm *vm, int64_t *items, size_t count, size_t width, int64_t *spare)
{
    const int64_t *end = items + count * width;
    int64_t least = items[0], greatest = items[0];
    bool ascending = true;
    for (const int64_t *item = items; item < end; item += width) {
        ascending &= *item >= greatest;
        least = *item < least ? *item : least;
        greatest = *item > greatest ? *item : greatest;
    }
    native_charge(vm, count);
    if (ascending)
        return;
    int bits = 64 - __builtin_clzll(count),
        range = 64 - __builtin_clzll((uint64_t)greatest - (uint64_t)least);
    bits = bits < RADIX_BITS ? bits : RADIX_BITS;
    int shift = range > bits ? range - bits : 0;
    size_t piles = (size_t)1 << (range - shift);
    uint32_t places[(1 << RADIX_BITS) + 1];
    memset(places, 0, (piles + 1) * sizeof *places);
    for (const int64_t *item = items; item < end; item += width)
        places[(((uint64_t)*item - (uint64_t)least) >> shift) + 1]++;
    for (size_t pile = 1; pile < piles; pile++)
        places[pile] += places[pile - 1];
    for (const int64_t *item = items; item < end; item += width) {
        int64_t *to = spare + places[((uint64_t)*item - (uint64_t)least) >> shift]++ * width;
        to[0] = item[0];
        to[width - 1] = item[width - 1];
    }
    memcpy(items, spare, count * width * sizeof *items);
    if (shift == 0)
        return;
    for (size_t pile = 0, start = 0; pile < piles; start = places[pile++])
        if (places[pile] - start > MOST_INSERTED)
            core_radix_sort(vm, items + start * width, places[pile] - start, width, spare);
    core_insertion_sort(items, count, width);
}

/* (ints, start, count, width): a stable sort of fewer than 2^32 items from the slot `start` */
static void core_sort_ints(Vm *vm, Slot *slots)
{
    int64_t *items = &slots[0].list->array->slots[slots[1].i].i;
    size_t count = (size_t)slots[2].i, width = (size_t)slots[3].i;
    if (count <= MOST_INSERTED) {
        core_insertion_sort(items, count, width);
        return;
    }
    String *spare = native_new_string(vm, count * width * sizeof *items);
    if (spare)
        core_radix_sort(vm, items, count, width, (int64_t *)(void *)spare->bytes);
}

/* (text, level) -> int: eight of its bytes, or zeros past the end, as a number that sorts as they do */
static void core_rank_string(Vm *vm, Slot *slots)
{
    (void)vm;
    Str text = native_str(slots[0].string);
    size_t at = (size_t)slots[1].i * WORD_SIZE, left = at < text.size ? text.size - at : 0;
    uint64_t word = left < WORD_SIZE ? word_before(text.bytes + text.size, left) : word_load(text.bytes + at);
    slots[0].u = __builtin_bswap64(word) ^ UINT64_C(1) << 63;
}

const Native core_sort_natives[] = {
    {"std.core.sort_ints", core_sort_ints},
    {"std.core.string_rank", core_rank_string},
    {0},
};
