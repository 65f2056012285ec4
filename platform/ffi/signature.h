/* A C function's signature, such as `ulong(ulong,bytes,uint)`, with the sizes that its types have here. */
#ifndef PLATFORM_FFI_SIGNATURE_H
#define PLATFORM_FFI_SIGNATURE_H

#include <ffi.h>

#include "loader/link/type.h"

#define C_MODULE "std.c"

/* The integers come first, and from C_STRING on all are addresses. */
typedef enum {
    C_VOID,
    C_BOOL,
    C_SIGNED,
    C_UNSIGNED,
    C_REAL,
    C_STRUCT,
    C_STRING,
    C_BYTES,
    C_POINTER,
    C_REF,
    C_LENT, /* a function, as a callback for one call */
    C_KEPT  /* a c.Callback */
} CKind;

typedef struct CSignature CSignature;
typedef struct CType CType;

/* A value of each but C_VOID takes one slot in Lang. */
struct CType {
    const char *name; /* `ulong` */
    uint8_t kind;     /* CKind */
    bool nullable;    /* an option in Lang */
    bool promoted;    /* it follows a `...`, so C takes it as an int or a double */
    bool has_text;    /* it is or holds a string */
    uint32_t size, alignment;
    uint32_t offset;  /* of a field, in its struct; of any other, in the block of a call */
    const Type *type; /* in Lang, without the option */
    CType *parts;     /* a struct's fields, or what a c.Ref refers to */
    uint32_t count;
    CSignature *callback;
    ffi_type *ffi;
};

/* A call keeps C's values in a block, which starts with the address of each argument, as libffi wants. */
struct CSignature {
    Str text;
    CType result;
    CType *parameters;
    uint32_t count;
    size_t block_size;
    bool blocking, has_callback, has_ref;
    ffi_cif cif;
    const Type *as_tuple; /* of a callback: all its parameters in Lang */
};

enum { C_BLOCK_ALIGNMENT = 16 };

static inline size_t c_signature_align(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

/* Reads a FUNCTION_C's signature, checks that it says the same as the function's Lang types, and prepares
 * it for libffi. The module's imports must be bound. False if it is malformed, or an arena has failed, or a
 * record cannot be a struct, for which it appends a clause to `cause`. */
bool c_signature_prepare(CSignature *signature, Arena *arena, Program *program, Module *module,
                         const UnitFunction *function, Text *cause);

#endif
