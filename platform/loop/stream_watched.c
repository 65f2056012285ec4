/* Streams that the loop watches: pipes and sockets. They read ahead, and do not hold writes back. */
#include "base/compact.h"

#include <stdlib.h>

#include "platform/loop/stream.h"
#include "platform/port.h"

static int stream_watched_new(Platform *platform, uv_handle_type type, unsigned family, Stream **stream)
{
    uv_loop_t *loop;
    int code = request_loop(platform, &loop);
    if (code)
        return code;
    if (!platform->read_buffer)
        platform->read_buffer = malloc(STREAM_BUFFER_SIZE);
    Stream *made = platform->read_buffer ? stream_new(platform) : NULL;
    if (!made)
        return UV_ENOMEM;
    code = type == UV_TCP ? uv_tcp_init_ex(loop, &made->tcp, family) : uv_pipe_init(loop, &made->pipe, false);
    if (code)
        stream_free(made);
    else
        *stream = made;
    return code;
}

int stream_watched_new_pipe(Platform *platform, Stream **stream)
{
    return stream_watched_new(platform, UV_NAMED_PIPE, AF_UNSPEC, stream);
}

int stream_watched_new_socket(Platform *platform, unsigned family, Stream **stream)
{
    return stream_watched_new(platform, UV_TCP, family, stream);
}

typedef struct {
    Request request;
    Stream *stream;
} Await;

/* What arrives meanwhile stays in the stream. */
static void stream_watched_cancel(Request *request)
{
    request_wake(&((Await *)request)->stream->waiting, UV_ECANCELED);
}

Request *stream_watched_await(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Request *request = request_new(vm, slots, sizeof(Await));
    if (request && stream->waiting) {
        request_complete(request, UV_EBUSY);
        return NULL;
    }
    if (request) {
        ((Await *)request)->stream = stream;
        request->cancel = stream_watched_cancel;
        stream->waiting = request;
    }
    return request;
}

static void stream_watched_on_closed(uv_handle_t *handle)
{
    stream_free((Stream *)handle);
}

void stream_watched_close(Stream *stream)
{
    /* libuv fails the writes and the connection that are under way. */
    request_wake(&stream->waiting, UV_ECANCELED);
    if (stream->watch)
        request_free_handle(stream->watch);
    stream->watch = NULL;
    if (!uv_is_closing(&stream->handle))
        uv_close(&stream->handle, stream_watched_on_closed);
}

/* libuv reads into a buffer as soon as it has asked for one, on every system, so one serves all streams. */
static void stream_watched_lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer = uv_buf_init(((Stream *)handle)->platform->read_buffer, STREAM_BUFFER_SIZE);
}

static void stream_watched_on_read(uv_stream_t *watched, ssize_t count, const uv_buf_t *buffer)
{
    Stream *stream = (Stream *)watched;
    if (count == 0) /* not the end: there was nothing to read after all */
        return;
    if (count > 0 && !stream_add_input(stream, (Str){buffer->base, (size_t)count}))
        count = UV_ENOMEM;
    if (count < 0)
        stream->status = (int)count;
    /* Input that no one reads must hold its sender back. */
    bool full = !stream->waiting && stream->input.size - stream->taken >= STREAM_BUFFER_SIZE;
    if (count < 0 || (full && !stream->collecting)) {
        uv_read_stop(watched);
        stream->reading = false;
    }
    /* Input may have come first in this turn of the loop, so an end is for the next request to tell. */
    request_wake(&stream->waiting, 1);
}

void stream_watched_read(Stream *stream)
{
    if (stream->reading || stream->status)
        return;
    stream->status = port_make_room(&stream->handle);
    if (!stream->status)
        stream->status = uv_read_start(&stream->watched, stream_watched_lend_buffer, stream_watched_on_read);
    stream->reading = !stream->status;
}

void stream_watched_fill(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    if (!stream_watched_await(vm, slots))
        return;
    stream_watched_read(stream);
    if (stream->status)
        request_wake(&stream->waiting, stream->status == UV_EOF ? 0 : stream->status);
}

typedef struct {
    Request request;
    uv_write_t write;
    bool to_pipe;
} Write;

static void stream_watched_on_written(uv_write_t *write, int status)
{
    Request *request = write->data;
    text_free(&request->reply);
    /* A child's input may be a socket, which has more ways to say that the reader has gone. */
    bool unread = ((Write *)request)->to_pipe && (status == UV_ECONNRESET || status == UV_ENOTCONN);
    request_complete(request, unread || status == UV_EOF ? UV_EPIPE : status);
}

void stream_watched_write(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Str text = native_str(slots[1].string);
    uv_buf_t buffer = uv_buf_init((char *)text.bytes, (unsigned)text.size);
    int count = text.size ? uv_try_write(&stream->watched, &buffer, 1) : 0;
    slots[0].i = 0;
    if (count >= 0 && (size_t)count == text.size)
        return;
    Write *write = request_new(vm, slots, sizeof *write);
    if (!write)
        return;
    write->request.cancel = request_let_run;
    write->write.data = write;
    write->to_pipe = stream->handle.type == UV_NAMED_PIPE;
    int code = count < 0 && count != UV_EAGAIN ? count : port_make_room(&stream->handle);
    if (!code) {
        Text *rest = &write->request.reply;
        text_add(rest, str_slice(text, count > 0 ? (size_t)count : 0, text.size));
        buffer = uv_buf_init(rest->bytes, (unsigned)rest->size);
        code = rest->failed
                   ? UV_ENOMEM
                   : uv_write(&write->write, &stream->watched, &buffer, 1, stream_watched_on_written);
    }
    if (code)
        stream_watched_on_written(&write->write, code);
}
