/* The running system and process, as far as libuv and the compiler's macros describe them. The rest of
 * system.h is in posix/port.c and win32/port.c. */
#include "base/compact.h"

#include "platform/system.h"

#include "platform/environment.h"
#include "platform/port.h"
#include "platform/spawn.h"

#if defined(_WIN32)
#define SYSTEM_NAME "windows"
#define SYSTEM_TAG "win32"
#elif defined(__linux__)
#define SYSTEM_NAME "linux"
#elif defined(__APPLE__)
#define SYSTEM_NAME "macos"
#elif defined(__FreeBSD__)
#define SYSTEM_NAME "freebsd"
#elif defined(__NetBSD__)
#define SYSTEM_NAME "netbsd"
#elif defined(__OpenBSD__)
#define SYSTEM_NAME "openbsd"
#else
#define SYSTEM_NAME "unknown"
#define SYSTEM_TAG "posix"
#endif

#ifndef SYSTEM_TAG
#define SYSTEM_TAG SYSTEM_NAME
#endif

#if defined(__x86_64__)
#define SYSTEM_CPU "x86_64"
#elif defined(__i386__)
#define SYSTEM_CPU "i686"
#elif defined(__aarch64__)
#define SYSTEM_CPU "aarch64"
#elif defined(__arm__)
#define SYSTEM_CPU "arm"
#elif defined(__s390x__)
#define SYSTEM_CPU "s390x"
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define SYSTEM_CPU "powerpc64le"
#elif defined(__powerpc64__)
#define SYSTEM_CPU "powerpc64"
#elif defined(__powerpc__)
#define SYSTEM_CPU "powerpc"
#elif defined(__riscv) && __riscv_xlen == 64
#define SYSTEM_CPU "riscv64"
#else
#define SYSTEM_CPU "unknown"
#endif

/* musl defines no macro of its own. */
#if defined(__linux__) && !defined(__GLIBC__) && !defined(__BIONIC__)
#define SYSTEM_LIBC "-musl"
#else
#define SYSTEM_LIBC ""
#endif

const char *system_name(void)
{
    return SYSTEM_NAME;
}

const char *system_cpu(void)
{
    return SYSTEM_CPU;
}

const char *system_tag(void)
{
    return SYSTEM_TAG;
}

const char *system_target(void)
{
    return SYSTEM_NAME "-" SYSTEM_CPU SYSTEM_LIBC;
}

/* Makes room for `size` more bytes after those of `out`, and returns it. NULL when out of memory. */
static char *system_make_room(Text *out, size_t size)
{
    out->failed |= !memory_reserve(&out->allocator, &out->bytes, &out->capacity, out->size + size, 1);
    return out->failed ? NULL : out->bytes + out->size;
}

/* Asks `query`, or the environment for `variable`, with as large a buffer as it turns out to need. */
static int system_ask(int (*query)(char *buffer, size_t *size), const char *variable, Text *out)
{
    for (size_t room = 256;; room *= 2) {
        size_t size = room;
        char *buffer = system_make_room(out, room);
        if (!buffer)
            return UV_ENOMEM;
        int code = query ? query(buffer, &size) : environment_get(variable, buffer, &size);
        /* uv_exepath cuts its answer short without saying so, or on some systems fails in other ways. */
        bool cut = code == UV_ENOBUFS || code == UV_ERANGE || (code == 0 && size + 1 >= room);
        out->size += code || cut ? 0 : size;
        out->bytes[out->size] = '\0';
        if (!cut)
            return code;
    }
}

int system_query(int (*query)(char *buffer, size_t *size), Text *out)
{
    return system_ask(query, NULL, out);
}

bool system_env(const char *name, Text *out)
{
    return system_ask(NULL, name, out) == 0;
}

static void system_on_end(void *place, int64_t status)
{
    *(int *)place = (int)status;
}

int system_spawn_and_wait(const uv_process_options_t *options, int *status)
{
    uv_loop_t loop;
    port_reserve_standard_streams();
    int code = port_start_loop(&loop);
    if (code)
        return code;
    uv_stdio_container_t streams[3];
    for (int i = 0; i < 3; i++)
        streams[i] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = i};
    uv_process_options_t inheriting = *options;
    if (options->stdio_count == 0) {
        inheriting.stdio = streams;
        inheriting.stdio_count = 3;
    }
    Spawned *child;
    code = spawn_start(&loop, &inheriting, system_on_end, status, &child);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return code;
}
