/* The primitive of std.gzip. */
#include "base/compact.h"
#include "platform/state.h"

#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

/* zlib counts in 32 bits, so it is given both sides in pieces. */
enum { GZIP_PIECE = 1 << 20, GZIP_LEAST_ROOM = 4096, GZIP_HEADER_ONLY = 16 };
enum { GZIP_LONGEST_REASON = 80 };

static uInt gzip_piece(uint64_t size)
{
    return size < GZIP_PIECE ? (uInt)size : GZIP_PIECE;
}

/* Returns zlib's last status: Z_OK if `out` passed the limit. */
static int gzip_run(Vm *vm, z_stream *stream, const Bytef *end, uint64_t limit, List *out)
{
    int status = Z_OK;
    while (status == Z_OK && (uint64_t)out->size <= limit) {
        uint64_t size = (uint64_t)out->size;
        if (!native_reserve(vm, out, size + GZIP_LEAST_ROOM))
            return Z_MEM_ERROR;
        uInt room = gzip_piece((uint64_t)out->buffer->size - size);
        stream->avail_in = gzip_piece((uint64_t)(end - stream->next_in));
        stream->next_out = (Bytef *)out->buffer->bytes + size;
        stream->avail_out = room;
        status = inflate(stream, Z_NO_FLUSH);
        out->size += room - stream->avail_out;
        if (status == Z_STREAM_END && end - stream->next_in >= 2 &&
            memcmp(stream->next_in, "\x1F\x8B", 2) == 0)
            status = inflateReset(stream);
    }
    return status;
}

static void gzip_inflate(Vm *vm, Slot *slots)
{
    Str data = native_bytes(slots[0].list);
    const Bytef *start = (const Bytef *)data.bytes;
    List *out = slots[2].list;
    z_stream stream = {.next_in = start};
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER_ONLY);
    if (status == Z_OK)
        status = gzip_run(vm, &stream, start + data.size, slots[1].u, out);

    if (status == Z_MEM_ERROR) {
        native_out_of_memory(vm);
    } else {
        /* There is always room for output, so no progress means no more input. */
        char reason[GZIP_LONGEST_REASON] = "";
        if (status == Z_BUF_ERROR)
            (void)snprintf(reason, sizeof reason, "it is cut short");
        else if (status != Z_STREAM_END)
            (void)snprintf(reason, sizeof reason, "it is damaged: %s",
                           stream.msg ? stream.msg : zError(status));
        native_charge_bytes(vm, (uint64_t)out->size + (uint64_t)(stream.next_in - start));
        slots[0].i = stream.next_in - start;
        slots[1].string = native_copy_string(vm, str_from(reason));
    }
    inflateEnd(&stream);
}

const Native gzip_natives[] = {
    {"std.gzip.inflate", gzip_inflate},
    {0},
};
