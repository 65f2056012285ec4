/* Breaks the lines that the formatter printed too wide. */
#include "tools/fmt/piece.h"

/* Gives each item of a list a line. Items of one piece, such as numbers, fill their lines instead. */
static bool layout_break_items(Piece *first, const Piece *last)
{
    const Piece *list = first->parent;
    if (list->group != GROUP_LIST || !layout_is_opened_out(list))
        return false;
    bool simple = list->kind != TOKEN_LEFT_PAREN && list->closer - list <= 2 * ((ptrdiff_t)list->commas + 1);
    bool changed = false;
    size_t start = 0; /* what the columns on the line being filled have lost */
    for (Piece *piece = first; piece < last; piece++) {
        if (piece->kind != TOKEN_COMMA || piece->parent != list)
            continue;
        if (!simple || piece[piece + 1 < last ? 2 : 1].end - start > LAYOUT_WIDTH) {
            changed |= layout_break(piece + 1);
            start = piece->end + 1 - (size_t)first->indent * LAYOUT_INDENT;
        }
    }
    return changed;
}

/* The group to open out in place of a list: its only item if that is a list too, or a block that ends it. */
static Piece *layout_hugged(Piece *list)
{
    Piece *inner = list->closer[-1].parent;
    if (inner == list || inner->closer == inner + 1 || inner->end > LAYOUT_WIDTH)
        return list;
    return inner->group == GROUP_BLOCK || inner == list + 1 ? inner : list;
}

/* The next piece on a line, passing over a group that closes on it. */
static Piece *layout_step(Piece *piece, const Piece *last)
{
    return (piece->group && piece->closer <= last ? piece->closer : piece) + 1;
}

static bool layout_break_blocks(Piece *first, const Piece *last)
{
    bool changed = false;
    for (Piece *piece = first; piece < last; piece = layout_step(piece, last))
        if (piece->group == GROUP_BLOCK && piece->closer <= last && piece->closer != piece + 1)
            changed |= layout_open_out(piece);
    return changed;
}

/* Fills lines with the operands of `&&`, `||` and `??`. */
static bool layout_break_operands(Piece *first, const Piece *last)
{
    Piece *joint = NULL;
    size_t lost = 0; /* by the columns on the line being filled */
    bool changed = false;
    for (Piece *piece = first; piece <= last; piece = layout_step(piece, last)) {
        const Piece *end = layout_step(piece, last) - 1;
        if (joint && end->end > lost + LAYOUT_WIDTH) {
            changed |= layout_break(joint + 1);
            size_t margin = ((size_t)first->indent + 1) * LAYOUT_INDENT;
            lost = joint->end > margin ? joint->end + 1 - margin : 0;
            joint = NULL;
        }
        bool logical = piece->kind == TOKEN_AND || piece->kind == TOKEN_OR || piece->kind == TOKEN_COALESCE;
        if (logical && !(piece->flags & TOKEN_IS_PREFIX) && piece != first && piece != last)
            joint = piece;
    }
    return changed;
}

/* Gives a line to each method that is called, with arguments, on the result of a call. */
static bool layout_break_calls(Piece *first, const Piece *last)
{
    bool changed = false;
    for (Piece *piece = layout_step(first, last); piece + 3 < last; piece = layout_step(piece, last))
        if (piece_is_dot(piece) && piece[-1].kind == TOKEN_RIGHT_PAREN && piece - 1 != first &&
            piece[2].kind == TOKEN_LEFT_PAREN && piece[3].kind != TOKEN_RIGHT_PAREN)
            changed |= layout_break(piece);
    return changed;
}

static bool layout_break_widest_list(Piece *first, const Piece *last)
{
    Piece *widest = NULL;
    for (Piece *piece = first; piece < last; piece = layout_step(piece, last))
        if (piece->group == GROUP_LIST && piece->closer <= last && piece->closer != piece + 1 &&
            (!widest || piece->closer->end - piece->end > widest->closer->end - widest->end))
            widest = piece;
    return widest && layout_open_out(layout_hugged(widest));
}

/* Breaks a line that is too wide at its loosest joints. Returns false if it has none. */
static bool layout_break_line(Piece *first, const Piece *last)
{
    return layout_break_items(first, last) || layout_break_blocks(first, last) ||
           layout_break_operands(first, last) || layout_break_calls(first, last) ||
           layout_break_widest_list(first, last);
}

/* Comments may run past the edge, and so may a line with a string of
 * several lines. */
bool layout_break_wide_lines(Piece *file)
{
    bool changed = false;
    for (Piece *first = file + 1, *next; first != file->closer; first = next) {
        bool tall = false;
        next = first;
        do
            tall |= memchr(next->text.bytes, '\n', next->text.size) != NULL;
        while (!(++next)->gap);
        Piece *last = next - 1 - piece_is_comment(next - 1);
        if (!tall && last > first && last->end > LAYOUT_WIDTH)
            changed |= layout_break_line(first, last);
    }
    return changed;
}
