/* The parts of lang.h's platform layer that the commands use with more choices than a host has. */
#ifndef PLATFORM_GRANT_H
#define PLATFORM_GRANT_H

#include "host/tool.h"
#include "platform/roots/roots.h"

/* Makes an empty Roots that lasts as long as the VM. NULL when out of memory. */
Roots *grant_new_roots(LangVm *host);
/* Lets the VM search what was opened there. It offers a unit that was opened under its own name, whatever
 * its file is called. */
LangStatus grant_add_roots(LangVm *host, Roots *roots);

/* After lang_grant: links as `system` would, loading no C library. Nothing may then run. */
void grant_link_as(LangVm *host, Str system);

/* As LANG_GRANT_JIT. Unless `metered`, compiled code counts no steps, so a budget cannot stop it. If
 * `named`, it is listed for `perf`. */
void grant_jit(LangVm *host, bool metered, bool named);

/* In place of lang_free, just before the process exits. `host` may be NULL. */
void grant_stop_workers(LangVm *host);

#endif
