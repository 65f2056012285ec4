/* The write barrier's slow paths, and the remembered set.
 *
 * The set lists slots, not objects, so a store in a large list never causes a scan of it. The collector looks
 * at what a slot holds by then, so a slot that is stored in again needs no second entry. */
#include "vm/heap/state.h"

enum {
    FIRST_REMEMBERED = STRESS ? 4 : 1024,
    MOST_REMEMBERED = 16 << 10, /* any more bring the minor collection forward, to keep it short */
};

/* A loop that allocates nothing can remember slots without end. This keeps one entry for each that points
 * into the nursery, by marking the slot for a moment, and does now what the others were waiting for. */
static void barrier_compact(Vm *vm)
{
    Heap *heap = &vm->heap;
    size_t kept = 0;
    for (size_t i = 0; i < heap->remembered.count; i++) {
        Slot *slot = heap->remembered.items[i];
        if (!heap_is_young(heap, slot->object)) {
            if (heap->phase == HEAP_MARKING)
                mark_slot(vm, slot);
        } else if (!(slot->word & HEAP_MARK)) {
            slot->word |= HEAP_MARK;
            heap->remembered.items[kept++] = slot;
        }
    }
    heap->remembered.count = kept;
    for (size_t i = 0; i < kept; i++)
        heap->remembered.items[i]->word ^= HEAP_MARK;
    if (kept > MOST_REMEMBERED / 2)
        heap_crowd(vm);
    /* Stores are slower until marking is over, so they hasten it. */
    if (heap->phase == HEAP_MARKING)
        heap->wanted = vm->attention = true;
}

void heap_remember(Vm *vm, Slot *slot)
{
    Heap *heap = &vm->heap;
    ASSERT(!heap_is_young(heap, slot));
    if (heap->remembered.count == heap->remembered.capacity) {
        barrier_compact(vm);
        size_t needed = 2 * heap->remembered.count;
        if (heap->remembers_all ||
            !memory_reserve(&vm->allocator, &heap->remembered.items, &heap->remembered.capacity,
                            needed > FIRST_REMEMBERED ? needed : FIRST_REMEMBERED, sizeof(Slot *))) {
            heap->remembers_all = true;
            heap->remembered.count = 0;
            return;
        }
    }
    heap->remembered.items[heap->remembered.count++] = slot;
}

void barrier_forget(Vm *vm)
{
    Heap *heap = &vm->heap;
    heap->remembered.count = 0;
    heap->remembers_all = false;
    Slot **items =
        heap->remembered.capacity > MOST_REMEMBERED
            ? memory_resize(&vm->allocator, (void *)heap->remembered.items, MOST_REMEMBERED * sizeof(Slot *))
            : NULL;
    if (items) {
        heap->remembered.items = items;
        heap->remembered.capacity = MOST_REMEMBERED;
    }
}

void barrier_relocate(Heap *heap, uintptr_t from, size_t width, Slot *to)
{
    for (size_t i = 0; i < heap->remembered.count; i++) {
        size_t position = ((uintptr_t)heap->remembered.items[i] - from) / sizeof(Slot);
        if (position < width)
            heap->remembered.items[i] = to + position;
    }
}

void heap_remember_items(Vm *vm, const Shape *shape, Slot *slots, size_t width)
{
    const Heap *heap = &vm->heap;
    if (shape->references.count == 0 || heap_is_young(heap, slots))
        return;
    for (Slot *item = slots; item < slots + width; item += shape->width)
        for (uint32_t i = 0; i < shape->references.count; i++) {
            Slot *slot = &item[shape->references.positions[i]];
            if (heap_is_young(heap, slot->object))
                heap_remember(vm, slot);
            else if (heap->phase == HEAP_MARKING)
                mark_slot(vm, slot);
        }
}

/* Items that shift within a large array are not read again. Their entries in the set move with them, and
 * marking steps back by the distance, for those that have slipped behind it. */
static void barrier_shift(Vm *vm, Array *array, Slot *to, Slot *from, size_t width)
{
    Large *large = old_large_of(array);
    size_t distance = (size_t)(to < from ? from - to : to - from);
    barrier_relocate(&vm->heap, (uintptr_t)from, width, to);
    if (to < from)
        large->scanned -= distance < large->scanned ? distance : large->scanned;
    if (vm->heap.remembered.count > OLD_LARGEST_CELL + width / 32)
        heap_crowd(vm);
    heap_remember_items(vm, layout_shape_of(array), to < from ? to + width : from, distance);
}

void heap_move_items(Vm *vm, Array *to, size_t at, const Array *from, size_t start, size_t count)
{
    const Heap *heap = &vm->heap;
    const Shape *shape = layout_shape_of(to);
    size_t width = count * shape->width;
    Slot *target = to->slots + at * shape->width;
    memmove(target, from->slots + start * shape->width, width * sizeof(Slot));
    if (shape->references.count == 0 || heap_is_young(heap, to))
        return;
    bool shifts = to == from && (at < start ? start - at : at - start) < count / 2;
    if (shifts && width > OLD_LARGEST_CELL && heap->remembered.count < width)
        barrier_shift(vm, to, target, to->slots + start * shape->width, width);
    else if (heap->remembered.count || heap->phase == HEAP_MARKING || heap_is_young(heap, from))
        heap_remember_items(vm, shape, target, width);
}
