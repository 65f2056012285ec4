/* What Linux, the BSDs and macOS do in a way that Windows does not. */
#include "platform/port.h"
#include "base/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#if defined(__linux__) || defined(__FreeBSD__)
#include <sys/auxv.h>
#endif

#include "base/hash.h"
#include "platform/file.h"
#include "platform/signals.h"
#include "platform/system.h"

static int port_last_error(void)
{
    return uv_translate_sys_error(errno);
}

/* After a call that may block has failed: why, or 0 if it is to be made again. */
static int port_blocking_error(void)
{
    return errno != EINTR ? port_last_error() : signals_allows_interrupts() ? UV_ECANCELED : 0;
}

bool system_start(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return true;
}

const char *system_family(void)
{
    return "posix";
}

char system_list_separator(void)
{
    return ':';
}

bool port_is_separator(char byte)
{
    return byte == '/';
}

bool file_is_absolute(Str path)
{
    return str_starts_with(path, STR("/"));
}

const char *port_error_text(int code)
{
    return strerror(-code);
}

#ifdef __linux__

uint64_t system_seed(void)
{
    /* Hashed, because the C library makes its stack guard of these bytes. */
    const void *random = (const void *)getauxval(AT_RANDOM);
    return hash_bytes(random, random ? 16 : 0, (uintptr_t)&random);
}

#else

uint64_t system_seed(void)
{
    uint64_t seed;
    arc4random_buf(&seed, sizeof seed);
    return seed;
}

#endif

int port_user_folder(Str name, Text *out)
{
    if (!str_equal(name, STR("home")))
        return UV_ENOENT;
    const char *home = getenv("HOME");
    if (home && *home) {
        text_add(out, str_from(home));
        return out->failed ? UV_ENOMEM : 0;
    }
    uv_passwd_t user;
    int code = uv_os_get_passwd(&user);
    if (code)
        return code;
    text_add(out, str_from(user.homedir));
    uv_os_free_passwd(&user);
    return out->failed ? UV_ENOMEM : 0;
}

int system_cache_folder(Text *out)
{
    const char *folder = getenv("XDG_CACHE_HOME");
    bool given = folder && *folder == '/';
    int code = given ? 0 : port_user_folder(STR("home"), out);
    if (!code)
        text_add(out, str_from(given ? folder : "/.cache"));
    return out->failed ? UV_ENOMEM : code;
}

int port_map(uv_file file, size_t size, const char **bytes)
{
    void *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (pages == MAP_FAILED)
        return port_last_error();
    *bytes = pages;
    return 0;
}

void port_unmap(const char *bytes, size_t size)
{
    munmap((void *)bytes, size);
}

uv_file port_open(const char *path, int flags, int mode)
{
    for (;;) {
        int file = open(path, flags | O_CLOEXEC, mode);
        if (file >= 0 || (file = port_blocking_error()) != 0)
            return file;
    }
}

ssize_t port_write(uv_file file, uv_buf_t bytes)
{
    for (;;) {
        ssize_t count = write(file, bytes.base, bytes.len);
        if (count >= 0 || (count = port_blocking_error()) != 0)
            return count;
    }
}

size_t port_room(uv_file file)
{
    struct stat info;
    if (fstat(file, &info) != 0 || S_ISREG(info.st_mode))
        return SIZE_MAX;
    /* If it has failed, so will the write. */
    struct pollfd watch = {.fd = file, .events = POLLOUT};
    return poll(&watch, 1, 0) > 0 ? PIPE_BUF : 0;
}

int port_lock(uv_file file, bool shared, bool wait)
{
    /* Not fcntl, whose locks belong to the process and go when any descriptor of the file is closed. */
    int code = 0;
    while (!code && flock(file, (shared ? LOCK_SH : LOCK_EX) | (wait ? 0 : LOCK_NB)) != 0)
        code = errno == EWOULDBLOCK ? UV_EBUSY : port_blocking_error();
    return code;
}

void port_unlock(uv_file file)
{
    /* Closing is enough. LOCK_UN in a forked copy of a host would also take the lock from its parent. */
    (void)file;
}

bool port_is_terminal(uv_file file)
{
    return isatty(file);
}

ssize_t port_read_terminal(uv_file file, char *buffer, size_t size)
{
    (void)file;
    (void)buffer;
    (void)size;
    return UV_ENOTTY;
}

int port_await(uv_file file, bool writable)
{
    struct pollfd watch = {.fd = file, .events = writable ? POLLOUT : POLLIN};
    return poll(&watch, 1, -1) >= 0 ? 0 : port_blocking_error();
}

void port_reserve_standard_streams(void)
{
    /* Opened the wrong way round, so that using the stream still fails. */
    for (int file = 0; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0 && open("/dev/null", file == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

static void port_ignore_signal(int number)
{
    (void)number;
}

void port_survive_broken_pipes(void)
{
    /* A handler, because SIG_IGN would outlast exec. One that the host has set is left alone. */
    struct sigaction action;
    if (sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        action.sa_handler = port_ignore_signal;
        action.sa_flags = SA_RESTART;
        sigaction(SIGPIPE, &action, NULL);
    }
}

void port_keep_from_children(uv_os_sock_t socket)
{
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

void port_unchecked_roots(Text *out)
{
    (void)out;
}

void port_detach_thread(uv_thread_t thread)
{
    pthread_detach(thread);
}

int port_hand_over(const uv_process_options_t *options, int *status)
{
    (void)status;
    int here = options->cwd ? open(".", O_RDONLY | O_CLOEXEC) : -1;
    if (!options->cwd || chdir(options->cwd) == 0) {
        if (options->env)
            execve(options->file, options->args, options->env);
        else
            execv(options->file, options->args);
    }
    int code = port_last_error();
    if (here >= 0) {
        code = fchdir(here) == 0 ? code : port_last_error();
        close(here);
    }
    return code;
}

CpuFeatures port_cpu_features(void)
{
#if defined(__aarch64__) && (defined(__linux__) || defined(__FreeBSD__))
    enum { HAS_SHA2 = 1 << 6 };
    unsigned long bits = 0;
#ifdef __linux__
    bits = getauxval(AT_HWCAP);
#else
    elf_aux_info(AT_HWCAP, &bits, sizeof bits);
#endif
    return bits & HAS_SHA2 ? CPU_SHA256 : 0;
#else
    return 0;
#endif
}
