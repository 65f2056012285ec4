/* Jobs: requests whose work is a blocking call. It is made at once if that holds up no task and no timeout,
 * and otherwise on another thread. Without a thread to be had, only one that may never end fails. */
#ifndef PLATFORM_LOOP_JOB_H
#define PLATFORM_LOOP_JOB_H

#include "platform/loop/companion.h"
#include "platform/loop/request.h"

#define JOB_FOR_EVER UINT64_MAX

typedef struct Job Job;

/* Gives the request's result. It may run on any thread, so it uses nothing but the job. */
typedef int64_t JobWork(Job *job);

struct Job {
    Request request;
    JobWork *work;
    /* If set, runs on the VM's thread afterwards, even if the work never did, and gives the final result. */
    int64_t (*after)(Job *job, int64_t result);
    void *subject; /* for `after` */
    /* The work may wait for ever, as for a terminal or a lock. It then gets a thread of its own, which can be
     * abandoned: a pool has only a few, and waits for them when the VM ends. */
    bool endless;
    /* Cancelling breaks into endless work, which makes only calls that signals_interrupt can end. Other
     * endless work, and any that does not answer, is left to run. */
    bool interruptible;
    bool remote;  /* it asks the network, and so has a pool apart, where it holds up no file */
    bool opens;   /* the first path, which makes the work endless if that is a pipe or device */
    uv_file file; /* what the work has open, or -1; if the job is abandoned, its thread closes this */
    const char *paths[2];
    Slot numbers[2];

    /* The rest is job.c's and pool.c's. */
    int64_t outcome;
    Ring line; /* in one of its pool's */
    bool queued;
    Companion own; /* if it has a thread of its own; the mutex guards the next two */
    bool finished, abandoned;
};

/* Makes a job from a primitive's first arguments: `paths` strings and then `numbers` other values. Otherwise
 * it is as request_new. */
Job *job_new(Vm *vm, Slot *slots, JobWork *work, int paths, int numbers);
/* Does nothing to NULL. */
void job_start(Job *job);
/* Starts it on another thread, or fails and leaves it as it was. */
int job_start_elsewhere(Job *job);
/* Blocks for about that long at most, for a job that has a thread of its own. If that has finished, ends the
 * job and gives true. */
bool job_await(Job *job, uint64_t milliseconds);
/* Leaves an endless job that has not finished to its thread, which will free it without running `after`.
 * False for any other job. */
bool job_abandon(Job *job);

/* For pool.c. */

void job_end(Job *job, int64_t result);

#endif
