/* The register allocator: one forward pass, in the manner of second-chance binpacking.
 *
 * Every value has a home slot in the frame, and registers are a cache of those slots. So the collector,
 * handlers and the interpreter need know nothing of registers: wherever one of them can look, the dirty
 * values have been spilled first. */
#include "vm/jit/registers.h"

#ifdef MACHINE

enum { NEAR = 12 }; /* a value that is read again within this many nodes is worth a register */

static uint64_t registers_bit(uint64_t reg)
{
    return UINT64_C(1) << reg;
}

static const IrNode *registers_node(const Registers *r)
{
    return &r->analysis->body->nodes.items[r->position];
}

static uint64_t registers_class(const Registers *r, Value value)
{
    return ir_info(r->analysis->body, value)->class == CLASS_FLOAT ? MACHINE_FLOATS : MACHINE_INTS;
}

/* A value that is about to be passed on is best made where it must be. */
bool registers_begin(Registers *r, Assembler *a, const Analysis *analysis)
{
    const Body *body = analysis->body;
    *r = (Registers){.a = a,
                     .analysis = analysis,
                     .labels = ARENA_ARRAY(a->arena, RegisterState *, body->label_count),
                     .preferred = ARENA_ARRAY(a->arena, Register, body->values.count)};
    for (const IrNode *node = body->nodes.items + body->nodes.count;
         r->preferred && node-- > body->nodes.items;)
        if (node->op == IR_RETURN || (ir_is_call(node) && node->op != IR_NATIVE))
            for (uint32_t i = 0; i < node->in_count && i < MACHINE_ARGUMENTS; i++)
                r->preferred[node->in[i]] = MACHINE_ARGUMENT(i) + 1;
    return !a->arena->failed;
}

static Register registers_of(const RegisterState *state, Value value)
{
    FOR_EACH_REGISTER(reg, state->used)
        if (state->holds[reg] == value)
            return (Register)reg;
    return NO_REGISTER;
}

static void registers_drop(RegisterState *state, uint64_t set)
{
    state->used &= ~set;
    state->dirty &= ~set;
}

Operand registers_slot(const Registers *r, Value value)
{
    return in_slot(FRAME, r->analysis->storage.slots[value]);
}

/* Stores the dirty ones without noting it, for code on a side path. */
static void registers_store(const Registers *r, uint64_t set)
{
    FOR_EACH_REGISTER(reg, set & r->now.dirty)
        machine_store(r->a, registers_slot(r, r->now.holds[reg]), in_register((Register)reg));
}

static void registers_clean(Registers *r, uint64_t set)
{
    registers_store(r, set);
    r->now.dirty &= ~set;
}

/* Belady's rule: the register among `set` whose value is needed last. A clean value counts as further off,
 * since evicting it takes no store. */
static Register registers_furthest(const Registers *r, uint64_t set)
{
    uint64_t best = 0, furthest = 0;
    FOR_EACH_REGISTER(reg, set) {
        uint64_t distance = analysis_distance(r->analysis, r->position, r->now.holds[reg]);
        distance += r->now.dirty >> reg & 1 ? 1 : distance / 2 + 2;
        if (distance > furthest) {
            furthest = distance;
            best = reg;
        }
    }
    return (Register)best;
}

/* Finds a register for the value, evicting another if need be. `liked` are those that would save a move. */
static Register registers_choose(Registers *r, Value value, uint64_t banned, uint64_t liked)
{
    uint64_t allowed = registers_class(r, value) & ~banned, free = allowed & ~r->now.used;
    if (r->preferred[value] && (free & registers_bit(r->preferred[value] - 1U)))
        return r->preferred[value] - 1;
    if (!free) {
        Register reg = registers_furthest(r, allowed);
        registers_clean(r, registers_bit(reg));
        registers_drop(&r->now, registers_bit(reg));
        return reg;
    }
    uint64_t open = free & ~r->reserved ? free & ~r->reserved : free;
    return (Register)(63 - __builtin_clzll(open & liked ? open & liked : open));
}

Operand registers_find(Registers *r, Value value)
{
    const ValueInfo *info = ir_info(r->analysis->body, value);
    Register reg = info->constant ? NO_REGISTER : registers_of(&r->now, value);
    if (reg == NO_REGISTER)
        return info->constant ? constant(info->bits.i) : registers_slot(r, value);
    r->pinned |= registers_bit(reg);
    return in_register(reg);
}

Register registers_use(Registers *r, Value value)
{
    Operand operand = registers_find(r, value);
    if (operand.kind == IN_REGISTER)
        return operand.base;
    /* The node's other operands stay where they are. */
    uint64_t banned = r->pinned;
    const IrNode *node = registers_node(r);
    for (uint32_t i = 0; i < node->in_count && i < 3; i++)
        FOR_EACH_REGISTER(reg, r->now.used)
            banned |= r->now.holds[reg] == node->in[i] ? registers_bit(reg) : 0;
    Register reg = registers_choose(r, value, banned, 0);
    machine_load(r->a, reg, operand);
    r->now.holds[reg] = value;
    r->now.used |= registers_bit(reg);
    r->pinned |= registers_bit(reg);
    return reg;
}

/* A value that is read once, or not again soon, is cheaper as a memory operand than in a register. */
Operand registers_operand(Registers *r, Value value)
{
    Operand operand = registers_find(r, value);
    if (operand.kind != IN_MEMORY || !analysis_is_live_after(r->analysis, r->position, value))
        return operand;
    bool room = registers_class(r, value) & ~r->now.used;
    uint32_t next = analysis_next_use(r->analysis, r->position + 1, value);
    return next - r->position < (room ? 4 * NEAR : NEAR) ? in_register(registers_use(r, value)) : operand;
}

void registers_hold(Registers *r, Register reg, Value value)
{
    Register old = registers_of(&r->now, value);
    if (old != NO_REGISTER)
        registers_drop(&r->now, registers_bit(old));
    r->now.holds[reg] = value;
    r->now.used |= registers_bit(reg);
    r->now.dirty |= registers_bit(reg);
}

static uint64_t registers_dying(const Registers *r)
{
    uint64_t dying = 0;
    FOR_EACH_REGISTER(reg, r->now.used)
        if (!analysis_is_live_after(r->analysis, r->position, r->now.holds[reg]))
            dying |= registers_bit(reg);
    return dying;
}

/* Operands that die here are freed first, so that the result can take the first one's register: on x86-64
 * an instruction overwrites that operand anyway. */
Register registers_define(Registers *r, Value value)
{
    const IrNode *node = registers_node(r);
    Register own = registers_of(&r->now, value);
    Register first = node->in_count ? registers_of(&r->now, node->in[0]) : NO_REGISTER;
    uint64_t dying = registers_dying(r);
    registers_drop(&r->now, dying);
    if (own == NO_REGISTER)
        own = registers_choose(r, value, r->pinned & r->now.used,
                               first != NO_REGISTER ? registers_bit(first) : 0);
    registers_hold(r, own, value);
    r->pinned |= registers_bit(own);
    return own;
}

/* It declines if the destination has a free register that it prefers, as the move would only come later. */
bool registers_rename(Registers *r, Value to, Value from)
{
    Register reg = registers_of(&r->now, from);
    if (reg == NO_REGISTER || analysis_is_live_after(r->analysis, r->position, from))
        return false;
    Register wanted = r->preferred[to] - 1;
    if (r->preferred[to] && wanted != reg && (registers_class(r, to) & ~r->now.used & registers_bit(wanted)))
        return false;
    registers_hold(r, reg, to);
    return true;
}

void registers_finish(Registers *r)
{
    registers_drop(&r->now, registers_dying(r));
    r->pinned = 0;
}

/* A call's own results are left out: their old values die with it. */
void registers_write_back(Registers *r, IrLabel handler)
{
    const IrNode *node = registers_node(r);
    uint64_t set = 0;
    FOR_EACH_REGISTER(reg, r->now.dirty) {
        Value value = r->now.holds[reg];
        bool needed = handler ? liveness_is_live_at(&r->analysis->storage.liveness, handler, value)
                              : analysis_is_live_after(r->analysis, r->position, value);
        for (uint32_t i = 0; !handler && i < node->out_count; i++)
            needed &= node->out[i] != value;
        set |= needed ? registers_bit(reg) : 0;
    }
    registers_clean(r, set);
}

void registers_save(const Registers *r)
{
    registers_store(r, r->now.used);
}

/* It reloads even clean values, since the collector may have moved the objects that they point to. */
void registers_restore(const Registers *r)
{
    FOR_EACH_REGISTER(reg, r->now.used)
        machine_load(r->a, (Register)reg, registers_slot(r, r->now.holds[reg]));
}

static bool registers_is_read(const RegisterMove *transfers, uint32_t count, const RegisterMove *transfer)
{
    for (const RegisterMove *other = transfers; other < transfers + count; other++)
        if (other != transfer && other->from.kind == IN_REGISTER && other->from.base == transfer->to)
            return true;
    return false;
}

/* When only cycles are left, one value waits in SPARE, and its whole cycle is done before the next. */
void registers_transfer(Assembler *a, RegisterMove *transfers, uint32_t count)
{
    while (count) {
        uint32_t ready = 0;
        while (ready < count && registers_is_read(transfers, count, &transfers[ready]))
            ready++;
        if (ready == count) {
            machine_load(a, SPARE, transfers[0].from);
            transfers[0].from = in_register(SPARE);
            continue;
        }
        machine_load(a, transfers[ready].to, transfers[ready].from);
        transfers[ready] = transfers[--count];
    }
}

static uint64_t registers_live_at(const Registers *r, IrLabel label)
{
    uint64_t live = 0;
    FOR_EACH_REGISTER(reg, r->now.used)
        if (liveness_is_live_at(&r->analysis->storage.liveness, label, r->now.holds[reg]))
            live |= registers_bit(reg);
    return live;
}

/* What must be stored, and what moved, for the registers to hold `there`. Returns the number of moves. */
static uint32_t registers_compare(const Registers *r, IrLabel label, uint64_t *stores,
                                  RegisterMove *transfers)
{
    const RegisterState *there = r->labels[label];
    uint32_t count = 0;
    *stores = registers_live_at(r, label) & r->now.dirty;
    FOR_EACH_REGISTER(to, there->used) {
        Register from = registers_of(&r->now, there->holds[to]);
        if (from != NO_REGISTER && (there->dirty >> to & 1))
            *stores &= ~registers_bit(from);
        if (from != to)
            transfers[count++] = (RegisterMove){
                (Register)to, from == NO_REGISTER ? registers_slot(r, there->holds[to]) : in_register(from)};
    }
    return count;
}

/* The first edge into a label fixes its state. Its values then prefer those registers, so that later edges
 * usually match without moves; but a preference of the enclosing loop stands, as its back edge runs more
 * often. */
static void registers_settle(Registers *r, IrLabel label)
{
    RegisterState *there = r->labels[label] = arena_copy(r->a->arena, &r->now, sizeof r->now);
    if (!there)
        return;
    registers_drop(there, ~registers_live_at(r, label));
    FOR_EACH_REGISTER(reg, there->used)
        if (!r->preferred[there->holds[reg]] ||
            !(r->reserved & registers_bit(r->preferred[there->holds[reg]] - 1U)))
            r->preferred[there->holds[reg]] = (Register)(reg + 1);
}

bool registers_add_edge(Registers *r, IrLabel label)
{
    RegisterState *there = r->labels[label];
    if (!there) {
        registers_settle(r, label);
        return false;
    }
    /* Code that is still to come can just as well do the store, if it turns out to need one. */
    if (r->analysis->storage.liveness.positions[label] >= r->position)
        FOR_EACH_REGISTER(to, there->used) {
            Register from = registers_of(&r->now, there->holds[to]);
            there->dirty |= from != NO_REGISTER && (r->now.dirty >> from & 1) ? registers_bit(to) : 0;
        }
    uint64_t stores;
    RegisterMove transfers[REGISTER_COUNT];
    return registers_compare(r, label, &stores, transfers) || stores;
}

void registers_resolve_edge(const Registers *r, IrLabel label)
{
    uint64_t stores;
    RegisterMove transfers[REGISTER_COUNT];
    uint32_t count = registers_compare(r, label, &stores, transfers);
    registers_store(r, stores);
    registers_transfer(r->a, transfers, count);
}

/* Up to a loop's first call that always runs, or else its end. */
typedef struct {
    uint32_t end;
    bool calls;
    uint32_t pressure[2]; /* the most ints, and floats, that are live at once */
} LoopPressure;

/* A call that always runs empties the registers, so what the loop reads after it is not worth loading
 * before. Cold code has no say. */
static LoopPressure registers_measure(const Registers *r, const IrNode *head)
{
    const Analysis *analysis = r->analysis;
    LoopPressure loop = {.end = head->offset};
    uint32_t skipped_to = 0;
    for (uint32_t at = r->position; at <= loop.end; at++) {
        const IrNode *node = &analysis->body->nodes.items[at];
        uint32_t target =
            node->label && node->op != IR_LABEL ? analysis->storage.liveness.positions[node->label] : 0;
        if (analysis->cold[at])
            continue;
        if (target <= head->offset && target > skipped_to)
            skipped_to = target;
        for (uint32_t floats = 0; floats < 2; floats++) {
            uint32_t pressure = analysis_pressure(analysis, at, floats);
            loop.pressure[floats] = pressure > loop.pressure[floats] ? pressure : loop.pressure[floats];
        }
        loop.calls |= ir_is_call(node);
        if (ir_is_call(node) && at >= skipped_to)
            loop.end = at;
    }
    return loop;
}

/* Evicts what the loop does not read, as far as it needs the room, and then loads what it does, so that
 * spills and reloads happen before the loop and not in it.
 *
 * A value that the loop assigns counts as dirty from the start, or the back edge would store it in every
 * round. One that will be evicted inside is stored now, once. */
static void registers_make_room(Registers *r, const IrNode *head, LoopPressure loop, bool floats)
{
    const Analysis *analysis = r->analysis;
    uint64_t class = floats ? MACHINE_FLOATS : MACHINE_INTS, idle = 0;
    int32_t excess = (int32_t)loop.pressure[floats] + 1 - __builtin_popcountll(class);
    FOR_EACH_LIVE_AT(&analysis->storage.liveness, head->label, value) {
        Register reg = registers_of(&r->now, value);
        if (registers_class(r, value) != class || analysis_next_use(analysis, r->position, value) <= loop.end)
            continue;
        if (reg == NO_REGISTER)
            excess--;
        else
            idle |= registers_bit(reg);
    }
    for (; idle && (excess > 0 || loop.calls); excess--) {
        uint64_t evicted = registers_bit(registers_furthest(r, idle));
        registers_clean(r, evicted);
        registers_drop(&r->now, evicted);
        idle &= ~evicted;
    }
    FOR_EACH_LIVE_AT(&analysis->storage.liveness, head->label, value) {
        if (registers_class(r, value) != class ||
            analysis_next_use(analysis, r->position, value) > loop.end ||
            registers_of(&r->now, value) != NO_REGISTER)
            continue;
        if (excess > 0 && !ir_assigns(analysis->body, head, value))
            excess--;
        else if (class & ~r->now.used)
            registers_use(r, value);
    }
    FOR_EACH_REGISTER(reg, r->now.used & class) {
        if (ir_assigns(analysis->body, head, r->now.holds[reg]))
            r->now.dirty |= registers_bit(reg);
        else if (loop.calls || excess > 0)
            registers_clean(r, registers_bit(reg));
    }
}

void registers_enter_loop(Registers *r, const IrNode *head)
{
    LoopPressure loop = registers_measure(r, head);
    registers_make_room(r, head, loop, false);
    registers_make_room(r, head, loop, true);
    r->reserved = 0;
    registers_settle(r, head->label);
    r->reserved = r->now.used;
}

#endif
