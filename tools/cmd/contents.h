/* What langobjinfo says of a manifest, and of the packages that a program holds. */
#ifndef TOOLS_CMD_CONTENTS_H
#define TOOLS_CMD_CONTENTS_H

#include "loader/roots/packages.h"

/* Both take Packages that are open, and append nothing for a root that is no package and needs none. */

/* Whole lines. */
void contents_text(const Root *root, const Packages *packages, Text *out);
/* Members of an object, each after a comma. */
void contents_json(const Root *root, const Packages *packages, Text *out);

#endif
