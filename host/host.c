/* An embedded VM's life, its limits, its last error and its table of handles. */
#include "base/compact.h"
#include "host/state.h"

#include "stdlib/natives.h"

const char *lang_version(void)
{
    return PACKAGE_VERSION;
}

/* The one look-up of primitives. Each is sought once, at its first use. */
static NativeFunction *host_find_native(void *context, Str name)
{
    static const Native *const own[] = {host_event_natives, host_direct_natives, host_object_natives, NULL};
    const HostPlatform *platform = ((LangVm *)context)->platform;
    /* The platform layer comes before the host's own primitives, as both can write output. */
    const Native *const *layers[] = {stdlib_natives, platform ? platform->natives : NULL, own};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        for (const Native *const *table = layers[i]; table && *table; table++)
            for (const Native *native = *table; native->name; native++)
                if (str_equal(str_from(native->name), name))
                    return native->function;
    return host_find_library_native(context, name);
}

LangVm *lang_new(LangAllocator *resize, void *context, uint64_t seed)
{
    Allocator allocator = {resize, context};
    LangVm *host = memory_new_zeroed(&allocator, sizeof *host);
    if (!host)
        return NULL;
    host->allocator = host->arena.allocator = host->program.arena.allocator = allocator;
    host->error.allocator = host->package_arena.allocator = allocator;
    host->module_states.arena = &host->arena;
    host->first_free = host->first_unheld = NO_INDEX;
    /* VMs count from far apart, so that one does not take another's handle for its own. */
    host->serial = (uint32_t)(((uintptr_t)host ^ seed) * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1;

    host->packages = (Packages){.arena = &host->package_arena, .seek = host_seek_package, .context = host};
    LinkOptions options = {.libraries = {stdlib_units}, .safe = true, .scope = &host->packages.program};
    host->linker = link_new(&host->program, &options);
    if (host->linker)
        host->vm = vm_new(&host->program, &(VmHost){host, host_find_native, host_find_extern, seed});
    if (!host->vm) {
        lang_free(host);
        return NULL;
    }
    *native_context(host->vm, CONTEXT_HOST) = host;
    return host;
}

void lang_free(LangVm *host)
{
    if (!host)
        return;
    for (size_t i = 0; i < host->entry_count; i++) {
        if (host->entries[i].kind == HANDLE_CALL)
            lang_end(host, host->entries[i].handle);
    }
    while (host->spare) {
        HostCall *call = host->spare;
        host->spare = call->next_spare;
        host_free_call(host, call);
    }
    if (host->platform)
        host->platform->free_vm(host->platform, host->vm);
    else if (host->vm)
        vm_free(host->vm);
    for (HostSource *source = host->sources; source; source = source->next) {
        if (source->close)
            source->close(source);
    }

    Allocator allocator = host->allocator;
    arena_free(&host->program.arena);
    arena_free(&host->package_arena);
    arena_free(&host->arena);
    text_free(&host->error);
    memory_free(&allocator, host->entries);
    memory_free(&allocator, host);
}

/* ---- For the platform layer ---- */

bool host_may_grant(const LangVm *host)
{
    return !host->granted && !host->linking && !host->program.modules.count;
}

void host_grant(LangVm *host, HostPlatform *platform)
{
    host->granted = true;
    host->platform = platform;
    host_link_options(host)->libraries[1] = platform ? platform->units : NULL;
}

HostPlatform *host_platform(const LangVm *host)
{
    return host->platform;
}

Root *host_share(LangVm *host, Lock lock)
{
    if (host->program.lock.context != lock.context) {
        host->program.lock = lock;
        host->program.arena.allocator = host->package_arena.allocator = (Allocator){0};
    }
    for (HostSource *source = host->sources; source; source = source->next)
        if (source->arena && source->arena->allocator.resize)
            source->arena->allocator = (Allocator){0};
    return host->packages.program.root;
}

HostStates *host_states(LangVm *host)
{
    return &host->module_states;
}

uint8_t *host_state(HostStates *states, const Module *module)
{
    while (states->count <= module->number)
        if (!VECTOR_PUSH(states->arena, *states, MODULE_LINKED))
            return NULL;
    return &states->items[module->number];
}

NativeFunction *host_find_shared_native(LangVm *host, Str name)
{
    if (str_starts_with(name, STR(HOST_MODULE ".")) || str_starts_with(name, STR(HOST_CALLBACK_MODULE ".")))
        return NULL;
    lock_take(&host->program.lock);
    NativeFunction *native = host_find_native(host, name);
    lock_release(&host->program.lock);
    return native;
}

Vm *host_vm(const LangVm *host)
{
    return host->vm;
}

LinkOptions *host_link_options(const LangVm *host)
{
    return link_options(host->linker);
}

Packages *host_packages(LangVm *host)
{
    return &host->packages;
}

Arena *host_arena(LangVm *host)
{
    return &host->arena;
}

/* ---- Limits ---- */

void lang_set_max_heap(LangVm *host, uint64_t bytes)
{
    vm_set_max_heap(host->vm, bytes);
}

void lang_set_budget(LangVm *host, int64_t steps)
{
    vm_set_budget(host->vm, steps > 0 ? steps : 0);
}

int64_t lang_budget(const LangVm *host)
{
    int64_t steps = vm_budget(host->vm);
    return steps > 0 ? steps : 0;
}

LangStatus lang_collect(LangVm *host)
{
    if (host->current)
        return host_fail(host, LANG_MISUSE, "a callback cannot collect");
    return vm_collect(host->vm) ? LANG_OK : host_vm_failed(host);
}

/* ---- Errors ---- */

const char *lang_error(const LangVm *host)
{
    return host->error.failed ? "out of memory" : text_str(&host->error).bytes;
}

Text *host_error(LangVm *host)
{
    return &host->error;
}

LangStatus host_fail(LangVm *host, LangStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_clear(&host->error);
    text_vformat(&host->error, format, arguments);
    va_end(arguments);
    return host->error.failed ? LANG_OUT_OF_MEMORY : status;
}

LangStatus host_out_of_memory(LangVm *host)
{
    /* The failure has been reported, so the next request starts afresh. */
    host->arena.failed = false;
    lock_take(&host->program.lock);
    host->package_arena.failed = false;
    lock_release(&host->program.lock);
    program_recover(&host->program);
    return host_fail(host, LANG_OUT_OF_MEMORY, "out of memory");
}

LangStatus host_vm_failed(LangVm *host)
{
    program_recover(&host->program);
    LangStatus status = vm_out_of_memory(host->vm) ? LANG_OUT_OF_MEMORY : LANG_REFUSED;
    return host_fail(host, status, "%s", vm_error(host->vm));
}

LangStatus host_root_failed(LangVm *host, Arena *arena)
{
    return arena->failed || host->package_arena.failed || host->error.failed ? host_out_of_memory(host)
                                                                             : LANG_REFUSED;
}

LangStatus host_bad_handle(LangVm *host, HandleKind wanted)
{
    const char *kind = wanted == HANDLE_CALL       ? "call"
                       : wanted == HANDLE_FUNCTION ? "function"
                                                   : "host object";
    return host_fail(host, LANG_BAD_HANDLE, "the handle is not that of a live %s of this VM", kind);
}

/* ---- Handles ---- */

HostEntry *host_new_entry(LangVm *host, HandleKind kind, void *pointer)
{
    uint32_t index = host->first_free;
    if (index != NO_INDEX) {
        host->first_free = host->entries[index].next;
    } else {
        if (host->entry_count == 1u << HANDLE_INDEX_BITS ||
            !memory_reserve(&host->allocator, &host->entries, &host->entry_capacity, host->entry_count + 1,
                            sizeof(HostEntry)))
            return NULL;
        index = (uint32_t)host->entry_count++;
    }
    HostEntry *entry = &host->entries[index];
    *entry = (HostEntry){.handle = host_new_handle(host, index), .pointer = pointer, .kind = kind};
    return entry;
}

void host_free_entry(LangVm *host, HostEntry *entry)
{
    entry->kind = HANDLE_FREE;
    entry->next = host->first_free;
    host->first_free = (uint32_t)(entry - host->entries);
}
