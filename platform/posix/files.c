/* The calls on files and their names that libuv lacks, or leaves to differ between POSIX systems. */
#include "base/compact.h"

#ifdef __linux__
#if defined(_FILE_OFFSET_BITS) && !defined(_TIME_BITS)
#define _TIME_BITS 64 /* NOLINT: on 32-bit systems libuv's own times end in 2038 */
#endif
#include <sys/ioctl.h>
#include <sys/xattr.h>
#endif

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/file.h"
#include "platform/port.h"

static int port_outcome(int result)
{
    return result < 0 ? uv_translate_sys_error(errno) : result;
}

int port_stat(const char *path, bool follow, uv_stat_t *info, PortTime *modified)
{
    uv_fs_t request;
    int code = (follow ? uv_fs_stat : uv_fs_lstat)(NULL, &request, path, NULL);
    if (code == 0)
        *info = request.statbuf;
    uv_fs_req_cleanup(&request);
    if (code || !modified)
        return code;
    *modified = (PortTime){info->st_mtim.tv_sec, (int32_t)info->st_mtim.tv_nsec};
    struct stat wide;
    if (sizeof(long) < sizeof(time_t) && (follow ? stat : lstat)(path, &wide) == 0)
        modified->seconds = wide.st_mtime;
    return 0;
}

int port_set_modified(const char *path, double time)
{
    /* Whole microseconds, which is all that a float has of a date. */
    int64_t seconds = (int64_t)time;
    long nanoseconds = (long)((time - (double)seconds) * 1e9) / 1000 * 1000;
    if (nanoseconds < 0) {
        seconds--;
        nanoseconds += 1000000000;
    }
    struct timespec when = {.tv_sec = (time_t)seconds, .tv_nsec = nanoseconds}, both[] = {when, when};
    int code = when.tv_sec == seconds ? port_outcome(utimensat(AT_FDCWD, path, both, 0)) : UV_ERANGE;
    /* Where a disk has only 32 bits for it, Linux sets the nearest time, but the BSDs drop the other bits. */
    struct stat info;
    if (!code && seconds != (int32_t)seconds && stat(path, &info) == 0 && info.st_mtime == (int32_t)seconds)
        return port_set_modified(path, seconds < 0 ? INT32_MIN : INT32_MAX);
    return code;
}

int port_rename(const char *from, const char *to)
{
    return port_outcome(rename(from, to));
}

int port_unlink(const char *path)
{
    return port_outcome(unlink(path));
}

int port_hard_link(const char *target, const char *path)
{
    /* Not link, which follows a symbolic link on the BSDs and macOS. */
    return port_outcome(linkat(AT_FDCWD, target, AT_FDCWD, path, 0));
}

#ifdef __linux__

uv_file port_open_unnamed(const char *beside, int mode)
{
    Text folder = {0};
    text_format(&folder, "%.*s.", (int)file_name_start(str_from(beside)), beside);
    uv_file file =
        folder.failed ? UV_ENOMEM : port_outcome(open(folder.bytes, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    text_free(&folder);
    return file;
}

int port_name_file(uv_file file, const char *path)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return port_outcome(linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

bool port_clone(uv_file from, uv_file to)
{
    /* FICLONE, whose header musl lacks. */
    return ioctl(to, _IOW(0x94, 9, int), from) == 0;
}

void port_copy_access(const char *from, const char *to)
{
    /* Without the list, the mode's group bits would give the group what was meant for those named in it. */
    const char *name = "system.posix_acl_access";
    ssize_t size = getxattr(from, name, NULL, 0);
    char *list = size > 0 ? malloc((size_t)size) : NULL;
    if (list && (size = getxattr(from, name, list, (size_t)size)) > 0)
        setxattr(to, name, list, (size_t)size, 0);
    else
        removexattr(to, name); /* one that came from the folder */
    free(list);
}

#else

uv_file port_open_unnamed(const char *beside, int mode)
{
    (void)beside;
    (void)mode;
    return UV_ENOSYS;
}

int port_name_file(uv_file file, const char *path)
{
    (void)file;
    (void)path;
    return UV_ENOSYS;
}

bool port_clone(uv_file from, uv_file to)
{
    (void)from;
    (void)to;
    return false;
}

void port_copy_access(const char *from, const char *to)
{
    (void)from;
    (void)to;
}

#endif
