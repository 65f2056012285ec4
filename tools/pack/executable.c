/* Attaching a program's archive to a runtime, in the layout of platform/roots/packed.h. */
#include "platform/roots/shelf.h"
#include "tools/pack/steps.h"

/* Where the byte after PACKED_MARK is; 0 unless there is exactly one. */
static size_t pack_find_mark(Str runtime)
{
    /* With a NUL after it, this very string would make `lang` pass for a runtime. */
    Str mark = {PACKED_MARK "?", sizeof PACKED_MARK - 1};
    size_t found = 0;
    for (size_t at = 0; at + mark.size < runtime.size; at++) {
        if (runtime.bytes[at] != mark.bytes[0] || memcmp(runtime.bytes + at, mark.bytes, mark.size) != 0 ||
            (uint8_t)runtime.bytes[at + mark.size] > 1)
            continue;
        if (found)
            return 0;
        found = at + mark.size;
    }
    return found;
}

/* Tells a runtime that it is packed, and with what. `size` bytes of it lie from `mark` on. */
static void pack_mark(char *mark, size_t size, uint64_t tie)
{
    Str label = STR(PACKED_TIE_LABEL);
    *mark++ = 1;
    if (size > label.size + PACKED_TIE_SIZE && memcmp(mark, label.bytes, label.size) == 0)
        for (size_t i = 0; i < PACKED_TIE_SIZE; i++)
            mark[label.size + i] = (char)(tie >> 8 * i);
}

static bool pack_suits(const Pack *pack, PackedFormat format)
{
    for (uint32_t i = 0; i < pack->systems.count; i++)
        if (format == pack_format_of(pack->systems.items[i]))
            return true;
    return false;
}

bool pack_attach(Pack *pack, const char *name, Str runtime, Text *out)
{
    /* An executable that is packed or signed already can serve as a runtime again. */
    Packed earlier;
    runtime =
        packed_find(runtime, &earlier) ? packed_unsigned(runtime) : str_slice(runtime, 0, earlier.start);
    PackedFormat format = packed_format(runtime);
    size_t mark = format == PACKED_NONE ? 0 : pack_find_mark(runtime);
    if (mark && pack->keeps_runtime) {
        Str shelf = shelf_find(runtime);
        pack->shelves = shelf.size && shelf_is_ours(shelf);
        runtime.size -= pack->shelves ? shelf.size : 0;
    } else if (mark && pack->options.form == PACK_EXECUTABLE) {
        if (!pack_shrink(pack, name, &runtime))
            return false;
        mark = pack_find_mark(runtime);
    }
    if (!mark)
        return pack_fail(pack, "%s is not a runtime: give --runtime the langrun of the system to pack for",
                         name);
    if (!pack_suits(pack, format))
        return pack_fail(pack,
                         "%s is for a system that %s has no variants for; `langrun --check --platform` shows "
                         "which are missing",
                         name, pack->options.program);

    text_add(out, runtime);
    size_t certificate = packed_certificate_entry(runtime);
    if (certificate)
        memset(out->bytes + certificate, 0, 8);
    pack_align(out);
    text_format(&pack->report, "%10zu  the runtime\n", out->size);
    if (pack->shelves)
        pack_add_shelf(pack, out);

    text_add(out, text_str(&pack->archive));
    text_add(out, text_str(&pack->checksums));
    size_t trailer = out->size;
    code_write_fixed64(out, pack->head_size);
    code_write_fixed64(out, pack->archive.size - pack->head_size);
    code_write_fixed64(out, pack->checksums.size / 8);
    uint64_t checksum = packed_checksum((Str){pack->archive.bytes, pack->head_size}, out->bytes + trailer);
    code_write_fixed64(out, checksum);
    text_add(out, STR(PACKED_MAGIC));

    /* macOS kills a program if a byte that its signature covers has changed. */
    if (format != PACKED_MACH_O)
        pack_mark(out->bytes + mark, runtime.size - mark, packed_tie(checksum, text_str(&pack->checksums)));
    return true;
}
