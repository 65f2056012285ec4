/* The nodes that build and reach into the values of the language. */
#include "base/compact.h"

#include "vm/ir/access.h"

#include "vm/primitive.h"
#include "vm/state.h"

enum {
    LARGEST_LITERAL = 32, /* slots of a list that is built in one step */
    FIRST_CAPACITY = 4,
};

Span access_span(Builder *builder, const Type *type)
{
    const Layout *layout = layout_of(builder->vm, type);
    return layout ? ir_span(builder, layout) : (Span){1, 0};
}

Span access_member(const Builder *builder, Span whole, const Type *const *types, uint32_t position)
{
    uint32_t start = 0;
    for (uint32_t i = 0; i < position; i++)
        start += vm_layout(builder->vm, types[i])->width;
    return ir_part(whole, start, vm_layout(builder->vm, types[position])->width);
}

Span access_string(Builder *builder, Str text)
{
    return (Span){ir_pointer(builder, CLASS_REFERENCE, vm_static_string(builder->vm, text)), 1};
}

void access_some(Builder *builder, const Type *option, Span out, Span value)
{
    bool tagged = !vm_layout(builder->vm, option)->nullable;
    if (tagged)
        ir_op(builder, IR_MOVE, out.first, ir_int(builder, 1), 0);
    ir_move(builder, ir_part(out, tagged, value.count), value);
}

Span access_unwrap(Builder *builder, const Type *option, Span in, IrLabel empty)
{
    ir_doubt(builder, in);
    if (vm_layout(builder->vm, option)->nullable) {
        ir_branch(builder, IF_SAME, in.first, ir_pointer(builder, CLASS_REFERENCE, NULL), empty);
        return in;
    }
    ir_branch(builder, IF_EQ, in.first, ir_int(builder, 0), empty);
    return ir_part(in, 1, in.count - 1);
}

static void access_at(IrNode *node, const void *target, uint32_t offset, unsigned flags)
{
    node->target = (void *)target;
    node->offset = offset;
    node->flags = (uint16_t)flags;
}

static Value access_load(Builder *builder, SlotClass class, Value object, const void *target, uint32_t slot,
                         unsigned flags)
{
    Value out = ir_value(builder, class);
    access_at(ir_op(builder, IR_LOAD, out, object, 0), target, slot, flags);
    return out;
}

static unsigned access_barrier(const Builder *builder, Value value)
{
    return ir_info(&builder->body, value)->class == CLASS_REFERENCE ? NODE_BARRIER : 0;
}

Value access_fixed(Builder *builder, SlotClass class, Value object, uint32_t slot)
{
    return access_load(builder, class, object, NULL, slot, NODE_IMMUTABLE);
}

Value access_tag(Builder *builder, const Type *type, Value object)
{
    Value tag = ir_value(builder, CLASS_INT);
    IrNode *node = ir_op(builder, IR_TAG, tag, object, 0);
    node->target = vm_layout(builder->vm, type);
    node->width = type_declaration(type)->case_count;
    return tag;
}

Value access_type_of(Builder *builder, Value object)
{
    Value shape = access_fixed(builder, CLASS_POINTER, object, 0);
    return access_fixed(builder, CLASS_POINTER, shape, offsetof(Shape, type) / sizeof(Slot));
}

void access_field(Builder *builder, const Shape *shape, uint32_t field, Span out, Value object)
{
    const Type *type = shape->type.pointer;
    bool variable = type && (type_declaration(type)->cases[shape->tag].fields[field].flags & MEMBER_VAR);
    if (type && type_declaration(type)->kind == DECLARATION_ENUM)
        ir_doubt(builder, (Span){object, 1});
    for (uint32_t i = 0; i < out.count; i++)
        access_at(ir_op(builder, IR_LOAD, out.first + i, object, 0), shape, shape->field_slots[field] + i,
                  variable ? 0 : NODE_IMMUTABLE);
}

void access_set_field(Builder *builder, const Shape *shape, uint32_t field, Value object, Span value)
{
    for (uint32_t i = 0; i < value.count; i++)
        access_at(ir_op(builder, IR_STORE, 0, object, value.first + i), shape, shape->field_slots[field] + i,
                  access_barrier(builder, value.first + i));
}

void access_new(Builder *builder, const Shape *shape, Value out)
{
    if (builder->inputs.count == 0)
        ir_input(builder, ir_int(builder, 0));
    ir_add(builder, IR_NEW, (Span){out, 1})->target = (void *)shape;
}

/* Defaults are all computed before any input is queued, since each is a call that takes the queue. */
static void access_queue(Builder *builder, Module *module, const Member *members, const Type *const *types,
                         const Type *const *type_arguments, Span *spans, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (spans[i].first)
            continue;
        spans[i] = access_span(builder, types[i]);
        access_call(builder, vm_function(builder->vm, module, members[i].fallback, type_arguments), spans[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        ir_inputs(builder, spans[i]);
}

void access_construct(Builder *builder, const Type *type, uint32_t tag, Value out, Span *fields)
{
    const Shape *shape = layout_shape(builder->vm, type, tag);
    if (!shape)
        return;
    if (shape->bare) {
        ir_op(builder, IR_MOVE, out, ir_pointer(builder, CLASS_REFERENCE, shape->bare), 0);
        return;
    }
    const UnitCase *row = &type_declaration(type)->cases[tag];
    access_queue(builder, type->module, row->fields, shape->field_types, type->arguments, fields,
                 row->field_count);
    access_new(builder, shape, out);
}

Layout *access_items(Builder *builder, const Type *list)
{
    return list->kind == TYPE_LIST ? layout_of(builder->vm, list->arguments[0]) : NULL;
}

Value access_length(Builder *builder, const Type *list, Value object)
{
    return access_load(builder, CLASS_INT, object, access_items(builder, list), SLOT_SIZE,
                       NODE_NON_NEGATIVE | (list->kind == TYPE_STRING ? NODE_IMMUTABLE : 0));
}

/* An item of one slot carries its own check. Any other has one before it, so that unused slots cost nothing.
 */
static unsigned access_check(Builder *builder, const Type *list, bool checked, uint32_t width, Value object,
                             Value index)
{
    if (checked && width != 1)
        ir_op(builder, IR_CHECK_INDEX, 0, index, access_length(builder, list, object));
    return (checked && width == 1 ? NODE_CHECKED : 0) | (list->kind == TYPE_LIST ? 0 : NODE_BYTE) |
           (list->kind == TYPE_STRING ? NODE_DIRECT | NODE_IMMUTABLE : 0);
}

void access_get(Builder *builder, const Type *list, bool checked, Span out, Value object, Value index)
{
    unsigned flags = access_check(builder, list, checked, out.count, object, index);
    for (uint32_t i = 0; i < out.count; i++) {
        IrNode *node = ir_op(builder, IR_GET, out.first + i, object, index);
        access_at(node, access_items(builder, list), i, flags);
        node->width = out.count;
    }
}

static void access_set_slot(Builder *builder, Layout *items, unsigned flags, uint32_t slot, Value object,
                            Value index, Value value)
{
    ir_input(builder, object);
    IrNode *node = ir_op(builder, IR_SET, 0, index, value);
    access_at(node, items, slot, flags | access_barrier(builder, value));
    node->width = items ? items->width : 1;
}

static void access_check_byte(Builder *builder, Value byte)
{
    IrLabel fits = ir_label(builder);
    ir_branch(builder, IF_BELOW_EQUAL, byte, ir_int(builder, UINT8_MAX), fits);
    ir_input(builder, byte);
    access_throw(builder, STR("throw_byte_range"));
    ir_mark(builder, fits);
}

void access_set(Builder *builder, const Type *list, bool checked, Value object, Value index, Span value)
{
    if (list->kind == TYPE_BYTES)
        access_check_byte(builder, value.first);
    unsigned flags = access_check(builder, list, checked, value.count, object, index);
    for (uint32_t i = 0; i < value.count; i++)
        access_set_slot(builder, access_items(builder, list), flags, i, object, index, value.first + i);
}

/* Where an item starts, in slots. It is a node of its own so that all the slots of the item share it. */
static Value access_scale(Builder *builder, Value index, uint32_t width)
{
    if (width == 1)
        return index;
    Value scaled = ir_value(builder, CLASS_INT);
    ir_op(builder, IR_MUL, scaled, index, ir_int(builder, width));
    return scaled;
}

void access_expand_item(Builder *builder, const IrNode *node)
{
    Value object = node->in[0];
    if (node->flags & NODE_CHECKED)
        ir_op(builder, IR_CHECK_INDEX, 0, node->in[1],
              access_load(builder, CLASS_INT, object, node->target, SLOT_SIZE,
                          NODE_NON_NEGATIVE | (node->flags & NODE_IMMUTABLE)));
    if (!(node->flags & NODE_DIRECT))
        object = access_load(builder, CLASS_REFERENCE, object, node->target, SLOT_STORAGE, 0);
    Value index = access_scale(builder, node->in[1], node->width);
    IrNode *copy = ir_copy(builder, node);
    copy->in[0] = object;
    copy->in[1] = index;
    copy->width = 1;
    copy->flags = (node->flags & (uint16_t)~NODE_CHECKED) | NODE_DIRECT;
}

void access_reserve(Builder *builder, Layout *items, Value object, Value capacity)
{
    ir_input(builder, object);
    IrNode *node = ir_op(builder, IR_NATIVE, 0, capacity, 0);
    node->native = primitive_reserve;
    access_at(node, items, SLOT_STORAGE, NODE_GROWS);
}

/* Gives a list that has no storage its first, as growing it would. */
static void access_first_storage(Builder *builder, Layout *items, Value object, Value storage)
{
    ir_input(builder, ir_int(builder, FIRST_CAPACITY));
    for (uint32_t i = 0; i < FIRST_CAPACITY * items->width; i++)
        ir_input(builder, ir_constant(builder, items->classes[i % items->width], (Slot){.u = 0}));
    access_new(builder, layout_shape_of(items->empty_array), storage);
    access_at(ir_op(builder, IR_STORE, 0, object, storage), items, SLOT_STORAGE, NODE_BARRIER);
}

/* The size is stored last, so a failure to grow leaves the list as it was. */
void access_push_slowly(Builder *builder, Layout *items, Value object, const Value *values, bool fresh)
{
    IrLabel fits = ir_label(builder), full = ir_label(builder);
    Value size = access_load(builder, CLASS_INT, object, items, SLOT_SIZE, NODE_NON_NEGATIVE),
          grown = ir_value(builder, CLASS_INT);
    Value storage = access_load(builder, CLASS_REFERENCE, object, items, SLOT_STORAGE, 0);
    IrNode *test = ir_op(builder, IR_BRANCH, 0, size, access_fixed(builder, CLASS_INT, storage, SLOT_SIZE));
    test->condition = IF_LT;
    test->label = fits;
    ir_set_odds(test, 0.8F);
    ir_mark(builder, ir_label(builder));
    if (fresh && items && items->empty_array) {
        ir_branch(builder, IF_NE, size, ir_int(builder, 0), full);
        access_first_storage(builder, items, object, storage);
        ir_jump(builder, fits);
    }
    ir_mark(builder, full)->flags = NODE_COLD;
    ir_op(builder, IR_ADD, grown, size, ir_int(builder, 1));
    access_reserve(builder, items, object, grown);
    access_at(ir_op(builder, IR_LOAD, storage, object, 0), items, SLOT_STORAGE, 0);
    ir_mark(builder, fits);
    for (uint32_t i = 0; i < (items ? items->width : 1); i++)
        access_set_slot(builder, items, NODE_DIRECT | (items ? 0 : NODE_BYTE), i, storage, size, values[i]);
    grown = ir_value(builder, CLASS_INT);
    ir_op(builder, IR_ADD, grown, size, ir_int(builder, 1));
    access_at(ir_op(builder, IR_STORE, 0, object, grown), items, SLOT_SIZE, 0);
}

void access_push(Builder *builder, const Type *list, Value object, Span value)
{
    Layout *items = access_items(builder, list);
    if (list->kind == TYPE_BYTES)
        access_check_byte(builder, value.first);
    if (value.count == 1) {
        unsigned flags = access_barrier(builder, value.first) | (items ? 0 : NODE_BYTE);
        access_at(ir_op(builder, IR_PUSH, 0, object, value.first), items, 0, flags);
        return;
    }
    Value *values = ARENA_ARRAY(&builder->arena, Value, value.count);
    for (uint32_t i = 0; values && i < value.count; i++)
        values[i] = value.first + i;
    if (values && items)
        access_push_slowly(builder, items, object, values, false);
}

void access_new_list(Builder *builder, const Type *list, Value out, const Span *items, uint32_t count)
{
    Vm *vm = builder->vm;
    const void *empty =
        list->kind == TYPE_LIST ? (void *)layout_empty_array(vm, list->arguments[0]) : vm->empty_string;
    if (!empty)
        return;
    Value storage = ir_pointer(builder, CLASS_REFERENCE, empty);
    uint32_t at_once = count && count * items[0].count <= LARGEST_LITERAL ? count : 0;
    if (at_once) {
        ir_input(builder, ir_int(builder, count));
        for (uint32_t i = 0; i < count; i++)
            ir_inputs(builder, items[i]);
        access_new(builder, layout_shape_of(empty), storage = ir_value(builder, CLASS_REFERENCE));
    }
    ir_input(builder, ir_int(builder, at_once));
    ir_input(builder, storage);
    access_new(builder, &vm->list_shape, out);
    if (at_once == count)
        return;
    access_reserve(builder, access_items(builder, list), out, ir_int(builder, count));
    for (uint32_t i = 0; i < count; i++)
        access_set(builder, list, false, out, ir_int(builder, i), items[i]);
    access_at(ir_op(builder, IR_STORE, 0, out, ir_int(builder, count)), access_items(builder, list),
              SLOT_SIZE, 0);
}

void access_call(Builder *builder, Function *function, Span out)
{
    ir_add(builder, IR_CALL, out)->target = function;
}

IrNode *access_call_indirectly(Builder *builder, Operation op, const Type *type, Span out)
{
    IrNode *node = ir_add(builder, op, out);
    node->target = vm_layout(builder->vm, type);
    node->seen = vm_allocate(builder->vm, sizeof *node->seen);
    return node;
}

void access_native(Builder *builder, NativeFunction *native, unsigned flags, Span out)
{
    IrNode *node = ir_add(builder, IR_NATIVE, out);
    node->native = native;
    node->flags = (uint16_t)flags;
}

void access_throw(Builder *builder, Str name)
{
    access_call(builder, function_named(builder->vm, vm_core(builder->vm), name, NULL), (Span){0});
    ir_finish(builder, IR_TRAP);
}

void access_call_with_defaults(Builder *builder, Function *function, Span out, Span *arguments)
{
    access_queue(builder, function->module, function->row->parameters, function->type->arguments,
                 function->type_arguments, arguments, function_parameter_count(function));
    access_call(builder, function, out);
}
