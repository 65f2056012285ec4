/* A thread that ends the process when a program is slow to heed a signal, even if it never waits. */
#ifndef PLATFORM_LOOP_SENTINEL_H
#define PLATFORM_LOOP_SENTINEL_H

#include "platform/signals.h"

enum { SENTINEL_SIGNALS = SIGNAL_HANGUP + 1, SENTINEL_NO_SIGNAL = -1, SENTINEL_GRACE_MILLISECONDS = 5000 };

typedef struct Sentinel Sentinel;

/* Watches those of the first SENTINEL_SIGNALS kinds whose bits are in `kinds`. Five seconds after the first
 * of them, or at a second Ctrl-C, it ends the process. */
int sentinel_start(unsigned kinds, Sentinel **sentinel);
/* Counts a broken pipe as such a signal. */
void sentinel_note_broken_pipe(Sentinel *sentinel);
/* The signal to end by, or SENTINEL_NO_SIGNAL. */
int sentinel_caught(const Sentinel *sentinel);
/* Frees it, and gives the last word of sentinel_caught. */
int sentinel_stop(Sentinel *sentinel);

#endif
