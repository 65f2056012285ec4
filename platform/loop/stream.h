/* Streams: open files, pipes and sockets, each with the buffers that Lang reads from and writes to.
 *
 * The loop cannot watch a file, so a file is served by jobs (stream_file.c), and a pipe or socket by its
 * libuv handle (stream_watched.c). std.internal.handle lets one task at a time read a stream, and one write
 * it. */
#ifndef PLATFORM_LOOP_STREAM_H
#define PLATFORM_LOOP_STREAM_H

#include "platform/loop/job.h"

enum { STREAM_BUFFER_SIZE = 64 << 10 };

typedef struct {
    union {
        uv_handle_t handle;
        uv_stream_t watched;
        uv_pipe_t pipe;
        uv_tcp_t tcp;
    };
    Ring ring; /* in Platform.streams */
    Platform *platform;
    Text input;      /* has arrived */
    size_t taken;    /* how much of that has been read */
    size_t searched; /* how much of the rest is known to hold no newline */

    /* A file's. */
    bool is_file, endless;
    Text name; /* for a failure that comes when the program has ended */
    uv_file file;
    int64_t offset; /* of the next read, or -1 to read on */
    Text output;    /* has yet to be written */
    Job *job;       /* that is using the descriptor, which must stay open until it ends */
    bool writing;   /* whether that job is */
    bool closing;
    bool stalled; /* a write was cancelled, so closing must not wait to write the rest */
    bool locked;  /* or a lock has at least been asked for */

    /* A watched stream's. */
    Request *waiting; /* for input, or a listener's for a connection */
    int status;       /* UV_EOF or an error that follows the input, else 0 */
    bool reading;
    bool collecting; /* it reads on, however much input is waiting */

    /* A listener's. */
    uv_poll_t *watch;     /* on POSIX */
    unsigned connections; /* on Windows: that it has yet to accept */
} Stream;

/* NULL when out of memory. */
Stream *stream_new(Platform *platform);
void stream_free(Stream *stream);
/* False when out of memory. */
bool stream_add_input(Stream *stream, Str bytes);
/* Writes what a file has buffered, fails the requests that wait, and frees the stream, now or soon. */
int stream_close(Stream *stream);
/* Writes what the open files have buffered. Failures go to platform_keep_failure. */
void stream_flush_all(Platform *platform);
void stream_close_all(Platform *platform);
/* What has arrived of standard input, and has yet to be read. */
Str stream_unread_input(Platform *platform);

/* The functions that take `slots` are the bodies of stream.c's primitives for one kind of stream. */

/* NULL when out of memory. A file is `endless` as a job is. */
Stream *stream_file_new(Platform *platform, uv_file file, const char *name, bool endless);
/* A job, yet to be started, that keeps the file open. Otherwise it is as request_new, except that it gives
 * NULL and leaves the number of an earlier job, if a cancelled task has left one running. */
Job *stream_file_job(Vm *vm, Slot *slots, JobWork *work);
void stream_file_fill(Vm *vm, Slot *slots);
void stream_file_write(Vm *vm, Slot *slots);
void stream_file_flush(Vm *vm, Slot *slots);
int stream_file_flush_now(Stream *stream);
int stream_file_close(Stream *stream);

/* Each sets `*stream`. A socket is made at once, unless its `family` is AF_UNSPEC. */
int stream_watched_new_pipe(Platform *platform, Stream **stream);
int stream_watched_new_socket(Platform *platform, unsigned family, Stream **stream);
/* Makes a request, which is `waiting` unless another is. Otherwise it is as request_new. */
Request *stream_watched_await(Vm *vm, Slot *slots);
void stream_watched_read(Stream *stream);
void stream_watched_fill(Vm *vm, Slot *slots);
void stream_watched_write(Vm *vm, Slot *slots);
void stream_watched_close(Stream *stream);

#endif
