/* The platform layer as lang.h offers it: what a guest is granted, and units from files. */
#include "base/compact.h"

#include "platform/grant.h"

#include "host/extend.h"
#include "platform/code_memory.h"
#include "platform/ffi/functions.h"
#include "platform/optional/optional.h"
#include "platform/platform.h"
#include "platform/plugin/plugin.h"
#include "platform/system.h"
#include "platform/worker/worker.h"

typedef struct {
    HostPlatform platform;
    CFunctions c_functions;
} Grant;

typedef struct {
    HostSource source;
    Roots roots;
} GrantRoots;

static CFunctions *grant_c_functions(HostPlatform *platform)
{
    return &((Grant *)platform)->c_functions;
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

static bool grant_seek_package(HostSource *source, const Scope *wanted, Root **best, Text *error)
{
    grant_roots(source)->arena.failed = false;
    return roots_seek_package(grant_roots(source), wanted, best, error);
}

static void grant_close(HostSource *source)
{
    roots_close(grant_roots(source));
}

Roots *grant_new_roots(LangVm *host)
{
    GrantRoots *held = ARENA_NEW(host_arena(host), GrantRoots);
    if (!held)
        return NULL;
    held->source = (HostSource){grant_find,  grant_explain_absence, grant_hidden, grant_seek_package,
                                grant_close, &held->roots.arena,    NULL};
    held->roots.arena.allocator = host_arena(host)->allocator;
    return &held->roots;
}

LangStatus grant_add_roots(LangVm *host, Roots *roots)
{
    Root *first = roots->list.count ? roots->list.items[0] : NULL;
    text_clear(host_error(host));
    if (!roots_add_needs(roots, 0, host_packages(host), host_error(host)))
        return host_root_failed(host, &roots->arena);
    if (first && roots->kind == ROOTS_UNIT && roots->unit.origin.size) {
        RootUnit unit = roots->unit;
        LangStatus status = host_add_unit(host, &unit);
        if (status != LANG_OK)
            return status;
    }
    if (roots->shelf[0])
        memcpy(host_link_options(host)->libraries, roots->shelf, sizeof roots->shelf);
    host_add_source(host, &((GrantRoots *)((char *)roots - offsetof(GrantRoots, roots)))->source, first);
    return LANG_OK;
}

/* Files are for one system, so a VM that has any is on this one. */
static void grant_name_system(LangVm *host)
{
    host_link_options(host)->system = str_from(system_tag());
}

LangStatus lang_add_path(LangVm *host, const char *path, const char **module)
{
    Roots *roots = grant_new_roots(host);
    if (!roots)
        return host_out_of_memory(host);
    text_clear(host_error(host));
    Str entry = {0};
    bool opened = roots_open(roots, path, host_error(host));
    if (opened) {
        Root *root = roots->list.items[0];
        /* A library's archive has no entry, which is no error here. */
        if (module && roots->kind != ROOTS_FOLDER && roots->kind != ROOTS_UNIT)
            root_choose_entry(root, host_error(host));
        entry = str_copy(&roots->arena, root->entry);
    }
    lock_take(native_program_lock(host_vm(host)));
    LangStatus status =
        opened && !roots->arena.failed ? grant_add_roots(host, roots) : host_root_failed(host, &roots->arena);
    lock_release(native_program_lock(host_vm(host)));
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

static void grant_link_c_functions(HostPlatform *platform, Program *program, Linker *linker)
{
    /* The linker has refused an unsafe unit, so its libraries must not be loaded. */
    if (link_options(linker)->safe)
        return;
    c_functions_link(grant_c_functions(platform), program, linker);
}

static bool grant_forward_c_function(HostPlatform *platform, Module *module, uint32_t function,
                                     Forward *forward)
{
    return c_functions_forward(grant_c_functions(platform), module, function, forward);
}

static bool grant_load_library(HostPlatform *platform, OptionalLibrary library, Text *cause)
{
    return grant_c_functions(platform)->check_only || optional_load(library, cause);
}

static void grant_free_vm(HostPlatform *platform, Vm *vm)
{
    platform_detach(vm);
    vm_free(vm);
    c_functions_close(grant_c_functions(platform));
    plugin_close_all(platform);
}

void grant_jit(LangVm *host, bool metered, bool named)
{
    vm_enable_jit(host_vm(host), named ? code_memory_get_named() : code_memory_get(), metered);
}

void grant_stop_workers(LangVm *host)
{
    const Platform *platform = host ? platform_of(host_vm(host)) : NULL;
    if (platform && platform->peer)
        peer_stop_workers(platform->peer);
}

LangStatus lang_grant(LangVm *host, unsigned grants, const char *const *arguments, size_t argument_count)
{
    if (grants & ~(unsigned)(LANG_GRANT_SYSTEM | LANG_GRANT_C_FUNCTIONS | LANG_GRANT_JIT))
        return host_fail(host, LANG_MISUSE, "%u is not a sum of grants", grants);
    if (!host_may_grant(host))
        return host_fail(host, LANG_MISUSE, "lang_grant comes once, before the first call");

    Grant *grant = NULL;
    if (grants & (LANG_GRANT_SYSTEM | LANG_GRANT_C_FUNCTIONS)) {
        grant = ARENA_NEW(host_arena(host), Grant);
        if (!grant || !platform_attach(host_vm(host), arguments, argument_count))
            return host_out_of_memory(host);
        grant->platform = (HostPlatform){platform_units,         platform_natives,
                                         grant_link_c_functions, grant_forward_c_function,
                                         platform_flush,         platform_take_exit,
                                         grant_free_vm,          grant_load_library,
                                         optional_find_native,   NULL};
        host_link_options(host)->safe = !(grants & LANG_GRANT_C_FUNCTIONS);
    }
    if (grants & LANG_GRANT_JIT)
        grant_jit(host, true, false);
    grant_name_system(host);
    host_grant(host, grant ? &grant->platform : NULL);
    return LANG_OK;
}

void grant_link_as(LangVm *host, Str system)
{
    host_link_options(host)->system = system;
    grant_c_functions(host_platform(host))->check_only = true;
}
