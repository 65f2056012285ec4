/* Compiles a program in memory, and hands it to a run. */
#include "tools/run/launch.h"

#include "loader/unit/variant.h"
#include "platform/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/disk.h"
#include "tools/repl/repl.h"

static const char run_help[] = "usage: lang run [OPTION]... [SOURCE.src] [ARGUMENT]...\n"
                               "       lang run [OPTION]... -e TEXT [ARGUMENT]...\n"
                               "\n"
                               "Compiles a program and runs it, without writing any file.\n"
                               "Everything after the source is the program's. In a project, the source\n"
                               "may be left out: it is the `main` of lang.toml.\n"
                               "\n"
                               "  -e TEXT       run a program, or statements as `lang repl` does\n"
                               "  -I DIR        also seek modules in this folder or archive\n"
                               "  --may RIGHTS  refuse a program that reaches more, as in --may files,env\n"
                               "  --no-jit      only interpret\n"
                               "  --offline     fetch no package\n"
                               "  --help, --version\n";

/* The source of launch_compile_text. */
#define LAUNCH_TEXT_FILE "_text.src"

/* The disk, with that one more file. */
typedef struct {
    Workspace workspace; /* first, so that its functions can find the rest */
    const char *path;
    Str text;
} TextWorkspace;

void launch_start(Launch *launch, const char *command, int argc)
{
    launch->arena.allocator = command_allocator;
    launch->includes = ARENA_ARRAY(&launch->arena, const char *, argc);
    launch->plans = (Plans){.arena = &launch->arena, .command = command};
    launch->build = (BuildOptions){
        .workspace = &disk_workspace, .command = command, .includes = launch->includes, .in_memory = true};
}

void launch_take_option(Launch *launch, char ***word, const char *help)
{
    const char *command = launch->build.command;
    if (command_take(command, word, "-I", &launch->includes[launch->build.include_count])) {
        launch->build.include_count++;
    } else if (strcmp(**word, "--no-jit") == 0) {
        launch->no_jit = true;
    } else if (strcmp(**word, "--offline") == 0) {
        launch->plans.offline = true;
    } else {
        command_answer(command, **word, help);
        command_usage_error(command, "there is no option %s", **word);
    }
}

const BuildVariant *launch_choose(const BuildModule *module)
{
    const BuildVariant *best = NULL;
    int best_rank = VARIANT_MAX_TAGS;
    for (uint32_t i = 0; i < module->variants.count; i++) {
        const BuildVariant *variant = &module->variants.items[i];
        int rank = variant_rank(str_from(system_tag()), variant->platform);
        if (rank >= 0 && variant->named)
            return variant;
        if (rank >= 0 && rank < best_rank) {
            best = variant;
            best_rank = rank;
        }
    }
    return best;
}

static Str launch_origin(const BuildVariant *variant)
{
    return variant->source_path.size ? variant->source_path : variant->unit_path;
}

bool launch_prepare(const Launch *launch, Build *build, RunOptions *options)
{
    const BuildModule *entry = build->named.items[0];
    Str root = plans_root(build, entry->home);
    RunUnit *units = ARENA_ARRAY(&build->arena, RunUnit, build->finished.count);
    options->command = build->options.command;
    options->units = units;
    options->program = root.size ? root.bytes : ".";
    options->project = &build->packages.program;
    options->no_jit = launch->no_jit;
    /* The entry was finished last, and goes first. */
    for (uint32_t i = build->finished.count; i > 0; i--) {
        const BuildModule *module = build->finished.items[i - 1];
        const BuildVariant *variant = module->scope == entry->scope ? launch_choose(module) : NULL;
        if (variant) {
            units[options->unit_count++] =
                (RunUnit){str_copy(&build->arena, launch_origin(variant)).bytes, variant->unit};
        } else if (module == entry) {
            fprintf(stderr, "%s: `%.*s` has no variant for this system\n", options->command,
                    STR_ARG(entry->name));
            return false;
        }
    }
    const char **roots = ARENA_ARRAY(&build->arena, const char *, build->options.include_count);
    for (size_t i = 0; i < build->options.include_count; i++)
        if (file_kind(launch->includes[i]) != FILE_MISSING)
            roots[options->root_count++] = launch->includes[i];
    options->roots = roots;
    return true;
}

/* Starts a build in the project that holds `path`, if one does. NULL if that cannot be planned. */
static Build *launch_new_build(Launch *launch, const char *path)
{
    Build *build = arena_copy(&launch->arena, &(Build){.options = launch->build}, sizeof *build);
    return plans_find(&launch->plans, path, &build->options.plan) ? build : NULL;
}

static bool launch_build_main(Build *build, const char *folder)
{
    const Manifest *project = build->options.plan ? &build->options.plan->items[0] : NULL;
    if (project && project->main.size)
        return build_run_module(build, project->main);
    if (project)
        fprintf(stderr, "%s: %.*s is a library: name a source to run, or give lang.toml a `main`\n",
                build->options.command, STR_ARG(project->package));
    else
        fprintf(stderr, "%s: %s is a folder, and is in no project: name a source\n", build->options.command,
                folder);
    return false;
}

int launch_compile(Launch *launch, const char *path, RunOptions *options)
{
    Build *build = launch_new_build(launch, path);
    if (!build ||
        !(file_kind(path) == FILE_FOLDER ? launch_build_main(build, path) : build_run(build, &path, 1)))
        return RUN_FAILED;
    return launch_prepare(launch, build, options) ? 0 : RUN_REFUSED;
}

static const char *launch_read(const Workspace *workspace, const char *path, Arena *arena, Str *content)
{
    const TextWorkspace *extended = (const TextWorkspace *)workspace;
    if (strcmp(path, extended->path) != 0)
        return disk_workspace.read(workspace, path, arena, content);
    *content = extended->text;
    return NULL;
}

int launch_compile_text(Launch *launch, Str text, RunOptions *options)
{
    const char *project = plans_folder(&launch->arena, ".");
    TextWorkspace *workspace = ARENA_NEW(&launch->arena, TextWorkspace);
    *workspace = (TextWorkspace){disk_workspace, LAUNCH_TEXT_FILE, text};
    workspace->workspace.read = launch_read;
    if (project)
        workspace->path = str_format(&launch->arena, "%s/" LAUNCH_TEXT_FILE, project).bytes;
    Build *build = launch_new_build(launch, ".");
    if (!build)
        return RUN_FAILED;
    build->options.workspace = &workspace->workspace;
    if (!build_open(build) || !build_run_packages(build) || !build_run(build, &workspace->path, 1))
        return RUN_FAILED;
    return launch_prepare(launch, build, options) ? 0 : RUN_REFUSED;
}

/* Each has a build of its own, which sees the files as they are now. */
bool launch_offer(Launch *launch, LangVm *host, Str module)
{
    Build *build = launch_new_build(launch, ".");
    bool good = build && build_run_module(build, module);
    for (uint32_t i = 0; good && i < build->finished.count; i++) {
        const BuildModule *built = build->finished.items[i];
        const BuildVariant *variant = built->scope == &build->packages.program ? launch_choose(built) : NULL;
        if (variant)
            good = host_add_unit(host, &(RootUnit){.origin = launch_origin(variant),
                                                   .bytes = variant->unit}) == LANG_OK;
    }
    return good;
}

/* Beside its unit; or for one that came in an archive, under the working folder. */
bool launch_find_source(const Module *module, Text *path)
{
    Arena arena = {.allocator = command_allocator};
    Str found = str_copy(&arena, module->origin);
    if (str_ends_with(found, STR(".bc")))
        found = str_format(&arena, "%.*s.src", (int)(found.size - strlen(".bc")), found.bytes);
    /* A package's source would be mistaken for the program's of the same name. */
    if (file_kind(found.bytes) != FILE_REGULAR && module->scope->kind != SCOPE_PACKAGE)
        found = str_copy(&arena, module->unit.source);
    bool exists = file_kind(found.bytes) == FILE_REGULAR;
    if (exists && file_is_absolute(found))
        text_add(path, found);
    else if (exists)
        exists = file_real_path(found.bytes, path) == 0;
    arena_free(&arena);
    return exists;
}

/* In a project the first word may be an argument. A script may go without `.src`, but then has no dot. */
static bool launch_is_source(const char *word)
{
    FileKind kind = file_kind(word);
    return str_ends_with(str_from(word), STR(".src")) ||
           (kind != FILE_MISSING && kind != FILE_FOLDER &&
            !strchr(word + file_name_start(str_from(word)), '.'));
}

int launch_run_main(int argc, char **argv)
{
    static Launch launch;
    static RunOptions options;
    launch_start(&launch, "lang run", argc);
    const char *text = NULL, *may;
    Str unknown;
    char **word = argv + 1;
    for (; !text && *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        if (command_take("lang run", &word, "--may", &may)) {
            if (!run_limit(&options, may, &unknown))
                command_usage_error("lang run", "--may: `%.*s` is no right: they are " RIGHT_NAMES,
                                    STR_ARG(unknown));
        } else if (!command_take("lang run", &word, "-e", &text)) {
            launch_take_option(&launch, &word, run_help);
        }
    }
    word += !text && *word && **word == '-';
    bool named = !text && ((*word && launch_is_source(*word)) || !plans_folder(&launch.arena, "."));
    if (named && !*word)
        command_usage_error(
            "lang run",
            "no source was given, and there is no lang.toml with a `name` and a `version` here or above");
    const char *path = named ? *word++ : ".";
    options.arguments = (const char *const *)word;
    options.argument_count = (size_t)(argv + argc - word);
    if (text)
        return repl_run_text(&launch, str_from(text), &options);
    int status = launch_compile(&launch, path, &options);
    return status ? status : run_program(&options);
}
