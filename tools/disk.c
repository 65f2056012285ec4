/* Serves a build's requests from the platform layer. */
#include "tools/disk.h"

#include <stdio.h>

#include "compiler/syntax/source.h"
#include "platform/roots/roots.h"
#include "tools/command.h"

static bool disk_is_file(const Workspace *workspace, const char *path)
{
    (void)workspace;
    return file_kind(path) == FILE_REGULAR;
}

static bool disk_is_same(const Workspace *workspace, const char *path, const char *other)
{
    (void)workspace;
    return file_is_same(path, other);
}

static void disk_list(const Workspace *workspace, const char *folder, Arena *arena, RootPaths *names)
{
    (void)workspace;
    FileNames found = {0};
    file_list(folder, arena, &found);
    for (uint32_t i = 0; i < found.count; i++)
        VECTOR_PUSH(arena, *names, found.items[i]);
}

static const char *disk_read(const Workspace *workspace, const char *path, Arena *arena, Str *content)
{
    (void)workspace;
    FileMap map = {0};
    int code = file_map(path, &map);
    const char *failure = code ? file_error(code) : NULL;
    if (map.content.size > SOURCE_MAX_SIZE)
        failure = "it is larger than the limit of 64 MiB";
    *content = failure ? (Str){0} : str_copy(arena, map.content);
    file_unmap(&map);
    return failure;
}

static const char *disk_write(const Workspace *workspace, const char *path, Str content)
{
    (void)workspace;
    int code = file_write(path, &content, 1, false);
    return code ? file_error(code) : NULL;
}

static void disk_close_archive(const Workspace *workspace, WorkspaceArchive archive)
{
    roots_close(archive.handle);
    memory_free(workspace->allocator, archive.handle);
}

static bool disk_open_archive(const Workspace *workspace, const char *path, WorkspaceArchive *archive,
                              Text *error)
{
    Roots *roots = memory_new(workspace->allocator, sizeof *roots);
    *roots = (Roots){.arena.allocator = *workspace->allocator};
    bool opened = roots_add(roots, path, error);
    if (opened)
        *archive = (WorkspaceArchive){roots->list.items[0], roots};
    else
        disk_close_archive(workspace, (WorkspaceArchive){NULL, roots});
    return opened;
}

static void disk_report(const Workspace *workspace, Str lines)
{
    (void)workspace;
    fwrite(lines.bytes, 1, lines.size, stderr);
}

const Workspace disk_workspace = {
    .allocator = &command_allocator,
    .libraries = {stdlib_units, platform_units},
    .name_start = file_name_start,
    .is_file = disk_is_file,
    .is_same = disk_is_same,
    .list = disk_list,
    .read = disk_read,
    .write = disk_write,
    .open_archive = disk_open_archive,
    .close_archive = disk_close_archive,
    .report = disk_report,
};
