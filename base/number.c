/* Floats to and from text.
 *
 * Every conversion is one exact step, floor(n * 2^a * 10^b) and whether anything was lost, followed by
 * rounding in machine integers. That step needs only a long number times, or over, a short one. So there is
 * no long table and no error bound, and ordinary numbers, which take three or four limbs, are quick. */
#include "base/number.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define HIDDEN_BIT (UINT64_C(1) << 52)
#define INFINITY_BITS (UINT64_C(0x7FF) << 52)

enum {
    MIN_EXPONENT = -1074, /* the smallest float is two to this power */
    MAX_DIGITS = 768,     /* no point halfway between two floats has more significant digits */
    MAX_LIMBS = 88,       /* holds MAX_DIGITS digits, or 64 bits times 5^(MAX_DIGITS + 324) */
    BILLION = 1000000000,
};

/* The powers of ten that are floats. */
static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A natural number that has been rounded down. */
typedef struct {
    int size; /* the top limb is not zero */
    bool inexact;
    uint32_t limbs[MAX_LIMBS]; /* least significant first */
} Big;

static int number_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* Division that rounds down, for a positive divisor. */
static int number_floor_divide(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static void big_set(Big *big, uint64_t value)
{
    big->limbs[0] = (uint32_t)value;
    big->limbs[1] = (uint32_t)(value >> 32);
    big->size = value >> 32 ? 2 : value != 0;
    big->inexact = false;
}

/* The low 64 bits. */
static uint64_t big_get(const Big *big)
{
    return (big->size > 0 ? big->limbs[0] : 0) | (uint64_t)(big->size > 1 ? big->limbs[1] : 0) << 32;
}

static void big_multiply_add(Big *big, uint32_t factor, uint32_t addend)
{
    uint64_t carry = addend;
    for (int i = 0; i < big->size; i++) {
        carry += (uint64_t)big->limbs[i] * factor;
        big->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        big->limbs[big->size++] = (uint32_t)carry;
}

/* Returns the remainder. */
static uint32_t big_divide(Big *big, uint32_t divisor)
{
    uint64_t rest = 0;
    for (int i = big->size; i-- > 0;) {
        rest = rest << 32 | big->limbs[i];
        big->limbs[i] = (uint32_t)(rest / divisor);
        rest %= divisor;
    }
    if (big->size > 0 && big->limbs[big->size - 1] == 0)
        big->size--;
    big->inexact |= rest != 0;
    return (uint32_t)rest;
}

/* Multiplies by 2^twos: up by less than a limb, then by whole limbs in either direction. */
static void big_shift(Big *big, int twos)
{
    int limbs = number_floor_divide(twos, 32);
    big_multiply_add(big, UINT32_C(1) << (twos - 32 * limbs), 0);
    if (limbs > 0 && big->size > 0) {
        for (int i = big->size + limbs; i-- > 0;)
            big->limbs[i] = i >= limbs ? big->limbs[i - limbs] : 0;
        big->size += limbs;
    } else if (limbs < 0) {
        for (int i = 0; i < big->size; i++) {
            if (i + limbs < 0)
                big->inexact |= big->limbs[i] != 0;
            else
                big->limbs[i + limbs] = big->limbs[i];
        }
        big->size = big->size + limbs > 0 ? big->size + limbs : 0;
    }
}

/* Multiplies by 2^twos * 10^tens. All multiplying comes before any dividing, so the floor is exact. */
static void big_scale(Big *big, int twos, int tens)
{
    enum { STEP = 13 };
    static const uint32_t fives[STEP + 1] = {
        1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125};
    for (int left = tens; left > 0; left -= STEP)
        big_multiply_add(big, fives[left < STEP ? left : STEP], 0);
    big_shift(big, twos + tens);
    for (int left = -tens; left > 0; left -= STEP)
        big_divide(big, fives[left < STEP ? left : STEP]);
}

/* value / unit, to nearest and ties to even. `unit` is even; `inexact` says that value was rounded down. */
static uint64_t number_round(uint64_t value, uint64_t unit, bool inexact)
{
    uint64_t quotient = value / unit, rest = value % unit;
    return quotient + (rest > unit / 2 || (rest == unit / 2 && (inexact || quotient & 1)));
}

/* Reading */

/* The number digits * 10^tens. */
typedef struct {
    Big digits;
    int count; /* of significant digits */
    int64_t tens;
} Decimal;

static bool number_is_digit(Str text, size_t at)
{
    return at < text.size && text.bytes[at] >= '0' && text.bytes[at] <= '9';
}

/* Steps over a sign, if there is one, and says whether it is a minus. */
static bool number_read_sign(Str text, size_t *at)
{
    if (*at == text.size || (text.bytes[*at] != '-' && text.bytes[*at] != '+'))
        return false;
    return text.bytes[(*at)++] == '-';
}

/* Appends a run of digits, and returns its length. */
static size_t number_read_digits(Str text, size_t start, Decimal *decimal)
{
    size_t at = start;
    while (decimal->count == 0 && at < text.size && text.bytes[at] == '0')
        at++;
    while (decimal->count < MAX_DIGITS && number_is_digit(text, at)) {
        /* As many as fit in a limb. */
        size_t first = at, most = (size_t)(MAX_DIGITS - decimal->count);
        size_t end = at + (most < 9 ? most : 9);
        uint32_t chunk = 0, scale = 1;
        for (; at < end && number_is_digit(text, at); at++, scale *= 10)
            chunk = chunk * 10 + (uint32_t)(text.bytes[at] - '0');
        big_multiply_add(&decimal->digits, scale, chunk);
        decimal->count += (int)(at - first);
    }
    for (; number_is_digit(text, at); at++, decimal->tens++)
        decimal->digits.inexact |= text.bytes[at] != '0';
    return at - start;
}

static bool number_read_decimal(Str text, size_t at, Decimal *decimal)
{
    big_set(&decimal->digits, 0);
    decimal->count = 0;
    decimal->tens = 0;
    size_t run = number_read_digits(text, at, decimal);
    at += run;
    if (run > 0 && at < text.size && text.bytes[at] == '.') {
        run = number_read_digits(text, at + 1, decimal);
        at += run + 1;
        decimal->tens -= (int64_t)run;
    }
    if (run > 0 && at < text.size && (text.bytes[at] == 'e' || text.bytes[at] == 'E')) {
        at++;
        bool negative = number_read_sign(text, &at);
        int64_t exponent = 0;
        for (run = 0; number_is_digit(text, at); at++, run++) {
            if (exponent < INT64_MAX / 100) /* no text has the digits to make up for more */
                exponent = exponent * 10 + (text.bytes[at] - '0');
        }
        decimal->tens += negative ? -exponent : exponent;
    }
    return run > 0 && at == text.size;
}

/* The bits of the nearest float, or at least INFINITY_BITS. */
static uint64_t number_nearest(Decimal *decimal)
{
    Big *big = &decimal->digits;
    if (big->size == 0 || decimal->count + decimal->tens < -323)
        return 0;
    if (decimal->count + decimal->tens > 309)
        return INFINITY_BITS;

    /* After Clinger: where the digits and the power of ten are both floats, one operation rounds rightly. */
    int tens = (int)decimal->tens;
    if (decimal->count <= 15 && tens >= -22 && tens <= 22) {
        double digits = (double)big_get(big),
               value = tens < 0 ? digits / exact_powers[-tens] : digits * exact_powers[tens];
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }

    /* Scale to 56 bits, give or take one. 217706 / 65536 is log2(10). */
    int length = 32 * (big->size - 1) + number_bit_length(big->limbs[big->size - 1]);
    int twos = length + number_floor_divide(tens * 217706, 65536) - 56;
    big_scale(big, -twos, tens);

    uint64_t scaled = big_get(big);
    int exponent = twos + number_bit_length(scaled) - 53;
    if (exponent < MIN_EXPONENT)
        exponent = MIN_EXPONENT;
    /* Adding lets the hidden bit, and a carry out of rounding, raise the exponent's field. */
    uint64_t mantissa = number_round(scaled, UINT64_C(1) << (exponent - twos), big->inexact);
    return ((uint64_t)(exponent - MIN_EXPONENT) << 52) + mantissa;
}

bool number_parse_float(Str text, double *value)
{
    size_t at = 0;
    bool negative = number_read_sign(text, &at);
    Decimal decimal;
    if (!number_read_decimal(text, at, &decimal))
        return false;
    uint64_t bits = number_nearest(&decimal);
    if (bits >= INFINITY_BITS)
        return false;
    bits |= negative ? SIGN_BIT : 0;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* Writing */

/* The number mantissa * 2^twos. */
typedef struct {
    uint64_t mantissa;
    int twos;
} Binary;

static char *number_put(char *out, const char *bytes, int size)
{
    memcpy(out, bytes, (size_t)size);
    return out + size;
}

static char *number_put_zeros(char *out, int count)
{
    memset(out, '0', (size_t)count);
    return out + count;
}

/* Writes at least `width` digits that end just before `end`, and returns where they start. */
static char *number_digits_before(char *end, uint64_t value, int width)
{
    for (; value > 0 || width > 0; value /= 10, width--)
        *--end = (char)('0' + value % 10);
    return end;
}

/* Writes the sign and takes the float apart. If it is not finite, writes all of it and returns false. */
static bool number_begin(double value, char **out, Binary *binary)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t magnitude = bits & ~SIGN_BIT;
    if (bits & SIGN_BIT && magnitude <= INFINITY_BITS)
        *(*out)++ = '-';
    if (magnitude >= INFINITY_BITS) {
        *out = number_put(*out, magnitude == INFINITY_BITS ? "inf" : "nan", 3);
        return false;
    }
    int field = (int)(magnitude >> 52);
    binary->mantissa = (magnitude & (HIDDEN_BIT - 1)) | (field ? HIDDEN_BIT : 0);
    binary->twos = MIN_EXPONENT + (field ? field - 1 : 0);
    return true;
}

static uint64_t number_scale(uint64_t value, int twos, int tens, bool *inexact)
{
    Big big;
    big_set(&big, value);
    big_scale(&big, twos, tens);
    *inexact = big.inexact;
    return big_get(&big);
}

/* The fewest digits that, times 10^`*tens`, read back as a float that is not zero; of several, the nearest.
 */
static uint64_t number_shortest(Binary binary, int *tens)
{
    /* Count in units of a tenth to a hundredth of the gap between floats. 78913 / 262144 is log10(2). */
    *tens = number_floor_divide(binary.twos * 78913, 262144) - 1;

    /* All from `low` to `high` read back. A tie goes to the even float, and below a power of two the gap
     * is half as wide. */
    bool odd = binary.mantissa & 1, narrow = binary.mantissa == HIDDEN_BIT && binary.twos > MIN_EXPONENT;
    bool inexact;
    uint64_t low = number_scale(4 * binary.mantissa - (narrow ? 1 : 2), binary.twos - 2, -*tens, &inexact);
    low += inexact || odd;
    uint64_t high = number_scale(4 * binary.mantissa + 2, binary.twos - 2, -*tens, &inexact);
    high -= !inexact && odd;
    uint64_t twice = number_scale(binary.mantissa, binary.twos + 1, -*tens, &inexact);

    uint64_t unit = 2;
    for (; (low + 9) / 10 <= high / 10; ++*tens) {
        low = (low + 9) / 10;
        high /= 10;
        unit *= 10;
    }
    uint64_t nearest = number_round(twice, unit, inexact);
    return nearest < low ? low : nearest;
}

/* The same for a float that was written with few digits, as most that people see were; for others, 0. No two
 * numbers of 15 digits read as one float, so any that reads back is the answer. */
static uint64_t number_brief(double size, Binary binary, int *tens)
{
    int decimals = 13 - number_floor_divide((binary.twos + 52) * 78913, 262144);
    if (decimals < 0 || decimals >= (int)COUNT_OF(exact_powers))
        return 0;
    int64_t rounded = (int64_t)(size * exact_powers[decimals] + 0.5);
    if ((double)rounded / exact_powers[decimals] != size)
        return 0;
    uint64_t digits = (uint64_t)rounded;
    for (; digits % 10000 == 0; digits /= 10000)
        decimals -= 4;
    for (; digits % 10 == 0; digits /= 10)
        decimals--;
    *tens = -decimals;
    return digits;
}

/* Writes digits with a point after the first `point` of them, and zeros wherever those are lacking. */
static char *number_put_pointed(char *out, const char *digits, int count, int point)
{
    if (point <= 0)
        return number_put(number_put_zeros(number_put(out, "0.", 2), -point), digits, count);
    if (point >= count)
        return number_put_zeros(number_put(out, digits, count), point - count);
    out = number_put(out, digits, point);
    *out++ = '.';
    return number_put(out, digits + point, count - point);
}

size_t number_format_float(double value, char text[NUMBER_TEXT_SIZE])
{
    char *out = text;
    Binary binary;
    if (!number_begin(value, &out, &binary))
        return (size_t)(out - text);

    char buffer[20], *end = buffer + sizeof buffer;
    int tens = 0;
    uint64_t fewest = number_brief(value < 0 ? -value : value, binary, &tens);
    if (!fewest && binary.mantissa)
        fewest = number_shortest(binary, &tens);
    char *digits = number_digits_before(end, fewest, 1);
    int count = (int)(end - digits), exponent = count + tens - 1;
    if (exponent >= -6 && exponent < 21) {
        out = number_put_pointed(out, digits, count, exponent + 1);
        if (tens >= 0)
            out = number_put(out, ".0", 2);
    } else {
        out = number_put_pointed(out, digits, count, 1);
        out = number_put(out, exponent < 0 ? "e-" : "e+", 2);
        digits = number_digits_before(end, (uint64_t)(exponent < 0 ? -exponent : exponent), 1);
        out = number_put(out, digits, (int)(end - digits));
    }
    return (size_t)(out - text);
}

size_t number_format_fixed(double value, int decimals, char text[NUMBER_FIXED_SIZE])
{
    char *out = text;
    Binary binary;
    if (!number_begin(value, &out, &binary))
        return (size_t)(out - text);

    /* Each halving adds one decimal, so any after those are zeros. One more bit is kept to round by. */
    int exact = binary.twos < 0 ? -binary.twos : 0;
    int computed = decimals < exact ? decimals : exact;
    Big big;
    big_set(&big, binary.mantissa);
    big_scale(&big, binary.twos + 1, computed);
    bool inexact = big.inexact;
    if (big_divide(&big, 2) && (inexact || big_get(&big) & 1))
        big_multiply_add(&big, 1, 1);

    char buffer[MAX_DIGITS], *end = buffer + sizeof buffer, *digits = end;
    do {
        uint32_t chunk = big_divide(&big, BILLION);
        digits = number_digits_before(digits, chunk, big.size > 0 ? 9 : 1);
    } while (big.size > 0);
    int count = (int)(end - digits);
    out = number_put_pointed(out, digits, count, count - computed);
    if (computed == 0 && decimals > 0)
        *out++ = '.';
    return (size_t)(number_put_zeros(out, decimals - computed) - text);
}
