/* `lang fmt`: rewrites sources in the one style, or checks that they are in it. */
#include "tools/fmt/fmt.h"

#include "platform/draft.h"
#include "tools/command.h"
#include "tools/fmt/layout.h"
#include "tools/run/run.h"
#include "tools/sources.h"

static const char fmt_help[] =
    "usage: lang fmt [--check] [PATH]...\n"
    "Lays out each source, or those under each folder, in the one style. PATH defaults to\n"
    "the current folder, and `-` formats standard input to standard output.\n"
    "\n"
    "  --check  change nothing: name the sources that would change, with status 1\n"
    "  --help   show this help\n";

static bool fmt_save(const char *path, Str content)
{
    int code = draft_write(path, &content, 1, DRAFT_DOCUMENT);
    if (code)
        fprintf(stderr, "lang fmt: cannot write %s: %s\n", path, file_error(code));
    return !code;
}

static bool fmt_read_input(Arena *arena, SourceFile *file)
{
    Text text = {.allocator = arena->allocator};
    char buffer[BUFSIZ];
    for (size_t size; text.size <= SOURCE_MAX_SIZE && (size = fread(buffer, 1, sizeof buffer, stdin));)
        text_append(&text, buffer, size);
    *file = (SourceFile){STR("<stdin>"), str_copy(arena, text_str(&text))};
    text_free(&text);
    if (ferror(stdin))
        fputs("lang fmt: cannot read standard input\n", stderr);
    return !ferror(stdin);
}

static bool fmt_lay_out(Arena *arena, const SourceFile *file, Text *out)
{
    Source source;
    Ast ast;
    if (!sources_parse(file, 1, arena, &source, &ast))
        return false;
    layout_source(&source, &ast, out);
    return true;
}

static bool fmt_file(Str path, bool check)
{
    Arena arena = {.allocator = command_allocator};
    Text out = {.allocator = command_allocator};
    SourceFile file;
    bool piped = str_equal(path, STR("-"));
    bool good = piped ? fmt_read_input(&arena, &file) : sources_read("lang fmt", path, &arena, &file);
    good = good && fmt_lay_out(&arena, &file, &out);
    bool changed = good && !str_equal(file.text, text_str(&out));

    if (changed && check) {
        printf("%s\n", file.path.bytes);
        good = false;
    } else if (good && piped && !check) {
        fwrite(text_str(&out).bytes, 1, out.size, stdout);
    } else if (changed) {
        good = fmt_save(path.bytes, text_str(&out));
    }
    text_free(&out);
    arena_free(&arena);
    return good;
}

int fmt_main(int argc, char **argv)
{
    Arena arena = {.allocator = command_allocator};
    FileNames paths = {0};
    bool check = false, options = true, named = false, good = true;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (!options || word[0] != '-' || !word[1]) {
            good &= sources_find("lang fmt", word, &arena, &paths);
            named = true;
        } else if (strcmp(word, "--") == 0) {
            options = false;
        } else if (strcmp(word, "--check") == 0) {
            check = true;
        } else {
            command_answer("lang fmt", word, fmt_help);
            command_usage_error("lang fmt", "there is no option %s", word);
        }
    }
    if (!named)
        good = sources_find("lang fmt", ".", &arena, &paths);
    for (uint32_t i = 0; i < paths.count; i++)
        good &= fmt_file(paths.items[i], check);
    arena_free(&arena);
    return sources_flush("lang fmt") && good ? 0 : RUN_FAILED;
}
