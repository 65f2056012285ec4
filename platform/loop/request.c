/* Requests and the libuv loop: the primitives of std.internal.events. */
#include "base/compact.h"

#include "platform/loop/request.h"

#include <stdlib.h>

#include "platform/file.h"
#include "platform/loop/pool.h"
#include "platform/port.h"
#include "platform/worker/worker.h"

void *request_new_in(Platform *platform, size_t size)
{
    Request *request = calloc(1, size);
    if (request) {
        request->platform = platform;
        ring_add(&platform->requests, &request->ring);
    }
    return request;
}

void *request_new(Vm *vm, Slot *slots, size_t size)
{
    Request *request = request_new_in(platform_of(vm), size);
    if (request)
        slots[0].i = platform_number(request);
    else
        native_out_of_memory(vm);
    return request;
}

static void request_free(Request *request)
{
    ring_remove(&request->ring);
    text_free(&request->reply);
    free(request);
}

void request_complete(Request *request, int64_t result)
{
    Platform *platform = request->platform;
    request->result = request->reply.failed ? UV_ENOMEM : result;
    request->done = true;
    if (request->left) {
        request_free(request);
        return;
    }
    if (!request->awaited)
        return;
    ring_add(&platform->done, &request->done_ring);
    /* A turn of the loop runs the timers that are due, and would then block as if none had been. */
    uv_stop(platform->loop);
}

void request_wake(Request **waiting, int64_t result)
{
    Request *request = *waiting;
    *waiting = NULL;
    if (request)
        request_complete(request, result);
}

void request_let_run(Request *request)
{
    (void)request;
}

/* Whether it had a waiter that had yet to be told. */
static bool request_forget(Request *request)
{
    if (!request->awaited)
        return false;
    if (request->done)
        ring_remove(&request->done_ring);
    request->awaited = false;
    request->platform->awaited--;
    return true;
}

static void request_leave(Request *request)
{
    request->left = true;
    if (request->done)
        request_free(request);
}

void request_discard(Request *request)
{
    request_forget(request);
    if (!request->done && request->cancel)
        request->cancel(request);
    request_leave(request);
}

int request_loop(Platform *platform, uv_loop_t **loop)
{
    if (!platform->loop) {
        platform_reserve_streams(platform);
        port_survive_broken_pipes();
        uv_loop_t *made = malloc(sizeof *made);
        int code = made ? port_start_loop(made) : UV_ENOMEM;
        if (code) {
            free(made);
            return code;
        }
        platform->loop = made;
    }
    *loop = platform->loop;
    return 0;
}

static void request_on_handle_closed(uv_handle_t *handle)
{
    free(handle);
}

void request_free_handle(void *handle)
{
    uv_close(handle, request_on_handle_closed);
}

static void request_run_out(uv_loop_t *loop)
{
    while (uv_run(loop, UV_RUN_DEFAULT)) {
    }
}

void request_cancel_all(Platform *platform)
{
    /* So that cancelling one frees no other. */
    for (Ring *ring = platform->requests.next; ring != &platform->requests; ring = ring->next)
        ((Request *)ring)->left = false;
    for (Ring *ring = platform->requests.next, *next; ring != &platform->requests; ring = next) {
        Request *request = (Request *)ring;
        next = ring->next;
        if (!request->done && request->cancel)
            request->cancel(request);
    }
    if (platform->loop) {
        request_run_out(platform->loop);
        pool_close(platform->file_pool);
        pool_close(platform->remote_pool);
        request_run_out(platform->loop);
        uv_loop_close(platform->loop);
        free(platform->loop);
    }
    for (Ring *ring = platform->requests.next, *next; ring != &platform->requests; ring = next) {
        next = ring->next;
        text_free(&((Request *)ring)->reply);
        free(ring);
    }
}

/* set_company(has_tasks: bool, has_watches: bool) */
static void request_set_company(Vm *vm, Slot *slots)
{
    platform_of(vm)->has_tasks = slots[0].i;
    platform_of(vm)->has_watches = slots[1].i;
}

/* must_wait(request: int, waiter: int) -> bool: if so, next_waiter will give it when that has changed */
static void request_must_wait(Vm *vm, Slot *slots)
{
    Request *request = platform_pointer(slots[0]);
    if (!request->done && !request->awaited) {
        request->awaited = true;
        platform_of(vm)->awaited++;
    }
    request->waiter = slots[1].i;
    slots[0].i = request->awaited;
}

/* forget(request: int) -> bool: undoes must_wait; false if next_waiter has already given the waiter */
static void request_forget_native(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = request_forget(platform_pointer(slots[0]));
}

/* withdraw(request: int) -> bool: cancels it. If false, it is still the task's to wait for and finish. */
static void request_withdraw(Vm *vm, Slot *slots)
{
    (void)vm;
    Request *request = platform_pointer(slots[0]);
    if (!request->done && request->cancel)
        request->cancel(request);
    slots[0].i = request->done ? request->result == UV_ECANCELED : request->cancel != NULL;
    if (slots[0].i)
        request_leave(request);
}

/* discard(request: int) */
static void request_discard_native(Vm *vm, Slot *slots)
{
    (void)vm;
    request_discard(platform_pointer(slots[0]));
}

/* poll(block: bool, idle: int) -> bool: takes a turn of the loop, unless nothing is awaited. Tells whether
 * more than `idle` requests are, and blocks only then. */
static void request_poll(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    bool expected = platform->awaited > slots[1].u, block = slots[0].i && expected;
    slots[0].i = expected;
    if (!platform->awaited)
        return;
    if (block && platform->done.next == &platform->done)
        output_offer(platform);
    block = block && platform->done.next == &platform->done;
    if (block && platform->peer)
        peer_rest(platform->peer, platform->awaited - (size_t)slots[1].u);
    uv_run(platform->loop, block ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    if (platform->peer && !peer_resume(platform->peer, block))
        slots[0].i = false;
}

/* next_waiter() -> int?: that of a request which is done */
static void request_next_waiter(Vm *vm, Slot *slots)
{
    Ring *done = &platform_of(vm)->done;
    slots[0].i = slots[1].i = 0;
    if (done->next == done)
        return;
    Request *request = (Request *)((char *)done->next - offsetof(Request, done_ring));
    request_forget(request);
    slots[0].i = true;
    slots[1].i = request->waiter;
}

/* finish(request: int) -> (int, string) */
static void request_finish(Vm *vm, Slot *slots)
{
    Request *request = platform_pointer(slots[0]);
    slots[0].i = request->result;
    slots[1].string = native_copy_string(vm, request->result < 0 ? STR("") : text_str(&request->reply));
    request_free(request);
}

/* error_name(code: int) -> string */
static void request_error_name(Vm *vm, Slot *slots)
{
    char name[64];
    slots[0].string = native_copy_string(vm, str_from(uv_err_name_r((int)slots[0].i, name, sizeof name)));
}

/* error_text(code: int) -> string */
static void request_error_text(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, str_from(file_error((int)slots[0].i)));
}

const Native request_natives[] = {
    {"std.internal.events.set_company", request_set_company},
    {"std.internal.events.forget", request_forget_native},
    {"std.internal.events.withdraw", request_withdraw},
    {"std.internal.events.discard", request_discard_native},
    {"std.internal.events.must_wait", request_must_wait},
    {"std.internal.events.poll", request_poll},
    {"std.internal.events.next_waiter", request_next_waiter},
    {"std.internal.events.finish", request_finish},
    {"std.internal.events.error_name", request_error_name},
    {"std.internal.events.error_text", request_error_text},
    {0},
};
