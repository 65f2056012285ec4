/* Fusion: a chain of std.core's lazy `Iter`s becomes the loop that it stands for, in the first body of the
 * function that builds it.
 *
 * A chain is closures that call closures. Waiting until it is hot would not do: the loop is in a function of
 * std.core that every chain shares, whose calls have too many targets to guess and whose caller, the only one
 * that knows them, never gains heat. So, whatever their heat, calls that take or give an `Iter` are inlined,
 * and then the closures that this reveals. Simplifying after each round finds the next callee, and scalar
 * replacement removes the objects. What comes out is ordinary code, with counts of its own.
 *
 * An `Iter` that comes from a field, or from one of several branches, stays a closure that is called. */
#include "base/compact.h"
#include "vm/ir/passes.h"
#include "vm/ir/rewrite.h"
#include "vm/state.h"

enum {
    DEEPEST_FUSION = 12, /* bodies that are being built at once, on the C stack */
    /* In nodes. */
    LARGEST_CALLEE = 600,
    LARGEST_FUSED = 8000,
    MOST_WORK = 200000, /* the sizes of the body, summed over the rounds */
};

static bool fuse_is_iter(Vm *vm, const Type *type)
{
    return type->module == vm_core(vm) && str_equal(type_declaration(type)->name, STR("Iter"));
}

static bool fuse_builds_chain(const Builder *builder)
{
    const Body *body = &builder->body;
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        const Function *callee = node->op == IR_CALL ? node->target : NULL;
        if (callee && fuse_is_iter(builder->vm, callee->type->arguments[function_parameter_count(callee)]))
            return true;
    }
    return false;
}

static bool fuse_is_wanted(Vm *vm, const IrNode *call)
{
    const Function *callee = call->target;
    /* Steps of std.core nest without recurring. They have places only if there is a sampler. */
    for (const Place *place = call->place; place; place = place->caller)
        if (place->function == callee && callee->module != vm_core(vm))
            return false;
    for (uint32_t i = 0; i < callee->type->count; i++)
        if (fuse_is_iter(vm, callee->type->arguments[i]))
            return true;
    return callee->row->kind == FUNCTION_CLOSURE || callee->row->kind == FUNCTION_DEFAULT;
}

/* A failure to build it is left for the call, which may never run, to meet again. */
static const Body *fuse_body(Vm *vm, Function *callee)
{
    if (callee->body || callee->building || callee->unbuildable || vm->build_depth >= DEEPEST_FUSION)
        return callee->body;
    if (!body_of(vm, callee) && !vm->out_of_memory) {
        callee->unbuildable = true;
        vm_recover(vm);
    }
    return callee->body;
}

/* Returns whether it has inlined anything. */
static bool fuse_calls(Builder *builder)
{
    Body old = ir_restart(builder);
    uint32_t total = old.nodes.count;
    builder->place = NULL;
    builder->handler = 0;
    for (uint32_t at = 0; at < old.nodes.count && ir_ok(builder); at++) {
        const IrNode *node = &old.nodes.items[at];
        bool wanted = node->op == IR_CALL && total < LARGEST_FUSED && fuse_is_wanted(builder->vm, node);
        const Body *body = wanted ? fuse_body(builder->vm, node->target) : NULL;
        if (body && body->nodes.count <= LARGEST_CALLEE) {
            inline_splice(builder, node, body);
            total += body->nodes.count;
        } else {
            ir_copy(builder, node);
        }
    }
    validate_body(builder, "fuse_calls", false);
    return total > old.nodes.count;
}

/* What all that is ever assigned to a value has in common. */
typedef struct {
    Function *function; /* each is a closure of this, or NULL */
    bool varies;
} Closures;

/* The function of the closure that a node gives its output, if that is plain to see. */
static Function *fuse_closure_made(const Body *body, const IrNode *node)
{
    const ValueInfo *first = ir_info(body, node->in_count ? node->in[0] : 0);
    if (!first->constant || !first->bits.pointer)
        return NULL;
    if (node->op == IR_NEW && first->class == CLASS_POINTER)
        return (Function *)first->bits.pointer;
    return node->op == IR_MOVE ? (Function *)first->bits.object->fields[SLOT_FUNCTION - 1].pointer : NULL;
}

/* Makes a call direct if its callee is only ever given closures of one function. Unlike the simplifier, this
 * sees through a loop, as it must when `flat_map` keeps an `Iter` from one round to the next. Returns whether
 * it found any. */
static bool fuse_find_callees(Builder *builder)
{
    const Body *body = &builder->body;
    Closures *closures = ARENA_ARRAY(&builder->arena, Closures, body->values.count);
    bool *called = ARENA_ARRAY(&builder->arena, bool, body->values.count), any = false;
    if (!ir_ok(builder))
        return false;
    IrNode *end = body->nodes.items + body->nodes.count;
    for (const IrNode *node = body->nodes.items; node < end; node++)
        if (node->op == IR_CALL_VALUE)
            called[node->in[node->in_count - 1]] = node->in[node->in_count - 1] > body->parameter_count;
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < node->out_count; i++) {
            const ValueInfo *source = ir_info(body, node->op == IR_MOVE ? node->in[0] : 0);
            if (!called[node->out[i]] || (source->constant && !source->bits.pointer))
                continue;
            Closures *seen = &closures[node->out[i]];
            Function *function = fuse_closure_made(body, node);
            seen->varies |= !function || (seen->function && seen->function != function);
            seen->function = function;
        }
    for (IrNode *node = body->nodes.items; node < end; node++) {
        const Closures *seen = &closures[node->op == IR_CALL_VALUE ? node->in[node->in_count - 1] : 0];
        if (seen->function && !seen->varies) {
            rewrite_call_to(node, seen->function);
            any = true;
        }
    }
    return any;
}

void fuse_chains(Builder *builder)
{
    if (!ir_ok(builder) || !fuse_builds_chain(builder))
        return;
    builder->function->building = true;
    builder->vm->build_depth++;
    /* Each step waits until those before it have nothing to do, as it gains from all that they have done. */
    for (uint32_t work = 0; work < MOST_WORK && ir_ok(builder); work += builder->body.nodes.count) {
        bool changed = fuse_calls(builder) || escape_replace_scalars(builder) ||
                       escape_sink_allocations(builder) || fuse_find_callees(builder);
        if (!changed || !ir_ok(builder))
            break;
        simplify_body(builder);
        prune_body(builder, true);
    }
    builder->vm->build_depth--;
    builder->function->building = false;
}
