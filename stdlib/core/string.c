/* The other primitives under core-string.src, which checks their arguments. */
#include "base/utf8.h"
#include "base/word.h"
#include "stdlib/natives.h"

/* (a, b) -> int. A word that reaches past the end of the shorter has its zeros there, so it is not the
 * greater. */
static void core_string_order(Vm *vm, Slot *slots)
{
    Str a = native_str_inline(slots[0].string), b = native_str_inline(slots[1].string);
    size_t shared = a.size < b.size ? a.size : b.size;
    slots[0].i = slots[0].string->size - slots[1].string->size;
    if (shared >= NATIVE_BYTES_PER_STEP) {
        int order = memcmp(a.bytes, b.bytes, shared);
        slots[0].i = order ? order : slots[0].i;
        native_charge_bytes(vm, shared);
        return;
    }
    for (size_t at = 0; at < shared; at += WORD_SIZE) {
        uint64_t x = word_load(a.bytes + at), y = word_load(b.bytes + at);
        if (x != y) {
            slots[0].i = __builtin_bswap64(x) < __builtin_bswap64(y) ? -1 : 1;
            return;
        }
    }
}

/* (text, start, end) -> string */
static void core_string_slice(Vm *vm, Slot *slots)
{
    slots[0].string = native_slice(vm, slots[0].string, (size_t)slots[1].i, (size_t)slots[2].i);
}

/* (text, size) -> string, where the size is a multiple of the text's */
static void core_string_repeat(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    String *result = native_new_string(vm, slots[1].u);
    slots[0].string = result;
    if (!result || result->size == 0)
        return;
    size_t size = (size_t)result->size;
    memcpy(result->bytes, text.bytes, text.size);
    for (size_t done = text.size; done < size;) {
        size_t count = done < size - done ? done : size - done;
        memcpy(result->bytes + done, result->bytes, count);
        done += count;
    }
}

/* (text, first_letter) -> string, with the 26 letters from that one in their other case */
static void core_string_change_case(Vm *vm, Slot *slots)
{
    const uint64_t ones = 0x0101010101010101, first = slots[1].u;
    Str text = native_str(slots[0].string);
    String *result = slots[0].string = native_new_string(vm, text.size);
    for (size_t at = 0; result && at < text.size; at += WORD_SIZE) {
        size_t left = text.size - at;
        uint64_t word =
            left < WORD_SIZE ? word_before(text.bytes + text.size, left) : word_load(text.bytes + at);
        /* A sum carries into the top bit of each byte that is at least some letter. */
        uint64_t low = word & 0x7F * ones;
        uint64_t letters =
            (low + (0x80 - first) * ones) & ~(low + (0x80 - first - 26) * ones) & ~word & 0x80 * ones;
        word_store(result->bytes + at, word ^ letters >> 2);
    }
}

/* (pieces, separator) -> string */
static void core_string_join(Vm *vm, Slot *slots)
{
    const List *pieces = slots[0].list;
    slots[0].string = native_join(vm, pieces->array->slots, (size_t)pieces->size, slots[1].string);
    native_charge_bytes(vm, (uint64_t)pieces->size * sizeof(Slot));
}

/* (text, offset) -> (code, size) */
static void core_string_decode(Vm *vm, Slot *slots)
{
    (void)vm;
    Str text = native_str(slots[0].string);
    uint32_t code = 0;
    size_t size = utf8_decode(str_slice(text, (size_t)slots[1].i, text.size), &code);
    slots[0].u = size ? code : 0xFFFD;
    slots[1].u = size ? size : 1;
}

/* (code) -> string? */
static void core_string_from_char(Vm *vm, Slot *slots)
{
    char bytes[UTF8_MAX_SIZE];
    size_t size = slots[0].u <= UINT32_MAX ? utf8_encode((uint32_t)slots[0].u, bytes) : 0;
    slots[0].string = size ? native_copy_string(vm, (Str){bytes, size}) : NULL;
}

const Native core_string_natives[] = {
    {"std.core.string_slice", core_string_slice},
    {"std.core.string_repeat", core_string_repeat},
    {"std.core.string_change_case", core_string_change_case},
    {"std.core.string_decode", core_string_decode},
    {"std.core.order_string", core_string_order},
    {"std.core.char_text", core_string_from_char},
    {"std.core.List.join", core_string_join},
    {0},
};
