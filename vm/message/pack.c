/* Copying objects into a message, breadth first. The list of visits is the queue. */
#include <stdlib.h>

#include "vm/message/state.h"
#include "vm/string.h"

Courier *message_new_courier(Vm *vm, CourierHost host)
{
    Courier *courier = calloc(1, sizeof *courier);
    if (courier)
        *courier = (Courier){.vm = vm, .host = host};
    return courier;
}

void message_free_courier(Courier *courier)
{
    if (!courier)
        return;
    free(courier->words.items);
    free(courier->visits.items);
    free((void *)courier->objects.items);
    free(courier->fixups.items);
    free(courier);
}

/* NULL when out of memory. */
static inline Slot *pack_take(Courier *courier, size_t count)
{
    if (!COURIER_RESERVE(courier->words, count))
        return NULL;
    courier->words.count += count;
    return courier->words.items + courier->words.count - count;
}

static inline bool pack_word(Courier *courier, uint64_t word)
{
    Slot *slot = pack_take(courier, 1);
    if (slot)
        slot->u = word;
    return slot != NULL;
}

static inline bool pack_visit(Courier *courier, Object *object, size_t parent, size_t slot)
{
    if (!COURIER_RESERVE(courier->visits, 1))
        return false;
    courier->visits.items[courier->visits.count++] = (Visit){object, layout_shape_of(object), parent, slot};
    object->header.word = courier->visits.count << 1 | HEAP_MARK;
    return true;
}

/* Copies the slots of `from` between `first` and `end`, which are one object or the items of a list. */
static inline bool pack_slots(Courier *courier, size_t position, const Shape *shape, const Slot *from,
                              size_t first, size_t end)
{
    Slot *to = pack_take(courier, end - first);
    if (!to)
        return false;
    memcpy(to, from + first, (end - first) * sizeof(Slot));
    for (size_t item = 0; shape->references.count && item < end; item += shape->width) {
        for (uint32_t i = 0; i < shape->references.count; i++) {
            size_t slot = item + shape->references.positions[i];
            Object *object = from[slot].object;
            if (object && !(object->header.word & HEAP_MARK) && !pack_visit(courier, object, position, slot))
                return false;
            to[slot - first].u = object ? object->header.word >> 1 : 0;
        }
    }
    return true;
}

static bool pack_text(Courier *courier, PackedKind kind, Str text)
{
    Slot *to = pack_take(courier, 1 + message_words(text.size));
    if (to) {
        to[0].u = (uint64_t)text.size << PACKED_KIND_BITS | kind;
        memcpy(to + 1, text.bytes, text.size);
    }
    return to != NULL;
}

static bool pack_items(Courier *courier, size_t position, PackedKind kind, const Shape *shape,
                       const Array *array, int64_t count)
{
    return pack_word(courier, shape->type.word | kind) && pack_word(courier, (uint64_t)count) &&
           pack_slots(courier, position, shape, array->slots, 0, (size_t)count * shape->width);
}

/* Only the items are copied, so the spare capacity is left behind. */
static bool pack_list(Courier *courier, size_t position, const List *list)
{
    /* What is empty shares its storage, which may have been visited as a string or as part of a map. */
    const Slot header = list->array->header;
    const Shape *shape =
        header.word & HEAP_MARK ? courier->visits.items[(header.word >> 1) - 1].shape : header.pointer;
    if (shape->kind == SHAPE_STRING)
        return pack_text(courier, PACKED_BYTES, native_bytes(list));
    return pack_items(courier, position, PACKED_LIST, shape, list->array, list->size);
}

/* An instance is its row, module and type arguments. An adapter is 0, its target, and then its positions
 * after their number. */
static bool pack_function(Courier *courier, const Function *function)
{
    bool packed;
    if (function->target != function) {
        uint32_t count = function_parameter_count(function);
        packed =
            pack_word(courier, 0) && pack_function(courier, function->target) && pack_word(courier, count);
        for (uint32_t i = 0; packed && i < count; i++)
            packed = pack_word(courier, function->positions[i]);
        return packed;
    }
    packed = pack_word(courier, (uintptr_t)function->row) && pack_word(courier, (uintptr_t)function->module);
    for (uint32_t i = 0; packed && i < function->row->generics.count; i++)
        packed = pack_word(courier, (uintptr_t)function->type_arguments[i]);
    return packed;
}

static bool pack_declared(Courier *courier, size_t position, const Shape *shape, const Slot *object)
{
    bool is_case = shape->tag || shape->bare;
    PackedKind kind = is_case                                ? PACKED_CASE
                      : shape->message_rule == MESSAGE_SHARE ? PACKED_SHARED
                                                             : PACKED_RECORD;
    return pack_word(courier, shape->type.word | kind) &&
           (!is_case || pack_word(courier, (uint64_t)shape->tag)) &&
           pack_slots(courier, position, shape, object, 1, shape->width);
}

static MessageStatus pack_all(Courier *courier, Object *root)
{
    Vm *vm = courier->vm;
    size_t shared = 0;
    bool packed = pack_word(courier, 0) && pack_visit(courier, root, 0, 0);
    for (size_t i = 0; packed && i < courier->visits.count; i++) {
        const Slot *object = (const Slot *)courier->visits.items[i].object;
        Shape *shape = (Shape *)courier->visits.items[i].shape;
        if (shape->kind == SHAPE_ARRAY) {
            packed = pack_items(courier, i, PACKED_ARRAY, shape, (const Array *)object, object[SLOT_SIZE].i);
        } else if (shape->type.pointer) {
            if (!shape->message_rule)
                shape->message_rule = (uint8_t)courier->host.rule(vm, shape->type.pointer);
            if (shape->message_rule == MESSAGE_REFUSE) {
                courier->refused = i;
                return MESSAGE_REFUSED;
            }
            shared += shape->message_rule == MESSAGE_SHARE;
            packed = pack_declared(courier, i, shape, object);
        } else if (shape == &vm->string_shape || shape == &vm->view_shape) {
            const char *bytes =
                shape == &vm->view_shape ? string_view_bytes(object) : ((const String *)object)->bytes;
            packed = pack_text(courier, PACKED_STRING, (Str){bytes, (size_t)object[SLOT_SIZE].i});
        } else if (shape == &vm->list_shape) {
            packed = pack_list(courier, i, (const List *)object);
        } else {
            packed = pack_word(courier, PACKED_CLOSURE) &&
                     pack_function(courier, object[SLOT_FUNCTION].pointer) &&
                     pack_slots(courier, i, shape, object, SLOT_CAPTURES, shape->width);
        }
    }
    for (size_t i = 0; packed && shared && i < courier->visits.count; i++)
        if (courier->visits.items[i].shape->message_rule == MESSAGE_SHARE)
            packed = pack_word(courier, courier->visits.items[i].object->fields[0].u);
    if (!packed)
        return MESSAGE_OUT_OF_MEMORY;
    courier->words.items[0].u = shared;
    return MESSAGE_PACKED;
}

MessageStatus message_pack(Courier *courier, Object *root, Message *message)
{
    COURIER_EMPTY(courier->words);
    courier->visits.count = 0;
    MessageStatus status = pack_all(courier, root);
    for (size_t i = 0; i < courier->visits.count; i++)
        courier->visits.items[i].object->header.pointer = courier->visits.items[i].shape;
    if (status != MESSAGE_REFUSED)
        COURIER_EMPTY(courier->visits);
    *message = (Message){courier->words.items, courier->words.count};
    native_charge_bytes(courier->vm, message->size * sizeof(Slot));
    return status;
}

Slot *message_keep(Courier *courier)
{
    size_t size = courier->words.count * sizeof(Slot);
    Slot *words = courier->words.items;
    if (courier->words.count <= COURIER_KEPT_ITEMS) {
        Slot *copy = malloc(size);
        return copy ? memcpy(copy, words, size) : NULL;
    }
    courier->words.items = NULL;
    courier->words.count = courier->words.capacity = 0;
    Slot *trimmed = realloc(words, size);
    return trimmed ? trimmed : words;
}
