/* Writing a program's tar archive, and gzipping it. Nothing in either depends on when, where or by whom. */
#include <inttypes.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/hash.h"
#include "loader/roots/tar.h"
#include "loader/unit/file.h"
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
    if (pack->head_size)
        code_write_fixed64(&pack->checksums, hash_bytes(content.bytes, content.size, 0));
    return true;
}

static void pack_report(Pack *pack, size_t size, Str what)
{
    text_format(&pack->report, "%10zu  %.*s\n", size, STR_ARG(what));
}

/* A root's place in the archive: the program's own, or a package's folder. */
typedef struct {
    Root *root;
    Str folder;
    const Scope *package; /* NULL for the program */
    RootUnits units;
    size_t size; /* of the files that have been added */
} PackPlace;

static bool pack_add_at(Pack *pack, PackPlace *place, Str path, unsigned mode, Str content)
{
    place->size += content.size;
    Str name = str_format(&pack->arena, "%.*s%.*s", STR_ARG(place->folder), STR_ARG(path));
    return pack_add_file(pack, name, mode, content);
}

static Str pack_unit_path(Pack *pack, const RootUnit *unit)
{
    Text path = {.allocator = pack->arena.allocator};
    root_unit_path(unit->module, unit->platform, &path);
    Str copy = str_copy(&pack->arena, text_str(&path));
    text_free(&path);
    return copy;
}

static Str pack_source_path(Pack *pack, const RootUnit *unit)
{
    Str path = pack_unit_path(pack, unit);
    return str_format(&pack->arena, "%.*s.src", (int)(path.size - STR(".bc").size), path.bytes);
}

/* Whether a unit comes from a program that has been packed before. A package's tarball has sources. */
static bool pack_was_shipped(Pack *pack, Root *root, const RootUnit *file)
{
    Text ignored = {.allocator = pack->arena.allocator};
    bool shipped = !root->on_disk && str_starts_with(file->origin, root->prefix) &&
                   root->read(root, pack_source_path(pack, file), false, &(Str){0}, &ignored) == ROOT_ABSENT;
    text_free(&ignored);
    return shipped;
}

/* Gives a unit's bytes as they are to be packed: without what only a debugger reads, unless that is wanted.
 * One that was `reached` has been verified already. */
static bool pack_strip(Pack *pack, Root *root, const RootUnit *file, bool reached, Str *bytes)
{
    Unit unit;
    if (!(reached ? unit_read(&pack->arena, file->bytes, true, &unit, &pack->error)
                  : pack_read_unit(pack, file, &unit)))
        return false;
    *bytes = file->bytes;
    if (!unit.marks.size || pack->options.debug || pack->options.package ||
        pack_was_shipped(pack, root, file))
        return true;
    Text stripped = {.allocator = pack->arena.allocator};
    unit.marks = (Str){0};
    unit_write(&pack->arena, &unit, &stripped);
    *bytes = str_copy(&pack->arena, text_str(&stripped));
    text_free(&stripped);
    return true;
}

/* Adds those that the program reaches, or the others. */
static bool pack_add_units(Pack *pack, PackPlace *place, bool reached)
{
    for (uint32_t i = 0; i < place->units.count; i++) {
        const RootUnit *unit = &place->units.items[i];
        if (reached != (!place->package || pack_reaches(pack, place->package, unit->module)))
            continue;
        Str path = pack_unit_path(pack, unit), bytes;
        if (!pack_strip(pack, place->root, unit, reached, &bytes) ||
            !pack_add_at(pack, place, path, 0644, bytes))
            return false;
        if (!place->package)
            pack_report(pack, bytes.size, path);
    }
    return true;
}

static bool pack_add_sources(Pack *pack, PackPlace *place)
{
    size_t before = place->size;
    for (uint32_t i = 0; i < place->units.count; i++) {
        const BuildVariant *variant = table_get(&pack->sources, place->units.items[i].origin);
        Str path = pack_source_path(pack, &place->units.items[i]);
        if (variant && !pack_add_at(pack, place, path, 0644, variant->source))
            return false;
    }
    pack_report(pack, place->size - before, STR("their sources"));
    return true;
}

/* Adds ROOT_NATIVE or ROOT_ASSETS. Assets may be thousands, so the report only counts them. */
static bool pack_add_folder(Pack *pack, PackPlace *place, Str folder)
{
    bool assets = str_equal(folder, STR(ROOT_ASSETS));
    Root *root = place->root;
    RootPaths paths = {0};
    /* A static executable could not load its C libraries. */
    if ((assets || pack->options.form != PACK_STATIC) && !pack_list_files(pack, root, folder, &paths))
        return false;
    size_t before = place->size;
    for (uint32_t i = 0; i < paths.count; i++) {
        if (memchr(paths.items[i].bytes, '\\', paths.items[i].size))
            return pack_fail(pack,
                             "%.*s%.*s has a backslash in its name, which Windows takes for a separator",
                             STR_ARG(root->prefix), STR_ARG(paths.items[i]));
        Str content;
        RootStatus status = root->read(root, paths.items[i], false, &content, &pack->error);
        if (status == ROOT_ABSENT)
            return pack_fail(pack, "%.*s%.*s has gone", STR_ARG(root->prefix), STR_ARG(paths.items[i]));
        if (status == ROOT_FAILED || !pack_add_at(pack, place, paths.items[i], assets ? 0644 : 0755, content))
            return false;
        if (!assets && !place->package)
            pack_report(pack, content.size, paths.items[i]);
    }
    if (assets && paths.count && !place->package)
        pack_report(pack, place->size - before,
                    str_format(&pack->arena, ROOT_ASSETS " (%" PRIu32 " file%s)", paths.count,
                               paths.count == 1 ? "" : "s"));
    return true;
}

/* Adds what linking reads of a root. */
static bool pack_add_start(Pack *pack, PackPlace *place, const Manifest *manifest)
{
    Text text = {.allocator = pack->arena.allocator};
    manifest_write(manifest, &text);
    bool added = pack_add_at(pack, place, STR(ROOT_MANIFEST), 0644, text_str(&text));
    text_free(&text);
    return added && pack_add_units(pack, place, true) && pack_add_folder(pack, place, STR(ROOT_NATIVE));
}

static Manifest pack_manifest(const Pack *pack)
{
    const Plan *plan = pack->build.options.plan;
    Manifest manifest = plan ? plan->items[0] : pack_root(pack)->manifest;
    if (!pack->options.package)
        manifest.main = pack_root(pack)->entry;
    manifest.needs.items = pack->build.packages.program.needs.items;
    manifest.needs.count = pack->build.packages.program.needs.count;
    return manifest;
}

typedef VECTOR(PackPlace) PackPlaces;

static int pack_compare_places(const void *a, const void *b)
{
    return str_compare(((const PackPlace *)a)->folder, ((const PackPlace *)b)->folder);
}

/* A package is shipped whole, since a later version of another may use more of it. */
static bool pack_place_packages(Pack *pack, PackPlaces *places)
{
    const Packages *packages = &pack->build.packages;
    for (uint32_t i = 0; i < packages->scopes.count && !pack->options.package; i++) {
        const Scope *scope = packages->scopes.items[i];
        if (!scope->root || pack_is_external(pack, scope->name))
            continue;
        PackPlace place = {
            .root = scope->root, .folder = root_package_folder(&pack->arena, scope), .package = scope};
        if (!root_units(place.root, &place.units, &pack->error))
            return false;
        (void)VECTOR_PUSH(&pack->arena, *places, place);
    }
    if (places->count)
        qsort(places->items, places->count, sizeof(PackPlace), pack_compare_places);
    return true;
}

static bool pack_add_late(Pack *pack, PackPlace *place)
{
    const Manifest *manifest = &place->root->manifest;
    if (!(pack_reaches(pack, place->package, STR("")) || pack_add_start(pack, place, manifest)) ||
        !pack_add_units(pack, place, false) || !pack_add_folder(pack, place, STR(ROOT_ASSETS)))
        return false;
    pack_report(pack, place->size,
                str_format(&pack->arena, "%s (%s " VERSION_FORMAT ")", place->folder.bytes,
                           manifest->package.bytes, VERSION_ARG(manifest->version)));
    return true;
}

/* The order is the one that archive_may_be_late counts on. */
static bool pack_add_everything(Pack *pack)
{
    PackPlace own = {.root = pack_root(pack), .units = pack->units};
    Manifest manifest = pack_manifest(pack);
    PackPlaces places = {0};
    bool added = pack_place_packages(pack, &places) && pack_add_start(pack, &own, &manifest);
    for (uint32_t i = 0; added && i < places.count; i++)
        added = !pack_reaches(pack, places.items[i].package, STR("")) ||
                pack_add_start(pack, &places.items[i], &places.items[i].root->manifest);
    pack->head_size = pack->archive.size;
    added = added && (!pack->options.package || pack_add_sources(pack, &own)) &&
            pack_add_folder(pack, &own, STR(ROOT_ASSETS));
    for (uint32_t i = 0; added && i < places.count; i++)
        added = pack_add_late(pack, &places.items[i]);
    return added;
}

bool pack_make_archive(Pack *pack)
{
    Str entry = pack_root(pack)->entry;
    if (str_starts_with(entry, STR(" ")) || str_ends_with(entry, STR(" ")))
        return pack_fail(pack,
                         "the module's name `%.*s` starts or ends with a space, which a manifest cannot hold",
                         STR_ARG(entry));
    if (!pack_add_everything(pack))
        return false;
    static const char end[PACK_END_SIZE];
    text_append(&pack->archive, end, sizeof end);
    if (pack->archive.size - pack->head_size <= PACK_SMALL_ASSETS) {
        pack->head_size = pack->archive.size;
        text_clear(&pack->checksums);
    } else {
        /* No reader checks this one. It makes packed_tie depend on the assets' names too. */
        Str rest = str_slice(text_str(&pack->archive), pack->head_size, pack->archive.size);
        code_write_fixed64(&pack->checksums, hash_bytes(rest.bytes, rest.size, 0));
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
