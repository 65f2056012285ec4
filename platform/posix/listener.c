/* Accepting connections on POSIX systems. Not by uv_listen, which hangs up on every client that waits, and
 * tells no one, when descriptors run out; and which hears no more after one uv_accept has failed. */
#include "platform/loop/listener.h"
#include "base/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/port.h"

static int listener_socket(const Stream *listener)
{
    int socket = -1;
    uv_fileno(&listener->handle, &socket);
    return socket;
}

int listener_start(Stream *listener, int backlog)
{
    /* libuv keeps back some failures of uv_tcp_bind for the next call. */
    struct sockaddr_storage address;
    int size = sizeof address, code = uv_tcp_getsockname(&listener->tcp, (struct sockaddr *)&address, &size);
    if (code)
        return code;
    if (listen(listener_socket(listener), backlog) != 0)
        return uv_translate_sys_error(errno);
    uv_poll_t *watch = malloc(sizeof *watch);
    code = watch ? uv_poll_init(listener->handle.loop, watch, listener_socket(listener)) : UV_ENOMEM;
    if (code) {
        free(watch);
        return code;
    }
    watch->data = listener;
    listener->watch = watch;
    return 0;
}

static void listener_on_ready(uv_poll_t *watch, int status, int events)
{
    (void)events;
    Stream *listener = watch->data;
    /* It stays on between one accept and the next, which in a busy server follows at once. */
    if (!listener->waiting)
        uv_poll_stop(watch);
    request_wake(&listener->waiting, status);
}

void listener_watch(Stream *listener)
{
    int code = port_make_room(&listener->handle);
    if (!code && !uv_is_active((uv_handle_t *)listener->watch))
        code = uv_poll_start(listener->watch, UV_READABLE, listener_on_ready);
    if (code)
        request_wake(&listener->waiting, code);
}

/* Whether accept failed only for the sake of a client that has gone. */
static bool listener_may_go_on(int error)
{
    return error == EWOULDBLOCK || error == EINTR || error == ECONNABORTED || error == ECONNRESET ||
           error == EPROTO || error == ENETDOWN || error == ENETUNREACH || error == EHOSTUNREACH;
}

int listener_accept(Stream *listener, Stream *client)
{
#ifdef __APPLE__
    int socket = accept(listener_socket(listener), NULL, NULL);
    if (socket >= 0)
        fcntl(socket, F_SETFD, FD_CLOEXEC);
#else
    int socket = accept4(listener_socket(listener), NULL, NULL, SOCK_CLOEXEC);
#endif
    if (socket < 0)
        return listener_may_go_on(errno) ? UV_EAGAIN : uv_translate_sys_error(errno);
    int code = uv_tcp_open(&client->tcp, socket);
    if (code)
        close(socket);
    return code;
}
