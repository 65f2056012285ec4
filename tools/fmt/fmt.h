/* `lang fmt`. */
#ifndef TOOLS_FMT_FMT_H
#define TOOLS_FMT_FMT_H

/* `argv[0]` is the subcommand's name. Returns the exit status. */
int fmt_main(int argc, char **argv);

#endif
