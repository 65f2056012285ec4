/* Standard output and standard error. The first is buffered, by lines on a terminal. The second is written at
 * once, after the first, so that the two keep their order when they lead to one place. */
#include <errno.h>
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/port.h"
#include "platform/state.h"

enum {
    OUTPUT_SIZE = 32 << 10,
    SHARED_SIZE = 1000,       /* less than any C library's buffer, so that it never writes half a line */
    BROKEN_PIPE_STATUS = 141, /* what a shell reports for SIGPIPE */
};

static void output_flush_shared(Output *output)
{
    if (output->shared && fflush(stdout) != 0 && !output->error)
        output->error = uv_translate_sys_error(errno);
    output->shared = 0;
}

static int output_empty_into(Output *output, uv_file file)
{
    output_flush_shared(output);
    Str content = {output->bytes, output->size};
    output->size = 0;
    return descriptor_write(file, content);
}

void output_drain(Platform *platform)
{
    Output *output = &platform->output;
    int code = output_empty_into(output, DESCRIPTOR_OUTPUT);
    if (!output->error)
        output->error = code;
}

void output_share(Platform *platform)
{
    Output *output = &platform->output;
    if (!output->size)
        return;
    if (output->terminal || output->shared + output->size > SHARED_SIZE) {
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
    int code = platform->output.error;
    platform->output.error = 0;
    return code;
}

static int output_write(Platform *platform, uv_file file, Str text, bool newline)
{
    Output *output = &platform->output;
    if (!output->bytes) {
        if (!(output->bytes = malloc(OUTPUT_SIZE)))
            return UV_ENOMEM;
        output->terminal = port_is_terminal(DESCRIPTOR_OUTPUT);
    }
    int code = 0;
    if (file == DESCRIPTOR_ERROR)
        output_drain(platform);
    else if (output->error || text.size >= OUTPUT_SIZE - output->size)
        code = output_flush(platform);
    if (!code && text.size >= OUTPUT_SIZE) {
        code = descriptor_write(file, text);
        text.size = 0;
    }
    if (code)
        return code;
    memcpy(output->bytes + output->size, text.bytes, text.size);
    output->size += text.size;
    if (newline)
        output->bytes[output->size++] = '\n';
    bool now =
        file == DESCRIPTOR_ERROR || (output->terminal && (newline || memchr(text.bytes, '\n', text.size)));
    return now ? output_empty_into(output, file) : 0;
}

/* Once the reader has gone, nothing that the program goes on to say matters, so it ends quietly. */
static void output_reply(Vm *vm, Slot *slots, int code)
{
    if (code == UV_EPIPE)
        platform_exit(vm, BROKEN_PIPE_STATUS);
    slots[0].i = code == UV_EPIPE ? 0 : code;
}

/* write_output(stream: int, text: string, newline: bool) -> int */
static void output_write_native(Vm *vm, Slot *slots)
{
    uv_file file = slots[0].i == DESCRIPTOR_ERROR ? DESCRIPTOR_ERROR : DESCRIPTOR_OUTPUT;
    native_charge_bytes(vm, (uint64_t)slots[1].string->size);
    output_reply(vm, slots, output_write(platform_of(vm), file, native_str(slots[1].string), slots[2].i));
}

/* flush_output() -> int */
static void output_flush_native(Vm *vm, Slot *slots)
{
    output_reply(vm, slots, output_flush(platform_of(vm)));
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
    {"std.io.write_output", output_write_native},
    {"std.io.output_error", output_error_native},
    {"std.io.flush_output", output_flush_native},
    {"std.io.on_terminal", output_on_terminal},
    {0},
};
