/* Accepting connections on Windows, where libuv holds each until it is asked for. */
#include "platform/loop/listener.h"

static void listener_on_connection(uv_stream_t *watched, int status)
{
    Stream *listener = (Stream *)watched;
    listener->connections += status == 0;
    /* libuv listens no more after a failure, so every later accept must hear of it too. */
    if (status)
        listener->status = status;
    request_wake(&listener->waiting, status);
}

int listener_start(Stream *listener, int backlog)
{
    return uv_listen(&listener->watched, backlog, listener_on_connection);
}

void listener_watch(Stream *listener)
{
    if (listener->connections || listener->status)
        request_wake(&listener->waiting, listener->connections ? 0 : listener->status);
}

int listener_accept(Stream *listener, Stream *client)
{
    listener->connections--;
    return uv_accept(&listener->watched, &client->watched);
}
