/* A C function's signature, such as `ulong(ulong,bytes,uint)`, with the sizes that its types have here. */
#ifndef PLATFORM_FFI_SIGNATURE_H
#define PLATFORM_FFI_SIGNATURE_H

#include <ffi.h>

#include "loader/link/type.h"

#define C_MODULE "std.c"

/* The integers come first, and from C_STRING on all are addresses. */
typedef enum { C_VOID, C_BOOL, C_SIGNED, C_UNSIGNED, C_REAL, C_STRING, C_BYTES, C_POINTER } CKind;

typedef struct {
    const char *name; /* `ulong` */
    uint8_t kind;     /* CKind */
    uint8_t size;     /* in bytes */
    bool nullable;    /* an option in Lang */
    bool reference;   /* a c.Ref in Lang, and the address of such a value in C */
} CType;

typedef struct {
    CType result;
    CType *parameters;
    uint32_t count;
    const Type *pointer; /* c.Pointer, if the signature has one */
    ffi_cif cif;
} CSignature;

/* Reads a FUNCTION_C's signature, checks that it says the same as the function's Lang types, and prepares
 * it for libffi. The module's imports must be bound. False if it is malformed, or an arena has failed. */
bool c_signature_prepare(CSignature *signature, Arena *arena, Program *program, Module *module,
                         const UnitFunction *function);

#endif
