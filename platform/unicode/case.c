/* Changing case. utf8proc has the mappings from one character to one, and full folding. The rest of Unicode's
 * full mappings are derived from those. */
#include "platform/unicode/unicode.h"

enum {
    LONGEST_FOLD = 3,
    DOTTED_CAPITAL_I = 0x130,
    DOT_ABOVE = 0x307,
    CAPITAL_SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2,
    PAST_THE_CASED = 0x20000, /* the later planes are for ideographs, tags and private use */
};

/* Gives the number of code points in `folded`. */
static int case_fold_one(int32_t code, int32_t folded[LONGEST_FOLD])
{
    int unused = 0;
    utf8proc_ssize_t count =
        libutf8proc.utf8proc_decompose_char(code, folded, LONGEST_FOLD, UTF8PROC_CASEFOLD, &unused);
    if (count >= 1 && count <= LONGEST_FOLD)
        return (int)count;
    folded[0] = code;
    return 1;
}

/* Whether it may stand inside a word without counting as a letter, as an accent or apostrophe does. */
static bool case_is_ignorable(int32_t code)
{
    switch (libutf8proc.utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_ME:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_SK:
        return true;
    default:
        return code == '\'' || code == '.' || code == ':' || code == 0xb7 || code == 0x387 ||
               code == 0x2018 || code == 0x2019;
    }
}

static bool case_is_cased(int32_t code)
{
    utf8proc_category_t category = libutf8proc.utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT;
}

/* Whether the last character before `at` that is not ignorable is a cased letter. */
static bool case_letter_precedes(Str text, size_t at)
{
    while (at > 0) {
        size_t end = at--;
        while (at > 0 && end - at < UTF8_MAX_SIZE && (text.bytes[at] & 0xc0) == 0x80)
            at--;
        size_t next = at;
        int32_t code = unicode_next(text, &next);
        if (code == UNICODE_INVALID || next != end)
            return false;
        if (!case_is_ignorable(code))
            return case_is_cased(code);
    }
    return false;
}

static bool case_letter_follows(Str text, size_t at)
{
    while (at < text.size) {
        int32_t code = unicode_next(text, &at);
        if (code == UNICODE_INVALID)
            return false;
        if (!case_is_ignorable(code))
            return case_is_cased(code);
    }
    return false;
}

typedef enum { CASE_LOWER, CASE_UPPER, CASE_FOLDED } CaseKind;

static void case_add(Text *out, int32_t code, CaseKind kind)
{
    if (kind == CASE_LOWER) {
        unicode_add(out, libutf8proc.utf8proc_tolower(code));
        if (code == DOTTED_CAPITAL_I)
            unicode_add(out, DOT_ABOVE);
        return;
    }
    int32_t codes[LONGEST_FOLD];
    int count = case_fold_one(code, codes);
    /* A letter that folds to several, as a ligature does, has their capitals, unless it is one itself. */
    if (kind == CASE_UPPER && (count == 1 || libutf8proc.utf8proc_category(code) == UTF8PROC_CATEGORY_LU)) {
        codes[0] = code;
        count = 1;
    }
    for (int i = 0; i < count; i++)
        unicode_add(out, kind == CASE_UPPER ? libutf8proc.utf8proc_toupper(codes[i]) : codes[i]);
}

static void case_change(Vm *vm, Slot *slots, CaseKind kind)
{
    Str text = native_str(slots[0].string);
    Text out = {.allocator = *native_allocator(vm)};
    unicode_charge(vm, text.size);
    int32_t first = kind == CASE_UPPER ? 'a' : 'A';
    for (size_t at = 0; at < text.size && !out.failed;) {
        size_t start = at;
        int32_t code = unicode_next(text, &at);
        if (code < 0x80) /* or invalid */
            text_byte(&out, (uint8_t)(text.bytes[start] ^ (code >= first && code < first + 26 ? 0x20 : 0)));
        else if (kind == CASE_LOWER && code == CAPITAL_SIGMA && case_letter_precedes(text, start) &&
                 !case_letter_follows(text, at))
            unicode_add(&out, FINAL_SIGMA);
        else
            case_add(&out, code, kind);
    }
    unicode_give(vm, slots, &out);
}

/* lower(text: string) -> string */
static void case_lower(Vm *vm, Slot *slots)
{
    case_change(vm, slots, CASE_LOWER);
}

/* upper(text: string) -> string */
static void case_upper(Vm *vm, Slot *slots)
{
    case_change(vm, slots, CASE_UPPER);
}

/* fold(text: string) -> string */
static void case_fold(Vm *vm, Slot *slots)
{
    case_change(vm, slots, CASE_FOLDED);
}

/* Simple folding, which gives one code point. */
static int32_t case_fold_simply(int32_t code)
{
    int32_t folded[LONGEST_FOLD];
    if (case_fold_one(code, folded) == 1)
        return folded[0];
    return code == DOTTED_CAPITAL_I ? code : libutf8proc.utf8proc_tolower(code);
}

/* next_folding(start: int) -> (int, int)?: the first code point from `start` that simple folding changes, and
 * what it becomes */
static void case_next_folding(Vm *vm, Slot *slots)
{
    int32_t start = (int32_t)slots[0].i, code = start;
    while (code < PAST_THE_CASED && case_fold_simply(code) == code)
        code++;
    unicode_charge(vm, (size_t)(code - start));
    bool found = code < PAST_THE_CASED;
    slots[0].i = found;
    slots[1].i = found ? code : 0;
    slots[2].i = found ? case_fold_simply(code) : 0;
}

const Native case_natives[] = {
    {"std.unicode.lower", case_lower},
    {"std.unicode.upper", case_upper},
    {"std.unicode.fold", case_fold},
    {"std.regex.next_folding", case_next_folding},
    {0},
};
