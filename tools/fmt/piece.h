/* What the stages of the formatter share: a source as a row of pieces, each of which may start a line. */
#ifndef TOOLS_FMT_PIECE_H
#define TOOLS_FMT_PIECE_H

#include "compiler/syntax/lexer.h"

enum { LAYOUT_WIDTH = 120, LAYOUT_INDENT = 4 };

typedef enum {
    GROUP_NONE,
    GROUP_BLOCK, /* braces around statements, members or arms; also the whole file */
    GROUP_LIST,  /* parentheses, square brackets, and the braces of an import */
    GROUP_TIGHT, /* `<T>` and a closure's `|x|`, which the formatter never breaks */
} GroupKind;

typedef enum { GAP_NONE, GAP_LINE, GAP_BLANK_LINE } Gap;

/* A token, a comment, or a whole string with all that it interpolates. */
typedef struct Piece Piece;
struct Piece {
    Str text;
    TokenKind kind;
    uint8_t flags; /* its token's */
    Gap gap;       /* before it */
    Piece *parent; /* the opener of the group that it is in; a closer is in the group that it closes */
    bool movable; /* a `"""` string whose lines may be indented anew: none of them starts inside a `${…}` */
    bool add_comma; /* after it, as it ends the last item of a list */

    /* For an opener. */
    GroupKind group;
    Piece *closer;
    uint32_t commas;      /* between its items */
    const Piece *keyword; /* the `if`, `fn` or the like whose block this is */
    const Piece *waiting; /* while gathering: a keyword in the group whose block is still to come */

    /* Where it was last printed. */
    uint32_t indent; /* of its line, in levels; for an opener, the level that its closer returns to */
    size_t end;      /* the column after it */
};

static inline bool piece_is_comment(const Piece *piece)
{
    return piece->kind == TOKEN_COMMENT || piece->kind == TOKEN_DOC_COMMENT;
}

static inline bool piece_is_dot(const Piece *piece)
{
    return piece->kind == TOKEN_DOT || piece->kind == TOKEN_QUESTION_DOT;
}

static inline bool piece_closes(const Piece *piece)
{
    return piece->parent && piece->parent->closer == piece;
}

/* Starts a line at `piece`, or after it if it is a comment that ends one. Returns whether that is new. */
static inline bool layout_break(Piece *piece)
{
    if (piece->gap || piece_is_comment(piece))
        return false;
    piece->gap = GAP_LINE;
    return true;
}

static inline bool layout_open_out(Piece *group)
{
    bool first = layout_break(group + 1);
    return layout_break(group->closer) || first;
}

static inline bool layout_is_opened_out(const Piece *group)
{
    return group->closer->gap;
}

/* Whether a `(` or `[` after it is a call or an index. */
bool layout_ends_operand(const Piece *piece);

/* Appends the pieces inside `file`, spaced and indented, and notes in each where it went. */
void layout_print(Piece *file, Text *out);
/* Adds breaks to the lines that were printed too wide. Returns whether it found any place for one. */
bool layout_break_wide_lines(Piece *file);

#endif
