/* Laying out a function's threaded code, with its jumps and sites. */
#include "vm/state.h"
#include "vm/threaded/emitter.h"

Cell threaded_handler(const Vm *vm, Action action)
{
    return vm->handlers ? (Cell){.handler = vm->handlers[action]} : (Cell){.action = action};
}

void emit_cell(Threader *emitter, Cell cell)
{
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->cells, cell);
}

void emit_action(Threader *emitter, Action action, Cell operands)
{
    emitter->start = emitter->cells.count;
    emit_cell(emitter, threaded_handler(emitter->builder->vm, action));
    emit_cell(emitter, operands);
}

void emit_link(Threader *emitter, Label label)
{
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->links,
                      (Link){emitter->cells.count - 1, emitter->start, label});
}

static void emit_site(Threader *emitter, const IrNode *node, uint32_t cell, uint32_t past, uint32_t resume)
{
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->stops,
                      (Stop){node, cell * (uint32_t)sizeof(Cell) + past, resume, emitter->loop_ends.count});
}

void emit_stop(Threader *emitter, const IrNode *node, bool again)
{
    emit_site(emitter, node, emitter->start, 1, again ? emitter->start : emitter->cells.count);
}

void emit_return_address(Threader *emitter, const IrNode *node)
{
    emit_site(emitter, node, emitter->cells.count, 0, emitter->cells.count);
}

/* Each head needs an address of its own, since different values are live at each. */
static void emit_head(Threader *emitter, const IrNode *head)
{
    const Stop *last = emitter->stops.count ? &emitter->stops.items[emitter->stops.count - 1] : NULL;
    if (last && last->node->op == IR_LABEL && last->resume == emitter->cells.count)
        emit_action(emitter, DO_MOVE, (Cell){0});
    emitter->labels[head->label] = emitter->cells.count;
    while (emitter->loop_ends.count &&
           emitter->loop_ends.items[emitter->loop_ends.count - 1] < head - emitter->body->nodes.items)
        emitter->loop_ends.count--;
    emit_site(emitter, head, emitter->cells.count, 2, emitter->cells.count);
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->loop_ends, (ptrdiff_t)head->offset);
}

static void emit_count(Threader *emitter, Label label)
{
    if (emitter->counts)
        emit_action(emitter, DO_COUNT, (Cell){.counter = &emitter->counts[label]});
}

static void emit_find_last_uses(Threader *emitter)
{
    Flow *flow = &emitter->storage.flow;
    const IrNode *nodes = emitter->body->nodes.items;
    for (uint32_t at = emitter->body->nodes.count; at-- > 1;) {
        flow_after(flow, &nodes[at]);
        Value result = nodes[at - 1].out_count == 1 ? nodes[at - 1].out[0] : 0;
        bool replaced = nodes[at].out_count == 1 && nodes[at].out[0] == result;
        emitter->last_use[at - 1] = result && (replaced || !flow_is_live(flow, result)) && !nodes[at].handler;
        flow_before(flow, &nodes[at]);
    }
}

static Loop *emit_loop(const Threader *emitter, const IrNode *head, uint32_t depth)
{
    Label label = head->label;
    Vm *vm = emitter->builder->vm;
    const Flow *flow = &emitter->storage.flow;
    Loop loop = {.function = emitter->builder->function, .label = label, .depth = depth};
    FOR_EACH_LIVE_AT(flow, label, value)
        loop.count++;
    Loop *kept = vm_allocate(vm, sizeof loop + loop.count * (sizeof(Value) + sizeof(uint16_t)));
    if (!kept)
        return NULL;
    loop.values = (Value *)(kept + 1);
    loop.slots = (uint16_t *)(loop.values + loop.count);
    uint32_t i = 0;
    FOR_EACH_LIVE_AT(flow, label, value) {
        loop.values[i] = value;
        loop.slots[i++] = emitter->storage.slots[value];
    }
    *kept = loop;
    return kept;
}

static void emit_sites(const Threader *emitter, const Cell *code)
{
    Builder *builder = emitter->builder;
    Site *site = vm_allocate(builder->vm, emitter->stops.count * sizeof *site);
    for (uint32_t i = 0; i < emitter->stops.count && ir_ok(builder); i++, site++) {
        Stop stop = emitter->stops.items[i];
        *site = storage_site(&emitter->storage, stop.node);
        site->key = (const char *)code + stop.key;
        site->resume = code + stop.resume;
        if (stop.node->handler)
            site->handler = code + emitter->labels[stop.node->handler];
        site->counting = emitter->counts ? builder->function : NULL;
        if (stop.node->op == IR_LABEL && emitter->counts)
            site->loop = emit_loop(emitter, stop.node, stop.depth);
    }
    /* All or none, as the code is not used if one is missing. */
    for (uint32_t i = 0; i < emitter->stops.count && ir_ok(builder); i++)
        site_register(builder->vm, --site);
}

bool threaded_emit(Builder *builder)
{
    const Body *body = &builder->body;
    Threader emitter = {.builder = builder, .body = body};
    emitter.labels = ARENA_ARRAY(&builder->arena, uint32_t, body->label_count);
    emitter.last_use = ARENA_ARRAY(&builder->arena, bool, body->nodes.count);
    if (!storage_assign(builder, &emitter.storage))
        return false;
    emit_find_last_uses(&emitter);
    if (builder->tier == TIER_FIRST)
        emitter.counts = builder->function->counts =
            vm_allocate(builder->vm, body->label_count * sizeof(uint32_t));
    if (emitter.storage.size > FIBER_SLACK) {
        emit_action(&emitter, DO_CHECK_STACK, (Cell){.to = (int32_t)emitter.storage.size});
        emit_cell(&emitter, (Cell){.function = builder->function});
    }
    emit_count(&emitter, 0);
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count;) {
        if (node->op == IR_LABEL)
            emitter.labels[node->label] = emitter.cells.count;
        if (node->flags & NODE_LOOP)
            emit_head(&emitter, node);
        if (node->op == IR_LABEL)
            emit_count(&emitter, node->label);
        node += node->op == IR_LABEL ? 1 : select_instructions(&emitter, node);
    }
    Cell *code = ir_ok(builder) ? vm_allocate(builder->vm, emitter.cells.count * sizeof(Cell)) : NULL;
    if (!code)
        return false;
    memcpy(code, emitter.cells.items, emitter.cells.count * sizeof(Cell));
    for (uint32_t i = 0; i < emitter.links.count; i++) {
        Link link = emitter.links.items[i];
        code[link.cell].to =
            ((int32_t)emitter.labels[link.label] - (int32_t)link.from) * (int32_t)sizeof(Cell);
    }
    emit_sites(&emitter, code);
    if (!ir_ok(builder))
        return false;
    builder->function->code = builder->function->threaded = code;
    builder->function->frame_size = emitter.storage.size;
    return true;
}
