/* `lang doc`. */
#ifndef TOOLS_DOC_DOC_H
#define TOOLS_DOC_DOC_H

/* `argv[0]` is the subcommand's name. Returns the exit status. */
int doc_main(int argc, char **argv);

#endif
