/* The primitives of std.time. */
#include "base/compact.h"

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

static void clock_end_sleep(Request *request, int result)
{
    request_free_handle(((Alarm *)request)->timer);
    request_complete(request, result);
}

static void clock_cancel(Request *request)
{
    clock_end_sleep(request, UV_ECANCELED);
}

static void clock_on_timer(uv_timer_t *timer)
{
    clock_end_sleep(timer->data, 0);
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
    alarm->request.cancel = clock_cancel;
    /* A timer counts from the loop's last look at this same clock, however long ago that was. */
    uint64_t due = clock_milliseconds_up(deadline), start = uv_now(loop);
    return uv_timer_start(alarm->timer, clock_on_timer, due > start ? due - start : 0, 0);
}

static uint64_t clock_deadline(double seconds)
{
    const double century = 3.2e9;
    return uv_hrtime() + (uint64_t)((seconds < century ? seconds : century) * 1e9) + 1;
}

/* start_alarm(seconds: float) -> int: as start_sleep, but it never blocks */
static void clock_start_alarm(Vm *vm, Slot *slots)
{
    double seconds = slots[0].f;
    Alarm *alarm = request_new(vm, slots, sizeof *alarm);
    if (!alarm)
        return;
    int code = seconds > 0 ? clock_start_timer(alarm, clock_deadline(seconds)) : 0;
    if (code || seconds <= 0)
        request_complete(&alarm->request, code);
}

/* start_sleep(seconds: float) -> int: they are more than 0 */
static void clock_start_sleep(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    if (platform_is_busy(platform)) {
        clock_start_alarm(vm, slots);
        return;
    }
    uint64_t deadline = clock_deadline(slots[0].f);
    Alarm *alarm = request_new(vm, slots, sizeof *alarm);
    if (!alarm)
        return;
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
    {"std.internal.events.steady_clock", clock_steady},
    {"std.task.start_alarm", clock_start_alarm},
    {"std.term.start_alarm", clock_start_alarm},
    {"std.process.start_alarm", clock_start_alarm},
    {0},
};
