/* Stack traces. */
#include "vm/trace.h"

#include "vm/state.h"

void trace_add(Trace *trace, const Safepoint *safepoint)
{
    for (const Place *place = safepoint->place; place; place = place->caller) {
        if (trace->count < TRACE_CAPACITY)
            trace->places[trace->count++] = place;
        else
            trace->omitted++;
    }
}

void trace_stack(const Vm *vm, Trace *trace, Frame frame)
{
    trace->count = trace->omitted = 0;
    for (; frame.safepoint; frame = safepoint_caller(vm, frame))
        trace_add(trace, frame.safepoint);
}

String *trace_save(Vm *vm, const Trace *trace, String *earlier)
{
    size_t size = offsetof(Trace, places) + trace->count * sizeof(Place *);
    String *saved = earlier && (size_t)earlier->size == size ? earlier : native_new_string(vm, size);
    if (saved)
        memcpy(saved->bytes, trace, size);
    return saved;
}

void trace_restore(Trace *trace, const String *saved)
{
    memcpy(trace, saved->bytes, (size_t)saved->size);
}

VmFrame trace_frame(const Place *place)
{
    return (VmFrame){place->function->module, place->function->row->name, place->line};
}

size_t vm_trace(Vm *vm, Call *call, VmFrame *frames, size_t capacity, size_t *omitted)
{
    const Trace *trace = call->over && call->trace ? call->trace : &vm->trace;
    if (trace == &vm->trace)
        trace_stack(vm, &vm->trace, call->current->top);
    size_t count = trace->count < capacity ? trace->count : capacity;
    for (size_t i = 0; i < count; i++)
        frames[i] = trace_frame(trace->places[i]);
    *omitted = trace->count - count + trace->omitted;
    return count;
}
