/* Fuzzes the compiler. A source either gets a message, or a unit that is read, verified and linked. */
#include "compiler/build/compile.h"
#include "loader/link/link.h"
#include "loader/unit/file.h"
#include "loader/unit/verify.h"
#include "tests/fuzz/fuzz.h"

static bool find_standard(void *context, Str module, FoundUnit *found, Text *reason)
{
    (void)context;
    (void)reason;
    const EmbeddedUnit *unit = variant_embedded(stdlib_units, module, STR(""));
    if (unit)
        *found = (FoundUnit){{(const char *)unit->bytes, unit->size}, module, true, false, NULL};
    return unit != NULL;
}

static void check_unit(Str bytes, Text *error)
{
    Program program = {0};
    Unit unit;
    fuzz_require(unit_read(&program.arena, bytes, false, &unit, error), "a compiled unit can be read", error);
    fuzz_require(verify_unit(&program.arena.allocator, &unit, error), "compiled code verifies", error);
    Linker *linker = link_new(&program, &(LinkOptions){.libraries = {stdlib_units}});
    link_entry(linker, bytes, STR("input.bc"));
    fuzz_require(link_finish(linker, error) == LINK_DONE, "a compiled unit links", error);
    arena_free(&program.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CompileOptions options = {.find = find_standard, .name = STR("input"), .tests = true};
    SourceFile file = {STR("input.src"), {(const char *)data, size}};
    Text unit = {0}, messages = {0};
    if (compile_module(&options, &file, 1, &unit, &messages))
        check_unit(text_str(&unit), &messages);
    else
        fuzz_require(messages.size > 0, "a failure has a message", &messages);
    text_free(&unit);
    text_free(&messages);
    return 0;
}
