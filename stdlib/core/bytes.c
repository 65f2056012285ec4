/* The primitives under core-bytes.src, which checks their arguments. */
#include "stdlib/natives.h"

/* (n, byte) -> Bytes */
static void core_bytes_filled(Vm *vm, Slot *slots)
{
    List *bytes = native_copy_bytes(vm, STR(""));
    if (!bytes || !native_reserve(vm, bytes, slots[0].u))
        return;
    bytes->size = slots[0].i;
    memset(bytes->buffer->bytes, (int)slots[1].i, (size_t)bytes->size);
    slots[0].list = bytes;
}

/* (bytes, other) */
static void core_bytes_extend(Vm *vm, Slot *slots)
{
    native_append(vm, slots[0].list, native_bytes(slots[1].list));
}

/* (bytes, start, end) -> Bytes */
static void core_bytes_slice(Vm *vm, Slot *slots)
{
    Str part = str_slice(native_bytes(slots[0].list), (size_t)slots[1].i, (size_t)slots[2].i);
    slots[0].list = native_copy_bytes(vm, part);
}

/* (bytes) -> string */
static void core_bytes_to_string(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_part(vm, native_bytes(slots[0].list));
}

/* (text) -> Bytes */
static void core_bytes_from_string(Vm *vm, Slot *slots)
{
    slots[0].list = native_copy_bytes(vm, native_str(slots[0].string));
}

/* (a, b) -> bool */
static void core_bytes_equal(Vm *vm, Slot *slots)
{
    Str a = native_bytes(slots[0].list), b = native_bytes(slots[1].list);
    if (a.size == b.size)
        native_charge_bytes(vm, a.size);
    slots[0].i = str_equal(a, b);
}

const Native core_bytes_natives[] = {
    {"std.core.Bytes.extend", core_bytes_extend},
    {"std.core.Bytes.to_string", core_bytes_to_string},
    {"std.core.bytes_filled", core_bytes_filled},
    {"std.core.bytes_slice", core_bytes_slice},
    {"std.core.equal_bytes", core_bytes_equal},
    {"std.core.string.to_bytes", core_bytes_from_string},
    {0},
};
