/* Starts the small threads that make blocking calls. */
#include "base/compact.h"

#include "platform/loop/companion.h"

#include <stdlib.h>

#include "platform/loop/request.h"

enum { THREAD_STACK_SIZE = 256 << 10 };

int companion_new_thread(uv_thread_t *thread, uv_thread_cb run, void *argument)
{
    uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = THREAD_STACK_SIZE};
    return uv_thread_create_ex(thread, &options, run, argument);
}

int companion_start(Companion *companion, uv_loop_t *loop, uv_thread_cb run, uv_async_cb on_signal,
                    void *owner)
{
    companion->signal = malloc(sizeof *companion->signal);
    int code = companion->signal ? uv_async_init(loop, companion->signal, on_signal) : UV_ENOMEM;
    if (code) {
        free(companion->signal);
        return code;
    }
    companion->signal->data = owner;
    if ((code = uv_mutex_init(&companion->mutex)) != 0)
        goto no_mutex;
    if ((code = uv_cond_init(&companion->changed)) != 0)
        goto no_condition;
    if ((code = companion_new_thread(&companion->thread, run, owner)) == 0)
        return 0;
    uv_cond_destroy(&companion->changed);
no_condition:
    uv_mutex_destroy(&companion->mutex);
no_mutex:
    request_free_handle(companion->signal);
    return code;
}
