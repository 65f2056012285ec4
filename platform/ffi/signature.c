/* Reading a C function's signature, and describing it to libffi. */
#include "platform/ffi/signature.h"

#include <time.h>

static const struct {
    char name[10];
    uint8_t kind, size;
} c_signature_types[] = {
#define C_INTEGER(name, type) {#name, (type)-1 < 1 ? C_SIGNED : C_UNSIGNED, sizeof(type)},
#define C_FLOAT(name, type) {#name, C_REAL, sizeof(type)},
#include "loader/unit/c_types.def"
    {"void", C_VOID, 0},
    {"bool", C_BOOL, sizeof(bool)},
    {"string", C_STRING, sizeof(void *)},
    {"bytes", C_BYTES, sizeof(void *)},
    {"pointer", C_POINTER, sizeof(void *)},
};

static bool c_signature_take(Str *text, Str token)
{
    bool present = str_starts_with(*text, token);
    if (present)
        *text = str_slice(*text, token.size, text->size);
    return present;
}

/* type = ["*"] name ["?"] */
static bool c_signature_take_type(Str *text, CType *type)
{
    type->reference = c_signature_take(text, STR("*"));
    Str name = {text->bytes, 0};
    while (name.size < text->size && !strchr("(),?", text->bytes[name.size]))
        name.size++;
    c_signature_take(text, name);
    type->nullable = c_signature_take(text, STR("?"));
    for (size_t i = 0; i < COUNT_OF(c_signature_types); i++) {
        if (str_equal(name, str_from(c_signature_types[i].name))) {
            type->name = c_signature_types[i].name;
            type->kind = c_signature_types[i].kind;
            type->size = c_signature_types[i].size;
            return !type->nullable || type->kind >= C_STRING;
        }
    }
    return false;
}

static bool c_signature_is_record(const Type *type, Str name)
{
    return type->kind == TYPE_NAMED && str_equal(type->module->unit.name, STR(C_MODULE)) &&
           str_equal(type_declaration(type)->name, name);
}

static bool c_signature_matches(CSignature *signature, const CType *c, const Type *type)
{
    if (!type)
        return false;
    if (c->reference) {
        if (!c_signature_is_record(type, STR("Ref")) || c->kind == C_BYTES)
            return false;
        type = type->arguments[0];
    }
    if (c->nullable) {
        if (type->kind != TYPE_OPTION)
            return false;
        type = type->arguments[0];
    }
    if (c->kind == C_POINTER) {
        signature->pointer = type;
        return c_signature_is_record(type, STR("Pointer"));
    }
    static const uint8_t kinds[] = {
        [C_VOID] = TYPE_TUPLE, [C_BOOL] = TYPE_BOOL,     [C_SIGNED] = TYPE_INT, [C_UNSIGNED] = TYPE_INT,
        [C_REAL] = TYPE_FLOAT, [C_STRING] = TYPE_STRING, [C_BYTES] = TYPE_BYTES};
    return type->kind == kinds[c->kind] && type->count == 0;
}

static ffi_type *c_signature_ffi_type(const CType *type)
{
    if (type->reference || type->kind >= C_STRING)
        return &ffi_type_pointer;
    if (type->kind == C_VOID)
        return &ffi_type_void;
    if (type->kind == C_REAL)
        return type->size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    bool negative = type->kind == C_SIGNED;
    switch (type->size) {
    case 1:
        return negative ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2:
        return negative ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4:
        return negative ? &ffi_type_sint32 : &ffi_type_uint32;
    default:
        return negative ? &ffi_type_sint64 : &ffi_type_uint64;
    }
}

/* signature = type "(" [type {"," type}] ")" */
bool c_signature_prepare(CSignature *signature, Arena *arena, Program *program, Module *module,
                         const UnitFunction *function)
{
    Str text = function->c_signature;
    CType *result = &signature->result;
    signature->count = function->parameter_count;
    signature->parameters = ARENA_ARRAY(arena, CType, signature->count);
    /* libffi keeps this array. */
    ffi_type **types = ARENA_ARRAY(arena, ffi_type *, signature->count);
    if (!signature->parameters || !types || function->generics.count)
        return false;

    if (!c_signature_take_type(&text, result) || result->reference || result->kind == C_BYTES ||
        !c_signature_matches(signature, result, type_of_result(program, module, function->result)) ||
        !c_signature_take(&text, STR("(")))
        return false;
    for (uint32_t i = 0; i < signature->count; i++) {
        CType *type = &signature->parameters[i];
        if ((i > 0 && !c_signature_take(&text, STR(","))) || !c_signature_take_type(&text, type) ||
            type->kind == C_VOID ||
            !c_signature_matches(signature, type,
                                 type_of_unit(program, module, function->parameters[i].type)))
            return false;
        types[i] = c_signature_ffi_type(type);
    }
    return str_equal(text, STR(")")) && ffi_prep_cif(&signature->cif, FFI_DEFAULT_ABI, signature->count,
                                                     c_signature_ffi_type(result), types) == FFI_OK;
}
