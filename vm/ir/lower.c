/* Lowering: stored code, which is verified, to the intermediate form of one instance of its function.
 * Each register becomes a value for each of its slots. */
#include "vm/ir/lowering.h"
#include "vm/ir/passes.h"
#include "vm/string.h"

/* Registers get their values on first use, so a type that only unreachable code names is never
 * instantiated. */
static const IrLocal *lower_register(Lowering *l, uint32_t number)
{
    IrLocal *reg = &l->registers[number];
    if (!reg->span.first) {
        reg->type = vm_type(l->vm, l->module, reg->row, l->function->type_arguments);
        reg->span = access_span(l->builder, reg->type);
    }
    return reg;
}

Span lower_listed(Lowering *l, uint32_t position)
{
    return lower_register(l, l->instruction.list[position])->span;
}

static LoweredBlock *lower_scope(Lowering *l)
{
    return &l->scopes.items[l->scopes.count - 1 - l->instruction.operands[0]];
}

IrLabel lower_target(Lowering *l)
{
    lower_scope(l)->targeted = true;
    return lower_scope(l)->label;
}

static void lower_arithmetic(Lowering *l, Operation on_ints, unsigned flags, Operation on_floats)
{
    bool floats = l->types[0]->kind == TYPE_FLOAT;
    IrNode *node = ir_op(l->builder, floats ? on_floats : on_ints, l->spans[0].first, l->spans[1].first,
                         l->spans[2].first);
    node->flags = (uint16_t)(floats ? 0 : flags);
}

static void lower_compare(Lowering *l, Condition on_ints, Condition on_floats)
{
    IrNode *node = ir_op(l->builder, IR_COMPARE, l->spans[0].first, l->spans[1].first, l->spans[2].first);
    node->condition = (uint8_t)(l->types[1]->kind == TYPE_FLOAT ? on_floats : on_ints);
}

static void lower_constant(Lowering *l, SlotClass class, Slot bits)
{
    ir_op(l->builder, IR_MOVE, l->spans[0].first, ir_constant(l->builder, class, bits), 0);
}

void lower_static(Lowering *l, const void *object)
{
    ir_op(l->builder, IR_MOVE, l->spans[0].first, ir_pointer(l->builder, CLASS_REFERENCE, object), 0);
}

static void lower_string(Lowering *l, uint32_t number)
{
    String **string = &l->state->strings[number];
    if (!*string)
        *string = vm_static_string(l->vm, l->module->unit.strings.items[number]);
    lower_static(l, *string);
}

static void lower_list(Lowering *l, uint32_t count)
{
    Span *items = ARENA_ARRAY(&l->builder->arena, Span, count);
    for (uint32_t i = 0; items && i < count; i++)
        items[i] = lower_listed(l, i);
    if (items)
        access_new_list(l->builder, l->types[0], l->spans[0].first, items, count);
}

static void lower_queue_list(Lowering *l, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        ir_inputs(l->builder, lower_listed(l, i));
}

static void lower_closure(Lowering *l)
{
    Function *function =
        vm_function(l->vm, l->module, l->instruction.operands[1], l->function->type_arguments);
    const Shape *shape = function_closure_shape(l->vm, function);
    if (shape && l->instruction.operands[2] == 0) {
        lower_static(l, vm_function_value(l->vm, function));
    } else if (shape) {
        ir_input(l->builder, ir_pointer(l->builder, CLASS_POINTER, function));
        lower_queue_list(l, l->instruction.operands[2]);
        ir_input(l->builder, ir_int(l->builder, 0));
        access_new(l->builder, shape, l->spans[0].first);
    }
}

static void lower_leave(Lowering *l, Operation op)
{
    ir_finish(l->builder, op);
    l->reachable = false;
}

static void lower_instruction(Lowering *l)
{
    Builder *builder = l->builder;
    const uint32_t *operands = l->instruction.operands;
    const Span *spans = l->spans;
    const Type *const *types = l->types;
    /* clang-format off */
    switch (l->instruction.op) {
    case OP_MOVE:     ir_move(builder, spans[0], spans[1]); break;
    case OP_BOOL:     lower_constant(l, CLASS_INT, (Slot){.i = operands[1]}); break;
    case OP_INT:      lower_constant(l, CLASS_INT, (Slot){.u = l->instruction.bits}); break;
    case OP_FLOAT:    lower_constant(l, CLASS_FLOAT, (Slot){.u = l->instruction.bits}); break;
    case OP_STRING:   lower_string(l, operands[1]); break;
    case OP_ADD:      lower_arithmetic(l, IR_ADD, NODE_CHECKED, IR_FADD); break;
    case OP_SUB:      lower_arithmetic(l, IR_SUB, NODE_CHECKED, IR_FSUB); break;
    case OP_MUL:      lower_arithmetic(l, IR_MUL, NODE_CHECKED, IR_FMUL); break;
    case OP_DIV:      lower_arithmetic(l, IR_DIV, NODE_CHECKED, IR_FDIV); break;
    case OP_REM:      lower_arithmetic(l, IR_REM, NODE_CHECKED, IR_TRAP); break;
    case OP_ADD_WRAP: lower_arithmetic(l, IR_ADD, 0, IR_TRAP); break;
    case OP_SUB_WRAP: lower_arithmetic(l, IR_SUB, 0, IR_TRAP); break;
    case OP_MUL_WRAP: lower_arithmetic(l, IR_MUL, 0, IR_TRAP); break;
    case OP_AND:      lower_arithmetic(l, IR_AND, 0, IR_TRAP); break;
    case OP_OR:       lower_arithmetic(l, IR_OR, 0, IR_TRAP); break;
    case OP_XOR:      lower_arithmetic(l, IR_XOR, 0, IR_TRAP); break;
    case OP_SHL:      lower_arithmetic(l, IR_SHL, 0, IR_TRAP); break;
    case OP_SHR:      lower_arithmetic(l, IR_SHR, 0, IR_TRAP); break;
    case OP_USHR:     lower_arithmetic(l, IR_USHR, 0, IR_TRAP); break;
    case OP_EQ:       lower_compare(l, IF_EQ, IF_FEQ); break;
    case OP_NE:       lower_compare(l, IF_NE, IF_FNE); break;
    case OP_LT:       lower_compare(l, IF_LT, IF_FLT); break;
    case OP_LE:       lower_compare(l, IF_LE, IF_FLE); break;
    case OP_SAME:     lower_compare(l, IF_SAME, IF_SAME); break;
    case OP_NONE:     ir_zero(builder, spans[0]); break;
    case OP_SOME:     access_some(builder, types[0], spans[0], spans[1]); break;
    case OP_LIST:     lower_list(l, operands[1]); break;
    case OP_CLOSURE:  lower_closure(l); break;
    /* clang-format on */
    case OP_NEG:
        if (types[0]->kind == TYPE_FLOAT)
            ir_op(builder, IR_FNEG, spans[0].first, spans[1].first, 0);
        else
            ir_op(builder, IR_SUB, spans[0].first, ir_int(builder, 0), spans[1].first)->flags = NODE_CHECKED;
        break;
    case OP_NOT:
        if (types[0]->kind == TYPE_BOOL)
            ir_op(builder, IR_COMPARE, spans[0].first, spans[1].first, ir_int(builder, 0))->condition = IF_EQ;
        else
            ir_op(builder, IR_XOR, spans[0].first, spans[1].first, ir_int(builder, -1));
        break;
    case OP_CONCAT:
        ir_input(builder, ir_int(builder, operands[1]));
        lower_queue_list(l, operands[1]);
        access_native(builder, string_concat, NODE_QUIET, spans[0]);
        break;
    case OP_TUPLE:
        for (uint32_t i = 0, at = 0; i < operands[1]; at += lower_listed(l, i++).count)
            ir_move(builder, ir_part(spans[0], at, lower_listed(l, i).count), lower_listed(l, i));
        break;
    case OP_ITEM:
        ir_move(builder, spans[0], access_member(builder, spans[1], types[1]->arguments, operands[2]));
        break;
    case OP_UNWRAP:
        ir_move(builder, spans[1], access_unwrap(builder, types[2], spans[2], lower_target(l)));
        break;
    case OP_LENGTH:
        ir_op(builder, IR_MOVE, spans[0].first, access_length(builder, types[1], spans[1].first), 0);
        break;
    case OP_INDEX:
        access_get(builder, types[1], true, spans[0], spans[1].first, spans[2].first);
        break;
    case OP_SET_INDEX:
        access_set(builder, types[0], true, spans[0].first, spans[1].first, spans[2]);
        break;
    case OP_CALL_VALUE:
        lower_queue_list(l, operands[2]);
        ir_inputs(builder, spans[1]);
        access_call_indirectly(builder, IR_CALL_VALUE, types[1], spans[0]);
        break;
    case OP_BRANCH:
        ir_jump(builder, lower_target(l));
        l->reachable = false;
        break;
    case OP_BRANCH_IF:
    case OP_BRANCH_NOT:
        ir_branch(builder, l->instruction.op == OP_BRANCH_IF ? IF_NE : IF_EQ, spans[1].first,
                  ir_int(builder, 0), lower_target(l));
        break;
    case OP_RETURN:
        ir_inputs(builder, spans[0]);
        lower_leave(l, IR_RETURN);
        break;
    case OP_THROW:
        ir_inputs(builder, spans[0]);
        ir_input(builder, ir_pointer(builder, CLASS_REFERENCE, NULL));
        lower_leave(l, IR_THROW);
        break;
    case OP_RETHROW:
        ir_inputs(builder, lower_scope(l)->caught);
        lower_leave(l, IR_THROW);
        break;
    case OP_UNREACHABLE:
        lower_leave(l, IR_TRAP);
        break;
    default:
        lower_linked(l);
    }
}

/* Resolves the instruction's registers and its use. False after vm_fail. */
static bool lower_operands(Lowering *l)
{
    const char *letters = code_operands(l->instruction.op);
    for (uint32_t i = 0; letters[i]; i++) {
        uint32_t operand = l->instruction.operands[i];
        if (letters[i] == 'd' || letters[i] == 'r') {
            l->spans[i] = lower_register(l, operand)->span;
            l->types[i] = l->registers[operand].type;
        } else if (letters[i] == 'u') {
            lower_use(l, operand);
        } else if (letters[i] == 'D' || letters[i] == 'R') {
            for (uint32_t j = 0; j < operand; j++)
                lower_listed(l, j);
        }
    }
    return ir_ok(l->builder);
}

static void lower_open(Lowering *l, Opcode op)
{
    Builder *builder = l->builder;
    LoweredBlock scope = {
        .op = op, .label = ir_label(builder), .entered = l->reachable, .outer_handler = builder->handler};
    if (op == OP_LOOP) {
        ir_mark(builder, scope.label);
        ir_add(builder, IR_POLL, (Span){0});
    }
    if (op == OP_TRY)
        builder->handler = scope.handler = ir_label(builder);
    (void)VECTOR_PUSH(&builder->arena, l->scopes, scope);
}

Span lower_handler(Builder *builder, IrLabel handler)
{
    Span caught = {ir_value(builder, CLASS_REFERENCE), 2};
    ir_value(builder, CLASS_REFERENCE);
    ir_mark(builder, handler)->flags = NODE_COLD;
    ir_add(builder, IR_CATCH, caught);
    return caught;
}

static void lower_catch(Lowering *l, LoweredBlock *scope)
{
    Builder *builder = l->builder;
    if (l->reachable)
        ir_jump(builder, scope->label);
    scope->targeted |= l->reachable;
    builder->handler = scope->outer_handler;
    l->reachable = scope->entered;
    if (!l->reachable || !lower_operands(l))
        return;
    scope->caught = lower_handler(builder, scope->handler);
    ir_move(builder, l->spans[0], scope->caught);
}

/* The verifier does not check what cannot be reached, so only its nesting counts. */
static void lower_step(Lowering *l)
{
    Opcode op = l->instruction.op;
    if (op == OP_BLOCK || op == OP_LOOP || op == OP_TRY) {
        lower_open(l, op);
    } else if (op == OP_CATCH) {
        lower_catch(l, &l->scopes.items[l->scopes.count - 1]);
    } else if (op == OP_END) {
        const LoweredBlock *scope = &l->scopes.items[--l->scopes.count];
        l->builder->handler = scope->outer_handler;
        if (scope->op != OP_LOOP && scope->targeted) {
            ir_mark(l->builder, scope->label);
            l->reachable = true;
        }
    } else if (l->reachable && lower_operands(l)) {
        lower_instruction(l);
    }
}

/* Code is verified when it is first needed, so a program pays only for what it runs; and once for all
 * instances. */
static bool lower_verify(Vm *vm, Module *module, const ModuleState *state, const UnitFunction *row)
{
    if (module->embedded)
        return true;
    uint32_t index = (uint32_t)(row - module->unit.functions.items);
    if (state->verified[index])
        return true;
    Text error = {.allocator = vm->allocator};
    state->verified[index] = vm->program->verify(&vm->allocator, &module->unit, index, &error);
    if (!state->verified[index] && (error.failed || error.size == 0))
        vm_fail_memory(vm);
    else if (!state->verified[index])
        vm_fail(vm, "%.*s: %s", STR_ARG(module->origin), error.bytes);
    text_free(&error);
    return state->verified[index];
}

static void lower_parameters(Lowering *l)
{
    const UnitFunction *row = l->function->row;
    uint32_t count = function_parameter_count(l->function);
    Value next = 1;
    for (uint32_t i = 0; i < count; next += l->registers[i++].span.count) {
        const Type *type = l->function->type->arguments[i];
        l->registers[i] = (IrLocal){.span = {next, vm_layout(l->vm, type)->width}, .type = type};
    }
    const Shape *closure = row->capture_count ? function_closure_shape(l->vm, l->function) : NULL;
    for (uint32_t i = 0; closure && i < row->capture_count; i++) {
        l->registers[count + i].row = row->parameters[count + i].type;
        access_field(l->builder, closure, i, lower_register(l, count + i)->span, next);
    }
}

void lower_function(Builder *builder, Function *function)
{
    const UnitFunction *row = function->row;
    Lowering l = {.builder = builder,
                  .vm = builder->vm,
                  .function = function,
                  .module = function->module,
                  .state = vm_module_state(builder->vm, function->module),
                  .reachable = true};
    if (!l.state || !lower_verify(l.vm, l.module, l.state, row))
        return;
    Reader reader = code_reader(row->code);
    uint32_t count = row->parameter_count + code_read_u32(&reader);
    uint32_t *list = ARENA_ARRAY(&builder->arena, uint32_t,
                                 row->code.size < LIMIT_OPERANDS ? row->code.size : LIMIT_OPERANDS);
    l.registers = ARENA_ARRAY(&builder->arena, IrLocal, count);
    if (!ir_ok(builder))
        return;
    for (uint32_t i = row->parameter_count; i < count; i++)
        l.registers[i].row = code_read_u32(&reader);
    lower_parameters(&l);
    if (l.vm->probe)
        lower_probe_start(&l, count);

    /* Traces leave out std.core, so its code has places only for samples. */
    bool traced = l.module != vm_core(l.vm) || l.vm->sampler;
    LineReader lines = code_lines(row);
    while (reader.at < reader.end && ir_ok(builder) && code_read(&reader, &l.instruction, list)) {
        uint32_t line = traced ? code_next_line(&lines) : 0;
        if (traced && (!builder->place || builder->place->line != line))
            builder->place = vm_place(l.vm, function, line, NULL);
        if (builder->body.values.count + builder->body.nodes.count > LIMIT_LOWERED)
            function_too_large(l.vm, function);
        if (l.probing)
            lower_probe_before(&l);
        lower_step(&l);
        if (l.probing)
            lower_probe_after(&l);
    }
    ir_add(builder, IR_TRAP, (Span){0});
    if (l.probing)
        lower_probe_end(&l);
}
