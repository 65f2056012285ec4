/* Keeping a fiber's watermark. The return from its frame is caught by a false return address, which is there
 * only while code runs. */
#include "vm/watermark.h"

#include "vm/jit/jit.h"
#include "vm/threaded/interpret.h"

enum {
    FRAMES_ABOVE = STRESS ? 1 : 64,    /* so that catching the returns costs little for each */
    SHALLOW_STACK = STRESS ? 0 : 1024, /* slots */
};

/* Puts it some way below the top frame, but not as low as `floor`. A trampoline is passed by the driver,
 * which would not notice. */
static void watermark_place(const Vm *vm, Fiber *fiber, size_t floor)
{
    fiber->watermark = floor;
    for (size_t at = (size_t)(fiber->top.slots - fiber->stack), count = 1; at > floor; count++) {
        Frame frame = watermark_caller(vm, fiber, at);
        at = (size_t)(frame.slots - fiber->stack);
        if (count >= FRAMES_ABOVE && frame.safepoint->resume && at > floor) {
            fiber->watermark = at;
            fiber->watermark_compiled = frame.safepoint->compiled;
            break;
        }
    }
    if (fiber->unmarked > fiber->watermark)
        fiber->unmarked = fiber->watermark;
}

void watermark_raise(const Vm *vm, Fiber *fiber)
{
    if (watermark_depth(fiber) > SHALLOW_STACK && !fiber->top.safepoint->outermost)
        watermark_place(vm, fiber, fiber->watermark);
}

void watermark_follow(const Vm *vm, Fiber *fiber)
{
    if (fiber->top.slots < fiber->stack + fiber->watermark)
        watermark_place(vm, fiber, 0);
}

/* Each kind of code is sent to the trampoline that it has for returning to the other. A real return to one
 * leaves in a frame above the watermark. */
Exit watermark_run(Vm *vm, Fiber *fiber, const void *code, bool compiled)
{
    for (watermark_follow(vm, fiber); fiber->watermark; watermark_place(vm, fiber, 0)) {
        Slot *frame = fiber->stack + fiber->watermark;
        const char *caller = frame[-1].pointer;
        Cell cells[2] = {[1] = threaded_handler(vm, DO_TO_COMPILED)};
        if (!fiber->watermark_compiled)
            memcpy(cells, caller - sizeof(Cell), sizeof(Cell));
        frame[-1].pointer = fiber->watermark_compiled ? jit_trampoline(vm) : &cells[1];
        vm->safepoints.caught_frame = frame;
        vm->safepoints.caught_key = caller;
        Exit exit = compiled ? jit_run(vm, code, fiber->top.slots) : interpret(vm, code, fiber->top.slots);
        vm->safepoints.caught_frame = NULL;
        frame[-1].pointer = caller;
        if (vm->frame > frame || exit != (fiber->watermark_compiled ? EXIT_TO_INTERPRETED : EXIT_TO_COMPILED))
            return exit;
        fiber->top.slots = vm->frame;
        code = caller;
        compiled = fiber->watermark_compiled;
    }
    return compiled ? jit_run(vm, code, fiber->top.slots) : interpret(vm, code, fiber->top.slots);
}
