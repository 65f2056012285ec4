/* A blocked outlet has one job, which writes from its reply. What comes meanwhile waits for the next. */
#include "base/compact.h"

#include "platform/loop/outlet.h"

#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/port.h"
#include "platform/term/footer.h"
#include "platform/worker/baton.h"

/* A reader that is merely slow for a moment must not change the order in which tasks run. */
enum { PATIENCE_MILLISECONDS = 25 };

struct Outlet {
    Job job;
    Baton *baton; /* a share, which its work drops */
    Text backlog;
    Ring waits;
};

typedef struct {
    Request request;
    Ring ring; /* in Outlet.waits */
} OutletWait;

static Outlet **outlet_place(Platform *platform, uv_file file)
{
    return &platform->output.blocked[file == DESCRIPTOR_ERROR];
}

/* Writes as many whole lines as the system is ready for, and gives the rest. */
static Str outlet_write_ready(Platform *platform, uv_file file, Str bytes)
{
    if (!baton_take(platform->output.baton, file, PATIENCE_MILLISECONDS))
        return bytes;
    while (bytes.size) {
        size_t size = port_room(file);
        if (size >= bytes.size)
            size = bytes.size;
        else
            while (size && bytes.bytes[size - 1] != '\n')
                size--;
        if (!size)
            break;
        int code = footer_write(file, str_slice(bytes, 0, size));
        output_note_failure(platform, file, code);
        bytes = str_slice(bytes, code ? bytes.size : size, bytes.size);
    }
    baton_pass(platform->output.baton, file);
    return bytes;
}

static int outlet_write_all(Baton *baton, uv_file file, Str bytes)
{
    baton_take(baton, file, UINT64_MAX);
    int code = footer_write(file, bytes);
    baton_pass(baton, file);
    return code;
}

static int64_t outlet_work(Job *job)
{
    Baton *baton = ((Outlet *)job)->baton;
    int code = outlet_write_all(baton, job->file, text_str(&job->request.reply));
    baton_drop(baton);
    return code;
}

static void outlet_end_wait(Request *request, int result)
{
    ring_remove(&((OutletWait *)request)->ring);
    request_complete(request, result);
}

static void outlet_start(Platform *platform, uv_file file, Str bytes);

static int64_t outlet_after(Job *job, int64_t result)
{
    Outlet *outlet = (Outlet *)job;
    Platform *platform = job->request.platform;
    Outlet **place = outlet_place(platform, job->file);
    *place = NULL;
    output_note_failure(platform, job->file, outlet->backlog.failed ? UV_ENOMEM : (int)result);
    if (!result && outlet->backlog.size)
        outlet_start(platform, job->file, text_str(&outlet->backlog));
    text_free(&outlet->backlog);
    while (outlet->waits.next != &outlet->waits) {
        Ring *ring = outlet->waits.next;
        if (*place) {
            ring_remove(ring);
            ring_add(&(*place)->waits, ring);
        } else {
            outlet_end_wait((Request *)((char *)ring - offsetof(OutletWait, ring)), 0);
        }
    }
    return result;
}

static void outlet_start(Platform *platform, uv_file file, Str bytes)
{
    Outlet *outlet = request_new_in(platform, sizeof *outlet);
    if (outlet) {
        Job *job = &outlet->job;
        job->work = outlet_work;
        job->after = outlet_after;
        job->file = file;
        outlet->baton = baton_share(platform->output.baton);
        job->endless = job->request.left = true;
        ring_init(&outlet->waits);
        text_add(&job->request.reply, bytes);
        if (!job->request.reply.failed && job_start_elsewhere(job) == 0) {
            *outlet_place(platform, file) = outlet;
            return;
        }
        baton_drop(outlet->baton);
        request_complete(&job->request, UV_ENOMEM);
    }
    /* Better late for the other tasks than not at all. */
    output_note_failure(platform, file, outlet_write_all(platform->output.baton, file, bytes));
}

void outlet_await(Platform *platform, uv_file file, uint64_t milliseconds)
{
    Outlet **place = outlet_place(platform, file);
    while (*place && job_await(&(*place)->job, milliseconds)) {
    }
}

void outlet_write(Platform *platform, uv_file file, Str bytes, bool may_block)
{
    outlet_await(platform, file, may_block ? JOB_FOR_EVER : 0);
    Outlet *outlet = *outlet_place(platform, file);
    if (outlet) {
        text_add(&outlet->backlog, bytes);
    } else if (may_block) {
        output_note_failure(platform, file, outlet_write_all(platform->output.baton, file, bytes));
    } else if ((bytes = outlet_write_ready(platform, file, bytes)).size) {
        outlet_start(platform, file, bytes);
        outlet_await(platform, file, PATIENCE_MILLISECONDS);
    }
}

static void outlet_cancel_wait(Request *request)
{
    outlet_end_wait(request, UV_ECANCELED);
}

void outlet_start_wait(Vm *vm, Slot *slots, uv_file file)
{
    Outlet *outlet = *outlet_place(platform_of(vm), file);
    OutletWait *wait = request_new(vm, slots, sizeof *wait);
    if (wait && outlet) {
        wait->request.cancel = outlet_cancel_wait;
        ring_add(&outlet->waits, &wait->ring);
    } else if (wait) {
        request_complete(&wait->request, 0);
    }
}
