/* Replacing a file's content by way of a draft.
 *
 * A draft's writer holds a lock on it, which the system frees however the writer ends. So a draft that can be
 * locked has been abandoned. Only the holder of the lock removes or renames one. */
#include "base/compact.h"

#include "platform/draft.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/port.h"

enum { PIECE_SIZE = 256 << 10, MOST_LINKS = 40, SET_ID_BITS = 06000 };

/* An outcome beside 0 and the error codes: the file is untouched, and another way of writing it may work. */
enum { DRAFT_UNSUITED = 1 };

typedef struct {
    /* The content is the parts, or else all of `source`. */
    const Str *parts;
    size_t count;
    uv_file source;
    uv_stat_t source_info;
    uint64_t expected; /* its size, as far as that is known */

    DraftPurpose purpose;
    bool seizes; /* the new file may have another owner than the old */
    Text target; /* is no link */
    bool exists;
    uv_stat_t old;

    /* Of one attempt. */
    Text name;
    uv_file file;
    uv_file guard; /* holds the lock, so that `file` can be closed before the rename; or is negative */
} Draft;

int draft_name(const char *path, unsigned slot, Text *out)
{
    uint64_t number = slot;
    int code = slot < DRAFT_SLOTS ? 0 : uv_random(NULL, NULL, &number, sizeof number, 0, NULL);
    text_clear(out);
    text_format(out, "%.*s.lang-draft-%" PRIx64 ".tmp", (int)file_name_start(str_from(path)), path, number);
    return out->failed ? UV_ENOMEM : code;
}

static bool draft_is_named(const uv_stat_t *info, const char *path)
{
    uv_stat_t named;
    return port_stat(path, false, &named, NULL) == 0 && descriptor_is_same(info, &named);
}

/* Removes the drafts beside the target that no writer holds. */
static void draft_sweep(Draft *draft)
{
    for (unsigned slot = 0; slot < DRAFT_SLOTS; slot++) {
        uv_stat_t info;
        if (draft_name(draft->target.bytes, slot, &draft->name) != 0 ||
            port_stat(draft->name.bytes, false, &info, NULL) != 0 || !descriptor_is_regular(&info))
            continue;
        uv_file file = descriptor_open(draft->name.bytes, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0, &info);
        if (file < 0)
            continue;
        if (port_lock(file, false, false) == 0 && draft_is_named(&info, draft->name.bytes))
            file_remove(draft->name.bytes);
        descriptor_close(file);
    }
}

/* Locks the name that the draft has just been given. If this fails, the name is no longer the draft's. */
static bool draft_guard(Draft *draft)
{
    uv_stat_t ours, info;
    const char *name = draft->name.bytes;
    descriptor_stat(draft->file, &ours);
    draft->guard = descriptor_open(name, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0, &info);
    if (draft->guard < 0) {
        if (draft_is_named(&ours, name))
            file_remove(name);
        return false;
    }
    /* A sweeper may have come first. Where the file system has no locks, no one sweeps. */
    if (port_lock(draft->guard, false, false) != UV_EBUSY && draft_is_named(&ours, name))
        return true;
    descriptor_close(draft->guard);
    draft->guard = -1;
    return false;
}

/* Gives the first free name to the file if it is open, and else to a new one. */
static int draft_take_name(Draft *draft, int mode)
{
    bool unnamed = draft->file >= 0;
    int code = 0;
    for (unsigned slot = 0; slot <= DRAFT_SLOTS; slot++) {
        uv_stat_t info;
        if ((code = draft_name(draft->target.bytes, slot, &draft->name)) != 0)
            break;
        if (unnamed)
            code = port_name_file(draft->file, draft->name.bytes);
        else
            code = draft->file = descriptor_open(draft->name.bytes,
                                                 UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, mode, &info);
        if (code < 0)
            continue;
        if (slot == DRAFT_SLOTS || draft_guard(draft))
            return 0;
        if (!unnamed)
            descriptor_close(draft->file);
    }
    draft->file = unnamed ? draft->file : -1;
    return code;
}

static int draft_pour_source(const Draft *draft, uv_file file, uint64_t *size)
{
    char *piece = malloc(PIECE_SIZE);
    int code = piece ? 0 : UV_ENOMEM;
    bool seeks = descriptor_is_regular(&draft->source_info);
    while (!code) {
        ssize_t count = descriptor_read(draft->source, piece, PIECE_SIZE, seeks ? (int64_t)*size : -1);
        if (count == UV_ESPIPE && seeks) { /* as for some files in /proc */
            seeks = false;
        } else if (count <= 0) {
            code = (int)count;
            break;
        } else {
            code = descriptor_write(file, (Str){piece, (size_t)count});
            *size += (uint64_t)count;
        }
    }
    free(piece);
    return code;
}

/* Writes the content to `file`, and sets `*size` to how much of it was tried. */
static int draft_pour(const Draft *draft, uv_file file, uint64_t *size)
{
    *size = 0;
    if (draft->source >= 0)
        return draft_pour_source(draft, file, size);
    int code = 0;
    for (size_t i = 0; i < draft->count && !code; i++) {
        code = descriptor_write(file, draft->parts[i]);
        *size += draft->parts[i].size;
    }
    return code;
}

/* The mode that `file` must end with, or -1 to leave that to the umask. */
static int draft_final_mode(const Draft *draft, uv_file file)
{
    const uv_stat_t *source = &draft->source_info;
    if (descriptor_is_regular(source)) {
        /* A copy must not run with the rights of anyone whom the original did not. */
        uv_stat_t info;
        descriptor_stat(file, &info);
        bool same = info.st_uid == source->st_uid && info.st_gid == source->st_gid;
        return (int)source->st_mode & 07777 & (same ? ~0 : ~SET_ID_BITS);
    }
    if (!draft->exists)
        return -1;
    int mode = (int)draft->old.st_mode & 07777;
    if (draft->purpose == DRAFT_DOCUMENT)
        return mode;
    return (mode & 0666) | (draft->purpose == DRAFT_PROGRAM ? (mode & 0444) >> 2 : 0);
}

/* Failure is no error: only the owner may do this, and some file systems have no modes. */
static void draft_set_mode(uv_file file, int mode)
{
    uv_fs_t request;
    if (mode >= 0)
        descriptor_result(&request, uv_fs_fchmod(NULL, &request, file, mode, NULL));
}

static int draft_sync(const Draft *draft, uv_file file)
{
    uv_fs_t request;
    bool wanted = draft->purpose == DRAFT_DOCUMENT && draft->source < 0;
    return wanted ? descriptor_result(&request, uv_fs_fsync(NULL, &request, file, NULL)) : 0;
}

static bool draft_keep_owner(const Draft *draft)
{
    uv_stat_t info;
    uv_fs_t request;
    const uv_stat_t *old = &draft->old;
    descriptor_stat(draft->file, &info);
    return (info.st_uid == old->st_uid && info.st_gid == old->st_gid) ||
           descriptor_result(&request, uv_fs_fchown(NULL, &request, draft->file, (uv_uid_t)old->st_uid,
                                                    (uv_gid_t)old->st_gid, NULL)) == 0;
}

static int draft_fill(const Draft *draft)
{
    if (draft->exists && !draft_keep_owner(draft) && !draft->seizes)
        return DRAFT_UNSUITED;
    uint64_t size;
    bool cloned = draft->source >= 0 && port_clone(draft->source, draft->file);
    int code = cloned ? 0 : draft_pour(draft, draft->file, &size);
    return code ? code : draft_sync(draft, draft->file);
}

/* Where it can, the draft has no name until it is whole, and so a killed writer leaves nothing. */
static int draft_replace(Draft *draft, bool unnamed)
{
    bool private = draft->exists || descriptor_is_regular(&draft->source_info);
    int mode = private ? 0600 : draft->purpose == DRAFT_PROGRAM ? 0777 : 0666;
    draft->guard = -1;
    draft->file = unnamed ? port_open_unnamed(draft->target.bytes, mode) : -1;
    unnamed = draft->file >= 0;
    int code = unnamed ? 0 : draft_take_name(draft, mode);
    if (code) /* a copy needs no more than to write the file itself */
        return draft->source >= 0 && draft->exists ? DRAFT_UNSUITED : code;
    bool named = !unnamed;
    code = draft_fill(draft);
    if (!code && unnamed) {
        if (draft_take_name(draft, mode) != 0) {
            descriptor_close(draft->file);
            return draft_replace(draft, false);
        }
        named = true;
    }
    if (!code && draft->exists)
        port_copy_access(draft->target.bytes, draft->name.bytes);
    if (!code)
        draft_set_mode(draft->file, draft_final_mode(draft, draft->file));
    int closed = descriptor_close(draft->file);
    code = code ? code : closed;
    if (!code)
        code = port_rename(draft->name.bytes, draft->target.bytes);
    if (code && named)
        file_remove(draft->name.bytes);
    if (draft->guard >= 0)
        descriptor_close(draft->guard);
    return code;
}

static int draft_resize(uv_file file, uint64_t size)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_ftruncate(NULL, &request, file, (int64_t)size, NULL));
}

static int draft_put_byte(uv_file file, char byte, int64_t at)
{
    uv_fs_t request;
    uv_buf_t buffer = uv_buf_init(&byte, 1);
    int code = descriptor_result(&request, uv_fs_write(NULL, &request, file, &buffer, 1, at, NULL));
    return code < 0 ? code : 0;
}

/* Writes back a byte that `file` has, if it can be read through `path`. */
static int draft_rewrite_byte(const char *path, uv_file file, int64_t at)
{
    uv_stat_t info;
    char byte;
    uv_file reader = descriptor_open(path, UV_FS_O_RDONLY, 0, &info);
    if (reader < 0)
        return 0;
    int code = descriptor_read(reader, &byte, 1, at) == 1 ? draft_put_byte(file, byte, at) : 0;
    descriptor_close(reader);
    return code;
}

/* Takes the disk space that a file is about to grow into, by writing to each block of it. The last byte comes
 * first, so that a limit on the file's size is met before anything has changed. */
static int draft_reserve(const char *path, uv_file file, const uv_stat_t *info, uint64_t wanted)
{
    enum { SMALLEST_BLOCK = 4096 };
    /* A setting in /proc has no size, and one in /sys no blocks. They would obey each byte. */
    uint64_t size = info->st_size;
    if (!size || !wanted)
        return 0;
    if (wanted <= size)
        return info->st_blocks ? draft_rewrite_byte(path, file, (int64_t)wanted - 1) : 0;
    int code = 0;
    for (int64_t at = (int64_t)wanted - 1; at >= (int64_t)size && !code; at -= SMALLEST_BLOCK)
        code = draft_put_byte(file, 0, at);
    return code;
}

/* The file is never emptied first, and is as it was if the content cannot be read or has no room. */
static int draft_overwrite(const Draft *draft, const char *path)
{
    uv_stat_t info;
    uv_file file = descriptor_open(path, UV_FS_O_WRONLY, 0, &info);
    if (file < 0)
        return file;
    bool regular = descriptor_is_regular(&info);
    uint64_t size = 0;
    int code = regular ? draft_reserve(path, file, &info, draft->expected) : 0;
    if (!code && regular)
        draft_set_mode(file, draft_final_mode(draft, file));
    if (!code)
        code = draft_pour(draft, file, &size);
    if (regular && code && !size) {
        draft_resize(file, info.st_size);
        draft_set_mode(file, (int)info.st_mode & 07777);
    }
    if (regular && !code)
        code = draft_resize(file, size);
    if (regular && !code)
        code = draft_sync(draft, file);
    int closed = descriptor_close(file);
    return code ? code : closed;
}

static int draft_follow_links(const char *path, Text *target)
{
    text_add(target, str_from(path));
    for (int links = 0; !target->failed; links++) {
        uv_stat_t info;
        if (port_stat(text_str(target).bytes, false, &info, NULL) != 0 || !descriptor_is_link(&info))
            return 0;
        uv_fs_t request;
        if (links == MOST_LINKS)
            return UV_ELOOP;
        int code = uv_fs_readlink(NULL, &request, target->bytes, NULL);
        if (code == 0) {
            Str next = str_from(request.ptr);
            bool rooted = file_is_absolute(next) || port_is_separator(next.bytes[0]);
            target->size = rooted ? 0 : file_name_start(text_str(target));
            text_add(target, next);
        }
        if (descriptor_result(&request, code))
            return code;
    }
    return UV_ENOMEM;
}

/* Whether renaming would do what was asked. Sets `*code` if nothing will. */
static bool draft_can_replace(const Draft *draft, const char *path, int *code)
{
    if (!draft->exists)
        return true;
    /* A link such as /dev/stdout may lead to a file that has no name. */
    if (!descriptor_is_regular(&draft->old) || !draft_is_named(&draft->old, draft->target.bytes))
        return false;
    if (draft->source < 0)
        return true;
    /* A copy goes into the file itself, for all who have it open or locked. Only what comes from a pipe or
     * device needs a draft, as no room can be taken for it beforehand. */
    if (descriptor_is_regular(&draft->source_info))
        return false;
    /* That too respects the file's mode, and reaches all of its names. */
    uv_stat_t info;
    uv_file file = descriptor_open(path, UV_FS_O_WRONLY, 0, &info);
    *code = file < 0 ? file : descriptor_close(file);
    return draft->old.st_nlink <= 1;
}

static int draft_run(Draft *draft, const char *path)
{
    if (!*path)
        return UV_ENOENT;
    draft->exists = port_stat(path, true, &draft->old, NULL) == 0;
    if (draft->exists && descriptor_is_folder(&draft->old))
        return UV_EISDIR;
    /* Some file systems give every file the number 0. */
    if (draft->exists && draft->old.st_ino && descriptor_is_same(&draft->old, &draft->source_info))
        return 0;
    int code = draft_follow_links(path, &draft->target);
    bool replaces = !code && draft_can_replace(draft, path, &code);
    if (!code && replaces) {
        draft_sweep(draft);
        /* A pipe could not be read again, if the draft turned out not to take a name. */
        code = draft_replace(draft, draft->source < 0 || descriptor_is_regular(&draft->source_info));
    }
    if (code == DRAFT_UNSUITED || (!code && !replaces))
        code = draft_overwrite(draft, path);
    if (code == UV_EACCES && replaces && draft->exists && draft->purpose != DRAFT_DOCUMENT) {
        draft->seizes = true;
        code = draft_replace(draft, true);
    }
    text_free(&draft->target);
    text_free(&draft->name);
    return code;
}

int draft_write(const char *path, const Str *parts, size_t count, DraftPurpose purpose)
{
    Draft draft = {.parts = parts, .count = count, .source = -1, .purpose = purpose};
    for (size_t i = 0; i < count; i++)
        draft.expected += parts[i].size;
    return draft_run(&draft, path);
}

int draft_copy(const char *from, const char *to)
{
    Draft draft = {.purpose = DRAFT_DOCUMENT};
    draft.source = descriptor_open(from, UV_FS_O_RDONLY, 0, &draft.source_info);
    if (draft.source < 0)
        return draft.source;
    draft.expected = descriptor_is_regular(&draft.source_info) ? draft.source_info.st_size : 0;
    int code = draft_run(&draft, to);
    descriptor_close(draft.source);
    return code;
}
