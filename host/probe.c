/* Decodes the marks of a program, and numbers them. */
#include "base/compact.h"

#include "host/probe.h"

#include "host/state.h"

static ProbedFunction probe_find(const VmProbe *probe, const Module *module, uint32_t function)
{
    const HostProbe *whole = (const HostProbe *)probe;
    const ProbedModule *found = module->number < whole->module_count ? &whole->modules[module->number] : NULL;
    if (!found || !found->marks.all.count)
        return (ProbedFunction){0};
    uint32_t start = found->marks.starts[function];
    return (ProbedFunction){found->marks.all.items + start, found->marks.starts[function + 1] - start,
                            found->first_site + start};
}

const HostProbe *host_probe(LangVm *host, const char *hooks)
{
    uint32_t count = host->program.modules.count, sites = 0;
    HostProbe *probe = ARENA_NEW(&host->arena, HostProbe);
    ProbedModule *modules = ARENA_ARRAY(&host->arena, ProbedModule, count);
    if (!probe || !modules)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        modules[i] = (ProbedModule){.module = host->program.modules.items[i], .first_site = sites};
        if (modules[i].module->embedded ||
            !marks_read(&host->arena, &modules[i].module->unit, &modules[i].marks))
            modules[i].marks = (UnitMarks){0};
        sites += modules[i].marks.all.count;
    }
    *probe = (HostProbe){{.find = probe_find}, modules, count};
    if (hooks)
        probe->probe.hooks = link_module(host->linker, str_from(hooks));
    else
        probe->probe.counts = ARENA_ARRAY(&host->arena, atomic_size_t, sites);
    if (host->arena.failed)
        return NULL;
    vm_set_probe(host->vm, &probe->probe);
    return probe;
}

const Module *host_module(LangVm *host, Str name)
{
    return link_module(host->linker, name);
}
