/* The hand-over between Lang and a conduit's thread. */
#include "platform/archive/conduit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/descriptor.h"

/* Lang is woken for a batch of BATCH_WORTHWHILE bytes, and the thread waits once it has made BATCH_FULL. */
enum { INPUT_FULL = 256 << 10, BATCH_WORTHWHILE = 256 << 10, BATCH_FULL = 512 << 10 };
/* An entry counts as so many times its note's size, since Lang has far more to do for it than for data. */
enum { NOTE_WEIGHT = 8 };

/* As archive-conduit.src numbers them. */
typedef enum { CONDUIT_BUSY, CONDUIT_HUNGRY, CONDUIT_READY, CONDUIT_FINISHED } ConduitState;

/* The request that stands for a conduit, or one that waits for it. */
typedef struct {
    Request request;
    Conduit *conduit;
} ConduitRequest;

/* These three need the mutex. */

static size_t conduit_output_size(const Conduit *conduit)
{
    return conduit->data.size + conduit->notes.size * NOTE_WEIGHT;
}

/* An eager feeder keeps ahead of the thread. Any other is asked only for input that the thread cannot do
 * without, so that it never waits for its source while there is output to be had. */
static ConduitState conduit_state(const Conduit *conduit)
{
    size_t output = conduit_output_size(conduit);
    if (conduit->finished)
        return output ? CONDUIT_READY : CONDUIT_FINISHED;
    if (conduit->eager && !conduit->input_ended && conduit->input.size < INPUT_FULL)
        return CONDUIT_HUNGRY;
    if (conduit->starved)
        return output ? CONDUIT_READY : CONDUIT_HUNGRY;
    return output >= BATCH_WORTHWHILE ? CONDUIT_READY : CONDUIT_BUSY;
}

static void conduit_tell(Conduit *conduit)
{
    if (conduit->listening && conduit_state(conduit) != CONDUIT_BUSY) {
        conduit->listening = false;
        uv_async_send(conduit->own.signal);
    }
}

/* Leaves `from` empty, with the memory that `to` had. */
static void conduit_move(Text *from, Text *to)
{
    Text spare = *to;
    *to = *from;
    *from = spare;
    text_clear(from);
}

bool conduit_fail(Conduit *conduit, int code)
{
    if (!conduit->outcome)
        conduit->outcome = code;
    return false;
}

bool conduit_refuse(Conduit *conduit, const char *reason)
{
    if (!conduit->outcome && reason)
        text_add(&conduit->reason, str_from(reason));
    return conduit_fail(conduit, CONDUIT_INVALID);
}

void conduit_reach(Conduit *conduit, const char *name)
{
    text_clear(&conduit->entry);
    text_add(&conduit->entry, str_from(name));
}

/* Gives whether the work should go on. */
static bool conduit_unlock(Conduit *conduit)
{
    if (conduit->stopped)
        conduit_fail(conduit, UV_ECANCELED);
    if (conduit->piece.failed || conduit->data.failed || conduit->notes.failed) {
        conduit_fail(conduit, UV_ENOMEM);
        text_clear(&conduit->data);
        text_clear(&conduit->notes);
    }
    conduit_tell(conduit);
    uv_mutex_unlock(&conduit->own.mutex);
    return !conduit->outcome;
}

bool conduit_is_wanted(Conduit *conduit)
{
    uv_mutex_lock(&conduit->own.mutex);
    return conduit_unlock(conduit);
}

bool conduit_pull(Conduit *conduit, Str *piece)
{
    uv_mutex_lock(&conduit->own.mutex);
    while (!conduit->input.size && !conduit->input.failed && !conduit->input_ended && !conduit->stopped) {
        conduit->starved = true;
        conduit_tell(conduit);
        uv_cond_wait(&conduit->own.changed, &conduit->own.mutex);
    }
    conduit_move(&conduit->input, &conduit->piece);
    *piece = text_str(&conduit->piece);
    return conduit_unlock(conduit);
}

static void conduit_lock_with_room(Conduit *conduit)
{
    uv_mutex_lock(&conduit->own.mutex);
    while (conduit_output_size(conduit) >= BATCH_FULL && !conduit->stopped)
        uv_cond_wait(&conduit->own.changed, &conduit->own.mutex);
}

bool conduit_push(Conduit *conduit, Str bytes)
{
    for (size_t start = 0, end; start < bytes.size; start = end) {
        end = bytes.size - start > CONDUIT_PIECE ? start + CONDUIT_PIECE : bytes.size;
        conduit_lock_with_room(conduit);
        text_add(&conduit->data, str_slice(bytes, start, end));
        if (!conduit_unlock(conduit))
            return false;
    }
    return true;
}

/* A NUL follows each field: the kind, the place in the data, and but for an end the rest of the note. */
bool conduit_note(Conduit *conduit, const EntryNote *note)
{
    conduit_lock_with_room(conduit);
    text_format(&conduit->notes, "%d%c%zu%c", (int)note->kind, 0, conduit->data.size, 0);
    if (note->kind != NOTE_END)
        text_format(&conduit->notes, "%s%c%s%c%d%c%" PRId64 "%c%" PRId64 "%c%ld%c", note->name, 0,
                    note->target, 0, note->mode, 0, note->size, 0, note->seconds, 0, note->nanoseconds, 0);
    return conduit_unlock(conduit);
}

static void conduit_run(void *argument)
{
    Conduit *conduit = argument;
    conduit->work(conduit);
    uv_mutex_lock(&conduit->own.mutex);
    conduit->finished = true;
    conduit_unlock(conduit);
}

/* The signal may be one for an earlier wait, so Lang has to ask again. */
static void conduit_on_signal(uv_async_t *signal)
{
    request_wake(&((Conduit *)signal->data)->waiting, CONDUIT_BUSY);
}

void conduit_release(Conduit *conduit)
{
    if (--conduit->shares)
        return;
    if (conduit->file >= 0)
        descriptor_close(conduit->file);
    Text *texts[] = {&conduit->text,  &conduit->reason, &conduit->entry, &conduit->piece, &conduit->batch,
                     &conduit->steps, &conduit->input,  &conduit->data,  &conduit->notes};
    for (size_t i = 0; i < sizeof texts / sizeof(Text *); i++)
        text_free(texts[i]);
    free(conduit);
}

/* The thread notices within a piece, so waiting for it here holds up no one for long. */
static void conduit_stop(Request *request)
{
    Conduit *conduit = ((ConduitRequest *)request)->conduit;
    uv_mutex_lock(&conduit->own.mutex);
    conduit->stopped = true;
    uv_mutex_unlock(&conduit->own.mutex);
    uv_cond_signal(&conduit->own.changed);
    uv_thread_join(&conduit->own.thread);
    uv_cond_destroy(&conduit->own.changed);
    uv_mutex_destroy(&conduit->own.mutex);
    request_free_handle(conduit->own.signal);
    request_wake(&conduit->waiting, CONDUIT_BUSY);
    conduit_release(conduit);
    request_complete(request, UV_ECANCELED);
}

static int conduit_start(Conduit *conduit, Platform *platform)
{
    uv_loop_t *loop;
    int code = conduit->text.failed ? UV_ENOMEM : request_loop(platform, &loop);
    return code ? code : companion_start(&conduit->own, loop, conduit_run, conduit_on_signal, conduit);
}

void conduit_open(Vm *vm, Slot *slots, ConduitWork *work)
{
    Str text = native_str(slots[0].string);
    ConduitRequest *owner = request_new(vm, slots, sizeof *owner);
    if (!owner)
        return;
    Conduit *conduit = owner->conduit = malloc(sizeof *conduit);
    int code = UV_ENOMEM;
    if (conduit) {
        *conduit = (Conduit){.codec = (Codec)slots[1].i,
                             .numbers = {slots[2], slots[3]},
                             .file = -1,
                             .shares = 1,
                             .work = work};
        text_add(&conduit->text, text);
        native_charge_bytes(vm, text.size);
        if ((code = conduit_start(conduit, platform_of(vm))) == 0) {
            owner->request.cancel = conduit_stop;
            return;
        }
        conduit_release(conduit);
    }
    request_complete(&owner->request, code);
    request_discard(&owner->request);
    slots[0].i = code;
}

Conduit *conduit_of(Slot slot)
{
    return ((ConduitRequest *)platform_pointer(slot))->conduit;
}

static void conduit_cancel_wait(Request *request)
{
    request_wake(&((ConduitRequest *)request)->conduit->waiting, UV_ECANCELED);
}

/* start_wait(conduit: int, eager: bool): the result is a ConduitState */
static void conduit_start_wait(Vm *vm, Slot *slots)
{
    Conduit *conduit = conduit_of(slots[0]);
    ConduitRequest *wait = request_new(vm, slots, sizeof *wait);
    if (!wait)
        return;
    request_wake(&conduit->waiting, CONDUIT_BUSY);
    wait->conduit = conduit;
    wait->request.cancel = conduit_cancel_wait;
    conduit->waiting = &wait->request;
    uv_mutex_lock(&conduit->own.mutex);
    conduit->eager = slots[1].i;
    ConduitState state = conduit_state(conduit);
    conduit->listening = state == CONDUIT_BUSY;
    uv_mutex_unlock(&conduit->own.mutex);
    if (state != CONDUIT_BUSY)
        request_wake(&conduit->waiting, state);
}

/* feed(conduit: int, piece: string, last: bool) */
static void conduit_feed(Vm *vm, Slot *slots)
{
    Conduit *conduit = conduit_of(slots[0]);
    Str piece = native_str(slots[1].string);
    native_charge_bytes(vm, piece.size);
    uv_mutex_lock(&conduit->own.mutex);
    text_add(&conduit->input, piece);
    conduit->input_ended = slots[2].i;
    bool starved = conduit->starved;
    conduit->starved = false;
    uv_mutex_unlock(&conduit->own.mutex);
    if (starved)
        uv_cond_signal(&conduit->own.changed);
}

/* take_batch(conduit: int) -> (int, string): the size of its data, and its notes */
static void conduit_take_batch(Vm *vm, Slot *slots)
{
    Conduit *conduit = conduit_of(slots[0]);
    uv_mutex_lock(&conduit->own.mutex);
    conduit_move(&conduit->data, &conduit->batch);
    slots[0].u = conduit->batch.size;
    slots[1].string = native_copy_string(vm, text_str(&conduit->notes));
    text_clear(&conduit->notes);
    uv_mutex_unlock(&conduit->own.mutex);
    uv_cond_signal(&conduit->own.changed);
}

/* batch_data(conduit: int, start: int, end: int) -> string */
static void conduit_batch_data(Vm *vm, Slot *slots)
{
    Str batch = text_str(&conduit_of(slots[0])->batch);
    slots[0].string = native_copy_string(vm, str_slice(batch, (size_t)slots[1].u, (size_t)slots[2].u));
}

/* outcome(conduit: int) -> (int, string): of one that has finished, with its entry, a NUL and the reason */
static void conduit_outcome(Vm *vm, Slot *slots)
{
    Conduit *conduit = conduit_of(slots[0]);
    Text words = {0};
    text_format(&words, "%s%c%s", text_str(&conduit->entry).bytes, 0, text_str(&conduit->reason).bytes);
    slots[0].i = conduit->outcome;
    slots[1].string = native_copy_string(vm, text_str(&words));
    text_free(&words);
}

const Native conduit_natives[] = {
    {"std.archive.start_wait", conduit_start_wait}, {"std.archive.feed", conduit_feed},
    {"std.archive.take_batch", conduit_take_batch}, {"std.archive.batch_data", conduit_batch_data},
    {"std.archive.outcome", conduit_outcome},       {0},
};
