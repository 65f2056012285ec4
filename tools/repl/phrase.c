/* Finds where statements and declarations end, by the rules in docs/language.md. */
#include "tools/repl/phrase.h"

typedef struct {
    Str text;
    Lexer lexer;
    Token previous, token;
    int depth; /* of brackets, before `token` */
} PhraseScan;

static void phrase_advance(PhraseScan *scan)
{
    TokenKind kind = scan->token.kind;
    scan->depth += kind == TOKEN_LEFT_PAREN || kind == TOKEN_LEFT_BRACKET || kind == TOKEN_LEFT_BRACE ||
                   kind == TOKEN_STRING_START;
    scan->depth -= kind == TOKEN_RIGHT_PAREN || kind == TOKEN_RIGHT_BRACKET || kind == TOKEN_RIGHT_BRACE ||
                   kind == TOKEN_STRING_END;
    scan->previous = scan->token;
    do
        scan->token = lexer_next(&scan->lexer);
    while (scan->token.kind == TOKEN_COMMENT || scan->token.kind == TOKEN_DOC_COMMENT);
}

static PhraseScan phrase_scan(Str text, uint32_t start)
{
    PhraseScan scan = {.text = text, .lexer = {.text = text.bytes, .at = start}};
    do
        phrase_advance(&scan);
    while (scan.token.kind == TOKEN_SEMICOLON);
    return scan;
}

/* A `>` that touches the token before it is taken to close a type. */
static bool phrase_needs_more(Token last)
{
    if (last.kind == TOKEN_GREATER || last.kind == TOKEN_SHIFT_RIGHT || last.kind == TOKEN_SHIFT_UNSIGNED)
        return last.flags & TOKEN_AFTER_SPACE;
    return last.kind >= TOKEN_ASSIGN || last.kind == TOKEN_FAT_ARROW || last.kind == TOKEN_COMMA ||
           last.kind == TOKEN_DOT || last.kind == TOKEN_QUESTION_DOT;
}

static bool phrase_goes_on(TokenKind first)
{
    return first == TOKEN_DOT || first == TOKEN_QUESTION_DOT || first == TOKEN_ELSE || first == TOKEN_CATCH;
}

static bool phrase_at_boundary(const PhraseScan *scan)
{
    TokenKind kind = scan->token.kind;
    if (scan->depth > 0 || kind == TOKEN_SEMICOLON)
        return false;
    return scan->previous.kind == TOKEN_SEMICOLON ||
           ((scan->token.flags & TOKEN_STARTS_LINE) && !phrase_needs_more(scan->previous) &&
            !phrase_goes_on(kind));
}

static PhraseKind phrase_kind(const PhraseScan *scan)
{
    PhraseScan ahead = *scan;
    phrase_advance(&ahead);
    switch (scan->token.kind) {
    case TOKEN_END:
        return PHRASE_NONE;
    case TOKEN_LET:
    case TOKEN_VAR:
        return PHRASE_VALUE;
    case TOKEN_ENUM:
    case TOKEN_EXTERN:
    case TOKEN_FN:
    case TOKEN_IMPORT:
    case TOKEN_INTERFACE:
    case TOKEN_PUB:
    case TOKEN_RECORD:
        return PHRASE_DECLARATIONS;
    case TOKEN_NAME: /* `open enum`, or `test "name"` */
        return (ahead.token.kind == TOKEN_ENUM || ahead.token.kind == TOKEN_STRING) &&
                       !phrase_at_boundary(&ahead)
                   ? PHRASE_DECLARATIONS
                   : PHRASE_STATEMENTS;
    default:
        return PHRASE_STATEMENTS;
    }
}

Phrase phrase_next(Str text, uint32_t start)
{
    PhraseScan scan = phrase_scan(text, start);
    Phrase phrase = {.kind = phrase_kind(&scan), .start = scan.token.offset};
    do
        phrase_advance(&scan);
    while (
        scan.token.kind != TOKEN_END &&
        !(phrase_at_boundary(&scan) && (phrase.kind == PHRASE_VALUE || phrase_kind(&scan) != phrase.kind)));
    phrase.end = scan.token.kind == TOKEN_END ? (uint32_t)text.size : scan.token.offset;
    return phrase;
}

bool phrase_is_open(Str text)
{
    PhraseScan scan = phrase_scan(text, 0);
    bool trying = false;
    for (; scan.token.kind != TOKEN_END && scan.depth >= 0; phrase_advance(&scan)) {
        if (scan.token.kind == TOKEN_UNCLOSED) /* one of one line stops before its newline */
            return scan.token.offset + scan.token.size == text.size;
        if (scan.depth == 0 && scan.token.kind != TOKEN_LEFT_BRACE)
            trying = scan.token.kind == TOKEN_TRY;
    }
    return scan.depth > 0 || (scan.depth == 0 && (trying || phrase_needs_more(scan.previous)));
}

bool phrase_is_sequel(Str text)
{
    return phrase_goes_on(phrase_scan(text, 0).token.kind);
}
