/* The half of a build that finds modules and reads their files. */
#ifndef COMPILER_BUILD_FIND_H
#define COMPILER_BUILD_FIND_H

#include "compiler/build/build.h"
#include "compiler/syntax/source.h"

/* Reports a message, and returns false. */
bool build_fail(const Build *build, const char *format, ...) PRINTF_LIKE(2, 3);
/* Reports the errors that were recorded in a source, as the compiler would. */
void build_report(const Build *build, Source *source);
/* Reads a file into the build's arena. Returns NULL, or why it could not. */
const char *build_read(Build *build, Str path, Str *content);
/* Gives a variant its interface hash. False, with the cause, if its unit is not a sound one of this module.
 */
bool build_inspect(Build *build, BuildModule *module, BuildVariant *variant, Text *error);

bool build_open_includes(Build *build);
/* Adds a source from the command line to Build.named. `alone` says that there is no other. */
bool build_add_named(Build *build, const char *path, bool alone);
/* The module that an import means. If it was not found or is damaged, it has a `problem`. */
BuildModule *build_module(Build *build, Scope *scope, Str home, Str name);
/* CompileOptions.find, for the imports of Build.current. */
bool build_find_unit(void *context, Str name, FoundUnit *found, Text *reason);

#endif
