/* Child processes on Windows, where libuv does all that is needed. */
#include "platform/spawn.h"

#include <stdlib.h>

#include "platform/port.h"

struct Spawned {
    uv_process_t process;
    SpawnEnd *on_end;
    void *data;
};

static void spawn_on_closed(uv_handle_t *handle)
{
    free(handle);
}

void spawn_release(Spawned *child)
{
    uv_close((uv_handle_t *)&child->process, spawn_on_closed);
}

static void spawn_on_exit(uv_process_t *process, int64_t status, int signal)
{
    Spawned *child = (Spawned *)process;
    spawn_release(child);
    child->on_end(child->data, system_exit_status(status, signal));
}

int spawn_start(uv_loop_t *loop, const uv_process_options_t *options, SpawnEnd *on_end, void *data,
                Spawned **child)
{
    Spawned *made = malloc(sizeof *made);
    if (!made)
        return UV_ENOMEM;
    *made = (Spawned){.on_end = on_end, .data = data};
    uv_process_options_t heard = *options;
    heard.exit_cb = spawn_on_exit;
    int code = uv_spawn(loop, &made->process, &heard);
    if (code) /* the handle must be closed even so */
        spawn_release(made);
    else
        *child = made;
    return code;
}

int spawn_pid(const Spawned *child)
{
    return uv_process_get_pid(&child->process);
}

int spawn_kill(Spawned *child, int signal)
{
    return uv_process_kill(&child->process, signal);
}

int spawn_pipe(uv_file ends[2], bool child_reads)
{
    int code = uv_pipe(ends, child_reads ? 0 : UV_NONBLOCK_PIPE, child_reads ? UV_NONBLOCK_PIPE : 0);
    return code > 0 ? uv_translate_sys_error(code) : code; /* it may be the system's own */
}
