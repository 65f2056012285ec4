/* Inlining, across units as within one. A body for inlining takes only what is hardly larger than a call. In
 * hot code it takes more, above all of callees that have run, and tests for the likely targets of an indirect
 * call. */
#include "base/compact.h"
#include "vm/ir/access.h"
#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"
#include "vm/state.h"

enum {
    CODE_PER_NODE = 12, /* bytes of stored code, at most, in a function that is worth lowering to look at */
    DEEPEST_BUILD = 8,  /* bodies that are being built at once, on the C stack */
    RARE_TARGET = 12,   /* one that has less than this part of the calls at a site is not worth a test */
    LONG_CALL = 100,    /* blocks that are passed */
    /* In nodes. */
    SMALL_SIZE = 14,
    HOT_SIZE = 60,
    HOT_LOOP_SIZE = 200,
    SIZE_PER_SHARE = 30000, /* so a call is worth HOT_LOOP_SIZE if some 160 other nodes run for each */
    CALL_SIZE = 20,         /* what a call is taken to run */
    RECURSIVE_SIZE = 30,
    HOT_TOTAL = 1600,
    SMALL_TOTAL = 20000,
};

typedef struct {
    Builder *builder;
    uint32_t round;
    uint32_t total; /* nodes, with those that are still to be copied */
    bool in_loop;
    float share; /* how often the call runs, for each node that does in its function or outermost loop */
    Warmth warmth;
} Inliner;

/* A failure to build it is left for the call, which may never run, to meet again. */
static const Body *inline_body(Vm *vm, Function *callee, uint32_t largest)
{
    bool promising =
        callee->body ? callee->body->nodes.count <= 3 * largest
                     : callee->row->code.size <= (size_t)largest * CODE_PER_NODE || callee->target != callee;
    if (callee->inlined || !promising || callee->building || callee->unbuildable ||
        vm->build_depth >= DEEPEST_BUILD)
        return callee->inlined;
    if (!body_for_inlining(vm, callee) && !vm->out_of_memory) {
        callee->unbuildable = true;
        vm_recover(vm);
    }
    return callee->inlined;
}

static bool inline_takes_function(const Function *callee)
{
    for (uint32_t i = 0; i < function_parameter_count(callee); i++)
        if (callee->type->arguments[i]->kind == TYPE_FUNCTION)
            return true;
    return false;
}

/* Whether it has done so much in each call that the call itself costs nothing to speak of. */
static bool inline_runs_long(const Function *callee)
{
    uint64_t blocks = 0;
    for (IrLabel label = 1; callee->counts && label < callee->body->label_count; label++)
        blocks += callee->counts[label];
    return blocks && blocks / LONG_CALL > callee->counts[0];
}

/* The most nodes that the callee may have. */
static uint32_t inline_largest(const Inliner *inliner, const Function *callee)
{
    bool hot = inliner->builder->tier >= TIER_HOT;
    if (hot && callee->has_run && inline_takes_function(callee))
        return HOT_LOOP_SIZE;
    /* The counts are from early in the run, so what looks rare may not stay so. */
    if (inliner->warmth != WARM)
        return callee->row->code.size && (inliner->warmth == FATAL || !hot) ? 0 : SMALL_SIZE;
    if (!hot || (!callee->has_run && !inliner->in_loop))
        return SMALL_SIZE;
    uint32_t most =
        callee->has_run && inliner->in_loop && !inline_runs_long(callee) ? HOT_LOOP_SIZE : HOT_SIZE;
    float earned = SMALL_SIZE + inliner->share * SIZE_PER_SHARE;
    return earned < (float)most ? (uint32_t)earned : most;
}

/* A recursive function is inlined only into itself, and only in the first rounds, which unrolls it a
 * little. */
static bool inline_is_wanted(const Inliner *inliner, const IrNode *call, Function *callee)
{
    const Builder *builder = inliner->builder;
    uint32_t largest = inline_largest(inliner, callee);
    const Body *body = largest ? inline_body(builder->vm, callee, largest) : NULL;
    if (!body || body->nodes.count > 3 * largest)
        return false;
    uint32_t size = 0;
    bool recursive = callee == builder->function;
    for (const Place *place = call->place; place; place = place->caller)
        recursive |= place->function == callee;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        size += node->op != IR_LABEL && node->op != IR_POLL && node->op != IR_RETURN && node->op != IR_TRAP;
        recursive |= node->op == IR_CALL && node->target == callee;
    }
    if (recursive && (builder->tier < TIER_HOT || callee != builder->function || inliner->round > 1 ||
                      size > RECURSIVE_SIZE))
        return false;
    uint32_t most = builder->tier < TIER_HOT ? SMALL_TOTAL : HOT_TOTAL;
    return size <= largest && (size <= 4 || inliner->total + size < most);
}

/* The chain `place`, continued by `caller`. Its length is bounded by the rounds and depth of inlining. */
static const Place *inline_place(Vm *vm, const Place *place, const Place *caller)
{
    if (!place || !caller)
        return place ? place : caller;
    return vm_place(vm, place->function, place->line, inline_place(vm, place->caller, caller));
}

/* Arguments and results become moves, which the simplifier removes. Only nodes that can stop get a chain
 * of places, as those last as long as the VM; unless samples may fall anywhere. */
void inline_splice(Builder *builder, const IrNode *call, const Body *body)
{
    Value value_shift;
    IrLabel label_shift;
    ir_adopt(builder, body, &value_shift, &label_shift);
    IrLabel done = ir_label(builder);
    for (uint32_t i = 0; i < body->parameter_count; i++)
        ir_op(builder, IR_MOVE, value_shift + 1 + i, call->in[i], 0);
    const Place *inner = NULL, *whole = call->place;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        if (node->op == IR_RETURN) {
            for (uint32_t i = 0; i < call->out_count; i++)
                ir_op(builder, IR_MOVE, call->out[i], node->in[i] + value_shift, 0);
            ir_jump(builder, done);
            continue;
        }
        IrNode *copy = ir_copy_shifted(builder, node, value_shift, label_shift);
        bool placed = ir_throws(node) || !ir_is(node, PURE | WRITES) || builder->vm->sampler;
        if (placed && node->place != inner)
            whole = inline_place(builder->vm, inner = node->place, call->place);
        copy->place = placed ? whole : NULL;
        copy->handler = copy->handler ? copy->handler : call->handler;
    }
    ir_mark(builder, done);
}

static void inline_callee(Inliner *inliner, const IrNode *call, const Function *callee)
{
    inliner->total += callee->inlined->nodes.count;
    inline_splice(inliner->builder, call, callee->inlined);
}

typedef struct {
    const void *key;
    uint32_t count;
} Guess;

static Function *inline_target(const IrNode *call, const void *key)
{
    return call->op == IR_CALL_METHOD ? ((const Shape *)key)->methods[call->offset] : (Function *)key;
}

/* The likely targets of an indirect call, the likeliest first. `total` is how often it is known to have run.
 *
 * They are those that it has had often. Its counts ended when its function became hot, so the others of its
 * type are added if they are few enough. */
static uint32_t inline_guess(const IrNode *call, uint32_t most, Guess *guesses, uint64_t *total)
{
    const Targets *seen = call->seen;
    uint32_t count = 0;
    for (uint32_t i = 0; i <= MOST_TARGETS; i++)
        *total += seen->counts[i];
    for (uint32_t i = 0; i < MOST_TARGETS && seen->keys[i]; i++) {
        if (seen->counts[i] < *total / RARE_TARGET)
            continue;
        uint32_t at = count++;
        for (; at > 0 && guesses[at - 1].count < seen->counts[i]; at--)
            guesses[at] = guesses[at - 1];
        guesses[at] = (Guess){seen->keys[i], seen->counts[i]};
    }
    const Layout *layout = call->target;
    uint32_t counted = count = count < most ? count : most;
    for (uint32_t i = 0; i < layout->targets.count; i++) {
        const void *key = layout->targets.items[i];
        bool wanted = inline_target(call, key)->has_run || layout->targets.count <= most;
        for (uint32_t j = 0; j < counted; j++)
            wanted &= guesses[j].key != key;
        if (wanted && count == most)
            return counted;
        if (wanted)
            guesses[count++] = (Guess){key, 0};
    }
    return count;
}

/* Guarded devirtualisation: puts tests for the likely targets that are worth inlining before an indirect
 * call. The call stays for any other target, so nothing need ever be deoptimised. */
static bool inline_targets(Inliner *inliner, const IrNode *call)
{
    Builder *builder = inliner->builder;
    bool method = call->op == IR_CALL_METHOD, all = true;
    Guess guesses[MOST_TARGETS] = {0};
    uint64_t left = 0;
    uint32_t count = inline_guess(call, builder->tier == TIER_HOT ? 2 : MOST_TARGETS, guesses, &left);
    /* In the interpreter a test costs about as much as the call, so it must nearly always pass. */
    if (builder->tier == TIER_HOT && ((uint64_t)guesses[0].count + guesses[1].count) * 4 < left * 3)
        return false;
    IrLabel done = ir_label(builder);
    Value subject = call->in[method ? 0 : call->in_count - 1], found = 0;
    for (const Guess *guess = guesses; guess < guesses + count; guess++) {
        Function *callee = inline_target(call, guess->key);
        if (!inline_is_wanted(inliner, call, callee)) {
            all = false;
            continue;
        }
        if (!found)
            found = access_fixed(builder, CLASS_POINTER, subject, method ? 0 : SLOT_FUNCTION);
        IrLabel other = ir_label(builder);
        IrNode *test = ir_op(builder, IR_BRANCH, 0, found, ir_pointer(builder, CLASS_POINTER, guess->key));
        test->condition = IF_NOT_SAME;
        test->label = other;
        /* One that the site has not had yet is not ruled out. */
        ir_set_odds(test, left ? 0.9F - 0.8F * (float)guess->count / (float)left : 0.4F);
        left -= guess->count;
        ir_mark(builder, ir_label(builder));
        inline_callee(inliner, call, callee);
        ir_jump(builder, done);
        ir_mark(builder, other);
    }
    if (!found)
        return false;
    ir_doubt(builder, (Span){subject, 1});
    ir_mark(builder, ir_label(builder))->flags = all && !left ? NODE_COLD : 0;
    ir_copy(builder, call)->flags |= NODE_NO_INLINE;
    ir_mark(builder, done);
    return true;
}

/* How many nodes run from `first` to `last`, for each call of the function. It is never 0. */
static float inline_work(const Body *body, const Frequency *frequency, uint32_t first, uint32_t last)
{
    float work = 1e-9F;
    for (uint32_t at = first; at <= last; at++)
        work += frequency[at].runs *
                (ir_is_call(&body->nodes.items[at]) ? CALL_SIZE : body->nodes.items[at].op != IR_LABEL);
    return work;
}

/* Indirect calls wait until the direct ones are done, as inlining those often shows their callee. */
static bool inline_pass(Inliner *inliner, bool indirect)
{
    Builder *builder = inliner->builder;
    bool any = false, changed = false;
    for (uint32_t i = 0; i < builder->body.nodes.count; i++) {
        Operation op = builder->body.nodes.items[i].op;
        any |= indirect ? op == IR_CALL_VALUE || op == IR_CALL_METHOD : op == IR_CALL;
    }
    if (!any)
        return false;
    const Frequency *frequency =
        frequency_find(builder, &builder->body, ir_find_loops(builder, &builder->body));
    Body old = ir_restart(builder);
    builder->place = NULL;
    builder->handler = 0;
    float whole = frequency ? inline_work(&old, frequency, 0, old.nodes.count - 1) : 1, loop = 1;
    for (uint32_t at = 0; at < old.nodes.count && ir_ok(builder); at++) {
        const IrNode *node = &old.nodes.items[at];
        if ((node->flags & NODE_LOOP) && !frequency[at].outer)
            loop = inline_work(&old, frequency, at, node->offset);
        inliner->in_loop = frequency[at].loop;
        inliner->share = frequency[at].runs / (inliner->in_loop ? loop : whole);
        inliner->warmth = frequency[at].warmth;
        bool open = ir_is_call(node) && node->op != IR_NATIVE && !(node->flags & NODE_NO_INLINE) &&
                    (node->op != IR_CALL) == indirect && !(indirect && inliner->warmth != WARM);
        bool done = open && (indirect ? inline_targets(inliner, node)
                                      : inline_is_wanted(inliner, node, node->target));
        if (!done)
            ir_copy(builder, node);
        else if (!indirect)
            inline_callee(inliner, node, node->target);
        changed |= done;
    }
    validate_body(builder, "inline_calls", false);
    return changed;
}

bool inline_calls(Builder *builder, uint32_t round)
{
    Inliner inliner = {.builder = builder, .round = round, .total = builder->body.nodes.count};
    return inline_pass(&inliner, false) ||
           (builder->tier != TIER_INLINED && ir_ok(builder) && inline_pass(&inliner, true));
}
