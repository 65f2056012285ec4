/* Compiles sources with their `test` blocks, and runs those or nothing. */
#include "tools/run/trial.h"

#include "loader/roots/permit.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"
#include "platform/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/disk.h"
#include "tools/run/coverage.h"
#include "tools/run/launch.h"
#include "tools/sources.h"

static const char test_help[] =
    "usage: lang test [OPTION]... [PATH]...\n"
    "\n"
    "Runs the `test` blocks of each source, and of the sources under each folder.\n"
    "Without a path it takes the project, or else the working folder.\n"
    "The exit status is 1 if any fails.\n"
    "\n"
    "  -I DIR          also seek modules in this folder or archive\n"
    "  --coverage      report which lines have run\n"
    "  --lcov FILE     the same, and write an lcov tracefile\n"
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
    Launch launch;
    Told told;
    const char *filter, *lcov;
    bool covering;
    LineCoverage coverage;
    const char *path; /* of the source whose tests are running */
    unsigned passed, failed;
} Trial;

static void trial_take_option(Trial *trial, char ***word, const char *help)
{
    const char *command = trial->launch.build.command;
    bool tests = help == test_help;
    if (strcmp(**word, "--strict") == 0)
        trial->launch.build.warnings = WARNINGS_AS_ERRORS;
    else if (tests &&
             (strcmp(**word, "--coverage") == 0 || command_take(command, word, "--lcov", &trial->lcov)))
        trial->covering = true;
    else if (!tests && strcmp(**word, "--no-jit") == 0)
        command_usage_error(command, "there is no option %s", **word);
    else if (!tests || !command_take(command, word, "--filter", &trial->filter))
        launch_take_option(&trial->launch, word, help);
}

static void trial_report(void *context, Str name, uint32_t line, const char *failure)
{
    Trial *trial = context;
    *(failure ? &trial->failed : &trial->passed) += 1;
    printf("%s %s:%u %.*s\n", failure ? "FAIL" : "ok  ", trial->path, (unsigned)line, STR_ARG(name));
    while (failure && *failure) {
        size_t size = strcspn(failure, "\n");
        printf("     %.*s\n", (int)size, failure);
        failure += size + (failure[size] != 0);
    }
    fflush(stdout);
}

/* Whether a source is for this system and has tests. One that does not parse is taken, so that it is
 * reported. */
static bool trial_has_tests(const char *path)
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
static bool trial_test_source(Trial *trial, const char *path)
{
    Build build = {.options = trial->launch.build};
    RunOptions options = {.watcher = trial->covering ? &trial->coverage.watcher : NULL};
    trial->path = path;
    bool ran = plans_find(&trial->launch.plans, path, &build.options.plan) && build_run(&build, &path, 1) &&
               launch_prepare(&trial->launch, &build, &options) &&
               run_tests(&options, trial->filter, trial_report, trial) == 0;
    build_free(&build);
    return ran;
}

/* A module that several sources import is compiled for each of them, but each of its messages is shown once.
 * One takes at most three lines: the text, the source and the caret. */
static void trial_tell_once(const Workspace *workspace, Str lines)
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
static bool trial_take_paths(Trial *trial, char **argv, const char *help, FileNames *paths)
{
    trial->told = (Told){.workspace = disk_workspace, .arena = &trial->launch.arena};
    trial->told.workspace.report = trial_tell_once;
    trial->launch.build.workspace = &trial->told.workspace;
    trial->launch.build.tests = true;
    trial->launch.build.warnings = WARNINGS_SHOWN;
    bool good = true, named = false, only_paths = false;
    for (char **word = argv + 1; *word; word++) {
        if (only_paths || **word != '-') {
            good &= sources_find(trial->launch.build.command, *word, &trial->launch.arena, paths);
            named = true;
        } else if (strcmp(*word, "--") == 0) {
            only_paths = true;
        } else {
            trial_take_option(trial, &word, help);
        }
    }
    const char *project = named ? NULL : plans_folder(&trial->launch.arena, ".");
    return named ? good
                 : sources_find(trial->launch.build.command, project ? project : ".", &trial->launch.arena,
                                paths);
}

static bool trial_check_rights(Build *build)
{
    Scope *program = &build->packages.program;
    VECTOR(Unit) units = {0};
    Text problems = {.allocator = command_allocator};
    for (uint32_t i = 0; program->needs.count && i < build->finished.count; i++) {
        const BuildModule *module = build->finished.items[i];
        for (uint32_t v = 0; module->scope == program && v < module->variants.count; v++) {
            Unit unit;
            if (unit_read(&build->arena, module->variants.items[v].unit, false, &unit, &problems))
                (void)VECTOR_PUSH(&build->arena, units, unit);
        }
    }
    bool good = permit_check_units(&build->arena, program, units.items, units.count, &problems);
    if (!good)
        fprintf(stderr, "lang check: the program would not link\n%s", text_str(&problems).bytes);
    text_free(&problems);
    return good;
}

/* Neighbours of one project share a build, so that what they import is compiled once. */
static bool trial_check(Trial *trial, const char *const *names, size_t count)
{
    bool good = true;
    size_t start = 0;
    do {
        Build build = {.options = trial->launch.build};
        bool planned = plans_find(&trial->launch.plans, count ? names[start] : ".", &build.options.plan);
        size_t end = start + (count > 0);
        for (const Plan *next; end < count &&
                               plans_find(&trial->launch.plans, names[end], &next) == planned &&
                               next == build.options.plan;)
            end++;
        good &= planned && build_run(&build, names + start, end - start) && trial_check_rights(&build);
        build_free(&build);
        start = end;
    } while (start < count);
    return good;
}

int trial_check_main(int argc, char **argv)
{
    Trial trial = {0};
    launch_start(&trial.launch, "lang check", argc);
    FileNames paths = {0};
    bool good = trial_take_paths(&trial, argv, check_help, &paths);
    const char **names = ARENA_ARRAY(&trial.launch.arena, const char *, paths.count);
    for (uint32_t i = 0; i < paths.count; i++)
        names[i] = paths.items[i].bytes;
    if (good && !paths.count)
        fputs("lang check: found no `.src` file\n", stderr);
    good &= trial_check(&trial, names, paths.count);
    arena_free(&trial.launch.arena);
    return good ? 0 : RUN_FAILED;
}

/* A source that no test has reached is compiled only for its lines. */
static void trial_cover_source(Trial *trial, const char *path)
{
    Build build = {.options = trial->launch.build};
    build.options.warnings = WARNINGS_SILENT;
    if (plans_find(&trial->launch.plans, path, &build.options.plan) && build_run(&build, &path, 1)) {
        const BuildVariant *variant = launch_choose(build.named.items[0]);
        if (variant && variant->named)
            coverage_add_unit(&trial->coverage, str_from(path), variant->unit);
    }
    build_free(&build);
}

static bool trial_report_coverage(Trial *trial, FileNames paths)
{
    for (uint32_t i = 0; i < paths.count; i++)
        if (!coverage_has(&trial->coverage, paths.items[i].bytes))
            trial_cover_source(trial, paths.items[i].bytes);
    Text text = {.allocator = command_allocator};
    coverage_write_table(&trial->coverage, &text);
    fputs(text.bytes, stdout);
    text_clear(&text);
    coverage_write_lcov(&trial->coverage, &text);
    Str content = text_str(&text);
    int code = trial->lcov ? file_write(trial->lcov, &content, 1, false) : 0;
    if (code)
        fprintf(stderr, "lang test: cannot write %s: %s\n", trial->lcov, file_error(code));
    text_free(&text);
    return code == 0;
}

int trial_test_main(int argc, char **argv)
{
    Trial trial = {0};
    launch_start(&trial.launch, "lang test", argc);
    FileNames paths = {0};
    bool good = trial_take_paths(&trial, argv, test_help, &paths);
    if (trial.lcov && file_is_source_or_unit(trial.lcov))
        command_usage_error("lang test", "--lcov would replace %s: it names the file to write", trial.lcov);
    coverage_start(&trial.coverage, &trial.launch.arena);
    unsigned broken = 0;
    for (uint32_t i = 0; i < paths.count; i++)
        broken += trial_has_tests(paths.items[i].bytes) && !trial_test_source(&trial, paths.items[i].bytes);
    bool idle = good && !broken && trial.passed + trial.failed == 0;
    if (idle && trial.filter)
        fprintf(stderr, "lang test: found no tests: no test has `%s` in its name\n", trial.filter);
    else if (idle)
        fputs("lang test: found no tests: write one as `test \"name\" { assert(true) }`\n", stderr);
    if (trial.covering)
        good &= trial_report_coverage(&trial, paths);
    printf("%u passed, %u failed", trial.passed, trial.failed);
    if (broken)
        printf(", %u source%s could not be run", broken, broken == 1 ? "" : "s");
    putchar('\n');
    arena_free(&trial.launch.arena);
    return good && !broken && !trial.failed && fflush(stdout) == 0 ? 0 : RUN_FAILED;
}
