/* A few threads that run one VM's jobs in turn. */
#include "base/compact.h"

#include "platform/loop/pool.h"

#include <stdlib.h>

enum { MOST_THREADS = 4 };

struct Pool {
    uv_async_t signal; /* keeps the loop running only while there are jobs */
    uv_pid_t process;  /* a forked copy of a host has none of the threads */
    uv_thread_t threads[MOST_THREADS];
    size_t thread_count;
    size_t job_count; /* that have been added, and have yet to end */

    uv_mutex_t mutex; /* guards the rest, and each job's `line` and `queued` */
    uv_cond_t wanted;
    Ring queued, finished;
    bool closing;
};

/* NULL if there is none. */
static Job *pool_take_first(Ring *line)
{
    Ring *first = line->next;
    if (first == line)
        return NULL;
    ring_remove(first);
    return (Job *)((char *)first - offsetof(Job, line));
}

static void pool_run_thread(void *argument)
{
    Pool *pool = argument;
    uv_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        Job *job = pool_take_first(&pool->queued);
        if (!job) {
            uv_cond_wait(&pool->wanted, &pool->mutex);
            continue;
        }
        job->queued = false;
        uv_mutex_unlock(&pool->mutex);
        job->outcome = job->work(job);
        uv_mutex_lock(&pool->mutex);
        ring_add(&pool->finished, &job->line);
        uv_async_send(&pool->signal);
    }
    uv_mutex_unlock(&pool->mutex);
}

static void pool_forget_job(Pool *pool)
{
    if (--pool->job_count == 0)
        uv_unref((uv_handle_t *)&pool->signal);
}

static void pool_on_signal(uv_async_t *signal)
{
    Pool *pool = (Pool *)signal;
    for (;;) {
        uv_mutex_lock(&pool->mutex);
        Job *job = pool_take_first(&pool->finished);
        uv_mutex_unlock(&pool->mutex);
        if (!job)
            return;
        pool_forget_job(pool);
        job_end(job, job->outcome);
    }
}

static int pool_new(uv_loop_t *loop, Pool **made)
{
    Pool *pool = calloc(1, sizeof *pool);
    int code = pool ? uv_mutex_init(&pool->mutex) : UV_ENOMEM;
    if (code)
        goto no_mutex;
    if ((code = uv_cond_init(&pool->wanted)) != 0)
        goto no_condition;
    if ((code = uv_async_init(loop, &pool->signal, pool_on_signal)) != 0)
        goto no_signal;
    uv_unref((uv_handle_t *)&pool->signal);
    pool->process = uv_os_getpid();
    ring_init(&pool->queued);
    ring_init(&pool->finished);
    *made = pool;
    return 0;

no_signal:
    uv_cond_destroy(&pool->wanted);
no_condition:
    uv_mutex_destroy(&pool->mutex);
no_mutex:
    free(pool);
    return code;
}

int pool_add(Pool **place, uv_loop_t *loop, Job *job)
{
    int code = *place ? 0 : pool_new(loop, place);
    if (code)
        return code;
    Pool *pool = *place;
    if (pool->job_count >= pool->thread_count && pool->thread_count < MOST_THREADS) {
        code = companion_new_thread(&pool->threads[pool->thread_count], pool_run_thread, pool);
        pool->thread_count += code == 0;
    }
    if (pool->thread_count == 0)
        return code;
    pool->job_count++;
    uv_ref((uv_handle_t *)&pool->signal);
    uv_mutex_lock(&pool->mutex);
    job->queued = true;
    ring_add(&pool->queued, &job->line);
    uv_mutex_unlock(&pool->mutex);
    uv_cond_signal(&pool->wanted);
    return 0;
}

bool pool_withdraw(Pool *pool, Job *job)
{
    uv_mutex_lock(&pool->mutex);
    bool queued = job->queued;
    if (queued)
        ring_remove(&job->line);
    job->queued = false;
    uv_mutex_unlock(&pool->mutex);
    if (queued)
        pool_forget_job(pool);
    return queued;
}

void pool_close(Pool *pool)
{
    if (!pool)
        return;
    if (pool->process == uv_os_getpid()) {
        uv_mutex_lock(&pool->mutex);
        pool->closing = true;
        uv_cond_broadcast(&pool->wanted);
        uv_mutex_unlock(&pool->mutex);
        for (size_t i = 0; i < pool->thread_count; i++)
            uv_thread_join(&pool->threads[i]);
        uv_cond_destroy(&pool->wanted);
        uv_mutex_destroy(&pool->mutex);
    }
    request_free_handle(&pool->signal);
}
