/* `lang pack --upgrade`: the proof that a shipped program can take other packages and stay what it was. It is
 * held against the same program as it is now. */
#include "platform/roots/shelf.h"
#include "tools/pack/steps.h"

static bool upgrade_uses_each_offer(Pack *pack)
{
    const Packages *packages = &pack->build.packages;
    for (uint32_t i = 0; i < pack->build.roots.count; i++) {
        const Root *offer = pack->build.roots.items[i].archive.root;
        const char *path = pack->options.includes.items[i];
        if (!offer || !offer->manifest.package.size)
            return pack_fail(pack, "%s is not a package's tarball", path);
        if (packages_explain_unused(packages, offer, false, &pack->error))
            return false;
        bool needed = false;
        for (uint32_t k = 0; k < packages->scopes.count; k++)
            needed |= str_equal(packages->scopes.items[k]->name, offer->manifest.package);
        if (!needed)
            return pack_fail(pack, "%s is not used: nothing in %s needs the package %s", path,
                             pack->options.program, offer->manifest.package.bytes);
    }
    return true;
}

static bool upgrade_keeps_systems(Pack *pack, const Pack *before)
{
    for (uint32_t i = 0; before->systems.count && i < VARIANT_SYSTEM_COUNT; i++)
        if (pack->refusals[i].size && !before->refusals[i].size)
            return pack_fail(pack, "%s would no longer link on %s\n%s", pack->options.program,
                             variant_system(i).bytes, pack->refusals[i].bytes);
    return true;
}

static bool upgrade_outgrows(Pack *pack, const char *what, Str name)
{
    return pack_fail(
        pack,
        "the new packages use %s%.*s, which the runtime in %s may lack: give --runtime the langrun "
        "of its system",
        what, STR_ARG(name), pack->options.program);
}

static bool upgrade_has_symbol(const Pack *pack, Str name)
{
    for (uint32_t i = 0; i < pack->symbols.count; i++)
        if (str_equal(pack->symbols.items[i].name, name))
            return true;
    return false;
}

/* A runtime that was cut to fit its program, or is of another version, is known to have only what that used.
 */
static bool upgrade_fits_runtime(Pack *pack, const Pack *before, Str runtime)
{
    bool prelinked = pack_after(runtime, STR(SHELF_PRELINKED)).size;
    for (OptionalLibrary library = 0; (prelinked || shelf_find(runtime).size) && library < OPTIONAL_COUNT;
         library++)
        if (pack->may_use[library] > before->may_use[library] ||
            pack->needs[library] > before->needs[library])
            return upgrade_outgrows(pack, "", str_from(optional_name(library)));
    for (uint32_t i = 0; prelinked && i < pack->symbols.count; i++)
        if (!pack->symbols.items[i].optional && !upgrade_has_symbol(before, pack->symbols.items[i].name))
            return upgrade_outgrows(pack, "the C function ", pack->symbols.items[i].name);
    if (prelinked)
        pack->options.form = PACK_STATIC;
    bool ours = pack_has_our_edition(runtime);
    for (uint32_t i = 0; !ours && i < pack->standard_uses.count; i++)
        if (!table_find(&before->standard_keys, pack->standard_uses.items[i].key))
            return upgrade_outgrows(pack, "", pack->standard_uses.items[i].name);
    return true;
}

bool pack_check_upgrade(Pack *pack, const Pack *before)
{
    if (!upgrade_uses_each_offer(pack) || !pack_link(pack) || !upgrade_keeps_systems(pack, before))
        return false;
    if (pack->roots.kind != ROOTS_EXECUTABLE)
        return true;
    pack->options.form = PACK_EXECUTABLE;
    if (pack->options.runtime)
        return pack_get_runtime(pack);
    pack->keeps_runtime = true;
    pack->options.runtime = pack->options.program;
    Packed packed;
    if (!pack_get_runtime(pack))
        return false;
    Str file = text_str(&pack->runtime);
    const char *problem = packed_find(file, &packed);
    if (problem)
        return pack_fail(pack, "%s: %s", pack->options.program, problem);
    if (packed_unsigned(file).size < file.size)
        text_format(&pack->warnings, PACK_COMMAND ": warning: %s was signed, and must be signed again\n",
                    pack->options.program);
    return upgrade_fits_runtime(pack, before, str_slice(file, 0, packed.start));
}
