/* The primitives under std.c for calls that may call back.
 *
 * Such a call is an errand, made outside the VM's run loop. When C calls a stub, the VM is entered again, and
 * the task that called C goes on in `attend` of c.src. That makes an ordinary call of the function, and then
 * steps back to the stub. So a callback has its caller's task, handlers and trace, and the VM knows nothing
 * of C. */
#include "platform/ffi/functions.h"
#include "platform/ffi/stub.h"
#include "platform/state.h"

/* Each level takes some of the thread's own stack. */
enum { C_MAX_DEPTH = 200 };

static void *c_callback_lend(CTransfer *transfer, const CType *type, Slot value)
{
    CFrame *frame = transfer->lender;
    if (type->kind == C_KEPT)
        return c_stub_keep(transfer, type, native_fields(value.object));
    if (type->kind == C_LENT) {
        CStub *stub = c_stub_open(transfer, type, value.object);
        if (!stub)
            return NULL;
        stub->next = frame->lent;
        frame->lent = stub;
        return stub->code;
    }
    /* A Bytes that grows lets go of its storage, so it is the storage that needs the root. */
    String *fixed = type->kind == C_STRING ? native_fix_string(transfer->vm, value.string)
                                           : native_fix_bytes(transfer->vm, value.list);
    CRoot *root = c_stub_root(transfer->vm, transfer->state, fixed);
    if (!root)
        return NULL;
    root->next = frame->roots;
    frame->roots = root;
    return fixed->bytes;
}

/* NULL when out of memory. */
static CFrame *c_callback_new_frame(CState *state, CFunction *function)
{
    CFrame *frame = state->spare_frames;
    if (!frame && !(frame = state->spare_frames = ARENA_NEW(&state->arena, CFrame)))
        return NULL;
    if (frame->capacity < function->signature.block_size) {
        size_t capacity = 2 * function->signature.block_size;
        char *room = arena_new(&state->arena, capacity + C_BLOCK_ALIGNMENT);
        if (!room)
            return NULL;
        frame->block = room + (0 - (uintptr_t)room) % C_BLOCK_ALIGNMENT;
        frame->capacity = capacity;
    }
    state->spare_frames = frame->outer;
    *frame = (CFrame){state, function, .block = frame->block, .capacity = frame->capacity};
    return frame;
}

static void c_callback_free_frame(CFrame *frame)
{
    CState *state = frame->state;
    for (CRoot *root = frame->roots, *next; root; root = next) {
        next = root->next;
        c_stub_unroot(state, root);
    }
    for (CStub *stub = frame->lent, *next; stub; stub = next) {
        next = stub->next;
        c_stub_close(stub);
        stub->next = stub->site->spare;
        stub->site->spare = stub;
    }
    frame->outer = state->spare_frames;
    state->spare_frames = frame;
}

static void c_callback_errand(Vm *vm, void *context)
{
    CFrame *frame = context;
    CState *state = frame->state;
    frame->outer = state->innermost;
    frame->in_c = true;
    state->innermost = frame;
    c_order_before(vm, frame->function);
    atomic_store_explicit(&state->listener, c_stub_thread(), memory_order_relaxed);
    frame->error = c_call_enter(frame->function, frame->block);
    atomic_store_explicit(&state->listener, NULL, memory_order_relaxed);
    c_order_after(vm, frame->function);
    state->innermost = frame->outer;
    frame->in_c = false;
    if (frame->ended)
        c_callback_free_frame(frame);
    /* No task will step back to that one. */
    if (state->innermost && state->innermost->ended)
        native_step_back(vm);
}

/* begin<A>(token: int, arguments: A) -> int: a frame, or 0. Lang goes on once C returns or calls back. */
static void c_callback_begin(Vm *vm, Slot *slots)
{
    CState *state = c_functions_of(vm);
    if (!state)
        return;
    CFunction *function = platform_pointer(slots[0]);
    uint32_t depth = state->innermost ? state->innermost->depth + 1 : 1;
    slots[0].i = 0;
    if (!function->address)
        return;
    if (depth > C_MAX_DEPTH) {
        text_clear(&state->failure);
        text_format(&state->failure,
                    "cannot call the C function %.*s: callbacks are nested %d deep, which is the limit",
                    STR_ARG(function->declaration->name), C_MAX_DEPTH);
        return;
    }
    CFrame *frame = c_callback_new_frame(state, function);
    if (!frame) {
        native_out_of_memory(vm);
        return;
    }
    frame->depth = depth;
    CTransfer transfer = {
        .vm = vm, .state = state, .function = function, .lend = c_callback_lend, .lender = frame};
    if (!c_value_pass(&transfer, slots + 1, frame->block)) {
        c_callback_free_frame(frame);
        return;
    }
    slots[0].i = platform_number(frame);
    native_step_out(vm, c_callback_errand, frame);
}

/* awaited(frame: int) -> (fn(int, fn()), fn())?: an `answer`, and the function for it to call */
static void c_callback_awaited(Vm *vm, Slot *slots)
{
    (void)vm;
    const CStub *stub = ((CFrame *)platform_pointer(slots[0]))->stub;
    slots[0].i = stub != NULL;
    slots[1].u = slots[2].u = 0;
    if (stub) {
        slots[1].object = stub->site->answer;
        slots[2].object = stub->root->slot.object;
    }
}

static CTransfer c_callback_transfer(Vm *vm, const CStub *stub, const char *part)
{
    return (CTransfer){
        .vm = vm, .state = stub->state, .function = stub->taker, .position = stub->position, .part = part};
}

/* take_arguments<A>(frame: int) -> (bool, A) */
static void c_callback_take_arguments(Vm *vm, Slot *slots)
{
    const CFrame *frame = platform_pointer(slots[0]);
    const CSignature *signature = frame->stub->signature;
    CTransfer transfer = c_callback_transfer(vm, frame->stub, "an argument of the callback ");
    bool done = true;
    for (uint32_t i = 0; i < signature->count; i++) {
        slots[1 + i].u = 0;
        done =
            done && c_value_from_c(&transfer, &signature->parameters[i], frame->arguments[i], &slots[1 + i]);
    }
    slots[0].i = done;
}

/* Writes to C only the numbers and pointers that differ, since what it points to may be constant. */
static bool c_callback_write_back(CTransfer *transfer, const CType *type, Slot value, char *place)
{
    if (type->kind == C_STRUCT) {
        for (uint32_t i = 0; i < type->count; i++)
            if (!c_callback_write_back(transfer, &type->parts[i], native_fields(value.object)[i],
                                       place + type->parts[i].offset))
                return false;
        return true;
    }
    char converted[sizeof(uint64_t)];
    if (type->kind == C_STRING)
        return true;
    if (!c_value_to_c(transfer, type, value, converted))
        return false;
    if (memcmp(place, converted, type->size) != 0)
        memcpy(place, converted, type->size);
    return true;
}

/* give_result<A, R>(frame: int, arguments: A, result: R) -> bool */
static void c_callback_give_result(Vm *vm, Slot *slots)
{
    const CFrame *frame = platform_pointer(slots[0]);
    const CStub *stub = frame->stub;
    slots[0].i = true;
    /* The host's call has ended meanwhile, and C has gone on without this task. */
    if (!stub)
        return;
    const CSignature *signature = stub->signature;
    CTransfer transfer = c_callback_transfer(vm, stub, "an argument of the callback ");
    bool done = true;
    for (uint32_t i = 0; done && signature->has_ref && i < signature->count; i++)
        if (signature->parameters[i].kind == C_REF && slots[1 + i].object)
            done =
                c_callback_write_back(&transfer, signature->parameters[i].parts,
                                      native_fields(slots[1 + i].object)[0], *(char **)frame->arguments[i]);
    transfer.part = "the result of the callback ";
    if (done && signature->result.kind != C_VOID)
        done = c_value_to_c(&transfer, &signature->result, slots[1 + signature->count], frame->result);
    if (done)
        c_value_widen(&signature->result, frame->result);
    else
        c_stub_give_zero(&stub->signature->cif, frame->result);
    slots[0].i = done;
}

/* proceed(frame: int, failed: bool) -> bool: false if another task's call must return first */
static void c_callback_proceed(Vm *vm, Slot *slots)
{
    CFrame *frame = platform_pointer(slots[0]);
    frame->silenced |= slots[1].i != 0;
    slots[0].i = !frame->in_c || frame == frame->state->innermost;
    if (frame == frame->state->innermost)
        native_step_back(vm);
}

/* conclude<A, R>(frame: int, arguments: A) -> (bool, R) */
static void c_callback_conclude(Vm *vm, Slot *slots)
{
    CFrame *frame = platform_pointer(slots[0]);
    CTransfer transfer = {.vm = vm, .state = frame->state, .function = frame->function};
    frame->state->last_errno = frame->error;
    if (frame->silenced) {
        text_clear(&frame->state->failure);
        text_format(&frame->state->failure, "the host's call ended during a callback of the C function %.*s",
                    STR_ARG(frame->function->declaration->name));
    }
    c_call_conclude(&transfer, slots, frame->silenced ? NULL : frame->block);
}

/* end(frame: int). A task that was waiting for its turn to proceed may leave while the frame is in C. */
static void c_callback_end(Vm *vm, Slot *slots)
{
    CFrame *frame = platform_pointer(slots[0]);
    frame->ended = frame->silenced = true;
    if (!frame->in_c)
        c_callback_free_frame(frame);
    else if (frame == frame->state->innermost)
        native_step_back(vm);
}

/* release(stubs: int) */
static void c_callback_release(Vm *vm, Slot *slots)
{
    for (CStub *stub = platform_pointer(slots[0]); stub && stub->state == c_functions_of(vm);
         stub = stub->next)
        if (stub->root)
            c_stub_close(stub);
}

const Native c_callback_natives[] = {
    {C_MODULE ".begin", c_callback_begin},
    {C_MODULE ".awaited", c_callback_awaited},
    {C_MODULE ".take_arguments", c_callback_take_arguments},
    {C_MODULE ".give_result", c_callback_give_result},
    {C_MODULE ".proceed", c_callback_proceed},
    {C_MODULE ".conclude", c_callback_conclude},
    {C_MODULE ".end", c_callback_end},
    {C_MODULE ".release", c_callback_release},
    {0},
};
