/* Which project a source or folder lies in, and that project's plan, for the commands that build. */
#ifndef TOOLS_PLANS_H
#define TOOLS_PLANS_H

#include "compiler/build/build.h"

/* Start one zeroed but for its first three fields. The arena must never fail. */
typedef struct {
    Arena *arena;
    const char *command;
    bool offline;
    Table known; /* by the project's folder, so that each is planned, or refused, once */
} Plans;

/* The folder of the project that holds `path`; NULL if none does. It is `.` or `..` and so on if it holds the
 * working folder too, so that messages name files as the user would. */
const char *plans_folder(Arena *arena, const char *path);

/* Where a program's assets and C libraries are, as BuildModule.home: in its entry's home, or in its project
 * if there are none there. */
Str plans_root(Build *build, Str home);

/* Both report a failure on standard error, and return false. */

/* Gives the plan of the project that holds `path`, or NULL if none does. */
bool plans_find(Plans *plans, const char *path, const Plan **plan);
/* Gives the plan that a file holds. */
bool plans_read(Plans *plans, const char *file, const Plan **plan);

#endif
