/* liblang: runs Lang units inside another program, with that program in control.
 *
 * The host begins a call, then asks for its events one by one with lang_next. A guest reaches nothing but
 * what the host declares or grants. VMs share no state: each may be on its own thread, one thread at a time.
 * Names end with a NUL. Every other text has a size, and may hold any bytes. What the host passes is copied.
 * The manual's page on embedding has examples, and says how each type is written as JSON. */
#ifndef LANG_H
#define LANG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct LangVm LangVm;

/* Names a call, a function or a host object in one VM. Every use is checked. Never 0, and less than 2^53. */
typedef uint64_t LangHandle;

/* lang_error explains all but the first. The VM stays usable after each. */
typedef enum {
    LANG_OK = 0,
    LANG_THREW = 1,         /* the guest did not catch an error */
    LANG_REFUSED = 2,       /* a unit is missing, damaged, past a limit or does not link */
    LANG_OUT_OF_MEMORY = 3, /* the allocator failed, or the heap passed its limit */
    LANG_NOT_FOUND = 4,     /* the module exports no such function */
    LANG_WRONG_TYPE = 5,    /* a value or a signature is not what the guest declares */
    LANG_BAD_HANDLE = 6,    /* it has ended, is of another kind, or belongs to another VM */
    LANG_MISUSE = 7         /* the request makes no sense at this point */
} LangStatus;

/* ---- VMs ---- */

/* Such as "1.0.0". */
const char *lang_version(void);

/* Acts as realloc, and as free when `size` is 0. */
typedef void *LangAllocator(void *context, void *block, size_t size);

/* NULL when out of memory. A NULL `allocator` is the C library's. `seed` keys the guest's hash tables and
 * never changes a result: make it random if the guest or its input may be hostile. */
LangVm *lang_new(LangAllocator *allocator, void *context, uint64_t seed);
/* Ends every call and handle, with no further event. Accepts NULL. */
void lang_free(LangVm *vm);
/* Why the last function that failed did. It lasts until the next one fails. */
const char *lang_error(const LangVm *vm);

/* The most bytes of live objects and stacks. At first 0, which is no limit. */
void lang_set_max_heap(LangVm *vm, uint64_t bytes);

/* The steps (calls and rounds of loops) that all calls together may take before LANG_EVENT_BUDGET. */
#define LANG_NO_BUDGET INT64_MAX
void lang_set_budget(LangVm *vm, int64_t steps);
int64_t lang_budget(const LangVm *vm);

/* Frees all that the guest can no longer reach. */
LangStatus lang_collect(LangVm *vm);

/* ---- Units and host functions ---- */

/* Offers a unit, or a tar archive of units that is not compressed; the first to offer a module serves it.
 * `origin` names it in messages. Unless NULL, `*module` receives the unit's module, or the archive's
 * entry module ("" if it has none), and lasts as long as the VM. Nothing is linked until a call needs it. */
LangStatus lang_add(LangVm *vm, const char *origin, const void *bytes, size_t size, const char **module);

/* Promises to answer LANG_EVENT_CALL for the `extern fn` called `name`, such as "rules.lookup". A module
 * does not link until each of its own is declared or defined. `signature`, such as "fn(string) -> int",
 * is then checked too, unless it is NULL. */
LangStatus lang_declare(LangVm *vm, const char *name, const char *signature);

/* ---- Calls ---- */

/* Begins a call that links `module` and runs its initialisers, unless that has been done. */
LangStatus lang_load(LangVm *vm, const char *module, LangHandle *call);
/* Begins a call of a `pub fn` or a `main`, such as "rules.allow", after loading its module. `json` is an
 * array of the arguments, or an object of them by name; those with defaults may be left out. */
LangStatus lang_call(LangVm *vm, const char *name, const char *json, size_t size, LangHandle *call);
/* Ends a call, finished or not; no `defer` runs. Every call must be ended. */
LangStatus lang_end(LangVm *vm, LangHandle call);

typedef enum {
    LANG_EVENT_DONE = 0,     /* text: the result, as JSON */
    LANG_EVENT_FAILED = 1,   /* name: the type of an uncaught error; text: its trace; object: lang_throw's */
    LANG_EVENT_MODULE = 2,   /* name: a module that is needed. Offer it with lang_add, or it is missing. */
    LANG_EVENT_CALL = 3,     /* name: a host function; text: its arguments, as a JSON array */
    LANG_EVENT_OUTPUT = 4,   /* name: "stdout" or "stderr"; text: what was written */
    LANG_EVENT_BUDGET = 5,   /* the budget is spent. Set another to go on, or end the call. */
    LANG_EVENT_RELEASED = 6, /* object: one that the guest holds no more; its handle has ended */
    LANG_EVENT_EXIT = 7      /* the guest called `os.exit`; lang_get_int gives the status */
} LangEvent;

/* Runs a call until its next event. The status is LANG_OK unless that is LANG_EVENT_FAILED. The host may
 * take as long as it likes over an event, and run other calls meanwhile. LANG_EVENT_CALL repeats until it
 * is answered; DONE, FAILED and EXIT repeat for ever. */
LangStatus lang_next(LangVm *vm, LangHandle call, LangEvent *event);

/* The parts of a call's last event; empty or 0 if it lacks one. They last until the call runs on or ends. */
const char *lang_event_name(LangVm *vm, LangHandle call);
const char *lang_event_text(LangVm *vm, LangHandle call, size_t *size); /* also ends with a NUL */
LangHandle lang_event_object(LangVm *vm, LangHandle call);

/* Answers LANG_EVENT_CALL with a result. One of the wrong type throws `host.Exception` in the guest. */
LangStatus lang_reply(LangVm *vm, LangHandle call, const char *json, size_t size);
/* Answers it by throwing `host.Exception`. `object` is 0, or the host's own exception, which comes back in
 * LANG_EVENT_FAILED if the guest lets it pass. In a LangCallback this throws `Failure` instead. */
LangStatus lang_throw(LangVm *vm, LangHandle call, const char *message, size_t size, LangHandle object);

/* ---- Host objects ---- */

/* Makes a handle that the guest sees as a `host.Object`, and JSON as {"$object": HANDLE}. Send it before
 * the next lang_next. It lasts until LANG_EVENT_RELEASED, which any call may bring. */
LangStatus lang_object_new(LangVm *vm, void *data, LangHandle *object);
/* Also answers for the object of a LANG_EVENT_RELEASED, until the next lang_next. */
LangStatus lang_object_data(LangVm *vm, LangHandle object, void **data);
/* Ends the handle now, with no event. The guest gets an error if it uses the object again. */
LangStatus lang_object_revoke(LangVm *vm, LangHandle object);

/* ---- Direct calls: bool, int, float, string and Bytes, without JSON ---- */

/* Finds a function of a module that is loaded. The handle lasts as long as the VM. `signature` is as for
 * lang_declare. */
LangStatus lang_find(LangVm *vm, const char *name, const char *signature, LangHandle *function);
/* Begins a call. Put its arguments in order before the first lang_next; the last may be left to their
 * defaults. At LANG_EVENT_DONE, get the result at index 0. */
LangStatus lang_begin(LangVm *vm, LangHandle function, LangHandle *call);

/* The body of an `extern fn`. It gets its arguments from `call`, then puts its result or uses lang_throw.
 * It runs inside lang_next, so it cannot run a call, load, collect, or end its own call or VM. */
typedef void LangCallback(LangVm *vm, LangHandle call, void *context);
/* As lang_declare, but with a callback in place of events. */
LangStatus lang_define(LangVm *vm, const char *name, const char *signature, LangCallback *callback,
                       void *context);

LangStatus lang_put_bool(LangVm *vm, LangHandle call, bool value);
LangStatus lang_put_int(LangVm *vm, LangHandle call, int64_t value);
LangStatus lang_put_float(LangVm *vm, LangHandle call, double value);
/* For a string or a Bytes. */
LangStatus lang_put_bytes(LangVm *vm, LangHandle call, const void *bytes, size_t size);

LangStatus lang_get_bool(LangVm *vm, LangHandle call, size_t index, bool *value);
LangStatus lang_get_int(LangVm *vm, LangHandle call, size_t index, int64_t *value);
LangStatus lang_get_float(LangVm *vm, LangHandle call, size_t index, double *value);
/* For a string or a Bytes. The bytes last until the callback returns, or the call ends. */
LangStatus lang_get_bytes(LangVm *vm, LangHandle call, size_t index, const char **bytes, size_t *size);

/* ---- The platform layer, which the WebAssembly build lacks ---- */

enum {
    LANG_GRANT_SYSTEM = 1,      /* files, processes, the network and the standard streams, with no events */
    LANG_GRANT_C_FUNCTIONS = 2, /* unsafe units, which can do all that the process can; implies the above */
    LANG_GRANT_JIT = 4          /* compiles hot code to machine code; gives the guest no new reach */
};

/* Grants a sum of the above, once, before the first call. `arguments` are what `os.args` gives. */
LangStatus lang_grant(LangVm *vm, unsigned grants, const char *const *arguments, size_t argument_count);
/* As lang_add, for a folder of units, or for a file: an archive, gzipped or not, or a unit, which brings
 * the folder that holds it. It grants the guest nothing. */
LangStatus lang_add_path(LangVm *vm, const char *path, const char **module);

#ifdef __cplusplus
}
#endif

#endif
