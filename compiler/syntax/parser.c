/* The parser's stream of tokens: taking them, brackets, the ends of statements, and recovery from errors. */
#include "base/utf8.h"
#include "compiler/syntax/parse.h"

Name *parser_name(Source *source, Ast *ast, Str text)
{
    TableValue *value = table_add(&ast->names, source->arena, text, NULL);
    if (!value->pointer) {
        Name *name = ARENA_NEW(source->arena, Name);
        name->text = text;
        value->pointer = name;
    }
    return value->pointer;
}

static void parse_keep(Parser *parser)
{
    if (parser->mode >= PARSE_KEEP_TOKENS && parser->token.size)
        VECTOR_PUSH(parser->source->arena, parser->ast->tokens, parser->token);
}

/* Whether a blank line lies between the end of a comment and the token. */
static bool parse_after_blank_line(const Parser *parser, uint32_t end)
{
    return memchr(parser->source->text.bytes + end + 1, '\n', parser->token.offset - end - 1) != NULL;
}

/* A token's doc comment is the `///` lines before it, back to a blank line. */
static void parse_fetch(Parser *parser)
{
    parser->doc = (Str){0};
    for (;; parse_keep(parser)) {
        uint32_t end = parser->lexer.at;
        parser->token = lexer_next(&parser->lexer);
        if (parser->doc.size && parse_after_blank_line(parser, end))
            parser->doc = (Str){0};
        if (!parse_at(parser, TOKEN_COMMENT) && !parse_at(parser, TOKEN_DOC_COMMENT))
            return;
        if (parse_at(parser, TOKEN_DOC_COMMENT) && (parser->token.flags & TOKEN_STARTS_LINE)) {
            Str line = parse_text(parser);
            const char *start = parser->doc.size ? parser->doc.bytes : line.bytes;
            parser->doc = (Str){start, (size_t)(line.bytes + line.size - start)};
        }
    }
}

void parse_advance(Parser *parser)
{
    if (parse_at(parser, TOKEN_END))
        return;
    parse_keep(parser);
    parser->previous_end = parser->token.offset + parser->token.size;
    parse_fetch(parser);
}

bool parse_take(Parser *parser, TokenKind kind)
{
    if (!parse_at(parser, kind))
        return false;
    parse_advance(parser);
    return true;
}

void parse_take_as(Parser *parser, uint8_t flag)
{
    parser->token.flags |= flag;
    parse_advance(parser);
}

void parse_split(Parser *parser, TokenKind kind)
{
    parser->token.kind = (uint8_t)kind;
    parser->token.size = 1;
    parser->lexer.at = parser->token.offset + 1;
}

TokenKind parse_peek(const Parser *parser)
{
    Lexer lexer = parser->lexer;
    Token token = lexer_next(&lexer);
    while (token.kind == TOKEN_COMMENT || token.kind == TOKEN_DOC_COMMENT)
        token = lexer_next(&lexer);
    return (TokenKind)token.kind;
}

bool parse_at_label(const Parser *parser)
{
    return parse_at(parser, TOKEN_NAME) && parse_peek(parser) == TOKEN_COLON;
}

Str parse_text(const Parser *parser)
{
    return (Str){parser->source->text.bytes + parser->token.offset, parser->token.size};
}

Name *parse_name(Parser *parser, const char *what)
{
    if (!parse_at(parser, TOKEN_NAME))
        parse_fail_expected(parser, what);
    Name *name = parser_name(parser->source, parser->ast, parser->failed ? STR("_") : parse_text(parser));
    parse_advance(parser);
    return name;
}

Node *parse_node(Parser *parser, NodeKind kind)
{
    Node *node = ARENA_NEW(parser->source->arena, Node);
    node->kind = (uint8_t)kind;
    node->offset = parser->token.offset;
    return node;
}

static void parse_stop(Parser *parser)
{
    parser->failed = true;
    parser->failed_token = parser->token;
    parser->token.kind = TOKEN_END;
}

void parse_fail(Parser *parser, uint32_t offset, const char *format, ...)
{
    if (parser->failed)
        return;
    if (!parser->guessing) {
        va_list arguments;
        va_start(arguments, format);
        source_verror(parser->source, offset, format, arguments);
        va_end(arguments);
    }
    parse_stop(parser);
}

static void parse_fail_stray(Parser *parser)
{
    Str text = parse_text(parser);
    uint32_t offset = parser->token.offset, code = 0;
    utf8_decode(text, &code);
    if (code == '#')
        parse_fail(parser, offset, "unexpected character `#`: a comment starts with `//`");
    else if (code > ' ' && code < 0x7F)
        parse_fail(parser, offset, "unexpected character `%c`", (char)code);
    else
        parse_fail(parser, offset,
                   "unexpected character U+%04X: outside strings and comments, source is ASCII",
                   (unsigned)code);
}

void parse_fail_expected(Parser *parser, const char *what)
{
    Token token = parser->token;
    Str text = parse_text(parser);
    if (token.kind == TOKEN_INVALID)
        parse_fail_stray(parser);
    else if (token.kind == TOKEN_UNCLOSED)
        parse_fail(parser, token.offset, "this %s is not closed",
                   text.bytes[0] == '\'' ? "character literal" : "string");
    else if (token.kind == TOKEN_TOO_DEEP)
        parse_fail(parser, token.offset, "strings are nested too deeply: the limit is %d",
                   LEXER_MAX_STRING_DEPTH);
    else if (token.kind == TOKEN_RANGE || token.kind == TOKEN_RANGE_INCLUSIVE)
        parse_fail(
            parser, token.offset,
            "expected %s, found `%.*s`: a range is not a value, and stands bare in a `for`, a slice or a "
            "pattern; `(a..b).iter()` makes an iterator",
            what, STR_ARG(text));
    else if (token.kind == TOKEN_QUESTION)
        parse_fail(parser, token.offset,
                   "expected %s, found `?`: use `if`, or for an option `!`, `??` or `?.`", what);
    else if (token.kind >= TOKEN_AS && token.kind <= TOKEN_WHILE)
        parse_fail(parser, token.offset, "expected %s, found the reserved word `%.*s`", what, STR_ARG(text));
    else if (token.kind == TOKEN_NAME || token.kind > TOKEN_WHILE)
        parse_fail(parser, token.offset, "expected %s, found `%.*s`", what, STR_ARG(text));
    else
        parse_fail(parser, token.kind == TOKEN_END ? parser->previous_end : token.offset,
                   "expected %s, found %s", what, lexer_spelling((TokenKind)token.kind));
}

static void parse_fail_missing(Parser *parser, const char *before, TokenKind kind)
{
    char what[32];
    snprintf(what, sizeof what, "%s`%s`", before, lexer_spelling(kind));
    /* What is missing at the end of a line belongs to that line, not to the next. */
    if ((parser->token.flags & TOKEN_STARTS_LINE) && parser->token.kind > TOKEN_TOO_DEEP)
        parse_fail(parser, parser->previous_end, "expected %s", what);
    else
        parse_fail_expected(parser, what);
}

void parse_expect(Parser *parser, TokenKind kind)
{
    if (!parse_take(parser, kind))
        parse_fail_missing(parser, "", kind);
}

static void parse_reach(Parser *parser, uint32_t depth)
{
    if (depth > parser->deepest)
        parser->deepest = depth;
    if (depth > AST_MAX_DEPTH)
        parse_fail(parser, parser->token.offset, "this is nested too deeply: the limit is %d levels",
                   AST_MAX_DEPTH);
}

void parse_enter(Parser *parser)
{
    parse_reach(parser, ++parser->depth);
}

void parse_wrap(Parser *parser)
{
    parse_reach(parser, parser->deepest + 1);
}

bool parse_open(Parser *parser, TokenKind bracket)
{
    bool outer = parser->newlines;
    parser->newlines = bracket == TOKEN_LEFT_BRACE;
    if (bracket == TOKEN_LESS)
        parser->token.flags |= TOKEN_IS_BRACKET;
    parse_expect(parser, bracket);
    return outer;
}

void parse_close(Parser *parser, TokenKind bracket, bool outer_newlines)
{
    parser->newlines = outer_newlines;
    parse_expect(parser, bracket);
}

bool parse_more(Parser *parser, TokenKind closer, bool first)
{
    if (!first && !parse_take(parser, TOKEN_COMMA) && !parse_at(parser, closer))
        parse_fail_missing(parser, "`,` or ", closer);
    return !parse_at(parser, closer) && !parse_at(parser, TOKEN_END);
}

static uint32_t parse_indent(const Parser *parser, uint32_t offset)
{
    return offset - parser->source->lines.items[source_line(parser->source, offset) - 1];
}

/* How many more `{` than `}` the source has. */
static uint32_t parse_count_unclosed(const Source *source)
{
    Lexer lexer = {.text = source->text.bytes};
    uint32_t open = 0;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        open += (uint32_t)((token.kind == TOKEN_LEFT_BRACE) - (open && token.kind == TOKEN_RIGHT_BRACE));
    return open;
}

Braces parse_open_braces(Parser *parser)
{
    Braces braces = {.offset = parser->token.offset, .line_start = parser->line_start};
    braces.outer_newlines = parse_open(parser, TOKEN_LEFT_BRACE);
    return braces;
}

/* While a block is being typed, its `{` would take the next `}` and so spoil all that follows. If the
 * indentation says that the block has ended, this puts a `}` of no size before the next token. */
static void parse_supply_brace(Parser *parser, const Braces *braces)
{
    if (parser->failed || parser->lexer.string_depth > parse_at(parser, TOKEN_STRING_START))
        return;
    if (!parse_at(parser, TOKEN_END) &&
        (!(parser->token.flags & TOKEN_STARTS_LINE) ||
         parse_indent(parser, parser->token.offset) + parse_at(parser, TOKEN_RIGHT_BRACE) >
             parse_indent(parser, braces->line_start)))
        return;
    source_error(parser->source, braces->offset, "this `{` is not closed: expected `}`");
    parser->unclosed--;
    parser->line_start = braces->line_start;
    parser->token = (Token){.kind = TOKEN_RIGHT_BRACE, .offset = parser->previous_end};
    parser->lexer = (Lexer){.text = parser->lexer.text, .at = parser->previous_end};
    /* The comments that follow will be read again. */
    Ast *ast = parser->ast;
    while (ast->tokens.items[ast->tokens.count - 1].offset >= parser->previous_end)
        ast->tokens.count--;
}

bool parse_more_lines(Parser *parser, const Braces *braces)
{
    while (parse_at(parser, TOKEN_SEMICOLON))
        parse_advance(parser);
    if (parser->unclosed && braces)
        parse_supply_brace(parser, braces);
    if (parser->token.flags & TOKEN_STARTS_LINE)
        parser->line_start = parser->token.offset;
    return !parse_at(parser, TOKEN_RIGHT_BRACE) && !parse_at(parser, TOKEN_END);
}

/* Brackets may not balance after an error, so this goes by indentation: on to the next line that is no
 * deeper than `first` and can start something. If that lies outside the braces, so does the recovery. */
static void parse_recover(Parser *parser, Token first)
{
    if (!(first.flags & TOKEN_STARTS_LINE) || parser->source->errors.count == SOURCE_MAX_ERRORS)
        return;
    uint32_t indent = parse_indent(parser, first.offset);
    if (indent == 0 && parser->depth > 0)
        return;
    parser->failed = false;
    parser->deepest = parser->depth;
    for (parser->token = parser->failed_token; !parse_at(parser, TOKEN_END); parse_advance(parser)) {
        Token token = parser->token;
        if (!(token.flags & TOKEN_STARTS_LINE) || token.offset == first.offset)
            continue;
        parser->lexer.string_depth = token.kind == TOKEN_STRING_START;
        parser->lexer.tall = (token.flags & TOKEN_IS_TALL) != 0;
        uint32_t found = parse_indent(parser, token.offset);
        if (found < indent && token.kind == TOKEN_RIGHT_BRACE)
            return;
        if (found < indent)
            break;
        if (found == indent && token.kind != TOKEN_RIGHT_BRACE && token.kind != TOKEN_RIGHT_PAREN &&
            token.kind != TOKEN_RIGHT_BRACKET && token.kind != TOKEN_ELSE && token.kind != TOKEN_CATCH &&
            token.kind != TOKEN_DOT && token.kind != TOKEN_QUESTION_DOT)
            return;
    }
    parse_stop(parser);
}

bool parse_end_line(Parser *parser, Token first, bool commas)
{
    if (!(commas && parse_take(parser, TOKEN_COMMA)) && !parse_at_line_end(parser) &&
        !parse_at(parser, TOKEN_SEMICOLON) && !parse_at(parser, TOKEN_RIGHT_BRACE))
        parse_fail_expected(parser, commas ? "a new line or `,`" : "a new line or `;`");
    if (!parser->failed)
        return true;
    /* The nodes that stand for what is missing have the offset of the token at fault. */
    if (parser->mode == PARSE_MENDING)
        VECTOR_PUSH(parser->source->arena, parser->ast->broken,
                    (SourceSpan){first.offset, parser->failed_token.offset + 1});
    parse_recover(parser, first);
    return false;
}

bool parser_run(Source *source, ParseMode mode, Ast *ast)
{
    *ast = (Ast){0};
    Parser parser = {
        .source = source, .ast = ast, .mode = mode, .lexer.text = source->text.bytes, .newlines = true};
    if (mode == PARSE_MENDING)
        parser.unclosed = parse_count_unclosed(source);
    parse_fetch(&parser);
    parse_module(&parser);
    if (mode >= PARSE_KEEP_TOKENS)
        VECTOR_PUSH(source->arena, ast->tokens, parser.token);
    return source->errors.count == 0;
}

uint32_t parser_token_from(const Ast *ast, uint32_t offset)
{
    uint32_t low = 0, high = ast->tokens.count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ast->tokens.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
