/* Making and freeing a VM, its failures, and what it keeps for each module. */
#include "base/compact.h"
#include "vm/heap/collect.h"
#include "vm/jit/jit.h"
#include "vm/string.h"
#include "vm/threaded/interpret.h"

static bool vm_init_trampoline(Vm *vm, Trampoline *trampoline, Action action, bool outermost)
{
    trampoline->cells[0] = (Cell){.a = FIBER_BASE, .b = 0, .c = 1, .d = 2};
    trampoline->cells[1] = threaded_handler(vm, action);
    trampoline->safepoint =
        (Safepoint){.key = &trampoline->cells[1], .callee = FIBER_BASE, .outermost = outermost};
    return safepoint_register(vm, &trampoline->safepoint);
}

Vm *vm_new(Program *program, const VmHost *host)
{
    static const uint16_t storage = SLOT_STORAGE;
    Allocator allocator = program->arena.allocator;
    Vm *vm = memory_new_zeroed(&allocator, sizeof *vm);
    if (!vm)
        return NULL;
    vm->allocator = vm->arena.allocator = vm->scratch.allocator = allocator;
    vm->program = program;
    vm->host = *host;
    vm->budget = VM_NO_BUDGET;
    vm->tier = TIER_HOT;
    vm->pace = STRESS ? VM_PACE_HASTY : VM_PACE_NORMAL;
    interpret(vm, NULL, NULL);
    vm->string_shape.kind = SHAPE_STRING;
    vm->view_shape = (Shape){.width = sizeof(StringView) / sizeof(Slot), .references = {&storage, 1}};
    vm->list_shape = (Shape){.width = sizeof(List) / sizeof(Slot), .references = {&storage, 1}};
    if (heap_init(vm) && (vm->empty_string = vm_static_string(vm, STR(""))) &&
        vm_init_trampoline(vm, &vm->finish, DO_FINISH, true) &&
        vm_init_trampoline(vm, &vm->to_compiled, DO_TO_COMPILED, false))
        return vm;
    vm_free(vm);
    return NULL;
}

void vm_free(Vm *vm)
{
    if (!vm)
        return;
    Allocator allocator = vm->allocator;
    jit_free(vm);
    ir_free_idle(vm);
    fiber_free_all(vm);
    heap_free(vm);
    memory_free(&allocator, (void *)vm->safepoints.entries);
    text_free(&vm->scratch);
    arena_free(&vm->arena);
    memory_free(&allocator, vm);
}

void vm_set_max_heap(Vm *vm, uint64_t bytes)
{
    vm->heap.max_size = bytes;
    if (bytes && vm->heap.goal > bytes)
        vm->heap.trigger = vm->heap.goal = bytes;
}

void vm_set_budget(Vm *vm, int64_t steps)
{
    vm->budget = steps;
    vm->fuel = 0;
}

void vm_set_pace(Vm *vm, VmPace pace)
{
    vm->pace = pace;
    if (pace == VM_PACE_HASTY)
        vm->heap.limit = vm->heap.next;
}

int64_t vm_budget(const Vm *vm)
{
    if (vm->budget == VM_NO_BUDGET)
        return VM_NO_BUDGET;
    return vm->budget + vm->fuel < 0 ? 0 : vm->budget + vm->fuel;
}

bool vm_collect(Vm *vm)
{
    vm_recover(vm);
    return collect_all(vm);
}

bool vm_watch(Vm *vm, Object *object, void (*released)(void *context, int64_t token), int64_t token)
{
    Heap *heap = &vm->heap;
    if (!memory_reserve(&vm->allocator, &heap->watches.items, &heap->watches.capacity,
                        heap->watches.count + 1, sizeof(Watch))) {
        vm_fail_memory(vm);
        return false;
    }
    heap->watches.items[heap->watches.count++] = (Watch){object, released, token};
    return true;
}

const char *vm_error(const Vm *vm)
{
    return vm->error;
}

bool vm_out_of_memory(const Vm *vm)
{
    return vm->out_of_memory;
}

/* Between runs the host has seen each failure, so only one inside a run hides those that follow it. */
static bool vm_has_failed(const Vm *vm)
{
    return vm->failed && vm->running;
}

void *vm_fail(Vm *vm, const char *format, ...)
{
    if (!vm_has_failed(vm)) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(vm->error, sizeof vm->error, format, arguments);
        va_end(arguments);
        vm->out_of_memory = false;
    }
    vm->failed = vm->attention = true;
    return NULL;
}

void *vm_fail_memory(Vm *vm)
{
    bool first = !vm_has_failed(vm);
    vm_fail(vm, "out of memory");
    vm->out_of_memory |= first;
    return NULL;
}

void *vm_fail_heap_limit(Vm *vm)
{
    bool first = !vm_has_failed(vm);
    vm_fail(vm, "out of memory: the heap has passed its limit of %llu bytes",
            (unsigned long long)vm->heap.max_size);
    vm->out_of_memory |= first;
    return NULL;
}

void *vm_fail_type(Vm *vm)
{
    if (program_failed(vm->program))
        return vm_fail_memory(vm);
    return vm_fail(
        vm,
        "generic instantiation is too deep: a type would nest more than %d levels or have more than %d parts",
        LIMIT_TYPE_DEPTH, LIMIT_TYPE_SIZE);
}

void vm_break(Vm *vm)
{
    vm->broken = true;
    vm_fail_memory(vm);
}

void vm_recover(Vm *vm)
{
    vm->failed = vm->broken;
    vm->arena.failed = false;
    program_recover(vm->program);
}

void *vm_allocate(Vm *vm, size_t size)
{
    void *block = arena_new(&vm->arena, size);
    return block ? block : vm_fail_memory(vm);
}

const Type *vm_type(Vm *vm, Module *module, uint32_t type, const Type *const *arguments)
{
    return type_substitute(vm->program, type_of_unit(vm->program, module, type), arguments);
}

const Binding *vm_binding(Vm *vm, Module *module, uint32_t import)
{
    const Binding *binding = program_binding(vm->program, module, import);
    return binding ? binding : vm_fail_memory(vm);
}

ModuleState *vm_module_state(Vm *vm, Module *module)
{
    while (vm->modules.count <= module->number)
        if (!VECTOR_PUSH(&vm->arena, vm->modules, NULL))
            return vm_fail_memory(vm);
    ModuleState **kept = &vm->modules.items[module->number];
    if (*kept)
        return *kept;
    const Unit *unit = &module->unit;
    ModuleState state = {
        .globals = vm_allocate(vm, unit->globals.count * sizeof(Slot *)),
        .strings = vm_allocate(vm, unit->strings.count * sizeof(String *)),
        .verified = vm_allocate(vm, module->embedded ? 0 : unit->functions.count),
    };
    if (state.globals && state.strings && state.verified && (*kept = vm_allocate(vm, sizeof state)))
        **kept = state;
    return *kept;
}

Slot *vm_global(Vm *vm, Module *module, uint32_t global)
{
    ModuleState *state = vm_module_state(vm, module);
    if (!state || state->globals[global])
        return state ? state->globals[global] : NULL;
    const Layout *layout = layout_of(vm, vm_type(vm, module, module->unit.globals.items[global].type, NULL));
    Slot *slots = layout ? vm_allocate(vm, (1 + layout->width) * sizeof(Slot)) : NULL;
    for (uint32_t i = 0; slots && i < layout->references.count; i++)
        if (!VECTOR_PUSH(&vm->arena, vm->heap.globals, &slots[1 + layout->references.positions[i]]))
            return vm_fail_memory(vm);
    return state->globals[global] = slots;
}

const Place *vm_place(Vm *vm, const Function *function, uint32_t line, const Place *caller)
{
    Place *place = vm_allocate(vm, sizeof *place);
    if (place)
        *place = (Place){function, caller, line};
    return place;
}

const Type *vm_type_of(const Object *object)
{
    return layout_shape_of(object)->type.pointer;
}

String *vm_static_string(Vm *vm, Str text)
{
    String *string = (String *)heap_new_static(vm, &vm->string_shape, (size_t)heap_string_width(text.size));
    if (string && text.size) {
        string->size = (int64_t)text.size;
        memcpy(string->bytes, text.bytes, text.size);
    }
    return string;
}

bool vm_read_global(Vm *vm, Module *module, uint32_t global, Slot *value)
{
    const Slot *slots = vm_global(vm, module, global);
    if (!slots || !slots[0].i)
        return false;
    const Type *type = vm_type(vm, module, module->unit.globals.items[global].type, NULL);
    memcpy(value, slots + 1, vm_layout(vm, type)->width * sizeof(Slot));
    return true;
}
