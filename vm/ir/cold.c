/* Which code seldom runs. It is not worth inlining into, keeps no registers, and is laid out apart. */
#include "vm/ir/passes.h"

enum { RARITY = 32 };

/* The counts are of labels, not edges. A side that others also reach may look warmer than it is, which is
 * the safe mistake. */
void cold_mark(Builder *builder, Body *body, const uint32_t *counts)
{
    const uint32_t *positions = counts ? ir_find_loops(builder, body) : NULL;
    IrNode *nodes = body->nodes.items;
    for (uint32_t at = 0, block = 0; positions && at < body->nodes.count; at++) {
        if (nodes[at].op == IR_LABEL)
            block = nodes[at].label;
        if (nodes[at].op != IR_BRANCH)
            continue;
        IrNode *sides[] = {&nodes[at + 1], &nodes[positions[nodes[at].label]]};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            if (counts[sides[i]->label] < counts[block] / RARITY)
                sides[i]->flags |= NODE_COLD;
    }
}

static bool cold_leads_to_throw(const IrNode *node)
{
    for (int steps = 0; steps < 32 && node->op != IR_BRANCH; steps++, node++)
        if (ir_is(node, ENDS))
            return node->op == IR_THROW || node->op == IR_TRAP;
    return false;
}

bool *cold_find(Builder *builder, const Body *body)
{
    bool *cold = ARENA_ARRAY(&builder->arena, bool, body->nodes.count);
    bool *warm_labels = ARENA_ARRAY(&builder->arena, bool, body->label_count), warm = true;
    if (builder->arena.failed)
        return NULL;
    for (uint32_t at = 0; at < body->nodes.count; at++) {
        const IrNode *node = &body->nodes.items[at];
        if (node->op == IR_LABEL)
            warm = (warm || warm_labels[node->label]) && !(node->flags & NODE_COLD);
        if (warm && at > 0 && (node->op == IR_LABEL || node[-1].op == IR_BRANCH))
            warm = !cold_leads_to_throw(node);
        warm |= (node->flags & NODE_LOOP) != 0;
        cold[at] = !warm;
        const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
        for (uint32_t i = 0; table && i < table->count; i++)
            warm_labels[table->labels[i]] |= warm;
        warm_labels[node->label] |= warm;
        warm &= !ir_is(node, ENDS);
    }
    return cold;
}
