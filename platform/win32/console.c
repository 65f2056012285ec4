/* Keeping the console's code page at UTF-8 while any of our commands uses it.
 *
 * The code page belongs to the console, which outlives this process and may serve several at once, as in a
 * pipeline. So they count themselves in shared memory, and the last to leave puts the old one back. */
#include "platform/win32/console.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

typedef struct {
    LONG users;
    UINT old_code_page;
} ConsoleUse;

/* The process's own, and set once, before there is any thread. `console_use` is cleared atomically. */
static HANDLE console_mutex;
static void *volatile console_use;

static void console_leave(void)
{
    ConsoleUse *use = InterlockedExchangePointer(&console_use, NULL);
    if (!use)
        return;
    WaitForSingleObject(console_mutex, INFINITE);
    if (--use->users == 0)
        SetConsoleOutputCP(use->old_code_page);
    ReleaseMutex(console_mutex);
}

static void console_on_exit(void)
{
    fflush(NULL);
    console_leave();
}

static BOOL WINAPI console_on_interrupt(DWORD event)
{
    (void)event;
    console_leave();
    return FALSE;
}

void console_use_utf8(void)
{
    if (!GetConsoleOutputCP()) /* there is no console */
        return;
    char name[64];
    snprintf(name, sizeof name, "lang-console-lock-%p", (void *)GetConsoleWindow());
    console_mutex = CreateMutexA(NULL, FALSE, name);
    snprintf(name, sizeof name, "lang-console-use-%p", (void *)GetConsoleWindow());
    HANDLE memory =
        CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof(ConsoleUse), name);
    ConsoleUse *use = memory && console_mutex ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!use) { /* a process of another user has them, and will restore it */
        SetConsoleOutputCP(CP_UTF8);
        return;
    }
    WaitForSingleObject(console_mutex, INFINITE);
    if (use->users++ == 0)
        use->old_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    ReleaseMutex(console_mutex);
    console_use = use;
    atexit(console_on_exit);
    SetConsoleCtrlHandler(console_on_interrupt, TRUE);
}
