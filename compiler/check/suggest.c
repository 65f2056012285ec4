/* Finds near misses by edit distance. */
#include "compiler/check/suggest.h"

enum { LONGEST_NAME = 48 };

static size_t suggest_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. Case is ignored. */
static size_t suggest_distance(Str a, Str b)
{
    uint8_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a.size; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.size; j++) {
            size_t best = i + j;
            if (i && j)
                best =
                    suggest_least(above[j - 1] + (size_t)((a.bytes[i - 1] | 0x20) != (b.bytes[j - 1] | 0x20)),
                                  suggest_least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] && a.bytes[i - 2] == b.bytes[j - 1])
                best = suggest_least(best, two_above[j - 2] + 1U);
            row[j] = (uint8_t)best;
        }
    }
    return rows[a.size % 3][b.size];
}

static bool suggest_has_at(Str name, size_t at, Str part)
{
    for (size_t i = 0; i < part.size; i++)
        if (at + i >= name.size || (name.bytes[at + i] | 0x20) != (part.bytes[i] | 0x20))
            return false;
    return true;
}

/* Whether `a` has `ours` where `b` has `theirs`, after the same start, and that is part of the `distance`
 * between them. A bare prefix must start a word. */
static bool suggest_swaps(Str a, Str b, size_t distance, Str ours, Str theirs)
{
    for (size_t at = 0; at < a.size && at < b.size && suggest_has_at(b, 0, str_slice(a, 0, at)); at++) {
        bool starts_word = !at || b.bytes[at - 1] == '_' || b.bytes[at - 1] == '.' ||
                           (b.bytes[at] >= 'A' && b.bytes[at] <= 'Z');
        if (!suggest_has_at(a, at, ours) || !suggest_has_at(b, at, theirs) || !(ours.size || starts_word))
            continue;
        Str rest_a = str_slice(a, at + ours.size, a.size), rest_b = str_slice(b, at + theirs.size, b.size);
        if (suggest_distance(ours, theirs) + suggest_distance(rest_a, rest_b) <= distance)
            return true;
    }
    return false;
}

/* Opposites are often spelt almost alike, and code that took such advice would compile. */
static bool suggest_is_opposite(Str a, Str b, size_t distance)
{
    static const char pairs[][2][7] = {
        {"", "de"},          {"", "un"},          {"", "in"},       {"", "im"},        {"", "ir"},
        {"", "il"},          {"", "no"},          {"", "dis"},      {"", "non"},       {"", "not"},
        {"", "no_"},         {"en", "de"},        {"in", "de"},     {"in", "ex"},      {"im", "ex"},
        {"in", "out"},       {"en", "dis"},       {"as", "des"},    {"min", "max"},    {"get", "set"},
        {"get", "put"},      {"some", "none"},    {"any", "all"},   {"and", "or"},     {"on", "off"},
        {"add", "sub"},      {"lt", "gt"},        {"le", "ge"},     {"eq", "ne"},      {"eq", "neq"},
        {"shl", "shr"},      {"ltr", "rtr"},      {"lstr", "rstr"}, {"lpad", "rpad"},  {"zip", "unzip"},
        {"sin", "asin"},     {"cos", "acos"},     {"tan", "atan"},  {"sync", "async"}, {"att", "det"},
        {"low", "high"},     {"low", "upp"},      {"pre", "suf"},   {"pre", "post"},   {"find", "rfind"},
        {"split", "rsplit"}, {"index", "rindex"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Str one = str_from(pairs[i][0]), other = str_from(pairs[i][1]);
        if (suggest_swaps(a, b, distance, one, other) || suggest_swaps(b, a, distance, one, other))
            return true;
    }
    return false;
}

void suggest_offer(Suggestion *suggestion, Str candidate)
{
    Str written = suggestion->written;
    size_t allowed = written.size <= 2 ? 0 : written.size <= 5 ? 1 : 2;
    /* `length` for `len`, `println` for `print`. */
    bool prefix =
        candidate.size >= 3 && written.size <= candidate.size + 3 && str_starts_with(written, candidate);
    if (written.size > LONGEST_NAME || candidate.size > LONGEST_NAME || str_equal(written, candidate) ||
        written.size > candidate.size + 3 || candidate.size > written.size + allowed)
        return;
    size_t distance = suggest_distance(written, candidate);
    if ((distance <= allowed || prefix) && (!suggestion->best.size || distance < suggestion->distance) &&
        !suggest_is_opposite(written, candidate, distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggest_text(const Suggestion *suggestion, Arena *arena)
{
    return suggestion->best.size
               ? str_format(arena, "; did you mean `%.*s`?", STR_ARG(suggestion->best)).bytes
               : "";
}
