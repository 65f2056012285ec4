/* The register allocator: second-chance binpacking, along the traces that flow.c follows.
 *
 * Every value has a home slot in the frame, and registers are a cache of those slots. So the collector,
 * handlers and the interpreter need know nothing of registers: wherever one of them can look, the dirty
 * values have been spilled first. */
#include "base/compact.h"

#include "vm/jit/registers.h"

#ifdef MACHINE

enum {
    NEAR = 12, /* a value that is read again within this many nodes is worth a register */
    FAR = 48,  /* and within this many, one that is free */
};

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
                     .arguments = ARENA_ARRAY(a->arena, Register, body->values.count),
                     .copies = ARENA_ARRAY(a->arena, Value, body->values.count),
                     .weights = ARENA_ARRAY(a->arena, float, body->values.count)};
    for (uint32_t at = body->nodes.count; !a->arena->failed && at-- > 0;) {
        const IrNode *node = &body->nodes.items[at];
        if (analysis->frequency[at].warmth != WARM)
            continue;
        if (node->op == IR_MOVE)
            r->copies[node->in[0]] = node->out[0];
        if (node->op == IR_RETURN || (ir_is_call(node) && node->op != IR_NATIVE))
            for (uint32_t i = 0; i < node->in_count && i < MACHINE_ARGUMENTS; i++)
                r->arguments[node->in[i]] = MACHINE_ARGUMENT(i) + 1;
    }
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

/* The set of the one register that holds the value, or the empty set. */
static uint64_t registers_holding(const RegisterState *state, Value value)
{
    Register reg = state ? registers_of(state, value) : NO_REGISTER;
    return reg == NO_REGISTER ? 0 : registers_bit(reg);
}

static uint64_t registers_narrow(uint64_t set, uint64_t better)
{
    return set & better ? set & better : set;
}

/* Belady's rule: the register among `set` whose value the likely way needs last. Of those that it does not
 * need soon, the best is one that the goal does without, and then one that takes no store. */
static Register registers_furthest(const Registers *r, uint64_t set)
{
    const Analysis *analysis = r->analysis;
    uint32_t at = r->position;
    for (int steps = 0; steps < FAR && (set & (set - 1)) && (at = analysis->next[at]) != NOWHERE; steps++) {
        const IrNode *node = &analysis->body->nodes.items[at];
        for (uint32_t i = 0; i < node->in_count; i++)
            set = registers_narrow(set, ~registers_holding(&r->now, node->in[i]));
        if (ir_is_call(node) || (node->op == IR_LABEL && r->labels[node->label]))
            break;
    }
    FOR_EACH_REGISTER(reg, set)
        if (registers_holding(r->goal, r->now.holds[reg]))
            set = registers_narrow(set, ~registers_bit(reg));
    return (Register)__builtin_ctzll(registers_narrow(set, ~r->now.dirty));
}

/* Where the value will have to be, as a set. */
static uint64_t registers_wanted(const Registers *r, Value value)
{
    uint64_t wanted = registers_holding(r->goal, value);
    if (wanted || !r->arguments[value] || analysis_has(r->analysis, r->analysis->across_native, value))
        return wanted;
    return registers_bit(r->arguments[value] - 1U);
}

/* Finds a register for the value, evicting another if need be. `liked` are those that would save a move. */
static Register registers_choose(Registers *r, Value value, uint64_t banned, uint64_t liked)
{
    uint64_t allowed = registers_class(r, value) & ~banned, free = allowed & ~r->now.used;
    if (!free) {
        Register reg = registers_furthest(r, allowed);
        registers_clean(r, registers_bit(reg));
        registers_drop(&r->now, registers_bit(reg));
        return reg;
    }
    free = registers_narrow(free, registers_wanted(r, value));
    if (r->copies[value])
        free = registers_narrow(free, registers_wanted(r, r->copies[value]));
    bool crosses = analysis_has(r->analysis, r->analysis->across_native, value);
    if (crosses)
        free = registers_narrow(free, MACHINE_KEPT);
    free = registers_narrow(free, liked);
    if (r->goal)
        free = registers_narrow(free, ~r->goal->used);
    return (Register)(63 - __builtin_clzll(registers_narrow(free, ~MACHINE_KEPT)));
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
    for (uint32_t i = 0; i < node->in_count && i < 4; i++)
        banned |= registers_holding(&r->now, node->in[i]);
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
    bool worth = analysis_is_read_soon(r->analysis, r->position, value, room ? FAR : NEAR) ||
                 (room && registers_holding(r->goal, value));
    return worth ? in_register(registers_use(r, value)) : operand;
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
    if (registers_wanted(r, to) & registers_class(r, to) & ~r->now.used)
        return false;
    registers_hold(r, reg, to);
    return true;
}

void registers_finish(Registers *r)
{
    registers_drop(&r->now, registers_dying(r));
    r->pinned = 0;
}

void registers_write_back(Registers *r, IrLabel handler)
{
    FOR_EACH_REGISTER(reg, r->now.dirty)
        if (liveness_is_live_at(&r->analysis->storage.liveness, handler, r->now.holds[reg]))
            registers_clean(r, registers_bit(reg));
}

/* A call's own results are left out: their old values die with it. */
static uint64_t registers_outliving(const Registers *r)
{
    const IrNode *node = registers_node(r);
    uint64_t set = r->now.used & ~registers_dying(r);
    for (uint32_t i = 0; i < node->out_count; i++)
        set &= ~registers_holding(&r->now, node->out[i]);
    return set;
}

void registers_before_call(Registers *r, uint64_t kept)
{
    registers_clean(r, registers_outliving(r) & ~kept);
}

void registers_clobber(Registers *r, uint64_t kept)
{
    registers_drop(&r->now, ~(registers_outliving(r) & kept));
    r->pinned = 0;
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

bool registers_suit(const Registers *r, IrLabel label)
{
    uint64_t stores;
    RegisterMove transfers[REGISTER_COUNT];
    return !registers_compare(r, label, &stores, transfers) && !stores;
}

void registers_conform(const Registers *r, IrLabel label)
{
    uint64_t stores;
    RegisterMove transfers[REGISTER_COUNT];
    uint32_t count = registers_compare(r, label, &stores, transfers);
    registers_store(r, stores);
    registers_transfer(r->a, transfers, count);
}

/* It is the first settled label on the likely way. Short of one, the head of the loop will have to be met
 * in the end. Nothing in a register outlasts a call. */
void registers_aim(Registers *r, uint32_t position)
{
    const Analysis *analysis = r->analysis;
    const IrNode *nodes = analysis->body->nodes.items;
    uint32_t loop = analysis->frequency[position].outer;
    r->goal = loop ? r->labels[nodes[loop - 1].label] : NULL;
    for (uint32_t last = 0, steps = 0; position != NOWHERE && steps < 4 * FAR; steps++) {
        const IrNode *node = &nodes[position];
        bool calls = ir_is_call(node) && node->op != IR_NATIVE;
        if (calls || (node->op == IR_LABEL && r->labels[node->label])) {
            r->goal = calls ? NULL : r->labels[node->label];
            return;
        }
        if (position < last)
            return;
        position = analysis->next[last = position];
    }
}

bool registers_is_long_loop(const Registers *r)
{
    return r->analysis->frequency[r->position].odds > 0.6F;
}

typedef struct {
    float calls;         /* in each round */
    int32_t pressure[2]; /* the most ints, and floats, that are live at once in code that often runs */
} LoopDemand;

/* Also sets the weights of the values that are live at its head. */
static LoopDemand registers_measure(Registers *r, const IrNode *head)
{
    const Analysis *analysis = r->analysis;
    LoopDemand demand = {0};
    float rounds = analysis->frequency[r->position].runs;
    FOR_EACH_LIVE_AT(&analysis->storage.liveness, head->label, value)
        r->weights[value] = 0;
    for (uint32_t at = r->position; at <= head->offset; at++) {
        const IrNode *node = &analysis->body->nodes.items[at];
        float runs = rounds > 0 ? analysis->frequency[at].runs / rounds : 1;
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++)
            r->weights[node->out[i]] += runs;
        demand.calls += ir_is_call(node) ? runs : 0;
        for (uint32_t floats = 0; floats < 2 && runs > 0.1F; floats++) {
            int32_t pressure = (int32_t)analysis_pressure(analysis, at, floats);
            demand.pressure[floats] = pressure > demand.pressure[floats] ? pressure : demand.pressure[floats];
        }
    }
    return demand;
}

/* Whether a register for it at the head of the loop saves more loads than the calls in the loop would add. */
static bool registers_pays(const Registers *r, Value value, LoopDemand demand)
{
    if (demand.calls > 0.5F)
        return (registers_holding(&r->now, value) & MACHINE_KEPT && r->weights[value] > 0.5F &&
                analysis_has(r->analysis, r->analysis->across_native, value)) ||
               analysis_is_read_soon(r->analysis, r->position, value, FAR);
    return r->weights[value] > demand.calls + 0.05F ||
           (demand.calls < 0.02F && registers_holding(&r->now, value));
}

/* Gives the registers to the values that the loop uses most, and leaves enough for those that it makes, so
 * that spills and reloads happen before the loop and not in it. */
static void registers_make_room(Registers *r, const IrNode *head, LoopDemand demand, bool floats)
{
    uint64_t class = floats ? MACHINE_FLOATS : MACHINE_INTS, staying = 0;
    int32_t size = __builtin_popcountll(class), live = 0, count = 0;
    Value chosen[REGISTER_COUNT]; /* the heaviest first */
    FOR_EACH_LIVE_AT(&r->analysis->storage.liveness, head->label, value) {
        if (registers_class(r, value) != class)
            continue;
        live++;
        if (!registers_pays(r, value, demand))
            continue;
        int32_t at = count;
        for (; at > 0 && r->weights[chosen[at - 1]] < r->weights[value]; at--)
            chosen[at] = chosen[at - 1];
        chosen[at] = value;
        count += count < size;
    }
    int32_t room = size - (demand.pressure[floats] - live);
    room = room > size / 4 ? room : size / 4;
    count = count < room ? count : room;
    for (int32_t i = 0; i < count; i++)
        staying |= registers_holding(&r->now, chosen[i]);
    registers_clean(r, class & ~staying);
    registers_drop(&r->now, class & ~staying);
    for (int32_t i = 0; i < count; i++)
        registers_use(r, chosen[i]);
}

/* A value that a loop assigns counts as dirty from the start, or the way back would store it in every round.
 * Any other that a call in the loop would store is stored now, once. */
void registers_enter(Registers *r, const IrNode *label)
{
    registers_drop(&r->now, ~registers_live_at(r, label->label));
    if (label->flags & NODE_LOOP) {
        bool spills = false;
        if (registers_is_long_loop(r)) {
            LoopDemand demand = registers_measure(r, label);
            registers_make_room(r, label, demand, false);
            registers_make_room(r, label, demand, true);
            spills = demand.calls > 0.02F || demand.pressure[0] >= __builtin_popcountll(MACHINE_INTS);
        }
        FOR_EACH_REGISTER(reg, r->now.used) {
            if (ir_assigns(r->analysis->body, label, r->now.holds[reg]))
                r->now.dirty |= registers_bit(reg);
            else if (spills)
                registers_clean(r, registers_bit(reg));
        }
    }
    r->labels[label->label] = arena_copy(r->a->arena, &r->now, sizeof r->now);
    if (label->flags & NODE_LOOP)
        registers_aim(r, r->position + 1);
}

#endif
