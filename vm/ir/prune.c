/* Removing what a body does not need: unused results, moves, detours and code that nothing reaches. */
#include "base/compact.h"
#include "vm/ir/liveness.h"
#include "vm/ir/passes.h"

/* Whether the node before a move, whose source dies there, can assign the move's destination instead. */
static bool prune_merge(Builder *builder, const Liveness *liveness, IrNode *before, const IrNode *move)
{
    if (liveness_is_live(liveness, move->in[0]))
        return false;
    Value *source = NULL;
    for (Value *out = before->out; out < before->out + before->out_count; out++) {
        if (*out == move->out[0])
            return false;
        if (*out == move->in[0])
            source = out;
    }
    if (!source)
        return false;
    ir_pass_doubt(builder, *source, move->out[0]);
    *source = move->out[0];
    return true;
}

/* Dead code elimination. A handler that drops the trace of its error stops asking for it, which spares
 * each throw from saving one. */
static void prune_values(Builder *builder)
{
    Liveness liveness;
    if (!liveness_find(builder, &liveness, true))
        return;
    IrNode *first = builder->body.nodes.items;
    for (IrNode *node = first + builder->body.nodes.count; node-- > first;) {
        liveness_after(&liveness, node);
        if (node->op == IR_CATCH && node->out_count == 2 && !liveness_is_live(&liveness, node->out[1]))
            node->in = node->out + --node->out_count;
        if (liveness_is_needless(&liveness, node) ||
            (node->op == IR_MOVE && (node->out[0] == node->in[0] ||
                                     (node > first && prune_merge(builder, &liveness, node - 1, node)))))
            node->flags |= NODE_DEAD;
        else
            liveness_before(&liveness, node);
    }
    ir_sweep(&builder->body);
}

/* Counting uses misses a value that is assigned again before it is read, or only feeds itself. */
static void prune_unused(Builder *builder)
{
    Body *body = &builder->body;
    uint32_t *uses = ARENA_ARRAY(&builder->arena, uint32_t, body->values.count);
    if (!uses)
        return;
    IrNode *first = body->nodes.items, *end = first + body->nodes.count;
    for (const IrNode *node = first; node < end; node++)
        for (const Value *in = node->in; in < node->in + node->in_count; in++)
            uses[*in]++;
    for (IrNode *node = end; node-- > first;) {
        if (!ir_only_gives(node) || uses[node->out[0]])
            continue;
        node->flags |= NODE_DEAD;
        for (const Value *in = node->in; in < node->in + node->in_count; in++)
            uses[*in]--;
    }
    ir_sweep(body);
}

/* Backwards, so that a chain of jumps is followed in one step. */
static void prune_jumps(Builder *builder)
{
    const uint32_t *positions = ir_find_loops(builder, &builder->body);
    IrNode *first = builder->body.nodes.items;
    for (IrNode *node = first + builder->body.nodes.count; positions && node-- > first;) {
        if (node->op != IR_JUMP && node->op != IR_BRANCH)
            continue;
        const IrNode *there = ir_past_labels(first + positions[node->label]);
        if (there->op == IR_JUMP && !(there->flags & NODE_DEAD))
            node->label = there->label;
        const IrNode *target = first + positions[node->label];
        if (target > node && target <= ir_past_labels(node + 1))
            node->flags |= NODE_DEAD;
    }
    ir_sweep(&builder->body);
}

/* One forward pass is enough, since a loop is reached only through its head. */
void prune_unreached(Builder *builder, bool labels)
{
    Body *body = &builder->body;
    bool *named = ARENA_ARRAY(&builder->arena, bool, body->label_count), reached = true;
    if (builder->arena.failed)
        return;
    IrNode *end = body->nodes.items + body->nodes.count;
    for (IrNode *node = body->nodes.items; node < end; node++) {
        reached |= node->op == IR_LABEL && named[node->label];
        if (!reached) {
            node->flags |= NODE_DEAD;
        } else if (node->op != IR_LABEL) {
            const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
            for (uint32_t i = 0; table && i < table->count; i++)
                named[table->labels[i]] = true;
            named[node->label] = named[ir_throws(node) ? node->handler : 0] = true;
            reached = !ir_is(node, ENDS);
        }
    }
    /* A branch over a jump becomes the opposite branch. */
    ir_sweep(body);
    end = body->nodes.items + body->nodes.count;
    for (IrNode *node = body->nodes.items; node < end; node++) {
        if (node->op == IR_BRANCH && end - node > 3 && node[1].op == IR_LABEL && !named[node[1].label] &&
            node[2].op == IR_JUMP && node[3].label == node->label) {
            ir_reverse(node, node[2].label);
            node[1].flags = node[2].flags = NODE_DEAD;
        } else if (node->op == IR_LABEL && !named[node->label] && !(node->flags & NODE_COLD) &&
                   (labels || node == body->nodes.items || node[-1].op != IR_BRANCH)) {
            node->flags |= NODE_DEAD;
        }
    }
    ir_sweep(body);
}

void prune_body(Builder *builder, bool thorough)
{
    ir_tidy(builder);
    if (thorough)
        prune_values(builder);
    else
        prune_unused(builder);
    if (!ir_ok(builder))
        return;
    prune_jumps(builder);
    prune_unreached(builder, false);
    validate_body(builder, "prune_body", false);
}

void prune_polls(Builder *builder)
{
    if (builder->tier != TIER_MACHINE)
        return;
    Body *body = &builder->body;
    for (uint32_t i = 0; i < body->nodes.count; i++)
        if (body->nodes.items[i].op == IR_POLL)
            body->nodes.items[i].flags |= NODE_DEAD;
    ir_sweep(body);
}
