/* Liveness. */
#include "vm/ir/flow.h"

#include "vm/state.h"

/* The most words of sets to handle in one pass, and passes to make. Real functions are far below both. */
enum { MOST_WORK = 1 << 23, MOST_PASSES = 100 };

static void flow_join(Flow *flow, Label label)
{
    const uint64_t *set = flow_at(flow, label);
    for (uint32_t i = 0; i < flow->words; i++)
        flow->live[i] |= set[i];
}

void flow_after(Flow *flow, const IrNode *node)
{
    if (ir_is(node, ENDS))
        memset(flow->live, 0, flow->words * sizeof(uint64_t));
    if (node->label && node->op != IR_LABEL)
        flow_join(flow, node->label);
    const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
    for (uint32_t i = 0; table && i < table->count; i++)
        flow_join(flow, table->labels[i]);
}

void flow_before(Flow *flow, const IrNode *node)
{
    for (uint32_t i = 0; i < node->out_count; i++)
        flow->live[flow->ranks[node->out[i]] / 64] &= ~(UINT64_C(1) << flow->ranks[node->out[i]] % 64);
    for (uint32_t i = 0; i < node->in_count; i++)
        flow->live[flow->ranks[node->in[i]] / 64] |= UINT64_C(1) << flow->ranks[node->in[i]] % 64;
    flow->live[0] &= ~UINT64_C(1);
    if (node->handler && ir_throws(node))
        flow_join(flow, node->handler);
}

bool flow_is_needless(const Flow *flow, const IrNode *node)
{
    return (ir_is(node, PURE) || node->op == IR_NEW) && !ir_throws(node) && !flow_is_live(flow, node->out[0]);
}

/* Ranks first the values that some block reads before it assigns them. */
static void flow_rank(Flow *flow, uint32_t *assigned_in)
{
    const Body *body = flow->body;
    uint32_t count = 1, block = 1;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        block += node->op == IR_LABEL;
        for (uint32_t i = 0; i < node->in_count; i++) {
            Value value = node->in[i];
            if (assigned_in[value] != block && !flow->ranks[value] && !body->values.items[value].constant)
                flow->values[flow->ranks[value] = count++] = value;
        }
        for (uint32_t i = 0; i < node->out_count; i++)
            assigned_in[node->out[i]] = block;
    }
    flow->words = count / 64 + 1;
    for (Value value = 1; value < body->values.count; value++)
        if (assigned_in[value] && !flow->ranks[value])
            flow->values[flow->ranks[value] = count++] = value;
    flow->all_words = count / 64 + 1;
}

/* Returns whether the head of a loop has changed, which calls for another pass. */
static bool flow_pass(Flow *flow, bool prunes)
{
    bool changed = false;
    for (const IrNode *node = flow->body->nodes.items + flow->body->nodes.count;
         node-- > flow->body->nodes.items;) {
        if (node->op == IR_LABEL) {
            uint64_t *set = flow_at(flow, node->label);
            changed |= (node->flags & NODE_LOOP) && memcmp(set, flow->live, flow->words * sizeof *set) != 0;
            memcpy(set, flow->live, flow->words * sizeof *set);
            continue;
        }
        flow_after(flow, node);
        if (!prunes || !flow_is_needless(flow, node))
            flow_before(flow, node);
    }
    return changed;
}

bool flow_find(Builder *builder, Flow *flow, bool prunes)
{
    Body *body = &builder->body;
    Arena *arena = &builder->arena;
    *flow = (Flow){.body = body,
                   .ranks = ARENA_ARRAY(arena, uint32_t, body->values.count),
                   .values = ARENA_ARRAY(arena, Value, body->values.count)};
    uint32_t *assigned_in = ARENA_ARRAY(arena, uint32_t, body->values.count);
    flow->positions = ir_find_loops(builder, body);
    if (!ir_ok(builder))
        return false;
    flow_rank(flow, assigned_in);
    uint64_t work = (uint64_t)flow->words * body->label_count;
    if (work > MOST_WORK)
        return function_too_large(builder->vm, builder->function);
    flow->at_labels = ARENA_ARRAY(arena, uint64_t, (size_t)work);
    flow->live = ARENA_ARRAY(arena, uint64_t, flow->all_words);
    if (!ir_ok(builder))
        return false;
    for (uint64_t passes = 1; flow_pass(flow, prunes); passes++)
        if (passes * (work + body->nodes.count) > (uint64_t)MOST_PASSES * LIMIT_LOWERED)
            return function_too_large(builder->vm, builder->function);
    return true;
}
