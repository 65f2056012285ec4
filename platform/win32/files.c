/* The calls on files and their names that libuv lacks on Windows, or makes in a way that POSIX would not. */
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/draft.h"
#include "platform/file.h"
#include "platform/port.h"

/* From Windows 10, which is later than the version whose headers we ask for. */
#define APP_EXECUTION_ALIAS 0x8000001BU
#define DISPOSITION_INFO_EX ((FILE_INFO_BY_HANDLE_CLASS)21)
#define RENAME_INFO_EX ((FILE_INFO_BY_HANDLE_CLASS)22)
enum { DELETE_NOW = 1, REPLACE_EXISTING = 1, AS_POSIX = 2 };

typedef struct {
    DWORD flags;
    HANDLE folder;
    DWORD size; /* of the path, in bytes */
    WCHAR path[];
} RenameInfo;

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static int port_outcome(BOOL done)
{
    return done ? 0 : uv_translate_sys_error((int)GetLastError());
}

/* The caller frees it. NULL when out of memory. */
static WCHAR *port_widen(const char *path)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
    WCHAR *wide = calloc((size_t)size + 1, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, size);
    return wide;
}

static HANDLE port_open_handle(const char *path, DWORD access, DWORD share, bool follow)
{
    WCHAR *wide = port_widen(path);
    DWORD flags = FILE_FLAG_BACKUP_SEMANTICS | (follow ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    HANDLE file =
        wide ? CreateFileW(wide, access, share, NULL, OPEN_EXISTING, flags, NULL) : INVALID_HANDLE_VALUE;
    DWORD error = wide ? GetLastError() : ERROR_OUTOFMEMORY;
    free(wide);
    SetLastError(error);
    return file;
}

/* A Store program is reached through a link that only CreateProcess can follow. */
static bool port_is_alias(const char *path)
{
    FILE_ATTRIBUTE_TAG_INFO info;
    HANDLE file = port_open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, false);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool alias = GetFileInformationByHandleEx(file, FileAttributeTagInfo, &info, sizeof info) &&
                 (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                 info.ReparseTag == APP_EXECUTION_ALIAS;
    CloseHandle(file);
    return alias;
}

/* libuv's seconds are a long, which here ends in 2038. */
static void port_read_time(const char *path, bool follow, PortTime *modified)
{
    const int64_t ticks_per_second = 10000000, seconds_to_1970 = 11644473600;
    FILETIME time;
    HANDLE file = port_open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, follow);
    if (file == INVALID_HANDLE_VALUE)
        return;
    if (GetFileTime(file, NULL, NULL, &time)) {
        int64_t ticks = (int64_t)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
        *modified =
            (PortTime){ticks / ticks_per_second - seconds_to_1970, (int32_t)(ticks % ticks_per_second * 100)};
    }
    CloseHandle(file);
}

int port_stat(const char *path, bool follow, uv_stat_t *info, PortTime *modified)
{
    uv_fs_t request;
    int code = (follow ? uv_fs_stat : uv_fs_lstat)(NULL, &request, path, NULL);
    if (code && follow && !file_is_missing(code) && port_is_alias(path)) {
        uv_fs_req_cleanup(&request);
        follow = false;
        code = uv_fs_lstat(NULL, &request, path, NULL);
        request.statbuf.st_mode = (request.statbuf.st_mode & 07777) | S_IFREG;
    }
    if (code == 0)
        *info = request.statbuf;
    uv_fs_req_cleanup(&request);
    if (code)
        return code;
    if (descriptor_is_regular(info) && *path && port_is_separator(path[strlen(path) - 1]))
        return UV_ENOTDIR;
    if (modified) {
        *modified = (PortTime){info->st_mtim.tv_sec, info->st_mtim.tv_nsec};
        port_read_time(path, follow, modified);
    }
    return 0;
}

int port_set_modified(const char *path, double time)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_utime(NULL, &request, path, time, time, NULL));
}

static int port_move(const char *from, const char *to, DWORD flags)
{
    WCHAR *wide_from = port_widen(from), *wide_to = port_widen(to);
    int code = wide_from && wide_to ? port_outcome(MoveFileExW(wide_from, wide_to, flags)) : UV_ENOMEM;
    free(wide_from);
    free(wide_to);
    return code;
}

/* Replaces even a file that is open. Wine, FAT and Windows before 10 lack this. */
static bool port_rename_as_posix(const char *from, const char *to)
{
    WCHAR *wide = port_widen(to);
    DWORD room = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    DWORD size = (DWORD)(sizeof(RenameInfo) + room * sizeof(WCHAR));
    RenameInfo *info = room ? calloc(1, size) : NULL;
    DWORD length = info ? GetFullPathNameW(wide, room, info->path, NULL) : 0;
    HANDLE file =
        length && length < room ? port_open_handle(from, DELETE, SHARE_ALL, false) : INVALID_HANDLE_VALUE;
    bool done = false;
    if (file != INVALID_HANDLE_VALUE) {
        info->flags = REPLACE_EXISTING | AS_POSIX;
        info->size = length * (DWORD)sizeof(WCHAR);
        done = SetFileInformationByHandle(file, RENAME_INFO_EX, info, size);
        CloseHandle(file);
    }
    free(info);
    free(wide);
    return done;
}

static int port_delete(const char *path)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

/* A file that is in use can still be renamed, which frees its name. */
static int port_move_aside(const char *path, Text *aside)
{
    int code = draft_name(path, DRAFT_SLOTS, aside);
    return code ? code : port_move(path, aside->bytes, 0);
}

/* A program that is running cannot be deleted. Under a draft's name, a later writer will sweep it away. */
static void port_discard(const char *path)
{
    Text name = {0};
    bool gone = port_delete(path) == 0;
    for (unsigned slot = DRAFT_SLOTS; !gone && slot-- > 0;)
        gone = draft_name(path, slot, &name) == 0 && port_move(path, name.bytes, 0) == 0;
    text_free(&name);
}

/* The last resort, in which `to` names nothing for a moment. */
static int port_replace_in_steps(const char *from, const char *to, int refusal)
{
    uv_stat_t old;
    uv_fs_t request;
    if (port_stat(to, false, &old, NULL) != 0)
        return refusal;
    if (descriptor_is_folder(&old)) {
        int code = descriptor_result(&request, uv_fs_rmdir(NULL, &request, to, NULL));
        if (!code && (code = port_move(from, to, 0)) != 0)
            file_make_folders(to, 0777);
        return code;
    }
    Text aside = {0};
    int code = port_move_aside(to, &aside) ? refusal : 0;
    if (!code && (code = port_move(from, to, MOVEFILE_REPLACE_EXISTING)) != 0)
        port_move(aside.bytes, to, 0);
    if (!code)
        port_discard(aside.bytes);
    text_free(&aside);
    return code;
}

int port_rename(const char *from, const char *to)
{
    int code = port_rename_as_posix(from, to) ? 0 : port_move(from, to, MOVEFILE_REPLACE_EXISTING);
    return code == UV_EPERM || code == UV_EACCES ? port_replace_in_steps(from, to, code) : code;
}

int port_unlink(const char *path)
{
    /* An ordinary delete leaves the name taken until the last handle is closed. */
    HANDLE file = port_open_handle(path, DELETE, SHARE_ALL, false);
    if (file != INVALID_HANDLE_VALUE) {
        DWORD flags = DELETE_NOW | AS_POSIX;
        bool done = SetFileInformationByHandle(file, DISPOSITION_INFO_EX, &flags, sizeof flags);
        CloseHandle(file);
        if (done)
            return 0;
    }
    file = port_open_handle(path, DELETE, 0, false);
    bool in_use = file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION;
    if (file != INVALID_HANDLE_VALUE)
        CloseHandle(file);
    Text aside = {0};
    bool moved = in_use && port_move_aside(path, &aside) == 0;
    int code = port_delete(moved ? aside.bytes : path);
    if (code && moved)
        port_move(aside.bytes, path, 0);
    text_free(&aside);
    return code;
}

int port_hard_link(const char *target, const char *path)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_link(NULL, &request, target, path, NULL));
}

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
    const SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    WCHAR *wide_from = port_widen(from), *wide_to = port_widen(to);
    DWORD size = 0;
    if (wide_from && wide_to)
        GetFileSecurityW(wide_from, parts, NULL, 0, &size);
    void *security = size ? malloc(size) : NULL;
    /* Naming another user as the owner takes a privilege. */
    if (security && GetFileSecurityW(wide_from, parts, security, size, &size) &&
        !SetFileSecurityW(wide_to, parts, security))
        SetFileSecurityW(wide_to, DACL_SECURITY_INFORMATION, security);
    free(security);
    free(wide_from);
    free(wide_to);
}
