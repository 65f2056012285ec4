/* Laying out a function's threaded code, with its jumps and safepoints. */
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

void emit_fixup(Threader *emitter, IrLabel label)
{
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->fixups,
                      (Fixup){emitter->cells.count - 1, emitter->start, label});
}

/* Its key is `past` bytes into the cell. Those odd addresses keep apart the safepoints that meet at one
 * cell: a return address, an instruction that stops, and the head of a loop. */
static void emit_note(Threader *emitter, const IrNode *node, uint32_t cell, uint32_t past, uint32_t resume)
{
    (void)VECTOR_PUSH(
        &emitter->builder->arena, emitter->safepoints,
        (ThreadedSafepoint){node, cell * (uint32_t)sizeof(Cell) + past, resume, emitter->loop_ends.count});
}

void emit_safepoint(Threader *emitter, const IrNode *node, bool again)
{
    emit_note(emitter, node, emitter->start, 1, again ? emitter->start : emitter->cells.count);
}

void emit_return_address(Threader *emitter, const IrNode *node)
{
    emit_note(emitter, node, emitter->cells.count, 0, emitter->cells.count);
}

/* Makes the safepoint of the poll that follows `head`. Each needs an address of its own, since different
 * values are live at each, so a move that does nothing parts two that would meet. */
static void emit_head(Threader *emitter, const IrNode *head)
{
    const ThreadedSafepoint *last =
        emitter->safepoints.count ? &emitter->safepoints.items[emitter->safepoints.count - 1] : NULL;
    if (last && last->node->op == IR_LABEL && last->key / sizeof(Cell) == emitter->cells.count)
        emit_action(emitter, DO_MOVE, (Cell){0});
    emitter->labels[head->label] = emitter->cells.count;
    while (emitter->loop_ends.count &&
           emitter->loop_ends.items[emitter->loop_ends.count - 1] < head - emitter->body->nodes.items)
        emitter->loop_ends.count--;
    const IrNode *poll = head + 1;
    emit_note(emitter, head, emitter->cells.count, 2,
              emitter->labels[poll->label ? poll->label : head->label]);
    (void)VECTOR_PUSH(&emitter->builder->arena, emitter->loop_ends, (ptrdiff_t)head->offset);
}

static void emit_count(Threader *emitter, IrLabel label)
{
    if (emitter->counts)
        emit_action(emitter, DO_COUNT, (Cell){.counter = &emitter->counts[label]});
}

static void emit_site(Threader *emitter, const SampleSite *site)
{
    if (site)
        emit_action(emitter, DO_SAMPLE, (Cell){.site = site});
}

/* A superinstruction never stores the result of its first half, so that must be dead after the second, and
 * no handler may want it. */
static void emit_find_last_uses(Threader *emitter)
{
    Liveness *liveness = &emitter->storage.liveness;
    const IrNode *nodes = emitter->body->nodes.items;
    for (uint32_t at = emitter->body->nodes.count; at-- > 1;) {
        liveness_after(liveness, &nodes[at]);
        Value result = nodes[at - 1].out_count == 1 ? nodes[at - 1].out[0] : 0;
        bool replaced = nodes[at].out_count == 1 && nodes[at].out[0] == result;
        emitter->last_use[at - 1] =
            result && (replaced || !liveness_is_live(liveness, result)) && !nodes[at].handler;
        liveness_before(liveness, &nodes[at]);
    }
}

/* What on-stack replacement needs in order to leave this code at a loop: the live values and their slots. */
static Loop *emit_loop(const Threader *emitter, const IrNode *head, uint32_t depth)
{
    IrLabel label = head->label;
    Vm *vm = emitter->builder->vm;
    const Liveness *liveness = &emitter->storage.liveness;
    Loop loop = {.function = emitter->builder->function, .label = label, .depth = depth};
    FOR_EACH_LIVE_AT(liveness, label, value)
        loop.count++;
    Loop *kept = vm_allocate(vm, sizeof loop + loop.count * (sizeof(Value) + sizeof(uint16_t)));
    if (!kept)
        return NULL;
    loop.values = (Value *)(kept + 1);
    loop.slots = (uint16_t *)(loop.values + loop.count);
    uint32_t i = 0;
    FOR_EACH_LIVE_AT(liveness, label, value) {
        loop.values[i] = value;
        loop.slots[i++] = emitter->storage.slots[value];
    }
    *kept = loop;
    return kept;
}

static void emit_register(const Threader *emitter, const Cell *code)
{
    Builder *builder = emitter->builder;
    Safepoint *safepoint = vm_allocate(builder->vm, emitter->safepoints.count * sizeof *safepoint);
    for (uint32_t i = 0; i < emitter->safepoints.count && ir_ok(builder); i++, safepoint++) {
        ThreadedSafepoint pending = emitter->safepoints.items[i];
        *safepoint = storage_safepoint(&emitter->storage, pending.node);
        safepoint->key = (const char *)code + pending.key;
        safepoint->resume = code + pending.resume;
        if (pending.node->handler)
            safepoint->handler = code + emitter->labels[pending.node->handler];
        safepoint->counting = emitter->counts ? builder->function : NULL;
        if (pending.node->op == IR_LABEL && emitter->counts)
            safepoint->loop = emit_loop(emitter, pending.node, pending.depth);
    }
    /* All or none, as the code is not used if one is missing. */
    for (uint32_t i = 0; i < emitter->safepoints.count && ir_ok(builder); i++)
        safepoint_register(builder->vm, --safepoint);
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
    /* Every call checks that a small frame fits. Only a large one needs more. */
    if (emitter.storage.size > FIBER_SLACK) {
        emit_action(&emitter, DO_CHECK_STACK, (Cell){.to = (int32_t)emitter.storage.size});
        emit_cell(&emitter, (Cell){.function = builder->function});
    }
    emit_count(&emitter, 0);
    const NodeSites *sites = sites_plan(builder);
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count;) {
        emit_site(&emitter, sites ? sites[node - body->nodes.items].before : NULL);
        if (node->op == IR_LABEL)
            emitter.labels[node->label] = emitter.cells.count;
        if ((node->flags & NODE_LOOP) && node[1].op == IR_POLL)
            emit_head(&emitter, node);
        if (node->op == IR_LABEL)
            emit_count(&emitter, node->label);
        node += node->op == IR_LABEL ? 1 : select_instructions(&emitter, node);
        emit_site(&emitter, sites ? sites[node - 1 - body->nodes.items].after : NULL);
    }
    Cell *code = ir_ok(builder) ? vm_allocate(builder->vm, emitter.cells.count * sizeof(Cell)) : NULL;
    if (!code)
        return false;
    memcpy(code, emitter.cells.items, emitter.cells.count * sizeof(Cell));
    /* Distances are in bytes, which spares each jump a shift. */
    for (uint32_t i = 0; i < emitter.fixups.count; i++) {
        Fixup fixup = emitter.fixups.items[i];
        code[fixup.cell].to =
            ((int32_t)emitter.labels[fixup.label] - (int32_t)fixup.from) * (int32_t)sizeof(Cell);
    }
    emit_register(&emitter, code);
    if (!ir_ok(builder))
        return false;
    builder->function->code = builder->function->threaded = code;
    builder->function->frame_size = emitter.storage.size;
    return true;
}
