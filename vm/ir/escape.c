/* Partial escape analysis. An object that only one value refers to need not exist: each of its slots becomes
 * a value. Once a closure is inlined, this removes it and the cells of the variables that it shares.
 *
 * So that no second reference arises, a value may be copied or escape only at its last use. A copy hands the
 * slots on, and the values that do so to each other form a group. An escape makes the object then, and on
 * that way alone. A value may also be NULL or of several shapes in turn, so its shape and tag are two more
 * of its slots. */
#include "base/compact.h"
#include "vm/ir/frequency.h"
#include "vm/ir/liveness.h"
#include "vm/ir/passes.h"
#include "vm/primitive.h"

enum { LARGEST_OBJECT = 16, LONGEST_SINKING = 64, CLASS_COUNT = CLASS_POINTER + 1 };

/* A set of fields has a bit for each offset and class, since cases of an enum differ in what they put where.
 */
typedef uint64_t FieldSet;
_Static_assert(LARGEST_OBJECT *CLASS_COUNT <= 64, "a set of fields fits its type");

typedef struct {
    Value leader; /* of its group, by union-find; 0 if it is no candidate */
    Value shape;  /* the value for that, which is followed by those for the tag and the fields */
    /* The rest is of the group, and kept by its leader. */
    const IrNode *made; /* one of its NEWs */
    FieldSet fields;
    float gain; /* in allocations that are saved */
    bool mixed, nullable, escapes, shared;
} Candidate;

typedef struct {
    Builder *builder;
    Body old;
    Candidate *candidates; /* by value */
    uint32_t *dying;       /* by node: a bit for each of its first inputs that is not needed after it */
    const Frequency *frequency;
} Escaper;

static Value escape_leader(const Escaper *e, Value value)
{
    Candidate *all = e->candidates;
    while (all[value].leader && all[value].leader != value)
        value = all[value].leader = all[all[value].leader].leader;
    return all[value].leader;
}

static Candidate *escape_group(const Escaper *e, Value value)
{
    Value leader = escape_leader(e, value);
    return leader ? &e->candidates[leader] : NULL;
}

/* Whether it is NULL or a case without fields. */
static bool escape_is_bare(const Body *body, Value value)
{
    const ValueInfo *info = ir_info(body, value);
    return info->constant && info->class == CLASS_REFERENCE &&
           (!info->bits.object || layout_shape_of(info->bits.object)->bare == info->bits.object);
}

static FieldSet escape_field(const Escaper *e, uint32_t offset, Value value)
{
    return (FieldSet)1 << ((offset - 1) * CLASS_COUNT + ir_info(&e->old, value)->class);
}

/* The field that a LOAD or STORE names, or none. */
static FieldSet escape_accessed(const Escaper *e, const IrNode *node)
{
    if ((node->op != IR_LOAD && node->op != IR_STORE) || node->offset == 0)
        return 0;
    return escape_field(e, node->offset, node->op == IR_LOAD ? node->out[0] : node->in[1]);
}

/* Growing a list takes the real thing, but keeps no reference to it. */
static bool escape_borrows(const IrNode *node)
{
    return node->op == IR_NATIVE && node->native == primitive_reserve;
}

/* Whether the node can do with the slots of its first input. */
static bool escape_looks_inside(const Escaper *e, const IrNode *node)
{
    if (node->op == IR_LOAD || node->op == IR_STORE)
        return node->offset <= LARGEST_OBJECT && (node->op == IR_LOAD || node->in[1] != node->in[0]);
    if (node->op == IR_BRANCH || node->op == IR_COMPARE)
        return escape_is_bare(&e->old, node->in[1]);
    return node->op == IR_TAG || escape_borrows(node) ||
           (node->op == IR_MOVE && escape_group(e, node->out[0]));
}

/* Leaves as candidates the values that are only ever given new objects, bare ones, or those of candidates.
 * Returns whether there are any. */
static bool escape_sift(Escaper *e)
{
    const Body *body = &e->old;
    bool any = false;
    for (bool changed = true; changed;) {
        changed = any = false;
        for (uint32_t at = 0; at < body->nodes.count; at++) {
            const IrNode *node = &body->nodes.items[at];
            bool fresh = node->op == IR_NEW && node->in_count <= LARGEST_OBJECT;
            if (fresh || (node->op == IR_MOVE &&
                          (escape_is_bare(body, node->in[0]) ||
                           (e->candidates[node->in[0]].leader && (!e->dying || (e->dying[at] & 1)))))) {
                any |= fresh && e->candidates[node->out[0]].leader;
                continue;
            }
            for (uint32_t i = 0; i < node->out_count; i++) {
                changed |= e->candidates[node->out[i]].leader != 0;
                e->candidates[node->out[i]].leader = 0;
            }
        }
    }
    return any;
}

static bool escape_find_last_uses(Escaper *e)
{
    Liveness liveness;
    e->dying = ARENA_ARRAY(&e->builder->arena, uint32_t, e->old.nodes.count);
    if (!liveness_find(e->builder, &liveness, false))
        return false;
    for (uint32_t at = e->old.nodes.count; at-- > 0;) {
        IrNode effect = e->old.nodes.items[at];
        uint32_t count = effect.in_count;
        effect.in_count = 0;
        liveness_after(&liveness, &effect);
        liveness_before(&liveness, &effect);
        for (uint32_t i = 0; i < count && i < 32; i++)
            e->dying[at] |= (uint32_t)!liveness_is_live(&liveness, effect.in[i]) << i;
        liveness_before(&liveness, &e->old.nodes.items[at]);
    }
    e->frequency = frequency_find(e->builder, &e->old, liveness.positions);
    return e->frequency != NULL;
}

/* The storage of lists has one shape for all lengths. */
static void escape_note_making(const Escaper *e, Candidate *group, const IrNode *node, float runs)
{
    if (node->op == IR_NEW) {
        group->mixed |=
            group->made && (group->made->target != node->target || group->made->in_count != node->in_count);
        group->made = node;
        group->gain += runs;
        for (uint32_t i = 0; i < node->in_count; i++)
            group->fields |= escape_field(e, 1 + i, node->in[i]);
    } else if (ir_info(&e->old, node->in[0])->constant) {
        group->mixed |= ir_info(&e->old, node->in[0])->bits.object != NULL;
        group->nullable = true;
    }
}

/* Making an object later must be clearly rarer, as its fields take registers meanwhile. Those of a list are
 * few, and worth it for the stores alone. */
static void escape_note_uses(const Escaper *e, uint32_t at)
{
    const IrNode *node = &e->old.nodes.items[at];
    float runs = e->frequency[at].runs;
    for (uint32_t i = 0; i < node->in_count; i++) {
        Candidate *group = escape_group(e, node->in[i]);
        if (!group)
            continue;
        if (i > 0 || !escape_looks_inside(e, node)) {
            group->escapes = true;
            group->shared |= i >= 32 || !(e->dying[at] >> i & 1);
            group->gain -= 1.2F * runs;
        } else if (escape_borrows(node)) {
            group->escapes = true;
            group->gain -= 2 * runs;
        } else {
            group->fields |= escape_accessed(e, node);
            group->gain += node->op == IR_STORE && node->offset == SLOT_SIZE ? runs / 8 : 0;
        }
    }
}

/* Forms the groups, and drops the candidates of those that cannot be replaced or would not gain. */
static bool escape_choose(Escaper *e)
{
    const IrNode *nodes = e->old.nodes.items;
    for (const IrNode *node = nodes; node < nodes + e->old.nodes.count; node++)
        if (node->op == IR_MOVE && escape_group(e, node->out[0]) && escape_group(e, node->in[0]))
            escape_group(e, node->out[0])->leader = escape_leader(e, node->in[0]);
    for (uint32_t at = 0; at < e->old.nodes.count; at++) {
        Candidate *group = nodes[at].out_count ? escape_group(e, nodes[at].out[0]) : NULL;
        if (group)
            escape_note_making(e, group, &nodes[at], e->frequency[at].runs);
        escape_note_uses(e, at);
    }
    bool any = false;
    for (Value value = 1; value < e->old.values.count; value++) {
        const Candidate *group = escape_group(e, value);
        if (!group || !group->made || group->shared || (group->escapes && (group->mixed || group->gain <= 0)))
            continue;
        e->candidates[value].shape = ir_value(e->builder, CLASS_POINTER);
        ir_value(e->builder, CLASS_INT);
        for (FieldSet rest = group->fields; rest; rest &= rest - 1)
            ir_value(e->builder, (SlotClass)(__builtin_ctzll(rest) % CLASS_COUNT));
        any = true;
    }
    return any;
}

/* All the values that stand for an object. It is empty for one that is not replaced. */
static Span escape_slots(const Escaper *e, Value object)
{
    Value shape = e->candidates[object].shape;
    return (Span){shape, shape ? 2 + (uint32_t)__builtin_popcountll(escape_group(e, object)->fields) : 0};
}

static Value escape_slot(const Escaper *e, Value object, FieldSet field)
{
    return e->candidates[object].shape + 2 +
           (Value)__builtin_popcountll(escape_group(e, object)->fields & (field - 1));
}

static void escape_copy(const Escaper *e, Value to, Value from)
{
    ir_op(e->builder, IR_MOVE, to, from, 0);
}

static Value escape_shape_of(const Escaper *e, Value bare)
{
    const Object *object = ir_info(&e->old, bare)->bits.object;
    return ir_pointer(e->builder, CLASS_POINTER, object ? layout_shape_of(object) : NULL);
}

/* Gives the value a real object, unless it is NULL. */
static void escape_materialise(const Escaper *e, Value object)
{
    Builder *builder = e->builder;
    const Candidate *group = escape_group(e, object);
    IrLabel done = ir_label(builder);
    if (group->nullable) {
        ir_zero(builder, (Span){object, 1});
        ir_branch(builder, IF_SAME, e->candidates[object].shape, ir_pointer(builder, CLASS_POINTER, NULL),
                  done);
    }
    IrNode *made = ir_copy(builder, group->made);
    made->out[0] = object;
    for (uint32_t i = 0; i < made->in_count; i++)
        made->in[i] = escape_slot(e, object, escape_field(e, 1 + i, made->in[i]));
    if (group->nullable)
        ir_mark(builder, done);
}

/* Every slot gets a value, since it may be live here as far as a stack map can tell. */
static void escape_assign(const Escaper *e, const IrNode *node)
{
    Builder *builder = e->builder;
    Span slots = escape_slots(e, node->out[0]);
    if (ir_info(&builder->body, node->out[0])->doubtful)
        ir_doubt(builder, slots);
    if (node->op == IR_MOVE && e->candidates[node->in[0]].shape) {
        ir_move(builder, slots, escape_slots(e, node->in[0]));
        return;
    }
    Value shape = node->op == IR_NEW ? ir_pointer(builder, CLASS_POINTER, node->target)
                                     : escape_shape_of(e, node->in[0]);
    const Shape *known = ir_info(&builder->body, shape)->bits.pointer;
    ir_zero(builder, slots);
    escape_copy(e, slots.first, shape);
    escape_copy(e, slots.first + 1, ir_int(builder, known ? known->tag : 0));
    for (uint32_t i = 0; node->op == IR_NEW && i < node->in_count; i++)
        escape_copy(e, escape_slot(e, node->out[0], escape_field(e, 1 + i, node->in[i])), node->in[i]);
}

/* The list that was lent gives up its storage, since the collector takes each to have one owner. */
static void escape_lend(const Escaper *e, const IrNode *node)
{
    Builder *builder = e->builder;
    Value list = node->in[0], null = ir_pointer(builder, CLASS_REFERENCE, NULL);
    escape_materialise(e, list);
    ir_copy(builder, node);
    for (int stores = 0; stores < 2; stores++) {
        IrNode *access = stores ? ir_op(builder, IR_STORE, 0, list, null)
                                : ir_op(builder, IR_LOAD,
                                        escape_slot(e, list, escape_field(e, SLOT_STORAGE, list)), list, 0);
        access->target = node->target;
        access->offset = SLOT_STORAGE;
        access->flags = stores ? NODE_BARRIER : 0;
    }
}

static void escape_look_inside(const Escaper *e, const IrNode *node)
{
    Value object = node->in[0], shape = e->candidates[object].shape;
    FieldSet field = escape_accessed(e, node);
    if (node->op == IR_STORE) {
        escape_copy(e, escape_slot(e, object, field), node->in[1]);
    } else if (node->op == IR_LOAD || node->op == IR_TAG) {
        escape_copy(e, node->out[0], field ? escape_slot(e, object, field) : shape + (node->op == IR_TAG));
    } else if (escape_borrows(node)) {
        escape_lend(e, node);
    } else {
        Value other = escape_shape_of(e, node->in[1]);
        IrNode *test = ir_copy(e->builder, node);
        test->in[0] = shape;
        test->in[1] = other;
    }
}

static void escape_rewrite(const Escaper *e, const IrNode *node)
{
    bool inside = node->in_count && e->candidates[node->in[0]].shape && escape_looks_inside(e, node);
    for (uint32_t i = inside; i < node->in_count; i++)
        if (e->candidates[node->in[i]].shape)
            escape_materialise(e, node->in[i]);
    if (node->out_count && e->candidates[node->out[0]].shape)
        escape_assign(e, node);
    else if (inside)
        escape_look_inside(e, node);
    else
        ir_copy(e->builder, node);
}

/* An object that is given twice to one node is made twice, and the first is never used. */
bool escape_replace_scalars(Builder *builder)
{
    Escaper e = {.builder = builder, .old = builder->body};
    e.candidates = ARENA_ARRAY(&builder->arena, Candidate, e.old.values.count);
    if (!ir_ok(builder))
        return false;
    for (Value value = e.old.parameter_count + 1; value < e.old.values.count; value++)
        if (e.old.values.items[value].class == CLASS_REFERENCE && !e.old.values.items[value].constant)
            e.candidates[value].leader = value;
    if (!escape_sift(&e) || !escape_find_last_uses(&e) || !escape_sift(&e) || !escape_choose(&e) ||
        !ir_ok(builder))
        return false;
    ir_restart(builder);
    builder->handler = 0;
    for (const IrNode *node = e.old.nodes.items;
         node < e.old.nodes.items + e.old.nodes.count && ir_ok(builder); node++)
        escape_rewrite(&e, node);
    validate_body(builder, "escape_replace_scalars", false);
    return true;
}

/* The NEW that gives the move its object, if that can as well be made where the move is; or NULL. Past the
 * head of a loop, one object would become many. */
static IrNode *escape_sinkable(const Body *body, IrNode *move)
{
    IrNode *made = move - 1;
    for (; made->op != IR_NEW || made->out[0] != move->in[0]; made--)
        if (made == body->nodes.items || move - made >= LONGEST_SINKING || (made->flags & NODE_LOOP))
            return NULL;
    for (const IrNode *node = made; node < move; node++)
        for (uint32_t i = 0; i < node->out_count; i++)
            for (uint32_t j = 0; j < made->in_count; j++)
                if (node->out[i] == made->in[j])
                    return NULL;
    return made;
}

bool escape_sink_allocations(Builder *builder)
{
    Body *body = &builder->body;
    uint8_t *mentions = arena_new(&builder->arena, body->values.count); /* 3 stands for more than 2 */
    if (!ir_find_loops(builder, body) || !ir_ok(builder))
        return false;
    IrNode *end = body->nodes.items + body->nodes.count;
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++)
            mentions[node->out[i]] += mentions[node->out[i]] < 3;
    bool any = false;
    for (IrNode *node = body->nodes.items + 1; node < end; node++) {
        bool only_use = node->op == IR_MOVE && mentions[node->in[0]] == 2 &&
                        node->in[0] > body->parameter_count &&
                        ir_info(body, node->in[0])->class == CLASS_REFERENCE;
        IrNode *made = only_use ? escape_sinkable(body, node) : NULL;
        if (!made)
            continue;
        made->out[0] = node->out[0];
        *node = *made;
        *made = (IrNode){.op = IR_TRAP, .flags = NODE_DEAD};
        any = true;
    }
    ir_sweep(body);
    validate_body(builder, "escape_sink_allocations", false);
    return any;
}
