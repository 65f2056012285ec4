/* The primitives of std.signal and task.interruptible. An ear hears some signals until it is discarded. It is
 * a request, never done before then, so that it ends with the VM. */
#include "base/compact.h"

#include <stdlib.h>

#include "platform/loop/sentinel.h"
#include "platform/loop/stream.h"
#include "platform/worker/worker.h"

enum { MOST_UNHEARD = 64, LAST_OUTPUT_MILLISECONDS = 1000 };

struct Ear {
    Request request;
    SignalWatch *watches[SIGNAL_BROKEN_PIPE]; /* apart, because they are freed in a later turn of the loop */
    Sentinel *sentinel;                       /* that of `interruptible` has one */
    Request *waiting;
    unsigned char unheard[MOST_UNHEARD];
    size_t unheard_count;
};

typedef struct {
    Request request;
    Ear *ear;
} Hearing;

static void signal_hear(Ear *ear, SignalKind kind)
{
    if (ear->waiting)
        request_wake(&ear->waiting, kind);
    else if (ear->unheard_count < MOST_UNHEARD)
        ear->unheard[ear->unheard_count++] = (unsigned char)kind;
}

static void signal_on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    signal_hear(handle->data, ((SignalWatch *)handle)->kind);
}

static void signal_set_guard(Platform *platform, Ear *ear)
{
    platform->guard = ear;
    if (platform->peer)
        peer_set_guarded(platform->peer, ear != NULL);
}

static void signal_close_ear(Request *request)
{
    Ear *ear = (Ear *)request;
    if (ear->sentinel)
        sentinel_stop(ear->sentinel);
    if (request->platform->guard == ear)
        signal_set_guard(request->platform, NULL);
    for (size_t i = 0; i < COUNT_OF(ear->watches); i++) {
        if (ear->watches[i]) {
            signals_unwatch(ear->watches[i]);
            request_free_handle(ear->watches[i]);
        }
    }
    request_wake(&ear->waiting, UV_ECANCELED);
    request_complete(request, UV_ECANCELED);
}

static int signal_add_watch(Ear *ear, uv_loop_t *loop, SignalKind kind)
{
    SignalWatch *watch = calloc(1, sizeof *watch);
    int code = watch ? uv_signal_init(loop, &watch->handle) : UV_ENOMEM;
    if (code) {
        free(watch);
        return code;
    }
    watch->handle.data = ear;
    watch->kind = kind;
    ear->watches[kind] = watch;
    return signals_watch(watch, signal_on_signal);
}

/* Leaves the ear, or a negative code, as the primitive's result. */
static void signal_open(Vm *vm, Slot *slots, unsigned kinds, bool guards)
{
    Ear *ear = request_new(vm, slots, sizeof *ear);
    if (!ear)
        return;
    ear->request.cancel = signal_close_ear;
    uv_loop_t *loop;
    int code = request_loop(platform_of(vm), &loop);
    for (unsigned kind = 0; !code && kind < COUNT_OF(ear->watches); kind++)
        if (kinds >> kind & 1)
            code = signal_add_watch(ear, loop, (SignalKind)kind);
    if (!code && guards)
        code = sentinel_start(kinds, &ear->sentinel);
    if (code) {
        request_discard(&ear->request);
        slots[0].i = code;
    } else if (guards) {
        signal_set_guard(platform_of(vm), ear);
    }
}

/* open_ear(kinds: int) -> int: a bit for each kind */
static void signal_open_ear(Vm *vm, Slot *slots)
{
    signal_open(vm, slots, (unsigned)slots[0].i, false);
}

static void signal_cancel_hearing(Request *request)
{
    request_wake(&((Hearing *)request)->ear->waiting, UV_ECANCELED);
}

/* start_hearing(ear: int) -> int: a request, one at a time, whose result is the kind of the next signal */
static void signal_start_hearing(Vm *vm, Slot *slots)
{
    Ear *ear = platform_pointer(slots[0]);
    Hearing *hearing = request_new(vm, slots, sizeof *hearing);
    if (!hearing)
        return;
    hearing->request.cancel = signal_cancel_hearing;
    hearing->ear = ear;
    ear->waiting = &hearing->request;
    if (ear->unheard_count) {
        request_wake(&ear->waiting, ear->unheard[0]);
        memmove(ear->unheard, ear->unheard + 1, --ear->unheard_count);
    }
}

/* open_guard() -> int: the ear of `interruptible` */
static void signal_open_guard(Vm *vm, Slot *slots)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; kind < SENTINEL_SIGNALS; kind++)
        kinds |= (unsigned)!signals_is_ignored((SignalKind)kind) << kind;
    signal_open(vm, slots, kinds, true);
}

bool signal_note_broken_pipe(Platform *platform)
{
    Ear *ear = platform->guard;
    if (ear) {
        sentinel_note_broken_pipe(ear->sentinel);
        signal_hear(ear, SIGNAL_BROKEN_PIPE);
    }
    return (platform->peer && peer_pass_up_broken_pipe(platform->peer)) || ear;
}

/* close_guard(ear: int, heard: int): discards it, and ends the process if a signal has come. `heard` is the
 * one that Lang knows of, or -1. */
static void signal_close_guard(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    Ear *ear = platform_pointer(slots[0]);
    int heard = (int)slots[1].i;
    if (heard == SENTINEL_NO_SIGNAL && sentinel_caught(ear->sentinel) == SENTINEL_NO_SIGNAL) {
        heard = sentinel_stop(ear->sentinel);
        ear->sentinel = NULL;
        signal_set_guard(platform, NULL);
        if (heard == SENTINEL_NO_SIGNAL) {
            request_discard(&ear->request);
            return;
        }
    }
    stream_flush_all(platform);
    output_drain_within(platform, LAST_OUTPUT_MILLISECONDS);
    if (platform->peer && !peer_outlast_guards(platform->peer)) {
        request_discard(&ear->request);
        return;
    }
    int caught = ear->sentinel ? sentinel_caught(ear->sentinel) : SENTINEL_NO_SIGNAL;
    bool better =
        caught != SENTINEL_NO_SIGNAL && (caught != SIGNAL_BROKEN_PIPE || heard == SENTINEL_NO_SIGNAL);
    signals_end_process((SignalKind)(better ? caught : heard));
    request_discard(&ear->request);
    platform_exit(vm, BROKEN_PIPE_STATUS);
}

const Native signal_natives[] = {
    {"std.signal.open_ear", signal_open_ear},     {"std.signal.start_hearing", signal_start_hearing},
    {"std.task.open_guard", signal_open_guard},   {"std.task.start_hearing", signal_start_hearing},
    {"std.task.close_guard", signal_close_guard}, {0},
};
