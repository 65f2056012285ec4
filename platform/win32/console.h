/* The console that the commands write to. */
#ifndef PLATFORM_WIN32_CONSOLE_H
#define PLATFORM_WIN32_CONSOLE_H

/* Makes it show UTF-8 until this process ends. Call it once, at the start of `main`. */
void console_use_utf8(void);

#endif
