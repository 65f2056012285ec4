/* langrun's command line. */
#ifndef TOOLS_RUN_OPTIONS_H
#define TOOLS_RUN_OPTIONS_H

#include "tools/run/run.h"

/* Reads up to the program's name, and returns the position of the word after it. `roots` has room for every
 * word. It ends the process for bad usage, `--help` and `--version`. */
int options_read(int argc, char **argv, RunOptions *options, const char **roots);

#endif
