/* Blocking calls on open files. */
#include "base/compact.h"

#include "platform/descriptor.h"

#include "platform/port.h"
#include "platform/signals.h"

/* libuv counts in an int, macOS refuses more than INT_MAX, and so do some Windows pipes far below it. */
enum { LARGEST_TRANSFER = 16 << 20 };

int descriptor_result(uv_fs_t *request, int result)
{
    uv_fs_req_cleanup(request);
    return result;
}

void descriptor_stat(uv_file file, uv_stat_t *info)
{
    uv_fs_t request;
    *info = uv_fs_fstat(NULL, &request, file, NULL) == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
}

uv_file descriptor_open(const char *path, int flags, int mode, uv_stat_t *info)
{
    uv_file file = port_open(path, flags, mode);
    if (file < 0)
        return file;
    descriptor_stat(file, info);
    if (!descriptor_is_folder(info))
        return file;
    descriptor_close(file);
    return UV_EISDIR;
}

int descriptor_close(uv_file file)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_close(NULL, &request, file, NULL));
}

static uv_buf_t descriptor_buffer(const char *bytes, size_t size)
{
    return uv_buf_init((char *)bytes, size < LARGEST_TRANSFER ? (unsigned)size : LARGEST_TRANSFER);
}

ssize_t descriptor_read(uv_file file, char *buffer, size_t size, int64_t offset)
{
    ssize_t count = port_read_terminal(file, buffer, size);
    if (count != UV_ENOTTY)
        return count;
    uv_buf_t piece = descriptor_buffer(buffer, size);
    /* Reading is the one call that libuv does not repeat after a signal. */
    for (;;) {
        uv_fs_t request;
        count = descriptor_result(&request, uv_fs_read(NULL, &request, file, &piece, 1, offset, NULL));
        if (count != UV_EINTR && count != UV_EAGAIN)
            return count;
        int code = count == UV_EAGAIN            ? port_await(file, false)
                   : signals_allows_interrupts() ? UV_ECANCELED
                                                 : 0;
        if (code)
            return code;
    }
}

int descriptor_write_on(uv_file file, Str *rest)
{
    int code = 0;
    while (!code && rest->size) {
        ssize_t count = port_write(file, descriptor_buffer(rest->bytes, rest->size));
        if (count > 0)
            *rest = str_slice(*rest, (size_t)count, rest->size);
        else
            code = count == UV_EAGAIN ? port_await(file, true) : count ? (int)count : UV_EIO;
    }
    return code;
}

int descriptor_write(uv_file file, Str bytes)
{
    return descriptor_write_on(file, &bytes);
}
