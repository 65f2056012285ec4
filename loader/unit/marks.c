/* Encodes and decodes the marks of a unit. */
#include "base/compact.h"

#include "loader/unit/marks.h"

#include "loader/unit/code.h"

void marks_write(Text *out, uint32_t function, const UnitMark *marks, uint32_t count)
{
    code_write_u64(out, function);
    code_write_u64(out, count);
    UnitMark last = {0};
    for (uint32_t i = 0; i < count; i++) {
        UnitMark mark = marks[i];
        code_write_u64(out, (uint64_t)mark.depth * MARK_KIND_COUNT + mark.kind);
        if (mark.kind == MARK_STATEMENT) {
            code_write_u64(out, mark.instruction - last.instruction);
            code_write_i64(out, (int64_t)mark.line - last.line);
            last = mark;
        } else {
            code_write_u64(out, mark.reg);
            code_write_u64(out, mark.name.size);
            text_add(out, mark.name);
        }
    }
}

static Str marks_read_name(Reader *reader)
{
    uint32_t size = code_read_u32(reader);
    reader->failed |= size == 0 || size > (size_t)(reader->end - reader->at);
    if (reader->failed)
        return (Str){0};
    Str name = {(const char *)reader->at, size};
    reader->at += size;
    for (uint32_t i = 0; i < size; i++)
        reader->failed |= name.bytes[i] <= ' ' || name.bytes[i] > '~';
    return name;
}

static void marks_read_function(Arena *arena, Reader *reader, UnitMarks *marks)
{
    UnitMark last = {0};
    uint32_t deepest = 0;
    for (uint32_t count = code_read_u32(reader); count && !reader->failed; count--) {
        uint32_t head = code_read_u32(reader);
        UnitMark mark = {.kind = (MarkKind)(head % MARK_KIND_COUNT), .depth = head / MARK_KIND_COUNT};
        reader->failed |= mark.depth > deepest;
        if (mark.kind == MARK_STATEMENT) {
            mark.instruction = last.instruction + code_read_u32(reader);
            mark.line = last.line + (uint32_t)code_read_i64(reader);
            reader->failed |= mark.instruction < last.instruction || mark.line == 0;
            last = mark;
        } else {
            mark.reg = code_read_u32(reader);
            mark.name = marks_read_name(reader);
            reader->failed |= mark.reg >= LIMIT_REGISTERS;
            deepest = mark.depth + 1;
        }
        reader->failed |= !VECTOR_PUSH(arena, marks->all, mark);
    }
}

bool marks_read(Arena *arena, const Unit *unit, UnitMarks *marks)
{
    uint32_t count = unit->functions.count, next = 0;
    *marks = (UnitMarks){.starts = ARENA_ARRAY(arena, uint32_t, (size_t)count + 1)};
    if (!marks->starts)
        return false;
    Reader reader = code_reader(unit->marks);
    while (reader.at < reader.end && !reader.failed) {
        uint32_t function = code_read_u32(&reader);
        if (function < next || function >= count)
            return false;
        while (next <= function)
            marks->starts[next++] = marks->all.count;
        marks_read_function(arena, &reader, marks);
    }
    while (next <= count)
        marks->starts[next++] = marks->all.count;
    return !reader.failed;
}
