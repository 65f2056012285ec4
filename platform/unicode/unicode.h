/* What the primitives that use utf8proc share. */
#ifndef PLATFORM_UNICODE_UNICODE_H
#define PLATFORM_UNICODE_UNICODE_H

#include "base/utf8.h"
#include "platform/unicode/libutf8proc.h"

/* Stands for a byte that is not UTF-8. */
enum { UNICODE_INVALID = -1 };

extern const Native case_natives[], category_natives[], grapheme_natives[], normal_natives[];

/* Reads the code point at `*at`, which is inside `text`, and moves past it. */
static inline int32_t unicode_next(Str text, size_t *at)
{
    uint32_t code = (uint8_t)text.bytes[*at];
    size_t size = code < 0x80 ? 1 : utf8_decode(str_slice(text, *at, text.size), &code);
    *at += size ? size : 1;
    return size ? (int32_t)code : UNICODE_INVALID;
}

static inline void unicode_add(Text *out, int32_t code)
{
    char bytes[UTF8_MAX_SIZE];
    text_append(out, bytes, utf8_encode((uint32_t)code, bytes));
}

/* Makes `out` the primitive's result, and frees it. */
static inline void unicode_give(Vm *vm, Slot *slots, Text *out)
{
    if (out->failed)
        native_out_of_memory(vm);
    else
        slots[0].string = native_copy_string(vm, text_str(out));
    text_free(out);
}

/* Looking a character up costs about what a step does, which is far more than copying it. */
static inline void unicode_charge(Vm *vm, size_t size)
{
    native_charge(vm, size);
}

#endif
