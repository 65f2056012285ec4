/* Manifests and plans, which have one syntax: each line is a key and its value. docs/shipping.md gives the
 * keys. A manifest says what a tarball is. A plan says what a project is made of: it is a manifest for the
 * project and for each of its packages, each after a line `at PATH`. */
#ifndef LOADER_ROOTS_MANIFEST_H
#define LOADER_ROOTS_MANIFEST_H

#include "loader/link/scope.h"

/* Where newer versions of a package are sought. */
typedef struct {
    Str name;
    uint32_t major;
    Str key; /* `-` if there is none */
    Str location;
} ManifestSource;

/* Each Str is empty if its line is absent, and else is followed by a NUL. */
typedef struct {
    Str at; /* only in a plan */
    Str main;
    Str package;
    PackageVersion version;
    VECTOR(ScopeNeed) needs;
    VECTOR(ManifestSource) sources;
} Manifest;

/* The project's own comes first. */
typedef VECTOR(Manifest) Plan;

/* Both copy what they keep. On failure they append the cause to `error`, after `origin` and the line, or set
 * `arena->failed`. */
bool manifest_read(Arena *arena, Str origin, Str text, Manifest *manifest, Text *error);
bool manifest_read_plan(Arena *arena, Str origin, Str text, Plan *plan, Text *error);

/* Appends all of its lines but `at`. */
void manifest_write(const Manifest *manifest, Text *out);

/* Whether it is that of a package that is only there to be imported. */
static inline bool manifest_is_library(const Manifest *manifest)
{
    return manifest->package.size && !manifest->main.size;
}

#endif
