/* The platform layer's state for one VM, and what its primitives share.
 *
 * Its memory comes from the C library, like libuv's, because a thread may free some after the VM is gone. A
 * primitive that can fail gives a negative code for file_error. Lang holds C's pointers as private ints. */
#ifndef PLATFORM_STATE_H
#define PLATFORM_STATE_H

#include <uv.h>

#include "platform/platform.h"

typedef struct Ear Ear;
typedef struct Outlet Outlet;
typedef struct Peer Peer;
typedef struct Platform Platform;
typedef struct Pool Pool;
typedef struct Request Request;

/* A member of a circular list, whose head is one too. */
typedef struct Ring {
    struct Ring *previous, *next;
} Ring;

/* What `print` has yet to write; see output.c. */
typedef struct {
    char *bytes;
    size_t size;
    bool terminal;
    int error;           /* from a write that no one could be told of */
    size_t shared;       /* how much of it waits in C's `stdout`, in front of `bytes` */
    int stderr_error;    /* from a write to standard error that was left to a thread */
    bool unread;         /* standard output has no reader, and `interruptible` has been told */
    Outlet *blocked[2];  /* standard output and standard error, while they are */
    size_t unchecked;    /* how much has been printed since a writer last had the chance to be cancelled */
    Slot waiter;         /* the scheduler's function for a task that has to wait for an outlet */
    struct Baton *baton; /* once the program has workers */
    bool by_lines;       /* as on a terminal: in a worker, which may be ended at any moment */
} Output;

enum { BROKEN_PIPE_STATUS = 141 }; /* what a shell reports for SIGPIPE */

/* What std.term has to undo; see term.c. */
typedef struct {
    bool has_footer, asking, hiding;
} TermUse;

struct Platform {
    Output output;
    TermUse term;
    Text unwritten; /* says which write has failed, until the call that made it has been told */
    bool exited;
    int exit_status;
    bool streams_reserved;
    Text answer; /* holds what the system says until it is copied to the heap */

    bool has_tasks;   /* until it has, a call that blocks holds up no one */
    bool has_watches; /* or work that is cancelled: a call that may block for long holds those up */
    bool tethered;    /* a command must be able to wake it: see loop/tether.h */
    bool ending;
    _Atomic(Ear *) guard;          /* while `interruptible` is under way; workers ask whether it is */
    uv_loop_t *loop;               /* NULL until it is needed */
    char *read_buffer;             /* that all of the loop's reads pass through */
    Pool *file_pool, *remote_pool; /* NULL until they are needed */
    int lone_lookups;              /* how many names are being looked up on threads of their own */
    size_t awaited;                /* the number of requests whose waiters have yet to be told */
    Ring done;                     /* those of them that are done */
    Ring requests, streams;
    Peer *peer; /* NULL until it uses workers */

    const char *program; /* the path that it was run by, or NULL for the executable */
    size_t argument_count;
    const char *arguments[];
};

static inline Platform *platform_of(Vm *vm)
{
    return *native_context(vm, CONTEXT_PLATFORM);
}

/* Whether a call that may block for long would hold up something else. */
static inline bool platform_is_busy(const Platform *platform)
{
    return platform->has_tasks || platform->has_watches || platform->tethered ||
           platform->output.blocked[0] || platform->output.blocked[1];
}

/* Keeps a failure to write for platform_flush to tell, unless an earlier one is kept. */
void platform_keep_failure(Platform *platform, const char *name, int code);
/* Ends the run once the primitive returns. */
void platform_exit(Vm *vm, int status);
/* Call it before making a descriptor. */
void platform_reserve_streams(Platform *platform);

/* Whether a string can be given to the system, which would take a NUL for its end. */
static inline bool platform_is_c_string(const String *string)
{
    return strlen(native_str(string).bytes) == (size_t)string->size;
}

static inline int64_t platform_number(const void *pointer)
{
    return (int64_t)(uintptr_t)pointer;
}

static inline void *platform_pointer(Slot slot)
{
    return (void *)(uintptr_t)slot.i;
}

static inline void ring_init(Ring *head)
{
    head->previous = head->next = head;
}

static inline void ring_add(Ring *head, Ring *member)
{
    *member = (Ring){head->previous, head};
    member->previous->next = head->previous = member;
}

static inline void ring_remove(Ring *member)
{
    member->previous->next = member->next;
    member->next->previous = member->previous;
}

extern const Native clock_natives[], fs_natives[], gzip_natives[], net_natives[], os_natives[],
    output_natives[], process_natives[], request_natives[], signal_natives[], stream_natives[];

/* Tells `interruptible` that standard output has no reader. False if that is not under way. */
bool signal_note_broken_pipe(Platform *platform);

/* Keeps the result of a write to a standard stream, for the next to ask. */
void output_note_failure(Platform *platform, uv_file file, int code);
/* Passes on what `print` has buffered, before the program waits. It blocks only if no one else is held up. */
void output_offer(Platform *platform);
/* The same, and then waits about that long for it to be written. */
void output_drain_within(Platform *platform, uint64_t milliseconds);
/* Writes it all, however long that takes. */
void output_drain(Platform *platform);
/* The same, but gives and forgets the failure. */
int output_flush(Platform *platform);
/* In place of output_drain before a C function: moves it to C's `stdout`, which keeps it in order with what
 * the function prints there, mostly without a write. */
void output_share(Platform *platform);

#endif
