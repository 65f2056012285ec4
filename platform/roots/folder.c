/* A folder on disk as a root. */
#include "base/compact.h"

#include "platform/roots/folder.h"

#include "loader/roots/tar.h"

/* Links are followed, so this is also what ends a cycle of them. */
enum { FOLDER_MAX_DEPTH = 32 };

static RootStatus folder_read(Root *root, Str path, bool keep, Str *content, Text *error)
{
    Folder *folder = (Folder *)root;
    Text name = {.allocator = root->arena->allocator};
    text_add(&name, root->prefix);
    text_add(&name, path);
    /* The next read frees one that is not kept, and may be on a thread that cannot use the allocator. */
    FileMap map = {.copy.allocator = keep ? name.allocator : (Allocator){0}};
    int code = name.failed ? 0 : file_map(name.bytes, &map);

    RootStatus status = ROOT_FOUND;
    if (name.failed) {
        root->arena->failed = true;
        status = ROOT_FAILED;
    } else if (code ? file_is_missing(code) || file_kind(name.bytes) == FILE_FOLDER
                    : !file_has_exact_case(name.bytes, path.size)) {
        status = ROOT_ABSENT;
    } else if (code) {
        text_format(error, "%s: %s", name.bytes, file_error(code));
        status = ROOT_FAILED;
    } else if (!keep) {
        file_unmap(&folder->last);
        folder->last = map;
    } else if (!VECTOR_PUSH(root->arena, folder->kept, map)) {
        status = ROOT_FAILED;
    }
    if (status == ROOT_FOUND)
        *content = map.content;
    else if (code == 0)
        file_unmap(&map);
    text_free(&name);
    return status;
}

/* Lists the files under `start`, which is empty or ends with a slash. A search for units leaves out the
 * folders that cannot be part of a module's name, such as `.git`. */
static bool folder_walk(Root *root, Str start, bool units, int depth, Arena *arena, RootPaths *paths,
                        Text *error)
{
    Str here = str_format(arena, "%.*s%.*s", STR_ARG(root->prefix), STR_ARG(start));
    if (depth > FOLDER_MAX_DEPTH) {
        text_format(error, "%s: folders are nested more than %d deep, or links form a cycle", here.bytes,
                    FOLDER_MAX_DEPTH);
        return false;
    }
    FileNames names = {0};
    int code = arena->failed ? 0 : file_list(here.size ? here.bytes : ".", arena, &names);
    if (code && !file_is_missing(code)) {
        text_format(error, "%s: %s", here.bytes, file_error(code));
        return false;
    }
    for (uint32_t i = 0; i < names.count; i++) {
        Str name = names.items[i], full = str_format(arena, "%s%s/", here.bytes, name.bytes);
        Str file = str_copy(arena, str_slice(full, 0, full.size - (full.size > 0)));
        if (arena->failed)
            return false;
        FileKind kind = tar_is_twin(name) ? FILE_OTHER : file_kind(file.bytes);
        if (kind == FILE_REGULAR &&
            !VECTOR_PUSH(arena, *paths, str_slice(file, root->prefix.size, file.size)))
            return false;
        Str inner = str_slice(full, root->prefix.size, full.size);
        if (kind != FILE_FOLDER || (units && (strchr(name.bytes, '.') || str_equal(inner, STR(ROOT_ASSETS)))))
            continue;
        if (!folder_walk(root, inner, units, depth + 1, arena, paths, error))
            return false;
    }
    return !arena->failed;
}

static bool folder_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    return folder_walk(root, folder, folder.size == 0, 0, arena, paths, error);
}

void folder_open(Folder *folder, Arena *arena, Str prefix)
{
    *folder = (Folder){
        .root = {
            .arena = arena, .prefix = prefix, .on_disk = true, .read = folder_read, .list = folder_list}};
}

void folder_close(Folder *folder)
{
    for (uint32_t i = 0; i < folder->kept.count; i++)
        file_unmap(&folder->kept.items[i]);
    file_unmap(&folder->last);
}
