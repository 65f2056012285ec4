/* How values and objects are laid out. Recursion here is bounded by LIMIT_TYPE_DEPTH. */
#include "base/compact.h"

#include "vm/heap/layout.h"

#include "vm/state.h"

static Layout *layout_new(Vm *vm, uint32_t width)
{
    if (width > LIMIT_WIDTH)
        return vm_fail(vm, "a record or a parameter list holds more than %d values", LIMIT_WIDTH);
    Layout *layout = vm_allocate(vm, sizeof *layout + width);
    if (layout) {
        layout->width = width;
        layout->classes = (uint8_t *)(layout + 1);
    }
    return layout;
}

static bool layout_map(Vm *vm, Layout *layout)
{
    uint16_t *positions = vm_allocate(vm, layout->width * sizeof *positions);
    if (!positions)
        return false;
    layout->references.positions = positions;
    for (uint32_t i = 0; i < layout->width; i++)
        if (layout->classes[i] == CLASS_REFERENCE)
            positions[layout->references.count++] = (uint16_t)i;
    return true;
}

/* `first` int slots, then the types. */
static Layout *layout_after(Vm *vm, uint32_t first, const Type *const *types, uint32_t count)
{
    uint32_t width = first;
    for (uint32_t i = 0; i < count; i++) {
        if (!layout_of(vm, types[i]))
            return NULL;
        width += vm_layout(vm, types[i])->width;
    }
    Layout *layout = layout_new(vm, width);
    if (!layout)
        return NULL;
    for (uint32_t i = 0, at = first; i < count; i++) {
        const Layout *part = vm_layout(vm, types[i]);
        memcpy(layout->classes + at, part->classes, part->width);
        at += part->width;
    }
    return layout_map(vm, layout) ? layout : NULL;
}

Layout *layout_join(Vm *vm, const Type *const *types, uint32_t count)
{
    return layout_after(vm, 0, types, count);
}

static Layout *layout_single(Vm *vm, SlotClass class)
{
    static const uint16_t first = 0;
    Layout *layout = layout_new(vm, 1);
    if (layout) {
        layout->classes[0] = (uint8_t) class;
        layout->references = (ReferenceMap){&first, class == CLASS_REFERENCE};
    }
    return layout;
}

static bool layout_is_reference(const Type *type)
{
    return type->kind != TYPE_BOOL && type->kind != TYPE_INT && type->kind != TYPE_FLOAT &&
           type->kind != TYPE_OPTION && type->kind != TYPE_TUPLE && type->kind != TYPE_NEVER;
}

Layout *layout_of(Vm *vm, const Type *type)
{
    if (!type)
        return vm_fail_type(vm);
    while (vm->layouts.count <= type->number)
        if (!VECTOR_PUSH(&vm->arena, vm->layouts, NULL))
            return vm_fail_memory(vm);
    if (vm->layouts.items[type->number])
        return vm->layouts.items[type->number];
    ASSERT(!type->generic);
    bool nullable = type->kind == TYPE_OPTION && layout_is_reference(type->arguments[0]);
    Layout *layout;
    if (nullable || layout_is_reference(type))
        layout = layout_single(vm, CLASS_REFERENCE);
    else if (type->kind == TYPE_OPTION || type->kind == TYPE_TUPLE || type->kind == TYPE_NEVER)
        layout = layout_after(vm, type->kind == TYPE_OPTION, type->arguments, type->count);
    else
        layout = layout_single(vm, type->kind == TYPE_FLOAT ? CLASS_FLOAT : CLASS_INT);
    if (layout)
        layout->nullable = nullable;
    return vm->layouts.items[type->number] = layout;
}

Shape *layout_new_shape(Vm *vm, uint32_t first, const Type **types, uint32_t count)
{
    const Layout *layout = layout_after(vm, first, types, count);
    Shape *shape = layout ? vm_allocate(vm, sizeof *shape + count * sizeof(uint16_t)) : NULL;
    if (!shape)
        return NULL;
    shape->width = layout->width < 2 ? 2 : layout->width;
    shape->references = layout->references;
    shape->field_types = types;
    shape->field_slots = (uint16_t *)(shape + 1);
    for (uint32_t i = 0; i < count; first += vm_layout(vm, types[i++])->width)
        shape->field_slots[i] = (uint16_t)first;
    return shape;
}

Shape *layout_shape(Vm *vm, const Type *type, uint32_t tag)
{
    Layout *layout = layout_of(vm, type);
    if (!layout)
        return NULL;
    const UnitDeclaration *declaration = type_declaration(type);
    if (!layout->shapes && !(layout->shapes = vm_allocate(vm, declaration->case_count * sizeof(Shape *))))
        return NULL;
    if (layout->shapes[tag])
        return layout->shapes[tag];

    const UnitCase *row = &declaration->cases[tag];
    const Type **types = vm_allocate(vm, row->field_count * sizeof(Type *));
    if (!types)
        return NULL;
    for (uint32_t i = 0; i < row->field_count; i++)
        types[i] = vm_type(vm, type->module, row->fields[i].type, type->arguments);
    Shape *shape = layout_new_shape(vm, 1, types, row->field_count);
    if (!shape)
        return NULL;
    shape->type.pointer = type;
    shape->tag = tag;
    if (declaration->kind == DECLARATION_ENUM && row->field_count == 0 &&
        !(shape->bare = heap_new_static(vm, shape, 2)))
        return NULL;
    return layout->shapes[tag] = shape;
}

Array *layout_empty_array(Vm *vm, const Type *item)
{
    Layout *layout = layout_of(vm, item);
    if (!layout || layout->empty_array)
        return layout ? layout->empty_array : NULL;
    Shape *shape = vm_allocate(vm, sizeof *shape);
    if (!shape)
        return NULL;
    *shape = (Shape){
        .type.pointer = item, .kind = SHAPE_ARRAY, .width = layout->width, .references = layout->references};
    return layout->empty_array = (Array *)heap_new_static(vm, shape, 2);
}
