/* Reading a tar archive that lies in memory: ustar, pax and GNU, with the outcome of extracting it. */
#ifndef LOADER_ROOTS_TAR_H
#define LOADER_ROOTS_TAR_H

#include "base/table.h"

enum {
    TAR_BLOCK = 512,
    TAR_MAX_SIZE = 512 << 20, /* of an unpacked archive, in bytes */
    TAR_MAX_NAME = 4096,
    TAR_NAME_SIZE = 100, /* of a header's name and link fields */
};

/* Where a header's fields start. */
enum {
    TAR_NAME = 0,
    TAR_MODE = 100,
    TAR_USER = 108,
    TAR_GROUP = 116,
    TAR_SIZE = 124,
    TAR_TIME = 136,
    TAR_CHECKSUM = 148,
    TAR_TYPE = 156,
    TAR_LINK = 157,
    TAR_MAGIC = 257,
    TAR_PREFIX = 345,
};

/* A sparse file is stored without its holes, so it cannot be read in place. */
typedef enum { TAR_FILE, TAR_SYMLINK, TAR_SPARSE, TAR_OTHER } TarKind;

typedef struct {
    Str name;    /* `net/feed.bc`: without `.` or empty parts */
    Str content; /* inside the archive's bytes; for a symbolic link, its target */
    TarKind kind;
} TarEntry;

/* A zeroed Tar is empty. It has each name once, with what its last entry gave, and no macOS `._` twins. */
typedef struct {
    VECTOR(TarEntry) entries;
    Table names;    /* `number` is an index into `entries` */
    bool has_links; /* symbolic ones */
} Tar;

/* The sum of a header's bytes, with its checksum field counted as spaces. */
uint32_t tar_checksum(const char *header);
/* Whether a path is, or is inside, one of the `._` files in which macOS keeps another's attributes. */
bool tar_is_twin(Str path);

/* Whether the bytes start as an archive does, if perhaps a damaged one. */
bool tar_detect(Str bytes);

/* Adds the entries in `bytes`, which must outlive `tar`. They end after a whole entry, with or without the
 * end-of-archive marker, unless they are only a `first_part`, which may stop anywhere. On failure it appends
 * the cause to `error`, or sets `arena->failed`. */
bool tar_read(Arena *arena, Str bytes, bool first_part, Tar *tar, Text *error);

/* Follows the symbolic links in a name, and sets `real` to the result, which lies in `path` and need not
 * exist. False if they leave the archive or form a cycle. */
bool tar_resolve(const Tar *tar, Str name, char path[TAR_MAX_NAME], Str *real);
/* The entry that a name leads to, likewise; NULL if none. The name has no part that is empty, `.` or `..`. */
const TarEntry *tar_find(const Tar *tar, Str name);

#endif
