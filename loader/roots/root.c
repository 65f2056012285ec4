/* Finding units, the manifest and the entry in a root. */
#include "base/compact.h"

#include "loader/roots/root.h"

#include "loader/roots/tar.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"

void root_unit_path(Str module, Str variant, Text *out)
{
    size_t start = out->size;
    text_add(out, module);
    for (size_t i = start; i < out->size; i++)
        if (out->bytes[i] == '.')
            out->bytes[i] = '/';
    if (variant.size) {
        text_byte(out, '.');
        text_add(out, variant);
    }
    text_add(out, STR(".bc"));
}

bool root_parse_unit_path(Arena *arena, Str path, RootUnit *unit)
{
    if (!str_ends_with(path, STR(".bc")))
        return false;
    Str stem = str_slice(path, 0, path.size - 3);
    const char *dot = memchr(stem.bytes, '.', stem.size);
    size_t size = dot ? (size_t)(dot - stem.bytes) : stem.size;
    unit->platform = str_slice(stem, dot ? size + 1 : size, stem.size);
    if (dot && (unit->platform.size == 0 || variant_rank(unit->platform, unit->platform) < 0))
        return false;

    char *module = arena_new(arena, size + 1);
    for (size_t i = 0; module && i < size; i++)
        module[i] = (char)(path.bytes[i] == '/' ? '.' : path.bytes[i]);
    unit->module = (Str){module, size};
    return module && unit_is_module_name(unit->module);
}

Str root_package_folder(Arena *arena, const Scope *package)
{
    return str_format(arena, ROOT_PACKAGES "%.*s-%u/", STR_ARG(package->name),
                      (unsigned)package->version.major);
}

/* No import can name a folder with a hyphen, so a program's own modules under ROOT_PACKAGES are safe. */
size_t root_start_in_package(Str path)
{
    size_t start = STR(ROOT_PACKAGES).size;
    const char *hyphen =
        str_starts_with(path, STR(ROOT_PACKAGES)) ? memchr(path.bytes, '-', path.size) : NULL;
    if (!hyphen)
        return 0;
    size_t end = (size_t)(hyphen - path.bytes);
    Str rest = str_slice(path, end + 1, path.size);
    uint32_t major;
    return scope_is_package_name(str_slice(path, start, end)) && scope_take_number(&rest, &major) &&
                   str_starts_with(rest, STR("/"))
               ? path.size - rest.size + 1
               : 0;
}

static size_t root_after_last(Str text, char separator)
{
    size_t at = text.size;
    while (at > 0 && text.bytes[at - 1] != separator)
        at--;
    return at;
}

size_t root_start_of_unit(Str path, Str module)
{
    size_t folder = root_after_last(path, '/'), package = root_after_last(module, '.');
    if (package > folder || (package < folder && path.bytes[folder - package - 1] != '/'))
        return folder;
    for (size_t i = 0; i < package; i++)
        if (path.bytes[folder - package + i] != (module.bytes[i] == '.' ? '/' : module.bytes[i]))
            return folder;
    return folder - package;
}

static RootStatus root_read_unit(Root *root, Str path, RootUnit *unit, Text *error)
{
    RootStatus status = root->read(root, path, true, &unit->bytes, error);
    if (status == ROOT_FOUND)
        unit->origin = str_format(root->arena, "%.*s%.*s", STR_ARG(root->prefix), STR_ARG(path));
    return root->arena->failed ? ROOT_FAILED : status;
}

RootStatus root_find_variant(Root *root, Str module, Str variant, RootUnit *unit, Text *error)
{
    Text path = {.allocator = root->arena->allocator};
    root_unit_path(module, variant, &path);
    *unit = (RootUnit){str_copy(root->arena, module), str_copy(root->arena, variant), {0}, {0}};
    root->arena->failed |= path.failed;
    RootStatus status =
        root->arena->failed ? ROOT_FAILED : root_read_unit(root, text_str(&path), unit, error);
    text_free(&path);
    return status;
}

RootStatus root_find(Root *root, Str module, Str platform, RootUnit *unit, Text *error)
{
    Str tags[VARIANT_MAX_TAGS];
    uint32_t count = variant_tags(platform, tags);
    RootStatus status = ROOT_ABSENT;
    for (uint32_t i = 0; i < count && status == ROOT_ABSENT; i++)
        status = root_find_variant(root, module, tags[i], unit, error);
    return status;
}

bool root_has_module(Root *root, Str module)
{
    Text ignored = {.allocator = root->arena->allocator};
    RootUnit unit;
    bool has = false;
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT && !has; i++)
        has = root_find_variant(root, module, variant_tag(i), &unit, &ignored) != ROOT_ABSENT;
    text_free(&ignored);
    return has;
}

bool root_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    uint32_t start = paths->count;
    bool listed = root->list(root, folder, arena, paths, error);
    root->arena->failed |= arena->failed;
    if (listed && paths->count > start)
        str_sort(paths->items + start, paths->count - start);
    return listed && !arena->failed;
}

bool root_units(Root *root, RootUnits *units, Text *error)
{
    RootPaths paths = {0};
    if (!root_list(root, STR(""), root->arena, &paths, error))
        return false;
    /* Links let a small archive hold one large unit many times over. */
    uint64_t size = 0;
    for (uint32_t i = 0; i < paths.count; i++) {
        RootUnit unit;
        if (root_start_in_package(paths.items[i]) ||
            !root_parse_unit_path(root->arena, paths.items[i], &unit))
            continue;
        RootStatus status = root_read_unit(root, paths.items[i], &unit, error);
        if (status == ROOT_ABSENT)
            continue;
        if (status == ROOT_FAILED || !VECTOR_PUSH(root->arena, *units, unit))
            return false;
        size += unit.bytes.size;
        if (size > TAR_MAX_SIZE) {
            text_format(error, "with %.*s the units pass the limit of %d MiB", STR_ARG(unit.origin),
                        TAR_MAX_SIZE >> 20);
            return false;
        }
    }
    return !root->arena->failed;
}

bool root_read_manifest(Root *root, Text *error)
{
    Str text;
    RootStatus status = root->read(root, STR(ROOT_MANIFEST), true, &text, error);
    if (status != ROOT_FOUND)
        return status == ROOT_ABSENT;
    Str origin = str_format(root->arena, "%.*s" ROOT_MANIFEST, STR_ARG(root->prefix));
    if (!manifest_read(root->arena, origin, text, &root->manifest, error))
        return false;
    if (root->manifest.main.size)
        root->entry = root->manifest.main;
    return true;
}

/* A unit that cannot be read is a failure, since it might have been the entry. */
static RootStatus root_find_main(Root *root, const RootUnit *file, Text *error)
{
    Arena scratch = {.allocator = root->arena->allocator};
    Text cause = {.allocator = scratch.allocator};
    Unit unit;
    RootStatus status = ROOT_FAILED;
    if (unit_read(&scratch, file->bytes, false, &unit, &cause))
        status = unit_has_main(&unit) ? ROOT_FOUND : ROOT_ABSENT;
    else if (!scratch.failed)
        text_format(error, "%.*s: %s", STR_ARG(file->origin), text_str(&cause).bytes);
    root->arena->failed |= scratch.failed;
    text_free(&cause);
    arena_free(&scratch);
    return status;
}

bool root_choose_entry(Root *root, Text *error)
{
    if (root->entry.size)
        return true;
    if (root->manifest.package.size) {
        text_format(error, "%.*s is the library %s, and has no `main`", STR_ARG(root_name(root)),
                    root->manifest.package.bytes);
        return false;
    }
    RootUnits units = {0};
    RootPaths entries = {0};
    if (!root_units(root, &units, error))
        return false;
    for (uint32_t i = 0; i < units.count; i++) {
        /* A module's variants are neighbours, and count once. */
        if (entries.count && str_equal(entries.items[entries.count - 1], units.items[i].module))
            continue;
        RootStatus status = root_find_main(root, &units.items[i], error);
        if (status == ROOT_FAILED ||
            (status == ROOT_FOUND && !VECTOR_PUSH(root->arena, entries, units.items[i].module)))
            return false;
    }
    if (entries.count == 1) {
        root->entry = entries.items[0];
        return true;
    }

    Str name = root_name(root);
    if (units.count == 0) {
        text_format(error, "%.*s holds no units (.bc files)", STR_ARG(name));
    } else if (entries.count == 0) {
        text_format(error, "no unit in %.*s has a `main`", STR_ARG(name));
    } else {
        text_format(error, "several modules in %.*s have a `main` (", STR_ARG(name));
        for (uint32_t i = 0; i < entries.count; i++)
            text_format(error, "%s%.*s", i ? ", " : "", STR_ARG(entries.items[i]));
        text_add(error, STR("): name one with `langrun --main`, or in " ROOT_MANIFEST));
    }
    return false;
}

Str root_name(const Root *root)
{
    if (root->prefix.size == 0)
        return STR(".");
    return str_slice(root->prefix, 0, root->prefix.size - (root->prefix.size > 1));
}
