/* Decides where the formatter breaks lines.
 *
 * It works on tokens, so no comment can be lost. The author's line breaks are kept, and more are added until
 * each group is either on one line or opened out, and each line that can fit does. Breaks are only ever
 * added, so this comes to rest, and at a layout that it would leave alone. */
#include "tools/fmt/layout.h"

#include "tools/fmt/piece.h"

static GroupKind layout_opened_group(const Token *token, const Piece *before)
{
    switch (token->kind) {
    case TOKEN_LEFT_BRACE:
        return before->kind == TOKEN_DOT ? GROUP_LIST : GROUP_BLOCK;
    case TOKEN_LEFT_PAREN:
    case TOKEN_LEFT_BRACKET:
        return GROUP_LIST;
    case TOKEN_LESS:
        return token->flags & TOKEN_IS_BRACKET ? GROUP_TIGHT : GROUP_NONE;
    case TOKEN_BAR:
        return token->flags & TOKEN_IS_PREFIX ? GROUP_TIGHT : GROUP_NONE;
    default:
        return GROUP_NONE;
    }
}

static bool layout_closes_group(const Token *token)
{
    return token->kind == TOKEN_RIGHT_BRACE || token->kind == TOKEN_RIGHT_PAREN ||
           token->kind == TOKEN_RIGHT_BRACKET ||
           (token->kind == TOKEN_GREATER && token->flags & TOKEN_IS_BRACKET) ||
           (token->kind == TOKEN_BAR && token->flags & TOKEN_IS_POSTFIX);
}

static Gap layout_gap(const char *from, const char *to)
{
    Gap gap = GAP_NONE;
    for (; from < to && gap != GAP_BLANK_LINE; from++)
        if (*from == '\n')
            gap++;
    return gap;
}

/* Makes a piece of the token at `*at`, or of the whole string that it starts, and moves past it. */
static Piece layout_take(const char *text, const Token **at)
{
    const Token *first = *at;
    int depth = 0;
    bool movable = first->flags & TOKEN_IS_TALL;
    uint32_t code = first->offset; /* where the outermost `${` that is open starts */
    do {
        TokenKind kind = (*at)->kind;
        if (depth == 0 || (depth == 1 && (kind == TOKEN_STRING_MIDDLE || kind == TOKEN_STRING_END))) {
            movable = movable && !memchr(text + code, '\n', (*at)->offset - code);
            code = (*at)->offset + (*at)->size;
        }
        depth += (kind == TOKEN_STRING_START) - (kind == TOKEN_STRING_END);
        ++*at;
    } while (depth);
    const Token *last = *at - 1;

    Piece piece = {.text = {text + first->offset, last->offset + last->size - first->offset},
                   .kind = first == last ? first->kind : TOKEN_STRING,
                   .flags = first->flags,
                   .movable = movable};
    while (piece_is_comment(&piece) && strchr(" \t", piece.text.bytes[piece.text.size - 1]))
        piece.text.size--;
    return piece;
}

/* Whether a comma after a list's last item changes nothing. In `(x)`, `xs[i]` or `[T]` it would. */
static bool layout_takes_last_comma(const Piece *list)
{
    return list->commas || list->kind == TOKEN_LEFT_BRACE ||
           (list->kind == TOKEN_LEFT_PAREN && layout_ends_operand(list - 1));
}

/* Pairs each block with its keyword, as the pieces come in order. */
static void layout_pair_keyword(Piece *piece)
{
    Piece *parent = piece->parent;
    switch (piece->kind) {
    case TOKEN_LEFT_BRACE:
        piece->keyword = parent->waiting;
        parent->waiting = NULL;
        break;
    case TOKEN_FAT_ARROW: /* the `if` was a guard */
        parent->waiting = NULL;
        break;
    case TOKEN_NAME: /* `fn` without one is a type */
        if (piece[-1].kind == TOKEN_FN || piece->flags & TOKEN_IS_KEYWORD)
            parent->waiting = piece;
        break;
    case TOKEN_CATCH:
    case TOKEN_DEFER:
    case TOKEN_ELSE:
    case TOKEN_ENUM:
    case TOKEN_FOR:
    case TOKEN_IF:
    case TOKEN_INTERFACE:
    case TOKEN_MATCH:
    case TOKEN_RECORD:
    case TOKEN_TRY:
    case TOKEN_WHILE:
        parent->waiting = piece;
        break;
    default:
        break;
    }
}

/* The pieces of a source, between an opener and a closer that stand for the file. Semicolons become line
 * breaks, and a comma after a last item is left out. */
static Piece *layout_gather(Source *source, const Ast *ast)
{
    Piece *file = ARENA_ARRAY(source->arena, Piece, (size_t)ast->tokens.count + 2);
    file->group = GROUP_BLOCK;
    Piece *piece = file, *parent = file;
    const char *text = source->text.bytes, *read = text;
    const Token *at = ast->tokens.items;
    Gap least = GAP_LINE;
    while (at->kind != TOKEN_END) {
        const Token *token = at;
        Piece taken = layout_take(text, &at);
        Gap gap = layout_gap(read, taken.text.bytes);
        read = taken.text.bytes + taken.text.size;

        const Token *next = at;
        while (taken.kind == TOKEN_COMMA && (next->kind == TOKEN_COMMENT || next->kind == TOKEN_DOC_COMMENT))
            next++;
        bool dropped = taken.kind == TOKEN_SEMICOLON;
        if (taken.kind == TOKEN_COMMA && layout_closes_group(next))
            dropped = parent->group != GROUP_LIST || layout_takes_last_comma(parent);
        if (dropped) {
            if (taken.kind == TOKEN_SEMICOLON && !least && at->kind != TOKEN_RIGHT_BRACE)
                least = GAP_LINE;
            least = gap > least ? gap : least;
            continue;
        }

        /* A comment stays on the line that it ends. */
        bool trailing = piece_is_comment(&taken) && !gap && piece != file && !piece_is_comment(piece);
        taken.gap = trailing || gap > least ? gap : least;
        least = GAP_NONE;
        taken.parent = parent;
        taken.group = layout_opened_group(token, piece);
        *++piece = taken;
        layout_pair_keyword(piece);
        parent->commas += taken.kind == TOKEN_COMMA && !layout_closes_group(next);
        if (taken.group) {
            parent = piece;
        } else if (layout_closes_group(token)) {
            parent->closer = piece;
            parent = parent->parent;
        }
    }
    *++piece = (Piece){.kind = TOKEN_END, .gap = GAP_LINE, .parent = file};
    file->closer = piece;
    return file;
}

/* Pulls up what belongs on the line before, and evens out blank lines. */
static void layout_tidy(Piece *file)
{
    for (Piece *piece = file + 2; piece < file->closer; piece++) {
        const Piece *before = piece - 1;
        bool branch = piece->kind == TOKEN_ELSE || piece->kind == TOKEN_CATCH;
        bool empty = piece_closes(piece) && before == piece->parent;
        bool body = piece->keyword || (piece->group == GROUP_BLOCK && before->kind == TOKEN_FAT_ARROW);
        if (!piece_is_comment(before) && (branch || empty || body || piece->kind == TOKEN_COMMA))
            piece->gap = GAP_NONE;
        if (piece->gap && (before->group || piece_closes(piece)))
            piece->gap = GAP_LINE;
    }
}

/* The block of the branch before this one in an `if` or a `try`; NULL if there is none. */
static Piece *layout_earlier_branch(const Piece *block)
{
    const Piece *word = block->keyword;
    if (word && word[-1].kind == TOKEN_ELSE)
        word--;
    bool follows = word && (word->kind == TOKEN_ELSE || word->kind == TOKEN_CATCH);
    return follows && word[-1].kind == TOKEN_RIGHT_BRACE ? word[-1].parent : NULL;
}

/* Opens out each block that holds a line break, with its fellow branches, and each list with a break just
 * inside either end. */
static void layout_open_groups(Piece *file)
{
    const Piece *last_break = file;
    for (Piece *piece = file + 1; piece != file->closer; piece++) {
        Piece *group = piece->parent;
        if (piece->gap)
            last_break = piece;
        if (!piece_closes(piece) || group->group == GROUP_TIGHT || piece == group + 1)
            continue;
        if (group->group == GROUP_LIST) {
            if (piece->gap || group[1].gap || piece_is_comment(group + 1))
                layout_open_out(group);
            continue;
        }
        Piece *earlier = layout_earlier_branch(group);
        if (last_break < group + 1 && !(earlier && layout_is_opened_out(earlier)))
            continue;
        layout_open_out(group);
        last_break = piece;
        while (earlier && earlier->closer != earlier + 1 && layout_open_out(earlier))
            earlier = layout_earlier_branch(earlier);
    }
}

/* Puts the commas and blank lines that go with the groups that are opened out. */
static void layout_punctuate(Piece *file)
{
    Piece *last = file;
    for (Piece *piece = file + 1; piece != file->closer; piece++) {
        Piece *group = piece->parent;
        if (piece->kind == TOKEN_COMMA && group->group == GROUP_BLOCK && group != file &&
            layout_is_opened_out(group)) {
            piece->text.size = 0;
            layout_break(piece + 1);
        }
        if (piece_closes(piece) && group->group == GROUP_LIST && last != group)
            last->add_comma = piece->gap && layout_takes_last_comma(group);
        /* A blank line follows a declaration that takes several. */
        if (group == file && piece->gap && last == piece - 1 && last->gap && last->kind == TOKEN_RIGHT_BRACE)
            piece->gap = GAP_BLANK_LINE;
        if (!piece_is_comment(piece))
            last = piece;
    }
}

void layout_source(Source *source, const Ast *ast, Text *out)
{
    Piece *file = layout_gather(source, ast);
    layout_tidy(file);
    size_t start = out->size;
    do {
        out->size = start;
        layout_open_groups(file);
        layout_punctuate(file);
        layout_print(file, out);
    } while (layout_break_wide_lines(file));
}
