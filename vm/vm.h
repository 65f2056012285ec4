/* The VM as the loader drives it: find a function, begin a call, and run it until it stops. */
#ifndef VM_VM_H
#define VM_VM_H

#include "loader/link/type.h"
#include "vm/native.h"

typedef struct Function Function;
/* One call from the host, with the tasks that it starts. Several may be open, and run in any order. */
typedef struct Call Call;

/* How an `extern fn` outside `std` runs: as `function<A, R>(token: int, arguments: A) -> R`, where A is
 * the tuple of its parameters and R its result. */
typedef struct {
    Module *module;
    uint32_t function;
    int64_t token;
} Forward;

/* Executable memory, which only the platform layer can supply. Sizes are multiples of `page_size`. */
typedef struct {
    size_t page_size;
    void *(*map)(size_t size); /* writable; NULL if refused */
    /* Makes pages executable and flushes the instruction cache, or makes them writable again. */
    bool (*protect)(void *pages, size_t size, bool executable);
    void (*unmap)(void *pages, size_t size);
    bool windows_abi; /* C functions take their arguments as on Windows */
    /* Unless NULL, hears what each new piece of code is, for a profiler outside the process. */
    void (*name)(const void *code, size_t size, Str module, Str function);
} CodeMemory;

typedef struct {
    void *context;
    /* Each is asked once, before a function first runs. Finding nothing stops it with VM_REFUSED. */
    NativeFunction *(*find_native)(void *context, Str name);
    bool (*find_extern)(void *context, Module *module, uint32_t function, Forward *forward);
    uint64_t seed;
} VmHost;

/* The program may gain modules later. It supplies the allocator, and must outlive the VM. */
Vm *vm_new(Program *program, const VmHost *host);
/* Also ends the calls that are open. */
void vm_free(Vm *vm);

/* The most bytes of live objects and stacks; 0 for no limit. */
void vm_set_max_heap(Vm *vm, uint64_t bytes);
/* The steps (calls and rounds of loops) left before VM_BUDGET_SPENT; VM_NO_BUDGET at first. */
#define VM_NO_BUDGET INT64_MAX
void vm_set_budget(Vm *vm, int64_t steps);
int64_t vm_budget(const Vm *vm);

/* Lets hot code be compiled. Does nothing on a CPU without a back end. `memory` is copied. Unless `metered`,
 * compiled code counts no steps, which suits a host that will never set a budget. */
void vm_enable_jit(Vm *vm, const CodeMemory *memory, bool metered);

/* When functions get better code. All but the first are for testing. */
typedef enum {
    VM_PACE_NORMAL, /* once they are hot */
    VM_PACE_EAGER,  /* at their first call */
    VM_PACE_HASTY,  /* after a few steps, also in the middle of loops; and the collector is always at work */
    VM_PACE_PLAIN,  /* never; and their first code is not even simplified */
} VmPace;
void vm_set_pace(Vm *vm, VmPace pace);

/* The next three return NULL when out of memory or past a limit; see vm_error. */
Function *vm_function(Vm *vm, Module *module, uint32_t function, const Type *const *type_arguments);
/* A function of only `count` parameters, those at `positions` of `target`. The others must have defaults. */
Function *vm_adapter(Vm *vm, Function *target, const uint32_t *positions, uint32_t count);
/* The function as a value, which never moves. It also serves as a fn((A, B, …)) of one tuple. */
Object *vm_function_value(Vm *vm, Function *function);
const Type *vm_function_type(const Function *function);
/* Copies the slots of a global. False before it is initialised, or when out of memory. */
bool vm_read_global(Vm *vm, Module *module, uint32_t global, Slot *value);
/* The type of a record or enum value, also one that an interface value holds. */
const Type *vm_type_of(const Object *object);

typedef enum {
    VM_DONE,          /* vm_slots has the result */
    VM_THREW,         /* vm_slots has the Error, and vm_trace where it was thrown */
    VM_SUSPENDED,     /* by a primitive; vm_slots awaits its result. It can run on. */
    VM_BUDGET_SPENT,  /* it can run on */
    VM_OUT_OF_MEMORY, /* the allocator failed, or the heap passed its limit; see vm_error */
    VM_REFUSED,       /* malformed code, a missing primitive or a limit; see vm_error */
} VmStop;

/* Copies the arguments, laid out as vm/native.h says. Objects made with its functions stay where they are
 * until the next vm_run. NULL when out of memory. */
Call *vm_begin(Vm *vm, Function *function, const Slot *arguments);
/* Not re-entrant: a primitive must not call it. */
VmStop vm_run(Vm *vm, Call *call);
/* For an errand of native_step_out: runs its call on, until native_step_back. The host cannot be returned to
 * meanwhile, so no budget pauses it. False if it has stopped for another reason, as by ending; vm_run returns
 * that once the errands have. */
bool vm_reenter(Vm *vm);
/* Whether that is in progress. */
bool vm_is_reentered(const Vm *vm);
/* The pointer is good until the next vm_run; the collector keeps the slots themselves up to date. */
Slot *vm_slots(Call *call);
/* Ends a call, finished or not. No `defer` runs. Tasks that it started stay until they end or vm_free. */
void vm_end(Vm *vm, Call *call);
/* Why the last VM_OUT_OF_MEMORY, VM_REFUSED or NULL came. */
const char *vm_error(const Vm *vm);
/* After one of those: whether it was memory that ran out. */
bool vm_out_of_memory(const Vm *vm);
/* Collects everything that is unreachable. False when out of memory. */
bool vm_collect(Vm *vm);

typedef struct {
    const Module *module;
    Str function;
    uint32_t line;
} VmFrame;

/* Fills `frames`, innermost first, with where the call threw, or else where it has stopped. Inlined
 * calls appear as any other. Returns how many it filled, and sets `*omitted` to the number of outer ones
 * that did not fit or were not recorded. */
size_t vm_trace(Vm *vm, Call *call, VmFrame *frames, size_t capacity, size_t *omitted);

/* Calls `released(host context, token)`, during a collection, once `object` is unreachable; not at vm_free.
 * A primitive may call this. `released` must not use the VM. False when out of memory. */
bool vm_watch(Vm *vm, Object *object, void (*released)(void *context, int64_t token), int64_t token);

#endif
