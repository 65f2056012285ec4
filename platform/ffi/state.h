/* What linking C functions (functions.c) leaves for calling them (call.c). */
#ifndef PLATFORM_FFI_STATE_H
#define PLATFORM_FFI_STATE_H

#include "platform/ffi/library.h"
#include "platform/ffi/signature.h"

typedef struct {
    const UnitFunction *declaration;
    CSignature signature;
    CAddress *address; /* NULL if it is optional and missing */
    Str absence;       /* then, why */
} CFunction;

typedef struct CState {
    Arena arena;
    CLibraries libraries;
    VECTOR(CFunction *) functions; /* by token */
    Table tokens;                  /* by the address of a function's declaration */
    Module *module;                /* std.c */
    Text failure;                  /* why the last call of a function that is present failed */
    int last_errno;
} CState;

#endif
