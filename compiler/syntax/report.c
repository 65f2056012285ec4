/* Records the errors and warnings found in a source, and words them for a terminal. */
#include <stdlib.h>

#include "base/utf8.h"
#include "compiler/syntax/source.h"

/* Of a long line, only this many bytes on each side of the place are shown. */
enum { SHOWN_CONTEXT = 100 };

PRINTF_LIKE(4, 0)
static void source_record(Source *source, SourceErrors *list, uint32_t offset, const char *format,
                          va_list arguments)
{
    if (list->count == SOURCE_MAX_ERRORS)
        return;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].offset == offset)
            return;
    Text text = {.allocator = source->arena->allocator};
    text_vformat(&text, format, arguments);
    VECTOR_PUSH(source->arena, *list, (SourceError){offset, str_copy(source->arena, text_str(&text))});
    text_free(&text);
}

void source_verror(Source *source, uint32_t offset, const char *format, va_list arguments)
{
    source_record(source, &source->errors, offset, format, arguments);
}

void source_warn(Source *source, uint32_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    source_record(source, &source->warnings, offset, format, arguments);
    va_end(arguments);
}

void source_error(Source *source, uint32_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    source_verror(source, offset, format, arguments);
    va_end(arguments);
}

static int source_compare_errors(const void *a, const void *b)
{
    uint32_t left = ((const SourceError *)a)->offset, right = ((const SourceError *)b)->offset;
    return (left > right) - (left < right);
}

static bool source_continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

void source_quote(Str text, Text *out)
{
    for (size_t at = 0, length; at < text.size; at += length ? length : 1) {
        uint32_t code = 0;
        length = utf8_decode(str_slice(text, at, text.size), &code);
        bool control = (code < ' ' && code != '\t' && code != '\n') || (code >= 0x7F && code <= 0x9F);
        bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
        text_add(out, !length || control || reorders ? STR("?") : str_slice(text, at, at + length));
    }
}

static void source_show_line(const char *text, uint32_t start, uint32_t offset, Text *out)
{
    uint32_t from = offset - start > SHOWN_CONTEXT ? offset - SHOWN_CONTEXT : start, to = offset;
    while (source_continues_character(text[from]))
        from++;
    while (text[to] != '\n' && (to - offset < SHOWN_CONTEXT || source_continues_character(text[to])))
        to++;
    text_add(out, from > start ? STR("...") : STR(""));
    source_quote((Str){text + from, to - from}, out);
    text_format(out, "%s\n%s", text[to] != '\n' ? "..." : "", from > start ? "   " : "");
    for (uint32_t at = from; at < offset; at++)
        if (!source_continues_character(text[at]))
            text_byte(out, text[at] == '\t' ? '\t' : ' ');
    text_add(out, STR("^\n"));
}

static void source_report_list(Source *source, SourceErrors list, const char *label, Text *out)
{
    if (list.count)
        qsort(list.items, list.count, sizeof(SourceError), source_compare_errors);
    for (uint32_t i = 0; i < list.count; i++) {
        SourceError error = list.items[i];
        uint32_t offset = error.offset < source->text.size ? error.offset : (uint32_t)source->text.size - 1;
        const SourcePart *part = &source->parts.items[source->parts.count - 1];
        while (part->start > offset)
            part--;
        uint32_t line = source_line(source, offset), start = source->lines.items[line - 1], column = 1;
        for (uint32_t at = start; at < offset; at++)
            column += !source_continues_character(source->text.bytes[at]);
        source_quote(part->path, out);
        text_format(out, ":%u:%u: %s: ", (unsigned)(line + 1 - source_line(source, part->start)),
                    (unsigned)column, label);
        source_quote(error.text, out);
        text_byte(out, '\n');
        source_show_line(source->text.bytes, start, offset, out);
    }
    if (list.count == SOURCE_MAX_ERRORS) {
        source_quote(source->parts.items[0].path, out);
        text_format(out, ": stopped after %d %ss\n", SOURCE_MAX_ERRORS, label);
    }
}

void source_report(Source *source, Text *out)
{
    source_report_list(source, source->errors, "error", out);
}

void source_report_warnings(Source *source, bool strict, Text *out)
{
    source_report_list(source, source->warnings, strict ? "error" : "warning", out);
}
