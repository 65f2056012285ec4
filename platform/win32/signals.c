/* Signals on Windows, where libuv makes them of a console's events. */
#include "platform/signals.h"

#include <signal.h>
#include <stdlib.h>

bool signals_is_ignored(SignalKind kind)
{
    /* A process that ignores Ctrl-C does not hear of it. */
    (void)kind;
    return false;
}

int signals_watch(SignalWatch *watch, uv_signal_cb on_signal)
{
    int number = watch->kind == SIGNAL_INTERRUPT ? SIGINT
                 : watch->kind == SIGNAL_HANGUP  ? SIGHUP
                 : watch->kind == SIGNAL_QUIT    ? SIGBREAK
                                                 : SIGTERM; /* which is never sent */
    return uv_signal_start(&watch->handle, on_signal, number);
}

void signals_unwatch(SignalWatch *watch)
{
    uv_signal_stop(&watch->handle);
}

void signals_end_process(SignalKind kind)
{
    /* Not ExitProcess, which would leave the console's code page changed. */
    if (kind != SIGNAL_BROKEN_PIPE)
        exit((int)STATUS_CONTROL_C_EXIT);
}

void signals_allow_interrupts(void)
{
}

bool signals_allows_interrupts(void)
{
    return true;
}

static void CALLBACK signals_on_interrupt(ULONG_PTR data)
{
    (void)data;
}

bool signals_interrupt(uv_thread_t thread)
{
    CancelSynchronousIo(thread);
    return QueueUserAPC(signals_on_interrupt, thread, 0) != 0; /* for port_lock */
}
