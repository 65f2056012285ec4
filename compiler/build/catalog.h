/* Finds the files of a module under a folder. It goes by folder listings, each read once, so that names are
 * case-sensitive on every system and no file is opened in vain. */
#ifndef COMPILER_BUILD_CATALOG_H
#define COMPILER_BUILD_CATALOG_H

#include "base/table.h"
#include "compiler/build/workspace.h"
#include "compiler/check/suggest.h"

/* `feed.posix.src`, taken apart. */
typedef struct {
    Str stem, platform;
    bool source; /* it ends with `.src`, and not `.bc` */
} CatalogName;

/* False if it is neither kind of file, or what stands for its platform is no tag. */
bool catalog_parse_name(Str file_name, CatalogName *name);

typedef struct {
    CatalogName name;
    Str path; /* followed by a NUL */
} CatalogFile;

typedef VECTOR(CatalogFile) CatalogFiles;

/* Start one zeroed but for `workspace` and `arena`. The arena must never fail. */
typedef struct {
    const Workspace *workspace;
    Arena *arena;
    Table folders;
} Catalog;

/* Appends the sources and units of a module, in name order. `root` is empty, or ends with a separator.
 * Returns the path of one more, if there is any, whose name differs only in case; else nothing. */
Str catalog_find(Catalog *catalog, Str root, Str module, CatalogFiles *files);
/* The path of one of a module's sources, or nothing. */
Str catalog_find_source(Catalog *catalog, Str root, Str module);
/* Offers the names of the modules that lie where this one would. */
void catalog_suggest(Catalog *catalog, Str root, Str module, Suggestion *suggestion);

#endif
