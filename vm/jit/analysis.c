/* What the register allocator must know ahead. */
#include "base/compact.h"

#include "vm/jit/analysis.h"

#include "vm/jit/machine.h"

#ifdef MACHINE

enum { MOST_WORDS = 1 << 22, LONGEST_LOOK = 16 };

/* How much a way deserves to come first. One that soon calls would leave no value in a register for the
 * ways that join it, and gains less from falling through. */
static float analysis_claim(const Analysis *analysis, uint32_t position, float odds)
{
    const IrNode *node = ir_past_labels(&analysis->body->nodes.items[position]);
    for (int steps = 0; steps < LONGEST_LOOK && !node->label && !ir_is(node, ENDS); steps++, node++)
        if (ir_is_call(node))
            return odds / 3;
    return odds;
}

static uint32_t analysis_next(const Analysis *analysis, uint32_t at)
{
    const IrNode *node = &analysis->body->nodes.items[at];
    if (node->op != IR_JUMP && node->op != IR_BRANCH && node->op != IR_SWITCH)
        return ir_is(node, ENDS) ? NOWHERE : at + 1;
    uint32_t target = analysis_position(analysis, node->label);
    const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
    for (uint32_t i = 0, best = table ? table->count : 0; table && i < table->count; i++)
        if (table->odds[i] > table->odds[best])
            target = analysis_position(analysis, table->labels[best = i]);
    float odds = analysis->frequency[at].odds;
    bool taken = node->op != IR_BRANCH ||
                 analysis_claim(analysis, target, odds) > analysis_claim(analysis, at + 1, 1 - odds);
    return taken ? target : at + 1;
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
    analysis->across_native = ARENA_ARRAY(arena, uint64_t, liveness->all_words);
    analysis->frequency = frequency_find(builder, body, liveness->positions);
    analysis->next = ARENA_ARRAY(arena, uint32_t, body->nodes.count);
    if (!ir_ok(builder))
        return false;
    for (uint32_t at = body->nodes.count; at-- > 0;) {
        liveness_after(liveness, &body->nodes.items[at]);
        memcpy((uint64_t *)analysis_live_set(analysis, at), liveness->live,
               liveness->all_words * sizeof(uint64_t));
        bool often = body->nodes.items[at].op == IR_NATIVE && analysis->frequency[at].warmth == WARM;
        for (uint32_t i = 0; often && i < liveness->all_words; i++)
            analysis->across_native[i] |= liveness->live[i];
        liveness_before(liveness, &body->nodes.items[at]);
        analysis->next[at] = analysis_next(analysis, at);
    }
    for (Value value = 1; value < body->values.count; value++)
        if (body->values.items[value].class == CLASS_FLOAT)
            analysis->floats[liveness->ranks[value] / 64] |= UINT64_C(1) << liveness->ranks[value] % 64;
    return true;
}

bool analysis_is_read_soon(const Analysis *analysis, uint32_t position, Value value, uint32_t most)
{
    while (most-- && (position = analysis->next[position]) != NOWHERE) {
        const IrNode *node = &analysis->body->nodes.items[position];
        for (uint32_t i = 0; i < node->in_count; i++)
            if (node->in[i] == value)
                return true;
        if (ir_is_call(node))
            break;
    }
    return false;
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
