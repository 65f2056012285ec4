/* The primitives under std.c for a `blocking` function, whose call is a job. The job holds copies of all that
 * C is given, so C may go on when its task has been cancelled, or the VM has ended. */
#include "base/compact.h"
#include "platform/ffi/functions.h"
#include "platform/ffi/state.h"
#include "platform/file.h"
#include "platform/loop/job.h"

/* The call's block follows it, and then each string and Bytes as a CCopy. */
typedef struct {
    Job job;
    CState *state;
    CFunction *function;
    char *block, *next_copy;
    bool worked;
    int error;
} CJob;

typedef struct {
    size_t size;
    _Alignas(8) char bytes[]; /* followed by a NUL */
} CCopy;

static Str c_blocking_content(const CType *type, Slot value)
{
    return type->kind == C_STRING ? native_str(value.string) : native_bytes(value.list);
}

static size_t c_blocking_copy_size(Str content)
{
    return c_signature_align(sizeof(CCopy) + content.size + 1, _Alignof(CCopy));
}

/* The room that the copies of an argument take. */
static uint64_t c_blocking_measure(const CType *type, Slot value)
{
    if (type->kind < C_STRUCT || type->kind == C_POINTER || !value.object)
        return 0;
    if (!type->parts)
        return c_blocking_copy_size(c_blocking_content(type, value));
    uint64_t size = 0;
    for (uint32_t i = 0; i < (type->kind == C_REF ? 1 : type->count); i++)
        size += c_blocking_measure(&type->parts[i], native_fields(value.object)[i]);
    return size;
}

static void *c_blocking_lend(CTransfer *transfer, const CType *type, Slot value)
{
    CJob *job = transfer->lender;
    Str content = c_blocking_content(type, value);
    CCopy *copy = (CCopy *)(void *)job->next_copy;
    job->next_copy += c_blocking_copy_size(content);
    copy->size = content.size;
    native_charge_bytes(transfer->vm, content.size);
    return memcpy(copy->bytes, content.bytes, content.size);
}

static int64_t c_blocking_work(Job *base)
{
    CJob *job = (CJob *)base;
    job->error = c_call_enter(job->function, job->block);
    c_order_flush(&job->function->linked->libraries);
    job->worked = true;
    atomic_fetch_sub(&job->function->linked->blocking_calls, 1);
    return 0;
}

static int64_t c_blocking_after(Job *base, int64_t result)
{
    CJob *job = (CJob *)base;
    if (!job->worked)
        atomic_fetch_sub(&job->function->linked->blocking_calls, 1);
    return result;
}

/* start_job<A>(token: int, arguments: A) -> int: a request, which is done at once if C cannot be called */
static void c_blocking_start(Vm *vm, Slot *slots)
{
    CState *state = c_functions_of(vm);
    if (!state)
        return;
    CFunction *function = platform_pointer(slots[0]);
    const CSignature *signature = &function->signature;
    uint64_t size = sizeof(CJob) + C_BLOCK_ALIGNMENT + signature->block_size;
    for (uint32_t i = 0; i < signature->count; i++)
        size += c_blocking_measure(&signature->parameters[i], slots[1 + i]);
    CJob *job = request_new(vm, slots, size < SIZE_MAX / 2 ? (size_t)size : SIZE_MAX / 2);
    if (!job)
        return;
    job->state = state;
    job->function = function;
    job->block = (char *)(job + 1) + (0 - (uintptr_t)(job + 1)) % C_BLOCK_ALIGNMENT;
    job->next_copy = job->block + signature->block_size;
    job->job.file = -1;
    CTransfer transfer = {
        .vm = vm, .state = state, .function = function, .lend = c_blocking_lend, .lender = job};
    if (!function->address || !c_value_pass(&transfer, slots + 1, job->block)) {
        request_complete(&job->job.request, 0);
        return;
    }
    job->job.work = c_blocking_work;
    job->job.after = c_blocking_after;
    job->job.endless = true;
    atomic_fetch_add(&function->linked->blocking_calls, 1);
    output_drain(platform_of(vm));
    job_start(&job->job);
}

/* Another task may have changed the length of a Bytes meanwhile. */
static void c_blocking_copy_back(const CJob *job, const Slot *arguments)
{
    const CSignature *signature = &job->function->signature;
    for (uint32_t i = 0; i < signature->count; i++) {
        if (signature->parameters[i].kind != C_BYTES || !arguments[i].list)
            continue;
        const char *bytes;
        memcpy((void *)&bytes, job->block + signature->parameters[i].offset, sizeof bytes);
        const CCopy *copy = (const void *)(bytes - offsetof(CCopy, bytes));
        size_t size = (size_t)arguments[i].list->size;
        memcpy(arguments[i].list->buffer->bytes, bytes, size < copy->size ? size : copy->size);
    }
}

/* conclude_job<A, R>(request: int, arguments: A) -> (bool, R) */
static void c_blocking_conclude(Vm *vm, Slot *slots)
{
    CJob *job = platform_pointer(slots[0]);
    CTransfer transfer = {.vm = vm, .state = job->state, .function = job->function};
    if (job->worked) {
        job->state->last_errno = job->error;
        c_blocking_copy_back(job, slots + 1);
    } else if (job->job.request.result < 0) {
        text_clear(&job->state->failure);
        text_format(&job->state->failure, "cannot start a thread for the C function %.*s: %s",
                    STR_ARG(job->function->declaration->name), file_error((int)job->job.request.result));
    }
    c_call_conclude(&transfer, slots, job->worked ? job->block : NULL);
}

const Native c_blocking_natives[] = {
    {C_MODULE ".start_job", c_blocking_start},
    {C_MODULE ".conclude_job", c_blocking_conclude},
    {0},
};
