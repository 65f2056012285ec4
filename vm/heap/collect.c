/* When the collector works, and for how long.
 *
 * It runs whenever the program has allocated up to Heap.limit. That is the end of eden, unless the old space
 * is being marked or swept: then the limit comes sooner, for a slice of that work each time. Slices are
 * counted in work, not time, so a run can be repeated exactly. */
#include "vm/heap/collect.h"

#include "vm/heap/state.h"

enum {
    /* Bytes. Promoting a mebibyte takes a millisecond, and several if its pages are fresh or its references
     * miss the cache. Only a program whose whole heap is small is asked to bear that. */
    MODEST_EDEN = 1 << 20,
    LARGEST_EDEN = 4 << 20,
    SMALL_HEAP = 64 << 20,
    ALL = 256, /* as a share */
    /* Between cycles the old space may grow by a third of what is alive, or by so many bytes for each unit of
     * work that marking takes if that is more; and by a margin. It is never past half and a wider margin. */
    ROOM_PER_WORK = 14,
    LEAST_MARGIN = 256 << 10,
    WIDEST_MARGIN = 2 << 20,
    FIRST_FREED = 1 << 20, /* bytes; see collect_begin */
    /* Slots of eden between slices: if all of it survives, and at most. */
    SHORTEST_INTERVAL = HEAP_SLICE / HEAP_WORK_PER_SLOT,
    LONGEST_INTERVAL = 16 * SHORTEST_INTERVAL,
    LEAST_USEFUL = 128,  /* slots; with less left, eden counts as full */
    EVERY_CHANCE = 4096, /* steps */
};

static SELDOM size_t collect_largest_eden(const Heap *heap, size_t share)
{
    if (heap->old.size > SMALL_HEAP)
        return share > ALL / 2 ? HEAP_FIRST_EDEN / 2 : HEAP_FIRST_EDEN * 2;
    size_t size = LARGEST_EDEN;
    while (size > MODEST_EDEN && size > heap->old.size / 3 * 2)
        size /= 2;
    while (size > HEAP_FIRST_EDEN && heap->max_size && size > heap->max_size / 16)
        size /= 2;
    return size;
}

/* A small eden stays in the cache, and is quick to empty. So it grows only while some of it survives but not
 * most, only in step with the memory that the program holds anyway, and only if more then dies young. Once
 * a small step has shown that, it takes the rest in one. */
static SELDOM void collect_tune(Heap *heap)
{
    EdenRecord *eden = &heap->eden;
    size_t size = heap_eden_width(heap) * sizeof(Slot);
    size_t share = eden->promoted * ALL / eden->used;
    size_t interval = SHORTEST_INTERVAL * (size_t)ALL / (share + 1);
    size_t largest = collect_largest_eden(heap, share);
    heap->interval = interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL;
    if (size > 2 * largest || (size > largest && heap->old.size > SMALL_HEAP))
        eden->next_size = largest;
    if (eden->used < 3 * heap_eden_width(heap) && !eden->next_size)
        return;
    bool in_vain = share > (eden->to_beat ? eden->to_beat : ALL) * 3U / 4;
    bool grows = !in_vain && !eden->to_beat && !eden->rest && share > ALL / 16 && size < largest;
    *eden = (EdenRecord){.next_size = eden->next_size, .rest = eden->rest - (eden->rest > 0)};
    if (grows) {
        eden->next_size = size > HEAP_FIRST_EDEN && share < ALL / 3 ? largest : 2 * size;
        eden->to_beat = (uint16_t)share;
    } else if (in_vain && size > HEAP_FIRST_EDEN) {
        eden->next_size = largest < HEAP_FIRST_EDEN ? largest : HEAP_FIRST_EDEN;
        eden->rest = (uint16_t)(size / HEAP_FIRST_EDEN * size / HEAP_FIRST_EDEN);
    }
}

static SELDOM bool collect_young(Vm *vm, bool ages)
{
    Heap *heap = &vm->heap;
    size_t used = (size_t)(heap->next - heap->nursery);
    YoungCost cost;
    if (!young_collect(vm, ages && !heap->eden.next_size && heap->phase != HEAP_MARKING, &cost))
        return false;
    /* Filling the nursery has paid for scanning some frames, but not very many. */
    size_t paid = heap->nursery_size / NATIVE_BYTES_PER_STEP;
    if (ages && cost.frames > paid)
        native_charge(vm, cost.frames - paid);
    if (heap->eden.next_size) {
        heap_resize_nursery(vm, heap->eden.next_size);
        heap->eden.next_size = 0;
    } else if (used >= heap_eden_width(heap) / 8) {
        heap->eden.used += used;
        heap->eden.promoted += cost.promoted;
        collect_tune(heap);
    }
    if (STRESS && heap->phase == HEAP_MARKING && vm->stress_count % 4 == 1)
        verify_marking(vm, false);
    return true;
}

/* A small heap is mostly in the cache, so its slices can be larger. */
static uint64_t collect_haste(const Heap *heap)
{
    return heap->goal < SMALL_HEAP ? 2 : 1;
}

/* glibc keeps twice its largest freed block from the system. Unless that is about what a cycle frees, a small
 * heap loses its pages after each one, and has to fault them in again. */
static SELDOM void collect_begin(Vm *vm)
{
    Heap *heap = &vm->heap;
    if (!heap->paid && !vm->allocator.resize)
        memory_free(&vm->allocator, memory_new(&vm->allocator, FIRST_FREED));
    heap->paid = heap->new_size;
    heap->new_size = heap->owed = 0;
    mark_begin(vm);
}

/* Growing in proportion to what is alive keeps the total cost linear. Text and numbers cost next to nothing
 * to mark, so a heap of those is kept tighter than one of references. Marking begins early enough to end at
 * the goal, if it takes as much work as last time. */
static SELDOM void collect_plan_cycle(Heap *heap)
{
    uint64_t live = heap->old.size > heap->new_size ? heap->old.size - heap->new_size : 0;
    heap->live_size = live;
    uint64_t earned = heap->work * ROOM_PER_WORK, most = live / 2 + WIDEST_MARGIN;
    earned = (earned > live / 3 ? earned : live / 3) + LEAST_MARGIN;
    heap->goal = live + (earned < most ? earned : most);
    if (heap->max_size && heap->goal > heap->max_size)
        heap->goal = heap->max_size;
    uint64_t early = heap->work / HEAP_WORK_PER_SLOT * sizeof(Slot) / collect_haste(heap);
    uint64_t room = heap->goal > live ? heap->goal - live : 0;
    heap->trigger = heap->goal - (early < room / 2 ? early : room / 2);
}

/* As a rule the heap grows in proportion between cycles, so the steps that allocated have paid for the
 * marking. Near a limit they come sooner, and the guest pays the difference. */
static SELDOM bool collect_sweep(Vm *vm, int64_t work, bool charges)
{
    Heap *heap = &vm->heap;
    if (!old_sweep(vm, work))
        return false;
    if (heap->phase != HEAP_RELEASING)
        collect_plan_cycle(heap);
    heap_enter_phase(heap, HEAP_RELEASING);
    if (!old_release(vm, work))
        return false;
    if (charges && heap->live_size > 4 * heap->paid)
        native_charge_bytes(vm, heap->live_size - 4 * heap->paid);
    heap_enter_phase(heap, HEAP_IDLE);
    return true;
}

/* A cycle that is under way keeps what has died since it began, so this starts afresh. If the allocator
 * refuses room for the nursery's survivors, they are marked where they stand, and the sweep may make room. */
static SELDOM bool collect_at_once(Vm *vm, bool charges)
{
    Heap *heap = &vm->heap;
    if (heap->phase == HEAP_MARKING)
        mark_abandon(vm);
    old_sweep(vm, INT64_MAX);
    bool emptied = collect_young(vm, false);
    heap->marker.marks_young = !emptied;
    collect_begin(vm);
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
static SELDOM bool collect_slice(Vm *vm, int64_t work, bool charges)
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
    return !collect_sweep(vm, work, charges) || !heap->max_size ||
           heap->old.size + vm->stack_size <= heap->max_size;
}

static void collect_set_limit(Heap *heap, size_t room)
{
    heap->limit = room < (size_t)(heap->end - heap->next) ? heap->next + room : heap->end;
    heap->wanted = false;
    heap->owed = 0;
}

/* What one step is to do. */
typedef struct {
    bool minor, begins, at_once;
    uint64_t work;
    size_t room; /* slots until the next, if a cycle is under way or `often` */
    bool often;
} CollectPlan;

/* Only a program that outruns the slices with large objects is held up for longer, by their size. */
static SELDOM CollectPlan collect_plan_step(Vm *vm, size_t width)
{
    const Heap *heap = &vm->heap;
    CollectPlan plan = {
        .minor = heap->crowded || (size_t)(heap->end - heap->next) < width + LEAST_USEFUL,
        .work = HEAP_SLICE * collect_haste(heap),
        .room = width + (heap->interval ? heap->interval : SHORTEST_INTERVAL),
    };
    /* For testing, it works at every chance at first, then at growing intervals so that long tests end. It
     * is nearly always in a cycle, whose slices are tiny. */
    if (STRESS || (vm->pace == VM_PACE_HASTY && vm->stress_count < 2 * (uint64_t)EVERY_CHANCE)) {
        uint64_t count = ++vm->stress_count, stride = count < EVERY_CHANCE ? 0 : (count - EVERY_CHANCE) * 8;
        plan = (CollectPlan){plan.minor || count % 3, count % 8 == 1,         count % 1024 == 0,
                             1 + count % 61 + stride, width + (size_t)stride, true};
    }
    if (heap->old.size > heap->goal)
        plan.work += heap->owed * HEAP_WORK_PER_SLOT;
    return plan;
}

SELDOM bool collect_step(Vm *vm, size_t width)
{
    Heap *heap = &vm->heap;
    CollectPlan plan = collect_plan_step(vm, width);
    bool enough = !plan.at_once && (!plan.minor || collect_young(vm, true));
    if (enough && heap->phase == HEAP_IDLE && (plan.begins || heap->old.size > heap->trigger))
        collect_begin(vm);
    if (enough && heap->phase != HEAP_IDLE)
        enough = collect_slice(vm, (int64_t)plan.work, !plan.often);
    if (heap->max_size && heap->old.size > heap->max_size)
        enough = false;
    bool collected = enough || collect_at_once(vm, !plan.at_once);
    collect_set_limit(heap, plan.often || heap->phase != HEAP_IDLE ? plan.room : SIZE_MAX);
    return collected;
}

SELDOM bool collect_all(Vm *vm)
{
    bool collected = collect_at_once(vm, false);
    collect_set_limit(&vm->heap, STRESS ? 0 : SIZE_MAX);
    return collected;
}
