/* Takes samples of the stack, and adds them up. */
#include "tools/run/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uv.h>

enum { PROFILE_SLICE = 4096, PROFILE_ROWS = 30 };

typedef struct ProfileStack {
    Str text; /* outermost first, separated by `;` */
    uint64_t nanoseconds;
} ProfileStack;

typedef struct {
    Str name;
    uint64_t self, total;
    const ProfileStack *counted; /* the last stack in `total`, so that recursion counts once */
} ProfileRow;

void profile_resume(Profile *profile, LangVm *host)
{
    /* Slices of one length could keep in step with a loop, and always end at the same place in it. */
    profile->random = profile->random * UINT64_C(6364136223846793005) + 1;
    lang_set_budget(host, PROFILE_SLICE / 2 + (int64_t)(profile->random >> 40) % PROFILE_SLICE);
    profile->last_time = uv_hrtime();
}

void profile_sample(Profile *profile, LangVm *host, LangHandle call)
{
    uint64_t elapsed = uv_hrtime() - profile->last_time;
    Text *text = &profile->scratch;
    text_clear(text);
    host_folded_stack(host, call, text);

    const TableValue *known = table_find(&profile->index, text_str(text));
    if (known) {
        profile->stacks.items[known->number].nanoseconds += elapsed;
        return;
    }
    ProfileStack stack = {str_copy(&profile->arena, text_str(text)), elapsed};
    if (!stack.text.size || !VECTOR_PUSH(&profile->arena, profile->stacks, stack))
        return;
    TableValue *added = table_add(&profile->index, &profile->arena, stack.text, NULL);
    if (added)
        added->number = profile->stacks.count - 1;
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
        all += stack->nanoseconds;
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
            row->total += row->counted == stack ? 0 : stack->nanoseconds;
            row->self += end == stack->text.size ? stack->nanoseconds : 0;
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
                    (double)row->self / 1e6, 100.0 * (double)row->total / (double)all,
                    (double)row->total / 1e6, STR_ARG(row->name));
    }
    if (rows.count > PROFILE_ROWS)
        text_format(out, "and %u more functions\n", (unsigned)(rows.count - PROFILE_ROWS));
}

void profile_folded(Profile *profile, Text *out)
{
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        const ProfileStack *stack = &profile->stacks.items[i];
        text_format(out, "%.*s %" PRIu64 "\n", STR_ARG(stack->text), (stack->nanoseconds + 999) / 1000);
    }
}
