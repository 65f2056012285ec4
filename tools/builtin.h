/* Runs the parts of `lang` that are written in Lang.
 *
 * The build compiles each source of `builtin_modules` into `lang`. They are ordinary modules, which may
 * import `std` and each other: tools/project/plan.src says `module project.plan`. Only what a run imports is
 * linked. */
#ifndef TOOLS_BUILTIN_H
#define TOOLS_BUILTIN_H

#include "host/tool.h"

/* The body of an `extern fn`. A table of these ends with a zeroed row. */
typedef struct {
    const char *name; /* `project.plan.answer` */
    LangCallback *callback;
    /* Or else a `pub fn` with the same signature, whose module is linked at the first call. So a run that
     * makes none needs none of that module's C libraries. Its errors arrive as `host.Exception`. */
    const char *deferred;
} BuiltinFunction;

/* For a callback: an argument that is a string. */
Str builtin_argument(LangVm *host, LangHandle call, size_t index);

typedef struct {
    const char *command; /* starts each message: `lang add` */
    const char *module;  /* has the `main` */
    const char *const *arguments;
    size_t argument_count;
    const BuiltinFunction *functions; /* may be NULL */
    void *context;                    /* for their callbacks */
    bool no_jit;                      /* for a run so short that machine code would cost more than it saves */
} Builtin;

/* Runs `main` in a VM of its own, which has the system and is freed afterwards. Returns the exit status, and
 * has reported an uncaught error or a refused link. */
int builtin_run(const Builtin *program);

/* For a VM that has another program: offers it the modules whose names start with `prefix`, and `functions`.
 * Those with no callback arrive as events. */
LangStatus builtin_offer(LangVm *host, const char *prefix, const BuiltinFunction *functions, void *context);
/* Begins a call of a loaded module's function whose parameters are strings. `*call` is 0 unless there is one
 * to end. */
LangStatus builtin_begin(LangVm *host, const char *name, const Str *arguments, size_t count,
                         LangHandle *call);

#endif
