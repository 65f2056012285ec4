/* Giving a file new content so that no failure costs it the old, and it keeps its owner. Any thread may call
 * these. Each gives 0, or a negative code for file_error.
 *
 * The content goes to a draft in the same folder, which is then renamed. A symbolic link is followed, even to
 * nothing. Where the draft cannot be given the old file's owner and group, the file is written in place. */
#ifndef PLATFORM_DRAFT_H
#define PLATFORM_DRAFT_H

#include "base/text.h"

typedef enum {
    /* A file of the user's. It keeps its whole mode, and is on the disk before it replaces the old. */
    DRAFT_DOCUMENT,
    /* What a command makes, and can make again. So another user's that may not be written is replaced. */
    DRAFT_OUTPUT,
    /* The same, which those who may read it may also run. */
    DRAFT_PROGRAM,
} DraftPurpose;

/* Writes `parts` one after another. A device or pipe is written in place. */
int draft_write(const char *path, const Str *parts, size_t count, DraftPurpose purpose);
/* Copies all that `from` turns out to hold, and its mode, to a file that this user may write. One that exists
 * is written in place, unless `from` is a pipe or device. */
int draft_copy(const char *from, const char *to);

/* A folder's drafts have one of a few fixed names, so a writer finds those of killed ones without a search.
 */
enum { DRAFT_SLOTS = 8 };

/* Sets `out` to the path of a draft beside `path`. With DRAFT_SLOTS the name is random, and is never swept.
 */
int draft_name(const char *path, unsigned slot, Text *out);

#endif
