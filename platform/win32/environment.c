/* The environment on Windows, which has a lock of its own. */
#include "platform/environment.h"

#include <stdlib.h>
#include <time.h>

int environment_set(const char *name, const char *value)
{
    /* The C runtime keeps a time zone of its own, by which the times in a zip file are read. */
    if (_stricmp(name, "TZ") == 0 && _putenv_s("TZ", value ? value : "") == 0)
        _tzset();
    if (value)
        return uv_os_setenv(name, value);
    int code = uv_os_unsetenv(name);
    return GetLastError() == ERROR_ENVVAR_NOT_FOUND ? 0 : code;
}

int environment_get(const char *name, char *buffer, size_t *size)
{
    return uv_os_getenv(name, buffer, size);
}

int environment_list(uv_env_item_t **items, int *count)
{
    return uv_os_environ(items, count);
}
