/* Requests and the libuv loop: the primitives of std.internal.events. */
#include "platform/loop/request.h"

#include <stdlib.h>

#include "platform/file.h"
#include "platform/loop/pool.h"
#include "platform/port.h"

void *request_new(Vm *vm, Slot *slots, size_t size)
{
    Request *request = calloc(1, size);
    if (!request) {
        native_out_of_memory(vm);
        return NULL;
    }
    request->platform = platform_of(vm);
    ring_add(&request->platform->requests, &request->ring);
    slots[0].i = platform_number(request);
    return request;
}

void request_complete(Request *request, int64_t result)
{
    Platform *platform = request->platform;
    request->result = request->reply.failed ? UV_ENOMEM : result;
    request->done = true;
    if (!request->awaited)
        return;
    *(platform->first_done ? &platform->last_done->next_done : &platform->first_done) = request;
    platform->last_done = request;
    /* A turn of the loop runs the timers that are due, and would then block as if none had been. */
    uv_stop(platform->loop);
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

/* set_has_tasks(has_tasks: bool) */
static void request_set_has_tasks(Vm *vm, Slot *slots)
{
    platform_of(vm)->has_tasks = slots[0].i;
}

/* must_wait(request: int, fiber: int) -> bool: if so, next_fiber will give the fiber when that has changed */
static void request_must_wait(Vm *vm, Slot *slots)
{
    Request *request = platform_pointer(slots[0]);
    if (!request->done && !request->awaited) {
        request->awaited = true;
        platform_of(vm)->awaited++;
    }
    request->fiber = slots[1].i;
    slots[0].i = request->awaited;
}

/* poll(block: bool) -> bool: takes a turn of the loop, unless nothing is awaited */
static void request_poll(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    bool block = slots[0].i && !platform->first_done;
    slots[0].i = platform->awaited > 0;
    if (!platform->awaited)
        return;
    if (block)
        output_drain(platform);
    uv_run(platform->loop, block ? UV_RUN_ONCE : UV_RUN_NOWAIT);
}

/* next_fiber() -> int?: one whose request is done */
static void request_next_fiber(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    Request *request = platform->first_done;
    slots[0].i = request != NULL;
    slots[1].i = request ? request->fiber : 0;
    if (request) {
        platform->first_done = request->next_done;
        platform->awaited--;
        request->awaited = false;
    }
}

/* finish(request: int) -> (int, string) */
static void request_finish(Vm *vm, Slot *slots)
{
    Request *request = platform_pointer(slots[0]);
    slots[0].i = request->result;
    slots[1].string = native_copy_string(vm, request->result < 0 ? STR("") : text_str(&request->reply));
    ring_remove(&request->ring);
    text_free(&request->reply);
    free(request);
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
    {"std.internal.events.set_has_tasks", request_set_has_tasks},
    {"std.internal.events.must_wait", request_must_wait},
    {"std.internal.events.poll", request_poll},
    {"std.internal.events.next_fiber", request_next_fiber},
    {"std.internal.events.finish", request_finish},
    {"std.internal.events.error_name", request_error_name},
    {"std.internal.events.error_text", request_error_text},
    {0},
};
