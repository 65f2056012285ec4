/* The work of conduits that read: an archive becomes notes and data, and a compressed stream just data. */
#include <stdlib.h>

#include "platform/archive/charset.h"
#include "platform/archive/expand.h"
#include "platform/descriptor.h"
#include "platform/file.h"

enum { TAR_BLOCK = 512 };
/* How much of a tar archive may be other than the content of files, in all and for each entry. Lang sees only
 * the content, so without this there would be no end to the work that a small archive can ask for. */
enum { SPARE_BYTES = 16 << 20, SPARE_BYTES_EACH = 16 << 10 };

typedef struct {
    Conduit *conduit;
    struct archive *archive;
    char *buffer; /* of CONDUIT_PIECE bytes, to read a zip file into */
    Text name, target;

    /* A tar archive's. */
    Expander expander;
    int64_t spare;

    /* A zip file's. */
    uv_file file;
    int64_t offset, size;
} ArchiveDecoder;

static bool decode_refuse(ArchiveDecoder *decoder)
{
    return conduit_refuse(decoder->conduit, libarchive.archive_error_string(decoder->archive));
}

static la_ssize_t decode_on_read_tar(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    ArchiveDecoder *decoder = context;
    Str piece;
    if (decoder->spare < 0)
        conduit_refuse(decoder->conduit, "it has far more headers or padding than content");
    if (decoder->conduit->outcome || !expand_next(&decoder->expander, &piece))
        return ARCHIVE_FATAL;
    decoder->spare -= (int64_t)piece.size;
    *bytes = piece.bytes;
    return (la_ssize_t)piece.size;
}

static la_ssize_t decode_on_read_zip(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    ArchiveDecoder *decoder = context;
    ssize_t count = descriptor_read(decoder->file, decoder->buffer, CONDUIT_PIECE, decoder->offset);
    if (count < 0)
        conduit_fail(decoder->conduit, (int)count);
    if (!conduit_is_wanted(decoder->conduit))
        return ARCHIVE_FATAL;
    decoder->offset += count;
    *bytes = decoder->buffer;
    return count;
}

static la_int64_t decode_on_seek_zip(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    ArchiveDecoder *decoder = context;
    int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? decoder->offset : decoder->size;
    if (offset < -base || offset > decoder->size - base)
        return ARCHIVE_FATAL;
    return decoder->offset = base + offset;
}

/* For the holes of a sparse file. */
static bool decode_push_zeros(Conduit *conduit, int64_t count)
{
    static const char zeros[TAR_BLOCK];
    for (; count > 0; count -= TAR_BLOCK)
        if (!conduit_push(conduit, (Str){zeros, count < TAR_BLOCK ? (size_t)count : TAR_BLOCK}))
            return false;
    return true;
}

/* Passes on exactly `size` bytes, or fails. So Lang need only hold that to its limit. */
static bool decode_content(ArchiveDecoder *decoder, int64_t size)
{
    Conduit *conduit = decoder->conduit;
    for (int64_t done = 0;;) {
        const void *bytes = NULL;
        size_t count = 0;
        la_int64_t offset = done;
        int status = libarchive.archive_read_data_block(decoder->archive, &bytes, &count, &offset);
        if (status == ARCHIVE_EOF && (done == size || conduit->codec != CODEC_ZIP))
            return decode_push_zeros(conduit, size - done) &&
                   conduit_note(conduit, &(EntryNote){.kind = NOTE_END});
        if (status != ARCHIVE_OK)
            return decode_refuse(decoder);
        if (!count)
            continue;
        if (offset < done || offset > size || (int64_t)count > size - offset)
            return conduit_refuse(conduit, "the content is not of the stated size");
        if (!decode_push_zeros(conduit, offset - done) || !conduit_push(conduit, (Str){bytes, count}))
            return false;
        done = offset + (int64_t)count;
        decoder->spare += (int64_t)count;
    }
}

static NoteKind decode_kind(ArchiveDecoder *decoder, struct archive_entry *entry)
{
    if (charset_get(entry, CHARSET_HARD_LINK, &decoder->target))
        return NOTE_HARD_LINK;
    switch (libarchive.archive_entry_filetype(entry)) {
    case AE_IFREG:
        return NOTE_FILE;
    case AE_IFDIR:
        return NOTE_FOLDER;
    case AE_IFLNK:
        charset_get(entry, CHARSET_LINK, &decoder->target);
        return NOTE_LINK;
    default:
        return NOTE_OTHER;
    }
}

static bool decode_entry(ArchiveDecoder *decoder, struct archive_entry *entry)
{
    Conduit *conduit = decoder->conduit;
    if (!charset_get(entry, CHARSET_NAME, &decoder->name))
        return conduit_refuse(conduit, "the name of an entry cannot be read as UTF-8");
    EntryNote note = {.kind = decode_kind(decoder, entry),
                      .name = text_str(&decoder->name).bytes,
                      .mode = (int)libarchive.archive_entry_perm(entry) & 07777,
                      .seconds = libarchive.archive_entry_mtime(entry),
                      .nanoseconds = libarchive.archive_entry_mtime_nsec(entry)};
    note.target = text_str(&decoder->target).bytes;
    note.size = note.kind == NOTE_FILE ? libarchive.archive_entry_size(entry) : 0;
    conduit_reach(conduit, note.name);
    if (libarchive.archive_entry_is_encrypted(entry))
        return conduit_refuse(conduit, "it is encrypted");
    if (note.size < 0)
        return conduit_refuse(conduit, "the size is negative");
    decoder->spare += SPARE_BYTES_EACH;
    if (!conduit_note(conduit, &note) || (note.kind == NOTE_FILE && !decode_content(decoder, note.size)))
        return false;
    conduit_reach(conduit, "");
    return true;
}

/* Any warning but that of charset_enter tells of damage. */
static bool decode_is_sound(ArchiveDecoder *decoder, int status)
{
    const char *warning = status == ARCHIVE_WARN ? libarchive.archive_error_string(decoder->archive) : NULL;
    return status == ARCHIVE_OK || (warning && strstr(warning, "to current locale"));
}

static bool decode_entries(ArchiveDecoder *decoder)
{
    while (true) {
        struct archive_entry *entry;
        int status = libarchive.archive_read_next_header(decoder->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (!decode_is_sound(decoder, status))
            return decode_refuse(decoder);
        if (!decode_entry(decoder, entry))
            return false;
    }
}

static void decode_tar(ArchiveDecoder *decoder)
{
    Conduit *conduit = decoder->conduit;
    struct archive *archive = decoder->archive;
    decoder->spare = SPARE_BYTES;
    libarchive.archive_read_support_format_tar(archive);
    libarchive.archive_read_set_options(archive, charset_options());
    if (!expand_open(&decoder->expander, conduit))
        return;
    if (libarchive.archive_read_open(archive, decoder, NULL, decode_on_read_tar, NULL) != ARCHIVE_OK) {
        decode_refuse(decoder);
        return;
    }
    if (!decode_entries(decoder))
        return;
    /* Without compression, only the blocks of zeros tell the end from a cut between two entries. */
    int64_t ending =
        libarchive.archive_filter_bytes(archive, 0) - libarchive.archive_read_header_position(archive);
    if (conduit->codec == CODEC_NONE && ending < TAR_BLOCK)
        conduit_refuse(conduit, "truncated tar archive");
    /* The checksum of the compression comes last. */
    const void *rest;
    while (decode_on_read_tar(archive, decoder, &rest) > 0) {
    }
}

/* Only the index at the end of a zip file has the modes, and says which entries are links. */
static void decode_zip(ArchiveDecoder *decoder)
{
    Conduit *conduit = decoder->conduit;
    struct archive *archive = decoder->archive;
    uv_stat_t info;
    decoder->file = descriptor_open(conduit->text.bytes, UV_FS_O_RDONLY, 0, &info);
    if (conduit->numbers[0].i)
        file_remove(conduit->text.bytes);
    decoder->buffer = malloc(CONDUIT_PIECE);
    if (decoder->file < 0 || !decoder->buffer) {
        conduit_fail(conduit, decoder->file < 0 ? decoder->file : UV_ENOMEM);
        return;
    }
    decoder->size = (int64_t)info.st_size;
    libarchive.archive_read_support_format_zip_seekable(archive);
    libarchive.archive_read_set_options(archive, charset_options());
    libarchive.archive_read_set_seek_callback(archive, decode_on_seek_zip);
    if (libarchive.archive_read_open(archive, decoder, NULL, decode_on_read_zip, NULL) == ARCHIVE_OK)
        decode_entries(decoder);
    else
        conduit_refuse(conduit, "truncated zip file");
}

static void decode_archive(Conduit *conduit)
{
    void *locale = charset_enter(conduit->codec == CODEC_ZIP);
    ArchiveDecoder decoder = {.conduit = conduit, .archive = libarchive.archive_read_new(), .file = -1};
    if (!decoder.archive)
        conduit_fail(conduit, UV_ENOMEM);
    else if (conduit->codec == CODEC_ZIP)
        decode_zip(&decoder);
    else
        decode_tar(&decoder);
    if (decoder.archive)
        libarchive.archive_read_free(decoder.archive);
    if (decoder.file >= 0)
        descriptor_close(decoder.file);
    expand_close(&decoder.expander);
    free(decoder.buffer);
    text_free(&decoder.name);
    text_free(&decoder.target);
    charset_leave(locale);
}

/* open_reading(path: string, codec: int, temporary: bool, unused: int) -> int: a tar archive is fed. A zip
 * file is read from the path, which is removed at once if it is temporary. */
static void decode_open_reading(Vm *vm, Slot *slots)
{
    conduit_open(vm, slots, decode_archive);
}

static void decode_stream(Conduit *conduit)
{
    Expander expander;
    Str piece;
    if (expand_open(&expander, conduit))
        while (expand_next(&expander, &piece) && piece.size && conduit_push(conduit, piece)) {
        }
    expand_close(&expander);
}

/* open_expanding(unused: string, codec: int, unused: int, unused: int) -> int */
static void decode_open_expanding(Vm *vm, Slot *slots)
{
    conduit_open(vm, slots, decode_stream);
}

const Native decode_natives[] = {
    {"std.archive.open_reading", decode_open_reading},
    {"std.archive.open_expanding", decode_open_expanding},
    {0},
};
