/* Runs blocking calls: at once, on libuv's pool, or on a thread of their own. */
#include "platform/loop/job.h"

#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/port.h"

enum { THREAD_STACK_SIZE = 256 << 10 };

static void job_complete(Job *job, int64_t result)
{
    request_complete(&job->request, job->after ? job->after(job, result) : result);
}

static void job_run_pooled(uv_work_t *pooled)
{
    Job *job = pooled->data;
    job->outcome = job->work(job);
}

static void job_on_pooled(uv_work_t *pooled, int status)
{
    Job *job = pooled->data;
    job_complete(job, status ? status : job->outcome);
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
    job_complete(job, job->outcome);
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
        uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = THREAD_STACK_SIZE};
        code = uv_thread_create_ex(&thread, &options, job_run_thread, job);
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

void job_start(Job *job)
{
    if (!job || job->request.done)
        return;
    Request *request = &job->request;
    if (job->request.reply.failed) {
        job_complete(job, UV_ENOMEM);
        return;
    }
    if (!request->platform->has_tasks) {
        /* What the program has printed may be the question that it now waits to have answered. */
        if (job->endless)
            output_drain(request->platform);
        job_complete(job, job->work(job));
        return;
    }
    uv_loop_t *loop;
    int code = request_loop(request->platform, &loop);
    job->pooled.data = job;
    job->endless |= job->opens && file_kind(job->paths[0]) == FILE_OTHER;
    if (!code)
        code = job->endless ? job_start_thread(job, loop)
                            : uv_queue_work(loop, &job->pooled, job_run_pooled, job_on_pooled);
    if (code)
        job_complete(job, code);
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
