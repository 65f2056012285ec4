/* Allocating and freeing the heap's memory. vm/heap/collect.c decides what is alive. */
#include "vm/heap/heap.h"

#include "vm/state.h"

enum {
    FIRST_NURSERY = 512 << 10,
    FIRST_THRESHOLD = 1 << 20,
    LARGEST_YOUNG = 4096, /* slots; larger strings and arrays start old, and are never copied */
};

/* Small widths have a class each. Larger ones share four classes to each doubling. */
static uint32_t heap_class_of(size_t width)
{
    if (width <= HEAP_EXACT_CLASSES)
        return (uint32_t)width;
    uint32_t shift = width <= 32 ? 2 : width <= 64 ? 3 : 4;
    return (uint32_t)((width - 1) >> shift) + 4 * shift + 5;
}

bool heap_resize_nursery(Vm *vm, size_t size)
{
    Heap *heap = &vm->heap;
    Slot *nursery = memory_new(&vm->allocator, size);
    if (!nursery)
        return false;
    memory_free(&vm->allocator, heap->nursery);
    heap->next = heap->nursery = nursery;
    heap->limit = nursery + size / sizeof(Slot);
    heap->nursery_size = size;
    return true;
}

bool heap_init(Vm *vm)
{
    for (uint32_t width = 2; width <= HEAP_LARGEST_CELL; width++)
        vm->heap.classes[heap_class_of(width)].width = width;
    vm->heap.threshold = FIRST_THRESHOLD;
    if (!heap_resize_nursery(vm, FIRST_NURSERY))
        return false;
    if (STRESS)
        vm->heap.limit = vm->heap.next;
    return true;
}

static void heap_free_pages(Vm *vm, Page *page)
{
    for (Page *next; page; page = next) {
        next = page->next;
        memory_free(&vm->allocator, page);
    }
}

void heap_free(Vm *vm)
{
    Heap *heap = &vm->heap;
    for (size_t i = 0; i < HEAP_SIZE_CLASSES; i++)
        heap_free_pages(vm, heap->classes[i].pages);
    heap_free_pages(vm, heap->spare);
    for (Large *large = heap->large, *next; large; large = next) {
        next = large->next;
        memory_free(&vm->allocator, large);
    }
    memory_free(&vm->allocator, heap->nursery);
    memory_free(&vm->allocator, heap->remembered.items);
    memory_free(&vm->allocator, heap->watches.items);
}

static Slot *heap_new_large(Vm *vm, size_t width)
{
    Large *large = memory_new(&vm->allocator, sizeof *large + width * sizeof(Slot));
    if (!large)
        return NULL;
    large->next = vm->heap.large;
    large->size = width * sizeof(Slot);
    vm->heap.large = large;
    vm->heap.old_size += large->size;
    return large->object;
}

static Page *heap_add_page(Vm *vm, SizeClass *class)
{
    Heap *heap = &vm->heap;
    Page *page = heap->spare;
    if (page) {
        heap->spare = page->next;
        heap->spare_count--;
    } else if (!(page = memory_new(&vm->allocator, sizeof *page + HEAP_PAGE_SLOTS * sizeof(Slot)))) {
        return NULL;
    }
    page->next = class->pages;
    page->end = page->cells;
    return class->pages = page;
}

Slot *heap_new_old(Vm *vm, size_t width)
{
    if (width > HEAP_LARGEST_CELL)
        return heap_new_large(vm, width);
    SizeClass *class = &vm->heap.classes[heap_class_of(width)];
    Slot *cell = heap_take(&vm->heap, class);
    return cell || !heap_add_page(vm, class) ? cell : heap_take(&vm->heap, class);
}

/* Garbage counts until the next collection, which cannot run now. So this refuses only what could
 * never fit the limit, and leaves the exact judgement to that collection. */
static Slot *heap_new_outside_nursery(Vm *vm, uint64_t width)
{
    Heap *heap = &vm->heap;
    if (heap->max_size && (width > heap->max_size / sizeof(Slot) ||
                           (heap->old_size + width * sizeof(Slot)) / 2 > heap->max_size + heap->nursery_size))
        return vm_fail_heap_limit(vm);
    Slot *object = width < PTRDIFF_MAX / sizeof(Slot) / 2 ? heap_new_old(vm, (size_t)width) : NULL;
    if (!object)
        return vm_fail_memory(vm);
    if (width <= LARGEST_YOUNG || heap->old_size > heap->threshold)
        heap->wanted = vm->attention = true;
    return object;
}

Object *heap_new(Vm *vm, const Shape *shape, uint64_t width)
{
    Heap *heap = &vm->heap;
    Slot *object = heap->next;
    ASSERT(width >= 2);
    if (width <= LARGEST_YOUNG &&
        width <= heap->nursery_size / sizeof(Slot) - (size_t)(object - heap->nursery))
        heap->next += width;
    else if (!(object = heap_new_outside_nursery(vm, width)))
        return NULL;
    if (STRESS && heap->next > heap->limit)
        heap->wanted = vm->attention = true;
    object->pointer = shape;
    return (Object *)object;
}

Object *heap_new_static(Vm *vm, const Shape *shape, size_t width)
{
    Object *object = vm_allocate(vm, width * sizeof(Slot));
    if (!object || !VECTOR_PUSH(&vm->arena, vm->heap.statics, object))
        return vm_fail_memory(vm);
    object->header.pointer = shape;
    return object;
}

/* Returns how many of the page's cells are alive. If any is, the others join the class's free list. */
static size_t heap_sweep_page(SizeClass *class, Page *page)
{
    size_t alive = 0, width = class->width;
    Slot *free = class->free;
    for (Slot *cell = page->end; cell != page->cells;) {
        cell -= width;
        if (cell->word & HEAP_MARK) {
            cell->word ^= HEAP_MARK;
            alive++;
        } else {
            if (STRESS)
                memset(cell, 0xDE, width * sizeof(Slot));
            cell[0].word = 0;
            cell[1].object = (Object *)free;
            free = cell;
        }
    }
    if (alive)
        class->free = free;
    return alive;
}

void heap_sweep(Vm *vm)
{
    Heap *heap = &vm->heap;
    heap->old_size = 0;
    for (SizeClass *class = heap->classes; class < heap->classes + HEAP_SIZE_CLASSES; class ++) {
        class->free = NULL;
        for (Page **link = &class->pages, *page; (page = *link);) {
            size_t alive = heap_sweep_page(class, page);
            heap->old_size += (uint64_t)alive * class->width * sizeof(Slot);
            if (alive) {
                link = &page->next;
            } else {
                *link = page->next;
                page->next = heap->spare;
                heap->spare = page;
                heap->spare_count++;
            }
        }
    }
    for (Large **link = &heap->large, *large; (large = *link);) {
        if (large->object->word & HEAP_MARK) {
            large->object->word ^= HEAP_MARK;
            heap->old_size += large->size;
            link = &large->next;
        } else {
            *link = large->next;
            memory_free(&vm->allocator, large);
        }
    }
    for (uint32_t i = 0; i < heap->statics.count; i++)
        heap->statics.items[i]->header.word &= ~(uintptr_t)HEAP_MARK;

    /* Marking costs in proportion to what is alive, so growing in proportion keeps the total linear.
     * Pages that the heap will not need before then go back to the allocator. */
    heap->live_size = heap->old_size;
    uint64_t room = heap->old_size / 4 * 3 + FIRST_THRESHOLD;
    heap->threshold = heap->old_size + room;
    if (heap->max_size && heap->threshold > heap->max_size)
        heap->threshold = heap->max_size;
    for (; heap->spare_count > room / (HEAP_PAGE_SLOTS * sizeof(Slot)); heap->spare_count--) {
        Page *page = heap->spare;
        heap->spare = page->next;
        memory_free(&vm->allocator, page);
    }
}

void heap_walk_old(Heap *heap, void (*visit)(void *context, Slot *object), void *context)
{
    for (const SizeClass *class = heap->classes; class < heap->classes + HEAP_SIZE_CLASSES; class ++)
        for (Page *page = class->pages; page; page = page->next)
            for (Slot *cell = page->cells; cell < page->end; cell += class->width)
                if (cell->word)
                    visit(context, cell);
    for (Large *large = heap->large; large; large = large->next)
        visit(context, large->object);
}

/* A loop that allocates nothing can remember the same slots without end. This drops the repeats, by
 * marking each slot that it keeps, and the slots that point to old objects again. */
static void heap_forget_repeats(Heap *heap)
{
    size_t kept = 0;
    for (size_t i = 0; i < heap->remembered.count; i++) {
        Slot *slot = heap->remembered.items[i];
        if (heap_is_young(heap, slot->object) && !(slot->word & HEAP_MARK)) {
            slot->word |= HEAP_MARK;
            heap->remembered.items[kept++] = slot;
        }
    }
    heap->remembered.count = kept;
    for (size_t i = 0; i < kept; i++)
        heap->remembered.items[i]->word ^= HEAP_MARK;
}

void heap_remember(Vm *vm, Slot *slot)
{
    Heap *heap = &vm->heap;
    ASSERT(!heap_is_young(heap, slot));
    if (heap->remembered.count == heap->remembered.capacity) {
        heap_forget_repeats(heap);
        if (heap->remembers_all ||
            !memory_reserve(&vm->allocator, &heap->remembered.items, &heap->remembered.capacity,
                            2 * heap->remembered.count + 256, sizeof(Slot *))) {
            heap->remembers_all = true;
            heap->remembered.count = 0;
            return;
        }
    }
    heap->remembered.items[heap->remembered.count++] = slot;
}

void heap_remember_items(Vm *vm, const Shape *shape, Slot *slots, size_t width)
{
    if (shape->references.count == 0 || heap_is_young(&vm->heap, slots))
        return;
    for (Slot *item = slots; item < slots + width; item += shape->width)
        for (uint32_t i = 0; i < shape->references.count; i++)
            if (heap_is_young(&vm->heap, item[shape->references.positions[i]].object))
                heap_remember(vm, &item[shape->references.positions[i]]);
}
