/* When a function gets better code. */
#include "base/compact.h"

#include "vm/tier.h"

#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"
#include "vm/jit/jit.h"
#include "vm/state.h"

enum {
    SAMPLE = 32, /* in heat; a call from compiled code is 1 */
    LARGEST_HOT_BODY = 20000,
    DEEPEST_OSR_LOOP = 8,
    OFTEN = 8, /* calls */
};

/* Making it again costs in proportion to its size, so it must have run in proportion too. */
static bool tier_heat(const Vm *vm, Function *function, uint32_t heat)
{
    function->heat += heat;
    return vm->pace == VM_PACE_NORMAL ? function->heat >= (16 + function->body->nodes.count / 4) * SAMPLE
                                      : vm->pace != VM_PACE_PLAIN;
}

static bool tier_finish(Builder *builder)
{
    if (builder->tier == TIER_HOT) {
        body_refine(builder);
        arrange_body(builder);
    }
    bool made =
        ir_ok(builder) && (builder->tier >= TIER_METERED ? jit_compile(builder) : threaded_emit(builder));
    if (builder->vm->widest_frame < builder->function->frame_size)
        builder->vm->widest_frame = builder->function->frame_size;
    sampler_charge(builder->vm, "compiler");
    ir_end(builder);
    return made;
}

static bool tier_make(Vm *vm, Function *function, Tier tier, const Loop *loop)
{
    Builder *builder = loop || body_for_inlining(vm, function) ? ir_begin(vm, function, tier) : NULL;
    if (!builder)
        return false;
    if (loop) {
        frequency_record(function->body, function->counts);
        osr_body(builder, function->body, loop->label, loop->values, loop->count);
    } else {
        ir_load_body(builder, function->inlined);
    }
    body_improve(builder);
    return tier_finish(builder);
}

/* The first code still serves if this fails. */
static bool tier_improve(Vm *vm, Function *function, const Loop *loop)
{
    function->improved = true;
    if (vm->tier >= TIER_METERED && tier_make(vm, function, vm->tier, loop))
        return true;
    vm_recover(vm);
    bool made = tier_make(vm, function, TIER_HOT, loop);
    vm_recover(vm);
    return made;
}

/* A function that is too large to make twice gets its lasting code at once, without inlining. */
bool tier_first(Vm *vm, Function *function)
{
    const Body *body = body_of(vm, function);
    if (!body)
        return false;
    /* What a unit holds is paid for by loading it, but a guest can make instances without end. */
    if (function->row->generics.count && !function->module->embedded)
        native_charge(vm, body->nodes.count);
    bool large = body->nodes.count > LARGEST_HOT_BODY;
    if (vm->pace == VM_PACE_EAGER && !large && tier_improve(vm, function, NULL))
        return function->has_run = true;
    Builder *builder = ir_begin(vm, function, large ? TIER_INLINED : TIER_FIRST);
    if (!builder)
        return false;
    function->improved |= large;
    ir_load_body(builder, body);
    if (large)
        arrange_body(builder);
    return function->has_run = tier_finish(builder);
}

/* A small function is best made part of its caller. */
void tier_sample_call(Vm *vm, Function *function, Function *caller)
{
    if (caller && !caller->improved && tier_heat(vm, caller, SAMPLE) && caller->counts[0] >= OFTEN)
        tier_improve(vm, caller, NULL);
    bool small = caller && function->body->nodes.count < 16 && vm->pace == VM_PACE_NORMAL;
    if (!function->improved && tier_heat(vm, function, small ? SAMPLE / 8 : SAMPLE))
        tier_improve(vm, function, NULL);
}

void tier_cross(Vm *vm, Function *function)
{
    if (!function->improved && tier_heat(vm, function, 1))
        tier_improve(vm, function, NULL);
}

static Function *tier_continuation(Vm *vm, const Loop *loop)
{
    const Body *body = loop->function->body;
    Function *continuation = vm_allocate(vm, sizeof *continuation);
    Layout *parameters = vm_allocate(vm, sizeof *parameters);
    uint16_t *references = vm_allocate(vm, loop->count * sizeof *references);
    if (!continuation || !parameters || !references) {
        vm_recover(vm);
        return NULL;
    }
    *parameters = (Layout){.width = loop->count, .references.positions = references};
    for (uint32_t i = 0; i < loop->count; i++)
        if (ir_info(body, loop->values[i])->class == CLASS_REFERENCE)
            references[parameters->references.count++] = (uint16_t)i;
    *continuation = *loop->function;
    continuation->parameters = parameters;
    continuation->entry.stack_map = parameters->references;
    continuation->compiled = false;
    return tier_improve(vm, continuation, loop) ? continuation : NULL;
}

/* A function that is called often only needs its next call to be better; unless this call goes on and on. */
Function *tier_sample_loop(Vm *vm, Loop *loop)
{
    Function *function = loop->function;
    if (!tier_heat(vm, function, SAMPLE))
        return NULL;
    if (!function->improved && (function->counts[0] >= OFTEN || loop->tried)) {
        tier_improve(vm, function, NULL);
        return loop->continuation;
    }
    if (!loop->tried && loop->depth <= DEEPEST_OSR_LOOP)
        loop->continuation = tier_continuation(vm, loop);
    loop->tried = true;
    return loop->continuation;
}
