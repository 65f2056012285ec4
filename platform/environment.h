/* Changing the process's environment while other threads read it: posix/environment.c and
 * win32/environment.c. A function that returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_ENVIRONMENT_H
#define PLATFORM_ENVIRONMENT_H

#include <uv.h>

/* A NULL `value` removes the variable. `name` is not empty and has no `=`. */
int environment_set(const char *name, const char *value);
/* As uv_os_getenv and uv_os_environ, but never in the midst of a change. */
int environment_get(const char *name, char *buffer, size_t *size);
int environment_list(uv_env_item_t **items, int *count);

#endif
