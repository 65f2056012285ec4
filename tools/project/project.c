/* Finds a project, and hands the rest to the modules of this folder. */
#include "tools/project/project.h"

#include "platform/file.h"
#include "tools/builtin.h"
#include "tools/command.h"

bool project_find(const char *start, Text *folder)
{
    Text here = {.allocator = command_allocator}, path = {.allocator = command_allocator};
    Str above = file_real_path(start, &here) == 0 ? text_str(&here) : STR("");
    bool found = false;
    while (above.size && !found) {
        text_clear(&path);
        text_format(&path, "%.*s/lang.toml", STR_ARG(above));
        found = file_kind(path.bytes) == FILE_REGULAR;
        size_t name = file_name_start(above);
        if (!found)
            above.size = name ? name - 1 : 0;
    }
    text_add(folder, above);
    text_free(&here);
    text_free(&path);
    return found;
}

static void project_answer(LangVm *host, LangHandle call, void *answer)
{
    Str text;
    if (lang_get_bytes(host, call, 0, &text.bytes, &text.size) == LANG_OK)
        text_add(answer, text);
}

static const BuiltinFunction project_functions[] = {
    {"project.plan.answer", project_answer, NULL},
    {0},
};

bool project_plan(const char *command, const char *folder, bool offline, Text *plan)
{
    const char *arguments[] = {command, folder, offline ? "offline" : "online"};
    Builtin program = {command, "project.plan", arguments, COUNT_OF(arguments), project_functions, plan};
    return builtin_run(&program) == 0;
}
