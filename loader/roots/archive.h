/* A tar archive in memory as a root. */
#ifndef LOADER_ROOTS_ARCHIVE_H
#define LOADER_ROOTS_ARCHIVE_H

#include "loader/roots/root.h"
#include "loader/roots/tar.h"

typedef struct Archive Archive;
struct Archive {
    Root root; /* first, so that its functions can find the rest */
    Tar tar;
    Str name; /* of its file */
    Str top;  /* the folder inside it that is the root: `app-1.0/`, or empty */
    /* `lang pack` puts last the assets, the sources of a package, and what the program does not reach of its
     * packages, so that those need not be looked at until one is wanted. If
     * `read_rest` is set, it then gives what follows the bytes that were opened, or appends why it cannot.
     * `check`, if set, says whether the file at a position among those has the content that was packed. */
    bool (*read_rest)(Archive *archive, Str *rest, Text *error);
    bool (*check)(Archive *archive, uint32_t position, Str content);
    Tar rest;
};

/* Opens uncompressed bytes, which must outlive it, in an Archive that is zeroed but for its two functions.
 * It needs no closing, as all that it holds is in `arena`. Fails as loader/roots/root.h describes. */
bool archive_open(Archive *archive, Arena *arena, Str name, Str bytes, Text *error);

#endif
