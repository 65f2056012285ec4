/* The name of the file that `lang pack` writes, by which systems and people tell what it is. */
#include "platform/roots/packed.h"
#include "tools/pack/steps.h"

/* Whether a name ends with one of `endings`, which are in lower case and ended by NULL, in any case. */
static bool pack_has_ending(Str name, const char *const *endings)
{
    for (; *endings; endings++) {
        size_t size = strlen(*endings), same = 0;
        for (; size <= name.size && same < size; same++) {
            char byte = name.bytes[name.size - size + same];
            if ((byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) != (*endings)[same])
                break;
        }
        if (same == size)
            return true;
    }
    return false;
}

/* What is misleading about the name; NULL if nothing is. */
static const char *pack_judge_name(Str name, PackedFormat format)
{
    static const char *const windows[] = {".exe", NULL},
                             *const tarballs[] = {".tar", ".tar.gz", ".tgz", NULL},
                             *const other_archives[] = {".zip", ".xz", ".bz2", ".zst", ".7z", NULL};
    bool for_windows = pack_has_ending(name, windows);
    switch (format) {
    case PACKED_NONE:
        return for_windows                             ? "is a tarball, not an executable; --exe makes one"
               : pack_has_ending(name, other_archives) ? "is a gzipped tarball; end its name with .tar.gz"
                                                       : NULL;
    case PACKED_PE:
        return for_windows ? NULL : "is for Windows, which will not start it unless its name ends with .exe";
    default:
        if (for_windows)
            return "will not run on Windows; for one that does, give --exe with --target windows-x86_64, "
                   "or with --runtime langrun.exe";
        return pack_has_ending(name, tarballs) || pack_has_ending(name, other_archives)
                   ? "is an executable, not an archive; leave out --exe or --static for a tarball"
                   : NULL;
    }
}

void pack_name_output(Pack *pack)
{
    const char **output = &pack->options.output;
    FileKind kind = file_kind(*output);
    if (kind == FILE_OTHER) /* a device or pipe */
        return;
    PackedFormat format = packed_format(text_str(&pack->runtime));
    const char *name = *output + file_name_start(str_from(*output));
    /* As C compilers do. */
    if (format == PACKED_PE && *name && !strchr(name, '.'))
        *output = str_format(&pack->arena, "%s.exe", *output).bytes;
    const char *warning = pack_judge_name(str_from(*output), format);
    if (warning)
        text_format(&pack->warnings, PACK_COMMAND ": warning: %s %s\n", *output, warning);
}
