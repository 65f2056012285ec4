/* What the files of this folder share: a VM's C functions, and the steps of a call.
 *
 * A call goes one of three ways. Most are made inside a primitive (call.c). One that may call back is made
 * outside the VM's run loop (callback.c). A `blocking` one is a job (blocking.c). */
#ifndef PLATFORM_FFI_STATE_H
#define PLATFORM_FFI_STATE_H

#include <stdatomic.h>

#include "platform/ffi/library.h"
#include "platform/ffi/signature.h"
#include "vm/vm.h"

/* What linking leaves, which any number of VMs may use. Its memory is the C library's, since a blocking call
 * may outlast them and their allocator. */
typedef struct CLinked {
    Arena arena;
    CLibraries libraries;
    Table functions;            /* by the address of the declaration */
    Module *module;             /* std.c */
    uint32_t answer;            /* its function of that name */
    atomic_uint blocking_calls; /* that may still use a library or a signature */
} CLinked;

/* Its address is its token. */
typedef struct {
    CLinked *linked;
    const UnitFunction *declaration;
    CSignature signature;
    CAddress *address;  /* NULL if it is optional and missing */
    Str absence;        /* then, why */
    bool silent;        /* it prints nothing, and does not wait */
    atomic_uint drains; /* how many more of its calls write out what `print` has buffered; see order.c */
} CFunction;

/* What one VM keeps. */
typedef struct CState {
    Vm *vm;
    Text failure; /* why the last call of a function that is present failed */
    int last_errno;

    /* The rest is callback.c's and stub.c's. */
    Arena arena;
    Table sites; /* by the address of a callback's signature */
    struct CFrame *innermost, *spare_frames;
    struct CRoot *spare_roots;
    struct CStub *stubs;
    size_t live_stubs;
    /* These two are all that another thread touches. */
    _Atomic(void *) listener;      /* the thread that may call back now, or NULL */
    _Atomic(struct CStub *) stray; /* a callback that could not be run, until that is thrown */
} CState;

/* Made on first use. NULL when out of memory, which the VM has then been told. */
CState *c_functions_of(Vm *vm);

/* ---- value.c: converting values. Each function that fails has set CState.failure, or run out of memory.
 * ---- */

typedef struct CTransfer CTransfer;
struct CTransfer {
    Vm *vm;
    CState *state;
    CFunction *function;
    /* The address for a string, Bytes or callback; NULL on failure. Without it, the first two are given where
     * they lie. */
    void *(*lend)(CTransfer *transfer, const CType *type, Slot value);
    void *lender;
    /* For messages. */
    uint32_t position; /* of the parameter, or past them for the result */
    const char *part;  /* "the result of ", if the parameter is a callback */
    const Str *field;
};

/* Starts CState.failure with what is being converted. */
Text *c_value_blame(const CTransfer *transfer);
/* `place` need not be aligned. Not for a C_REF. */
bool c_value_to_c(CTransfer *transfer, const CType *type, Slot value, char *place);
/* On failure `*value` is left as it was. */
bool c_value_from_c(CTransfer *transfer, const CType *type, const char *place, Slot *value);
/* Makes an integer fill the whole register in which libffi holds one that is a result. */
void c_value_widen(const CType *type, char *place);

/* Fills a block with the arguments of the function. */
bool c_value_pass(CTransfer *transfer, const Slot *arguments, char *block);
/* Reads the block once C has returned: replaces the value of each c.Ref, and converts the result. */
bool c_value_collect(CTransfer *transfer, const Slot *arguments, char *block, Slot *result);

/* ---- call.c ---- */

/* Calls the function with a block that has been filled, and gives `errno`. Any thread may use it. */
int c_call_enter(CFunction *function, char *block);
/* Leaves the `(bool, R)` of a primitive that ends a call. */
void c_call_conclude(CTransfer *transfer, Slot *slots, char *block);

/* ---- order.c: keeping `print` in order with what C prints ---- */

void c_order_classify(CFunction *function, Str symbol);
/* Around each stretch of C code on the VM's thread. */
void c_order_before(Vm *vm, CFunction *function);
void c_order_after(Vm *vm, const CFunction *function);
/* Writes what C has buffered. Any thread may use it. */
void c_order_flush(const CLibraries *libraries);

/* ---- stub.c ---- */

/* True if C has called a callback that could not be run; CState.failure then says so. */
bool c_stub_strayed(CState *state);
/* Makes every callback do nothing, so that C may still call it when the state has gone. */
void c_stub_retire_all(CState *state);

#endif
