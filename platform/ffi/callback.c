/* The primitives under std.c for calls that may call back.
 *
 * Such a call is an errand, made outside the VM's run loop. When C calls a stub, the VM is entered again, and
 * the task that called C goes on in `attend` of c.src. That makes an ordinary call of the function, and then
 * steps back to the stub. So a callback has its caller's task, handlers and trace, and the VM knows nothing
 * of C. */
#include <errno.h>

#include "platform/code_memory.h"
#include "platform/ffi/functions.h"
#include "platform/ffi/state.h"
#include "platform/state.h"
#include "platform/system.h"

/* Each level takes some of the thread's own stack. */
enum { C_MAX_DEPTH = 200 };

/* The fields of a c.Callback. */
enum { C_KEPT_FUNCTION, C_KEPT_STUBS, C_KEPT_CLOSED };

/* Keeps an object alive. The collector knows it for good, so it is used again. */
typedef struct CRoot {
    Slot slot;
    struct CRoot *next;
} CRoot;

/* What a VM keeps for one callback parameter. */
typedef struct {
    Object *answer; /* the instance of that function of c.src which calls a function of its type */
    struct CStub *spare;
} CSite;

/* What C calls. It is never freed, since nothing can tell when C has forgotten it. */
typedef struct CStub {
    ffi_closure closure; /* unused if it is sealed */
    void *code;
    ffi_cif cif;   /* a copy, which outlives the VM */
    CState *state; /* NULL once that has gone */
    CSignature *signature;
    CSite *site;
    CRoot *root; /* of its function; NULL while it has none */
    CFunction *taker;
    uint32_t position;   /* of the taker's parameter for which it was made */
    struct CStub *next;  /* of a frame, of a c.Callback, or among its site's spare ones */
    struct CStub *older; /* in CState.stubs */
} CStub;

/* One call of C, from `begin` to `end`. */
typedef struct CFrame {
    CState *state;
    CFunction *function;
    struct CFrame *outer; /* on the thread's stack; or the next spare one */
    uint32_t depth;
    bool in_c;
    bool silenced; /* its callbacks give zero and run nothing */
    bool ended;    /* Lang has left it while it was in C */
    CRoot *roots;
    CStub *lent;
    char *block;
    size_t capacity;
    int error;

    /* The callback that C waits for, if `stub` is set. */
    CStub *stub;
    void **arguments;
    char *result;
} CFrame;

/* ---- Roots ---- */

/* NULL when out of memory, as is `object` then. */
static CRoot *c_callback_root(Vm *vm, CState *state, void *object)
{
    CRoot *root = state->spare_roots;
    if (!object)
        return NULL;
    if (root) {
        state->spare_roots = root->next;
    } else if (!(root = ARENA_NEW(&state->arena, CRoot)) || !native_add_root(vm, &root->slot)) {
        native_out_of_memory(vm);
        return NULL;
    }
    root->slot.object = object;
    return root;
}

static void c_callback_unroot(CState *state, CRoot *root)
{
    *root = (CRoot){.next = state->spare_roots};
    state->spare_roots = root;
}

/* ---- Stubs ---- */

/* Each thread has its own errno. */
static void *c_callback_thread(void)
{
    return &errno;
}

static void c_callback_give_zero(const ffi_cif *cif, void *result)
{
    const ffi_type *type = cif->rtype;
    bool exact =
        type->type == FFI_TYPE_STRUCT || type->type == FFI_TYPE_FLOAT || type->size > sizeof(ffi_arg);
    if (type->type != FFI_TYPE_VOID)
        memset(result, 0, exact ? type->size : sizeof(ffi_arg));
}

/* Any thread may come here, and so may a signal handler at any point of the VM's. */
static void c_callback_receive(ffi_cif *cif, void *result, void **arguments, void *data)
{
    CStub *stub = data;
    CState *state = stub->state;
    c_callback_give_zero(cif, result);
    if (!state)
        return;
    if (atomic_load_explicit(&state->listener, memory_order_relaxed) != c_callback_thread() || !stub->root) {
        atomic_store(&state->stray, stub);
        return;
    }
    CFrame *frame = state->innermost;
    if (frame->silenced)
        return;
    int error = errno;
    atomic_store_explicit(&state->listener, NULL, memory_order_relaxed);
    c_order_after(state->vm, frame->function);
    frame->stub = stub;
    frame->arguments = arguments;
    frame->result = result;
    if (!vm_reenter(state->vm))
        frame->silenced = true;
    frame->stub = NULL;
    c_order_before(state->vm, frame->function);
    atomic_store_explicit(&state->listener, c_callback_thread(), memory_order_relaxed);
    errno = error;
}

/* NULL when out of memory. */
static CSite *c_callback_site(const CTransfer *transfer, const CType *type)
{
    CState *state = transfer->state;
    Str key = {(const char *)&type->callback, sizeof(void *)};
    CSite *site = table_get(&state->sites, key);
    if (site)
        return site;
    const CLinked *linked = transfer->function->linked;
    const Type *function = type->kind == C_KEPT ? type->type->arguments[0] : type->type;
    const Type *types[] = {type->callback->as_tuple, function->arguments[type->callback->count]};
    Function *answer = vm_function(transfer->vm, linked->module, linked->answer, types);
    Object *value = answer ? vm_function_value(transfer->vm, answer) : NULL;
    if (!value)
        return NULL;
    if (!(site = ARENA_NEW(&state->arena, CSite)) || !table_set(&state->sites, &state->arena, key, site)) {
        native_out_of_memory(transfer->vm);
        return NULL;
    }
    site->answer = value;
    return site;
}

static bool c_callback_prepare(CStub *stub, ffi_closure *closure, void *code, const ffi_cif *cif)
{
    stub->code = code;
    stub->cif = *cif;
    return ffi_prep_closure_loc(closure, &stub->cif, c_callback_receive, stub, code) == FFI_OK;
}

/* A stub whose closure has a page to itself, which is not written again. The rest is on the next page. */
static CStub *c_callback_map_sealed(const ffi_cif *cif)
{
    const CodeMemory *memory = code_memory_get();
    void *pages = memory->map(2 * memory->page_size);
    if (!pages)
        return NULL;
    CStub *stub = (void *)((char *)pages + memory->page_size);
    if (c_callback_prepare(stub, pages, pages, cif) && memory->protect(pages, memory->page_size, true))
        return stub;
    memory->unmap(pages, 2 * memory->page_size);
    return NULL;
}

static CStub *c_callback_allocate(const ffi_cif *cif)
{
    /* There libffi asks for memory that is both writable and executable, which is refused. */
    CStub *stub = strcmp(system_name(), "openbsd") == 0 ? c_callback_map_sealed(cif) : NULL;
    void *code;
    if (stub || !(stub = ffi_closure_alloc(sizeof *stub, &code)) ||
        c_callback_prepare(stub, &stub->closure, code, cif))
        return stub;
    ffi_closure_free(stub);
    return NULL;
}

static CStub *c_callback_new_stub(const CTransfer *transfer, const CType *type)
{
    CState *state = transfer->state;
    CStub *stub = c_callback_allocate(&type->callback->cif);
    if (!stub) {
        text_add(c_value_blame(transfer),
                 STR("is a callback, for which the system gives no executable memory"));
        return NULL;
    }
    stub->state = state;
    stub->signature = type->callback;
    stub->root = NULL;
    stub->taker = transfer->function;
    stub->position = transfer->position;
    stub->older = state->stubs;
    return state->stubs = stub;
}

/* A stub that calls `function`. */
static CStub *c_callback_open(const CTransfer *transfer, const CType *type, Object *function)
{
    CState *state = transfer->state;
    CSite *site = c_callback_site(transfer, type);
    CRoot *root = site ? c_callback_root(transfer->vm, state, function) : NULL;
    if (!root)
        return NULL;
    CStub *stub = site->spare;
    if (stub) {
        site->spare = stub->next;
    } else if (!(stub = c_callback_new_stub(transfer, type))) {
        c_callback_unroot(state, root);
        return NULL;
    }
    stub->site = site;
    stub->root = root;
    state->live_stubs++;
    return stub;
}

static void c_callback_close(CStub *stub)
{
    c_callback_unroot(stub->state, stub->root);
    stub->root = NULL;
    stub->state->live_stubs--;
}

/* A c.Callback has one address for each C type that it is passed as, so that C can tell it again. A copy of
 * the record has the stubs of the original, which may be closed or another VM's. */
static void *c_callback_keep(const CTransfer *transfer, const CType *type, Slot *fields)
{
    if (fields[C_KEPT_CLOSED].i) {
        text_add(c_value_blame(transfer), STR("is a c.Callback that has been closed"));
        return NULL;
    }
    CStub *first = platform_pointer(fields[C_KEPT_STUBS]), *stub;
    Object *function = fields[C_KEPT_FUNCTION].object;
    if (first && (first->state != transfer->state || !first->root || first->root->slot.object != function))
        first = NULL;
    for (stub = first; stub; stub = stub->next)
        if (str_equal(stub->signature->text, type->callback->text))
            return stub->code;
    if (!(stub = c_callback_open(transfer, type, function)))
        return NULL;
    stub->next = first;
    fields[C_KEPT_STUBS].i = platform_number(stub);
    return stub->code;
}

/* release(stubs: int) */
static void c_callback_release(Vm *vm, Slot *slots)
{
    for (CStub *stub = platform_pointer(slots[0]); stub && stub->state == c_functions_of(vm);
         stub = stub->next)
        if (stub->root)
            c_callback_close(stub);
}

bool c_callback_strayed(CState *state)
{
    const CStub *stub = atomic_exchange(&state->stray, NULL);
    if (!stub)
        return false;
    const char *how =
        "after that call had returned, or from another thread; to let C keep it, declare it as a c.Callback";
    if (stub->root)
        how = "from another thread, a signal handler or a `blocking` function, where Lang cannot run";
    else if (stub->taker->signature.parameters[stub->position].kind == C_KEPT)
        how = "after it had been closed";
    CTransfer transfer = {
        .state = state, .function = stub->taker, .position = stub->position, .part = "the callback "};
    text_format(c_value_blame(&transfer), "was called %s", how);
    return true;
}

void c_callback_retire_all(CState *state)
{
    for (CStub *stub = state->stubs; stub; stub = stub->older) {
        const CType *result = &stub->signature->result;
        ffi_prep_cif(&stub->cif, FFI_DEFAULT_ABI, 0, result->kind == C_STRUCT ? &ffi_type_void : result->ffi,
                     NULL);
        stub->state = NULL;
        stub->root = NULL;
    }
}

/* ---- Calls ---- */

static void *c_callback_lend(CTransfer *transfer, const CType *type, Slot value)
{
    CFrame *frame = transfer->lender;
    if (type->kind == C_KEPT)
        return c_callback_keep(transfer, type, native_fields(value.object));
    if (type->kind == C_LENT) {
        CStub *stub = c_callback_open(transfer, type, value.object);
        if (!stub)
            return NULL;
        stub->next = frame->lent;
        frame->lent = stub;
        return stub->code;
    }
    /* A Bytes that grows lets go of its storage, so it is the storage that needs the root. */
    String *fixed = type->kind == C_STRING ? native_fix_string(transfer->vm, value.string)
                                           : native_fix_bytes(transfer->vm, value.list);
    CRoot *root = c_callback_root(transfer->vm, transfer->state, fixed);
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
        c_callback_unroot(state, root);
    }
    for (CStub *stub = frame->lent, *next; stub; stub = next) {
        next = stub->next;
        c_callback_close(stub);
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
    atomic_store_explicit(&state->listener, c_callback_thread(), memory_order_relaxed);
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
        c_callback_give_zero(&stub->signature->cif, frame->result);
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
