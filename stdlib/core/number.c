/* The primitives that turn numbers into text and back. */
#include "base/number.h"
#include "base/word.h"
#include "stdlib/natives.h"

enum { EIGHT_DIGITS = 100000000 };

/* The values of eight digits, one in each byte. Each step halves all the groups at once, and divides by
 * multiplying. */
static uint64_t core_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* (value) -> string */
static void core_int_text(Vm *vm, Slot *slots)
{
    const uint64_t zeros = 0x3030303030303030;
    size_t sign = slots[0].i < 0, groups = 0;
    uint64_t magnitude = sign ? 0 - slots[0].u : slots[0].u, later[2];
    for (; magnitude >= EIGHT_DIGITS; magnitude /= EIGHT_DIGITS)
        later[groups++] = core_digits((uint32_t)(magnitude % EIGHT_DIGITS)) | zeros;
    uint64_t first = core_digits((uint32_t)magnitude);
    size_t skipped = (size_t)__builtin_ctzll(first | UINT64_C(1) << 56) / 8, count = WORD_SIZE - skipped;
    String *text = slots[0].string = native_new_string(vm, sign + count + groups * WORD_SIZE);
    if (!text)
        return;
    first = (first | zeros) >> 8 * skipped;
    word_store(text->bytes, sign ? first << 8 | '-' : first);
    if (sign && count == WORD_SIZE)
        text->bytes[WORD_SIZE] = (char)(first >> 56);
    for (char *out = text->bytes + sign + count; groups > 0; out += WORD_SIZE)
        word_store(out, later[--groups]);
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

/* Up to seven decimal digits and nothing else, all at once: the steps of core_digits, backwards. */
static bool core_parse_short_int(const String *text, uint64_t *value)
{
    if (text->size == 0 || text->size >= WORD_SIZE)
        return false;
    uint64_t digits = (word_load(text->bytes) ^ 0x3030303030303030) << 8 * (WORD_SIZE - text->size);
    if ((digits | (digits + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0)
        return false;
    uint64_t twos = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000FFFF0000FFFF;
    *value = (fours * 10000 + (fours >> 32)) & UINT32_MAX;
    return true;
}

/* (text, radix) -> int? */
static void core_string_to_int(Vm *vm, Slot *slots)
{
    const String *text = slots[0].string;
    uint64_t radix = slots[1].u, bits = 0;
    native_charge_bytes(vm, (uint64_t)text->size);
    slots[0].i =
        (radix == 10 && core_parse_short_int(text, &bits)) || core_parse_int(native_str(text), radix, &bits);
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
