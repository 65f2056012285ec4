/* Converts between offsets and editors' positions. */
#include "compiler/analysis/position.h"

#include "base/utf8.h"

/* Steps over one character, and gives its width. */
static uint32_t position_step(Str text, size_t *at)
{
    uint32_t code;
    size_t size = utf8_decode(str_slice(text, *at, text.size), &code);
    *at += size ? size : 1;
    return size == UTF8_MAX_SIZE ? 2 : 1;
}

static uint32_t position_width(Str text)
{
    uint32_t width = 0;
    for (size_t at = 0; at < text.size;)
        width += position_step(text, &at);
    return width;
}

EditorPosition position_in_source(Source *source, uint32_t offset, uint32_t *file)
{
    for (*file = source->parts.count - 1; source->parts.items[*file].start > offset;)
        --*file;
    uint32_t first = source_line(source, source->parts.items[*file].start);
    if (offset >= source->text.size)
        return (EditorPosition){source->lines.count + 1 - first, 0};
    uint32_t line = source_line(source, offset);
    Str before = str_slice(source->text, source->lines.items[line - 1], offset);
    return (EditorPosition){line - first,
                            position_width(before) + (line == first && source->parts.items[*file].had_bom)};
}

static bool position_ends_line(char c)
{
    return c == '\n' || c == '\r';
}

size_t position_offset(Str text, EditorPosition position)
{
    size_t at = 0;
    for (uint32_t line = 0; line < position.line && at < text.size; at++)
        line += text.bytes[at] == '\n' ||
                (text.bytes[at] == '\r' && (at + 1 == text.size || text.bytes[at + 1] != '\n'));
    for (uint32_t column = 0;
         column < position.column && at < text.size && !position_ends_line(text.bytes[at]);)
        column += position_step(text, &at);
    return at;
}
