/* Fuzzes the tar reader, and the search for a root, a manifest, units, assets and packages in what it has
 * read. Each input is also read as a manifest, and as a plan. */
#include "loader/roots/archive.h"

#include "base/hash.h"
#include "loader/roots/packages.h"
#include "tests/fuzz/fuzz.h"

/* A header with a wrong sum is refused at once, so most mutations have their sums put right. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size = LLVMFuzzerMutate(data, size, capacity);
    for (size_t at = 0; seed % 16 && at + TAR_BLOCK <= size; at += TAR_BLOCK) {
        char *block = (char *)data + at;
        if (block[TAR_CHECKSUM])
            snprintf(block + TAR_CHECKSUM, 7, "%06o", (unsigned)tar_checksum(block) & 0777777);
    }
    return size;
}

static void read_everything(Root *root, Str folder, Text *error)
{
    RootPaths paths = {0};
    if (!root_list(root, folder, root->arena, &paths, error))
        return;
    for (uint32_t i = 0; i < paths.count; i++) {
        Str path = paths.items[i], content;
        fuzz_require(!str_starts_with(path, STR("/")) && !str_starts_with(path, STR("../")),
                     "paths stay inside the root", error);
        /* Hashing touches every byte, for the sanitizer to check. */
        if (root->read(root, path, true, &content, error) == ROOT_FOUND)
            (void)hash_bytes(content.bytes, content.size, 0);
    }
}

static void explore(Root *root, Text *error)
{
    RootUnits units = {0};
    RootUnit unit;
    (void)root_units(root, &units, error);
    if (root_choose_entry(root, error))
        (void)root_find(root, root->entry, STR("freebsd"), &unit, error);
    read_everything(root, STR(""), error);
    read_everything(root, STR(ROOT_ASSETS), error);
}

static bool seek(void *root, const Scope *wanted, Root **best, Text *error)
{
    return packages_consider(root, wanted, best, error);
}

static void explore_packages(Root *root, Text *error)
{
    Packages packages = {.arena = root->arena, .seek = seek, .context = root};
    if (!packages_add_root(&packages, root, error) || !packages_open_all(&packages, error))
        return;
    packages_explain_absence(&packages, &packages.program, STR("util"), error);
    (void)packages_explain_unused(&packages, root, true, error);
    for (uint32_t i = 0; i < packages.scopes.count; i++) {
        Scope *scope = packages.scopes.items[i];
        RootUnit unit;
        (void)packages_find(scope, scope->name, STR("win32"), &unit, error);
        if (scope->root)
            explore(scope->root, error);

        Text written = {0};
        scope_write_name(&packages.program, scope, STR("Util"), &written);
        Str name = text_str(&written);
        fuzz_require(scope_resolve(&packages.program, &name, root->arena, NULL) == scope &&
                         str_equal(name, STR("Util")),
                     "a full name leads back to its module", &written);
        text_free(&written);
    }
}

/* An archive whose second half is put off, as `lang pack` puts off its assets. */
typedef struct {
    Archive archive;
    Str rest;
} Halves;

static bool read_rest(Archive *archive, Str *rest, Text *error)
{
    (void)error;
    *rest = ((Halves *)archive)->rest;
    return true;
}

static void read_archive(Arena *arena, Str bytes, size_t head)
{
    Halves halves = {.archive.read_rest = head < bytes.size ? read_rest : NULL,
                     .rest = str_slice(bytes, head, bytes.size)};
    Text error = {0};
    if (archive_open(&halves.archive, arena, STR("input.tar"), str_slice(bytes, 0, head), &error)) {
        explore_packages(&halves.archive.root, &error);
        explore(&halves.archive.root, &error);
    } else {
        fuzz_require(error.size > 0, "a refusal has a message", &error);
    }
    text_free(&error);
}

static void write_and_read(Arena *arena, const Manifest *manifest)
{
    Text first = {0}, second = {0}, error = {0};
    Manifest again;
    manifest_write(manifest, &first);
    fuzz_require(manifest_read(arena, STR("written"), text_str(&first), &again, &error),
                 "what is written can be read", &error);
    manifest_write(&again, &second);
    fuzz_require(str_equal(text_str(&first), text_str(&second)), "and says the same", &first);
    text_free(&first);
    text_free(&second);
}

static void read_text(Arena *arena, Str text)
{
    Text error = {0};
    Manifest manifest;
    Plan plan;
    if (manifest_read(arena, STR("input"), text, &manifest, &error))
        write_and_read(arena, &manifest);
    else
        fuzz_require(error.size > 0, "a refusal has a message", &error);
    text_clear(&error);
    bool planned = manifest_read_plan(arena, STR("input"), text, &plan, &error);
    fuzz_require(planned ? plan.count > 0 : error.size > 0, "a plan has a project, or a message", &error);
    for (uint32_t i = 0; planned && i < plan.count; i++)
        write_and_read(arena, &plan.items[i]);
    text_free(&error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Str bytes = {(const char *)data, size};
    read_archive(&arena, bytes, size);
    read_archive(&arena, bytes, size / (4 * TAR_BLOCK) * (2 * TAR_BLOCK));
    read_text(&arena, bytes);
    arena_free(&arena);
    return 0;
}
