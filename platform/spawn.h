/* Starting child processes, and hearing of their end: posix/spawn.c and win32/spawn.c. A function that
 * returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_SPAWN_H
#define PLATFORM_SPAWN_H

#include <stdbool.h>
#include <uv.h>

/* The child has been released. `status` is as system_exit_status gives it. */
typedef void SpawnEnd(void *data, int64_t status);

/* A child that has yet to end. Each system has more after it. */
typedef struct {
    int pid;
    SpawnEnd *on_end;
    void *data;
} Spawned;

/* Starts a program. `options` has no callback, and three streams, each UV_IGNORE or UV_INHERIT_FD. The loop's
 * `data` belongs to this module. */
int spawn_start(uv_loop_t *loop, const uv_process_options_t *options, SpawnEnd *on_end, void *data,
                Spawned **child);
int spawn_kill(Spawned *child, int signal);
/* Frees a child that has not ended, and leaves it running. */
void spawn_release(Spawned *child);

/* Makes a channel, whose first end reads. The end that is not the child's does not block. */
int spawn_pipe(uv_file ends[2], bool child_reads);

#endif
