/* A sampling profiler. A thread asks the VM for a sample every millisecond, and the time since it last asked
 * goes to the stack that answers. It needs no signal, so it works the same on every system. */
#ifndef TOOLS_RUN_PROFILE_H
#define TOOLS_RUN_PROFILE_H

#include <stdatomic.h>
#include <uv.h>

#include "host/tool.h"

/* Start one zeroed. */
typedef struct {
    Arena arena;
    Table index; /* positions in `stacks`, by their text */
    VECTOR(struct ProfileStack) stacks;
    HostSampler sampler;
    uv_thread_t clock;
    atomic_uintptr_t unclaimed; /* microseconds that belong to the next sample */
    atomic_bool stopping;
} Profile;

/* Comes before any code runs. Returns 0, or a code for uv_strerror. */
int profile_start(Profile *profile, LangVm *host);
/* No code may run after it. */
void profile_stop(Profile *profile);

/* Appends a table of the functions that took the most time. */
void profile_by_function(Profile *profile, Text *out);
/* Appends `main;parse;next 1200` for each stack, in microseconds, as flame graph tools read it. */
void profile_folded(Profile *profile, Text *out);

#endif
