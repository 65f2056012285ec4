/* Where `lang pack` takes each unit from: the file that was named, the sources, or else the roots. */
#include "compiler/build/build.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"
#include "tools/disk.h"
#include "tools/pack/steps.h"

/* The variants to fill in for a module; NULL if it has some already. */
static RootUnits *pack_claim(Pack *pack, Str module)
{
    bool added;
    TableValue *value = table_add(&pack->own, &pack->arena, str_copy(&pack->arena, module), &added);
    return added ? (value->pointer = ARENA_NEW(&pack->arena, RootUnits)) : NULL;
}

static bool pack_root_has(Pack *pack, Str module)
{
    RootUnit unit;
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++)
        if (root_find_variant(pack_root(pack), module, variant_tag(i), &unit, &pack->error) != ROOT_ABSENT)
            return true;
    return false;
}

static void pack_adopt(Pack *pack, const BuildModule *module)
{
    Arena *arena = &pack->arena;
    RootUnits *units = pack_claim(pack, module->name);
    for (uint32_t i = 0; units && i < module->variants.count; i++) {
        const BuildVariant *variant = &module->variants.items[i];
        (void)VECTOR_PUSH(arena, *units,
                          (RootUnit){str_copy(arena, module->name), str_copy(arena, variant->platform),
                                     str_copy(arena, variant->unit_path), str_copy(arena, variant->unit)});
    }
}

/* Does as langc does, which reports its own errors. The first source is the program, and opens its root. What
 * that root holds hides the sources `outside` it. */
static bool pack_compile(Pack *pack, const char *source, bool outside)
{
    const PackWords *includes = &pack->options.includes;
    Build build = {.options = {.workspace = &disk_workspace,
                               .command = PACK_COMMAND,
                               .includes = includes->items,
                               .include_count = includes->count,
                               .best_effort = true}};
    bool good = build_run(&build, &source, 1);
    if (good && pack->roots.list.count == 0) {
        const BuildModule *entry = build.named.items[0];
        good = roots_open_folder(&pack->roots, entry->home, entry->name);
    }
    for (uint32_t i = 0; good && i < build.finished.count; i++) {
        const BuildModule *module = build.finished.items[i];
        if (module->variants.items[0].source_path.size && !(outside && pack_root_has(pack, module->name)))
            pack_adopt(pack, module);
    }
    build_free(&build);
    return good;
}

/* Compiles a module that was added with -m, if a folder has its source. One variant brings the others. */
static bool pack_compile_module(Pack *pack, Str module)
{
    Text path = {.allocator = pack->arena.allocator};
    bool found = false, compiled = true;
    for (uint32_t i = 0; !found && i < pack->roots.list.count; i++) {
        const Root *root = pack->roots.list.items[i];
        for (uint32_t j = 0; root->on_disk && !found && j <= VARIANT_TAG_COUNT; j++) {
            text_clear(&path);
            text_add(&path, root->prefix);
            root_unit_path(module, variant_tag(j), &path);
            path.size -= STR(".bc").size;
            text_add(&path, STR(".src"));
            found = file_kind(path.bytes) == FILE_REGULAR;
        }
        compiled = !found || pack_compile(pack, path.bytes, i > 0);
    }
    text_free(&path);
    return compiled;
}

/* A unit in its place brings its variants. Under another name, as `langc -o` gives, it stands alone. */
static bool pack_take_named_unit(Pack *pack)
{
    RootUnit named = pack->roots.unit, placed;
    Unit unit;
    if (!pack_read_unit(pack, &named, &unit))
        return false;
    named.platform = unit.platform;
    RootStatus status =
        root_find_variant(pack_root(pack), named.module, named.platform, &placed, &pack->error);
    if (status == ROOT_ABSENT || (status == ROOT_FOUND && !str_equal(placed.bytes, named.bytes))) {
        RootUnits *units = pack_claim(pack, named.module);
        (void)VECTOR_PUSH(&pack->arena, *units, named);
    }
    return status != ROOT_FAILED;
}

/* An archive with a manifest has been packed before, so any module that nothing imports was added on purpose.
 */
static bool pack_keep_modules(Pack *pack)
{
    RootUnits units = {0};
    if (!root_units(pack_root(pack), &units, &pack->error))
        return false;
    for (uint32_t i = 0; i < units.count; i++)
        if (!pack_is_external(pack, units.items[i].module))
            (void)VECTOR_PUSH(&pack->arena, pack->options.modules, units.items[i].module.bytes);
    return true;
}

bool pack_open(Pack *pack)
{
    const PackOptions *options = &pack->options;
    bool opened = str_ends_with(str_from(options->program), STR(".src"))
                      ? pack_compile(pack, options->program, false)
                      : roots_open(&pack->roots, options->program, &pack->error);
    if (opened && pack->roots.kind == ROOTS_UNIT)
        opened = pack_take_named_unit(pack);
    for (uint32_t i = 0; opened && i < options->includes.count; i++)
        opened = roots_add(&pack->roots, options->includes.items[i], &pack->error);
    for (uint32_t i = 0; opened && i < options->modules.count; i++)
        opened = pack_compile_module(pack, str_from(options->modules.items[i]));
    if (opened && !pack_root(pack)->on_disk && pack_root(pack)->entry.size)
        opened = pack_keep_modules(pack);
    return opened && root_choose_entry(pack_root(pack), &pack->error);
}

RootStatus pack_find(Pack *pack, Str module, Str system, RootUnit *unit, Text *error)
{
    const RootUnits *own = table_get(&pack->own, module);
    if (!own)
        return roots_find(&pack->roots, module, system, unit, error);
    Str tags[VARIANT_MAX_TAGS];
    for (uint32_t i = 0, count = variant_tags(system, tags); i < count; i++) {
        for (uint32_t j = 0; j < own->count; j++) {
            *unit = own->items[j];
            if (str_equal(unit->platform, tags[i]))
                return ROOT_FOUND;
        }
    }
    return ROOT_ABSENT;
}

void pack_explain_absence(Pack *pack, Str module, Str system, Text *out)
{
    const RootUnits *own = table_get(&pack->own, module);
    if (!own) {
        roots_explain_absence(&pack->roots, module, system, out);
        return;
    }
    text_add(out, STR("there is no "));
    root_unit_path(module, STR(""), out);
    for (uint32_t i = 0; i < own->count; i++)
        text_format(out, "; %.*s is for other systems", STR_ARG(own->items[i].origin));
}
