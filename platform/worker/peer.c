/* A VM's part in its family: joining, leaving, and noticing that all threads wait for each other. */
#include "base/compact.h"

#include <stdlib.h>

#include "platform/loop/sentinel.h"
#include "platform/worker/state.h"
#include "vm/sibling.h"

static Family *peer_new_family(Vm *vm)
{
    Family *family = calloc(1, sizeof *family);
    if (!family || uv_mutex_init_recursive(&family->program_mutex) != 0)
        goto no_program;
    if (!(family->baton = baton_new()))
        goto no_baton;
    if (uv_mutex_init(&family->mutex) != 0)
        goto no_mutex;
    if (uv_cond_init(&family->ended) != 0)
        goto no_condition;
    family->host = *native_context(vm, CONTEXT_HOST);
    family->program = vm_program(vm);
    family->process = uv_os_getpid();
    family->has_spare_cpu = uv_available_parallelism() > 1;
    family->busy = 1;
    ring_init(&family->channels);
    return family;

no_condition:
    uv_mutex_destroy(&family->mutex);
no_mutex:
    baton_drop(family->baton);
no_baton:
    uv_mutex_destroy(&family->program_mutex);
no_program:
    free(family);
    return NULL;
}

/* Any channels that are left hold each other. */
static void peer_free_family(Family *family)
{
    while (family->channels.next != &family->channels) {
        Channel *channel = (Channel *)family->channels.next;
        ring_remove(&channel->ring);
        channel_free(channel);
    }
    uv_cond_destroy(&family->ended);
    uv_mutex_destroy(&family->mutex);
    baton_drop(family->baton);
    uv_mutex_destroy(&family->program_mutex);
    free(family);
}

Peer *peer_join(Family *family, Vm *vm, Thread *thread)
{
    Peer *peer = malloc(sizeof *peer);
    Courier *courier = peer ? message_new_courier(vm, letter_courier) : NULL;
    if (!courier) {
        free(peer);
        return NULL;
    }
    *peer = (Peer){.family = family, .vm = vm, .thread = thread, .courier = courier};
    ring_init(&peer->holds);
    ring_init(&peer->children);
    ring_init(&peer->woken);
    platform_of(vm)->output.baton = baton_share(family->baton);
    platform_of(vm)->output.by_lines = thread != NULL;
    return platform_of(vm)->peer = peer;
}

Peer *peer_of(Vm *vm)
{
    Peer *peer = platform_of(vm)->peer;
    if (peer)
        return peer;
    Family *family = peer_new_family(vm);
    if (family && (family->first = peer_join(family, vm, NULL)))
        return family->first;
    if (family)
        peer_free_family(family);
    native_out_of_memory(vm);
    return NULL;
}

void peer_leave(Peer *peer)
{
    Family *family = peer->family;
    Platform *platform = platform_of(peer->vm);
    platform->peer = NULL;
    /* A forked copy of a host has none of the threads, and any lock may be taken for ever. */
    bool forked = family->process != uv_os_getpid();
    if (!forked) {
        peer_set_guarded(peer, false);
        thread_end_children(peer);
        waiter_cancel_all(peer);
        letter_release_holds(peer);
    }
    if (peer->bell)
        request_free_handle(peer->bell);
    message_free_courier(peer->courier);
    if (!peer->thread) {
        host_share(family->host, (Lock){0});
        if (!forked)
            peer_free_family(family);
    }
    if (!forked)
        free(peer);
}

int peer_listen(Peer *peer)
{
    if (peer->bell)
        return 0;
    Family *family = peer->family;
    uv_async_t *bell = malloc(sizeof *bell);
    uv_loop_t *loop;
    /* One at a time, so that the descriptors which port_start_loop has found are still free for libuv. */
    uv_mutex_lock(&family->program_mutex);
    int code = bell ? request_loop(platform_of(peer->vm), &loop) : UV_ENOMEM;
    if (!code)
        code = uv_async_init(loop, bell, waiter_on_bell);
    uv_mutex_unlock(&family->program_mutex);
    if (code) {
        free(bell);
        return code;
    }
    bell->data = peer;
    uv_mutex_lock(&family->mutex);
    peer->bell = bell;
    uv_mutex_unlock(&family->mutex);
    return 0;
}

static void peer_count_in(Peer *peer)
{
    peer->family->busy += peer->resting;
    peer->resting = false;
}

void peer_ring(Peer *peer)
{
    peer_count_in(peer);
    if (peer->bell)
        uv_async_send(peer->bell);
}

static bool peer_is_under_guard(const Peer *peer)
{
    return peer->thread && platform_of(peer->family->first->vm)->guard;
}

void peer_set_guarded(Peer *peer, bool guarded)
{
    if (!peer->thread)
        return;
    atomic_fetch_add(&peer->family->guarded, guarded - peer->guarded);
    peer->guarded = guarded;
}

bool peer_outlast_guards(Peer *peer)
{
    peer_set_guarded(peer, false);
    if (peer_is_under_guard(peer))
        return false;
    for (int left = SENTINEL_GRACE_MILLISECONDS; left && atomic_load(&peer->family->guarded); left--)
        uv_sleep(1);
    return true;
}

bool peer_pass_up_broken_pipe(Peer *peer)
{
    Family *family = peer->family;
    if (!peer_is_under_guard(peer))
        return false;
    uv_mutex_lock(&family->mutex);
    family->first->unread = true;
    peer_ring(family->first);
    uv_mutex_unlock(&family->mutex);
    return true;
}

void peer_count_out(Family *family)
{
    if (--family->busy > 0)
        return;
    family->first->deadlocked = true;
    peer_ring(family->first);
}

void peer_rest(Peer *peer, size_t expected)
{
    if (expected != peer->waits)
        return;
    uv_mutex_lock(&peer->family->mutex);
    if (peer->woken.next == &peer->woken) {
        peer->resting = true;
        peer_count_out(peer->family);
    }
    uv_mutex_unlock(&peer->family->mutex);
}

bool peer_resume(Peer *peer, bool rested)
{
    if (peer->thread && thread_is_stopping(peer->thread))
        native_suspend(peer->vm);
    if (!rested)
        return true;
    vm_excuse_alarm(peer->vm);
    uv_mutex_lock(&peer->family->mutex);
    peer_count_in(peer);
    bool deadlocked = peer->deadlocked;
    peer->deadlocked = false;
    uv_mutex_unlock(&peer->family->mutex);
    return !deadlocked;
}
