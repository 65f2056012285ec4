/* Marking the old space, a slice at a time. Large arrays and deep stacks are scanned in pieces, so no object
 * makes a slice long. vm/heap/state.h has the rule that lets the program run in between. */
#include "vm/heap/state.h"
#include "vm/watermark.h"

enum {
    PREFETCH_DISTANCE = 8,
    ARRAY_PIECE = STRESS ? 4 : 512, /* slots */
    FIBER_WORK = 8,                 /* a fiber and its stack are seldom in the cache */
    FRAME_WORK = 2,
};

/* The first entries are in the VM, so that marking gets on even if no memory is to be had. */
static NO_INLINE bool mark_grow(Vm *vm)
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

static ALWAYS_INLINE void mark_push(Vm *vm, Slot *object)
{
    Marker *marker = &vm->heap.marker;
    if (!UNLIKELY(marker->grey.count == marker->grey.capacity) || mark_grow(vm))
        marker->grey.items[marker->grey.count++] = object;
}

/* Young objects are left to the minor collection, unless that has failed. Then their marks are in their
 * headers, as the program will not run before they are cleared. */
static NO_INLINE void mark_outside_pages(Vm *vm, Slot *object)
{
    if (heap_is_young(&vm->heap, object)) {
        if (!vm->heap.marker.marks_young || (object->word & HEAP_MARK))
            return;
        object->word |= HEAP_MARK;
    } else {
        if (heap_width(object->pointer, object) <= OLD_LARGEST_CELL || old_large_of(object)->marked)
            return;
        old_large_of(object)->marked = true;
    }
    if (heap_marked_shape(object)->references.count)
        mark_push(vm, object);
}

static ALWAYS_INLINE void mark_object(Vm *vm, Slot *object)
{
    if (!object)
        return;
    Page *page = old_page_of(&vm->heap.old, object);
    if (!page) {
        mark_outside_pages(vm, object);
        return;
    }
    uint32_t cell = old_cell_number(page, object);
    uint64_t *marked = &page->bits[cell / 64].marked, bit = UINT64_C(1) << cell % 64;
    if (*marked & bit)
        return;
    ASSERT(page->bits[cell / 64].used & bit);
    *marked |= bit;
    if (!page->leaf)
        mark_push(vm, object);
}

NO_INLINE void mark_slot(void *vm, Slot *slot)
{
    mark_object(vm, (Slot *)slot->object);
}

bool mark_is_set(const Heap *heap, const Slot *object)
{
    const Page *page = old_page_of(&heap->old, object);
    if (page)
        return page->bits[old_cell_number(page, object) / 64].marked >> old_cell_number(page, object) % 64 &
               1;
    if (heap_is_young(heap, object))
        return object->word & HEAP_MARK;
    return heap_width(heap_marked_shape(object), object) <= OLD_LARGEST_CELL || old_large_of(object)->marked;
}

/* Scans the next piece of an array, and returns the work done. The rest waits below what this piece leads
 * to, which keeps the list of grey objects short. */
static NO_INLINE size_t mark_array(Vm *vm, Slot *array)
{
    const Shape *shape = heap_marked_shape(array);
    size_t start = 0, end = heap_width(shape, array) - SLOT_ITEMS;
    if (end > OLD_LARGEST_CELL && !heap_is_young(&vm->heap, array)) {
        Large *large = old_large_of(array);
        size_t piece = (size_t)(ARRAY_PIECE / shape->width + 1) * shape->width;
        start = large->scanned;
        if (end - start > piece) {
            end = start + piece;
            mark_push(vm, array);
        }
        large->scanned = end;
    }
    for (Slot *item = array + SLOT_ITEMS + start; item < array + SLOT_ITEMS + end; item += shape->width)
        for (uint32_t i = 0; i < shape->references.count; i++)
            mark_slot(vm, &item[shape->references.positions[i]]);
    return end - start;
}

/* Marking waits on memory, so each object spends a few turns in a queue while it is fetched. Returns what is
 * left of `work`. */
static int64_t mark_grey(Vm *vm, int64_t work)
{
    Marker *marker = &vm->heap.marker;
    Slot *queue[PREFETCH_DISTANCE];
    for (size_t first = 0, last = 0;; work--) {
        while (last - first < PREFETCH_DISTANCE && marker->grey.count && work > 0) {
            Slot *next = marker->grey.items[--marker->grey.count];
            __builtin_prefetch(next);
            queue[last++ % PREFETCH_DISTANCE] = next;
        }
        if (first == last)
            return work;
        Slot *object = queue[first++ % PREFETCH_DISTANCE];
        const Shape *shape = heap_marked_shape(object);
        if (shape->kind != SHAPE_FIXED) {
            work -= (int64_t)mark_array(vm, object);
            continue;
        }
        ReferenceMap map = shape->references;
        for (uint32_t i = 0; i < map.count; i++)
            mark_object(vm, (Slot *)object[map.positions[i]].object);
        work -= map.count;
    }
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

static void mark_again(void *vm, Slot *object)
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

void mark_begin(Vm *vm)
{
    Heap *heap = &vm->heap;
    old_settle(&heap->old);
    heap->work = 0;
    heap_enter_phase(heap, HEAP_MARKING);
}

static void mark_stop(Vm *vm, HeapPhase phase)
{
    Marker *marker = &vm->heap.marker;
    if (marker->grey.items != marker->first_grey)
        memory_free(&vm->allocator, (void *)marker->grey.items);
    if (marker->fiber < vm->fibers.count)
        vm->fibers.items[marker->fiber]->unmarked = 0;
    *marker = (Marker){.grey = {marker->first_grey, 0, HEAP_FIRST_GREY}};
    heap_enter_phase(&vm->heap, phase);
}

void mark_abandon(Vm *vm)
{
    old_clear_marks(&vm->heap.old);
    mark_stop(vm, HEAP_IDLE);
}

void mark_end(Vm *vm)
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
