/* Marking the old space, a slice at a time. Large arrays and deep stacks are scanned in pieces, so no object
 * makes a slice long. vm/heap/state.h has the rule that lets the program run in between. */
#include "vm/heap/state.h"
#include "vm/watermark.h"

enum {
    ARRAY_PIECE = STRESS ? 4 : 512, /* slots */
    FIBER_WORK = 8,                 /* a fiber and its stack are seldom in the cache */
    FRAME_WORK = 2,
};

/* The first entries are in the VM, so that marking gets on even if no memory is to be had. */
static SELDOM NO_INLINE bool mark_grow(Vm *vm)
{
    Marker *marker = &vm->heap.marker;
    size_t size = marker->grey.capacity * sizeof(Slot *);
    bool first = marker->grey.items == marker->first_grey;
    Slot **items = marker->overflowed || size > SIZE_MAX / 4
                       ? NULL
                       : memory_resize(&vm->allocator, first ? NULL : (void *)marker->grey.items, 2 * size);
    if (!items) {
        marker->overflowed = true;
        return false;
    }
    if (first)
        memcpy((void *)items, (const void *)marker->first_grey, size);
    marker->grey.items = items;
    marker->grey.capacity *= 2;
    return true;
}

/* The caller keeps the number of grey objects, and is given the new one. */
static ALWAYS_INLINE size_t mark_push(Vm *vm, size_t count, Slot *object)
{
    Marker *marker = &vm->heap.marker;
    if (!UNLIKELY(count == marker->grey.capacity) || mark_grow(vm))
        marker->grey.items[count++] = object;
    return count;
}

/* These two mark an object, and say whether it is now to be scanned.
 *
 * Young objects are left to the minor collection, unless that has failed. Then their marks are in their
 * headers, as the program will not run before they are cleared. */
static NO_INLINE bool mark_outside_pages(const Heap *heap, Slot *object)
{
    if (heap_is_young(heap, object)) {
        if (!heap->marker.marks_young || (object->word & HEAP_MARK))
            return false;
        object->word |= HEAP_MARK;
    } else {
        if (heap_width(object->pointer, object) <= OLD_LARGEST_CELL || old_large_of(object)->marked)
            return false;
        old_large_of(object)->marked = true;
    }
    return heap_marked_shape(object)->references.count;
}

static ALWAYS_INLINE bool mark_cell(Page *page, const Slot *object)
{
    uint32_t cell = old_cell_number(page, object);
    uint64_t *marked = &page->bits[cell / 64].marked, bit = UINT64_C(1) << cell % 64;
    if (*marked & bit)
        return false;
    ASSERT(page->bits[cell / 64].used & bit);
    *marked |= bit;
    return !page->leaf;
}

NO_INLINE void mark_slot(void *vm, Slot *slot)
{
    Heap *heap = &((Vm *)vm)->heap;
    Slot *object = (Slot *)slot->object;
    if (!object)
        return;
    Page *page = old_page_of(&heap->old, object);
    if (page ? mark_cell(page, object) : mark_outside_pages(heap, object))
        heap->marker.grey.count = mark_push(vm, heap->marker.grey.count, object);
}

SELDOM bool mark_is_set(const Heap *heap, const Slot *object)
{
    const Page *page = old_page_of(&heap->old, object);
    if (page)
        return page->bits[old_cell_number(page, object) / 64].marked >> old_cell_number(page, object) % 64 &
               1;
    if (heap_is_young(heap, object))
        return object->word & HEAP_MARK;
    return heap_width(heap_marked_shape(object), object) <= OLD_LARGEST_CELL || old_large_of(object)->marked;
}

/* Many references lead to `*page`, which then needs no looking up. Otherwise as mark_push. */
static ALWAYS_INLINE size_t mark_fields(Vm *vm, size_t count, Page **page, const Slot *item, ReferenceMap map)
{
    const uint16_t *position = map.positions, *end = position + map.count;
    do {
        Slot *child = (Slot *)item[*position].object;
        if (!child)
            continue;
        if (old_aligned(child) != *page)
            *page = old_page_of(&vm->heap.old, child);
        if (*page ? mark_cell(*page, child) : mark_outside_pages(&vm->heap, child))
            count = mark_push(vm, count, child);
    } while (++position < end);
    return count;
}

/* Scans any object, or the next piece of a large array, and returns the work done. The rest waits below what
 * this piece leads to, which keeps the list of grey objects short. */
static NO_INLINE size_t mark_piece(Vm *vm, Slot *object)
{
    const Shape *shape = heap_marked_shape(object);
    size_t first = shape->kind == SHAPE_FIXED ? 0 : SLOT_ITEMS, start = 0,
           end = heap_width(shape, object) - first;
    size_t count = vm->heap.marker.grey.count;
    if (first && end > OLD_LARGEST_CELL && !heap_is_young(&vm->heap, object)) {
        Large *large = old_large_of(object);
        size_t piece = (size_t)(ARRAY_PIECE / shape->width + 1) * shape->width;
        start = large->scanned;
        if (end - start > piece) {
            end = start + piece;
            count = mark_push(vm, count, object);
        }
        large->scanned = end;
    }
    Page *page = NULL;
    const Slot *items = object + first;
    for (size_t item = start; item < end; item += shape->width) {
        size_t ahead = item + (size_t)PREFETCH_DISTANCE * shape->width;
        if (ahead < end)
            __builtin_prefetch(old_aligned(items[ahead + shape->references.positions[0]].object));
        count = mark_fields(vm, count, &page, items + item, shape->references);
    }
    vm->heap.marker.grey.count = count;
    return end - start;
}

/* Marking waits on memory, so each object spends a few turns in a queue while it is fetched, and with it what
 * was promoted next. Returns what is left of `work`. */
static int64_t mark_grey(Vm *vm, int64_t work)
{
    Marker *marker = &vm->heap.marker;
    Slot *queue[PREFETCH_DISTANCE];
    size_t count = marker->grey.count;
    const uint32_t widest_in_page = marker->marks_young ? 0 : OLD_LARGEST_CELL;
    for (unsigned first = 0, last = 0;; work--) {
        while (last - first < PREFETCH_DISTANCE && count && work > 0) {
            Slot *next = queue[last++ % PREFETCH_DISTANCE] = marker->grey.items[--count];
            __builtin_prefetch(next);
            __builtin_prefetch((Slot){.word = (uintptr_t)next + (uintptr_t)2 * CACHE_LINE}.pointer);
        }
        if (first == last)
            break;
        Slot *object = queue[first++ % PREFETCH_DISTANCE];
        const Shape *shape = heap_marked_shape(object);
        if (shape->kind == SHAPE_FIXED && shape->width <= widest_in_page) {
            Page *page = old_aligned(object);
            work -= shape->references.count;
            count = mark_fields(vm, count, &page, object, shape->references);
        } else {
            marker->grey.count = count;
            work -= (int64_t)mark_piece(vm, object);
            count = marker->grey.count;
        }
    }
    marker->grey.count = count;
    return work;
}

/* Scans some of the next fiber, and returns the work done. Frames that have run lately are left to the minor
 * collection, and so are any that will run before their turn comes. */
static int64_t mark_fiber(Vm *vm)
{
    Fiber *fiber = vm->fibers.items[vm->heap.marker.fiber];
    size_t work = FIBER_WORK;
    if (fiber->unmarked) {
        Frame frame = watermark_caller(vm, fiber, fiber->unmarked);
        for (uint32_t i = 0; i < frame.safepoint->stack_map.count; i++)
            mark_slot(vm, &frame.slots[frame.safepoint->stack_map.positions[i]]);
        fiber->unmarked = (size_t)(frame.slots - fiber->stack);
        work = FRAME_WORK + frame.safepoint->stack_map.count;
    } else {
        if (vm->running && fiber != vm->running)
            work += fiber_trim(vm, fiber, 0) / 64;
        if (!fiber->touched)
            work += FRAME_WORK * heap_visit_frames(vm, fiber, vm, mark_slot);
        fiber->unmarked = fiber->watermark;
    }
    vm->heap.marker.fiber += !fiber->unmarked;
    return (int64_t)work;
}

static SELDOM void mark_again(void *vm, Slot *object)
{
    if (mark_is_set(&((Vm *)vm)->heap, object)) {
        heap_visit_object(vm, object, mark_slot);
        mark_grey(vm, INT64_MAX);
    }
}

bool mark_some(Vm *vm, int64_t work)
{
    Heap *heap = &vm->heap;
    int64_t left = mark_grey(vm, work);
    while (left > 0 && heap->marker.fiber < vm->fibers.count)
        left = mark_grey(vm, left - mark_fiber(vm));
    heap->work += (uint64_t)(work - left);
    /* A walk over the whole heap finds what there was no memory to list. */
    while (left > 0 && heap->marker.overflowed) {
        heap->marker.overflowed = false;
        old_walk(&heap->old, vm, mark_again);
        if (heap->marker.marks_young)
            young_walk(heap, vm, mark_again);
    }
    return left > 0;
}

SELDOM void mark_begin(Vm *vm)
{
    Heap *heap = &vm->heap;
    old_settle(&heap->old);
    heap->work = 0;
    heap_enter_phase(heap, HEAP_MARKING);
    heap_visit_young_roots(vm, vm, mark_slot);
}

static SELDOM void mark_stop(Vm *vm, HeapPhase phase)
{
    Marker *marker = &vm->heap.marker;
    if (marker->grey.items != marker->first_grey)
        memory_free(&vm->allocator, (void *)marker->grey.items);
    if (marker->fiber < vm->fibers.count)
        vm->fibers.items[marker->fiber]->unmarked = 0;
    *marker = (Marker){.grey = {marker->first_grey, 0, HEAP_FIRST_GREY}};
    heap_enter_phase(&vm->heap, phase);
}

SELDOM void mark_abandon(Vm *vm)
{
    old_clear_marks(&vm->heap.old);
    mark_stop(vm, HEAP_IDLE);
}

SELDOM void mark_end(Vm *vm)
{
    Heap *heap = &vm->heap;
    size_t kept = 0;
    for (size_t i = 0; i < heap->watches.count; i++) {
        Watch watch = heap->watches.items[i];
        if (mark_is_set(heap, (const Slot *)watch.object))
            heap->watches.items[kept++] = watch;
        else
            watch.released(vm->host.context, watch.token);
    }
    heap->watches.count = kept;
    heap->old_watches = heap->marker.marks_young ? 0 : kept;
    if (heap->marker.marks_young)
        young_sweep(heap);
    old_begin_sweep(&heap->old);
    mark_stop(vm, HEAP_SWEEPING);
}
