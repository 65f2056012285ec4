/* What primitives can ask of the VM. */
#include "vm/state.h"

enum { SMALLEST_BUFFER = 47 };

List *native_copy_bytes(Vm *vm, Str content)
{
    String *buffer = native_copy_string(vm, content);
    List *bytes = buffer ? (List *)heap_new(vm, &vm->list_shape, vm->list_shape.width) : NULL;
    if (bytes) {
        bytes->size = buffer->size;
        bytes->storage.u = 0;
        vm_store(vm, &bytes->storage, (Slot){.string = buffer});
    }
    return bytes;
}

static String *native_grow_buffer(Vm *vm, const List *bytes, uint64_t capacity)
{
    uint64_t ample =
        bytes->buffer->size > SMALLEST_BUFFER / 2 ? 2 * (uint64_t)bytes->buffer->size : SMALLEST_BUFFER;
    if (capacity < ample)
        capacity = ample;
    String *buffer = native_new_string(vm, capacity < INT64_MAX ? capacity : INT64_MAX);
    if (buffer)
        memcpy(buffer->bytes, bytes->buffer->bytes, (size_t)bytes->size);
    return buffer;
}

bool native_reserve(Vm *vm, List *list, uint64_t capacity)
{
    if (capacity <= (uint64_t)list->array->capacity)
        return true;
    Slot storage = {0};
    if (layout_shape_of(list->array)->kind == SHAPE_ARRAY)
        storage.pointer = heap_grow_array(vm, list->array, (size_t)list->size, capacity);
    else
        storage.string = native_grow_buffer(vm, list, capacity);
    if (!storage.object)
        return false;
    /* A huge array may have moved, and the barrier may follow what a remembered slot still holds. */
    list->storage.u = 0;
    vm_store(vm, &list->storage, storage);
    return true;
}

bool native_append(Vm *vm, List *bytes, Str content)
{
    uint64_t size = (uint64_t)bytes->size + content.size;
    if (size > (uint64_t)bytes->buffer->size && !native_reserve(vm, bytes, size))
        return false;
    if (content.size)
        memcpy(bytes->buffer->bytes + bytes->size, content.bytes, content.size);
    native_charge_bytes(vm, content.size);
    bytes->size = (int64_t)size;
    return true;
}

Object *native_new_record(Vm *vm, const Type *type)
{
    const Shape *shape = layout_shape(vm, type, 0);
    Object *record = shape ? heap_new(vm, shape, shape->width) : NULL;
    if (record)
        memset(record->fields, 0, (shape->width - 1) * sizeof(Slot));
    return record;
}

Slot *native_fields(Object *record)
{
    return record->fields;
}

void native_stored(Vm *vm, Object *record)
{
    const Shape *shape = layout_shape_of(record);
    heap_remember_items(vm, shape, (Slot *)record, shape->width);
}

void native_out_of_memory(Vm *vm)
{
    vm_fail_memory(vm);
}

/* The charge comes out of the fuel, so the next call or round of a loop sees it. */
void native_charge(Vm *vm, uint64_t steps)
{
    if (vm->budget != VM_NO_BUDGET || vm_alarm_is_raised(vm))
        vm->fuel -= (int64_t)(steps < INT32_MAX ? steps : INT32_MAX);
}

void native_suspend(Vm *vm)
{
    vm->suspending = vm->attention = true;
}

void native_step_out(Vm *vm, NativeErrand *errand, void *context)
{
    vm->errand = errand;
    vm->errand_context = context;
    vm->attention = true;
}

void native_step_back(Vm *vm)
{
    ASSERT(vm->on_errand);
    vm->stepping_back = vm->attention = true;
}

String *native_fix_bytes(Vm *vm, List *bytes)
{
    String *buffer = native_fix_string(vm, bytes->buffer);
    if (buffer)
        vm_store(vm, &bytes->storage, (Slot){.string = buffer});
    return buffer;
}

bool native_add_root(Vm *vm, Slot *slot)
{
    bool added = VECTOR_PUSH(&vm->arena, vm->heap.globals, slot);
    if (!added)
        vm_fail_memory(vm);
    return added;
}

const Allocator *native_allocator(const Vm *vm)
{
    return &vm->allocator;
}

const Lock *native_program_lock(const Vm *vm)
{
    return &vm->program->lock;
}

uint64_t native_seed(const Vm *vm)
{
    return vm->host.seed;
}

CpuFeatures native_cpu(Vm *vm)
{
    return vm->cpu & CPU_KNOWN ? vm->cpu : (vm->cpu |= cpu_features());
}

void native_add_cpu_features(Vm *vm, CpuFeatures features)
{
    vm->cpu |= features;
}

void **native_context(Vm *vm, NativeContext which)
{
    return &vm->contexts[which];
}
