/* Finds a project, and hands the rest to the modules of this folder. */
#include "tools/project/project.h"

#include "platform/file.h"
#include "platform/roots/roots.h"
#include "tools/builtin.h"
#include "tools/command.h"
#include "tools/project/glance.h"

enum { PROJECT_LARGEST_SETTINGS = 64 << 20 };

/* False if the folder has no such file. `*code` is set if it has, but that cannot be read. */
static bool project_read(Str folder, const char *name, Text *content, int *code)
{
    Text path = {.allocator = command_allocator};
    text_format(&path, "%.*s/%s", STR_ARG(folder), name);
    bool found = file_kind(path.bytes) == FILE_REGULAR;
    *code = found ? file_read(path.bytes, PROJECT_LARGEST_SETTINGS, content) : 0;
    text_free(&path);
    return found;
}

static bool project_is_at(Str folder)
{
    Text settings = {.allocator = command_allocator};
    int code;
    bool found = project_read(folder, "lang.toml", &settings, &code);
    /* So that a project's file is known in UTF-16 too, and its reader can name that as the fault. */
    size_t kept = 0;
    for (size_t i = 0; i < settings.size; i++)
        if (settings.bytes[i])
            settings.bytes[kept++] = settings.bytes[i];
    found = found && (code || glance_is_project(str_slice(text_str(&settings), 0, kept)));
    text_free(&settings);
    return found;
}

/* Empty above the top. `/` and `C:\` keep their separator, without which they would mean something else. */
static Str project_parent(Str folder)
{
    size_t name = file_name_start(folder);
    if (!name || name == folder.size)
        return STR("");
    Str parent = str_slice(folder, 0, name - 1);
    return file_name_start(parent) ? parent : str_slice(folder, 0, name);
}

bool project_find(const char *start, Text *folder)
{
    Text here = {.allocator = command_allocator};
    Str above = file_real_path(start, &here) == 0 ? text_str(&here) : STR("");
    bool found = false;
    while (above.size && !found) {
        found = project_is_at(above);
        if (!found)
            above = project_parent(above);
    }
    text_add(folder, above);
    text_free(&here);
    return found;
}

/* ---- The functions of host.src ---- */

static void project_answer(LangVm *host, LangHandle call, void *answer)
{
    Str text;
    if (lang_get_bytes(host, call, 0, &text.bytes, &text.size) == LANG_OK)
        text_add(answer, text);
}

static void project_version(LangVm *host, LangHandle call, void *context)
{
    (void)context;
    lang_put_bytes(host, call, lang_version(), strlen(lang_version()));
}

static void project_folder(LangVm *host, LangHandle call, void *context)
{
    (void)context;
    Str given;
    if (lang_get_bytes(host, call, 0, &given.bytes, &given.size))
        return;
    Text start = {.allocator = command_allocator}, folder = {.allocator = command_allocator};
    text_add(&start, given);
    project_find(text_str(&start).bytes, &folder);
    lang_put_bytes(host, call, text_str(&folder).bytes, folder.size);
    text_free(&start);
    text_free(&folder);
}

static bool project_add_bundled(Root *root, Text *out, Text *error)
{
    RootPaths paths = {0};
    bool done = root_list(root, STR(ROOT_PACKAGES), root->arena, &paths, error);
    for (uint32_t i = 0; done && i < paths.count; i++) {
        const char *inside = strchr(paths.items[i].bytes + strlen(ROOT_PACKAGES), '/');
        if (inside && strcmp(inside + 1, ROOT_MANIFEST) == 0) {
            Str content = {0};
            done = root->read(root, paths.items[i], false, &content, error) != ROOT_FAILED;
            text_byte(out, 0);
            text_add(out, content);
        }
    }
    return done;
}

static bool project_add_manifests(Roots *roots, Str path, bool bundled, Text *out, Text *error)
{
    if (!roots_open(roots, str_copy(&roots->arena, path).bytes, error))
        return false;
    Root *root = roots->list.items[0];
    manifest_write(&root->manifest, out);
    return !bundled || project_add_bundled(root, out, error);
}

static void project_manifests(LangVm *host, LangHandle call, void *context)
{
    (void)context;
    Str path;
    bool bundled;
    if (lang_get_bytes(host, call, 0, &path.bytes, &path.size) || lang_get_bool(host, call, 1, &bundled))
        return;
    Roots roots = {.arena.allocator = command_allocator};
    Text out = {.allocator = command_allocator}, error = {.allocator = command_allocator};
    if (project_add_manifests(&roots, path, bundled, &out, &error))
        lang_put_bytes(host, call, text_str(&out).bytes, out.size);
    else
        lang_throw(host, call, text_str(&error).bytes, error.size, 0);
    text_free(&out);
    text_free(&error);
    roots_close(&roots);
}

const BuiltinFunction project_functions[] = {
    {"project.host.answer", project_answer, NULL},
    {"project.host.lang_version", project_version, NULL},
    {"project.host.project_folder", project_folder, NULL},
    {"project.host.manifests", project_manifests, NULL},
    {"project.host.get_text", NULL, "project.remote.get_text"},
    {"project.host.download", NULL, "project.remote.download"},
    {"project.host.new_secret_key", NULL, "project.signing.new_secret_key"},
    {"project.host.public_key", NULL, "project.signing.public_key"},
    {"project.host.sign", NULL, "project.signing.sign"},
    {"project.host.verify", NULL, "project.signing.verify"},
    {0},
};

/* ---- Programs ---- */

static int project_run(const char *command, const char *module, const char *const *arguments, size_t count,
                       Text *answer)
{
    return builtin_run(&(Builtin){.command = command,
                                  .module = module,
                                  .arguments = arguments,
                                  .argument_count = count,
                                  .functions = project_functions,
                                  .context = answer,
                                  .no_jit = true});
}

/* Starting a VM takes longer than all the rest of a short run, and most projects need nothing. */
static bool project_plan_plainly(Str folder, Text *plan)
{
    Text settings = {.allocator = command_allocator}, manifest = {.allocator = command_allocator};
    int code;
    bool plain = !strpbrk(folder.bytes, "\r\n") && !project_read(folder, "lang.lock", &settings, &code) &&
                 project_read(folder, "lang.toml", &settings, &code) && !code &&
                 glance_manifest(text_str(&settings), &manifest);
    if (plain)
        text_format(plan, "at %s\n%s", folder.bytes, manifest.bytes);
    text_free(&settings);
    text_free(&manifest);
    return plain;
}

bool project_plan(const char *command, const char *folder, bool offline, Text *plan)
{
    if (project_plan_plainly(str_from(folder), plan))
        return true;
    const char *arguments[] = {command, folder, offline ? "offline" : "online"};
    return project_run(command, "project.plan", arguments, COUNT_OF(arguments), plan) == 0;
}

bool project_runtime(const char *command, const char *target, const char *from, const char *key, bool offline,
                     Text *path)
{
    const char *arguments[] = {command, target, from ? from : "", key ? key : "",
                               offline ? "offline" : "online"};
    return project_run(command, "project.runtime", arguments, COUNT_OF(arguments), path) == 0;
}

int project_main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        command_answer("lang", argv[1], "");
    return project_run("lang", "project.main", (const char *const *)argv, (size_t)argc, NULL);
}
