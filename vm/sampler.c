/* Taking a sample. It reads only return addresses, so it needs no safepoint in the innermost frame. */
#include "base/compact.h"

#include "vm/sampler.h"

#include "vm/state.h"

void vm_set_sampler(Vm *vm, const VmSampler *sampler)
{
    ASSERT(!vm->has_alarm);
    vm->sampler = sampler;
}

/* The private functions of std.core would crowd out those that a program can call. */
static bool sampler_shows(const Vm *vm, const Function *function)
{
    return function->module != vm_core(vm) || function->row->exported || function->row->kind == FUNCTION_HOST;
}

static void sampler_walk(Vm *vm, Frame frame, const char *activity)
{
    VmFrame frames[TRACE_CAPACITY];
    VmSample sample = {.frames = frames, .activity = activity};
    for (; frame.safepoint && !sample.truncated; frame = safepoint_caller(vm, frame)) {
        for (const Place *place = frame.safepoint->place; place; place = place->caller) {
            if (sample.count == COUNT_OF(frames))
                sample.truncated = true;
            else if (sampler_shows(vm, place->function))
                frames[sample.count++] = trace_frame(place);
        }
    }
    vm->sampler->taken(vm->sampler->context, &sample);
    vm_excuse_alarm(vm);
}

void sampler_take(Vm *vm, const SampleSite *site)
{
    sampler_walk(vm, (Frame){vm->frame, &(Safepoint){.place = site->place}}, site->activity);
}

void sampler_charge(Vm *vm, const char *activity)
{
    if (vm->sampler && vm_alarm_is_raised(vm))
        sampler_walk(vm, vm->running->top, activity);
}
