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

/* Whether a root of sources lies in the project's `tests/`, where the project's modules come first. */
bool build_is_in_tests(Build *build, Str home);

#endif
