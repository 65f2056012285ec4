/* The half of a build that finds modules and reads their files: find.c for imports, and named.c for the
 * sources on the command line. */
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

/* What named.c takes from find.c */

/* Where the last part of a path starts. */
size_t build_name_start(const Build *build, Str path);
Str build_unit_path(Build *build, Str source_path);
/* Reads the `module` line, and with `module` the imports too. The compiler will report any error. */
Str build_scan(Build *build, BuildModule *module, const BuildVariant *variant);
/* Finds a module in Build.modules, or adds it with no variant. */
BuildModule *build_entry(Build *build, Scope *scope, Str home, Str name, bool *added);
BuildVariant *build_variant(BuildModule *module, Str platform);
void build_add_source(Build *build, BuildModule *module, CatalogFile file);
Str build_twin_problem(Build *build, Str name, Str twin);
/* A unit whose source was renamed or removed stays behind, and the runtime may still link it. */
void build_warn_of_leftovers(Build *build, BuildModule *module, CatalogFiles files);

#endif
