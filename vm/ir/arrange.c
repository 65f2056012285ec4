/* The last pass, which puts a body in the shape that runs fastest. */
#include "vm/ir/passes.h"

enum { FEWEST_CASES = 4, LONGEST_TEST = 4 };

typedef struct {
    Builder *builder;
    Body old;
    const uint32_t *positions;
    bool *sparse; /* by node: a test in a chain that makes no switch */
} Arranger;

/* The label for one outcome of a test for equality. */
static Label arrange_outcome(const IrNode *test, bool equal)
{
    return (test->condition == IF_EQ) == equal ? test->label : test[1].label;
}

static bool arrange_is_case(const Arranger *a, const IrNode *node, Value subject)
{
    return node->op == IR_BRANCH && node->condition <= IF_NE && node->in[0] == subject &&
           ir_info(&a->old, node->in[1])->constant && a->old.nodes.items + a->positions[node->label] > node;
}

static const IrNode *arrange_next_case(const Arranger *a, const IrNode *test)
{
    const IrNode *node = a->old.nodes.items + a->positions[arrange_outcome(test, false)];
    while (node->op == IR_LABEL && !(node->flags & NODE_LOOP))
        node++;
    return arrange_is_case(a, node, test->in[0]) ? node : NULL;
}

static bool arrange_switch(Arranger *a, IrNode *first)
{
    if (a->sparse[first - a->old.nodes.items] || !first->in_count || !arrange_is_case(a, first, first->in[0]))
        return false;
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    uint32_t count = 0;
    const IrNode *last = first;
    for (const IrNode *test = first; test; test = arrange_next_case(a, last = test), count++) {
        int64_t constant = ir_info(&a->old, test->in[1])->bits.i;
        lowest = constant < lowest ? constant : lowest;
        highest = constant > highest ? constant : highest;
        a->sparse[test - a->old.nodes.items] = true;
    }
    uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    if (count < FEWEST_CASES || range > (uint64_t)count * 16 || lowest < INT32_MIN / 2 ||
        highest > INT32_MAX / 2)
        return false;
    Switch *table = arena_new(&a->builder->arena, sizeof *table + ((size_t)range + 1) * sizeof(Label));
    if (!table)
        return false;
    table->lowest = lowest;
    table->count = (uint32_t)range + 1;
    for (const IrNode *test = first; test; test = arrange_next_case(a, test)) {
        Label *label = &table->labels[ir_info(&a->old, test->in[1])->bits.i - lowest];
        *label = *label ? *label : arrange_outcome(test, true);
    }
    for (uint32_t i = 0; i < table->count; i++)
        table->labels[i] = table->labels[i] ? table->labels[i] : arrange_outcome(last, false);
    IrNode *node = ir_op(a->builder, IR_SWITCH, 0, first->in[0], 0);
    node->label = arrange_outcome(last, false);
    node->target = table;
    first->flags |= NODE_DEAD;
    return true;
}

/* A jump back to a test that may leave the loop becomes a copy of that test, so a round takes one branch.
 * Not if the test has become a switch, which skips the label that the copy would lead to. */
static bool arrange_invert(Arranger *a, const IrNode *jump)
{
    const IrNode *nodes = a->old.nodes.items, *head = nodes + a->positions[jump->label], *test = head + 1;
    if (head > jump)
        return false;
    while (test - head <= LONGEST_TEST &&
           (ir_is(test, PURE) || test->op == IR_CHECK_INDEX || test->op == IR_POLL) && !test->handler)
        test++;
    if (test->op != IR_BRANCH || (test->flags & NODE_DEAD) || a->positions[test->label] <= head->offset ||
        (test[1].flags & NODE_COLD))
        return false;
    for (const IrNode *node = head + 1; node < test; node++)
        ir_copy(a->builder, node);
    IrNode *copy = ir_copy(a->builder, test);
    ir_negate(copy);
    copy->label = test[1].label;
    if (jump[1].label != test->label)
        ir_add(a->builder, IR_JUMP, (Span){0})->label = test->label;
    return true;
}

void arrange_body(Builder *builder)
{
    ir_tidy(builder);
    Arranger a = {builder, ir_restart(builder), NULL, NULL};
    a.sparse = ARENA_ARRAY(&builder->arena, bool, a.old.nodes.count);
    a.positions = ir_find_loops(builder, &a.old);
    const Place *place = NULL;
    for (IrNode *node = a.old.nodes.items; a.positions && node < a.old.nodes.items + a.old.nodes.count;
         node++) {
        if (arrange_switch(&a, node) || (node->op == IR_JUMP && arrange_invert(&a, node)))
            continue;
        IrNode *copy = ir_copy(builder, node);
        /* Any label may have become the head of a loop, where a trace can be taken. */
        place = copy->place ? copy->place : place;
        if (copy->op == IR_LABEL)
            copy->place = place;
    }
    prune_unreached(builder, true);
    dump_body(builder);
}
