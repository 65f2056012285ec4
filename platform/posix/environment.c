/* The environment on POSIX systems.
 *
 * Not by setenv, which frees and shifts what another thread may be reading: getaddrinfo, libcurl and exec all
 * read `environ` without a lock. Here nothing is freed, and each step is one store that leaves a whole list,
 * so such a reader finds every variable but the one that is changing. */
#include "platform/environment.h"
#include "base/compact.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char **environ; /* NOLINT: not every system's headers declare it */

/* A list or an entry. They are chained only to keep them in a leak checker's sight. */
typedef struct EnvironmentBlock {
    struct EnvironmentBlock *previous;
} EnvironmentBlock;

/* The environment is the process's, and so is all that is known of it. */
static pthread_mutex_t environment_lock = PTHREAD_MUTEX_INITIALIZER;
static EnvironmentBlock *environment_blocks;
static char **environment_ours, **environment_end; /* the list that we last made `environ`, and its room */

static void *environment_allocate(size_t size)
{
    EnvironmentBlock *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->previous = environment_blocks;
    environment_blocks = block;
    return block + 1;
}

static void environment_publish(char **list)
{
    environment_ours = list;
    __atomic_store_n(&environ, list, __ATOMIC_RELEASE);
}

/* Makes `environ` a list of ours, with room for one more entry. */
static bool environment_make_room(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    if (environ && environ == environment_ours && environ + count + 1 < environment_end)
        return true;
    size_t room = 2 * count + 16;
    char **list = environment_allocate(room * sizeof *list);
    if (!list)
        return false;
    for (size_t i = 0; i < count; i++)
        list[i] = environ[i];
    environment_end = list + room;
    environment_publish(list);
    return true;
}

/* The place of the variable's entry, or else of the NULL that ends the list. */
static char **environment_find(const char *name)
{
    size_t size = strlen(name);
    char **place = environ;
    while (*place && !(strncmp(*place, name, size) == 0 && (*place)[size] == '='))
        place++;
    return place;
}

static int environment_put(const char *name, const char *value)
{
    char **place = environment_find(name);
    if (*place && strcmp(*place + strlen(name) + 1, value) == 0)
        return 0;
    size_t size = strlen(name) + strlen(value) + 2;
    char *entry = environment_allocate(size);
    if (!entry)
        return UV_ENOMEM;
    snprintf(entry, size, "%s=%s", name, value);
    if (!*place)
        place[1] = NULL;
    __atomic_store_n(place, entry, __ATOMIC_RELEASE);
    return 0;
}

/* The first entry takes the place of the one that goes, and the list then starts one later. */
static int environment_remove(const char *name)
{
    for (char **place = environment_find(name); *place; place = environment_find(name)) {
        __atomic_store_n(place, environ[0], __ATOMIC_RELEASE);
        environment_publish(environ + 1);
    }
    return 0;
}

int environment_set(const char *name, const char *value)
{
    pthread_mutex_lock(&environment_lock);
    int code = !environment_make_room() ? UV_ENOMEM
               : value                  ? environment_put(name, value)
                                        : environment_remove(name);
    pthread_mutex_unlock(&environment_lock);
    return code;
}

int environment_get(const char *name, char *buffer, size_t *size)
{
    pthread_mutex_lock(&environment_lock);
    int code = uv_os_getenv(name, buffer, size);
    pthread_mutex_unlock(&environment_lock);
    return code;
}

int environment_list(uv_env_item_t **items, int *count)
{
    pthread_mutex_lock(&environment_lock);
    int code = uv_os_environ(items, count);
    pthread_mutex_unlock(&environment_lock);
    return code;
}
