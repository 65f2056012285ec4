/* The part of a build that knows of projects and packages. */
#ifndef COMPILER_BUILD_PACKAGE_H
#define COMPILER_BUILD_PACKAGE_H

#include "compiler/build/build.h"

/* Gives the program its needs: those of the plan, then those of BuildOptions.program and of each -I. */
bool build_open_packages(Build *build);
void build_close_packages(Build *build);

/* Whether a package's root is a folder of sources. Such a root has each unit once it has been compiled. */
bool build_has_sources(const Root *root);
/* Makes a module that has been compiled part of its package's root. */
void build_add_to_package(Build *build, BuildModule *module);

/* Moves `*scope`, `*home` and `*name` from the importer's to the imported module's. Returns why it cannot. */
Str build_resolve(Build *build, Scope **scope, Str *home, Str *name);
/* Settles the home and name of a source from the command line, so that each module of a project has one of
 * each. `may_rename` says that it has no `module` line. False, once reported, if the name is a package's. */
bool build_place_named(Build *build, Str path, bool may_rename, Str *home, Str *name);

#endif
