/* The small runtime only runs packed, when the whole command line is the program's. So this stands in for the
 * options and for the profiler, which only they start, as platform/optional/small.c does for the rest. */
#include <stdlib.h>

#include "tools/run/options.h"
#include "tools/run/profile.h"

int options_read(int argc, char **argv, RunOptions *options, const char **roots)
{
    (void)argc;
    (void)argv;
    (void)options;
    (void)roots;
    fputs("langrun: this runtime only runs a program that `lang pack` has attached to it\n", stderr);
    exit(RUN_USAGE);
}

int profile_start(Profile *profile, LangVm *host)
{
    (void)profile;
    (void)host;
    return UV_ENOSYS;
}

void profile_stop(Profile *profile)
{
    (void)profile;
}

void profile_by_function(Profile *profile, Text *out)
{
    (void)profile;
    (void)out;
}

void profile_folded(Profile *profile, Text *out)
{
    (void)profile;
    (void)out;
}
