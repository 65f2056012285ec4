/* Looking ahead for libuv, in the two places where a shortage would make it end the process. Another thread
 * may still take what was found, before libuv does. */
#include "base/compact.h"

#include <stdlib.h>
#include <unistd.h>

#include "platform/port.h"

/* A loop's queue, two pipes for signals, one for threads, and on Linux perhaps a ring. */
enum { LOOP_DESCRIPTORS = 8 };

int port_start_loop(uv_loop_t *loop)
{
    uv_file spare[LOOP_DESCRIPTORS];
    int count = 0, code = 0;
    while (count < LOOP_DESCRIPTORS && (code = uv_pipe(spare + count, 0, 0)) == 0)
        count += 2;
    while (count > 0)
        close(spare[--count]);
    loop->data = NULL;
    return code ? code : uv_loop_init(loop);
}

int port_make_room(const uv_handle_t *handle)
{
    /* A loop has a table with a place for each descriptor, whose size is a power of two. */
    int file;
    if (uv_fileno(handle, &file) != 0 || (unsigned)file < handle->loop->nwatchers)
        return 0;
    void *volatile table = malloc(2 * ((size_t)file + 3) * sizeof(void *));
    int code = table ? 0 : UV_ENOMEM;
    free(table);
    return code;
}
