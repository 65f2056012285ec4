/* Compiling a program in memory in order to run it, which leaves no file behind; and `lang run`, which does
 * only that. A function that fails has said why on standard error. */
#ifndef TOOLS_RUN_LAUNCH_H
#define TOOLS_RUN_LAUNCH_H

#include "loader/link/program.h"
#include "tools/plans.h"
#include "tools/run/run.h"

/* What it compiles lasts as long as its arena, so one that runs a program to its end is static. */
typedef struct {
    Arena arena;
    BuildOptions build;
    Plans plans;
    const char **includes;
    bool no_jit;
} Launch;

void launch_start(Launch *launch, const char *command, int argc);
/* Takes -I, --no-jit or --offline, and answers or refuses any other word. */
void launch_take_option(Launch *launch, char ***word, const char *help);

/* The named variant if it suits this system, else the most specific that does; NULL if none does. */
const BuildVariant *launch_choose(const BuildModule *module);
/* Gives `options` the units of a finished build, its packages and its roots. */
bool launch_prepare(const Launch *launch, Build *build, RunOptions *options);

/* These two build and prepare, and give 0 or an exit status. A folder stands for its project's `main`. */
int launch_compile(Launch *launch, const char *path, RunOptions *options);
/* The text is taken to lie in the project, or else in the working folder. All of the project's packages are
 * made ready, for launch_offer. */
int launch_compile_text(Launch *launch, Str text, RunOptions *options);
/* Compiles one more module of that folder, and offers it with what it imports. */
bool launch_offer(Launch *launch, LangVm *host, Str module);

/* Appends the absolute path of a linked module's source. False if it is not at hand. */
bool launch_find_source(const Module *module, Text *path);

int launch_run_main(int argc, char **argv);

#endif
