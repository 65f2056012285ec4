/* Workers, as the rest of the platform layer sees them. Platform.peer is NULL until a VM first uses one, or
 * a channel between them. */
#ifndef PLATFORM_WORKER_WORKER_H
#define PLATFORM_WORKER_WORKER_H

#include "host/extend.h"
#include "platform/state.h"

/* Before the loop blocks for `expected` requests. */
void peer_rest(Peer *peer, size_t expected);
/* After each turn of the loop. False if no thread can wake this one, which must then throw a deadlock. */
bool peer_resume(Peer *peer, bool rested);
/* For a worker whose output has lost its reader. True if the program is in `interruptible`, and will be told.
 */
bool peer_pass_up_broken_pipe(Peer *peer);
/* Says whether its VM is in `interruptible`. */
void peer_set_guarded(Peer *peer, bool guarded);
/* After a signal, once its `interruptible` has cleaned up: gives those of the workers the time to. False, at
 * once, for a worker that is to leave ending the process to the program's own `interruptible`. */
bool peer_outlast_guards(Peer *peer);
/* Before the process exits: stops the VM's workers, which flush their files. It waits only briefly. */
void peer_stop_workers(Peer *peer);
/* Stops the VM's workers and waits for their threads, then lets go of all that it shares. Before the loop
 * ends. */
void peer_leave(Peer *peer);

LangVm *peer_host(const Peer *peer);
/* Those of its own VM. */
HostStates *peer_states(const Peer *peer);
/* Whether it is a worker that is still running the program's initialisers again. */
bool peer_is_initialising(const Peer *peer);

extern const Native channel_natives[], thread_natives[];

#endif
