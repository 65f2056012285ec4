/* Builds, matches and spells types. LIMIT_TYPE_DEPTH bounds every recursion here. */
#include "compiler/check/ty.h"

#include "compiler/check/bound.h"
#include "compiler/check/library.h"

static const Ty *ty_intern(Compiler *compiler)
{
    const Ty *key = compiler->type_key;
    size_t start = offsetof(Ty, kind), size = offsetof(Ty, arguments) + key->count * sizeof(Ty *);
    Ty *type = table_get(&compiler->types, (Str){(const char *)key + start, size - start});
    if (!type) {
        type = arena_copy(compiler->arena, key, size);
        table_set(&compiler->types, compiler->arena, (Str){(const char *)type + start, size - start}, type);
    }
    return type;
}

static const Ty *ty_leaf(Compiler *compiler, uint16_t kind, uint32_t position)
{
    *compiler->type_key = (Ty){.size = 1,
                               .depth = 1,
                               .generic = kind == TYPE_PARAMETER,
                               .partial = kind == TY_HOLE,
                               .kind = kind,
                               .position = position};
    return ty_intern(compiler);
}

void ty_start(Compiler *compiler)
{
    static const uint8_t kinds[] = {TYPE_BOOL,  TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_BYTES,
                                    TYPE_TUPLE, TY_NEVER, TY_HOLE,    TY_ERROR};
    compiler->type_key = arena_new(compiler->arena, sizeof(Ty) + LIMIT_TYPE_SIZE * sizeof(Ty *));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        compiler->simple[kinds[i]] = ty_leaf(compiler, kinds[i], 0);
}

void ty_push(Compiler *compiler, const Ty *argument)
{
    VECTOR_PUSH(compiler->arena, compiler->type_stack, argument);
}

const Ty *ty_pop(Compiler *compiler, TypeKind kind, Entity *entity, uint32_t count)
{
    uint32_t first = compiler->type_stack.count -= count;
    Ty *key = compiler->type_key;
    *key = (Ty){.size = 1, .depth = 1, .kind = (uint16_t)kind, .count = (uint16_t)count, .entity = entity};
    for (uint32_t i = 0; i < count; i++) {
        const Ty *argument = compiler->type_stack.items[first + i];
        if (argument->kind == TY_ERROR)
            return argument;
        key->size += argument->size;
        if (argument->depth >= key->depth)
            key->depth = argument->depth + 1;
        if (key->depth > LIMIT_TYPE_DEPTH || key->size > LIMIT_TYPE_SIZE) {
            REPORT(compiler, compiler->place,
                   "this type is too large or nested too deeply: the limits are %d parts and %d levels",
                   LIMIT_TYPE_SIZE, LIMIT_TYPE_DEPTH);
            return compiler->simple[TY_ERROR];
        }
        key->generic |= argument->generic;
        key->partial |= argument->partial;
        key->arguments[i] = argument;
    }
    if (kind == TYPE_FUNCTION && count > LIMIT_PARAMETERS + 1) {
        REPORT(compiler, compiler->place, "too many parameters: the limit is %d", LIMIT_PARAMETERS);
        return compiler->simple[TY_ERROR];
    }
    return ty_intern(compiler);
}

const Ty *ty_wrap(Compiler *compiler, TypeKind kind, const Ty *item)
{
    ty_push(compiler, item);
    return ty_pop(compiler, kind, NULL, 1);
}

const Ty *ty_parameter(Compiler *compiler, uint32_t position)
{
    return ty_leaf(compiler, TYPE_PARAMETER, position);
}

const Ty *ty_of_declaration(Compiler *compiler, Entity *entity)
{
    for (uint32_t i = 0; i < entity->generics.count; i++)
        ty_push(compiler, ty_parameter(compiler, i));
    return ty_pop(compiler, TYPE_NAMED, entity, entity->generics.count);
}

const Ty *ty_substitute(Compiler *compiler, const Ty *type, const Ty *const *bindings)
{
    if (!type->generic)
        return type;
    if (type->kind == TYPE_PARAMETER)
        return bindings[type->position] ? bindings[type->position] : compiler->simple[TY_HOLE];
    for (uint32_t i = 0; i < type->count; i++)
        ty_push(compiler, ty_substitute(compiler, type->arguments[i], bindings));
    return ty_pop(compiler, type->kind, type->entity, type->count);
}

static bool ty_same_head(const Ty *a, const Ty *b)
{
    return a->kind == b->kind && a->entity == b->entity && a->count == b->count;
}

/* `type`, with its holes taken from `other`; or from `()` if that is NULL. */
static const Ty *ty_refine(Compiler *compiler, const Ty *type, const Ty *other)
{
    if (type->kind == TY_HOLE)
        return other ? other : compiler->simple[TYPE_TUPLE];
    if (!type->partial || (other && !ty_same_head(type, other)))
        return type;
    for (uint32_t i = 0; i < type->count; i++)
        ty_push(compiler, ty_refine(compiler, type->arguments[i], other ? other->arguments[i] : NULL));
    return ty_pop(compiler, type->kind, type->entity, type->count);
}

const Ty *ty_fill(Compiler *compiler, const Ty *type)
{
    return ty_refine(compiler, type, NULL);
}

void ty_bind(Compiler *compiler, const Ty *pattern, const Ty *type, const Ty **bindings)
{
    if (!pattern->generic || type->kind == TY_HOLE || type->kind == TY_NEVER)
        return;
    if (pattern->kind == TYPE_PARAMETER) {
        const Ty **binding = &bindings[pattern->position];
        *binding = *binding ? ty_refine(compiler, *binding, type) : type;
    } else if (type->kind == TY_ERROR || ty_same_head(pattern, type)) {
        for (uint32_t i = 0; i < pattern->count; i++)
            ty_bind(compiler, pattern->arguments[i], type->kind == TY_ERROR ? type : type->arguments[i],
                    bindings);
    }
}

bool ty_is_ordered(const Compiler *compiler, const Ty *type)
{
    switch (type->kind) {
    case TYPE_LIST:
    case TYPE_TUPLE:
        for (uint32_t i = 0; i < type->count; i++)
            if (!ty_is_ordered(compiler, type->arguments[i]))
                return false;
        return true;
    case TYPE_NAMED:
        return type->entity->shape->ordered;
    case TYPE_PARAMETER:
        return compiler->generics.ordered >> type->position & 1;
    default:
        return type->kind != TYPE_BYTES && type->kind != TYPE_OPTION && type->kind != TYPE_FUNCTION;
    }
}

void ty_check_bounds(Compiler *compiler, const Entity *entity, const Ty *const *arguments, uint32_t offset)
{
    for (uint32_t i = 0; i < entity->generics.count; i++)
        if ((entity->generics.ordered >> i & 1) && !ty_is_ordered(compiler, arguments[i]))
            REPORT(compiler, offset, "`%.*s` needs a type that is `Ord`, and `%s` is not%s",
                   STR_ARG(entity->name), ty_text(compiler, arguments[i]),
                   arguments[i]->kind == TYPE_PARAMETER ? ": give it the bound `: Ord`" : "");
    bound_check(compiler, entity, arguments, offset);
}

const Ty *ty_listed(Compiler *compiler, const Ty *type, const Entity *interface)
{
    if (type->kind != TYPE_NAMED)
        return NULL;
    const Nominal *shape = library_complete(compiler, type->entity);
    for (uint32_t i = 0; i < shape->interfaces.count; i++)
        if (shape->interfaces.items[i]->entity == interface)
            return shape->interfaces.items[i];
    return NULL;
}

bool ty_converts(Compiler *compiler, const Ty *type, const Ty *interface)
{
    if (type->kind == TYPE_PARAMETER)
        return bound_leading_to(compiler, type, interface) != NULL;
    const Ty *listed =
        ty_is(interface, ENTITY_INTERFACE) ? ty_listed(compiler, type, interface->entity) : NULL;
    return listed && ty_substitute(compiler, listed, type->arguments) == interface;
}

static void ty_write(const Compiler *compiler, const Ty *type, Text *out);

static void ty_write_list(const Compiler *compiler, const Ty *type, uint32_t count, const char *brackets,
                          Text *out)
{
    text_byte(out, (uint8_t)brackets[0]);
    for (uint32_t i = 0; i < count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        ty_write(compiler, type->arguments[i], out);
    }
    text_byte(out, (uint8_t)brackets[1]);
}

static void ty_write_module(const Compiler *compiler, const Library *library, Text *out)
{
    Str name = library->has_namesake ? library->name : compile_short_name(library->name);
    if (library != compiler->own && library != compiler->core)
        text_format(out, "%.*s.", STR_ARG(name));
}

static void ty_write(const Compiler *compiler, const Ty *type, Text *out)
{
    switch (type->kind) {
    case TYPE_LIST:
    case TYPE_TUPLE:
        ty_write_list(compiler, type, type->count, type->kind == TYPE_LIST ? "[]" : "()", out);
        break;
    case TYPE_OPTION:
        if (type->arguments[0]->kind == TYPE_FUNCTION)
            ty_write_list(compiler, type, 1, "()", out);
        else
            ty_write(compiler, type->arguments[0], out);
        text_byte(out, '?');
        break;
    case TYPE_FUNCTION:
        text_add(out, STR("fn"));
        ty_write_list(compiler, type, type->count - 1U, "()", out);
        if (!ty_is_unit(type->arguments[type->count - 1])) {
            text_add(out, STR(" -> "));
            ty_write(compiler, type->arguments[type->count - 1], out);
        }
        break;
    case TYPE_NAMED:
        ty_write_module(compiler, type->entity->library, out);
        text_add(out, type->entity->name);
        if (type->count)
            ty_write_list(compiler, type, type->count, "<>", out);
        break;
    case TYPE_PARAMETER:
        text_add(out, type->position < compiler->generics.count ? compiler->generics.names[type->position]
                                                                : STR("_"));
        break;
    case TY_NEVER:
        text_add(out, STR("never"));
        break;
    default:
        text_add(out, type->kind <= TYPE_BYTES ? compiler->builtins[type->kind]->name : STR("_"));
    }
}

const char *ty_text(Compiler *compiler, const Ty *type)
{
    Text text = {.allocator = compiler->arena->allocator};
    ty_write(compiler, type, &text);
    Str copy = str_copy(compiler->arena, text_str(&text));
    text_free(&text);
    return copy.bytes;
}
