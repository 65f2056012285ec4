/* How the platform layer adds to a VM. The core knows it only through these, so it links without it. */
#ifndef HOST_EXTEND_H
#define HOST_EXTEND_H

#include "host/tool.h"
#include "loader/link/optional.h"
#include "vm/vm.h"

/* Somewhere that modules come from. The functions act as those of platform/roots/roots.h; all but the first
 * may be NULL. */
typedef struct HostSource HostSource;
struct HostSource {
    RootStatus (*find)(HostSource *source, Str module, Str system, RootUnit *unit, Text *error);
    void (*explain_absence)(HostSource *source, Str module, Str system, Text *out);
    void (*hidden)(HostSource *source, Str module, Str system, RootPaths *origins);
    bool (*seek_package)(HostSource *source, const Scope *wanted, Root **best, Text *error);
    void (*close)(HostSource *source);
    Arena *arena; /* of its roots, if it has any */
    HostSource *next;
};

/* `source` must outlive the VM. `root`, which may be NULL, supplies the program's assets and C libraries,
 * unless it is a package or an earlier one does. */
void host_add_source(LangVm *host, HostSource *source, Root *root);

/* What LANG_GRANT_SYSTEM adds. Each function is given the HostPlatform itself, or the VM. */
typedef struct HostPlatform HostPlatform;
struct HostPlatform {
    const EmbeddedUnit *units;
    const Native *const *natives; /* tables, then NULL */
    void (*link_c_functions)(HostPlatform *platform, Program *program, Linker *linker);
    bool (*forward_c_function)(HostPlatform *platform, Module *module, uint32_t function, Forward *forward);
    const char *(*flush)(Vm *vm, bool last); /* at a call's end, NULL or what could not be written */
    bool (*take_exit)(Vm *vm, int *status);
    void (*free_vm)(HostPlatform *platform, Vm *vm); /* in place of vm_free */
    /* As optional_load and optional_find_native, in platform/optional/optional.h. */
    bool (*load_library)(HostPlatform *platform, OptionalLibrary library, Text *cause);
    NativeFunction *(*find_library_native)(Str name);
    struct Plugin *plugins; /* the newest; under the program's lock */
};

/* Whether lang_grant may still come: it has not, and nothing has been linked. */
bool host_may_grant(const LangVm *host);
/* Records that it has come. `platform` is NULL if the system was not granted, and else outlives the VM. */
void host_grant(LangVm *host, HostPlatform *platform);
HostPlatform *host_platform(const LangVm *host);

/* Readies the program and the roots for VMs on other threads, which take turns through `lock`. They take
 * their memory from the C library from now on, as the host's allocator may be for one thread. Gives the
 * program's root, or NULL. A zeroed lock says that those threads have ended. */
Root *host_share(LangVm *host, Lock lock);
/* For a VM on another thread: a primitive that needs no LangVm, or NULL. */
NativeFunction *host_find_shared_native(LangVm *host, Str name);

typedef enum { MODULE_LINKED, MODULE_STARTED, MODULE_READY, MODULE_FAILED } HostModuleState;

/* How far each module's initialiser has come in one VM. Start one zeroed but for its arena. */
typedef struct {
    Arena *arena;
    uint8_t *items; /* HostModuleState, by Module.number */
    uint32_t count, capacity;
} HostStates;

HostStates *host_states(LangVm *host);
/* Makes room for the module, and all before it. The address lasts until the next call. NULL when out of
 * memory. */
uint8_t *host_state(HostStates *states, const Module *module);

Vm *host_vm(const LangVm *host);
LinkOptions *host_link_options(const LangVm *host);
/* Memory that lasts as long as the VM. */
Arena *host_arena(LangVm *host);

#endif
