/* Waiting for a channel: briefly by spinning, and then as a request that another thread wakes. Waking takes a
 * waiter out of line, so a burst of messages costs one system call. A waiter may be woken for nothing. */
#include "platform/worker/state.h"

enum {
    SPIN_NANOSECONDS = 50000, /* longer than a sleeping thread takes to answer */
    SPIN_ROUNDS = 16,         /* between looks at the clock */
    MOST_DOUBT = 63,
    PAUSE_LENGTH = 4,
};

typedef struct {
    Request request;
    Ring line; /* in Channel.waiters, and then in Peer.woken */
    Peer *peer;
    Channel *channel;
    bool idle;
} Waiter;

static Waiter *waiter_in(Ring *line)
{
    return (Waiter *)((char *)line - offsetof(Waiter, line));
}

void waiter_pause(void)
{
    for (int i = 0; i < PAUSE_LENGTH; i++) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#else
        atomic_signal_fence(memory_order_seq_cst);
#endif
    }
}

/* spin(line: Line, event: int, ticket: int) -> bool: whether the event has come. Each failure doubles the
 * number of waits that go without, so a thread whose partners are slow, or have no core, wastes little. */
void waiter_spin(Vm *vm, Slot *slots)
{
    Peer *peer = platform_of(vm)->peer;
    Channel *channel = channel_of(slots[0]);
    slots[0].i = false;
    if (!peer->family->has_spare_cpu)
        return;
    if (peer->spins_to_skip) {
        peer->spins_to_skip--;
        return;
    }
    for (uint64_t deadline = 0;;) {
        for (int round = 0; round < SPIN_ROUNDS; round++) {
            waiter_pause();
            if (channel_has(channel, (ChannelEvent)slots[1].i, (size_t)slots[2].u)) {
                peer->spin_doubt = 0;
                slots[0].i = true;
                return;
            }
        }
        uint64_t now = uv_hrtime();
        if (!deadline)
            deadline = now + SPIN_NANOSECONDS;
        else if (now > deadline)
            break;
    }
    peer->spins_to_skip = peer->spin_doubt;
    peer->spin_doubt = (2 * peer->spin_doubt + 1) & MOST_DOUBT;
}

/* Under Family.mutex. */
static void waiter_rouse(Waiter *waiter)
{
    ring_remove(&waiter->line);
    ring_add(&waiter->peer->woken, &waiter->line);
    peer_ring(waiter->peer);
}

void waiter_wake(Channel *channel, ChannelEvent event, bool all)
{
    Ring *line = &channel->waiters[event];
    uv_mutex_lock(&channel->family->mutex);
    for (bool more = true; more && line->next != line; more = all)
        waiter_rouse(waiter_in(line->next));
    atomic_store(&channel->awaited[event], line->next != line);
    uv_mutex_unlock(&channel->family->mutex);
}

void waiter_wake_family(Family *family)
{
    uv_mutex_lock(&family->mutex);
    for (Ring *ring = family->channels.next; ring != &family->channels; ring = ring->next) {
        Channel *channel = (Channel *)ring;
        for (ChannelEvent event = AWAIT_MESSAGE; event <= AWAIT_ROOM; event++) {
            Ring *line = &channel->waiters[event];
            while (line->next != line && channel_has(channel, event, 0))
                waiter_rouse(waiter_in(line->next));
        }
    }
    uv_mutex_unlock(&family->mutex);
}

/* It is in no line. */
static void waiter_end(Waiter *waiter, int result)
{
    waiter->peer->waits -= !waiter->idle;
    channel_release(waiter->channel);
    request_complete(&waiter->request, result);
}

void waiter_on_bell(uv_async_t *bell)
{
    Peer *peer = bell->data;
    for (;;) {
        uv_mutex_lock(&peer->family->mutex);
        Ring *first = peer->woken.next;
        if (first != &peer->woken)
            ring_remove(first);
        bool unread = peer->unread;
        peer->unread = false;
        uv_mutex_unlock(&peer->family->mutex);
        if (unread)
            signal_note_broken_pipe(platform_of(peer->vm));
        if (first == &peer->woken)
            return;
        waiter_end(waiter_in(first), 0);
    }
}

static void waiter_leave(Waiter *waiter, int result)
{
    Family *family = waiter->peer->family;
    uv_mutex_lock(&family->mutex);
    ring_remove(&waiter->line);
    uv_mutex_unlock(&family->mutex);
    waiter_end(waiter, result);
}

static void waiter_cancel(Request *request)
{
    waiter_leave((Waiter *)request, UV_ECANCELED);
}

void waiter_cancel_all(Peer *peer)
{
    Ring *requests = &platform_of(peer->vm)->requests;
    for (Ring *ring = requests->next, *next; ring != requests; ring = next) {
        Request *request = (Request *)ring;
        next = ring->next;
        if (!request->done && request->cancel == waiter_cancel)
            waiter_cancel(request);
    }
}

/* start_wait(line: Line, event: int, ticket: int, idle: bool) -> int: a request */
void waiter_start(Vm *vm, Slot *slots)
{
    Peer *peer = platform_of(vm)->peer;
    Channel *channel = channel_of(slots[0]);
    ChannelEvent event = (ChannelEvent)slots[1].i;
    Waiter *waiter = request_new(vm, slots, sizeof *waiter);
    int code = waiter ? peer_listen(peer) : 0;
    if (code)
        request_complete(&waiter->request, code);
    if (!waiter || code)
        return;
    waiter->request.cancel = waiter_cancel;
    waiter->peer = peer;
    waiter->channel = channel;
    waiter->idle = slots[3].i;
    peer->waits += !waiter->idle;
    channel_hold(channel);
    uv_mutex_lock(&peer->family->mutex);
    ring_add(&channel->waiters[event], &waiter->line);
    atomic_store(&channel->awaited[event], true);
    uv_mutex_unlock(&peer->family->mutex);
    if (channel_has(channel, event, (size_t)slots[2].u))
        waiter_leave(waiter, 0);
}

/* pass_on(line: Line, event: int): for a task that gives up a wait, and may have been woken */
void waiter_pass_on(Vm *vm, Slot *slots)
{
    (void)vm;
    waiter_wake(channel_of(slots[0]), (ChannelEvent)slots[1].i, false);
}
