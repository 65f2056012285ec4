/* The terminal on POSIX systems. */
#include "platform/term/terminal.h"
#include "base/compact.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "platform/descriptor.h"

/* Those by which a user ends or stops a program. */
static const int terminal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

/* The terminal is the process's, and signal handlers need these. `hiding` is what has been asked for, and
 * `muted` says that echo is off by our doing. */
static atomic_int terminal_hiding, terminal_muted, terminal_hooked;

bool terminal_size(uv_file file, int *columns, int *rows)
{
    struct winsize size = {0};
    if (!isatty(file))
        return false;
    ioctl(file, TIOCGWINSZ, &size);
    *columns = size.ws_col;
    *rows = size.ws_row;
    return true;
}

bool terminal_takes_sequences(uv_file file)
{
    const char *kind = getenv("TERM");
    return !(kind && strcmp(kind, "dumb") == 0) && isatty(file);
}

int terminal_write(uv_file file, Str bytes)
{
    return descriptor_write(file, bytes);
}

/* The modes are then the shell's, and setting them would stop us. */
static bool terminal_is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static int terminal_mute(void)
{
    /* This stops us until the shell has put back the modes that we are to read. */
    if (terminal_is_in_background())
        tcdrain(STDIN_FILENO);
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) != 0)
        return uv_translate_sys_error(errno);
    if (!(modes.c_lflag & ECHO))
        return 0;
    modes.c_lflag &= ~(tcflag_t)ECHO;
    terminal_muted = true; /* first, since a signal may come in between */
    return tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0 ? 0 : uv_translate_sys_error(errno);
}

static void terminal_unmute(bool drop_input)
{
    if (!terminal_muted)
        return;
    struct termios modes;
    if (!terminal_is_in_background() && tcgetattr(STDIN_FILENO, &modes) == 0) {
        if (drop_input) /* not by TCSAFLUSH, which waits for the output to be read */
            tcflush(STDIN_FILENO, TCIFLUSH);
        modes.c_lflag |= ECHO;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    terminal_muted = false;
}

void terminal_restore(void)
{
    terminal_unmute(true);
}

/* Does what the signal would have done, with the terminal as it was found. Only a stop comes back. */
static void terminal_on_signal(int number)
{
    int error = errno;
    terminal_restore();
    struct sigaction ours, plain = {.sa_handler = SIG_DFL};
    sigaction(number, &plain, &ours);
    raise(number);
    sigaction(number, &ours, NULL);
    if (terminal_hiding)
        terminal_mute();
    errno = error;
}

/* A signal that is ignored, or that someone else handles, is left alone. */
static void terminal_replace_handlers(void (*from)(int), void (*to)(int))
{
    struct sigaction found, wanted = {.sa_handler = to, .sa_flags = SA_RESTART | SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(terminal_signals); i++)
        if (sigaction(terminal_signals[i], NULL, &found) == 0 && found.sa_handler == from)
            sigaction(terminal_signals[i], &wanted, NULL);
}

void terminal_heed_signals(void)
{
    if (terminal_hiding)
        terminal_replace_handlers(SIG_DFL, terminal_on_signal);
}

int terminal_hide_typing(void)
{
    if (atomic_exchange(&terminal_hiding, true))
        return UV_EBUSY;
    if (!atomic_exchange(&terminal_hooked, true))
        atexit(terminal_restore);
    terminal_heed_signals();
    int code = terminal_mute();
    if (code)
        terminal_show_typing();
    return code;
}

void terminal_show_typing(void)
{
    terminal_unmute(false);
    terminal_replace_handlers(terminal_on_signal, SIG_DFL);
    terminal_hiding = false;
}
