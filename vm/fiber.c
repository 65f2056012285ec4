/* Making, growing and ending fibers. */
#include "vm/fiber.h"

#include "vm/watermark.h"

enum {
    FIRST_CAPACITY = FIBER_SLACK + 96,
    KEPT_CAPACITY = 1024, /* a stack up to this size stays with its fiber for reuse */
    /* A stack grows freely to this many slots. Past it, it grows only to hold LIMIT_CALL_DEPTH frames. */
    FREE_CAPACITY = 4 << 20,
    ROOM_TO_THROW = 1024,
    UNTRIMMED_SIZE = 4 << 20, /* bytes */
    /* In slots to scan: what reaching a fiber costs, and what a minor collection can do in a short pause. */
    FIBER_WEIGHT = 32,
    MOST_WEIGHT = 256 << 10,
};

static void fiber_free_stack(Vm *vm, Fiber *fiber)
{
    memory_free(&vm->allocator, fiber->stack);
    vm->stack_size -= fiber->capacity * sizeof(Slot);
    fiber->stack = NULL;
    fiber->capacity = 0;
}

void fiber_set_overflowing(Fiber *fiber, bool overflowing)
{
    bool kept_back = fiber->capacity >= FREE_CAPACITY && !overflowing;
    fiber->overflowing = overflowing;
    fiber->limit = fiber->stack + fiber->capacity - FIBER_SLACK - (kept_back ? ROOM_TO_THROW : 0);
}

static bool fiber_resize(Vm *vm, Fiber *fiber, size_t capacity)
{
    ptrdiff_t top = fiber->stack ? fiber->top.slots - fiber->stack : FIBER_BASE;
    Slot *stack = memory_resize(&vm->allocator, STRESS ? NULL : fiber->stack, capacity * sizeof(Slot));
    if (!stack)
        return false;
    if (STRESS && fiber->stack) {
        memcpy(stack, fiber->stack, (capacity < fiber->capacity ? capacity : fiber->capacity) * sizeof(Slot));
        memset(fiber->stack, 0xDE, fiber->capacity * sizeof(Slot));
        memory_free(&vm->allocator, fiber->stack);
    }
    vm->stack_size += ((uint64_t)capacity - fiber->capacity) * sizeof(Slot);
    fiber->stack = stack;
    fiber->capacity = capacity;
    fiber_set_overflowing(fiber, fiber->overflowing);
    fiber->top.slots = stack + top;
    return true;
}

/* Tasks that were deep once keep their stacks while they wait, until the total has doubled or meets the
 * limit. Between runs the host may hold a pointer into a stack. */
bool fiber_move(Vm *vm, Fiber *fiber, size_t capacity)
{
    uint64_t growth = ((uint64_t)capacity - fiber->capacity) * sizeof(Slot);
    uint64_t most = vm->heap.max_size ? vm->heap.max_size : UINT64_MAX, grown = vm->stack_size + growth;
    if (vm->running && (grown > 2 * vm->trimmed_stack_size + UNTRIMMED_SIZE || grown > most)) {
        for (uint32_t i = 0; i < vm->fibers.count; i++)
            if (vm->fibers.items[i] != fiber && vm->fibers.items[i] != vm->running)
                fiber_trim(vm, vm->fibers.items[i], 0);
        vm->trimmed_stack_size = vm->stack_size;
    }
    if (vm->stack_size + growth > most)
        vm_fail_heap_limit(vm);
    else if (capacity > PTRDIFF_MAX / sizeof(Slot) || !fiber_resize(vm, fiber, capacity))
        vm_fail_memory(vm);
    else
        return true;
    return false;
}

bool fiber_reserve(Vm *vm, Fiber *fiber, size_t size)
{
    while (fiber->limit - fiber->top.slots < (ptrdiff_t)size)
        if (!fiber_move(vm, fiber,
                        fiber->capacity + fiber->capacity / (fiber->capacity < FREE_CAPACITY ? 1 : 4)))
            return false;
    return true;
}

size_t fiber_trim(Vm *vm, Fiber *fiber, size_t spare)
{
    size_t before = fiber->capacity;
    if (before <= KEPT_CAPACITY)
        return 0;
    size_t needed = (size_t)(fiber->top.slots - fiber->stack) + vm->widest_frame + FIRST_CAPACITY + spare;
    if (needed <= before / 4)
        fiber_resize(vm, fiber, 2 * needed);
    return before - fiber->capacity;
}

bool fiber_overflows(const Vm *vm, const Fiber *fiber)
{
    if (fiber->capacity < FREE_CAPACITY || fiber->overflowing)
        return false;
    size_t depth = 0;
    for (Frame frame = fiber->top; frame.safepoint && depth <= LIMIT_CALL_DEPTH;
         frame = safepoint_caller(vm, frame))
        depth += frame.safepoint->resume != NULL; /* a trampoline is no call */
    return depth > LIMIT_CALL_DEPTH;
}

void fiber_touch(Vm *vm, Fiber *fiber)
{
    if (!fiber->touched) {
        fiber->next_touched = vm->touched;
        vm->touched = fiber;
    }
    fiber->touched = FIBER_HAS_RUN;
}

void fiber_leave(Vm *vm, Fiber *fiber)
{
    size_t weight = watermark_depth(fiber) + FIBER_WEIGHT;
    fiber_touch(vm, fiber);
    if (weight <= fiber->weight)
        return;
    vm->heap.stack_weight += weight - fiber->weight;
    fiber->weight = (uint32_t)weight;
    if (vm->heap.stack_weight > MOST_WEIGHT)
        heap_crowd(vm);
}

/* Makes the first free fiber one that has room for the arguments. False after vm_fail. */
static NO_INLINE bool fiber_prepare(Vm *vm, uint32_t count)
{
    Fiber *fiber = vm->free_fibers;
    if (!fiber) {
        fiber = vm_allocate(vm, sizeof *fiber);
        if (!fiber || !VECTOR_PUSH(&vm->arena, vm->fibers, fiber)) {
            vm_fail_memory(vm);
            return false;
        }
        fiber->number = vm->fibers.count - 1;
        vm->free_fibers = fiber;
    }
    if (fiber->stack)
        fiber->top.slots = fiber->stack + FIBER_BASE;
    return (fiber->stack || fiber_move(vm, fiber, FIRST_CAPACITY)) && fiber_reserve(vm, fiber, count);
}

Fiber *fiber_new(Vm *vm, Function *function, const Slot *arguments, uint32_t count)
{
    if ((!vm->free_fibers || !vm->free_fibers->stack || count > FIBER_SLACK) && !fiber_prepare(vm, count))
        return NULL;
    Fiber *fiber = vm->free_fibers;
    vm->free_fibers = fiber->next_free;
    fiber->top.slots = fiber->stack + FIBER_BASE;
    fiber->top.slots[-1].pointer = vm->finish.safepoint.key;
    for (uint32_t i = 0; i < count; i++)
        fiber->top.slots[i] = arguments[i];
    fiber->top.safepoint = &function->entry;
    fiber->entering = function;
    fiber->from_compiled = false;
    fiber_touch(vm, fiber);
    return fiber;
}

void fiber_end(Vm *vm, Fiber *fiber)
{
    ASSERT(fiber->top.safepoint); /* or it has ended already */
    if (fiber->capacity > KEPT_CAPACITY)
        fiber_free_stack(vm, fiber);
    fiber->top.safepoint = NULL;
    fiber->watermark = fiber->unmarked = 0;
    fiber->call = NULL;
    fiber->overflowing = false;
    fiber->number = (fiber->number + (INT64_C(1) << 32)) & (INT64_MAX >> 1);
    fiber->next_free = vm->free_fibers;
    vm->free_fibers = fiber;
}

void fiber_free_all(Vm *vm)
{
    for (uint32_t i = 0; i < vm->fibers.count; i++)
        fiber_free_stack(vm, vm->fibers.items[i]);
}

Fiber *fiber_find(const Vm *vm, int64_t number)
{
    uint32_t position = (uint32_t)number;
    Fiber *fiber = position < vm->fibers.count ? vm->fibers.items[position] : NULL;
    return fiber && fiber->number == number && fiber->top.safepoint ? fiber : NULL;
}
