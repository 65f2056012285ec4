/* Watching code run, for the debugger and for coverage. A probe takes effect in lowering, which adds ordinary
 * calls to the functions that have marks. So no pass or tier knows of it, and other code pays nothing. */
#ifndef VM_PROBE_H
#define VM_PROBE_H

#include <stdatomic.h>

#include "loader/unit/marks.h"
#include "vm/vm.h"

/* The marks of one function. Each has a number in the whole program, its site. */
typedef struct {
    const UnitMark *marks;
    uint32_t count, first_site;
} ProbedFunction;

/* With `counts`, each statement adds 1 to that of its site, in workers too. With `hooks`, each function calls
 * these of that module, where F is any record:
 *
 *     enter(site: int) -> F              first of all, with the site of its first mark
 *     reach(frame: F, site: int)         before each statement
 *     set<T>(frame: F, site: int, T)     when the register of a local is written; the site of its first mark
 *     throwing(frame: F)                 before a `throw` of a new error
 *     caught(frame: F, error: Error)     at each `catch`, and before a `defer` runs for an error
 *     leave(frame: F)                    before it returns
 *     unwind(frame: F, error: Error)     before an error leaves it */
typedef struct VmProbe VmProbe;
struct VmProbe {
    /* Any thread may call it. */
    ProbedFunction (*find)(const VmProbe *probe, const Module *module, uint32_t function);
    atomic_size_t *counts;
    Module *hooks;
};

/* For the functions that have yet to be called. `probe` must outlive the VM. */
void vm_set_probe(Vm *vm, const VmProbe *probe);

#endif
