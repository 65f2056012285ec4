/* Making objects from a message. References start as NULL and are filled in once every object exists, so the
 * heap is sound wherever memory runs out. The functions that give a pointer give NULL after vm_fail. */
#include "loader/link/interfaces.h"
#include "vm/message/state.h"

typedef struct {
    Courier *courier;
    Vm *vm;
    const Slot *next;
} Unpacker;

static void *unpack_address(uint64_t word)
{
    return (void *)(uintptr_t)(word & ~(uint64_t)PACKED_KIND_MASK);
}

/* Fills the slots of `to` between `first` and `end`, which are one object or the items of a list. */
static inline bool unpack_slots(Unpacker *u, const Shape *shape, Slot *to, size_t first, size_t end)
{
    Courier *courier = u->courier;
    bool room = true;
    memcpy(to + first, u->next, (end - first) * sizeof(Slot));
    u->next += end - first;
    for (size_t item = 0; shape->references.count && item < end; item += shape->width) {
        for (uint32_t i = 0; i < shape->references.count; i++) {
            Slot *slot = &to[item + shape->references.positions[i]];
            if (slot->u && (room = room && COURIER_RESERVE(courier->fixups, 1)))
                courier->fixups.items[courier->fixups.count++] = (MessageFixup){slot, (size_t)slot->u - 1};
            slot->u = 0;
        }
    }
    if (!room)
        vm_fail_memory(u->vm);
    return room;
}

/* The message does not say which interfaces a value is held as, and no conversion in this VM has prepared it.
 */
static bool unpack_implement(Vm *vm, const Type *type)
{
    const Interfaces *list = interfaces_of(vm->program, type->module, type->index, NULL);
    if (!list) {
        vm_fail_type(vm);
        return false;
    }
    for (uint32_t i = 0; i < list->count; i++)
        if (!methods_implement(vm, type, i))
            return false;
    return true;
}

static inline Object *unpack_declared(Unpacker *u, const Type *type, uint32_t tag)
{
    const Layout *known = type->number < u->vm->layouts.count ? u->vm->layouts.items[type->number] : NULL;
    Shape *shape =
        known && known->shapes && known->shapes[tag] ? known->shapes[tag] : layout_shape(u->vm, type, tag);
    if (!shape || (!shape->implemented && !(shape->implemented = unpack_implement(u->vm, type))))
        return NULL;
    if (shape->bare) {
        u->next += shape->width - 1;
        return shape->bare;
    }
    Object *object = heap_new(u->vm, shape, shape->width);
    return object && unpack_slots(u, shape, (Slot *)object, 1, shape->width) ? object : NULL;
}

static Str unpack_text(Unpacker *u, uint64_t head)
{
    Str text = {(const char *)u->next, (size_t)(head >> PACKED_KIND_BITS)};
    u->next += message_words(text.size);
    return text;
}

static Array *unpack_array(Unpacker *u, const Type *item)
{
    Vm *vm = u->vm;
    int64_t size = u->next++->i;
    Array *array = layout_empty_array(vm, item);
    if (array && size) {
        const Shape *shape = layout_shape_of(array);
        size_t width = (size_t)size * shape->width;
        if (!(array = (Array *)heap_new(vm, shape, SLOT_ITEMS + width)))
            return NULL;
        array->capacity = size;
        if (!unpack_slots(u, shape, array->slots, 0, width))
            return NULL;
    }
    return array;
}

static Object *unpack_list(Unpacker *u, const Type *item)
{
    Vm *vm = u->vm;
    Array *array = unpack_array(u, item);
    List *list = array ? (List *)heap_new(vm, &vm->list_shape, vm->list_shape.width) : NULL;
    if (list) {
        list->size = array->capacity;
        list->storage.u = 0;
        vm_store(vm, &list->storage, (Slot){.pointer = array});
    }
    return (Object *)list;
}

static Function *unpack_function(Unpacker *u)
{
    const UnitFunction *row = (const UnitFunction *)(uintptr_t)u->next++->u;
    if (!row) {
        Function *target = unpack_function(u);
        uint32_t positions[LIMIT_PARAMETERS], count = (uint32_t)u->next++->u;
        for (uint32_t i = 0; i < count; i++)
            positions[i] = (uint32_t)u->next++->u;
        return vm_adapter(u->vm, target, positions, count);
    }
    Module *module = (Module *)(uintptr_t)u->next++->u;
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
    for (uint32_t i = 0; i < row->generics.count; i++)
        arguments[i] = unpack_address(u->next++->u);
    return function_instance(u->vm, module, row, arguments);
}

static Object *unpack_closure(Unpacker *u)
{
    Function *function = unpack_function(u);
    if (!function || !function->row->capture_count)
        return vm_function_value(u->vm, function);
    const Shape *shape = function_closure_shape(u->vm, function);
    Slot *closure = shape ? (Slot *)heap_new(u->vm, shape, shape->width) : NULL;
    if (!closure)
        return NULL;
    closure[SLOT_FUNCTION].pointer = function;
    return unpack_slots(u, shape, closure, SLOT_CAPTURES, shape->width) ? (Object *)closure : NULL;
}

static Object *unpack_object(Unpacker *u)
{
    uint64_t head = u->next++->u;
    PackedKind kind = (PackedKind)(head & PACKED_KIND_MASK);
    switch (kind) {
    case PACKED_STRING:
        return (Object *)native_copy_string(u->vm, unpack_text(u, head));
    case PACKED_BYTES:
        return (Object *)native_copy_bytes(u->vm, unpack_text(u, head));
    case PACKED_LIST:
        return unpack_list(u, unpack_address(head));
    case PACKED_ARRAY:
        return (Object *)unpack_array(u, unpack_address(head));
    case PACKED_CLOSURE:
        return unpack_closure(u);
    default: {
        Object *object =
            unpack_declared(u, unpack_address(head), kind == PACKED_CASE ? (uint32_t)u->next++->u : 0);
        return !object || kind != PACKED_SHARED || u->courier->host.arrived(u->vm, object)
                   ? object
                   : vm_fail_memory(u->vm);
    }
    }
}

Object *message_unpack(Courier *courier, Message message)
{
    Vm *vm = courier->vm;
    Unpacker u = {courier, vm, message.words + 1};
    const Slot *end = message_shared(message).words;
    Object *object;
    do {
        object = COURIER_RESERVE(courier->objects, 1) ? unpack_object(&u) : vm_fail_memory(vm);
        if (object)
            courier->objects.items[courier->objects.count++] = object;
    } while (object && u.next < end);

    for (size_t i = 0; object && i < courier->fixups.count; i++) {
        MessageFixup fixup = courier->fixups.items[i];
        vm_store(vm, fixup.slot, (Slot){.object = courier->objects.items[fixup.position]});
    }
    Object *root = object ? courier->objects.items[0] : NULL;
    COURIER_EMPTY(courier->objects);
    COURIER_EMPTY(courier->fixups);
    native_charge_bytes(vm, message.size * sizeof(Slot));
    return root;
}

Call *message_begin(Courier *courier, Message message)
{
    const Object *root = message_unpack(courier, message);
    if (!root)
        return NULL;
    const Slot *closure = (const Slot *)root->fields[0].object;
    return vm_begin(courier->vm, (Function *)closure[SLOT_FUNCTION].pointer, root->fields);
}
