/* Decompression. gzip goes straight to zlib, since libarchive never compares its checksum. */
#include "platform/archive/expand.h"

#include <stdlib.h>

enum { GZIP_HEADER_ONLY = 16, GZIP_FIRST_BYTE = 0x1f };

static la_ssize_t expand_on_read(struct archive *filter, void *context, const void **bytes)
{
    (void)filter;
    Expander *expander = context;
    Str piece;
    if (!conduit_pull(expander->conduit, &piece))
        return ARCHIVE_FATAL;
    size_t size = piece.size;
    while (size && !piece.bytes[size - 1])
        size--;
    if (size)
        expander->significant = expander->given + (int64_t)size;
    expander->given += (int64_t)piece.size;
    *bytes = piece.bytes;
    return (la_ssize_t)piece.size;
}

/* libarchive takes a bzip2 stream whose start is damaged or cut for the end of the input. */
static bool expand_check_rest(Expander *expander)
{
    int64_t used = libarchive.archive_filter_bytes(expander->filter, -1);
    const void *rest;
    while (expander->significant <= used && expand_on_read(expander->filter, expander, &rest) > 0) {
    }
    if (expander->significant > used)
        conduit_refuse(expander->conduit, "no compressed stream starts where one should");
    return !expander->conduit->outcome;
}

/* Where libarchive lacks a codec it would run a program for it, and says so with a warning. The filter is
 * named, since one that was detected would also undo the compression of what it holds. */
static bool expand_add_filter(struct archive *filter, Codec codec)
{
    int support = codec == CODEC_XZ     ? libarchive.archive_read_support_filter_xz(filter)
                  : codec == CODEC_ZSTD ? libarchive.archive_read_support_filter_zstd(filter)
                                        : libarchive.archive_read_support_filter_bzip2(filter);
    int code = codec == CODEC_XZ     ? ARCHIVE_FILTER_XZ
               : codec == CODEC_ZSTD ? ARCHIVE_FILTER_ZSTD
                                     : ARCHIVE_FILTER_BZIP2;
    return support == ARCHIVE_OK && libarchive.archive_read_append_filter(filter, code) == ARCHIVE_OK;
}

bool expand_open(Expander *expander, Conduit *conduit)
{
    *expander = (Expander){.conduit = conduit};
    if (conduit->codec == CODEC_NONE)
        return true;
    if (conduit->codec == CODEC_GZIP) {
        expander->buffer = malloc(CONDUIT_PIECE);
        return (expander->buffer && inflateInit2(&expander->gzip, MAX_WBITS + GZIP_HEADER_ONLY) == Z_OK) ||
               conduit_fail(conduit, UV_ENOMEM);
    }
    struct archive *filter = expander->filter = libarchive.archive_read_new();
    struct archive_entry *entry;
    if (!filter || libarchive.archive_read_support_format_raw(filter) != ARCHIVE_OK ||
        libarchive.archive_read_support_format_empty(filter) != ARCHIVE_OK)
        return conduit_fail(conduit, UV_ENOMEM);
    if (!expand_add_filter(filter, conduit->codec))
        return conduit_fail(conduit, UV_ENOTSUP);
    /* A stream that fails before its first byte opens as an empty one, and only the message tells. */
    int status = libarchive.archive_read_open(filter, expander, NULL, expand_on_read, NULL);
    if (status != ARCHIVE_OK || libarchive.archive_error_string(filter))
        return conduit_refuse(conduit, libarchive.archive_error_string(filter));
    expander->ended = libarchive.archive_read_next_header(filter, &entry) != ARCHIVE_OK;
    return !expander->ended || expand_check_rest(expander);
}

/* Passes over the zeros that may follow a member, and starts the next if the input has got that far. */
static bool expand_seek_member(Expander *expander)
{
    z_stream *gzip = &expander->gzip;
    while (gzip->avail_in && !*gzip->next_in) {
        gzip->next_in++;
        gzip->avail_in--;
    }
    if (!gzip->avail_in)
        return true;
    expander->in_member = true;
    inflateReset(gzip);
    return *gzip->next_in == GZIP_FIRST_BYTE ||
           conduit_refuse(expander->conduit, "something else follows the end of the gzip data");
}

static bool expand_next_gzip(Expander *expander, Str *piece)
{
    Conduit *conduit = expander->conduit;
    z_stream *gzip = &expander->gzip;
    gzip->next_out = (Bytef *)expander->buffer;
    gzip->avail_out = CONDUIT_PIECE;
    while (true) {
        if (!expander->in_member && !expand_seek_member(expander))
            return false;
        int status = expander->in_member ? inflate(gzip, Z_NO_FLUSH) : Z_OK;
        if (status == Z_STREAM_END)
            expander->in_member = false;
        else if (status == Z_MEM_ERROR)
            return conduit_fail(conduit, UV_ENOMEM);
        else if (status != Z_OK && status != Z_BUF_ERROR)
            return conduit_refuse(conduit, gzip->msg);
        *piece = (Str){expander->buffer, CONDUIT_PIECE - gzip->avail_out};
        if (piece->size)
            return true;
        if (gzip->avail_in)
            continue;
        Str input;
        if (!conduit_pull(conduit, &input))
            return false;
        if (!input.size)
            return !expander->in_member || conduit_refuse(conduit, "truncated gzip input");
        gzip->next_in = (const Bytef *)input.bytes;
        gzip->avail_in = (uInt)input.size;
    }
}

static bool expand_next_filtered(Expander *expander, Str *piece)
{
    const void *bytes = NULL;
    la_int64_t offset;
    int status = libarchive.archive_read_data_block(expander->filter, &bytes, &piece->size, &offset);
    piece->bytes = bytes;
    if (status == ARCHIVE_EOF)
        return expand_check_rest(expander);
    return status == ARCHIVE_OK ||
           conduit_refuse(expander->conduit, libarchive.archive_error_string(expander->filter));
}

bool expand_next(Expander *expander, Str *piece)
{
    *piece = STR("");
    if (expander->ended)
        return true;
    bool good = expander->filter   ? expand_next_filtered(expander, piece)
                : expander->buffer ? expand_next_gzip(expander, piece)
                                   : conduit_pull(expander->conduit, piece);
    expander->ended = good && !piece->size;
    return good && conduit_is_wanted(expander->conduit);
}

void expand_close(Expander *expander)
{
    if (expander->filter)
        libarchive.archive_read_free(expander->filter);
    if (expander->buffer)
        inflateEnd(&expander->gzip);
    free(expander->buffer);
}
