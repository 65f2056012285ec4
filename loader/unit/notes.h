/* A unit's stamp is the hash of its source, then notes of all that the compiler learnt from other modules.
 * They tell the compiler whether the unit is out of date, and the linker what its imports cannot. */
#ifndef LOADER_UNIT_NOTES_H
#define LOADER_UNIT_NOTES_H

#include "loader/unit/code.h"

/* `name` was sought in `module`. */
typedef struct {
    Str module, name;
    uint64_t hash; /* 0 if it was not there; for a re-export, UnitAlias.hash */
} StampNote;

/* A unit imports each type through one module. Where the source also named it through another, that one has a
 * note of this prefix and the type's name. The prefix alone says that such notes are complete; a stamp that
 * lacks it leaves open which of the modules that gave a type the source named it through. */
#define NOTE_ALSO_NAMED "="

/* Whether both were compiled from the same text. */
bool notes_have_one_source(const Unit *a, const Unit *b);
/* Stands at the first note. */
Reader notes_open(const Unit *unit);
/* False at the end, or with `reader->failed` at a note that is cut short. */
bool notes_next(Reader *reader, StampNote *note);
void notes_write(Text *out, StampNote note);

#endif
