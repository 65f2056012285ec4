/* General categories, for the classes of std.regex. */
#include "platform/unicode/unicode.h"

enum { PAST_THE_LAST = 0x110000 };

/* category_run(start: int) -> (string, int): the category of a code point, such as `Lu`, and the last of
 * those that follow it and have the same */
static void category_run(Vm *vm, Slot *slots)
{
    int32_t start = (int32_t)slots[0].i, end = start + 1;
    utf8proc_category_t category = libutf8proc.utf8proc_category(start);
    while (end < PAST_THE_LAST && libutf8proc.utf8proc_category(end) == category)
        end++;
    unicode_charge(vm, (size_t)(end - start));
    slots[0].string = native_copy_string(vm, str_from(libutf8proc.utf8proc_category_string(start)));
    slots[1].i = end - 1;
}

const Native category_natives[] = {{"std.regex.category_run", category_run}, {0}};
