/* The platform layer as a VM's host sees it: granting it, finding its primitives, and ending a run. */
#ifndef PLATFORM_PLATFORM_H
#define PLATFORM_PLATFORM_H

#include "vm/native.h"

/* Gives `vm` the state that the primitives need, and the list that os.args() returns, which is copied. It
 * makes no system call: buffers and the event loop come with their first use. False when out of memory. */
bool platform_attach(Vm *vm, const char *const *arguments, size_t count);
/* Sets the path behind os.program(), which must outlive the VM. Until then it is the executable. */
void platform_name_program(Vm *vm, const char *path);
/* Closes all that the program left open, and frees the state; before vm_free. It flushes, but cannot say
 * that this failed. Does nothing if the VM has no platform. */
void platform_detach(Vm *vm);

/* The tables of primitives, then NULL. They include
 * `std.core.write_output` and `std.core.output_error`, and need platform_attach before they run. */
extern const Native *const platform_natives[];

/* Writes what `print` and the open files have buffered. Call it before anything else writes to the standard
 * streams, and with `last` when a call ends. Only then does it give the first failure, such as a full disk,
 * as a message that lasts until the VM runs again; else NULL. A reader that has gone, as `head` does, is no
 * error. */
const char *platform_flush(Vm *vm, bool last);

/* After VM_SUSPENDED: whether the program has ended itself, by os.exit or by printing to a closed pipe. If
 * so this sets `*status` and forgets it; the host ends the call with vm_end instead of running it on. */
bool platform_take_exit(Vm *vm, int *status);

#endif
