/* `lang pack`: its options, and the order of its steps. */
#include "tools/pack/pack.h"

#include "loader/unit/file.h"
#include "platform/system.h"
#include "tools/command.h"
#include "tools/pack/steps.h"
#include "tools/run/run.h"

static const char pack_usage[] =
    "usage: lang pack PROGRAM -o FILE [OPTION]... [-- LINKER-ARG...]\n"
    "Makes one file of a program: the modules that it reaches with all their variants,\n"
    "and its assets/ and native/ folders. PROGRAM is a source, a unit, a tarball or a\n"
    "packed executable.\n"
    "\n"
    "  -o FILE            what to write: a gzipped tarball, or a plain one if FILE ends in .tar\n"
    "  -I DIR             also seek compiled modules in this folder or archive\n"
    "  -m MODULE          add a module that the program does not import\n"
    "  --external MODULE  leave a module to the roots of whoever runs the tarball\n"
    "  --exe              write an executable: the runtime with the program attached\n"
    "  --static           write a static executable, with its C functions linked in by $CC\n"
    "  --runtime FILE     use this langrun, which may be another system's\n"
    "  --header FILE      with --static: resolve C functions as this header declares them\n"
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
static const char *pack_find_conflict(const PackOptions *options)
{
    if (!options->program)
        return "name the program to pack";
    if (!options->output)
        return "name the file to write with -o";
    if (file_is_source_or_unit(options->output))
        return "-o names a file that would pass for a source or a unit";
    if (options->form == PACK_TARBALL && options->runtime)
        return "--runtime needs --exe or --static";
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
        } else if (!command_take(PACK_COMMAND, &word, "-o", &options->output) &&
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
    if (pack_find_conflict(options))
        command_usage_error(PACK_COMMAND, "%s", pack_find_conflict(options));
    pack_check_modules(&options->modules);
    pack_check_modules(&options->externals);
}

static bool pack_get_runtime(Pack *pack)
{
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
    int code = written ? file_write(options->output, &content, 1, executable) : 0;
    if (code)
        written = pack_fail(pack, "cannot write %s: %s", options->output, file_error(code));
    pack_report_names(pack, "external:", &pack->externals);
    pack_report_names(pack, "links on:", &pack->systems);
    text_format(&pack->report, "wrote %s, %zu bytes\n", options->output, content.size);
    text_free(&made);
    return written;
}

int pack_main(int argc, char **argv)
{
    (void)argc;
    Text empty = {.allocator = command_allocator};
    Pack pack = {.arena.allocator = command_allocator,
                 .roots.arena.allocator = command_allocator,
                 .error = empty,
                 .archive = empty,
                 .checksums = empty,
                 .report = empty,
                 .warnings = empty,
                 .runtime = empty};
    pack_parse_options(&pack, argv + 1);
    bool packed = pack_open(&pack) && pack_gather(&pack) && pack_link(&pack) &&
                  (pack.options.form == PACK_TARBALL || pack_get_runtime(&pack));
    if (packed) {
        pack_name_output(&pack);
        packed = pack_make_archive(&pack) && pack_write(&pack);
    }
    if (packed) {
        fputs(pack.report.bytes, stdout);
        fflush(stdout);
        fputs(text_str(&pack.warnings).bytes, stderr);
    }
    if (pack.error.size)
        fprintf(stderr, PACK_COMMAND ": %s%s", pack.error.bytes,
                str_ends_with(text_str(&pack.error), STR("\n")) ? "" : "\n");

    text_free(&pack.runtime);
    text_free(&pack.warnings);
    text_free(&pack.report);
    text_free(&pack.checksums);
    text_free(&pack.archive);
    text_free(&pack.error);
    roots_close(&pack.roots);
    arena_free(&pack.arena);
    return packed ? 0 : RUN_FAILED;
}
