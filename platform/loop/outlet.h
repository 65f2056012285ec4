/* Outlets: standard output and standard error, written so that a reader who is behind holds up only the
 * tasks that write. What the system does not take promptly is left to a thread. */
#ifndef PLATFORM_LOOP_OUTLET_H
#define PLATFORM_LOOP_OUTLET_H

#include "platform/loop/job.h"

/* Writes `bytes` after all that came before. Unless it `may_block`, it returns within a moment, and may leave
 * the outlet blocked. A failure goes to output_note_failure, now or later. */
void outlet_write(Platform *platform, uv_file file, Str bytes, bool may_block);
/* Blocks until it is no longer blocked, or else for about that long. */
void outlet_await(Platform *platform, uv_file file, uint64_t milliseconds);
/* The body of a primitive that gives a request, which is done once the outlet is no longer blocked. */
void outlet_start_wait(Vm *vm, Slot *slots, uv_file file);

#endif
