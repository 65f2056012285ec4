/* Parses strings that interpolate, and the formats inside their `${…}`. */
#include "base/utf8.h"
#include "compiler/syntax/literal.h"
#include "compiler/syntax/parse.h"

/* Of a width or a precision that is written out. */
enum { FORMAT_MAX_COUNT = 1000000 };

/* A format is not made of tokens, so it is read by the byte. The parser's token is the last one before. */
typedef struct {
    Parser *parser;
    const char *text;
    uint32_t at;
} FormatReader;

Node *parse_string_node(Parser *parser, Str text)
{
    Node *node = parse_node(parser, NODE_STRING);
    node->text = arena_copy(parser->source->arena, &text, sizeof text);
    return node;
}

static Node *parse_format_part(const FormatReader *reader, NodeKind kind, int64_t number)
{
    Node *node = parse_node(reader->parser, kind);
    node->offset = reader->at;
    node->number = number;
    return node;
}

/* The next byte, if it is among `choices`; else 0. */
static Node *parse_format_letter(FormatReader *reader, NodeKind kind, const char *choices)
{
    char c = reader->text[reader->at];
    bool found = strchr(choices, c) != NULL;
    Node *node = parse_format_part(reader, kind, found && kind != NODE_BOOL ? c : found);
    reader->at += found;
    return node;
}

/* The character before an alignment, or else nothing. */
static Str parse_format_fill(FormatReader *reader)
{
    Str rest = str_slice(reader->parser->source->text, reader->at, reader->parser->source->text.size);
    uint32_t code = 0;
    size_t size = utf8_decode(rest, &code);
    if (code == '\n' || code == '}' || !strchr("<>^=", rest.bytes[size]))
        return STR("");
    /* Whatever only splits a source into tokens must still find the end of the string. */
    if (strchr("\"'`{\\", rest.bytes[0]))
        parse_fail(reader->parser, reader->at, "`%c` cannot be a fill: use `pad_start` or `pad_end`",
                   rest.bytes[0]);
    reader->at += (uint32_t)size;
    return str_slice(rest, 0, size);
}

/* count = digits | "{" expression "}"; NULL if there is none */
static Node *parse_format_count(FormatReader *reader)
{
    Parser *parser = reader->parser;
    const char *text = reader->text;
    if (text[reader->at] == '{' && !parser->failed) {
        parser->lexer.at = reader->at;
        parse_advance(parser);
        parse_advance(parser);
        Node *count = parse_expression(parser);
        if (parse_at(parser, TOKEN_RIGHT_BRACE))
            reader->at = parser->lexer.at;
        else
            parse_fail_expected(parser, "`}`");
        return count;
    }
    if (text[reader->at] < '0' || text[reader->at] > '9')
        return NULL;
    Node *count = parse_format_part(reader, NODE_INT, 0);
    for (; text[reader->at] >= '0' && text[reader->at] <= '9'; reader->at++)
        if (count->number <= FORMAT_MAX_COUNT)
            count->number = count->number * 10 + (text[reader->at] - '0');
    if (count->number > FORMAT_MAX_COUNT)
        parse_fail(parser, count->offset, "this is too large for a width or a precision: the limit is %d",
                   FORMAT_MAX_COUNT);
    return count;
}

/* precision = ["." count], as an option */
static Node *parse_format_precision(FormatReader *reader)
{
    Node *option = parse_format_part(reader, NODE_NONE, 0);
    if (reader->text[reader->at] != '.')
        return option;
    reader->at++;
    option->kind = NODE_SOME;
    option->right = parse_format_count(reader);
    if (!option->right)
        parse_fail(reader->parser, option->offset,
                   "expected the number of digits after this `.`, as in `.2`");
    return option;
}

static void parse_format_end(const FormatReader *reader)
{
    Parser *parser = reader->parser;
    char c = reader->text[reader->at];
    if (c == '}' && reader->text[reader->at - 1] == ':')
        parse_fail(parser, reader->at - 1, "expected a format after this `:`, such as `>8` or `.2`");
    else if (c == '$' && reader->text[reader->at + 1] == '{')
        parse_fail(parser, reader->at, "a computed width or precision takes no `$`: write `{width}`");
    else if (c == 'f' || c == 'd' || c == 's')
        parse_fail(parser, reader->at,
                   "a format takes no `%c`, since the value's type says that: leave it out", c);
    else if (c != '}')
        parse_fail(parser, reader->at,
                   "expected the `}` that ends this format, whose parts are "
                   "`[[fill]align][+][0][width][,][.precision][x X o b e]`");
    if (!parser->failed) {
        parser->lexer.at = reader->at;
        parse_advance(parser);
    }
}

/* format = ":" [[fill] align] ["+"] ["0"] [count] [","] precision [style] */
static Node *parse_format(Parser *parser, Node *value)
{
    Node *node = parse_node(parser, NODE_FORMAT);
    FormatReader reader = {parser, parser->source->text.bytes, parser->token.offset + 1};
    NodeList items = {value, value};
    parse_append(&items, parse_string_node(parser, parse_format_fill(&reader)));
    parse_append(&items, parse_format_letter(&reader, NODE_INT, "<>^="));
    parse_append(&items, parse_format_letter(&reader, NODE_BOOL, "+"));
    parse_append(&items, parse_format_letter(&reader, NODE_BOOL, "0"));
    Node *width = parse_format_count(&reader);
    parse_append(&items, width ? width : parse_format_part(&reader, NODE_INT, 0));
    parse_append(&items, parse_format_letter(&reader, NODE_BOOL, ","));
    parse_append(&items, parse_format_precision(&reader));
    parse_append(&items, parse_format_letter(&reader, NODE_INT, "xXobe"));
    parse_format_end(&reader);
    node->items = items.first;
    return node;
}

/* interpolation = expression [format] */
static Node *parse_interpolation(Parser *parser)
{
    Node *node = parse_expression(parser);
    if (parse_at(parser, TOKEN_COLON))
        node = parse_format(parser, node);
    if (!parse_at(parser, TOKEN_STRING_MIDDLE) && !parse_at(parser, TOKEN_STRING_END))
        parse_fail_expected(parser, "the `}` that ends this `${`");
    return node;
}

/* template = string-start interpolation {string-middle interpolation} string-end */
Node *parse_template(Parser *parser)
{
    /* The text of a piece is worked out last, since the end of a `"""` string gives the margin of all. */
    typedef struct {
        Token token;
        Node *value; /* that follows it */
    } Stretch;
    VECTOR(Stretch) stretches = {0};
    Node *node = parse_node(parser, NODE_TEMPLATE);
    bool outer = parser->newlines;
    parser->newlines = false;
    while (!parser->failed && !parse_at(parser, TOKEN_STRING_END)) {
        Stretch stretch = {parser->token, NULL};
        parse_advance(parser);
        stretch.value = parse_interpolation(parser);
        VECTOR_PUSH(parser->source->arena, stretches, stretch);
    }
    parser->newlines = outer;
    NodeList items = {0};
    if (parser->failed) {
        for (uint32_t i = 0; i < stretches.count; i++)
            parse_append(&items, stretches.items[i].value);
        node->items = items.first;
        return node;
    }
    VECTOR_PUSH(parser->source->arena, stretches, (Stretch){parser->token, NULL});
    Str margin = literal_margin(parser->source, parser->token);
    for (uint32_t i = 0; i < stretches.count; i++) {
        Stretch stretch = stretches.items[i];
        Str text = literal_string(parser->source, stretch.token, margin);
        if (text.size) {
            parse_append(&items, parse_string_node(parser, text));
            items.last->offset = stretch.token.offset;
        }
        if (stretch.value)
            parse_append(&items, stretch.value);
    }
    parse_advance(parser);
    node->items = items.first;
    return node;
}
