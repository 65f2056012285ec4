/* Writing a batch to the disk. Lang decides each step, and one job takes them all, so that neither the data
 * passes through the heap nor a small file costs a change of thread.
 *
 * No step that makes something replaces or follows what is already there. */
#include "platform/archive/conduit.h"
#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/port.h"

/* As archive-unpack.src numbers them. */
typedef enum {
    UNPACK_FOLDER,    /* path */
    UNPACK_CREATE,    /* path, mode */
    UNPACK_WRITE,     /* start and end in the batch */
    UNPACK_CLOSE,     /* path, time */
    UNPACK_LINK,      /* path, target, whether that is a folder */
    UNPACK_HARD_LINK, /* path, target */
    UNPACK_REMOVE,    /* path */
    UNPACK_FINISH,    /* a folder's path, mode, time */
} UnpackAction;

/* In Conduit.steps, unaligned, each followed by its path and its target. */
typedef struct {
    UnpackAction action;
    int64_t numbers[2];
    double time;
} UnpackStep;

/* add_step(conduit: int, action: int, path: string, target: string, a: int, b: int, time: float) */
static void unpack_add_step(Vm *vm, Slot *slots)
{
    Text *steps = &conduit_of(slots[0])->steps;
    UnpackStep step = {(UnpackAction)slots[1].i, {slots[4].i, slots[5].i}, slots[6].f};
    text_append(steps, &step, sizeof step);
    for (int i = 2; i <= 3; i++) {
        size_t size = strlen(native_str(slots[i].string).bytes) + 1;
        text_append(steps, native_str(slots[i].string).bytes, size);
        native_charge_bytes(vm, size);
    }
}

/* A time that the file system cannot hold is no reason to go without the file. */
static void unpack_set_time(const char *path, double time)
{
    if (time > -1e11 && time < 1e11)
        port_set_modified(path, time);
}

/* The umask is in the mode that the folder has, so bits are only taken away. Not every file system has any.
 */
static void unpack_finish(const char *path, uint64_t wanted, double time)
{
    uv_stat_t info;
    uv_fs_t request;
    unpack_set_time(path, time);
    if (port_stat(path, false, &info, NULL) == 0 && (info.st_mode & 0777 & ~wanted))
        descriptor_result(&request,
                          uv_fs_chmod(NULL, &request, path, (int)(info.st_mode & (wanted | 07000)), NULL));
}

static int unpack_take_step(Conduit *conduit, const UnpackStep *step, const char *path, const char *target)
{
    uv_fs_t request;
    uv_stat_t info;
    int code = 0;
    switch (step->action) {
    case UNPACK_FOLDER:
        return descriptor_result(&request, uv_fs_mkdir(NULL, &request, path, 0777, NULL));
    case UNPACK_CREATE:
        code = port_open(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, (int)step->numbers[0]);
        if (code < 0) /* Windows refuses a folder for another reason. */
            return port_stat(path, false, &info, NULL) == 0 ? UV_EEXIST : code;
        conduit->file = code;
        return 0;
    case UNPACK_WRITE:
        return descriptor_write(conduit->file, str_slice(text_str(&conduit->batch), (size_t)step->numbers[0],
                                                         (size_t)step->numbers[1]));
    case UNPACK_CLOSE:
        code = descriptor_close(conduit->file);
        conduit->file = -1;
        unpack_set_time(path, step->time);
        return code;
    case UNPACK_LINK:
        return descriptor_result(&request, uv_fs_symlink(NULL, &request, target, path,
                                                         step->numbers[0] ? UV_FS_SYMLINK_DIR : 0, NULL));
    case UNPACK_HARD_LINK:
        return file_hard_link(target, path);
    case UNPACK_REMOVE:
        return file_remove(path);
    case UNPACK_FINISH:
        unpack_finish(path, (uint64_t)step->numbers[0], step->time);
        break;
    }
    return 0;
}

static int64_t unpack_take_steps(Job *job)
{
    Conduit *conduit = job->subject;
    if (conduit->steps.failed)
        return UV_ENOMEM;
    const Text *steps = &conduit->steps;
    int64_t count = 0;
    for (size_t at = 0; at < steps->size; count++) {
        UnpackStep step;
        memcpy(&step, steps->bytes + at, sizeof step);
        const char *path = steps->bytes + at + sizeof step, *target = path + strlen(path) + 1;
        at = (size_t)(target - steps->bytes) + strlen(target) + 1;
        int code = unpack_take_step(conduit, &step, path, target);
        if (code) {
            text_format(&job->request.reply, "%d", code);
            break;
        }
    }
    return count;
}

static int64_t unpack_after_steps(Job *job, int64_t result)
{
    Conduit *conduit = job->subject;
    text_clear(&conduit->steps);
    conduit_release(conduit);
    return result;
}

/* start_steps(conduit: int): the result is how many were taken, and the reply the code of one that failed */
static void unpack_start_steps(Vm *vm, Slot *slots)
{
    Conduit *conduit = conduit_of(slots[0]);
    Job *job = job_new(vm, slots, unpack_take_steps, 0, 0);
    if (job) {
        conduit->shares++;
        job->subject = conduit;
        job->after = unpack_after_steps;
    }
    job_start(job);
}

const Native unpack_natives[] = {
    {"std.archive.add_step", unpack_add_step},
    {"std.archive.start_steps", unpack_start_steps},
    {0},
};
