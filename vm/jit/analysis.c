/* What the register allocator must know ahead. */
#include "vm/jit/analysis.h"

#include "vm/ir/passes.h"
#include "vm/jit/machine.h"

#ifdef MACHINE

enum { MOST_WORDS = 1 << 22, OUTSIDE_LOOP = 1 << 20 };

/* Loops nest, so `outer` serves as the stack of those that are open. */
static void analysis_loops(Analysis *analysis)
{
    const IrNode *nodes = analysis->body->nodes.items;
    for (uint32_t at = 0, head = 0; at < analysis->body->nodes.count; at++) {
        while (head && nodes[head - 1].offset < at)
            head = analysis->outer[head - 1];
        analysis->outer[at] = head;
        analysis->loop[at] = head = nodes[at].flags & NODE_LOOP ? at + 1 : head;
    }
}

/* A counting sort of the uses by value. Cold uses are left out, so that they keep nothing in a register. */
static bool analysis_uses(Analysis *analysis, Arena *arena)
{
    const Body *body = analysis->body;
    uint32_t total = 0;
    for (uint32_t at = 0; at < body->nodes.count; at++)
        for (uint32_t i = 0; !analysis->cold[at] && i < body->nodes.items[at].in_count; i++)
            analysis->first_use[body->nodes.items[at].in[i]]++;
    for (Value value = 0; value <= body->values.count; value++)
        analysis->first_use[value] = total += analysis->first_use[value];
    if (!(analysis->uses = ARENA_ARRAY(arena, uint32_t, total)))
        return false;
    for (uint32_t at = body->nodes.count; at-- > 0;)
        for (uint32_t i = 0; !analysis->cold[at] && i < body->nodes.items[at].in_count; i++)
            analysis->uses[--analysis->first_use[body->nodes.items[at].in[i]]] = at;
    return true;
}

/* It keeps a live set for every node, which is quadratic at worst. A body too large for that is
 * interpreted. */
bool analysis_body(Builder *builder, Analysis *analysis)
{
    const Body *body = analysis->body = &builder->body;
    Arena *arena = &builder->arena;
    Liveness *liveness = &analysis->storage.liveness;
    if (!storage_assign(builder, &analysis->storage) ||
        (uint64_t)liveness->all_words * body->nodes.count > MOST_WORDS)
        return false;
    analysis->live_after = ARENA_ARRAY(arena, uint64_t, (size_t)liveness->all_words * body->nodes.count);
    analysis->floats = ARENA_ARRAY(arena, uint64_t, liveness->all_words);
    analysis->cold = cold_find(builder, body);
    analysis->outer = ARENA_ARRAY(arena, uint32_t, body->nodes.count);
    analysis->loop = ARENA_ARRAY(arena, uint32_t, body->nodes.count);
    analysis->first_use = ARENA_ARRAY(arena, uint32_t, body->values.count + 1);
    if (!ir_ok(builder))
        return false;
    for (uint32_t at = body->nodes.count; at-- > 0;) {
        liveness_after(liveness, &body->nodes.items[at]);
        memcpy((uint64_t *)analysis_live_set(analysis, at), liveness->live,
               liveness->all_words * sizeof(uint64_t));
        liveness_before(liveness, &body->nodes.items[at]);
    }
    for (Value value = 1; value < body->values.count; value++)
        if (body->values.items[value].class == CLASS_FLOAT)
            analysis->floats[liveness->ranks[value] / 64] |= UINT64_C(1) << liveness->ranks[value] % 64;
    analysis_loops(analysis);
    return analysis_uses(analysis, arena);
}

uint32_t analysis_next_use(const Analysis *analysis, uint32_t position, Value value)
{
    uint32_t low = analysis->first_use[value], end = analysis->first_use[value + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (analysis->uses[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end ? analysis->uses[low] : UINT32_MAX;
}

/* A use earlier in the loop comes round again, so it is nearer than any use after the loop. */
uint32_t analysis_distance(const Analysis *analysis, uint32_t position, Value value)
{
    uint32_t next = analysis_next_use(analysis, position, value), head = analysis->loop[position];
    uint32_t end = head ? analysis->body->nodes.items[head - 1].offset : UINT32_MAX;
    if (next <= end)
        return next - position;
    uint32_t again = analysis_next_use(analysis, head, value);
    if (again <= end)
        return end - position + again - head;
    return next == UINT32_MAX ? 2 * OUTSIDE_LOOP : OUTSIDE_LOOP + next - position;
}

uint32_t analysis_pressure(const Analysis *analysis, uint32_t position, bool floats)
{
    const uint64_t *set = analysis_live_set(analysis, position);
    uint32_t count = 0;
    for (uint32_t i = 0; i < analysis->storage.liveness.all_words; i++)
        count +=
            (uint32_t)__builtin_popcountll(set[i] & (floats ? analysis->floats[i] : ~analysis->floats[i]));
    return count;
}

#endif
