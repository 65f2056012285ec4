/* The simplifier: one pass that adds each node anew, in the light of what is known there.
 *
 * It also does jump threading. Where a jump leads to a test whose outcome depends on the way that was
 * taken, the few nodes up to that test are copied in its place. That is what makes an inlined `pop()` or
 * `a && b` cost no more than written out. */
#include "vm/ir/passes.h"
#include "vm/ir/rewrite.h"

enum { THREAD_MOVES = 6, THREAD_STEPS = 16, THREAD_DEPTH = 3 };

typedef struct {
    Builder *builder;
    Facts facts;
    Body old;
    const uint32_t *positions;
    uint8_t *uses, *definitions; /* by value: 0, 1, or 2 for more */
    uint32_t position;           /* of the old node that is being added */
    uint32_t depth;              /* of copying in place of a jump */
    bool reachable, found_callee;
} Simplifier;

static void simplify_node(Simplifier *s, const IrNode *old);

static IrNode *simplify_last(const Simplifier *s)
{
    const Body *body = &s->builder->body;
    return body->nodes.count ? &body->nodes.items[body->nodes.count - 1] : &s->builder->spare;
}

/* The old nodes from a label to the next test or return, if only a few moves lie between. */
typedef struct {
    const IrNode *nodes[THREAD_MOVES + 1];
    uint32_t count;
    IrLabel after; /* the label that follows the last */
} Path;

/* The path never passes the head of a loop: a copy would enter the loop by another way, and skip its poll. */
static Path simplify_path(const Simplifier *s, IrLabel label)
{
    Path path = {0};
    const IrNode *node = &s->old.nodes.items[s->positions[label]];
    for (uint32_t steps = 0; steps < THREAD_STEPS && !(node->flags & NODE_LOOP); steps++, node++) {
        if (node->op == IR_BRANCH || node->op == IR_RETURN) {
            path.nodes[path.count++] = node;
            path.after = node->op == IR_BRANCH ? node[1].label : 0;
            return path;
        }
        if (node->op == IR_JUMP)
            node = &s->old.nodes.items[s->positions[node->label]] - 1;
        else if (node->op == IR_MOVE && path.count < THREAD_MOVES)
            path.nodes[path.count++] = node;
        else if (node->op != IR_LABEL)
            break;
    }
    return (Path){0};
}

/* The value, at the path's start, that its test compares with a constant; or 0. */
static Value simplify_tested(const Simplifier *s, const Path *path)
{
    const IrNode *test = path->count ? path->nodes[path->count - 1] : NULL;
    if (!test || test->op != IR_BRANCH)
        return 0;
    bool first_constant = ir_info(&s->old, test->in[0])->constant;
    Value value = first_constant ? test->in[1] : ir_info(&s->old, test->in[1])->constant ? test->in[0] : 0;
    for (uint32_t i = path->count - 1; i-- > 0;)
        if (path->nodes[i]->out[0] == value)
            value = path->nodes[i]->in[0];
    return value ? facts_resolve(&s->facts, value) : 0;
}

/* Only if the copy's test will be decided or fused with its comparison, or it is a short return. Otherwise
 * the code would just grow. */
static bool simplify_worth_copying(const Simplifier *s, const Path *path)
{
    if (path->count && path->nodes[path->count - 1]->op == IR_RETURN)
        return path->nodes[path->count - 1]->in_count <= THREAD_MOVES;
    Value value = simplify_tested(s, path);
    const IrNode *node = facts_definition(&s->facts, value);
    return ir_info(&s->builder->body, value)->constant ||
           (node && (node->op == IR_COMPARE || node->op == IR_NEW));
}

static void simplify_jump(Simplifier *s, IrLabel label, bool copies)
{
    bool comes_next = s->positions[label] == s->position && s->facts.edges[label].count == 0;
    Path path = s->depth < THREAD_DEPTH && !comes_next ? simplify_path(s, label) : (Path){0};
    if (path.count && (copies || simplify_worth_copying(s, &path))) {
        s->depth++;
        for (uint32_t i = 0; i < path.count; i++)
            simplify_node(s, path.nodes[i]);
        if (s->reachable)
            simplify_jump(s, path.after, false);
        s->depth--;
        return;
    }
    ir_add(s->builder, IR_JUMP, (Span){0})->label = label;
    facts_edge(&s->facts, label, false, false);
    s->reachable = false;
}

/* Starts the block for one outcome of the branch at time `branch`, in which that outcome is a fact. */
static void simplify_side(Simplifier *s, IrLabel label, uint32_t dominator, uint32_t branch, bool taken)
{
    ir_mark(s->builder, label);
    facts_enter(&s->facts, dominator);
    if (!s->builder->arena.failed)
        facts_learn(&s->facts, branch, taken);
    s->reachable = true;
}

/* If the target tests the same comparison again, as after `a && b`, the branch is reversed so that the way
 * there becomes a jump, which can be threaded. */
static void simplify_branch(Simplifier *s, IrNode *node)
{
    Builder *builder = s->builder;
    IrLabel target = node->label;
    Path path = s->depth < THREAD_DEPTH ? simplify_path(s, target) : (Path){0};
    const IrNode *source = facts_definition(&s->facts, node->in[0]);
    bool tested_again = source && source->op == IR_COMPARE && simplify_tested(s, &path) == node->in[0];
    int outcome = rewrite_test(&s->facts, node);
    if (outcome > 0)
        simplify_jump(s, target, false);
    if (outcome >= 0)
        return;
    if (tested_again)
        ir_reverse(node, ir_label(builder));
    ir_copy(builder, node);
    uint32_t time = builder->body.nodes.count, block = s->facts.block;
    if (!tested_again)
        facts_edge(&s->facts, target, true, false);
    simplify_side(s, ir_label(builder), block, time, false);
    if (tested_again) {
        simplify_jump(s, target, true);
        simplify_side(s, node->label, block, time, true);
    }
}

/* Makes the node before a move assign its destination, if the move is all that reads the value between. */
static bool simplify_retarget(Simplifier *s, const IrNode *move)
{
    IrNode *last = simplify_last(s);
    Value source = move->in[0];
    if (last->out_count != 1 || last->out[0] != source || s->uses[source] != 1 || s->definitions[source] != 1)
        return false;
    last->out[0] = move->out[0];
    ir_pass_doubt(s->builder, source, move->out[0]);
    facts_note(&s->facts, last);
    return true;
}

/* A remainder that is only compared with 0 may as well take its dividend to be positive. */
static bool simplify_only_divides(const Simplifier *s, const IrNode *old)
{
    const IrNode *test = old + 1;
    const ValueInfo *divisor = ir_info(&s->old, old->in[1]);
    return divisor->constant && divisor->bits.i > 0 && (divisor->bits.i & (divisor->bits.i - 1)) == 0 &&
           s->uses[old->out[0]] == 1 && (test->op == IR_BRANCH || test->op == IR_COMPARE) &&
           ir_equates_ints(test->condition) && test->in[0] == old->out[0] &&
           ir_info(&s->old, test->in[1])->constant && ir_info(&s->old, test->in[1])->bits.i == 0;
}

static bool simplify_is_checked(const Simplifier *s, const IrNode *node)
{
    return node->op == IR_CHECK_INDEX && (facts_decide(&s->facts, IF_BELOW, node->in[0], node->in[1]) > 0 ||
                                          ((node->flags & NODE_NON_NEGATIVE) &&
                                           facts_decide(&s->facts, IF_LT, node->in[0], node->in[1]) > 0));
}

static void simplify_node(Simplifier *s, const IrNode *old)
{
    Builder *builder = s->builder;
    if (old->op == IR_JUMP) {
        simplify_jump(s, old->label, false);
        return;
    }
    /* A loop that has lost its way back needs no poll. */
    if (old->op == IR_POLL && (old == s->old.nodes.items || !(old[-1].flags & NODE_LOOP)))
        return;
    if (old->op == IR_MOVE && simplify_retarget(s, old))
        return;
    /* A copy gets operands of its own. It is taken off again until it is known to be needed. */
    IrNode node = *ir_copy(builder, old);
    if (builder->arena.failed)
        return;
    builder->body.nodes.count--;
    for (uint32_t i = 0; i < node.in_count; i++) {
        node.in[i] = facts_resolve(&s->facts, node.in[i]);
        ir_pass_doubt(builder, old->in[i], node.in[i]);
    }

    if (node.op == IR_REM && simplify_only_divides(s, old))
        node.flags |= NODE_NON_NEGATIVE;
    Value result = ir_is(&node, PURE) ? rewrite_pure(&s->facts, &node) : 0;
    if (result && result == node.out[0])
        return;
    if (result) {
        ir_pass_doubt(builder, node.out[0], result);
        if (node.op == IR_LOAD)
            ir_pass_doubt(builder, node.in[0], result);
        node = (IrNode){.op = IR_MOVE, .out_count = 1, .in_count = 1, .out = node.out, .in = node.in};
        node.in[0] = result;
    } else if (node.op == IR_BRANCH) {
        simplify_branch(s, &node);
        return;
    } else if (ir_is(&node, WRITES) ? facts_is_stored(&s->facts, &node) : simplify_is_checked(s, &node)) {
        return;
    } else if (node.op == IR_CALL_VALUE || node.op == IR_CALL_METHOD) {
        s->found_callee |= rewrite_call(&s->facts, &node);
    }
    if (!ir_throws(&node))
        node.handler = 0;
    if (node.handler)
        facts_edge(&s->facts, node.handler, false, true);
    builder->body.nodes.items[builder->body.nodes.count++] = node;
    facts_note(&s->facts, &node);
    s->reachable = !ir_is(&node, ENDS);
}

/* A label with no edge is dead, and one whose only edge is from just before it merges with that block. The
 * back edges of a loop are not known yet, so its head forgets all that the loop may change. */
static void simplify_label(Simplifier *s, const IrNode *old)
{
    Builder *builder = s->builder;
    const Edges *edges = &s->facts.edges[old->label];
    bool loop = old->flags & NODE_LOOP;
    if (s->reachable)
        simplify_jump(s, old->label, false);
    if (edges->count == 0 || builder->arena.failed)
        return;
    s->reachable = true;
    if (simplify_last(s)->op == IR_JUMP && simplify_last(s)->label == old->label) {
        builder->body.nodes.count--;
        if (edges->count == 1 && !loop) {
            if (simplify_last(s)->op == IR_LABEL && !(simplify_last(s)->flags & NODE_LOOP))
                simplify_last(s)->flags |= old->flags & NODE_COLD;
            return;
        }
    }
    ir_copy(builder, old);
    facts_enter(&s->facts, edges->dominator);
    if (edges->count == 1 && edges->branch)
        facts_learn(&s->facts, edges->branch, true);
    for (const IrNode *node = old; loop && node <= &s->old.nodes.items[old->offset]; node++)
        facts_forget(&s->facts, node);
}

bool simplify_body(Builder *builder)
{
    Simplifier s = {.builder = builder, .reachable = true};
    ir_tidy(builder);
    s.old = ir_restart(builder);
    s.positions = ir_find_loops(builder, &s.old);
    s.uses = arena_new(&builder->arena, s.old.values.count);
    s.definitions = arena_new(&builder->arena, s.old.values.count);
    if (!facts_begin(&s.facts, builder, s.old.nodes.count))
        return false;
    memset(s.definitions + 1, 1, s.old.parameter_count);
    const IrNode *nodes = s.old.nodes.items;
    for (const IrNode *node = nodes; node < nodes + s.old.nodes.count; node++)
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++) {
            uint8_t *count = &(i < node->out_count ? s.definitions : s.uses)[node->out[i]];
            *count += *count < 2;
        }

    builder->place = NULL;
    builder->handler = 0;
    for (; s.position < s.old.nodes.count && !builder->arena.failed; s.position++) {
        if (nodes[s.position].op == IR_LABEL)
            simplify_label(&s, &nodes[s.position]);
        else if (s.reachable)
            simplify_node(&s, &nodes[s.position]);
    }
    validate_body(builder, "simplify_body", false);
    return s.found_callee;
}
