/* What a unit says of C besides types: a C function's symbol, and the C types of a record's fields. No reader
 * has checked these texts, so any bytes must do no harm. */
#ifndef LOADER_UNIT_C_TEXT_H
#define LOADER_UNIT_C_TEXT_H

#include "loader/unit/unit.h"

/* The name that a FUNCTION_C has in its library. */
Str c_text_symbol(const UnitFunction *function);

/* A word for each field of a record, each followed by a comma: its numeric C type, such as `long`, or
 * nothing. The whole is empty if no field has one. */
Str c_text_fields(const Unit *unit, uint32_t declaration);
/* Takes the first of those words. */
Str c_text_next_field(Str *fields);
/* Adds a record's words to what becomes Unit.c_fields. */
void c_text_write_fields(Text *out, uint32_t declaration, Str fields);

#endif
