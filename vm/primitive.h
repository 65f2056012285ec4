/* The primitives that the VM supplies itself, for instructions and intrinsics. */
#ifndef VM_PRIMITIVE_H
#define VM_PRIMITIVE_H

#include "vm/native.h"

NativeFunction primitive_reserve; /* (list, capacity) */
NativeFunction primitive_copy;    /* (to, at, from, start, count) */
NativeFunction primitive_trace;   /* () -> string */
NativeFunction primitive_function_number;
NativeFunction primitive_fiber_start, primitive_fiber_current, primitive_fiber_switch, primitive_fiber_exit,
    primitive_fiber_alive;

#endif
