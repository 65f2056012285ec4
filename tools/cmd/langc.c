/* langc: reads the command line, and compiles the sources that it names. */
#include "compiler/build/build.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/disk.h"
#include "tools/run/run.h"

static const char help[] =
    "usage: langc [-c] [-I DIR]... [-o FILE] [--strict] SOURCE.src...\n"
    "\n"
    "Compiles each source to a unit (.bc) beside it, after the sources that it imports,\n"
    "with all their platform variants. A unit that is up to date is left alone.\n"
    "\n"
    "  -c        compile only the named sources, against the units of their imports\n"
    "  -I DIR    also seek modules in this folder or archive, after the source's root\n"
    "  -o FILE   write the unit of the one named source to FILE\n"
    "  --strict  make warnings errors\n"
    "  --help, --version\n"
    "\n"
    "The exit status is 1 for an error in a source, and 2 for bad usage.\n";

int main(int argc, char **argv)
{
    if (!system_start(&argc, &argv) || argc == 0)
        return RUN_FAILED;
    Arena arena = {.allocator = command_allocator};
    const char **includes = ARENA_ARRAY(&arena, const char *, argc),
               **paths = ARENA_ARRAY(&arena, const char *, argc);
    Build build = {.options = {.workspace = &disk_workspace,
                               .command = "langc",
                               .includes = includes,
                               .warnings = WARNINGS_SHOWN}};
    BuildOptions *options = &build.options;
    size_t count = 0;
    bool only_paths = false;
    for (char **word = argv + 1; *word; word++) {
        if (only_paths || **word != '-') {
            paths[count++] = *word;
        } else if (strcmp(*word, "--") == 0) {
            only_paths = true;
        } else if (strcmp(*word, "-c") == 0) {
            options->named_only = true;
        } else if (strcmp(*word, "--strict") == 0) {
            options->warnings = WARNINGS_AS_ERRORS;
        } else if (command_take("langc", &word, "-I", &includes[options->include_count])) {
            options->include_count++;
        } else if (!command_take("langc", &word, "-o", &options->output)) {
            command_answer("langc", *word, help);
            command_usage_error("langc", "there is no option %s", *word);
        }
    }
    if (count == 0)
        command_usage_error("langc", "no source was given");
    if (options->output && count > 1)
        command_usage_error("langc", "-o takes one source, but %zu were given", count);
    if (options->output && (str_ends_with(str_from(options->output), STR(".src")) ||
                            disk_workspace.is_same(&disk_workspace, options->output, paths[0])))
        command_usage_error("langc", "-o %s would write over a source", options->output);
    bool good = build_run(&build, paths, count);
    build_free(&build);
    arena_free(&arena);
    return good ? 0 : RUN_FAILED;
}
