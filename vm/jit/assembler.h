/* A buffer of machine code, with marks that instructions can refer to before their place is known. */
#ifndef VM_JIT_ASSEMBLER_H
#define VM_JIT_ASSEMBLER_H

#include "base/cpu.h"
#include "base/text.h"

/* They are laid out in this order, so that what usually runs is dense. */
typedef enum { SECTION_HOT, SECTION_STUBS, SECTION_COUNT } Section;

enum { ASSEMBLER_ALIGNMENT = 64 }; /* of each section */

typedef uint32_t Mark; /* 0 is none */

typedef struct {
    uint32_t section; /* SECTION_COUNT for code that exists already */
    uint32_t offset;  /* in its section, or else in the code space */
    bool bound;
} Position;

/* Four bytes that are to hold the distance to `mark`, in a way that `kind` tells the back end. */
typedef struct {
    Position at;
    Mark mark;
    uint32_t kind;
} Patch;

typedef struct {
    Arena *arena;
    Text sections[SECTION_COUNT];
    Mark jumps[SECTION_COUNT]; /* at the end of each, and not written yet: it may lead to the next byte */
    Section section;
    uint32_t starts[SECTION_COUNT + 1]; /* in the code space, once they are known; then the end */
    VECTOR(Position) marks;
    VECTOR(Patch) patches;
    bool windows_abi;
    CpuFeatures cpu;
} Assembler;

/* Running out of memory shows only in assembler_place. */
void assembler_begin(Assembler *a, Arena *arena, bool windows_abi);
void assembler_end(Assembler *a);

Mark assembler_mark(Assembler *a);
Mark assembler_existing(Assembler *a, uint32_t offset);
void assembler_bind(Assembler *a, Mark mark);
/* Binds it where `same` is bound. */
void assembler_alias(Assembler *a, Mark mark, Mark same);
/* Binds a new mark. */
Mark assembler_here(Assembler *a);
/* The next thing in this section must be assembler_bind. */
void assembler_jump(Assembler *a, Mark mark);

static inline Text *assembler_text(Assembler *a)
{
    return &a->sections[a->section];
}

void assembler_byte(Assembler *a, uint8_t byte);
/* Both back ends are little-endian. */
void assembler_word(Assembler *a, uint32_t word);
/* Adds a word that is to be patched. */
void assembler_refer(Assembler *a, uint32_t word, Mark mark, uint32_t kind);

/* Gives the code its place in the code space. False if memory has run out. */
bool assembler_place(Assembler *a, uint32_t start);
uint32_t assembler_offset(const Assembler *a, Mark mark);
/* Writes the placed code. False if something is out of an instruction's reach. */
bool assembler_write(const Assembler *a, uint8_t *space);

#endif
