/* Parses blocks, statements and the expressions that steer control. */
#include "compiler/syntax/parse.h"

/* let = ("let" | "var") binding "=" expression */
Node *parse_let(Parser *parser, uint32_t *heading_end)
{
    Node *node = parse_node(parser, NODE_LET);
    node->op = parser->token.kind;
    parse_advance(parser);
    node->pattern = parse_binding(parser);
    if (heading_end)
        *heading_end = parser->previous_end;
    if (node->pattern->kind == NODE_BINDER && str_equal(node->pattern->name->text, STR("mut")) &&
        parse_at(parser, TOKEN_NAME))
        parse_fail(parser, node->offset, "a variable that changes is declared with `var`");
    if (!parse_at(parser, TOKEN_ASSIGN) && parse_at_line_end(parser))
        parse_fail(parser, parser->previous_end, "expected `=`: a variable is declared with its first value");
    parse_expect(parser, TOKEN_ASSIGN);
    node->right = parse_expression(parser);
    return node;
}

/* labelled = name ":" (for | while), after the name */
static Node *parse_labelled_loop(Parser *parser, const Node *label)
{
    parse_advance(parser);
    if (!parse_at(parser, TOKEN_FOR) && !parse_at(parser, TOKEN_WHILE)) {
        parse_fail(parser, label->offset,
                   "only a `for` or a `while` takes a label: to declare `%.*s`, start with `let` or `var`",
                   STR_ARG(label->name->text));
        return parse_node(parser, NODE_MISSING);
    }
    parse_enter(parser);
    Node *loop = parse_control(parser);
    parser->depth--;
    loop->name = label->name;
    return loop;
}

/* statement = let | local-function | "defer" block | labelled | action */
static Node *parse_statement(Parser *parser)
{
    TokenKind first = parser->token.kind;
    if (first == TOKEN_LET || first == TOKEN_VAR)
        return parse_let(parser, NULL);
    if (first == TOKEN_FN && parse_peek(parser) == TOKEN_NAME)
        return parse_local_function(parser);
    if (first == TOKEN_DEFER) {
        Node *node = parse_node(parser, NODE_DEFER);
        parse_advance(parser);
        node->body = parse_block(parser);
        return node;
    }
    uint32_t offset = parser->token.offset;
    Node *node = parse_action(parser);
    if (first == TOKEN_NAME && node->kind == NODE_NAME && parse_at(parser, TOKEN_COLON))
        return parse_labelled_loop(parser, node);
    if (first == TOKEN_MINUS || first == TOKEN_BAR || first == TOKEN_OR) {
        node->flags |= NODE_ODD_START;
        node->offset = offset;
    }
    return node;
}

/* A function that is not indented was probably not meant to be local, so the brace is missing before it. */
static void parse_fail_unclosed(Parser *parser, const Node *block)
{
    for (const Node *item = block->items; item; item = item->next)
        if (item->kind == NODE_LET && item->op == TOKEN_FN &&
            parser->source->text.bytes[item->offset - 1] == '\n')
            parse_fail(parser, item->offset,
                       "a `{` before this function is not closed: close the block above with `}`");
    parse_fail(parser, block->offset, "this `{` is not closed: expected `}` before the end of the file");
}

/* block = "{" {statement} "}" */
Node *parse_block(Parser *parser)
{
    Node *node = parse_node(parser, NODE_BLOCK);
    NodeList items = {0};
    parse_enter(parser);
    Braces braces = parse_open_braces(parser);
    while (parse_more_lines(parser, &braces)) {
        Token first = parser->token;
        parse_append(&items, parse_statement(parser));
        if (!parse_end_line(parser, first, false))
            parse_append(&items, parse_node(parser, NODE_MISSING));
    }
    node->items = items.first;
    if (parse_at(parser, TOKEN_END))
        parse_fail_unclosed(parser, node);
    parse_close(parser, TOKEN_RIGHT_BRACE, braces.outer_newlines);
    parser->depth--;
    return node;
}

/* condition = expression | (let-test | binary) {"&&" (let-test | binary)} */
static void parse_condition(Parser *parser, Node *node)
{
    node->right = parse_condition_expression(parser);
    for (Node *item = node->right->kind == NODE_LOGICAL ? node->right->items : node->right; item;
         item = item->next)
        if (item->kind == NODE_LET_TEST)
            item->op = node->kind == NODE_WHILE ? TOKEN_WHILE : TOKEN_IF;
    if (parse_at(parser, TOKEN_ASSIGN))
        parse_fail(parser, parser->token.offset, "an assignment is not a condition: compare with `==`");
}

/* if = "if" condition block {"else" "if" condition block} ["else" block] */
static void parse_if(Parser *parser, Node *node)
{
    NodeList arms = {0};
    do {
        bool conditional = !arms.first || parse_take(parser, TOKEN_IF);
        parse_append(&arms, parse_node(parser, NODE_ARM));
        if (conditional)
            parse_condition(parser, arms.last);
        arms.last->body = parse_block(parser);
    } while (arms.last->right && parse_take(parser, TOKEN_ELSE));
    node->items = arms.first;
}

/* match = "match" expression "{" {pattern ["if" expression] "=>" action} "}" */
static void parse_match(Parser *parser, Node *node)
{
    node->right = parse_expression(parser);
    NodeList arms = {0};
    Braces braces = parse_open_braces(parser);
    while (parse_more_lines(parser, &braces)) {
        Token first = parser->token;
        Node *arm = parse_node(parser, NODE_ARM);
        arm->pattern = parse_pattern(parser);
        if (parse_take(parser, TOKEN_IF))
            arm->right = parse_expression(parser);
        parse_expect(parser, TOKEN_FAT_ARROW);
        arm->body = parse_action(parser);
        parse_append(&arms, arm);
        parse_end_line(parser, first, true);
    }
    parse_close(parser, TOKEN_RIGHT_BRACE, braces.outer_newlines);
    node->items = arms.first;
}

/* try = "try" block "catch" binding block {"catch" binding block} */
static void parse_try(Parser *parser, Node *node)
{
    node->right = parse_block(parser);
    NodeList arms = {0};
    do {
        parse_append(&arms, parse_node(parser, NODE_ARM));
        parse_expect(parser, TOKEN_CATCH);
        arms.last->pattern = parse_binding(parser);
        arms.last->body = parse_block(parser);
    } while (parse_at(parser, TOKEN_CATCH));
    node->items = arms.first;
}

/* while = "while" condition block */
static void parse_while(Parser *parser, Node *node)
{
    parse_condition(parser, node);
    node->body = parse_block(parser);
}

/* for = "for" binding "in" expression [(".." | "..=") expression] block */
static void parse_for(Parser *parser, Node *node)
{
    node->pattern = parse_binding(parser);
    parse_expect(parser, TOKEN_IN);
    node->right = parse_expression(parser);
    if (parse_at_range(parser)) {
        Node *range = parse_node(parser, NODE_RANGE);
        range->op = parser->token.kind;
        parse_advance(parser);
        range->left = node->right;
        range->right = parse_expression(parser);
        node->right = range;
    }
    node->body = parse_block(parser);
}

/* return = "return" [expression] */
static void parse_return(Parser *parser, Node *node)
{
    switch (parser->token.kind) {
    case TOKEN_RIGHT_BRACE:
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_COMMA:
    case TOKEN_SEMICOLON:
    case TOKEN_COLON:
    case TOKEN_STRING_MIDDLE:
    case TOKEN_STRING_END:
        break;
    default:
        if (!parse_at_line_end(parser))
            node->right = parse_expression(parser);
    }
}

/* throw = "throw" expression */
static void parse_throw(Parser *parser, Node *node)
{
    node->right = parse_expression(parser);
}

/* jump = ("break" | "continue") [name] */
static void parse_jump(Parser *parser, Node *node)
{
    if (parse_at(parser, TOKEN_NAME) && !parse_at_line_end(parser))
        node->name = parse_name(parser, "a label");
}

Node *parse_control(Parser *parser)
{
    static const struct {
        uint8_t keyword, kind;
        void (*parse_rest)(Parser *, Node *);
    } forms[] = {
        {TOKEN_IF, NODE_IF, parse_if},
        {TOKEN_RETURN, NODE_RETURN, parse_return},
        {TOKEN_FOR, NODE_FOR, parse_for},
        {TOKEN_WHILE, NODE_WHILE, parse_while},
        {TOKEN_MATCH, NODE_MATCH, parse_match},
        {TOKEN_TRY, NODE_TRY, parse_try},
        {TOKEN_THROW, NODE_THROW, parse_throw},
        {TOKEN_BREAK, NODE_BREAK, parse_jump},
        {TOKEN_CONTINUE, NODE_CONTINUE, parse_jump},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (parse_at(parser, forms[i].keyword)) {
            Node *node = parse_node(parser, forms[i].kind);
            parse_advance(parser);
            forms[i].parse_rest(parser, node);
            return node;
        }
    }
    return NULL;
}
