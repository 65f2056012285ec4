/* Linking a plug-in into a program that is running, on any of its threads. */
#ifndef HOST_PLUGIN_H
#define HOST_PLUGIN_H

#include "host/extend.h"

/* The caller fills in the first group, and must not move it. */
typedef struct {
    Str path;
    Scope *loader; /* of the module that asks */
    Rights may;
    Root *root;
    const RootUnit *unit; /* if it is one unit, whose root is its folder; else NULL */
    Packages packages;    /* with its first three fields; `program` becomes the plug-in's scope */

    /* All that must be initialised before it is used, in order. One of its own is last. */
    VECTOR(Module *) modules;
} HostPlugin;

/* Either links it, or leaves the program as it was. A refusal is appended as indented lines. The caller holds
 * the program's lock. */
LinkStatus host_link_plugin(LangVm *host, HostPlugin *plugin, Text *refusal);

#endif
