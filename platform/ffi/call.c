/* The primitives under std.c for a plain call of a C function, and for copying C's memory. */
#include <errno.h>

#include "loader/unit/c_text.h"
#include "platform/ffi/functions.h"
#include "platform/ffi/state.h"
#include "platform/state.h"

enum { C_PLAIN_BLOCK_SIZE = 1024 };

/* Which C runtime a function uses cannot be told, so errno is cleared in all, and taken from the one that set
 * it. */
int c_call_enter(CFunction *function, char *block)
{
    const CLibraries *libraries = &function->linked->libraries;
    const CRuntime *first = libraries->runtimes, *end = first + libraries->runtime_count;
    for (const CRuntime *other = first; other < end; other++)
        *other->error() = 0;
    errno = 0;
    ffi_call(&function->signature.cif, function->address, block + function->signature.result.offset,
             (void **)(void *)block);
    int error = errno;
    for (const CRuntime *other = first; other < end; other++)
        error = error ? error : *other->error();
    return error;
}

static void c_call_give(const CFunction *function, Slot *slots, bool done, Slot result)
{
    slots[0].i = done;
    if (function->signature.result.kind != C_VOID)
        slots[1] = result;
}

/* The arguments follow one slot. Without a block the call has failed already. */
void c_call_conclude(CTransfer *transfer, Slot *slots, char *block)
{
    Slot result = {0};
    bool strayed = block && atomic_load_explicit(&transfer->state->stray, memory_order_relaxed) &&
                   c_stub_strayed(transfer->state);
    bool done = block && !strayed && c_value_collect(transfer, slots + 1, block, &result);
    c_call_give(transfer->function, slots, done, result);
}

/* What `invoke` gives in place of a bool, for a call that it cannot make. */
enum { C_NOT_PLAIN = 2 };

/* invoke<A, R>(token: int, arguments: A) -> (int, R). Nothing moves while a primitive runs, so C is given
 * strings and Bytes where they lie. */
static void c_call_invoke(Vm *vm, Slot *slots)
{
    CState *state = c_functions_of(vm);
    if (!state)
        return;
    CFunction *function = platform_pointer(slots[0]);
    const CSignature *signature = &function->signature;
    _Alignas(C_BLOCK_ALIGNMENT) char block[C_PLAIN_BLOCK_SIZE];
    /* C may call a callback that it holds from any function. */
    if (signature->has_callback || (state->live_stubs && !function->silent) ||
        signature->block_size > sizeof block) {
        c_call_give(function, slots, false, (Slot){0});
        slots[0].i = C_NOT_PLAIN;
        return;
    }
    CTransfer transfer = {.vm = vm, .state = state, .function = function};
    bool passed = function->address && c_value_pass(&transfer, slots + 1, block);
    if (passed) {
        c_order_before(vm, function);
        state->last_errno = c_call_enter(function, block);
        c_order_after(vm, function);
    }
    c_call_conclude(&transfer, slots, passed ? block : NULL);
}

/* explain(token: int) -> (missing: bool, library: string, symbol: string, reason: string) */
static void c_call_explain(Vm *vm, Slot *slots)
{
    const CState *state = c_functions_of(vm);
    const CFunction *function = platform_pointer(slots[0]);
    const Str texts[] = {function->declaration->c_library, c_text_symbol(function->declaration),
                         function->address ? text_str(&state->failure) : function->absence};
    slots[0].i = !function->address;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!(slots[1 + i].string = native_copy_string(vm, texts[i])))
            return;
}

static void c_call_last_failure(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, text_str(&c_functions_of(vm)->failure));
}

static void c_call_last_errno(Vm *vm, Slot *slots)
{
    const CState *state = c_functions_of(vm);
    slots[0].i = state ? state->last_errno : 0;
}

static char *c_call_address(Slot slot)
{
    return (char *)(uintptr_t)slot.u; /* NOLINT(performance-no-int-to-ptr) */
}

static void c_call_copy_string(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, str_from(c_call_address(slots[0])));
}

static void c_call_copy_from(Vm *vm, Slot *slots)
{
    if (slots[1].u > SIZE_MAX / 2)
        native_out_of_memory(vm);
    else
        slots[0].list = native_copy_bytes(vm, (Str){c_call_address(slots[0]), (size_t)slots[1].u});
}

static void c_call_copy_to(Vm *vm, Slot *slots)
{
    (void)vm;
    Str data = native_bytes(slots[1].list);
    memcpy(c_call_address(slots[0]), data.bytes, data.size);
}

/* pointer_at(address: int, index: int) -> int */
static void c_call_pointer_at(Vm *vm, Slot *slots)
{
    (void)vm;
    uintptr_t pointer;
    memcpy(&pointer, c_call_address((Slot){.u = slots[0].u + slots[1].u * sizeof pointer}), sizeof pointer);
    slots[0].u = pointer;
}

const Native c_call_natives[] = {
    {C_MODULE ".invoke", c_call_invoke},
    {C_MODULE ".explain", c_call_explain},
    {C_MODULE ".last_failure", c_call_last_failure},
    {C_MODULE ".last_errno", c_call_last_errno},
    {C_MODULE ".copy_string", c_call_copy_string},
    {C_MODULE ".copy_from", c_call_copy_from},
    {C_MODULE ".copy_to", c_call_copy_to},
    {C_MODULE ".pointer_at", c_call_pointer_at},
    {0},
};
