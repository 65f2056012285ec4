/* Gives each error and warning its range, and the remedy that its message offers. */
#include <stdlib.h>

#include "compiler/analysis/state.h"

/* What is between the backquotes after `lead`; empty if the message has no such part. */
static Str diagnose_quoted(Str message, const char *lead)
{
    const char *start = strstr(message.bytes, lead);
    return start ? (Str){start + strlen(lead), strcspn(start + strlen(lead), "`")} : STR("");
}

/* A message that quotes the name at its place is about that name. Any other is about the largest node there,
 * unless that takes several lines, as a `match` does. */
static SourceSpan diagnose_span(Compiler *compiler, SourceError error)
{
    Source *source = &compiler->source;
    const Ast *ast = &compiler->ast;
    uint32_t offset = error.offset < source->text.size ? error.offset : (uint32_t)source->text.size - 1;
    Token token = ast->tokens.items[parser_token_from(ast, offset)];
    SourceSpan span = {offset, offset + (token.offset == offset ? token.size : 0)};
    Str word = analysis_word(source, offset);
    if (word.size && strstr(error.text.bytes, str_format(compiler->arena, "`%.*s`", STR_ARG(word)).bytes))
        return span;
    for (const Item *item = ast->items; item; item = item->next)
        if (item->kind == ITEM_IMPORT && item->offset == offset && item->end >= offset + item->path.size)
            return (SourceSpan){offset, offset + (uint32_t)item->path.size};
    for (uint32_t i = 0; i < ast->extents.count; i++) {
        SourceSpan whole = ast->extents.items[i].span;
        if (ast->extents.items[i].offset == offset && whole.start <= span.start && whole.end >= span.end &&
            source_line(source, whole.start) == source_line(source, whole.end))
            span = whole;
    }
    return span;
}

static uint32_t diagnose_column(Source *source, uint32_t offset)
{
    return offset - source->lines.items[source_line(source, offset) - 1];
}

/* The parser finds that a line was left unfinished only at the next one, but the mark belongs where the
 * typing is. */
static void diagnose_move_back(Compiler *compiler, Diagnostic *error)
{
    const Ast *ast = &compiler->ast;
    uint32_t offset = error->span.start;
    const Token *token = &ast->tokens.items[parser_token_from(ast, offset)];
    for (uint32_t i = 0; i < ast->broken.count; i++) {
        SourceSpan line = ast->broken.items[i];
        if (line.start >= offset || line.end != offset + 1 || !(token->flags & TOKEN_STARTS_LINE) ||
            diagnose_column(&compiler->source, offset) > diagnose_column(&compiler->source, line.start))
            continue;
        do
            token--;
        while (token->kind == TOKEN_COMMENT || token->kind == TOKEN_DOC_COMMENT);
        error->span = (SourceSpan){token->offset, token->offset + token->size};
        return;
    }
}

static Diagnostic diagnose_one(Compiler *compiler, SourceError error, bool warning)
{
    Diagnostic diagnostic = {
        .span = diagnose_span(compiler, error), .warning = warning, .message = error.text};
    diagnostic.unknown = str_starts_with(error.text, STR("unknown "));
    diagnostic.replacement = diagnose_quoted(error.text, "; did you mean `");
    if (diagnostic.unknown && !diagnostic.replacement.size) {
        Str qualified =
            diagnose_quoted(error.text, strstr(error.text.bytes, "prefix, `") ? "prefix, `" : ": write `");
        if (str_equal(compile_short_name(qualified), analysis_word(&compiler->source, error.offset)))
            diagnostic.replacement = qualified;
    }
    return diagnostic;
}

/* What the checker makes of half a statement would only mislead. */
static bool diagnose_is_in_broken(const Ast *ast, uint32_t offset)
{
    for (uint32_t i = 0; i < ast->broken.count; i++)
        if (offset >= ast->broken.items[i].start && offset < ast->broken.items[i].end)
            return true;
    return false;
}

static int diagnose_compare(const void *a, const void *b)
{
    const Diagnostic *left = a, *right = b;
    if (left->span.start != right->span.start)
        return left->span.start < right->span.start ? -1 : 1;
    return str_compare(left->message, right->message);
}

Diagnostics analysis_diagnose(Compiler *compiler, uint32_t syntax_errors)
{
    Diagnostics all = {0};
    SourceErrors errors = compiler->source.errors, warnings = compiler->source.warnings;
    for (uint32_t i = 0; i < errors.count; i++)
        if (i < syntax_errors || !diagnose_is_in_broken(&compiler->ast, errors.items[i].offset))
            VECTOR_PUSH(compiler->arena, all, diagnose_one(compiler, errors.items[i], false));
    for (uint32_t i = 0; i < syntax_errors; i++)
        diagnose_move_back(compiler, &all.items[i]);
    for (uint32_t i = 0; i < warnings.count && !errors.count; i++)
        VECTOR_PUSH(compiler->arena, all, diagnose_one(compiler, warnings.items[i], true));
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, diagnose_compare);
    return all;
}
