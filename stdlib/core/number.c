/* The primitives that turn numbers into text and back. */
#include "base/number.h"
#include "stdlib/natives.h"

/* (value) -> string */
static void core_int_text(Vm *vm, Slot *slots)
{
    char buffer[sizeof "-9223372036854775808"], *end = buffer + sizeof buffer, *start = end;
    uint64_t magnitude = slots[0].i < 0 ? 0 - slots[0].u : slots[0].u;
    do {
        *--start = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (slots[0].i < 0)
        *--start = '-';
    slots[0].string = native_copy_string(vm, (Str){start, (size_t)(end - start)});
}

/* Converting a float is long arithmetic, on numbers about as long as its exponent is large. */
static void core_charge_float(Vm *vm, Slot value, size_t digits)
{
    enum { BIAS = 1023, FIXED_STEPS = 16 };
    uint64_t field = value.u >> 52 & 0x7FF, exponent = field > BIAS ? field - BIAS : BIAS - field;
    native_charge(vm, FIXED_STEPS + digits + (value.f == 0 ? 0 : exponent / 2));
}

/* (value) -> string */
static void core_float_text(Vm *vm, Slot *slots)
{
    char text[NUMBER_TEXT_SIZE];
    size_t size = number_format_float(slots[0].f, text);
    core_charge_float(vm, slots[0], size);
    slots[0].string = native_copy_string(vm, (Str){text, size});
}

/* (value, decimals) -> string, where decimals <= NUMBER_MAX_DECIMALS */
static void core_float_fixed(Vm *vm, Slot *slots)
{
    char text[NUMBER_FIXED_SIZE];
    size_t size = number_format_fixed(slots[0].f, (int)slots[1].i, text);
    core_charge_float(vm, slots[0], size);
    slots[0].string = native_copy_string(vm, (Str){text, size});
}

/* A digit's value in the largest radix, or that radix if the byte is no digit. */
static uint64_t core_digit(char byte)
{
    if (byte >= '0' && byte <= '9')
        return (uint64_t)(byte - '0');
    int letter = (byte | ('a' - 'A')) - 'a';
    return letter >= 0 && letter < 26 ? (uint64_t)letter + 10 : 36;
}

static bool core_parse_int(Str text, uint64_t radix, uint64_t *bits)
{
    bool negative = text.size > 0 && text.bytes[0] == '-';
    size_t at = negative || (text.size > 0 && text.bytes[0] == '+');
    if (at == text.size)
        return false;
    uint64_t magnitude = 0, limit = (uint64_t)INT64_MAX + negative;
    for (; at < text.size; at++) {
        uint64_t digit = core_digit(text.bytes[at]);
        /* Below 2^56 no step can pass the limit, so most numbers need no division. */
        if (digit >= radix || (magnitude >> 56 && magnitude > (limit - digit) / radix))
            return false;
        magnitude = magnitude * radix + digit;
    }
    *bits = negative ? 0 - magnitude : magnitude;
    return true;
}

/* (text, radix) -> int? */
static void core_string_to_int(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    uint64_t bits = 0;
    native_charge_bytes(vm, text.size);
    slots[0].i = core_parse_int(text, slots[1].u, &bits);
    slots[1].u = bits;
}

/* (text) -> float? */
static void core_string_to_float(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    enum { LONG_DIGITS = 800 }; /* any more are only scanned */
    double value = 0;
    slots[0].i = number_parse_float(text, &value);
    slots[1].f = value;
    core_charge_float(vm, slots[1], text.size < LONG_DIGITS ? text.size : LONG_DIGITS);
    native_charge_bytes(vm, text.size);
}

const Native core_number_natives[] = {
    {"std.core.text_int", core_int_text},
    {"std.core.text_float", core_float_text},
    {"std.core.float_fixed", core_float_fixed},
    {"std.core.string_to_int", core_string_to_int},
    {"std.core.string.to_float", core_string_to_float},
    {0},
};
