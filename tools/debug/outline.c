/* A program's marks as rows of text. Each ends with a NUL; a space follows its kind, and tabs part its
 * fields:
 *
 *     module NUMBER SOURCE PATH
 *     global NAME
 *     function NAME
 *     statement DEPTH LINE
 *     local DEPTH REGISTER WRAPPERS NAME
 *
 * The last two kinds are one for each site. */
#include "tools/debug/debug.h"
#include "tools/run/launch.h"

static void outline_function(const ProbedModule *probed, uint32_t function, Text *out)
{
    const Unit *unit = &probed->module->unit;
    const uint32_t *starts = probed->marks.starts;
    if (starts[function] < starts[function + 1])
        text_format(out, "function %.*s.%.*s%c", STR_ARG(unit->name),
                    STR_ARG(unit->functions.items[function].name), 0);
    for (uint32_t i = starts[function]; i < starts[function + 1]; i++) {
        UnitMark mark = probed->marks.all.items[i];
        if (mark.kind == MARK_STATEMENT)
            text_format(out, "statement %u\t%u%c", (unsigned)mark.depth, (unsigned)mark.line, 0);
        else
            text_format(out, "local %u\t%u\t%d\t%.*s%c", (unsigned)mark.depth, (unsigned)mark.reg,
                        (int)mark.kind - MARK_LOCAL, STR_ARG(mark.name), 0);
    }
}

void debug_write_outline(const HostProbe *probe, Text *out)
{
    for (uint32_t i = 0; i < probe->module_count; i++) {
        const ProbedModule *probed = &probe->modules[i];
        const Unit *unit = &probed->module->unit;
        if (!probed->marks.all.count)
            continue;
        text_format(out, "module %u\t%.*s\t", (unsigned)i, STR_ARG(unit->source));
        launch_find_source(probed->module, out);
        text_byte(out, 0);
        for (uint32_t j = 0; j < unit->globals.count; j++)
            text_format(out, "global %.*s%c", STR_ARG(unit->globals.items[j].name), 0);
        for (uint32_t j = 0; j < unit->functions.count; j++)
            outline_function(probed, j, out);
    }
}
