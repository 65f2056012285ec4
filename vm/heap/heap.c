/* Making objects, and finding the references in objects and frames. */
#include "vm/heap/state.h"

enum {
    /* Bytes, which cost nothing until they are used. glibc keeps twice its largest freed block from the
     * system, so with less than this, making and freeing a VM would move the program break three times. */
    LEAST_NURSERY_ROOM = 640 << 10,
    FIRST_TRIGGER = 1 << 20,
    LARGEST_YOUNG = 4096, /* slots; larger strings and arrays start old, and are never copied */
    SHORT_ARRAY = 16,     /* items */
    SMALLEST_ARRAY = 4,   /* items */
    /* Slots. An array of this size is extended by as much at a time, so that no growth takes long, and the
     * room that it has yet to use is never touched. */
    HUGE_ARRAY = STRESS ? OLD_LARGEST_CELL : 16 << 10,
};

void heap_enter_phase(Heap *heap, HeapPhase phase)
{
    heap->phase = phase;
    heap->barrier_start = phase == HEAP_MARKING ? 1 : (uintptr_t)heap->nursery;
    heap->barrier_size = phase == HEAP_MARKING ? UINTPTR_MAX : heap->nursery_size;
}

bool heap_resize_nursery(Vm *vm, size_t eden_size)
{
    Heap *heap = &vm->heap;
    size_t size = eden_size + eden_size / HEAP_AGED_SHARE * 2;
    size_t room = size > LEAST_NURSERY_ROOM ? size : LEAST_NURSERY_ROOM;
    if (room > heap->nursery_room || room < heap->nursery_room / 2) {
        Slot *nursery = memory_resize(&vm->allocator, heap->nursery, room);
        if (!nursery)
            return false;
        heap->nursery = nursery;
        heap->nursery_room = room;
    }
    heap->next = heap->nursery;
    heap->limit = heap->end = heap->nursery + eden_size / sizeof(Slot);
    heap->nursery_size = size;
    heap->aged_end[0] = heap_aged(heap, 0);
    heap->aged_end[1] = heap_aged(heap, 1);
    heap_enter_phase(heap, heap->phase);
    return true;
}

bool heap_init(Vm *vm)
{
    static const Region no_regions[1];
    Heap *heap = &vm->heap;
    heap->old.regions = (Region *)no_regions;
    heap->marker.grey.items = heap->marker.first_grey;
    heap->marker.grey.capacity = HEAP_FIRST_GREY;
    heap->trigger = heap->goal = FIRST_TRIGGER;
    if (!heap_resize_nursery(vm, HEAP_FIRST_EDEN))
        return false;
    if (STRESS)
        heap->limit = heap->next;
    return true;
}

void heap_free(Vm *vm)
{
    Heap *heap = &vm->heap;
    if (heap->phase == HEAP_MARKING)
        mark_abandon(vm);
    old_free(vm);
    memory_free(&vm->allocator, heap->nursery);
    memory_free(&vm->allocator, (void *)heap->remembered.items);
    memory_free(&vm->allocator, heap->watches.items);
}

void heap_crowd(Vm *vm)
{
    vm->heap.crowded = vm->heap.wanted = vm->attention = true;
    vm->heap.limit = vm->heap.next;
}

/* Garbage counts until the next collection, which cannot run now. So this refuses only what could never fit
 * the limit, and leaves the exact judgement to that collection. False after vm_fail. */
static bool heap_admits(Vm *vm, uint64_t width)
{
    const Heap *heap = &vm->heap;
    if (heap->max_size && (width > heap->max_size / sizeof(Slot) ||
                           (heap->old.size + width * sizeof(Slot)) / 2 > heap->max_size + heap->nursery_size))
        vm_fail_heap_limit(vm);
    else if (width >= PTRDIFF_MAX / sizeof(Slot) / 4)
        vm_fail_memory(vm);
    else
        return true;
    return false;
}

/* Counts slots that were born old, which the filling of the nursery does not pace. */
static void heap_count_old(Vm *vm, size_t width)
{
    Heap *heap = &vm->heap;
    heap->old.size += width * sizeof(Slot);
    heap->new_size += width * sizeof(Slot);
    heap->owed += width;
    if (heap->phase == HEAP_IDLE ? heap->old.size > heap->trigger
                                 : heap->owed >= HEAP_SLICE / HEAP_WORK_PER_SLOT)
        heap->wanted = vm->attention = true;
}

NO_INLINE Object *heap_new_old(Vm *vm, const Shape *shape, uint64_t width)
{
    if (!heap_admits(vm, width))
        return NULL;
    Slot *object = old_new(vm, (size_t)width, shape->references.count == 0);
    if (!object)
        return vm_fail_memory(vm);
    heap_count_old(vm, old_rounded_width((size_t)width));
    object->pointer = shape;
    return (Object *)object;
}

Object *heap_new(Vm *vm, const Shape *shape, uint64_t width)
{
    Heap *heap = &vm->heap;
    Slot *object = heap->next;
    ASSERT(width >= 2);
    if (UNLIKELY(width > LARGEST_YOUNG || width > (size_t)(heap->end - object))) {
        if (width <= LARGEST_YOUNG)
            heap_crowd(vm);
        return heap_new_old(vm, shape, width);
    }
    heap->next += width;
    if (UNLIKELY(heap->next > heap->limit))
        heap->wanted = vm->attention = true;
    object->pointer = shape;
    return (Object *)object;
}

/* Marking tells a static object from a large one only by its width, so a wide one has a mark to set. */
Object *heap_new_static(Vm *vm, const Shape *shape, size_t width)
{
    size_t before = width > OLD_LARGEST_CELL ? offsetof(Large, object) : 0;
    char *block = vm_allocate(vm, before + width * sizeof(Slot));
    if (!block)
        return NULL;
    Object *object = (void *)(block + before);
    if (before)
        old_large_of(object)->marked = true;
    object->header.pointer = shape;
    return object;
}

/* The allocator can usually move a huge block by its page tables. NULL after vm_fail. */
static SELDOM Array *heap_extend_array(Vm *vm, Array *array, uint64_t width)
{
    Heap *heap = &vm->heap;
    Large *large = old_large_of(array);
    size_t before = large->width;
    if (!heap_admits(vm, width - before))
        return NULL;
    if (width > large->room) {
        uintptr_t address = (uintptr_t)array;
        if (!(large = old_resize(vm, large, width > 2 * before ? (size_t)width : 2 * before)))
            return vm_fail_memory(vm);
        barrier_relocate(heap, address, before, large->object);
        for (size_t i = 0; large->marked && i < heap->marker.grey.count; i++)
            if ((uintptr_t)heap->marker.grey.items[i] == address)
                heap->marker.grey.items[i] = large->object;
    }
    size_t item = layout_shape_of(large->object)->width;
    size_t ample = before + HUGE_ARRAY < large->room ? before + HUGE_ARRAY : large->room;
    size_t capacity = ((width > ample ? (size_t)width : ample) - SLOT_ITEMS) / item;
    large->object[SLOT_SIZE].u = capacity;
    old_widen(vm, large, SLOT_ITEMS + capacity * item);
    heap_count_old(vm, large->width - before);
    return (Array *)large->object;
}

static NO_INLINE Array *heap_grow_any_array(Vm *vm, Array *array, size_t used, uint64_t capacity)
{
    const Shape *shape = layout_shape_of(array);
    uint64_t before = (uint64_t)array->capacity, width;
    bool extends = before * shape->width >= HUGE_ARRAY && !heap_is_young(&vm->heap, array);
    if (!extends && capacity < 2 * before)
        capacity = 2 * before;
    if (capacity > INT64_MAX)
        capacity = INT64_MAX;
    if (__builtin_mul_overflow(capacity, shape->width, &width) || width > INT64_MAX)
        width = INT64_MAX;
    Array *grown = extends ? heap_extend_array(vm, array, SLOT_ITEMS + width)
                           : (Array *)heap_new(vm, shape, SLOT_ITEMS + width);
    if (!grown)
        return NULL;
    size_t kept = (extends ? (size_t)before : used) * shape->width;
    if (!extends) {
        grown->capacity = (int64_t)capacity;
        heap_move_items(vm, grown, 0, array, 0, used);
    }
    size_t added = (size_t)grown->capacity * shape->width - kept;
    if (shape->references.count)
        memset(grown->slots + kept, 0, added * sizeof(Slot));
    native_charge_bytes(vm, (extends ? added : width) * sizeof(Slot));
    return grown;
}

/* The collector scans an array to its capacity, so the part past the list's end holds zeros. Most arrays are
 * short, and need no call. */
Array *heap_grow_array(Vm *vm, Array *array, size_t used, uint64_t capacity)
{
    Heap *heap = &vm->heap;
    const Shape *shape = layout_shape_of(array);
    ASSERT(capacity > (uint64_t)array->capacity);
    if (capacity < SMALLEST_ARRAY)
        capacity = SMALLEST_ARRAY;
    if (capacity > SHORT_ARRAY)
        return heap_grow_any_array(vm, array, used, capacity);
    if (capacity < 2 * (uint64_t)array->capacity)
        capacity = 2 * (uint64_t)array->capacity;
    size_t width = (size_t)capacity * shape->width, kept = used * shape->width;
    if (width > 2 * (size_t)SHORT_ARRAY || heap->limit - heap->next < (ptrdiff_t)(SLOT_ITEMS + width))
        return heap_grow_any_array(vm, array, used, capacity);
    Array *grown = (Array *)heap->next;
    heap->next += SLOT_ITEMS + width;
    grown->header.pointer = shape;
    grown->capacity = (int64_t)capacity;
    for (size_t i = 0; i < width; i++)
        grown->slots[i].u = i < kept ? array->slots[i].u : 0;
    return grown;
}

void heap_visit_object(void *context, Slot *object, SlotVisitor *visit)
{
    const Shape *shape = heap_marked_shape(object);
    Slot *end = shape->references.count ? object + heap_width(shape, object) : object;
    for (Slot *item = object + (shape->kind == SHAPE_FIXED ? 0 : SLOT_ITEMS); item < end;
         item += shape->width)
        for (uint32_t i = 0; i < shape->references.count; i++)
            visit(context, &item[shape->references.positions[i]]);
}

/* A deep stack is mostly one function's frames, so the last safepoint is tried first. */
size_t heap_visit_frames(const Vm *vm, const Fiber *fiber, void *context, SlotVisitor *visit)
{
    size_t count = 0;
    Frame frame = fiber->top;
    while (frame.safepoint) {
        count++;
        for (uint32_t i = 0; i < frame.safepoint->stack_map.count; i++)
            visit(context, &frame.slots[frame.safepoint->stack_map.positions[i]]);
        if (frame.slots == fiber->stack + fiber->watermark)
            break;
        if (!frame.safepoint->outermost && frame.slots[-1].pointer == frame.safepoint->key)
            frame.slots -= frame.safepoint->callee;
        else
            frame = safepoint_caller(vm, frame);
    }
    return count;
}

size_t heap_visit_young_roots(const Vm *vm, void *context, SlotVisitor *visit)
{
    size_t frames = 0;
    for (const Fiber *fiber = vm->touched; fiber; fiber = fiber->next_touched)
        frames += heap_visit_frames(vm, fiber, context, visit);
    for (uint32_t i = 0; i < vm->heap.globals.count; i++)
        visit(context, vm->heap.globals.items[i]);
    return frames;
}
