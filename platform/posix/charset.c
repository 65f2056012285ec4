/* libarchive's names on POSIX systems, where they are bytes in the encoding of the thread's locale. */
#include "platform/archive/charset.h"

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#ifdef __NetBSD__ /* it has no locale for one thread */
void *charset_enter(bool utf8)
{
    (void)utf8;
    return NULL;
}

void charset_leave(void *locale)
{
    (void)locale;
}
#else
void *charset_enter(bool utf8)
{
    static const char *const names[] = {"C.UTF-8", "en_US.UTF-8", "UTF-8"};
    locale_t locale = NULL;
    for (size_t i = 0; utf8 && !locale && i < sizeof names / sizeof *names; i++)
        locale = newlocale(LC_CTYPE_MASK, names[i], NULL);
    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C", NULL);
    if (locale)
        uselocale(locale);
    return locale;
}

void charset_leave(void *locale)
{
    if (!locale)
        return;
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}
#endif

const char *charset_options(void)
{
    return "";
}

bool charset_get(struct archive_entry *entry, CharsetField field, Text *out)
{
    const char *text = field == CHARSET_NAME   ? libarchive.archive_entry_pathname(entry)
                       : field == CHARSET_LINK ? libarchive.archive_entry_symlink(entry)
                                               : libarchive.archive_entry_hardlink(entry);
    text_clear(out);
    if (text)
        text_add(out, str_from(text));
    return text && !out->failed;
}

bool charset_set(struct archive_entry *entry, CharsetField field, const char *text)
{
    if (field == CHARSET_NAME)
        libarchive.archive_entry_copy_pathname(entry, text);
    else
        libarchive.archive_entry_copy_symlink(entry, text);
    return true;
}

bool charset_can_link(struct archive_entry *entry)
{
    (void)entry;
    return true;
}
