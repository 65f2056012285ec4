/* Stack traces as text. */
#include "base/compact.h"
#include "host/state.h"
#include "loader/unit/file.h"
#include "vm/sampler.h"

enum { TRACE_FRAMES = 128, TRACE_LONGEST_CYCLE = 8, TRACE_FEWEST_ROUNDS = 4 };

/* Appends `app.main`. */
static void trace_frame_name(const VmFrame *frame, Text *out)
{
    if (!str_equal(frame->module->unit.name, STR(CORE_MODULE)))
        text_format(out, "%.*s.", STR_ARG(frame->module->unit.name));
    text_add(out, frame->function);
}

/* Frames of the runtime's own making say nothing about the program. */
static bool trace_hides(const VmFrame *frame)
{
    Str module = frame->module->unit.name;
    return str_equal(module, STR(HOST_MODULE)) || str_equal(module, STR("std.c")) || unit_is_internal(module);
}

static bool trace_same(const VmFrame *a, const VmFrame *b)
{
    return a->module == b->module && a->line == b->line && str_equal(a->function, b->function);
}

/* How often the first `length` frames come in a row. */
static size_t trace_rounds(const VmFrame *frames, size_t count, size_t length)
{
    size_t end = length;
    while (end < count && trace_same(&frames[end], &frames[end - length]))
        end++;
    return end / length;
}

/* False if the frame is hidden. */
static bool trace_line(const VmFrame *frame, Text *out)
{
    if (trace_hides(frame))
        return false;
    text_add(out, STR("  at "));
    trace_frame_name(frame, out);
    text_format(out, " (%.*s:%u)\n", STR_ARG(frame->module->unit.source), (unsigned)frame->line);
    return true;
}

/* Under the profiler some functions of std.core have frames, which would break up a recursion. */
static size_t trace_drop_core(VmFrame *frames, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!str_equal(frames[i].module->unit.name, STR(CORE_MODULE)))
            frames[kept++] = frames[i];
    return kept;
}

void host_trace(LangVm *host, Call *call, Text *out)
{
    VmFrame frames[TRACE_FRAMES];
    size_t omitted, count = vm_trace(host->vm, call, frames, TRACE_FRAMES, &omitted);
    count = trace_drop_core(frames, count);
    for (size_t at = 0; at < count;) {
        /* Recursion is shown once. */
        size_t length = TRACE_LONGEST_CYCLE + 1, rounds = 0;
        for (size_t tried = 1; tried < length; tried++) {
            rounds = trace_rounds(frames + at, count - at, tried);
            if (rounds >= TRACE_FEWEST_ROUNDS)
                length = tried;
        }
        if (rounds < TRACE_FEWEST_ROUNDS)
            length = rounds = 1;

        size_t shown = 0;
        for (size_t i = 0; i < length; i++)
            shown += trace_line(&frames[at + i], out);
        at += length * rounds;
        if (rounds > 1 && shown && omitted && count - at < length) {
            /* It goes on beyond the frames that were kept. */
            omitted += length * (rounds - 1) + count - at;
            break;
        }
        if (rounds > 1 && shown == 1)
            text_format(out, "  and the same %zu more times\n", rounds - 1);
        else if (rounds > 1 && shown)
            text_format(out, "  and the same %zu calls %zu more times\n", shown, rounds - 1);
    }
    if (omitted)
        text_format(out, "  and %zu more calls\n", omitted);
}

static void trace_fold(void *context, const VmSample *sample)
{
    HostSampler *sampler = context;
    Text *out = &sampler->stack;
    text_clear(out);
    if (sample->truncated)
        text_add(out, STR("...;"));
    for (size_t i = sample->count; i-- > 0; text_byte(out, ';'))
        trace_frame_name(&sample->frames[i], out);
    if (sample->activity || !sample->count)
        text_format(out, "(%s);", sample->activity ? sample->activity : "runtime");
    if (!out->failed)
        sampler->taken(sampler->context, str_slice(text_str(out), 0, out->size - 1));
}

bool host_set_sampler(HostSampler *sampler)
{
    VmSampler *folding = ARENA_NEW(host_arena(sampler->host), VmSampler);
    if (folding) {
        *folding = (VmSampler){trace_fold, sampler};
        vm_set_sampler(sampler->host->vm, folding);
    }
    return folding != NULL;
}

void host_request_sample(LangVm *host)
{
    vm_alarm(host->vm);
}
