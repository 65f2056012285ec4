/* Asks the platform layer for the optional C libraries that a program uses. */
#include "host/state.h"

static bool host_load_library(LangVm *host, OptionalLibrary library, Text *cause)
{
    if (host->platform)
        return host->platform->load_library(host->platform, library, cause);
    text_add(cause, STR("it comes with the platform layer, which this host has not granted"));
    return false;
}

bool host_link_libraries(LangVm *host)
{
    OptionalUse uses[OPTIONAL_COUNT];
    optional_find_uses(host->linker, uses);
    Text cause = {.allocator = host->allocator};
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT && !cause.failed; library++) {
        const OptionalUse *use = &uses[library];
        text_clear(&cause);
        if (use->needed_by && !host_load_library(host, library, &cause))
            link_problem(host->linker, use->user, use->line,
                         "%s %s%s%.*s, which needs the library %s\nbut %s",
                         use->user ? "uses" : "the program uses", use->needed_by, use->name.size ? "." : "",
                         STR_ARG(use->name), optional_name(library), text_str(&cause).bytes);
    }
    bool done = !cause.failed;
    text_free(&cause);
    return done;
}

static void host_absence(Vm *vm, Slot *slots)
{
    LangVm *host = *native_context(vm, CONTEXT_HOST);
    Text cause = {.allocator = host->allocator};
    OptionalLibrary library = 0;
    while (library < OPTIONAL_COUNT &&
           !str_equal(native_str(slots[0].string), str_from(optional_name(library))))
        library++;
    if (library < OPTIONAL_COUNT)
        host_load_library(host, library, &cause);
    else
        text_add(&cause, STR("there is no such library"));
    if (cause.failed)
        native_out_of_memory(vm);
    else
        slots[0].string = native_copy_string(vm, text_str(&cause));
    text_free(&cause);
}

const Native host_optional_natives[] = {
    {"std.internal.optional.absence", host_absence},
    {0},
};
