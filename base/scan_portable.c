/* The searches of scan.h in plain C. */
#include "base/scan.h"
#include "base/utf8.h"

size_t scan_portable_pair(Str starts, ScanPair pair)
{
    const char *end = starts.bytes + starts.size;
    for (const char *at = starts.bytes; (at = memchr(at, pair.first, (size_t)(end - at))); at++)
        if ((uint8_t)at[pair.distance] == pair.last)
            return (size_t)(at - starts.bytes);
    return starts.size;
}

size_t scan_portable_last_pair(Str starts, ScanPair pair)
{
    for (size_t at = starts.size; at-- > 0;)
        if ((uint8_t)starts.bytes[at] == pair.first && (uint8_t)starts.bytes[at + pair.distance] == pair.last)
            return at;
    return starts.size;
}

size_t scan_portable_count(Str text, uint8_t byte)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += (uint8_t)text.bytes[at] == byte;
    return count;
}

static bool scan_portable_within(char byte, ScanRange range)
{
    return (uint8_t)(byte - range.low) <= range.span;
}

size_t scan_portable_ranges(Str text, const ScanRange ranges[SCAN_RANGES])
{
    for (size_t at = 0; at < text.size; at++)
        for (size_t i = 0; i < SCAN_RANGES; i++)
            if (scan_portable_within(text.bytes[at], ranges[i]))
                return at;
    return text.size;
}

size_t scan_portable_quoted(Str text)
{
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.bytes[at];
        if (byte < ' ' || byte >= 0x80 || byte == '"' || byte == '\\')
            return at;
    }
    return text.size;
}

size_t scan_portable_all(Str text, const ScanRange ranges[2], size_t *offsets, size_t most)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size && count < most; at++)
        if (scan_portable_within(text.bytes[at], ranges[0]) ||
            scan_portable_within(text.bytes[at], ranges[1]))
            offsets[count++] = at;
    return count;
}

bool scan_portable_is_utf8(Str text)
{
    uint32_t code;
    for (size_t at = 0, size; at < text.size; at += size)
        if (!(size = (uint8_t)text.bytes[at] < 0x80 ? 1 : utf8_decode(str_slice(text, at, text.size), &code)))
            return false;
    return true;
}
