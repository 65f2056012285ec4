/* The stress build's check that marking has missed nothing. */
#include "vm/heap/state.h"

#ifdef LANG_STRESS

static void verify_slot(void *heap, Slot *slot)
{
    ASSERT(!slot->object || (!heap_is_young(heap, slot->object) && mark_is_set(heap, (Slot *)slot->object)));
}

/* Grey objects have HEAP_MARK meanwhile. Of those, only the first pieces of a large array have been scanned.
 */
static void verify_object(void *heap, Slot *object)
{
    const Shape *shape = heap_marked_shape(object);
    if (!(object->word & HEAP_MARK)) {
        if (mark_is_set(heap, object))
            heap_visit_object(heap, object, verify_slot);
    } else if (shape->kind == SHAPE_ARRAY && heap_width(shape, object) > OLD_LARGEST_CELL) {
        for (size_t item = 0; item < old_large_of(object)->scanned; item += shape->width)
            for (uint32_t i = 0; i < shape->references.count; i++)
                verify_slot(heap, &object[SLOT_ITEMS + item + shape->references.positions[i]]);
    }
}

void verify_marking(Vm *vm, bool complete)
{
    Heap *heap = &vm->heap;
    if (heap->marker.overflowed)
        return;
    for (size_t i = 0; i < heap->marker.grey.count; i++)
        heap->marker.grey.items[i]->word |= HEAP_MARK;
    old_walk(&heap->old, heap, verify_object);
    for (size_t i = 0; i < heap->marker.grey.count; i++)
        heap->marker.grey.items[i]->word &= ~(uintptr_t)HEAP_MARK;

    for (uint32_t i = 0; i < (complete ? vm->fibers.count : heap->marker.fiber); i++)
        for (Frame frame = vm->fibers.items[i]->top; frame.safepoint; frame = safepoint_caller(vm, frame))
            for (uint32_t j = 0; j < frame.safepoint->stack_map.count; j++)
                verify_slot(heap, &frame.slots[frame.safepoint->stack_map.positions[j]]);
    for (uint32_t i = 0; i < heap->globals.count; i++)
        verify_slot(heap, heap->globals.items[i]);
}

#else

void verify_marking(Vm *vm, bool complete)
{
    (void)vm;
    (void)complete;
}

#endif
