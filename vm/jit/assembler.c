/* A buffer of machine code. */
#include "base/compact.h"
#include "vm/jit/machine.h"

#ifdef MACHINE

void assembler_begin(Assembler *a, Arena *arena, bool windows_abi)
{
    *a = (Assembler){.arena = arena, .windows_abi = windows_abi};
    for (size_t i = 0; i < SECTION_COUNT; i++)
        a->sections[i].allocator = arena->allocator;
    assembler_mark(a);
}

void assembler_end(Assembler *a)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        text_free(&a->sections[i]);
}

static Mark assembler_add(Assembler *a, Position position)
{
    return VECTOR_PUSH(a->arena, a->marks, position) ? a->marks.count - 1 : 0;
}

Mark assembler_mark(Assembler *a)
{
    return assembler_add(a, (Position){0});
}

Mark assembler_existing(Assembler *a, uint32_t offset)
{
    return assembler_add(a, (Position){SECTION_COUNT, offset, true});
}

static Position assembler_position(Assembler *a)
{
    return (Position){a->section, (uint32_t)assembler_text(a)->size, true};
}

/* Writes the jump that is pending, if there is one. */
static void assembler_flush(Assembler *a)
{
    if (a->jumps[a->section])
        machine_jump(a, a->jumps[a->section]);
    a->jumps[a->section] = 0;
}

void assembler_bind(Assembler *a, Mark mark)
{
    if (a->jumps[a->section] == mark)
        a->jumps[a->section] = 0;
    assembler_flush(a);
    if (mark)
        a->marks.items[mark] = assembler_position(a);
}

void assembler_alias(Assembler *a, Mark mark, Mark same)
{
    if (mark)
        a->marks.items[mark] = a->marks.items[same];
}

Mark assembler_here(Assembler *a)
{
    Mark mark = assembler_mark(a);
    assembler_bind(a, mark);
    return mark;
}

void assembler_jump(Assembler *a, Mark mark)
{
    a->jumps[a->section] = mark;
}

void assembler_byte(Assembler *a, uint8_t byte)
{
    text_byte(assembler_text(a), byte);
}

void assembler_word(Assembler *a, uint32_t word)
{
    text_append(assembler_text(a), &word, sizeof word);
}

void assembler_refer(Assembler *a, uint32_t word, Mark mark, uint32_t kind)
{
    (void)VECTOR_PUSH(a->arena, a->patches, (Patch){assembler_position(a), mark, kind});
    assembler_word(a, word);
}

bool assembler_place(Assembler *a, uint32_t start)
{
    for (a->section = 0; a->section < SECTION_COUNT; a->section++) {
        assembler_flush(a);
        a->arena->failed |= assembler_text(a)->failed;
        a->starts[a->section] = start = (start + ASSEMBLER_ALIGNMENT - 1) & -(uint32_t)ASSEMBLER_ALIGNMENT;
        start += (uint32_t)assembler_text(a)->size;
    }
    a->starts[SECTION_COUNT] = start;
    return !a->arena->failed;
}

static uint32_t assembler_locate(const Assembler *a, Position position)
{
    return (position.section < SECTION_COUNT ? a->starts[position.section] : 0) + position.offset;
}

uint32_t assembler_offset(const Assembler *a, Mark mark)
{
    return assembler_locate(a, a->marks.items[mark]);
}

bool assembler_write(const Assembler *a, uint8_t *space)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        memcpy(space + a->starts[i], text_str(&a->sections[i]).bytes, a->sections[i].size);
    for (uint32_t i = 0; i < a->patches.count; i++) {
        const Patch *patch = &a->patches.items[i];
        uint32_t at = assembler_locate(a, patch->at), word;
        memcpy(&word, space + at, sizeof word);
        if (!machine_patch(&word, patch->kind, (int32_t)assembler_offset(a, patch->mark) - (int32_t)at))
            return false;
        memcpy(space + at, &word, sizeof word);
    }
    return true;
}

#endif
