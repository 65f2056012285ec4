/* Parses patterns. */
#include "compiler/syntax/parse.h"

static Node *parse_binder(Parser *parser)
{
    Node *node = parse_node(parser, NODE_BINDER);
    node->name = parse_name(parser, "a name");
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

/* binding = typed(name | tuple(binding)) */
Node *parse_binding(Parser *parser)
{
    parse_enter(parser);
    Node *node = parse_at(parser, TOKEN_LEFT_PAREN) ? parse_tuple_pattern(parser, parse_binding)
                                                    : parse_binder(parser);
    if (parse_at(parser, TOKEN_LEFT_PAREN) && !parse_at_line_end(parser))
        parse_fail(
            parser, node->offset,
            "only a name or a tuple can be bound here: `if let x = option` takes no `Some`, and a case "
            "needs `match`");
    parser->depth--;
    return parse_typed(parser, node);
}

/* case = Name ["(" {[name ":"] pattern ","} ")"] */
static Node *parse_case_pattern(Parser *parser)
{
    Node *node = parse_node(parser, NODE_CASE_PATTERN);
    node->name = parse_name(parser, "a case");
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

/* alternative = typed(name) | case | tuple(pattern) | constant [("..=" | "..") constant] */
static Node *parse_alternative(Parser *parser)
{
    if (parse_at(parser, TOKEN_LEFT_PAREN))
        return parse_tuple_pattern(parser, parse_pattern);
    if (parse_at(parser, TOKEN_NAME)) {
        char first = parse_text(parser).bytes[0];
        Node *node = first >= 'A' && first <= 'Z' ? parse_case_pattern(parser)
                                                  : parse_typed(parser, parse_binder(parser));
        if (parse_at(parser, TOKEN_DOT))
            parse_fail(
                parser, node->offset,
                "a case in a pattern is unqualified: write its name alone, without its enum or module");
        return node;
    }
    Node *low = parse_constant(parser);
    if (!parse_at(parser, TOKEN_RANGE) && !parse_at(parser, TOKEN_RANGE_INCLUSIVE))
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
    return node;
}
