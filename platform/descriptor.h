/* Blocking calls on open files, without libuv's requests, short writes or interruptions. Any thread may make
 * them. A negative result is a code for file_error. */
#ifndef PLATFORM_DESCRIPTOR_H
#define PLATFORM_DESCRIPTOR_H

#include <uv.h>

#include "base/text.h"

enum { DESCRIPTOR_INPUT, DESCRIPTOR_OUTPUT, DESCRIPTOR_ERROR };

/* The result of a blocking uv_fs_* call whose request holds nothing more of use. */
int descriptor_result(uv_fs_t *request, int result);

/* `flags` are UV_FS_O_*. Fills `info`. A folder is refused, which only some systems would do. */
uv_file descriptor_open(const char *path, int flags, int mode, uv_stat_t *info);
/* Windows cannot describe a device or pipe, which is then neither a regular file nor a folder. */
void descriptor_stat(uv_file file, uv_stat_t *info);
int descriptor_close(uv_file file);
/* Gives the number of bytes, which is 0 only at the end. An `offset` of -1 reads on from the last. */
ssize_t descriptor_read(uv_file file, char *buffer, size_t size, int64_t offset);
/* Writes all of `bytes`. A pipe without a reader gives UV_EPIPE on every system. */
int descriptor_write(uv_file file, Str bytes);
/* The same, and leaves in `*rest` what a failure has kept it from writing. */
int descriptor_write_on(uv_file file, Str *rest);

static inline bool descriptor_is_regular(const uv_stat_t *info)
{
    return (info->st_mode & S_IFMT) == S_IFREG;
}

static inline bool descriptor_is_folder(const uv_stat_t *info)
{
    return (info->st_mode & S_IFMT) == S_IFDIR;
}

static inline bool descriptor_is_link(const uv_stat_t *info)
{
    return (info->st_mode & S_IFMT) == S_IFLNK;
}

static inline bool descriptor_is_same(const uv_stat_t *a, const uv_stat_t *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
