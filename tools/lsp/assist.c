/* Helps with writing: completion, the signature of a call, fixes, and formatting. */
#include "compiler/syntax/parser.h"
#include "tools/fmt/layout.h"
#include "tools/lsp/state.h"

static void assist_offer(Text *out, MeaningKind kind, Str text, Str signature, Str doc)
{
    reply_number(out, kind);
    reply_text(out, text);
    reply_text(out, signature);
    reply_text(out, doc);
}

/* Offers the rest of each module's name. */
static void assist_offer_modules(Server *server, Document *main, Str package, Arena *arena)
{
    Documents all = resolve_importable(server, main, arena);
    for (uint32_t i = 0; i < all.count; i++) {
        Str name = text_str(&all.items[i]->name);
        if (str_starts_with(name, package))
            assist_offer(&server->reply, MEANING_MODULE, str_slice(name, package.size, name.size),
                         str_format(arena, "module %s", name.bytes), STR(""));
    }
}

void query_complete(const Query *query)
{
    Server *server = query->server;
    Document *main = query->document->main;
    ModuleAnalysis analysis;
    update_and_open(server, main, &analysis);
    Source *source = &analysis.compiler.source;
    uint32_t offset = query_offset(query, source, query->start);
    reply_range(&server->reply, source, (SourceSpan){analysis_word_start(source, offset), offset});
    Completions all = analysis_complete(&analysis, offset);
    reply_number(&server->reply, all.importing);
    if (all.importing)
        assist_offer_modules(server, main, all.package, &analysis.arena);
    for (uint32_t i = 0; i < all.offers.count; i++) {
        const Completion *offer = &all.offers.items[i];
        /* A module's doc comment is long, and would have it parsed for that alone. */
        Str doc =
            offer->meaning.kind == MEANING_MODULE ? STR("") : navigate_doc(server, main, &offer->meaning);
        assist_offer(&server->reply, offer->meaning.kind, offer->text, offer->meaning.signature, doc);
    }
    analysis_close(&analysis);
}

void query_signature(const Query *query)
{
    Server *server = query->server;
    Document *main = query->document->main;
    ModuleAnalysis analysis;
    CallSite call;
    update_and_analyse(server, main, &analysis);
    if (analysis_call(&analysis, query_offset(query, &analysis.compiler.source, query->start), &call)) {
        reply_text(&server->reply, call.callee.name);
        reply_text(&server->reply, call.result);
        reply_text(&server->reply, navigate_doc(server, main, &call.callee));
        reply_number(&server->reply, call.active);
        for (uint32_t i = 0; i < call.parameters.count; i++) {
            /* Only the source has the text of a default. */
            CallParameter parameter = call.parameters.items[i];
            Referent referent = call.callee.referent;
            referent.path =
                str_format(&analysis.arena, "%.*s.%.*s", STR_ARG(referent.path), STR_ARG(parameter.name));
            const OutlineEntry *entry = navigate_entry(server, main, referent);
            bool brief = entry && !memchr(entry->heading.bytes, '\n', entry->heading.size);
            reply_text(&server->reply, brief ? entry->heading : parameter.declaration);
            reply_text(&server->reply, entry ? entry->doc : STR(""));
        }
    }
    analysis_close(&analysis);
}

/* ---- Fixes ---- */

/* A Source has only LF, but not every editor gives new lines the file's own ends. */
static void assist_reply_lines(Text *out, const Document *document, Str text)
{
    Str saved = text_str(&document->text);
    const char *first = memchr(saved.bytes, '\n', saved.size);
    bool crlf = first && first > saved.bytes && first[-1] == '\r';
    for (size_t i = 0; i < text.size; i++) {
        if (crlf && text.bytes[i] == '\n')
            text_byte(out, '\r');
        text_byte(out, text.bytes[i]);
    }
    reply_exact(out, STR(""));
}

static void assist_fix(Text *out, const Document *document, Source *source, const Diagnostic *diagnostic,
                       Str title, SourceSpan span, Str text)
{
    reply_range(out, source, diagnostic->span);
    reply_text(out, title);
    reply_range(out, source, span);
    assist_reply_lines(out, document, text);
}

static void assist_fix_import(Server *server, Document *main, const Diagnostic *diagnostic, Str line,
                              Arena *arena)
{
    const Outline *outline = document_outline(server, main);
    uint32_t at = outline->imports_end;
    const char *before = at && !outline->has_imports ? "\n" : "";
    const char *after = outline->has_imports || main->source.text.bytes[at] == '\n' ? "" : "\n";
    assist_fix(&server->reply, main, &main->source, diagnostic, str_format(arena, "Add `%s`", line.bytes),
               (SourceSpan){at, at}, str_format(arena, "%s%s\n%s", before, line.bytes, after));
}

/* Offers each module that has the unknown name, and then each that exports it. */
static void assist_fix_unknown(Server *server, Document *main, const Diagnostic *diagnostic, Str name,
                               Arena *arena)
{
    Documents all = resolve_importable(server, main, arena);
    for (uint32_t i = 0; i < all.count; i++)
        if (str_equal(all.items[i]->stem, name))
            assist_fix_import(server, main, diagnostic,
                              str_format(arena, "import %s", all.items[i]->name.bytes), arena);
    for (uint32_t i = 0; i < all.count; i++) {
        Document *module = all.items[i];
        bool may_have = module->standard || document_mentions(module, name);
        const OutlineEntry *entry = may_have ? outline_find(document_outline(server, module), name) : NULL;
        if (entry && !entry->hidden)
            assist_fix_import(server, main, diagnostic,
                              str_format(arena, "import %s.{%s}", module->name.bytes, name.bytes), arena);
    }
}

void query_fixes(const Query *query)
{
    Server *server = query->server;
    Document *main = query->document->main;
    ModuleAnalysis analysis;
    update_and_analyse(server, main, &analysis);
    Source *source = &analysis.compiler.source;
    uint32_t start = query_offset(query, source, (EditorPosition){query->start.line, 0}),
             end = query_offset(query, source, (EditorPosition){query->end.line, UINT32_MAX});
    for (uint32_t i = 0; i < analysis.diagnostics.count; i++) {
        const Diagnostic *diagnostic = &analysis.diagnostics.items[i];
        SourceSpan span = diagnostic->span;
        if (span.end < start || span.start > end)
            continue;
        if (diagnostic->unknown && query->document == main)
            assist_fix_unknown(server, main, diagnostic,
                               str_copy(&analysis.arena, str_slice(source->text, span.start, span.end)),
                               &analysis.arena);
        if (diagnostic->replacement.size)
            assist_fix(&server->reply, query->document, source, diagnostic,
                       str_format(&analysis.arena, "Change to `%.*s`", STR_ARG(diagnostic->replacement)),
                       span, diagnostic->replacement);
    }
    analysis_close(&analysis);
}

/* ---- Formatting ---- */

/* One edit, of the lines from the first that differs to the last, so that the editor keeps its place. */
static void assist_reply_difference(const Query *query, Source *source, Str old, Str new)
{
    Text *out = &query->server->reply;
    size_t start = 0, kept = 0;
    for (size_t at = 0; at < old.size && at < new.size &&old.bytes[at] == new.bytes[at]; at++)
        start = old.bytes[at] == '\n' ? at + 1 : start;
    for (size_t size = 1; start + size <= old.size &&
                          start + size <= new.size &&old.bytes[old.size - size] == new.bytes[new.size - size];
         size++)
        kept = old.bytes[old.size - size] == '\n' && old.size == source->text.size ? size - 1 : kept;
    reply_range(out, source, (SourceSpan){(uint32_t)start, (uint32_t)(old.size - kept)});
    assist_reply_lines(out, query->document, str_slice(new, start, new.size - kept));
}

/* A source with a syntax error is left alone, and its diagnostics say why. */
void query_format(const Query *query)
{
    Arena arena = {.allocator = query->server->arena.allocator};
    Text laid_out = {.allocator = arena.allocator};
    Str saved = text_str(&query->document->text);
    Source source;
    Ast ast;
    if (source_open(&source, &arena, &(SourceFile){query->path, saved}, 1) &&
        parser_run(&source, PARSE_KEEP_TOKENS, &ast)) {
        layout_source(&source, &ast, &laid_out);
        Str old = str_slice(source.text, 0, source.text.size - !str_ends_with(saved, STR("\n")));
        if (!str_equal(old, text_str(&laid_out)))
            assist_reply_difference(query, &source, old, text_str(&laid_out));
    }
    text_free(&laid_out);
    arena_free(&arena);
}
