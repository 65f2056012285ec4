/* Reads the signature of an `extern "library" fn`: the types that Lang sees, and those that C does. */
#include "compiler/check/declare.h"
#include "compiler/check/scope.h"
#include "compiler/check/ty.h"

static const struct {
    const char *name;
    TypeKind kind;
} c_numbers[] = {
#define C_INTEGER(name, type) {#name, TYPE_INT},
#define C_FLOAT(name, type) {#name, TYPE_FLOAT},
#include "loader/unit/c_types.def"
#undef C_INTEGER
#undef C_FLOAT
};

/* std.c, if the node is `c.something` for whatever name that module has here. */
static Library *declare_c_module(const Node *node)
{
    const Entity *module = node->kind == NODE_NAMED_TYPE && node->left ? node->left->name->entity : NULL;
    if (module)
        node->left->name->mentioned = true;
    return module && module->kind == ENTITY_MODULE && str_equal(module->library->name, STR("std.c"))
               ? module->library
               : NULL;
}

const Ty *declare_c_number(const Compiler *compiler, const Node *node)
{
    for (size_t i = 0; declare_c_module(node) && !node->items && i < COUNT_OF(c_numbers); i++)
        if (str_equal(node->name->text, str_from(c_numbers[i].name)))
            return compiler->simple[c_numbers[i].kind];
    return NULL;
}

static bool declare_c_is(const Entity *entity, Str name)
{
    return entity && entity_is_type(entity) && str_equal(entity->name, name) &&
           str_equal(entity->library->name, STR("std.c"));
}

/* `c.Ref`, if that is what the node names. */
static Entity *declare_c_ref(Compiler *compiler, const Node *node)
{
    if (node->kind != NODE_NAMED_TYPE || node_count(node->items) != 1)
        return NULL;
    Library *module = declare_c_module(node);
    Entity *entity = module ? library_find(compiler, module, node->name->text) : node->name->entity;
    node->name->mentioned |= entity && !node->left;
    return (module || !node->left) && declare_c_is(entity, STR("Ref")) ? entity : NULL;
}

/* Any type but an out-parameter. */
static const Ty *declare_c_value(Compiler *compiler, const Node *node, bool may_be_bytes, Text *signature)
{
    const Ty *number = declare_c_number(compiler, node);
    if (number) {
        text_add(signature, node->name->text);
        return number;
    }
    if (declare_c_module(node) && !node->items && node->name->text.bytes[0] >= 'a') {
        Suggestion suggestion = {.written = node->name->text};
        for (size_t i = 0; i < COUNT_OF(c_numbers); i++)
            suggest_offer(&suggestion, str_from(c_numbers[i].name));
        REPORT(compiler, node->offset, "unknown C type `%.*s`%s", STR_ARG(node->name->text),
               suggest_text(&suggestion, compiler->arena));
        return compiler->simple[TY_ERROR];
    }
    if (declare_c_ref(compiler, node) || (node->kind == NODE_OPTION_TYPE && declare_c_module(node->items) &&
                                          !str_equal(node->items->name->text, STR("Pointer")))) {
        REPORT(compiler, node->offset, "%s",
               node->kind == NODE_OPTION_TYPE ? "only a string, Bytes or c.Pointer can be optional in C"
                                              : "a `c.Ref` can only be a parameter of a C function");
        return compiler->simple[TY_ERROR];
    }
    const Ty *type = scope_type(compiler, node, false);
    const Ty *inner = type->kind == TYPE_OPTION ? type->arguments[0] : type;
    const char *word = type->kind == TYPE_BOOL                       ? "bool"
                       : inner->kind == TYPE_STRING                  ? "string"
                       : inner->kind == TYPE_BYTES && may_be_bytes   ? "bytes"
                       : declare_c_is(inner->entity, STR("Pointer")) ? "pointer"
                                                                     : NULL;
    if (word)
        text_format(signature, "%s%s", word, inner != type ? "?" : "");
    else if (type->kind == TYPE_INT || type->kind == TYPE_FLOAT)
        REPORT(compiler, node->offset, "say which C type this is, from `std.c`: %s",
               type->kind == TYPE_INT ? "`c.int`, `c.long`, `c.int64`, `c.size_t` or another"
                                      : "`c.double` or `c.float`");
    else if (inner->kind == TYPE_BYTES)
        REPORT(compiler, node->offset,
               "C cannot give back `Bytes`, whose size it does not know: use `c.Pointer`");
    else if (type->kind != TY_ERROR)
        REPORT(compiler, node->offset,
               "`%s` cannot pass to or from C: use a type of `std.c`, `bool`, `string` or `Bytes`",
               ty_text(compiler, type));
    return type;
}

const Ty *declare_c_type(Compiler *compiler, const Node *node, bool result, Text *signature)
{
    if (result && node && scope_is_never(compiler, node)) {
        text_add(signature, STR("void"));
        return compiler->simple[TY_NEVER];
    }
    if (result && (!node || (node->kind == NODE_TUPLE_TYPE && !node->items))) {
        text_add(signature, STR("void"));
        return compiler->simple[TYPE_TUPLE];
    }
    compiler->place = node->offset;
    Entity *ref = result ? NULL : declare_c_ref(compiler, node);
    if (!ref)
        return declare_c_value(compiler, node, !result, signature);
    text_byte(signature, '*');
    ty_push(compiler, declare_c_value(compiler, node->items, false, signature));
    return ty_pop(compiler, TYPE_NAMED, ref, 1);
}
