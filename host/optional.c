/* Asks the platform layer for the optional C libraries that a program uses. */
#include "base/compact.h"
#include "host/state.h"

#define HOST_NO_LIBRARIES "it comes with the platform layer, which this host has not granted"

static bool host_load_library(LangVm *host, OptionalLibrary library, Text *cause)
{
    if (host->platform)
        return host->platform->load_library(host->platform, library, cause);
    text_add(cause, STR(HOST_NO_LIBRARIES));
    return false;
}

bool host_link_libraries(LangVm *host)
{
    OptionalUse uses[OPTIONAL_COUNT];
    optional_find_uses(host->linker, uses);
    Text cause = {.allocator = host->program.arena.allocator};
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
    slots[0].string = native_copy_string(vm, STR(HOST_NO_LIBRARIES));
}

NativeFunction *host_find_library_native(LangVm *host, Str name)
{
    if (host->platform)
        return host->platform->find_library_native(name);
    return str_equal(name, STR(OPTIONAL_ABSENCE)) ? host_absence : NULL;
}
