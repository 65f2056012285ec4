/* C functions (`extern "z" fn`) as a VM's host sees them: linking them, and serving their calls. */
#ifndef PLATFORM_FFI_FUNCTIONS_H
#define PLATFORM_FFI_FUNCTIONS_H

#include "loader/link/link.h"
#include "vm/vm.h"

/* Start one zeroed but for its first field. It costs nothing until a unit declares a C function. */
typedef struct {
    bool check_only; /* check the signatures, but load nothing: for linking as another system would */
    struct CLinked *linked;
} CFunctions;

/* Call it once link_next has returned false, and before link_finish. For each C function that the attempt's
 * modules declare, it checks the signature, loads the library and finds the symbol, or adds a problem. It
 * links std.c if that is needed, so the linker must have the platform's library. */
void c_functions_link(CFunctions *functions, Program *program, Linker *linker);

/* For VmHost.find_extern, given a FUNCTION_C; false if it was not linked. Any VM of the program may ask. */
bool c_functions_forward(CFunctions *functions, Module *module, uint32_t function, Forward *forward);
/* The primitives of std.c. */
extern const Native c_call_natives[], c_callback_natives[], c_blocking_natives[];

/* Frees what a VM has kept for its calls; it must not run again. */
void c_functions_detach(Vm *vm);
/* Unloads the libraries; after that, and before the program's arena is freed. */
void c_functions_close(CFunctions *functions);

#endif
