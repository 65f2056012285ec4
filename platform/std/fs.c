/* The primitives of std.fs. Those named `start_` give a request, whose work is the function before them. */
#include "base/compact.h"

#include <inttypes.h>
#include <unistd.h>

#include "platform/descriptor.h"
#include "platform/draft.h"
#include "platform/file.h"
#include "platform/loop/stream.h"
#include "platform/port.h"

/* The most that is read at once, so that a device without an end is refused. */
enum { LARGEST_WHOLE_FILE = INT32_MAX };

/* As fs-file.src numbers them. */
static const int fs_open_flags[] = {
    UV_FS_O_RDONLY,
    UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC,
    UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL,
    UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_APPEND,
    UV_FS_O_RDWR | UV_FS_O_CREAT,
};

static int64_t fs_read(Job *job)
{
    return file_read(job->paths[0], LARGEST_WHOLE_FILE, &job->request.reply);
}

/* start_read(path: string): the reply is the content */
static void fs_start_read(Vm *vm, Slot *slots)
{
    platform_reserve_streams(platform_of(vm));
    Job *job = job_new(vm, slots, fs_read, 1, 0);
    if (job)
        job->opens = true;
    job_start(job);
}

static int64_t fs_replace(Job *job)
{
    Str content = text_str(&job->request.reply);
    int code = draft_write(job->paths[0], &content, 1, DRAFT_DOCUMENT);
    text_free(&job->request.reply);
    return code;
}

/* start_replace(path: string, content: string) */
static void fs_start_replace(Vm *vm, Slot *slots)
{
    platform_reserve_streams(platform_of(vm));
    Job *job = job_new(vm, slots, fs_replace, 1, 0);
    if (job)
        text_add(&job->request.reply, native_str(slots[1].string));
    job_start(job);
}

static int64_t fs_open(Job *job)
{
    uv_stat_t info;
    int flags = fs_open_flags[job->numbers[0].i];
    job->file = descriptor_open(job->paths[0], flags, (int)job->numbers[1].i, &info);
    /* Windows refuses a folder for another reason. */
    if (job->file < 0 && (flags & UV_FS_O_EXCL) && file_kind(job->paths[0]) == FILE_FOLDER)
        return UV_EEXIST;
    return job->file < 0 ? job->file : descriptor_is_regular(&info);
}

static int64_t fs_after_open(Job *job, int64_t regular)
{
    if (regular < 0)
        return regular;
    if (job->request.left) {
        descriptor_close(job->file);
        return UV_ECANCELED;
    }
    Stream *stream = stream_file_new(job->request.platform, job->file, job->paths[0], !regular);
    if (!stream)
        descriptor_close(job->file);
    return stream ? platform_number(stream) : UV_ENOMEM;
}

/* start_open(path: string, how: int, mode: int): the result is a stream */
static void fs_start_open(Vm *vm, Slot *slots)
{
    platform_reserve_streams(platform_of(vm));
    Job *job = job_new(vm, slots, fs_open, 1, 2);
    if (job) {
        job->opens = true;
        job->after = fs_after_open;
    }
    job_start(job);
}

static int64_t fs_sync(Job *job)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_fsync(NULL, &request, job->file, NULL));
}

/* start_sync(stream: int) */
static void fs_start_sync(Vm *vm, Slot *slots)
{
    job_start(stream_file_job(vm, slots, fs_sync));
}

static int64_t fs_lock(Job *job)
{
    return port_lock(job->file, job->numbers[0].i, job->numbers[1].i);
}

/* start_lock(stream: int, shared: bool, wait: bool) */
static void fs_start_lock(Vm *vm, Slot *slots)
{
    Job *job = stream_file_job(vm, slots, fs_lock);
    if (job) {
        job->numbers[0] = slots[1];
        job->numbers[1] = slots[2];
        job->endless = slots[2].i;
        ((Stream *)job->subject)->locked = true;
    }
    job_start(job);
}

/* is_endless(stream: int) -> bool: whether it is a pipe or device */
static void fs_is_endless(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = ((const Stream *)platform_pointer(slots[0]))->endless;
}

/* seek_stream(stream: int, offset: int) */
static void fs_seek_stream(Vm *vm, Slot *slots)
{
    (void)vm;
    Stream *stream = platform_pointer(slots[0]);
    text_clear(&stream->input);
    stream->taken = stream->searched = 0;
    stream->offset = slots[1].i;
}

static int64_t fs_stat(Job *job)
{
    uv_stat_t info;
    PortTime modified;
    int code = port_stat(job->paths[0], job->numbers[0].i, &info, &modified);
    if (code)
        return code;
    text_format(&job->request.reply, "%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId32, info.st_size,
                info.st_mode & 07777, modified.seconds, modified.nanoseconds);
    return descriptor_is_regular(&info)  ? 0
           : descriptor_is_folder(&info) ? 1
           : descriptor_is_link(&info)   ? 2
                                         : 3;
}

/* start_stat(path: string, follow: bool): the result is the place of the case in fs.Kind, and the reply is
 * the size, the mode, and the seconds and nanoseconds of the last change */
static void fs_start_stat(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_stat, 1, 1));
}

static int64_t fs_can_run(Job *job)
{
    uv_fs_t request;
    return file_kind(job->paths[0]) == FILE_REGULAR &&
           descriptor_result(&request, uv_fs_access(NULL, &request, job->paths[0], X_OK, NULL)) == 0;
}

/* start_can_run(path: string): the result is 1 for a file that this user may run */
static void fs_start_can_run(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_can_run, 1, 0));
}

static int64_t fs_list(Job *job)
{
    Arena arena = {0};
    FileNames names = {0};
    int code = file_list(job->paths[0], &arena, &names);
    for (uint32_t i = 0; !code && i < names.count; i++)
        text_append(&job->request.reply, names.items[i].bytes, names.items[i].size + 1);
    arena_free(&arena);
    return code;
}

/* start_list(path: string): in the reply a NUL follows each name */
static void fs_start_list(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_list, 1, 0));
}

static int64_t fs_make_dir(Job *job)
{
    uv_fs_t request;
    return descriptor_result(&request,
                             uv_fs_mkdir(NULL, &request, job->paths[0], (int)job->numbers[0].i, NULL));
}

/* start_make_dir(path: string, mode: int) */
static void fs_start_make_dir(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_make_dir, 1, 1));
}

static int64_t fs_make_dirs(Job *job)
{
    return file_make_folders(job->paths[0], 0777);
}

/* start_make_dirs(path: string) */
static void fs_start_make_dirs(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_make_dirs, 1, 0));
}

static int64_t fs_remove(Job *job)
{
    return file_remove(job->paths[0]);
}

/* start_remove(path: string) */
static void fs_start_remove(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_remove, 1, 0));
}

static int64_t fs_rename(Job *job)
{
    return file_rename(job->paths[0], job->paths[1]);
}

/* start_rename(from: string, to: string) */
static void fs_start_rename(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_rename, 2, 0));
}

static int64_t fs_copy(Job *job)
{
    return draft_copy(job->paths[0], job->paths[1]);
}

/* start_copy(from: string, to: string) */
static void fs_start_copy(Vm *vm, Slot *slots)
{
    platform_reserve_streams(platform_of(vm));
    Job *job = job_new(vm, slots, fs_copy, 2, 0);
    if (job)
        job->opens = true;
    job_start(job);
}

static int64_t fs_hard_link(Job *job)
{
    return file_hard_link(job->paths[0], job->paths[1]);
}

/* start_hard_link(target: string, path: string) */
static void fs_start_hard_link(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_hard_link, 2, 0));
}

static int64_t fs_symlink(Job *job)
{
    return file_symlink(job->paths[0], job->paths[1], job->numbers[0].i);
}

/* start_symlink(target: string, path: string, to_folder: bool) */
static void fs_start_symlink(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_symlink, 2, 1));
}

static int64_t fs_read_link(Job *job)
{
    uv_stat_t info;
    if (port_stat(job->paths[0], false, &info, NULL) == 0 && !descriptor_is_link(&info))
        return UV_EINVAL; /* Windows has a code of its own for this */
    uv_fs_t request;
    int code = uv_fs_readlink(NULL, &request, job->paths[0], NULL);
    if (code == 0)
        text_add(&job->request.reply, str_from(request.ptr));
    return descriptor_result(&request, code);
}

/* start_read_link(path: string): the reply is the target */
static void fs_start_read_link(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_read_link, 1, 0));
}

static int64_t fs_real_path(Job *job)
{
    return file_real_path(job->paths[0], &job->request.reply);
}

/* start_real_path(path: string): the reply is the path */
static void fs_start_real_path(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_real_path, 1, 0));
}

static int64_t fs_set_mode(Job *job)
{
    uv_fs_t request;
    return descriptor_result(&request,
                             uv_fs_chmod(NULL, &request, job->paths[0], (int)job->numbers[0].i, NULL));
}

/* start_set_mode(path: string, mode: int) */
static void fs_start_set_mode(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_set_mode, 1, 1));
}

static int64_t fs_set_modified(Job *job)
{
    return port_set_modified(job->paths[0], job->numbers[0].f);
}

/* start_set_modified(path: string, time: float) */
static void fs_start_set_modified(Vm *vm, Slot *slots)
{
    job_start(job_new(vm, slots, fs_set_modified, 1, 1));
}

/* random_name() -> string? */
static void fs_random_name(Vm *vm, Slot *slots)
{
    uint64_t bits;
    char name[sizeof bits * 2 + 1];
    slots[0].string = NULL;
    if (uv_random(NULL, NULL, &bits, sizeof bits, 0, NULL) == 0) {
        snprintf(name, sizeof name, "%016" PRIx64, bits);
        slots[0].string = native_copy_string(vm, str_from(name));
    }
}

const Native fs_natives[] = {
    {"std.fs.start_read", fs_start_read},
    {"std.fs.start_replace", fs_start_replace},
    {"std.fs.start_open", fs_start_open},
    {"std.process.start_open", fs_start_open},
    {"std.fs.start_sync", fs_start_sync},
    {"std.fs.start_lock", fs_start_lock},
    {"std.fs.is_endless", fs_is_endless},
    {"std.fs.seek_stream", fs_seek_stream},
    {"std.fs.start_stat", fs_start_stat},
    {"std.fs.start_list", fs_start_list},
    {"std.fs.start_make_dir", fs_start_make_dir},
    {"std.fs.start_make_dirs", fs_start_make_dirs},
    {"std.fs.start_remove", fs_start_remove},
    {"std.fs.start_rename", fs_start_rename},
    {"std.fs.start_copy", fs_start_copy},
    {"std.fs.start_hard_link", fs_start_hard_link},
    {"std.fs.start_symlink", fs_start_symlink},
    {"std.fs.start_read_link", fs_start_read_link},
    {"std.fs.start_real_path", fs_start_real_path},
    {"std.fs.start_set_mode", fs_start_set_mode},
    {"std.fs.start_set_modified", fs_start_set_modified},
    {"std.fs.random_name", fs_random_name},
    {"std.process.start_can_run", fs_start_can_run},
    {0},
};
