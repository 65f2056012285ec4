/* Splits source text into tokens. It finds only where they end: literal.h works out their values. */
#ifndef COMPILER_SYNTAX_LEXER_H
#define COMPILER_SYNTAX_LEXER_H

#include "base/text.h"

typedef enum {
#define TOKEN(NAME, spelling) TOKEN_##NAME,
#include "compiler/syntax/tokens.def"
#undef TOKEN
    TOKEN_KIND_COUNT
} TokenKind;

enum {
    TOKEN_STARTS_LINE = 1, /* a newline lies between it and the last token that was not a comment */
    TOKEN_AFTER_SPACE = 2, /* it does not touch the token before */
    TOKEN_IS_TALL = 64,    /* a `"""` string, or a piece of one */
    /* The parser adds these to the tokens that it keeps. */
    TOKEN_IS_PREFIX = 4,   /* a unary operator or a sign; also the `|` or `||` that opens a closure */
    TOKEN_IS_POSTFIX = 8,  /* an unwrapping `!`; also the `|` that ends a closure's parameters */
    TOKEN_IS_BRACKET = 16, /* a `<` or `>` around type arguments or type parameters */
    TOKEN_IS_KEYWORD = 32, /* `module`, `open`, `test` or `blocking` where it is a keyword */
};

typedef struct {
    uint8_t kind;  /* TokenKind */
    uint8_t op;    /* TOKEN_UPDATE: the operator before its `=` */
    uint8_t flags; /* TOKEN_STARTS_LINE and the rest */
    uint32_t offset, size;
} Token;

enum { LEXER_MAX_STRING_DEPTH = 16 };

/* Copy one to come back to its place. */
typedef struct {
    const char *text; /* Source.text */
    uint32_t at;
    uint8_t previous; /* the kind of the last token that was not a comment */
    bool new_line;
    uint32_t braces; /* that are open since the innermost `${` */
    uint32_t string_depth;
    uint32_t tall; /* a bit for each depth: whether that string began with `"""` */
    uint32_t outer_braces[LEXER_MAX_STRING_DEPTH];
} Lexer;

static inline bool lexer_is_word(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

/* Start one as `(Lexer){.text = source.text.bytes}`. At the end it yields TOKEN_END for ever. */
Token lexer_next(Lexer *lexer);
/* A keyword or a symbol as it is written; any other kind in words. */
const char *lexer_spelling(TokenKind kind);

#endif
