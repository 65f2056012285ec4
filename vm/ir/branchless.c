/* Removing the branches that a CPU is likely to mispredict, for machine code.
 *
 * If-conversion: where both sides of a branch only compute a little, both run, and SELECTs take the results
 * of one. And two tests that bound one value become a single unsigned test. */
#include "base/compact.h"
#include "vm/ir/liveness.h"
#include "vm/ir/passes.h"

enum { LONGEST_ARM = 5, MOST_SELECTS = 3, MOST_WORK = 6 };

/* One side of a branch: straight code that has no other way in. */
typedef struct {
    const IrNode *first;
    uint32_t count;
    IrLabel join;
    Value results[LONGEST_ARM]; /* what stands for the output of each node, once that is added */
} Arm;

typedef struct {
    Builder *builder;
    Body old;
    Liveness liveness;
    uint32_t *mentions; /* by label: how many nodes lead there */
    const IrNode *branch;
    Arm arms[2]; /* by whether it is taken */
} Converter;

static const IrNode *branchless_at(const Converter *c, IrLabel label)
{
    return &c->old.nodes.items[c->liveness.positions[label]];
}

static bool branchless_meet(const Converter *c, IrLabel a, IrLabel b)
{
    const IrNode *first = branchless_at(c, a), *second = branchless_at(c, b);
    return ir_past_labels(first) == ir_past_labels(second);
}

/* Whether it can run on the side where it did not. A checked sum can, once its second operand is 0 there. */
static bool branchless_can_speculate(const Converter *c, const IrNode *node)
{
    if (!ir_is(node, PURE) || ir_is(node, READS | FLOATS) || node->op == IR_TAG || node->op == IR_DIV ||
        node->op == IR_REM || ir_info(&c->old, node->out[0])->class == CLASS_FLOAT)
        return false;
    return !ir_throws(node) || (node->op != IR_MUL && !node->handler);
}

/* It is empty if the code at the label does not qualify. */
static Arm branchless_arm(const Converter *c, const IrNode *label, bool taken)
{
    Arm none = {.join = label->label};
    const IrNode *node = label + 1;
    if (c->mentions[label->label] != taken || (label->flags & (NODE_LOOP | NODE_COLD)) ||
        (taken && !ir_is(label - 1, ENDS)))
        return none;
    while (node - label <= LONGEST_ARM && branchless_can_speculate(c, node))
        node++;
    if (node->op != IR_JUMP && node->op != IR_LABEL)
        return none;
    return (Arm){.first = label + 1, .count = (uint32_t)(node - label - 1), .join = node->label};
}

/* What stands for `value` after the first `count` nodes of the arm. */
static Value branchless_result(const Arm *arm, uint32_t count, Value value)
{
    while (count--)
        if (arm->first[count].out[0] == value)
            return arm->results[count];
    return value;
}

static bool branchless_is(const Converter *c, Value value, int64_t number)
{
    const ValueInfo *info = ir_info(&c->builder->body, value);
    return info->constant && info->class == CLASS_INT && info->bits.i == number;
}

/* `sides` is by whether the branch is taken. */
static Value branchless_select(Converter *c, const Value *sides)
{
    Builder *builder = c->builder;
    bool counts = branchless_is(c, sides[0], 0) && branchless_is(c, sides[1], 1);
    bool counts_others = branchless_is(c, sides[0], 1) && branchless_is(c, sides[1], 0);
    Value result = ir_value(builder, ir_info(&builder->body, sides[0])->class);
    ir_input(builder, c->branch->in[0]);
    ir_input(builder, c->branch->in[1]);
    if (!counts && !counts_others) {
        ir_input(builder, sides[1]);
        ir_input(builder, sides[0]);
    }
    IrNode *node = ir_add(builder, counts || counts_others ? IR_COMPARE : IR_SELECT, (Span){result, 1});
    node->condition = c->branch->condition;
    if (counts_others)
        ir_negate(node);
    return result;
}

/* Whether this is `-x` on the side where x < 0. It overflows only for an x that would have come there. */
static bool branchless_is_absolute(const Converter *c, const IrNode *node, const Value *in, bool taken)
{
    const IrNode *test = c->branch;
    return node->op == IR_SUB && branchless_is(c, in[0], 0) &&
           (test->condition == IF_LT || test->condition == IF_LE) && test->in[!taken] == in[1] &&
           branchless_is(c, test->in[taken], 0);
}

/* Adds the arm's nodes with outputs of their own. Returns the last checked sum, if it is known to leave its
 * first operand, `*kept`, as it is on the other side. */
static Value branchless_speculate(Converter *c, bool taken, Value *kept)
{
    Arm *arm = &c->arms[taken];
    Value sum = 0;
    for (uint32_t i = 0; i < arm->count; i++) {
        const IrNode *node = &arm->first[i];
        Value in[2] = {0};
        for (uint32_t j = 0; j < node->in_count; j++)
            in[j] = branchless_result(arm, i, node->in[j]);
        arm->results[i] =
            node->op == IR_MOVE ? in[0] : ir_value(c->builder, ir_info(&c->old, node->out[0])->class);
        if (node->op == IR_MOVE)
            continue;
        if (ir_throws(node) && !branchless_is_absolute(c, node, in, taken)) {
            Value sides[2];
            sides[taken] = in[1];
            sides[!taken] = ir_int(c->builder, 0);
            in[1] = branchless_select(c, sides);
            sum = arm->results[i];
            *kept = in[0];
        }
        IrNode *copy = ir_copy(c->builder, node);
        copy->flags &= (uint16_t)~NODE_EXACT;
        copy->out[0] = arm->results[i];
        memcpy(copy->in, in, copy->in_count * sizeof *in);
    }
    return sum;
}

/* Finds the values that the arms assign for later use, if converting is worth it. A branch that is easy to
 * predict is cheaper than all but the least work. */
static uint32_t branchless_outputs(const Converter *c, Value *outputs)
{
    uint32_t count = 0, work = 0;
    for (const Arm *arm = c->arms; arm < c->arms + 2; arm++)
        for (uint32_t i = 0; i < arm->count; i++) {
            Value value = arm->first[i].out[0];
            bool wanted = liveness_is_live_at(&c->liveness, arm->join, value);
            for (uint32_t j = 0; j < count; j++)
                wanted &= outputs[j] != value;
            if (wanted)
                outputs[count++] = value;
            work += wanted + (arm->first[i].op != IR_MOVE);
        }
    float odds = ir_odds(c->branch), rarer = odds < 0.5F ? odds : 1 - odds;
    return count <= MOST_SELECTS && work <= MOST_WORK && rarer * 64 >= (float)(work + 1) ? count : 0;
}

/* The old arms stay, with no way in. */
static bool branchless_convert(Converter *c)
{
    const IrNode *branch = c->branch, *target = branchless_at(c, branch->label);
    c->arms[false] = branchless_arm(c, branch + 1, false);
    c->arms[true] = target > branch ? branchless_arm(c, target, true) : (Arm){.join = branch->label};
    Value outputs[2 * LONGEST_ARM], results[MOST_SELECTS], sums[2], kept[2] = {0};
    uint32_t count =
        branchless_meet(c, c->arms[0].join, c->arms[1].join) ? branchless_outputs(c, outputs) : 0;
    if (count == 0)
        return false;
    for (int taken = 0; taken < 2; taken++)
        sums[taken] = branchless_speculate(c, taken, &kept[taken]);
    for (uint32_t i = 0; i < count; i++) {
        Value sides[2];
        for (int taken = 0; taken < 2; taken++)
            sides[taken] = branchless_result(&c->arms[taken], c->arms[taken].count, outputs[i]);
        results[i] = sides[0] == sums[0] && sides[1] == kept[0]   ? sums[0]
                     : sides[1] == sums[1] && sides[0] == kept[1] ? sums[1]
                                                                  : branchless_select(c, sides);
    }
    while (count--)
        ir_op(c->builder, IR_MOVE, outputs[count], results[count], 0);
    ir_add(c->builder, IR_JUMP, (Span){0})->label = c->arms[0].join;
    return true;
}

/* One end of a range of ints, which is in the range. */
typedef struct {
    Value subject;
    int64_t limit;
    bool upper;
} RangeEnd;

/* What is known where a test against a small constant has this outcome. `subject` is 0 for any other test. */
static RangeEnd branchless_bound(const Converter *c, const IrNode *test, bool outcome)
{
    bool reversed = ir_info(&c->old, test->in[0])->constant;
    const ValueInfo *info = ir_info(&c->old, test->in[!reversed]);
    if ((test->condition != IF_LT && test->condition != IF_LE) || !info->constant ||
        info->bits.i != (int32_t)info->bits.i)
        return (RangeEnd){0};
    bool upper = outcome != reversed, strict = outcome == (test->condition == IF_LT);
    return (RangeEnd){test->in[reversed], info->bits.i + (!strict ? 0 : upper ? -1 : 1), upper};
}

/* For a branch that is followed by another, where both lead to one place if a value is out of a range. */
static bool branchless_merge(Converter *c)
{
    const IrNode *first = c->branch, *second = first + 2;
    if (c->mentions[first[1].label] || second->op != IR_BRANCH)
        return false;
    bool inside = !branchless_meet(c, first->label, second->label);
    RangeEnd a = branchless_bound(c, first, false), b = branchless_bound(c, second, inside);
    int64_t low = a.upper ? b.limit : a.limit, high = a.upper ? a.limit : b.limit;
    if (!a.subject || a.subject != b.subject || a.upper == b.upper || low > high ||
        (inside && !branchless_meet(c, first->label, second[1].label)))
        return false;
    Builder *builder = c->builder;
    Value offset = ir_value(builder, CLASS_INT);
    ir_op(builder, IR_ADD, offset, a.subject, ir_int(builder, -low));
    IrNode *test = ir_op(builder, IR_BRANCH, 0, offset, ir_int(builder, high - low));
    test->condition = IF_BELOW_EQUAL;
    test->label = second->label;
    if (first->width)
        ir_set_odds(test, (1 - ir_odds(first)) * (inside ? ir_odds(second) : 1 - ir_odds(second)));
    if (!inside)
        ir_reverse(test, second->label);
    return true;
}

void branchless_body(Builder *builder)
{
    ir_tidy(builder);
    Converter c = {.builder = builder,
                   .mentions = ARENA_ARRAY(&builder->arena, uint32_t, builder->body.label_count)};
    if (!liveness_find(builder, &c.liveness, false))
        return;
    c.old = ir_restart(builder);
    const IrNode *end = c.old.nodes.items + c.old.nodes.count;
    for (const IrNode *node = c.old.nodes.items; node < end; node++)
        c.mentions[node->label] += node->op != IR_LABEL;
    builder->handler = 0;
    bool changed = false;
    for (const IrNode *node = c.old.nodes.items; node < end && ir_ok(builder); node++) {
        c.branch = node;
        if (node->op == IR_BRANCH && branchless_merge(&c))
            node += 2;
        else if (node->op == IR_BRANCH && branchless_convert(&c))
            changed = true;
        else
            ir_copy(builder, node);
    }
    validate_body(builder, "branchless_body", false);
    if (changed && ir_ok(builder)) {
        prune_unreached(builder, false);
        prune_body(builder, true);
    }
}
