/* Watching a program run, for the debugger and for coverage: vm/probe.h with the marks of what is linked. */
#ifndef HOST_PROBE_H
#define HOST_PROBE_H

#include "host/tool.h"
#include "vm/probe.h"

typedef struct {
    const Module *module;
    UnitMarks marks; /* it has none in `std`, or if they are absent or malformed */
    uint32_t first_site;
} ProbedModule;

typedef struct {
    VmProbe probe;
    ProbedModule *modules; /* by Module.number */
    uint32_t module_count;
} HostProbe;

/* Watches the modules that are linked by now, none of whose marked code may have run. `hooks` names one of
 * them, or is NULL to count. The result lasts as long as the VM, and is NULL when out of memory. */
const HostProbe *host_probe(LangVm *host, const char *hooks);

/* A module that is linked, by the name that the program has for it; or NULL. */
const Module *host_module(LangVm *host, Str name);

#endif
