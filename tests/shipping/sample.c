/* A C library for test_c_functions.py. */
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 1
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define C_INTEGER(name, type)                \
    type sample_invert_##name(type value)    \
    {                                        \
        return (type)~value;                 \
    }                                        \
    int sample_swap_##name(type *a, type *b) \
    {                                        \
        type first = *a;                     \
        *a = *b;                             \
        *b = first;                          \
        return (int)sizeof(type) * 8;        \
    }
#define C_FLOAT(name, type)                   \
    type sample_halve_##name(type a, type *b) \
    {                                         \
        *b /= 2;                              \
        return a / 2;                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "loader/unit/c_types.def"

int sample_version(void)
{
    return VERSION;
}

/* More arguments than any system passes in registers. */
double sample_weigh(int8_t a, float b, int64_t c, double d, uint16_t e, float f, int g, double h, long i,
                    int8_t j, int64_t k, uint8_t l)
{
    return a + 2.0 * b + 3.0 * (double)c + 4 * d + 5.0 * e + 6.0 * f + 7.0 * g + 8 * h + 9.0 * (double)i +
           10.0 * j + 11.0 * (double)k + 12.0 * l;
}

bool sample_not(bool value)
{
    return !value;
}

const char *sample_tail(const char *text)
{
    return text && *text ? text + 1 : NULL;
}

void sample_fill(unsigned char *data, size_t size)
{
    for (size_t i = 0; data && i < size; i++)
        data[i] = (unsigned char)(255 - i);
}

static char sample_store[8] = "stored";

void sample_find(bool present, void **place, const char **text)
{
    *place = present ? sample_store : NULL;
    *text = present ? "found" : NULL;
}

bool sample_is_store(const void *place)
{
    return place == sample_store;
}

void sample_fail(void)
{
    errno = ENOENT;
}

void sample_say(const char *text)
{
    fputs(text, stdout);
}

/* Each system passes these three in its own way: in two kinds of register, as floats, and in memory. */
typedef struct {
    int8_t tag;
    double weight;
} Pair;
typedef struct {
    float x, y;
} Point;
typedef struct {
    Pair pair;
    Point point;
    const char *name;
    int64_t count;
} Parcel;

Parcel sample_pack(Pair pair, Point point, const char *name)
{
    return (Parcel){pair, point, name, -1};
}

Point sample_relay(Parcel parcel, Point (*convert)(Parcel, Pair, float, int8_t))
{
    Point point = convert(parcel, parcel.pair, 1.5F, -3);
    return (Point){point.y, point.x};
}

double sample_sum(int8_t (*small)(void), float (*single)(void), bool (*flag)(bool))
{
    return small() + (double)single() + (flag ? flag(true) : 100);
}

void sample_around(void (*between)(void))
{
    fputs("before ", stdout);
    between();
    fputs("after ", stdout);
}

void sample_write(const char *text)
{
    if (write(1, text, (unsigned)strlen(text)) < 0)
        errno = EIO;
}

/* The runtime has a function of this name too, which a static link must not confuse with this one. */
int file_read(void)
{
    return 77;
}
