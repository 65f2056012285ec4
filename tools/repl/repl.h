/* `lang repl` and `lang run -e`. Each returns the exit status, or ends the process. */
#ifndef TOOLS_REPL_REPL_H
#define TOOLS_REPL_REPL_H

#include "tools/run/launch.h"

int repl_main(int argc, char **argv);
/* `options` has the program's arguments. */
int repl_run_text(Launch *launch, Str text, RunOptions *options);

#endif
