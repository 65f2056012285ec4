/* The collector. It is precise: shapes say where references are in objects, and safepoints where they are in
 * frames. Neither phase recurses. */
#include "vm/heap/collect.h"

#include "vm/state.h"

enum { LARGEST_NURSERY = 8 << 20, PREFETCH_DISTANCE = 8 };

typedef struct {
    Vm *vm;
    Slot *copied; /* nursery objects whose copies are not scanned yet, linked through slot 1 */
    HEAP_ARRAY(Slot *) mark_stack;
    size_t frames; /* how many were scanned */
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

static ALWAYS_INLINE void collect_move(Collector *collector, Slot *slot)
{
    Slot *object = (Slot *)slot->object;
    const Shape *shape = object->pointer;
    size_t width = heap_width(shape, object);
    Heap *heap = &collector->vm->heap;
    Slot *copy = width <= HEAP_EXACT_CLASSES ? heap_take(heap, &heap->classes[width]) : NULL;
    if (!copy && !(copy = heap_new_old(collector->vm, width))) {
        vm_break(collector->vm);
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

static void collect_nursery(Collector *collector)
{
    Vm *vm = collector->vm;
    Heap *heap = &vm->heap;
    /* Only a fiber that has run since the last collection can point into the nursery. */
    for (Call *call = vm->calls; call; call = call->next)
        fiber_touch(vm, call->current);
    for (Fiber *fiber = vm->touched; fiber; fiber = fiber->next_touched) {
        collect_visit_fiber(collector, fiber, collect_promote);
        fiber->touched = false;
    }
    vm->touched = NULL;
    for (uint32_t i = 0; i < heap->globals.count; i++)
        collect_promote(collector, heap->globals.items[i]);
    for (size_t i = 0; i < heap->remembered.count; i++)
        collect_promote(collector, heap->remembered.items[i]);
    heap->remembered.count = 0;

    while (collector->copied) {
        Slot *object = collector->copied, copy = {.word = object->word ^ HEAP_MARK};
        collector->copied = (Slot *)object[1].object;
        collect_visit_object(collector, (Slot *)copy.object, layout_shape_of(copy.object),
                             collect_promote_inline);
    }
    if (vm->broken)
        return;
    collect_watches(vm, heap->old_watches, true);
    if (STRESS)
        memset(heap->nursery, 0xDE, (size_t)(heap->next - heap->nursery) * sizeof(Slot));
    heap->next = heap->nursery;
    heap->limit = heap->nursery + heap->nursery_size / sizeof(Slot);
}

static ALWAYS_INLINE void collect_push(Collector *collector, Slot *slot)
{
    if (!slot->object)
        return;
    if (collector->mark_stack.count == collector->mark_stack.capacity &&
        !memory_reserve(&collector->vm->allocator, &collector->mark_stack.items,
                        &collector->mark_stack.capacity, collector->mark_stack.count + 1024, sizeof(Slot *)))
        vm_break(collector->vm);
    else
        collector->mark_stack.items[collector->mark_stack.count++] = (Slot *)slot->object;
}

/* Marking waits on memory, so each object spends a few turns in a queue while its header is fetched. */
static void collect_mark(Collector *collector)
{
    Slot *queue[PREFETCH_DISTANCE];
    for (size_t first = 0, last = 0; !collector->vm->broken;) {
        while (last - first < PREFETCH_DISTANCE && collector->mark_stack.count) {
            Slot *next = collector->mark_stack.items[--collector->mark_stack.count];
            __builtin_prefetch(next, 1);
            queue[last++ % PREFETCH_DISTANCE] = next;
        }
        if (first == last)
            break;
        Slot *object = queue[first++ % PREFETCH_DISTANCE];
        if (!(object->word & HEAP_MARK)) {
            const Shape *shape = object->pointer;
            object->word |= HEAP_MARK;
            collect_visit_object(collector, object, shape, collect_push);
        }
    }
}

static void collect_old(Collector *collector)
{
    Vm *vm = collector->vm;
    for (size_t i = 0; i < vm->fibers.count; i++)
        collect_visit_fiber(collector, vm->fibers.items[i], collect_push);
    for (uint32_t i = 0; i < vm->heap.globals.count; i++)
        collect_push(collector, vm->heap.globals.items[i]);
    collect_mark(collector);
    memory_free(&vm->allocator, collector->mark_stack.items);
    if (vm->broken)
        return;
    collect_watches(vm, 0, false);
    heap_sweep(vm);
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
    if (!vm->broken)
        collect_nursery(&collector);
    if (vm->broken) {
        vm_fail_memory(vm);
        return false;
    }
    heap->wanted = false;
    collect_tune_nursery(vm, heap->old_size - before, collector.frames);
    if (!full && heap->old_size <= heap->threshold)
        return true;
    collect_old(&collector);
    if (vm->broken) {
        vm_fail_memory(vm);
        return false;
    }
    if (heap->max_size && heap->old_size + vm->stack_size > heap->max_size) {
        vm_fail_heap_limit(vm);
        return false;
    }
    return true;
}
