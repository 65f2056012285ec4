/* Parses types. */
#include "compiler/syntax/parse.h"

static bool parse_at_close_angle(const Parser *parser)
{
    return !parse_at(parser, TOKEN_END) && parse_text(parser).bytes[0] == '>';
}

bool parse_more_angle(Parser *parser, bool first)
{
    return first || (parse_take(parser, TOKEN_COMMA) && !parse_at_close_angle(parser));
}

void parse_close_angle(Parser *parser, bool outer_newlines)
{
    if (parse_at_close_angle(parser)) {
        parse_split(parser, TOKEN_GREATER);
        parser->token.flags |= TOKEN_IS_BRACKET;
    }
    parse_close(parser, TOKEN_GREATER, outer_newlines);
}

/* type-arguments = "<" type {"," type} ">" */
static Node *parse_type_arguments(Parser *parser)
{
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LESS);
    while (parse_more_angle(parser, !items.first))
        parse_append(&items, parse_type(parser));
    parse_close_angle(parser, outer);
    return items.first;
}

Node *parse_guess_type_arguments(Parser *parser)
{
    if (!parse_at(parser, TOKEN_LESS) || (parser->token.flags & TOKEN_AFTER_SPACE))
        return NULL;
    Parser before = *parser;
    uint32_t kept = parser->ast->tokens.count;
    parser->guessing = true;
    Node *arguments = parse_type_arguments(parser);
    parser->guessing = false;
    if (parse_at(parser, TOKEN_DOT) || (parse_at(parser, TOKEN_LEFT_PAREN) && !parse_at_line_end(parser)))
        return arguments;
    *parser = before;
    parser->ast->tokens.count = kept;
    return NULL;
}

/* type-list = "(" {type ","} ")" */
static NodeList parse_type_list(Parser *parser)
{
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !items.first))
        parse_append(&items, parse_type(parser));
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    return items;
}

/* plain-type = [name "."] name [type-arguments] | "[" type "]" | type-list | "fn" type-list ["->" type] */
static Node *parse_plain_type(Parser *parser)
{
    Node *node = parse_node(parser, NODE_NAMED_TYPE);
    if (parse_at(parser, TOKEN_LEFT_BRACKET)) {
        bool outer = parse_open(parser, TOKEN_LEFT_BRACKET);
        node->kind = NODE_LIST_TYPE;
        node->items = parse_type(parser);
        if (parse_at(parser, TOKEN_COLON))
            parse_fail(parser, node->offset, "a map's type is written `Map<K, V>`");
        parse_close(parser, TOKEN_RIGHT_BRACKET, outer);
    } else if (parse_at(parser, TOKEN_LEFT_PAREN)) {
        node->kind = NODE_TUPLE_TYPE;
        node->items = parse_type_list(parser).first;
        if (node->items && !node->items->next)
            return node->items;
    } else if (parse_take(parser, TOKEN_FN)) {
        NodeList items = parse_type_list(parser);
        parse_append(&items, parse_take(parser, TOKEN_ARROW) ? parse_type(parser)
                                                             : parse_node(parser, NODE_TUPLE_TYPE));
        node->kind = NODE_FUNCTION_TYPE;
        node->items = items.first;
    } else {
        node->name = parse_name(parser, "a type");
        if (parse_take(parser, TOKEN_DOT)) {
            Node *module = node;
            module->kind = NODE_NAME;
            node = parse_node(parser, NODE_NAMED_TYPE);
            node->left = module;
            node->name = parse_name(parser, "a type");
        }
        if (parse_at(parser, TOKEN_LESS) && !parse_at_line_end(parser))
            node->items = parse_type_arguments(parser);
    }
    return node;
}

/* type = plain-type {"?"} */
Node *parse_type(Parser *parser)
{
    uint32_t outer = parser->deepest, start = parser->token.offset;
    parser->deepest = 0;
    parse_enter(parser);
    Node *type = parse_plain_type(parser);
    while ((parse_at(parser, TOKEN_QUESTION) || parse_at(parser, TOKEN_COALESCE)) &&
           !parse_at_line_end(parser)) {
        Node *option = parse_node(parser, NODE_OPTION_TYPE);
        option->offset = type->offset;
        option->items = type;
        type = option;
        parse_split(parser, TOKEN_QUESTION);
        parse_advance(parser);
        parse_wrap(parser);
    }
    parser->depth--;
    if (outer > parser->deepest)
        parser->deepest = outer;
    return parse_extent(parser, type, start);
}
