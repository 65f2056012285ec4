/* Writes a module's reference as Markdown, from its declarations and their doc comments. */
#include "tools/doc/page.h"

#include "loader/link/stated.h"
#include "loader/unit/file.h"

typedef struct {
    const Source *source;
    const Ast *ast;
    Text *out;
} DocPage;

/* Takes the next line of a doc comment, without its `/// `. False when there is none. */
static bool doc_next_line(Str *doc, Str *line)
{
    while (doc->size) {
        *line = str_take(doc, '\n');
        while (line->size && strchr(" \t", line->bytes[0]))
            *line = str_slice(*line, 1, line->size);
        if (str_starts_with(*line, STR("///"))) {
            *line = str_slice(*line, str_starts_with(*line, STR("/// ")) ? 4 : 3, line->size);
            return true;
        }
    }
    return false;
}

/* The module's own comment is the first, if it comes before every import and declaration and is followed by
 * the `module` line, an import or a blank line. */
static Str doc_of_module(const Source *source, const Ast *ast)
{
    const Token *first = ast->tokens.items;
    while (first->kind != TOKEN_DOC_COMMENT) {
        if (first->kind == TOKEN_END || (ast->items && first->offset >= ast->items->start))
            return (Str){0};
        first++;
    }
    const Token *last = first;
    while (last[1].kind == TOKEN_DOC_COMMENT && last[1].offset == last->offset + last->size + 1)
        last++;
    uint32_t end = last->offset + last->size;
    if (ast->items && ast->items->kind != ITEM_IMPORT &&
        ast->items->doc.bytes == source->text.bytes + first->offset)
        return (Str){0};
    return str_slice(source->text, first->offset, end);
}

/* What std.core declares for the compiler alone is public, but cannot be named. */
static bool doc_is_shown(const Ast *ast, const Item *item)
{
    if (!(item->flags & ITEM_PUB))
        return false;
    if (!str_equal(ast->module, STR("std.core")) || !item->name)
        return true;
    return !str_equal(item->path, STR("Op")) && !str_equal(item->path, STR("FloatList")) &&
           !str_equal(item->name->text, STR("Cell"));
}

static bool doc_has_members(const Item *item)
{
    return item->kind == ITEM_RECORD || item->kind == ITEM_ENUM || item->kind == ITEM_INTERFACE;
}

static void doc_text(const DocPage *page, Str doc)
{
    Str line;
    if (doc.size)
        text_byte(page->out, '\n');
    while (doc_next_line(&doc, &line))
        text_format(page->out, "%.*s\n", STR_ARG(line));
}

/* The first token at or after an offset. */
static const Token *doc_token_at(const Ast *ast, uint32_t offset)
{
    return &ast->tokens.items[parser_token_from(ast, offset)];
}

/* Appends an item's heading on one line, without what only its own module needs to know. */
static void doc_heading(const DocPage *page, const Item *item, Text *out)
{
    TokenKind before = TOKEN_LEFT_PAREN;
    for (const Token *token = doc_token_at(page->ast, item->start); token->offset < item->end; token++) {
        bool last_comma = token->kind == TOKEN_COMMA && token[1].kind == TOKEN_RIGHT_PAREN;
        bool plain_extern = token->kind == TOKEN_EXTERN && !item->library;
        if (token->kind == TOKEN_COMMENT || token->kind == TOKEN_DOC_COMMENT || token->kind == TOKEN_PUB ||
            last_comma || plain_extern)
            continue;
        if (token->flags & (TOKEN_AFTER_SPACE | TOKEN_STARTS_LINE) && before != TOKEN_LEFT_PAREN &&
            token->kind != TOKEN_RIGHT_PAREN)
            text_byte(out, ' ');
        text_append(out, page->source->text.bytes + token->offset, token->size);
        before = token->kind;
    }
}

/* Writes a heading as code, between more backticks than any run of them that it holds. */
static void doc_code(const DocPage *page, const Item *item, bool block)
{
    Text code = {.allocator = page->out->allocator};
    doc_heading(page, item, &code);
    size_t run = 0, fence = block ? 3 : 1;
    for (size_t i = 0; i < code.size; i++) {
        run = code.bytes[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    const char *pad = block ? "\n" : fence > 1 ? " " : "";
    for (size_t i = 0; i < fence; i++)
        text_byte(page->out, '`');
    text_format(page->out, "%s%s%s", pad, text_str(&code).bytes, pad);
    for (size_t i = 0; i < fence; i++)
        text_byte(page->out, '`');
    text_free(&code);
}

/* A field or a case is an item of a list, with its comment beside it. */
static void doc_list_item(const DocPage *page, const Item *item)
{
    text_add(page->out, STR("- "));
    doc_code(page, item, false);
    Str doc = item->doc, line;
    for (const char *lead = ": "; doc_next_line(&doc, &line); lead = "\n  ")
        text_format(page->out, "%s%.*s", line.size ? lead : "\n", STR_ARG(line));
    text_byte(page->out, '\n');
}

static void doc_rights(const DocPage *page, Str owner, Str name)
{
    Rights rights;
    if (!stated_find(page->ast->module, owner, name, &rights) || !rights)
        return;
    text_add(page->out, STR("\nRights: "));
    rights_describe(rights & RIGHTS_ALL, page->out);
    text_add(page->out, rights & RIGHT_OWN ? STR(", in a package or plug-in.\n") : STR(".\n"));
}

static void doc_section(const DocPage *page, const char *level, Str owner, const Item *item)
{
    Str name = item->kind == ITEM_GLOBAL ? (Str){0} : item->name->text;
    if (item->kind == ITEM_GLOBAL) {
        const Token *token = doc_token_at(page->ast, item->start) + 2; /* past `pub let` */
        name = (Str){page->source->text.bytes + token->offset, token->size};
    }
    text_format(page->out, "\n%s `%.*s%s%.*s`\n\n", level, STR_ARG(owner), owner.size ? "." : "",
                STR_ARG(name));
    doc_code(page, item, true);
    text_byte(page->out, '\n');
    doc_text(page, item->doc);
    doc_rights(page, owner, name);
}

static void doc_members(const DocPage *page, const Item *type)
{
    bool listed = false;
    for (const Item *member = type->members; member; member = member->next) {
        if (member->kind == ITEM_FUNCTION || member->flags & ITEM_PRIVATE)
            continue;
        text_append(page->out, "\n", !listed);
        listed = true;
        doc_list_item(page, member);
    }
    for (const Item *member = type->members; member; member = member->next) {
        if (member->kind != ITEM_FUNCTION || member->flags & ITEM_PRIVATE)
            continue;
        doc_section(page, "###", type->name->text, member);
        if (type->kind == ITEM_INTERFACE && member->value)
            text_add(page->out, STR("\nIt has a default body.\n"));
    }
}

static void doc_reexport(const DocPage *page, const Item *import)
{
    for (const Item *name = import->members; name; name = name->next) {
        text_format(page->out, "\n## `%.*s`\n\nExported from `%.*s`.\n", STR_ARG(name->name->text),
                    STR_ARG(import->path));
        doc_text(page, import->doc);
    }
}

void doc_page_write(const Source *source, const Ast *ast, Str module, Text *out)
{
    const DocPage page = {source, ast, out};
    text_format(out, "# `%.*s`\n", STR_ARG(module));
    doc_text(&page, doc_of_module(source, ast));
    if (unit_is_standard(module))
        text_add(out, stated_needs_any(module)
                          ? STR("\nEach name that needs a [right](../rights.md) says so.\n")
                          : STR("\nNothing here needs a [right](../rights.md).\n"));
    for (const Item *item = ast->items; item; item = item->next) {
        if (!doc_is_shown(ast, item))
            continue;
        if (item->kind == ITEM_IMPORT)
            doc_reexport(&page, item);
        else
            doc_section(&page, "##", item->path, item);
        if (doc_has_members(item))
            doc_members(&page, item);
    }
}

void doc_page_summary(const Source *source, const Ast *ast, Text *out)
{
    Str doc = doc_of_module(source, ast), line;
    for (bool first = true; doc_next_line(&doc, &line) && line.size; first = false) {
        text_append(out, " ", !first);
        for (size_t i = 0; i < line.size; i++) {
            text_byte(out, (uint8_t)line.bytes[i]);
            if (line.bytes[i] == '.' && (i + 1 == line.size || line.bytes[i + 1] == ' '))
                return;
        }
    }
}

void doc_page_check(Source *source, const Ast *ast)
{
    if (!doc_of_module(source, ast).size)
        source_error(source, ast->module_offset, "the module has no `///` comment at the top of its file");
    for (const Item *item = ast->items; item; item = item->next) {
        if (!doc_is_shown(ast, item) || item->kind == ITEM_IMPORT)
            continue;
        if (!item->doc.size)
            source_error(source, item->offset, "this public name has no `///` comment");
        for (const Item *member = doc_has_members(item) ? item->members : NULL; member; member = member->next)
            if (!member->doc.size && !(member->flags & ITEM_PRIVATE))
                source_error(source, member->offset, "this public name has no `///` comment");
    }
}
