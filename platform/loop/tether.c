/* A command's own handles in the loop of a VM. */
#include "platform/loop/tether.h"

#include <stdlib.h>

#include "host/extend.h"
#include "platform/loop/request.h"
#include "platform/loop/stream.h"
#include "platform/signals.h"

enum { TETHER_PENDING = 1 };

struct Tether {
    Vm *vm;
    uv_loop_t *loop;

    uv_tcp_t socket;
    int outcome; /* of the connection or write that is under way */
    int failure; /* that ended the reading */
    Text received;
    size_t taken;
    char buffer[16384];

    SignalWatch keyboard;
    bool interrupted;
};

int tether_new(LangVm *host, Tether **made)
{
    Tether *tether = *made = calloc(1, sizeof *tether);
    if (!tether)
        return UV_ENOMEM;
    tether->vm = host_vm(host);
    tether->socket.data = tether->keyboard.handle.data = tether;
    platform_of(tether->vm)->tethered = true;
    return request_loop(platform_of(tether->vm), &tether->loop);
}

/* The program's own requests may be completed meanwhile. Their tasks go on once the scheduler runs again. */
static void tether_turn(Tether *tether, void *handle, bool wait)
{
    uv_ref(handle);
    uv_run(tether->loop, wait ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    uv_unref(handle);
}

/* ---- The line ---- */

static int tether_finish(Tether *tether, int code)
{
    for (tether->outcome = code ? code : TETHER_PENDING; tether->outcome == TETHER_PENDING;)
        tether_turn(tether, &tether->socket, true);
    return tether->outcome;
}

static void tether_on_connect(uv_connect_t *request, int code)
{
    ((Tether *)request->handle->data)->outcome = code;
    uv_stop(request->handle->loop);
}

static void tether_on_write(uv_write_t *request, int code)
{
    ((Tether *)request->handle->data)->outcome = code;
    uv_stop(request->handle->loop);
}

static void tether_lend(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)wanted;
    Tether *tether = handle->data;
    *buffer = uv_buf_init(tether->buffer, sizeof tether->buffer);
}

static void tether_on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    Tether *tether = stream->data;
    if (size < 0)
        tether->failure = (int)size;
    else
        text_append(&tether->received, buffer->base, (size_t)size);
    vm_set_budget(tether->vm, 0);
    uv_stop(tether->loop);
}

int tether_connect(Tether *tether, int port)
{
    struct sockaddr_in address;
    uv_connect_t request;
    int code = uv_ip4_addr("127.0.0.1", port, &address);
    if (!code)
        code = uv_tcp_init(tether->loop, &tether->socket);
    if (!code)
        code = uv_tcp_connect(&request, &tether->socket, (struct sockaddr *)&address, tether_on_connect);
    if ((code = tether_finish(tether, code)))
        return code;
    uv_tcp_nodelay(&tether->socket, true);
    return uv_read_start((uv_stream_t *)&tether->socket, tether_lend, tether_on_read);
}

static bool tether_take_line(Tether *tether, Text *line)
{
    Str rest = str_slice(text_str(&tether->received), tether->taken, tether->received.size);
    const char *end = memchr(rest.bytes, '\n', rest.size);
    if (!end)
        return false;
    text_append(line, rest.bytes, (size_t)(end - rest.bytes));
    tether->taken += (size_t)(end - rest.bytes) + 1;
    if (tether->taken == tether->received.size) {
        text_clear(&tether->received);
        tether->taken = 0;
    }
    return true;
}

int tether_receive(Tether *tether, bool wait, Text *line)
{
    platform_flush(tether->vm, false);
    for (bool turned = false; !tether_take_line(tether, line); turned = true) {
        if (tether->failure || tether->received.failed)
            return tether->failure ? tether->failure : UV_ENOMEM;
        if (turned && !wait)
            break;
        tether_turn(tether, &tether->socket, wait);
    }
    return 0;
}

int tether_send(Tether *tether, Str line)
{
    platform_flush(tether->vm, false);
    uv_write_t request;
    const uv_buf_t parts[] = {uv_buf_init((char *)line.bytes, (unsigned)line.size),
                              uv_buf_init((char *)"\n", 1)};
    return tether_finish(
        tether, uv_write(&request, (uv_stream_t *)&tether->socket, parts, COUNT_OF(parts), tether_on_write));
}

/* ---- The keyboard ---- */

Str tether_peek_input(Tether *tether)
{
    return stream_unread_input(platform_of(tether->vm));
}

static void tether_on_interrupt(uv_signal_t *handle, int number)
{
    (void)number;
    Tether *tether = handle->data;
    tether->interrupted = true;
    vm_set_budget(tether->vm, 0);
}

int tether_watch_interrupts(Tether *tether)
{
    tether->keyboard.kind = SIGNAL_INTERRUPT;
    int code = uv_signal_init(tether->loop, &tether->keyboard.handle);
    if (code)
        return code;
    uv_unref((uv_handle_t *)&tether->keyboard.handle);
    return signals_watch(&tether->keyboard, tether_on_interrupt);
}

bool tether_take_interrupt(Tether *tether)
{
    tether_turn(tether, &tether->keyboard.handle, false);
    bool interrupted = tether->interrupted;
    tether->interrupted = false;
    return interrupted;
}
