/* The primitives of std.time. */
#include <stdlib.h>

#include "platform/loop/request.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, LONGEST_NAP = 1000000000 /* milliseconds */ };

/* wall_clock() -> float */
static void clock_wall(Vm *vm, Slot *slots)
{
    (void)vm;
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    slots[0].f = (double)now.tv_sec + (double)now.tv_usec / 1e6;
}

/* steady_clock() -> float */
static void clock_steady(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].f = (double)uv_hrtime() / 1e9;
}

static uint64_t clock_milliseconds_up(uint64_t nanoseconds)
{
    return (nanoseconds + NANOSECONDS_PER_MILLISECOND - 1) / NANOSECONDS_PER_MILLISECOND;
}

typedef struct {
    Request request;
    uv_timer_t *timer; /* apart, because it is freed in a later turn of the loop */
} Alarm;

static void clock_end_sleep(Request *request)
{
    request_free_handle(((Alarm *)request)->timer);
    request_complete(request, 0);
}

static void clock_on_timer(uv_timer_t *timer)
{
    clock_end_sleep(timer->data);
}

static int clock_start_timer(Alarm *alarm, uint64_t deadline)
{
    uv_loop_t *loop;
    int code = request_loop(alarm->request.platform, &loop);
    if (code)
        return code;
    alarm->timer = malloc(sizeof *alarm->timer);
    if (!alarm->timer)
        return UV_ENOMEM;
    uv_timer_init(loop, alarm->timer);
    alarm->timer->data = alarm;
    alarm->request.cancel = clock_end_sleep;
    /* A timer counts from the loop's last look at this same clock, however long ago that was. */
    uint64_t due = clock_milliseconds_up(deadline), start = uv_now(loop);
    return uv_timer_start(alarm->timer, clock_on_timer, due > start ? due - start : 0, 0);
}

/* start_sleep(nanoseconds: int) -> int */
static void clock_start_sleep(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    uint64_t deadline = uv_hrtime() + slots[0].u;
    Alarm *alarm = request_new(vm, slots, sizeof *alarm);
    if (!alarm)
        return;
    if (platform->has_tasks) {
        int code = clock_start_timer(alarm, deadline);
        if (code)
            request_complete(&alarm->request, code);
        return;
    }
    output_drain(platform);
    /* Windows may wake a thread up to a tick early. */
    for (uint64_t now = uv_hrtime(); now < deadline; now = uv_hrtime()) {
        uint64_t left = clock_milliseconds_up(deadline - now);
        uv_sleep(left < LONGEST_NAP ? (unsigned)left : LONGEST_NAP);
    }
    request_complete(&alarm->request, 0);
}

const Native clock_natives[] = {
    {"std.time.wall_clock", clock_wall},
    {"std.time.steady_clock", clock_steady},
    {"std.time.start_sleep", clock_start_sleep},
    {0},
};
