/* Writes the runtime's standard library into the working folder, a file for each variant of each module.
 * First it links all of it for each system, with the checks that the runtime skips. */
#include "loader/link/link.h"

static bool links(Str system)
{
    Program program = {0};
    LinkOptions options = {system, {stdlib_units, platform_units}, .check_library = true};
    Linker *linker = link_new(&program, &options);
    for (size_t i = 0; i < COUNT_OF(options.libraries); i++)
        for (const EmbeddedUnit *unit = options.libraries[i]; unit->name; unit++)
            if (variant_rank(system, str_from(unit->platform)) >= 0)
                link_require(linker, str_from(unit->name));
    Text problems = {0};
    bool linked = link_finish(linker, &problems) == LINK_DONE;
    if (!linked)
        fprintf(stderr, "std does not link on %.*s\n%s", STR_ARG(system), text_str(&problems).bytes);
    text_free(&problems);
    arena_free(&program.arena);
    return linked;
}

static bool dump(const EmbeddedUnit *unit)
{
    for (; unit->name; unit++) {
        char path[256];
        snprintf(path, sizeof path, "%s-%s", unit->name, unit->platform);
        FILE *file = fopen(path, "wb");
        if (!file || fwrite(unit->bytes, 1, unit->size, file) != unit->size || fclose(file) != 0) {
            perror(path);
            return false;
        }
    }
    return true;
}

int main(void)
{
    for (uint32_t i = 0; i < VARIANT_TAG_COUNT; i++)
        if (!links(variant_tag(i)))
            return 1;
    return dump(stdlib_units) && dump(platform_units) ? 0 : 1;
}
