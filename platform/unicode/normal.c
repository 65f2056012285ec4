/* Normal forms. Not by utf8proc_map, which refuses invalid bytes, and takes quadratic time to sort a long run
 * of combining marks. */
#include "platform/unicode/unicode.h"

enum {
    LONGEST_DECOMPOSITION = 32, /* Unicode promises at most 18 */
    COMBINING_CLASSES = 256,
    /* It combines with nothing, but some versions of utf8proc drop it after a Hangul syllable. */
    HANGUL_O_YAE = 0x11a7,
};

/* The decomposed code points since the last place where the text can be cut. */
typedef struct {
    Text out;
    int32_t *codes;
    size_t count, capacity;
    utf8proc_option_t options;
} Normalizer;

static int normal_class(int32_t code)
{
    return libutf8proc.utf8proc_get_property(code)->combining_class;
}

/* Makes room for `count` more code points. */
static bool normal_reserve(Normalizer *normalizer, size_t count)
{
    Text *out = &normalizer->out;
    out->failed |= !memory_reserve(&out->allocator, &normalizer->codes, &normalizer->capacity,
                                   normalizer->count + count, sizeof(int32_t));
    return !out->failed;
}

/* A stable sort by class, by counting. It works in the room past the last code point. */
static void normal_sort_marks(Normalizer *normalizer, size_t start, size_t end)
{
    if (!normal_reserve(normalizer, end - start))
        return;
    int32_t *codes = normalizer->codes, *sorted = codes + normalizer->count;
    size_t places[COMBINING_CLASSES + 1] = {0};
    for (size_t i = start; i < end; i++)
        places[normal_class(codes[i]) + 1]++;
    for (size_t i = 1; i < COMBINING_CLASSES; i++)
        places[i] += places[i - 1];
    for (size_t i = start; i < end; i++)
        sorted[places[normal_class(codes[i])]++] = codes[i];
    memcpy(codes + start, sorted, (end - start) * sizeof *codes);
}

static void normal_order(Normalizer *normalizer)
{
    for (size_t start = 0, end; start < normalizer->count; start = end + 1) {
        bool ordered = true;
        int last = 0;
        for (end = start; end < normalizer->count; end++) {
            int next = normal_class(normalizer->codes[end]);
            if (next == 0)
                break;
            ordered &= next >= last;
            last = next;
        }
        if (!ordered)
            normal_sort_marks(normalizer, start, end);
    }
}

static void normal_flush(Normalizer *normalizer)
{
    utf8proc_ssize_t count = (utf8proc_ssize_t)normalizer->count;
    if (count > 1) {
        normal_order(normalizer);
        count = libutf8proc.utf8proc_normalize_utf32(normalizer->codes, count, normalizer->options);
    }
    for (utf8proc_ssize_t i = 0; i < count; i++)
        unicode_add(&normalizer->out, normalizer->codes[i]);
    normalizer->count = 0;
}

static void normal_decompose(Normalizer *normalizer, int32_t code)
{
    if (!normal_reserve(normalizer, LONGEST_DECOMPOSITION))
        return;
    int32_t *end = normalizer->codes + normalizer->count;
    int unused = 0;
    utf8proc_ssize_t count =
        libutf8proc.utf8proc_decompose_char(code, end, LONGEST_DECOMPOSITION, normalizer->options, &unused);
    if (count < 1 || count > LONGEST_DECOMPOSITION) {
        *end = code;
        count = 1;
    }
    normalizer->count += (size_t)count;
}

/* normal_form(text: string, compose: bool, compatible: bool) -> string */
static void normal_form(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    Normalizer normalizer = {
        .out.allocator = *native_allocator(vm),
        .options =
            (utf8proc_option_t)(UTF8PROC_STABLE | (slots[1].i ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                                (slots[2].i ? UTF8PROC_COMPAT : 0)),
    };
    for (size_t at = 0; at < text.size && !normalizer.out.failed;) {
        int32_t code = unicode_next(text, &at);
        /* Nothing in ASCII combines with what precedes it. */
        if (code < 0x80 || code == HANGUL_O_YAE)
            normal_flush(&normalizer);
        if (code == UNICODE_INVALID)
            text_byte(&normalizer.out, (uint8_t)text.bytes[at - 1]);
        else
            normal_decompose(&normalizer, code);
    }
    normal_flush(&normalizer);
    unicode_charge(vm, text.size + normalizer.out.size);
    memory_free(&normalizer.out.allocator, normalizer.codes);
    unicode_give(vm, slots, &normalizer.out);
}

const Native normal_natives[] = {{"std.unicode.normal_form", normal_form}, {0}};
