/* The minor collection, which copies what is alive out of the nursery. It does not recurse.
 *
 * What an old object leads to is promoted at once, as it would most likely be next time. What only frames and
 * globals lead to is often work in progress, so it first waits one round in a space for survivors.
 *
 * The header of an object that has been copied is its forwarding address, with HEAP_MARK. */
#include "vm/heap/state.h"
#include "vm/watermark.h"

/* Slots. A stack that has grown by more is not scanned twice for the sake of ageing. */
enum { DEEP_STACK = STRESS ? 32 : 2048 };

typedef struct {
    Vm *vm;
    Slot *copied; /* objects whose old copies are not scanned yet, linked through slot 1 */
    Slot *aged_start, *aged, *aged_limit;
    size_t promoted;
    bool stuck; /* a survivor could not be copied */
} Copier;

/* A small object is two pieces of a fixed size, which overlap. */
static ALWAYS_INLINE void young_copy(Slot *copy, Slot *object, size_t width)
{
    if (width <= 4) {
        memcpy(copy, object, 2 * sizeof(Slot));
        memcpy(copy + width - 2, object + width - 2, 2 * sizeof(Slot));
    } else if (width <= 8) {
        memcpy(copy, object, 4 * sizeof(Slot));
        memcpy(copy + width - 4, object + width - 4, 4 * sizeof(Slot));
    } else {
        memcpy(copy, object, width * sizeof(Slot));
    }
    object->word = (uintptr_t)copy | HEAP_MARK;
}

static NO_INLINE Slot *young_new_old(Copier *copier, size_t width, bool leaf)
{
    Slot *copy = copier->stuck ? NULL : old_new(copier->vm, width, leaf);
    copier->stuck = !copy;
    copier->promoted += copy ? old_rounded_width(width) - width : 0;
    return copy;
}

static ALWAYS_INLINE void young_promote(Copier *copier, Heap *heap, Slot *slot)
{
    Slot *object = (Slot *)slot->object, *copy;
    const Shape *shape = object->pointer;
    size_t width = heap_width(shape, object);
    bool leaf = shape->references.count == 0;
    ASSERT(width >= 2 && heap_is_young(heap, object + width - 1));
    if (width <= OLD_EXACT_CLASSES && heap->old.classes[width][leaf].free)
        copy = old_take(&heap->old.classes[width][leaf]);
    else if (!(copy = young_new_old(copier, width, leaf)))
        return;
    young_copy(copy, object, width);
    copier->promoted += width;
    if (!leaf) {
        object[1].object = (Object *)copier->copied;
        copier->copied = object;
    }
    slot->object = (Object *)copy;
}

/* For a root, or any slot of a survivor that is still young; and until ageing begins, for an old slot. */
static void young_visit(void *context, Slot *slot)
{
    Copier *copier = context;
    Heap *heap = &copier->vm->heap;
    Slot *object = (Slot *)slot->object;
    if (!heap_is_young(heap, object)) {
        if (heap->phase == HEAP_MARKING)
            mark_slot(copier->vm, slot);
    } else if (object->word & HEAP_MARK) {
        slot->word = object->word ^ HEAP_MARK;
    } else if (object < heap->end &&
               heap_width(object->pointer, object) <= (size_t)(copier->aged_limit - copier->aged)) {
        Slot *copy = copier->aged;
        copier->aged += heap_width(object->pointer, object);
        young_copy(copy, object, (size_t)(copier->aged - copy));
        slot->object = (Object *)copy;
    } else if (object < copier->aged_start || object >= copier->aged) {
        young_promote(copier, heap, slot);
    }
}

/* Scans the old copies, and promotes all that they lead to. Most of a minor collection is spent here. */
static void young_drain(Copier *copier)
{
    Vm *vm = copier->vm;
    Heap *heap = &vm->heap;
    const uintptr_t start = (uintptr_t)heap->nursery, size = heap->nursery_size;
    const bool marking = heap->phase == HEAP_MARKING;
    while (copier->copied) {
        Slot *item = (Slot *)(Slot){.word = copier->copied->word ^ HEAP_MARK}.object;
        copier->copied = (Slot *)copier->copied[1].object;
        const Shape *shape = item->pointer;
        const ReferenceMap map = shape->references;
        const Slot *end = item + heap_width(shape, item);
        for (item += shape->kind == SHAPE_FIXED ? 0 : SLOT_ITEMS; item < end; item += shape->width) {
            for (uint32_t i = 0; i < map.count; i++) {
                Slot *slot = &item[map.positions[i]];
                if (slot->word - start >= size) {
                    if (marking && slot->object)
                        mark_slot(vm, slot);
                } else if (!(slot->object->header.word & HEAP_MARK)) {
                    young_promote(copier, heap, slot);
                } else if ((slot->word = slot->object->header.word ^ HEAP_MARK) - start < size) {
                    heap_remember(vm, slot);
                }
            }
        }
    }
}

static void young_visit_fields(void *copier, Slot *object)
{
    heap_visit_object(copier, object, young_visit);
}

/* ---- When the nursery cannot be emptied ---- */

/* An object that has been copied is as wide as its copy. `forwarded` says whether a mark means that. */
static SELDOM void young_walk_spaces(Heap *heap, bool forwarded, void *context, ObjectVisitor *visit)
{
    for (size_t space = 0; space < 3; space++) {
        Slot *object = space ? heap_aged(heap, space - 1) : heap->nursery;
        for (Slot *end = space ? heap->aged_end[space - 1] : heap->next, *next; object < end; object = next) {
            const Slot *whole =
                forwarded && (object->word & HEAP_MARK) ? (const void *)heap_marked_shape(object) : object;
            next = object + heap_width(heap_marked_shape(whole), whole);
            visit(context, object);
        }
    }
}

SELDOM void young_walk(Heap *heap, void *context, ObjectVisitor *visit)
{
    young_walk_spaces(heap, false, context, visit);
}

/* Makes an object one without references, as wide as `whole`, so that a walk can still step over it. */
static SELDOM void young_wipe(Slot *object, const Slot *whole)
{
    static const Shape filler = {.kind = SHAPE_ARRAY, .width = 1};
    object[SLOT_SIZE].u = heap_width(whole->pointer, whole) - SLOT_ITEMS;
    object->pointer = &filler;
}

static SELDOM void young_forward(void *heap, Slot *slot)
{
    if (heap_is_young(heap, slot->object) && (slot->object->header.word & HEAP_MARK))
        slot->word = slot->object->header.word ^ HEAP_MARK;
}

static SELDOM void young_forward_fields(void *heap, Slot *object)
{
    if (!(object->word & HEAP_MARK))
        heap_visit_object(heap, object, young_forward);
}

static SELDOM void young_wipe_if_copied(void *context, Slot *object)
{
    (void)context;
    if (object->word & HEAP_MARK)
        young_wipe(object, (const void *)heap_marked_shape(object));
}

/* Makes the heap whole again, with some survivors copied and the others where they were. */
static SELDOM void young_stop_halfway(Vm *vm)
{
    Heap *heap = &vm->heap;
    old_sweep(vm, INT64_MAX);
    heap_visit_young_roots(vm, heap, young_forward);
    old_walk(&heap->old, heap, young_forward_fields);
    young_walk_spaces(heap, true, heap, young_forward_fields);
    for (size_t i = 0; i < heap->watches.count; i++) {
        Slot watched = {.object = heap->watches.items[i].object};
        young_forward(heap, &watched);
        heap->watches.items[i].object = watched.object;
    }
    young_walk_spaces(heap, true, NULL, young_wipe_if_copied);
    heap->remembered.count = 0;
    heap->remembers_all = true;
}

/* Dead objects may point to what the sweep frees, so none is left to be found. */
static SELDOM void young_sweep_object(void *context, Slot *object)
{
    (void)context;
    if (object->word & HEAP_MARK)
        object->word ^= HEAP_MARK;
    else
        young_wipe(object, object);
}

SELDOM void young_sweep(Heap *heap)
{
    young_walk(heap, NULL, young_sweep_object);
}

/* ---- The collection ---- */

/* Reports the young watched objects that were not copied. */
static SELDOM void young_update_watches(Vm *vm)
{
    Heap *heap = &vm->heap;
    size_t kept = heap->old_watches;
    for (size_t i = kept; i < heap->watches.count; i++) {
        Watch watch = heap->watches.items[i];
        Slot watched = {.object = watch.object};
        young_forward(heap, &watched);
        if (watched.object == watch.object && heap_is_young(heap, watch.object)) {
            watch.released(vm->host.context, watch.token);
            continue;
        }
        watch.object = watched.object;
        heap->old_watches += heap->old_watches == kept && !heap_is_young(heap, watch.object);
        heap->watches.items[kept++] = watch;
    }
    heap->watches.count = kept;
}

/* A fiber whose survivors may still be young is scanned once more. */
static void young_untouch_fibers(Vm *vm, bool aged)
{
    for (Fiber **link = &vm->touched, *fiber; (fiber = *link);) {
        fiber->weight = 0;
        fiber->touched = aged && fiber->touched == FIBER_HAS_RUN ? FIBER_HAS_AGED : FIBER_UNTOUCHED;
        if (!aged)
            watermark_raise(vm, fiber);
        if (fiber->touched)
            link = &fiber->next_touched;
        else
            *link = fiber->next_touched;
    }
    vm->heap.stack_weight = 0;
}

bool young_collect(Vm *vm, bool ages, YoungCost *cost)
{
    Heap *heap = &vm->heap;
    size_t from = heap->aged_end[1] != heap_aged(heap, 1), to = !from;
    Copier copier = {vm, NULL, heap->aged_end[to], heap->aged_end[to], heap->aged_end[to], 0, false};
    for (Call *call = vm->calls; call; call = call->next)
        fiber_touch(vm, call->current);
    for (const Fiber *fiber = vm->touched; ages && fiber; fiber = fiber->next_touched)
        ages = watermark_depth(fiber) < DEEP_STACK;

    for (size_t i = 0; i < heap->remembered.count; i++) {
        if (i + PREFETCH_DISTANCE < heap->remembered.count)
            __builtin_prefetch(heap->remembered.items[i + PREFETCH_DISTANCE]->object);
        young_visit(&copier, heap->remembered.items[i]);
    }
    if (heap->remembers_all) {
        ages = false;
        old_sweep(vm, INT64_MAX);
        old_walk(&heap->old, &copier, young_visit_fields);
    }
    barrier_forget(vm);
    young_drain(&copier);

    if (ages)
        copier.aged_limit = heap_aged(heap, to + 1);
    cost->frames = heap_visit_young_roots(vm, &copier, young_visit);
    for (Slot *object = copier.aged_start; object < copier.aged;
         object += heap_width(object->pointer, object))
        young_visit_fields(&copier, object);
    young_drain(&copier);

    cost->promoted = copier.promoted;
    heap->old.size += copier.promoted * sizeof(Slot);
    heap->new_size += copier.promoted * sizeof(Slot);
    heap->aged_end[to] = copier.aged;
    if (copier.stuck) {
        young_stop_halfway(vm);
        return false;
    }
    young_untouch_fibers(vm, ages);
    young_update_watches(vm);
    if (STRESS) {
        memset(heap->nursery, 0xDE, (size_t)(heap->next - heap->nursery) * sizeof(Slot));
        memset(heap_aged(heap, from), 0xDE,
               (size_t)(heap->aged_end[from] - heap_aged(heap, from)) * sizeof(Slot));
    }
    heap->aged_end[from] = heap_aged(heap, from);
    if (!ages)
        heap->aged_end[to] = heap_aged(heap, to);
    heap->next = heap->nursery;
    heap->crowded = false;
    return true;
}
