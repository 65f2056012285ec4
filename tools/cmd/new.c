/* `lang new`: starts a project that runs, tests and packs. */
#include "tools/cmd/new.h"

#include "platform/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/run/run.h"

static const char new_usage[] = "usage: lang new NAME\n"
                                "Makes the folder NAME, with a program, a test and an asset in it.\n"
                                "\n"
                                "  --help  show this help\n";

static const struct {
    const char *name, *content;
} new_files[] = {
    {"main.src", "import std.assets\n"
                 "import std.os\n"
                 "\n"
                 "fn greet(greeting: string, name: string) -> string { \"${greeting}, ${name}!\" }\n"
                 "\n"
                 "fn main() {\n"
                 "    let greeting = assets.text(\"greeting.txt\").trim()\n"
                 "    print(greet(greeting, os.args().first() ?? \"world\"))\n"
                 "}\n"
                 "\n"
                 "test \"a greeting names its reader\" {\n"
                 "    assert(greet(\"Hello\", \"reader\") == \"Hello, reader!\")\n"
                 "}\n"},
    {"assets/greeting.txt", "Hello\n"},
    {".gitignore", "*.bc\n*.tar.gz\n"},
};

static bool new_make(const char *folder, Arena *arena)
{
    FileNames names = {0};
    if (file_kind(folder) != FILE_MISSING && (file_list(folder, arena, &names) != 0 || names.count)) {
        fprintf(stderr, "lang new: %s already exists, and is not an empty folder\n", folder);
        return false;
    }
    Str path = str_format(arena, "%s/assets", folder);
    int code = file_make_folders(path.bytes, 0777);
    for (size_t i = 0; code == 0 && i < COUNT_OF(new_files); i++) {
        Str content = str_from(new_files[i].content);
        path = str_format(arena, "%s/%s", folder, new_files[i].name);
        code = file_write(path.bytes, &content, 1, false);
    }
    if (code)
        fprintf(stderr, "lang new: cannot make %s: %s\n", path.bytes, file_error(code));
    return code == 0;
}

int new_main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        command_answer("lang new", argv[i], new_usage);
        if (argv[i][0] == '-')
            command_usage_error("lang new", "there is no option %s", argv[i]);
    }
    if (argc != 2 || argv[1][0] == '\0')
        command_usage_error("lang new", "give one name, for the project's folder");

    Arena arena = {.allocator = command_allocator};
    bool made = new_make(argv[1], &arena);
    arena_free(&arena);
    if (made)
        printf("Made %s. In that folder, try:\n"
               "    lang run main.src\n"
               "    lang test\n"
               "    lang pack main.src --exe -o app%s\n",
               argv[1], strcmp(system_family(), "win32") == 0 ? ".exe" : "");
    return made ? 0 : RUN_FAILED;
}
