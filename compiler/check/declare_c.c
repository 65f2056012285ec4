/* Reads the signature of an `extern "library" fn`: the types that Lang sees, and those that C does. */
#include "compiler/check/declare.h"
#include "compiler/check/scope.h"
#include "compiler/check/ty.h"
#include "loader/unit/c_text.h"
#include "loader/unit/limits.h"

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

/* `c.Ref` or `c.Callback`, if the node names the one called `name`. */
static Entity *declare_c_generic(Compiler *compiler, const Node *node, Str name)
{
    if (node->kind != NODE_NAMED_TYPE || node_count(node->items) != 1)
        return NULL;
    Library *module = declare_c_module(node);
    Entity *entity = module ? library_find(compiler, module, node->name->text) : node->name->entity;
    node->name->mentioned |= entity && !node->left;
    return (module || !node->left) && declare_c_is(entity, name) ? entity : NULL;
}

/* ---- Records ---- */

void declare_c_fields(Compiler *compiler)
{
    Text all = {.allocator = compiler->arena->allocator}, words = all;
    for (uint32_t i = 0; i < compiler->declarations.count; i++) {
        const Entity *record = compiler->declarations.items[i];
        text_clear(&words);
        for (uint32_t j = 0; record->kind == ENTITY_RECORD && j < record->slot_count; j++) {
            const Node *type = record->slots[j].item->type;
            if (declare_c_number(compiler, type))
                text_add(&words, type->name->text);
            text_byte(&words, ',');
        }
        if (words.size > record->slot_count)
            c_text_write_fields(&all, record->index, text_str(&words));
    }
    compiler->unit.c_fields = str_copy(compiler->arena, text_str(&all));
    text_free(&all);
    text_free(&words);
}

/* Where a type stands, which decides what it may be. */
typedef enum { AS_PARAMETER, AS_RESULT, AS_CALLBACK_PARAMETER, AS_CALLBACK_RESULT, AS_REFERRED } CPosition;

/* The check of one record as a struct. The linker makes it again, on the record as it is by then. */
typedef struct {
    Compiler *compiler;
    uint32_t offset;
    CPosition position;
    uint32_t fields; /* so far, nested ones included */
} CStructCheck;

/* The word for a type that C holds in the same way wherever it stands; NULL for any other. */
static const char *declare_c_word(const Ty *type)
{
    const Ty *inner = type->kind == TYPE_OPTION ? type->arguments[0] : type;
    return type->kind == TYPE_BOOL                       ? "bool"
           : inner->kind == TYPE_STRING                  ? "string"
           : declare_c_is(inner->entity, STR("Pointer")) ? "pointer"
                                                         : NULL;
}

static bool declare_c_is_struct(const Ty *type)
{
    return ty_is(type, ENTITY_RECORD) && !type->count && !type->entity->standard;
}

static bool declare_c_struct(CStructCheck *check, const Ty *type, uint32_t depth);

/* Why a field cannot be in a struct; NULL if it can, and empty if that has been reported. */
static const char *declare_c_field(CStructCheck *check, const Ty *type, Str word, uint32_t depth)
{
    const char *plain = declare_c_word(type);
    if (type->kind == TYPE_INT || type->kind == TYPE_FLOAT)
        return word.size ? NULL : "needs a C type from `std.c`, such as `c.int` or `c.double`";
    if (plain && check->position == AS_CALLBACK_RESULT && strcmp(plain, "string") == 0)
        return "is a string, which a callback cannot give to C: use `c.Pointer`";
    if (plain || type->kind == TY_ERROR)
        return NULL;
    if (declare_c_is_struct(type))
        return declare_c_struct(check, type, depth + 1) ? NULL : "";
    return "is not a number, `bool`, `string`, `c.Pointer` or such a record";
}

static bool declare_c_struct(CStructCheck *check, const Ty *type, uint32_t depth)
{
    Compiler *compiler = check->compiler;
    const Nominal *shape = library_complete(compiler, type->entity);
    const Library *home = type->entity->library;
    Str words = c_text_fields(home->unit ? home->unit : &compiler->unit, type->entity->index);
    uint32_t before = check->fields;
    for (uint32_t i = 0; i < shape->members.count; i++) {
        const Entity *field = shape->members.items[i];
        if (field->kind != ENTITY_FIELD)
            continue;
        Str word = c_text_next_field(&words);
        if (depth == LIMIT_STRUCT_DEPTH || ++check->fields > LIMIT_STRUCT_FIELDS) {
            REPORT(
                compiler, check->offset,
                "`%s` cannot be a C struct: it holds itself, or passes the limit of %d levels or %d fields",
                ty_text(compiler, type), LIMIT_STRUCT_DEPTH, LIMIT_STRUCT_FIELDS);
            return false;
        }
        /* Only the linker sees the type of another module's private field. */
        const char *fault = field->type ? declare_c_field(check, field->type, word, depth) : NULL;
        if (fault && *fault)
            REPORT(compiler, check->offset, "`%s` cannot be a C struct: its field `%.*s` %s",
                   ty_text(compiler, type), STR_ARG(field->name), fault);
        if (fault)
            return false;
    }
    if (check->fields == before)
        REPORT(compiler, check->offset, "`%s` cannot be a C struct: it has no fields",
               ty_text(compiler, type));
    return check->fields > before;
}

/* ---- Signatures ---- */

static const Ty *declare_c_any(Compiler *compiler, const Node *node, CPosition position, Text *signature);

static const Ty *declare_c_refuse(Compiler *compiler, const Node *node, const char *message)
{
    REPORT(compiler, node->offset, "%s", message);
    return compiler->simple[TY_ERROR];
}

/* A type that is not written with another C type inside. */
static const Ty *declare_c_value(Compiler *compiler, const Node *node, CPosition position, Text *signature)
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
    const Ty *type = scope_type(compiler, node, false);
    const char *word = type->kind == TYPE_BYTES && position == AS_PARAMETER ? "bytes" : declare_c_word(type);
    if (type->kind == TYPE_STRING && position == AS_CALLBACK_RESULT)
        return declare_c_refuse(
            compiler, node, "a callback cannot give C a `string`, which nothing would keep: use `c.Pointer`");
    if (word) {
        text_add(signature, str_from(word));
        return type;
    }
    if (declare_c_is_struct(type)) {
        text_add(signature, STR("struct"));
        CStructCheck check = {compiler, node->offset, position, 0};
        return declare_c_struct(&check, type, 0) ? type : compiler->simple[TY_ERROR];
    }
    if (type->kind == TYPE_INT || type->kind == TYPE_FLOAT)
        REPORT(compiler, node->offset, "say which C type this is, from `std.c`: %s",
               type->kind == TYPE_INT ? "`c.int`, `c.long`, `c.int64`, `c.size_t` or another"
                                      : "`c.double` or `c.float`");
    else if (type->kind == TYPE_BYTES)
        REPORT(compiler, node->offset,
               "C cannot give back `Bytes`, whose size it does not know: use `c.Pointer`");
    else if (type->kind != TY_ERROR)
        REPORT(compiler, node->offset,
               "`%s` cannot pass to or from C: use a type of `std.c`, `bool`, `string`, `Bytes` or a record",
               ty_text(compiler, type));
    return compiler->simple[TY_ERROR];
}

/* `word` says whether C is lent the function, or keeps it. */
static const Ty *declare_c_callback(Compiler *compiler, const Node *node, const char *word, Text *signature)
{
    if (node->kind != NODE_FUNCTION_TYPE)
        return declare_c_refuse(compiler, node, "a `c.Callback` holds a function: `c.Callback<fn(c.int)>`");
    Text parameters = {.allocator = signature->allocator};
    const Node *item = node->items;
    for (; item->next; item = item->next) {
        if (item != node->items)
            text_byte(&parameters, ',');
        ty_push(compiler, declare_c_any(compiler, item, AS_CALLBACK_PARAMETER, &parameters));
    }
    text_format(signature, "%s(", word);
    ty_push(compiler, declare_c_any(compiler, item, AS_CALLBACK_RESULT, signature));
    text_format(signature, "(%.*s))", STR_ARG(text_str(&parameters)));
    text_free(&parameters);
    return ty_pop(compiler, TYPE_FUNCTION, NULL, node_count(node->items));
}

static const Ty *declare_c_option(Compiler *compiler, const Node *node, CPosition position, Text *signature)
{
    const Ty *inner = declare_c_any(compiler, node->items, position, signature);
    text_byte(signature, '?');
    if (inner->kind == TY_ERROR || inner->kind == TYPE_STRING || inner->kind == TYPE_BYTES ||
        inner->kind == TYPE_FUNCTION || (inner->kind == TYPE_NAMED && inner->entity->standard))
        return ty_wrap(compiler, TYPE_OPTION, inner);
    return declare_c_refuse(compiler, node,
                            "only a string, Bytes, c.Pointer, c.Ref or callback can be optional in C");
}

static const Ty *declare_c_any(Compiler *compiler, const Node *node, CPosition position, Text *signature)
{
    compiler->place = node->offset;
    if ((position == AS_RESULT || position == AS_CALLBACK_RESULT) && node->kind == NODE_TUPLE_TYPE &&
        !node->items) {
        text_add(signature, STR("void"));
        return compiler->simple[TYPE_TUPLE];
    }
    if (node->kind == NODE_OPTION_TYPE) {
        /* `*string?` has always meant a c.Ref<string?>. */
        if (declare_c_generic(compiler, node->items, STR("Ref"))) {
            text_byte(signature, '?');
            return ty_wrap(compiler, TYPE_OPTION, declare_c_any(compiler, node->items, position, signature));
        }
        return declare_c_option(compiler, node, position, signature);
    }
    Entity *ref = declare_c_generic(compiler, node, STR("Ref"));
    Entity *kept = declare_c_generic(compiler, node, STR("Callback"));
    if (ref && (position == AS_REFERRED || position == AS_CALLBACK_RESULT))
        return declare_c_refuse(compiler, node,
                                "nothing would keep the value of this `c.Ref` for C: use `c.Pointer`");
    if ((kept || node->kind == NODE_FUNCTION_TYPE) && position != AS_PARAMETER)
        return declare_c_refuse(compiler, node, "a callback can only be a parameter of a C function");
    if (node->kind == NODE_FUNCTION_TYPE)
        return declare_c_callback(compiler, node, "fn", signature);
    if (!ref && !kept)
        return declare_c_value(compiler, node, position, signature);
    if (ref)
        text_byte(signature, '*');
    ty_push(compiler, ref ? declare_c_any(compiler, node->items, AS_REFERRED, signature)
                          : declare_c_callback(compiler, node->items, "kept", signature));
    return ty_pop(compiler, TYPE_NAMED, ref ? ref : kept, 1);
}

const Ty *declare_c_result(Compiler *compiler, const Item *function, Text *signature)
{
    if (function->symbol)
        text_format(signature, "%.*s=", STR_ARG(function->symbol->text));
    if (function->flags & ITEM_BLOCKING)
        text_add(signature, STR("blocking "));
    const Node *node = function->type;
    const Ty *type = compiler->simple[node ? TY_NEVER : TYPE_TUPLE];
    if (!node || scope_is_never(compiler, node))
        text_add(signature, STR("void"));
    else
        type = declare_c_any(compiler, node, AS_RESULT, signature);
    text_byte(signature, '(');
    return type;
}

const Ty *declare_c_parameter(Compiler *compiler, const Item *function, const Item *parameter,
                              Text *signature)
{
    const Ty *type = declare_c_any(compiler, parameter->type, AS_PARAMETER, signature);
    const Ty *inner = type->kind == TYPE_OPTION ? type->arguments[0] : type;
    if ((function->flags & ITEM_BLOCKING) &&
        (inner->kind == TYPE_FUNCTION || declare_c_is(inner->entity, STR("Callback"))))
        REPORT(compiler, parameter->type->offset,
               "a `blocking` function runs on another thread, so it cannot take a callback");
    if (parameter->flags & ITEM_LAST_FIXED)
        text_add(signature, STR(",..."));
    if (parameter->next)
        text_byte(signature, ',');
    return type;
}
