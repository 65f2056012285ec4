/* Making the functions that run: instances of stored ones, and adapters. */
#include "vm/function.h"

#include "vm/state.h"

static Function *function_new(Vm *vm, Module *module, const UnitFunction *row, const Type *type)
{
    if (row->generics.count && ++vm->instance_count > LIMIT_INSTANCES)
        return vm_fail(vm, "the program instantiates more than %d generic functions", LIMIT_INSTANCES);
    if (!type)
        return vm_fail_type(vm);
    Function *function = vm_allocate(vm, sizeof *function);
    if (!function)
        return NULL;
    *function = (Function){
        .code = function->stub,
        .machine = vm->interpret_stub,
        .stub = {threaded_handler(vm, DO_ENTER), {.function = function}},
        .module = module,
        .row = row,
        .type = type,
        .target = function,
        .older = vm->newest_function,
        .place = {.function = function, .line = row->line},
        .result = layout_of(vm, type->arguments[type->count - 1]),
    };
    vm->newest_function = function;
    /* A closure that captures takes itself as a last parameter. Any reference stands for that here, and
     * the result's place in a copy of the signature holds it. */
    const Type **parameters = vm_allocate(vm, type->count * sizeof(Type *));
    if (!parameters || !function->result)
        return NULL;
    memcpy(parameters, type->arguments, type->count * sizeof(Type *));
    parameters[type->count - 1] = type;
    function->parameters = layout_join(vm, parameters, type->count - (row->capture_count == 0));
    if (!function->parameters)
        return NULL;
    function->entry = (Safepoint){.place = module == vm_core(vm) ? NULL : &function->place,
                                  .stack_map = function->parameters->references};
    return function;
}

/* Finds a function by a key of bytes in vm->scratch. If it is absent, `*key` is a lasting copy. */
static Function *function_find(Vm *vm, Str *key)
{
    Function *function = vm->scratch.failed ? NULL : table_get(&vm->functions, text_str(&vm->scratch));
    if (!function) {
        char *copy = vm->scratch.failed ? vm_fail_memory(vm) : vm_allocate(vm, vm->scratch.size);
        *key = (Str){copy ? memcpy(copy, vm->scratch.bytes, vm->scratch.size) : NULL, vm->scratch.size};
    }
    return function;
}

static Function *function_keep(Vm *vm, Str key, Function *function)
{
    return table_set(&vm->functions, &vm->arena, key, function) ? function : vm_fail_memory(vm);
}

static const Type *function_signature(Vm *vm, Module *module, const UnitFunction *row,
                                      const Type *const *type_arguments)
{
    uint32_t count = row->parameter_count - row->capture_count;
    const Type *types[LIMIT_PARAMETERS + 1];
    for (uint32_t i = 0; i < count; i++)
        types[i] = vm_type(vm, module, row->parameters[i].type, type_arguments);
    types[count] =
        type_substitute(vm->program, type_of_result(vm->program, module, row->result), type_arguments);
    return type_make(vm->program, TYPE_FUNCTION, types, count + 1);
}

Function *function_instance(Vm *vm, Module *module, const UnitFunction *row,
                            const Type *const *type_arguments)
{
    for (uint32_t i = 0; i < row->generics.count; i++)
        if (!type_arguments[i])
            return vm_fail_type(vm);
    text_clear(&vm->scratch);
    text_append(&vm->scratch, &row, sizeof(UnitFunction *));
    if (row->generics.count)
        text_append(&vm->scratch, type_arguments, row->generics.count * sizeof(Type *));
    Str key;
    Function *function = function_find(vm, &key);
    if (function || !key.bytes)
        return function;
    function = function_new(vm, module, row, function_signature(vm, module, row, type_arguments));
    if (!function)
        return NULL;
    function->type_arguments = (const Type *const *)(const void *)(key.bytes + sizeof(UnitFunction *));
    return function_keep(vm, key, function);
}

Function *vm_function(Vm *vm, Module *module, uint32_t index, const Type *const *type_arguments)
{
    return function_instance(vm, module, unit_function(&module->unit, index), type_arguments);
}

Function *vm_adapter(Vm *vm, Function *target, const uint32_t *positions, uint32_t count)
{
    if (!target)
        return NULL;
    bool identity = count == function_parameter_count(target);
    for (uint32_t i = 0; i < count; i++)
        identity &= positions[i] == i;
    if (identity)
        return target;
    text_clear(&vm->scratch);
    text_append(&vm->scratch, &target, sizeof(Function *));
    text_append(&vm->scratch, positions, count * sizeof *positions);
    text_byte(&vm->scratch, 0); /* no instance has a key of odd size */
    Str key;
    Function *adapter = function_find(vm, &key);
    if (adapter || !key.bytes)
        return adapter;

    const Type *types[LIMIT_PARAMETERS + 1];
    for (uint32_t i = 0; i <= count; i++)
        types[i] = target->type->arguments[i < count ? positions[i] : function_parameter_count(target)];
    adapter = function_new(vm, target->module, target->row,
                           type_make(vm->program, TYPE_FUNCTION, types, count + 1));
    if (!adapter)
        return NULL;
    adapter->target = target;
    adapter->type_arguments = target->type_arguments;
    adapter->positions = (const uint32_t *)(const void *)(key.bytes + sizeof(Function *));
    return function_keep(vm, key, adapter);
}

Function *function_named(Vm *vm, Module *module, Str name, const Type *const *type_arguments)
{
    Symbol symbol;
    if (!unit_find(&module->unit, name, &symbol) || symbol.kind != SYMBOL_FUNCTION)
        return vm_fail(vm, "%.*s has no function %.*s", STR_ARG(module->unit.name), STR_ARG(name));
    return vm_function(vm, module, symbol.index, type_arguments);
}

bool function_too_large(Vm *vm, const Function *function)
{
    vm_fail(vm, "%.*s:%u: the function %.*s is too large to run: split it",
            STR_ARG(function->module->unit.source), (unsigned)function->row->line,
            STR_ARG(function->row->name));
    return false;
}

const Type *vm_function_type(const Function *function)
{
    return function->type;
}

Shape *function_closure_shape(Vm *vm, Function *function)
{
    if (!function || function->closure_shape)
        return function ? function->closure_shape : NULL;
    const UnitFunction *row = function->row;
    const Member *captures = row->parameters + row->parameter_count - row->capture_count;
    const Type **types = vm_allocate(vm, (row->capture_count + 1) * sizeof(Type *));
    Layout *layout = layout_of(vm, function->type);
    if (!types || !layout)
        return NULL;
    for (uint32_t i = 0; i < row->capture_count; i++)
        types[i] = vm_type(vm, function->module, captures[i].type, function->type_arguments);
    uint32_t count = row->capture_count;
    if (count)
        types[count++] = type_make(vm->program, TYPE_INT, NULL, 0);
    if (!VECTOR_PUSH(&vm->arena, layout->targets, function))
        return vm_fail_memory(vm);
    return function->closure_shape = layout_new_shape(vm, SLOT_CAPTURES, types, count);
}

Object *vm_function_value(Vm *vm, Function *function)
{
    const Shape *shape = function_closure_shape(vm, function);
    if (shape && !function->value && (function->value = heap_new_static(vm, shape, SLOT_CAPTURES)))
        function->value->fields[SLOT_FUNCTION - 1].pointer = function;
    return shape ? function->value : NULL;
}
