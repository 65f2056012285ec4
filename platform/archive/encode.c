/* The work of conduits that write: files become an archive, or the input a compressed stream. */
#include <stdlib.h>

#include "platform/archive/charset.h"
#include "platform/archive/conduit.h"
#include "platform/descriptor.h"
#include "platform/port.h"

/* The start of 1980, which is the earliest time that a zip file can have. */
enum { FIXED_TIME = 315532800 };
/* xz takes a few milliseconds for so much, and only then can the thread be stopped. */
enum { ENCODE_STEP = 16 << 10 };

typedef struct {
    Conduit *conduit;
    struct archive *archive;
    struct archive_entry *entry;
    struct archive_entry_linkresolver *links;
    char *buffer; /* of CONDUIT_PIECE bytes */
    Text path;
} ArchiveEncoder;

/* A warning is for a name that is not UTF-8, which is then stored as it is. */
static bool encode_check(ArchiveEncoder *encoder, la_ssize_t status)
{
    return status >= ARCHIVE_WARN ||
           conduit_refuse(encoder->conduit, libarchive.archive_error_string(encoder->archive));
}

/* Never fails, since libarchive might then not free its filters. The work stops at its next step instead. */
static la_ssize_t encode_on_write(struct archive *archive, void *context, const void *bytes, size_t size)
{
    (void)archive;
    Conduit *conduit = context;
    if (!conduit->outcome)
        conduit_push(conduit, (Str){bytes, size});
    return (la_ssize_t)size;
}

/* Where libarchive lacks a codec it would run a program for it, and says so with a warning. */
static int encode_add_filter(struct archive *archive, Codec codec)
{
    switch (codec) {
    case CODEC_GZIP: {
        int status = libarchive.archive_write_add_filter_gzip(archive);
        return status == ARCHIVE_OK ? libarchive.archive_write_set_options(archive, "gzip:!timestamp")
                                    : status;
    }
    case CODEC_XZ:
        return libarchive.archive_write_add_filter_xz(archive);
    case CODEC_ZSTD:
        return libarchive.archive_write_add_filter_zstd(archive);
    case CODEC_BZIP2:
        return libarchive.archive_write_add_filter_bzip2(archive);
    default:
        return ARCHIVE_OK;
    }
}

static bool encode_open(ArchiveEncoder *encoder, Conduit *conduit, int (*set_format)(struct archive *))
{
    struct archive *archive = libarchive.archive_write_new();
    *encoder = (ArchiveEncoder){.conduit = conduit,
                                .archive = archive,
                                .entry = libarchive.archive_entry_new(),
                                .links = libarchive.archive_entry_linkresolver_new(),
                                .buffer = malloc(CONDUIT_PIECE)};
    if (!archive || !encoder->entry || !encoder->links || !encoder->buffer ||
        set_format(archive) != ARCHIVE_OK)
        return conduit_fail(conduit, UV_ENOMEM);
    if (encode_add_filter(archive, conduit->codec) != ARCHIVE_OK)
        return conduit_fail(conduit, UV_ENOTSUP);
    libarchive.archive_write_set_options(archive, charset_options());
    libarchive.archive_write_set_bytes_in_last_block(archive, 1);
    libarchive.archive_entry_linkresolver_set_strategy(encoder->links, ARCHIVE_FORMAT_TAR);
    return encode_check(encoder,
                        libarchive.archive_write_open(archive, conduit, NULL, encode_on_write, NULL));
}

static void encode_close(ArchiveEncoder *encoder)
{
    if (encoder->archive) {
        /* Or closing a tar archive would first fill up an unfinished file, however large. */
        if (encoder->conduit->outcome && encoder->conduit->codec != CODEC_ZIP)
            libarchive.archive_write_fail(encoder->archive);
        encode_check(encoder, libarchive.archive_write_close(encoder->archive));
        libarchive.archive_write_free(encoder->archive);
    }
    if (encoder->entry)
        libarchive.archive_entry_free(encoder->entry);
    if (encoder->links)
        libarchive.archive_entry_linkresolver_free(encoder->links);
    free(encoder->buffer);
    text_free(&encoder->path);
}

static bool encode_data(ArchiveEncoder *encoder, Str bytes)
{
    for (size_t at = 0; at < bytes.size; at += ENCODE_STEP) {
        size_t size = bytes.size - at < ENCODE_STEP ? bytes.size - at : ENCODE_STEP;
        if (!encode_check(encoder, libarchive.archive_write_data(encoder->archive, bytes.bytes + at, size)) ||
            !conduit_is_wanted(encoder->conduit))
            return false;
    }
    return true;
}

static bool encode_content(ArchiveEncoder *encoder, uint64_t size)
{
    uv_stat_t info;
    uv_file file = descriptor_open(encoder->path.bytes, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0, &info);
    if (file < 0)
        return conduit_fail(encoder->conduit, file);
    uint64_t done = 0;
    ssize_t count;
    do {
        count = descriptor_read(file, encoder->buffer, CONDUIT_PIECE, (int64_t)done);
        done += count > 0 ? (uint64_t)count : 0;
    } while (count > 0 && done <= size && encode_data(encoder, (Str){encoder->buffer, (size_t)count}));
    descriptor_close(file);
    if (count < 0)
        return conduit_fail(encoder->conduit, (int)count);
    return done == size || conduit_refuse(encoder->conduit, "it changed while it was read");
}

static bool encode_describe_link(ArchiveEncoder *encoder)
{
    uv_fs_t request;
    int code = uv_fs_readlink(NULL, &request, encoder->path.bytes, NULL);
    if (code == 0 && !charset_set(encoder->entry, CHARSET_LINK, request.ptr))
        code = UV_ENOMEM;
    libarchive.archive_entry_set_mode(encoder->entry, AE_IFLNK | 0777);
    return descriptor_result(&request, code) == 0 || conduit_fail(encoder->conduit, code);
}

/* Makes the entry a hard link if the archive already has its file. */
static void encode_find_twin(ArchiveEncoder *encoder, const uv_stat_t *info)
{
    struct archive_entry *entry = encoder->entry, *unused;
    if (info->st_nlink < 2 || !info->st_ino || info->st_ino > INT64_MAX ||
        encoder->conduit->codec == CODEC_ZIP || !charset_can_link(entry))
        return;
    libarchive.archive_entry_set_dev(entry, (dev_t)info->st_dev);
    libarchive.archive_entry_set_ino64(entry, (la_int64_t)info->st_ino);
    libarchive.archive_entry_set_nlink(entry, (unsigned)info->st_nlink);
    libarchive.archive_entry_linkify(encoder->links, &entry, &unused);
    libarchive.archive_entry_set_dev(entry, 0);
    libarchive.archive_entry_set_ino64(entry, 0);
    libarchive.archive_entry_set_nlink(entry, 0);
}

static bool encode_describe(ArchiveEncoder *encoder, const uv_stat_t *info)
{
    struct archive_entry *entry = encoder->entry;
    unsigned mode = (unsigned)(info->st_mode & encoder->conduit->numbers[1].u);
    if (descriptor_is_link(info))
        return encode_describe_link(encoder);
    if (descriptor_is_folder(info)) {
        /* On Windows a folder has no bits that let anyone enter it. */
        libarchive.archive_entry_set_mode(entry, AE_IFDIR | mode | (mode & 0111 ? 0 : (mode & 0444) >> 2));
        return true;
    }
    if (!descriptor_is_regular(info))
        return conduit_refuse(encoder->conduit, "it is not a file, folder or link");
    libarchive.archive_entry_set_mode(entry, AE_IFREG | mode);
    libarchive.archive_entry_set_size(entry, (la_int64_t)info->st_size);
    encode_find_twin(encoder, info);
    return true;
}

static bool encode_entry(ArchiveEncoder *encoder, const char *folder, const char *name)
{
    Conduit *conduit = encoder->conduit;
    struct archive_entry *entry = libarchive.archive_entry_clear(encoder->entry);
    conduit_reach(conduit, name);
    text_clear(&encoder->path);
    text_format(&encoder->path, "%s/%s", folder, name);
    if (encoder->path.failed || !charset_set(entry, CHARSET_NAME, name))
        return conduit_fail(conduit, UV_ENOMEM);
    uv_stat_t info;
    PortTime modified;
    int code = port_stat(encoder->path.bytes, false, &info, &modified);
    if (code)
        return conduit_fail(conduit, code);
    /* A zip file has local times. Given none, it gets the start of 1980 in every zone. */
    if (conduit->numbers[0].i)
        libarchive.archive_entry_set_mtime(entry, (time_t)modified.seconds, 0);
    else if (conduit->codec != CODEC_ZIP)
        libarchive.archive_entry_set_mtime(entry, FIXED_TIME, 0);
    if (!encode_describe(encoder, &info))
        return false;
    la_int64_t size = libarchive.archive_entry_size(entry);
    return encode_check(encoder, libarchive.archive_write_header(encoder->archive, entry)) &&
           (!size || encode_content(encoder, (uint64_t)size)) && conduit_is_wanted(conduit);
}

static void encode_archive(Conduit *conduit)
{
    void *locale = charset_enter(true);
    ArchiveEncoder encoder;
    const char *folder = conduit->text.bytes, *end = folder + conduit->text.size;
    bool good = encode_open(&encoder, conduit,
                            conduit->codec == CODEC_ZIP ? libarchive.archive_write_set_format_zip
                                                        : libarchive.archive_write_set_format_pax_restricted);
    for (const char *name = folder + strlen(folder) + 1; good && name < end; name += strlen(name) + 1)
        good = encode_entry(&encoder, folder, name);
    encode_close(&encoder);
    charset_leave(locale);
}

/* open_packing(paths: string, codec: int, keep_times: bool, mode_mask: int) -> int: the paths are a folder
 * and then names in it, with NULs between */
static void encode_open_packing(Vm *vm, Slot *slots)
{
    conduit_open(vm, slots, encode_archive);
}

static void encode_stream(Conduit *conduit)
{
    ArchiveEncoder encoder;
    Str piece;
    if (encode_open(&encoder, conduit, libarchive.archive_write_set_format_raw)) {
        libarchive.archive_entry_set_mode(encoder.entry, AE_IFREG);
        if (encode_check(&encoder, libarchive.archive_write_header(encoder.archive, encoder.entry)))
            while (conduit_pull(conduit, &piece) && piece.size && encode_data(&encoder, piece)) {
            }
    }
    encode_close(&encoder);
}

/* open_compressing(unused: string, codec: int, unused: int, unused: int) -> int */
static void encode_open_compressing(Vm *vm, Slot *slots)
{
    conduit_open(vm, slots, encode_stream);
}

const Native encode_natives[] = {
    {"std.archive.open_packing", encode_open_packing},
    {"std.archive.open_compressing", encode_open_compressing},
    {0},
};
