/* Stack traces. */
#ifndef VM_TRACE_H
#define VM_TRACE_H

#include "vm/safepoint.h"

enum { TRACE_CAPACITY = 100 };

/* Calls as the source has them, inlined or not, innermost first. */
typedef struct {
    size_t count, omitted;
    bool carried; /* from another fiber, so it has no frame of the one that throws it on */
    const Place *places[TRACE_CAPACITY];
} Trace;

/* Adds the calls that one frame stands for. */
void trace_add(Trace *trace, const Safepoint *safepoint);
/* Starts the trace again, with a frame and all its callers. */
void trace_stack(const Vm *vm, Trace *trace, Frame frame);

VmFrame trace_frame(const Place *place);

/* A trace waits in a string while a `defer` runs, or a `catch` looks at the error. It takes the place of
 * `earlier`, which may be NULL, once it has stopped growing. NULL after vm_fail. */
String *trace_save(Vm *vm, const Trace *trace, String *earlier);
void trace_restore(Trace *trace, const String *saved);

#endif
