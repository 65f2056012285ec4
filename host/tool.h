/* What Lang's own commands need of a VM beyond lang.h. Unlike that, it may change with any release. */
#ifndef HOST_TOOL_H
#define HOST_TOOL_H

#pragma GCC visibility push(default)
#include "host/lang.h"
#pragma GCC visibility pop

#include "loader/roots/packages.h"

/* The text behind lang_error, which may hold any bytes. */
Text *host_error(LangVm *host);
/* Both set lang_error and return the status. */
LangStatus host_fail(LangVm *host, LangStatus status, const char *format, ...) PRINTF_LIKE(3, 4);
LangStatus host_out_of_memory(LangVm *host);
/* The same for a failure that loader/roots/root.h describes, whose cause is in host_error. */
LangStatus host_root_failed(LangVm *host, Arena *arena);

/* Offers a unit that outlives the VM. If `unit->module` is empty, this reads the unit and fills it in. */
LangStatus host_add_unit(LangVm *host, RootUnit *unit);

/* The program's scope, and the packages that it needs. */
Packages *host_packages(LangVm *host);

/* Links a module, and runs no initialiser. One that has not been offered is missing. Unless NULL, `log`
 * receives a line for each module that is read. */
LangStatus host_link_only(LangVm *host, const char *module, Text *log);

/* Says when functions get better code, for testing: `eager`, `hasty` or `plain`. Other names do nothing. */
void host_set_pace(LangVm *host, Str name);

/* Finds the `main` of a module that is linked, for lang_begin, and checks its type. */
LangStatus host_find_main(LangVm *host, const char *module, LangHandle *main);
/* The int that a finished direct call returned or exited with; 0 if it has none. */
int host_exit_status(LangVm *host, LangHandle call);

/* A `test` block. Start one zeroed. */
typedef struct {
    Str name;
    uint32_t line;
    uint32_t next; /* where the search goes on */
} HostTest;

/* Moves `test` to the next one of a module that is linked. False after the last. */
bool host_next_test(LangVm *host, Str module, HostTest *test);
LangStatus host_begin_test(LangVm *host, Str module, const HostTest *test, LangHandle *call);

typedef struct {
    /* Receives the functions, outermost first: `app.main;app.parse;(collector)`. It must not use the VM. */
    void (*taken)(void *context, Str stack);
    void *context;
    LangVm *host;
    Text stack; /* for its owner to free */
} HostSampler;

/* Comes before any code runs. The sampler must last as long as its VM runs. False when out of memory. */
bool host_set_sampler(HostSampler *sampler);
/* Any thread may call this. Requests that come before the sample is taken count as one. */
void host_request_sample(LangVm *host);

#endif
