/* What the files of this folder share.
 *
 * The VM that a host made, and all the workers that descend from it, are a family. Each has a Peer, which
 * only its own thread touches but for the fields that say otherwise.
 *
 * Locks are taken in this order: a channel's `sending`, its `receiving`, the program's, the family's. */
#ifndef PLATFORM_WORKER_STATE_H
#define PLATFORM_WORKER_STATE_H

#include <stdatomic.h>

#include "host/extend.h"
#include "platform/loop/request.h"
#include "platform/worker/baton.h"
#include "platform/worker/worker.h"
#include "vm/message/message.h"

typedef struct Channel Channel;
typedef struct Thread Thread;

typedef struct {
    LangVm *host;
    Program *program;
    Peer *first; /* the host's VM */
    uv_pid_t process;
    bool has_spare_cpu;
    uv_mutex_t program_mutex;
    Baton *baton;
    atomic_int guarded; /* the workers that are in `interruptible` */

    uv_mutex_t mutex; /* guards the rest, and all lines of waiters */
    uv_cond_t ended;  /* a thread has */
    Ring channels;
    size_t busy; /* the threads that may yet wake another; with none, all are deadlocked */
} Family;

struct Peer {
    Family *family;
    Vm *vm;
    Thread *thread; /* NULL for the first */
    Courier *courier;
    Ring holds;    /* on channels, one for each record in the heap that names one */
    Ring children; /* the Threads that it has started and not reaped */
    size_t waits;  /* its Waiters that are not idle */
    unsigned spins_to_skip, spin_doubt;
    bool guarded; /* it counts in Family.guarded */

    /* Under Family.mutex. */
    uv_async_t *bell; /* NULL until it first waits */
    Ring woken;       /* Waiters that the bell is to complete */
    bool resting;     /* it waits only for other threads, and does not count as busy */
    bool deadlocked;
    bool unread; /* in the first: a worker's output has lost its reader */
};

/* ---- peer.c ---- */

/* Makes one, and the family, on first use. NULL when out of memory, which the VM has then been told. */
Peer *peer_of(Vm *vm);
/* For a worker's VM. NULL when out of memory. */
Peer *peer_join(Family *family, Vm *vm, Thread *thread);
/* Starts the loop and the bell, unless they have been. */
int peer_listen(Peer *peer);
/* These two need Family.mutex. */
void peer_ring(Peer *peer);
void peer_count_out(Family *family);

/* ---- channel.c ---- */

/* What a task may wait for. std.worker has the same numbers. */
typedef enum { AWAIT_MESSAGE, AWAIT_ROOM, AWAIT_TAKER, AWAIT_COUNT } ChannelEvent;

enum { LETTER_WORDS = 15, CACHE_LINE = 128 };

/* A message at rest. It holds each channel that it names. A small one needs no allocation. */
typedef struct {
    size_t size;
    union {
        Slot words[LETTER_WORDS];
        Slot *block;
    };
} Letter;

/* A ring of letters. Senders and receivers have a lock each, and read each other's count only when their last
 * sight of it holds them up. So a steady flow shares little but the letters. */
struct Channel {
    Ring ring; /* in Family.channels */
    Family *family;
    Channel *next_dead;
    Ring waiters[AWAIT_COUNT];
    atomic_bool awaited[AWAIT_COUNT]; /* whether there may be any */
    atomic_bool closed;
    bool sized;
    uint64_t capacity; /* which the first sender sets */
    Letter *letters;   /* this and `room` change under both locks */
    size_t room;       /* 0, or a power of two */
    char gap_before_senders[CACHE_LINE];

    uv_mutex_t sending;
    size_t seen_received;
    atomic_size_t sent;
    char gap_before_receivers[CACHE_LINE];

    uv_mutex_t receiving;
    size_t seen_sent;
    atomic_size_t received;
    char gap_before_counts[CACHE_LINE];

    atomic_size_t holders, claims;
};

/* That a std.worker.Line names. */
static inline Channel *channel_of(Slot line)
{
    return platform_pointer(native_fields(line.object)[0]);
}

static inline void channel_hold(Channel *channel)
{
    atomic_fetch_add_explicit(&channel->holders, 1, memory_order_relaxed);
}

/* Not under Family.mutex. */
void channel_release(Channel *channel);
/* Whoever holds it; for when the family ends. */
void channel_free(Channel *channel);
void channel_close(Channel *channel);
/* Whether a wait would be over. A `ticket` is what `put` gave. It takes no lock. */
bool channel_has(Channel *channel, ChannelEvent event, size_t ticket);

/* ---- letter.c ---- */

extern const CourierHost letter_courier;

/* MESSAGE_OUT_OF_MEMORY has been told to the VM. */
MessageStatus letter_write(Peer *peer, Object *root, Letter *letter);
void letter_discard(Letter *letter);
/* Makes a record hold the channel that it names, until it is collected. False when out of memory. */
bool letter_hold(Vm *vm, Object *line);
void letter_release_holds(Peer *peer);

static inline Message letter_message(const Letter *letter)
{
    return (Message){letter->size > LETTER_WORDS ? letter->block : letter->words, letter->size};
}

/* ---- waiter.c ---- */

/* Wakes the first who waits for the event, or with `all` everyone. */
void waiter_wake(Channel *channel, ChannelEvent event, bool all);
/* For a thread that has ended in the midst of its work, and may have been woken in another's place. */
void waiter_wake_family(Family *family);
/* Completes those that have been woken. */
void waiter_on_bell(uv_async_t *bell);
void waiter_cancel_all(Peer *peer);
/* Lets a moment pass, without a system call. */
void waiter_pause(void);
NativeFunction waiter_spin, waiter_start, waiter_pass_on;

/* ---- thread.c ---- */

void thread_end_children(Peer *peer);
bool thread_is_stopping(Thread *thread);

#endif
