/* Child processes on Windows, where libuv does all that is needed. */
#include "platform/spawn.h"

#include <stdlib.h>

#include "platform/port.h"

typedef struct {
    Spawned spawned;
    uv_process_t process;
} WindowsChild;

static void spawn_on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void spawn_release(Spawned *child)
{
    uv_close((uv_handle_t *)&((WindowsChild *)child)->process, spawn_on_closed);
}

static void spawn_on_exit(uv_process_t *process, int64_t status, int signal)
{
    Spawned *child = process->data;
    spawn_release(child);
    child->on_end(child->data, system_exit_status(status, signal));
}

int spawn_start(uv_loop_t *loop, const uv_process_options_t *options, SpawnEnd *on_end, void *data,
                Spawned **child)
{
    WindowsChild *made = calloc(1, sizeof *made);
    if (!made)
        return UV_ENOMEM;
    uv_process_options_t heard = *options;
    heard.exit_cb = spawn_on_exit;
    int code = uv_spawn(loop, &made->process, &heard);
    made->process.data = made;
    made->spawned = (Spawned){uv_process_get_pid(&made->process), on_end, data};
    if (code) /* the handle must be closed even so */
        spawn_release(&made->spawned);
    else
        *child = &made->spawned;
    return code;
}

int spawn_kill(Spawned *child, int signal)
{
    return uv_process_kill(&((WindowsChild *)child)->process, signal);
}

int spawn_pipe(uv_file ends[2], bool child_reads)
{
    int code = uv_pipe(ends, child_reads ? 0 : UV_NONBLOCK_PIPE, child_reads ? UV_NONBLOCK_PIPE : 0);
    return code > 0 ? uv_translate_sys_error(code) : code; /* it may be the system's own */
}
