/* Preloaded by test_shortages.py, to refuse what the variable REFUSE names. */
#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static int refuses(const char *what)
{
    const char *refused = getenv("REFUSE");
    return refused && strcmp(refused, what) == 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *), void *argument)
{
    int (*next)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) =
        dlsym(RTLD_NEXT, "pthread_create");
    return refuses("threads") ? EAGAIN : next(thread, options, run, argument);
}

/* As macOS does for a connection that has been reset. */
int setsockopt(int socket, int level, int name, const void *value, socklen_t size)
{
    int (*next)(int, int, int, const void *, socklen_t) = dlsym(RTLD_NEXT, "setsockopt");
    if (level != IPPROTO_TCP || !refuses("options"))
        return next(socket, level, name, value, size);
    errno = EINVAL;
    return -1;
}
