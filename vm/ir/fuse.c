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
#include "vm/ir/passes.h"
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
    for (const Place *place = call->place; place; place = place->caller)
        if (place->function == callee)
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

void fuse_chains(Builder *builder)
{
    if (!ir_ok(builder) || !fuse_builds_chain(builder))
        return;
    builder->function->building = true;
    builder->vm->build_depth++;
    /* Scalar replacement waits until no call is left to inline, as each one makes objects escape. */
    for (uint32_t work = 0; work < MOST_WORK && ir_ok(builder); work += builder->body.nodes.count) {
        if (!(fuse_calls(builder) || escape_replace_scalars(builder)) || !ir_ok(builder))
            break;
        simplify_body(builder);
        prune_body(builder);
    }
    builder->vm->build_depth--;
    builder->function->building = false;
}
