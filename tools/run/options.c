/* Reads langrun's command line. */
#include "base/compact.h"

#include "tools/run/options.h"

#include <stdlib.h>

#include "host/lang.h"
#include "loader/unit/variant.h"
#include "platform/file.h"

static const char help[] = "usage: langrun [OPTION]... PROGRAM [ARGUMENT]...\n"
                           "\n"
                           "Links and runs PROGRAM: a unit (.bc), a tarball or a packed executable.\n"
                           "Everything after it is the program's.\n"
                           "\n"
                           "  -L PATH            also seek modules in this folder or archive\n"
                           "  --main MODULE      start at this module of a tarball\n"
                           "  --check            link, but run nothing\n"
                           "  --platform SYSTEM  with --check, link as the system with this tag would:\n"
                           "                    " VARIANT_TAG_NAMES "\n"
                           "  --trace-link       show which file served each module\n"
                           "  --safe             refuse units that call C functions or reach raw memory\n"
                           "  --may RIGHTS       refuse a program that needs more than these, with commas\n"
                           "                     between: " RIGHT_NAMES "; - for none\n"
                           "  --max-heap SIZE    limit the heap: bytes, or a number with K, M or G\n"
                           "  --no-jit           only interpret\n"
                           "  --profile          report the time by function on standard error\n"
                           "  --folded FILE      write the time by stack to FILE, for a flame graph\n"
                           "  --help, --version\n"
                           "\n"
                           "LANGRUN_PATH lists more folders and archives, by absolute path.\n"
                           "The exit status is the program's, or 1 for an uncaught error, 2 for bad usage,\n"
                           "and 125 if the program cannot be loaded or linked.\n";

typedef struct {
    char **words;
    int count, next;
} Words;

static _Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

static _Noreturn void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("langrun: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry `langrun --help`.\n", stderr);
    va_end(arguments);
    exit(RUN_USAGE);
}

static _Noreturn void exit_after_printing(void)
{
    exit(fflush(stdout) == 0 ? 0 : RUN_FAILED);
}

/* Takes the value of `--name VALUE`, `--name=VALUE`, `-L VALUE` or `-LVALUE`, if `word` is that option. */
static bool take_value(Words *words, const char *word, const char *name, const char **value)
{
    static const char missing[] = "";
    size_t size = strlen(name);
    bool is_short = size == 2;
    if (strncmp(word, name, size) != 0 || (word[size] && !is_short && word[size] != '='))
        return false;
    if (word[size])
        *value = word + size + !is_short;
    else
        *value = words->next < words->count ? words->words[words->next++] : missing;
    /* A list of rights may be empty. */
    if (!**value && (strcmp(name, "--may") != 0 || *value == missing))
        usage_error("%s needs a value", name);
    return true;
}

/* Reads `65536`, `64k`, `64M`, `1GB` or `1GiB`. Returns 0 for anything else. */
static uint64_t parse_size(const char *text)
{
    static const char units[] = "kKmMgGtT";
    uint64_t size = 0;
    for (; *text >= '0' && *text <= '9'; text++) {
        if (size >> 59)
            return 0;
        size = size * 10 + (uint64_t)(*text - '0');
    }
    const char *unit = *text ? strchr(units, *text) : NULL;
    int shift = unit ? 10 * (int)((unit - units) / 2 + 1) : 0;
    text += unit != NULL;
    bool ends =
        !*text || strcmp(text, "B") == 0 || strcmp(text, "b") == 0 || (unit && strcmp(text, "iB") == 0);
    return ends && size <= UINT64_MAX >> shift ? size << shift : 0;
}

static void parse_option(Words *words, const char *word, RunOptions *options, const char **roots)
{
    const char *value;
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        fputs(help, stdout);
        exit_after_printing();
    } else if (strcmp(word, "--version") == 0) {
        printf("langrun %s\n", lang_version());
        exit_after_printing();
    } else if (strcmp(word, "--check") == 0) {
        options->check = true;
    } else if (strcmp(word, "--trace-link") == 0) {
        options->trace_link = true;
    } else if (strcmp(word, "--safe") == 0) {
        options->safe = true;
    } else if (strcmp(word, "--no-jit") == 0) {
        options->no_jit = true;
    } else if (strcmp(word, "--profile") == 0) {
        options->profile = true;
    } else if (take_value(words, word, "-L", &value)) {
        roots[options->root_count++] = value;
    } else if (take_value(words, word, "--may", &value)) {
        Str unknown;
        if (!run_limit(options, value, &unknown))
            usage_error("--may: `%.*s` is no right: they are " RIGHT_NAMES, STR_ARG(unknown));
    } else if (take_value(words, word, "--max-heap", &value)) {
        options->max_heap = parse_size(value);
        if (options->max_heap == 0)
            usage_error("--max-heap takes a size such as 64M, not `%s`", value);
    } else if (take_value(words, word, "--platform", &options->platform)) {
        Str tags[VARIANT_MAX_TAGS];
        if (variant_tags(str_from(options->platform), tags) == 0)
            usage_error("--platform takes one of" VARIANT_TAG_NAMES ", not `%s`", options->platform);
    } else if (!take_value(words, word, "--main", &options->main) &&
               !take_value(words, word, "--folded", &options->folded)) {
        usage_error("there is no option %s", word);
    }
}

int options_read(int argc, char **argv, RunOptions *options, const char **roots)
{
    Words *words = &(Words){argv, argc, argc > 0};
    options->roots = roots;
    while (words->next < words->count && words->words[words->next][0] == '-') {
        const char *word = words->words[words->next++];
        if (strcmp(word, "--") == 0)
            break;
        parse_option(words, word, options, roots);
    }
    if (words->next >= words->count)
        usage_error("no program was given");
    if (options->platform && !options->check)
        usage_error("--platform needs --check: a program runs only on the system that it is linked for");
    if (options->folded && file_is_source_or_unit(options->folded))
        usage_error("--folded names the file to write, and `%s` would pass for a source or a unit",
                    options->folded);
    options->program = words->words[words->next++];
    return words->next;
}
