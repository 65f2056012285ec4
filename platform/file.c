/* Whole files and folders, for the commands and the loader's roots. */
#include "base/compact.h"

#include "platform/file.h"

#include "platform/descriptor.h"
#include "platform/draft.h"
#include "platform/port.h"

/* Below this size, copying a file costs less than mapping it and faulting its pages in. */
enum { SMALLEST_MAPPED = 128 << 10, READ_SIZE = 64 << 10 };

const char *file_error(int code)
{
    if (code == UV_EISDIR)
        return "is a directory";
#define NAMED(name, text) case UV_##name:
    switch (code) {
        UV_ERRNO_MAP(NAMED)
        return uv_strerror(code);
    default:
        /* uv_strerror would leak a text that gives only the number. */
        return port_error_text(code);
    }
#undef NAMED
}

bool file_is_missing(int code)
{
    return code == UV_ENOENT || code == UV_ENOTDIR;
}

static int file_read_open(uv_file file, const uv_stat_t *info, size_t limit, Text *out)
{
    /* Only a guess: a file may grow or shrink, and those in /proc and /sys make one up. */
    uint64_t expected = descriptor_is_regular(info) ? info->st_size : 0;
    if (expected > limit || expected > SIZE_MAX / 4)
        return UV_EFBIG;
    size_t start = out->size;
    for (;;) {
        size_t done = out->size - start;
        size_t room = expected && done <= expected ? (size_t)expected - done + 1 : READ_SIZE;
        if (out->failed ||
            !memory_reserve(&out->allocator, &out->bytes, &out->capacity, out->size + room + 1, 1))
            return UV_ENOMEM;
        ssize_t count = descriptor_read(file, out->bytes + out->size, room, -1);
        out->size += count > 0 ? (size_t)count : 0;
        out->bytes[out->size] = '\0';
        if (out->size - start > limit)
            return UV_EFBIG;
        if (count <= 0)
            return (int)count;
    }
}

int file_read(const char *path, size_t limit, Text *out)
{
    uv_stat_t info;
    uv_file file = descriptor_open(path, UV_FS_O_RDONLY, 0, &info);
    if (file < 0)
        return file;
    int code = file_read_open(file, &info, limit, out);
    descriptor_close(file);
    return code;
}

int file_map(const char *path, FileMap *map)
{
    *map = (FileMap){0};
    uv_stat_t info;
    uv_file file = descriptor_open(path, UV_FS_O_RDONLY, 0, &info);
    if (file < 0)
        return file;
    int code = 0;
    if (descriptor_is_regular(&info) && info.st_size >= SMALLEST_MAPPED && info.st_size <= SIZE_MAX / 2) {
        map->content.size = (size_t)info.st_size;
        map->mapped = port_map(file, map->content.size, &map->content.bytes) == 0;
    }
    if (!map->mapped) {
        code = file_read_open(file, &info, FILE_LARGEST_COPY, &map->copy);
        map->content = text_str(&map->copy);
    }
    descriptor_close(file);
    if (code)
        file_unmap(map);
    return code;
}

void file_unmap(FileMap *map)
{
    if (map->mapped)
        port_unmap(map->content.bytes, map->content.size);
    text_free(&map->copy);
    *map = (FileMap){0};
}

int file_write(const char *path, const Str *parts, size_t count, bool executable)
{
    return draft_write(path, parts, count, executable ? DRAFT_PROGRAM : DRAFT_OUTPUT);
}

FileKind file_kind(const char *path)
{
    uv_stat_t info;
    if (port_stat(path, true, &info, NULL) != 0)
        return FILE_MISSING;
    return descriptor_is_regular(&info)  ? FILE_REGULAR
           : descriptor_is_folder(&info) ? FILE_FOLDER
                                         : FILE_OTHER;
}

int file_list(const char *folder, Arena *arena, FileNames *names)
{
    uv_fs_t request;
    uv_dirent_t entry;
    uint32_t first = names->count;
    int code = uv_fs_scandir(NULL, &request, folder, 0, NULL);
    while (code >= 0 && uv_fs_scandir_next(&request, &entry) == 0)
        if (!VECTOR_PUSH(arena, *names, str_copy(arena, str_from(entry.name))) || arena->failed)
            code = UV_ENOMEM;
    uv_fs_req_cleanup(&request);
    /* libuv sorts only on POSIX. */
    if (names->count > first)
        str_sort(names->items + first, names->count - first);
    return code < 0 ? code : 0;
}

static bool file_is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool file_same_but_for_case(Str a, Str b)
{
    size_t i = 0;
    while (i < a.size && i < b.size &&
           (a.bytes[i] == b.bytes[i] || (file_is_letter(a.bytes[i]) && (a.bytes[i] ^ 0x20) == b.bytes[i])))
        i++;
    return i == a.size && i == b.size;
}

/* Appends the entry of `folder` that is `name`, or else one that differs from it only in case. */
static bool file_add_spelling(Text *folder, Str name)
{
    Arena arena = {0};
    FileNames names = {0};
    const Str *found = NULL;
    if (!folder->failed && file_list(folder->bytes, &arena, &names) == 0)
        for (uint32_t i = 0; i < names.count; i++)
            if (found ? str_equal(names.items[i], name) : file_same_but_for_case(names.items[i], name))
                found = &names.items[i];
    if (found)
        text_add(folder, *found);
    arena_free(&arena);
    return found && !folder->failed;
}

bool file_find_spelling(const char *folder, Str relative, Text *out)
{
    Text path = {0};
    text_add(&path, str_from(*folder ? folder : "."));
    if (!path.failed && !port_is_separator(path.bytes[path.size - 1]))
        text_byte(&path, '/');
    size_t root = path.size;
    bool found = true;
    for (size_t start = 0, end = 0; found && end < relative.size; start = ++end) {
        while (end < relative.size && !port_is_separator(relative.bytes[end]))
            end++;
        found = file_add_spelling(&path, str_slice(relative, start, end));
        if (end < relative.size)
            text_byte(&path, (uint8_t)relative.bytes[end]);
    }
    if (found)
        text_add(out, str_slice(text_str(&path), root, path.size));
    text_free(&path);
    return found;
}

bool file_has_exact_case(const char *path, size_t size)
{
    Text other = {0}, spelling = {0};
    Str whole = str_from(path), relative = str_slice(whole, whole.size - size, whole.size);
    text_add(&other, whole);
    if (other.failed)
        return false;
    /* If the opposite spelling names nothing, case matters here, and no folder need be listed. */
    for (size_t i = whole.size - size; i < whole.size; i++)
        other.bytes[i] ^= file_is_letter(other.bytes[i]) ? 0x20 : 0;
    bool exact = file_kind(other.bytes) == FILE_MISSING;
    if (!exact) {
        other.bytes[whole.size - size] = '\0';
        exact =
            !file_find_spelling(other.bytes, relative, &spelling) || str_equal(text_str(&spelling), relative);
    }
    text_free(&other);
    text_free(&spelling);
    return exact;
}

int file_real_path(const char *path, Text *out)
{
    uv_fs_t request;
    int code = uv_fs_realpath(NULL, &request, path, NULL);
    if (code == 0)
        text_add(out, str_from(request.ptr));
    uv_fs_req_cleanup(&request);
    return out->failed ? UV_ENOMEM : code;
}

static bool file_ends_with_separator(const char *path)
{
    return *path && port_is_separator(path[strlen(path) - 1]);
}

/* Describes what has a name, without following a link. Given the separators after the name, the BSDs would
 * follow it. */
static int file_describe_name(const char *path, uv_stat_t *info)
{
    size_t whole = strlen(path), size = whole;
    while (size && port_is_separator(path[size - 1]))
        size--;
    if (size == whole || size == 0)
        return port_stat(path, false, info, NULL);
    Text name = {0};
    text_append(&name, path, size);
    int code = name.failed ? UV_ENOMEM : port_stat(name.bytes, false, info, NULL);
    text_free(&name);
    return code;
}

/* The same, but separators after the name ask for a folder. */
static int file_describe_entry(const char *path, uv_stat_t *info)
{
    int code = file_describe_name(path, info);
    return !code && file_ends_with_separator(path) && !descriptor_is_folder(info) ? UV_ENOTDIR : code;
}

static bool file_is_taken(const char *path)
{
    uv_stat_t info;
    return file_describe_name(path, &info) == 0;
}

static int file_make_folder(const char *path, int mode)
{
    uv_fs_t request;
    /* Given `link/`, FreeBSD would make the folder that a broken link names. */
    int code = file_ends_with_separator(path) && file_is_taken(path)
                   ? UV_EEXIST
                   : descriptor_result(&request, uv_fs_mkdir(NULL, &request, path, mode, NULL));
    /* An existing folder need not give UV_EEXIST: a drive or a read-only disk refuses in other ways. */
    return code && file_kind(path) == FILE_FOLDER ? 0 : code;
}

int file_make_folders(const char *path, int mode)
{
    int code = file_make_folder(path, mode);
    if (code != UV_ENOENT)
        return code;
    /* Failures on the way down are ignored: a share's name fails, and any that matters fails again below. */
    Text prefix = {0};
    for (const char *next = path; *next; next++) {
        if (port_is_separator(*next) && prefix.size && !prefix.failed) {
            int failure = file_make_folder(prefix.bytes, mode);
            code = failure && failure != UV_ENOENT ? failure : code;
        }
        text_byte(&prefix, (uint8_t)*next);
    }
    text_free(&prefix);
    int last = file_make_folder(path, mode);
    return last == UV_ENOENT ? code : last;
}

int file_remove(const char *path)
{
    uv_stat_t info;
    uv_fs_t request;
    int code = file_describe_entry(path, &info);
    if (code == UV_ENOTDIR)
        return code;
    /* Systems disagree on what unlinking a folder gives, and some let root do it. */
    if (code || !descriptor_is_folder(&info))
        return port_unlink(path);
    code = descriptor_result(&request, uv_fs_rmdir(NULL, &request, path, NULL));
    return code == UV_EEXIST ? UV_ENOTEMPTY : code;
}

bool file_is_same(const char *path, const char *other)
{
    Text first = {0}, second = {0};
    bool same = !file_real_path(path, &first) && !file_real_path(other, &second) &&
                str_equal(text_str(&first), text_str(&second));
    text_free(&first);
    text_free(&second);
    return same;
}

int file_rename(const char *from, const char *to)
{
    uv_stat_t moved, old;
    int code = file_describe_entry(from, &moved);
    if (code)
        return code;
    code = file_describe_entry(to, &old);
    if (code == UV_ENOTDIR)
        return code;
    /* Windows would replace a file by a folder. */
    if (!code && descriptor_is_folder(&moved) != descriptor_is_folder(&old))
        return descriptor_is_folder(&old) ? UV_EISDIR : UV_ENOTDIR;
    /* Every system would replace a file by the link to it, and so lose it. */
    if (!code && descriptor_is_link(&moved) && !descriptor_is_link(&old) && file_is_same(from, to))
        return UV_ELOOP;
    code = port_rename(from, to);
    return code == UV_EEXIST ? UV_ENOTEMPTY : code; /* POSIX allows either */
}

int file_hard_link(const char *target, const char *path)
{
    uv_stat_t info;
    int code = file_describe_entry(target, &info);
    if (code)
        return code;
    if (file_is_taken(path))
        return UV_EEXIST;
    return descriptor_is_folder(&info) ? UV_EPERM : port_hard_link(target, path);
}

int file_symlink(const char *target, const char *path, bool to_folder)
{
    if (!*target) /* which the BSDs would take */
        return UV_ENOENT;
    if (file_is_taken(path))
        return UV_EEXIST;
    uv_fs_t request;
    int flags = to_folder ? UV_FS_SYMLINK_DIR : 0;
    return descriptor_result(&request, uv_fs_symlink(NULL, &request, target, path, flags, NULL));
}

size_t file_name_start(Str path)
{
    size_t start = path.size;
    while (start && !port_is_separator(path.bytes[start - 1]))
        start--;
    return start;
}
