/* VMs that run one program side by side, each on its own thread. */
#ifndef VM_SIBLING_H
#define VM_SIBLING_H

#include "vm/vm.h"

/* A VM with the program, seed, heap limit and compiler of `model`, on whose thread it is made. It has no
 * budget, and heeds vm_alarm instead: once it has noticed `patience` of those, vm_run gives VM_BUDGET_SPENT,
 * and the VM can only be freed. NULL when out of memory. */
Vm *vm_new_sibling(const Vm *model, VmHost host, int patience);
Program *vm_program(const Vm *vm);

/* The one call that another thread may make. Running code notices it within a slice of fuel, and alarms that
 * come before that count as one. So regular alarms measure how long the VM has really run. */
void vm_alarm(Vm *vm);
/* Forgets an alarm that came while the VM was waiting. */
void vm_excuse_alarm(Vm *vm);

#endif
