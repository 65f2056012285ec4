/* lang: hands the command line to one of its commands. */
#include "platform/system.h"
#include "tools/cmd/new.h"
#include "tools/command.h"
#include "tools/debug/debug.h"
#include "tools/doc/doc.h"
#include "tools/fmt/fmt.h"
#include "tools/lsp/lsp.h"
#include "tools/pack/pack.h"
#include "tools/project/project.h"
#include "tools/repl/repl.h"
#include "tools/run/trial.h"

static const char help[] =
    "usage: lang COMMAND [ARGUMENT]...\n"
    "\n"
    "  run [SOURCE.src] [ARG]...      compile a program and run it\n"
    "  test [PATH]...                 run the `test` blocks\n"
    "  check [--strict] [PATH]...     report errors and warnings\n"
    "  pack [SOURCE.src] -o FILE      make one tarball or executable\n"
    "  fmt [--check] [PATH]...        lay out sources in the one style\n"
    "  doc [-o DIR] [PATH]...         write a library's reference as Markdown\n"
    "  repl                           run declarations and statements as they are typed\n"
    "  lsp                            be an editor's language server\n"
    "  debug                          be an editor's debugger\n"
    "\n"
    "  new [--lib] NAME               start a project\n"
    "  add NAME --from REPO           make the project need a package\n"
    "  remove NAME                    take a package out of the project\n"
    "  get                            fetch its packages into the cache\n"
    "  update [FILE] [NAME]...        update its packages, or a shipped program's\n"
    "  publish REPO                   pack the project into a repository\n"
    "  key FILE                       make a key to sign a repository with\n"
    "  install NAME --from REPO       install a tool; also list, update or remove\n"
    "\n"
    "  --help, --version\n"
    "\n"
    "`lang COMMAND --help` lists a command's options.\n";

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"run", launch_run_main}, {"test", trial_test_main}, {"check", trial_check_main},
    {"new", new_main},        {"pack", pack_main},       {"fmt", fmt_main},
    {"doc", doc_main},        {"add", project_main},     {"remove", project_main},
    {"get", project_main},    {"update", project_main},  {"publish", project_main},
    {"key", project_main},    {"install", project_main}, {"repl", repl_main},
    {"debug", debug_main},    {"lsp", lsp_main},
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
