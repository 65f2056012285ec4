/* The collector. It is precise: shapes say where references are in objects, and stack maps where they are
 * in frames. Neither phase recurses.
 *
 * It asks for memory, but is never left stranded without. If a survivor cannot be copied, it stays in the
 * nursery, and both spaces are marked where they stand to make room. If the mark stack or the remembered
 * set cannot grow, a walk over the whole heap stands in for what they have lost. */
#include "vm/heap/collect.h"

#include "vm/state.h"

enum { LARGEST_NURSERY = 8 << 20, PREFETCH_DISTANCE = 8, FIRST_MARK_STACK = 256 };

typedef struct {
    Vm *vm;
    Slot *copied; /* nursery objects whose copies are not scanned yet, linked through slot 1 */
    bool stuck;   /* a survivor could not be copied */
    HEAP_ARRAY(Slot *) mark_stack;
    bool mark_stack_is_full; /* and cannot grow */
    bool must_rescan;        /* some objects are marked, but were never on the mark stack */
    size_t frames;           /* how many were scanned */
} Collector;

typedef void Visitor(Collector *collector, Slot *slot);

/* These three are inlined into each phase, where `visit` is then a known function. */
static ALWAYS_INLINE void collect_visit_map(Collector *collector, Slot *slots, ReferenceMap map,
                                            Visitor *visit)
{
    for (uint32_t i = 0; i < map.count; i++)
        visit(collector, &slots[map.positions[i]]);
}

static ALWAYS_INLINE void collect_visit_object(Collector *collector, Slot *object, const Shape *shape,
                                               Visitor *visit)
{
    if (shape->kind == SHAPE_FIXED) {
        collect_visit_map(collector, object, shape->references, visit);
    } else if (shape->references.count) {
        Slot *end = object + heap_width(shape, object);
        for (Slot *item = object + SLOT_ITEMS; item < end; item += shape->width)
            collect_visit_map(collector, item, shape->references, visit);
    }
}

static ALWAYS_INLINE void collect_visit_fiber(Collector *collector, const Fiber *fiber, Visitor *visit)
{
    for (Frame frame = fiber->top; frame.safepoint; frame = safepoint_caller(collector->vm, frame)) {
        collect_visit_map(collector, frame.slots, frame.safepoint->stack_map, visit);
        collector->frames++;
    }
}

/* The header of an object that has been copied is its forwarding address, with HEAP_MARK. */
static ALWAYS_INLINE void collect_move(Collector *collector, Slot *slot)
{
    Slot *object = (Slot *)slot->object;
    const Shape *shape = object->pointer;
    size_t width = heap_width(shape, object);
    Heap *heap = &collector->vm->heap;
    Slot *copy = width <= HEAP_EXACT_CLASSES ? heap_take(heap, &heap->classes[width]) : NULL;
    ASSERT(width >= 2 && object + width <= heap->next);
    if (!copy && (collector->stuck || !(copy = heap_new_old(collector->vm, width)))) {
        collector->stuck = true;
        return;
    }
    copy[0] = object[0];
    copy[1] = object[1];
    for (size_t i = 2; i < width; i++)
        copy[i] = object[i];
    object->word = (uintptr_t)copy | HEAP_MARK;
    if (shape->references.count) {
        object[1].object = (Object *)collector->copied;
        collector->copied = object;
    }
    slot->object = (Object *)copy;
}

static ALWAYS_INLINE void collect_promote_inline(Collector *collector, Slot *slot)
{
    if (!heap_is_young(&collector->vm->heap, slot->object))
        return;
    uintptr_t header = slot->object->header.word;
    if (header & HEAP_MARK)
        slot->word = header ^ HEAP_MARK;
    else
        collect_move(collector, slot);
}

static void collect_promote(Collector *collector, Slot *slot)
{
    collect_promote_inline(collector, slot);
}

/* Reports the watched objects from `first` on that this phase did not reach. */
static void collect_watches(Vm *vm, size_t first, bool young)
{
    Heap *heap = &vm->heap;
    size_t kept = first;
    for (size_t i = first; i < heap->watches.count; i++) {
        Watch watch = heap->watches.items[i];
        if (!young || heap_is_young(heap, watch.object)) {
            Slot header = watch.object->header;
            if (!(header.word & HEAP_MARK)) {
                watch.released(vm->host.context, watch.token);
                continue;
            }
            header.word ^= HEAP_MARK;
            if (young)
                watch.object = header.object;
        }
        heap->watches.items[kept++] = watch;
    }
    heap->old_watches = heap->watches.count = kept;
}

/* Only a fiber that has run since the last collection can point into the nursery. */
static ALWAYS_INLINE void collect_visit_young_roots(Collector *collector, Visitor *visit)
{
    const Vm *vm = collector->vm;
    for (const Fiber *fiber = vm->touched; fiber; fiber = fiber->next_touched)
        collect_visit_fiber(collector, fiber, visit);
    for (uint32_t i = 0; i < vm->heap.globals.count; i++)
        visit(collector, vm->heap.globals.items[i]);
}

static void collect_promote_fields(void *collector, Slot *object)
{
    collect_visit_object(collector, object, layout_shape_of(object), collect_promote);
}

/* ---- When the nursery cannot be emptied ---- */

/* Makes dead slots of the nursery an object without references, so that a walk can step over them. */
static void collect_fill(Slot *object, size_t width)
{
    static const Shape filler = {.kind = SHAPE_ARRAY, .width = 1};
    object->pointer = &filler;
    object[SLOT_SIZE].u = width - SLOT_ITEMS;
}

static const Shape *collect_shape(const Slot *object)
{
    return (Slot){.word = object->word & ~(uintptr_t)HEAP_MARK}.pointer;
}

static void collect_forward(Collector *collector, Slot *slot)
{
    if (heap_is_young(&collector->vm->heap, slot->object) && (slot->object->header.word & HEAP_MARK))
        slot->word = slot->object->header.word ^ HEAP_MARK;
}

static void collect_forward_fields(void *collector, Slot *object)
{
    collect_visit_object(collector, object, layout_shape_of(object), collect_forward);
}

/* The width of an object in the nursery, which may have been copied. */
static size_t collect_young_width(Collector *collector, Slot *object)
{
    Slot current = {.object = (Object *)object};
    collect_forward(collector, &current);
    return heap_width(layout_shape_of(current.object), (const Slot *)current.object);
}

/* Makes the heap whole again, with some survivors copied and the others where they were. */
static void collect_stop_halfway(Collector *collector)
{
    Heap *heap = &collector->vm->heap;
    collect_visit_young_roots(collector, collect_forward);
    heap_walk_old(heap, collect_forward_fields, collector);
    for (Slot *object = heap->nursery; object < heap->next; object += collect_young_width(collector, object))
        if (!(object->word & HEAP_MARK))
            collect_forward_fields(collector, object);
    for (size_t i = 0; i < heap->watches.count; i++) {
        Slot watched = {.object = heap->watches.items[i].object};
        collect_forward(collector, &watched);
        heap->watches.items[i].object = watched.object;
    }
    for (Slot *object = heap->nursery; object < heap->next; object += collect_young_width(collector, object))
        if (object->word & HEAP_MARK)
            collect_fill(object, collect_young_width(collector, object));
    heap->remembers_all = true;
}

/* Dead objects may point to what the sweep frees, so none is left to be found. */
static void collect_sweep_nursery(Heap *heap)
{
    for (Slot *object = heap->nursery, *next; object < heap->next; object = next) {
        next = object + heap_width(collect_shape(object), object);
        if (object->word & HEAP_MARK)
            object->word ^= HEAP_MARK;
        else
            collect_fill(object, (size_t)(next - object));
    }
}

/* ---- The minor collection ---- */

/* False if there was no room for all the survivors. */
static bool collect_nursery(Collector *collector)
{
    Vm *vm = collector->vm;
    Heap *heap = &vm->heap;
    collector->stuck = false;
    for (Call *call = vm->calls; call; call = call->next)
        fiber_touch(vm, call->current);
    collect_visit_young_roots(collector, collect_promote);
    for (size_t i = 0; i < heap->remembered.count; i++)
        collect_promote(collector, heap->remembered.items[i]);
    if (heap->remembers_all)
        heap_walk_old(heap, collect_promote_fields, collector);
    heap->remembered.count = 0;

    while (collector->copied) {
        Slot *object = collector->copied, copy = {.word = object->word ^ HEAP_MARK};
        collector->copied = (Slot *)object[1].object;
        collect_visit_object(collector, (Slot *)copy.object, layout_shape_of(copy.object),
                             collect_promote_inline);
    }
    if (collector->stuck) {
        collect_stop_halfway(collector);
        return false;
    }
    for (; vm->touched; vm->touched = vm->touched->next_touched)
        vm->touched->touched = false;
    heap->remembers_all = false;
    collect_watches(vm, heap->old_watches, true);
    if (STRESS)
        memset(heap->nursery, 0xDE, (size_t)(heap->next - heap->nursery) * sizeof(Slot));
    heap->next = heap->nursery;
    heap->limit = heap->nursery + heap->nursery_size / sizeof(Slot);
    return true;
}

/* ---- The full collection ---- */

/* The first items are on the C stack, so that marking gets on even if no memory is to be had. */
static NO_INLINE bool collect_grow_mark_stack(Collector *collector)
{
    size_t size = collector->mark_stack.capacity * sizeof(Slot *);
    bool first = collector->mark_stack.capacity == FIRST_MARK_STACK;
    Slot **items = collector->mark_stack_is_full || size > SIZE_MAX / 2
                       ? NULL
                       : memory_resize(&collector->vm->allocator,
                                       first ? NULL : (void *)collector->mark_stack.items, 2 * size);
    if (!items) {
        collector->mark_stack_is_full = true;
        return false;
    }
    if (first)
        memcpy((void *)items, (const void *)collector->mark_stack.items, size);
    collector->mark_stack.items = items;
    collector->mark_stack.capacity *= 2;
    return true;
}

static ALWAYS_INLINE void collect_push(Collector *collector, Slot *slot)
{
    Slot *object = (Slot *)slot->object;
    if (!object)
        return;
    if (!UNLIKELY(collector->mark_stack.count == collector->mark_stack.capacity) ||
        collect_grow_mark_stack(collector)) {
        collector->mark_stack.items[collector->mark_stack.count++] = object;
    } else if (!(object->word & HEAP_MARK)) {
        object->word |= HEAP_MARK;
        collector->must_rescan = true;
    }
}

/* Marking waits on memory, so each object spends a few turns in a queue while its header is fetched. */
static void collect_mark(Collector *collector)
{
    Slot *queue[PREFETCH_DISTANCE];
    for (size_t first = 0, last = 0;;) {
        while (last - first < PREFETCH_DISTANCE && collector->mark_stack.count) {
            Slot *next = collector->mark_stack.items[--collector->mark_stack.count];
            __builtin_prefetch(next, 1);
            queue[last++ % PREFETCH_DISTANCE] = next;
        }
        if (first == last)
            break;
        Slot *object = queue[first++ % PREFETCH_DISTANCE];
        ASSERT(object->word); /* or it is a free cell */
        if (!(object->word & HEAP_MARK)) {
            const Shape *shape = object->pointer;
            object->word |= HEAP_MARK;
            collect_visit_object(collector, object, shape, collect_push);
        }
    }
}

static void collect_rescan(void *collector, Slot *object)
{
    if (object->word & HEAP_MARK) {
        collect_visit_object(collector, object, collect_shape(object), collect_push);
        collect_mark(collector);
    }
}

/* The nursery is empty, unless collect_nursery has just failed. */
static void collect_old(Collector *collector)
{
    Vm *vm = collector->vm;
    Heap *heap = &vm->heap;
    Slot *first_items[FIRST_MARK_STACK];
    collector->mark_stack.items = first_items;
    collector->mark_stack.capacity = FIRST_MARK_STACK;
    collector->mark_stack_is_full = false;
    for (size_t i = 0; i < vm->fibers.count; i++)
        collect_visit_fiber(collector, vm->fibers.items[i], collect_push);
    for (uint32_t i = 0; i < heap->globals.count; i++)
        collect_push(collector, heap->globals.items[i]);
    collect_mark(collector);
    while (collector->must_rescan) {
        collector->must_rescan = false;
        heap_walk_old(heap, collect_rescan, collector);
        for (Slot *object = heap->nursery; object < heap->next;
             object += heap_width(collect_shape(object), object))
            collect_rescan(collector, object);
    }
    if (collector->mark_stack.items != first_items)
        memory_free(&vm->allocator, (void *)collector->mark_stack.items);
    collector->mark_stack.items = NULL;

    collect_watches(vm, 0, false);
    if (heap->next != heap->nursery)
        heap->old_watches = 0;
    collect_sweep_nursery(heap);
    heap_sweep(vm);
}

/* ---- When to collect ---- */

/* As a rule the heap grows in proportion between full collections, so the steps that allocated have paid for
 * the marking. Near a limit they come sooner, and the guest pays the difference. */
static void collect_old_and_charge(Collector *collector, bool charges)
{
    const Heap *heap = &collector->vm->heap;
    uint64_t paid = 3 * (heap->old_size - heap->live_size);
    collect_old(collector);
    if (charges && heap->live_size > paid)
        native_charge_bytes(collector->vm, heap->live_size - paid);
}

/* A small nursery stays in the cache. It grows only while much of it survives, or the stacks take long
 * to scan, and only in step with the memory that the program holds anyway. */
static void collect_tune_nursery(Vm *vm, uint64_t survived, size_t frames)
{
    size_t size = vm->heap.nursery_size;
    bool costly = survived > size / 16 || frames > size / 256;
    if (costly && size < LARGEST_NURSERY && vm->heap.live_size + vm->stack_size >= size * 4 &&
        (!vm->heap.max_size || size < vm->heap.max_size / 16))
        heap_resize_nursery(vm, size * 2);
}

bool collect_garbage(Vm *vm, bool full)
{
    Heap *heap = &vm->heap;
    Collector collector = {.vm = vm};
    uint64_t before = heap->old_size;
    if (collect_nursery(&collector)) {
        /* Filling the nursery has paid for scanning a stack, but not a very deep one. */
        size_t paid = heap->nursery_size / NATIVE_BYTES_PER_STEP;
        if (!full && collector.frames > paid)
            native_charge(vm, collector.frames - paid);
        collect_tune_nursery(vm, heap->old_size - before, collector.frames);
    } else {
        collect_old_and_charge(&collector, !full);
        if (!collect_nursery(&collector)) {
            vm_fail_memory(vm);
            return false;
        }
    }
    heap->wanted = false;
    if (!full && heap->old_size <= heap->threshold)
        return true;
    collect_old_and_charge(&collector, !full);
    if (heap->max_size && heap->old_size + vm->stack_size > heap->max_size) {
        vm_fail_heap_limit(vm);
        return false;
    }
    return true;
}
