/* All that a build needs of the world outside it. The commands supply the disk and standard error; an editor
 * could supply the files that it has not saved. */
#ifndef COMPILER_BUILD_WORKSPACE_H
#define COMPILER_BUILD_WORKSPACE_H

#include "loader/roots/root.h"
#include "loader/unit/embedded.h"

/* A tarball or packed executable that was named with -I. */
typedef struct {
    Root *root;
    void *handle; /* the workspace's */
} WorkspaceArchive;

/* Each function is given the workspace itself, which may be the first field of something larger. `/` always
 * separates the names in a path. Those that return text give NULL, or why they failed. */
typedef struct Workspace Workspace;
struct Workspace {
    const Allocator *allocator;       /* never fails */
    const EmbeddedUnit *libraries[2]; /* where `std.*` comes from */

    /* Where the last name of a path starts, as systems have other separators too. */
    size_t (*name_start)(Str path);
    /* Whether it is a regular file, so that reading it neither waits nor uses it up. */
    bool (*is_file)(const Workspace *workspace, const char *path);
    /* Whether both paths lead to one thing that exists. */
    bool (*is_same)(const Workspace *workspace, const char *path, const char *other);
    /* Appends a folder's names in bytewise order, each followed by a NUL; none if it cannot be listed. */
    void (*list)(const Workspace *workspace, const char *folder, Arena *arena, RootPaths *names);
    /* Copies a file into the arena, unless it is larger than any source or unit may be. */
    const char *(*read)(const Workspace *workspace, const char *path, Arena *arena, Str *content);
    /* Replaces a file in one step. */
    const char *(*write)(const Workspace *workspace, const char *path, Str content);

    /* On failure it appends the cause to `error`, and leaves nothing to close. */
    bool (*open_archive)(const Workspace *workspace, const char *path, WorkspaceArchive *archive,
                         Text *error);
    void (*close_archive)(const Workspace *workspace, WorkspaceArchive archive);

    /* Shows errors and warnings, as whole lines. */
    void (*report)(const Workspace *workspace, Str lines);
};

#endif
