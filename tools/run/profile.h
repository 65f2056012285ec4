/* A sampling profiler. The program runs in slices of its step budget, and the time of each slice goes to
 * the stack that it ends in, so it needs no signal or thread, and works the same on every system. */
#ifndef TOOLS_RUN_PROFILE_H
#define TOOLS_RUN_PROFILE_H

#include "host/tool.h"

/* Start one zeroed. */
typedef struct {
    Arena arena;
    Table index; /* positions in `stacks`, by their text */
    VECTOR(struct ProfileStack) stacks;
    Text scratch;
    uint64_t last_time, random;
} Profile;

/* Starts a slice. */
void profile_resume(Profile *profile, LangVm *host);
/* Ends it, after LANG_EVENT_BUDGET. */
void profile_sample(Profile *profile, LangVm *host, LangHandle call);

/* Appends a table of the functions that took the most time. */
void profile_by_function(Profile *profile, Text *out);
/* Appends `main;parse;next 1200` for each stack, in microseconds, as flame graph tools read it. */
void profile_folded(Profile *profile, Text *out);

#endif
