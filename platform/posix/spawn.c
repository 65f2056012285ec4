/* Child processes on POSIX systems. Not by uv_spawn, which makes a child heed the signals that its parent was
 * told to ignore, as by nohup, and on Linux copies the tables of the whole heap. */
#include "platform/spawn.h"
#include "base/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/port.h"
#include "platform/signals.h"

enum { STREAMS = 3, NOT_STARTED_STATUS = 127, UNKNOWN_STATUS = 255 };

typedef struct PosixChild PosixChild;

/* A loop's children. It is the loop's `data` while there are any. */
typedef struct {
    SignalWatch watch;
    PosixChild *first;
} Brood;

struct PosixChild {
    Spawned spawned;
    Brood *brood;
    PosixChild *next, **link; /* `link` is what points at this one */
};

/* ---- In the child, which may share its parent's memory, and so only makes system calls ---- */

static void spawn_reset_signals(void)
{
    struct sigaction action, plain = {.sa_handler = SIG_DFL};
    for (int number = 1; number < NSIG; number++) {
        /* A host such as Python ignores these two for its own sake. */
        bool inherited = number != SIGPIPE && number != SIGXFSZ;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            !(action.sa_handler == SIG_IGN && inherited))
            sigaction(number, &plain, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool spawn_set_stream(int number, const uv_stdio_container_t *stream)
{
    if (stream->flags == UV_IGNORE) {
        /* The lower numbers are taken, so it gets this one, and needs no descriptor to spare. */
        close(number);
        return open("/dev/null", number == STDIN_FILENO ? O_RDONLY : O_RDWR) == number;
    }
    int file = stream->data.fd;
    if ((file == number ? fcntl(number, F_SETFD, 0) : dup2(file, number)) < 0)
        return false;
    /* Few programs can use a stream that does not block. */
    int flags = fcntl(number, F_GETFL);
    if (flags >= 0 && (flags & O_NONBLOCK))
        fcntl(number, F_SETFL, flags & ~O_NONBLOCK);
    return true;
}

#ifndef __linux__
extern char **environ;
#endif

static void spawn_execute(const uv_process_options_t *options)
{
#ifdef __linux__
    execvpe(options->file, options->args, options->env ? options->env : environ);
#else
    if (options->env)
        environ = options->env;
    execvp(options->file, options->args);
#endif
}

/* Becomes the program, or writes why not to `report`. */
static _Noreturn void spawn_become(const uv_process_options_t *options, int report)
{
    if (options->flags & UV_PROCESS_DETACHED)
        setsid();
    bool ready = true;
    for (int number = 0; ready && number < STREAMS; number++)
        ready = spawn_set_stream(number, &options->stdio[number]);
    if (ready && (!options->cwd || chdir(options->cwd) == 0)) {
        spawn_reset_signals();
        spawn_execute(options);
    }
    int error = errno;
    while (write(report, &error, sizeof error) < 0 && errno == EINTR) {
    }
    _exit(NOT_STARTED_STATUS);
}

/* ---- In the parent ---- */

/* Apart, so that the child spoils none of its caller's variables. */
static __attribute__((noinline)) pid_t spawn_fork(const uv_process_options_t *options, int report)
{
#ifdef __linux__
    pid_t pid = vfork(); /* NOLINT: posix_spawn can set neither the folder nor the session everywhere */
#else
    pid_t pid = fork(); /* their C libraries keep signal handlers in memory, which the child would reset */
#endif
    if (pid == 0)
        spawn_become(options, report); /* NOLINT */
    return pid;
}

/* Returns once the program has replaced the child, or cannot. */
static int spawn_create(const uv_process_options_t *options, pid_t *pid)
{
    uv_file report[2];
    int code = uv_pipe(report, 0, 0);
    if (code)
        return code;
    /* None of our handlers may run in the child. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *pid = spawn_fork(options, report[1]);
    int error = *pid < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(report[1]);
    while (*pid > 0 && read(report[0], &error, sizeof error) < 0 && errno == EINTR) {
    }
    close(report[0]);
    while (*pid > 0 && error && waitpid(*pid, NULL, 0) < 0 && errno == EINTR) {
    }
    return uv_translate_sys_error(error);
}

static void spawn_on_closed(uv_handle_t *handle)
{
    free(handle);
}

static void spawn_close_if_empty(Brood *brood)
{
    if (brood->first)
        return;
    brood->watch.handle.loop->data = NULL;
    signals_unwatch(&brood->watch);
    uv_close((uv_handle_t *)&brood->watch.handle, spawn_on_closed);
}

void spawn_release(Spawned *spawned)
{
    PosixChild *child = (PosixChild *)spawned;
    *child->link = child->next;
    if (child->next)
        child->next->link = child->link;
    spawn_close_if_empty(child->brood);
    free(child);
}

/* One signal may stand for several children, or for another loop's. */
static void spawn_on_signal(uv_signal_t *signal, int number)
{
    (void)number;
    for (PosixChild *child = ((Brood *)signal)->first, *next; child; child = next) {
        Spawned ended = child->spawned;
        next = child->next;
        int how = 0;
        pid_t pid = waitpid(ended.pid, &how, WNOHANG);
        if (pid == 0)
            continue;
        spawn_release(&child->spawned);
        /* The host may have waited for it first. */
        ended.on_end(ended.data, pid < 0            ? UNKNOWN_STATUS
                                 : WIFSIGNALED(how) ? system_exit_status(0, WTERMSIG(how))
                                                    : WEXITSTATUS(how));
    }
}

static int spawn_new_brood(uv_loop_t *loop)
{
    Brood *brood = calloc(1, sizeof *brood);
    int code = brood ? uv_signal_init(loop, &brood->watch.handle) : UV_ENOMEM;
    if (code) {
        free(brood);
        return code;
    }
    loop->data = brood;
    brood->watch.kind = SIGNAL_CHILD;
    code = signals_watch(&brood->watch, spawn_on_signal);
    if (code)
        spawn_close_if_empty(brood);
    /* A mask that was inherited would keep us waiting for ever. */
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    return code;
}

int spawn_start(uv_loop_t *loop, const uv_process_options_t *options, SpawnEnd *on_end, void *data,
                Spawned **child)
{
    int code = loop->data ? 0 : spawn_new_brood(loop);
    if (code)
        return code;
    Brood *brood = loop->data;
    PosixChild *made = malloc(sizeof *made);
    pid_t pid = 0;
    code = made ? spawn_create(options, &pid) : UV_ENOMEM;
    if (code) {
        free(made);
        spawn_close_if_empty(brood);
        return code;
    }
    *made = (PosixChild){{pid, on_end, data}, brood, brood->first, &brood->first};
    if (made->next)
        made->next->link = &made->next;
    brood->first = made;
    *child = &made->spawned;
    return 0;
}

int spawn_kill(Spawned *child, int signal)
{
    return uv_kill(child->pid, signal);
}

int spawn_pipe(uv_file ends[2], bool child_reads)
{
    int reading = child_reads ? 0 : UV_NONBLOCK_PIPE, writing = child_reads ? UV_NONBLOCK_PIPE : 0;
#ifndef __linux__
    /* A BSD's kqueue does not wake the writer of a full pipe when the reader leaves. Linux keeps the pipe,
     * because there a socket cannot be opened again as /dev/stdin. */
    if (child_reads)
        return uv_socketpair(SOCK_STREAM, 0, ends, reading, writing);
#endif
    return uv_pipe(ends, reading, writing);
}
