/* What the VM knows of how strings are stored, beyond vm/native.h. */
#ifndef VM_STRING_H
#define VM_STRING_H

#include "vm/native.h"

/* The end of a longer string, which it shares. So taking a text apart from the front costs what is taken, not
 * what is left. A view has at least half of the bytes that it keeps alive, and ends with their NUL. */
typedef struct {
    Slot header;
    int64_t size;
    Slot owner; /* never a view */
    int64_t start;
} StringView;

_Static_assert(offsetof(StringView, owner) == offsetof(List, storage), "the two shapes share a map");

static inline const char *string_view_bytes(const void *view)
{
    return ((const StringView *)view)->owner.string->bytes + ((const StringView *)view)->start;
}

/* A shorter string fills at most four slots, which stand for it in hashing and comparing: the first, the last
 * and two that are chosen without a branch. vm/jit/shortcut.c does the same in machine code. */
enum { STRING_SHORT = 32, STRING_SHORT_SLOTS = 4 };

static inline size_t string_short_slot(size_t size, size_t which)
{
    size_t last = size / sizeof(Slot);
    return which == 0 ? 0 : which == 1 ? last : (last + which - 2) / 2;
}

/* What a hash mixes with each of those slots. */
static inline uint64_t string_hash_key(uint64_t seed, size_t which)
{
    const uint64_t factors[STRING_SHORT_SLOTS] = {0x243F6A8885A308D3, 0x13198A2E03707345, 0xA4093822299F31D1,
                                                  0x082EFA98EC4E6C89};
    return (seed ^ 0x452821E638D01377) * factors[which];
}

NativeFunction string_concat;     /* (count, strings…) -> string */
NativeFunction string_append;     /* (bytes, text) */
NativeFunction string_append_all; /* (bytes, count, strings…) */
NativeFunction string_equal;      /* (a, b) -> bool, for strings of one size */
NativeFunction string_hash;

#endif
