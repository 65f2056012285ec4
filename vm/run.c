/* The driver. It starts interpreted or compiled code, and does for both all that is rare: first calls,
 * growing the stack, collecting, throwing, switching fibers, and passing from one kind of code to the other.
 */
#include "vm/heap/collect.h"
#include "vm/jit/jit.h"
#include "vm/sampler.h"
#include "vm/threaded/interpret.h"
#include "vm/tier.h"
#include "vm/watermark.h"

enum {
    SLICE = 1000,            /* steps between samples */
    CROSSING_STEPS = 16,     /* what a call from interpreted to compiled code costs, for sampling */
    SPARE_STACK = 128 << 10, /* slots that a running fiber keeps, as it may soon be deep again */
};

/* Where to run next, in the running fiber's top frame. With no `code`, vm_run returns `stop`. */
typedef struct {
    const void *code;
    bool compiled;
    VmStop stop;
} Next;

static Next run_end(Call *call, VmStop outcome, Slot *slots, ReferenceMap references)
{
    call->over = true;
    call->outcome = outcome;
    call->slots = 0;
    call->result.stack_map = references;
    call->result.outermost = true;
    call->current->top = (Frame){slots, &call->result};
    call->current->watermark = call->current->unmarked = 0;
    return (Next){.stop = outcome};
}

static void run_keep_trace(Vm *vm, Call *call)
{
    if (call->trace || (call->trace = vm_allocate(vm, sizeof(Trace))))
        *call->trace = vm->trace;
}

static Next run_fail(Vm *vm, Call *call)
{
    VmStop outcome = vm->out_of_memory ? VM_OUT_OF_MEMORY : VM_REFUSED;
    trace_stack(vm, &vm->trace, call->current->top);
    run_keep_trace(vm, call);
    Next next = run_end(call, outcome, call->current->stack, (ReferenceMap){0});
    /* What filled the heap has usually died with the frames. The next call may need the room before it has a
     * chance to collect, as for its arguments. */
    if (outcome == VM_OUT_OF_MEMORY)
        collect_all(vm);
    return next;
}

/* As translate_alarm has compiled code do. */
static bool run_out_of_patience(Vm *vm)
{
    if (vm_alarm_is_raised(vm)) {
        vm_excuse_alarm(vm);
        vm->patience--;
    }
    return vm->patience <= 0;
}

/* False if the budget is spent. Slices vary, so that samples do not keep in step with a loop. */
static bool run_refuel(Vm *vm)
{
    int64_t slice = (vm->pace == VM_PACE_HASTY ? 1 : SLICE) + (++vm->slices * 37 & 31);
    if (vm->budget != VM_NO_BUDGET) {
        int64_t left = vm_budget(vm);
        slice = slice < left ? slice : left;
        vm->budget = left - slice;
    }
    if (vm->has_alarm && run_out_of_patience(vm))
        slice = 0;
    vm->fuel = slice;
    return slice > 0;
}

static Function *run_thrower(Vm *vm, Str name)
{
    return function_named(vm, vm_core(vm), name, NULL);
}

/* Makes the top frame a trampoline, which the function's return passes through to the other kind of code. */
static void run_cross(Fiber *fiber, const Function *function, const void *trampoline)
{
    Slot *frame = fiber->top.slots;
    for (uint32_t i = function->parameters->width; i-- > 0;)
        frame[FIBER_BASE + i] = frame[i];
    frame[FIBER_BASE - 2].u = function->result->width;
    frame[FIBER_BASE - 1].pointer = trampoline;
    fiber->top.slots = frame + FIBER_BASE;
}

/* The library calls its intrinsics and primitives with arguments that it has just checked, and to change an
 * object in several steps. A pause there would let other calls falsify the check, or see the object half
 * changed. Each ends by itself, and the next loop or other call pauses instead. Nor is the library's
 * initialiser paused, which every later call may depend on. */
static bool run_can_pause_before(const Function *function)
{
    Module *module = function->module;
    bool initialises =
        module->unit.init != NO_INDEX && function->row == unit_function(&module->unit, module->unit.init);
    return !module->embedded || (function->row->kind != FUNCTION_HOST && !initialises);
}

static Next run_enter(Vm *vm, Call *call)
{
    Fiber *fiber = call->current;
    Function *function = fiber->entering;
    fiber->top.safepoint = &function->entry;
    /* A sample that falls on a compiled function is left for its interpreted caller to take. */
    bool sampled =
        vm->fuel < 0 && !(function->compiled && vm->budget == VM_NO_BUDGET && !fiber->from_compiled);
    if (sampled && !run_refuel(vm) && run_can_pause_before(function))
        return (Next){.stop = VM_BUDGET_SPENT};
    if (!function->has_run && !tier_first(vm, function))
        return run_fail(vm, call);
    if (sampled)
        tier_sample_call(vm, function, safepoint_caller(vm, fiber->top).safepoint->counting);
    else if (fiber->from_compiled)
        tier_cross(vm, function);
    if (vm->broken)
        return run_fail(vm, call);

    size_t size = FIBER_BASE + function->frame_size;
    if (fiber->limit - fiber->top.slots < (ptrdiff_t)size) {
        if (fiber_overflows(vm, fiber)) {
            native_charge(vm,
                          LIMIT_CALL_DEPTH); /* for counting the frames, which a handler can make it repeat */
            fiber_set_overflowing(fiber, true);
            fiber->entering = run_thrower(vm, STR("throw_stack_overflow"));
            return fiber->entering ? run_enter(vm, call) : run_fail(vm, call);
        }
        if (!fiber_reserve(vm, fiber, size))
            return run_fail(vm, call);
    }
    ASSERT(fiber->top.slots + size <= fiber->limit);
    fiber->entering = NULL;
    if (function->compiled != fiber->from_compiled)
        run_cross(fiber, function, function->compiled ? jit_trampoline(vm) : vm->to_compiled.safepoint.key);
    if (function->compiled && !fiber->from_compiled && vm->budget == VM_NO_BUDGET)
        vm->fuel -= CROSSING_STEPS;
    return function->compiled ? (Next){function->machine_body, true, 0}
                              : (Next){function->threaded, false, 0};
}

static Next run_call(Vm *vm, Call *call, Function *function, bool from_compiled)
{
    if (!function)
        return run_fail(vm, call);
    call->current->entering = function;
    call->current->from_compiled = from_compiled;
    return run_enter(vm, call);
}

static Next run_resume(Vm *vm, Call *call)
{
    Fiber *fiber = vm->running = call->current;
    fiber_touch(vm, fiber);
    return fiber->entering ? run_enter(vm, call)
                           : (Next){fiber->top.safepoint->resume, fiber->top.safepoint->compiled, 0};
}

/* Calls one of std.core's functions that throw, as if the safepoint were a call. */
static Next run_fault(Vm *vm, Call *call, Str name)
{
    Fiber *fiber = call->current;
    const Safepoint *safepoint = fiber->top.safepoint;
    Function *thrower = run_thrower(vm, name);
    if (!thrower)
        return run_fail(vm, call);
    Slot *frame = fiber->top.slots += safepoint->callee;
    frame[-1].pointer = safepoint->key;
    frame[0] = vm->operands[0];
    frame[1] = vm->operands[1];
    return run_call(vm, call, thrower, false);
}

static bool run_collect(Vm *vm, Fiber *fiber, size_t width)
{
    fiber_trim(vm, fiber, SPARE_STACK);
    if (!collect_step(vm, width))
        return false;
    sampler_charge(vm, "collector");
    return !STRESS || fiber->capacity > 4096 || fiber_move(vm, fiber, fiber->capacity);
}

/* Code that only throws and catches allocates nothing else, so this may be the one chance to collect. */
static bool run_save_trace(Vm *vm, Fiber *fiber)
{
    Heap *heap = &vm->heap;
    if (!(vm->thrown[1].string = trace_save(vm, &vm->trace, vm->operands[1].string)))
        return false;
    if (!heap->wanted)
        return true;
    uint32_t roots = heap->globals.count;
    bool rooted = VECTOR_PUSH(&vm->arena, heap->globals, &vm->thrown[0]) &&
                  VECTOR_PUSH(&vm->arena, heap->globals, &vm->thrown[1]);
    if (!rooted)
        vm_fail_memory(vm);
    bool collected = rooted && run_collect(vm, fiber, 0);
    heap->globals.count = roots;
    return collected;
}

static Next run_throw(Vm *vm, Call *call)
{
    static const uint16_t first = 0;
    Fiber *fiber = call->current;
    const String *saved = vm->operands[1].string;
    fiber_set_overflowing(fiber, false);
    vm->trace.count = vm->trace.omitted = 0;
    if (saved)
        trace_restore(&vm->trace, saved);
    if (vm->trace.carried)
        saved = vm->operands[1].string = NULL; /* each `join` throws it, so it must stay as it is */
    vm->trace.carried = false;
    for (Frame frame = fiber->top; frame.safepoint; frame = safepoint_caller(vm, frame), saved = NULL) {
        if (!saved) /* a saved trace has the frame that caught it */
            trace_add(&vm->trace, frame.safepoint);
        if (!frame.safepoint->handler)
            continue;
        fiber->top = frame;
        watermark_follow(vm, fiber);
        vm->thrown[0] = vm->operands[0];
        if (frame.safepoint->keeps_trace && !run_save_trace(vm, fiber))
            return run_fail(vm, call);
        return (Next){frame.safepoint->handler, frame.safepoint->compiled, 0};
    }
    run_keep_trace(vm, call);
    fiber->stack[0] = vm->operands[0];
    return run_end(call, VM_THREW, fiber->stack, (ReferenceMap){&first, 1});
}

static bool run_switch(Vm *vm, Call *call, Fiber *next, bool exiting)
{
    for (const Call *other = vm->calls; other; other = other->next)
        if (other != call && (next == other->first || next == other->current)) {
            vm_fail(vm, "a task waits for one that another of the host's calls is running");
            return false;
        }
    if (exiting && call->current != call->first && call->current != next)
        fiber_end(vm, call->current);
    else
        fiber_leave(vm, call->current);
    call->current = next;
    return true;
}

/* The errand may run the call on, so it may come back in another frame or fiber, or be over. */
static Next run_errand(Vm *vm, Call *call, NativeErrand *errand)
{
    Call *outer = vm->on_errand;
    vm->on_errand = call;
    errand(vm, vm->errand_context);
    vm->on_errand = outer;
    if (vm->overdrawn && !outer) {
        vm->overdrawn = false;
        vm_set_budget(vm, 0);
    }
    if (vm->stop_waits) {
        vm->stop_waits = vm->stepping_back = false;
        return (Next){.stop = vm->waiting_stop};
    }
    return vm->stepping_back ? (Next){.stop = VM_SUSPENDED} : run_resume(vm, call);
}

static Next run_attend(Vm *vm, Call *call)
{
    Fiber *next = vm->switch_to;
    NativeErrand *errand = vm->errand;
    vm->errand = NULL;
    bool exiting = vm->exiting, suspending = vm->suspending;
    vm->switch_to = NULL;
    vm->attention = vm->exiting = vm->suspending = false;
    if (vm->failed || (vm->heap.wanted && !run_collect(vm, call->current, 0)) ||
        (next && !run_switch(vm, call, next, exiting)))
        return run_fail(vm, call);
    if (errand)
        return run_errand(vm, call, errand);
    if (!suspending && !vm->stepping_back)
        return run_resume(vm, call);
    call->slots = call->current->top.safepoint->callee;
    return (Next){.stop = VM_SUSPENDED};
}

/* On-stack replacement: the loop's values become the arguments of a call that replaces the frame. */
static Next run_osr(Vm *vm, Call *call, const Loop *loop, Function *continuation)
{
    Slot *frame = call->current->top.slots, *spare = frame + call->current->top.safepoint->callee;
    for (uint32_t i = 0; i < loop->count; i++)
        spare[i] = frame[loop->slots[i]];
    memmove(frame, spare, loop->count * sizeof(Slot));
    return run_call(vm, call, continuation, false);
}

static Next run_poll(Vm *vm, Call *call)
{
    Fiber *fiber = call->current;
    Loop *loop = fiber->top.safepoint->loop;
    if (!run_refuel(vm))
        return (Next){.stop = VM_BUDGET_SPENT};
    Function *continuation = loop ? tier_sample_loop(vm, loop) : NULL;
    /* The continuation gets all its room now, since an overflow in its call would pass the frame's handlers.
     */
    size_t room =
        continuation ? (size_t)fiber->top.safepoint->callee + FIBER_BASE + continuation->frame_size : 0;
    if (vm->failed || (continuation && !fiber_reserve(vm, fiber, room)))
        return run_fail(vm, call);
    return continuation ? run_osr(vm, call, loop, continuation) : run_resume(vm, call);
}

/* Does a compiled function's return as the interpreter would have. */
static Next run_to_interpreted(Fiber *fiber)
{
    Slot *results = fiber->top.slots, *trampoline = results - FIBER_BASE;
    const Cell *pc = trampoline[-1].pointer;
    size_t width = (size_t)results[-2].u;
    Slot *caller = fiber->top.slots = trampoline - pc[-1].a;
    const uint16_t slots[THREADED_RESULTS] = {pc[-1].b, pc[-1].c, pc[-1].d};
    for (size_t i = 0; i < width; i++)
        *(width > THREADED_RESULTS ? &trampoline[i] : &caller[slots[i]]) = results[i];
    return (Next){pc, false, 0};
}

static Next run_to_compiled(const Fiber *fiber)
{
    Slot *trampoline = fiber->top.slots;
    size_t width = (size_t)trampoline[FIBER_BASE - 2].u;
    if (width > THREADED_RESULTS)
        memmove(trampoline, trampoline + FIBER_BASE, width * sizeof(Slot));
    return (Next){trampoline[-1].pointer, true, 0};
}

static Next run_finish(Call *call)
{
    const Layout *result = call->function->result;
    Slot *slots = call->first->stack + (result->width > THREADED_RESULTS ? FIBER_BASE : 0);
    return run_end(call, VM_DONE, slots, result->references);
}

static NO_INLINE Next run_exit(Vm *vm, Call *call, Exit exit)
{
    Fiber *fiber = call->current;
    fiber->top.slots = vm->frame;
    if (exit >= EXIT_FIRST_KEYED)
        fiber->top.safepoint = safepoint_find(vm, vm->exit_key);
    switch (exit) {
    case EXIT_ENTER:
    case EXIT_COMPILED_CALL:
        return run_call(vm, call, (Function *)vm->operands[0].pointer, exit == EXIT_COMPILED_CALL);
    case EXIT_TO_COMPILED:
        return run_to_compiled(fiber);
    case EXIT_TO_INTERPRETED:
        return run_to_interpreted(fiber);
    case EXIT_FINISHED:
        fiber->top.safepoint = &vm->finish.safepoint;
        vm_fail(vm, "a task has ended without handing over to another");
        return run_fail(vm, call);
    case EXIT_ALARM:
        return (Next){.stop = VM_BUDGET_SPENT};
    case EXIT_POLL:
        return run_poll(vm, call);
    case EXIT_COLLECT:
        return run_collect(vm, fiber, (size_t)vm->operands[0].u) ? run_resume(vm, call) : run_fail(vm, call);
    case EXIT_ATTENTION:
        return run_attend(vm, call);
    case EXIT_THROW:
        return run_throw(vm, call);
    case EXIT_OVERFLOW:
        return run_fault(vm, call, STR("throw_overflow"));
    case EXIT_DIVIDE_BY_ZERO:
        return run_fault(vm, call, STR("throw_divide_by_zero"));
    case EXIT_INDEX:
        return run_fault(vm, call, STR("throw_index_error"));
    default:
        vm_fail(vm, "malformed code: control has reached an `unreachable`");
        return run_fail(vm, call);
    }
}

/* Whether the fiber is about to call a function that can simply be interpreted. */
static bool run_is_ready(const Vm *vm, const Fiber *fiber)
{
    const Function *function = fiber->entering;
    return function && function->code != function->stub && !fiber->from_compiled && fiber->touched &&
           fiber->top.slots <= fiber->limit && vm->fuel >= 0 && !vm->failed;
}

static NO_INLINE Next run_start(Vm *vm, Call *call)
{
    vm_recover(vm);
    return vm->broken ? run_fail(vm, call) : run_resume(vm, call);
}

/* A host may make many short calls, so their start and end are kept apart from all that is rare. */
VmStop vm_run(Vm *vm, Call *call)
{
    ASSERT(!vm->running);
    if (call->over)
        return call->outcome;
    Fiber *fiber = vm->running = call->current;
    Next next;
    if (run_is_ready(vm, fiber)) {
        next = (Next){fiber->entering->code, false, 0};
        fiber->entering = NULL;
        vm->fuel--;
    } else {
        next = run_start(vm, call);
    }
    while (next.code) {
        Slot *frame = call->current->top.slots;
        vm->stack_limit = call->current->limit;
        Exit exit = UNLIKELY(call->current->watermark)
                        ? watermark_run(vm, call->current, next.code, next.compiled)
                    : next.compiled ? jit_run(vm, next.code, frame)
                                    : interpret(vm, next.code, frame);
        next = exit == EXIT_FINISHED && call->current == call->first ? run_finish(call)
                                                                     : run_exit(vm, call, exit);
    }
    vm->running = NULL;
    return next.stop;
}

bool vm_reenter(Vm *vm)
{
    if (vm->stop_waits)
        return false;
    Call *call = vm->on_errand;
    vm->running = NULL;
    VmStop stop;
    while ((stop = vm_run(vm, call)) == VM_BUDGET_SPENT && !vm->has_alarm) {
        vm->overdrawn = true;
        vm_set_budget(vm, INT32_MAX);
    }
    vm->running = call->current;
    vm->stop_waits = stop != VM_SUSPENDED || !vm->stepping_back;
    vm->waiting_stop = stop;
    vm->stepping_back = false;
    return !vm->stop_waits;
}

bool vm_is_reentered(const Vm *vm)
{
    return vm->on_errand != NULL;
}
