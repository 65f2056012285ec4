/* Roots: trees of files that hold a program's units, assets and C libraries. This is all that can be said
 * of one without knowing where it is kept. loader/roots/archive.h and platform/roots/roots.h make them. */
#ifndef LOADER_ROOTS_ROOT_H
#define LOADER_ROOTS_ROOT_H

#include "loader/roots/manifest.h"

/* With ROOT_FAILED the cause, which names the file, was appended to `error`, or else the root's arena has
 * failed. The same goes for the functions that return false. */
typedef enum { ROOT_FOUND, ROOT_ABSENT, ROOT_FAILED } RootStatus;

typedef VECTOR(Str) RootPaths;

/* Paths are relative, with `/` between their parts, and case-sensitive. */
typedef struct Root Root;
struct Root {
    Arena *arena;
    Str prefix;        /* before a path in messages: `libs/`, `app.tar.gz:top/`, or empty */
    bool on_disk;      /* `prefix` and a path name a real file */
    Str entry;         /* the module that the manifest names, or the unit that was opened; else empty */
    Manifest manifest; /* zeroed if it has none, or until root_read_manifest */
    bool apart; /* it serves only as a package, so its modules are not sought for the program's scope */
    /* `content` lasts as long as the root if `keep` is set, and otherwise until the next read. */
    RootStatus (*read)(Root *root, Str path, bool keep, Str *content, Text *error);
    /* Appends, in any order, the paths of the files under `folder`, which ends with `/`, at any depth. An
     * empty `folder` stands for all but `assets/`. */
    bool (*list)(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error);
};

#define ROOT_MANIFEST "lang.manifest"
#define ROOT_ASSETS "assets/"
#define ROOT_NATIVE "native/"
/* A shipped program holds each of its packages in a folder under this one. */
#define ROOT_PACKAGES "packages/"

/* A unit's file. All of it lasts as long as the root. */
typedef struct {
    Str module;   /* `net.feed`, going by the path */
    Str platform; /* `posix`, or empty, likewise */
    Str origin;   /* `libs/net/feed.posix.bc`, for messages */
    Str bytes;
} RootUnit;

typedef VECTOR(RootUnit) RootUnits;

/* Finds the most specific variant of a module for the system with the tag `platform`, such as `linux`. */
RootStatus root_find(Root *root, Str module, Str platform, RootUnit *unit, Text *error);
/* Finds exactly one variant; `variant` is a tag or empty. */
RootStatus root_find_variant(Root *root, Str module, Str variant, RootUnit *unit, Text *error);
/* Whether it has any variant of the module, readable or not. */
bool root_has_module(Root *root, Str module);
/* Appends every unit but those of its packages, with all variants, in the order of their paths. */
bool root_units(Root *root, RootUnits *units, Text *error);
/* Sets `root->manifest`, and `root->entry` to what that names, if there is one. */
bool root_read_manifest(Root *root, Text *error);
/* Sets `root->entry`, if it is empty, to the one module that has a `main`. */
bool root_choose_entry(Root *root, Text *error);

/* For messages: `libs`, `app.tar.gz:top` or `.`. */
Str root_name(const Root *root);
/* `list`, sorted bytewise. */
bool root_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error);
/* Appends `net/feed.posix.bc`. */
void root_unit_path(Str module, Str variant, Text *out);

/* `packages/semver-1/`. */
Str root_package_folder(Arena *arena, const Scope *package);
/* The size of such a folder at the start of `path`; 0 if there is none. */
size_t root_start_in_package(Str path);

/* The reverse of root_unit_path: sets `unit->module` and `unit->platform`. False if no unit could have that
 * path. */
bool root_parse_unit_path(Arena *arena, Str path, RootUnit *unit);
/* The size of the part of `path` that leads to the root, given the module that the file holds: that of
 * `libs/` for `net.feed` in `libs/net/feed.bc`. A file that is out of its place has its own folder. */
size_t root_start_of_unit(Str path, Str module);

#endif
