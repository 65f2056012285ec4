/* Range analysis: the bounds of each int at each point, and removing the checks that those make needless.
 *
 * It is abstract interpretation. Each sweep follows the body once, narrowing at tests and joining at labels.
 * If a way back brings more than the head of its loop assumed, the head is widened, and sweeps go on until
 * none does. The last sweep then starts each loop from just what came back, which wins back most of what
 * widening lost, as for a sum that is reduced by a modulus. */
#include "base/compact.h"
#include "vm/ir/liveness.h"
#include "vm/ir/passes.h"
#include "vm/ir/range.h"

enum { MOST_SWEEPS = 12, MOST_RANGES = 1 << 17 };

/* One for each int that is live at a label. */
typedef struct {
    Value value;
    Range ahead;   /* from the ways forwards, in this sweep */
    Range back;    /* from the ways back, in the last */
    Range assumed; /* at the head of a loop; it only grows */
} LiveRange;

typedef struct {
    LiveRange *entries;
    uint32_t count;
    bool reached;
} Junction;

typedef struct {
    Builder *builder;
    Liveness liveness;
    Range *now;          /* by value */
    Junction *junctions; /* by label */
    IrNode *node;
    bool widened, last, rewrites;
} Bounder;

/* Takes a bound that has moved to 0 or else to its limit, so each moves twice at most. */
static void bounds_widen(Bounder *b, Range *assumed, Range seen)
{
    if (seen.low < assumed->low)
        assumed->low = seen.low < 0 ? INT64_MIN : 0;
    else if (seen.high <= assumed->high)
        return;
    if (seen.high > assumed->high)
        assumed->high = INT64_MAX;
    b->widened = true;
}

static void bounds_edge(Bounder *b, IrLabel label)
{
    Junction *there = &b->junctions[label];
    bool back = b->builder->body.nodes.items + b->liveness.positions[label] < b->node;
    there->reached |= !back;
    for (LiveRange *entry = there->entries; entry < there->entries + there->count; entry++) {
        Range *joined = back ? &entry->back : &entry->ahead;
        *joined = range_union(*joined, b->now[entry->value]);
        if (back)
            bounds_widen(b, &entry->assumed, *joined);
    }
}

/* Returns whether the label is reached. */
static bool bounds_enter(Bounder *b, IrLabel label)
{
    Junction *here = &b->junctions[label];
    if (!here->reached)
        return false;
    for (LiveRange *entry = here->entries; entry < here->entries + here->count; entry++) {
        entry->assumed = range_union(entry->ahead, b->last ? entry->back : entry->assumed);
        b->now[entry->value] = entry->assumed;
        entry->ahead = entry->back = RANGE_NONE;
    }
    here->reached = false;
    return true;
}

/* Narrows the first two inputs of the node to one outcome of its test. False if it cannot have that. A
 * constant is one number, so it stays as it is. */
static bool bounds_assume(Bounder *b, Condition condition, bool outcome)
{
    const Value *in = b->node->in;
    bool swapped = !outcome && ir_orders_ints(condition);
    Range first = b->now[in[swapped]], second = b->now[in[!swapped]];
    if (!range_assume(outcome ? condition : ir_opposite(condition), &first, &second))
        return false;
    b->now[in[swapped]] = first;
    b->now[in[!swapped]] = second;
    return true;
}

/* Returns whether it may go on to the next node. Until the last sweep both ways are followed, or it would
 * take a sweep for each loop to find that it ends. */
static bool bounds_branch(Bounder *b)
{
    IrNode *node = b->node;
    Range first = b->now[node->in[0]], second = b->now[node->in[1]];
    bool takes = bounds_assume(b, node->condition, true) || !b->last;
    if (takes)
        bounds_edge(b, node->label);
    b->now[node->in[0]] = first;
    b->now[node->in[1]] = second;
    bool passes = bounds_assume(b, node->condition, false) || !b->last;
    if (b->rewrites && !takes)
        node->flags |= NODE_DEAD;
    else if (b->rewrites && !passes)
        *node = (IrNode){.op = IR_JUMP, .label = node->label, .out = node->out, .in = node->in};
    return passes;
}

static bool bounds_check(Bounder *b)
{
    Range index = b->now[b->node->in[0]];
    if (b->rewrites && index.low >= 0)
        b->node->flags |= index.high < b->now[b->node->in[1]].low ? NODE_DEAD : NODE_NON_NEGATIVE;
    return bounds_assume(b, IF_BELOW, true);
}

static void bounds_improve(IrNode *node, Range x, Range y, bool safe)
{
    bool small = x.low >= 0 && y.low == y.high, divides = node->op == IR_DIV || node->op == IR_REM;
    if (safe)
        node->flags &= (uint16_t)~NODE_CHECKED;
    if (small && (node->op == IR_REM ? x.high < y.low
                                     : node->op == IR_AND && x.high <= y.low &&
                                           !((uint64_t)y.low & ((uint64_t)y.low + 1)))) {
        *node = (IrNode){.op = IR_MOVE, .out_count = 1, .in_count = 1, .out = node->out, .in = node->in};
    } else if (divides && x.low >= 0) {
        node->flags |= NODE_NON_NEGATIVE;
        node->offset = small && x.high / 2 < y.low ? DIVIDEND_UNDER_TWICE
                                                   : 64 - (uint32_t)__builtin_clzll((uint64_t)x.high | 1);
    }
}

static void bounds_compute(Bounder *b)
{
    IrNode *node = b->node;
    Range result = RANGE_ANY;
    if (ir_is(node, PURE) && ir_info(&b->builder->body, node->out[0])->class == CLASS_INT) {
        Range x = b->now[node->in[0]], y = b->now[node->in[node->in_count > 1]];
        bool safe;
        result = range_of_result(node, x, y, &safe);
        if (b->rewrites)
            bounds_improve(node, x, y, safe);
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        b->now[node->out[i]] = result;
}

static void bounds_sweep(Bounder *b)
{
    const Builder *builder = b->builder;
    const Body *body = &builder->body;
    for (Value value = 1; value <= body->parameter_count; value++)
        b->now[value] = builder->parameters ? builder->parameters[value - 1] : RANGE_ANY;
    bool reached = true;
    b->widened = false;
    for (b->node = body->nodes.items; b->node < body->nodes.items + body->nodes.count; b->node++) {
        const IrNode *node = b->node;
        if (reached && node->handler && ir_throws(node))
            bounds_edge(b, node->handler);
        if (reached && (node->op == IR_LABEL || node->op == IR_JUMP))
            bounds_edge(b, node->label);
        if (node->op == IR_LABEL)
            reached = bounds_enter(b, node->label);
        else if (!reached || ir_is(node, ENDS))
            reached = false;
        else if (node->op == IR_BRANCH)
            reached = bounds_branch(b);
        else if (node->op == IR_CHECK_INDEX)
            reached = bounds_check(b);
        else
            bounds_compute(b);
    }
}

/* False if the body is too large. */
static bool bounds_prepare(Bounder *b)
{
    const Body *body = &b->builder->body;
    Arena *arena = &b->builder->arena;
    b->now = ARENA_ARRAY(arena, Range, body->values.count);
    b->junctions = ARENA_ARRAY(arena, Junction, body->label_count);
    if (!liveness_find(b->builder, &b->liveness, false))
        return false;
    for (Value value = 1; value < body->values.count; value++) {
        const ValueInfo *info = &body->values.items[value];
        b->now[value] = info->constant ? (Range){info->bits.i, info->bits.i} : RANGE_ANY;
    }
    for (uint32_t label = 1, total = 0; label < body->label_count; label++) {
        Junction *junction = &b->junctions[label];
        FOR_EACH_LIVE_AT(&b->liveness, label, value)
            junction->count += body->values.items[value].class == CLASS_INT;
        LiveRange *entry = junction->entries = arena_take(arena, junction->count * sizeof *entry);
        if (!entry || (total += junction->count) > MOST_RANGES)
            return false;
        FOR_EACH_LIVE_AT(&b->liveness, label, value)
            if (body->values.items[value].class == CLASS_INT)
                *entry++ = (LiveRange){value, RANGE_NONE, RANGE_NONE, RANGE_NONE};
    }
    return true;
}

/* Does all but the last sweep. False if it gives up. */
static bool bounds_solve(Bounder *b)
{
    if (!bounds_prepare(b))
        return false;
    for (int sweeps = 0; sweeps < MOST_SWEEPS && !b->last; sweeps++) {
        bounds_sweep(b);
        b->last = !b->widened;
    }
    return b->last;
}

void bounds_remove_checks(Builder *builder)
{
    ir_tidy(builder);
    Bounder b = {.builder = builder};
    if (!bounds_solve(&b))
        return;
    b.rewrites = true;
    bounds_sweep(&b);
    ir_sweep(&builder->body);
    validate_body(builder, "bounds_remove_checks", false);
}

const Range *bounds_at_loop(Builder *builder, IrLabel head, const Value *values, uint32_t count)
{
    Bounder b = {.builder = builder};
    Range *ranges = ARENA_ARRAY(&builder->lasting, Range, count);
    if (!ranges || !bounds_solve(&b))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        ranges[i] = RANGE_ANY;
    const Junction *junction = &b.junctions[head];
    bounds_sweep(&b);
    for (const LiveRange *entry = junction->entries; entry < junction->entries + junction->count; entry++)
        for (uint32_t i = 0; i < count; i++)
            if (values[i] == entry->value && entry->assumed.low <= entry->assumed.high)
                ranges[i] = entry->assumed;
    return ranges;
}
