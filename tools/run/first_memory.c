/* musl's malloc maps fresh pages for each new size of block, faults twice on each, and unmaps them as soon as
 * they are free. So a static command takes its first blocks one after another from a region of its own, uses
 * again those that are freed, and turns to malloc once the region is full.
 * Other builds use malloc alone, which keeps every block in a sanitizer's sight. */
#include "tools/run/first_memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_MEMORY_CELLS = 120 << 10, /* under 2 MiB, so that no system backs it with a huge page */
    LARGEST_BLOCK_BITS = 14,        /* of a count of cells */
    SIZE_CLASSES = 4 * LARGEST_BLOCK_BITS,
};

/* A block is a cell that holds its number of cells, and then those. */
typedef struct BlockHeader {
    _Alignas(16) size_t count;
    struct BlockHeader *next; /* while it is free */
} BlockHeader;

typedef struct {
    size_t used;
    BlockHeader *free[SIZE_CLASSES];
    BlockHeader cells[FIRST_MEMORY_CELLS];
} FirstMemory;

static bool first_memory_holds(const FirstMemory *memory, const void *block)
{
    return (uintptr_t)block - (uintptr_t)memory->cells < sizeof memory->cells;
}

/* Each doubling of the size has four lists. */
static BlockHeader **first_memory_list(FirstMemory *memory, size_t count)
{
    BlockHeader **list = memory->free;
    for (; count >= 8; count /= 2)
        list += 4;
    return list + count;
}

static void *first_memory_take(FirstMemory *memory, size_t size)
{
    size_t count = size / sizeof(BlockHeader) + 1;
    if (count >> LARGEST_BLOCK_BITS)
        return malloc(size);
    BlockHeader **list = first_memory_list(memory, count);
    if (!*list || (*list)->count < count)
        list++;
    BlockHeader *header = *list;
    if (header) {
        *list = header->next;
        return header + 1;
    }
    if (count >= FIRST_MEMORY_CELLS - memory->used)
        return malloc(size);
    header = &memory->cells[memory->used];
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
    BlockHeader *header = (BlockHeader *)block - 1;
    size_t room = header->count * sizeof(BlockHeader);
    void *larger = NULL;
    if (size > room) {
        if (!(larger = first_memory_take(memory, size)))
            return NULL;
        memcpy(larger, block, room);
    } else if (size) {
        return block;
    }
    BlockHeader **list = first_memory_list(memory, header->count);
    header->next = *list;
    *list = header;
    return larger;
}

Allocator first_memory_new(void)
{
    FirstMemory *memory = NULL;
#ifdef LANG_STATIC_COMMANDS
    memory = malloc(sizeof *memory);
#endif
    if (!memory)
        return (Allocator){0};
    memset(memory, 0, offsetof(FirstMemory, cells));
    return (Allocator){first_memory_resize, memory};
}

void first_memory_free(Allocator *allocator)
{
    free(allocator->context);
}
