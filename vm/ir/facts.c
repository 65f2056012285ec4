/* What is known at the end of a body that is being built. */
#include "vm/ir/facts.h"

#include "vm/ir/fold.h"

typedef struct Definition {
    uint32_t time, block;
} Definition;

/* An expression: an operation with all that decides its result. */
typedef struct {
    const void *target;
    uint32_t kind, offset;
    Value a, b;
} Key;

/* The table of these forgets one when another needs its place. */
typedef struct Known {
    Key key;
    Value result;
    uint32_t time, block;
} Known;

bool facts_begin(Facts *facts, Builder *builder, uint32_t size)
{
    uint32_t capacity = 8;
    while (capacity < size * (builder->tier < TIER_HOT ? 1 : 2) && capacity < 1024)
        capacity *= 2;
    *facts = (Facts){
        .builder = builder,
        .definitions = ARENA_ARRAY(&builder->arena, Definition, builder->body.values.count),
        .value_count = builder->body.values.count,
        .edges = ARENA_ARRAY(&builder->arena, Edges, builder->body.label_count),
        .known = ARENA_ARRAY(&builder->arena, Known, capacity),
        .known_mask = capacity - 1,
    };
    /* Block 0 is above the first, for a handler that the first may reach. */
    if (VECTOR_PUSH(&builder->arena, facts->blocks, (Block){0, true}))
        facts_enter(facts, 0);
    return !builder->arena.failed;
}

static uint32_t facts_now(const Facts *facts)
{
    return facts->builder->body.nodes.count;
}

static uint32_t facts_assigned(const Facts *facts, Value value)
{
    return value < facts->value_count ? facts->definitions[value].time : 0;
}

/* A label's dominator is the nearest block that dominates every edge to it. Open blocks are those that
 * dominate this edge, so it climbs to the first of them. An edge to a handler may leave in the middle of a
 * block, so nothing that the block establishes holds there. */
void facts_edge(Facts *facts, IrLabel label, bool from_branch, bool to_handler)
{
    const Block *blocks = facts->blocks.items;
    Edges *edges = &facts->edges[label];
    if (edges->count++ == 0) {
        edges->dominator = facts->block;
        edges->branch = from_branch ? facts_now(facts) : 0;
    }
    while (!blocks[edges->dominator].open || (to_handler && edges->dominator == facts->block))
        edges->dominator = blocks[edges->dominator].dominator;
}

/* Starts a block, and makes the open blocks exactly its dominators. */
void facts_enter(Facts *facts, uint32_t dominator)
{
    Block *blocks = facts->blocks.items;
    uint32_t common = dominator;
    while (!blocks[common].open)
        common = blocks[common].dominator;
    for (uint32_t block = facts->block; block != common; block = blocks[block].dominator)
        blocks[block].open = false;
    for (uint32_t block = dominator; block != common; block = blocks[block].dominator)
        blocks[block].open = true;
    bool added = VECTOR_PUSH(&facts->builder->arena, facts->blocks, (Block){dominator, true});
    facts->block = added ? facts->blocks.count - 1 : dominator;
}

static uint32_t facts_hash(uint64_t bits)
{
    return (uint32_t)(bits * UINT64_C(0x9E3779B97F4A7C15) >> 40);
}

/* Alias analysis by type. Locations are hashed to a few classes: a collision only forgets more than it had
 * to. */
static uint32_t facts_location(const void *target, uint32_t offset, bool item)
{
    return facts_hash((uintptr_t)target + (uint64_t)offset * 2 + item) % FACTS_LOCATIONS;
}

/* Nothing is erased. It notes the time of each write, and a fact that is older is not believed. */
void facts_forget(Facts *facts, const IrNode *node)
{
    uint32_t now = facts_now(facts);
    for (uint32_t i = 0; i < node->out_count; i++)
        facts->definitions[node->out[i]] = (Definition){now, facts->block};
    bool pushes = node->op == IR_PUSH || ir_appends_bytes(node);
    if (pushes) {
        facts->written[facts_location(node->target, SLOT_SIZE, false)] = now;
        facts->written[facts_location(node->target, 0, true)] = now;
    }
    if (pushes || (node->flags & NODE_GROWS))
        facts->written[facts_location(node->target, SLOT_STORAGE, false)] = now;
    else if (ir_is(node, WRITES))
        facts->written[facts_location(node->target, node->offset, node->op == IR_SET)] = now;
    else if (ir_is(node, CLOBBERS) && !(node->flags & NODE_QUIET))
        facts->clobbered = now;
}

/* The operation that reads what a STORE or SET writes. */
static Operation facts_reader(const IrNode *store)
{
    return store->op == IR_STORE ? IR_LOAD : IR_GET;
}

/* A store has the key of the load that would read it back. */
static Key facts_key(const IrNode *node)
{
    uint32_t op = ir_is(node, WRITES) ? facts_reader(node) : (Operation)node->op;
    uint32_t flags = node->flags & (NODE_CHECKED | NODE_DIRECT);
    bool binary = node->in_count > (ir_is(node, WRITES) ? 2 : 1);
    return (Key){node->target, op | (uint32_t)node->condition << 8 | flags << 16, node->offset, node->in[0],
                 binary ? node->in[1] : 0};
}

static Key facts_test(Condition condition, Value a, Value b)
{
    return (Key){.kind = IR_BRANCH | (uint32_t)condition << 8, .a = a, .b = b};
}

static Known *facts_place(const Facts *facts, Key key)
{
    uint64_t operands = ((uint64_t)key.a * 1021 + key.b) * 8191 + key.offset;
    return &facts->known[facts_hash(operands * 65599 + key.kind) & facts->known_mask];
}

static void facts_keep(Facts *facts, Key key, Value result, uint32_t time)
{
    *facts_place(facts, key) = (Known){key, result, time, facts->block};
}

/* The operands must be older than the fact, as the node may have assigned one. */
static const Known *facts_find(const Facts *facts, Key key)
{
    const Known *known = facts_place(facts, key);
    bool same = known->key.kind == key.kind && known->key.a == key.a && known->key.b == key.b &&
                known->key.offset == key.offset && known->key.target == key.target;
    return same && facts->blocks.items[known->block].open && facts_assigned(facts, key.a) < known->time &&
                   facts_assigned(facts, key.b) < known->time
               ? known
               : NULL;
}

void facts_note(Facts *facts, const IrNode *node)
{
    facts_forget(facts, node);
    if (node->op == IR_CHECK_INDEX)
        facts_keep(facts, facts_test(IF_BELOW, node->in[0], node->in[1]), 0, facts_now(facts));
    else if (ir_is(node, WRITES))
        facts_keep(facts, facts_key(node), node->in[node->in_count - 1], facts_now(facts));
    else if (ir_is(node, PURE) && node->op != IR_MOVE)
        facts_keep(facts, facts_key(node), node->out[0], facts_now(facts));
}

/* From a < b it also keeps that a is less than something and b greater than something, with 0 for the
 * something. That is what lets a counter step without a check for overflow. */
void facts_learn(Facts *facts, uint32_t time, bool taken)
{
    IrNode test = facts->builder->body.nodes.items[time - 1];
    Value operands[] = {test.in[0], test.in[1]};
    test.in = operands;
    if (!taken)
        ir_negate(&test);
    facts_keep(facts, facts_test(test.condition, operands[0], operands[1]), 0, time);
    if (test.condition == IF_LT) {
        facts_keep(facts, facts_test(IF_LT, operands[0], 0), 0, time);
        facts_keep(facts, facts_test(IF_LT, 0, operands[1]), 0, time);
    }
}

const IrNode *facts_definition(const Facts *facts, Value value)
{
    uint32_t time = facts_assigned(facts, value);
    if (!time || !facts->blocks.items[facts->definitions[value].block].open)
        return NULL;
    const IrNode *node = &facts->builder->body.nodes.items[time - 1];
    return node->out_count == 1 && node->out[0] == value ? node : NULL;
}

Value facts_operand(const Facts *facts, Value value, uint32_t position)
{
    const IrNode *node = facts_definition(facts, value);
    if (!node || position >= node->in_count)
        return 0;
    return facts_assigned(facts, node->in[position]) < facts_assigned(facts, value) ? node->in[position] : 0;
}

Value facts_resolve(const Facts *facts, Value value)
{
    const ValueInfo *info = ir_info(&facts->builder->body, value);
    if (info->constant)
        return ir_constant(facts->builder, info->class, info->bits);
    const IrNode *node = facts_definition(facts, value);
    Value source = node && node->op == IR_MOVE ? facts_operand(facts, value, 0) : 0;
    return source ? source : value;
}

/* Whether what a LOAD or GET reads is as it was just after `time`. */
static bool facts_unwritten(const Facts *facts, const IrNode *node, uint32_t time)
{
    if (!ir_is(node, READS) || (node->flags & NODE_IMMUTABLE))
        return true;
    if ((node->flags & NODE_CHECKED) && facts->written[facts_location(node->target, SLOT_SIZE, false)] > time)
        return false;
    return facts->clobbered < time &&
           facts->written[facts_location(node->target, node->offset, node->op == IR_GET)] <= time;
}

/* Common subexpressions, and loads from an object whose fields are known from its NEW. */
Value facts_result(const Facts *facts, const IrNode *node)
{
    const Known *known = facts_find(facts, facts_key(node));
    if (known && facts_assigned(facts, known->result) <= known->time &&
        facts_unwritten(facts, node, known->time))
        return known->result;
    const IrNode *object = node->op == IR_LOAD ? facts_definition(facts, node->in[0]) : NULL;
    if (!object || object->op != IR_NEW || !facts_unwritten(facts, node, facts_assigned(facts, node->in[0])))
        return 0;
    return node->offset ? facts_operand(facts, node->in[0], node->offset - 1)
                        : ir_pointer(facts->builder, CLASS_POINTER, object->target);
}

static bool facts_is_null(const Facts *facts, Value value)
{
    const ValueInfo *info = ir_info(&facts->builder->body, value);
    return info->constant && !info->bits.pointer;
}

/* Whether `tag` is of an enum of which every case but this one has been ruled out. */
static bool facts_is_last_case(const Facts *facts, Value tag, uint64_t number)
{
    const IrNode *node = facts_definition(facts, tag);
    if (!node || node->op != IR_TAG || number >= node->width || node->width > 8)
        return false;
    for (uint32_t other = 0; other < node->width; other++)
        if (other != number && !facts_find(facts, facts_test(IF_NE, tag, ir_int(facts->builder, other))))
            return false;
    return true;
}

int facts_decide(const Facts *facts, Condition condition, Value a, Value b)
{
    const ValueInfo *first = ir_info(&facts->builder->body, a), *second = ir_info(&facts->builder->body, b);
    if (first->constant && second->constant)
        return fold_condition(condition, first->bits, second->bits);
    if (a == b && !ir_compares_floats(condition))
        return fold_condition(condition, (Slot){.u = 0}, (Slot){.u = 0});
    const IrNode *object = facts_definition(facts, a);
    if (object && object->op == IR_NEW && facts_is_null(facts, b))
        return condition == IF_NOT_SAME;
    if (facts_find(facts, facts_test(condition, a, b)))
        return 1;
    if (ir_equates_ints(condition) && second->constant && facts_is_last_case(facts, a, second->bits.u))
        return condition == IF_EQ;
    Value operands[] = {a, b};
    IrNode opposite = {.condition = (uint8_t)condition, .in = operands};
    ir_negate(&opposite);
    return facts_find(facts, facts_test(opposite.condition, operands[0], operands[1])) ? 0 : -1;
}

bool facts_can_step(const Facts *facts, Value value, bool up)
{
    return facts_find(facts, facts_test(IF_LT, up ? value : 0, up ? 0 : value)) != NULL;
}

bool facts_is_stored(const Facts *facts, const IrNode *store)
{
    IrNode load = *store;
    load.op = (uint8_t)facts_reader(store);
    load.in_count--;
    return facts_result(facts, &load) == store->in[load.in_count];
}
