/* `lang lsp`: the Language Server Protocol, on standard input and output. */
#ifndef TOOLS_LSP_LSP_H
#define TOOLS_LSP_LSP_H

int lsp_main(int argc, char **argv);

#endif
