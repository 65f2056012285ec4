/* Whole files and folders, for the commands and the loader's roots. Paths are UTF-8 on every system, and
 * `/` always separates. A function that returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_FILE_H
#define PLATFORM_FILE_H

#include "base/text.h"

/* `no such file or directory`. */
const char *file_error(int code);
/* Whether the code says that nothing has that path. */
bool file_is_missing(int code);

/* Appends all of a file, which may be a pipe, to `out`. Fails if it has more than `limit` bytes. */
int file_read(const char *path, size_t limit, Text *out);

/* A file's bytes, read-only. A large file is mapped, so only the pages that are used cost anything. */
typedef struct {
    Str content;
    Text copy; /* holds the content of a file that is not mapped */
    bool mapped;
} FileMap;

/* The most that file_map takes from a pipe or device. */
enum { FILE_LARGEST_COPY = 256 << 20 };

int file_map(const char *path, FileMap *map);
/* Does nothing to a zeroed FileMap. */
void file_unmap(FileMap *map);

/* Whether a path ends as a source's or a unit's does, so that no other output should be written there. */
static inline bool file_is_source_or_unit(const char *path)
{
    return str_ends_with(str_from(path), STR(".src")) || str_ends_with(str_from(path), STR(".bc"));
}

/* Writes a command's output, which is `parts` one after another, as draft.h describes: a reader sees the old
 * file or all of the new one. */
int file_write(const char *path, const Str *parts, size_t count, bool executable);

typedef enum { FILE_MISSING, FILE_REGULAR, FILE_FOLDER, FILE_OTHER } FileKind;

/* Follows links. */
FileKind file_kind(const char *path);

typedef VECTOR(Str) FileNames;

/* Appends a folder's names, each followed by a NUL, in bytewise order and without `.` and `..`. */
int file_list(const char *folder, Arena *arena, FileNames *names);

/* Whether the last `size` bytes of a path that exists, such as `net/feed.bc`, are spelled as on the disk.
 * They need not be where the file system ignores case. Where it does not, this is one system call. */
bool file_has_exact_case(const char *path, size_t size);
/* Seeks `relative` (such as `net/feed.bc`) under `folder`, ignoring ASCII case, and appends it to `out` as
 * it is spelled there. For wording an error: it lists each folder on the way. */
bool file_find_spelling(const char *folder, Str relative, Text *out);

/* Appends the absolute path, with links resolved, of something that exists. */
int file_real_path(const char *path, Text *out);
/* Whether two paths have one real path. Hard links to one file do not. */
bool file_is_same(const char *path, const char *other);
/* Makes a folder and its missing parents. `mode` is as for chmod: 0777, or 0700 for a private one. */
int file_make_folders(const char *path, int mode);

/* These three have the same outcome on every system, and never act on what is behind a link. */

/* Removes a file, a link or an empty folder. */
int file_remove(const char *path);
/* A folder replaces only an empty folder, and nothing else replaces a folder. */
int file_rename(const char *from, const char *to);
int file_hard_link(const char *target, const char *path);
/* Windows has another kind of link for a folder. */
int file_symlink(const char *target, const char *path, bool to_folder);

/* Whether a path depends on neither the working folder nor, on Windows, the current drive. */
bool file_is_absolute(Str path);
/* Where the last name of a path starts: 0 if it has no separator. */
size_t file_name_start(Str path);

#endif
