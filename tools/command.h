/* What the commands but langrun have in common: their memory, and their command lines. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include "base/text.h"

/* Never fails: when memory runs out, it says so and ends the process. */
extern const Allocator command_allocator;

/* Prints the problem and a pointer to `--help`, and exits with status 2. */
_Noreturn void command_usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* If `word` is `--help`, `-h` or `--version`, answers it and exits. */
void command_answer(const char *command, const char *word, const char *help);
/* If `**words` is the option, as `-I DIR`, `-IDIR`, `--name VALUE` or `--name=VALUE`, gives its value and
 * leaves `*words` at its last word. The words end with NULL. */
bool command_take(const char *command, char ***words, const char *option, const char **value);

#endif
