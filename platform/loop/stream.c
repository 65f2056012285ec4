/* What all streams share, and the primitives of std.internal.handle. */
#include "base/compact.h"

#include "platform/loop/stream.h"

#include <stdlib.h>

#include "platform/descriptor.h"

Stream *stream_new(Platform *platform)
{
    Stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->platform = platform;
        ring_add(&platform->streams, &stream->ring);
    }
    return stream;
}

void stream_free(Stream *stream)
{
    ring_remove(&stream->ring);
    text_free(&stream->input);
    text_free(&stream->output);
    text_free(&stream->name);
    free(stream);
}

static Str stream_unread(const Stream *stream)
{
    return str_slice(text_str(&stream->input), stream->taken, stream->input.size);
}

bool stream_add_input(Stream *stream, Str bytes)
{
    /* Moving no more than has been read keeps the cost linear. */
    Str unread = stream_unread(stream);
    if (stream->taken && stream->taken >= unread.size) {
        memcpy(stream->input.bytes, unread.bytes, unread.size);
        stream->input.size = unread.size;
        stream->taken = 0;
    }
    text_add(&stream->input, bytes);
    return !stream->input.failed;
}

int stream_close(Stream *stream)
{
    if (stream->is_file)
        return stream_file_close(stream);
    stream_watched_close(stream);
    return 0;
}

static Stream *stream_of_ring(Ring *ring)
{
    return (Stream *)((char *)ring - offsetof(Stream, ring));
}

void stream_flush_all(Platform *platform)
{
    for (Ring *ring = platform->streams.next; ring != &platform->streams; ring = ring->next) {
        Stream *stream = stream_of_ring(ring);
        int code = stream->is_file && !stream->job ? stream_file_flush_now(stream) : 0;
        if (code)
            platform_keep_failure(platform, text_str(&stream->name).bytes, code);
    }
}

void stream_close_all(Platform *platform)
{
    for (Ring *ring = platform->streams.next, *next; ring != &platform->streams; ring = next) {
        Stream *stream = stream_of_ring(ring);
        next = ring->next;
        if (stream->job && job_abandon(stream->job))
            stream_free(stream); /* the job has the descriptor */
        else
            stream_close(stream);
    }
}

Str stream_unread_input(Platform *platform)
{
    for (Ring *ring = platform->streams.next; ring != &platform->streams; ring = ring->next)
        if (stream_of_ring(ring)->is_file && stream_of_ring(ring)->file == DESCRIPTOR_INPUT)
            return stream_unread(stream_of_ring(ring));
    return STR("");
}

/* open_standard_input() -> int */
static void stream_open_standard_input(Vm *vm, Slot *slots)
{
    Stream *stream = stream_file_new(platform_of(vm), DESCRIPTOR_INPUT, "", true);
    if (!stream)
        native_out_of_memory(vm);
    slots[0].i = platform_number(stream);
}

/* take(stream: int, limit: int) -> string?: some of the input that has arrived, if any has */
static void stream_take(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Str piece = stream_unread(stream);
    if (piece.size > slots[1].u)
        piece.size = (size_t)slots[1].u;
    stream->taken += piece.size;
    stream->searched = 0;
    slots[0].string = piece.size ? native_copy_string(vm, piece) : NULL;
}

/* take_line(stream: int) -> string?: the next line without its end, if all of it has arrived */
static void stream_take_line(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Str line = stream_unread(stream);
    const char *end = memchr(line.bytes + stream->searched, '\n', line.size - stream->searched);
    stream->searched = end ? 0 : line.size;
    slots[0].string = NULL;
    if (!end)
        return;
    line.size = (size_t)(end - line.bytes);
    stream->taken += line.size + 1;
    if (line.size && end[-1] == '\r')
        line.size--;
    slots[0].string = native_copy_string(vm, line);
}

/* put_back(stream: int, text: string): in front of the input that has yet to be taken */
static void stream_put_back(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Text input = {0};
    text_add(&input, native_str(slots[1].string));
    text_add(&input, stream_unread(stream));
    native_charge_bytes(vm, input.size);
    text_free(&stream->input);
    stream->input = input;
    stream->taken = stream->searched = 0;
    if (input.failed)
        native_out_of_memory(vm);
}

/* start_fill(stream: int) -> int: a request for more input, whose result is 0 at the end */
static void stream_start_fill(Vm *vm, Slot *slots)
{
    const Stream *stream = platform_pointer(slots[0]);
    (stream->is_file ? stream_file_fill : stream_watched_fill)(vm, slots);
}

/* start_write(stream: int, text: string) -> int: a request, or 0 if there is nothing to wait for */
static void stream_start_write(Vm *vm, Slot *slots)
{
    const Stream *stream = platform_pointer(slots[0]);
    native_charge_bytes(vm, (uint64_t)slots[1].string->size);
    (stream->is_file ? stream_file_write : stream_watched_write)(vm, slots);
}

/* start_flush(stream: int) -> int: likewise. A result of 1 means that there may be more to flush. */
static void stream_start_flush(Vm *vm, Slot *slots)
{
    const Stream *stream = platform_pointer(slots[0]);
    if (stream->output.size || stream->writing)
        stream_file_flush(vm, slots);
    else
        slots[0].i = 0;
}

/* close_stream(stream: int) -> int */
static void stream_close_native(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = stream_close(platform_pointer(slots[0]));
}

const Native stream_natives[] = {
    {"std.internal.handle.open_standard_input", stream_open_standard_input},
    {"std.internal.handle.take", stream_take},
    {"std.internal.handle.take_line", stream_take_line},
    {"std.internal.handle.put_back", stream_put_back},
    {"std.internal.handle.start_fill", stream_start_fill},
    {"std.internal.handle.start_write", stream_start_write},
    {"std.internal.handle.start_flush", stream_start_flush},
    {"std.internal.handle.close_stream", stream_close_native},
    {0},
};
