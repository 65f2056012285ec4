/* Making, hashing and comparing strings.
 *
 * Most are short, and of no foreseeable size. So they are copied by a fixed number of whole slots, which
 * needs neither a call nor a branch. What that writes past the end lands in the free part of the nursery. */
#include "vm/string.h"

#include "base/hash.h"
#include "base/word.h"
#include "vm/ir/fold.h"
#include "vm/state.h"

/* Whether the nursery has room for a string, and for all that a short copy writes after it. */
static ALWAYS_INLINE bool string_fits(const Vm *vm, size_t size)
{
    return vm->heap.limit - vm->heap.next >= (ptrdiff_t)(SLOT_ITEMS + size / WORD_SIZE + STRING_SHORT_SLOTS);
}

static ALWAYS_INLINE String *string_bump(Vm *vm, size_t size)
{
    String *string = (String *)vm->heap.next;
    vm->heap.next += heap_string_width(size);
    string->header.pointer = &vm->string_shape;
    string->size = (int64_t)size;
    return string;
}

static NO_INLINE String *string_new_long(Vm *vm, uint64_t size)
{
    String *string = (String *)heap_new(vm, &vm->string_shape, heap_string_width(size));
    if (string) {
        string->size = (int64_t)size;
        native_charge_bytes(vm, size);
    }
    return string;
}

NO_INLINE String *native_new_string(Vm *vm, uint64_t size)
{
    bool quick = size < NATIVE_BYTES_PER_STEP && string_fits(vm, (size_t)size);
    String *string = quick ? string_bump(vm, (size_t)size) : string_new_long(vm, size);
    if (string)
        word_store(string->bytes + size / WORD_SIZE * WORD_SIZE, 0);
    return string;
}

NO_INLINE String *native_copy_string(Vm *vm, Str text)
{
    if (text.size == 0)
        return vm->empty_string;
    String *string = native_new_string(vm, text.size);
    if (string)
        memcpy(string->bytes, text.bytes, text.size);
    return string;
}

/* A read that would pass the end is moved back, at worst into the header before the text. Its slot is then
 * overwritten by the last one, or lies past the new string. */
static ALWAYS_INLINE String *string_copy_part(Vm *vm, Str part)
{
    if (UNLIKELY(part.size >= STRING_SHORT || !string_fits(vm, part.size)))
        return native_copy_string(vm, part);
    String *string = string_bump(vm, part.size);
    ptrdiff_t last = (ptrdiff_t)part.size - WORD_SIZE;
    word_store(string->bytes, word_load(part.bytes + (last < 0 ? last : 0)));
    word_store(string->bytes + 8, word_load(part.bytes + (last < 8 ? last : 8)));
    word_store(string->bytes + 16, word_load(part.bytes + (last < 16 ? last : 16)));
    word_store(string->bytes + part.size / WORD_SIZE * WORD_SIZE,
               word_before(part.bytes + part.size, part.size % WORD_SIZE));
    return string;
}

NO_INLINE String *native_copy_part(Vm *vm, Str part)
{
    return string_copy_part(vm, part);
}

static bool string_is_view(const String *string)
{
    return layout_shape_of(string)->kind != SHAPE_STRING;
}

NO_INLINE Str native_str(const String *string)
{
    return (Str){string_is_view(string) ? string_view_bytes(string) : string->bytes, (size_t)string->size};
}

/* Once less than half is left it is copied, which frees the rest and keeps the total linear. */
static NO_INLINE String *string_long_slice(Vm *vm, String *text, size_t start, size_t end)
{
    String *owner = string_is_view(text) ? ((StringView *)text)->owner.string : text;
    int64_t size = (int64_t)(end - start);
    if (size == text->size)
        return text;
    if (size < NATIVE_SHORTEST_VIEW || end < (size_t)text->size || size < owner->size / 2)
        return native_copy_part(vm, str_slice(native_str(text), start, end));
    StringView *view = (StringView *)heap_new(vm, &vm->view_shape, vm->view_shape.width);
    if (view) {
        *view = (StringView){.header = view->header, .size = size, .start = owner->size - size};
        vm_store(vm, &view->owner, (Slot){.string = owner});
    }
    return (String *)view;
}

String *native_slice(Vm *vm, String *text, size_t start, size_t end)
{
    if (text->size >= NATIVE_SHORTEST_VIEW)
        return string_long_slice(vm, text, start, end);
    return end - start == (size_t)text->size ? text
                                             : native_copy_part(vm, (Str){text->bytes + start, end - start});
}

List *native_copy_parts(Vm *vm, const Str *parts, size_t count)
{
    if (!vm->no_strings &&
        !(vm->no_strings = layout_empty_array(vm, type_make(vm->program, TYPE_STRING, NULL, 0))))
        return vm_fail_memory(vm);
    const Shape *shape = layout_shape_of(vm->no_strings);
    Slot strings[NATIVE_MOST_PARTS];
    for (size_t i = 0; i < count; i++)
        if (!(strings[i].string = string_copy_part(vm, parts[i])))
            return NULL;
    Array *array = (Array *)heap_new(vm, shape, SLOT_ITEMS + count);
    if (!array)
        return NULL;
    array->capacity = (int64_t)count;
    memcpy(array->slots, strings, count * sizeof(Slot));
    if (!heap_is_young(&vm->heap, array))
        heap_remember_items(vm, shape, array->slots, count);
    List *list = (List *)heap_new(vm, &vm->list_shape, vm->list_shape.width);
    if (list) {
        list->size = (int64_t)count;
        list->storage.u = 0;
        vm_store(vm, &list->storage, (Slot){.pointer = array});
    }
    native_charge(vm, count);
    return list;
}

/* Writes up to a slot of zeros after the text. */
static ALWAYS_INLINE void string_put_short(char *out, const String *text)
{
    for (size_t which = 0; which < STRING_SHORT_SLOTS; which++) {
        size_t at = string_short_slot((size_t)text->size, which) * WORD_SIZE;
        memcpy(out + at, text->bytes + at, WORD_SIZE);
    }
}

static ALWAYS_INLINE char *string_put(char *out, const char *limit, const String *text)
{
    if (text->size < STRING_SHORT && limit - out >= text->size + WORD_SIZE)
        string_put_short(out, text);
    else
        memcpy(out, native_str(text).bytes, (size_t)text->size);
    return out + text->size;
}

String *native_join(Vm *vm, const Slot *parts, size_t count, const String *separator)
{
    /* A list can hold one string many times, so the sum could wrap. It stops at a size that is refused. */
    uint64_t size = 0, between = (uint64_t)separator->size;
    for (size_t i = 0; i < count && size <= INT64_MAX; i++)
        size += (uint64_t)parts[i].string->size + (i ? between : 0);
    String *joined = native_new_string(vm, size);
    if (!joined)
        return NULL;
    bool spare = heap_is_young(&vm->heap, joined) && vm->heap.next < vm->heap.limit;
    char *out = joined->bytes, *limit = out + size + (spare ? WORD_SIZE : 0);
    for (size_t i = 0; i + 1 < 2 * count; i += between ? 1 : 2)
        out = string_put(out, limit, i % 2 ? separator : parts[i / 2].string);
    return joined;
}

static ALWAYS_INLINE uint64_t string_total(const Slot *parts, const Slot *end)
{
    uint64_t size = 0;
    for (; parts < end; parts++)
        size += (uint64_t)parts->string->size;
    return size;
}

/* For parts too short to be views, and with a slot to spare after them. */
static ALWAYS_INLINE void string_put_all(char *out, const Slot *parts, const Slot *end)
{
    for (; parts < end; out += parts++->string->size)
        if (parts->string->size < STRING_SHORT)
            string_put_short(out, parts->string);
        else
            memcpy(out, parts->string->bytes, (size_t)parts->string->size);
}

void string_concat(Vm *vm, Slot *slots)
{
    const Slot *parts = slots + 1, *end = parts + slots[0].i;
    uint64_t size = string_total(parts, end);
    if (UNLIKELY(size >= NATIVE_SHORTEST_VIEW || !string_fits(vm, (size_t)size))) {
        slots[0].string = native_join(vm, parts, (size_t)slots[0].i, vm->empty_string);
        return;
    }
    String *joined = slots[0].string = string_bump(vm, (size_t)size);
    word_store(joined->bytes + size / WORD_SIZE * WORD_SIZE, 0);
    string_put_all(joined->bytes, parts, end);
    native_charge_bytes(vm, size);
}

void string_append(Vm *vm, Slot *slots)
{
    List *bytes = slots[0].list;
    const String *text = slots[1].string;
    int64_t size = bytes->size + text->size;
    if (UNLIKELY(text->size >= STRING_SHORT || size + WORD_SIZE > bytes->buffer->size)) {
        native_append(vm, bytes, native_str(text));
        return;
    }
    string_put_short(bytes->buffer->bytes + bytes->size, text);
    bytes->size = size;
}

/* Room is made first, so that it appends all or nothing. */
void string_append_all(Vm *vm, Slot *slots)
{
    List *bytes = slots[0].list;
    const Slot *parts = slots + 2, *end = parts + slots[1].i;
    uint64_t added = string_total(parts, end), size = (uint64_t)bytes->size + added;
    if (added < NATIVE_SHORTEST_VIEW && size + WORD_SIZE <= (uint64_t)bytes->buffer->size) {
        string_put_all(bytes->buffer->bytes + bytes->size, parts, end);
        bytes->size = (int64_t)size;
        native_charge_bytes(vm, added);
    } else if (native_reserve(vm, bytes, size)) {
        for (; parts < end; parts++)
            native_append(vm, bytes, native_str(parts->string));
    }
}

String *native_fix_string(Vm *vm, String *string)
{
    if (!heap_is_young(&vm->heap, string) && !string_is_view(string))
        return string;
    size_t size = (size_t)string->size;
    String *copy = (String *)heap_new_old(vm, &vm->string_shape, heap_string_width(size));
    if (!copy)
        return NULL;
    copy->size = string->size;
    word_store(copy->bytes + size / WORD_SIZE * WORD_SIZE, 0);
    memcpy(copy->bytes, native_str(string).bytes, size);
    return copy;
}

void string_equal(Vm *vm, Slot *slots)
{
    const String *a = slots[0].string, *b = slots[1].string;
    if (a->size >= STRING_SHORT) {
        native_charge_bytes(vm, (uint64_t)a->size);
        slots[0].i = a == b || str_equal(native_str(a), native_str(b));
        return;
    }
    uint64_t difference = 0;
    for (size_t which = 0; which < STRING_SHORT_SLOTS; which++) {
        size_t at = string_short_slot((size_t)a->size, which) * WORD_SIZE;
        difference |= word_load(a->bytes + at) ^ word_load(b->bytes + at);
    }
    slots[0].i = difference == 0;
}

/* Folds the two halves of a 128-bit product of two slots, so that every bit of them reaches every bit. */
static ALWAYS_INLINE uint64_t string_mix(const String *text, uint64_t seed, size_t which)
{
    uint64_t factors[2];
    for (size_t i = 0; i < 2; i++)
        factors[i] = word_load(text->bytes + string_short_slot((size_t)text->size, which + i) * WORD_SIZE) ^
                     string_hash_key(seed, which + i);
    return factors[0] * factors[1] ^ fold_multiply_high(factors[0], factors[1]);
}

void string_hash(Vm *vm, Slot *slots)
{
    const String *text = slots[0].string;
    uint64_t seed = vm->host.seed, size = (uint64_t)text->size;
    if (size < STRING_SHORT) {
        slots[0].u = string_mix(text, seed, 0) + string_mix(text, seed, 2) + size;
        return;
    }
    native_charge_bytes(vm, size);
    slots[0].u = hash_bytes(native_str(text).bytes, (size_t)size, seed);
}
