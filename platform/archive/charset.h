/* Getting names into and out of libarchive as UTF-8. Left alone, it converts them to the locale's encoding.
 * The bodies are in posix/ and win32/. */
#ifndef PLATFORM_ARCHIVE_CHARSET_H
#define PLATFORM_ARCHIVE_CHARSET_H

#include "base/text.h"
#include "platform/archive/libarchive.h"

/* Gives this thread a locale of its own, until charset_leave is given the result. In one that is not `utf8`,
 * libarchive fails to convert the names of a tar archive, and so hands them over unchanged, with a warning.
 */
void *charset_enter(bool utf8);
void charset_leave(void *locale);
/* The options for a reader or writer, once it has its format. */
const char *charset_options(void);

typedef enum { CHARSET_NAME, CHARSET_LINK, CHARSET_HARD_LINK } CharsetField;

/* Replaces `out`. False if the entry has no such field, or it could not be converted. */
bool charset_get(struct archive_entry *entry, CharsetField field, Text *out);
/* Sets the name or the link. */
bool charset_set(struct archive_entry *entry, CharsetField field, const char *text);
/* Whether a hard link could name the entry. If not, its twins are stored as files of their own. */
bool charset_can_link(struct archive_entry *entry);

#endif
