/* `lang run`, `lang test` and `lang check`, which compile in memory and so leave no file behind. Each takes
 * the words from its own name on, and returns the exit status. */
#ifndef TOOLS_RUN_LAUNCH_H
#define TOOLS_RUN_LAUNCH_H

int launch_run_main(int argc, char **argv);
int launch_test_main(int argc, char **argv);
int launch_check_main(int argc, char **argv);

#endif
