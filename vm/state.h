/* The state of a VM, which the files of this folder share and nothing outside it sees. */
#ifndef VM_STATE_H
#define VM_STATE_H

#include <stdatomic.h>

#include "base/assert.h"
#include "vm/fiber.h"
#include "vm/function.h"
#include "vm/heap/heap.h"
#include "vm/methods.h"
#include "vm/trace.h"

#ifdef LANG_STRESS
#define STRESS true
#else
#define STRESS false
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Why interpreted or compiled code has handed control to vm/run.c. It leaves its frame in Vm.frame. */
typedef enum {
    /* With no key. */
    EXIT_ENTER,          /* a call of the function in operand 0, whose arguments are in the frame */
    EXIT_COMPILED_CALL,  /* the same from compiled code, of a function that is not compiled */
    EXIT_TO_COMPILED,    /* an interpreted function has returned to a compiled one */
    EXIT_TO_INTERPRETED, /* and the other way */
    EXIT_FINISHED,       /* the fiber's first function has returned */
    EXIT_ALARM,          /* compiled code has run out of patience, and can never go on */
    /* From here on, with the key of a safepoint. */
    EXIT_POLL,      /* the fuel has run out */
    EXIT_COLLECT,   /* allocating as many slots as operand 0 says would pass Heap.limit */
    EXIT_ATTENTION, /* a primitive has set Vm.attention */
    EXIT_THROW,     /* operand 0, and the trace that it has so far or NULL */
    EXIT_OVERFLOW,
    EXIT_DIVIDE_BY_ZERO,
    EXIT_INDEX, /* the index and the length */
    EXIT_TRAP,
    EXIT_FIRST_KEYED = EXIT_POLL
} Exit;

/* A return address with no function behind it: the end of a call instruction, then one that exits. */
typedef struct {
    Cell cells[2];
    Safepoint safepoint;
} Trampoline;

struct Call {
    Call *next;
    Fiber *first, *current;
    Function *function;
    Safepoint result; /* of its first fiber, once it is over */
    bool over;
    VmStop outcome;
    uint32_t slots; /* where vm_slots are in the current fiber's top frame */
    Trace *trace;
};

/* What a VM keeps for a module. */
typedef struct {
    Slot **globals; /* for each, made on first use: whether it is initialised, then its value */
    String **strings;
    bool *verified;
} ModuleState;

struct Vm {
    /* What running code touches comes first, within reach of short offsets. */
    Slot *stack_limit;
    int64_t fuel; /* steps until the next EXIT_POLL or EXIT_ENTER; it is taken from the budget in slices */
    bool attention;
    atomic_uintptr_t alarm; /* 0, or all ones after vm_alarm */
    Slot *frame;
    const void *exit_key;
    Slot operands[2];
    Slot thrown[2]; /* the error and its trace, for the handler that is about to run */
    Heap heap;

    Allocator allocator;
    Arena arena;
    Program *program;
    VmHost host;
    void *contexts[CONTEXT_COUNT];
    Text scratch;

    const void *const *handlers;   /* the interpreter's, by Action */
    VECTOR(ModuleState *) modules; /* by Module.number; NULL until one is needed */
    VECTOR(Layout *) layouts;      /* by Type.number; likewise */
    Table functions;
    Function *newest_function;
    uint32_t instance_count;
    MethodPool methods;
    Builder *idle_builders;
    uint32_t build_depth; /* of body_for_inlining calls */
    SafepointTable safepoints;
    Trampoline finish, to_compiled;
    Shape string_shape, view_shape, list_shape;
    String *empty_string;
    Array *no_strings; /* the storage of an empty list of them; NULL until it is needed */
    CpuFeatures cpu;   /* likewise 0 */

    Call *calls, *free_calls;
    VECTOR(Fiber *) fibers;
    Fiber *running, *touched, *free_fibers;
    uint64_t stack_size;         /* bytes in all stacks */
    uint64_t trimmed_stack_size; /* the same when they were last trimmed */
    uint32_t widest_frame;       /* of all the code so far, in slots */
    int64_t budget;              /* without the fuel */
    uint32_t slices;
    uint64_t stress_count;
    Trace trace;

    /* What primitives ask for, with `attention`. */
    Fiber *switch_to;
    bool exiting, suspending, stepping_back;
    NativeErrand *errand;
    void *errand_context;

    /* While an errand runs: see vm_reenter. */
    Call *on_errand;
    bool stop_waits; /* the call has stopped with `waiting_stop`, which the host hears once all errands end */
    VmStop waiting_stop;
    bool overdrawn; /* the budget was spent, which the host likewise hears later */

    bool has_alarm;
    int64_t patience; /* how many more it will take to stop it */

    const VmSampler *sampler; /* or NULL */

    Tier tier; /* of hot code */
    VmPace pace;
    const struct VmProbe *probe;
    struct Jit *jit;
    const void *interpret_stub; /* Function.machine of one that is not compiled */

    bool failed, out_of_memory;
    bool broken; /* the system has left compiled code not executable, so nothing can run */
    char error[320];
};

/* Each records why the VM cannot go on, unless a failure is recorded already, and returns NULL. */
void *vm_fail(Vm *vm, const char *format, ...) PRINTF_LIKE(2, 3);
void *vm_fail_memory(Vm *vm);
void *vm_fail_heap_limit(Vm *vm);
/* For a type that could not be made. */
void *vm_fail_type(Vm *vm);
void vm_break(Vm *vm);
/* Forgets the failure, once it has been reported or was only met while looking ahead. */
void vm_recover(Vm *vm);

/* Zeroed memory that lasts as long as the VM. NULL after vm_fail. */
void *vm_allocate(Vm *vm, size_t size);
/* A row of a module's types, with these arguments for its type parameters. NULL calls for vm_fail_type. */
const Type *vm_type(Vm *vm, Module *module, uint32_t type, const Type *const *arguments);
/* These return NULL after vm_fail. */
const Binding *vm_binding(Vm *vm, Module *module, uint32_t import);
ModuleState *vm_module_state(Vm *vm, Module *module);
Slot *vm_global(Vm *vm, Module *module, uint32_t global);
const Place *vm_place(Vm *vm, const Function *function, uint32_t line, const Place *caller);
String *vm_static_string(Vm *vm, Str text);

static inline bool vm_alarm_is_raised(Vm *vm)
{
    return atomic_load_explicit(&vm->alarm, memory_order_relaxed) != 0;
}

static inline Module *vm_core(const Vm *vm)
{
    return vm->program->core;
}

/* The layout of a type that layout_of has already been given, alone or as a part of another. */
static inline Layout *vm_layout(const Vm *vm, const Type *type)
{
    ASSERT(type->number < vm->layouts.count && vm->layouts.items[type->number]);
    return vm->layouts.items[type->number];
}

static inline void vm_store(Vm *vm, Slot *slot, Slot reference)
{
    if (UNLIKELY(heap_needs_barrier(&vm->heap, slot, reference)))
        heap_remember(vm, slot);
    *slot = reference;
}

#endif
