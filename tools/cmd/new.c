/* `lang new`: starts a project that runs, tests and packs. */
#include "tools/cmd/new.h"

#include "platform/file.h"
#include "tools/command.h"
#include "tools/project/glance.h"
#include "tools/run/run.h"

static const char new_usage[] =
    "usage: lang new [--lib] NAME\n"
    "Makes the folder NAME, with a lang.toml, a program, a test and an asset in it.\n"
    "\n"
    "  --lib   start a library in place of a program\n"
    "  --help  show this help\n";

enum { NEW_LONGEST_NAME = 64 };

/* `@` stands for the project's name. A table of these ends with a zeroed row. */
typedef struct {
    const char *name, *content;
} NewFile;

#define NEW_SETTINGS "name = \"@\"\nversion = \"1.0.0\"\n"
#define NEW_IGNORED "*.bc\n*.tar.gz\n"
#define NEW_GREET "fn greet(greeting: string, name: string) -> string { \"${greeting}, ${name}!\" }\n"
#define NEW_TEST                                                       \
    "test \"a greeting names its reader\" {\n"                         \
    "    assert(greet(\"Hello\", \"reader\") == \"Hello, reader!\")\n" \
    "}\n"

static const NewFile new_program[] = {
    {"lang.toml", NEW_SETTINGS "main = \"main\"\n"},
    {"main.src", "import std.assets\n"
                 "import std.os\n"
                 "\n" NEW_GREET "\n"
                 "fn main() {\n"
                 "    let greeting = assets.text(\"greeting.txt\").trim()\n"
                 "    print(greet(greeting, os.args().first() ?? \"world\"))\n"
                 "}\n"
                 "\n" NEW_TEST},
    {"assets/greeting.txt", "Hello\n"},
    /* The executable, but not a folder of modules that has its name. */
    {".gitignore", NEW_IGNORED "/@.exe\n/@\n!/@/\n"},
    {0},
};

static const NewFile new_library[] = {
    {"lang.toml", NEW_SETTINGS},
    {"@.src", "/// Addresses someone.\npub " NEW_GREET "\n" NEW_TEST},
    {".gitignore", NEW_IGNORED},
    {0},
};

/* Any folder may hold a project, so this makes a package's name of what it can: `my_tool` for `My-Tool`. */
static Str new_name(const char *folder, Arena *arena)
{
    Text path = {.allocator = command_allocator}, name = {.allocator = command_allocator};
    file_real_path(folder, &path);
    Str whole = text_str(&path);
    for (size_t i = file_name_start(whole); i < whole.size && name.size < NEW_LONGEST_NAME; i++) {
        char byte = whole.bytes[i], lower = (char)(byte | ' ');
        if (lower >= 'a' && lower <= 'z')
            text_byte(&name, (uint8_t)lower);
        else if (name.size)
            text_byte(&name, byte >= '0' && byte <= '9' ? (uint8_t)byte : '_');
    }
    Str made = glance_is_package_name(text_str(&name)) ? str_copy(arena, text_str(&name)) : STR("app");
    text_free(&path);
    text_free(&name);
    return made;
}

static Str new_fill(const char *text, Str name, Arena *arena)
{
    const char *at = strchr(text, '@');
    if (!at)
        return str_from(text);
    return str_format(arena, "%.*s%s%s", (int)(at - text), text, name.bytes,
                      new_fill(at + 1, name, arena).bytes);
}

static bool new_make(const char *folder, bool library, Arena *arena)
{
    FileNames names = {0};
    if (file_kind(folder) != FILE_MISSING && (file_list(folder, arena, &names) != 0 || names.count)) {
        fprintf(stderr, "lang new: %s already exists, and is not an empty folder\n", folder);
        return false;
    }
    Str path = str_format(arena, "%s%s", folder, library ? "" : "/assets");
    int code = file_make_folders(path.bytes, 0777);
    Str name = new_name(folder, arena);
    for (const NewFile *file = library ? new_library : new_program; code == 0 && file->name; file++) {
        Str content = new_fill(file->content, name, arena);
        path = str_format(arena, "%s/%s", folder, new_fill(file->name, name, arena).bytes);
        code = file_write(path.bytes, &content, 1, false);
    }
    if (code)
        fprintf(stderr, "lang new: cannot make %s: %s\n", path.bytes, file_error(code));
    return code == 0;
}

int new_main(int argc, char **argv)
{
    const char *folder = "";
    int count = 0;
    bool library = false;
    for (int i = 1; i < argc; i++) {
        command_answer("lang new", argv[i], new_usage);
        if (strcmp(argv[i], "--lib") == 0) {
            library = true;
        } else if (argv[i][0] == '-') {
            command_usage_error("lang new", "there is no option %s", argv[i]);
        } else {
            folder = argv[i];
            count++;
        }
    }
    if (count != 1 || folder[0] == '\0')
        command_usage_error("lang new", "give one name, for the project's folder");

    Arena arena = {.allocator = command_allocator};
    bool made = new_make(folder, library, &arena);
    arena_free(&arena);
    if (!made)
        return RUN_FAILED;
    printf("Made %s. In that folder, try:\n", folder);
    if (library)
        puts("    lang test\n    lang publish ../repository");
    else
        puts("    lang run\n    lang test\n    lang pack --exe");
    return 0;
}
