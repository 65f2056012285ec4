/* Parses a function inside a block. It becomes `let name: fn(A, B) -> R = |a, b| { … }`, with `fn` for `let`.
 */
#include "compiler/syntax/parse.h"

/* local-parameter = name ":" type */
static void parse_local_parameter(Parser *parser, NodeList *names, NodeList *types)
{
    if (parse_at(parser, TOKEN_SELF))
        parse_fail(
            parser, parser->token.offset,
            "a local function has no `self` of its own: if this is a method, close the block above with "
            "`}`");
    parse_append(names, parse_binder(parser, "a parameter's name"));
    if (!parse_take(parser, TOKEN_COLON))
        parse_fail(parser, names->last->offset, "`%.*s` needs a type: expected `:` after it",
                   STR_ARG(names->last->name->text));
    parse_append(types, parse_type(parser));
    if (parse_at(parser, TOKEN_ASSIGN))
        parse_fail(parser, parser->token.offset,
                   "a local function's parameters have no defaults: declare it at the top level");
}

/* local-function = "fn" name "(" {local-parameter ","} ")" ["->" type] block */
Node *parse_local_function(Parser *parser)
{
    Node *node = parse_node(parser, NODE_LET), *type = parse_node(parser, NODE_FUNCTION_TYPE);
    node->op = TOKEN_FN;
    parse_advance(parser);
    node->pattern = parse_node(parser, NODE_TYPED);
    node->right = parse_node(parser, NODE_CLOSURE);
    node->pattern->pattern = parse_binder(parser, "a function's name");
    node->pattern->right = type;
    if (parse_at(parser, TOKEN_LESS))
        parse_fail(parser, parser->token.offset,
                   "a local function has no type parameters of its own: declare it at the top level");
    NodeList names = {0}, types = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !names.first))
        parse_local_parameter(parser, &names, &types);
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    if (parse_at(parser, TOKEN_COLON))
        parse_fail(parser, parser->token.offset, "a function's result type follows `->`");
    parse_append(&types,
                 parse_take(parser, TOKEN_ARROW) ? parse_type(parser) : parse_node(parser, NODE_TUPLE_TYPE));
    type->items = types.first;
    node->right->pattern = names.first;
    /* A closure is a level of its own, as it is when it is an operand. */
    parse_enter(parser);
    node->right->body = parse_block(parser);
    parser->depth--;
    return node;
}
