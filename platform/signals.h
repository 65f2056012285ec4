/* Hearing of signals, ending by one, and interrupting a thread: posix/signals.c and win32/signals.c. A
 * function that returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_SIGNALS_H
#define PLATFORM_SIGNALS_H

#include <stdbool.h>
#include <uv.h>

/* The cases of std.signal.Signal in their order, and then those that a program cannot watch. */
typedef enum {
    SIGNAL_INTERRUPT,
    SIGNAL_TERMINATE,
    SIGNAL_HANGUP,
    SIGNAL_QUIT,
    SIGNAL_USER1,
    SIGNAL_USER2,
    SIGNAL_RESIZE,
    SIGNAL_BROKEN_PIPE,
    SIGNAL_CHILD, /* only on POSIX systems */
} SignalKind;

/* The handle is the caller's to initialise and close. */
typedef struct {
    uv_signal_t handle;
    SignalKind kind;
    void *displaced; /* what the process did with the signal before */
} SignalWatch;

/* Whether the process has been told to ignore it, as by nohup. */
bool signals_is_ignored(SignalKind kind);
/* One that this system lacks never comes. */
int signals_watch(SignalWatch *watch, uv_signal_cb on_signal);
/* Once no one watches the signal, it does what it did before. */
void signals_unwatch(SignalWatch *watch);
/* Ends the process as the signal does by default. Any thread may call it. It returns only for a broken pipe,
 * where that would have ended nothing. */
void signals_end_process(SignalKind kind);

/* Lets signals_interrupt reach the calling thread, which must run nothing but this layer's code. */
void signals_allow_interrupts(void);
/* Whether the calling thread has done that, so that an interrupted call is not to be made again. */
bool signals_allows_interrupts(void);
/* Makes an open, read, write or lock in which the thread is now blocked fail with UV_ECANCELED. One that it
 * has yet to make may be missed. False if it cannot be done. */
bool signals_interrupt(uv_thread_t thread);

#endif
