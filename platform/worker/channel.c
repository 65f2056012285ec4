/* Channels between threads: the operations that never wait. std.worker tries one, and waits if it must.
 *
 * A channel without capacity has room for one letter. Its sender waits until that is taken, or takes it back.
 */
#include <stdlib.h>

#include "platform/worker/state.h"

/* std.worker has the same numbers. */
typedef enum { PUT_DONE, PUT_FULL, PUT_CLOSED, PUT_REFUSED } PutStatus;

static Letter *channel_letter(const Channel *channel, size_t number)
{
    return &channel->letters[number & (channel->room - 1)];
}

/* The counts may wrap. */
static bool channel_has_room(const Channel *channel, size_t sent, size_t received)
{
    return sent - received < channel->capacity || sent == received;
}

bool channel_has(Channel *channel, ChannelEvent event, size_t ticket)
{
    if (atomic_load(&channel->closed))
        return true;
    size_t received = atomic_load(&channel->received);
    if (event == AWAIT_TAKER)
        return received != ticket;
    size_t sent = atomic_load(&channel->sent);
    return event == AWAIT_ROOM ? channel_has_room(channel, sent, received) : sent != received;
}

/* A waiter sets `awaited` and then reads the counts, and this follows a change to one. So one sees the other.
 */
static void channel_tell(Channel *channel, ChannelEvent event)
{
    if (atomic_load(&channel->awaited[event]))
        waiter_wake(channel, event, event == AWAIT_TAKER);
}

/* has(line: Line, event: int, ticket: int) -> bool */
static void channel_has_native(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = channel_has(channel_of(slots[0]), (ChannelEvent)slots[1].i, (size_t)slots[2].u);
}

/* ---- Life ---- */

/* open(line: Line) */
static void channel_open(Vm *vm, Slot *slots)
{
    Peer *peer = peer_of(vm);
    Channel *channel = peer ? calloc(1, sizeof *channel) : NULL;
    if (!channel || uv_mutex_init(&channel->sending) != 0)
        goto no_sending;
    if (uv_mutex_init(&channel->receiving) != 0)
        goto no_receiving;
    for (size_t i = 0; i < AWAIT_COUNT; i++)
        ring_init(&channel->waiters[i]);
    Family *family = channel->family = peer->family;
    uv_mutex_lock(&family->mutex);
    ring_add(&family->channels, &channel->ring);
    uv_mutex_unlock(&family->mutex);
    native_fields(slots[0].object)[0].i = platform_number(channel);
    if (!letter_hold(vm, slots[0].object))
        native_out_of_memory(vm);
    return;

no_receiving:
    uv_mutex_destroy(&channel->sending);
no_sending:
    free(channel);
    native_out_of_memory(vm);
}

void channel_free(Channel *channel)
{
    for (size_t i = atomic_load(&channel->received); i != atomic_load(&channel->sent); i++)
        if (channel_letter(channel, i)->size > LETTER_WORDS)
            free(channel_letter(channel, i)->block);
    uv_mutex_destroy(&channel->sending);
    uv_mutex_destroy(&channel->receiving);
    free(channel->letters);
    free(channel);
}

/* Gives the list of the dead, with this one in front if it has joined them. */
static Channel *channel_let_go(Channel *channel, Channel *dead)
{
    if (atomic_fetch_sub(&channel->holders, 1) > 1)
        return dead;
    channel->next_dead = dead;
    return channel;
}

/* Its letters may hold others, in a chain of any length. */
void channel_release(Channel *channel)
{
    for (Channel *dead = channel_let_go(channel, NULL); (channel = dead);) {
        dead = channel->next_dead;
        for (size_t i = atomic_load(&channel->received); i != atomic_load(&channel->sent); i++) {
            Message shared = message_shared(letter_message(channel_letter(channel, i)));
            for (size_t k = 0; k < shared.size; k++)
                dead = channel_let_go(platform_pointer(shared.words[k]), dead);
        }
        uv_mutex_lock(&channel->family->mutex);
        ring_remove(&channel->ring);
        uv_mutex_unlock(&channel->family->mutex);
        channel_free(channel);
    }
}

void channel_close(Channel *channel)
{
    uv_mutex_lock(&channel->sending);
    atomic_store(&channel->closed, true);
    uv_mutex_unlock(&channel->sending);
    for (ChannelEvent event = 0; event < AWAIT_COUNT; event++)
        if (atomic_load(&channel->awaited[event]))
            waiter_wake(channel, event, true);
}

/* What was printed before a message comes before what its receiver prints. */
static void channel_order_output(Platform *platform)
{
    if (!platform->output.by_lines && (platform->output.size || platform->output.shared))
        output_offer(platform);
}

/* shut(line: Line) */
static void channel_shut(Vm *vm, Slot *slots)
{
    channel_order_output(platform_of(vm));
    channel_close(channel_of(slots[0]));
}

/* ---- Sending ---- */

enum { CHANNEL_LOCK_TRIES = 64 };

/* Its holder is nearly always about to let go, and to sleep would cost both a system call. */
static void channel_lock(uv_mutex_t *mutex)
{
    for (int tries = 0; uv_mutex_trylock(mutex) != 0; tries++) {
        if (tries == CHANNEL_LOCK_TRIES) {
            uv_mutex_lock(mutex);
            return;
        }
        waiter_pause();
    }
}

static bool channel_grow(Channel *channel, size_t sent)
{
    size_t room = channel->room ? 2 * channel->room : 1;
    Letter *letters = room <= SIZE_MAX / sizeof(Letter) ? malloc(room * sizeof(Letter)) : NULL;
    if (!letters)
        return false;
    uv_mutex_lock(&channel->receiving);
    for (size_t i = atomic_load(&channel->received); i != sent; i++)
        letters[i & (room - 1)] = *channel_letter(channel, i);
    free(channel->letters);
    channel->letters = letters;
    channel->room = room;
    uv_mutex_unlock(&channel->receiving);
    return true;
}

/* Under `sending`. */
static PutStatus channel_add(Peer *peer, Channel *channel, Object *root, size_t sent)
{
    if (atomic_load_explicit(&channel->closed, memory_order_relaxed))
        return PUT_CLOSED;
    if (sent - channel->seen_received == channel->room ||
        !channel_has_room(channel, sent, channel->seen_received))
        channel->seen_received = atomic_load(&channel->received);
    if (!channel_has_room(channel, sent, channel->seen_received))
        return PUT_FULL;
    if (sent - channel->seen_received == channel->room && !channel_grow(channel, sent)) {
        native_out_of_memory(peer->vm);
        return PUT_REFUSED;
    }
    if (letter_write(peer, root, channel_letter(channel, sent)) != MESSAGE_PACKED)
        return PUT_REFUSED;
    atomic_store(&channel->sent, sent + 1);
    return PUT_DONE;
}

/* put<T>(line: Line, capacity: int, parcel: Parcel<T>) -> (int, int): a PutStatus and a ticket */
static void channel_put(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    Channel *channel = channel_of(slots[0]);
    channel_order_output(platform);
    channel_lock(&channel->sending);
    if (!channel->sized) {
        channel->sized = true;
        channel->capacity = slots[1].u;
    }
    size_t ticket = atomic_load_explicit(&channel->sent, memory_order_relaxed);
    PutStatus status = channel_add(platform->peer, channel, slots[2].object, ticket);
    uv_mutex_unlock(&channel->sending);
    /* A sender that fails may have been woken for the room that it leaves. */
    if (status == PUT_DONE || status == PUT_REFUSED)
        channel_tell(channel, status == PUT_DONE ? AWAIT_MESSAGE : AWAIT_ROOM);
    slots[0].i = status;
    slots[1].u = ticket;
}

/* refusal() -> (string, string): after PUT_REFUSED, the path and the type */
static void channel_refusal(Vm *vm, Slot *slots)
{
    Text path = {0}, name = {0};
    const Type *type = message_explain(platform_of(vm)->peer->courier, &path);
    Str module = type->module->unit.name;
    text_format(&name, "%.*s.", STR_ARG(str_slice(module, STR("std.").size, module.size)));
    type_describe(type, &name);
    if (path.failed || name.failed)
        native_out_of_memory(vm);
    slots[0].string = native_copy_string(vm, text_str(&path));
    slots[1].string = native_copy_string(vm, text_str(&name));
    text_free(&path);
    text_free(&name);
}

/* ---- Receiving ---- */

/* Under `receiving`: whether the letter of this number is there. */
static bool channel_has_letter(Channel *channel, size_t number)
{
    if (channel->seen_sent == number)
        channel->seen_sent = atomic_load(&channel->sent);
    return channel->seen_sent != number;
}

/* Takes it out, and lets go of `receiving`. */
static void channel_remove(Channel *channel, size_t number, Letter *letter)
{
    *letter = *channel_letter(channel, number);
    atomic_store(&channel->received, number + 1);
    uv_mutex_unlock(&channel->receiving);
    channel_tell(channel, AWAIT_TAKER);
    channel_tell(channel, AWAIT_ROOM);
}

/* take<T>(line: Line) -> (Parcel<T>?, bool): and, without one, whether none will come */
static void channel_take(Vm *vm, Slot *slots)
{
    Channel *channel = channel_of(slots[0]);
    channel_lock(&channel->receiving);
    bool closed = atomic_load(&channel->closed);
    size_t number = atomic_load_explicit(&channel->received, memory_order_relaxed);
    slots[0].object = NULL;
    slots[1].i = closed;
    if (!channel_has_letter(channel, number) || (closed && !channel->capacity)) {
        uv_mutex_unlock(&channel->receiving);
        return;
    }
    Letter letter;
    channel_remove(channel, number, &letter);
    slots[0].object = message_unpack(platform_of(vm)->peer->courier, letter_message(&letter));
    letter_discard(&letter);
}

/* retract(line: Line, ticket: int) -> bool: discards the oldest letter if it has this ticket */
static void channel_retract(Vm *vm, Slot *slots)
{
    (void)vm;
    Channel *channel = channel_of(slots[0]);
    size_t number = (size_t)slots[1].u;
    slots[0].i = false;
    if (atomic_load(&channel->received) != number)
        return;
    channel_lock(&channel->receiving);
    if (atomic_load(&channel->received) != number || !channel_has_letter(channel, number)) {
        uv_mutex_unlock(&channel->receiving);
        return;
    }
    Letter letter;
    channel_remove(channel, number, &letter);
    letter_discard(&letter);
    slots[0].i = true;
}

/* peek<T>(line: Line) -> Parcel<T>?: a copy of the oldest letter, which stays */
static void channel_peek(Vm *vm, Slot *slots)
{
    Channel *channel = channel_of(slots[0]);
    Courier *courier = platform_of(vm)->peer->courier;
    channel_lock(&channel->receiving);
    size_t number = atomic_load(&channel->received);
    slots[0].object = channel_has_letter(channel, number)
                          ? message_unpack(courier, letter_message(channel_letter(channel, number)))
                          : NULL;
    uv_mutex_unlock(&channel->receiving);
}

/* claim(line: Line) -> int: 0, then 1, and so on, whoever asks */
static void channel_claim(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].u = atomic_fetch_add_explicit(&channel_of(slots[0])->claims, 1, memory_order_relaxed);
}

const Native channel_natives[] = {
    {"std.worker.open", channel_open},
    {"std.worker.shut", channel_shut},
    {"std.worker.put", channel_put},
    {"std.worker.refusal", channel_refusal},
    {"std.worker.take", channel_take},
    {"std.worker.retract", channel_retract},
    {"std.worker.peek", channel_peek},
    {"std.worker.claim", channel_claim},
    {"std.worker.has", channel_has_native},
    {"std.worker.spin", waiter_spin},
    {"std.worker.start_wait", waiter_start},
    {"std.worker.pass_on", waiter_pass_on},
    {0},
};
