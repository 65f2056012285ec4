/* Inlining, across units as within one. A body for inlining takes only what is hardly larger than a call. In
 * hot code it takes more, above all of callees that have run, and tests for the likely targets of an indirect
 * call. */
#include "vm/ir/access.h"
#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"
#include "vm/state.h"

enum {
    CODE_PER_NODE = 12, /* bytes of stored code, at most, in a function that is worth lowering to look at */
    DEEPEST_BUILD = 8,  /* bodies that are being built at once, on the C stack */
    /* In nodes. */
    SMALL_SIZE = 14,
    HOT_SIZE = 60,
    HOT_LOOP_SIZE = 200,
    RECURSIVE_SIZE = 30,
    HOT_TOTAL = 1600,
    SMALL_TOTAL = 20000,
};

typedef struct {
    Builder *builder;
    uint32_t round;
    uint32_t total; /* nodes, with those that are still to be copied */
    bool in_loop;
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

/* The most nodes that the callee may have. */
static uint32_t inline_largest(const Inliner *inliner, const Function *callee)
{
    bool hot = inliner->builder->tier >= TIER_HOT;
    if (hot && callee->has_run && inline_takes_function(callee))
        return HOT_LOOP_SIZE;
    /* The counts are from early in the run, so what looks rare may not stay so. */
    if (inliner->warmth != WARM)
        return callee->row->code.size && (inliner->warmth == FATAL || !hot) ? 0 : SMALL_SIZE;
    if (hot && callee->has_run)
        return inliner->in_loop ? HOT_LOOP_SIZE : HOT_SIZE;
    return hot && inliner->in_loop ? HOT_SIZE : SMALL_SIZE;
}

/* A recursive function is inlined only into itself, and only in the first rounds, which unrolls it a
 * little. */
static bool inline_is_wanted(const Inliner *inliner, Function *callee)
{
    const Builder *builder = inliner->builder;
    uint32_t largest = inline_largest(inliner, callee);
    const Body *body = largest ? inline_body(builder->vm, callee, largest) : NULL;
    if (!body || body->nodes.count > 3 * largest)
        return false;
    uint32_t size = 0;
    bool recursive = false;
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

/* Guarded devirtualisation: puts tests for the targets that are worth inlining before an indirect call,
 * unless there are too many. The call stays for any other target, so nothing need ever be deoptimised. */
static bool inline_targets(Inliner *inliner, const IrNode *call)
{
    Builder *builder = inliner->builder;
    const Layout *layout = call->target;
    bool method = call->op == IR_CALL_METHOD;
    void *keys[4];
    Function *callees[COUNT_OF(keys)];
    uint32_t count = 0, most = builder->tier == TIER_HOT ? 2 : COUNT_OF(keys);
    for (uint32_t i = 0; i < layout->targets.count; i++) {
        void *key = layout->targets.items[i];
        Function *callee = method ? ((const Shape *)key)->methods[call->offset] : key;
        if (!callee->has_run && layout->targets.count > most)
            continue;
        if (count == most)
            return false;
        keys[count] = key;
        callees[count++] = callee;
    }
    IrLabel done = ir_label(builder);
    Value found = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!inline_is_wanted(inliner, callees[i]))
            continue;
        if (!found)
            found = access_fixed(builder, CLASS_POINTER, call->in[method ? 0 : call->in_count - 1],
                                 method ? 0 : SLOT_FUNCTION);
        IrLabel other = ir_label(builder);
        ir_branch(builder, IF_NOT_SAME, found, ir_pointer(builder, CLASS_POINTER, keys[i]), other);
        inline_callee(inliner, call, callees[i]);
        ir_jump(builder, done);
        ir_mark(builder, other);
        keys[i] = NULL;
    }
    if (!found)
        return false;
    bool all = true;
    for (uint32_t i = 0; i < count; i++)
        all &= !keys[i];
    ir_mark(builder, ir_label(builder))->flags = all ? NODE_COLD : 0;
    ir_copy(builder, call)->flags |= NODE_NO_INLINE;
    ir_mark(builder, done);
    return true;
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
    for (uint32_t at = 0; at < old.nodes.count && ir_ok(builder); at++) {
        const IrNode *node = &old.nodes.items[at];
        inliner->in_loop = frequency[at].loop;
        inliner->warmth = frequency[at].warmth;
        bool open = ir_is_call(node) && node->op != IR_NATIVE && !(node->flags & NODE_NO_INLINE) &&
                    (node->op != IR_CALL) == indirect && !(indirect && inliner->warmth != WARM);
        bool done =
            open && (indirect ? inline_targets(inliner, node) : inline_is_wanted(inliner, node->target));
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
