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

/* Before version 3.7, the tar writer refuses a name that has no narrow form, though it writes the wide one.
 * An entry can have both only if one is derived from the other. So the narrow one is derived from a stand-in,
 * which has `?` for all but ASCII, and the true name then takes the stand-in's place. */
static void charset_set_name(struct archive_entry *entry, const wchar_t *name, size_t size)
{
    libarchive.archive_entry_copy_pathname_w(entry, name);
    wchar_t *held = (wchar_t *)libarchive.archive_entry_pathname_w(entry);
    for (size_t i = 0; i < size; i++)
        held[i] = name[i] < 0x80 ? name[i] : L'?';
    libarchive.archive_entry_pathname(entry);
    memcpy(held, name, size * sizeof *name);
}

/* A link is made to the narrow form. No file's own name has a `?` here. */
bool charset_can_link(struct archive_entry *entry)
{
    return !strchr(libarchive.archive_entry_pathname(entry), '?');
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
        charset_set_name(entry, wide, (size_t)size);
    else if (converted)
        libarchive.archive_entry_copy_symlink_w(entry, wide);
    free(wide);
    return converted;
}
