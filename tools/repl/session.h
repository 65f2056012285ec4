/* Runs what is typed into the REPL, or given to `lang run -e`, in one VM. */
#ifndef TOOLS_REPL_SESSION_H
#define TOOLS_REPL_SESSION_H

#include "platform/loop/tether.h"
#include "tools/repl/entry.h"
#include "tools/run/launch.h"

typedef struct {
    Launch *launch;
    Entries entries;
    EntryNames names;
    Tether *tether;   /* NULL unless Ctrl-C is watched */
    bool interrupted; /* the last call was */
} ReplSession;

/* Makes the VM. `options` has the arguments, and must last. False after saying why not. */
bool session_open(ReplSession *session, Launch *launch, RunOptions *options, bool interruptible);
/* Runs each phrase of a text until one fails, which it reports. */
bool session_run(ReplSession *session, SourceFile file);
/* Calls a `pub fn` of a builtin module, with `argument` unless that is zeroed, and appends its result unless
 * that is NULL. */
bool session_call(ReplSession *session, const char *module, const char *function, Str argument, Text *result);
/* Ends the process. */
_Noreturn void session_exit(ReplSession *session, int status);

#endif
