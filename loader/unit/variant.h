/* Platform variants: which bodies of a module suit a system, for `std` and for users' modules alike. */
#ifndef LOADER_UNIT_VARIANT_H
#define LOADER_UNIT_VARIANT_H

#include "loader/unit/embedded.h"

enum { VARIANT_MAX_TAGS = 4, VARIANT_TAG_COUNT = 8 };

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
