/* Writes the answers to queries, in the form that engine.src reads. */
#include "tools/lsp/state.h"

void reply_exact(Text *out, Str text)
{
    text_add(out, text);
    text_byte(out, 0);
}

void reply_text(Text *out, Str text)
{
    source_quote(text, out);
    text_byte(out, 0);
}

void reply_number(Text *out, uint32_t number)
{
    text_format(out, "%u", (unsigned)number);
    text_byte(out, 0);
}

void reply_range(Text *out, Source *source, SourceSpan span)
{
    uint32_t first, last;
    EditorPosition start = position_in_source(source, span.start, &first),
                   end = position_in_source(source, span.end, &last);
    if (last != first)
        end = start;
    const uint32_t numbers[] = {start.line, start.column, end.line, end.column};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        reply_number(out, numbers[i]);
}

void reply_location(Text *out, Source *source, SourceSpan span)
{
    uint32_t file;
    position_in_source(source, span.start, &file);
    reply_exact(out, source->parts.items[file].path);
    reply_range(out, source, span);
}

uint32_t query_offset(const Query *query, const Source *source, EditorPosition position)
{
    uint32_t file = source->parts.count - 1, end = (uint32_t)source->text.size;
    for (; file && !str_equal(source->parts.items[file].path, query->document->path); file--)
        end = source->parts.items[file].start;
    uint32_t start = source->parts.items[file].start;
    position.column -= source->parts.items[file].had_bom && !position.line && position.column;
    /* The last newline of a file ends every place in it, and may not be the editor's own. */
    return start + (uint32_t)position_offset(str_slice(source->text, start, end - 1), position);
}

void query_refuse(const Query *query, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&query->server->refusal, format, arguments);
    va_end(arguments);
}
