/* libarchive's names on Windows, where only their wide forms do not pass through a code page. */
#include "platform/archive/charset.h"

#include <stdlib.h>
#include <windows.h>

void *charset_enter(bool utf8)
{
    (void)utf8;
    return NULL;
}

void charset_leave(void *locale)
{
    (void)locale;
}

const char *charset_options(void)
{
    return "hdrcharset=UTF-8";
}

bool charset_get(struct archive_entry *entry, CharsetField field, Text *out)
{
    const wchar_t *wide = field == CHARSET_NAME   ? libarchive.archive_entry_pathname_w(entry)
                          : field == CHARSET_LINK ? libarchive.archive_entry_symlink_w(entry)
                                                  : libarchive.archive_entry_hardlink_w(entry);
    int size = wide ? WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL) : 0;
    char *text = size ? malloc((size_t)size) : NULL;
    bool converted = text && WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    text_clear(out);
    if (converted)
        text_add(out, str_from(text));
    free(text);
    return converted && !out->failed;
}

bool charset_set(struct archive_entry *entry, CharsetField field, const char *text)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = size ? malloc((size_t)size * sizeof *wide) : NULL;
    bool converted = wide && MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    for (int i = 0; converted && i < size; i++)
        if (wide[i] == L'\\')
            wide[i] = L'/';
    if (converted && field == CHARSET_NAME)
        libarchive.archive_entry_copy_pathname_w(entry, wide);
    else if (converted)
        libarchive.archive_entry_copy_symlink_w(entry, wide);
    free(wide);
    return converted;
}
