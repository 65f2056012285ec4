/* Making a static runtime for one program: a table of its C functions, linked by the C compiler with the
 * runtime's object and the C libraries. Whatever depends on a library or header is settled by trying it, so
 * that no linker's messages or flags need be understood. */
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/port.h"
#include "platform/system.h"
#include "tools/pack/steps.h"

/* The build makes these two. The second has a word on each line, after `cc `, `flag ` or `library `;
 * or after an optional library's name and ` calls ` for a function, or ` links ` for an argument. */
#define PACK_OBJECT "langrun-static.o"
#define PACK_RECIPE "langrun-static.link"

enum { PACK_TEXT_LIMIT = 1 << 20 };

typedef struct {
    Pack *pack;
    const char *object;
    PackWords compiler, flags, system_libraries, libraries;
    PackWords calls[OPTIONAL_COUNT], links[OPTIONAL_COUNT];
    Str folder, source, log, output; /* temporary */
    bool broken;                     /* it cannot go on, and Pack.error says why */
} Prelink;

static void prelink_add(Prelink *prelink, PackWords *words, const char *word)
{
    (void)VECTOR_PUSH(&prelink->pack->arena, *words, word);
}

static void prelink_add_all(Prelink *prelink, PackWords *words, const PackWords *more)
{
    for (uint32_t i = 0; i < more->count; i++)
        prelink_add(prelink, words, more->items[i]);
}

/* Takes the text up to a separator, as a C string. */
static Str prelink_take(Prelink *prelink, Str *text, char separator)
{
    return str_copy(&prelink->pack->arena, str_take(text, separator));
}

/* The list that a line of the recipe adds to, or NULL. It leaves the word in `line`. */
static PackWords *prelink_list(Prelink *prelink, Str *line)
{
    Str key = prelink_take(prelink, line, ' ');
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT; library++)
        if (str_equal(key, str_from(optional_name(library))))
            return str_equal(prelink_take(prelink, line, ' '), STR("calls")) ? &prelink->calls[library]
                                                                             : &prelink->links[library];
    return str_equal(key, STR("cc"))        ? &prelink->compiler
           : str_equal(key, STR("flag"))    ? &prelink->flags
           : str_equal(key, STR("library")) ? &prelink->system_libraries
                                            : NULL;
}

static void prelink_parse_recipe(Prelink *prelink, Str recipe)
{
    Text chosen = {.allocator = prelink->pack->arena.allocator};
    system_env("CC", &chosen);
    for (Str rest = text_str(&chosen); rest.size;) {
        Str word = prelink_take(prelink, &rest, ' ');
        if (word.size)
            prelink_add(prelink, &prelink->compiler, word.bytes);
    }
    text_free(&chosen);
    bool overridden = prelink->compiler.count > 0;
    while (recipe.size) {
        Str word = prelink_take(prelink, &recipe, '\n');
        PackWords *words = prelink_list(prelink, &word);
        if (words && word.size && !(overridden && words == &prelink->compiler))
            prelink_add(prelink, words, word.bytes);
    }
}

/* The two files are beside the runtime in a build folder, and under `lib` once it is installed. */
static bool prelink_find_runtime(Prelink *prelink)
{
    Pack *pack = prelink->pack;
    const char *given = pack->options.runtime;
    Str home = given ? (Str){given, file_name_start(str_from(given))} : pack_own_folder(pack);
    const Str folders[] = {home, str_format(&pack->arena, "%.*s../lib/lang/", STR_ARG(home))};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        Text recipe = {.allocator = pack->arena.allocator};
        file_read(str_format(&pack->arena, "%.*s" PACK_RECIPE, STR_ARG(folders[i])).bytes, PACK_TEXT_LIMIT,
                  &recipe);
        if (recipe.size)
            prelink_parse_recipe(prelink, text_str(&recipe));
        text_free(&recipe);
        if (prelink->compiler.count) {
            prelink->object = str_format(&pack->arena, "%.*s" PACK_OBJECT, STR_ARG(folders[i])).bytes;
            return true;
        }
    }
    return pack_fail(pack,
                     "--static needs " PACK_OBJECT " and " PACK_RECIPE
                     ", which are not with %s; builds for Linux and the BSDs make them",
                     given ? given : "this command");
}

static bool prelink_make_folder(Prelink *prelink)
{
    Arena *arena = &prelink->pack->arena;
    Text parent = {.allocator = arena->allocator};
    int code = system_query(uv_os_tmpdir, &parent);
    Str pattern = str_format(arena, "%s/lang-XXXXXX", text_str(&parent).bytes);
    text_free(&parent);
    if (code == 0) {
        uv_fs_t request;
        code = uv_fs_mkdtemp(NULL, &request, pattern.bytes, NULL);
        if (code == 0)
            prelink->folder = str_copy(arena, str_from(request.path));
        uv_fs_req_cleanup(&request);
    }
    if (code)
        return pack_fail(prelink->pack, "cannot make %s: %s", pattern.bytes, file_error(code));
    prelink->source = str_format(arena, "%s/prelinked.c", prelink->folder.bytes);
    prelink->log = str_format(arena, "%s/log", prelink->folder.bytes);
    prelink->output = str_format(arena, "%s/runtime", prelink->folder.bytes);
    return true;
}

/* Runs the compiler on `code`, with its messages in the log. True if it succeeded. */
static bool prelink_run(Prelink *prelink, Str code, const PackWords *arguments)
{
    if (prelink->broken)
        return false;
    PackWords command = {0};
    prelink_add_all(prelink, &command, &prelink->compiler);
    prelink_add_all(prelink, &command, &prelink->flags);
    const char *const always[] = {
        "-static", "-w", "-fno-builtin", "-o", prelink->output.bytes, prelink->source.bytes};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        prelink_add(prelink, &command, always[i]);
    prelink_add_all(prelink, &command, arguments);
    prelink_add(prelink, &command, NULL);

    uv_stat_t info;
    int status = 1, failure = file_write(prelink->source.bytes, &code, 1, false);
    uv_file log = failure ? failure
                          : descriptor_open(prelink->log.bytes,
                                            UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC, 0600, &info);
    failure = log;
    if (log >= 0) {
        uv_stdio_container_t to_log = {.flags = UV_INHERIT_FD, .data.fd = log};
        uv_stdio_container_t streams[] = {{.flags = UV_IGNORE}, to_log, to_log};
        uv_process_options_t options = {.file = command.items[0],
                                        .args = (char **)command.items,
                                        .stdio = streams,
                                        .stdio_count = COUNT_OF(streams)};
        failure = system_spawn_and_wait(&options, &status);
        descriptor_close(log);
    }
    prelink->broken = failure != 0;
    if (failure)
        return pack_fail(prelink->pack, "cannot run the C compiler %s: %s; CC can name another",
                         command.items[0], file_error(failure));
    return status == 0;
}

/* Reports the last run as a failure. */
static bool prelink_refuse(Prelink *prelink, const char *what)
{
    if (!prelink->broken) {
        pack_fail(prelink->pack, "%s\n", what);
        file_read(prelink->log.bytes, PACK_TEXT_LIMIT, &prelink->pack->error);
    }
    return false;
}

/* The user's headers and arguments, and then every library. */
static PackWords prelink_arguments(Prelink *prelink, const char *first)
{
    const PackOptions *options = &prelink->pack->options;
    PackWords words = {0};
    prelink_add(prelink, &words, first);
    for (uint32_t i = 0; i < options->headers.count; i++) {
        prelink_add(prelink, &words, "-include");
        prelink_add(prelink, &words, options->headers.items[i]);
    }
    prelink_add_all(prelink, &words, &options->linker_arguments);
    prelink_add_all(prelink, &words, &prelink->libraries);
    prelink_add_all(prelink, &words, &prelink->system_libraries);
    return words;
}

/* Adds `-lz` for the library `z` or `libz.so.1`, if the linker knows one. If not, the user's arguments may
 * still name its archive. */
static void prelink_seek_library(Prelink *prelink, Str library)
{
    library = str_slice(library, file_name_start(library), library.size);
    const char *suffix = strstr(library.bytes, ".so");
    if (suffix && str_starts_with(library, STR("lib")))
        library = str_slice(library, 3, (size_t)(suffix - library.bytes));
    const char *flag = str_format(&prelink->pack->arena, "-l%.*s", STR_ARG(library)).bytes;

    const PackWords *given = &prelink->pack->options.linker_arguments;
    PackWords words = {0};
    for (uint32_t i = 0; i < given->count; i++)
        if (strncmp(given->items[i], "-L", 2) == 0 || (i > 0 && strcmp(given->items[i - 1], "-L") == 0))
            prelink_add(prelink, &words, given->items[i]);
    prelink_add(prelink, &words, flag);
    if (library.size && prelink_run(prelink, STR("int main(void) { return 0; }\n"), &words))
        prelink_add(prelink, &prelink->libraries, flag);
}

/* C that declares a symbol. It is empty if a header does, which may then redirect the name. */
static Str prelink_declaration(Prelink *prelink, Str name)
{
    Arena *arena = &prelink->pack->arena;
    PackWords words = prelink_arguments(prelink, "-fsyntax-only");
    if (prelink->pack->options.headers.count &&
        prelink_run(prelink,
                    str_format(arena, "void (*lang_probe)(void) = (void (*)(void))%s;\n", name.bytes),
                    &words))
        return STR("");
    return str_format(arena, "extern void %s(void);\n", name.bytes);
}

/* A weak reference would not do, because it takes nothing from an archive. */
static bool prelink_is_present(Prelink *prelink, Str declaration, Str name)
{
    PackWords words = prelink_arguments(prelink, "-s");
    Str code = str_format(
        &prelink->pack->arena,
        "%svoid (*volatile lang_probe)(void) = (void (*)(void))%s;\nint main(void) { return !lang_probe; }\n",
        declaration.bytes, name.bytes);
    return prelink_run(prelink, code, &words);
}

static bool prelink_is_identifier(Str name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name.size && strspn(name.bytes, allowed) == name.size;
}

/* By name; of two declarations of one name, the required one comes first. */
static int prelink_compare_symbols(const void *left, const void *right)
{
    const PackSymbol *a = left, *b = right;
    int order = str_compare(a->name, b->name);
    return order ? order : a->optional - b->optional;
}

static void prelink_add_row(Str declaration, const char *name, Text *code, Text *rows)
{
    text_add(code, declaration);
    text_format(rows, "    {\"%s\", (void (*)(void))%s},\n", name, name);
}

/* Links in an optional library that the program may use. Unless it is needed, it may be absent. */
static bool prelink_add_optional(Prelink *prelink, OptionalLibrary library, Text *code, Text *rows)
{
    Pack *pack = prelink->pack;
    const PackWords *calls = &prelink->calls[library];
    if (!calls->count && pack->needs[library])
        return pack_fail(pack, "%s needs the library %s, but the runtime was built without it",
                         pack->options.program, optional_name(library));
    uint32_t before = prelink->libraries.count;
    prelink_add_all(prelink, &prelink->libraries, &prelink->links[library]);
    Str first = str_from(calls->count ? calls->items[0] : "");
    bool present = pack->needs[library] ||
                   (first.size && prelink_is_present(prelink, prelink_declaration(prelink, first), first));
    text_format(&pack->report, "%10s  %s\n", present ? "prelinked" : "absent", optional_name(library));
    if (!present)
        prelink->libraries.count = before;
    for (uint32_t i = 0; present && i < calls->count; i++)
        prelink_add_row(prelink_declaration(prelink, str_from(calls->items[i])), calls->items[i], code, rows);
    return true;
}

/* The object's tables of units are weak, so empty ones make the linker drop every unit. */
static void prelink_leave_out_standard(Prelink *prelink, Text *code)
{
    Pack *pack = prelink->pack;
    Text object = {.allocator = pack->arena.allocator};
    file_read(prelink->object, PACK_LARGEST_RUNTIME, &object);
    pack->shelves = pack_has_our_edition(text_str(&object));
    if (pack->shelves)
        text_add(code, STR("const void *const stdlib_units[8] = {0}, *const platform_units[8] = {0};\n"));
    text_free(&object);
}

static bool prelink_write_table(Prelink *prelink, Text *code)
{
    Pack *pack = prelink->pack;
    Text rows = {.allocator = pack->arena.allocator};
    if (pack->symbols.count)
        qsort(pack->symbols.items, pack->symbols.count, sizeof(PackSymbol), prelink_compare_symbols);
    for (uint32_t i = 0; i < pack->symbols.count; i++) {
        const PackSymbol *symbol = &pack->symbols.items[i];
        if (i > 0 && str_equal(symbol[-1].name, symbol->name))
            continue;
        Str declaration = prelink_declaration(prelink, symbol->name);
        bool present = !symbol->optional || prelink_is_present(prelink, declaration, symbol->name);
        text_format(&pack->report, "%10s  %s (%s)\n", present ? "prelinked" : "absent", symbol->name.bytes,
                    symbol->library.bytes);
        if (present)
            prelink_add_row(declaration, symbol->name.bytes, code, &rows);
    }
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT && !prelink->broken; library++)
        if (pack->may_use[library] && !prelink_add_optional(prelink, library, code, &rows))
            prelink->broken = true;
    text_format(code,
                "const struct PrelinkedSymbol { const char *name; void (*address)(void); } lang_prelinked[] "
                "= {\n%s    {0, 0},\n};\n",
                text_str(&rows).bytes);
    text_free(&rows);
    return !prelink->broken;
}

static bool prelink_link(Prelink *prelink, Text *runtime)
{
    Pack *pack = prelink->pack;
    Table sought = {0};
    for (uint32_t i = 0; i < pack->symbols.count; i++) {
        const PackSymbol *symbol = &pack->symbols.items[i];
        if (!prelink_is_identifier(symbol->name))
            return pack_fail(pack, "`%s` cannot be the name of a C function", symbol->name.bytes);
        bool added;
        table_add(&sought, &pack->arena, symbol->library, &added);
        if (added)
            prelink_seek_library(prelink, symbol->library);
    }

    Text code = {.allocator = pack->arena.allocator};
    prelink_leave_out_standard(prelink, &code);
    bool written = prelink_write_table(prelink, &code);
    PackWords words = prelink_arguments(prelink, prelink->object);
    /* Stripping the packed executable would drop its program, so this is the only chance. */
    prelink_add(prelink, &words, "-s");
    bool linked = written && prelink_run(prelink, text_str(&code), &words);
    text_free(&code);
    if (!linked)
        return prelink_refuse(
            prelink,
            pack->needs[OPTIONAL_CURL]
                ? "the C compiler could not link the program with libcurl; name the static libraries that "
                  "those need after `--`, or pack with --exe --target linux-x86_64-musl, which has its own"
                : "the C compiler could not link the program; name the static libraries that it needs after "
                  "`--`");
    int failure = file_read(prelink->output.bytes, PACK_LARGEST_RUNTIME, runtime);
    return failure == 0 || pack_fail(pack, "the C compiler made no executable: %s", file_error(failure));
}

bool pack_prelink(Pack *pack, Text *runtime)
{
    bool links_here = false;
    for (uint32_t i = 0; i < pack->systems.count; i++)
        links_here |= str_equal(pack->systems.items[i], str_from(system_tag()));
    if (!links_here)
        return pack_fail(pack, "%s has no variants for %s; `langrun --check` shows which are missing",
                         pack->options.program, system_tag());
    Prelink prelink = {.pack = pack};
    if (!prelink_find_runtime(&prelink) || !prelink_make_folder(&prelink))
        return false;
    bool linked = prelink_link(&prelink, runtime);

    FileNames names = {0};
    file_list(prelink.folder.bytes, &pack->arena, &names);
    for (uint32_t i = 0; i < names.count; i++)
        file_remove(str_format(&pack->arena, "%s/%s", prelink.folder.bytes, names.items[i].bytes).bytes);
    file_remove(prelink.folder.bytes);
    return linked;
}
