/* Grapheme clusters, and the columns that they take on a terminal. */
#include "platform/unicode/unicode.h"

enum { FIRST_SYMBOL = 0x2000, JOINER = 0x200d, AS_EMOJI = 0xfe0f };

/* Whether it is drawn within the character before it, though it has a width when alone: a skin tone, or the
 * vowel or last consonant of a Hangul syllable. */
static bool grapheme_merges(int32_t code)
{
    return (code >= 0x1f3fb && code <= 0x1f3ff) || (code >= 0x1160 && code <= 0x11ff) ||
           (code >= 0xd7b0 && code <= 0xd7ff);
}

static int grapheme_code_width(int32_t code)
{
    bool is_half_flag = code >= 0x1f1e6 && code <= 0x1f1ff;
    return is_half_flag ? 1 : libutf8proc.utf8proc_charwidth(code);
}

/* Moves past the cluster at `*at`, which is inside `text`, and gives its width. */
static int64_t grapheme_next(Str text, size_t *at)
{
    int32_t last = unicode_next(text, at), state = 0;
    if (last == UNICODE_INVALID)
        return 1;
    if (last >= ' ' && last <= '~' && (*at == text.size || (uint8_t)text.bytes[*at] < 0x80))
        return 1;
    int64_t width = grapheme_code_width(last);
    bool is_letter = libutf8proc.utf8proc_category_string(last)[0] == 'L';
    for (size_t next = *at; next < text.size; *at = next) {
        int32_t code = unicode_next(text, &next);
        if (code == UNICODE_INVALID || libutf8proc.utf8proc_grapheme_break_stateful(last, code, &state))
            break;
        if (!is_letter && width > 0 && (code == AS_EMOJI || (last == JOINER && code >= FIRST_SYMBOL)))
            width = 2;
        else if (!grapheme_merges(code))
            width += grapheme_code_width(code);
        last = code;
    }
    return width;
}

/* grapheme_end(text: string, start: int) -> int: `start` is inside the text */
static void grapheme_end(Vm *vm, Slot *slots)
{
    size_t start = (size_t)slots[1].i, end = start;
    grapheme_next(native_str(slots[0].string), &end);
    unicode_charge(vm, end - start);
    slots[0].i = (int64_t)end;
}

/* width(text: string) -> int */
static void grapheme_width(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    int64_t width = 0;
    for (size_t at = 0; at < text.size;)
        width += grapheme_next(text, &at);
    unicode_charge(vm, text.size);
    slots[0].i = width;
}

const Native grapheme_natives[] = {
    {"std.unicode.grapheme_end", grapheme_end},
    {"std.unicode.width", grapheme_width},
    {"std.term.grapheme_end", grapheme_end},
    {"std.term.text_width", grapheme_width},
    {0},
};
