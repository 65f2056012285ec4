/* `lang pack`. */
#ifndef TOOLS_PACK_PACK_H
#define TOOLS_PACK_PACK_H

/* `argv[0]` is the subcommand's name. Returns the exit status. */
int pack_main(int argc, char **argv);

#endif
