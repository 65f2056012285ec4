/* Requests: operations that a task waits for, and the libuv loop that completes them.
 *
 * A primitive starts a request and gives it to Lang, which passes it to std.internal.events. That suspends
 * the task until it is done, and then finishes it, which frees it. Objects move while a task waits, so a
 * request owns copies of all that it uses.
 *
 * When its task is cancelled, a request's `cancel` decides what happens:
 * - NULL means that the operation ends soon by itself. The task waits for it, and gets its result.
 * - Otherwise it is called, and stops the operation as far as it can. If it completes the request with any
 *   result but UV_ECANCELED, the operation has had its effect, and the task gets that result.
 * - In every other case the task throws at once. A request that is not yet done is then `left`, and
 *   request_complete frees it. Whoever completes it must also free what the task would have come to own.
 * `cancel` is called once more if the VM ends before the request is done. */
#ifndef PLATFORM_LOOP_REQUEST_H
#define PLATFORM_LOOP_REQUEST_H

#include "platform/state.h"

/* The first member of a larger struct, whose other members are the operation's own. */
struct Request {
    Ring ring; /* in Platform.requests */
    Platform *platform;
    Ring done_ring; /* in Platform.done, while it is both `awaited` and `done` */
    void (*cancel)(Request *request);
    int64_t waiter; /* if `awaited`: a fiber, or the negative token of a watch */
    bool awaited, done, left;
    int64_t result;
    Text reply; /* what it gives besides its result */
};

/* A zeroed struct of `size` bytes, whose number it leaves as the primitive's result in place of the first
 * argument. NULL when out of memory, which the VM has then been told. */
void *request_new(Vm *vm, Slot *slots, size_t size);
/* The same for one that Lang never sees. */
void *request_new_in(Platform *platform, size_t size);
/* It may free the request. */
void request_complete(Request *request, int64_t result);
/* Completes `*waiting` and forgets it, unless it is NULL. */
void request_wake(Request **waiting, int64_t result);
/* The `cancel` of an operation that cannot be stopped, and that its task need not stay for. */
void request_let_run(Request *request);
/* Gives up a request: cancels it, unless it is done, and frees it once it is. */
void request_discard(Request *request);

/* Sets `*loop`, which it starts on first use. */
int request_loop(Platform *platform, uv_loop_t **loop);
/* Closes a handle, and frees the block that it is the first member of. */
void request_free_handle(void *handle);

/* Ends every request, and then the loop. The streams must have been closed. */
void request_cancel_all(Platform *platform);

#endif
