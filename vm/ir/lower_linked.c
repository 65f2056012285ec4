/* Lowering the instructions that name something: here names become offsets, tags and functions. */
#include "base/compact.h"
#include "vm/ir/lowering.h"

void lower_use(Lowering *l, uint32_t number)
{
    const UnitUse *row = unit_use(&l->module->unit, number);
    l->use.import = unit_import(&l->module->unit, row->import);
    l->use.binding = vm_binding(l->vm, l->module, row->import);
    for (uint32_t i = 0; i < l->use.import->generics.count; i++)
        if (!(l->use.arguments[i] =
                  vm_type(l->vm, l->module, row->arguments[i], l->function->type_arguments)))
            vm_fail_type(l->vm);
}

/* The record, enum or interface that the use names a member of. NULL after vm_fail. */
static const Type *lower_owner(Lowering *l)
{
    const Binding *owner = vm_binding(l->vm, l->module, l->use.import->owner);
    const Type *type =
        owner ? type_named(l->vm->program, owner->module, owner->index, l->use.arguments) : NULL;
    return type ? type : vm_fail_type(l->vm);
}

/* The listed registers, each at the position of the member that it is for. */
static Span *lower_members(Lowering *l, uint32_t count)
{
    Span *spans = ARENA_ARRAY(&l->builder->arena, Span, count);
    for (uint32_t i = 0; spans && i < l->use.import->member_count; i++)
        spans[l->use.binding->positions[i]] = lower_listed(l, i);
    return spans;
}

static void lower_new(Lowering *l)
{
    uint32_t tag = l->use.binding->member;
    if (type_declaration(l->types[0])->kind == DECLARATION_RECORD)
        tag = 0;
    Span *fields = lower_members(l, type_declaration(l->types[0])->cases[tag].field_count);
    if (fields)
        access_construct(l->builder, l->types[0], tag, l->spans[0].first, fields);
}

/* The fields that the import does not list are read from the other record, whichever they are by now. */
static void lower_copy(Lowering *l)
{
    const Shape *shape = layout_shape(l->vm, l->types[0], 0);
    uint32_t count = type_declaration(l->types[0])->cases[0].field_count;
    Span *fields = shape ? lower_members(l, count) : NULL;
    if (!fields)
        return;
    for (uint32_t i = 0; i < count; i++) {
        if (!fields[i].first) {
            fields[i] = access_span(l->builder, shape->field_types[i]);
            access_field(l->builder, shape, i, fields[i], l->spans[2].first);
        }
    }
    if (ir_ok(l->builder))
        access_construct(l->builder, l->types[0], 0, l->spans[0].first, fields);
}

static void lower_case(Lowering *l)
{
    Builder *builder = l->builder;
    const Binding *binding = l->use.binding;
    const Shape *shape = layout_shape(l->vm, l->types[2], binding->member);
    Value subject = ir_value(builder, CLASS_REFERENCE); /* a field may be read into the subject's register */
    if (!shape)
        return;
    ir_op(builder, IR_MOVE, subject, l->spans[2].first, 0);
    ir_branch(builder, IF_NE, access_tag(builder, l->types[2], subject), ir_int(builder, shape->tag),
              lower_target(l));
    for (uint32_t i = 0; i < l->instruction.operands[3]; i++)
        access_field(builder, shape, binding->positions[i], lower_listed(l, i), subject);
}

/* Which types will come is not known yet, so each gets its methods when it first passes the test. */
static void lower_cast_to_interface(Lowering *l)
{
    Builder *builder = l->builder;
    Span found = {ir_value(builder, CLASS_REFERENCE), 1};
    ir_input(builder, ir_pointer(builder, CLASS_POINTER, l->types[1]));
    ir_inputs(builder, l->spans[3]);
    access_native(builder, methods_cast, NODE_QUIET, found);
    ir_doubt(builder, found);
    ir_branch(builder, IF_SAME, found.first, ir_pointer(builder, CLASS_REFERENCE, NULL), lower_target(l));
    ir_move(builder, l->spans[1], found);
}

static void lower_cast(Lowering *l)
{
    Builder *builder = l->builder;
    Value object = l->spans[3].first;
    ir_doubt(builder, l->spans[3]);
    if (type_declaration(l->types[1])->kind == DECLARATION_RECORD)
        ir_branch(builder, IF_NOT_SAME, access_fixed(builder, CLASS_POINTER, object, 0),
                  ir_pointer(builder, CLASS_POINTER, layout_shape(l->vm, l->types[1], 0)), lower_target(l));
    else
        ir_branch(builder, IF_NOT_SAME, access_type_of(builder, object),
                  ir_pointer(builder, CLASS_POINTER, l->types[1]), lower_target(l));
    ir_move(builder, l->spans[1], l->spans[3]);
}

static void lower_global_slot(Lowering *l, Operation op, Slot *global, uint32_t slot, Value value,
                              unsigned flags)
{
    Value address = ir_pointer(l->builder, CLASS_POINTER, global);
    IrNode *node =
        op == IR_LOAD ? ir_op(l->builder, op, value, address, 0) : ir_op(l->builder, op, 0, address, value);
    node->target = global;
    node->offset = slot;
    node->flags = (uint16_t)flags;
}

/* Globals are roots, so storing in one needs no barrier. */
static void lower_global(Lowering *l, Operation op, Module *module, uint32_t index, Span span)
{
    Builder *builder = l->builder;
    const UnitGlobal *row = &module->unit.globals.items[index];
    Slot *global = vm_global(l->vm, module, index);
    bool initialises = l->instruction.op == OP_INIT_GLOBAL;
    if (!global)
        return;
    if (!global->i && !initialises) {
        IrLabel ready = ir_label(builder);
        Value flag = ir_value(builder, CLASS_INT);
        lower_global_slot(l, IR_LOAD, global, 0, flag, NODE_SETTLES);
        ir_branch(builder, IF_NE, flag, ir_int(builder, 0), ready);
        ir_inputs(builder, access_string(builder, row->name));
        access_throw(builder, STR("throw_uninitialised"));
        ir_mark(builder, ready);
        ir_doubt(builder, span);
    }
    for (uint32_t i = 0; i < span.count; i++)
        lower_global_slot(l, op, global, 1 + i, span.first + i,
                          op == IR_LOAD && !row->variable ? NODE_SETTLES : 0);
    if (initialises)
        lower_global_slot(l, IR_STORE, global, 0, ir_int(builder, 1), 0);
}

/* A method of an interface. It is dispatched only if `self` is an interface value: not for a record or enum
 * that takes a default, or that is the argument of a type parameter with that bound. */
static void lower_method(Lowering *l, Span *arguments, uint32_t count)
{
    const Binding *binding = l->use.binding;
    const Type *owner = lower_owner(l);
    if (!owner)
        return;
    const Type *self = l->registers[l->instruction.list[0]].type;
    const Type *receiver = l->instruction.op == OP_CALL_BOUND ? self : owner;
    const Type *interface =
        binding->through ? type_substitute(l->vm->program, binding->through, owner->arguments) : owner;
    if (!methods_convert(l->vm, receiver, interface))
        return;
    uint32_t selector;
    if (type_declaration(receiver)->kind != DECLARATION_INTERFACE) {
        Function *method = methods_find(l->vm, receiver, interface, binding->index);
        if (method)
            access_call_with_defaults(l->builder, method, l->spans[0], arguments);
    } else if (methods_selector(l->vm, interface, binding->index, &selector)) {
        for (uint32_t i = 0; i < count; i++)
            ir_inputs(l->builder, arguments[i]);
        access_call_indirectly(l->builder, IR_CALL_METHOD, interface, l->spans[0])->offset = selector;
    }
}

static void lower_call(Lowering *l)
{
    const Binding *binding = l->use.binding;
    const Unit *unit = &binding->module->unit;
    const UnitFunction *row = unit_function(unit, binding->index);
    Span *arguments = lower_members(l, row->parameter_count);
    bool dispatched = row->owner != NO_INDEX &&
                      unit->declarations.items[row->owner].kind == DECLARATION_INTERFACE &&
                      row->parameter_count && str_equal(row->parameters[0].name, STR("self"));
    if (!ir_ok(l->builder))
        return;
    if (dispatched) {
        lower_method(l, arguments, row->parameter_count);
        return;
    }
    Function *function = vm_function(l->vm, binding->module, binding->index, l->use.arguments);
    if (function)
        access_call_with_defaults(l->builder, function, l->spans[0], arguments);
}

static void lower_hold(Lowering *l)
{
    const Binding *binding = l->use.binding;
    Function *function = vm_function(l->vm, binding->module, binding->index, l->use.arguments);
    function = vm_adapter(l->vm, function, binding->positions, l->use.import->member_count);
    lower_static(l, vm_function_value(l->vm, function));
}

void lower_linked(Lowering *l)
{
    Builder *builder = l->builder;
    const uint32_t *operands = l->instruction.operands;
    const Span *spans = l->spans;
    const Type *const *types = l->types;
    const Shape *shape;
    switch (l->instruction.op) {
    case OP_NEW:
        lower_new(l);
        break;
    case OP_CASE:
        lower_case(l);
        break;
    case OP_CAST:
        if (type_declaration(types[1])->kind == DECLARATION_INTERFACE)
            lower_cast_to_interface(l);
        else
            lower_cast(l);
        break;
    case OP_COPY:
        lower_copy(l);
        break;
    case OP_WIDEN:
        methods_convert(l->vm, types[1], types[0]);
        ir_move(builder, spans[0], spans[1]);
        break;
    case OP_HOLD:
        lower_hold(l);
        break;
    case OP_FIELD:
        if ((shape = layout_shape(l->vm, types[2], 0)))
            access_field(builder, shape, l->use.binding->member, spans[0], spans[2].first);
        break;
    case OP_SET_FIELD:
        if ((shape = layout_shape(l->vm, types[1], 0)))
            access_set_field(builder, shape, l->use.binding->member, spans[1].first, spans[2]);
        break;
    case OP_CONVERT:
        methods_convert(l->vm, types[2], types[0]);
        ir_move(builder, spans[0], spans[2]);
        break;
    case OP_GLOBAL:
        lower_global(l, IR_LOAD, l->use.binding->module, l->use.binding->index, spans[0]);
        break;
    case OP_SET_GLOBAL:
        lower_global(l, IR_STORE, l->use.binding->module, l->use.binding->index, spans[1]);
        break;
    case OP_INIT_GLOBAL:
        lower_global(l, IR_STORE, l->module, operands[0], spans[1]);
        break;
    default:
        lower_call(l);
    }
}
