/* Undoing the gzip around a tar archive. */
#include "base/compact.h"

#include "platform/roots/tarball.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/hash.h"
#include "loader/roots/tar.h"
#include "platform/roots/packed.h"

enum {
    TARBALL_GZIP_ONLY = 16, /* added to zlib's window bits */
    TARBALL_HAS_COMMENT = 0x10,
    TARBALL_FIRST_STEP = 4 << 20,
};

bool tarball_detect(Str file)
{
    return str_starts_with(file, STR("\x1F\x8B"));
}

static void *tarball_allocate(void *allocator, unsigned count, unsigned size)
{
    return memory_new(allocator, (size_t)count * size);
}

static void tarball_release(void *allocator, void *block)
{
    memory_free(allocator, block);
}

static bool tarball_start(z_stream *stream, Str file, Text *out)
{
    *stream = (z_stream){.next_in = (const Bytef *)file.bytes,
                         .zalloc = tarball_allocate,
                         .zfree = tarball_release,
                         .opaque = &out->allocator};
    out->failed = inflateInit2(stream, MAX_WBITS + TARBALL_GZIP_ONLY) != Z_OK;
    return !out->failed;
}

static Str tarball_unread(const z_stream *stream, Str file)
{
    return str_slice(file, (size_t)((const char *)stream->next_in - file.bytes), file.size);
}

/* Inflates until `out` has `size` bytes, which gives Z_OK, or the last member has ended. */
static int tarball_fill(z_stream *stream, Str file, size_t size, Text *out)
{
    char *bytes = memory_resize(&out->allocator, out->bytes, size + 1);
    int status = bytes ? Z_OK : Z_MEM_ERROR;
    if (bytes) {
        out->bytes = bytes;
        out->capacity = size + 1;
    }
    while (status == Z_OK && out->size < size) {
        size_t unread = tarball_unread(stream, file).size;
        stream->avail_in = unread > UINT_MAX ? UINT_MAX : (uInt)unread;
        stream->next_out = (Bytef *)bytes + out->size;
        stream->avail_out = (uInt)(size - out->size);
        status = inflate(stream, Z_NO_FLUSH);
        out->size = size - stream->avail_out;
        bytes[out->size] = '\0';
        if (status == Z_STREAM_END && tarball_detect(tarball_unread(stream, file)))
            status = inflateReset(stream);
    }
    out->failed = status == Z_MEM_ERROR;
    return status;
}

/* Whether what has been inflated so far could start an archive that is within the limit. */
static bool tarball_check_start(Text *out, Text *error)
{
    if (!tar_detect(text_str(out))) {
        text_add(error, STR("it is gzipped, but does not hold a tar archive"));
        return false;
    }
    Arena scratch = {.allocator = out->allocator};
    Tar tar = {0};
    bool good = tar_read(&scratch, text_str(out), true, &tar, error);
    out->failed = scratch.failed;
    arena_free(&scratch);
    if (good && out->size > TAR_MAX_SIZE)
        text_format(error, "the archive unpacks past the limit of %d MiB", TAR_MAX_SIZE >> 20);
    return good && out->size <= TAR_MAX_SIZE;
}

/* Whether the stream has ended, with nothing after it but the zeros that bsdtar pads with. A fault of the
 * stream is put in the words of std.gzip. */
static bool tarball_check_end(const z_stream *stream, Str file, int status, Text *error)
{
    size_t at = file.size - tarball_unread(stream, file).size;
    while (status == Z_STREAM_END && at < file.size && file.bytes[at] == 0)
        at++;
    if (status == Z_OK || status == Z_MEM_ERROR || (status == Z_STREAM_END && at == file.size))
        return status == Z_STREAM_END;
    text_format(error, "invalid gzip data at byte %llu: ", (unsigned long long)at);
    if (status == Z_STREAM_END)
        text_add(error, STR("something else follows its end"));
    else if (status == Z_BUF_ERROR)
        text_add(error, STR("it is cut short"));
    else
        text_format(error, "it is damaged: %s", stream->msg ? stream->msg : zError(status));
    return false;
}

/* It works in steps and reads the headers after each, so that an archive which is too large is refused as
 * soon as one of them says so. */
bool tarball_inflate(Str file, Text *out, Text *error)
{
    z_stream stream;
    if (!tarball_start(&stream, file, out))
        return false;
    /* The file ends with the size of its last member, which is nearly always that of the archive. */
    uint64_t likely = packed_number(file, file.size - 4, 4);
    size_t size = likely > TAR_BLOCK && likely < TARBALL_FIRST_STEP ? (size_t)likely + 1 : TARBALL_FIRST_STEP;
    int status;
    while ((status = tarball_fill(&stream, file, size, out)) == Z_OK && tarball_check_start(out, error))
        size = size < TAR_MAX_SIZE / 2 ? size * 2 : TAR_MAX_SIZE + 1;

    bool whole = tarball_check_end(&stream, file, status, error);
    inflateEnd(&stream);
    return whole && (tar_detect(text_str(out)) || tarball_check_start(out, error));
}

static uint64_t tarball_comment_number(const char *digits, size_t position)
{
    uint64_t number = 0;
    for (size_t i = 16 * position; i < 16 * (position + 1); i++)
        number = number << 4 | ((unsigned)(digits[i] - (digits[i] > '9' ? 'a' - 10 : '0')) & 15);
    return number;
}

bool tarball_inflate_head(Str file, Text *out)
{
    Str label = STR(TARBALL_COMMENT);
    if (file.size < TARBALL_COMMENT_START + label.size + TARBALL_COMMENT_DIGITS ||
        file.bytes[3] != TARBALL_HAS_COMMENT ||
        !str_starts_with(str_slice(file, TARBALL_COMMENT_START, file.size), label))
        return false;
    const char *digits = file.bytes + TARBALL_COMMENT_START + label.size;
    uint64_t size = tarball_comment_number(digits, 1);
    z_stream stream;
    if (tarball_comment_number(digits, 0) != file.size || size > TAR_MAX_SIZE ||
        !tarball_start(&stream, file, out))
        return false;
    bool filled = tarball_fill(&stream, file, (size_t)size, out) == Z_OK;
    inflateEnd(&stream);
    return filled && hash_bytes(out->bytes, out->size, 0) == tarball_comment_number(digits, 2);
}
