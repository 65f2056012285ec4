/* Wording the way from a message's root to what could not be copied, as source would reach it. */
#include "base/compact.h"
#include "vm/message/state.h"

enum { EXPLAIN_END_STEPS = 8, EXPLAIN_LONGEST_KEY = 40 };

static bool explain_is_core(const Vm *vm, const Visit *visit, const char *name)
{
    const Type *type = visit->shape->type.pointer;
    return type && type->module == vm_core(vm) && str_equal(type_declaration(type)->name, str_from(name));
}

/* Tuples and options are spread over their owner's slots. */
static void explain_within(const Vm *vm, const Type *type, size_t slot, Text *path)
{
    while (type->kind == TYPE_TUPLE || type->kind == TYPE_OPTION) {
        unsigned item = 0;
        if (type->kind == TYPE_OPTION) {
            slot -= !vm_layout(vm, type)->nullable;
        } else {
            for (; slot >= vm_layout(vm, type->arguments[item])->width; item++)
                slot -= vm_layout(vm, type->arguments[item])->width;
            text_format(path, ".%u", item);
        }
        type = type->arguments[item];
    }
}

/* A map's row is a hash, a key and a value. */
static void explain_entry(const Vm *vm, const Type *row, const Slot *slots, size_t slot, Text *path)
{
    const Type *key = row->arguments[1];
    size_t value = 1 + vm_layout(vm, key)->width;
    if (slot < value) {
        text_add(path, STR("[a key]"));
        return;
    }
    if (key->kind == TYPE_INT)
        text_format(path, "[%lld]", (long long)slots[1].i);
    else if (key->kind == TYPE_STRING && slots[1].string->size <= EXPLAIN_LONGEST_KEY)
        text_format(path, "[\"%.*s\"]", STR_ARG(native_str(slots[1].string)));
    else
        text_add(path, STR("[...]"));
    explain_within(vm, row->arguments[2], slot - value, path);
}

static void explain_item(const Courier *courier, const Visit *owner, size_t slot, Text *path)
{
    const Vm *vm = courier->vm;
    bool of_map = owner->shape->kind == SHAPE_ARRAY;
    const Array *array = of_map ? (const Array *)owner->object : ((const List *)owner->object)->array;
    const Shape *shape = layout_shape_of(array);
    const Visit *holder = &courier->visits.items[owner->parent];
    size_t item = slot / shape->width;
    slot %= shape->width;
    if (of_map) {
        explain_entry(vm, shape->type.pointer, array->slots + item * shape->width, slot, path);
        return;
    }
    if (explain_is_core(vm, holder, "Deque"))
        text_add(path, STR("[...]"));
    else
        text_format(path, "[%zu]", item);
    explain_within(vm, shape->type.pointer, slot, path);
}

static void explain_step(const Courier *courier, const Visit *visit, Text *path)
{
    const Vm *vm = courier->vm;
    const Visit *owner = &courier->visits.items[visit->parent];
    const Shape *shape = owner->shape;
    if (shape == &vm->list_shape || shape->kind == SHAPE_ARRAY) {
        explain_item(courier, owner, visit->slot, path);
        return;
    }
    const Type *type = shape->type.pointer, *root = courier->visits.items[0].shape->type.pointer;
    const Function *function = type ? NULL : ((const Slot *)owner->object)[SLOT_FUNCTION].pointer;
    const Module *module = type ? type->module : function->module;
    const UnitCase *row = type ? &type_declaration(type)->cases[shape->tag] : NULL;
    uint32_t count = type ? row->field_count : function->row->capture_count;
    const Member *members =
        type ? row->fields : function->row->parameters + function->row->parameter_count - count;
    uint32_t field = count - 1;
    while (shape->field_slots[field] > visit->slot)
        field--;
    Str name = members[field].name.size ? members[field].name : STR("(captured)"); /* older units name none */
    if (module != root->module && module != vm_core(vm))
        text_format(path, ".%.*s", STR_ARG(name));
    explain_within(vm, shape->field_types[field], visit->slot - shape->field_slots[field], path);
}

const Type *message_explain(Courier *courier, Text *path)
{
    const Visit *visits = courier->visits.items;
    size_t depth = 0;
    for (size_t at = courier->refused; at; at = visits[at].parent)
        depth++;

    /* A long way loses its middle. */
    size_t steps[2 * EXPLAIN_END_STEPS], count = depth < COUNT_OF(steps) ? depth : COUNT_OF(steps);
    size_t level = depth, left = count;
    for (size_t at = courier->refused; at; at = visits[at].parent, level--)
        if (level <= EXPLAIN_END_STEPS || depth - level < EXPLAIN_END_STEPS)
            steps[--left] = at;
    for (size_t i = left; i < count; i++) {
        if (i == EXPLAIN_END_STEPS && depth > count)
            text_format(path, " (%zu more steps) ", depth - count);
        explain_step(courier, &visits[steps[i]], path);
    }
    const Type *type = visits[courier->refused].shape->type.pointer;
    COURIER_EMPTY(courier->visits);
    return type;
}
