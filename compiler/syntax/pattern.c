/* Parses patterns. */
#include "compiler/syntax/parse.h"

Node *parse_binder(Parser *parser, const char *what)
{
    Node *node = parse_node(parser, NODE_BINDER);
    node->name = parse_name(parser, what);
    if (str_equal(node->name->text, STR("_")))
        node->kind = NODE_WILDCARD;
    return node;
}

/* typed(pattern) = pattern [":" type] */
static Node *parse_typed(Parser *parser, Node *pattern)
{
    if (!parse_take(parser, TOKEN_COLON))
        return pattern;
    Node *node = parse_node(parser, NODE_TYPED);
    node->offset = pattern->offset;
    node->pattern = pattern;
    node->right = parse_type(parser);
    return node;
}

/* tuple(item) = "(" {item ","} ")", where one item is only grouped */
static Node *parse_tuple_pattern(Parser *parser, Node *(*parse_item)(Parser *))
{
    Node *node = parse_node(parser, NODE_TUPLE_PATTERN);
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !items.first))
        parse_append(&items, parse_item(parser));
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    node->items = items.first;
    return items.first && items.first == items.last ? items.first : node;
}

/* list = "[" {(pattern | ".." [name]) ","} "]" */
static Node *parse_list_pattern(Parser *parser)
{
    Node *node = parse_node(parser, NODE_LIST_PATTERN);
    NodeList items = {0};
    bool has_rest = false, outer = parse_open(parser, TOKEN_LEFT_BRACKET);
    while (parse_more(parser, TOKEN_RIGHT_BRACKET, !items.first)) {
        if (parse_at(parser, TOKEN_ELLIPSIS))
            parse_fail(parser, parser->token.offset, "the rest of a list is written with two dots: `..rest`");
        if (!parse_at(parser, TOKEN_RANGE)) {
            parse_append(&items, parse_pattern(parser));
            continue;
        }
        if (has_rest)
            parse_fail(parser, parser->token.offset, "a list pattern has at most one `..`");
        has_rest = true;
        parse_append(&items, parse_node(parser, NODE_REST_PATTERN));
        parse_advance(parser);
        Node *rest = parse_at(parser, TOKEN_NAME) ? parse_binder(parser, "a name") : NULL;
        items.last->items = rest && rest->kind == NODE_BINDER ? rest : NULL;
    }
    parse_close(parser, TOKEN_RIGHT_BRACKET, outer);
    node->items = items.first;
    return node;
}

static bool parse_at_capital(const Parser *parser)
{
    char first = parse_text(parser).bytes[0];
    return parse_at(parser, TOKEN_NAME) && first >= 'A' && first <= 'Z';
}

/* case = [name "."] Name ["(" {[name ":"] pattern ","} ")"]. The checker tells a record from a case. */
static Node *parse_case_pattern(Parser *parser)
{
    Node *module = NULL;
    if (!parse_at_capital(parser)) {
        module = parse_node(parser, NODE_NAME);
        module->name = parse_name(parser, "a module");
        parse_advance(parser);
        if (!parse_at_capital(parser))
            parse_fail(
                parser, module->offset,
                "a pattern cannot read a value: bind a name, and compare it in a guard, `x if x == …`");
    }
    Node *node = parse_node(parser, NODE_CASE_PATTERN);
    node->left = module;
    node->name = parse_name(parser, "a case");
    if (parse_at(parser, TOKEN_DOT))
        parse_fail(parser, (module ? module : node)->offset,
                   "a case in a pattern is unqualified: write its name alone, without its enum or module");
    if (!parse_at(parser, TOKEN_LEFT_PAREN))
        return node;
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !items.first)) {
        if (parse_at_label(parser)) {
            parse_append(&items, parse_node(parser, NODE_LABELLED));
            items.last->name = parse_name(parser, "a field");
            parse_advance(parser);
            items.last->right = parse_pattern(parser);
        } else {
            parse_append(&items, parse_pattern(parser));
        }
    }
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    node->items = items.first;
    return node;
}

/* Whether `Name(` or `module.` comes next. A name alone binds, whatever its first letter. */
static bool parse_at_constructor(const Parser *parser)
{
    if (!parse_at(parser, TOKEN_NAME))
        return false;
    char next = parser->source->text
                    .bytes[parser->lexer.at + strspn(parser->source->text.bytes + parser->lexer.at, " \t")];
    return next == '.' || (next == '(' && parse_at_capital(parser));
}

/* binding = typed(name | tuple(binding) | list | case) */
Node *parse_binding(Parser *parser)
{
    parse_enter(parser);
    Node *node;
    if (parse_at(parser, TOKEN_LEFT_PAREN))
        node = parse_tuple_pattern(parser, parse_binding);
    else if (parse_at(parser, TOKEN_LEFT_BRACKET))
        node = parse_list_pattern(parser);
    else
        node = parse_at_constructor(parser) ? parse_case_pattern(parser) : parse_binder(parser, "a name");
    parser->depth--;
    return parse_typed(parser, node);
}

/* constant = ["-"] literal */
static Node *parse_constant(Parser *parser)
{
    uint32_t offset = parser->token.offset;
    bool negated = parse_at(parser, TOKEN_MINUS);
    if (negated) {
        parse_take_as(parser, TOKEN_IS_PREFIX);
        if (!parse_at(parser, TOKEN_INT) && !parse_at(parser, TOKEN_FLOAT))
            parse_fail_expected(parser, "a number");
    }
    if (parse_at(parser, TOKEN_STRING_START))
        parse_fail(parser, offset, "a string in a pattern cannot interpolate");
    Node *node = parse_literal(parser, negated);
    if (!node) {
        parse_fail_expected(parser, "a pattern");
        node = parse_node(parser, NODE_WILDCARD);
    }
    node->offset = offset;
    return node;
}

/* alternative = typed(name) | case | tuple(pattern) | list | constant [("..=" | "..") constant] */
static Node *parse_alternative(Parser *parser)
{
    if (parse_at(parser, TOKEN_LEFT_PAREN))
        return parse_tuple_pattern(parser, parse_pattern);
    if (parse_at(parser, TOKEN_LEFT_BRACKET))
        return parse_list_pattern(parser);
    if (parse_at(parser, TOKEN_NAME))
        return parse_at_capital(parser) || parse_peek(parser) == TOKEN_DOT
                   ? parse_case_pattern(parser)
                   : parse_typed(parser, parse_binder(parser, "a name"));
    Node *low = parse_constant(parser);
    if (!parse_at_range(parser))
        return low;
    Node *range = parse_node(parser, NODE_RANGE);
    range->op = parser->token.kind;
    parse_advance(parser);
    range->left = low;
    range->right = parse_constant(parser);
    return range;
}

/* pattern = alternative {"|" alternative} */
Node *parse_pattern(Parser *parser)
{
    uint32_t start = parser->token.offset;
    parse_enter(parser);
    Node *node = parse_alternative(parser);
    if (parse_at(parser, TOKEN_BAR)) {
        NodeList items = {node, node};
        node = parse_node(parser, NODE_OR_PATTERN);
        while (parse_take(parser, TOKEN_BAR))
            parse_append(&items, parse_alternative(parser));
        node->items = items.first;
    }
    parser->depth--;
    return parse_extent(parser, node, start);
}
