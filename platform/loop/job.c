/* Runs blocking calls: at once, in a pool, or on a thread of their own. */
#include "platform/loop/job.h"

#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/loop/pool.h"
#include "platform/port.h"

enum { THREAD_STACK_SIZE = 256 << 10 };

void job_end(Job *job, int64_t result)
{
    request_complete(&job->request, job->after ? job->after(job, result) : result);
}

int job_new_thread(uv_thread_t *thread, uv_thread_cb run, void *argument)
{
    uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = THREAD_STACK_SIZE};
    return uv_thread_create_ex(thread, &options, run, argument);
}

static void job_run_thread(void *argument)
{
    Job *job = argument;
    job->outcome = job->work(job);
    uv_mutex_lock(&job->mutex);
    bool abandoned = job->abandoned;
    job->finished = true;
    if (!abandoned)
        uv_async_send(job->signal);
    uv_mutex_unlock(&job->mutex);
    if (!abandoned)
        return;
    if (job->file > DESCRIPTOR_ERROR)
        descriptor_close(job->file);
    uv_mutex_destroy(&job->mutex);
    text_free(&job->request.reply);
    free(job);
}

static void job_on_signal(uv_async_t *signal)
{
    Job *job = signal->data;
    /* The thread signals while it holds the mutex, and touches nothing after that. */
    uv_mutex_lock(&job->mutex);
    uv_mutex_unlock(&job->mutex);
    uv_mutex_destroy(&job->mutex);
    request_free_handle(signal);
    job_end(job, job->outcome);
}

bool job_abandon(Job *job)
{
    if (!job->endless)
        return false;
    uv_mutex_lock(&job->mutex);
    bool abandoned = job->abandoned = !job->finished;
    if (abandoned) {
        ring_remove(&job->request.ring);
        request_free_handle(job->signal);
    }
    uv_mutex_unlock(&job->mutex);
    return abandoned;
}

static void job_cancel(Request *request)
{
    if (request->platform->ending)
        job_abandon((Job *)request);
}

static int job_start_thread(Job *job, uv_loop_t *loop)
{
    job->signal = malloc(sizeof *job->signal);
    int code = job->signal ? uv_async_init(loop, job->signal, job_on_signal) : UV_ENOMEM;
    if (code) {
        free(job->signal);
        return code;
    }
    job->signal->data = job;
    code = uv_mutex_init(&job->mutex);
    if (!code) {
        uv_thread_t thread;
        code = job_new_thread(&thread, job_run_thread, job);
        if (!code) {
            port_detach_thread(thread);
            job->request.cancel = job_cancel;
            return 0;
        }
        uv_mutex_destroy(&job->mutex);
    }
    request_free_handle(job->signal);
    return code;
}

static void job_withdraw(Request *request)
{
    if (pool_withdraw(request->platform->remote_pool, (Job *)request))
        job_end((Job *)request, UV_ECANCELED);
}

static int job_start_elsewhere(Job *job)
{
    Platform *platform = job->request.platform;
    uv_loop_t *loop;
    int code = request_loop(platform, &loop);
    if (code)
        return code;
    if (job->endless)
        return job_start_thread(job, loop);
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
    if (platform->has_tasks || platform->has_watches)
        job->endless |= job->opens && file_kind(job->paths[0]) == FILE_OTHER;
    if (platform->has_tasks || (platform->has_watches && (job->endless || job->remote))) {
        int code = job_start_elsewhere(job);
        /* Work that ends by itself is better done here, late for the other tasks, than not at all. */
        if (code && job->endless)
            job_end(job, code);
        if (!code || job->endless)
            return;
    }
    /* What the program has printed may be the question that it now waits to have answered. */
    if (job->endless || job->remote)
        output_drain(platform);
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
        job->paths[i] = memcpy(next, path->bytes, (size_t)path->size);
        next += path->size + 1;
        if (!platform_is_c_string(path))
            request_complete(&job->request, UV_EINVAL);
    }
    for (int i = 0; i < numbers; i++)
        job->numbers[i] = slots[paths + i];
    slots[0] = number;
    return job;
}
