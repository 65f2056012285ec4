/* What the rest of the platform layer needs of std.term. */
#ifndef PLATFORM_TERM_TERM_H
#define PLATFORM_TERM_TERM_H

#include "platform/state.h"

extern const Native term_natives[];

/* Before the host may write: erases this VM's progress bars, until one changes. With `last`, when a call
 * ends, it also gives up a question that is being asked. */
void term_leave(Platform *platform, bool last);

#endif
