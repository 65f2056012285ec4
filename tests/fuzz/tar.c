/* Fuzzes the tar reader, and the search for a root, a manifest, units and assets in what it has read. */
#include "loader/roots/archive.h"

#include "base/hash.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Archive archive = {0};
    Text error = {0};
    if (archive_open(&archive, &arena, STR("input.tar"), (Str){(const char *)data, size}, &error)) {
        RootUnits units = {0};
        RootUnit unit;
        (void)root_units(&archive.root, &units, &error);
        if (root_choose_entry(&archive.root, &error))
            (void)root_find(&archive.root, archive.root.entry, STR("freebsd"), &unit, &error);
        read_everything(&archive.root, STR(""), &error);
        read_everything(&archive.root, STR(ROOT_ASSETS), &error);
    } else {
        fuzz_require(error.size > 0, "a refusal has a message", &error);
    }
    text_free(&error);
    arena_free(&arena);
    return 0;
}
