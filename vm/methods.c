/* Finding what a type does for the methods of its interfaces, and placing its table. */
#include "base/compact.h"

#include "vm/methods.h"

#include "loader/link/interfaces.h"
#include "vm/state.h"

/* The layout of an interface, once it has its selectors. */
static Layout *methods_number(Vm *vm, const Type *interface)
{
    Layout *layout = layout_of(vm, interface);
    if (layout && !layout->selector_count && type_declaration(interface)->method_count) {
        layout->first_selector = vm->methods.selector_count;
        vm->methods.selector_count += layout->selector_count = type_declaration(interface)->method_count;
    }
    return layout;
}

/* The position of a method among an interface's, which are in the order of their rows. */
static uint32_t methods_position(const Type *interface, uint32_t method)
{
    const UnitDeclaration *declaration = type_declaration(interface);
    uint32_t low = 0, high = declaration->method_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(declaration->methods[middle] <= method ? &low : &high) = middle;
    }
    ASSERT(declaration->methods[low] == method);
    return low;
}

bool methods_selector(Vm *vm, const Type *interface, uint32_t method, uint32_t *selector)
{
    const Layout *layout = methods_number(vm, interface);
    if (layout)
        *selector = layout->first_selector + methods_position(interface, method);
    return layout != NULL;
}

/* A type's own method, with its parameters in the order of the interface's that it overrides. */
static Function *methods_override(Vm *vm, const Type *type, UnitOverride override, const Binding *binding)
{
    uint32_t positions[LIMIT_PARAMETERS],
        count = unit_function(&binding->module->unit, binding->index)->parameter_count;
    for (uint32_t own = 0; own < count; own++)
        positions[binding->positions[own]] = own;
    return vm_adapter(vm, vm_function(vm, type->module, override.function, type->arguments), positions,
                      count);
}

/* Fills `found` with what a type does for `count` methods of its interface at `position`, from `first` on. */
static bool methods_choose(Vm *vm, const Type *type, uint32_t position, const Type *interface, uint32_t first,
                           uint32_t count, Function **found)
{
    const UnitDeclaration *declaration = type_declaration(type);
    const UnitImplementation *implementation =
        position < declaration->implementation_count ? &declaration->implementations[position] : NULL;
    for (uint32_t i = 0; implementation && i < implementation->override_count; i++) {
        UnitOverride override = implementation->overrides[i];
        const Binding *binding = vm_binding(vm, type->module, override.import);
        if (!binding)
            return false;
        if (binding->module != interface->module ||
            unit_function(&binding->module->unit, binding->index)->owner != interface->index)
            continue;
        uint32_t at = methods_position(interface, binding->index) - first;
        if (at < count && !(found[at] = methods_override(vm, type, override, binding)))
            return false;
    }
    const uint32_t *methods = type_declaration(interface)->methods;
    for (uint32_t i = 0; i < count; i++)
        if (!found[i] &&
            !(found[i] = vm_function(vm, interface->module, methods[first + i], interface->arguments)))
            return false;
    return true;
}

/* The position of an interface among those of `type`; NO_INDEX after vm_fail. */
static uint32_t methods_interface_position(Vm *vm, const Type *type, const Type *interface)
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

/* Whether the cells of the pool are free for an interface's methods, in a table that starts at `start`. */
static bool methods_fit(const MethodPool *pool, uint32_t start, const Layout *interface)
{
    uint32_t first = start + interface->first_selector;
    for (uint32_t cell = first; cell < first + interface->selector_count; cell++)
        if (cell >= pool->size || pool->cells[cell])
            return false;
    return true;
}

/* Returns the type's table, `old`, if it has room for `added`; or else a copy that has. */
static Function **methods_place(Vm *vm, const Layout *type, const Layout *added, Function **old)
{
    MethodPool *pool = &vm->methods;
    uintptr_t start = ((uintptr_t)old - (uintptr_t)pool->cells) / sizeof(Function *);
    if (old && start < pool->size && methods_fit(pool, (uint32_t)start, added))
        return old;
    for (;; pool->next++) {
        if (pool->next + pool->selector_count >= pool->size) {
            uint32_t size =
                pool->size * 2 > pool->selector_count * 2 ? pool->size * 2 : pool->selector_count * 2 + 16;
            Function **cells = vm_allocate(vm, size * sizeof(Function *));
            if (!cells)
                return NULL;
            *pool = (MethodPool){cells, size, 0, pool->selector_count};
        }
        bool fits = methods_fit(pool, pool->next, added);
        for (uint32_t i = 0; fits && i < type->interfaces.count; i++)
            fits = methods_fit(pool, pool->next, type->interfaces.items[i]);
        if (fits)
            break;
    }
    Function **table = pool->cells + pool->next;
    for (uint32_t i = 0; i < type->interfaces.count; i++) {
        const Layout *interface = type->interfaces.items[i];
        memcpy(table + interface->first_selector, old + interface->first_selector,
               interface->selector_count * sizeof(Function *));
    }
    return table;
}

/* The cases of an enum share one table. */
static bool methods_add(Vm *vm, const Type *type, const Type *interface)
{
    Layout *own = layout_of(vm, type), *layout = methods_number(vm, interface);
    if (!own || !layout)
        return false;
    for (uint32_t i = 0; i < own->interfaces.count; i++)
        if (own->interfaces.items[i] == layout)
            return true;

    uint32_t position = methods_interface_position(vm, type, interface);
    uint32_t case_count = type_declaration(type)->case_count;
    bool made = position != NO_INDEX;
    for (uint32_t tag = 0; made && tag < case_count; tag++)
        made = layout_shape(vm, type, tag) != NULL;
    if (!made || !case_count)
        return made;
    Function **table = methods_place(vm, own, layout, own->shapes[0]->methods);
    if (!table || !methods_choose(vm, type, position, interface, 0, layout->selector_count,
                                  table + layout->first_selector))
        return false;
    for (uint32_t tag = 0; tag < case_count; tag++) {
        own->shapes[tag]->methods = table;
        made = made && VECTOR_PUSH(&vm->arena, layout->targets, own->shapes[tag]);
    }
    if (made && VECTOR_PUSH(&vm->arena, own->interfaces, layout))
        return true;
    vm_fail_memory(vm);
    return false;
}

bool methods_convert(Vm *vm, const Type *type, const Type *interface)
{
    if (type == interface)
        return true;
    if (methods_interface_position(vm, type, interface) == NO_INDEX)
        return false;
    if (type_declaration(type)->kind == DECLARATION_INTERFACE)
        return true;
    const Interfaces *parents = interfaces_of(vm->program, interface->module, interface->index, NULL);
    if (!parents) {
        vm_fail_type(vm);
        return false;
    }
    for (uint32_t i = 0; i < parents->count; i++)
        if (!methods_add(vm, type,
                         type_substitute(vm->program, parents->items[i].type, interface->arguments)))
            return false;
    return methods_add(vm, type, interface);
}

bool methods_implement(Vm *vm, const Type *type, uint32_t position)
{
    const Interfaces *list = interfaces_of(vm->program, type->module, type->index, NULL);
    return methods_convert(
        vm, type, list ? type_substitute(vm->program, list->items[position].type, type->arguments) : NULL);
}

Function *methods_find(Vm *vm, const Type *type, const Type *interface, uint32_t method)
{
    uint32_t position = methods_interface_position(vm, type, interface);
    Function *found = NULL;
    return position != NO_INDEX && methods_choose(vm, type, position, interface,
                                                  methods_position(interface, method), 1, &found)
               ? found
               : NULL;
}

void methods_cast(Vm *vm, Slot *slots)
{
    const Type *interface = slots[0].pointer, *type = layout_shape_of(slots[1].object)->type.pointer;
    bool listed = interfaces_find(vm->program, type, interface, NULL) != NO_INDEX;
    if (program_failed(vm->program))
        vm_fail_memory(vm);
    slots[0].object = listed && methods_convert(vm, type, interface) ? slots[1].object : NULL;
}

Function *methods_at(const Vm *vm, const Shape *shape, uint32_t selector)
{
    const Layout *type = shape->methods ? vm_layout(vm, shape->type.pointer) : NULL;
    for (uint32_t i = 0; type && i < type->interfaces.count; i++)
        if (selector - type->interfaces.items[i]->first_selector < type->interfaces.items[i]->selector_count)
            return shape->methods[selector];
    return NULL;
}
