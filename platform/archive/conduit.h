/* Conduits: threads that run libarchive, each with a bounded hand-over in both directions.
 *
 * libarchive pulls its input by callback, and a primitive never calls Lang. So the library runs on a thread,
 * which blocks until Lang has fed it or has taken what it made. What it makes is `data`, and `notes` on where
 * entries start and end in that. Lang takes the two together, as a batch. */
#ifndef PLATFORM_ARCHIVE_CONDUIT_H
#define PLATFORM_ARCHIVE_CONDUIT_H

#include "platform/archive/libarchive.h"
#include "platform/loop/job.h"

enum { CONDUIT_PIECE = 128 << 10 };

/* archive-conduit.src has the same numbers for these two. */
typedef enum { CODEC_NONE, CODEC_GZIP, CODEC_XZ, CODEC_ZSTD, CODEC_BZIP2, CODEC_ZIP } Codec;
typedef enum { NOTE_FILE, NOTE_FOLDER, NOTE_LINK, NOTE_HARD_LINK, NOTE_OTHER, NOTE_END } NoteKind;
/* An outcome beside 0 and the codes for file_error. */
enum { CONDUIT_INVALID = 1 };

typedef struct {
    NoteKind kind;
    const char *name, *target;
    int mode;
    int64_t size, seconds;
    long nanoseconds;
} EntryNote;

typedef struct Conduit Conduit;
typedef void ConduitWork(Conduit *conduit);

struct Conduit {
    /* The arguments of the work. */
    Codec codec;
    Text text;
    Slot numbers[2];

    /* The thread's, until it has finished. */
    int outcome;
    Text reason; /* for CONDUIT_INVALID */
    Text entry;  /* the one that it has reached */
    Text piece;  /* of input */

    /* The VM's thread's, or that of the job which has a share. */
    Text batch;   /* the data that Lang took last */
    Text steps;   /* see unpack.c */
    uv_file file; /* that is being unpacked, or -1 */
    int shares;

    /* The rest is conduit.c's. */
    ConduitWork *work;
    Request *waiting;
    Companion own; /* its mutex guards all that follows */
    Text input, data, notes;
    bool input_ended, starved, finished, stopped;
    bool listening, eager; /* of `waiting` */
};

/* For the VM's thread. */

/* The body of a primitive (text: string, codec: int, a, b) -> int. That gives a negative code, or a request
 * that is never done, and that ends the conduit when it is discarded. */
void conduit_open(Vm *vm, Slot *slots, ConduitWork *work);
Conduit *conduit_of(Slot slot);
/* Gives up a share, and frees the conduit with the last. */
void conduit_release(Conduit *conduit);

/* For the work. Those that give false have set the outcome, which they do too once Lang has lost interest. */

/* The next piece of input, which lasts until the next call, and is empty at the end. */
bool conduit_pull(Conduit *conduit, Str *piece);
bool conduit_push(Conduit *conduit, Str bytes);
bool conduit_note(Conduit *conduit, const EntryNote *note);
bool conduit_is_wanted(Conduit *conduit);
/* These two give false. Only the first failure is kept, since any other follows from it. */
bool conduit_fail(Conduit *conduit, int code);
bool conduit_refuse(Conduit *conduit, const char *reason);
/* Makes `name` the entry that a failure will be put down to. */
void conduit_reach(Conduit *conduit, const char *name);

extern const Native conduit_natives[], decode_natives[], encode_natives[], unpack_natives[];

#endif
