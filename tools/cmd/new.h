/* `lang new`. */
#ifndef TOOLS_CMD_NEW_H
#define TOOLS_CMD_NEW_H

/* `argv[0]` is the subcommand's name. Returns the exit status. */
int new_main(int argc, char **argv);

#endif
