/* The primitives of std.term. */
#include "base/compact.h"

#include "platform/term/term.h"

#include "platform/term/footer.h"
#include "platform/term/terminal.h"

/* size_of(stream: int) -> (int, int)? */
static void term_size_of(Vm *vm, Slot *slots)
{
    (void)vm;
    int columns = 0, rows = 0;
    slots[0].i = terminal_size((uv_file)slots[0].i, &columns, &rows);
    slots[1].i = columns;
    slots[2].i = rows;
}

/* takes_sequences(stream: int) -> bool */
static void term_takes_sequences(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = terminal_takes_sequences((uv_file)slots[0].i);
    if (slots[0].i)
        footer_enable();
}

/* set_footer(above: string, lines: string) */
static void term_set_footer(Vm *vm, Slot *slots)
{
    Platform *platform = platform_of(vm);
    Str above = native_str(slots[0].string), lines = native_str(slots[1].string);
    native_charge_bytes(vm, above.size + lines.size);
    platform->term.has_footer = true;
    footer_set(platform, above, lines);
}

/* begin_question(secret: bool) -> int */
static void term_begin_question(Vm *vm, Slot *slots)
{
    TermUse *use = &platform_of(vm)->term;
    bool secret = slots[0].i;
    slots[0].i = secret ? terminal_hide_typing() : 0;
    if (slots[0].i)
        return;
    footer_enable();
    footer_hold();
    use->asking = true;
    use->hiding = secret;
}

static void term_stop_asking(TermUse *use, bool answered)
{
    if (use->hiding && !answered)
        terminal_restore();
    if (use->hiding)
        terminal_show_typing();
    if (use->asking)
        footer_release(answered && !use->hiding);
    use->asking = use->hiding = false;
}

/* end_question(answered: bool) */
static void term_end_question(Vm *vm, Slot *slots)
{
    term_stop_asking(&platform_of(vm)->term, slots[0].i);
}

void term_leave(Platform *platform, bool last)
{
    if (platform->term.has_footer)
        footer_set(platform, STR(""), STR(""));
    platform->term.has_footer = false;
    if (last)
        term_stop_asking(&platform->term, false);
}

const Native term_natives[] = {
    {"std.term.size_of", term_size_of},           {"std.term.takes_sequences", term_takes_sequences},
    {"std.term.set_footer", term_set_footer},     {"std.term.begin_question", term_begin_question},
    {"std.term.end_question", term_end_question}, {0},
};
