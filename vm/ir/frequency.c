/* Estimating how often each node runs, after Wu and Larus, "Static Branch Frequency and Program Profile
 * Analysis". It decides what is inlined, what is hoisted, which values get registers and what falls through.
 */
#include "base/compact.h"

#include "vm/ir/frequency.h"

enum { RARITY = 32, DEEPEST_NEST = 4, LONGEST_LOOK = 32 };

#define NEVER (1.0F / IR_CERTAIN)
#define MOST_RUNS 1e20F

/* The label after a branch has no other way in. Half a pass more on each side keeps a short count from
 * ruling either out. */
void frequency_record(Body *body, const uint32_t *counts)
{
    IrNode *nodes = body->nodes.items;
    for (uint32_t at = 0, block = 0; counts && at < body->nodes.count; at++) {
        if (nodes[at].op == IR_LABEL)
            block = nodes[at].label;
        if (nodes[at].op == IR_BRANCH && counts[block])
            ir_set_odds(&nodes[at],
                        1 - ((float)counts[nodes[at + 1].label] + 0.5F) / ((float)counts[block] + 1));
    }
}

typedef enum { GOES_ON, LEAVES_LOOP, FAILS } Fate;

/* Where the straight code from `at` leads. `end` is the last node of the loop that it comes from. */
static Fate frequency_fate(const Body *body, const uint32_t *positions, uint32_t at, uint32_t end)
{
    const IrNode *node = &body->nodes.items[at];
    if (node->flags & NODE_COLD)
        return FAILS;
    for (int steps = 0; steps < LONGEST_LOOK && node->op != IR_BRANCH && !ir_is(node, ENDS); steps++)
        node++;
    if (node->op == IR_THROW || node->op == IR_TRAP)
        return FAILS;
    bool leaves = at > end || node->op == IR_RETURN || (node->op == IR_JUMP && positions[node->label] > end);
    return leaves && end != UINT32_MAX ? LEAVES_LOOP : GOES_ON;
}

/* Notes a way into the node at `to`. */
static void frequency_warm(Frequency *to, Warmth from, Fate fate, float odds)
{
    Warmth warmth = fate == FAILS ? FATAL : fate == GOES_ON && odds * RARITY < 1 ? RARE : WARM;
    warmth = from > warmth ? from : warmth;
    to->warmth = warmth < to->warmth ? warmth : to->warmth;
}

/* A branch that has not been counted is guessed at. */
static void frequency_branch(const Body *body, const uint32_t *positions, Frequency *all, uint32_t at)
{
    const IrNode *node = &body->nodes.items[at];
    Frequency *here = &all[at];
    uint32_t end = here->loop ? body->nodes.items[here->loop - 1].offset : UINT32_MAX;
    uint32_t target = positions[node->label];
    Fate taken = target > at ? frequency_fate(body, positions, target, end) : GOES_ON;
    Fate passed = frequency_fate(body, positions, at + 1, end);
    if ((taken == FAILS) != (passed == FAILS))
        here->odds = taken == FAILS ? NEVER : 1 - NEVER;
    else if (node->width || taken == passed)
        here->odds = ir_odds(node);
    else
        here->odds = taken == LEAVES_LOOP ? 0.125F : 0.875F;
    frequency_warm(&all[target], here->warmth, taken, here->odds);
    frequency_warm(here + 1, here->warmth, passed, 1 - here->odds);
}

/* Finds all but `runs`, and returns how deep the loops nest. `outer` serves as the stack of those that are
 * open. */
static uint32_t frequency_classify(const Body *body, const uint32_t *positions, Frequency *all)
{
    const IrNode *nodes = body->nodes.items;
    for (uint32_t at = 1; at < body->nodes.count; at++)
        all[at].warmth = FATAL;
    uint32_t deepest = 0;
    for (uint32_t at = 0, head = 0, depth = 0; at < body->nodes.count; at++) {
        const IrNode *node = &nodes[at];
        Frequency *here = &all[at];
        for (; head && nodes[head - 1].offset < at; depth--)
            head = all[head - 1].outer;
        here->loop = here->outer = head;
        if (!node->label && !ir_is(node, ENDS)) {
            here[1].warmth = here->warmth < here[1].warmth ? here->warmth : here[1].warmth;
            continue;
        }
        if (node->flags & NODE_LOOP) {
            here->loop = head = at + 1;
            deepest += ++depth > deepest;
        }
        if (node->flags & (NODE_LOOP | NODE_COLD))
            here->warmth = node->flags & NODE_LOOP ? WARM : FATAL;
        const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
        for (uint32_t i = 0; table && i < table->count; i++)
            frequency_warm(&all[positions[table->labels[i]]], here->warmth, GOES_ON, 1);
        if (node->op == IR_BRANCH)
            frequency_branch(body, positions, all, at);
        else if (table || node->op == IR_JUMP || !ir_is(node, ENDS))
            frequency_warm(ir_is(node, ENDS) ? &all[positions[node->label]] : here + 1, here->warmth, GOES_ON,
                           1);
    }
    return deepest;
}

/* Spreads one call over the body. What flows back to the head of a loop tells how often that repeats, which
 * is right once the loops inside it are. */
static void frequency_spread(const Body *body, const uint32_t *positions, Frequency *all, float *inflow)
{
    const IrNode *nodes = body->nodes.items;
    float runs = 1;
    for (uint32_t at = 0; at < body->nodes.count; at++) {
        const IrNode *node = &nodes[at];
        all[at].runs = runs;
        if (!node->label && !node->handler && !ir_is(node, ENDS))
            continue;
        if (node->op == IR_LABEL) {
            runs = (runs + inflow[node->label]) / (1 - all[at].odds);
            all[at].runs = runs = runs < MOST_RUNS ? runs : MOST_RUNS;
            inflow[node->label] = 0;
            continue;
        }
        if (node->handler && ir_throws(node))
            inflow[node->handler] += runs * NEVER;
        const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
        for (uint32_t i = 0; table && i < table->count; i++)
            inflow[table->labels[i]] += runs * table->odds[i];
        if (table || node->op == IR_JUMP || node->op == IR_BRANCH) {
            float odds = table ? table->odds[table->count] : node->op == IR_JUMP ? 1 : all[at].odds;
            inflow[node->label] += runs * odds;
            runs *= 1 - odds;
        }
        runs = ir_is(node, ENDS) ? 0 : runs;
    }
    for (IrLabel label = 1; label < body->label_count; label++) {
        Frequency *head = inflow[label] > 0 ? &all[positions[label]] : NULL;
        if (head)
            head->odds = inflow[label] < head->runs * (1 - NEVER) ? inflow[label] / head->runs : 1 - NEVER;
        inflow[label] = 0;
    }
}

Frequency *frequency_find(Builder *builder, const Body *body, const uint32_t *positions)
{
    Frequency *all = ARENA_ARRAY(&builder->arena, Frequency, body->nodes.count);
    float *inflow = ARENA_ARRAY(&builder->arena, float, body->label_count);
    if (builder->arena.failed)
        return NULL;
    uint32_t deepest = frequency_classify(body, positions, all);
    for (uint32_t depth = 0; depth <= deepest && depth <= DEEPEST_NEST; depth++)
        frequency_spread(body, positions, all, inflow);
    return all;
}
