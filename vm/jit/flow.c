/* Machine code for control flow, and the order in which a body is translated.
 *
 * It goes by traces: from each branch it follows the likelier way, and leaves the other for later, until it
 * meets code that is done. The most frequent way that is left starts the next trace. So what usually runs
 * falls through and is dense, and as it comes first to each label, it is the rarer ways that must move
 * values to suit it. */
#include "base/compact.h"
#include "vm/jit/translator.h"

#ifdef MACHINE

enum { TIGHT_LOOP = 24 }; /* nodes */

static const IrNode *flow_node(const Translator *t, uint32_t position)
{
    return &t->analysis.body->nodes.items[position];
}

/* The label at `position` if its code has been made, or 0. */
static IrLabel flow_done(const Translator *t, uint32_t position)
{
    const IrNode *node = flow_node(t, position);
    return node->op == IR_LABEL && t->r->labels[node->label] ? node->label : 0;
}

/* The mark of code that can go on at `position` with the registers as they are, or 0. */
static Mark flow_ready(const Translator *t, uint32_t position)
{
    IrLabel label = flow_done(t, position);
    return label && registers_suit(t->r, label) ? t->labels[label] : 0;
}

static void flow_defer(Translator *t, Mark mark, uint32_t position, float runs, const RegisterState *state)
{
    Arena *arena = t->a->arena;
    (void)VECTOR_PUSH(arena, t->ways, (Way){mark, position, runs, arena_copy(arena, state, sizeof *state)});
}

/* A mark that leads from the node at hand to `position`, as it does with these odds. */
static Mark flow_way(Translator *t, uint32_t position, float odds)
{
    Mark mark = flow_ready(t, position);
    if (!mark)
        flow_defer(t, mark = assembler_mark(t->a), position,
                   t->analysis.frequency[t->r->position].runs * odds, &t->r->now);
    return mark;
}

/* A handler has no way in but from the driver, and finds every value in its slot. */
void flow_catch(Translator *t, IrLabel handler)
{
    if (!t->handlers[handler])
        flow_defer(t, t->handlers[handler] = assembler_mark(t->a), analysis_position(&t->analysis, handler),
                   0, &(RegisterState){0});
}

/* If the likely way needs no more code, as at the end of a loop, the trace goes on along the other. */
static uint32_t flow_branch(Translator *t, const IrNode *node)
{
    Test test = translate_test(t, node, node->condition);
    uint32_t at = t->r->position, ways[] = {at + 1, analysis_position(&t->analysis, node->label)};
    float odds = t->analysis.frequency[at].odds;
    bool taken = t->analysis.next[at] != at + 1;
    if (flow_ready(t, ways[taken])) {
        translate_jump_if(t, test, taken, flow_ready(t, ways[taken]));
        if (t->analysis.frequency[ways[!taken]].warmth == WARM) {
            registers_aim(t->r, ways[!taken]);
            return ways[!taken];
        }
        assembler_jump(t->a, flow_way(t, ways[!taken], taken ? 1 - odds : odds));
        return NOWHERE;
    }
    translate_jump_if(t, test, !taken, flow_way(t, ways[!taken], taken ? 1 - odds : odds));
    return ways[taken];
}

/* A subject below the lowest case wraps round, so one unsigned comparison checks both ends. */
static void flow_switch(Translator *t, const IrNode *node)
{
    const Switch *table = node->target;
    Register subject = registers_use(t->r, node->in[0]);
    Mark *ways = ARENA_ARRAY(t->a->arena, Mark, table->count + 1);
    if (!ways)
        return;
    for (uint32_t i = 0; i <= table->count; i++) {
        IrLabel label = i < table->count ? table->labels[i] : node->label;
        uint32_t position = analysis_position(&t->analysis, label);
        if (t->cases[label].from != node) {
            float runs = t->analysis.frequency[t->r->position].runs,
                  share = t->analysis.frequency[position].runs;
            t->cases[label] = (CaseWay){node, flow_way(t, position, share < runs ? share / runs : 1)};
        }
        ways[i] = t->cases[label].mark;
    }
    machine_arithmetic(t->a, IR_ADD, SCRATCH, subject, constant(-table->lowest), 0);
    machine_branch(t->a, IF_BELOW_EQUAL, true, SCRATCH, constant(table->count), ways[table->count]);
    machine_switch(t->a, ways, table->count);
}

/* Returns whether the trace goes on. */
static bool flow_label(Translator *t, const IrNode *node)
{
    Registers *r = t->r;
    if (r->labels[node->label]) {
        registers_conform(r, node->label);
        assembler_jump(t->a, t->labels[node->label]);
        return false;
    }
    bool loop = node->flags & NODE_LOOP;
    registers_enter(r, node);
    if (loop && registers_is_long_loop(r))
        machine_align(t->a, node->offset - r->position < TIGHT_LOOP &&
                                t->analysis.frequency[r->position].odds > 0.95F);
    t->labels[node->label] = assembler_here(t->a);
    if (loop)
        translate_alarm(t);
    return true;
}

/* Returns the position of the next node of the trace, or NOWHERE. */
static uint32_t flow_step(Translator *t, const IrNode *node)
{
    switch (node->op) {
    case IR_LABEL:
        return flow_label(t, node) ? t->r->position + 1 : NOWHERE;
    case IR_BRANCH:
        return flow_branch(t, node);
    case IR_SWITCH:
        flow_switch(t, node);
        return NOWHERE;
    case IR_JUMP:
        break;
    default:
        translate_node(t, node);
        if (ir_is_call(node))
            registers_aim(t->r, t->r->position + 1);
    }
    return t->analysis.next[t->r->position];
}

/* Like translate_alarm, it needs no safepoint and spills nothing. */
static void flow_sample(Translator *t, const SampleSite *site)
{
    if (!site)
        return;
    Mark due = assembler_mark(t->a);
    machine_branch(t->a, IF_BELOW, false, FRAME, IN_VM(alarm), due);
    Mark back = assembler_here(t->a);
    Section section = translate_out_of_line(t, due);
    machine_load(t->a, SCRATCH, constant((intptr_t)site));
    machine_call(t->a, translate_stub(t, STUB_SAMPLE));
    assembler_jump(t->a, back);
    t->a->section = section;
}

static void flow_trace(Translator *t, uint32_t position)
{
    registers_aim(t->r, position);
    while (position != NOWHERE && ir_ok(t->builder)) {
        t->r->position = position;
        NodeSites sites = t->sites ? t->sites[position] : (NodeSites){0};
        flow_sample(t, sites.before);
        position = flow_step(t, flow_node(t, position));
        if (position != NOWHERE)
            flow_sample(t, sites.after);
        registers_finish(t->r);
    }
}

static Way flow_take_most_frequent(Translator *t)
{
    Way *ways = t->ways.items, *best = ways;
    for (Way *way = ways; way < ways + t->ways.count; way++)
        best = way->runs > best->runs ? way : best;
    Way taken = *best;
    *best = ways[--t->ways.count];
    return taken;
}

void flow_translate(Translator *t)
{
    flow_trace(t, 0);
    while (t->ways.count && ir_ok(t->builder)) {
        Way way = flow_take_most_frequent(t);
        t->r->now = *way.registers;
        Mark ready = flow_ready(t, way.position);
        if (ready) {
            assembler_alias(t->a, way.mark, ready);
        } else {
            assembler_bind(t->a, way.mark);
            flow_trace(t, way.position);
        }
    }
}

#endif
