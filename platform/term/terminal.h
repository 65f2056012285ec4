/* The terminal as a device: posix/terminal.c and win32/terminal.c. A function that returns an int gives 0, or
 * a negative code for file_error.
 *
 * libuv's tty handles are not used. They need a loop, take over the descriptor, and can turn echo off only
 * together with line editing and Ctrl-C. */
#ifndef PLATFORM_TERM_TERMINAL_H
#define PLATFORM_TERM_TERMINAL_H

#include <uv.h>

#include "base/text.h"

/* False if `file` is no terminal. One that does not know its size gives zeros. */
bool terminal_size(uv_file file, int *columns, int *rows);
/* Whether `file` is a terminal that will obey the escape sequences in what terminal_write sends it. */
bool terminal_takes_sequences(uv_file file);
/* As descriptor_write. */
int terminal_write(uv_file file, Str bytes);

/* Turns off the echo of standard input, until terminal_show_typing or the end of the process, however that
 * comes. UV_EBUSY if it is hidden already. */
int terminal_hide_typing(void);
void terminal_show_typing(void);
/* For the moment before the process dies or is replaced: turns echo on if we turned it off, and drops the
 * part of a secret that was typed, which the shell would read next. A signal handler may call it. */
void terminal_restore(void);
/* On POSIX systems, after giving a signal its default action back: keeps that from skipping terminal_restore.
 */
void terminal_heed_signals(void);

#endif
