/* Rights: what code may reach beyond computing, as a set. docs/rights.md says what each one covers. */
#ifndef LOADER_LINK_RIGHTS_H
#define LOADER_LINK_RIGHTS_H

#include "base/text.h"

enum {
    RIGHT_FILES = 1,
    RIGHT_NETWORK = 2,
    RIGHT_PROCESS = 4,
    RIGHT_ENV = 8,
    RIGHT_PLUGINS = 16,
    RIGHT_C = 32,
    RIGHTS_ALL = 63,
    RIGHT_COUNT = 6
};

typedef uint8_t Rights;

/* For messages. */
#define RIGHT_NAMES "files, network, process, env, plugins and c"

/* All that a grant of `may` allows: C can do whatever the process can. */
static inline Rights rights_allowed(Rights may)
{
    return may & RIGHT_C ? RIGHTS_ALL : may;
}

/* The name of the right `1 << position`. */
const char *rights_name(unsigned position);
/* The right of that name, or 0. */
Rights rights_find(Str name);
/* Reads `files,env`; `-` and the empty text are no rights. On failure `*unknown` is the word at fault. */
bool rights_parse(Str text, Rights *rights, Str *unknown);
/* Appends what rights_parse reads: `files,env`, or `-`. */
void rights_write(Rights rights, Text *out);
/* Appends them for a sentence: `files, network and env`, or `no rights`. */
void rights_describe(Rights rights, Text *out);

#endif
