/* Borrowed byte strings, and a growing buffer for building them. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"

#ifdef __MINGW_PRINTF_FORMAT
#define PRINTF_LIKE(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

/* Bytes that someone else owns; not NUL-terminated. A zeroed Str is empty. */
typedef struct {
    const char *bytes;
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
/* The two arguments of a "%.*s". */
#define STR_ARG(str) (int)(str).size, (str).size ? (str).bytes : ""

static inline Str str_from(const char *terminated)
{
    return (Str){terminated, strlen(terminated)};
}

static inline bool str_equal(Str a, Str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static inline Str str_slice(Str str, size_t start, size_t end)
{
    return (Str){start ? str.bytes + start : str.bytes, end - start};
}

/* Bytewise order: negative, zero or positive. */
int str_compare(Str a, Str b);
void str_sort(Str *items, size_t count);
bool str_starts_with(Str str, Str prefix);
bool str_ends_with(Str str, Str suffix);
/* What comes before the first `separator`, or all of it. */
Str str_before(Str str, char separator);
/* The same, which it takes from the front of `*rest`, with the separator. */
Str str_take(Str *rest, char separator);
/* Both end their result with a NUL, and return an empty Str if the arena fails. */
Str str_copy(Arena *arena, Str str);
Str str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Start one as `(Text){.allocator = allocator}`. After a failure, appending does nothing. */
typedef struct {
    Allocator allocator;
    char *bytes; /* followed by a NUL once anything was appended */
    size_t size, capacity;
    bool failed;
} Text;

void text_append(Text *text, const void *bytes, size_t size);
void text_add(Text *text, Str str);
void text_byte(Text *text, uint8_t byte);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Empties it and forgets a failure, but keeps the memory. */
void text_clear(Text *text);
void text_free(Text *text);

/* Never has NULL bytes, and is followed by a NUL. */
static inline Str text_str(const Text *text)
{
    return (Str){text->bytes ? text->bytes : "", text->size};
}

#endif
