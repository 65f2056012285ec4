/* The footer: lines, such as progress bars, that stay below all that the process writes to its terminal.
 *
 * It is drawn on standard error, and the cursor rests at the start of the line below it. No mode is set, so a
 * process that dies at any moment leaves a terminal that works. Any thread may call these. */
#ifndef PLATFORM_TERM_FOOTER_H
#define PLATFORM_TERM_FOOTER_H

#include <uv.h>

#include "base/text.h"

/* As descriptor_write, for standard output or standard error. */
int footer_write(uv_file file, Str text);
/* Has footer_write treat a terminal as one from now on, by terminal_write. Until then it costs nothing. */
void footer_enable(void);

/* After footer_enable: replaces the part of the footer that is `owner`'s by `lines`, and leaves `above` over
 * it for good. In both, each line ends with a newline and is narrower than the terminal. */
void footer_set(const void *owner, Str above, Str lines);

/* Takes the footer away while something that we do not write may appear: typing, or a child's output. */
void footer_hold(void);
/* Ends one hold. `typed` says that the user has ended a line. */
void footer_release(bool typed);

#endif
