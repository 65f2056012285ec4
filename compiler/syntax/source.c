/* Turns files as they were saved into one clean text, and words the errors found in it. */
#include "compiler/syntax/source.h"

#include <stdlib.h>

#include "base/utf8.h"

/* Of a long line, only this many bytes on each side of the place are shown. */
enum { SHOWN_CONTEXT = 100 };

static const char *source_check_encoding(Str text)
{
    if (text.size > SOURCE_MAX_SIZE)
        return "the source is larger than the limit of 64 MiB";
    if (str_starts_with(text, STR("\xFF\xFE")) || str_starts_with(text, STR("\xFE\xFF")) ||
        (text.size >= 4 && (text.bytes[0] == 0) != (text.bytes[1] == 0) &&
         (text.bytes[0] == 0) == (text.bytes[2] == 0) && (text.bytes[1] == 0) == (text.bytes[3] == 0)))
        return "the file is UTF-16: save it as UTF-8";
    return NULL;
}

/* Appends a file to `out`, which has room for it and a newline. A bad byte becomes `?`, so that the line can
 * be shown, and only the first is reported. */
static uint32_t source_add(Source *source, Str text, char *out, uint32_t size)
{
    uint32_t start = size, errors = source->errors.count;
    VECTOR_PUSH(source->arena, source->lines, size);
    for (size_t at = str_starts_with(text, STR("\xEF\xBB\xBF")) ? 3 : 0; at < text.size;) {
        uint8_t byte = (uint8_t)text.bytes[at];
        uint32_t code;
        size_t length = 0;
        if (byte >= ' ' && byte < 0x80) {
            out[size++] = text.bytes[at++];
        } else if (byte == '\n') {
            out[size++] = text.bytes[at++];
            if (at < text.size)
                VECTOR_PUSH(source->arena, source->lines, size);
        } else if (byte == '\r' && at + 1 < text.size && text.bytes[at + 1] == '\n') {
            at++;
        } else if (byte && byte != '\r' && (length = utf8_decode(str_slice(text, at, text.size), &code))) {
            memcpy(out + size, text.bytes + at, length);
            size += (uint32_t)length;
            at += length;
        } else {
            if (source->errors.count == errors && byte >= 0x80)
                source_error(source, size,
                             "byte 0x%02X is not valid UTF-8: if the file is Latin-1, save it as UTF-8",
                             byte);
            else if (source->errors.count == errors)
                source_error(source, size, "%s",
                             byte ? "a carriage return stands alone: lines end with LF or CRLF"
                                  : "the file holds a NUL byte, so it is not source text");
            out[size++] = '?';
            at++;
        }
    }
    if (size == start || out[size - 1] != '\n')
        out[size++] = '\n';
    return size;
}

bool source_open(Source *source, Arena *arena, const SourceFile *files, uint32_t file_count)
{
    *source = (Source){.arena = arena};
    size_t room = 1;
    for (uint32_t i = 0; i < file_count; i++)
        room += (files[i].text.size > SOURCE_MAX_SIZE ? 0 : files[i].text.size) + 1;
    char *out = arena_new(arena, room);
    uint32_t size = 0;
    for (uint32_t i = 0; i < file_count; i++) {
        VECTOR_PUSH(arena, source->parts, (SourcePart){files[i].path, size});
        const char *problem = source_check_encoding(files[i].text);
        if (problem)
            source_error(source, size, "%s", problem);
        size = source_add(source, problem ? STR("") : files[i].text, out, size);
    }
    source->text = (Str){out, size};
    return source->errors.count == 0;
}

uint32_t source_line(Source *source, uint32_t offset)
{
    const uint32_t *lines = source->lines.items;
    uint32_t count = source->lines.count;
    /* Code is generated in the order of the text, so the answer is mostly the last one or the next. */
    for (uint32_t line = source->last_line; line && line < count && line <= source->last_line + 2; line++)
        if (offset >= lines[line - 1] && offset < lines[line])
            return source->last_line = line;
    uint32_t low = 1, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low + 1) / 2;
        if (lines[middle - 1] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return source->last_line = low;
}

void source_verror(Source *source, uint32_t offset, const char *format, va_list arguments)
{
    if (source->errors.count == SOURCE_MAX_ERRORS)
        return;
    for (uint32_t i = 0; i < source->errors.count; i++)
        if (source->errors.items[i].offset == offset)
            return;
    Text text = {.allocator = source->arena->allocator};
    text_vformat(&text, format, arguments);
    VECTOR_PUSH(source->arena, source->errors,
                (SourceError){offset, str_copy(source->arena, text_str(&text))});
    text_free(&text);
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

static void source_show_line(const char *text, uint32_t start, uint32_t offset, Text *out)
{
    uint32_t from = offset - start > SHOWN_CONTEXT ? offset - SHOWN_CONTEXT : start, to = offset;
    while (source_continues_character(text[from]))
        from++;
    while (text[to] != '\n' && (to - offset < SHOWN_CONTEXT || source_continues_character(text[to])))
        to++;
    text_add(out, from > start ? STR("...") : STR(""));
    /* Control characters would act on the terminal. */
    for (uint32_t at = from; at < to; at++)
        text_byte(out, (uint8_t)text[at] < ' ' && text[at] != '\t' ? '?' : (uint8_t)text[at]);
    text_format(out, "%s\n%s", text[to] != '\n' ? "..." : "", from > start ? "   " : "");
    for (uint32_t at = from; at < offset; at++)
        if (!source_continues_character(text[at]))
            text_byte(out, text[at] == '\t' ? '\t' : ' ');
    text_add(out, STR("^\n"));
}

void source_report(Source *source, Text *out)
{
    if (source->errors.count)
        qsort(source->errors.items, source->errors.count, sizeof(SourceError), source_compare_errors);
    for (uint32_t i = 0; i < source->errors.count; i++) {
        SourceError error = source->errors.items[i];
        uint32_t offset = error.offset < source->text.size ? error.offset : (uint32_t)source->text.size - 1;
        const SourcePart *part = &source->parts.items[source->parts.count - 1];
        while (part->start > offset)
            part--;
        uint32_t line = source_line(source, offset), start = source->lines.items[line - 1], column = 1;
        for (uint32_t at = start; at < offset; at++)
            column += !source_continues_character(source->text.bytes[at]);
        text_format(out, "%.*s:%u:%u: error: %.*s\n", STR_ARG(part->path),
                    (unsigned)(line + 1 - source_line(source, part->start)), (unsigned)column,
                    STR_ARG(error.text));
        source_show_line(source->text.bytes, start, offset, out);
    }
    if (source->errors.count == SOURCE_MAX_ERRORS)
        text_format(out, "%.*s: stopped after %d errors\n", STR_ARG(source->parts.items[0].path),
                    SOURCE_MAX_ERRORS);
}
