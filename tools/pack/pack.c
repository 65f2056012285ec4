/* `lang pack`: its options, and the order of its steps. */
#include "tools/pack/pack.h"

#include "loader/unit/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/pack/steps.h"
#include "tools/project/project.h"
#include "tools/run/run.h"

static const char pack_usage[] =
    "usage: lang pack PROGRAM -o FILE [OPTION]... [-- LINKER-ARG...]\n"
    "       lang pack [-o FILE] [OPTION]... [-- LINKER-ARG...]\n"
    "       lang pack PROGRAM --upgrade -I PACKAGE.tar.gz... (-o FILE | --check)\n"
    "Makes one file of a program: the modules that it reaches with all their variants,\n"
    "its assets/ and native/ folders, and its packages. PROGRAM is a source, a unit, a\n"
    "tarball or a packed executable; without one, it is the project, and FILE is\n"
    "named after that.\n"
    "\n"
    "  -o FILE            what to write: a gzipped tarball, or a plain one if FILE ends in .tar\n"
    "  -I DIR             also seek compiled modules in this folder or archive\n"
    "  -m MODULE          add a module that the program does not import\n"
    "  --external MODULE  leave a module to the roots of whoever runs the tarball\n"
    "  --exe              write an executable: the runtime with the program attached\n"
    "  --static           write a static executable, with its C functions linked in by $CC\n"
    "  --runtime FILE     use this langrun, which may be another system's\n"
    "  --target TARGET    with --exe: fetch the runtime of this target, such as windows-x86_64\n"
    "  --from REPO        the repository of runtimes, in place of LANG_RUNTIMES\n"
    "  --key KEY          the key that signs that repository\n"
    "  --header FILE      with --static: resolve C functions as this header declares them\n"
    "  --package          write the project as a package, as is done for a library\n"
    "  --upgrade          give a shipped program the newer packages that -I names, and keep\n"
    "                     its form and its runtime; with --check, only prove that it links\n"
    "  --debug            keep the names of locals, for a debugger\n"
    "  --offline          fetch nothing\n"
    "  --help             show this help\n";

bool pack_fail(Pack *pack, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&pack->error, format, arguments);
    va_end(arguments);
    return false;
}

Str pack_own_folder(Pack *pack)
{
    Text path = {.allocator = pack->arena.allocator};
    system_executable(&path);
    Str folder = str_copy(&pack->arena, str_slice(text_str(&path), 0, file_name_start(text_str(&path))));
    text_free(&path);
    return folder;
}

static bool pack_take_list(Pack *pack, char ***word, const char *option, PackWords *list)
{
    const char *value;
    return command_take(PACK_COMMAND, word, option, &value) && VECTOR_PUSH(&pack->arena, *list, value);
}

static bool pack_take_flag(PackOptions *options, const char *word)
{
    bool *flag = strcmp(word, "--package") == 0   ? &options->package
                 : strcmp(word, "--upgrade") == 0 ? &options->upgrade
                 : strcmp(word, "--check") == 0   ? &options->check
                 : strcmp(word, "--debug") == 0   ? &options->debug
                 : strcmp(word, "--offline") == 0 ? &options->offline
                                                  : NULL;
    if (flag)
        *flag = true;
    return flag != NULL;
}

static void pack_check_modules(const PackWords *names)
{
    for (uint32_t i = 0; i < names->count; i++) {
        Str name = str_from(names->items[i]);
        if (unit_is_standard(name))
            command_usage_error(PACK_COMMAND, "%s is part of every runtime, and is never packed", name.bytes);
        if (!unit_is_module_name(name))
            command_usage_error(PACK_COMMAND, "`%s` is not a module's name, such as net.feed", name.bytes);
    }
}

/* What is wrong with the options as a whole; NULL if nothing is. */
static const char *pack_find_conflict(Pack *pack)
{
    const PackOptions *options = &pack->options;
    if (!options->program && (options->upgrade || !(options->plan || plans_folder(&pack->arena, "."))))
        return "name the program to pack";
    if (options->check && (!options->upgrade || options->output))
        return "--check needs --upgrade, and takes the place of -o";
    if (!options->output && !options->check && (options->program || options->plan))
        return "name the file to write with -o";
    if (options->package && (options->program || options->form != PACK_TARBALL || options->externals.count))
        return "--package makes a tarball of the whole project: name no program, and no other form";
    if (options->upgrade && (options->form != PACK_TARBALL || options->plan || !options->includes.count))
        return "--upgrade takes the new packages from -I, and keeps the program's form";
    if (options->output && file_is_source_or_unit(options->output))
        return "-o names a file that would pass for a source or a unit";
    if (options->form == PACK_TARBALL && options->runtime && !options->upgrade)
        return "--runtime needs --exe or --static";
    if (options->target && (options->form != PACK_EXECUTABLE || options->runtime))
        return "--target needs --exe, and takes the place of --runtime";
    if (!options->target && (options->repository || options->key))
        return "--from and --key need --target";
    if (options->form != PACK_TARBALL && options->externals.count)
        return "--external is for tarballs: an executable loads no module from outside itself";
    if (options->form != PACK_STATIC && (options->headers.count || options->linker_arguments.count))
        return "--header and the arguments after `--` need --static";
    return NULL;
}

static void pack_parse_options(Pack *pack, char **word)
{
    PackOptions *options = &pack->options;
    for (; *word && strcmp(*word, "--") != 0; word++) {
        if (**word != '-') {
            if (options->program)
                command_usage_error(PACK_COMMAND, "`%s` is a second program; -m adds a module", *word);
            options->program = *word;
        } else if (strcmp(*word, "--static") == 0) {
            options->form = PACK_STATIC;
        } else if (strcmp(*word, "--exe") == 0) {
            options->form = options->form == PACK_STATIC ? PACK_STATIC : PACK_EXECUTABLE;
        } else if (!pack_take_flag(options, *word) &&
                   !command_take(PACK_COMMAND, &word, "-o", &options->output) &&
                   !command_take(PACK_COMMAND, &word, "--plan", &options->plan) &&
                   !command_take(PACK_COMMAND, &word, "--target", &options->target) &&
                   !command_take(PACK_COMMAND, &word, "--from", &options->repository) &&
                   !command_take(PACK_COMMAND, &word, "--key", &options->key) &&
                   !command_take(PACK_COMMAND, &word, "--runtime", &options->runtime) &&
                   !pack_take_list(pack, &word, "-I", &options->includes) &&
                   !pack_take_list(pack, &word, "-m", &options->modules) &&
                   !pack_take_list(pack, &word, "--external", &options->externals) &&
                   !pack_take_list(pack, &word, "--header", &options->headers)) {
            command_answer(PACK_COMMAND, *word, pack_usage);
            command_usage_error(PACK_COMMAND, "there is no option %s", *word);
        }
    }
    while (*word && *++word)
        (void)VECTOR_PUSH(&pack->arena, options->linker_arguments, *word);
    const char *conflict = pack_find_conflict(pack);
    if (conflict)
        command_usage_error(PACK_COMMAND, "%s", conflict);
    pack_check_modules(&options->modules);
    pack_check_modules(&options->externals);
}

static bool pack_fetch_runtime(Pack *pack)
{
    PackOptions *options = &pack->options;
    Text path = {.allocator = pack->arena.allocator};
    bool fetched = project_runtime(PACK_COMMAND, options->target, options->repository, options->key,
                                   options->offline, &path);
    options->runtime = str_copy(&pack->arena, text_str(&path)).bytes;
    text_free(&path);
    return fetched;
}

bool pack_get_runtime(Pack *pack)
{
    if (pack->options.target && !pack_fetch_runtime(pack))
        return false;
    const char *path = pack->options.runtime;
    if (!path)
        path = str_format(&pack->arena, "%slangrun%s", pack_own_folder(pack).bytes,
                          strcmp(system_family(), "win32") == 0 ? ".exe" : "")
                   .bytes;
    pack->runtime_path = path;
    if (pack->options.form == PACK_STATIC)
        return pack_prelink(pack, &pack->runtime);
    int code = file_read(path, PACK_LARGEST_RUNTIME, &pack->runtime);
    return code == 0 || pack_fail(pack, "cannot read the runtime %s: %s", path, file_error(code));
}

static void pack_report_names(Pack *pack, const char *heading, const RootPaths *names)
{
    for (uint32_t i = 0; i < names->count; i++)
        text_format(&pack->report, "%s %.*s%s", i ? "," : heading, STR_ARG(names->items[i]),
                    i + 1 == names->count ? "\n" : "");
}

static void pack_close_inputs(Pack *pack)
{
    build_free(&pack->build);
    pack->build = (Build){0};
    roots_close(&pack->roots);
}

static bool pack_write(Pack *pack)
{
    const PackOptions *options = &pack->options;
    Text made = {.allocator = pack->arena.allocator};
    bool executable = options->form != PACK_TARBALL;
    bool plain = !executable && str_ends_with(str_from(options->output), STR(".tar"));
    bool written =
        plain || (executable ? pack_attach(pack, pack->runtime_path, text_str(&pack->runtime), &made)
                             : pack_compress(pack, &made));
    Str content = text_str(plain ? &pack->archive : &made);
    pack_report_names(pack, "external:", &pack->externals);
    pack_report_names(pack, "links on:", &pack->systems);
    /* The output may be one of them, and Windows does not replace a file that is mapped. */
    pack_close_inputs(pack);
    int code = written ? file_write(options->output, &content, 1, executable) : 0;
    if (code)
        written = pack_fail(pack, "cannot write %s: %s", options->output, file_error(code));
    text_format(&pack->report, "wrote %s, %zu bytes\n", options->output, content.size);
    text_free(&made);
    return written;
}

static Pack pack_new(void)
{
    Text empty = {.allocator = command_allocator};
    return (Pack){.arena.allocator = command_allocator,
                  .roots.arena.allocator = command_allocator,
                  .error = empty,
                  .archive = empty,
                  .checksums = empty,
                  .report = empty,
                  .warnings = empty,
                  .runtime = empty};
}

static void pack_free(Pack *pack)
{
    text_free(&pack->runtime);
    text_free(&pack->warnings);
    text_free(&pack->report);
    text_free(&pack->checksums);
    text_free(&pack->archive);
    text_free(&pack->error);
    pack_close_inputs(pack);
    arena_free(&pack->arena);
}

static bool pack_upgrade(Pack *pack)
{
    Pack before = pack_new();
    before.options = (PackOptions){.program = pack->options.program, .upgrade = true};
    /* One that does not link as it is may yet be mended. */
    (void)(pack_open(&before) && pack_gather(&before) && pack_link(&before));
    bool proved = pack_check_upgrade(pack, &before);
    pack_free(&before);
    return proved;
}

static bool pack_prepare(Pack *pack)
{
    if (!pack_open(pack) || !pack_gather(pack))
        return false;
    if (pack->options.upgrade)
        return pack_upgrade(pack);
    if (!pack_link(pack) || (pack->options.form != PACK_TARBALL && !pack_get_runtime(pack)))
        return false;
    pack_name_output(pack);
    return true;
}

int pack_main(int argc, char **argv)
{
    (void)argc;
    Pack pack = pack_new();
    pack_parse_options(&pack, argv + 1);
    bool packed =
        pack_prepare(&pack) && pack_make_archive(&pack) && (pack.options.check || pack_write(&pack));
    if (pack.options.check)
        pack_report_names(&pack, "links on:", &pack.systems);
    if (packed) {
        fputs(pack.report.bytes, stdout);
        fflush(stdout);
        fputs(text_str(&pack.warnings).bytes, stderr);
    }
    if (pack.error.size)
        fprintf(stderr, PACK_COMMAND ": %s%s", pack.error.bytes,
                str_ends_with(text_str(&pack.error), STR("\n")) ? "" : "\n");
    pack_free(&pack);
    return packed ? 0 : RUN_FAILED;
}
