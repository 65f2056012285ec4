/* The order of the passes. */
#include "vm/ir/access.h"
#include "vm/ir/frequency.h"
#include "vm/ir/passes.h"
#include "vm/state.h"

enum { HOT_ROUNDS = 7, ESCAPE_ROUNDS = 3 };

static void body_clean(Builder *builder, bool thorough)
{
    if (!ir_ok(builder))
        return;
    simplify_body(builder);
    prune_body(builder, thorough);
}

/* Whether a function value is called, which a closure that is still an object may hide. */
static bool body_calls_value(const Body *body)
{
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++)
        if (node->op == IR_CALL_VALUE && !(node->flags & NODE_NO_INLINE))
            return true;
    return false;
}

/* Each inlining lays open more to simplify, and simplifying may show the callee of an indirect call, so
 * the two take turns. */
bool body_improve(Builder *builder)
{
    bool hot = builder->tier >= TIER_HOT;
    uint32_t round = 0;
    prune_polls(builder);
    for (bool more = true; more && round < (hot ? HOT_ROUNDS : 2) && ir_ok(builder); round++) {
        if (!inline_calls(builder, round) || !ir_ok(builder))
            break;
        prune_polls(builder);
        more = simplify_body(builder) || hot;
        prune_body(builder, !hot);
        if (hot && body_calls_value(&builder->body) && escape_replace_scalars(builder))
            body_clean(builder, false);
    }
    return round > 0;
}

/* Replacing an object may free those that it holds, so that is repeated. Simplifying comes after hoisting
 * too, to merge what was hoisted. */
void body_refine(Builder *builder)
{
    bool machine = builder->tier >= TIER_METERED;
    body_clean(builder, false);
    for (int round = 0; round < ESCAPE_ROUNDS && escape_replace_scalars(builder); round++)
        body_clean(builder, false);
    if (ir_ok(builder))
        bounds_remove_checks(builder);
    if (ir_ok(builder))
        hoist_invariants(builder);
    if (machine && ir_ok(builder))
        peel_loops(builder);
    body_clean(builder, true);
    cases_test_directly(builder);
    if (machine && ir_ok(builder))
        branchless_body(builder);
}

/* An adapter is an ordinary body of one call, so inlining makes it free. */
static void body_of_adapter(Builder *builder, const Function *adapter)
{
    Span *arguments = ARENA_ARRAY(&builder->arena, Span, function_parameter_count(adapter->target));
    Span parameters = {1, adapter->parameters->width}, result = ir_span(builder, adapter->result);
    if (!arguments)
        return;
    for (uint32_t i = 0; i < function_parameter_count(adapter); i++)
        arguments[adapter->positions[i]] = access_member(builder, parameters, adapter->type->arguments, i);
    access_call_with_defaults(builder, adapter->target, result, arguments);
    ir_inputs(builder, result);
    ir_add(builder, IR_RETURN, (Span){0});
}

const Body *body_of(Vm *vm, Function *function)
{
    Builder *builder = function->body ? NULL : ir_begin(vm, function, TIER_FIRST);
    if (!builder)
        return function->body;
    builder->body.parameter_count = ir_span(builder, function->parameters).count;
    if (function->target != function)
        body_of_adapter(builder, function);
    else if (function->row->kind == FUNCTION_HOST || function->row->kind == FUNCTION_C)
        intrinsic_build(builder, function);
    else if (function->row->kind == FUNCTION_ABSTRACT)
        ir_add(builder, IR_TRAP, (Span){0});
    else
        lower_function(builder, function);
    validate_body(builder, "lowering", false);
    if (vm->pace != VM_PACE_PLAIN && function->row->code.size && ir_ok(builder)) {
        body_clean(builder, true);
        fuse_chains(builder);
    }
    function->body = ir_save(builder);
    ir_end(builder);
    return function->body;
}

/* It is kept, so a callee is improved once however many callers inline it. `building` stops a cycle of
 * calls from building it inside itself. */
const Body *body_for_inlining(Vm *vm, Function *function)
{
    Builder *builder =
        function->inlined || !body_of(vm, function) ? NULL : ir_begin(vm, function, TIER_INLINED);
    if (!builder)
        return function->inlined;
    function->building = true;
    vm->build_depth++;
    frequency_record(function->body, function->counts);
    ir_load_body(builder, function->body);
    function->inlined = body_improve(builder) ? ir_save(builder) : function->body;
    vm->build_depth--;
    function->building = false;
    ir_end(builder);
    return vm->failed ? NULL : function->inlined;
}
