/* Takes samples of the stack, and adds them up. */
#include "base/compact.h"

#include "tools/run/profile.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PROFILE_ROWS = 30 };

typedef struct ProfileStack {
    Str text; /* outermost first, separated by `;` */
    uint64_t microseconds;
} ProfileStack;

typedef struct {
    Str name;
    uint64_t self, total;
    const ProfileStack *counted; /* the last stack in `total`, so that recursion counts once */
} ProfileRow;

/* A system may sleep for longer than it is asked to, so the time is measured. */
static void profile_tick(void *context)
{
    Profile *profile = context;
    for (uint64_t last = uv_hrtime() / 1000, now; !atomic_load(&profile->stopping); last = now) {
        uv_sleep(1);
        now = uv_hrtime() / 1000;
        atomic_fetch_add(&profile->unclaimed, (uintptr_t)(now - last));
        host_request_sample(profile->sampler.host);
    }
}

static void profile_add(void *context, Str text)
{
    Profile *profile = context;
    uint64_t elapsed = atomic_exchange(&profile->unclaimed, 0);
    const TableValue *known = table_find(&profile->index, text);
    if (known)
        profile->stacks.items[known->number].microseconds += elapsed;
    if (known || !elapsed)
        return;
    ProfileStack stack = {str_copy(&profile->arena, text), elapsed};
    if (!stack.text.size || !VECTOR_PUSH(&profile->arena, profile->stacks, stack))
        return;
    TableValue *added = table_add(&profile->index, &profile->arena, stack.text, NULL);
    if (added)
        added->number = profile->stacks.count - 1;
}

int profile_start(Profile *profile, LangVm *host)
{
    profile->sampler = (HostSampler){.taken = profile_add, .context = profile, .host = host};
    return host_set_sampler(&profile->sampler) ? uv_thread_create(&profile->clock, profile_tick, profile)
                                               : UV_ENOMEM;
}

void profile_stop(Profile *profile)
{
    atomic_store(&profile->stopping, true);
    uv_thread_join(&profile->clock);
    text_free(&profile->sampler.stack);
}

static int profile_compare_rows(const void *first, const void *second)
{
    const ProfileRow *a = *(ProfileRow *const *)first, *b = *(ProfileRow *const *)second;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    return a->total != b->total ? (a->total > b->total ? -1 : 1) : str_compare(a->name, b->name);
}

void profile_by_function(Profile *profile, Text *out)
{
    Table by_name = {0};
    VECTOR(ProfileRow *) rows = {0};
    uint64_t all = 0;
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        const ProfileStack *stack = &profile->stacks.items[i];
        all += stack->microseconds;
        for (size_t start = 0, end; start < stack->text.size; start = end + 1) {
            end = start + strcspn(stack->text.bytes + start, ";");
            Str name = str_slice(stack->text, start, end);
            ProfileRow *row = table_get(&by_name, name);
            if (!row) {
                row = ARENA_NEW(&profile->arena, ProfileRow);
                if (!row || !table_set(&by_name, &profile->arena, name, row) ||
                    !VECTOR_PUSH(&profile->arena, rows, row))
                    return;
                row->name = name;
            }
            row->total += row->counted == stack ? 0 : stack->microseconds;
            row->self += end == stack->text.size ? stack->microseconds : 0;
            row->counted = stack;
        }
    }
    if (all == 0) {
        text_add(out, STR("profile: the program ended before the first sample\n"));
        return;
    }

    qsort(rows.items, rows.count, sizeof(ProfileRow *), profile_compare_rows);
    text_format(out, "%7s %10s %7s %10s  %s\n", "self", "ms", "total", "ms", "function");
    for (uint32_t i = 0; i < rows.count && i < PROFILE_ROWS; i++) {
        const ProfileRow *row = rows.items[i];
        text_format(out, "%6.1f%% %10.1f %6.1f%% %10.1f  %.*s\n", 100.0 * (double)row->self / (double)all,
                    (double)row->self / 1e3, 100.0 * (double)row->total / (double)all,
                    (double)row->total / 1e3, STR_ARG(row->name));
    }
    if (rows.count > PROFILE_ROWS)
        text_format(out, "and %u more functions\n", (unsigned)(rows.count - PROFILE_ROWS));
}

void profile_folded(Profile *profile, Text *out)
{
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        const ProfileStack *stack = &profile->stacks.items[i];
        text_format(out, "%.*s %" PRIu64 "\n", STR_ARG(stack->text), stack->microseconds);
    }
}
