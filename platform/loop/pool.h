/* A few threads that run one VM's jobs in turn.
 *
 * libuv has such a pool, but ends the process if it cannot start all of its threads, and shares them between
 * all loops. This one starts a thread only when the others are busy, and makes do with those that it gets. */
#ifndef PLATFORM_LOOP_POOL_H
#define PLATFORM_LOOP_POOL_H

#include "platform/loop/job.h"

/* Queues a job on `*pool`, which is made if it is NULL. A thread will set its outcome, and then the loop will
 * call job_end. Fails only if the pool has no thread and can get none. */
int pool_add(Pool **pool, uv_loop_t *loop, Job *job);
/* Takes back a job that no thread has begun. False if one has. */
bool pool_withdraw(Pool *pool, Job *job);
/* Ends the threads of a pool that has no jobs, and frees it in the loop's next turn. Does nothing to NULL. */
void pool_close(Pool *pool);

#endif
