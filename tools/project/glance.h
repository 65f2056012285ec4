/* What can be told of a lang.toml from its lines, without starting a VM to parse it. */
#ifndef TOOLS_PROJECT_GLANCE_H
#define TOOLS_PROJECT_GLANCE_H

#include "base/text.h"

/* False for a file that only has that name, such as a program's translations: it has none of a project's
 * keys, or just one among several others. A project's file with a mistake in it is still a project's. */
bool glance_is_project(Str settings);

/* If the file is sound, plainly written and needs nothing, appends the lines of its manifest. For any other
 * it appends nothing and returns false, and settings.src must read it. */
bool glance_manifest(Str settings, Text *manifest);

/* As `package_name` in names.src has it. */
bool glance_is_package_name(Str name);

#endif
