/* The last pass, which puts a body in the shape that runs fastest. */
#include "base/compact.h"
#include "vm/ir/passes.h"

enum { FEWEST_CASES = 4, MOST_MISSED_CASES = 8, LONGEST_TEST = 4 };

typedef struct {
    Builder *builder;
    Body old;
    const uint32_t *positions;
    bool *sparse;    /* by node: a test in a chain that makes no switch */
    IrLabel *bodies; /* by the label of a loop that can be inverted: what follows its test */
} Arranger;

static bool arrange_is_threaded(const Arranger *a)
{
    return a->builder->tier < TIER_METERED;
}

/* The label for one outcome of a test for equality. */
static IrLabel arrange_outcome(const IrNode *test, bool equal)
{
    return (test->condition == IF_EQ) == equal ? test->label : test[1].label;
}

static bool arrange_is_case(const Arranger *a, const IrNode *node, Value subject)
{
    return node->op == IR_BRANCH && ir_equates_ints(node->condition) && node->in[0] == subject &&
           ir_info(&a->old, node->in[1])->constant && a->old.nodes.items + a->positions[node->label] > node;
}

static const IrNode *arrange_next_case(const Arranger *a, const IrNode *test)
{
    const IrNode *node = ir_past_labels(a->old.nodes.items + a->positions[arrange_outcome(test, false)]);
    return arrange_is_case(a, node, test->in[0]) ? node : NULL;
}

/* Makes a jump table of a chain of tests of one value, if their constants are dense. The tests are marked
 * either way, so that a long chain is looked at once and not again from each link. */
static bool arrange_switch(Arranger *a, const IrNode *first)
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
    Switch *table = arena_new(&a->builder->arena, sizeof *table + ((size_t)range + 1) * sizeof(IrLabel));
    float *odds = ARENA_ARRAY(&a->builder->arena, float, (size_t)range + 2), rest = 1;
    if (!table || !odds)
        return false;
    table->odds = odds;
    table->lowest = lowest;
    table->count = (uint32_t)range + 1;
    for (const IrNode *test = first; test; test = arrange_next_case(a, test)) {
        int64_t i = ir_info(&a->old, test->in[1])->bits.i - lowest;
        float equal = test->condition == IF_EQ ? ir_odds(test) : 1 - ir_odds(test);
        if (table->labels[i])
            continue;
        table->labels[i] = arrange_outcome(test, true);
        rest -= odds[i] = rest * equal;
    }
    odds[table->count] = rest;
    for (uint32_t i = 0; i < table->count; i++)
        table->labels[i] = table->labels[i] ? table->labels[i] : arrange_outcome(last, false);
    /* A CPU foresees a test more surely than a jump by a table, so the usual outcome does without that. */
    if (rest > 0.8F && count <= MOST_MISSED_CASES && !arrange_is_threaded(a))
        return false;
    for (uint32_t i = 0; i < table->count && !arrange_is_threaded(a); i++) {
        if (odds[i] < 0.7F)
            continue;
        IrNode *test = ir_op(a->builder, IR_BRANCH, 0, first->in[0], ir_int(a->builder, lowest + i));
        test->condition = IF_EQ;
        test->label = table->labels[i];
        ir_set_odds(test, odds[i]);
    }
    IrNode *node = ir_op(a->builder, IR_SWITCH, 0, first->in[0], 0);
    node->label = arrange_outcome(last, false);
    node->target = table;
    return true;
}

/* The first node of a loop, past its poll if it has one. */
static const IrNode *arrange_first(const IrNode *head)
{
    return head + 1 + (head[1].op == IR_POLL);
}

static bool arrange_reads_memory(const IrNode *first, const IrNode *test)
{
    for (const IrNode *node = first; node < test; node++)
        if (ir_is(node, READS) && !(node->flags & NODE_IMMUTABLE))
            return true;
    return false;
}

/* Whether the nodes up to `test` leave alone all that they start from, so that they can be run again. */
static bool arrange_can_repeat(const IrNode *first, const IrNode *test)
{
    for (const IrNode *writer = first; writer < test; writer++)
        for (const IrNode *reader = first; writer->out_count && reader <= writer; reader++)
            for (uint32_t i = 0; i < reader->in_count; i++)
                if (reader->in[i] == writer->out[0])
                    return false;
    return true;
}

/* The test that may leave the loop, if it comes soon enough after the head to be copied; or NULL. */
static const IrNode *arrange_loop_test(const Arranger *a, const IrNode *head)
{
    const IrNode *first = arrange_first(head), *test = first;
    while (test - first < LONGEST_TEST && (ir_is(test, PURE) || test->op == IR_CHECK_INDEX) && !test->handler)
        test++;
    if (test->op != IR_BRANCH || a->positions[test->label] <= head->offset || (test[1].flags & NODE_COLD))
        return NULL;
    bool can_pause = !arrange_reads_memory(first, test) || arrange_can_repeat(first, test);
    return can_pause || !arrange_is_threaded(a) ? test : NULL;
}

/* Follows a loop's test with the label that its copies will lead to.
 *
 * The interpreter polls in a backward branch itself, which saves an instruction, so in an inverted loop it
 * pauses after the test. What the test has read may be stale by the time that it goes on. The poll therefore
 * names the head as the place to resume, and to the program the pause has come before the test. */
static void arrange_open_body(Arranger *a, const IrNode *head, const IrNode *test)
{
    if (!arrange_is_threaded(a)) {
        a->bodies[head->label] = test[1].label;
        return;
    }
    ir_mark(a->builder, a->bodies[head->label] = ir_label(a->builder))->place = head[1].place;
    ir_add(a->builder, IR_POLL, (Span){0})->label = arrange_reads_memory(head, test) ? head->label : 0;
}

/* Loop inversion: a jump back to the test becomes a copy of it, so that a round takes one branch, not two. */
static bool arrange_invert(Arranger *a, const IrNode *jump)
{
    if (!a->bodies[jump->label])
        return false;
    const IrNode *head = a->old.nodes.items + a->positions[jump->label], *test = arrange_loop_test(a, head);
    for (const IrNode *node = arrange_is_threaded(a) ? arrange_first(head) : head + 1; node < test; node++)
        ir_copy(a->builder, node);
    ir_reverse(ir_copy(a->builder, test), a->bodies[head->label]);
    if (jump[1].label != test->label)
        ir_add(a->builder, IR_JUMP, (Span){0})->label = test->label;
    return true;
}

/* The interpreter's polls happen only on the way back to their label, and inversion may leave no such way. */
static void arrange_drop_idle_polls(Builder *builder)
{
    Body *body = &builder->body;
    bool *returned_to = ARENA_ARRAY(&builder->arena, bool, body->label_count);
    for (IrNode *node = body->nodes.items + body->nodes.count; returned_to && node-- > body->nodes.items;) {
        if (node->op == IR_JUMP || node->op == IR_BRANCH)
            returned_to[node->label] = true;
        else if (node->op == IR_POLL &&
                 (node == body->nodes.items || node[-1].op != IR_LABEL || !returned_to[node[-1].label]))
            node->flags |= NODE_DEAD;
    }
    ir_sweep(body);
}

void arrange_body(Builder *builder)
{
    ir_tidy(builder);
    Arranger a = {.builder = builder, .old = ir_restart(builder)};
    a.sparse = ARENA_ARRAY(&builder->arena, bool, a.old.nodes.count);
    a.bodies = ARENA_ARRAY(&builder->arena, IrLabel, a.old.label_count);
    a.positions = ir_find_loops(builder, &a.old);
    const Place *place = NULL;
    const IrNode *head = NULL, *test = NULL;
    for (const IrNode *node = a.old.nodes.items; a.positions && node < a.old.nodes.items + a.old.nodes.count;
         node++) {
        /* A test that becomes a switch gets no entry in `bodies`, so its loop is not inverted. */
        if (arrange_switch(&a, node) || (node->op == IR_JUMP && arrange_invert(&a, node)))
            continue;
        IrNode *copy = ir_copy(builder, node);
        /* Any label may have become the head of a loop, where a trace can be taken. */
        place = copy->place ? copy->place : place;
        if (copy->op == IR_LABEL)
            copy->place = place;
        if (node->flags & NODE_LOOP)
            test = arrange_loop_test(&a, head = node);
        else if (node == test)
            arrange_open_body(&a, head, test);
    }
    if (arrange_is_threaded(&a))
        arrange_drop_idle_polls(builder);
    prune_unreached(builder, true);
    validate_body(builder, "arrange_body", true);
#ifdef LANG_DUMP
    dump_body(builder);
#endif
}
