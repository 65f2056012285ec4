/* Giving each value a slot of the frame. Values share one if the stretches of nodes in which they are live
 * do not meet. */
#include "vm/ir/flow.h"
#include "vm/state.h"

enum { SCRATCH_SLOTS = 4, MOST_REFERENCE_WORK = 1 << 27 };

/* Node i reads at the moment 2i + 2, and writes at 2i + 3. */
typedef struct {
    uint32_t start, end;
    Value next_starting, next_ending;
} Stretch;

typedef struct {
    Value starting, ending;
} Moment;

static void storage_extend(Stretch *stretch, uint32_t moment)
{
    if (!stretch->start || moment < stretch->start)
        stretch->start = moment;
    if (moment > stretch->end)
        stretch->end = moment;
}

static void storage_measure(const Flow *flow, Stretch *stretches)
{
    const Body *body = flow->body;
    for (Value value = 1; value <= body->parameter_count; value++)
        storage_extend(&stretches[value], 1);
    for (uint32_t at = 0; at < body->nodes.count; at++) {
        const IrNode *node = &body->nodes.items[at];
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++)
            if (flow->ranks[node->out[i]])
                storage_extend(&stretches[node->out[i]], 2 * at + 2 + (i < node->out_count));
        if (node->label)
            FOR_EACH_LIVE_AT(flow, node->label, value)
                storage_extend(&stretches[value], 2 * at + 2);
    }
}

/* A move costs nothing if its two values share a slot, so one that has just been freed is taken first. */
static uint32_t storage_share(Builder *builder, uint16_t *slots, Stretch *stretches)
{
    const Body *body = &builder->body;
    uint32_t moment_count = 2 * body->nodes.count + 2, size = body->parameter_count, free_count = 0;
    Moment *moments = ARENA_ARRAY(&builder->arena, Moment, moment_count);
    uint16_t *free = ARENA_ARRAY(&builder->arena, uint16_t, body->values.count);
    if (!moments || !free)
        return 0;
    for (Value value = body->values.count; --value;) {
        Stretch *stretch = &stretches[value];
        stretch->next_starting = moments[stretch->start].starting;
        stretch->next_ending = moments[stretch->end].ending;
        moments[stretch->start].starting = moments[stretch->end].ending = value;
    }
    for (uint32_t moment = 1; moment < moment_count && size <= LIMIT_FRAME; moment++) {
        for (Value value = moments[moment].starting; value; value = stretches[value].next_starting)
            slots[value] = (uint16_t)(moment == 1 ? value - 1 : free_count ? free[--free_count] : size++);
        for (Value value = moments[moment].ending; value; value = stretches[value].next_ending)
            free[free_count++] = slots[value];
    }
    return size;
}

typedef struct {
    Builder *builder;
    Storage *storage;
    uint16_t *positions;
    ReferenceMap last;
    uint64_t work;
} Mapper;

/* The references in `set`, and the results of `primitive` if there is one. Neighbours often share a map. */
static ReferenceMap storage_map(Mapper *mapper, const uint64_t *set, uint32_t words, const IrNode *primitive)
{
    const Storage *storage = mapper->storage;
    const ValueInfo *infos = storage->flow.body->values.items;
    uint32_t count = 0, rank = 0;
    for (Value value; (value = flow_next(&storage->flow, set, words, &rank)); mapper->work++)
        if (infos[value].class == CLASS_REFERENCE)
            mapper->positions[count++] = storage->slots[value];
    for (uint32_t i = 0; primitive && i < primitive->out_count; i++)
        if (infos[primitive->out[i]].class == CLASS_REFERENCE)
            mapper->positions[count++] = (uint16_t)(storage->callee + i);
    mapper->work += words;
    size_t size = count * sizeof(uint16_t);
    if (count == 0)
        return (ReferenceMap){NULL, 0};
    if (count != mapper->last.count || memcmp(mapper->positions, mapper->last.positions, size) != 0) {
        uint16_t *positions = vm_allocate(mapper->builder->vm, size);
        if (positions)
            mapper->last = (ReferenceMap){memcpy(positions, mapper->positions, size), count};
    }
    return mapper->last;
}

static ReferenceMap storage_step(Mapper *mapper, const IrNode *node)
{
    Flow *flow = &mapper->storage->flow;
    ReferenceMap map = {NULL, 0};
    flow_after(flow, node);
    if (ir_is_call(node)) {
        IrNode during = *node;
        during.in_count = 0;
        flow_before(flow, &during);
        map = storage_map(mapper, flow->live, flow->all_words, node->op == IR_NATIVE ? node : NULL);
    } else if (ir_throws(node) && node->handler) {
        map = storage_map(mapper, flow_at(flow, node->handler), flow->words, NULL);
    }
    flow_before(flow, node);
    if (node->op == IR_NEW || node->op == IR_PUSH || node->op == IR_POLL || (node->flags & NODE_LOOP))
        map = storage_map(mapper, flow->live, flow->all_words, NULL);
    return map;
}

bool storage_assign(Builder *builder, Storage *storage)
{
    const Body *body = &builder->body;
    Stretch *stretches = ARENA_ARRAY(&builder->arena, Stretch, body->values.count);
    storage->slots = ARENA_ARRAY(&builder->arena, uint16_t, body->values.count);
    storage->references = ARENA_ARRAY(&builder->arena, ReferenceMap, body->nodes.count);
    if (!flow_find(builder, &storage->flow, false))
        return false;
    storage_measure(&storage->flow, stretches);
    uint32_t size = storage_share(builder, storage->slots, stretches), most = SCRATCH_SLOTS;
    if (size > LIMIT_FRAME)
        return function_too_large(builder->vm, builder->function);
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        most = node->in_count > most ? node->in_count : most;
        most = node->out_count > most ? node->out_count : most;
    }
    storage->callee = (uint16_t)(size + 1);
    storage->size = storage->callee + most;

    Mapper mapper = {builder, storage, ARENA_ARRAY(&builder->arena, uint16_t, storage->size), {NULL, 0}, 0};
    for (uint32_t at = body->nodes.count; ir_ok(builder) && at-- > 0;) {
        storage->references[at] = storage_step(&mapper, &body->nodes.items[at]);
        if (mapper.work > MOST_REFERENCE_WORK)
            return function_too_large(builder->vm, builder->function);
    }
    return ir_ok(builder);
}

Site storage_site(const Storage *storage, const IrNode *node)
{
    const IrNode *nodes = storage->flow.body->nodes.items;
    return (Site){
        .place = node->place,
        .references = storage->references[node - nodes],
        .callee = storage->callee,
        .keeps_trace = node->handler && nodes[storage->flow.positions[node->handler] + 1].out_count > 1,
    };
}
