/* What is behind lang.h, which the files of this folder share. */
#ifndef HOST_STATE_H
#define HOST_STATE_H

#include "host/extend.h"

/* The Lang halves of the API: values as JSON, and direct callbacks. Each is linked when first needed. */
#define HOST_MODULE "std.host"
#define HOST_CALLBACK_MODULE "std.internal.callback"

/* An `extern fn` that the host has promised. Its position in LangVm.externs is its token. */
typedef struct {
    Str name, signature;    /* the latter is empty if it is not to be checked */
    LangCallback *callback; /* NULL if it is answered through events */
    void *context;
    const Type *type; /* once its module is linked */
} HostExtern;

/* Beside the TypeKinds of direct values: there is no value. */
enum { DIRECT_NONE = TYPE_KIND_COUNT };

/* A function of the guest, or an adapter that takes only some of its parameters. */
typedef struct {
    Str name;
    const UnitFunction *declared;
    Function *function;
    const Type *type;
    Table adapters;    /* by a byte for each parameter, which says whether it is given */
    LangHandle handle; /* once lang_find has given one */
    /* For direct calls: the TypeKind of each parameter and then DIRECT_NONE, and of the result. */
    uint8_t *kinds, result_kind;
    bool has_text;
    /* For calls with JSON, made by the first one. */
    Function *json_entry;
    Object *value;
    Str parameter_names; /* separated by commas */
} HostFunction;

typedef enum {
    CALL_LINKING,
    CALL_INITIALISING,
    CALL_COLLECTING, /* a direct call, which is being given its arguments */
    CALL_RUNNING,
    CALL_DESCRIBING, /* it threw, and the error's message() is running */
    CALL_OVER
} HostStage;

typedef enum { REPLY_NONE, REPLY_AWAITED, REPLY_RESULT, REPLY_THROWN } HostReply;

/* An ended call keeps its buffers and its entry, and is used again, so a short call allocates nothing. */
typedef struct HostCall HostCall;
struct HostCall {
    LangHandle handle;
    uint32_t index; /* of its entry */
    HostStage stage;
    HostReply reply;
    bool json; /* begun by lang_call */
    Call *running;
    HostFunction *function; /* NULL for lang_load */

    /* The last event. LANG_EVENT_RELEASED hides the rest without changing it. */
    LangEvent event;
    LangStatus status;
    Text name, text, message;
    LangHandle object, released;
    Slot result;
    uint8_t result_kind; /* DIRECT_NONE unless `result` is a direct call's, or an exit status */

    Text target;        /* the module, or the module and function */
    size_t module_size; /* within `target` */
    Text input;         /* the arguments, as JSON */
    Text answer;        /* the reply that the guest has yet to be given */
    LangHandle thrown;  /* the object of lang_throw */

    /* The modules that the host has been asked for. An attempt that starts again must not ask twice. */
    Table asked;
    Arena asked_arena;

    Module **plan; /* the modules to initialise, the next one last */
    size_t plan_count, plan_capacity;
    Module *initialising;

    /* Of a direct call. Objects move, so a text waits in `text` after its size, and its slot has that offset.
     */
    Slot *arguments;
    size_t argument_count, argument_capacity;

    /* Host objects that are named in JSON in flight. The first `argument_pins` last as long as the call. */
    LangHandle *pins;
    size_t pin_count, pin_capacity, argument_pins;

    HostCall *next_spare;
};

typedef enum {
    HANDLE_FREE,
    HANDLE_CALL,
    HANDLE_SPARE_CALL,
    HANDLE_FUNCTION,
    HANDLE_OBJECT,
    HANDLE_REVOKED
} HandleKind;

/* A handle is a serial number above the index of its entry. */
enum { HANDLE_INDEX_BITS = 24, HANDLE_SERIAL_BITS = 29 };

typedef struct {
    LangHandle handle;
    void *pointer;
    uint32_t next;    /* in the free list, or among the objects that may have been released */
    uint32_t holders; /* of an object: the guest's records for it, and pins */
    uint8_t kind;     /* HandleKind */
    bool queued;
} HostEntry;

/* The callback that is running. */
typedef struct {
    HostCall *call;
    const HostExtern *function;
    const Slot *arguments;
    Slot result;
    bool answered, threw;
} HostCallback;

struct LangVm {
    Allocator allocator;
    Arena arena;
    Program program;
    Linker *linker;
    Vm *vm;
    Text error;

    HostEntry *entries;
    size_t entry_count, entry_capacity;
    uint32_t first_free, first_unheld; /* NO_INDEX ends both lists */
    uint32_t serial;
    HostEntry last_released;

    HostSource *sources;
    struct HostUnits *last_units; /* the last source, if it holds single units */
    Packages packages;
    Arena package_arena; /* apart, as a worker's plug-in may open one */
    HostStates module_states;
    Table extern_tokens; /* by name */
    VECTOR(HostExtern *) externs;
    Table functions; /* HostFunction, by name */

    HostCall *linking; /* the call whose attempt the linker has open */
    HostCall *current; /* the call that is inside vm_run */
    HostCall *spare;
    /* The call that was begun last, which most handles name; NULL and 0 once any has ended. */
    HostCall *newest;
    LangHandle newest_handle;
    HostCallback callback;
    bool granted;
    HostPlatform *platform;

    /* For host_link_only. */
    bool link_only; /* lang_load runs no initialiser */
    Text *link_log; /* receives a line for each module that is read */
};

/* ---- host.c: errors and handles ---- */

/* As host_fail, for what vm_error says. */
LangStatus host_vm_failed(LangVm *host);
LangStatus host_bad_handle(LangVm *host, HandleKind wanted);

/* NULL when out of memory. An entry lasts until the next one is made. */
HostEntry *host_new_entry(LangVm *host, HandleKind kind, void *pointer);
void host_free_entry(LangVm *host, HostEntry *entry);

static inline LangHandle host_new_handle(LangVm *host, uint32_t index)
{
    /* Serial numbers are odd, so that no handle is 0. */
    host->serial += 2;
    return (uint64_t)(host->serial & ((1u << HANDLE_SERIAL_BITS) - 1)) << HANDLE_INDEX_BITS | index;
}

static inline HostEntry *host_entry(LangVm *host, LangHandle handle, HandleKind kind)
{
    size_t index = handle & ((1u << HANDLE_INDEX_BITS) - 1);
    if (index >= host->entry_count)
        return NULL;
    HostEntry *entry = &host->entries[index];
    return entry->handle == handle && entry->kind == kind ? entry : NULL;
}

static inline HostCall *host_call(LangVm *host, LangHandle handle)
{
    if (handle == host->newest_handle)
        return host->newest;
    HostEntry *entry = host_entry(host, handle, HANDLE_CALL);
    return entry ? entry->pointer : NULL;
}

static inline LangVm *host_of(Vm *vm)
{
    return *native_context(vm, CONTEXT_HOST);
}

/* ---- link.c: linking, and finding functions ---- */

/* Links the call's module. Sets `*wanted`, and returns LANG_OK, to stop for LANG_EVENT_MODULE. */
LangStatus host_link(LangVm *host, HostCall *call, Str module, bool *wanted);
/* Answers the linker's request from the first source that knows the module. False if none does. */
bool host_supply(LangVm *host, Str module, bool *out_of_memory);
/* Answers it with where the module was sought, and then `advice`. */
void host_report_missing(LangVm *host, Str module, Str advice);
/* After the last request, and the check of rights: finds host functions and loads C libraries. False when out
 * of memory. */
bool host_check_link(LangVm *host);
/* Gives up the attempt that is waiting for a module, if there is one. */
void host_abandon_link(LangVm *host);
/* Lists what must be initialised before `module` can be used. */
LangStatus host_plan(LangVm *host, HostCall *call, Module *module);
/* For VmHost. */
bool host_find_extern(void *context, Module *module, uint32_t function, Forward *forward);

/* ---- source.c ---- */

/* For Packages. */
bool host_seek_package(void *context, const Scope *wanted, Root **best, Text *error);

/* ---- function.c ---- */

/* These return NULL, and set `*status`, on failure. */
HostFunction *host_function(LangVm *host, Str name, LangStatus *status);
HostFunction *host_function_at(LangVm *host, Module *module, uint32_t index, Str name, LangStatus *status);
/* `given` has a flag for each parameter. */
HostFunction *host_adapter(LangVm *host, HostFunction *target, const bool *given, LangStatus *status);
/* A private function of the library, which must be linked. NULL as for vm_function. */
Function *host_library_function(LangVm *host, Str module, Str name, const Type *const *type_arguments);
/* Whether `type` reads as `signature`, white space aside. It is written to `described`. */
bool host_signature_matches(const Type *type, Str signature, Text *described);

/* ---- call.c ---- */

/* False when out of memory. */
bool host_add_spare_call(LangVm *host);
void host_free_call(LangVm *host, HostCall *call);

/* NULL when out of memory. */
static inline HostCall *host_new_call(LangVm *host, HostStage stage, HostFunction *function)
{
    if (!host->spare && !host_add_spare_call(host))
        return NULL;
    HostCall *call = host->spare;
    host->spare = call->next_spare;
    HostEntry *entry = &host->entries[call->index];
    entry->kind = HANDLE_CALL;
    entry->handle = call->handle = host->newest_handle = host_new_handle(host, call->index);
    host->newest = call;
    call->stage = stage;
    call->reply = REPLY_NONE;
    call->status = LANG_OK;
    call->json = false;
    call->result_kind = DIRECT_NONE;
    call->function = function;
    call->object = call->released = 0;
    call->argument_count = call->argument_pins = 0;
    return call;
}

/* ---- event.c ---- */

/* Replaces a buffer's content. False when out of memory. */
bool host_set_text(Text *text, Str content);
/* Completes the primitive that a LANG_EVENT_CALL came from. False when out of memory. */
bool host_deliver_reply(LangVm *host, HostCall *call);
extern const Native host_event_natives[];

/* ---- json.c ---- */

/* Chooses the adapter for the arguments in `call->input`, and rewrites them as an array. */
LangStatus host_json_prepare(LangVm *host, HostCall *call);
LangStatus host_json_start(LangVm *host, HostCall *call);
/* Pins each host object that the text names. With `strict`, a bad handle fails, and nothing is pinned. */
LangStatus host_json_pin(LangVm *host, HostCall *call, Str json, bool strict);

/* ---- direct.c ---- */

bool host_is_direct(const Type *function);
/* Fills in what a direct call needs. False when out of memory. */
bool host_direct_prepare(LangVm *host, HostFunction *function);
LangStatus host_direct_begin(LangVm *host, HostFunction *function, LangHandle *call);
LangStatus host_direct_start(LangVm *host, HostCall *call);
LangStatus host_direct_finish(LangVm *host, HostCall *call, const Slot *result);
LangStatus host_direct_throw(LangVm *host, Str message);
extern const Native host_direct_natives[];

/* ---- object.c ---- */

LangStatus host_pin(LangVm *host, HostCall *call, LangHandle object);
/* Drops the call's pins but for the first `kept`. */
void host_unpin(LangVm *host, HostCall *call, size_t kept);
/* Ends the handle of an object that nothing holds, and returns it; 0 if there is none. */
LangHandle host_take_released(LangVm *host);
extern const Native host_object_natives[];

/* ---- optional.c ---- */

/* Once link_bind is true: loads the libraries that the attempt needs, or adds problems. False when out of
 * memory. */
bool host_link_libraries(LangVm *host);
NativeFunction *host_find_library_native(LangVm *host, Str name);

/* ---- trace.c ---- */

/* Appends a line for each frame of a call that has stopped. */
void host_trace(LangVm *host, Call *call, Text *out);

#endif
