/* The primitives under core-string.src that search a text. It checks their arguments. Each takes linear time.
 */
#include "base/scan.h"
#include "base/word.h"
#include "stdlib/natives.h"

#define NOT_FOUND SIZE_MAX

enum { HASHED_BYTES_PER_STEP = 4 }; /* a rolling hash divides for each byte */
enum { FALSE_START_BYTES = 64 };    /* what a match that is begun in vain costs, in bytes passed over */

static CpuFeatures core_cpu(Vm *vm, size_t size)
{
    return size >= SCAN_LONG ? native_cpu(vm) : 0;
}

/* For parts of strings, before which a word can be read. */
static inline bool core_same_bytes(const char *a, const char *b, size_t size)
{
    return size < WORD_SIZE ? word_before(a + size, size) == word_before(b + size, size)
                            : memcmp(a, b, size) == 0;
}

/* The byte that is `i` from the start, or from the end. */
static uint64_t core_byte(Str text, size_t i, bool backwards)
{
    return (uint8_t)text.bytes[backwards ? text.size - 1 - i : i];
}

/* Rabin and Karp's search for a text that fits, from `start` bytes in. The base comes from the VM's seed, so
 * no text can be made to collide. */
static __attribute__((cold, noinline)) size_t core_search_by_hash(Vm *vm, Str text, Str sought, size_t start,
                                                                  bool backwards)
{
    const uint64_t prime = INT32_MAX, base = 2 + native_seed(vm) % (prime - 2);
    uint64_t wanted = 0, hash = 0, leaving = 1;
    for (size_t i = 0; i < sought.size; i++) {
        wanted = (wanted * base + core_byte(sought, i, backwards)) % prime;
        hash = (hash * base + core_byte(text, start + i, backwards)) % prime;
        leaving = leaving * base % prime;
    }
    for (size_t i = start, last = text.size - sought.size;; i++) {
        size_t at = backwards ? last - i : i;
        bool found = hash == wanted && memcmp(text.bytes + at, sought.bytes, sought.size) == 0;
        if (found || i == last) {
            native_charge(vm, (i - start + sought.size) / HASHED_BYTES_PER_STEP);
            return found ? at : NOT_FOUND;
        }
        hash = hash * base + core_byte(text, i + sought.size, backwards);
        hash = (hash + (prime - leaving) * core_byte(text, i, backwards)) % prime;
    }
}

/* Leaps between the places where the first and last bytes are right, which is quickest on real text but
 * quadratic at worst. So it gives way to hashing once it has compared several times as many bytes as it has
 * passed. `start` counts from the end if it goes backwards. */
static size_t core_search_leaping(Vm *vm, Str text, Str sought, size_t start, bool backwards)
{
    ScanPair pair = {sought.size - 1, (uint8_t)sought.bytes[0], (uint8_t)sought.bytes[sought.size - 1]};
    size_t places = text.size - pair.distance, found = NOT_FOUND;
    uint64_t false_starts = 0;
    for (size_t passed = start; passed < places; false_starts++) {
        if (false_starts * sought.size / 32 > passed - start + sought.size) {
            found = core_search_by_hash(vm, text, sought, passed, backwards);
            break;
        }
        Str starts = {text.bytes + (backwards ? 0 : passed), places - passed};
        CpuFeatures cpu = core_cpu(vm, starts.size);
        size_t at = backwards ? scan_last_pair(starts, pair, cpu) : scan_pair(starts, pair, cpu);
        if (at == starts.size)
            break;
        if (core_same_bytes(starts.bytes + at, sought.bytes, sought.size)) {
            found = backwards ? at : passed + at;
            break;
        }
        passed += backwards ? starts.size - at : at + 1;
    }
    native_charge_bytes(vm, false_starts * (FALSE_START_BYTES + sought.size));
    return found;
}

/* It charges only for what goes beyond reading the text once. */
static __attribute__((noinline)) size_t core_search(Vm *vm, Str text, Str sought, size_t start)
{
    if (sought.size == 1) {
        Str rest = {text.bytes + start, text.size - start};
        ScanPair pair = {0, (uint8_t)sought.bytes[0], (uint8_t)sought.bytes[0]};
        size_t at = scan_pair(rest, pair, core_cpu(vm, rest.size));
        return at < rest.size ? start + at : NOT_FOUND;
    }
    if (sought.size == 0)
        return start;
    return sought.size <= text.size - start ? core_search_leaping(vm, text, sought, start, false) : NOT_FOUND;
}

static void core_give_offset(Slot *slots, size_t at)
{
    slots[0].i = at != NOT_FOUND;
    slots[1].u = at != NOT_FOUND ? at : 0;
}

/* (text, sought, start) -> int? */
static void core_string_find(Vm *vm, Slot *slots)
{
    Str text = native_str_inline(slots[0].string), sought = native_str_inline(slots[1].string);
    size_t start = (size_t)slots[2].i, at = core_search(vm, text, sought, start);
    core_give_offset(slots, at);
    native_charge_bytes(vm, (at != NOT_FOUND ? at + sought.size : text.size) - start);
}

/* (text, sought) -> int? */
static void core_string_find_last(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), sought = native_str(slots[1].string);
    size_t at = sought.size > text.size ? NOT_FOUND
                : sought.size           ? core_search_leaping(vm, text, sought, 0, true)
                                        : text.size;
    core_give_offset(slots, at);
    native_charge_bytes(vm, text.size - (at != NOT_FOUND ? at : 0));
}

/* (text, sought) -> int, where `sought` is not empty */
static void core_string_count(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), sought = native_str(slots[1].string);
    size_t count = 0;
    if (sought.size == 1) {
        count = scan_count(text, (uint8_t)sought.bytes[0], core_cpu(vm, text.size));
    } else {
        for (size_t at = 0; (at = core_search(vm, text, sought, at)) != NOT_FOUND; at += sought.size)
            count++;
        native_charge(vm, count);
    }
    native_charge_bytes(vm, text.size);
    slots[0].u = count;
}

/* (text, sought, at) -> bool, for any `at` */
static void core_string_has_at(Vm *vm, Slot *slots)
{
    Str text = native_str_inline(slots[0].string), sought = native_str_inline(slots[1].string);
    uint64_t at = slots[2].u;
    slots[0].i = sought.size <= text.size && at <= text.size - sought.size &&
                 core_same_bytes(text.bytes + at, sought.bytes, sought.size);
    native_charge_bytes(vm, sought.size);
}

/* (text, old, new, size) -> string, given the size of the result */
static void core_string_replace(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), old = native_str(slots[1].string),
        new = native_str(slots[2].string);
    String *result = slots[0].string = native_new_string(vm, slots[3].u);
    if (!result)
        return;
    char *out = result->bytes;
    size_t start = 0;
    for (size_t at; (at = core_search(vm, text, old, start)) != NOT_FOUND; start = at + old.size) {
        memcpy(out, text.bytes + start, at - start);
        memcpy(out += at - start, new.bytes, new.size);
        out += new.size;
    }
    memcpy(out, text.bytes + start, text.size - start);
    native_charge_bytes(vm, text.size);
}

/* The primitives that cut a text up take it and an offset. They give a list of the first pieces from there,
 * and where the rest begin or else -1. So a long text takes many calls, between which a budget can pause and
 * the collector can run. */
typedef struct {
    Str text;
    size_t start, next; /* where this call began, and where the piece after the last does */
    size_t count;
    Str pieces[NATIVE_MOST_PARTS];
} Cutter;

/* Cuts at each byte that is in one of the ranges, and keeps the pieces of at least `least` bytes. */
static void core_cut(Cutter *cutter, const Slot *slots, const ScanRange ranges[2], size_t least)
{
    size_t ends[NATIVE_MOST_PARTS], start = (size_t)slots[1].i, at = 0;
    Str text = native_str(slots[0].string), rest = {text.bytes + start, text.size - start};
    size_t count = scan_all(rest, ranges, ends, NATIVE_MOST_PARTS);
    if (count < NATIVE_MOST_PARTS)
        ends[count++] = rest.size;
    size_t kept = 0;
    for (size_t i = 0; i < count; at = ends[i++] + 1) {
        cutter->pieces[kept] = (Str){rest.bytes + at, ends[i] - at};
        kept += ends[i] - at >= least;
    }
    cutter->text = text;
    cutter->start = start;
    cutter->next = start + at;
    cutter->count = kept;
}

static void core_cut_at_text(Vm *vm, Cutter *cutter, const Slot *slots, Str separator)
{
    Str text = cutter->text = native_str(slots[0].string);
    size_t at = cutter->start = (size_t)slots[1].i, count = 0;
    while (at <= text.size && count < NATIVE_MOST_PARTS) {
        size_t end = core_search(vm, text, separator, at);
        end = end == NOT_FOUND ? text.size : end;
        cutter->pieces[count++] = (Str){text.bytes + at, end - at};
        at = end + separator.size;
    }
    cutter->next = at;
    cutter->count = count;
}

static void core_give_pieces(Vm *vm, Slot *slots, const Cutter *cutter)
{
    slots[0].list = native_copy_parts(vm, cutter->pieces, cutter->count);
    slots[1].i = cutter->next <= cutter->text.size ? (int64_t)cutter->next : -1;
    native_charge_bytes(vm, cutter->next - cutter->start);
}

/* (text, start, separator) -> ([string], int), where the separator is not empty */
static void core_string_split(Vm *vm, Slot *slots)
{
    Cutter cutter;
    Str separator = native_str(slots[2].string);
    const ScanRange ranges[2] = {{(uint8_t)separator.bytes[0], 0}, {(uint8_t)separator.bytes[0], 0}};
    if (separator.size == 1)
        core_cut(&cutter, slots, ranges, 0);
    else
        core_cut_at_text(vm, &cutter, slots, separator);
    core_give_pieces(vm, slots, &cutter);
}

/* A line that a `\n` ends loses a `\r` before that. */
static Str core_without_return(Str line)
{
    line.size -= line.size > 0 && line.bytes[line.size - 1] == '\r' && line.bytes[line.size] == '\n';
    return line;
}

/* (text, start) -> ([string], int) */
static void core_string_lines(Vm *vm, Slot *slots)
{
    static const ScanRange ranges[2] = {{'\n', 0}, {'\n', 0}};
    Cutter cutter;
    core_cut(&cutter, slots, ranges, 0);
    cutter.count -= cutter.next > cutter.text.size && cutter.pieces[cutter.count - 1].size == 0;
    for (size_t i = 0; i < cutter.count; i++)
        cutter.pieces[i] = core_without_return(cutter.pieces[i]);
    core_give_pieces(vm, slots, &cutter);
}

/* (text, start) -> ([string], int) */
static void core_string_words(Vm *vm, Slot *slots)
{
    static const ScanRange spaces[2] = {{'\t', '\r' - '\t'}, {' ', 0}};
    Cutter cutter;
    core_cut(&cutter, slots, spaces, 1);
    core_give_pieces(vm, slots, &cutter);
}

/* (text, start) -> (string, int): one line, and its size with its end */
static void core_string_line(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string), rest = str_slice(text, (size_t)slots[1].i, text.size);
    size_t size = scan_pair(rest, (ScanPair){0, '\n', '\n'}, core_cpu(vm, rest.size));
    slots[0].string = native_copy_part(vm, core_without_return((Str){rest.bytes, size}));
    slots[1].u = size + (size < rest.size);
    native_charge_bytes(vm, size);
}

/* (text) -> bool */
static void core_string_is_utf8(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    slots[0].i = scan_is_utf8(text);
    native_charge_bytes(vm, text.size);
}

/* (text, start) -> int: the offset of the first byte that is not plain ASCII in JSON, or else the size */
static void json_ascii_end(Vm *vm, Slot *slots)
{
    Str text = native_str(slots[0].string);
    size_t start = (size_t)slots[1].i, passed = scan_quoted(str_slice(text, start, text.size));
    slots[0].u = start + passed;
    native_charge_bytes(vm, passed);
}

/* (text, start, ranges) -> int: likewise for a byte in any of the ranges, which are 16 bits each */
static void regex_find_ranges(Vm *vm, Slot *slots)
{
    ScanRange ranges[SCAN_RANGES];
    for (size_t i = 0; i < SCAN_RANGES; i++)
        ranges[i] = (ScanRange){(uint8_t)(slots[2].u >> 16 * i), (uint8_t)(slots[2].u >> (16 * i + 8))};
    Str text = native_str(slots[0].string);
    size_t start = (size_t)slots[1].i, passed = scan_ranges(str_slice(text, start, text.size), ranges);
    slots[0].u = start + passed;
    native_charge_bytes(vm, passed);
}

const Native core_search_natives[] = {
    {"std.core.string_find", core_string_find},       {"std.core.string.find_last", core_string_find_last},
    {"std.core.string_count", core_string_count},     {"std.core.string_has_at", core_string_has_at},
    {"std.core.string_replace", core_string_replace}, {"std.core.string_split", core_string_split},
    {"std.core.string_line", core_string_line},       {"std.core.string_lines", core_string_lines},
    {"std.core.string_words", core_string_words},     {"std.core.string.is_utf8", core_string_is_utf8},
    {"std.json.has_at", core_string_has_at},          {"std.json.ascii_end", json_ascii_end},
    {"std.regex.find_ranges", regex_find_ranges},     {0},
};
