/* The names of the rights. */
#include "base/compact.h"

#include "loader/link/rights.h"

const char *rights_name(unsigned position)
{
    static const char names[RIGHT_COUNT][8] = {"files", "network", "process", "env", "plugins", "c"};
    return names[position];
}

Rights rights_find(Str name)
{
    for (unsigned i = 0; i < RIGHT_COUNT; i++)
        if (str_equal(name, str_from(rights_name(i))))
            return (Rights)(1U << i);
    return 0;
}

bool rights_parse(Str text, Rights *rights, Str *unknown)
{
    *rights = 0;
    if (text.size == 0 || str_equal(text, STR("-")))
        return true;
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && text.bytes[end] != ',')
            continue;
        *unknown = str_slice(text, start, end);
        Rights right = rights_find(*unknown);
        if (!right)
            return false;
        *rights |= right;
        start = end + 1;
    }
    return true;
}

static void rights_join(Rights rights, const char *between, const char *before_last, Text *out)
{
    for (unsigned i = 0; i < RIGHT_COUNT; i++) {
        unsigned rest = (unsigned)rights >> (i + 1);
        if (rights >> i & 1)
            text_format(out, "%s%s", rights_name(i), !rest ? "" : rest & (rest - 1) ? between : before_last);
    }
}

void rights_write(Rights rights, Text *out)
{
    if (rights)
        rights_join(rights, ",", ",", out);
    else
        text_byte(out, '-');
}

void rights_describe(Rights rights, Text *out)
{
    if (rights)
        rights_join(rights, ", ", " and ", out);
    else
        text_add(out, STR("no rights"));
}
