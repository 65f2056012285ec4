/* What lets a command keep hold of a program that it runs: a line to another process, and Ctrl-C. Both wait
 * in the VM's own loop without keeping it alive. So a program that waits is woken at once, with
 * LANG_EVENT_BUDGET, and one that deadlocks still does. For one that computes, the host sets a budget and
 * asks at each such event.
 *
 * A function that returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_LOOP_TETHER_H
#define PLATFORM_LOOP_TETHER_H

#include "host/tool.h"

typedef struct Tether Tether;

/* After lang_grant. It lasts until the process ends, and the VM must too. */
int tether_new(LangVm *host, Tether **tether);

/* Connects to a port of 127.0.0.1. */
int tether_connect(Tether *tether, int port);
/* Appends the next line, without its end, or nothing if none has come and `wait` is false. It fails once the
 * other process has gone. */
int tether_receive(Tether *tether, bool wait, Text *line);
/* Sends a line, after all that the program has printed. */
int tether_send(Tether *tether, Str line);

/* From now on Ctrl-C does not end the process. */
int tether_watch_interrupts(Tether *tether);
/* Whether it has been pressed since this was last asked. */
bool tether_take_interrupt(Tether *tether);

/* What has arrived of standard input, and the program has yet to read. It lasts until the VM runs. */
Str tether_peek_input(Tether *tether);

#endif
