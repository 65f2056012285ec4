/* lang: hands the command line to one of its commands. */
#include "platform/system.h"
#include "tools/cmd/new.h"
#include "tools/command.h"
#include "tools/doc/doc.h"
#include "tools/fmt/fmt.h"
#include "tools/pack/pack.h"
#include "tools/run/launch.h"
#include "tools/run/run.h"

static const char help[] = "usage: lang COMMAND [ARGUMENT]...\n"
                           "\n"
                           "  run SOURCE.src [ARGUMENT]...   compile a program and run it\n"
                           "  test [PATH]...                 run the `test` blocks\n"
                           "  check [--strict] [PATH]...     report errors and warnings, and write nothing\n"
                           "  new NAME                       start a project\n"
                           "  pack SOURCE.src -o FILE        make one tarball or executable\n"
                           "  fmt [--check] [PATH]...        lay out sources in the one style\n"
                           "  doc [-o DIR] [PATH]...         write a library's reference as Markdown\n"
                           "  --help, --version\n"
                           "\n"
                           "`lang COMMAND --help` lists a command's options.\n";

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"run", launch_run_main}, {"test", launch_test_main}, {"check", launch_check_main},
    {"new", new_main},        {"pack", pack_main},        {"fmt", fmt_main},
    {"doc", doc_main},
};

int main(int argc, char **argv)
{
    if (!system_start(&argc, &argv))
        return RUN_FAILED;
    if (argc < 2)
        command_usage_error("lang", "no command was given");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].main(argc - 1, argv + 1);
    command_answer("lang", argv[1], help);
    if (str_ends_with(str_from(argv[1]), STR(".src")))
        command_usage_error("lang", "there is no command %s: to run it, use `lang run %s`", argv[1], argv[1]);
    command_usage_error("lang", "there is no %s %s", argv[1][0] == '-' ? "option" : "command", argv[1]);
}
