/* Platform variants: which bodies of a module suit a system, for `std` and for users' modules alike. */
#ifndef LOADER_UNIT_VARIANT_H
#define LOADER_UNIT_VARIANT_H

#include "loader/unit/embedded.h"

/* The one list of tags, each with the next wider one, which must come later. A SYSTEM is one that Lang runs
 * on; a FAMILY stands for several. */
#define VARIANT_TAGS(SYSTEM, FAMILY) \
    SYSTEM("linux", "posix")         \
    SYSTEM("macos", "posix")         \
    SYSTEM("freebsd", "bsd")         \
    SYSTEM("netbsd", "bsd")          \
    SYSTEM("openbsd", "bsd")         \
    FAMILY("bsd", "posix")           \
    FAMILY("posix", "")              \
    SYSTEM("win32", "")

#define VARIANT_SKIP(tag, wider)
#define VARIANT_ONE(tag, wider) +1 /* NOLINT(bugprone-macro-parentheses) */
#define VARIANT_SPACED(tag, wider) " " tag

/* For messages: every tag, each after a space. */
#define VARIANT_TAG_NAMES VARIANT_TAGS(VARIANT_SPACED, VARIANT_SPACED)

enum {
    VARIANT_MAX_TAGS = 4,
    VARIANT_TAG_COUNT = VARIANT_TAGS(VARIANT_ONE, VARIANT_ONE),
    VARIANT_SYSTEM_COUNT = VARIANT_TAGS(VARIANT_ONE, VARIANT_SKIP),
};

/* The tag of each system, for a position below VARIANT_SYSTEM_COUNT. */
Str variant_system(uint32_t position);

/* Every tag, for a position below VARIANT_TAG_COUNT; at that position, the empty one. */
Str variant_tag(uint32_t position);

/* Lists the tags that suit a system, most specific first, and the empty tag last: `freebsd` gives `freebsd`,
 * `bsd`, `posix` and nothing. Any tag names a system, and the empty one names a host that has none.
 * Returns how many there are, or 0 if `system` is no tag. */
uint32_t variant_tags(Str system, Str tags[VARIANT_MAX_TAGS]);

/* The place of `tag` in that list, so that the lowest wins; negative if it does not suit the system. */
int variant_rank(Str system, Str tag);

/* The variant of a module in `table` that suits the system best; NULL if none does. */
const EmbeddedUnit *variant_embedded(const EmbeddedUnit *table, Str name, Str system);

#endif
