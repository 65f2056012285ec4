/* Runs blocking calls: at once, in a pool, or on a thread of their own. */
#include "base/compact.h"

#include "platform/loop/job.h"

#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/loop/pool.h"
#include "platform/port.h"
#include "platform/signals.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, MOST_INTERRUPTS = 100 };

void job_end(Job *job, int64_t result)
{
    request_complete(&job->request, job->after ? job->after(job, result) : result);
}

static void job_run_thread(void *argument)
{
    Job *job = argument;
    if (job->interruptible)
        signals_allow_interrupts();
    job->outcome = job->work(job);
    uv_mutex_lock(&job->own.mutex);
    bool abandoned = job->abandoned;
    job->finished = true;
    if (!abandoned) {
        uv_async_send(job->own.signal);
        uv_cond_signal(&job->own.changed);
    }
    uv_mutex_unlock(&job->own.mutex);
    if (!abandoned)
        return;
    if (job->file > DESCRIPTOR_ERROR)
        descriptor_close(job->file);
    uv_cond_destroy(&job->own.changed);
    uv_mutex_destroy(&job->own.mutex);
    text_free(&job->request.reply);
    free(job);
}

static void job_on_signal(uv_async_t *signal)
{
    Job *job = signal->data;
    /* The thread signals while it holds the mutex, and touches nothing after that. */
    uv_mutex_lock(&job->own.mutex);
    uv_mutex_unlock(&job->own.mutex);
    uv_cond_destroy(&job->own.changed);
    uv_mutex_destroy(&job->own.mutex);
    port_detach_thread(job->own.thread);
    request_free_handle(signal);
    job_end(job, job->outcome);
}

bool job_await(Job *job, uint64_t milliseconds)
{
    uv_mutex_lock(&job->own.mutex);
    while (!job->finished && milliseconds == JOB_FOR_EVER)
        uv_cond_wait(&job->own.changed, &job->own.mutex);
    if (!job->finished && milliseconds)
        uv_cond_timedwait(&job->own.changed, &job->own.mutex, milliseconds * NANOSECONDS_PER_MILLISECOND);
    bool finished = job->finished;
    uv_mutex_unlock(&job->own.mutex);
    if (finished)
        job_on_signal(job->own.signal);
    return finished;
}

bool job_abandon(Job *job)
{
    if (!job->endless)
        return false;
    uv_mutex_lock(&job->own.mutex);
    bool abandoned = job->abandoned = !job->finished;
    if (abandoned) {
        port_detach_thread(job->own.thread);
        ring_remove(&job->request.ring);
        request_free_handle(job->own.signal);
    }
    uv_mutex_unlock(&job->own.mutex);
    return abandoned;
}

static bool job_interrupt(Job *job)
{
    uv_mutex_lock(&job->own.mutex);
    bool possible = job->finished || signals_interrupt(job->own.thread);
    uv_mutex_unlock(&job->own.mutex);
    return possible;
}

static void job_cancel(Request *request)
{
    Job *job = (Job *)request;
    if (request->platform->ending) {
        job_abandon(job);
        return;
    }
    /* Again and again, as the thread may be on its way to the call that blocks. */
    for (int i = 0; job->interruptible && i < MOST_INTERRUPTS && job_interrupt(job); i++)
        if (job_await(job, 1))
            return;
}

static void job_withdraw(Request *request)
{
    if (pool_withdraw(request->platform->remote_pool, (Job *)request))
        job_end((Job *)request, UV_ECANCELED);
}

int job_start_elsewhere(Job *job)
{
    Platform *platform = job->request.platform;
    uv_loop_t *loop;
    int code = request_loop(platform, &loop);
    if (code)
        return code;
    if (job->endless) {
        if ((code = companion_start(&job->own, loop, job_run_thread, job_on_signal, job)) == 0)
            job->request.cancel = job_cancel;
        return code;
    }
    /* A file's job is never withdrawn, since it may hold what the program has written. */
    if (job->remote)
        job->request.cancel = job_withdraw;
    return pool_add(job->remote ? &platform->remote_pool : &platform->file_pool, loop, job);
}

void job_start(Job *job)
{
    if (!job || job->request.done)
        return;
    Platform *platform = job->request.platform;
    if (job->request.reply.failed) {
        job_end(job, UV_ENOMEM);
        return;
    }
    bool busy = platform_is_busy(platform);
    if (busy && job->opens && file_kind(job->paths[0]) == FILE_OTHER)
        job->endless = job->interruptible = true;
    if (platform->has_tasks || (busy && (job->endless || job->remote))) {
        int code = job_start_elsewhere(job);
        /* Work that ends by itself is better done here, late for the other tasks, than not at all. */
        if (!code)
            return;
        if (job->endless && !job->remote) {
            job_end(job, code);
            return;
        }
    }
    /* What the program has printed may be the question that it now waits to have answered. */
    if (job->endless || job->remote)
        output_offer(platform);
    job_end(job, job->work(job));
}

Job *job_new(Vm *vm, Slot *slots, JobWork *work, int paths, int numbers)
{
    size_t size = sizeof(Job);
    for (int i = 0; i < paths; i++)
        size += (size_t)slots[i].string->size + 1;
    Slot number;
    Job *job = request_new(vm, &number, size);
    if (!job)
        return NULL;
    job->work = work;
    job->file = -1;
    char *next = (char *)(job + 1);
    for (int i = 0; i < paths; i++) {
        const String *path = slots[i].string;
        job->paths[i] = memcpy(next, native_str(path).bytes, (size_t)path->size);
        next += path->size + 1;
        if (!platform_is_c_string(path))
            request_complete(&job->request, UV_EINVAL);
    }
    for (int i = 0; i < numbers; i++)
        job->numbers[i] = slots[paths + i];
    slots[0] = number;
    return job;
}
