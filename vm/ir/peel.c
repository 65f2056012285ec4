/* Loop peeling, for what hoisting must leave: checked arithmetic, bounds checks, and reads that a test
 * guards.
 *
 * Those cannot run before the loop, which might not have reached them. So the first round is copied out in
 * front, where they run or throw just as they would have, and the simplifier then finds their results known
 * in the later rounds. */
#include "base/compact.h"
#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"

enum { LONGEST_LOOP = 60, MOST_PEELED = 400 };

typedef struct {
    Builder *builder;
    Body old;
    const Frequency *frequency;
    uint32_t *first, *last; /* by value: 1 + the positions of the nodes that name it */
    Value *copies;          /* by value: what stands for it in the peeled round, or 0 */
    IrLabel *labels;        /* likewise */
} Peeler;

static bool peel_may_change(const IrNode *writer, const IrNode *node)
{
    for (uint32_t i = 0; i < writer->out_count; i++)
        if (writer->out[i] == node->in[0] || writer->out[i] == node->in[node->in_count - 1])
            return true;
    if (!ir_is(node, READS) || (node->flags & NODE_IMMUTABLE))
        return false;
    return ir_is(writer, CLOBBERS) || (ir_is(writer, WRITES) && writer->target == node->target);
}

/* Only a small innermost loop that goes round often gains, and only if each round repeats something. */
static bool peel_is_wanted(const Peeler *p, uint32_t start)
{
    const IrNode *head = &p->old.nodes.items[start], *end = &p->old.nodes.items[head->offset];
    float rounds = p->frequency[start].runs;
    bool repeats = false;
    if (end - head > LONGEST_LOOP || p->frequency[start].odds < 0.85F)
        return false;
    for (const IrNode *node = head + 1; node <= end; node++) {
        bool usual = p->frequency[node - p->old.nodes.items].runs > 0.8F * rounds;
        if ((node->flags & NODE_LOOP) || (usual && ir_is_call(node)))
            return false;
        bool same = usual && (node->op == IR_CHECK_INDEX || (ir_is(node, PURE) && node->op != IR_MOVE));
        for (const IrNode *writer = head; same && writer <= end; writer++)
            same = !peel_may_change(writer, node);
        repeats |= same;
    }
    return repeats;
}

/* A value that is named only inside the loop is never live at its head, so the copy can have one of its own.
 * Otherwise the later rounds would overwrite what they are to reuse. */
static void peel_round(Peeler *p, uint32_t start, IrLabel again)
{
    Builder *builder = p->builder;
    const IrNode *head = &p->old.nodes.items[start], *end = &p->old.nodes.items[head->offset];
    for (const IrNode *node = head; node <= end; node++) {
        if (node->op == IR_LABEL)
            p->labels[node->label] = node == head ? again : ir_label(builder);
        for (const Value *out = node->out; out < node->in; out++)
            if (p->first[*out] > start && p->last[*out] <= head->offset + 1)
                p->copies[*out] = ir_value(builder, ir_info(&p->old, *out)->class);
    }
    ir_copy(builder, head);
    for (const IrNode *node = head + 1; node <= end; node++) {
        IrNode *copy = ir_copy(builder, node);
        for (uint32_t i = 0; i < (uint32_t)copy->out_count + copy->in_count; i++)
            copy->out[i] = p->copies[node->out[i]] ? p->copies[node->out[i]] : node->out[i];
        copy->label = p->labels[node->label] ? p->labels[node->label] : node->label;
        copy->handler = p->labels[node->handler] ? p->labels[node->handler] : node->handler;
    }
    if (end->op == IR_BRANCH) {
        ir_mark(builder, ir_label(builder));
        ir_add(builder, IR_JUMP, (Span){0})->label = end[1].label;
    }
}

void peel_loops(Builder *builder)
{
    ir_tidy(builder);
    Arena *arena = &builder->arena;
    Peeler p = {.builder = builder, .old = ir_restart(builder)};
    p.frequency = frequency_find(builder, &p.old, ir_find_loops(builder, &p.old));
    p.first = ARENA_ARRAY(arena, uint32_t, p.old.values.count);
    p.last = ARENA_ARRAY(arena, uint32_t, p.old.values.count);
    p.copies = ARENA_ARRAY(arena, Value, p.old.values.count);
    p.labels = ARENA_ARRAY(arena, IrLabel, p.old.label_count);
    if (!ir_ok(builder))
        return;
    const IrNode *nodes = p.old.nodes.items;
    for (uint32_t at = 0; at < p.old.nodes.count; at++)
        for (const Value *value = nodes[at].out; value < nodes[at].in + nodes[at].in_count; value++) {
            p.first[*value] = *value <= p.old.parameter_count ? 0
                              : p.first[*value]               ? p.first[*value]
                                                              : at + 1;
            p.last[*value] = at + 1;
        }
    for (uint32_t at = 0, peeled = 0, start = 0; at < p.old.nodes.count; at++) {
        if ((nodes[at].flags & NODE_LOOP) && peeled < MOST_PEELED && peel_is_wanted(&p, at)) {
            peel_round(&p, start = at, ir_label(builder));
            peeled += nodes[at].offset - at;
        }
        IrNode *copy = ir_copy(builder, &nodes[at]);
        if (peeled && copy->label == nodes[start].label)
            copy->label = p.labels[copy->label];
    }
    validate_body(builder, "peel_loops", false);
}
