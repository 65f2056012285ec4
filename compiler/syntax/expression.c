/* Parses operands and operators. */
#include "compiler/syntax/literal.h"
#include "compiler/syntax/parse.h"

typedef enum {
    LEVEL_NONE,
    LEVEL_CONDITION, /* no operator has it: it lets `let` be an operand */
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARE,
    LEVEL_COALESCE,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
} Level;

static const uint8_t levels[TOKEN_KIND_COUNT] = {
    [TOKEN_STAR] = LEVEL_PRODUCT,
    [TOKEN_SLASH] = LEVEL_PRODUCT,
    [TOKEN_PERCENT] = LEVEL_PRODUCT,
    [TOKEN_STAR_WRAP] = LEVEL_PRODUCT,
    [TOKEN_PLUS] = LEVEL_SUM,
    [TOKEN_MINUS] = LEVEL_SUM,
    [TOKEN_PLUS_WRAP] = LEVEL_SUM,
    [TOKEN_MINUS_WRAP] = LEVEL_SUM,
    [TOKEN_SHIFT_LEFT] = LEVEL_SHIFT,
    [TOKEN_SHIFT_RIGHT] = LEVEL_SHIFT,
    [TOKEN_SHIFT_UNSIGNED] = LEVEL_SHIFT,
    [TOKEN_AMPERSAND] = LEVEL_BIT_AND,
    [TOKEN_CARET] = LEVEL_BIT_XOR,
    [TOKEN_BAR] = LEVEL_BIT_OR,
    [TOKEN_COALESCE] = LEVEL_COALESCE,
    [TOKEN_EQUAL] = LEVEL_COMPARE,
    [TOKEN_NOT_EQUAL] = LEVEL_COMPARE,
    [TOKEN_SAME] = LEVEL_COMPARE,
    [TOKEN_NOT_SAME] = LEVEL_COMPARE,
    [TOKEN_LESS] = LEVEL_COMPARE,
    [TOKEN_LESS_EQUAL] = LEVEL_COMPARE,
    [TOKEN_GREATER] = LEVEL_COMPARE,
    [TOKEN_GREATER_EQUAL] = LEVEL_COMPARE,
    [TOKEN_AND] = LEVEL_AND,
    [TOKEN_OR] = LEVEL_OR,
};

static const char misplaced_let[] =
    "a `let` that tests stands directly in an `if` or a `while`, joined to other conditions only by `&&`";

static Node *parse_binary(Parser *parser, Level lowest);

static Node *parse_string_piece(Parser *parser)
{
    Str margin = literal_margin(parser->source, parser->token);
    Node *node = parse_string_node(parser, literal_string(parser->source, parser->token, margin));
    parse_advance(parser);
    return node;
}

Node *parse_literal(Parser *parser, bool negated)
{
    Token token = parser->token;
    Node *node;
    switch (token.kind) {
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        node = parse_node(parser, NODE_BOOL);
        node->number = token.kind == TOKEN_TRUE;
        break;
    case TOKEN_INT:
        node = parse_node(parser, NODE_INT);
        node->number = literal_int(parser->source, token, negated);
        break;
    case TOKEN_CHARACTER:
        node = parse_node(parser, NODE_INT);
        node->number = literal_character(parser->source, token);
        break;
    case TOKEN_FLOAT:
        node = parse_node(parser, NODE_FLOAT);
        node->real = literal_float(parser->source, token);
        node->real = negated ? -node->real : node->real;
        break;
    case TOKEN_STRING:
    case TOKEN_RAW_STRING:
        return parse_string_piece(parser);
    default:
        return NULL;
    }
    parse_advance(parser);
    return node;
}

/* list = "[" {expression ","} "]" | "[" ":" "]" | "[" {expression ":" expression ","} "]" */
static Node *parse_list(Parser *parser)
{
    Node *node = parse_node(parser, NODE_LIST);
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_BRACKET);
    if (parse_take(parser, TOKEN_COLON)) {
        node->kind = NODE_MAP;
    } else {
        while (parse_more(parser, TOKEN_RIGHT_BRACKET, !items.first)) {
            parse_append(&items, parse_expression(parser));
            if (items.first == items.last && parse_at(parser, TOKEN_COLON))
                node->kind = NODE_MAP;
            if (node->kind == NODE_MAP) {
                parse_expect(parser, TOKEN_COLON);
                parse_append(&items, parse_expression(parser));
            }
        }
    }
    parse_close(parser, TOKEN_RIGHT_BRACKET, outer);
    node->items = items.first;
    return node;
}

/* arguments = "(" [".." expression ","] {[name ":"] expression ","} ")" */
static Node *parse_arguments(Parser *parser, Node *call)
{
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !items.first && !call->right)) {
        if (parse_at(parser, TOKEN_RANGE)) {
            if (items.first || call->right)
                parse_fail(parser, parser->token.offset,
                           "`..` comes once, before the fields that change: `Point(..p, y: 3)`");
            parse_take_as(parser, TOKEN_IS_PREFIX);
            call->right = parse_expression(parser);
        } else if (parse_at_label(parser)) {
            parse_append(&items, parse_node(parser, NODE_LABELLED));
            items.last->name = parse_name(parser, "a name");
            parse_advance(parser);
            items.last->right = parse_expression(parser);
        } else {
            parse_append(&items, parse_expression(parser));
        }
    }
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    return items.first;
}

/* group = "(" {expression ","} ")" | range-iterator, where one expression is only grouped */
static Node *parse_group(Parser *parser)
{
    Node *node = parse_node(parser, NODE_TUPLE);
    NodeList items = {0};
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !items.first)) {
        parse_append(&items, parse_expression(parser));
        if (items.first == items.last && parse_at_range(parser))
            return parse_range_iterator(parser, items.first, outer);
    }
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    node->items = items.first;
    if (!items.first || items.first != items.last)
        return node;
    items.first->grouped = true;
    return items.first;
}

/* closure = ("||" | "|" {binding ","} "|") action */
static Node *parse_closure(Parser *parser)
{
    Node *node = parse_node(parser, NODE_CLOSURE);
    bool has_parameters = parse_at(parser, TOKEN_BAR);
    parse_take_as(parser, TOKEN_IS_PREFIX);
    if (has_parameters) {
        NodeList parameters = {0};
        while (!parse_at(parser, TOKEN_OR) && parse_more(parser, TOKEN_BAR, !parameters.first))
            parse_append(&parameters, parse_binding(parser));
        if (parse_at(parser, TOKEN_OR))
            parse_split(parser, TOKEN_BAR);
        parse_take_as(parser, TOKEN_IS_POSTFIX);
        node->pattern = parameters.first;
    }
    if (parse_at(parser, TOKEN_ARROW))
        parse_fail(parser, parser->token.offset, "a closure's result type is inferred: leave it out");
    node->body = parse_action(parser);
    return node;
}

static void parse_fail_operand(Parser *parser)
{
    Token token = parser->token;
    Str text = parse_text(parser);
    if (token.kind == TOKEN_SLASH && text.bytes[1] == '*')
        parse_fail(parser, token.offset, "a comment starts with `//`, and ends with its line");
    else if (token.kind == TOKEN_DOT && text.bytes[1] >= '0' && text.bytes[1] <= '9')
        parse_fail(parser, token.offset, "a float has digits on both sides of its dot");
    else if (token.kind == TOKEN_PLUS && token.offset && text.bytes[-1] == '+')
        parse_fail(parser, token.offset, "there is no `++`: write `+= 1`");
    else if (levels[token.kind] && parse_at_line_end(parser))
        parse_fail(parser, token.offset,
                   "a line cannot start with `%.*s`: to continue an expression, end the line before with it",
                   STR_ARG(text));
    else if (token.kind == TOKEN_FN)
        parse_fail(parser, token.offset, "`fn` starts a statement: as a value, write a closure, `|x| x + 1`");
    else if (token.kind == TOKEN_LET && parser->previous_end &&
             strchr("&|(!", parser->source->text.bytes[parser->previous_end - 1]))
        parse_fail(parser, token.offset, "%s", misplaced_let);
    else
        parse_fail_expected(parser, "an expression");
}

/* primary = literal | template | name [type-arguments] | list | group | closure | block | control */
static Node *parse_primary(Parser *parser)
{
    Node *node;
    switch (parser->token.kind) {
    case TOKEN_NAME:
    case TOKEN_SELF:
        node = parse_node(parser, NODE_NAME);
        node->name = parser_name(parser->source, parser->ast, parse_text(parser));
        parse_advance(parser);
        node->items = parse_guess_type_arguments(parser);
        return node;
    case TOKEN_STRING_START:
        return parse_template(parser);
    case TOKEN_LEFT_BRACKET:
        return parse_list(parser);
    case TOKEN_LEFT_PAREN:
        return parse_group(parser);
    case TOKEN_BAR:
    case TOKEN_OR:
        return parse_closure(parser);
    case TOKEN_LEFT_BRACE:
        return parse_block(parser);
    default:
        if ((node = parse_literal(parser, false)) || (node = parse_control(parser)))
            return node;
        parse_fail_operand(parser);
        return parse_node(parser, NODE_MISSING);
    }
}

/* member = ("." | "?.") (int | name [type-arguments]) */
static Node *parse_member(Parser *parser, const Node *left)
{
    parse_advance(parser);
    Node *node = parse_node(parser, NODE_MEMBER);
    if (parse_at(parser, TOKEN_INT)) {
        node->kind = NODE_ITEM;
        node->number = literal_int(parser->source, parser->token, false);
        parse_advance(parser);
        return node;
    }
    if (left->kind == NODE_INT && (!parse_at(parser, TOKEN_NAME) || parse_at_line_end(parser)))
        parse_fail(parser, left->offset, "a float has digits on both sides of its dot");
    node->name = parse_name(parser, "a field or method");
    node->items = parse_guess_type_arguments(parser);
    return node;
}

/* Ends what an open `?.` skips, which is `last`. */
static Node *parse_close_optional(Node **optional, Node *last)
{
    Node *node = *optional;
    if (!node)
        return last;
    node->right = last;
    *optional = NULL;
    return node;
}

/* postfix = primary {member | arguments | subscript | "!"}. A `?.` reaches to the next `?.` or `!`. */
static Node *parse_postfix(Parser *parser, Node *left, uint32_t start)
{
    for (Node *optional = NULL;;) {
        Node *node;
        TokenKind kind = parser->token.kind;
        if (kind == TOKEN_QUESTION_DOT) {
            node = parse_node(parser, NODE_OPTIONAL);
            node->left = parse_close_optional(&optional, left);
            left = node->inside = parse_node(parser, NODE_LOCAL);
            optional = node;
            parse_wrap(parser);
        }
        if (kind == TOKEN_DOT || kind == TOKEN_QUESTION_DOT) {
            node = parse_member(parser, left);
        } else if (kind == TOKEN_LEFT_PAREN && !parse_at_line_end(parser)) {
            node = parse_node(parser, NODE_CALL);
            if (left->kind == NODE_NAME || left->kind == NODE_MEMBER)
                node->offset = left->offset;
            node->items = parse_arguments(parser, node);
        } else if (kind == TOKEN_LEFT_BRACKET && !parse_at_line_end(parser)) {
            node = parse_subscript(parser);
        } else if (kind == TOKEN_BANG && !parse_at_line_end(parser)) {
            left = parse_close_optional(&optional, left);
            node = parse_node(parser, NODE_UNWRAP);
            parse_take_as(parser, TOKEN_IS_POSTFIX);
        } else {
            return parse_close_optional(&optional, left);
        }
        /* The checker takes a call and its callee's name in one step. */
        if (node->kind != NODE_CALL || (left->kind != NODE_NAME && left->kind != NODE_MEMBER))
            parse_wrap(parser);
        node->left = left;
        left = parse_extent(parser, node, start);
    }
}

/* unary = ("-" | "!" | "~") unary | postfix */
static Node *parse_unary(Parser *parser)
{
    Token token = parser->token;
    if (token.kind != TOKEN_MINUS && token.kind != TOKEN_BANG && token.kind != TOKEN_TILDE)
        return parse_postfix(parser, parse_primary(parser), token.offset);
    parse_take_as(parser, TOKEN_IS_PREFIX);
    Node *node;
    if (token.kind == TOKEN_MINUS && (parse_at(parser, TOKEN_INT) || parse_at(parser, TOKEN_FLOAT)) &&
        parse_peek(parser) != TOKEN_DOT) {
        node = parse_literal(parser, true);
    } else {
        node = parse_node(parser, NODE_UNARY);
        node->op = token.kind;
        node->right = parse_binary(parser, LEVEL_UNARY);
    }
    node->offset = token.offset;
    return node;
}

/* let-test = "let" binding "=" binary, which ends at a `&&` */
static Node *parse_let_test(Parser *parser)
{
    Node *node = parse_node(parser, NODE_LET_TEST);
    parse_advance(parser);
    node->pattern = parse_binding(parser);
    parse_expect(parser, TOKEN_ASSIGN);
    node->right = parse_binary(parser, LEVEL_COMPARE);
    if (parse_at(parser, TOKEN_OR))
        parse_fail(parser, parser->token.offset, "%s", misplaced_let);
    return node;
}

/* Takes a binary operator and what follows it. `lets` says that this is the top of a condition. */
static Node *parse_operator(Parser *parser, Node *left, Level level, bool lets)
{
    Node *node = parse_node(parser, NODE_BINARY);
    node->op = parser->token.kind;
    if (level == LEVEL_COMPARE && left->kind == NODE_BINARY && levels[left->op] == level && !left->grouped)
        parse_fail(parser, node->offset, "comparisons do not chain: join them with `&&`%s",
                   left->op == TOKEN_LESS && node->op == TOKEN_GREATER
                       ? "; or if these are type arguments, `(` or `.` must follow them"
                       : "");
    if (level <= LEVEL_AND) {
        NodeList items = {left, left};
        bool binds = left->kind == NODE_LET_TEST;
        while (!parse_at_line_end(parser) && parse_take(parser, node->op)) {
            bool let = lets && level == LEVEL_AND && parse_at(parser, TOKEN_LET);
            parse_append(&items, let ? parse_let_test(parser) : parse_binary(parser, level + 1));
            binds |= let;
        }
        if (binds && parse_at(parser, TOKEN_OR))
            parse_fail(parser, parser->token.offset, "%s: put the `||` in parentheses", misplaced_let);
        node->kind = NODE_LOGICAL;
        node->items = items.first;
    } else {
        parse_advance(parser);
        node->kind = level == LEVEL_COALESCE ? NODE_COALESCE : NODE_BINARY;
        node->left = left;
        node->right = parse_binary(parser, level == LEVEL_COALESCE ? level : level + 1);
    }
    /* Later stages walk down `a + b + c + …` with a loop, so such a chain may be of any length. */
    if (node->kind != NODE_BINARY || left->kind != NODE_BINARY)
        parse_wrap(parser);
    return node;
}

/* binary = unary {operator binary}, with operators no looser than `lowest` */
static Node *parse_binary(Parser *parser, Level lowest)
{
    uint32_t outer = parser->deepest, start = parser->token.offset;
    parser->deepest = 0;
    parse_enter(parser);
    bool lets = lowest == LEVEL_CONDITION;
    /* A first `let` is on the level of its `if`: its pattern and its value each count their own. */
    bool tests = lets && parse_at(parser, TOKEN_LET);
    parser->depth -= tests;
    Node *node = tests ? parse_let_test(parser) : parse_unary(parser);
    parser->depth += tests;
    while (levels[parser->token.kind] >= lowest && !parse_at_line_end(parser))
        node = parse_operator(parser, parse_extent(parser, node, start), levels[parser->token.kind], lets);
    parser->depth--;
    if (outer > parser->deepest)
        parser->deepest = outer;
    return parse_extent(parser, node, start);
}

Node *parse_expression(Parser *parser)
{
    return parse_binary(parser, LEVEL_OR);
}

Node *parse_condition_expression(Parser *parser)
{
    return parse_binary(parser, LEVEL_CONDITION);
}

/* action = expression [("=" | "op=") expression] */
Node *parse_action(Parser *parser)
{
    Node *left = parse_expression(parser);
    if (parse_at_range(parser))
        parse_fail(parser, parser->token.offset, "a range is not a value: `(a..b).iter()` makes an iterator");
    if ((!parse_at(parser, TOKEN_ASSIGN) && !parse_at(parser, TOKEN_UPDATE)) || parse_at_line_end(parser))
        return left;
    Node *node = parse_node(parser, NODE_ASSIGN);
    node->op = parse_at(parser, TOKEN_ASSIGN) ? TOKEN_ASSIGN : parser->token.op;
    parse_advance(parser);
    node->left = left;
    node->right = parse_expression(parser);
    return node;
}
