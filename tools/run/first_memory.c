/* musl's malloc maps fresh pages for each new size of block, and faults twice on each. So a static command
 * takes its first blocks one after another from a region of its own, and turns to malloc once that is full.
 * Other builds use malloc alone, which keeps every block in a sanitizer's sight. */
#include "tools/run/first_memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_MEMORY_CELLS = 24 << 10 };

/* A block is a cell that holds its number of cells, and then those. */
typedef struct {
    _Alignas(16) size_t count;
} BlockHeader;

typedef struct {
    size_t used;
    BlockHeader cells[FIRST_MEMORY_CELLS];
} FirstMemory;

static bool first_memory_holds(const FirstMemory *memory, const void *block)
{
    return (uintptr_t)block - (uintptr_t)memory->cells < sizeof memory->cells;
}

static void *first_memory_take(FirstMemory *memory, size_t size)
{
    size_t count = size / sizeof(BlockHeader) + 1;
    if (count >= FIRST_MEMORY_CELLS - memory->used)
        return malloc(size);
    BlockHeader *header = &memory->cells[memory->used];
    header->count = count;
    memory->used += 1 + count;
    return header + 1;
}

static void *first_memory_resize(void *context, void *block, size_t size)
{
    FirstMemory *memory = context;
    if (!block)
        return size ? first_memory_take(memory, size) : NULL;
    if (!first_memory_holds(memory, block)) {
        if (size)
            return realloc(block, size);
        free(block);
        return NULL;
    }
    size_t count = ((BlockHeader *)block)[-1].count;
    if (size == 0) {
        /* Only the newest block can be taken back. */
        if ((BlockHeader *)block + count == memory->cells + memory->used)
            memory->used -= 1 + count;
        return NULL;
    }
    if (size <= count * sizeof(BlockHeader))
        return block;
    void *larger = first_memory_take(memory, size);
    return larger ? memcpy(larger, block, count * sizeof(BlockHeader)) : NULL;
}

Allocator first_memory_new(void)
{
    FirstMemory *memory = NULL;
#ifdef LANG_STATIC_COMMANDS
    memory = malloc(sizeof *memory);
#endif
    if (!memory)
        return (Allocator){0};
    memory->used = 0;
    return (Allocator){first_memory_resize, memory};
}

void first_memory_free(Allocator *allocator)
{
    free(allocator->context);
}
