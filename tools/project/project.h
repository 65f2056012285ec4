/* Projects and packages. The work is done by the Lang modules of this folder, which alone parse lang.toml,
 * lang.lock and repositories. A function that fails has said why on standard error, after `command`. */
#ifndef TOOLS_PROJECT_PROJECT_H
#define TOOLS_PROJECT_PROJECT_H

#include "tools/builtin.h"

/* What `project.host` declares, for another program that imports these modules. */
extern const BuiltinFunction project_functions[];

/* Seeks a project's lang.toml in the folder `start`, then in each one above. Appends the absolute path of the
 * folder that has it. It starts no VM and says nothing. */
bool project_find(const char *start, Text *folder);

/* Appends the plan of the project in `folder`: its own manifest and each package that it uses, with absolute
 * paths. It brings lang.lock up to date and fetches what the cache lacks, unless `offline` forbids that. */
bool project_plan(const char *command, const char *folder, bool offline, Text *plan);

/* Appends the path, in the cache, of a target's langrun. `from` and `key` may be NULL, to leave them to the
 * environment. */
bool project_runtime(const char *command, const char *target, const char *from, const char *key, bool offline,
                     Text *path);

/* `lang add`, `lang publish` and the like. `argv[0]` is the command's name. Returns the exit status. */
int project_main(int argc, char **argv);

#endif
