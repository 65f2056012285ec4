/* Writing a program's tar archive, and gzipping it. Nothing in either depends on when, where or by whom. */
#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/hash.h"
#include "loader/roots/tar.h"
#include "platform/roots/tarball.h"
#include "tools/pack/steps.h"

enum {
    PACK_END_SIZE = 2 * TAR_BLOCK,
    PACK_SMALL_ASSETS =
        16 << 10,           /* reading this many bytes at every start costs less than putting them off */
    PACK_GZIP_WRAPPER = 16, /* added to zlib's window bits */
    PACK_GZIP_MEMORY = 8,
    PACK_GZIP_ANY_SYSTEM = 255,
};

static void pack_add_blocks(Text *archive, Str name, char type, unsigned mode, Str content)
{
    char header[TAR_BLOCK] = {0};
    memcpy(header + TAR_NAME, name.bytes, name.size < TAR_NAME_SIZE ? name.size : TAR_NAME_SIZE);
    snprintf(header + TAR_MODE, 8, "%07o", mode);
    snprintf(header + TAR_USER, 8, "%07o", 0);
    snprintf(header + TAR_GROUP, 8, "%07o", 0);
    snprintf(header + TAR_SIZE, 12, "%011" PRIo32, (uint32_t)content.size);
    snprintf(header + TAR_TIME, 12, "%011o", 0);
    header[TAR_TYPE] = type;
    memcpy(header + TAR_MAGIC, "ustar\00000", sizeof "ustar\00000");
    snprintf(header + TAR_CHECKSUM, 7, "%06" PRIo32, tar_checksum(header) & 0777777);
    header[TAR_CHECKSUM + 7] = ' ';
    text_append(archive, header, sizeof header);
    text_add(archive, content);
    while (archive->size % TAR_BLOCK)
        text_byte(archive, 0);
}

static bool pack_fits_header(Str name)
{
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)name.bytes[i] > '~')
            return false;
    return name.size <= TAR_NAME_SIZE;
}

/* A record of pax starts with its length, which counts its own digits. */
static Str pack_path_record(Arena *arena, Str name)
{
    Str record = {0};
    size_t length;
    do {
        length = record.size;
        record = str_format(arena, "%zu path=%.*s\n", length, STR_ARG(name));
    } while (record.size != length);
    return record;
}

static bool pack_add_file(Pack *pack, Str name, unsigned mode, Str content)
{
    if (!pack_fits_header(name))
        pack_add_blocks(&pack->archive, STR("PaxHeader"), 'x', 0644, pack_path_record(&pack->arena, name));
    if ((uint64_t)pack->archive.size + content.size > TAR_MAX_SIZE - 2 * TAR_BLOCK - PACK_END_SIZE)
        return pack_fail(pack, "with %.*s the archive passes the limit of %d MiB", STR_ARG(name),
                         TAR_MAX_SIZE >> 20);
    pack_add_blocks(&pack->archive, name, '0', mode, content);
    return true;
}

static void pack_report(Pack *pack, size_t size, Str what)
{
    text_format(&pack->report, "%10zu  %.*s\n", size, STR_ARG(what));
}

static bool pack_add_units(Pack *pack)
{
    Text path = {.allocator = pack->arena.allocator};
    bool added = true;
    for (uint32_t i = 0; added && i < pack->units.count; i++) {
        const RootUnit *unit = &pack->units.items[i];
        text_clear(&path);
        root_unit_path(unit->module, unit->platform, &path);
        pack_report(pack, unit->bytes.size, text_str(&path));
        added = pack_add_file(pack, text_str(&path), 0644, unit->bytes);
    }
    text_free(&path);
    return added;
}

/* Adds ROOT_NATIVE or ROOT_ASSETS. Assets may be thousands, so the report only counts them. */
static bool pack_add_folder(Pack *pack, Str folder)
{
    bool assets = str_equal(folder, STR(ROOT_ASSETS));
    Root *root = pack_root(pack);
    RootPaths paths = {0};
    if (!pack_list_files(pack, folder, &paths))
        return false;
    size_t total = 0;
    for (uint32_t i = 0; i < paths.count; i++) {
        if (memchr(paths.items[i].bytes, '\\', paths.items[i].size))
            return pack_fail(pack,
                             "%.*s%.*s has a backslash in its name, which Windows takes for a separator",
                             STR_ARG(root->prefix), STR_ARG(paths.items[i]));
        Str content;
        RootStatus status = root->read(root, paths.items[i], false, &content, &pack->error);
        if (status == ROOT_ABSENT)
            return pack_fail(pack, "%.*s%.*s has gone", STR_ARG(root->prefix), STR_ARG(paths.items[i]));
        if (status == ROOT_FAILED || !pack_add_file(pack, paths.items[i], assets ? 0644 : 0755, content))
            return false;
        total += content.size;
        if (assets)
            pack_add_number(&pack->checksums, hash_bytes(content.bytes, content.size, 0));
        else
            pack_report(pack, content.size, paths.items[i]);
    }
    if (assets && paths.count)
        pack_report(pack, total,
                    str_format(&pack->arena, ROOT_ASSETS " (%" PRIu32 " file%s)", paths.count,
                               paths.count == 1 ? "" : "s"));
    return true;
}

bool pack_make_archive(Pack *pack)
{
    Str entry = pack_root(pack)->entry, manifest = str_format(&pack->arena, "main %.*s\n", STR_ARG(entry));
    if (str_starts_with(entry, STR(" ")) || str_ends_with(entry, STR(" ")))
        return pack_fail(pack,
                         "the module's name `%.*s` starts or ends with a space, which a manifest cannot hold",
                         STR_ARG(entry));
    if (!pack_add_file(pack, STR(ROOT_MANIFEST), 0644, manifest) || !pack_add_units(pack))
        return false;
    /* A static executable could not load them. */
    if (pack->options.form != PACK_STATIC && !pack_add_folder(pack, STR(ROOT_NATIVE)))
        return false;
    pack->head_size = pack->archive.size;
    if (!pack_add_folder(pack, STR(ROOT_ASSETS)))
        return false;
    static const char end[PACK_END_SIZE];
    text_append(&pack->archive, end, sizeof end);
    if (pack->archive.size - pack->head_size <= PACK_SMALL_ASSETS) {
        pack->head_size = pack->archive.size;
        text_clear(&pack->checksums);
    } else {
        /* No reader checks this one. It makes packed_tie depend on the assets' names too. */
        Str rest = str_slice(text_str(&pack->archive), pack->head_size, pack->archive.size);
        pack_add_number(&pack->checksums, hash_bytes(rest.bytes, rest.size, 0));
    }
    return true;
}

static Str pack_comment(Pack *pack, uint64_t file_size)
{
    return str_format(&pack->arena, TARBALL_COMMENT "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, file_size,
                      (uint64_t)pack->head_size, hash_bytes(pack->archive.bytes, pack->head_size, 0));
}

bool pack_compress(Pack *pack, Text *out)
{
    z_stream stream = {.next_in = (const Bytef *)pack->archive.bytes, .avail_in = (uInt)pack->archive.size};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + PACK_GZIP_WRAPPER,
                              PACK_GZIP_MEMORY, Z_DEFAULT_STRATEGY);
    if (status != Z_OK)
        return pack_fail(pack, "zlib cannot start: %s", zError(status));
    /* zlib's own header would name the system that it was built for. */
    gz_header header = {.os = PACK_GZIP_ANY_SYSTEM};
    if (pack->head_size < pack->archive.size)
        header.comment = (Bytef *)pack_comment(pack, 0).bytes;
    status = deflateSetHeader(&stream, &header);
    while (status == Z_OK) {
        Bytef piece[16 << 10];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = deflate(&stream, Z_FINISH);
        text_append(out, piece, sizeof piece - stream.avail_out);
    }
    deflateEnd(&stream);
    if (status != Z_STREAM_END)
        return pack_fail(pack, "zlib cannot compress: %s", zError(status));
    if (header.comment) {
        Str comment = pack_comment(pack, out->size);
        memcpy(out->bytes + TARBALL_COMMENT_START, comment.bytes, comment.size);
    }
    return true;
}
