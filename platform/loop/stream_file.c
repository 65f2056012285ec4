/* Streams that are files. A job reads into its own reply, or writes from it, and one runs at a time. */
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
    int code = descriptor_write(stream->file, text_str(&stream->output));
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
    if (stream->closing)
        stream_file_close(stream);
    return result;
}

Job *stream_file_job(Vm *vm, Slot *slots, JobWork *work)
{
    Stream *stream = platform_pointer(slots[0]);
    Job *job = job_new(vm, slots, work, 0, 0);
    if (job && stream->job) {
        request_complete(&job->request, UV_EBUSY);
        return NULL;
    }
    if (job) {
        job->after = stream_file_after;
        job->subject = stream;
        job->endless = stream->endless;
        job->file = stream->file;
        stream->job = job;
    }
    return job;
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
    return stream_file_after(job, result);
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
    return descriptor_write(job->file, text_str(&job->request.reply));
}

void stream_file_flush(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    Job *job = stream_file_job(vm, slots, stream_file_write_work);
    if (job) {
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
