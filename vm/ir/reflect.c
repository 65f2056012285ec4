/* Reflection: an `extern fn` of std whose name ends in `_by_…` becomes, for each type, calls of ordinary
 * functions. So `==`, hashing, `str` and JSON are Lang. docs/std-internals.md has the rules. */
#include "base/compact.h"
#include "loader/link/interfaces.h"
#include "vm/ir/access.h"
#include "vm/ir/passes.h"
#include "vm/state.h"

typedef struct {
    Builder *builder;
    Vm *vm;
    Function *function;
    const Type *subject; /* the first type argument */
    Str stem;            /* the name without its ending */
    Span in, out;
} Reflection;

static Str reflect_name(const Reflection *r, const char *ending)
{
    Str name = str_format(&r->builder->arena, "%.*s_%s", STR_ARG(r->stem), ending);
    if (!name.size)
        vm_fail_memory(r->vm);
    return name;
}

/* The function `name` of the same module, with `types` in place of the first type argument. */
static Function *reflect_find(Vm *vm, const Function *function, Str name, const Type *const *types,
                              uint32_t count)
{
    const Type *arguments[LIMIT_TYPE_PARAMETERS + 1];
    for (uint32_t i = 0; i < count + function->row->generics.count - 1; i++)
        arguments[i] = i < count ? types[i] : function->type_arguments[i - count + 1];
    return function_named(vm, function->module, name, arguments);
}

static void reflect_call(const Reflection *r, const char *ending, const Type *type, Span out)
{
    access_call(r->builder, reflect_find(r->vm, r->function, reflect_name(r, ending), &type, 1), out);
}

static void reflect_return(const Reflection *r, Span result)
{
    ir_inputs(r->builder, result);
    ir_finish(r->builder, IR_RETURN);
}

/* How many of the first `most` parameters, from the start, are of the first type parameter. */
static uint32_t reflect_subject_count(const Function *function, uint32_t most)
{
    uint32_t count = 0;
    for (; count < most; count++) {
        const UnitType *type = unit_type(&function->module->unit, function->row->parameters[count].type);
        if (type->kind != TYPE_PARAMETER || type->index != 0)
            break;
    }
    return count;
}

static bool reflect_is_core(const Reflection *r, const Type *type, Str name)
{
    return type->module == vm_core(r->vm) && str_equal(type_declaration(type)->name, name);
}

static bool reflect_declares(const Reflection *r, const char *ending)
{
    Symbol symbol;
    return unit_find(&r->function->module->unit, reflect_name(r, ending), &symbol);
}

/* What the subject has for the one method of std.core's interface `name`, or NULL if it does not list that.
 */
static Function *reflect_conversion(const Reflection *r, Str name)
{
    const Type *type = r->subject;
    if (!type_declaration(type)->case_count || !type_declaration(type)->implementation_count)
        return NULL;
    const Interfaces *listed = interfaces_of(r->vm->program, type->module, type->index, NULL);
    if (!listed)
        return vm_fail_type(r->vm);
    for (uint32_t i = 0; i < listed->count; i++) {
        if (!reflect_is_core(r, listed->items[i].type, name))
            continue;
        const Type *interface = type_substitute(r->vm->program, listed->items[i].type, type->arguments);
        return interface ? methods_find(r->vm, type, interface, type_declaration(interface)->methods[0])
                         : vm_fail_type(r->vm);
    }
    return NULL;
}

/* If the subjects list `interface`, passes what its method gives for each of them to the function with this
 * ending. Returns whether it did. */
static bool reflect_by_conversion(const Reflection *r, Str interface, const char *ending)
{
    Function *method = reflect_declares(r, ending) ? reflect_conversion(r, interface) : NULL;
    if (!method)
        return false;
    /* Each subject is one reference. */
    uint32_t subjects = reflect_subject_count(r->function, r->function->row->parameter_count);
    Span results = {r->builder->body.values.count, subjects * method->result->width};
    for (uint32_t i = 0; i < subjects; i++) {
        ir_input(r->builder, r->in.first + i);
        access_call(r->builder, method, ir_span(r->builder, method->result));
    }
    ir_inputs(r->builder, results);
    ir_inputs(r->builder, ir_part(r->in, subjects, r->in.count - subjects));
    reflect_call(r, ending, method->type->arguments[function_parameter_count(method)], r->out);
    reflect_return(r, r->out);
    return true;
}

/* The kind of a record of std.core that is taken as a collection; or NULL. */
static const char *reflect_collection(const Reflection *r)
{
    static const char collections[][2][6] = {{"Map", "map"}, {"Set", "set"}, {"Deque", "deque"}};
    for (size_t i = 0; i < COUNT_OF(collections); i++)
        if (reflect_is_core(r, r->subject, str_from(collections[i][0])))
            return collections[i][1];
    return NULL;
}

static void reflect_by_kind(const Reflection *r)
{
    static const char kinds[][10] = {
        [TYPE_BOOL] = "bool",     [TYPE_INT] = "int",     [TYPE_FLOAT] = "float",
        [TYPE_STRING] = "string", [TYPE_BYTES] = "bytes", [TYPE_LIST] = "list",
        [TYPE_OPTION] = "option", [TYPE_TUPLE] = "tuple", [TYPE_FUNCTION] = "function"};
    static const char declarations[][10] = {
        [DECLARATION_RECORD] = "record", [DECLARATION_ENUM] = "enum", [DECLARATION_INTERFACE] = "interface"};
    const Type *type = r->subject;
    if (type->kind == TYPE_NAMED &&
        (reflect_by_conversion(r, STR("Show"), "show") || reflect_by_conversion(r, STR("Key"), "key")))
        return;
    const char *kind = reflect_collection(r);
    bool whole =
        !kind && (type->kind == TYPE_TUPLE || type->kind == TYPE_FUNCTION || type->kind == TYPE_NAMED);
    if (!kind)
        kind = type->kind != TYPE_NAMED ? kinds[type->kind] : declarations[type_declaration(type)->kind];
    if (!reflect_declares(r, kind)) {
        kind = "other";
        whole = true;
    }
    ir_inputs(r->builder, r->in);
    access_call(r->builder,
                reflect_find(r->vm, r->function, reflect_name(r, kind), whole ? &type : type->arguments,
                             whole ? 1 : type->count),
                r->out);
    reflect_return(r, r->out);
}

/* The fields of one case of a record or enum, or the items of a tuple. */
typedef struct {
    const Shape *shape; /* NULL for a tuple */
    const Member *members;
    const Type *const *types;
    uint32_t count;
} Fields;

static Fields reflect_fields(const Reflection *r, uint32_t tag)
{
    if (r->subject->kind == TYPE_TUPLE)
        return (Fields){.types = r->subject->arguments,
                        .count = layout_of(r->vm, r->subject) ? r->subject->count : 0};
    const UnitCase *row = &type_declaration(r->subject)->cases[tag];
    const Shape *shape = layout_shape(r->vm, r->subject, tag);
    return shape ? (Fields){shape, row->fields, shape->field_types, row->field_count} : (Fields){0};
}

static void reflect_describe(const Reflection *r, Fields fields, uint32_t position)
{
    const Member *member = fields.shape ? &fields.members[position] : &(Member){0};
    ir_inputs(r->builder, access_string(r->builder, member->name));
    ir_input(r->builder, ir_int(r->builder, position));
    ir_input(r->builder, ir_int(r->builder, (member->flags & MEMBER_PRIVATE) != 0));
}

/* Expands each case of the subject under a test of `tag`. A record or tuple has one, and needs no test. */
static void reflect_each_case(const Reflection *r, Value tag,
                              void (*expand)(const Reflection *r, Fields fields))
{
    const Type *type = r->subject;
    uint32_t count = type->kind == TYPE_NAMED ? type_declaration(type)->case_count : type->kind == TYPE_TUPLE;
    for (uint32_t i = 0; i < count && ir_ok(r->builder); i++) {
        IrLabel other = ir_label(r->builder);
        if (i + 1 < count)
            ir_branch(r->builder, IF_NE, tag, ir_int(r->builder, i), other);
        expand(r, reflect_fields(r, i));
        ir_mark(r->builder, other);
    }
}

static void reflect_visit(const Reflection *r, Fields fields)
{
    Builder *builder = r->builder;
    uint32_t subjects = reflect_subject_count(r->function, r->function->row->parameter_count - 1);
    uint32_t width = vm_layout(r->vm, r->subject)->width;
    Span others = ir_part(r->in, subjects * width, r->in.count - subjects * width - r->out.count);
    Span state = ir_part(r->in, r->in.count - r->out.count, r->out.count);
    for (uint32_t i = 0; i < fields.count; i++) {
        for (uint32_t j = 0; j < subjects && !fields.shape; j++)
            ir_inputs(builder, access_member(r->builder, ir_part(r->in, j * width, width), fields.types, i));
        Span loaded = {builder->body.values.count, 0};
        for (uint32_t j = 0; j < subjects && fields.shape; j++)
            loaded.count += access_span(builder, fields.types[i]).count;
        for (uint32_t j = 0; j < subjects && fields.shape; j++)
            access_field(builder, fields.shape, i,
                         ir_part(loaded, j * (loaded.count / subjects), loaded.count / subjects),
                         r->in.first + j);
        ir_inputs(builder, loaded);
        ir_inputs(builder, others);
        ir_inputs(builder, state);
        reflect_describe(r, fields, i);
        state = ir_span(builder, r->function->result);
        reflect_call(r, "field", fields.types[i], state);
    }
    reflect_return(r, state);
}

static void reflect_by_field(const Reflection *r)
{
    reflect_each_case(r, r->subject->kind == TYPE_NAMED ? access_tag(r->builder, r->subject, r->in.first) : 0,
                      reflect_visit);
}

static Span reflect_make_field(const Reflection *r, Fields fields, uint32_t position)
{
    Builder *builder = r->builder;
    const Type *type = fields.types[position], *option = type_make(r->vm->program, TYPE_OPTION, &type, 1);
    uint32_t fallback = fields.shape ? fields.members[position].fallback : NO_INDEX;
    Span made = access_span(builder, option), field = access_span(builder, type);
    IrLabel absent = ir_label(builder), done = ir_label(builder);
    if (!ir_ok(builder))
        return field;
    ir_inputs(builder, ir_part(r->in, 1, r->in.count - 1));
    reflect_describe(r, fields, position);
    ir_input(builder, ir_int(builder, fallback != NO_INDEX));
    reflect_call(r, "make", type, made);
    ir_move(builder, field, access_unwrap(builder, option, made, absent));
    ir_jump(builder, done);
    ir_mark(builder, absent);
    if (fallback == NO_INDEX)
        ir_finish(builder, IR_TRAP);
    else
        access_call(builder, vm_function(r->vm, r->subject->module, fallback, r->subject->arguments), field);
    ir_mark(builder, done);
    return field;
}

static void reflect_make(const Reflection *r, Fields fields)
{
    Span *spans = ARENA_ARRAY(&r->builder->arena, Span, fields.count);
    for (uint32_t i = 0; spans && i < fields.count; i++)
        spans[i] = reflect_make_field(r, fields, i);
    if (!spans || !ir_ok(r->builder))
        return;
    if (fields.shape)
        access_construct(r->builder, r->subject, (uint32_t)fields.shape->tag, r->out.first, spans);
    for (uint32_t i = 0; !fields.shape && i < fields.count; i++)
        ir_move(r->builder, access_member(r->builder, r->out, fields.types, i), spans[i]);
    reflect_return(r, r->out);
}

static void reflect_by_making(const Reflection *r)
{
    reflect_each_case(r, r->in.first, reflect_make);
}

static void reflect_declare(const Reflection *r, Fields fields)
{
    for (uint32_t i = 0; i < fields.count; i++) {
        ir_inputs(r->builder, ir_part(r->in, 1, r->in.count - 1));
        reflect_describe(r, fields, i);
        reflect_call(r, "declared", fields.types[i], r->out);
    }
    reflect_return(r, r->out);
}

static void reflect_by_declaration(const Reflection *r)
{
    reflect_each_case(r, r->in.first, reflect_declare);
}

/* (a `_by_value` function, the name of its `_by_kind`, an object) -> that one for the object's type. */
static void reflect_resolve(Vm *vm, Slot *slots)
{
    const Type *type = layout_shape_of(slots[2].object)->type.pointer;
    slots[0].object =
        vm_function_value(vm, reflect_find(vm, slots[0].pointer, native_str(slots[1].string), &type, 1));
}

static void reflect_by_value(const Reflection *r)
{
    Builder *builder = r->builder;
    Span callee = {ir_value(builder, CLASS_REFERENCE), 1};
    ir_input(builder, ir_pointer(builder, CLASS_POINTER, r->function));
    ir_inputs(builder, access_string(builder, reflect_name(r, "by_kind")));
    ir_input(builder, r->in.first);
    access_native(builder, reflect_resolve, NODE_QUIET, callee);
    ir_inputs(builder, r->in);
    ir_inputs(builder, callee);
    ir_add(builder, IR_CALL_VALUE, r->out)->flags = NODE_NO_INLINE;
    reflect_return(r, r->out);
}

bool reflect_build(Builder *builder, Function *function)
{
    static const struct {
        char ending[16];
        void (*expand)(const Reflection *r);
    } forms[] = {{"_by_kind", reflect_by_kind},
                 {"_by_field", reflect_by_field},
                 {"_by_value", reflect_by_value},
                 {"_by_making", reflect_by_making},
                 {"_by_declaration", reflect_by_declaration}};
    Str name = function->row->name;
    for (size_t i = 0; i < COUNT_OF(forms) && function->row->generics.count; i++) {
        Str ending = str_from(forms[i].ending);
        if (!str_ends_with(name, ending))
            continue;
        forms[i].expand(&(Reflection){builder,
                                      builder->vm,
                                      function,
                                      function->type_arguments[0],
                                      str_slice(name, 0, name.size - ending.size),
                                      {1, function->parameters->width},
                                      ir_span(builder, function->result)});
        ir_add(builder, IR_TRAP, (Span){0});
        return true;
    }
    return false;
}
