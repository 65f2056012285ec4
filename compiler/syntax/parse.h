/* What the parser's files share.
 *
 * After a syntax error the current token reads as TOKEN_END, so every loop ends and every function returns
 * some node without checking. The nearest statement, member or declaration then finds where to go on. */
#ifndef COMPILER_SYNTAX_PARSE_H
#define COMPILER_SYNTAX_PARSE_H

#include "compiler/syntax/parser.h"

typedef struct {
    Source *source;
    Ast *ast;
    ParseMode mode;
    Lexer lexer;           /* just past `token` */
    Token token;           /* the next to be taken */
    Str doc;               /* the `///` lines before it */
    uint32_t previous_end; /* of the last token taken */
    bool newlines;         /* they end statements here: the innermost bracket is a brace */
    bool guessing;         /* trying `<` as type arguments, so an error is not reported */
    bool failed;
    Token failed_token;  /* the one that TOKEN_END stands in for */
    uint32_t depth;      /* of the node being parsed */
    uint32_t deepest;    /* that any part of the current operand has reached */
    uint32_t line_start; /* the last statement, arm, member or `}` that was first on its line */
    uint32_t unclosed;   /* with PARSE_MENDING: how many `}` are still to be supplied */
} Parser;

/* Collects nodes in order. A zeroed one is empty. */
typedef struct {
    Node *first, *last;
} NodeList;

static inline void parse_append(NodeList *list, Node *node)
{
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
}

static inline bool parse_at(const Parser *parser, TokenKind kind)
{
    return parser->token.kind == kind;
}

/* Whether a newline before the next token ends the statement. */
static inline bool parse_at_line_end(const Parser *parser)
{
    return parser->newlines && (parser->token.flags & TOKEN_STARTS_LINE);
}

/* Notes that a node's text runs from `start` to the last token taken. */
static inline Node *parse_extent(Parser *parser, Node *node, uint32_t start)
{
    if (parser->mode == PARSE_MENDING)
        VECTOR_PUSH(parser->source->arena, parser->ast->extents,
                    (NodeExtent){node->offset, {start, parser->previous_end}});
    return node;
}

/* parser.c */
void parse_advance(Parser *parser);
bool parse_take(Parser *parser, TokenKind kind);
void parse_expect(Parser *parser, TokenKind kind);
/* Takes the next token, which the formatter will see with `flag`. */
void parse_take_as(Parser *parser, uint8_t flag);
/* Cuts the next token, such as `>>`, down to its first character, which is a `kind`. */
void parse_split(Parser *parser, TokenKind kind);
TokenKind parse_peek(const Parser *parser);
/* Whether `name:` comes next. */
bool parse_at_label(const Parser *parser);
Str parse_text(const Parser *parser);
Name *parse_name(Parser *parser, const char *what);
/* A node at the next token. */
Node *parse_node(Parser *parser, NodeKind kind);

void parse_fail(Parser *parser, uint32_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
void parse_fail_expected(Parser *parser, const char *what);
/* Counts a level of nesting, which the caller takes back with `depth--`. */
void parse_enter(Parser *parser);
/* Counts a node that is built above the current operand. */
void parse_wrap(Parser *parser);

/* Takes an opening bracket. The result goes to parse_close. */
bool parse_open(Parser *parser, TokenKind bracket);
void parse_close(Parser *parser, TokenKind bracket, bool outer_newlines);
/* For `while (parse_more(…))` over a list with commas; `first` says that nothing was parsed yet. */
bool parse_more(Parser *parser, TokenKind closer, bool first);

/* Braces that hold statements, arms or members. */
typedef struct {
    uint32_t offset;     /* of the `{` */
    uint32_t line_start; /* Parser.line_start there */
    bool outer_newlines;
} Braces;

Braces parse_open_braces(Parser *parser);
/* As parse_more, inside braces; or at the top level, without any. It skips empty statements. */
bool parse_more_lines(Parser *parser, const Braces *braces);
/* Ends the statement, arm or member that began with `first`. If it has an error, this finds where to go on,
 * and returns false. */
bool parse_end_line(Parser *parser, Token first, bool commas);

/* declaration.c */
void parse_module(Parser *parser);

/* type.c */
Node *parse_type(Parser *parser);
/* Takes the `>` after type arguments or parameters. */
void parse_close_angle(Parser *parser, bool outer_newlines);
bool parse_more_angle(Parser *parser, bool first);
/* After a name in an expression: its type arguments, or NULL if a `<` there compares. */
Node *parse_guess_type_arguments(Parser *parser);

/* pattern.c */
Node *parse_pattern(Parser *parser);
/* What `let`, `for`, `catch` and closures take: a pattern in which a bare name always binds. */
Node *parse_binding(Parser *parser);
/* A name to bind, or `_`. */
Node *parse_binder(Parser *parser, const char *what);

/* expression.c */
Node *parse_expression(Parser *parser);
/* The same after `if` or `while`, where `let`s may stand among the operands of `&&`. */
Node *parse_condition_expression(Parser *parser);
/* An expression or an assignment. */
Node *parse_action(Parser *parser);
/* A bool, number, character or string without interpolation; NULL if none comes next. */
Node *parse_literal(Parser *parser, bool negated);

/* template.c */
Node *parse_string_node(Parser *parser, Str text);
Node *parse_template(Parser *parser);

/* range.c */
static inline bool parse_at_range(const Parser *parser)
{
    return parse_at(parser, TOKEN_RANGE) || parse_at(parser, TOKEN_RANGE_INCLUSIVE);
}

/* An index or a slice, without its `left`. */
Node *parse_subscript(Parser *parser);
/* The rest of `(start..end).iter()`, from the `..`. */
Node *parse_range_iterator(Parser *parser, Node *start, bool outer_newlines);

/* function.c */
Node *parse_local_function(Parser *parser);

/* statement.c */
Node *parse_block(Parser *parser);
Node *parse_let(Parser *parser, uint32_t *heading_end);
/* What starts with `if`, `match`, `try`, `while`, `for`, `return`, `throw`, `break` or `continue`; or NULL.
 */
Node *parse_control(Parser *parser);

#endif
