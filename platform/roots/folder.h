/* A folder on disk as a root. */
#ifndef PLATFORM_ROOTS_FOLDER_H
#define PLATFORM_ROOTS_FOLDER_H

#include "loader/roots/root.h"
#include "platform/file.h"

typedef struct {
    Root root;            /* first, so that its functions can find the rest */
    VECTOR(FileMap) kept; /* the files that were read to be kept */
    FileMap last;         /* the latest that was not */
} Folder;

/* `prefix` is empty for the working folder, or else ends with a separator. It makes no system call. */
void folder_open(Folder *folder, Arena *arena, Str prefix);
void folder_close(Folder *folder);

#endif
