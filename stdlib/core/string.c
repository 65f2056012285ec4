/* The primitives under core-string.src, which checks their arguments. Each takes linear time. */
#include "base/utf8.h"
#include "stdlib/natives.h"

#define NOT_FOUND SIZE_MAX

enum { HASHED_BYTES_PER_STEP = 4 }; /* a rolling hash divides for each byte */
enum { FALSE_START_BYTES = 8 };     /* what a byte that begins a match in vain costs, in bytes passed over */

static char *core_put(char *out, Str text)
{
    memcpy(out, text.bytes, text.size);
    return out + text.size;
}

/* The byte that is `i` from the start, or from the end. */
static uint64_t core_byte(Str text, size_t i, bool backwards)
{
    return (uint8_t)text.bytes[backwards ? text.size - 1 - i : i];
}

/* Rabin and Karp's search for a text that fits, from `start` bytes in. The base comes from the VM's seed, so
 * no text can be made to collide. */
static size_t core_search_by_hash(Vm *vm, Str text, Str sought, size_t start, bool backwards)
{
    const uint64_t prime = INT32_MAX, base = 2 + native_seed(vm) % (prime - 2);
    uint64_t wanted = 0, hash = 0, leaving = 1;
    for (size_t i = 0; i < sought.size; i++) {
        wanted = (wanted * base + core_byte(sought, i, backwards)) % prime;
        hash = (hash * base + core_byte(text, start + i, backwards)) % prime;
        leaving = leaving * base % prime;
    }
    for (size_t i = start, last = text.size - sought.size;; i++) {
        size_t at = backwards ? last - i : i;
        bool found = hash == wanted && memcmp(text.bytes + at, sought.bytes, sought.size) == 0;
        if (found || i == last) {
            native_charge(vm, (i - start + sought.size) / HASHED_BYTES_PER_STEP);
            return found ? at : NOT_FOUND;
        }
        hash = hash * base + core_byte(text, i + sought.size, backwards);
        hash = (hash + (prime - leaving) * core_byte(text, i, backwards)) % prime;
    }
}

/* Leaps from one first byte to the next, which is quickest on real text but quadratic at worst. So it gives
 * way to hashing once it has compared several times as many bytes as it has passed. */
static size_t core_search(Vm *vm, Str text, Str sought, size_t start)
{
    if (sought.size == 0)
        return start;
    uint64_t compared = 0;
    size_t found = NOT_FOUND;
    for (size_t at = start; sought.size <= text.size - at; at++) {
        if (compared > 8 * (uint64_t)(at - start + sought.size)) {
            found = core_search_by_hash(vm, text, sought, at, false);
            break;
        }
        const char *next = memchr(text.bytes + at, sought.bytes[0], text.size - sought.size - at + 1);
        if (!next)
            break;
        at = (size_t)(next - text.bytes);
        size_t same = 1;
        while (same < sought.size && next[same] == sought.bytes[same])
            same++;
        if (same == sought.size) {
            found = at;
            break;
        }
        compared += same;
    }
    native_charge_bytes(vm, compared * FALSE_START_BYTES);
    return found;
}

/* (text, sought, start) -> int? */
static void core_string_find(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), sought = native_str(slots[1].string);
    size_t start = (size_t)slots[2].i, at = core_search(vm, text, sought, start);
    bool found = at != NOT_FOUND;
    native_charge_bytes(vm, (found ? at + sought.size : text.size) - start);
    slots[0].i = found;
    slots[1].u = found ? at : 0;
}

/* (text, sought) -> int? */
static void core_string_find_last(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), sought = native_str(slots[1].string);
    size_t at = sought.size <= text.size ? core_search_by_hash(vm, text, sought, 0, true) : NOT_FOUND;
    bool found = at != NOT_FOUND;
    slots[0].i = found;
    slots[1].u = found ? at : 0;
}

/* (text, sought, at) -> bool, for any `at` */
static void core_string_has_at(Vm *vm, Slot *slots)
{
    const String *text = slots[0].string, *sought = slots[1].string;
    int64_t at = slots[2].i;
    native_charge_bytes(vm, (uint64_t)sought->size);
    slots[0].i = at >= 0 && at <= text->size - sought->size &&
                 memcmp(text->bytes + at, sought->bytes, (size_t)sought->size) == 0;
}

/* (a, b) -> int */
static void core_string_order(Vm *vm, Slot *slots)
{
    const String *a = slots[0].string, *b = slots[1].string;
    size_t shared = (size_t)(a->size < b->size ? a->size : b->size);
    int order = memcmp(a->bytes, b->bytes, shared);
    slots[0].i = order ? order : a->size - b->size;
    native_charge_bytes(vm, shared);
}

/* (text, start, end) -> string */
static void core_string_slice(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), part = str_slice(text, (size_t)slots[1].i, (size_t)slots[2].i);
    if (part.size == text.size)
        return;
    slots[0].string = native_copy_string(vm, part);
}

/* (text, old, new, size) -> string, given the size of the result */
static void core_string_replace(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), old = native_str(slots[1].string),
        new = native_str(slots[2].string);
    String *result = native_new_string(vm, slots[3].u);
    if (!result)
        return;
    char *out = result->bytes;
    size_t start = 0;
    for (size_t at; (at = core_search(vm, text, old, start)) != NOT_FOUND; start = at + old.size)
        out = core_put(core_put(out, str_slice(text, start, at)), new);
    core_put(out, str_slice(text, start, text.size));
    native_charge_bytes(vm, text.size);
    slots[0].string = result;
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
    Str text = native_str(slots[0].string);
    char first = (char)slots[1].i;
    String *result = native_new_string(vm, text.size);
    if (!result)
        return;
    for (size_t i = 0; i < text.size; i++)
        result->bytes[i] = (char)(text.bytes[i] ^ ((uint8_t)(text.bytes[i] - first) < 26 ? 'a' - 'A' : 0));
    slots[0].string = result;
}

/* (pieces, separator) -> string */
static void core_string_join(Vm *vm, Slot *slots)
{
    const List *pieces = slots[0].list;
    Str separator = native_str(slots[1].string);
    /* A list can hold one string many times, so the sum could wrap. It stops at a size that is refused. */
    uint64_t size = 0;
    for (int64_t i = 0; i < pieces->size && size <= INT64_MAX; i++)
        size += (uint64_t)pieces->array->slots[i].string->size + (i > 0 ? separator.size : 0);
    String *result = native_new_string(vm, size);
    if (!result)
        return;
    char *out = result->bytes;
    for (int64_t i = 0; i < pieces->size; i++)
        out = core_put(i > 0 ? core_put(out, separator) : out, native_str(pieces->array->slots[i].string));
    native_charge_bytes(vm, (uint64_t)pieces->size * sizeof(Slot));
    slots[0].string = result;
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
    {"std.core.string_find", core_string_find},     {"std.core.string_has_at", core_string_has_at},
    {"std.core.string_slice", core_string_slice},   {"std.core.string_replace", core_string_replace},
    {"std.core.string_repeat", core_string_repeat}, {"std.core.string_change_case", core_string_change_case},
    {"std.core.string_decode", core_string_decode}, {"std.core.order_string", core_string_order},
    {"std.core.char_text", core_string_from_char},  {"std.core.string.find_last", core_string_find_last},
    {"std.core.List.join", core_string_join},       {0},
};
