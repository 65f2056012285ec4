/* What the register allocator must know ahead. */
#include "vm/jit/survey.h"

#include "vm/ir/passes.h"
#include "vm/jit/machine.h"

#ifdef MACHINE

enum { MOST_WORDS = 1 << 22, OUTSIDE_LOOP = 1 << 20 };

static void survey_loops(Survey *survey)
{
    const IrNode *nodes = survey->body->nodes.items;
    for (uint32_t at = 0, head = 0; at < survey->body->nodes.count; at++) {
        while (head && nodes[head - 1].offset < at)
            head = survey->outer[head - 1];
        survey->outer[at] = head;
        survey->loop[at] = head = nodes[at].flags & NODE_LOOP ? at + 1 : head;
    }
}

static bool survey_uses(Survey *survey, Arena *arena)
{
    const Body *body = survey->body;
    uint32_t total = 0;
    for (uint32_t at = 0; at < body->nodes.count; at++)
        for (uint32_t i = 0; !survey->cold[at] && i < body->nodes.items[at].in_count; i++)
            survey->first_use[body->nodes.items[at].in[i]]++;
    for (Value value = 0; value <= body->values.count; value++)
        survey->first_use[value] = total += survey->first_use[value];
    if (!(survey->uses = ARENA_ARRAY(arena, uint32_t, total)))
        return false;
    for (uint32_t at = body->nodes.count; at-- > 0;)
        for (uint32_t i = 0; !survey->cold[at] && i < body->nodes.items[at].in_count; i++)
            survey->uses[--survey->first_use[body->nodes.items[at].in[i]]] = at;
    return true;
}

bool survey_body(Builder *builder, Survey *survey)
{
    const Body *body = survey->body = &builder->body;
    Arena *arena = &builder->arena;
    Flow *flow = &survey->storage.flow;
    if (!storage_assign(builder, &survey->storage) ||
        (uint64_t)flow->all_words * body->nodes.count > MOST_WORDS)
        return false;
    survey->live_after = ARENA_ARRAY(arena, uint64_t, (size_t)flow->all_words * body->nodes.count);
    survey->floats = ARENA_ARRAY(arena, uint64_t, flow->all_words);
    survey->cold = cold_find(builder, body);
    survey->outer = ARENA_ARRAY(arena, uint32_t, body->nodes.count);
    survey->loop = ARENA_ARRAY(arena, uint32_t, body->nodes.count);
    survey->first_use = ARENA_ARRAY(arena, uint32_t, body->values.count + 1);
    if (!ir_ok(builder))
        return false;
    for (uint32_t at = body->nodes.count; at-- > 0;) {
        flow_after(flow, &body->nodes.items[at]);
        memcpy((uint64_t *)survey_live_set(survey, at), flow->live, flow->all_words * sizeof(uint64_t));
        flow_before(flow, &body->nodes.items[at]);
    }
    for (Value value = 1; value < body->values.count; value++)
        if (body->values.items[value].class == CLASS_FLOAT)
            survey->floats[flow->ranks[value] / 64] |= UINT64_C(1) << flow->ranks[value] % 64;
    survey_loops(survey);
    return survey_uses(survey, arena);
}

uint32_t survey_next_use(const Survey *survey, uint32_t position, Value value)
{
    uint32_t low = survey->first_use[value], end = survey->first_use[value + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (survey->uses[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end ? survey->uses[low] : UINT32_MAX;
}

uint32_t survey_distance(const Survey *survey, uint32_t position, Value value)
{
    uint32_t next = survey_next_use(survey, position, value), head = survey->loop[position];
    uint32_t end = head ? survey->body->nodes.items[head - 1].offset : UINT32_MAX;
    if (next <= end)
        return next - position;
    uint32_t again = survey_next_use(survey, head, value);
    if (again <= end)
        return end - position + again - head;
    return next == UINT32_MAX ? 2 * OUTSIDE_LOOP : OUTSIDE_LOOP + next - position;
}

uint32_t survey_pressure(const Survey *survey, uint32_t position, bool floats)
{
    const uint64_t *set = survey_live_set(survey, position);
    uint32_t count = 0;
    for (uint32_t i = 0; i < survey->storage.flow.all_words; i++)
        count += (uint32_t)__builtin_popcountll(set[i] & (floats ? survey->floats[i] : ~survey->floats[i]));
    return count;
}

#endif
