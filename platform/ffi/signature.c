/* Reading a C function's signature, and describing it to libffi. docs/format.md has its grammar. */
#include "base/compact.h"

#include "platform/ffi/signature.h"

#include <time.h>

#include "loader/unit/c_text.h"
#include "loader/unit/limits.h"

static const struct {
    char name[10];
    uint8_t kind, size;
} c_signature_types[] = {
#define C_INTEGER(name, type) {#name, (type)-1 < 1 ? C_SIGNED : C_UNSIGNED, sizeof(type)},
#define C_FLOAT(name, type) {#name, C_REAL, sizeof(type)},
#include "loader/unit/c_types.def"
    {"void", C_VOID, 0},
    {"bool", C_BOOL, sizeof(bool)},
    {"struct", C_STRUCT, 0},
    {"string", C_STRING, sizeof(void *)},
    {"bytes", C_BYTES, sizeof(void *)},
    {"pointer", C_POINTER, sizeof(void *)},
    {"*", C_REF, sizeof(void *)},
    {"fn", C_LENT, sizeof(void *)},
    {"kept", C_KEPT, sizeof(void *)},
};

/* Sets of CKinds: what may stand where. */
enum {
    C_FIELDS = 1 << C_BOOL | 1 << C_SIGNED | 1 << C_UNSIGNED | 1 << C_REAL | 1 << C_STRUCT | 1 << C_STRING |
               1 << C_POINTER,
    C_GIVEN = C_FIELDS | 1 << C_REF,
    C_CALLBACKS = 1 << C_LENT | 1 << C_KEPT,
};

typedef struct {
    Arena *arena;
    Program *program;
    Str text; /* what is left */
    Text *cause;
    uint32_t fields; /* of the outermost struct, so far */
} CReader;

static bool c_signature_take(CReader *reader, Str token)
{
    bool present = str_starts_with(reader->text, token);
    if (present)
        reader->text = str_slice(reader->text, token.size, reader->text.size);
    return present;
}

static bool c_signature_is_record(const Type *type, Str name)
{
    return type->kind == TYPE_NAMED && str_equal(type->module->unit.name, STR(C_MODULE)) &&
           str_equal(type_declaration(type)->name, name);
}

static ffi_type *c_signature_scalar(const CType *type)
{
    if (type->kind >= C_STRING)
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

static bool c_signature_matches(const CType *c)
{
    const Type *type = c->type;
    switch (c->kind) {
    case C_STRUCT:
        return type->kind == TYPE_NAMED && type_declaration(type)->kind == DECLARATION_RECORD &&
               !type->count && !type->module->embedded;
    case C_POINTER:
        return c_signature_is_record(type, STR("Pointer"));
    case C_REF:
        return c_signature_is_record(type, STR("Ref"));
    case C_KEPT:
        return c_signature_is_record(type, STR("Callback")) && type->arguments[0]->kind == TYPE_FUNCTION;
    case C_LENT:
        return type->kind == TYPE_FUNCTION;
    default: {
        static const uint8_t kinds[] = {
            [C_VOID] = TYPE_TUPLE, [C_BOOL] = TYPE_BOOL,     [C_SIGNED] = TYPE_INT, [C_UNSIGNED] = TYPE_INT,
            [C_REAL] = TYPE_FLOAT, [C_STRING] = TYPE_STRING, [C_BYTES] = TYPE_BYTES};
        return type->kind == kinds[c->kind] && type->count == 0;
    }
    }
}

/* Starts a CType from its word, which must be of an `allowed` kind and agree with the Lang type. */
static bool c_signature_name(CType *c, Str word, const Type *type, unsigned allowed)
{
    for (size_t i = 0; type && i < COUNT_OF(c_signature_types); i++) {
        if (!str_equal(word, str_from(c_signature_types[i].name)))
            continue;
        *c = (CType){c_signature_types[i].name, c_signature_types[i].kind, type->kind == TYPE_OPTION,
                     .size = c_signature_types[i].size};
        c->type = c->nullable ? type->arguments[0] : type;
        c->has_text = c->kind == C_STRING;
        c->ffi = c_signature_scalar(c);
        c->alignment = c->ffi->alignment;
        return (allowed >> c->kind & 1) && (!c->nullable || c->kind >= C_STRING) && c_signature_matches(c);
    }
    return false;
}

/* ---- Structs ---- */

/* Only a number's word is stored. The others follow from the field's type. */
static Str c_signature_field_word(const Type *type, Str stored)
{
    const Type *inner = type->kind == TYPE_OPTION ? type->arguments[0] : type;
    return inner->kind == TYPE_BOOL                       ? STR("bool")
           : inner->kind == TYPE_STRING                   ? STR("string")
           : c_signature_is_record(inner, STR("Pointer")) ? STR("pointer")
           : inner->kind == TYPE_NAMED                    ? STR("struct")
                                                          : stored;
}

/* The layout is that of the record which is linked, whatever it was when the C function was compiled. */
static bool c_signature_lay_out(CReader *reader, CType *c, uint32_t depth)
{
    Module *home = c->type->module;
    const UnitDeclaration *record = type_declaration(c->type);
    c->count = record->cases[0].field_count;
    reader->fields = (depth ? reader->fields : 0) + c->count;
    if (!c->count || depth == LIMIT_STRUCT_DEPTH || reader->fields > LIMIT_STRUCT_FIELDS) {
        text_format(reader->cause, "%.*s.%.*s is empty, holds itself or is too large for a C struct",
                    STR_ARG(home->unit.name), STR_ARG(record->name));
        return false;
    }
    c->parts = ARENA_ARRAY(reader->arena, CType, c->count);
    c->ffi = ARENA_NEW(reader->arena, ffi_type);
    ffi_type **elements = ARENA_ARRAY(reader->arena, ffi_type *, c->count + 1);
    if (!c->parts || !c->ffi || !elements)
        return false;
    *c->ffi = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = elements};
    c->alignment = 1;

    Str words = c_text_fields(&home->unit, c->type->index);
    for (uint32_t i = 0; i < c->count; i++) {
        const Member *member = &record->cases[0].fields[i];
        const Type *type = type_of_unit(reader->program, home, member->type);
        CType *field = &c->parts[i];
        if (!type)
            return false;
        if (!c_signature_name(field, c_signature_field_word(type, c_text_next_field(&words)), type,
                              C_FIELDS)) {
            text_format(reader->cause,
                        "the field `%.*s` of %.*s.%.*s has no C type: give it one, and recompile %.*s",
                        STR_ARG(member->name), STR_ARG(home->unit.name), STR_ARG(record->name),
                        STR_ARG(home->unit.name));
            return false;
        }
        if (field->kind == C_STRUCT && !c_signature_lay_out(reader, field, depth + 1))
            return false;
        elements[i] = field->ffi;
        field->offset = (uint32_t)c_signature_align(c->size, field->alignment);
        c->size = field->offset + field->size;
        c->alignment = field->alignment > c->alignment ? field->alignment : c->alignment;
        c->has_text |= field->has_text;
    }
    c->size = (uint32_t)c_signature_align(c->size, c->alignment);
    return true;
}

/* ---- Signatures ---- */

static bool c_signature_read(CReader *reader, CSignature *signature, const Type *function, bool callback);

/* type = ["?"] "*" type | (name | ("fn" | "kept") "(" signature ")") ["?"] */
static bool c_signature_read_type(CReader *reader, CType *c, const Type *type, unsigned allowed)
{
    bool nullable = c_signature_take(reader, STR("?*"));
    if (nullable || c_signature_take(reader, STR("*"))) {
        return c_signature_name(c, STR("*"), type, allowed) && c->nullable == nullable &&
               (c->parts = ARENA_NEW(reader->arena, CType)) &&
               c_signature_read_type(reader, c->parts, c->type->arguments[0], C_FIELDS);
    }
    Str word = {reader->text.bytes, 0};
    while (word.size < reader->text.size && !strchr("(),?", word.bytes[word.size]))
        word.size++;
    c_signature_take(reader, word);
    if (!c_signature_name(c, word, type, allowed) ||
        (c->kind == C_STRUCT && !c_signature_lay_out(reader, c, 0)))
        return false;
    if (c->kind >= C_LENT &&
        !(c_signature_take(reader, STR("(")) && (c->callback = ARENA_NEW(reader->arena, CSignature)) &&
          c_signature_read(reader, c->callback, c->kind == C_KEPT ? c->type->arguments[0] : c->type, true) &&
          c_signature_take(reader, STR(")"))))
        return false;
    return c_signature_take(reader, STR("?")) == c->nullable;
}

/* libffi may read or write whole registers, so each value has room for that. */
static void c_signature_place(CSignature *signature, CType *c)
{
    c->offset = (uint32_t)signature->block_size;
    signature->block_size += c_signature_align(c->size ? c->size : 1, C_BLOCK_ALIGNMENT);
}

static void c_signature_promote(CType *c)
{
    c->promoted = c->kind == C_REAL ? c->size < sizeof(double) : c->kind < C_REAL && c->size < sizeof(int);
    if (c->promoted)
        c->ffi = c->kind == C_REAL ? &ffi_type_double : &ffi_type_sint;
}

/* signature = type "(" [type {"," (type | "...")}] ")" */
static bool c_signature_read(CReader *reader, CSignature *signature, const Type *function, bool callback)
{
    uint32_t count = signature->count = function->count - 1U, fixed = 0;
    signature->text = reader->text;
    signature->parameters = ARENA_ARRAY(reader->arena, CType, count);
    signature->block_size = c_signature_align(count * sizeof(void *), C_BLOCK_ALIGNMENT);
    /* libffi keeps this array. */
    ffi_type **types = ARENA_ARRAY(reader->arena, ffi_type *, count);
    if (!signature->parameters || !types ||
        !c_signature_read_type(reader, &signature->result, function->arguments[count],
                               1 << C_VOID | (callback ? C_FIELDS : C_GIVEN)) ||
        !c_signature_take(reader, STR("(")))
        return false;
    if (callback &&
        !(signature->as_tuple = type_make(reader->program, TYPE_TUPLE, function->arguments, count)))
        return false;
    if (callback && signature->result.has_text) {
        text_add(reader->cause, STR("a callback cannot give C a string"));
        return false;
    }
    c_signature_place(signature, &signature->result);

    unsigned allowed = C_GIVEN | (callback ? 0 : 1 << C_BYTES | (signature->blocking ? 0 : C_CALLBACKS));
    for (uint32_t i = 0; i < count; i++) {
        CType *c = &signature->parameters[i];
        if ((i > 0 && !c_signature_take(reader, STR(","))) ||
            !c_signature_read_type(reader, c, function->arguments[i], allowed))
            return false;
        if (fixed)
            c_signature_promote(c);
        else if (!callback && c_signature_take(reader, STR(",...")))
            fixed = i + 1;
        types[i] = c->ffi;
        c_signature_place(signature, c);
        if (c->kind == C_REF)
            c_signature_place(signature, c->parts);
        signature->has_ref |= c->kind == C_REF;
        signature->has_callback |= c->kind >= C_LENT;
    }
    if (!c_signature_take(reader, STR(")")))
        return false;
    signature->text.size -= reader->text.size;
    /* Apple's ARM64 passes all variable arguments on the stack, so the two are not the same. */
    ffi_type *result = signature->result.ffi;
    return (fixed ? ffi_prep_cif_var(&signature->cif, FFI_DEFAULT_ABI, fixed, count, result, types)
                  : ffi_prep_cif(&signature->cif, FFI_DEFAULT_ABI, count, result, types)) == FFI_OK;
}

/* whole = [symbol "="] ["blocking "] signature */
bool c_signature_prepare(CSignature *signature, Arena *arena, Program *program, Module *module,
                         const UnitFunction *function, Text *cause)
{
    if (function->generics.count)
        return false;
    const Type *types[LIMIT_PARAMETERS + 1];
    uint32_t count = function->parameter_count;
    for (uint32_t i = 0; i < count; i++)
        types[i] = type_of_unit(program, module, function->parameters[i].type);
    types[count] = type_of_result(program, module, function->result);
    const Type *type = type_make(program, TYPE_FUNCTION, types, count + 1);

    CReader reader = {arena, program, function->c_signature, cause, 0};
    Str symbol = c_text_symbol(function);
    if (symbol.bytes == reader.text.bytes)
        reader.text = str_slice(reader.text, symbol.size + 1, reader.text.size);
    signature->blocking = c_signature_take(&reader, STR("blocking "));
    return type && c_signature_read(&reader, signature, type, false) && reader.text.size == 0;
}
