/* Leaving out of an executable what its program does not reach: this chooses the small runtime, and writes
 * the shelf of platform/roots/shelf.h. */
#define ZLIB_CONST
#include <zlib.h>

#include "loader/unit/lazy.h"
#include "platform/roots/shelf.h"
#include "tools/pack/steps.h"

#define PACK_PLUGINS "std.plugin"

enum { PACK_GZIP_ONLY = 16, PACK_ELF_BYTE_ORDER = 5, PACK_ELF_BIG_ENDIAN = 2 };

static void pack_note_unit(Pack *pack, Str name, bool portable, Str system)
{
    PackStandard wanted = {variant_embedded(portable ? stdlib_units : platform_units, name, system),
                           pack_format_of(system), portable};
    for (uint32_t i = 0; i < pack->standard.count; i++)
        if (pack->standard.items[i].unit == wanted.unit && pack->standard.items[i].format == wanted.format)
            return;
    if (wanted.unit)
        (void)VECTOR_PUSH(&pack->arena, pack->standard, wanted);
}

void pack_note_standard(Pack *pack, Linker *linker)
{
    Str system = link_options(linker)->system;
    uint32_t count;
    Module *const *modules = link_pending(linker, &count);
    for (uint32_t i = 0; i < count; i++)
        if (modules[i]->embedded)
            pack_note_unit(pack, modules[i]->unit.name, modules[i]->portable, system);
    /* A plug-in may need any module. */
    for (int portable = 0; link_module(linker, STR(PACK_PLUGINS)) && portable < 2; portable++)
        for (const EmbeddedUnit *unit = portable ? stdlib_units : platform_units; unit->name; unit++)
            pack_note_unit(pack, str_from(unit->name), portable, system);
    OptionalUse uses[OPTIONAL_COUNT];
    optional_find_uses(linker, uses);
    if (uses[OPTIONAL_UTF8PROC].askers && pack_has_plain_regex(linker))
        uses[OPTIONAL_UTF8PROC].askers--;
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT; library++) {
        pack->may_use[library] |= uses[library].askers || uses[library].needed_by;
        pack->needs[library] |= uses[library].needed_by != NULL;
    }
}

Str pack_after(Str bytes, Str wanted)
{
    for (size_t at = 0; at + wanted.size <= bytes.size; at++)
        if (bytes.bytes[at] == wanted.bytes[0] && memcmp(bytes.bytes + at, wanted.bytes, wanted.size) == 0)
            return str_slice(bytes, at + wanted.size, bytes.size);
    return STR("");
}

bool pack_has_our_edition(Str file)
{
    return pack_after(file, (Str){shelf_edition, SHELF_EDITION_SIZE}).size != 0;
}

static bool pack_inflate(Str gzipped, Text *out)
{
    z_stream stream = {.next_in = (const Bytef *)gzipped.bytes, .avail_in = (uInt)gzipped.size};
    int status = inflateInit2(&stream, MAX_WBITS + PACK_GZIP_ONLY);
    while (status == Z_OK && out->size < PACK_LARGEST_RUNTIME) {
        Bytef piece[1 << 14];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
        text_append(out, piece, sizeof piece - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* The name of an optional library that the program may come to call, or `plug-ins`; NULL if there is none. */
static const char *pack_any_library(const Pack *pack)
{
    for (uint32_t i = 0; i < pack->standard.count; i++)
        if (strcmp(pack->standard.items[i].unit->name, PACK_PLUGINS) == 0)
            return "plug-ins";
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT; library++)
        if (pack->may_use[library])
            return optional_name(library);
    return NULL;
}

bool pack_shrink(Pack *pack, const char *name, Str *runtime)
{
    const char *library = pack_any_library(pack);
    Str shelf = shelf_find(*runtime);
    if (shelf.size) {
        runtime->size -= shelf.size;
        pack->shelves = shelf_is_ours(shelf) && !library;
        return pack->shelves ||
               pack_fail(pack, "%s holds only what its own program needs: give --runtime a langrun", name);
    }
    Str gzipped = pack_after(*runtime, STR(SHELF_RUNTIME_MARK));
    if (!gzipped.size || library || !pack_has_our_edition(*runtime)) {
        if (gzipped.size)
            text_format(&pack->report, "%10s  the whole runtime, %s%s\n", "",
                        library ? "for " : "as it is of another version of Lang", library ? library : "");
        return true;
    }
    Text small = {.allocator = pack->arena.allocator};
    pack->shelves = pack_inflate(gzipped, &small);
    *runtime = str_copy(&pack->arena, text_str(&small));
    text_free(&small);
    return pack->shelves || pack_fail(pack, "the runtime %s is damaged", name);
}

/* The runtime reads an index in place, so it must be in that runtime's byte order. */
static void pack_add_index(Pack *pack, Str unit, bool big_endian, Text *out)
{
    UnitIndex index = {0};
    unit_lazy_index(&pack->arena, unit, &index);
    for (uint32_t i = 0; i < index.count; i++)
        for (int shift = 0; shift < 32; shift += 8)
            text_byte(out, (uint8_t)(index.items[i] >> (big_endian ? 24 - shift : shift)));
}

void pack_add_shelf(Pack *pack, Text *out)
{
    PackedFormat format = packed_format(text_str(out));
    bool big_endian = format == PACKED_ELF && out->bytes[PACK_ELF_BYTE_ORDER] == PACK_ELF_BIG_ENDIAN;
    size_t start = out->size, count = 0;
    Text rows = {.allocator = pack->arena.allocator};
    for (uint32_t i = 0; i < pack->standard.count; i++) {
        const EmbeddedUnit *unit = pack->standard.items[i].unit;
        Str bytes = {(const char *)unit->bytes, unit->size};
        if (pack->standard.items[i].format != format)
            continue;
        count++;
        code_write_fixed64(&rows, !pack->standard.items[i].portable);
        code_write_fixed64(&rows, out->size - start);
        text_format(out, "%s%c%s%c", unit->name, 0, unit->platform, 0);
        pack_align(out);
        code_write_fixed64(&rows, out->size - start);
        pack_add_index(pack, bytes, big_endian, out);
        code_write_fixed64(&rows, out->size - start);
        code_write_fixed64(&rows, bytes.size);
        text_add(out, bytes);
    }
    pack_align(out);
    text_add(out, text_str(&rows));
    text_free(&rows);
    code_write_fixed64(out, count);
    code_write_fixed64(out, out->size + 8 + SHELF_EDITION_SIZE - start);
    text_append(out, shelf_edition, SHELF_EDITION_SIZE);
    text_format(&pack->report, "%10zu  std (%zu unit%s)\n", out->size - start, count, count == 1 ? "" : "s");
}
