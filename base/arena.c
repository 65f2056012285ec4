/* Arenas: zeroed memory that is freed all at once. */
#include "base/arena.h"

#include <string.h>

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    Allocator allocator;          /* an arena may be given another while it lives */
    _Alignas(8) uint64_t bytes[]; /* i686 would settle for 4, and messages keep three bits in an address */
} ArenaBlock;

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 1 << 20 };

static void *arena_fail(Arena *arena)
{
    arena->failed = true;
    return NULL;
}

static void *arena_add_block(Arena *arena, size_t size)
{
    ArenaBlock *block = memory_new(&arena->allocator, sizeof *block + size);
    if (!block)
        return arena_fail(arena);
    block->previous = arena->blocks;
    block->allocator = arena->allocator;
    arena->blocks = block;
    return block->bytes;
}

void *arena_take_slowly(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return arena_fail(arena);
    size = (size + 7) & ~(size_t)7;
    if (size >= arena->left) {
        size_t usual = arena->size < LARGEST_BLOCK ? arena->size + SMALLEST_BLOCK : LARGEST_BLOCK;
        char *bytes = arena_add_block(arena, size > usual / 2 ? size : usual);
        if (!bytes)
            return NULL;
        arena->size += size > usual / 2 ? size : usual;
        if (size > usual / 2)
            return bytes;
        arena->next = bytes;
        arena->left = usual;
    }
    char *bytes = arena->next;
    arena->next += size;
    arena->left -= size;
    return bytes;
}

/* Memory is zeroed as it is handed out, so the unused end of a block is never touched. */
void *arena_new(Arena *arena, size_t size)
{
    void *bytes = arena_take(arena, size);
    return bytes ? memset(bytes, 0, size) : NULL;
}

void *arena_array(Arena *arena, size_t count, size_t item_size)
{
    size_t size;
    return __builtin_mul_overflow(count, item_size, &size) ? arena_fail(arena) : arena_new(arena, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_take(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void arena_reset(Arena *arena)
{
    if (arena->next && !arena->blocks->previous) {
        arena->left += (size_t)(arena->next - (char *)arena->blocks->bytes);
        arena->next = (char *)arena->blocks->bytes;
        return;
    }
    Arena before = *arena;
    arena_free(arena);
    arena->size = before.size < LARGEST_BLOCK ? before.size : LARGEST_BLOCK;
    arena->failed = before.failed;
}

void arena_free(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        Allocator allocator = block->allocator;
        memory_free(&allocator, block);
    }
    *arena = (Arena){.allocator = arena->allocator};
}

bool arena_grow_vector(Arena *arena, void *items_pointer, uint32_t *capacity, size_t item_size)
{
    uint32_t grown = *capacity ? *capacity * 2 : 4;
    size_t size;
    bool fits = grown > *capacity && !__builtin_mul_overflow(grown, item_size, &size);
    void *items = fits ? arena_take(arena, size) : arena_fail(arena);
    if (!items)
        return false;
    void *old;
    memcpy(&old, items_pointer, sizeof old);
    if (*capacity)
        memcpy(items, old, *capacity * item_size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}
