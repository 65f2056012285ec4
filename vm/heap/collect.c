/* When the collector works, and for how long.
 *
 * It runs whenever the program has allocated up to Heap.limit. That is the end of eden, unless the old space
 * is being marked or swept: then the limit comes sooner, for a slice of that work each time. Slices are
 * counted in work, not time, so a run can be repeated exactly. */
#include "vm/heap/collect.h"

#include "vm/heap/state.h"

enum {
    /* Bytes. Copying all of this takes a millisecond or two. */
    LARGEST_EDEN = 2 << 20,
    /* While marking, each reference in a survivor may also miss the cache. */
    MARKING_EDEN = 512 << 10,
    LEAST_ROOM = 1 << 20, /* for the old space to grow by between cycles */
    /* Slots of eden between slices: if all of it survives, and at most. */
    SHORTEST_INTERVAL = HEAP_SLICE / HEAP_WORK_PER_SLOT,
    LONGEST_INTERVAL = 16 * SHORTEST_INTERVAL,
};

/* A small nursery stays in the cache. It grows only while much of it survives, and only in step with the
 * memory that the program holds anyway. */
static void collect_tune(Vm *vm, size_t used, YoungCost cost)
{
    Heap *heap = &vm->heap;
    size_t size = heap_eden_width(heap) * sizeof(Slot);
    if (heap->outgrown)
        heap_resize_nursery(vm, size * 2);
    heap->outgrown = !heap->outgrown && cost.promoted > heap_eden_width(heap) / 16 && size < LARGEST_EDEN &&
                     heap->live_size + vm->stack_size >= size * 4 &&
                     (!heap->max_size || size < heap->max_size / 16);
    if (used >= LONGEST_INTERVAL) {
        uint64_t interval = (uint64_t)SHORTEST_INTERVAL * used / (cost.promoted + 1);
        heap->interval = interval < LONGEST_INTERVAL ? (size_t)interval : LONGEST_INTERVAL;
    }
}

static bool collect_young(Vm *vm, bool ages)
{
    Heap *heap = &vm->heap;
    size_t used = (size_t)(heap->next - heap->nursery);
    YoungCost cost;
    if (!young_collect(vm, ages && !heap->outgrown && heap->phase != HEAP_MARKING, &cost))
        return false;
    /* Filling the nursery has paid for scanning some frames, but not very many. */
    size_t paid = heap->nursery_size / NATIVE_BYTES_PER_STEP;
    if (ages && cost.frames > paid)
        native_charge(vm, cost.frames - paid);
    collect_tune(vm, used, cost);
    if (STRESS && heap->phase == HEAP_MARKING && vm->stress_count % 4 == 1)
        verify_marking(vm, false);
    return true;
}

static void collect_begin(Vm *vm)
{
    Heap *heap = &vm->heap;
    heap->paid = heap->new_size;
    heap->new_size = heap->owed = 0;
    mark_begin(vm);
}

/* Marking costs in proportion to what is alive, so growing in proportion keeps the total linear. It begins
 * early enough to end at the goal, if it takes as much work as last time. */
static void collect_plan(Heap *heap)
{
    uint64_t live = heap->live_size = heap->old.size > heap->new_size ? heap->old.size - heap->new_size : 0;
    heap->goal = live + live / 3 * 2 + LEAST_ROOM;
    if (heap->max_size && heap->goal > heap->max_size)
        heap->goal = heap->max_size;
    uint64_t early = heap->work / HEAP_WORK_PER_SLOT * sizeof(Slot);
    uint64_t room = heap->goal > live ? heap->goal - live : 0;
    heap->trigger = heap->goal - (early < room / 2 ? early : room / 2);
}

/* As a rule the heap grows in proportion between cycles, so the steps that allocated have paid for the
 * marking. Near a limit they come sooner, and the guest pays the difference. */
static bool collect_sweep(Vm *vm, int64_t work, bool charges)
{
    Heap *heap = &vm->heap;
    if (!old_sweep(vm, work))
        return false;
    collect_plan(heap);
    if (!old_release(vm, heap->goal, work))
        return false;
    if (charges && heap->live_size > 3 * heap->paid)
        native_charge_bytes(vm, heap->live_size - 3 * heap->paid);
    heap_enter_phase(heap, HEAP_IDLE);
    return true;
}

/* A cycle that is under way keeps what has died since it began, so this starts afresh. If the allocator
 * refuses room for the nursery's survivors, they are marked where they stand, and the sweep may make room. */
static bool collect_at_once(Vm *vm, bool charges)
{
    Heap *heap = &vm->heap;
    if (heap->phase == HEAP_MARKING)
        mark_abandon(vm);
    old_sweep(vm, INT64_MAX);
    bool emptied = collect_young(vm, false);
    collect_begin(vm);
    heap->marker.marks_young = !emptied;
    heap_visit_young_roots(vm, vm, mark_slot);
    mark_some(vm, INT64_MAX);
    if (STRESS && emptied)
        verify_marking(vm, true);
    mark_end(vm);
    collect_sweep(vm, INT64_MAX, charges);
    if (!emptied && !collect_young(vm, false))
        vm_fail_memory(vm);
    else if (heap->max_size && heap->old.size + vm->stack_size > heap->max_size)
        vm_fail_heap_limit(vm);
    else
        return true;
    return false;
}

/* One slice of the cycle. False if it calls for collect_at_once. */
static bool collect_slice(Vm *vm, int64_t work)
{
    Heap *heap = &vm->heap;
    if (heap->phase == HEAP_MARKING) {
        if (!mark_some(vm, work))
            return true;
        if (!collect_young(vm, false))
            return false;
        if (!mark_some(vm, work))
            return true;
        if (STRESS)
            verify_marking(vm, true);
        mark_end(vm);
    }
    return !collect_sweep(vm, work, true) || !heap->max_size ||
           heap->old.size + vm->stack_size <= heap->max_size;
}

static void collect_set_limit(Heap *heap, size_t room)
{
    heap->limit = room < (size_t)(heap->end - heap->next) ? heap->next + room : heap->end;
    heap->wanted = false;
    heap->owed = 0;
}

/* The stress build works at every chance at first, then at growing intervals so that long tests end. It is
 * nearly always in a cycle, whose slices are tiny. */
bool collect_step(Vm *vm, size_t width)
{
    Heap *heap = &vm->heap;
    uint64_t count = STRESS ? ++vm->stress_count : 0, stride = count < 4096 ? 0 : (count - 4096) * 8;
    size_t used = (size_t)(heap->next - heap->nursery);
    bool minor = heap->crowded || used + width + SHORTEST_INTERVAL / 8 > heap_eden_width(heap) ||
                 (heap->phase == HEAP_MARKING && used >= MARKING_EDEN / sizeof(Slot)) || count % 3;
    bool enough = !minor || collect_young(vm, true);
    if (enough && heap->phase == HEAP_IDLE && (heap->old.size > heap->trigger || count % 8 == 1))
        collect_begin(vm);
    /* Only a program that outruns the slices with large objects is held up for longer, by their size. */
    uint64_t work = STRESS ? 1 + count % 61 + stride : HEAP_SLICE;
    if (heap->old.size > heap->goal)
        work += heap->owed * HEAP_WORK_PER_SLOT;
    if (enough && heap->phase != HEAP_IDLE)
        enough = collect_slice(vm, (int64_t)work);
    enough = enough && !(heap->max_size && heap->old.size > heap->max_size) && count % 1024 != 1023;
    bool collected = enough || collect_at_once(vm, true);
    size_t interval = heap->interval > SHORTEST_INTERVAL ? heap->interval : SHORTEST_INTERVAL;
    collect_set_limit(heap, STRESS                     ? width + (size_t)stride
                            : heap->phase == HEAP_IDLE ? SIZE_MAX
                                                       : width + interval);
    return collected;
}

bool collect_all(Vm *vm)
{
    bool collected = collect_at_once(vm, false);
    collect_set_limit(&vm->heap, STRESS ? 0 : SIZE_MAX);
    return collected;
}
