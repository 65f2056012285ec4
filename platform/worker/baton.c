/* A lock that can be waited for with a limit, and that counts its owners. */
#include "base/compact.h"

#include "platform/worker/baton.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

struct Baton {
    atomic_size_t shares;
    uv_mutex_t mutex;
    uv_cond_t passed;
    size_t moves[2]; /* for each stream, how often it has been taken or passed: odd while it is taken */
};

Baton *baton_new(void)
{
    Baton *baton = calloc(1, sizeof *baton);
    if (baton && uv_mutex_init(&baton->mutex) == 0) {
        if (uv_cond_init(&baton->passed) == 0)
            return baton_share(baton);
        uv_mutex_destroy(&baton->mutex);
    }
    free(baton);
    return NULL;
}

Baton *baton_share(Baton *baton)
{
    if (baton)
        atomic_fetch_add(&baton->shares, 1);
    return baton;
}

void baton_drop(Baton *baton)
{
    if (!baton || atomic_fetch_sub(&baton->shares, 1) > 1)
        return;
    uv_cond_destroy(&baton->passed);
    uv_mutex_destroy(&baton->mutex);
    free(baton);
}

bool baton_take(Baton *baton, int file, uint64_t milliseconds)
{
    if (!baton)
        return true;
    size_t *moves = &baton->moves[file - 1];
    uv_mutex_lock(&baton->mutex);
    for (bool moving = true; *moves % 2 && moving;) {
        size_t before = *moves;
        if (milliseconds == UINT64_MAX)
            uv_cond_wait(&baton->passed, &baton->mutex);
        else
            moving = uv_cond_timedwait(&baton->passed, &baton->mutex, milliseconds * 1000000) == 0 ||
                     *moves != before;
    }
    bool got = *moves % 2 == 0;
    *moves += got;
    uv_mutex_unlock(&baton->mutex);
    return got;
}

void baton_pass(Baton *baton, int file)
{
    if (!baton)
        return;
    uv_mutex_lock(&baton->mutex);
    baton->moves[file - 1]++;
    uv_cond_broadcast(&baton->passed);
    uv_mutex_unlock(&baton->mutex);
}
