/* Runs the compiler's stages over one module. */
#include "compiler/build/compile.h"

#include "compiler/build/stages.h"
#include "compiler/check/check.h"
#include "compiler/check/declare.h"
#include "compiler/emit/generate.h"
#include "compiler/emit/stamp.h"
#include "compiler/syntax/parser.h"
#include "compiler/warn/warn.h"
#include "loader/unit/file.h"
#include "loader/unit/lazy.h"

bool compile_read_unit(Arena *arena, const FoundUnit *found, Unit *unit, Text *error)
{
    static const Lock one_thread = {0};
    return found->index ? unit_lazy_open(arena, &one_thread, found->bytes, found->index, unit)
                        : unit_read(arena, found->bytes, found->trusted, unit, error);
}

Str compile_short_name(Str name)
{
    size_t start = name.size;
    while (start > 0 && name.bytes[start - 1] != '.')
        start--;
    return str_slice(name, start, name.size);
}

/* The name of its `module` line, or else of its file. */
static Str compile_module_name(Compiler *compiler)
{
    const CompileOptions *options = compiler->options;
    Str name = compiler->ast.module.size ? compiler->ast.module
               : options->name.size      ? options->name
                                         : STR("main");
    uint32_t offset = compiler->ast.module_offset;
    if (options->name.size && !str_equal(compile_short_name(name), compile_short_name(options->name)))
        REPORT(compiler, offset, "the module `%.*s` must be in a file named `%.*s.src`, not `%.*s.src`",
               STR_ARG(name), STR_ARG(compile_short_name(name)), STR_ARG(options->name));
    if (unit_is_standard(name) && !options->standard)
        REPORT(compiler, offset, "names that start with `std.` belong to the standard library");
    if (!unit_is_module_name(name))
        REPORT(compiler, offset, "a module cannot be named after this file: rename the file");
    return name;
}

/* `net/feed.posix.src`, wherever the file was, so that a unit's bytes do not depend on the folder. */
static Str compile_source_name(Compiler *compiler, Str module)
{
    Str platform = compiler->options->platform;
    Str path = str_format(compiler->arena, "%.*s%s%.*s.src", STR_ARG(module), platform.size ? "." : "",
                          STR_ARG(platform));
    for (size_t i = 0; i < module.size; i++)
        if (path.bytes[i] == '.')
            ((char *)path.bytes)[i] = '/';
    return path;
}

bool compile_write(Compiler *compiler, Text *out)
{
    Unit *unit = &compiler->unit;
    unit->name = compiler->own->name;
    unit->platform = compiler->options->platform;
    unit->source = compile_source_name(compiler, unit->name);
    if (!compiler->options->standard)
        unit->stamp = text_str(&compiler->stamp);
    const uint32_t rows[] = {unit->types.count,     unit->imports.count, unit->uses.count,
                             unit->functions.count, unit->globals.count, unit->declarations.count,
                             unit->strings.count};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i] > LIMIT_ROWS)
            REPORT(compiler, 0,
                   "this module has too many functions, types, imports or strings: the limit is %d of each",
                   LIMIT_ROWS);
    size_t start = out->size;
    if (!unit_write(compiler->arena, unit, out) || out->size - start > LIMIT_UNIT_SIZE)
        REPORT(compiler, 0, "the compiled module is larger than the limit of %d MiB", LIMIT_UNIT_SIZE >> 20);
    return compiler->source.errors.count == 0;
}

void compile_start(Compiler *compiler)
{
    stamp_start(compiler);
    ty_start(compiler);
    library_start(compiler, compile_module_name(compiler));
}

void compile_check(Compiler *compiler)
{
    tables_module(compiler, compiler->own, false);
    tables_module(compiler, compiler->core, true);
    declare_module(compiler);
    check_module(compiler);
}

bool compile_finish(Compiler *compiler, Text *out)
{
    generate_module(compiler);
    if (compiler->source.errors.count)
        return false;
    /* Even when they are silent, so that a unit's bytes do not depend on who asked for it. */
    if (warn_module(compiler) || compiler->source.warnings.count)
        stamp_mark_unsettled(compiler);
    return compile_write(compiler, out);
}

static bool compile_stages(Compiler *compiler, Text *out)
{
    if (!parser_run(&compiler->source, PARSE_ALL, &compiler->ast))
        return false;
    compile_start(compiler);
    if (compiler->source.errors.count)
        return false;
    compile_check(compiler);
    return !compiler->source.errors.count && compile_finish(compiler, out);
}

bool compile_module(const CompileOptions *options, const SourceFile *files, uint32_t file_count, Text *unit,
                    Text *messages)
{
    Arena own = {.allocator = options->allocator}, *arena = options->scratch ? options->scratch : &own;
    Compiler first = {.options = options,
                      .arena = arena,
                      .stamp.allocator = options->allocator,
                      .key.allocator = options->allocator};
    Compiler second = first;
    Source *source = &first.source;
    bool compiled = source_open(source, arena, files, file_count) && compile_stages(&first, unit);
    /* In the first release `process.exec` gave `()`, and a source may have inferred its types from that. */
    if (!compiled && first.met_exec && source->errors.count &&
        source_open(&second.source, arena, files, file_count)) {
        const SourceError *error = &source->errors.items[0];
        source_warn(&second.source, error->offset,
                    "`process.exec` is taken to give `()`, since as `never` it leads to an error here: %.*s",
                    STR_ARG(error->text));
        second.exec_returns = true;
        if ((compiled = compile_stages(&second, unit)))
            source = &second.source;
    }
    source_report(source, messages);
    if (compiled && options->warnings != WARNINGS_SILENT)
        source_report_warnings(source, options->warnings == WARNINGS_AS_ERRORS, messages);
    text_free(&first.stamp);
    text_free(&first.key);
    text_free(&second.stamp);
    text_free(&second.key);
    arena_reset(arena);
    arena_free(&own);
    return compiled;
}
