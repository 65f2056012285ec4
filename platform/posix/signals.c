/* Signals on POSIX systems. */
#include "platform/signals.h"
#include "base/compact.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/term/terminal.h"

/* By default it does nothing, and it is sent only to programs that ask for it. */
enum { INTERRUPTER = SIGURG };

static const int signals_numbers[] = {
    [SIGNAL_INTERRUPT] = SIGINT, [SIGNAL_TERMINATE] = SIGTERM,   [SIGNAL_HANGUP] = SIGHUP,
    [SIGNAL_QUIT] = SIGQUIT,     [SIGNAL_USER1] = SIGUSR1,       [SIGNAL_USER2] = SIGUSR2,
    [SIGNAL_RESIZE] = SIGWINCH,  [SIGNAL_BROKEN_PIPE] = SIGPIPE, [SIGNAL_CHILD] = SIGCHLD,
};

/* Actions belong to the process. Without this, one loop could put back an old one over another's handler. */
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;

static struct sigaction signals_action(int number)
{
    struct sigaction action = {.sa_handler = SIG_DFL};
    sigaction(number, NULL, &action);
    return action;
}

static void signals_unblock(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

bool signals_is_ignored(SignalKind kind)
{
    return signals_action(signals_numbers[kind]).sa_handler == SIG_IGN;
}

int signals_watch(SignalWatch *watch, uv_signal_cb on_signal)
{
    int number = signals_numbers[watch->kind];
    struct sigaction *before = malloc(sizeof *before);
    if (!before)
        return UV_ENOMEM;
    pthread_mutex_lock(&signals_lock);
    *before = signals_action(number);
    int code = uv_signal_start(&watch->handle, on_signal, number);
    /* Only the first to watch displaces anything. */
    struct sigaction now = signals_action(number);
    if (now.sa_handler == before->sa_handler) {
        free(before);
    } else {
        watch->displaced = before;
        /* A host's thread may be on a stack with no room for a handler, as a goroutine is. Such a
         * host gives each thread another. Without one, the flag only makes Valgrind fail. */
        stack_t other;
        if (sigaltstack(NULL, &other) == 0 && !(other.ss_flags & SS_DISABLE)) {
            now.sa_flags |= SA_ONSTACK;
            sigaction(number, &now, NULL);
        }
    }
    pthread_mutex_unlock(&signals_lock);
    return code;
}

void signals_unwatch(SignalWatch *watch)
{
    /* After the last, libuv puts back the default, whatever it found. */
    int number = signals_numbers[watch->kind];
    pthread_mutex_lock(&signals_lock);
    uv_signal_stop(&watch->handle);
    if (watch->displaced && signals_action(number).sa_handler == SIG_DFL)
        sigaction(number, watch->displaced, NULL);
    pthread_mutex_unlock(&signals_lock);
    free(watch->displaced);
    watch->displaced = NULL;
    terminal_heed_signals();
}

void signals_end_process(SignalKind kind)
{
    terminal_restore();
    if (kind == SIGNAL_BROKEN_PIPE && signals_is_ignored(kind))
        return;
    int number = signals_numbers[kind];
    struct sigaction plain = {.sa_handler = SIG_DFL};
    sigaction(number, &plain, NULL);
    signals_unblock(number);
    raise(number);
    _exit(128 + number); /* the first process of a container is immune */
}

/* Such a thread is known by its mask, which lets through only the interrupter, and the two signals that stop
 * a background job at its terminal. */
void signals_allow_interrupts(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, INTERRUPTER);
    sigdelset(&set, SIGTTIN);
    sigdelset(&set, SIGTTOU);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
}

bool signals_allows_interrupts(void)
{
    sigset_t set;
    return pthread_sigmask(SIG_SETMASK, NULL, &set) == 0 && !sigismember(&set, INTERRUPTER) &&
           sigismember(&set, SIGWINCH) && sigismember(&set, SIGCONT) && sigismember(&set, SIGXCPU);
}

static void signals_on_interrupt(int number)
{
    (void)number;
}

bool signals_interrupt(uv_thread_t thread)
{
    /* A handler that the host has set is left alone. */
    struct sigaction found = signals_action(INTERRUPTER), ours = {.sa_handler = signals_on_interrupt};
    if (found.sa_handler == SIG_DFL || found.sa_handler == SIG_IGN)
        sigaction(INTERRUPTER, &ours, NULL);
    else if (found.sa_handler != signals_on_interrupt)
        return false;
    return pthread_kill(thread, INTERRUPTER) == 0;
}
