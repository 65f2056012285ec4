/* The platform layer as lang.h offers it: what a guest is granted, and units from files. */
#include "platform/grant.h"

#include "platform/code_memory.h"
#include "platform/ffi/functions.h"
#include "platform/platform.h"
#include "platform/system.h"

typedef struct {
    HostPlatform platform;
    CFunctions c_functions;
} Grant;

typedef struct {
    HostSource source;
    Roots roots;
} GrantRoots;

static CFunctions *grant_c_functions(LangVm *host)
{
    return &((Grant *)host->platform)->c_functions;
}

/* ---- Units from files ---- */

static Roots *grant_roots(HostSource *source)
{
    return &((GrantRoots *)source)->roots;
}

static RootStatus grant_find(HostSource *source, Str module, Str system, RootUnit *unit, Text *error)
{
    grant_roots(source)->arena.failed = false;
    return roots_find(grant_roots(source), module, system, unit, error);
}

static void grant_explain_absence(HostSource *source, Str module, Str system, Text *out)
{
    roots_explain_absence(grant_roots(source), module, system, out);
}

static void grant_hidden(HostSource *source, Str module, Str system, RootPaths *origins)
{
    roots_hidden(grant_roots(source), module, system, origins);
}

static void grant_close(HostSource *source)
{
    roots_close(grant_roots(source));
}

Roots *grant_new_roots(LangVm *host)
{
    GrantRoots *held = ARENA_NEW(&host->arena, GrantRoots);
    if (!held)
        return NULL;
    held->source = (HostSource){grant_find, grant_explain_absence, grant_hidden, grant_close, NULL};
    held->roots.arena.allocator = host->allocator;
    return &held->roots;
}

LangStatus grant_add_roots(LangVm *host, Roots *roots)
{
    Root *first = roots->list.count ? roots->list.items[0] : NULL;
    if (first && roots->kind == ROOTS_UNIT && roots->unit.origin.size) {
        RootUnit unit = roots->unit;
        LangStatus status = host_add_unit(host, &unit);
        if (status != LANG_OK)
            return status;
    }
    host_add_source(host, &((GrantRoots *)((char *)roots - offsetof(GrantRoots, roots)))->source, first);
    return LANG_OK;
}

/* Files are for one system, so a VM that has any is on this one. */
static void grant_name_system(LangVm *host)
{
    link_options(host->linker)->system = str_from(system_tag());
}

LangStatus lang_add_path(LangVm *host, const char *path, const char **module)
{
    Roots *roots = grant_new_roots(host);
    if (!roots)
        return host_out_of_memory(host);
    text_clear(&host->error);
    Str entry = {0};
    bool opened = roots_open(roots, path, &host->error);
    if (opened) {
        Root *root = roots->list.items[0];
        /* A library's archive has no entry, which is no error here. */
        if (module && roots->kind != ROOTS_FOLDER && roots->kind != ROOTS_UNIT)
            root_choose_entry(root, &host->error);
        entry = str_copy(&roots->arena, root->entry);
    }
    LangStatus status =
        opened && !roots->arena.failed ? grant_add_roots(host, roots) : host_root_failed(host, &roots->arena);
    if (status != LANG_OK) {
        roots_close(roots);
        return status;
    }
    grant_name_system(host);
    if (module)
        *module = entry.bytes;
    return LANG_OK;
}

/* ---- Grants ---- */

static NativeFunction *grant_find_native(Str name)
{
    NativeFunction *found = platform_find_native(name);
    return found ? found : c_functions_find_native(name);
}

static void grant_link_c_functions(LangVm *host)
{
    /* The linker has refused an unsafe unit, so its libraries must not be loaded. */
    if (link_options(host->linker)->safe)
        return;
    grant_c_functions(host)->root = host->root;
    c_functions_link(grant_c_functions(host), &host->program, host->linker);
}

static bool grant_forward_c_function(LangVm *host, Module *module, uint32_t function, Forward *forward)
{
    return c_functions_forward(grant_c_functions(host), module, function, forward);
}

static const char *grant_flush(Vm *vm)
{
    int code = platform_flush(vm);
    return code ? file_error(code) : NULL;
}

static void grant_free_vm(LangVm *host)
{
    platform_detach(host->vm);
    vm_free(host->vm);
    c_functions_close(grant_c_functions(host));
}

LangStatus lang_grant(LangVm *host, unsigned grants, const char *const *arguments, size_t argument_count)
{
    if (grants & ~(unsigned)(LANG_GRANT_SYSTEM | LANG_GRANT_C_FUNCTIONS | LANG_GRANT_JIT))
        return host_fail(host, LANG_MISUSE, "%u is not a sum of grants", grants);
    if (host->granted || host->linking || host->program.modules.count)
        return host_fail(host, LANG_MISUSE, "lang_grant comes once, before the first call");

    if (grants & (LANG_GRANT_SYSTEM | LANG_GRANT_C_FUNCTIONS)) {
        Grant *grant = ARENA_NEW(&host->arena, Grant);
        if (!grant || !platform_attach(host->vm, arguments, argument_count))
            return host_out_of_memory(host);
        grant->platform = (HostPlatform){grant_find_native, grant_link_c_functions, grant_forward_c_function,
                                         grant_flush,       platform_take_exit,     grant_free_vm};
        c_functions_attach(&grant->c_functions, host->vm);
        host->platform = &grant->platform;
        link_options(host->linker)->libraries[1] = platform_units;
        link_options(host->linker)->safe = !(grants & LANG_GRANT_C_FUNCTIONS);
    }
    if (grants & LANG_GRANT_JIT)
        vm_enable_jit(host->vm, code_memory_get(), true);
    grant_name_system(host);
    host->granted = true;
    return LANG_OK;
}

void grant_link_as(LangVm *host, Str system)
{
    link_options(host->linker)->system = system;
    grant_c_functions(host)->check_only = true;
}
