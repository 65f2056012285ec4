/* The sentinel's thread, which has a loop of its own. */
#include "base/compact.h"

#include "platform/loop/sentinel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "platform/loop/companion.h"
#include "platform/loop/request.h"
#include "platform/port.h"

struct Sentinel {
    uv_loop_t loop;
    uv_thread_t thread;
    uv_async_t bell;
    uv_timer_t timer;
    SignalWatch watches[SENTINEL_SIGNALS];
    int watch_count;
    bool interrupted;
    atomic_int caught, stopping;
};

static void sentinel_on_timer(uv_timer_t *timer)
{
    signals_end_process((SignalKind)sentinel_caught((Sentinel *)timer->loop));
    _Exit(BROKEN_PIPE_STATUS);
}

static void sentinel_start_timer(Sentinel *sentinel)
{
    if (!uv_is_active((uv_handle_t *)&sentinel->timer))
        uv_timer_start(&sentinel->timer, sentinel_on_timer, SENTINEL_GRACE_MILLISECONDS, 0);
}

static void sentinel_on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    Sentinel *sentinel = (Sentinel *)handle->loop;
    SignalKind kind = ((SignalWatch *)handle)->kind;
    if (kind == SIGNAL_INTERRUPT && sentinel->interrupted)
        signals_end_process(kind);
    sentinel->interrupted |= kind == SIGNAL_INTERRUPT;
    /* Ctrl-C ends a pipeline's reader too, and the shell should hear of the cause. */
    int caught = sentinel_caught(sentinel);
    if (caught == SENTINEL_NO_SIGNAL || caught == SIGNAL_BROKEN_PIPE)
        atomic_store(&sentinel->caught, (int)kind);
    sentinel_start_timer(sentinel);
}

static void sentinel_on_bell(uv_async_t *bell)
{
    Sentinel *sentinel = (Sentinel *)bell->loop;
    if (atomic_load(&sentinel->stopping))
        uv_stop(&sentinel->loop);
    else
        sentinel_start_timer(sentinel);
}

static void sentinel_run(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
}

static void sentinel_close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    uv_close(handle, NULL);
}

static void sentinel_free(Sentinel *sentinel)
{
    for (int i = 0; i < sentinel->watch_count; i++)
        signals_unwatch(&sentinel->watches[i]);
    uv_walk(&sentinel->loop, sentinel_close_handle, NULL);
    uv_run(&sentinel->loop, UV_RUN_DEFAULT);
    uv_loop_close(&sentinel->loop);
    free(sentinel);
}

int sentinel_start(unsigned kinds, Sentinel **made)
{
    Sentinel *sentinel = calloc(1, sizeof *sentinel);
    int code = sentinel ? port_start_loop(&sentinel->loop) : UV_ENOMEM;
    if (code) {
        free(sentinel);
        return code;
    }
    atomic_init(&sentinel->caught, SENTINEL_NO_SIGNAL);
    uv_timer_init(&sentinel->loop, &sentinel->timer);
    code = uv_async_init(&sentinel->loop, &sentinel->bell, sentinel_on_bell);
    for (int kind = 0; !code && kind < SENTINEL_SIGNALS; kind++) {
        SignalWatch *watch = &sentinel->watches[sentinel->watch_count];
        if (!(kinds >> kind & 1) || (code = uv_signal_init(&sentinel->loop, &watch->handle)) != 0)
            continue;
        sentinel->watch_count++;
        watch->kind = (SignalKind)kind;
        code = signals_watch(watch, sentinel_on_signal);
    }
    if (!code)
        code = companion_new_thread(&sentinel->thread, sentinel_run, &sentinel->loop);
    if (code)
        sentinel_free(sentinel);
    else
        *made = sentinel;
    return code;
}

void sentinel_note_broken_pipe(Sentinel *sentinel)
{
    int none = SENTINEL_NO_SIGNAL;
    if (atomic_compare_exchange_strong(&sentinel->caught, &none, SIGNAL_BROKEN_PIPE))
        uv_async_send(&sentinel->bell);
}

int sentinel_caught(const Sentinel *sentinel)
{
    return atomic_load(&((Sentinel *)sentinel)->caught);
}

int sentinel_stop(Sentinel *sentinel)
{
    atomic_store(&sentinel->stopping, true);
    uv_async_send(&sentinel->bell);
    uv_thread_join(&sentinel->thread);
    uv_run(&sentinel->loop, UV_RUN_NOWAIT);
    int caught = sentinel_caught(sentinel);
    sentinel_free(sentinel);
    return caught;
}
