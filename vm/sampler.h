/* Samples of the stack, for a profiler. Another thread asks for one with vm_alarm, and the running code
 * answers at its next site, which names what has just run. See vm/ir/sites.h. */
#ifndef VM_SAMPLER_H
#define VM_SAMPLER_H

#include "vm/sibling.h"

typedef struct {
    const VmFrame *frames; /* innermost first; a primitive has one */
    size_t count;
    bool truncated;       /* there are more outer ones */
    const char *activity; /* what the VM was doing for the innermost, such as `collector`; or NULL */
} VmSample;

typedef struct {
    void (*taken)(void *context, const VmSample *sample); /* must not use the VM */
    void *context;
} VmSampler;

/* Comes before any code runs, and not for a sibling. The sampler must last as long as the VM. */
void vm_set_sampler(Vm *vm, const VmSampler *sampler);

/* The rest is for the VM itself. */

typedef struct {
    const struct Place *place;
    const char *activity;
} SampleSite;

/* Takes a sample of the code whose frame is in Vm.frame. */
void sampler_take(Vm *vm, const SampleSite *site);
/* Follows long work that the driver has done for the running fiber, and takes a sample if one is due. */
void sampler_charge(Vm *vm, const char *activity);

#endif
