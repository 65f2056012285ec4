/* Turns files as they were saved into one clean text, and refuses those that are not text. */
#include "compiler/syntax/source.h"

#include "base/utf8.h"

static bool source_is_utf16(Str text)
{
    return str_starts_with(text, STR("\xFF\xFE")) || str_starts_with(text, STR("\xFE\xFF")) ||
           (text.size >= 4 && (text.bytes[0] == 0) != (text.bytes[1] == 0) &&
            (text.bytes[0] == 0) == (text.bytes[2] == 0) && (text.bytes[1] == 0) == (text.bytes[3] == 0));
}

/* A text file may have a stray NUL or be Latin-1, and then its line is worth showing. So it takes several
 * control characters near the start, and bytes that no source may hold, to make a file binary. */
static bool source_looks_binary(Str content)
{
    size_t size = content.size < 512 ? content.size : 512, controls = 0;
    bool illegal = false;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        uint32_t code = (uint8_t)content.bytes[at];
        length = code < 0x80 ? 1 : utf8_decode(str_slice(content, at, content.size), &code);
        illegal |= !length || !code;
        controls += length && code < ' ' && (code < '\t' || code > '\r');
    }
    return illegal && controls >= 3 && controls > size / 32 && !source_is_utf16(content);
}

const char *source_binary_kind(Str content)
{
    /* None of these can start a source. */
    static const struct {
        uint16_t offset, size;
        char bytes[8], kind[24];
    } signatures[] = {
        {0, 4, "\x89LBC", "a compiled unit"},        {0, 2, "\x1F\x8B", "a gzip archive"},
        {257, 6, "ustar\0", "a tar archive"},        {257, 8, "ustar  ", "a tar archive"},
        {0, 4, "PK\3\4", "a zip archive"},           {0, 4, "\177ELF", "an executable"},
        {0, 4, "\xCF\xFA\xED\xFE", "an executable"}, {0, 3, "MZ\x90", "an executable"},
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (content.size >= (size_t)signatures[i].offset + signatures[i].size &&
            memcmp(content.bytes + signatures[i].offset, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].kind;
    return source_looks_binary(content) ? "binary data" : NULL;
}

/* Records an error at `offset`, and returns false, if a file cannot be read as lines of UTF-8 at all. */
static bool source_check_file(Source *source, Str text, uint32_t offset)
{
    const char *kind = source_binary_kind(text);
    if (kind)
        source_error(source, offset, "the file is %s, not source text: name a `.src` file", kind);
    else if (text.size > SOURCE_MAX_SIZE)
        source_error(source, offset, "the source is larger than the limit of 64 MiB");
    else if (source_is_utf16(text))
        source_error(source, offset, "the file is UTF-16: save it as UTF-8");
    else
        return true;
    return false;
}

/* Appends a file to `out`, which has room for it and a newline. A bad byte becomes `?`, so that the line can
 * be shown, and only the first is reported. */
static uint32_t source_add(Source *source, Str text, char *out, uint32_t size)
{
    uint32_t start = size, errors = source->errors.count;
    VECTOR_PUSH(source->arena, source->lines, size);
    for (size_t at = str_starts_with(text, SOURCE_BOM) ? SOURCE_BOM.size : 0; at < text.size;) {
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
        VECTOR_PUSH(arena, source->parts,
                    (SourcePart){files[i].path, size, str_starts_with(files[i].text, SOURCE_BOM)});
        bool readable = source_check_file(source, files[i].text, size);
        size = source_add(source, readable ? files[i].text : STR(""), out, size);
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
