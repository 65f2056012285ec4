/* `lang test` and `lang check`. Each takes the words from its own name on, and returns the exit status. */
#ifndef TOOLS_RUN_TRIAL_H
#define TOOLS_RUN_TRIAL_H

int trial_test_main(int argc, char **argv);
int trial_check_main(int argc, char **argv);

#endif
