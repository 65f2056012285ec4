/* Works out the values of number, character and string literals. */
#include "compiler/syntax/literal.h"

#include "base/number.h"
#include "base/utf8.h"

static Str literal_text(const Source *source, Token token)
{
    return (Str){source->text.bytes + token.offset, token.size};
}

/* 16 for what is no digit. */
static unsigned literal_digit(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (unsigned)((c | 0x20) - 'a' + 10) : 16;
}

/* C reads `0755` as octal, and Lang does not. */
static void literal_check_zero(Source *source, Token token)
{
    Str text = literal_text(source, token);
    size_t start = 0;
    for (size_t at = 1; at < text.size && text.bytes[start] == '0'; at++) {
        if (literal_digit(text.bytes[at]) <= 9)
            start = at;
        else if (text.bytes[at] != '_')
            break;
    }
    if (!start)
        return;
    Str rest = str_slice(text, start, text.size);
    if (strspn(text.bytes, "01234567_") >= text.size && rest.size > 1)
        source_warn(source, token.offset,
                    "a leading zero does not make a number octal: write `0o%.*s`, or `%.*s` for decimal",
                    STR_ARG(rest), STR_ARG(rest));
    else
        source_warn(source, token.offset, "this decimal number has a leading zero: write `%.*s`",
                    STR_ARG(rest));
}

int64_t literal_int(Source *source, Token token, bool negated)
{
    Str text = literal_text(source, token);
    unsigned base = 10;
    if (text.size > 1 && text.bytes[0] == '0')
        base = text.bytes[1] == 'x' ? 16 : text.bytes[1] == 'o' ? 8 : text.bytes[1] == 'b' ? 2 : 10;
    uint64_t value = 0;
    bool valid = text.bytes[text.size - 1] != '_' && (base == 10 || text.size > 2), overflow = false;
    for (size_t at = base == 10 ? 0 : 2; at < text.size; at++) {
        if (text.bytes[at] == '_')
            continue;
        unsigned digit = literal_digit(text.bytes[at]);
        valid &= digit < base;
        overflow |= __builtin_mul_overflow(value, base, &value);
        overflow |= __builtin_add_overflow(value, digit, &value);
    }
    if (!valid)
        source_error(source, token.offset, "this is not a valid number%s",
                     base == 8 ? ": octal digits are 0 to 7" : "");
    else if (overflow || (base == 10 && value > (uint64_t)INT64_MAX + negated))
        source_error(source, token.offset, "this number is too large for an int, which has 64 bits");
    literal_check_zero(source, token);
    return (int64_t)(negated ? 0 - value : value);
}

double literal_float(Source *source, Token token)
{
    Str text = literal_text(source, token);
    char *digits = arena_new(source->arena, text.size);
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++)
        if (text.bytes[at] != '_' || literal_digit(text.bytes[at + 1]) > 9)
            digits[size++] = text.bytes[at];
    double value = 0;
    if (!number_parse_float((Str){digits, size}, &value))
        source_error(source, token.offset, "this is not a valid number, or is too large for a float");
    literal_check_zero(source, token);
    return value;
}

/* Reads the `{1F600}` after a `\u`. */
static uint32_t literal_code_point(Source *source, uint32_t *at)
{
    const char *text = source->text.bytes;
    uint32_t start = *at - 2, code = 0, digits = 0;
    if (text[*at] == '{')
        for (++*at; literal_digit(text[*at]) < 16 && digits < 6; ++*at, digits++)
            code = code * 16 + literal_digit(text[*at]);
    if (digits == 0 || text[*at] != '}') {
        source_error(source, start, "the escape `\\u` takes one to six hex digits in braces: `\\u{1F600}`");
        return 0;
    }
    ++*at;
    char bytes[UTF8_MAX_SIZE];
    if (!utf8_encode(code, bytes))
        source_error(source, start, "U+%04X is not a valid code point", (unsigned)code);
    return code;
}

/* Reads the escape whose backslash is at `*at`. All but `\xFF`, which is a byte, give a code point. */
static uint32_t literal_escape(Source *source, uint32_t *at)
{
    const char *text = source->text.bytes;
    uint32_t start = *at;
    char c = text[start + 1];
    *at += 2;
    switch (c) {
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case '0':
        return 0;
    case '\\':
    case '"':
    case '\'':
    case '$':
        return (uint32_t)c;
    case 'u':
        return literal_code_point(source, at);
    case 'x':
        if (literal_digit(text[*at]) < 16 && literal_digit(text[*at + 1]) < 16) {
            *at += 2;
            return literal_digit(text[*at - 2]) * 16 + literal_digit(text[*at - 1]);
        }
        source_error(source, start, "the escape `\\x` takes two hex digits: `\\xFF`");
        return 0;
    default:
        source_error(source, start, "unknown escape: write `\\\\` for a backslash, or use a raw string");
        return 0;
    }
}

int64_t literal_character(Source *source, Token token)
{
    uint32_t at = token.offset + 1, end = token.offset + token.size - 1, code = 0;
    if (source->text.bytes[at] == '\\')
        code = literal_escape(source, &at);
    else
        at += (uint32_t)utf8_decode(str_slice(source->text, at, end + 1), &code);
    if (at != end)
        source_error(source, token.offset,
                     "a character literal holds exactly one character: a string takes double quotes");
    return code;
}

static uint32_t literal_skip_blanks(const Source *source, uint32_t at)
{
    return at + (uint32_t)strspn(source->text.bytes + at, " \t");
}

/* Where the blanks before the closing quotes of a `"""` string start. */
static uint32_t literal_margin_start(const Source *source, Token last)
{
    uint32_t at = last.offset + last.size - 3;
    while (source->text.bytes[at - 1] == ' ' || source->text.bytes[at - 1] == '\t')
        at--;
    return at;
}

Str literal_margin(Source *source, Token last)
{
    if (!(last.flags & TOKEN_IS_TALL))
        return STR("");
    uint32_t start = literal_margin_start(source, last), end = last.offset + last.size - 3;
    if (source->text.bytes[start - 1] == '\n')
        return str_slice(source->text, start, end);
    source_error(source, end, "the closing `\"\"\"` must start its line, where it sets the indentation");
    return STR("");
}

/* Passes the margin of the line at `at`. A blank line need not have it. */
static uint32_t literal_skip_margin(Source *source, uint32_t at, Str margin)
{
    uint32_t end = literal_skip_blanks(source, at);
    if (str_starts_with(str_slice(source->text, at, end), margin))
        return at + (uint32_t)margin.size;
    if (source->text.bytes[end] != '\n')
        source_error(source, end,
                     "this line must start with the indentation of its string's closing `\"\"\"`%s",
                     end - at >= margin.size ? ", with the same tabs and spaces" : "");
    return end;
}

/* Where the text of a `"""` string starts. */
static uint32_t literal_first_line(Source *source, Token first, Str margin)
{
    uint32_t at = literal_skip_blanks(source, first.offset + 3);
    if (source->text.bytes[at] == '\n')
        return literal_skip_margin(source, at + 1, margin);
    source_error(source, at, "the text of a `\"\"\"` string starts on the next line");
    return at;
}

Str literal_string(Source *source, Token token, Str margin)
{
    bool opens = token.kind == TOKEN_STRING_START || token.kind == TOKEN_STRING_MIDDLE;
    bool tall = token.flags & TOKEN_IS_TALL;
    uint32_t at = token.offset + 1, end = token.offset + token.size - (opens ? 2 : 1);
    if (tall && source->text.bytes[token.offset] == '"')
        at = literal_first_line(source, token, margin);
    if (tall && !opens)
        end = literal_margin_start(source, token) - 1;
    Str text = str_slice(source->text, at, end > at ? end : at);
    if (token.kind == TOKEN_RAW_STRING || (!tall && !memchr(text.bytes, '\\', text.size)))
        return text;
    /* No escape is shorter than what it stands for. */
    char *out = arena_new(source->arena, text.size + UTF8_MAX_SIZE);
    size_t size = 0;
    while (at < end) {
        if (source->text.bytes[at] == '\n') {
            out[size++] = '\n';
            at = literal_skip_margin(source, at + 1, margin);
        } else if (source->text.bytes[at] != '\\') {
            out[size++] = source->text.bytes[at++];
        } else if (source->text.bytes[at + 1] == 'u') {
            size += utf8_encode(literal_escape(source, &at), out + size);
        } else {
            out[size++] = (char)literal_escape(source, &at);
        }
    }
    return (Str){out, size};
}
