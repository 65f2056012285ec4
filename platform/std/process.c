/* The primitives of std.process. A child is a request, which is done when it has ended. */
#include "base/compact.h"

#include <signal.h>
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/loop/stream.h"
#include "platform/port.h"
#include "platform/spawn.h"
#include "platform/term/footer.h"
#include "platform/term/terminal.h"

/* What a child's stream leads to, unless it is the number of a Stream: a file, or else one to become this end
 * of a pipe. */
enum { LEADS_NOWHERE = 0, LEADS_TO_OURS = -1 };

/* A Launch is the tuple that `prepare` in process.src gives. These are the places of its items. */
enum { LAUNCH_FILE, LAUNCH_ARGUMENTS, LAUNCH_ENVIRONMENT, LAUNCH_FOLDER, LAUNCH_VERBATIM, LAUNCH_SIZE };

typedef struct {
    Request request;
    Spawned *process;  /* until the request is done */
    bool holds_footer; /* because it may write to the terminal */
} Child;

/* The strings of a list, and then NULL. They are borrowed, since there is no more use for them once the
 * child has started. */
static char **process_borrow_strings(const List *list)
{
    char **strings = calloc((size_t)list->size + 1, sizeof *strings);
    for (int64_t i = 0; strings && i < list->size; i++)
        strings[i] = (char *)native_str(list->array->slots[i].string).bytes;
    return strings;
}

static int process_read_launch(const Slot *launch, uv_process_options_t *options)
{
    const List *environment = launch[LAUNCH_ENVIRONMENT].list;
    *options = (uv_process_options_t){
        .file = native_str(launch[LAUNCH_FILE].string).bytes,
        .args = process_borrow_strings(launch[LAUNCH_ARGUMENTS].list),
        .env = environment ? process_borrow_strings(environment) : NULL,
        .cwd = launch[LAUNCH_FOLDER].string ? native_str(launch[LAUNCH_FOLDER].string).bytes : NULL,
        .flags = launch[LAUNCH_VERBATIM].i ? UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS : 0,
    };
    return options->args && (options->env || !environment) ? 0 : UV_ENOMEM;
}

static void process_free_launch(uv_process_options_t *options)
{
    free(options->args);
    free(options->env);
}

/* Connects `stream` to a new pipe, and gives the child's end. */
static uv_file process_connect(Stream *stream, bool child_reads)
{
    uv_file ends[2];
    int code = spawn_pipe(ends, child_reads);
    if (code)
        return code;
    code = uv_pipe_open(&stream->pipe, ends[child_reads]);
    if (code) {
        descriptor_close(ends[0]);
        descriptor_close(ends[1]);
    }
    return code ? code : ends[!child_reads];
}

static void process_release_footer(Child *child)
{
    if (child->holds_footer)
        footer_release(false);
    child->holds_footer = false;
}

static void process_release(Request *request)
{
    process_release_footer((Child *)request);
    spawn_release(((Child *)request)->process);
}

static void process_on_end(void *request, int64_t status)
{
    process_release_footer(request);
    request_complete(request, status);
}

static int process_start(Child *child, uv_process_options_t options, const Slot *leads)
{
    uv_loop_t *loop;
    uv_stdio_container_t streams[3] = {0};
    bool piped[3] = {false};
    int code = request_loop(child->request.platform, &loop);
    for (int i = 0; i < 3 && !code; i++) {
        if (leads[i].i == LEADS_NOWHERE)
            continue;
        Stream *stream = leads[i].i == LEADS_TO_OURS ? NULL : platform_pointer(leads[i]);
        uv_file file = !stream ? i : stream->is_file ? stream->file : process_connect(stream, i == 0);
        piped[i] = stream && !stream->is_file && file >= 0;
        child->holds_footer |=
            i > 0 && !stream && !(options.flags & UV_PROCESS_DETACHED) && port_is_terminal(i);
        if (file < 0)
            code = file;
        else
            streams[i] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = file};
    }
    options.stdio = streams;
    options.stdio_count = 3;
    child->request.cancel = process_release;
    if (child->holds_footer)
        footer_hold();
    if (!code)
        code = spawn_start(loop, &options, process_on_end, child, &child->process);
    if (code)
        process_release_footer(child);
    for (int i = 0; i < 3; i++)
        if (piped[i])
            descriptor_close(streams[i].data.fd);
    return code;
}

/* start_child(launch: Launch, leads: (int, int, int), detached: bool) -> (int, int): a request, whose result
 * is the exit status, and the process's number, which is 0 if it has failed to start */
static void process_start_child(Vm *vm, Slot *slots)
{
    Slot number;
    Child *child = request_new(vm, &number, sizeof *child);
    if (!child)
        return;
    output_offer(platform_of(vm));
    uv_process_options_t options;
    int code = process_read_launch(slots, &options);
    options.flags |= slots[LAUNCH_SIZE + 3].i ? UV_PROCESS_DETACHED : 0;
    if (!code)
        code = process_start(child, options, slots + LAUNCH_SIZE);
    process_free_launch(&options);
    if (code)
        request_complete(&child->request, code);
    slots[0] = number;
    slots[1].i = code ? 0 : child->process->pid;
}

/* kill_child(request: int, force: bool) -> int */
static void process_kill_child(Vm *vm, Slot *slots)
{
    (void)vm;
    Child *child = platform_pointer(slots[0]);
    int code = child->request.done ? 0 : spawn_kill(child->process, slots[1].i ? SIGKILL : SIGTERM);
    slots[0].i = code == UV_ESRCH ? 0 : code;
}

/* flush_all() -> string?: what could not be written */
static void process_flush_all(Vm *vm, Slot *slots)
{
    const char *failure = platform_flush(vm, true);
    slots[0].string = failure ? native_copy_string(vm, str_from(failure)) : NULL;
}

/* hand_over(launch: Launch) -> int */
static void process_hand_over(Vm *vm, Slot *slots)
{
    uv_process_options_t options;
    int status = 0, code = process_read_launch(slots, &options);
    terminal_restore(); /* another thread may be reading a password */
    if (!code)
        code = port_hand_over(&options, &status);
    process_free_launch(&options);
    slots[0].i = code;
    if (!code)
        platform_exit(vm, status);
}

/* new_pipe() -> int */
static void process_new_pipe(Vm *vm, Slot *slots)
{
    Stream *stream;
    int code = stream_watched_new_pipe(platform_of(vm), &stream);
    slots[0].i = code ? code : platform_number(stream);
}

/* collect(stream: int) */
static void process_collect(Vm *vm, Slot *slots)
{
    (void)vm;
    Stream *stream = platform_pointer(slots[0]);
    stream->collecting = true;
    stream_watched_read(stream);
}

const Native process_natives[] = {
    {"std.process.start_child", process_start_child},
    {"std.process.kill_child", process_kill_child},
    {"std.process.hand_over", process_hand_over},
    {"std.process.new_pipe", process_new_pipe},
    {"std.process.collect", process_collect},
    {"std.process.flush_all", process_flush_all},
    {0},
};
