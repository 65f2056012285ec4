/* Giving each value a slot of the frame, by linear scan: values share one if their live intervals do not
 * meet. Then the stack map of each safepoint. The interpreter and the JIT use the same frames. */
#include "vm/ir/liveness.h"
#include "vm/state.h"

enum { SCRATCH_SLOTS = 4, MOST_REFERENCE_WORK = 1 << 27 };

/* Node i reads at the point 2i + 2, and writes at 2i + 3. */
typedef struct {
    uint32_t start, end;
    Value next_starting, next_ending;
} Interval;

typedef struct {
    Value starting, ending;
} Point;

static void storage_extend(Interval *interval, uint32_t point)
{
    if (!interval->start || point < interval->start)
        interval->start = point;
    if (point > interval->end)
        interval->end = point;
}

/* An interval has no holes. It covers each label where its value is live, and each jump there, and so the
 * whole of a loop that the value lives through. */
static void storage_measure(const Liveness *liveness, Interval *intervals)
{
    const Body *body = liveness->body;
    for (Value value = 1; value <= body->parameter_count; value++)
        storage_extend(&intervals[value], 1);
    for (uint32_t at = 0; at < body->nodes.count; at++) {
        const IrNode *node = &body->nodes.items[at];
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++)
            if (liveness->ranks[node->out[i]])
                storage_extend(&intervals[node->out[i]], 2 * at + 2 + (i < node->out_count));
        if (node->label)
            FOR_EACH_LIVE_AT(liveness, node->label, value)
                storage_extend(&intervals[value], 2 * at + 2);
    }
}

/* A move costs nothing if its two values share a slot, so one that has just been freed is taken first. */
static uint32_t storage_share(Builder *builder, uint16_t *slots, Interval *intervals)
{
    const Body *body = &builder->body;
    uint32_t point_count = 2 * body->nodes.count + 2, size = body->parameter_count, free_count = 0;
    Point *points = ARENA_ARRAY(&builder->arena, Point, point_count);
    uint16_t *free = ARENA_ARRAY(&builder->arena, uint16_t, body->values.count);
    if (!points || !free)
        return 0;
    for (Value value = body->values.count; --value;) {
        Interval *interval = &intervals[value];
        interval->next_starting = points[interval->start].starting;
        interval->next_ending = points[interval->end].ending;
        points[interval->start].starting = points[interval->end].ending = value;
    }
    for (uint32_t point = 1; point < point_count && size <= LIMIT_FRAME; point++) {
        for (Value value = points[point].starting; value; value = intervals[value].next_starting)
            slots[value] = (uint16_t)(point == 1 ? value - 1 : free_count ? free[--free_count] : size++);
        for (Value value = points[point].ending; value; value = intervals[value].next_ending)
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
    const ValueInfo *infos = storage->liveness.body->values.items;
    uint32_t count = 0, rank = 0;
    for (Value value; (value = liveness_next(&storage->liveness, set, words, &rank)); mapper->work++)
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

/* A stack map lists only what is live, so a dead slot keeps nothing alive and never needs clearing. A
 * call's arguments belong to the callee's map. */
static ReferenceMap storage_step(Mapper *mapper, const IrNode *node)
{
    Liveness *liveness = &mapper->storage->liveness;
    ReferenceMap map = {NULL, 0};
    liveness_after(liveness, node);
    if (ir_is_call(node)) {
        IrNode during = *node;
        during.in_count = 0;
        liveness_before(liveness, &during);
        map = storage_map(mapper, liveness->live, liveness->all_words, node->op == IR_NATIVE ? node : NULL);
    } else if (ir_throws(node) && node->handler) {
        map = storage_map(mapper, liveness_at(liveness, node->handler), liveness->words, NULL);
    }
    liveness_before(liveness, node);
    if (node->op == IR_NEW || node->op == IR_PUSH || node->op == IR_POLL || (node->flags & NODE_LOOP))
        map = storage_map(mapper, liveness->live, liveness->all_words, NULL);
    return map;
}

bool storage_assign(Builder *builder, Storage *storage)
{
    const Body *body = &builder->body;
    Interval *intervals = ARENA_ARRAY(&builder->arena, Interval, body->values.count);
    storage->slots = ARENA_ARRAY(&builder->arena, uint16_t, body->values.count);
    storage->stack_maps = ARENA_ARRAY(&builder->arena, ReferenceMap, body->nodes.count);
    if (!liveness_find(builder, &storage->liveness, false))
        return false;
    storage_measure(&storage->liveness, intervals);
    uint32_t size = storage_share(builder, storage->slots, intervals), most = SCRATCH_SLOTS;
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
        storage->stack_maps[at] = storage_step(&mapper, &body->nodes.items[at]);
        if (mapper.work > MOST_REFERENCE_WORK)
            return function_too_large(builder->vm, builder->function);
    }
    /* Anything else that is live at the start would put garbage in a stack map. */
    for (Value value = body->parameter_count + 1; CHECKS && ir_ok(builder) && value < body->values.count;
         value++)
        ASSERT(!liveness_is_live(&storage->liveness, value));
    return ir_ok(builder);
}

Safepoint storage_safepoint(const Storage *storage, const IrNode *node)
{
    const IrNode *nodes = storage->liveness.body->nodes.items;
    return (Safepoint){
        .place = node->place,
        .stack_map = storage->stack_maps[node - nodes],
        .callee = storage->callee,
        .keeps_trace = node->handler && nodes[storage->liveness.positions[node->handler] + 1].out_count > 1,
    };
}
