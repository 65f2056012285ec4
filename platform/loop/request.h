/* Requests: operations that a task waits for, and the libuv loop that completes them.
 *
 * A primitive starts a request and gives it to Lang, which passes it to std.internal.events. That suspends
 * the task until it is done, and then finishes it, which frees it. Objects move while a task waits, so a
 * request owns copies of all that it uses. */
#ifndef PLATFORM_LOOP_REQUEST_H
#define PLATFORM_LOOP_REQUEST_H

#include "platform/state.h"

/* The first member of a larger struct, whose other members are the operation's own. */
struct Request {
    Ring ring; /* in Platform.requests */
    Platform *platform;
    Request *next_done;
    /* Hastens or abandons the operation when the VM ends, unless closing its stream does. */
    void (*cancel)(Request *request);
    int64_t fiber; /* that waits for it, if `awaited` */
    bool awaited, done;
    int64_t result;
    Text reply; /* what it gives besides its result */
};

/* A zeroed struct of `size` bytes, whose number it leaves as the primitive's result in place of the first
 * argument. NULL when out of memory, which the VM has then been told. */
void *request_new(Vm *vm, Slot *slots, size_t size);
void request_complete(Request *request, int64_t result);

/* Sets `*loop`, which it starts on first use. */
int request_loop(Platform *platform, uv_loop_t **loop);
/* Closes a handle, and frees the block that it is the first member of. */
void request_free_handle(void *handle);

/* Ends every request, and then the loop. The streams must have been closed. */
void request_cancel_all(Platform *platform);

#endif
