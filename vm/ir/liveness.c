/* Liveness. */
#include "vm/ir/liveness.h"

#include "vm/state.h"

/* The most words of sets to handle in one pass, and passes to make. Real functions are far below both. */
enum { MOST_WORK = 1 << 23, MOST_PASSES = 100 };

static void liveness_join(Liveness *liveness, IrLabel label)
{
    const uint64_t *set = liveness_at(liveness, label);
    for (uint32_t i = 0; i < liveness->words; i++)
        liveness->live[i] |= set[i];
}

void liveness_after(Liveness *liveness, const IrNode *node)
{
    if (ir_is(node, ENDS))
        memset(liveness->live, 0, liveness->words * sizeof(uint64_t));
    if (node->label && node->op != IR_LABEL)
        liveness_join(liveness, node->label);
    const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
    for (uint32_t i = 0; table && i < table->count; i++)
        liveness_join(liveness, table->labels[i]);
}

/* A node that throws assigns nothing, so what its handler needs is added after its outputs are taken away. */
ALWAYS_INLINE void liveness_before(Liveness *liveness, const IrNode *node)
{
    uint64_t *live = liveness->live;
    const uint32_t *ranks = liveness->ranks;
    const Value *value = node->out, *in = node->in, *end = in + node->in_count;
    for (; value < in; value++)
        live[ranks[*value] / 64] &= ~(UINT64_C(1) << ranks[*value] % 64);
    for (; value < end; value++)
        live[ranks[*value] / 64] |= UINT64_C(1) << ranks[*value] % 64;
    live[0] &= ~UINT64_C(1);
    if (node->handler && ir_throws(node))
        liveness_join(liveness, node->handler);
}

ALWAYS_INLINE bool liveness_is_needless(const Liveness *liveness, const IrNode *node)
{
    return ir_only_gives(node) && !liveness_is_live(liveness, node->out[0]);
}

/* Ranks first the values that some block reads before it assigns them. Only those can be live at a label,
 * and most values are not, so the sets that are kept for labels are short. */
static void liveness_rank(Liveness *liveness, uint32_t *assigned_in)
{
    const Body *body = liveness->body;
    uint32_t count = 1, block = 1;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        block += node->op == IR_LABEL;
        for (uint32_t i = 0; i < node->in_count; i++) {
            Value value = node->in[i];
            if (assigned_in[value] != block && !liveness->ranks[value] && !body->values.items[value].constant)
                liveness->values[liveness->ranks[value] = count++] = value;
        }
        for (uint32_t i = 0; i < node->out_count; i++)
            assigned_in[node->out[i]] = block;
    }
    liveness->words = count / 64 + 1;
    for (Value value = 1; value < body->values.count; value++)
        if (assigned_in[value] && !liveness->ranks[value])
            liveness->values[liveness->ranks[value] = count++] = value;
    liveness->all_words = count / 64 + 1;
}

/* Returns whether the head of a loop has changed, which calls for another pass. */
static bool liveness_pass(Liveness *liveness, bool prunes)
{
    bool changed = false;
    for (const IrNode *node = liveness->body->nodes.items + liveness->body->nodes.count;
         node-- > liveness->body->nodes.items;) {
        if (node->op == IR_LABEL) {
            uint64_t *set = liveness_at(liveness, node->label);
            changed |=
                (node->flags & NODE_LOOP) && memcmp(set, liveness->live, liveness->words * sizeof *set) != 0;
            memcpy(set, liveness->live, liveness->words * sizeof *set);
            continue;
        }
        if (node->label || ir_is(node, ENDS))
            liveness_after(liveness, node);
        if (!prunes || !liveness_is_needless(liveness, node))
            liveness_before(liveness, node);
    }
    return changed;
}

bool liveness_find(Builder *builder, Liveness *liveness, bool prunes)
{
    Body *body = &builder->body;
    Arena *arena = &builder->arena;
    *liveness = (Liveness){.body = body,
                           .ranks = ARENA_ARRAY(arena, uint32_t, body->values.count),
                           .values = ARENA_ARRAY(arena, Value, body->values.count)};
    uint32_t *assigned_in = ARENA_ARRAY(arena, uint32_t, body->values.count);
    liveness->positions = ir_find_loops(builder, body);
    if (!ir_ok(builder))
        return false;
    liveness_rank(liveness, assigned_in);
    uint64_t work = (uint64_t)liveness->words * body->label_count;
    if (work > MOST_WORK)
        return function_too_large(builder->vm, builder->function);
    liveness->at_labels = ARENA_ARRAY(arena, uint64_t, (size_t)work);
    liveness->live = ARENA_ARRAY(arena, uint64_t, liveness->all_words);
    if (!ir_ok(builder))
        return false;
    for (uint64_t passes = 1; liveness_pass(liveness, prunes); passes++)
        if (passes * (work + body->nodes.count) > (uint64_t)MOST_PASSES * LIMIT_LOWERED)
            return function_too_large(builder->vm, builder->function);
    return true;
}
