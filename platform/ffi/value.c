/* Converts values between Lang and C. */
#include <inttypes.h>

#include "platform/ffi/state.h"

Text *c_value_blame(const CTransfer *transfer)
{
    const UnitFunction *declaration = transfer->function->declaration;
    Text *failure = &transfer->state->failure;
    text_clear(failure);
    if (transfer->field)
        text_format(failure, "the field `%.*s` in ", STR_ARG(*transfer->field));
    if (transfer->part)
        text_add(failure, str_from(transfer->part));
    if (transfer->position < declaration->parameter_count)
        text_format(failure, "`%.*s`", STR_ARG(declaration->parameters[transfer->position].name));
    else
        text_add(failure, STR("the result"));
    text_format(failure, " of the C function %.*s ", STR_ARG(declaration->name));
    return failure;
}

#define C_STORE(Type, place, value) memcpy(place, &(Type){(Type)(value)}, sizeof(Type))
#define C_LOAD(Type, place) (*(Type *)memcpy(&(Type){0}, place, sizeof(Type)))

static inline void c_value_store_integer(char *place, size_t size, uint64_t bits)
{
    if (size == 1)
        C_STORE(uint8_t, place, bits);
    else if (size == 2)
        C_STORE(uint16_t, place, bits);
    else if (size == 4)
        C_STORE(uint32_t, place, bits);
    else
        C_STORE(uint64_t, place, bits);
}

/* A 64-bit unsigned value keeps its bits, so the upper half of its range is negative in Lang. */
static inline uint64_t c_value_load_integer(const CType *type, const char *place)
{
    uint64_t bits = type->size == 1   ? C_LOAD(uint8_t, place)
                    : type->size == 2 ? C_LOAD(uint16_t, place)
                    : type->size == 4 ? C_LOAD(uint32_t, place)
                                      : C_LOAD(uint64_t, place);
    uint64_t sign = type->kind == C_SIGNED ? UINT64_C(1) << (8 * type->size - 1) : 0;
    return (bits ^ sign) - sign;
}

static bool c_value_is_narrow(const CType *type)
{
    return type->kind != C_VOID && type->kind < C_REAL && type->size < sizeof(ffi_arg);
}

/* The reverse of c_value_widen. */
static void c_value_narrow(const CType *type, char *place)
{
    if (c_value_is_narrow(type))
        c_value_store_integer(place, type->size, C_LOAD(ffi_arg, place));
}

void c_value_widen(const CType *type, char *place)
{
    if (c_value_is_narrow(type))
        C_STORE(ffi_arg, place, c_value_load_integer(type, place));
}

static const Str *c_value_field_name(const CType *type, uint32_t field)
{
    return &type_declaration(type->type)->cases[0].fields[field].name;
}

/* ---- To C ---- */

static bool c_value_struct_to_c(CTransfer *transfer, const CType *type, Object *record, char *place)
{
    const Slot *fields = native_fields(record);
    memset(place, 0, type->size);
    for (uint32_t i = 0; i < type->count; i++) {
        transfer->field = c_value_field_name(type, i);
        if (!c_value_to_c(transfer, &type->parts[i], fields[i], place + type->parts[i].offset))
            return false;
    }
    transfer->field = NULL;
    return true;
}

static bool c_value_address_to_c(CTransfer *transfer, const CType *type, Slot value, char *place)
{
    void *address = NULL;
    if (value.object && type->kind == C_POINTER) {
        address = (void *)(uintptr_t)native_fields(value.object)[0].u; /* NOLINT(performance-no-int-to-ptr) */
    } else if (value.object) {
        if (type->kind == C_STRING && strlen(native_str(value.string).bytes) != (size_t)value.string->size) {
            text_add(c_value_blame(transfer),
                     STR("holds a NUL, where C would stop reading; declare it as Bytes"));
            return false;
        }
        if (!transfer->lend)
            address =
                type->kind == C_STRING ? (char *)native_str(value.string).bytes : value.list->buffer->bytes;
        else if (!(address = transfer->lend(transfer, type, value)))
            return false;
    }
    memcpy(place, (void *)&address, sizeof address);
    return true;
}

/* Most arguments are integers, and go without another call. */
static inline bool c_value_integer_to_c(const CTransfer *transfer, const CType *type, Slot value, char *place)
{
    c_value_store_integer(place, type->size, value.u);
    if (c_value_load_integer(type, place) != value.u) {
        text_format(c_value_blame(transfer), "is a c.%s, which cannot hold %" PRId64, type->name, value.i);
        return false;
    }
    if (type->promoted)
        C_STORE(int, place, value.i);
    return true;
}

bool c_value_to_c(CTransfer *transfer, const CType *type, Slot value, char *place)
{
    if (type->kind < C_REAL)
        return c_value_integer_to_c(transfer, type, value, place);
    if (type->kind == C_STRUCT)
        return c_value_struct_to_c(transfer, type, value.object, place);
    if (type->kind != C_REAL)
        return c_value_address_to_c(transfer, type, value, place);
    if (type->promoted)
        C_STORE(double, place, (float)value.f);
    else if (type->size == sizeof(float))
        C_STORE(float, place, value.f);
    else
        C_STORE(double, place, value.f);
    return true;
}

/* ---- From C ---- */

/* A struct, a c.Ref or a c.Pointer, from what is at `address`. NULL on failure. */
static Object *c_value_new_record(CTransfer *transfer, const CType *type, const char *address)
{
    Object *record = native_new_record(transfer->vm, type->type);
    if (!record)
        return NULL;
    Slot *fields = native_fields(record);
    if (type->kind == C_POINTER) {
        fields[0].u = (uintptr_t)address;
        return record;
    }
    bool whole = type->kind != C_REF || c_value_from_c(transfer, type->parts, address, fields);
    for (uint32_t i = 0; whole && i < type->count; i++) {
        transfer->field = c_value_field_name(type, i);
        whole = c_value_from_c(transfer, &type->parts[i], address + type->parts[i].offset, &fields[i]);
    }
    transfer->field = NULL;
    native_stored(transfer->vm, record);
    return whole ? record : NULL;
}

static bool c_value_object_from_c(CTransfer *transfer, const CType *type, const char *place, Slot *value)
{
    const char *address = place;
    if (type->kind != C_STRUCT)
        memcpy((void *)&address, place, sizeof address);
    Slot made = {0};
    if (address && type->kind == C_STRING)
        made.string = native_copy_string(transfer->vm, str_from(address));
    else if (address)
        made.object = c_value_new_record(transfer, type, address);
    else if (!type->nullable)
        text_add(c_value_blame(transfer), STR("is NULL; declare it as an option to allow that"));
    if (!made.object && (address || !type->nullable))
        return false;
    *value = made;
    return true;
}

bool c_value_from_c(CTransfer *transfer, const CType *type, const char *place, Slot *value)
{
    if (type->kind > C_REAL)
        return c_value_object_from_c(transfer, type, place, value);
    if (type->kind == C_REAL)
        value->f = type->size == sizeof(float) ? C_LOAD(float, place) : C_LOAD(double, place);
    else if (type->kind == C_BOOL)
        value->i = c_value_load_integer(type, place) != 0;
    else
        value->u = c_value_load_integer(type, place);
    return true;
}

/* ---- The block of a call ---- */

bool c_value_pass(CTransfer *transfer, const Slot *arguments, char *block)
{
    const CSignature *signature = &transfer->function->signature;
    for (uint32_t i = 0; i < signature->count; i++) {
        const CType *type = &signature->parameters[i];
        char *place = block + type->offset;
        Slot value = arguments[i];
        memcpy(block + i * sizeof place, (void *)&place, sizeof place);
        if (type->kind == C_REF) {
            char *copy = value.object ? block + type->parts->offset : NULL;
            memcpy(place, (void *)&copy, sizeof copy);
            if (!copy)
                continue;
            type = type->parts;
            place = copy;
            value = native_fields(value.object)[0];
        }
        transfer->position = i;
        if (!(type->kind < C_REAL ? c_value_integer_to_c(transfer, type, value, place)
                                  : c_value_to_c(transfer, type, value, place)))
            return false;
    }
    return true;
}

bool c_value_collect(CTransfer *transfer, const Slot *arguments, char *block, Slot *result)
{
    const CSignature *signature = &transfer->function->signature;
    for (uint32_t i = 0; signature->has_ref && i < signature->count; i++) {
        const CType *type = &signature->parameters[i];
        if (type->kind != C_REF || !arguments[i].object)
            continue;
        transfer->position = i;
        if (!c_value_from_c(transfer, type->parts, block + type->parts->offset,
                            native_fields(arguments[i].object)))
            return false;
        native_stored(transfer->vm, arguments[i].object);
    }
    const CType *type = &signature->result;
    transfer->position = signature->count;
    c_value_narrow(type, block + type->offset);
    if (type->kind == C_SIGNED || type->kind == C_UNSIGNED) {
        result->u = c_value_load_integer(type, block + type->offset);
        return true;
    }
    return type->kind == C_VOID || c_value_from_c(transfer, type, block + type->offset, result);
}
