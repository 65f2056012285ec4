/* The compiler of hot code: its last changes to a body, and its entry points. */
#include "base/compact.h"

#include "vm/jit/jit.h"

#include "vm/ir/access.h"
#include "vm/ir/passes.h"
#include "vm/jit/translator.h"

#ifdef MACHINE

void vm_enable_jit(Vm *vm, const CodeMemory *memory, bool metered)
{
    if (vm->jit || !(vm->jit = arena_new(&vm->arena, sizeof *vm->jit)))
        return;
    vm->jit->memory = *memory;
    vm->tier = metered ? TIER_METERED : TIER_MACHINE;
}

/* The interpreter gains from doing much in one instruction. Here the parts are better apart, as the length
 * and storage of a list are then loaded once, and checks that repeat are dropped. */
static void jit_expand(Builder *builder)
{
    Body old = ir_restart(builder);
    bool *fresh = ARENA_ARRAY(&builder->arena, bool, old.values.count);
    uint8_t *reads = fresh ? arena_new(&builder->arena, old.values.count) : NULL;
    for (const IrNode *node = old.nodes.items; reads && node < old.nodes.items + old.nodes.count; node++)
        for (uint32_t i = 0; i < node->in_count; i++)
            reads[node->in[i]] += reads[node->in[i]] < 2;
    for (const IrNode *node = old.nodes.items; reads && node < old.nodes.items + old.nodes.count; node++) {
        if (node->op == IR_NEW || node->op == IR_MOVE)
            fresh[node->out[0]] |= node->op == IR_NEW || fresh[node->in[0]];
        builder->place = node->place ? node->place : builder->place;
        builder->handler = node->handler;
        if (node->op == IR_PUSH)
            access_push_slowly(builder, node->target, node->in[0], &node->in[1], fresh[node->in[0]]);
        else if (node->op == IR_GET || node->op == IR_SET)
            access_expand_item(builder, node);
        else if (node->op == IR_NATIVE)
            shortcut_primitive(builder, node, reads);
        else
            ir_copy(builder, node);
    }
    validate_body(builder, "jit_expand", false);
}

bool jit_compile(Builder *builder)
{
    if (!space_open(builder->vm, &builder->arena))
        return false;
    jit_expand(builder);
    body_refine(builder);
    arrange_body(builder);
    return ir_ok(builder) && translate_function(builder);
}

Exit jit_run(Vm *vm, const void *code, Slot *frame)
{
    union {
        const uint8_t *bytes;
        Exit (*run)(Vm *vm, const void *code, Slot *frame);
    } stub = {vm->jit->space + vm->jit->stubs[STUB_RUN]};
    return stub.run(vm, code, frame);
}

const void *jit_trampoline(const Vm *vm)
{
    return vm->jit->trampoline.key;
}

void jit_free(Vm *vm)
{
    if (vm->jit)
        space_close(vm->jit);
}

#else

void vm_enable_jit(Vm *vm, const CodeMemory *memory, bool metered)
{
    (void)memory;
    (void)vm;
    (void)metered;
}

#endif
