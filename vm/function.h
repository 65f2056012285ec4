/* Functions as they run: one for each stored function and list of type arguments, made on demand. */
#ifndef VM_FUNCTION_H
#define VM_FUNCTION_H

#include "vm/safepoint.h"
#include "vm/threaded/threaded.h"

struct Function {
    const Cell *code;    /* what the interpreter calls: `stub` until it is lowered, and once it is compiled */
    const void *machine; /* what compiled code calls; it leaves for the interpreter until `compiled` */
    const void *machine_body; /* the same, past taking the return address and checking the stack */
    Cell stub[2];

    Module *module;
    const UnitFunction *row;
    const Type *const *type_arguments;
    const Type *type; /* without what a closure captures */
    /* An adapter calls `target` with its own parameters at `positions`. Otherwise `target` is the function
     * itself. Its value is not equal to its target's, which takes other arguments or takes them in another
     * order. */
    Function *target;
    const uint32_t *positions;
    Function *older;

    const Layout *parameters; /* a closure's last is the closure */
    const Layout *result;
    Safepoint entry;
    Place place;
    Shape *closure_shape;
    Object *value;
    uint32_t hashed_closures;

    struct Body *body;    /* its intermediate form, once that is built */
    struct Body *inlined; /* see body_for_inlining */
    const Cell *threaded; /* its interpreted form */
    uint32_t frame_size;  /* the slots that this needs */
    uint32_t *counts;     /* how often its first code has passed each label of `body`; 0 is the start */
    uint32_t heat;
    bool building, unbuildable;
    bool has_run, improved, compiled;
};

static inline uint32_t function_parameter_count(const Function *function)
{
    return function->type->count - 1U;
}

/* All return NULL or false after vm_fail. This one finds a function of a module by name. */
Function *function_named(Vm *vm, Module *module, Str name, const Type *const *type_arguments);
Function *function_instance(Vm *vm, Module *module, const UnitFunction *row,
                            const Type *const *type_arguments);
/* The shape of a function's values: the function, then what it captures. After any captures comes a
 * number, which is 0 until the closure is first hashed. */
Shape *function_closure_shape(Vm *vm, Function *function);

/* Fails the VM, and returns false. */
bool function_too_large(Vm *vm, const Function *function);

#endif
