/* Making the functions that run: instances of stored ones, adapters, and tables of methods. */
#include "vm/function.h"

#include "loader/link/interfaces.h"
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

bool function_selector(Vm *vm, const Type *interface, uint32_t method, uint32_t *selector)
{
    Layout *layout = layout_of(vm, interface);
    if (!layout)
        return false;
    const UnitDeclaration *declaration = type_declaration(interface);
    if (!layout->first_selector) {
        layout->first_selector = vm->selector_count + 1;
        vm->selector_count += declaration->method_count;
    }
    uint32_t position = 0;
    while (position < declaration->method_count && declaration->methods[position] != method)
        position++;
    *selector = layout->first_selector + position;
    return true;
}

/* The type's own method if it overrides the interface's, with its parameters in the interface's order. */
static Function *function_for_method(Vm *vm, const Type *type, uint32_t position, const Type *interface,
                                     uint32_t method)
{
    const UnitDeclaration *declaration = type_declaration(type);
    const UnitImplementation *implementation =
        position < declaration->implementation_count ? &declaration->implementations[position] : NULL;
    const UnitFunction *wanted = unit_function(&interface->module->unit, method);
    for (uint32_t i = 0; implementation && i < implementation->override_count; i++) {
        UnitOverride override = implementation->overrides[i];
        const Binding *binding = vm_binding(vm, type->module, override.import);
        if (!binding)
            return NULL;
        if (binding->module != interface->module || binding->index != method)
            continue;
        uint32_t positions[LIMIT_PARAMETERS];
        for (uint32_t own = 0; own < wanted->parameter_count; own++)
            positions[binding->positions[own]] = own;
        return vm_adapter(vm, vm_function(vm, type->module, override.function, type->arguments), positions,
                          wanted->parameter_count);
    }
    return vm_function(vm, interface->module, method, interface->arguments);
}

static bool function_set_method(Vm *vm, Shape *shape, uint32_t selector, Function *method)
{
    if (selector >= shape->method_capacity) {
        uint32_t capacity = selector * 2;
        Function **methods = vm_allocate(vm, capacity * sizeof(Function *));
        if (!methods)
            return false;
        if (shape->methods)
            memcpy(methods, shape->methods, shape->method_capacity * sizeof(Function *));
        shape->methods = methods;
        shape->method_capacity = capacity;
    }
    shape->methods[selector] = method;
    return true;
}

/* The position of an interface among those of `type`; NO_INDEX after vm_fail. */
static uint32_t function_find_interface(Vm *vm, const Type *type, const Type *interface)
{
    uint32_t position = interface && type->kind == TYPE_NAMED
                            ? interfaces_find(vm->program, type, interface, NULL)
                            : NO_INDEX;
    if (position != NO_INDEX)
        return position;
    if (!interface || program_failed(vm->program))
        vm_fail_type(vm);
    else
        vm_fail(vm, "a type argument lacks the bound %.*s", STR_ARG(type_declaration(interface)->name));
    return NO_INDEX;
}

static bool function_set_methods(Vm *vm, const Type *type, const Type *interface)
{
    const UnitDeclaration *declaration = type_declaration(type);
    Layout *layout = layout_of(vm, interface);
    if (!layout)
        return false;
    for (uint32_t i = 0; i < layout->targets.count; i++)
        if (((const Shape *)layout->targets.items[i])->type.pointer == type)
            return true;

    uint32_t position = function_find_interface(vm, type, interface);
    if (position == NO_INDEX)
        return false;
    const UnitDeclaration *wanted = type_declaration(interface);
    for (uint32_t i = 0; i < wanted->method_count; i++) {
        uint32_t selector;
        Function *method = function_for_method(vm, type, position, interface, wanted->methods[i]);
        if (!method || !function_selector(vm, interface, wanted->methods[i], &selector))
            return false;
        for (uint32_t tag = 0; tag < declaration->case_count; tag++) {
            Shape *shape = layout_shape(vm, type, tag);
            if (!shape || !function_set_method(vm, shape, selector, method))
                return false;
        }
    }
    for (uint32_t tag = 0; tag < declaration->case_count; tag++) {
        Shape *shape = layout_shape(vm, type, tag);
        if (!shape)
            return false;
        if (!VECTOR_PUSH(&vm->arena, layout->targets, shape)) {
            vm_fail_memory(vm);
            return false;
        }
    }
    return true;
}

bool function_convert(Vm *vm, const Type *type, const Type *interface)
{
    if (type == interface)
        return true;
    if (function_find_interface(vm, type, interface) == NO_INDEX)
        return false;
    if (type_declaration(type)->kind == DECLARATION_INTERFACE)
        return true;
    const Interfaces *parents = interfaces_of(vm->program, interface->module, interface->index, NULL);
    if (!parents) {
        vm_fail_type(vm);
        return false;
    }
    for (uint32_t i = 0; i < parents->count; i++)
        if (!function_set_methods(vm, type,
                                  type_substitute(vm->program, parents->items[i].type, interface->arguments)))
            return false;
    return function_set_methods(vm, type, interface);
}

bool function_implement(Vm *vm, const Type *type, uint32_t position)
{
    const Interfaces *list = interfaces_of(vm->program, type->module, type->index, NULL);
    return function_convert(
        vm, type, list ? type_substitute(vm->program, list->items[position].type, type->arguments) : NULL);
}

Function *function_method(Vm *vm, const Type *type, const Type *interface, uint32_t method)
{
    uint32_t position = function_find_interface(vm, type, interface);
    return position == NO_INDEX ? NULL : function_for_method(vm, type, position, interface, method);
}

void function_cast(Vm *vm, Slot *slots)
{
    const Type *interface = slots[0].pointer, *type = layout_shape_of(slots[1].object)->type.pointer;
    bool listed = interfaces_find(vm->program, type, interface, NULL) != NO_INDEX;
    if (program_failed(vm->program))
        vm_fail_memory(vm);
    slots[0].object = listed && function_convert(vm, type, interface) ? slots[1].object : NULL;
}
