/* The types of a linked program. Recursion here is bounded by LIMIT_TYPE_DEPTH. */
#include "loader/link/type.h"

#include "loader/unit/signature.h"

/* A type under construction. Small ones stay on the C stack, as most turn out to exist already. */
typedef struct {
    Type *type;
    union {
        Type type;
        char bytes[sizeof(Type) + 8 * sizeof(Type *)];
    } small;
} TypeDraft;

static size_t type_bytes(uint32_t count)
{
    return offsetof(Type, arguments) + count * sizeof(Type *);
}

static bool type_begin(Program *program, TypeDraft *draft, TypeKind kind, uint32_t count)
{
    if (count >= LIMIT_TYPE_SIZE)
        return false;
    draft->type = type_bytes(count) <= sizeof draft->small
                      ? &draft->small.type
                      : memory_new(&program->arena.allocator, type_bytes(count));
    if (!draft->type) {
        lock_take(&program->lock);
        program->arena.failed = true;
        lock_release(&program->lock);
        return false;
    }
    memset(draft->type, 0, type_bytes(count));
    draft->type->kind = (uint16_t)kind;
    draft->type->count = (uint16_t)count;
    return true;
}

static Str type_key(const Type *type)
{
    return (Str){(const char *)type + offsetof(Type, module),
                 type_bytes(type->count) - offsetof(Type, module)};
}

static const Type *type_intern(Program *program, Type *type)
{
    const Type *known = table_get(&program->types, type_key(type));
    if (known)
        return known;
    uint32_t depth = 0, size = 1;
    type->generic = type->kind == TYPE_PARAMETER;
    for (uint32_t i = 0; i < type->count; i++) {
        const Type *argument = type->arguments[i];
        if (!argument)
            return NULL;
        depth = argument->depth > depth ? argument->depth : depth;
        size += argument->size;
        type->generic |= argument->generic;
    }
    if (depth >= LIMIT_TYPE_DEPTH || size > LIMIT_TYPE_SIZE)
        return NULL;
    type->number = program->types.count;
    type->depth = (uint16_t)(depth + 1);
    type->size = (uint16_t)size;
    Type *copy = arena_copy(&program->arena, type, type_bytes(type->count));
    return copy && table_set(&program->types, &program->arena, type_key(copy), copy) ? copy : NULL;
}

static const Type *type_finish(Program *program, TypeDraft *draft)
{
    lock_take(&program->lock);
    const Type *type = type_intern(program, draft->type);
    lock_release(&program->lock);
    if (draft->type != &draft->small.type)
        memory_free(&program->arena.allocator, draft->type);
    return type;
}

static const Type *type_build(Program *program, TypeKind kind, Module *module, uint32_t index,
                              const Type *const *arguments, uint32_t count)
{
    TypeDraft draft;
    if (!type_begin(program, &draft, kind, count))
        return NULL;
    draft.type->module = module;
    draft.type->index = index;
    for (uint32_t i = 0; i < count; i++)
        draft.type->arguments[i] = arguments[i];
    return type_finish(program, &draft);
}

const Type *type_make(Program *program, TypeKind kind, const Type *const *arguments, uint32_t count)
{
    return type_build(program, kind, NULL, 0, arguments, count);
}

const Type *type_named(Program *program, Module *module, uint32_t declaration, const Type *const *arguments)
{
    uint32_t count = module->unit.declarations.items[declaration].generics.count;
    return type_build(program, TYPE_NAMED, module, declaration, arguments, count);
}

const Type *type_parameter(Program *program, uint32_t position)
{
    return type_build(program, TYPE_PARAMETER, NULL, position, NULL, 0);
}

static const Type *type_of_row(Program *program, Module *module, uint32_t type)
{
    if (!module->types)
        module->types = ARENA_ARRAY(&program->arena, const Type *, module->unit.types.count);
    if (!module->types)
        return NULL;
    if (module->types[type])
        return module->types[type];

    const UnitType *row = unit_type(&module->unit, type);
    const Binding *named = row->kind == TYPE_NAMED ? program_binding(program, module, row->index) : NULL;
    TypeDraft draft;
    if ((row->kind == TYPE_NAMED && !named) || !type_begin(program, &draft, (TypeKind)row->kind, row->count))
        return NULL;
    draft.type->module = named ? named->module : NULL;
    draft.type->index = named ? named->index : row->kind == TYPE_PARAMETER ? row->index : 0;
    for (uint32_t i = 0; i < row->count; i++)
        draft.type->arguments[i] = type_of_row(program, module, row->arguments[i]);
    return module->types[type] = type_finish(program, &draft);
}

const Type *type_of_unit(Program *program, Module *module, uint32_t type)
{
    lock_take(&program->lock);
    const Type *found = type_of_row(program, module, type);
    lock_release(&program->lock);
    return found;
}

const Type *type_of_result(Program *program, Module *module, uint32_t type)
{
    return unit_type(&module->unit, type)->kind == TYPE_NEVER ? type_make(program, TYPE_TUPLE, NULL, 0)
                                                              : type_of_unit(program, module, type);
}

const Type *type_substitute(Program *program, const Type *type, const Type *const *arguments)
{
    if (!type || !type->generic)
        return type;
    if (type->kind == TYPE_PARAMETER)
        return arguments[type->index];
    TypeDraft draft;
    if (!type_begin(program, &draft, (TypeKind)type->kind, type->count))
        return NULL;
    draft.type->module = type->module;
    draft.type->index = type->index;
    for (uint32_t i = 0; i < type->count; i++)
        draft.type->arguments[i] = type_substitute(program, type->arguments[i], arguments);
    return type_finish(program, &draft);
}

bool type_is_ordered(const Type *type, uint32_t ordered)
{
    switch ((TypeKind)type->kind) {
    case TYPE_BOOL:
    case TYPE_INT:
    case TYPE_FLOAT:
    case TYPE_STRING:
        return true;
    case TYPE_LIST:
    case TYPE_TUPLE:
        for (uint32_t i = 0; i < type->count; i++)
            if (!type_is_ordered(type->arguments[i], ordered))
                return false;
        return true;
    case TYPE_NAMED:
        return type_declaration(type)->compare != NO_INDEX;
    case TYPE_PARAMETER:
        return ordered >> type->index & 1;
    default:
        return false;
    }
}

static void type_write_all(const Type *type, uint32_t count, const char *brackets, bool qualified, Text *out)
{
    text_append(out, brackets, 1);
    for (uint32_t i = 0; i < count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        type_write(type->arguments[i], qualified, out);
    }
    text_append(out, brackets + 1, 1);
}

void type_write(const Type *type, bool qualified, Text *out)
{
    static const char simple[][8] = {"bool", "int", "float", "string", "Bytes"};
    switch ((TypeKind)type->kind) {
    case TYPE_LIST:
    case TYPE_TUPLE:
        type_write_all(type, type->count, type->kind == TYPE_LIST ? "[]" : "()", qualified, out);
        break;
    case TYPE_OPTION:
        if (type->arguments[0]->kind == TYPE_FUNCTION)
            type_write_all(type, 1, "()", qualified, out);
        else
            type_write(type->arguments[0], qualified, out);
        text_byte(out, '?');
        break;
    case TYPE_FUNCTION:
        text_add(out, STR("fn"));
        type_write_all(type, type->count - 1U, "()", qualified, out);
        text_add(out, STR(" -> "));
        type_write(type->arguments[type->count - 1], qualified, out);
        break;
    case TYPE_NAMED:
        if (qualified) {
            text_byte(out, '`');
            scope_write_name(&(Scope){0}, type->module->scope, type->module->unit.name, out);
            text_format(out, ".%.*s`", STR_ARG(type_declaration(type)->name));
        } else {
            text_add(out, type_declaration(type)->name);
        }
        if (type->count)
            type_write_all(type, type->count, "<>", qualified, out);
        break;
    case TYPE_PARAMETER:
        signature_unnamed_parameter(type->index, out);
        break;
    case TYPE_NEVER:
        text_add(out, STR("never"));
        break;
    default:
        text_add(out, str_from(simple[type->kind]));
    }
}
