/* The old space's memory: chunks of pages of cells, and large objects. Sweeping reads only the pages' bits.
 */
#include "vm/heap/state.h"

enum {
    SMALLEST_CHUNK = 8,   /* pages */
    SPARE_SIZE = 1 << 20, /* bytes of empty pages that are kept even past the goal */
    /* What it costs to sweep a page or a large object, and how many bytes can be freed for one unit. */
    SWEEP_WORK = 8,
    FREED_PER_WORK = 512,
    FREED_AT_ONCE = HEAP_SLICE * FREED_PER_WORK,
};

static Page *old_page(const Chunk *chunk, unsigned number)
{
    return old_aligned((char *)chunk->block + (number + (size_t)1) * OLD_PAGE_SIZE - 1);
}

static Slot *old_cell(Page *page, size_t number)
{
    return (Slot *)(void *)((char *)page + page->start) + number * page->width;
}

static uint64_t old_low_bits(size_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* ---- Chunks ---- */

/* Enters the chunk's pages in the table of regions, or takes them out again. */
static SELDOM NO_INLINE void old_toggle_regions(OldSpace *old, const Chunk *chunk)
{
    for (unsigned i = 0; i < 64 && chunk->all >> i; i++) {
        uintptr_t address = (uintptr_t)old_page(chunk, i);
        Region *region = old_region(old->regions, old->region_mask, address);
        old->region_count += !region->last;
        region->last = address | (OLD_REGION_SIZE - 1);
        region->pages ^= UINT64_C(1) << (address >> OLD_PAGE_BITS & 63);
    }
}

/* Makes room for the two regions that a chunk may lie in. */
static SELDOM bool old_reserve_regions(Vm *vm)
{
    OldSpace *old = &vm->heap.old;
    if (old->region_count + 2 <= old->region_mask / 2)
        return true;
    size_t mask = old->region_mask * 2 | 15;
    Region *regions = memory_new_zeroed(&vm->allocator, (mask + 1) * sizeof *regions);
    if (!regions)
        return false;
    for (size_t i = 0; i <= old->region_mask; i++)
        if (old->regions[i].last)
            *old_region(regions, mask, old->regions[i].last) = old->regions[i];
    if (old->region_mask)
        memory_free(&vm->allocator, old->regions);
    old->regions = regions;
    old->region_mask = mask;
    return true;
}

/* The allocator promises no alignment, so a chunk has a page's worth to spare, which is never touched. */
static SELDOM Chunk *old_add_chunk(Vm *vm)
{
    OldSpace *old = &vm->heap.old;
    size_t at = 0, count = SMALLEST_CHUNK + old->page_count / 4;
    while (at < old->chunks.count && old->chunks.items[at].block)
        at++;
    if (!old_reserve_regions(vm) ||
        !memory_reserve(&vm->allocator, &old->chunks.items, &old->chunks.capacity, at + 1, sizeof(Chunk)))
        return NULL;
    void *block;
    for (count = count < 64 ? count : 64; !(block = memory_new(&vm->allocator, (count + 1) * OLD_PAGE_SIZE));)
        if ((count /= 4) == 0)
            return NULL;
    Chunk *chunk = &old->chunks.items[at];
    *chunk = (Chunk){block, old_low_bits(count), old_low_bits(count), 0};
    old->chunks.count += at == old->chunks.count;
    old->page_count += count;
    old->first_open = at;
    old_toggle_regions(old, chunk);
    return chunk;
}

/* Pages are taken from the first chunks, which lets the last ones drain. */
SELDOM bool old_release(Vm *vm, int64_t work)
{
    OldSpace *old = &vm->heap.old;
    uint64_t kept = SPARE_SIZE + (vm->heap.goal > old->large_size ? vm->heap.goal - old->large_size : 0);
    for (size_t i = old->chunks.count; i-- > old->first_open && old->page_count > kept / OLD_PAGE_SIZE;) {
        Chunk *chunk = &old->chunks.items[i];
        if (!chunk->block || chunk->free != chunk->all)
            continue;
        if (work <= 0)
            return false;
        size_t count = 64 - (size_t)__builtin_clzll(chunk->all);
        work -= (int64_t)(count * OLD_PAGE_SIZE / FREED_PER_WORK);
        old_toggle_regions(old, chunk);
        old->page_count -= count;
        memory_free(&vm->allocator, chunk->block);
        *chunk = (Chunk){0};
    }
    return true;
}

/* ---- Allocating ---- */

static SELDOM Page *old_add_page(Vm *vm, size_t class, size_t width, bool leaf)
{
    OldSpace *old = &vm->heap.old;
    while (old->first_open < old->chunks.count && !old->chunks.items[old->first_open].free)
        old->first_open++;
    Chunk *chunk =
        old->first_open < old->chunks.count ? &old->chunks.items[old->first_open] : old_add_chunk(vm);
    if (!chunk)
        return NULL;
    Page *page = old_page(chunk, (unsigned)__builtin_ctzll(chunk->free));
    chunk->free &= chunk->free - 1;
    uint32_t size = (uint32_t)(width * sizeof(Slot));
    /* Cells start at a cache line, so that those of 32 and 64 bytes never lie in two. */
    size_t start = (sizeof *page + (OLD_PAGE_SIZE / size + 63) / 64 * sizeof(CellBits) + CACHE_LINE - 1) &
                   -(size_t)CACHE_LINE;
    memset(page, 0, start);
    page->reciprocal = UINT32_MAX / size + 1;
    page->start = (uint16_t)start;
    page->count = (uint16_t)((OLD_PAGE_SIZE - start) / size);
    page->width = (uint16_t)width;
    page->class = (uint8_t) class;
    page->leaf = leaf;
    return page;
}

/* A page learns which cells were taken only when its class lets go of them. */
static NO_INLINE void old_settle_class(SizeClass *class)
{
    if (!class->cells)
        return;
    CellBits *bits = &class->page->bits[--class->group];
    bits->used = ~class->free & old_low_bits(class->page->count - class->group * 64U);
    bits->marked &= ~class->free;
    class->cells = NULL;
    class->free = 0;
}

SELDOM void old_settle(OldSpace *old)
{
    for (size_t i = 0; i < (size_t)2 * HEAP_SIZE_CLASSES; i++)
        old_settle_class(&old->classes[i / 2][i % 2]);
}

/* While marking, cells are marked before they are handed out. */
static NO_INLINE bool old_refill(Vm *vm, size_t number, size_t width, bool leaf)
{
    SizeClass *class = &vm->heap.old.classes[number][leaf];
    old_settle_class(class);
    class->width = (uint16_t)width;
    for (;; class->page = class->page->next, class->group = 0) {
        if (!class->page && !(class->page = old_add_page(vm, number, width, leaf)))
            return false;
        for (size_t first; (first = class->group * (size_t)64) < class->page->count;) {
            CellBits *bits = &class->page->bits[class->group++];
            if (!(class->free = ~bits->used & old_low_bits(class->page->count - first)))
                continue;
            if (vm->heap.phase == HEAP_MARKING)
                bits->marked |= class->free;
            class->cells = old_cell(class->page, first);
            return true;
        }
    }
}

SELDOM Large *old_resize(Vm *vm, Large *large, size_t room)
{
    size_t position = large ? large->position : vm->heap.old.large.count;
    Large *before = large;
    if (!(large = memory_resize(&vm->allocator, STRESS ? NULL : large, sizeof *large + room * sizeof(Slot))))
        return NULL;
    if (STRESS && before) {
        memcpy(large, before, sizeof *large + before->width * sizeof(Slot));
        memset(before, 0xDE, sizeof *large + large->width * sizeof(Slot));
        memory_free(&vm->allocator, before);
    }
    large->room = room;
    large->position = position;
    return vm->heap.old.large.items[position] = large;
}

/* Large objects cannot use empty pages, so those make way for them. */
NO_INLINE void old_widen(Vm *vm, Large *large, size_t width)
{
    OldSpace *old = &vm->heap.old;
    uint64_t before = old->large_size, step = (uint64_t)SMALLEST_CHUNK * OLD_PAGE_SIZE;
    old->large_size += (width - large->width) * sizeof(Slot);
    large->width = width;
    if (old->large_size / step != before / step)
        old_release(vm, 1 + (int64_t)((old->large_size - before) / FREED_PER_WORK));
}

Slot *old_new(Vm *vm, size_t width, bool leaf)
{
    OldSpace *old = &vm->heap.old;
    if (width <= OLD_LARGEST_CELL) {
        size_t shift = width <= 32 ? 2 : width <= 64 ? 3 : 4;
        size_t number = width <= OLD_EXACT_CLASSES ? width : ((width - 1) >> shift) + 4 * shift + 5;
        SizeClass *class = &old->classes[number][leaf];
        return class->free || old_refill(vm, number, old_rounded_width(width), leaf) ? old_take(class) : NULL;
    }
    Large *large = memory_reserve(&vm->allocator, &old->large.items, &old->large.capacity,
                                  old->large.count + 1, sizeof(Large *))
                       ? old_resize(vm, NULL, width)
                       : NULL;
    if (!large)
        return NULL;
    old->large.count++;
    large->width = large->scanned = 0;
    old_widen(vm, large, width);
    large->marked = vm->heap.phase == HEAP_MARKING;
    return large->object;
}

/* ---- Walking ---- */

SELDOM void old_walk(OldSpace *old, void *context, ObjectVisitor *visit)
{
    old_settle(old);
    for (size_t i = 0; i < old->chunks.count * 64; i++) {
        const Chunk *chunk = &old->chunks.items[i / 64];
        Page *page = (chunk->all & ~chunk->free) >> i % 64 & 1 ? old_page(chunk, i % 64) : NULL;
        for (size_t cell = 0; page && cell < page->count; cell++)
            if (page->bits[cell / 64].used >> cell % 64 & 1)
                visit(context, old_cell(page, cell));
    }
    for (size_t i = 0; i < old->large.count; i++)
        visit(context, old->large.items[i]->object);
}

SELDOM void old_clear_marks(OldSpace *old)
{
    old_settle(old);
    for (size_t i = 0; i < old->chunks.count; i++) {
        const Chunk *chunk = &old->chunks.items[i];
        for (uint64_t pages = chunk->all & ~chunk->free; pages; pages &= pages - 1) {
            Page *page = old_page(chunk, (unsigned)__builtin_ctzll(pages));
            for (size_t group = 0; group * 64 < page->count; group++)
                page->bits[group].marked = 0;
        }
    }
    for (size_t i = 0; i < old->large.count; i++) {
        old->large.items[i]->marked = false;
        old->large.items[i]->scanned = 0;
    }
}

/* ---- Sweeping ---- */

/* No cell is taken from a page until it has been swept, and pages that are added meanwhile need no sweep. */
SELDOM void old_begin_sweep(OldSpace *old)
{
    old_settle(old);
    memset(old->classes, 0, sizeof old->classes);
    for (size_t i = 0; i < old->chunks.count; i++)
        old->chunks.items[i].unswept = old->chunks.items[i].all & ~old->chunks.items[i].free;
    old->unswept_chunks = old->chunks.count;
    old->unswept_large = old->large.count;
}

/* False if nothing in it is alive. */
static bool old_sweep_page(OldSpace *old, Page *page)
{
    uint64_t alive = 0, room = 0;
    for (size_t first = 0; first < page->count; first += 64) {
        CellBits *bits = &page->bits[first / 64];
        uint64_t dead = bits->used & ~bits->marked;
        if (dead)
            old->size -= (uint64_t)__builtin_popcountll(dead) * page->width * sizeof(Slot);
        for (; STRESS && dead; dead &= dead - 1)
            memset(old_cell(page, first + (size_t)__builtin_ctzll(dead)), 0xDE, page->width * sizeof(Slot));
        alive |= bits->marked;
        room |= ~bits->marked & old_low_bits(page->count - first);
        *bits = (CellBits){.used = bits->marked};
    }
    if (alive && room) {
        SizeClass *class = &old->classes[page->class][page->leaf];
        Page **link = class->page ? &class->page->next : &class->page;
        page->next = *link;
        *link = page;
    }
    return alive;
}

/* Unmapping takes time by the page, so a huge block is shrunk bit by bit, unless the allocator does that by
 * copying. Returns the work done. */
static SELDOM int64_t old_free_dying(Vm *vm)
{
    OldSpace *old = &vm->heap.old;
    Large *large = old->dying;
    size_t size = large->width * sizeof(Slot);
    if (size > FREED_AT_ONCE) {
        uintptr_t address = (uintptr_t)large;
        large->width -= FREED_AT_ONCE / sizeof(Slot);
        old->dying = memory_resize(&vm->allocator, large, sizeof *large + size - FREED_AT_ONCE);
        if ((uintptr_t)old->dying == address)
            return HEAP_SLICE;
        large = old->dying ? old->dying : large;
    }
    memory_free(&vm->allocator, large);
    old->dying = NULL;
    return (int64_t)(size / FREED_PER_WORK);
}

static void old_sweep_large(OldSpace *old, Large *large)
{
    if (large->marked) {
        large->marked = false;
        large->scanned = 0;
        return;
    }
    Large *last = old->large.items[--old->large.count];
    old->large.items[last->position = large->position] = last;
    old->size -= large->width * sizeof(Slot);
    old->large_size -= large->width * sizeof(Slot);
    old->dying = large;
}

bool old_sweep(Vm *vm, int64_t work)
{
    OldSpace *old = &vm->heap.old;
    for (; work > 0; work -= SWEEP_WORK) {
        Chunk *chunk = old->unswept_chunks ? &old->chunks.items[old->unswept_chunks - 1] : NULL;
        if (chunk && chunk->unswept) {
            unsigned number = 63 - (unsigned)__builtin_clzll(chunk->unswept);
            chunk->unswept ^= UINT64_C(1) << number;
            if (old_sweep_page(old, old_page(chunk, number)))
                continue;
            chunk->free |= UINT64_C(1) << number;
            if (old->first_open >= old->unswept_chunks)
                old->first_open = old->unswept_chunks - 1;
        } else if (chunk) {
            old->unswept_chunks--;
        } else if (old->dying) {
            work -= old_free_dying(vm);
        } else if (old->unswept_large) {
            old_sweep_large(old, old->large.items[--old->unswept_large]);
        } else {
            return true;
        }
    }
    return false;
}

void old_free(Vm *vm)
{
    OldSpace *old = &vm->heap.old;
    for (size_t i = 0; i < old->chunks.count; i++)
        memory_free(&vm->allocator, old->chunks.items[i].block);
    for (size_t i = 0; i < old->large.count; i++)
        memory_free(&vm->allocator, old->large.items[i]);
    memory_free(&vm->allocator, old->dying);
    memory_free(&vm->allocator, old->chunks.items);
    memory_free(&vm->allocator, (void *)old->large.items);
    if (old->region_mask)
        memory_free(&vm->allocator, old->regions);
}
