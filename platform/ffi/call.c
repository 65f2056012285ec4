/* The primitives under std.c: calling a C function through libffi, and copying C's memory. */
#include <errno.h>
#include <inttypes.h>

#include "platform/ffi/functions.h"
#include "platform/ffi/state.h"
#include "platform/state.h"

/* A value as C holds it. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    void *pointer;
    ffi_arg widened; /* libffi returns an integer that is narrower than a register as a whole one */
} CValue;

typedef struct {
    Vm *vm;
    CState *state;
    CFunction *function;
} CCall;

static CState *c_call_state(Vm *vm)
{
    const CFunctions *functions = *native_context(vm, CONTEXT_C_FUNCTIONS);
    return functions ? functions->state : NULL;
}

/* Starts the message of a Failure, which is about a parameter, or the result if `position` is past them. */
static Text *c_call_blame(const CCall *call, uint32_t position)
{
    const UnitFunction *declaration = call->function->declaration;
    Text *failure = &call->state->failure;
    text_clear(failure);
    if (position < declaration->parameter_count)
        text_format(failure, "`%.*s`", STR_ARG(declaration->parameters[position].name));
    else
        text_add(failure, STR("the result"));
    text_format(failure, " of the C function %.*s ", STR_ARG(declaration->name));
    return failure;
}

static void c_call_store_integer(CValue *value, size_t size, uint64_t bits)
{
    if (size == 1)
        value->u8 = (uint8_t)bits;
    else if (size == 2)
        value->u16 = (uint16_t)bits;
    else if (size == 4)
        value->u32 = (uint32_t)bits;
    else
        value->u64 = bits;
}

/* A 64-bit unsigned value keeps its bits, so the upper half of its range is negative in Lang. */
static uint64_t c_call_load_integer(const CValue *value, const CType *type)
{
    uint64_t bits = type->size == 1   ? value->u8
                    : type->size == 2 ? value->u16
                    : type->size == 4 ? value->u32
                                      : value->u64;
    uint64_t sign = type->kind == C_SIGNED ? UINT64_C(1) << (8 * type->size - 1) : 0;
    return (bits ^ sign) - sign;
}

static bool c_call_to_c(const CCall *call, uint32_t position, Slot slot, CValue *value)
{
    const CType *type = &call->function->signature.parameters[position];
    value->pointer = NULL;
    if (type->nullable && !slot.object)
        return true;
    switch (type->kind) {
    case C_REAL:
        if (type->size == sizeof(float))
            value->f32 = (float)slot.f;
        else
            value->f64 = slot.f;
        return true;
    case C_STRING:
        value->pointer = slot.string->bytes;
        if (strlen(slot.string->bytes) == (size_t)slot.string->size)
            return true;
        text_add(c_call_blame(call, position),
                 STR("holds a NUL, where C would stop reading; declare it as Bytes"));
        return false;
    case C_BYTES:
        value->pointer = slot.list->buffer->bytes;
        return true;
    case C_POINTER:
        value->pointer =
            (void *)(uintptr_t)native_fields(slot.object)[0].u; /* NOLINT(performance-no-int-to-ptr) */
        return true;
    default:
        c_call_store_integer(value, type->size, slot.u);
        if (c_call_load_integer(value, type) == slot.u)
            return true;
        text_format(c_call_blame(call, position), "is a c.%s, which cannot hold %" PRId64, type->name,
                    slot.i);
        return false;
    }
}

/* On failure, which may be for want of memory, `slot` is left as it was. */
static bool c_call_from_c(const CCall *call, uint32_t position, const CValue *value, Slot *slot)
{
    const CSignature *signature = &call->function->signature;
    const CType *type = position < signature->count ? &signature->parameters[position] : &signature->result;
    Slot converted = {0};
    if (type->kind == C_REAL) {
        converted.f = type->size == sizeof(float) ? value->f32 : value->f64;
    } else if (type->kind == C_BOOL) {
        converted.i = c_call_load_integer(value, type) != 0;
    } else if (type->kind < C_STRING) {
        converted.u = c_call_load_integer(value, type);
    } else if (!value->pointer) {
        if (!type->nullable) {
            text_add(c_call_blame(call, position), STR("is NULL; declare it as an option to allow that"));
            return false;
        }
    } else if (type->kind == C_STRING) {
        converted.string = native_copy_string(call->vm, str_from(value->pointer));
        if (!converted.string)
            return false;
    } else {
        converted.object = native_new_record(call->vm, signature->pointer);
        if (!converted.object)
            return false;
        native_fields(converted.object)[0].u = (uintptr_t)value->pointer;
    }
    *slot = converted;
    return true;
}

/* Lang and each C runtime buffer standard output, and what they print must come out in order. Which runtime a
 * function uses cannot be told, so errno is cleared in all, and taken from the one that set it. */
static void c_call_enter(const CCall *call, CValue *returned, void **addresses)
{
    const CRuntime *first = call->state->libraries.runtimes,
                   *end = first + call->state->libraries.runtime_count;
    output_drain(platform_of(call->vm));
    for (const CRuntime *other = first; other < end; other++)
        *other->error() = 0;
    errno = 0;
    ffi_call(&call->function->signature.cif, call->function->address, returned, addresses);
    int error = errno;
    for (const CRuntime *other = first; other < end; other++) {
        error = error ? error : *other->error();
        other->flush(other->output);
    }
    call->state->last_errno = error;
    fflush(stdout);
}

/* Nothing moves while a primitive runs, so C is given strings and Bytes where they lie. */
static bool c_call_perform(const CCall *call, const Slot *arguments, Slot *result)
{
    CSignature *signature = &call->function->signature;
    CValue values[LIMIT_PARAMETERS], returned = {0};
    void *references[LIMIT_PARAMETERS], *addresses[LIMIT_PARAMETERS];
    uint32_t count = signature->count;
    for (uint32_t i = 0; i < count; i++) {
        bool reference = signature->parameters[i].reference;
        if (!c_call_to_c(call, i, reference ? native_fields(arguments[i].object)[0] : arguments[i],
                         &values[i]))
            return false;
        references[i] = &values[i];
        addresses[i] = reference ? (void *)&references[i] : &values[i];
    }

    c_call_enter(call, &returned, addresses);

    for (uint32_t i = 0; i < count; i++) {
        if (!signature->parameters[i].reference)
            continue;
        if (!c_call_from_c(call, i, &values[i], native_fields(arguments[i].object)))
            return false;
        native_stored(call->vm, arguments[i].object);
    }
    if (signature->result.kind == C_VOID)
        return true;
    if (signature->result.kind < C_REAL && signature->result.size < sizeof(ffi_arg))
        c_call_store_integer(&returned, signature->result.size, returned.widened);
    return c_call_from_c(call, count, &returned, result);
}

/* invoke<A, R>(token: int, arguments: A) -> (bool, R). Each of the types in A takes one slot. */
static void c_call_invoke(Vm *vm, Slot *slots)
{
    CState *state = c_call_state(vm);
    CCall call = {vm, state, state->functions.items[slots[0].i]};
    Slot result = {0};
    slots[0].i = call.function->address && c_call_perform(&call, slots + 1, &result);
    if (call.function->signature.result.kind != C_VOID)
        slots[1] = result;
}

/* explain(token: int) -> (missing: bool, library: string, symbol: string, reason: string) */
static void c_call_explain(Vm *vm, Slot *slots)
{
    const CState *state = c_call_state(vm);
    const CFunction *function = state->functions.items[slots[0].i];
    const Str texts[] = {function->declaration->c_library, function->declaration->name,
                         function->address ? text_str(&state->failure) : function->absence};
    slots[0].i = !function->address;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!(slots[1 + i].string = native_copy_string(vm, texts[i])))
            return;
}

static void c_call_last_errno(Vm *vm, Slot *slots)
{
    const CState *state = c_call_state(vm);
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

const Native c_call_natives[] = {
    {C_MODULE ".invoke", c_call_invoke},
    {C_MODULE ".explain", c_call_explain},
    {C_MODULE ".last_errno", c_call_last_errno},
    {C_MODULE ".copy_string", c_call_copy_string},
    {C_MODULE ".copy_from", c_call_copy_from},
    {C_MODULE ".copy_to", c_call_copy_to},
    {0},
};
