/* Undoing the gzip around a tar archive. */
#ifndef PLATFORM_ROOTS_TARBALL_H
#define PLATFORM_ROOTS_TARBALL_H

#include "base/text.h"

/* When a program's assets are large, `lang pack` says in the gzip comment where they start, so that nothing
 * from there on need be inflated until one is read. The comment is this text, then three numbers of 16 hex
 * digits: the size of the file, the size of the archive's head, and the head's XXH3. Appending to the file or
 * cutting it changes its size, and compressing it afresh drops the comment; then all of it is read. */
#define TARBALL_COMMENT "lang head "
enum { TARBALL_COMMENT_START = 10, TARBALL_COMMENT_DIGITS = 3 * 16 };

bool tarball_detect(Str file);

/* Each inflates into `out`, which must be empty. On failure it appends the cause to `error`, without the
 * file's name, or sets `out->failed`. */
bool tarball_inflate(Str file, Text *out, Text *error);
/* False, with no message, unless the comment holds good. */
bool tarball_inflate_head(Str file, Text *out);

#endif
