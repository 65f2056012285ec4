/* Standard output and standard error. The first is buffered, by lines on a terminal. The second is written at
 * once, after the first, so that the two keep their order when they lead to one place. */
#include <errno.h>
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/loop/outlet.h"
#include "platform/port.h"

enum {
    OUTPUT_SIZE = 32 << 10,
    SHARED_SIZE = 1000, /* less than any C library's buffer, so that it never writes half a line */
};

static void output_flush_shared(Output *output)
{
    if (output->shared && fflush(stdout) != 0 && !output->error)
        output->error = uv_translate_sys_error(errno);
    output->shared = 0;
}

/* Whether a failure means that the reader has gone, or the terminal has. */
static bool output_is_unread(uv_file file, int code)
{
    if (code != UV_EIO)
        return code == UV_EPIPE;
    uv_stat_t info;
    descriptor_stat(file, &info);
    return !descriptor_is_regular(&info);
}

void output_note_failure(Platform *platform, uv_file file, int code)
{
    Output *output = &platform->output;
    int *kept = file == DESCRIPTOR_ERROR ? &output->stderr_error : &output->error;
    if (output_is_unread(file, code) && signal_note_broken_pipe(platform)) {
        /* The program is cancelled once, and what it prints while it cleans up is dropped. */
        if (!output->unread)
            output->unchecked = OUTPUT_SIZE;
        output->unread = true;
    } else if (!*kept) {
        *kept = code;
    }
}

static int output_take_failure(Output *output, uv_file file)
{
    int *kept = file == DESCRIPTOR_ERROR ? &output->stderr_error : &output->error, code = *kept;
    *kept = 0;
    return code;
}

static void output_empty_into(Platform *platform, uv_file file, bool may_block)
{
    Output *output = &platform->output;
    output_flush_shared(output);
    Str content = {output->bytes, output->size};
    output->size = 0;
    if (content.size)
        outlet_write(platform, file, content, may_block);
}

static void output_offer_all(Platform *platform)
{
    output_empty_into(platform, DESCRIPTOR_OUTPUT, !platform_is_busy(platform));
}

void output_drain_within(Platform *platform, uint64_t milliseconds)
{
    output_empty_into(platform, DESCRIPTOR_OUTPUT, milliseconds == JOB_FOR_EVER);
    outlet_await(platform, DESCRIPTOR_OUTPUT, milliseconds);
    outlet_await(platform, DESCRIPTOR_ERROR, milliseconds);
}

void output_drain(Platform *platform)
{
    output_drain_within(platform, JOB_FOR_EVER);
}

void output_share(Platform *platform)
{
    Output *output = &platform->output;
    bool blocked = output->blocked[0] || output->blocked[1];
    if (!output->size && !blocked)
        return;
    if (blocked || output->terminal || output->baton || output->shared + output->size > SHARED_SIZE) {
        output_drain(platform);
        return;
    }
    if (fwrite(output->bytes, 1, output->size, stdout) < output->size && !output->error)
        output->error = uv_translate_sys_error(errno);
    output->shared += output->size;
    output->size = 0;
}

int output_flush(Platform *platform)
{
    output_drain(platform);
    return output_take_failure(&platform->output, DESCRIPTOR_OUTPUT);
}

/* Where the text of standard error has to go: behind that of standard output, if that is blocked and the two
 * lead to one place. */
static uv_file output_route_error(const Output *output)
{
    if (!output->blocked[0])
        return DESCRIPTOR_ERROR;
    uv_stat_t first, second;
    descriptor_stat(DESCRIPTOR_OUTPUT, &first);
    descriptor_stat(DESCRIPTOR_ERROR, &second);
    return first.st_ino && descriptor_is_same(&first, &second) ? DESCRIPTOR_OUTPUT : DESCRIPTOR_ERROR;
}

/* After something was passed on: a failure, or else the stream if its writer has to wait. */
static int output_outcome(Output *output, uv_file file)
{
    int code = output_take_failure(output, file);
    return code ? code : output->blocked[file == DESCRIPTOR_ERROR] ? file : 0;
}

/* Once there are workers, a line that has no end yet is kept back, or another thread's could land inside it.
 */
static void output_offer_lines(Platform *platform)
{
    Output *output = &platform->output;
    size_t size = output->size, whole = size;
    while (output->baton && whole && output->bytes[whole - 1] != '\n')
        whole--;
    output->size = whole;
    output_offer_all(platform);
    if (size > whole)
        memmove(output->bytes, output->bytes + whole, size - whole);
    output->size = size - whole;
}

/* Half a line is for a reader to see, as a prompt is. While the reader is behind, it can wait for its end. */
void output_offer(Platform *platform)
{
    if (platform->output.blocked[0])
        output_offer_lines(platform);
    else
        output_offer_all(platform);
}

/* Whether the line's end is still to be written. Another thread's line could come before it. */
static bool output_write_long(Platform *platform, uv_file file, Str text, bool newline)
{
    Text line = {0};
    if (newline && platform->output.baton) {
        text_add(&line, text);
        text_byte(&line, '\n');
    }
    bool whole = line.size && !line.failed;
    outlet_write(platform, file, whole ? text_str(&line) : text, !platform_is_busy(platform));
    text_free(&line);
    return newline && !whole;
}

static int output_write(Platform *platform, uv_file file, Str text, bool newline)
{
    Output *output = &platform->output;
    if (!output->bytes) {
        if (!(output->bytes = malloc(OUTPUT_SIZE)))
            return UV_ENOMEM;
        output->terminal = port_is_terminal(DESCRIPTOR_OUTPUT);
    }
    bool is_error = file == DESCRIPTOR_ERROR, by_lines = output->terminal || output->by_lines;
    bool now = is_error || (by_lines && (newline || memchr(text.bytes, '\n', text.size)));
    bool full = output->error || text.size >= OUTPUT_SIZE - output->size;
    if (full || is_error) {
        output_offer_lines(platform);
        if (is_error || text.size >= OUTPUT_SIZE - output->size)
            output_offer_all(platform);
        if (is_error)
            file = output_route_error(output);
        if (file == DESCRIPTOR_OUTPUT && output->error)
            return output_take_failure(output, file);
        if (text.size >= OUTPUT_SIZE) {
            newline = output_write_long(platform, file, text, newline);
            text.size = 0;
        }
    }
    memcpy(output->bytes + output->size, text.bytes, text.size);
    output->size += text.size;
    if (newline)
        output->bytes[output->size++] = '\n';
    if (now && !is_error && !output->terminal)
        output_offer_lines(platform);
    else if (now)
        output_empty_into(platform, file, !platform_is_busy(platform));
    return now || full ? output_outcome(output, file) : 0;
}

/* Once the reader has gone, nothing that the program goes on to say matters, so it ends quietly. A task that
 * does nothing but print can be cancelled after each bufferful. */
static void output_reply(Vm *vm, Slot *slots, uv_file file, int code)
{
    Platform *platform = platform_of(vm);
    if (code == UV_EPIPE) {
        platform_exit(vm, BROKEN_PIPE_STATUS);
        code = 0;
    } else if (platform->output.unchecked >= OUTPUT_SIZE) {
        platform->output.unchecked = 0;
        if (!code && platform->has_watches)
            code = file;
    }
    slots[0].i = code;
}

/* write_output(stream: int, text: string, newline: bool) -> int: 0, a negative code, or a stream to call the
 * waiter with */
static void output_write_native(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    uv_file file = slots[0].i == DESCRIPTOR_ERROR ? DESCRIPTOR_ERROR : DESCRIPTOR_OUTPUT;
    Str text = native_str(slots[1].string);
    native_charge_bytes(vm, text.size);
    platform->output.unchecked += text.size + 1;
    output_reply(vm, slots, file, output_write(platform, file, text, slots[2].i));
}

/* flush_output() -> int: likewise */
static void output_flush_native(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    output_offer_all(platform);
    output_reply(vm, slots, DESCRIPTOR_OUTPUT, output_outcome(&platform->output, DESCRIPTOR_OUTPUT));
}

/* set_output_waiter(waiter: fn(int)): before there is any task or watch */
static void output_set_waiter(Vm *vm, Slot *slots)
{
    Slot *waiter = &platform_of(vm)->output.waiter;
    if (waiter->object || native_add_root(vm, waiter))
        *waiter = slots[0];
}

/* output_waiter() -> fn(int) */
static void output_waiter(Vm *vm, Slot *slots)
{
    slots[0] = platform_of(vm)->output.waiter;
}

/* start_output_wait(stream: int, offer: bool) -> int */
static void output_start_wait(Vm *vm, Slot *slots)
{
    if (slots[1].i)
        output_offer_all(platform_of(vm));
    outlet_start_wait(vm, slots, (uv_file)slots[0].i);
}

/* output_error(code: int) -> string */
static void output_error_native(Vm *vm, Slot *slots)
{
    char text[128];
    snprintf(text, sizeof text, "cannot write the output: %s", file_error((int)slots[0].i));
    slots[0].string = native_copy_string(vm, str_from(text));
}

/* on_terminal(stream: int) -> bool */
static void output_on_terminal(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = port_is_terminal((uv_file)slots[0].i);
}

const Native output_natives[] = {
    {"std.core.write_output", output_write_native},
    {"std.core.output_error", output_error_native},
    {"std.core.output_waiter", output_waiter},
    {"std.internal.events.set_output_waiter", output_set_waiter},
    {"std.internal.events.start_output_wait", output_start_wait},
    {"std.io.write_output", output_write_native},
    {"std.io.output_error", output_error_native},
    {"std.io.flush_output", output_flush_native},
    {"std.io.on_terminal", output_on_terminal},
    {0},
};
