/* Borrowed byte strings, and a growing buffer for building them. */
#include "base/text.h"

#include <stdlib.h>

int str_compare(Str a, Str b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int str_compare_items(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

void str_sort(Str *items, size_t count)
{
    qsort(items, count, sizeof *items, str_compare_items);
}

bool str_starts_with(Str str, Str prefix)
{
    return str.size >= prefix.size && str_equal(str_slice(str, 0, prefix.size), prefix);
}

bool str_ends_with(Str str, Str suffix)
{
    return str.size >= suffix.size && str_equal(str_slice(str, str.size - suffix.size, str.size), suffix);
}

Str str_before(Str str, char separator)
{
    const char *end = str.size ? memchr(str.bytes, separator, str.size) : NULL;
    return end ? (Str){str.bytes, (size_t)(end - str.bytes)} : str;
}

Str str_take(Str *rest, char separator)
{
    Str piece = str_before(*rest, separator);
    *rest = str_slice(*rest, piece.size + (piece.size < rest->size), rest->size);
    return piece;
}

Str str_copy(Arena *arena, Str str)
{
    char *bytes = arena_take(arena, str.size + 1);
    if (!bytes)
        return STR("");
    if (str.size)
        memcpy(bytes, str.bytes, str.size);
    bytes[str.size] = '\0';
    return (Str){bytes, str.size};
}

Str str_format(Arena *arena, const char *format, ...)
{
    Text text = {.allocator = arena->allocator};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    arena->failed |= text.failed;
    Str result = str_copy(arena, text_str(&text));
    text_free(&text);
    return result;
}

static bool text_make_room(Text *text, size_t more)
{
    if (!text->failed && more >= text->capacity - text->size)
        text->failed = more > SIZE_MAX / 2 || !memory_reserve(&text->allocator, &text->bytes, &text->capacity,
                                                              text->size + (more < 64 ? 64 : more + 1), 1);
    return !text->failed;
}

void text_append(Text *text, const void *bytes, size_t size)
{
    if (!text_make_room(text, size))
        return;
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void text_add(Text *text, Str str)
{
    text_append(text, str.bytes, str.size);
}

void text_byte(Text *text, uint8_t byte)
{
    text_append(text, &byte, 1);
}

/* Whether each conversion is `%s` or `%.*s`. */
static bool text_joins_strings(const char *format)
{
    for (const char *at = format; *at; at++)
        if (*at == '%' && at[1] != 's' && (at[1] != '.' || at[2] != '*' || at[3] != 's'))
            return false;
    return true;
}

static void text_join_strings(Text *text, const char *format, va_list arguments)
{
    for (const char *at = format;; at++) {
        if (*at && *at != '%')
            continue;
        text_append(text, format, (size_t)(at - format));
        if (!*at)
            return;
        int most = at[1] == '.' ? va_arg(arguments, int) : -1;
        const char *string = va_arg(arguments, const char *);
        if (string) {
            const char *end = most < 0 ? string + strlen(string) : memchr(string, '\0', (size_t)most);
            text_append(text, string, end ? (size_t)(end - string) : (size_t)most);
        }
        at += at[1] == '.' ? 3 : 1;
        format = at + 1;
    }
}

void text_vformat(Text *text, const char *format, va_list arguments)
{
    /* Most formats only join strings, as do all that start a program, and printf is slow at that. */
    if (text_joins_strings(format)) {
        text_join_strings(text, format, arguments);
        return;
    }
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size < 0)
        text->failed = true;
    else if (text_make_room(text, (size_t)size))
        text->size += (size_t)vsnprintf(text->bytes + text->size, (size_t)size + 1, format, arguments);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_clear(Text *text)
{
    text->size = 0;
    text->failed = false;
    if (text->bytes)
        text->bytes[0] = '\0';
}

void text_free(Text *text)
{
    memory_free(&text->allocator, text->bytes);
    *text = (Text){.allocator = text->allocator};
}
