/* Adds the calls of vm/probe.h to a function as it is lowered. */
#include "base/compact.h"
#include "vm/ir/lowering.h"
#include "vm/probe.h"

struct Probing {
    ProbedFunction function;
    uint32_t next;        /* mark */
    uint32_t instruction; /* how many have been lowered */
    uint32_t *sites;      /* by register: 1 + the site of its first mark, or 0 */
    Value frame;          /* what `enter` gave */
    IrLabel unwind;
};

void vm_set_probe(Vm *vm, const VmProbe *probe)
{
    vm->probe = probe;
}

/* Calls a hook that gives nothing, with the frame, a site unless that is negative, and a value. */
static void probe_call(Lowering *l, Str name, int64_t site, Span value, const Type *type)
{
    Function *hook = function_named(l->vm, l->vm->probe->hooks, name, &type);
    ir_input(l->builder, l->probing->frame);
    if (site >= 0)
        ir_input(l->builder, ir_int(l->builder, site));
    ir_inputs(l->builder, value);
    access_call(l->builder, hook, (Span){0});
}

/* Marks are not verified. So a register is read only where the code has just written it. */
static void probe_written(Lowering *l, uint32_t reg)
{
    if (l->probing->sites[reg] && l->registers[reg].type->kind != TYPE_NEVER)
        probe_call(l, STR("set"), l->probing->sites[reg] - 1, l->registers[reg].span, l->registers[reg].type);
}

static void probe_enter(Lowering *l, uint32_t register_count)
{
    Builder *builder = l->builder;
    struct Probing *p = l->probing;
    if (!(p->sites = ARENA_ARRAY(&builder->arena, uint32_t, register_count)))
        return;
    for (uint32_t i = p->function.count; i-- > 0;)
        if (p->function.marks[i].kind != MARK_STATEMENT && p->function.marks[i].reg < register_count)
            p->sites[p->function.marks[i].reg] = 1 + p->function.first_site + i;
    builder->place = vm_place(l->vm, l->function, l->function->row->line, NULL);
    p->frame = ir_value(builder, CLASS_REFERENCE);
    ir_input(builder, ir_int(builder, p->function.first_site));
    access_call(builder, function_named(l->vm, l->vm->probe->hooks, STR("enter"), NULL), (Span){p->frame, 1});
    builder->handler = p->unwind = ir_label(builder);
    for (uint32_t i = 0; i < l->function->row->parameter_count && ir_ok(builder); i++)
        probe_written(l, i);
}

void lower_probe_start(Lowering *l, uint32_t register_count)
{
    const VmProbe *probe = l->vm->probe;
    if (l->module->embedded || !ir_ok(l->builder))
        return;
    ProbedFunction function =
        probe->find(probe, l->module, (uint32_t)(l->function->row - l->module->unit.functions.items));
    if (!function.count || !(l->probing = ARENA_NEW(&l->builder->arena, struct Probing)))
        return;
    l->probing->function = function;
    if (probe->hooks)
        probe_enter(l, register_count);
}

static void probe_count(Vm *vm, Slot *slots)
{
    atomic_fetch_add_explicit(&vm->probe->counts[slots[0].i], 1, memory_order_relaxed);
}

static void probe_reach(Lowering *l, uint32_t site)
{
    if (l->probing->frame) {
        probe_call(l, STR("reach"), site, (Span){0}, NULL);
    } else {
        ir_input(l->builder, ir_int(l->builder, site));
        access_native(l->builder, probe_count, 0, (Span){0});
    }
}

void lower_probe_before(Lowering *l)
{
    struct Probing *p = l->probing;
    for (; p->next < p->function.count; p->next++) {
        const UnitMark *mark = &p->function.marks[p->next];
        if (mark->kind == MARK_STATEMENT && mark->instruction > p->instruction)
            break;
        if (mark->kind == MARK_STATEMENT && l->reachable)
            probe_reach(l, p->function.first_site + p->next);
    }
    p->instruction++;
    Opcode op = l->instruction.op;
    if (p->frame && l->reachable && (op == OP_RETURN || op == OP_THROW))
        probe_call(l, op == OP_RETURN ? STR("leave") : STR("throwing"), -1, (Span){0}, NULL);
}

void lower_probe_after(Lowering *l)
{
    if (!l->probing->frame || !l->reachable || !ir_ok(l->builder))
        return;
    if (l->instruction.op == OP_CATCH)
        probe_call(l, STR("caught"), -1, l->spans[0], NULL);
    const char *letters = code_operands(l->instruction.op);
    for (uint32_t i = 0; letters[i]; i++) {
        if (letters[i] == 'd')
            probe_written(l, l->instruction.operands[i]);
        for (uint32_t j = 0; letters[i] == 'D' && j < l->instruction.operands[i]; j++)
            probe_written(l, l->instruction.list[j]);
    }
}

void lower_probe_end(Lowering *l)
{
    Builder *builder = l->builder;
    if (!l->probing->frame)
        return;
    builder->handler = 0;
    Span caught = lower_handler(builder, l->probing->unwind);
    probe_call(l, STR("unwind"), -1, ir_part(caught, 0, 1), NULL);
    ir_inputs(builder, caught);
    ir_add(builder, IR_THROW, (Span){0});
}
