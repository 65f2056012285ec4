/* Where code tests whether a sample is due. It does so whenever control is about to pass from one function of
 * the source to another, inlined or not, and once in each round of a loop. So a sample names the function in
 * which it fell due, however long a primitive took. Sites are not nodes: no pass sees them, and the code that
 * is profiled is optimised as it would be otherwise. */
#ifndef VM_IR_SITES_H
#define VM_IR_SITES_H

#include "vm/ir/ir.h"
#include "vm/sampler.h"

/* Either may be NULL. A node that branches or ends has none after it, and a label none before. */
typedef struct {
    const SampleSite *before, *after; /* they last as long as the VM */
} NodeSites;

/* One for each node of a finished body. NULL if the VM has no sampler, or after a failure. */
const NodeSites *sites_plan(Builder *builder);

#endif
