/* Prints pieces whose line breaks are settled: this is the formatter's spacing and indentation. */
#include "tools/fmt/piece.h"

bool layout_ends_operand(const Piece *piece)
{
    switch (piece->kind) {
    case TOKEN_NAME:
        return !(piece->flags & TOKEN_IS_KEYWORD);
    case TOKEN_BANG:
        return piece->flags & TOKEN_IS_POSTFIX;
    case TOKEN_GREATER:
        return piece->flags & TOKEN_IS_BRACKET;
    case TOKEN_SELF:
    case TOKEN_TRUE:
    case TOKEN_FALSE:
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_RIGHT_BRACE:
        return true;
    default:
        return piece->kind >= TOKEN_INT && piece->kind <= TOKEN_RAW_STRING;
    }
}

static bool layout_is_joiner(const Piece *piece)
{
    return piece_is_dot(piece) || piece->kind == TOKEN_RANGE || piece->kind == TOKEN_RANGE_INCLUSIVE;
}

static bool layout_is_binary(const Piece *piece)
{
    return piece->kind >= TOKEN_ASSIGN &&
           !(piece->flags & (TOKEN_IS_PREFIX | TOKEN_IS_POSTFIX | TOKEN_IS_BRACKET));
}

/* Whether a space goes between a piece and the one before it on its line. */
static bool layout_needs_space(const Piece *piece)
{
    const Piece *before = piece - 1;
    if (piece_is_comment(piece))
        return true;
    if (piece_closes(piece))
        return piece->parent->group == GROUP_BLOCK && before != piece->parent;
    if (before->group)
        return before->group == GROUP_BLOCK;
    if (layout_is_joiner(before) || layout_is_joiner(piece))
        return before->kind == TOKEN_COMMA; /* `[first, ..rest]` */
    if (before->flags & TOKEN_IS_PREFIX)
        return before->kind == TOKEN_OR;

    switch (piece->kind) {
    case TOKEN_COMMA:
    case TOKEN_COLON:
    case TOKEN_QUESTION:
        return false;
    case TOKEN_LEFT_PAREN:
    case TOKEN_LEFT_BRACKET:
        return !layout_ends_operand(before) && before->kind != TOKEN_FN;
    default:
        return !(piece->flags & (TOKEN_IS_POSTFIX | TOKEN_IS_BRACKET));
    }
}

/* Whether a line that starts with `piece` goes on with the statement or item that `last` is part of. */
static bool layout_continues(const Piece *last, const Piece *piece)
{
    if (last->group || piece_closes(piece))
        return false;
    if (last->kind == TOKEN_COMMA)
        return last->text.size && last->parent->group == GROUP_BLOCK;
    if (piece->kind == TOKEN_ELSE || piece->kind == TOKEN_CATCH)
        return false;
    return piece->parent->group != GROUP_BLOCK || piece_is_dot(piece) || layout_is_binary(last) ||
           last->kind == TOKEN_FAT_ARROW || last->kind == TOKEN_ARROW;
}

/* The level of the line that `first` starts. `next` is the first piece from there that is not a comment, and
 * `last` the last such before it. */
static uint32_t layout_indent(const Piece *last, const Piece *first, const Piece *next)
{
    const Piece *parent = first->parent;
    if (piece_closes(first))
        return parent->indent;
    return (parent->parent ? parent->indent + 1 : 0) + layout_continues(last, next);
}

/* The column after `text`, counted in characters. A string may hold lines. */
static size_t layout_advance(size_t column, Str text)
{
    for (size_t i = 0; i < text.size; i++)
        column = text.bytes[i] == '\n' ? 0 : column + ((text.bytes[i] & 0xc0) != 0x80);
    return column;
}

/* Appends a `"""` string with its closing quotes at this level, and its other lines moved along. Returns the
 * column after it. */
static size_t layout_print_lines(Str text, uint32_t indent, Text *out)
{
    size_t margin = 0, spaces = (size_t)indent * LAYOUT_INDENT;
    while (text.bytes[text.size - 4 - margin] != '\n')
        margin++;
    text_add(out, STR("\"\"\""));
    for (const char *line = strchr(text.bytes, '\n'), *end = text.bytes + text.size; line++ < end;) {
        const char *next = memchr(line, '\n', (size_t)(end - line));
        size_t size = (size_t)((next ? next : end) - line);
        text_byte(out, '\n');
        /* A blank line that lacks the margin is empty. */
        if (size > margin && memcmp(line, end - 3 - margin, margin) == 0) {
            text_format(out, "%*s", (int)spaces, "");
            text_append(out, line + margin, size - margin);
        }
        line += size;
    }
    return spaces + 3;
}

void layout_print(Piece *file, Text *out)
{
    const Piece *last = file, *next = file;
    uint32_t indent = 0;
    size_t column = 0;
    for (Piece *piece = file + 1; piece != file->closer; piece++) {
        while (next < piece || piece_is_comment(next))
            next++;
        size_t spaces = 0;
        if (piece->gap) {
            if (piece != file + 1)
                text_append(out, "\n\n", piece->gap == GAP_BLANK_LINE ? 2 : 1);
            indent = layout_indent(last, piece, next);
            spaces = (size_t)indent * LAYOUT_INDENT;
            column = 0;
        } else {
            spaces = layout_needs_space(piece);
        }
        text_format(out, "%*s", (int)spaces, "");
        if (piece->movable) {
            column = layout_print_lines(piece->text, indent + !piece->gap, out);
        } else {
            text_add(out, piece->text);
            column = layout_advance(column + spaces, piece->text);
        }
        text_append(out, ",", piece->add_comma);
        column += piece->add_comma;
        piece->end = column;
        /* A block lines up with its keyword, however many lines its heading takes. */
        piece->indent = piece->keyword ? piece->keyword->indent : indent;
        if (!piece_is_comment(piece))
            last = piece;
    }
    if (file->closer != file + 1)
        text_byte(out, '\n');
}
