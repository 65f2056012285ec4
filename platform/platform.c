/* The life of a VM's platform state, and the index of its primitives. */
#include "base/compact.h"

#include "platform/platform.h"

#include <stdlib.h>

#include "platform/ffi/functions.h"
#include "platform/file.h"
#include "platform/loop/request.h"
#include "platform/loop/stream.h"
#include "platform/plugin/plugin.h"
#include "platform/port.h"
#include "platform/term/term.h"
#include "platform/worker/baton.h"
#include "platform/worker/worker.h"

/* clang-format off */
const Native *const platform_natives[] = {
    output_natives,
    os_natives,
    request_natives,
    stream_natives,
    fs_natives,
    clock_natives,
    process_natives,
    net_natives,
    signal_natives,
    term_natives,
    gzip_natives,
    channel_natives,
    thread_natives,
    plugin_natives,
    c_call_natives,
    c_callback_natives,
    c_blocking_natives,
    NULL,
};
/* clang-format on */

bool platform_attach(Vm *vm, const char *const *arguments, size_t count)
{
    size_t head = sizeof(Platform) + count * sizeof(char *), size = head;
    for (size_t i = 0; i < count; i++)
        size += strlen(arguments[i]) + 1;
    Platform *platform = calloc(1, size);
    if (!platform)
        return false;
    char *next = (char *)platform + head;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(arguments[i]) + 1;
        platform->arguments[i] = memcpy(next, arguments[i], length);
        next += length;
    }
    platform->argument_count = count;
    ring_init(&platform->done);
    ring_init(&platform->requests);
    ring_init(&platform->streams);
    *native_context(vm, CONTEXT_PLATFORM) = platform;
    native_add_cpu_features(vm, port_cpu_features());
    return true;
}

void platform_name_program(Vm *vm, const char *path)
{
    platform_of(vm)->program = path;
}

void platform_detach(Vm *vm)
{
    Platform *platform = platform_of(vm);
    if (!platform)
        return;
    platform->ending = true;
    if (platform->peer)
        peer_leave(platform->peer);
    output_drain(platform);
    term_leave(platform, true);
    stream_close_all(platform);
    request_cancel_all(platform);
    stream_close_all(platform); /* the files that were being opened */
    c_functions_detach(vm);
    text_free(&platform->answer);
    text_free(&platform->unwritten);
    free(platform->read_buffer);
    free(platform->output.bytes);
    baton_drop(platform->output.baton);
    free(platform);
    *native_context(vm, CONTEXT_PLATFORM) = NULL;
}

void platform_keep_failure(Platform *platform, const char *name, int code)
{
    if (!platform->unwritten.size)
        text_format(&platform->unwritten, "cannot write %s: %s", name, file_error(code));
}

const char *platform_flush(Vm *vm, bool last)
{
    Platform *platform = platform_of(vm);
    if (!platform)
        return NULL;
    output_drain(platform);
    term_leave(platform, last);
    stream_flush_all(platform);
    if (!last)
        return NULL;
    int printed = output_flush(platform);
    if (printed && printed != UV_EPIPE)
        platform_keep_failure(platform, "the output", printed);
    Text *kept = &platform->unwritten;
    if (!kept->size && !kept->failed)
        return NULL;
    text_free(&platform->answer);
    platform->answer = *kept;
    *kept = (Text){0};
    return platform->answer.failed ? "cannot write a file, or say which: out of memory"
                                   : platform->answer.bytes;
}

void platform_exit(Vm *vm, int status)
{
    Platform *platform = platform_of(vm);
    platform->exited = true;
    platform->exit_status = status;
    native_suspend(vm);
}

bool platform_take_exit(Vm *vm, int *status)
{
    Platform *platform = platform_of(vm);
    if (!platform || !platform->exited)
        return false;
    platform->exited = false;
    *status = platform->exit_status;
    return true;
}

void platform_reserve_streams(Platform *platform)
{
    if (!platform->streams_reserved)
        port_reserve_standard_streams();
    platform->streams_reserved = true;
}
