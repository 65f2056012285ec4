/* musl's malloc maps fresh pages for each new size of block, and faults twice on each. So a static command
 * takes its first blocks one after another from a region of its own, and turns to malloc once that is full.
 * Other builds use malloc alone, which keeps every block in a sanitizer's sight. */
#include "tools/run/first_memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef LANG_STATIC_COMMANDS
enum { FIRST_MEMORY_CELLS = 24 << 10 };
#else
enum { FIRST_MEMORY_CELLS = 1 };
#endif

/* A block is a cell that holds its number of cells, and then those. */
typedef struct {
    _Alignas(16) size_t count;
} BlockHeader;

static BlockHeader first_memory[FIRST_MEMORY_CELLS];
static size_t first_memory_used;

static bool first_memory_holds(const void *block)
{
    return (uintptr_t)block - (uintptr_t)first_memory < sizeof first_memory;
}

static void *first_memory_new(size_t size)
{
    size_t count = size / sizeof(BlockHeader) + 1;
    if (count >= FIRST_MEMORY_CELLS - first_memory_used)
        return malloc(size);
    BlockHeader *header = &first_memory[first_memory_used];
    header->count = count;
    first_memory_used += 1 + count;
    return header + 1;
}

void *first_memory_resize(void *context, void *block, size_t size)
{
    (void)context;
    if (!block)
        return size ? first_memory_new(size) : NULL;
    if (!first_memory_holds(block)) {
        if (size)
            return realloc(block, size);
        free(block);
        return NULL;
    }
    size_t count = ((BlockHeader *)block)[-1].count;
    if (size == 0) {
        /* Only the newest block can be taken back. */
        if ((BlockHeader *)block + count == first_memory + first_memory_used)
            first_memory_used -= 1 + count;
        return NULL;
    }
    if (size <= count * sizeof(BlockHeader))
        return block;
    void *larger = first_memory_new(size);
    return larger ? memcpy(larger, block, count * sizeof(BlockHeader)) : NULL;
}
