/* A unit's marks: where its statements start, and what its locals are called. Only the debugger and
 * `lang test --coverage` decode them, and they say nothing that the verifier or the linker relies on.
 * docs/format.md gives the bytes. */
#ifndef LOADER_UNIT_MARKS_H
#define LOADER_UNIT_MARKS_H

#include "loader/unit/unit.h"

typedef enum {
    MARK_STATEMENT,
    MARK_LOCAL,
    MARK_SHARED,    /* a local that is the `value` of a Cell */
    MARK_RECURSIVE, /* a local function, in an option in a Cell */
    MARK_KIND_COUNT
} MarkKind;

/* Locals form a stack. A statement sees, at each depth below its own, the last one that was put there. */
typedef struct {
    MarkKind kind;
    uint32_t depth;
    uint32_t instruction, line; /* of a statement: how many instructions come before it */
    uint32_t reg;               /* of a local */
    Str name;                   /* likewise */
} UnitMark;

typedef struct {
    VECTOR(UnitMark) all;
    uint32_t *starts; /* by function, and one more: where its marks are in `all` */
} UnitMarks;

/* Appends one function's marks to the section. Each function that has any comes once, in order. */
void marks_write(Text *out, uint32_t function, const UnitMark *marks, uint32_t count);
/* False if the section is malformed, or the arena has failed. A unit without one has no marks. */
bool marks_read(Arena *arena, const Unit *unit, UnitMarks *marks);

#endif
