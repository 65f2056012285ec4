/* Loop-invariant code motion: moving what a loop computes again and again to before it.
 *
 * A load then runs even where the loop would not have reached it. Types make that safe, unless its object is
 * doubtful; see vm/ir/ir.h. No attempt is made to find the test that such a load rests on, which need not
 * name the object. It moves only if the loop reads that object, as the same type, before any test at all. */
#include "base/compact.h"
#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"

enum { LONGEST_LOOP = 1000, MOST_WRITES = 16 };

typedef struct {
    Builder *builder;
    const Body *body;
    const Frequency *frequency;
    uint8_t *definitions;  /* by value: 0, 1, or 2 for more */
    const IrNode **varies; /* by value: the head of the last loop found to assign it */
    const IrNode **proofs; /* by value: the last load found to read it before a loop's first test */
    const IrNode *writes[MOST_WRITES];
    uint32_t write_count;
    bool clobbers;
} Hoister;

/* Whether the function soon returns or throws. What such a path writes, only the rest of it can read, so
 * nothing is moved from there. */
static bool hoist_leaves_for_good(const IrNode *node)
{
    for (int steps = 0; steps < 8 && !node->handler && node->op != IR_BRANCH; steps++, node++)
        if (ir_is(node, ENDS))
            return node->op != IR_JUMP;
    return false;
}

/* Finds what the loop assigns and stores. A poll clobbers memory, so only immutable loads leave a loop
 * that can be paused. What has left an outer loop does not count. */
static void hoist_find_writes(Hoister *h, const IrNode *head, const IrNode *end)
{
    h->clobbers = false;
    h->write_count = 0;
    for (const IrNode *node = head; node <= end; node++) {
        if (node->flags & NODE_DEAD)
            continue;
        for (uint32_t i = 0; i < node->out_count; i++)
            h->varies[node->out[i]] = head;
        bool stores = node->op == IR_STORE || (node->flags & NODE_GROWS) || ir_appends_bytes(node);
        if ((!stores && (!ir_is(node, CLOBBERS) || (node->flags & NODE_QUIET))) ||
            hoist_leaves_for_good(node))
            continue;
        if (stores && h->write_count < MOST_WRITES)
            h->writes[h->write_count++] = node;
        else
            h->clobbers = true;
    }
}

static bool hoist_is_unwritten(const Hoister *h, const IrNode *load)
{
    bool written = h->clobbers;
    for (uint32_t i = 0; i < h->write_count; i++)
        written |= h->writes[i]->target == load->target &&
                   (h->writes[i]->offset == load->offset || ir_appends_bytes(h->writes[i]));
    return !written || (load->flags & NODE_IMMUTABLE);
}

static bool hoist_is_invariant(const Hoister *h, const IrNode *head, const IrNode *node)
{
    for (uint32_t i = 0; i < node->in_count; i++)
        if (h->varies[node->in[i]] == head)
            return false;
    return true;
}

/* Constants are shared and made anew, so they keep no doubt: any that is an object may be the wrong one. */
static bool hoist_is_safe(const Hoister *h, const IrNode *head, const IrNode *load)
{
    const ValueInfo *object = ir_info(h->body, load->in[0]);
    const IrNode *proof = h->proofs[load->in[0]];
    if (object->constant)
        return object->class == CLASS_POINTER && object->bits.pointer;
    return !object->doubtful || proof == load ||
           (proof && proof > head && proof->target && proof->target == load->target);
}

static bool hoist_can_move(const Hoister *h, const IrNode *head, const IrNode *node)
{
    if (!ir_is(node, PURE) || ir_throws(node) || h->definitions[node->out[0]] != 1 ||
        hoist_leaves_for_good(node))
        return false;
    if (node->op == IR_LOAD)
        return hoist_is_safe(h, head, node) && hoist_is_unwritten(h, node);
    if (node->op == IR_DIV || node->op == IR_REM)
        return ir_info(h->body, node->in[1])->constant && ir_info(h->body, node->in[1])->bits.i > 0;
    /* These need what a test has shown, or cost nothing where they are. */
    return node->op != IR_GET && node->op != IR_TAG && node->op != IR_TRUNCATE && node->op != IR_MOVE &&
           node->op != IR_COMPARE;
}

/* Adds copies of the nodes that can move, and marks the old ones dead. */
static void hoist_from(Hoister *h, IrNode *head)
{
    const IrNode *end = &h->body->nodes.items[head->offset];
    bool tested = false;
    hoist_find_writes(h, head, end);
    for (IrNode *node = head + 1; node <= end; node++) {
        if (node->flags & NODE_DEAD)
            continue;
        tested |= node->op == IR_BRANCH || ir_is(node, ENDS) || ir_throws(node);
        if (node->op == IR_LOAD && !tested)
            h->proofs[node->in[0]] = node;
        if (h->frequency[node - h->body->nodes.items].warmth == WARM && hoist_can_move(h, head, node) &&
            hoist_is_invariant(h, head, node)) {
            ir_copy(h->builder, node);
            node->flags |= NODE_DEAD;
            h->varies[node->out[0]] = NULL;
        }
    }
}

/* The old label stays for the ways in, and the ways back go to a new one. */
void hoist_invariants(Builder *builder)
{
    ir_tidy(builder);
    Body old = ir_restart(builder);
    Arena *arena = &builder->arena;
    Hoister h = {.builder = builder,
                 .body = &old,
                 .frequency = frequency_find(builder, &old, ir_find_loops(builder, &old)),
                 .definitions = arena_new(arena, old.values.count),
                 .varies = ARENA_ARRAY(arena, const IrNode *, old.values.count),
                 .proofs = ARENA_ARRAY(arena, const IrNode *, old.values.count)};
    IrLabel *heads = ARENA_ARRAY(arena, IrLabel, old.label_count);
    if (!ir_ok(builder))
        return;
    IrNode *nodes = old.nodes.items;
    memset(h.definitions + 1, 1, old.parameter_count);
    for (const IrNode *node = nodes; node < nodes + old.nodes.count; node++)
        for (uint32_t i = 0; i < node->out_count; i++)
            h.definitions[node->out[i]] += h.definitions[node->out[i]] < 2;
    for (IrNode *node = nodes; node < nodes + old.nodes.count; node++) {
        if (node->flags & NODE_DEAD)
            continue;
        IrNode *copy = ir_copy(builder, node);
        if (heads[node->label])
            copy->label = heads[node->label];
        if (!(node->flags & NODE_LOOP) || nodes + node->offset - node > LONGEST_LOOP)
            continue;
        hoist_from(&h, node);
        ir_copy(builder, node)->label = heads[node->label] = ir_label(builder);
    }
    validate_body(builder, "hoist_invariants", false);
}
