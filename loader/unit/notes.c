/* The notes of a stamp, to and from bytes. No reader has checked them, so any bytes must do no harm. */
#include "base/compact.h"

#include "loader/unit/notes.h"

bool notes_have_one_source(const Unit *a, const Unit *b)
{
    Reader first = code_reader(a->stamp), second = code_reader(b->stamp);
    return code_read_fixed64(&first) == code_read_fixed64(&second) && !first.failed && !second.failed;
}

Reader notes_open(const Unit *unit)
{
    Reader reader = code_reader(unit->stamp);
    code_read_fixed64(&reader);
    return reader;
}

static Str notes_read_name(Reader *reader)
{
    size_t size = code_read_u32(reader);
    reader->failed |= size > (size_t)(reader->end - reader->at);
    if (reader->failed)
        return STR("");
    reader->at += size;
    return (Str){(const char *)reader->at - size, size};
}

bool notes_next(Reader *reader, StampNote *note)
{
    if (reader->failed || reader->at == reader->end)
        return false;
    note->module = notes_read_name(reader);
    note->name = notes_read_name(reader);
    note->hash = code_read_fixed64(reader);
    return !reader->failed;
}

void notes_write(Text *out, StampNote note)
{
    code_write_u64(out, note.module.size);
    text_add(out, note.module);
    code_write_u64(out, note.name.size);
    text_add(out, note.name);
    code_write_fixed64(out, note.hash);
}
