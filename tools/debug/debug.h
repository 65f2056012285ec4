/* `lang debug`. docs/architecture.md says how its parts fit. */
#ifndef TOOLS_DEBUG_DEBUG_H
#define TOOLS_DEBUG_DEBUG_H

#include "host/probe.h"

int debug_main(int argc, char **argv);

/* Appends the rows that outline.src reads. */
void debug_write_outline(const HostProbe *probe, Text *out);

#endif
