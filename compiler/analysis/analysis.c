/* Runs the compiler's stages over a module, as far as its errors allow. */
#include "compiler/analysis/state.h"
#include "compiler/build/stages.h"
#include "compiler/check/library.h"
#include "compiler/emit/tables.h"
#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"

Str analysis_word(const Source *source, uint32_t offset)
{
    uint32_t end = offset;
    while (lexer_is_word(source->text.bytes[end]))
        end++;
    return str_slice(source->text, offset, end);
}

uint32_t analysis_word_start(const Source *source, uint32_t offset)
{
    while (offset && lexer_is_word(source->text.bytes[offset - 1]))
        offset--;
    return offset;
}

void analysis_open(ModuleAnalysis *analysis, const CompileOptions *options, const SourceFile *files,
                   uint32_t file_count)
{
    Allocator allocator = options->allocator;
    *analysis =
        (ModuleAnalysis){.arena.allocator = allocator, .options = *options, .unit.allocator = allocator};
    Compiler *compiler = &analysis->compiler;
    *compiler = (Compiler){.options = &analysis->options,
                           .arena = &analysis->arena,
                           .watched = true,
                           .stamp.allocator = allocator,
                           .key.allocator = allocator};
    source_open(&compiler->source, compiler->arena, files, file_count);
    parser_run(&compiler->source, PARSE_MENDING, &compiler->ast);
    /* A declaration that failed before it had a kind is still what every one starts as. */
    for (Item **link = &compiler->ast.items; *link;)
        if ((*link)->kind == ITEM_GLOBAL && !(*link)->value)
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

/* Writes the declarations without any code, once what errors left open is filled in. */
static void analysis_write_interface(Compiler *compiler, Text *out)
{
    while (compiler->bodies.count &&
           compiler->bodies.items[compiler->bodies.count - 1]->kind == FUNCTION_CLOSURE)
        compiler->bodies.count--;
    for (uint32_t i = 0; i < compiler->globals.count; i++)
        if (!compiler->globals.items[i]->type)
            compiler->globals.items[i]->type = compiler->simple[TY_ERROR];
    for (uint32_t i = 0; i < compiler->declarations.count; i++) {
        Entity *type = compiler->declarations.items[i];
        type->shape->ordered &= library_member(compiler, type, STR("compare")) != NULL;
    }
    tables_add_definitions(compiler);
    compile_write(compiler, out);
}

void analysis_check(ModuleAnalysis *analysis)
{
    Compiler *compiler = &analysis->compiler;
    uint32_t syntax_errors = compiler->source.errors.count;
    compile_start(compiler);
    if (analysis->options.standard || !unit_is_standard(compiler->own->name)) {
        compile_check(compiler);
        analysis_see_declarations(compiler);
        if (compiler->source.errors.count || compiler->blind)
            analysis_write_interface(compiler, &analysis->unit);
        else if (!(analysis->whole = compile_finish(compiler, &analysis->unit)) && !analysis->unit.size)
            compile_write(compiler, &analysis->unit);
    }
    analysis->diagnostics = analysis_diagnose(compiler, syntax_errors);
}

void analysis_close(ModuleAnalysis *analysis)
{
    text_free(&analysis->compiler.stamp);
    text_free(&analysis->compiler.key);
    text_free(&analysis->unit);
    arena_free(&analysis->arena);
}
