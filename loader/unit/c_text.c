/* Reads and writes what a unit says of C besides types. */
#include "base/compact.h"

#include "loader/unit/c_text.h"

#include "loader/unit/code.h"

Str c_text_symbol(const UnitFunction *function)
{
    Str text = function->c_signature;
    const char *end = text.size ? memchr(text.bytes, '=', text.size) : NULL;
    return end ? str_slice(text, 0, (size_t)(end - text.bytes)) : function->name;
}

Str c_text_fields(const Unit *unit, uint32_t declaration)
{
    for (Reader reader = code_reader(unit->c_fields); reader.at < reader.end;) {
        uint32_t row = code_read_u32(&reader);
        size_t size = code_read_u32(&reader);
        if (reader.failed || size > (size_t)(reader.end - reader.at))
            break;
        if (row == declaration)
            return (Str){(const char *)reader.at, size};
        reader.at += size;
    }
    return STR("");
}

Str c_text_next_field(Str *fields)
{
    const char *comma = memchr(fields->bytes, ',', fields->size);
    if (!comma)
        return STR("");
    Str word = {fields->bytes, (size_t)(comma - fields->bytes)};
    *fields = str_slice(*fields, word.size + 1, fields->size);
    return word;
}

void c_text_write_fields(Text *out, uint32_t declaration, Str fields)
{
    code_write_u64(out, declaration);
    code_write_u64(out, fields.size);
    text_add(out, fields);
}
