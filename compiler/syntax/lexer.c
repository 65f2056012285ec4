/* Splits source text into tokens. The text ends with a newline and a NUL, so no scan needs its size. */
#include "compiler/syntax/lexer.h"

static const Str spellings[] = {
#define TOKEN(NAME, spelling) {spelling, sizeof(spelling) - 1},
#include "compiler/syntax/tokens.def"
#undef TOKEN
};

const char *lexer_spelling(TokenKind kind)
{
    return spellings[kind].bytes;
}

static bool lexer_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static void lexer_skip_word(Lexer *lexer)
{
    const char *at = lexer->text + lexer->at;
    while (lexer_is_word(*at))
        at++;
    lexer->at = (uint32_t)(at - lexer->text);
}

static bool lexer_take(Lexer *lexer, char c)
{
    if (lexer->text[lexer->at] != c)
        return false;
    lexer->at++;
    return true;
}

static TokenKind lexer_word(Lexer *lexer, uint32_t start)
{
    lexer_skip_word(lexer);
    Str word = {lexer->text + start, lexer->at - start};
    if (word.size == 1)
        return TOKEN_NAME;
    int low = TOKEN_AS, high = TOKEN_WHILE;
    while (low < high) {
        int middle = (low + high) / 2;
        if (spellings[middle].bytes[0] < word.bytes[0])
            low = middle + 1;
        else
            high = middle;
    }
    for (; spellings[low].bytes[0] == word.bytes[0]; low++)
        if (str_equal(spellings[low], word))
            return (TokenKind)low;
    return TOKEN_NAME;
}

/* Letters that touch a number belong to it, so that `12px` is one bad literal. */
static TokenKind lexer_number(Lexer *lexer, uint32_t start)
{
    const char *text = lexer->text;
    lexer_skip_word(lexer);
    if (lexer->previous == TOKEN_DOT || lexer->previous == TOKEN_QUESTION_DOT ||
        (text[start] == '0' && strchr("xXoObB", text[start + 1])))
        return TOKEN_INT;
    if (text[lexer->at] == '.' && lexer_is_digit(text[lexer->at + 1])) {
        lexer->at++;
        lexer_skip_word(lexer);
    }
    if ((text[lexer->at - 1] | 0x20) == 'e' && (text[lexer->at] == '-' || text[lexer->at] == '+') &&
        lexer_is_digit(text[lexer->at + 1])) {
        lexer->at++;
        lexer_skip_word(lexer);
    }
    for (uint32_t at = start; at < lexer->at; at++)
        if (text[at] == '.' || (text[at] | 0x20) == 'e')
            return TOKEN_FLOAT;
    return TOKEN_INT;
}

/* After one quote: whether two more follow. */
static bool lexer_take_two_quotes(Lexer *lexer)
{
    bool found = lexer->text[lexer->at] == '"' && lexer->text[lexer->at + 1] == '"';
    lexer->at += found ? 2 : 0;
    return found;
}

/* Scans from a `"`, or from the `}` of an interpolation, to the end of the string or the next `${`. */
static TokenKind lexer_string(Lexer *lexer, bool first)
{
    uint32_t bit = 1U << lexer->string_depth;
    if (first)
        lexer->tall = (lexer->tall & ~bit) | (lexer_take_two_quotes(lexer) ? bit : 0);
    bool tall = lexer->tall & bit;
    for (;;) {
        char c = lexer->text[lexer->at];
        if (c == (tall ? '\0' : '\n'))
            return TOKEN_UNCLOSED;
        lexer->at++;
        if (c == '"' && (!tall || lexer_take_two_quotes(lexer)))
            return first ? TOKEN_STRING : TOKEN_STRING_END;
        if (c == '\\' && lexer->text[lexer->at] != '\n')
            lexer->at++;
        if (c == '$' && lexer_take(lexer, '{')) {
            if (lexer->string_depth == LEXER_MAX_STRING_DEPTH)
                return TOKEN_TOO_DEEP;
            lexer->outer_braces[lexer->string_depth++] = lexer->braces;
            lexer->braces = 0;
            return first ? TOKEN_STRING_START : TOKEN_STRING_MIDDLE;
        }
    }
}

static TokenKind lexer_character(Lexer *lexer)
{
    while (!lexer_take(lexer, '\'')) {
        lexer_take(lexer, '\\');
        if (lexer->text[lexer->at] == '\n')
            return TOKEN_UNCLOSED;
        lexer->at++;
    }
    return TOKEN_CHARACTER;
}

static TokenKind lexer_raw_string(Lexer *lexer)
{
    lexer->at += (uint32_t)strcspn(lexer->text + lexer->at, "`");
    return lexer_take(lexer, '`') ? TOKEN_RAW_STRING : TOKEN_UNCLOSED;
}

static TokenKind lexer_comment(Lexer *lexer)
{
    bool doc = lexer_take(lexer, '/') && lexer->text[lexer->at] != '/';
    lexer->at += (uint32_t)strcspn(lexer->text + lexer->at, "\n");
    return doc ? TOKEN_DOC_COMMENT : TOKEN_COMMENT;
}

static TokenKind lexer_right_brace(Lexer *lexer)
{
    if (lexer->braces == 0 && lexer->string_depth > 0) {
        lexer->braces = lexer->outer_braces[--lexer->string_depth];
        return lexer_string(lexer, false);
    }
    lexer->braces -= lexer->braces > 0;
    return TOKEN_RIGHT_BRACE;
}

static TokenKind lexer_symbol(Lexer *lexer, char c)
{
    switch (c) {
    case '(':
        return TOKEN_LEFT_PAREN;
    case ')':
        return TOKEN_RIGHT_PAREN;
    case '[':
        return TOKEN_LEFT_BRACKET;
    case ']':
        return TOKEN_RIGHT_BRACKET;
    case '{':
        lexer->braces++;
        return TOKEN_LEFT_BRACE;
    case '}':
        return lexer_right_brace(lexer);
    case ',':
        return TOKEN_COMMA;
    case ';':
        return TOKEN_SEMICOLON;
    case ':':
        return TOKEN_COLON;
    case '~':
        return TOKEN_TILDE;
    case '%':
        return TOKEN_PERCENT;
    case '^':
        return TOKEN_CARET;
    case '.':
        if (lexer_take(lexer, '.'))
            return lexer_take(lexer, '=')   ? TOKEN_RANGE_INCLUSIVE
                   : lexer_take(lexer, '.') ? TOKEN_ELLIPSIS
                                            : TOKEN_RANGE;
        return TOKEN_DOT;
    case '?':
        if (lexer_take(lexer, '.'))
            return TOKEN_QUESTION_DOT;
        return lexer_take(lexer, '?') ? TOKEN_COALESCE : TOKEN_QUESTION;
    case '!':
        if (lexer_take(lexer, '='))
            return lexer_take(lexer, '=') ? TOKEN_NOT_SAME : TOKEN_NOT_EQUAL;
        return TOKEN_BANG;
    case '=':
        if (lexer_take(lexer, '='))
            return lexer_take(lexer, '=') ? TOKEN_SAME : TOKEN_EQUAL;
        return lexer_take(lexer, '>') ? TOKEN_FAT_ARROW : TOKEN_ASSIGN;
    case '*':
        return lexer_take(lexer, '%') ? TOKEN_STAR_WRAP : TOKEN_STAR;
    case '+':
        return lexer_take(lexer, '%') ? TOKEN_PLUS_WRAP : TOKEN_PLUS;
    case '-':
        if (lexer_take(lexer, '>'))
            return TOKEN_ARROW;
        return lexer_take(lexer, '%') ? TOKEN_MINUS_WRAP : TOKEN_MINUS;
    case '/':
        return lexer_take(lexer, '/') ? lexer_comment(lexer) : TOKEN_SLASH;
    case '&':
        return lexer_take(lexer, '&') ? TOKEN_AND : TOKEN_AMPERSAND;
    case '|':
        return lexer_take(lexer, '|') ? TOKEN_OR : TOKEN_BAR;
    case '<':
        if (lexer_take(lexer, '<'))
            return TOKEN_SHIFT_LEFT;
        return lexer_take(lexer, '=') ? TOKEN_LESS_EQUAL : TOKEN_LESS;
    case '>':
        if (lexer_take(lexer, '>'))
            return lexer_take(lexer, '>') ? TOKEN_SHIFT_UNSIGNED : TOKEN_SHIFT_RIGHT;
        return lexer_take(lexer, '=') ? TOKEN_GREATER_EQUAL : TOKEN_GREATER;
    case '"':
        return lexer_string(lexer, true);
    case '\'':
        return lexer_character(lexer);
    case '`':
        return lexer_raw_string(lexer);
    default:
        if (c == '#' && lexer->at == 1 && lexer_take(lexer, '!')) {
            lexer_comment(lexer);
            return TOKEN_COMMENT;
        }
        while ((lexer->text[lexer->at] & 0xC0) == 0x80)
            lexer->at++;
        return TOKEN_INVALID;
    }
}

Token lexer_next(Lexer *lexer)
{
    const char *text = lexer->text;
    uint32_t start = lexer->at;
    lexer->new_line |= start == 0;
    for (; text[start] == ' ' || text[start] == '\n' || text[start] == '\t'; start++)
        lexer->new_line |= text[start] == '\n';
    Token token = {.offset = start};
    token.flags = (lexer->new_line ? TOKEN_STARTS_LINE : 0) | (start > lexer->at ? TOKEN_AFTER_SPACE : 0);

    char c = text[start];
    lexer->at = start + (c != 0);
    TokenKind kind = TOKEN_END;
    if (lexer_is_word(c))
        kind = lexer_is_digit(c) ? lexer_number(lexer, start) : lexer_word(lexer, start);
    else if (c)
        kind = lexer_symbol(lexer, c);
    if (kind >= TOKEN_STAR && kind <= TOKEN_BAR && lexer_take(lexer, '=')) {
        token.op = (uint8_t)kind;
        kind = TOKEN_UPDATE;
    }
    if (kind == TOKEN_STRING || (kind >= TOKEN_STRING_START && kind <= TOKEN_STRING_END)) {
        uint32_t depth = lexer->string_depth - (kind == TOKEN_STRING_START || kind == TOKEN_STRING_MIDDLE);
        token.flags |= (lexer->tall >> depth & 1) ? TOKEN_IS_TALL : 0;
    }
    token.kind = (uint8_t)kind;
    token.size = lexer->at - start;
    if (kind != TOKEN_COMMENT && kind != TOKEN_DOC_COMMENT) {
        lexer->previous = token.kind;
        lexer->new_line = false;
    }
    return token;
}
