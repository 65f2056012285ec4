/* The C libraries that a program brings with it, and their copies in the user's cache. */
#include "base/compact.h"

#include "platform/ffi/bundle.h"

#include <inttypes.h>

#include "base/hash.h"
#include "platform/ffi/loader.h"
#include "platform/file.h"
#include "platform/system.h"

typedef struct {
    Root *root;
    Arena arena;
    Str folder; /* `native/linux-x86_64/` */
    RootPaths files;
    Text *error;
} CBundle;

static Str c_bundle_name(const CBundle *bundle, uint32_t position)
{
    Str path = bundle->files.items[position];
    return str_slice(path, bundle->folder.size, path.size);
}

static bool c_bundle_read(CBundle *bundle, uint32_t position, Str *content)
{
    return bundle->root->read(bundle->root, bundle->files.items[position], false, content, bundle->error) ==
           ROOT_FOUND;
}

static bool c_bundle_refuse(CBundle *bundle, const char *path, int code)
{
    text_format(bundle->error, "%s: %s", path, file_error(code));
    return false;
}

static bool c_bundle_holds(const char *path, Str content)
{
    FileMap map;
    bool same = file_map(path, &map) == 0 && str_equal(map.content, content);
    file_unmap(&map);
    return same;
}

/* A copy is compared at every start, so a damaged one is mended. Several programs may be writing it at once,
 * and on Windows the losers cannot replace the winner's, which is in use; but it is as good as theirs. */
static bool c_bundle_copy(CBundle *bundle, Str path, Str content)
{
    if (c_bundle_holds(path.bytes, content))
        return true;
    Str folder = str_copy(&bundle->arena, str_slice(path, 0, file_name_start(path) - 1));
    int code = file_make_folders(folder.bytes, 0700);
    if (code)
        return c_bundle_refuse(bundle, folder.bytes, code);
    code = file_write(path.bytes, &content, 1, true);
    return code == 0 || c_bundle_holds(path.bytes, content) || c_bundle_refuse(bundle, path.bytes, code);
}

/* Copies the whole folder, since one library may need its neighbours, to a place named after its content. */
static bool c_bundle_unpack(CBundle *bundle, Text *place)
{
    uint64_t hash = 0;
    Str content;
    for (uint32_t i = 0; i < bundle->files.count; i++) {
        if (!c_bundle_read(bundle, i, &content))
            return false;
        hash = hash_bytes(bundle->files.items[i].bytes, bundle->files.items[i].size, hash);
        hash = hash_bytes(content.bytes, content.size, hash);
    }
    int code = system_cache_folder(place);
    if (code)
        return c_bundle_refuse(bundle, "the user's cache folder", code);
    text_format(place, "/lang/native/%016" PRIx64 "/", hash);

    for (uint32_t i = 0; i < bundle->files.count; i++) {
        Str name = c_bundle_name(bundle, i);
        /* On Windows these two would lead out of the folder, or to another stream of a file. */
        if (memchr(name.bytes, '\\', name.size) || memchr(name.bytes, ':', name.size))
            continue;
        Str path = str_format(&bundle->arena, "%s%.*s", text_str(place).bytes, STR_ARG(name));
        if (place->failed || bundle->arena.failed || !c_bundle_read(bundle, i, &content) ||
            !c_bundle_copy(bundle, path, content))
            return false;
    }
    return true;
}

static bool c_bundle_locate(CBundle *bundle, uint32_t position, Text *path)
{
    if (!bundle->root->on_disk) {
        bool unpacked = c_bundle_unpack(bundle, path);
        text_add(path, c_bundle_name(bundle, position));
        return unpacked;
    }
    Str file = str_format(&bundle->arena, "%.*s%.*s", STR_ARG(bundle->root->prefix),
                          STR_ARG(bundle->files.items[position]));
    int code = file_real_path(file.bytes, path);
    return code == 0 || c_bundle_refuse(bundle, file.bytes, code);
}

RootStatus c_bundle_find(Root *root, Str name, Text *path, Text *error)
{
    CBundle bundle = {.root = root, .arena.allocator = root->arena->allocator, .error = error};
    bundle.folder = str_format(&bundle.arena, ROOT_NATIVE "%s/", system_target());
    bool listed = !bundle.arena.failed && root_list(root, bundle.folder, &bundle.arena, &bundle.files, error);
    RootStatus status = listed ? ROOT_ABSENT : ROOT_FAILED;
    for (uint32_t i = 0; status == ROOT_ABSENT && i < bundle.files.count; i++)
        if (c_loader_is_file_of(c_bundle_name(&bundle, i), name))
            status = c_bundle_locate(&bundle, i, path) ? ROOT_FOUND : ROOT_FAILED;
    root->arena->failed |= bundle.arena.failed;
    arena_free(&bundle.arena);
    return status;
}
