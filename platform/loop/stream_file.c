/* Streams that are files. A job reads into its own reply, or writes from it, and one runs at a time. */
#include "base/compact.h"
#include "platform/descriptor.h"
#include "platform/loop/stream.h"
#include "platform/port.h"

Stream *stream_file_new(Platform *platform, uv_file file, const char *name, bool endless)
{
    Stream *stream = stream_new(platform);
    if (stream) {
        stream->is_file = true;
        stream->endless = endless;
        stream->file = file;
        stream->offset = -1;
        text_add(&stream->name, str_from(name));
    }
    return stream;
}

int stream_file_flush_now(Stream *stream)
{
    int code = stream->stalled ? 0 : descriptor_write(stream->file, text_str(&stream->output));
    text_clear(&stream->output);
    return code;
}

int stream_file_close(Stream *stream)
{
    stream->closing = true;
    if (stream->job)
        return 0;
    int code = stream_file_flush_now(stream);
    if (stream->locked)
        port_unlock(stream->file);
    int closed = stream->file > DESCRIPTOR_ERROR ? descriptor_close(stream->file) : 0;
    stream_free(stream);
    return code ? code : closed;
}

static int64_t stream_file_after(Job *job, int64_t result)
{
    Stream *stream = job->subject;
    text_free(&job->request.reply);
    stream->job = NULL;
    stream->writing = false;
    if (stream->closing)
        stream_file_close(stream);
    return result;
}

Job *stream_file_job(Vm *vm, Slot *slots, JobWork *work)
{
    Stream *stream = platform_pointer(slots[0]);
    if (stream->job && stream->job->request.left) {
        stream->job->request.left = false;
        stream->job->numbers[1].i = true;
        slots[0].i = platform_number(stream->job);
        return NULL;
    }
    Job *job = job_new(vm, slots, work, 0, 0);
    if (job && stream->job) {
        request_complete(&job->request, UV_EBUSY);
        return NULL;
    }
    if (job) {
        job->after = stream_file_after;
        job->subject = stream;
        job->endless = stream->endless;
        job->interruptible = true;
        job->file = stream->file;
        stream->job = job;
    }
    return job;
}

/* Whether another task has taken it over. It may yet answer the interruption that was meant for the first. */
static bool stream_file_was_left(const Job *job)
{
    return job->numbers[1].i;
}

static int64_t stream_file_read_work(Job *job)
{
    Text *into = &job->request.reply;
    if (!memory_reserve(&into->allocator, &into->bytes, &into->capacity, STREAM_BUFFER_SIZE, 1))
        return UV_ENOMEM;
    return descriptor_read(job->file, into->bytes, STREAM_BUFFER_SIZE, job->numbers[0].i);
}

static int64_t stream_file_after_read(Job *job, int64_t result)
{
    Stream *stream = job->subject;
    if (result > 0 && stream->offset >= 0)
        stream->offset += result;
    if (result > 0 && !stream_add_input(stream, (Str){job->request.reply.bytes, (size_t)result}))
        result = UV_ENOMEM;
    return stream_file_after(job, result == UV_ECANCELED && stream_file_was_left(job) ? 1 : result);
}

void stream_file_fill(Vm *vm, Slot *slots)
{
    const Stream *stream = platform_pointer(slots[0]);
    Job *job = stream_file_job(vm, slots, stream_file_read_work);
    if (job) {
        job->numbers[0].i = stream->offset;
        job->after = stream_file_after_read;
    }
    job_start(job);
}

static int64_t stream_file_write_work(Job *job)
{
    Str rest = text_str(&job->request.reply);
    int code = descriptor_write_on(job->file, &rest);
    job->numbers[0].u = job->request.reply.size - rest.size;
    return code;
}

/* What was cancelled goes back in the buffer, so that a later write leaves no gap. 1 asks for another flush.
 */
static int64_t stream_file_after_write(Job *job, int64_t result)
{
    Stream *stream = job->subject;
    stream->stalled = result == UV_ECANCELED || job->request.left;
    if (result == UV_ECANCELED) {
        Str given = text_str(&job->request.reply);
        Text rest = {0};
        text_add(&rest, str_slice(given, (size_t)job->numbers[0].u, given.size));
        text_add(&rest, text_str(&stream->output));
        text_free(&stream->output);
        stream->output = rest;
    }
    bool again = stream_file_was_left(job) && (result == 0 || result == UV_ECANCELED);
    return stream_file_after(job, again ? 1 : result);
}

void stream_file_flush(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Job *job = stream_file_job(vm, slots, stream_file_write_work);
    if (job) {
        stream->writing = true;
        job->after = stream_file_after_write;
        job->request.reply = stream->output;
        stream->output = (Text){0};
    }
    job_start(job);
}

void stream_file_write(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    text_add(&stream->output, native_str(slots[1].string));
    if (stream->output.size >= STREAM_BUFFER_SIZE || stream->output.failed)
        stream_file_flush(vm, slots);
    else
        slots[0].i = 0;
}
