/* The bodies of `extern fn`s: intrinsics, C primitives, and functions that the host supplies.
 * docs/std-internals.md says what each intrinsic does. Only std declares them, so their types are trusted. */
#include "base/compact.h"
#include "vm/ir/access.h"
#include "vm/ir/passes.h"
#include "vm/map.h"
#include "vm/primitive.h"
#include "vm/state.h"
#include "vm/string.h"

typedef struct Intrinsic Intrinsic;

typedef struct {
    Builder *builder;
    const Intrinsic *row;
    const Type *const *parameters; /* then the result */
    const Type *const *type_arguments;
    Span in, out;
} Expansion;

struct Intrinsic {
    char name[20];
    void (*expand)(const Expansion *e);
    uint16_t detail; /* an Operation, or a primitive's flags */
    NativeFunction *native;
};

static Value intrinsic_in(const Expansion *e, uint32_t position)
{
    return e->in.first + position;
}

static void intrinsic_give(const Expansion *e, Value value)
{
    ir_op(e->builder, IR_MOVE, e->out.first, value, 0);
}

static void intrinsic_operation(const Expansion *e)
{
    ir_inputs(e->builder, e->in);
    ir_add(e->builder, e->row->detail, e->out);
}

static void intrinsic_native(const Expansion *e)
{
    ir_inputs(e->builder, e->in);
    access_native(e->builder, e->row->native, e->row->detail, e->out);
}

static void intrinsic_push(const Expansion *e)
{
    access_push(e->builder, e->parameters[0], intrinsic_in(e, 0),
                access_member(e->builder, e->in, e->parameters, 1));
}

static void intrinsic_new_bytes(const Expansion *e)
{
    access_new_list(e->builder, e->parameters[0], e->out.first, NULL, 0);
}

static void intrinsic_get(const Expansion *e)
{
    access_get(e->builder, e->parameters[0], false, e->out, intrinsic_in(e, 0), intrinsic_in(e, 1));
}

static void intrinsic_set(const Expansion *e)
{
    access_set(e->builder, e->parameters[0], false, intrinsic_in(e, 0), intrinsic_in(e, 1),
               access_member(e->builder, e->in, e->parameters, 2));
}

static void intrinsic_empty_array(const Expansion *e)
{
    const Array *empty = layout_empty_array(e->builder->vm, e->type_arguments[0]);
    intrinsic_give(e, ir_pointer(e->builder, CLASS_REFERENCE, empty));
}

/* An item may be zeros, which only its reader can tell. */
static void intrinsic_array_item(const Expansion *e)
{
    Layout *items = layout_of(e->builder->vm, e->type_arguments[0]);
    bool gets = e->row->detail == IR_GET;
    ir_doubt(e->builder, e->out);
    for (uint32_t i = 0; items && i < items->width; i++) {
        ir_inputs(e->builder, ir_part(e->in, 0, 2));
        if (!gets)
            ir_input(e->builder, intrinsic_in(e, 2 + i));
        IrNode *node = ir_add(e->builder, e->row->detail, gets ? ir_part(e->out, i, 1) : (Span){0});
        node->target = items;
        node->offset = i;
        node->width = items->width;
        node->flags = NODE_DIRECT | (!gets && items->classes[i] == CLASS_REFERENCE ? NODE_BARRIER : 0);
    }
}

static void intrinsic_set_size(const Expansion *e)
{
    IrNode *node = ir_op(e->builder, IR_STORE, 0, intrinsic_in(e, 0), intrinsic_in(e, 1));
    node->target = access_items(e->builder, e->parameters[0]);
    node->offset = SLOT_SIZE;
}

static void intrinsic_reserve(const Expansion *e)
{
    access_reserve(e->builder, access_items(e->builder, e->parameters[0]), intrinsic_in(e, 0),
                   intrinsic_in(e, 1));
}

static void intrinsic_zero(const Expansion *e)
{
    ir_zero(e->builder, e->out);
}

static void intrinsic_compare(const Expansion *e, Condition condition, Value a, Value b)
{
    ir_op(e->builder, IR_COMPARE, e->out.first, a, b)->condition = (uint8_t)condition;
}

static void intrinsic_same(const Expansion *e)
{
    intrinsic_compare(e, IF_SAME, intrinsic_in(e, 0), intrinsic_in(e, 1));
}

static void intrinsic_same_type(const Expansion *e)
{
    Value first = access_type_of(e->builder, intrinsic_in(e, 0));
    intrinsic_compare(e, IF_SAME, first, access_type_of(e->builder, intrinsic_in(e, 1)));
}

static void intrinsic_seed(const Expansion *e)
{
    intrinsic_give(e, ir_constant(e->builder, CLASS_INT, (Slot){.u = e->builder->vm->host.seed}));
}

static void intrinsic_scope(const Expansion *e)
{
    Slot address = {.u = (uintptr_t)e->builder->function->module->scope};
    intrinsic_give(e, ir_constant(e->builder, CLASS_INT, address));
}

static void intrinsic_describe_type(const Expansion *e, bool qualified)
{
    const Type *type = e->type_arguments[0];
    Text name = {.allocator = e->builder->vm->allocator};
    if (type->kind == TYPE_NAMED && !qualified)
        text_add(&name, type_declaration(type)->name);
    else
        type_write(type, qualified, &name);
    e->builder->arena.failed |= name.failed;
    ir_move(e->builder, e->out, access_string(e->builder, text_str(&name)));
    text_free(&name);
}

static void intrinsic_type_name(const Expansion *e)
{
    intrinsic_describe_type(e, false);
}

static void intrinsic_type_source(const Expansion *e)
{
    intrinsic_describe_type(e, true);
}

static void intrinsic_case_count(const Expansion *e)
{
    intrinsic_give(e, ir_int(e->builder, type_declaration(e->type_arguments[0])->case_count));
}

static void intrinsic_case_name(const Expansion *e)
{
    const UnitDeclaration *declaration = type_declaration(e->type_arguments[0]);
    for (uint32_t tag = 0; tag < declaration->case_count; tag++) {
        IrLabel other = ir_label(e->builder);
        ir_branch(e->builder, IF_NE, intrinsic_in(e, 0), ir_int(e->builder, tag), other);
        ir_inputs(e->builder, access_string(e->builder, declaration->cases[tag].name));
        ir_finish(e->builder, IR_RETURN);
        ir_mark(e->builder, other);
    }
    ir_finish(e->builder, IR_TRAP);
}

/* A type that lacks `compare` can be met here only on a path that std never takes. */
static void intrinsic_call_compare(const Expansion *e)
{
    const Type *type = e->type_arguments[0];
    if (type->kind != TYPE_NAMED || type_declaration(type)->compare == NO_INDEX) {
        ir_finish(e->builder, IR_TRAP);
        return;
    }
    ir_inputs(e->builder, e->in);
    access_call(e->builder,
                vm_function(e->builder->vm, type->module, type_declaration(type)->compare, type->arguments),
                e->out);
}

static void intrinsic_as(const Expansion *e)
{
    Builder *builder = e->builder;
    const Type *from = e->type_arguments[0], *to = e->type_arguments[1];
    IrLabel done = ir_label(builder);
    ir_zero(builder, e->out);
    ir_doubt(builder, e->in);
    if (from != to && (from->kind != TYPE_NAMED || to->kind != TYPE_NAMED))
        return;
    if (from != to)
        ir_branch(builder, IF_NOT_SAME, access_type_of(builder, e->in.first),
                  ir_pointer(builder, CLASS_POINTER, to), done);
    access_some(builder, e->parameters[1], e->out, e->in);
    ir_mark(builder, done);
}

static void intrinsic_throw(const Expansion *e)
{
    ir_inputs(e->builder, e->in);
    ir_finish(e->builder, IR_THROW);
}

static const Intrinsic intrinsics[] = {
    {"List.push", intrinsic_push, 0, NULL},
    {"Bytes.push", intrinsic_push, 0, NULL},
    {"Bytes.append", intrinsic_native, NODE_BYTE, string_append},
    {"Op.new_bytes", intrinsic_new_bytes, 0, NULL},
    {"Op.to_float", intrinsic_operation, IR_TO_FLOAT, NULL},
    {"float.sqrt", intrinsic_operation, IR_FSQRT, NULL},
    {"float.abs", intrinsic_operation, IR_FABS, NULL},
    {"raw_truncate", intrinsic_operation, IR_TRUNCATE, NULL},
    {"raw_bits", intrinsic_operation, IR_BITCAST, NULL},
    {"raw_from_bits", intrinsic_operation, IR_BITCAST, NULL},
    {"raw_multiply_high", intrinsic_operation, IR_MUL_HIGH, NULL},
    {"raw_case", intrinsic_operation, IR_TAG, NULL},
    {"raw_get", intrinsic_get, 0, NULL},
    {"raw_set", intrinsic_set, 0, NULL},
    {"raw_array_empty", intrinsic_empty_array, 0, NULL},
    {"raw_array_get", intrinsic_array_item, IR_GET, NULL},
    {"raw_array_set", intrinsic_array_item, IR_SET, NULL},
    {"raw_set_size", intrinsic_set_size, 0, NULL},
    {"raw_reserve", intrinsic_reserve, 0, NULL},
    {"raw_zero", intrinsic_zero, 0, NULL},
    {"raw_same", intrinsic_same, 0, NULL},
    {"raw_same_type", intrinsic_same_type, 0, NULL},
    {"raw_seed", intrinsic_seed, 0, NULL},
    {"raw_scope", intrinsic_scope, 0, NULL},
    {"raw_type_name", intrinsic_type_name, 0, NULL},
    {"raw_type_source", intrinsic_type_source, 0, NULL},
    {"raw_case_count", intrinsic_case_count, 0, NULL},
    {"raw_case_name", intrinsic_case_name, 0, NULL},
    {"raw_compare", intrinsic_call_compare, 0, NULL},
    {"raw_as", intrinsic_as, 0, NULL},
    {"raw_throw", intrinsic_throw, 0, NULL},
    {"raw_trace", intrinsic_native, 0, primitive_trace},
    {"raw_copy", intrinsic_native, 0, primitive_copy},
    {"raw_same_function", intrinsic_same, 0, NULL},
    {"raw_function_number", intrinsic_native, NODE_QUIET | NODE_LEAF, primitive_function_number},
    {"raw_string_equal", intrinsic_native, NODE_QUIET | NODE_LEAF, string_equal},
    {"raw_string_hash", intrinsic_native, NODE_QUIET | NODE_LEAF, string_hash},
    {"raw_map_rebuild", intrinsic_native, 0, map_rebuild},
    {"raw_map_copy", intrinsic_native, 0, map_copy},
    {"raw_map_place", intrinsic_native, NODE_LEAF, map_place},
    {"raw_fiber_start", intrinsic_native, 0, primitive_fiber_start},
    {"raw_fiber_current", intrinsic_native, NODE_QUIET, primitive_fiber_current},
    {"raw_fiber_switch", intrinsic_native, 0, primitive_fiber_switch},
    {"raw_fiber_exit", intrinsic_native, 0, primitive_fiber_exit},
    {"raw_fiber_alive", intrinsic_native, NODE_QUIET, primitive_fiber_alive},
};

static void intrinsic_missing(Vm *vm, const Function *function)
{
    vm_fail(vm, "nothing supplies the function %.*s.%.*s", STR_ARG(function->module->unit.name),
            STR_ARG(function->row->name));
}

static void intrinsic_forward(const Expansion *e, Function *function)
{
    Vm *vm = e->builder->vm;
    Forward forward;
    uint32_t count = function_parameter_count(function);
    uint32_t index = (uint32_t)(function->row - function->module->unit.functions.items);
    if (!vm->host.find_extern || !vm->host.find_extern(vm->host.context, function->module, index, &forward)) {
        intrinsic_missing(vm, function);
        return;
    }
    const Type *types[] = {type_make(vm->program, TYPE_TUPLE, e->parameters, count), e->parameters[count]};
    ir_input(e->builder, ir_int(e->builder, forward.token));
    ir_inputs(e->builder, e->in);
    access_call(e->builder, vm_function(vm, forward.module, forward.function, types), e->out);
}

/* In the modules that only compute, a primitive's signature declares its effect: docs/std-internals.md has
 * the rule. Any other may do anything. */
static unsigned intrinsic_effect(const Expansion *e, const Function *function, Str name)
{
    static const char computing[][12] = {"std.core.", "std.hash.", "std.json.", "std.math.", "std.regex."};
    bool computes = false;
    for (size_t i = 0; i < COUNT_OF(computing); i++)
        computes |= str_starts_with(name, str_from(computing[i]));
    if (!computes || str_equal(name, STR("std.core.write_output")))
        return 0;
    if (e->out.count)
        return NODE_QUIET | (function->result->references.count ? 0 : NODE_LEAF);
    return e->in.count && e->parameters[0]->kind == TYPE_BYTES ? NODE_BYTE : 0;
}

static void intrinsic_primitive(const Expansion *e, const Function *function)
{
    Vm *vm = e->builder->vm;
    Str name = str_format(&e->builder->arena, "%.*s.%.*s", STR_ARG(function->module->unit.name),
                          STR_ARG(function->row->name));
    NativeFunction *native = vm->host.find_native ? vm->host.find_native(vm->host.context, name) : NULL;
    if (ir_ok(e->builder) && !native)
        intrinsic_missing(vm, function);
    ir_inputs(e->builder, e->in);
    access_native(e->builder, native, intrinsic_effect(e, function, name), e->out);
}

void intrinsic_build(Builder *builder, Function *function)
{
    bool standard = function->module->embedded && function->row->kind == FUNCTION_HOST;
    if (standard && reflect_build(builder, function))
        return;
    Expansion e = {builder,
                   NULL,
                   function->type->arguments,
                   function->type_arguments,
                   {1, function->parameters->width},
                   ir_span(builder, function->result)};
    for (size_t i = 0; standard && !e.row && i < COUNT_OF(intrinsics); i++)
        if (str_equal(function->row->name, str_from(intrinsics[i].name)))
            e.row = &intrinsics[i];
    if (e.row)
        e.row->expand(&e);
    else if (standard)
        intrinsic_primitive(&e, function);
    else
        intrinsic_forward(&e, function);
    for (uint32_t i = 0; builder->vm->sampler && i < builder->body.nodes.count; i++)
        if (ir_is_call(&builder->body.nodes.items[i]))
            builder->body.nodes.items[i].place = &function->place;
    ir_inputs(builder, e.out);
    ir_add(builder, IR_RETURN, (Span){0});
}
