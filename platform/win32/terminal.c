/* The terminal on Windows: a console. */
#include "platform/term/terminal.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "platform/descriptor.h"

enum { OBEYS_SEQUENCES = ENABLE_PROCESSED_OUTPUT | 0x0004 /* ENABLE_VIRTUAL_TERMINAL_PROCESSING */ };

/* The console is the process's, and its handlers run on threads of their own. `hiding` is what has been asked
 * for, and `muted` says that echo is off by our doing. */
static atomic_int terminal_hiding, terminal_muted, terminal_hooked, terminal_uses_sequences;

bool terminal_size(uv_file file, int *columns, int *rows)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(uv_get_osfhandle(file), &screen))
        return false;
    *columns = screen.srWindow.Right - screen.srWindow.Left + 1;
    *rows = screen.srWindow.Bottom - screen.srWindow.Top + 1;
    return true;
}

bool terminal_takes_sequences(uv_file file)
{
    HANDLE console = uv_get_osfhandle(file);
    DWORD mode;
    if (!GetConsoleMode(console, &mode))
        return false;
    /* Wine accepts the mode, and then shows the sequences as text. */
    if (!terminal_uses_sequences && !GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version")) {
        terminal_uses_sequences = SetConsoleMode(console, mode | OBEYS_SEQUENCES) != 0;
        SetConsoleMode(console, mode);
    }
    return terminal_uses_sequences;
}

/* The mode is set only for the write, so that there is nothing to restore. */
int terminal_write(uv_file file, Str bytes)
{
    HANDLE console = uv_get_osfhandle(file);
    DWORD mode = 0;
    bool changed = terminal_uses_sequences && GetConsoleMode(console, &mode) &&
                   (mode & OBEYS_SEQUENCES) != OBEYS_SEQUENCES &&
                   SetConsoleMode(console, mode | OBEYS_SEQUENCES);
    int code = descriptor_write(file, bytes);
    if (changed)
        SetConsoleMode(console, mode);
    return code;
}

static void terminal_unmute(bool drop_input)
{
    HANDLE console = uv_get_osfhandle(DESCRIPTOR_INPUT);
    DWORD mode;
    if (!atomic_exchange(&terminal_muted, false) || !GetConsoleMode(console, &mode))
        return;
    if (drop_input)
        FlushConsoleInputBuffer(console);
    SetConsoleMode(console, mode | ENABLE_ECHO_INPUT);
}

void terminal_restore(void)
{
    terminal_unmute(true);
}

static BOOL WINAPI terminal_on_interrupt(DWORD event)
{
    (void)event;
    terminal_restore();
    return FALSE;
}

int terminal_hide_typing(void)
{
    HANDLE console = uv_get_osfhandle(DESCRIPTOR_INPUT);
    DWORD mode;
    if (!GetConsoleMode(console, &mode))
        return UV_ENOTTY;
    if (atomic_exchange(&terminal_hiding, true))
        return UV_EBUSY;
    if (!atomic_exchange(&terminal_hooked, true))
        atexit(terminal_restore);
    SetConsoleCtrlHandler(terminal_on_interrupt, TRUE);
    terminal_muted = (mode & ENABLE_ECHO_INPUT) != 0;
    if (SetConsoleMode(console, mode & ~(DWORD)ENABLE_ECHO_INPUT))
        return 0;
    terminal_show_typing();
    return UV_EIO;
}

void terminal_show_typing(void)
{
    terminal_unmute(false);
    SetConsoleCtrlHandler(terminal_on_interrupt, FALSE);
    terminal_hiding = false;
}
