/* Memory that never fails, and the options that every command has. */
#include "tools/command.h"

#include <stdlib.h>

#include "host/lang.h"
#include "tools/run/run.h"

static void *command_resize(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (!block) {
        fputs("lang: out of memory\n", stderr);
        exit(RUN_FAILED);
    }
    return block;
}

const Allocator command_allocator = {command_resize, NULL};

void command_usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", command);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry `%s --help`.\n", command);
    va_end(arguments);
    exit(RUN_USAGE);
}

void command_answer(const char *command, const char *word, const char *help)
{
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        fputs(help, stdout);
    else if (strcmp(word, "--version") == 0)
        printf("%.*s %s\n", (int)strcspn(command, " "), command, lang_version());
    else
        return;
    exit(fflush(stdout) == 0 ? 0 : RUN_FAILED);
}

bool command_take(const char *command, char ***words, const char *option, const char **value)
{
    const char *word = **words;
    size_t size = strlen(option);
    bool is_short = size == 2;
    if (strncmp(word, option, size) != 0 || (word[size] && !is_short && word[size] != '='))
        return false;
    *value = word[size] ? word + size + !is_short : *++*words;
    if (!*value || !**value)
        command_usage_error(command, "%s needs a value", option);
    return true;
}
