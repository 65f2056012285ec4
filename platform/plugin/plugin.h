/* The primitives under std.plugin, and the files of the plug-ins that a program has loaded. */
#ifndef PLATFORM_PLUGIN_PLUGIN_H
#define PLATFORM_PLUGIN_PLUGIN_H

#include "host/extend.h"

/* Once no VM of the program is left. */
void plugin_close_all(HostPlatform *platform);

extern const Native plugin_natives[];

#endif
