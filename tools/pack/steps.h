/* The steps of `lang pack`, and what they hand to each other. Their allocator never fails, and one that
 * returns false has appended the cause to Pack.error. */
#ifndef TOOLS_PACK_STEPS_H
#define TOOLS_PACK_STEPS_H

#include "loader/link/optional.h"
#include "loader/unit/code.h"
#include "platform/roots/packed.h"
#include "platform/roots/roots.h"
#include "tools/plans.h"

#define PACK_COMMAND "lang pack"

enum { PACK_LARGEST_RUNTIME = 1 << 30 };

typedef VECTOR(const char *) PackWords;

typedef enum { PACK_TARBALL, PACK_EXECUTABLE, PACK_STATIC } PackForm;

typedef struct {
    PackForm form;
    const char *program; /* if none was given, pack_open makes it the project's name */
    const char *output, *runtime, *plan, *target, *repository, *key;
    bool package, upgrade, check, offline, debug;
    PackWords includes, modules, externals, headers, linker_arguments;
} PackOptions;

/* A C function that the program declares on this system. */
typedef struct {
    Str library, name;
    bool optional;
} PackSymbol;

/* A unit of `std` that the program links on a system whose executables have this format. */
typedef struct {
    const EmbeddedUnit *unit;
    PackedFormat format;
    bool portable;
} PackStandard;

/* Something of `std` that a unit imports. */
typedef struct {
    Str key, name;
} PackUse;

typedef struct {
    PackOptions options;
    Arena arena;
    Text error;
    Build build;      /* has the program's packages, even if nothing is compiled */
    uint32_t adopted; /* how many of its finished modules are in `own` */
    Roots roots;
    Table own; /* by module: the RootUnits that were named or compiled, and stand in for those of the roots */
    Table sources; /* for a package: the BuildVariants of those, by the origin of their units */

    Table reached;       /* the packages, and the modules of theirs, that the program imports */
    RootUnits units;     /* in the order of their paths */
    RootPaths externals; /* the modules that were reached and left out */
    RootPaths systems;   /* the tags of those that it links on */
    VECTOR(PackSymbol) symbols;
    VECTOR(PackStandard) standard;
    VECTOR(PackUse) standard_uses;      /* only for --upgrade */
    Table standard_keys;                /* of those */
    Str refusals[VARIANT_SYSTEM_COUNT]; /* why it does not link on each; empty where it does */
    bool may_use[OPTIONAL_COUNT], needs[OPTIONAL_COUNT]; /* as OptionalUse has them, on any system */

    const char *runtime_path;
    Text runtime;       /* for an executable */
    bool keeps_runtime; /* it is the program's own, and is not to be made smaller */
    bool shelves;       /* it has no `std`, so that must be added */

    Text archive;     /* tar, not compressed */
    size_t head_size; /* the part of it that starting the program reads */
    Text checksums;   /* of each file after that part */
    Text report, warnings;
} Pack;

/* find.c: compiles the sources, opens the roots and chooses the entry. The others then answer as
 * roots_find and roots_explain_absence do. */
bool pack_open(Pack *pack);
RootStatus pack_find(Pack *pack, Str module, Str system, RootUnit *unit, Text *error);
void pack_explain_absence(Pack *pack, Str module, Str system, Text *out);

/* units.c: finds the units that the program reaches, then links them as each system would. */
bool pack_is_external(const Pack *pack, Str module);
bool pack_read_unit(Pack *pack, const RootUnit *file, Unit *unit);
bool pack_gather(Pack *pack);
bool pack_link(Pack *pack);
/* Whether the program imports a module of a package; with an empty name, any. */
bool pack_reaches(Pack *pack, const Scope *scope, Str module);

/* upgrade.c: in place of pack_link and pack_get_runtime. `before` has been linked with no -I. */
bool pack_check_upgrade(Pack *pack, const Pack *before);

/* files.c: lists what to pack of ROOT_ASSETS or ROOT_NATIVE, and reports what was probably not meant to ship.
 */
bool pack_list_files(Pack *pack, Root *root, Str folder, RootPaths *paths);

/* output.c: settles PackOptions.output, once Pack.runtime is there, and warns of a name that misleads. */
void pack_name_output(Pack *pack);

/* archive.c: makes Pack.archive, and gzips it. */
bool pack_make_archive(Pack *pack);
bool pack_compress(Pack *pack, Text *out);

/* executable.c: appends a copy of `runtime`, which `name` names, with the archive attached. */
bool pack_attach(Pack *pack, const char *name, Str runtime, Text *out);

/* small.c */

/* Notes what of the runtime an attempt uses, once link_bind is true. */
void pack_note_standard(Pack *pack, Linker *linker);
/* Whether it has std.regex, and certainly compiles no pattern that needs utf8proc. */
bool pack_has_plain_regex(const Linker *linker);
/* What follows the first `wanted` in `bytes`; empty if there is none. */
Str pack_after(Str bytes, Str wanted);
/* Whether a runtime, or its object, has the same `std` as this command. */
bool pack_has_our_edition(Str file);
/* Replaces a runtime with the small one that it holds, and sets Pack.shelves, if that can run the program. */
bool pack_shrink(Pack *pack, const char *name, Str *runtime);
/* Appends the shelf to a runtime. */
void pack_add_shelf(Pack *pack, Text *out);

/* static.c: appends a static runtime that has Pack.symbols linked in. */
bool pack_prelink(Pack *pack, Text *runtime);

/* pack.c. pack_fail is always false. */
bool pack_fail(Pack *pack, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills in Pack.runtime. */
bool pack_get_runtime(Pack *pack);
/* The folder of the running command, with its final separator. */
Str pack_own_folder(Pack *pack);

static inline Root *pack_root(const Pack *pack)
{
    return pack->roots.list.items[0];
}

/* An ELF file does not reliably say which system it is for, so it counts for all that use the format. */
static inline PackedFormat pack_format_of(Str system)
{
    return str_equal(system, STR("win32"))   ? PACKED_PE
           : str_equal(system, STR("macos")) ? PACKED_MACH_O
                                             : PACKED_ELF;
}

static inline void pack_align(Text *out)
{
    while (out->size % 8)
        text_byte(out, 0);
}

#endif
