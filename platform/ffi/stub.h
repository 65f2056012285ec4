/* Stubs: the C functions that stand for Lang's, and the calls of C during which they may run. */
#ifndef PLATFORM_FFI_STUB_H
#define PLATFORM_FFI_STUB_H

#include "platform/ffi/state.h"

/* Keeps an object alive. The collector knows it for good, so it is used again. */
typedef struct CRoot {
    Slot slot;
    struct CRoot *next;
} CRoot;

/* What a VM keeps for one callback parameter. */
typedef struct {
    Object *answer; /* the instance of that function of c.src which calls a function of its type */
    struct CStub *spare;
} CSite;

/* What C calls. It is never freed, since nothing can tell when C has forgotten it. */
typedef struct CStub {
    ffi_closure closure; /* unused if it is sealed */
    void *code;
    ffi_cif cif;   /* a copy, which outlives the VM */
    CState *state; /* NULL once that has gone */
    CSignature *signature;
    CSite *site;
    CRoot *root; /* of its function; NULL while it has none */
    CFunction *taker;
    uint32_t position;   /* of the taker's parameter for which it was made */
    struct CStub *next;  /* of a frame, of a c.Callback, or among its site's spare ones */
    struct CStub *older; /* in CState.stubs */
} CStub;

/* One call of C, from `begin` to `end`. */
typedef struct CFrame {
    CState *state;
    CFunction *function;
    struct CFrame *outer; /* on the thread's stack; or the next spare one */
    uint32_t depth;
    bool in_c;
    bool silenced; /* its callbacks give zero and run nothing */
    bool ended;    /* Lang has left it while it was in C */
    CRoot *roots;
    CStub *lent;
    char *block;
    size_t capacity;
    int error;

    /* The callback that C waits for, if `stub` is set. */
    CStub *stub;
    void **arguments;
    char *result;
} CFrame;

/* NULL when out of memory, as is `object` then. */
CRoot *c_stub_root(Vm *vm, CState *state, void *object);
void c_stub_unroot(CState *state, CRoot *root);
/* Tells threads apart. */
void *c_stub_thread(void);
void c_stub_give_zero(const ffi_cif *cif, void *result);
/* A stub that calls `function`. */
CStub *c_stub_open(const CTransfer *transfer, const CType *type, Object *function);
void c_stub_close(CStub *stub);
/* A c.Callback has one address for each C type that it is passed as, so that C can tell it again. A copy of
 * the record has the stubs of the original, which may be closed or another VM's. */
void *c_stub_keep(const CTransfer *transfer, const CType *type, Slot *fields);

#endif
