/* Compiles a program in memory, then runs its `main`, its tests or nothing. */
#include "tools/run/launch.h"

#include <stdlib.h>

#include "compiler/build/build.h"
#include "loader/unit/variant.h"
#include "platform/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/disk.h"
#include "tools/plans.h"
#include "tools/run/run.h"
#include "tools/sources.h"

static const char run_help[] = "usage: lang run [OPTION]... [SOURCE.src] [ARGUMENT]...\n"
                               "\n"
                               "Compiles a program and runs it, without writing any file.\n"
                               "Everything after the source is the program's. In a project, the source\n"
                               "may be left out: it is the `main` of lang.toml.\n"
                               "\n"
                               "  -I DIR     also seek modules in this folder or archive\n"
                               "  --no-jit   only interpret\n"
                               "  --offline  fetch no package\n"
                               "  --help, --version\n";

static const char test_help[] =
    "usage: lang test [OPTION]... [PATH]...\n"
    "\n"
    "Runs the `test` blocks of each source, and of the sources under each folder.\n"
    "Without a path it takes the project, or else the working folder.\n"
    "The exit status is 1 if any fails.\n"
    "\n"
    "  -I DIR          also seek modules in this folder or archive\n"
    "  --filter TEXT   run only the tests whose names contain TEXT\n"
    "  --no-jit        only interpret\n"
    "  --offline       fetch no package\n"
    "  --strict        make warnings errors\n"
    "  --help, --version\n";

static const char check_help[] =
    "usage: lang check [OPTION]... [PATH]...\n"
    "\n"
    "Compiles each source, and the sources under each folder, with their `test` blocks. It reports\n"
    "errors and warnings, and writes no file. Without a path it takes the project, or else the\n"
    "working folder. The exit status is 1 if there is an error.\n"
    "\n"
    "  -I DIR     also seek modules in this folder or archive\n"
    "  --offline  fetch no package\n"
    "  --strict   make warnings errors\n"
    "  --help, --version\n";

/* The disk, with a memory of what has been reported. */
typedef struct {
    Workspace workspace; /* first, so that its functions can find the rest */
    Arena *arena;
    Table messages;
} Told;

typedef struct {
    Told told;
    Arena arena;
    BuildOptions build;
    Plans plans;
    const char **includes;
    bool no_jit;
    const char *filter;
    const char *path; /* of the source whose tests are running */
    unsigned passed, failed;
} Launch;

static void launch_start(Launch *launch, const char *command, int argc)
{
    launch->arena.allocator = command_allocator;
    launch->includes = ARENA_ARRAY(&launch->arena, const char *, argc);
    launch->plans = (Plans){.arena = &launch->arena, .command = command};
    launch->build = (BuildOptions){
        .workspace = &disk_workspace, .command = command, .includes = launch->includes, .in_memory = true};
}

static void launch_take_option(Launch *launch, char ***word, const char *help)
{
    const char *command = launch->build.command;
    if (command_take(command, word, "-I", &launch->includes[launch->build.include_count])) {
        launch->build.include_count++;
    } else if (help != check_help && strcmp(**word, "--no-jit") == 0) {
        launch->no_jit = true;
    } else if (strcmp(**word, "--offline") == 0) {
        launch->plans.offline = true;
    } else if (help != run_help && strcmp(**word, "--strict") == 0) {
        launch->build.warnings = WARNINGS_AS_ERRORS;
    } else if (help != test_help || !command_take(command, word, "--filter", &launch->filter)) {
        command_answer(command, **word, help);
        command_usage_error(command, "there is no option %s", **word);
    }
}

/* The named variant if it suits this system, else the most specific that does; NULL if none does. */
static const BuildVariant *launch_choose(const BuildModule *module)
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

/* The units of a finished build, its packages and its root. */
static bool launch_prepare(const Launch *launch, Build *build, RunOptions *options)
{
    const BuildModule *entry = build->named.items[0];
    Str root = plans_root(build, entry->home);
    RunUnit *units = ARENA_ARRAY(&build->arena, RunUnit, build->finished.count);
    *options = (RunOptions){.command = build->options.command,
                            .units = units,
                            .program = root.size ? root.bytes : ".",
                            .project = &build->packages.program,
                            .no_jit = launch->no_jit};
    /* The entry was finished last, and goes first. */
    for (uint32_t i = build->finished.count; i > 0; i--) {
        const BuildModule *module = build->finished.items[i - 1];
        const BuildVariant *variant = module->scope == entry->scope ? launch_choose(module) : NULL;
        if (variant) {
            Str origin = variant->source_path.size ? variant->source_path : variant->unit_path;
            units[options->unit_count++] = (RunUnit){str_copy(&build->arena, origin).bytes, variant->unit};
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

/* In a project the first word may be an argument. A script may go without `.src`, but then has no dot. */
static bool launch_is_source(const char *word)
{
    FileKind kind = file_kind(word);
    return file_is_source_or_unit(word) || (kind != FILE_MISSING && kind != FILE_FOLDER &&
                                            !strchr(word + file_name_start(str_from(word)), '.'));
}

static bool launch_build_main(Build *build)
{
    const Manifest *project = &build->options.plan->items[0];
    if (project->main.size)
        return build_run_module(build, project->main);
    fprintf(stderr, "lang run: %.*s is a library: name a source to run, or give lang.toml a `main`\n",
            STR_ARG(project->package));
    return false;
}

int launch_run_main(int argc, char **argv)
{
    /* The run leaves its memory to the system, and may use the units until the process ends. */
    static Launch launch;
    static Build build;
    launch_start(&launch, "lang run", argc);
    char **word = argv + 1;
    for (; *word && **word == '-' && strcmp(*word, "--") != 0; word++)
        launch_take_option(&launch, &word, run_help);
    word += *word && **word == '-';
    bool named = (*word && launch_is_source(*word)) || !plans_folder(&launch.arena, ".");
    if (named && !*word)
        command_usage_error("lang run", "no source was given, and there is no lang.toml here or above");
    build.options = launch.build;
    RunOptions options;
    if (!plans_find(&launch.plans, named ? *word : ".", &build.options.plan) ||
        !(named ? build_run(&build, (const char *const *)word++, 1) : launch_build_main(&build)))
        return RUN_FAILED;
    if (!launch_prepare(&launch, &build, &options))
        return RUN_REFUSED;
    options.arguments = (const char *const *)word;
    options.argument_count = (size_t)(argv + argc - word);
    return run_program(&options);
}

static void launch_report(void *context, Str name, uint32_t line, const char *failure)
{
    Launch *launch = context;
    *(failure ? &launch->failed : &launch->passed) += 1;
    printf("%s %s:%u %.*s\n", failure ? "FAIL" : "ok  ", launch->path, (unsigned)line, STR_ARG(name));
    while (failure && *failure) {
        size_t size = strcspn(failure, "\n");
        printf("     %.*s\n", (int)size, failure);
        failure += size + (failure[size] != 0);
    }
    fflush(stdout);
}

/* Whether a source is for this system and has tests. One that does not parse is taken, so that it is
 * reported. */
static bool launch_has_tests(const char *path)
{
    Arena arena = {.allocator = command_allocator};
    Str whole = str_from(path);
    CatalogName name;
    if (catalog_parse_name(str_slice(whole, file_name_start(whole), whole.size), &name) &&
        variant_rank(str_from(system_tag()), name.platform) < 0)
        return false;
    Text text = {.allocator = command_allocator};
    Source source;
    Ast ast = {0};
    bool taken = file_read(path, SOURCE_MAX_SIZE, &text) ||
                 !source_open(&source, &arena, &(SourceFile){whole, text_str(&text)}, 1) ||
                 !parser_run(&source, PARSE_ALL, &ast);
    for (const Item *item = ast.items; item; item = item->next)
        taken |= item->kind == ITEM_TEST;
    text_free(&text);
    arena_free(&arena);
    return taken;
}

/* Each source is a program of its own, so its tests start from fresh globals. */
static bool launch_test_source(Launch *launch, const char *path)
{
    Build build = {.options = launch->build};
    RunOptions options;
    launch->path = path;
    bool ran = plans_find(&launch->plans, path, &build.options.plan) && build_run(&build, &path, 1) &&
               launch_prepare(launch, &build, &options) &&
               run_tests(&options, launch->filter, launch_report, launch) == 0;
    build_free(&build);
    return ran;
}

/* A module that several sources import is compiled for each of them, but each of its messages is shown once.
 * One takes at most three lines: the text, the source and the caret. */
static void launch_tell_once(const Workspace *workspace, Str lines)
{
    Told *told = (Told *)workspace;
    while (lines.size) {
        size_t size = 0;
        for (int count = 0; size < lines.size && count < 3; size++)
            count += lines.bytes[size] == '\n';
        bool added;
        table_add(&told->messages, told->arena, str_copy(told->arena, str_slice(lines, 0, size)), &added);
        if (added)
            disk_workspace.report(&disk_workspace, str_slice(lines, 0, size));
        lines = str_slice(lines, size, lines.size);
    }
}

/* Reads the command line of `lang test` or `lang check`. False if a folder could not be listed. */
static bool launch_take_paths(Launch *launch, char **argv, const char *help, FileNames *paths)
{
    launch->told = (Told){.workspace = disk_workspace, .arena = &launch->arena};
    launch->told.workspace.report = launch_tell_once;
    launch->build.workspace = &launch->told.workspace;
    launch->build.tests = true;
    launch->build.warnings = WARNINGS_SHOWN;
    bool good = true, named = false, only_paths = false;
    for (char **word = argv + 1; *word; word++) {
        if (only_paths || **word != '-') {
            good &= sources_find(launch->build.command, *word, &launch->arena, paths);
            named = true;
        } else if (strcmp(*word, "--") == 0) {
            only_paths = true;
        } else {
            launch_take_option(launch, &word, help);
        }
    }
    const char *project = named ? NULL : plans_folder(&launch->arena, ".");
    return named ? good : sources_find(launch->build.command, project ? project : ".", &launch->arena, paths);
}

/* Neighbours of one project share a build, so that what they import is compiled once. */
static bool launch_check(Launch *launch, const char *const *names, size_t count)
{
    bool good = true;
    size_t start = 0;
    do {
        Build build = {.options = launch->build};
        bool planned = plans_find(&launch->plans, count ? names[start] : ".", &build.options.plan);
        size_t end = start + (count > 0);
        for (const Plan *next; end < count && plans_find(&launch->plans, names[end], &next) == planned &&
                               next == build.options.plan;)
            end++;
        good &= planned && build_run(&build, names + start, end - start);
        build_free(&build);
        start = end;
    } while (start < count);
    return good;
}

int launch_check_main(int argc, char **argv)
{
    Launch launch = {0};
    launch_start(&launch, "lang check", argc);
    FileNames paths = {0};
    bool good = launch_take_paths(&launch, argv, check_help, &paths);
    const char **names = ARENA_ARRAY(&launch.arena, const char *, paths.count);
    for (uint32_t i = 0; i < paths.count; i++)
        names[i] = paths.items[i].bytes;
    if (good && !paths.count)
        fputs("lang check: found no `.src` file\n", stderr);
    good &= launch_check(&launch, names, paths.count);
    arena_free(&launch.arena);
    return good ? 0 : RUN_FAILED;
}

int launch_test_main(int argc, char **argv)
{
    Launch launch = {0};
    launch_start(&launch, "lang test", argc);
    FileNames paths = {0};
    bool good = launch_take_paths(&launch, argv, test_help, &paths);
    unsigned broken = 0;
    for (uint32_t i = 0; i < paths.count; i++)
        broken +=
            launch_has_tests(paths.items[i].bytes) && !launch_test_source(&launch, paths.items[i].bytes);
    printf("%u passed, %u failed", launch.passed, launch.failed);
    if (broken)
        printf(", %u source%s could not be run", broken, broken == 1 ? "" : "s");
    putchar('\n');
    arena_free(&launch.arena);
    return good && !broken && !launch.failed && fflush(stdout) == 0 ? 0 : RUN_FAILED;
}
