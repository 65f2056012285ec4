/* Parses the expressions that hold a range: slices, and `(a..b).iter()`. */
#include "compiler/syntax/parse.h"

/* subscript = "[" (expression | [expression] ".." [expression] | [expression] "..=" expression) "]" */
Node *parse_subscript(Parser *parser)
{
    Node *node = parse_node(parser, NODE_INDEX);
    bool outer = parse_open(parser, TOKEN_LEFT_BRACKET);
    if (!parse_at_range(parser))
        node->right = parse_expression(parser);
    if (parse_at_range(parser)) {
        Node *range = parse_node(parser, NODE_RANGE);
        range->op = parser->token.kind;
        range->left = node->right;
        parse_advance(parser);
        if (range->op == TOKEN_RANGE_INCLUSIVE || !parse_at(parser, TOKEN_RIGHT_BRACKET))
            range->right = parse_expression(parser);
        node->kind = NODE_SLICE;
        node->right = range;
    } else if (parse_at(parser, TOKEN_COLON)) {
        parse_fail(parser, parser->token.offset, "a slice is written `x[start..end]`");
    }
    parse_close(parser, TOKEN_RIGHT_BRACKET, outer);
    return node;
}

/* range-iterator = "(" expression (".." | "..=") expression ")" "." "iter" "(" ")" */
Node *parse_range_iterator(Parser *parser, Node *start, bool outer_newlines)
{
    Node *node = parse_node(parser, NODE_ITERATE);
    node->op = parser->token.kind;
    parse_advance(parser);
    node->items = start;
    start->next = parse_expression(parser);
    parse_close(parser, TOKEN_RIGHT_PAREN, outer_newlines);
    if (!parse_take(parser, TOKEN_DOT) || !str_equal(parse_text(parser), STR("iter")))
        parse_fail(
            parser, node->offset,
            "a range is not a value: `for` takes one without parentheses, and `(a..b).iter()` makes an "
            "iterator");
    parse_advance(parser);
    parse_expect(parser, TOKEN_LEFT_PAREN);
    parse_expect(parser, TOKEN_RIGHT_PAREN);
    return node;
}
