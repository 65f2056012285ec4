/* Companions: small threads that make blocking calls for a VM's thread, and never run Lang. */
#ifndef PLATFORM_LOOP_COMPANION_H
#define PLATFORM_LOOP_COMPANION_H

#include "platform/state.h"

/* One thread, and what it takes to hand work over in both directions. Its owner ends each part. */
typedef struct {
    uv_thread_t thread;
    uv_async_t *signal; /* wakes the VM's loop; request_free_handle frees it */
    uv_mutex_t mutex;
    uv_cond_t changed;
} Companion;

/* `owner` is the argument of `run`, and the `data` of the signal. A failure leaves nothing to end. */
int companion_start(Companion *companion, uv_loop_t *loop, uv_thread_cb run, uv_async_cb on_signal,
                    void *owner);
/* Only the thread. */
int companion_new_thread(uv_thread_t *thread, uv_thread_cb run, void *argument);

#endif
