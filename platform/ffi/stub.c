/* Makes stubs, keeps their functions alive, and enters the VM again when C calls one. */
#include "platform/ffi/stub.h"

#include <errno.h>

#include "platform/code_memory.h"
#include "platform/state.h"
#include "platform/system.h"

/* The fields of a c.Callback. */
enum { C_KEPT_FUNCTION, C_KEPT_STUBS, C_KEPT_CLOSED };

/* ---- Roots ---- */

CRoot *c_stub_root(Vm *vm, CState *state, void *object)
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

void c_stub_unroot(CState *state, CRoot *root)
{
    *root = (CRoot){.next = state->spare_roots};
    state->spare_roots = root;
}

/* ---- Stubs ---- */

void *c_stub_thread(void)
{
    return &errno; /* each has its own */
}

void c_stub_give_zero(const ffi_cif *cif, void *result)
{
    const ffi_type *type = cif->rtype;
    bool exact =
        type->type == FFI_TYPE_STRUCT || type->type == FFI_TYPE_FLOAT || type->size > sizeof(ffi_arg);
    if (type->type != FFI_TYPE_VOID)
        memset(result, 0, exact ? type->size : sizeof(ffi_arg));
}

/* Any thread may come here, and so may a signal handler at any point of the VM's. */
static void c_stub_receive(ffi_cif *cif, void *result, void **arguments, void *data)
{
    CStub *stub = data;
    CState *state = stub->state;
    c_stub_give_zero(cif, result);
    if (!state)
        return;
    if (atomic_load_explicit(&state->listener, memory_order_relaxed) != c_stub_thread() || !stub->root) {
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
    atomic_store_explicit(&state->listener, c_stub_thread(), memory_order_relaxed);
    errno = error;
}

/* NULL when out of memory. */
static CSite *c_stub_site(const CTransfer *transfer, const CType *type)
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

static bool c_stub_prepare(CStub *stub, ffi_closure *closure, void *code, const ffi_cif *cif)
{
    stub->code = code;
    stub->cif = *cif;
    return ffi_prep_closure_loc(closure, &stub->cif, c_stub_receive, stub, code) == FFI_OK;
}

/* A stub whose closure has a page to itself, which is not written again. The rest is on the next page. */
static CStub *c_stub_map_sealed(const ffi_cif *cif)
{
    const CodeMemory *memory = code_memory_get();
    void *pages = memory->map(2 * memory->page_size);
    if (!pages)
        return NULL;
    CStub *stub = (void *)((char *)pages + memory->page_size);
    if (c_stub_prepare(stub, pages, pages, cif) && memory->protect(pages, memory->page_size, true))
        return stub;
    memory->unmap(pages, 2 * memory->page_size);
    return NULL;
}

static CStub *c_stub_allocate(const ffi_cif *cif)
{
    /* There libffi asks for memory that is both writable and executable, which is refused. */
    CStub *stub = strcmp(system_name(), "openbsd") == 0 ? c_stub_map_sealed(cif) : NULL;
    void *code;
    if (stub || !(stub = ffi_closure_alloc(sizeof *stub, &code)) ||
        c_stub_prepare(stub, &stub->closure, code, cif))
        return stub;
    ffi_closure_free(stub);
    return NULL;
}

static CStub *c_stub_new(const CTransfer *transfer, const CType *type)
{
    CState *state = transfer->state;
    CStub *stub = c_stub_allocate(&type->callback->cif);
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

CStub *c_stub_open(const CTransfer *transfer, const CType *type, Object *function)
{
    CState *state = transfer->state;
    CSite *site = c_stub_site(transfer, type);
    CRoot *root = site ? c_stub_root(transfer->vm, state, function) : NULL;
    if (!root)
        return NULL;
    CStub *stub = site->spare;
    if (stub) {
        site->spare = stub->next;
    } else if (!(stub = c_stub_new(transfer, type))) {
        c_stub_unroot(state, root);
        return NULL;
    }
    stub->site = site;
    stub->root = root;
    state->live_stubs++;
    return stub;
}

void c_stub_close(CStub *stub)
{
    c_stub_unroot(stub->state, stub->root);
    stub->root = NULL;
    stub->state->live_stubs--;
}

void *c_stub_keep(const CTransfer *transfer, const CType *type, Slot *fields)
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
    if (!(stub = c_stub_open(transfer, type, function)))
        return NULL;
    stub->next = first;
    fields[C_KEPT_STUBS].i = platform_number(stub);
    return stub->code;
}

bool c_stub_strayed(CState *state)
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

void c_stub_retire_all(CState *state)
{
    for (CStub *stub = state->stubs; stub; stub = stub->older) {
        const CType *result = &stub->signature->result;
        ffi_prep_cif(&stub->cif, FFI_DEFAULT_ABI, 0, result->kind == C_STRUCT ? &ffi_type_void : result->ffi,
                     NULL);
        stub->state = NULL;
        stub->root = NULL;
    }
}
