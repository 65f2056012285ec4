/* Finds projects, and reads the plans that tools/project/ makes of them. */
#include "tools/plans.h"

#include "platform/file.h"
#include "tools/project/project.h"

enum { PLANS_LARGEST = 64 << 20 };

/* The absolute path of the project's folder, or nothing. */
static Str plans_locate(Arena *arena, const char *path)
{
    Str start = str_from(path);
    if (file_kind(path) != FILE_FOLDER)
        start = str_format(arena, "%.*s.", (int)file_name_start(start), path);
    Text folder = {.allocator = arena->allocator};
    Str found = project_find(start.bytes, &folder) ? str_copy(arena, text_str(&folder)) : STR("");
    text_free(&folder);
    return found;
}

static Str plans_shorten(Arena *arena, Str folder)
{
    Text here = {.allocator = arena->allocator};
    Str below = file_real_path(".", &here) == 0 ? text_str(&here) : STR(""), way = STR(".");
    for (size_t name; below.size > folder.size && (name = file_name_start(below)) > 0; below.size = name - 1)
        way = way.size == 1 ? STR("..") : str_format(arena, "../%s", way.bytes);
    if (!str_equal(below, folder))
        way = folder;
    text_free(&here);
    return way;
}

const char *plans_folder(Arena *arena, const char *path)
{
    Str folder = plans_locate(arena, path);
    return folder.size ? plans_shorten(arena, folder).bytes : NULL;
}

Str plans_root(Build *build, Str home)
{
    static const char *const folders[] = {ROOT_ASSETS, ROOT_NATIVE};
    for (size_t i = 0; build->in_project && i < COUNT_OF(folders); i++)
        if (file_kind(str_format(&build->arena, "%.*s%s", STR_ARG(home), folders[i]).bytes) == FILE_FOLDER)
            return home;
    return build->in_project ? build->project : home;
}

static Plan *plans_parse(Plans *plans, Str origin, const Text *text)
{
    Text error = {.allocator = plans->arena->allocator};
    Plan *plan = ARENA_NEW(plans->arena, Plan);
    bool sound = manifest_read_plan(plans->arena, origin, text_str(text), plan, &error);
    if (!sound)
        fprintf(stderr, "%s: %s\n", plans->command, text_str(&error).bytes);
    text_free(&error);
    return sound ? plan : NULL;
}

bool plans_find(Plans *plans, const char *path, const Plan **plan)
{
    Str folder = plans_locate(plans->arena, path);
    *plan = NULL;
    if (!folder.size)
        return true;
    bool added;
    TableValue *known = table_add(&plans->known, plans->arena, folder, &added);
    if (added) {
        Text text = {.allocator = plans->arena->allocator};
        Plan *made = project_plan(plans->command, folder.bytes, plans->offline, &text)
                         ? plans_parse(plans, STR("the project's plan"), &text)
                         : NULL;
        if (made)
            made->items[0].at = plans_shorten(plans->arena, folder);
        known->pointer = made;
        text_free(&text);
    }
    return (*plan = known->pointer) != NULL;
}

bool plans_read(Plans *plans, const char *file, const Plan **plan)
{
    Text text = {.allocator = plans->arena->allocator};
    int code = file_read(file, PLANS_LARGEST, &text);
    if (code)
        fprintf(stderr, "%s: cannot read %s: %s\n", plans->command, file, file_error(code));
    *plan = code ? NULL : plans_parse(plans, str_from(file), &text);
    text_free(&text);
    return *plan != NULL;
}
