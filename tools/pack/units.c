/* Which units go into a packed program, and the proof that they link. */
#include <stdlib.h>

#include "loader/link/link.h"
#include "loader/roots/permit.h"
#include "loader/unit/c_text.h"
#include "loader/unit/file.h"
#include "loader/unit/verify.h"
#include "platform/ffi/functions.h"
#include "platform/system.h"
#include "tools/pack/steps.h"

typedef struct {
    Pack *pack;
    Table seen;
    RootPaths queue;
} PackSearch;

bool pack_is_external(const Pack *pack, Str module)
{
    for (uint32_t i = 0; i < pack->options.externals.count; i++)
        if (str_equal(module, str_from(pack->options.externals.items[i])))
            return true;
    return false;
}

static void pack_reach(PackSearch *search, Str module)
{
    Pack *pack = search->pack;
    bool added = false;
    if (!unit_is_standard(module))
        table_add(&search->seen, &pack->arena, module, &added);
    RootPaths *list = pack_is_external(pack, module) ? &pack->externals : &search->queue;
    if (added)
        (void)VECTOR_PUSH(&pack->arena, *list, module);
}

/* All of its code is checked now, since a user's runtime would find a fault only on reaching it. */
bool pack_read_unit(Pack *pack, const RootUnit *file, Unit *unit)
{
    Text cause = {.allocator = pack->arena.allocator};
    bool sound = unit_read(&pack->arena, file->bytes, false, unit, &cause) &&
                 verify_unit(&pack->arena.allocator, unit, &cause);
    if (!sound)
        pack_fail(pack, "%.*s: %s", STR_ARG(file->origin), text_str(&cause).bytes);
    text_free(&cause);
    return sound;
}

static bool pack_add_unit(PackSearch *search, const RootUnit *file)
{
    Pack *pack = search->pack;
    Unit unit;
    bool sound = pack_read_unit(pack, file, &unit);
    /* Without a `main`, it makes a library's tarball. */
    if (sound && pack->options.form != PACK_TARBALL && str_equal(file->module, pack_root(pack)->entry) &&
        !unit_has_main(&unit))
        return pack_fail(pack, "%.*s has no `main`, so it cannot be an executable", STR_ARG(file->origin));
    /* A module that only declares a type which the unit meets may belong to an external library. If it
     * does not, then a chain of imports reaches it too. */
    for (uint32_t i = 1; sound && i < unit.modules.count; i++)
        if (unit.modules.items[i].direct || pack->options.externals.count == 0)
            pack_reach(search, unit.modules.items[i].name);
    return sound && VECTOR_PUSH(&pack->arena, pack->units, *file);
}

/* Every tag also names a system, on which that variant is the best; so asking as each of them finds all the
 * variants that some system would load, and none that an earlier root hides. */
static bool pack_add_module(PackSearch *search, Str module)
{
    Pack *pack = search->pack;
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++) {
        Str tag = variant_tag(i);
        RootUnit unit;
        RootStatus status = pack_find(pack, module, tag, &unit, &pack->error);
        if (status == ROOT_FAILED ||
            (status == ROOT_FOUND && str_equal(unit.platform, tag) && !pack_add_unit(search, &unit)))
            return false;
    }
    return true;
}

static int pack_compare_units(const void *left, const void *right)
{
    const RootUnit *a = left, *b = right;
    int order = str_compare(a->module, b->module);
    return order ? order : str_compare(a->platform, b->platform);
}

bool pack_gather(Pack *pack)
{
    PackSearch search = {.pack = pack};
    Str entry = pack_root(pack)->entry;
    if (pack_is_external(pack, entry))
        return pack_fail(pack, "%.*s is the program itself, so it cannot be external", STR_ARG(entry));
    pack_reach(&search, entry);
    for (uint32_t i = 0; i < pack->options.modules.count; i++)
        pack_reach(&search, str_from(pack->options.modules.items[i]));
    for (uint32_t i = 0; i < search.queue.count; i++)
        if (!pack_add_module(&search, search.queue.items[i]))
            return false;
    for (uint32_t i = 0; i < pack->options.externals.count; i++)
        if (!table_find(&search.seen, str_from(pack->options.externals.items[i])))
            return pack_fail(pack, "--external %s: nothing that is packed imports that module",
                             pack->options.externals.items[i]);
    if (pack->units.count)
        qsort(pack->units.items, pack->units.count, sizeof(RootUnit), pack_compare_units);
    return true;
}

/* The outcome of linking as one system. */
typedef struct {
    bool linked;
    bool incomplete; /* a module has no variant for it */
    Str problems;
} PackTrial;

static void pack_supply(Pack *pack, Linker *linker, Str module, Str system, PackTrial *trial)
{
    Text detail = {.allocator = pack->arena.allocator};
    RootUnit unit;
    RootStatus status = pack_find(pack, module, system, &unit, &detail);
    if (status == ROOT_ABSENT) {
        trial->incomplete = true;
        pack_explain_absence(pack, module, system, &detail);
    }
    if (status == ROOT_FOUND)
        link_supply(linker, unit.bytes, unit.origin);
    else
        link_missing(linker, text_str(&detail));
    text_free(&detail);
}

static void pack_note_symbols(Pack *pack, const Program *program)
{
    for (uint32_t i = 0; i < program->modules.count; i++) {
        const Unit *unit = &program->modules.items[i]->unit;
        for (uint32_t j = 0; !program->modules.items[i]->embedded && j < unit->functions.count; j++) {
            const UnitFunction *function = &unit->functions.items[j];
            if (function->kind == FUNCTION_C)
                (void)VECTOR_PUSH(&pack->arena, pack->symbols,
                                  (PackSymbol){str_copy(&pack->arena, function->c_library),
                                               str_copy(&pack->arena, c_text_symbol(function)),
                                               function->optional});
        }
    }
}

static PackTrial pack_try(Pack *pack, Str system)
{
    PackTrial trial = {0};
    Program program = {.arena.allocator = pack->arena.allocator};
    Linker *linker =
        link_new(&program, &(LinkOptions){.system = system, .libraries = {stdlib_units, platform_units}});
    link_require(linker, pack_root(pack)->entry);
    for (uint32_t i = 0; i < pack->options.modules.count; i++)
        link_require(linker, str_from(pack->options.modules.items[i]));
    for (LinkRequest request; link_next(linker, &request);)
        pack_supply(pack, linker, request.name, system, &trial);
    permit_check(&program, linker);
    CFunctions functions = {.check_only = true};
    c_functions_link(&functions, &program, linker);
    if (link_bind(linker))
        pack_note_standard(pack, linker);

    Text problems = {.allocator = pack->arena.allocator};
    trial.linked = link_finish(linker, &problems) == LINK_DONE;
    trial.problems = str_copy(&pack->arena, text_str(&problems));
    if (trial.linked && str_equal(system, str_from(system_tag())))
        pack_note_symbols(pack, &program);
    text_free(&problems);
    c_functions_close(&functions);
    arena_free(&program.arena);
    return trial;
}

/* A variant promises that the program works on one at least of the systems that it suits. It may lack
 * another module's variant for the rest, but must not fail there in any other way. */
static bool pack_check_tag(Pack *pack, Str tag, const PackTrial *trials)
{
    uint32_t first = VARIANT_SYSTEM_COUNT, broken = first;
    bool linked = false;
    for (uint32_t i = VARIANT_SYSTEM_COUNT; i-- > 0;) {
        if (variant_rank(variant_system(i), tag) < 0)
            continue;
        first = i;
        linked |= trials[i].linked;
        if (!trials[i].linked && !trials[i].incomplete)
            broken = i;
    }
    if (linked && broken == VARIANT_SYSTEM_COUNT)
        return true;
    uint32_t shown = linked ? broken : first;
    return pack_fail(pack, "cannot link %s for %s\n%s", pack->options.program, variant_system(shown).bytes,
                     trials[shown].problems.bytes);
}

bool pack_link(Pack *pack)
{
    PackTrial trials[VARIANT_SYSTEM_COUNT];
    for (uint32_t i = 0; i < VARIANT_SYSTEM_COUNT; i++) {
        trials[i] = pack_try(pack, variant_system(i));
        if (trials[i].linked)
            (void)VECTOR_PUSH(&pack->arena, pack->systems, variant_system(i));
    }
    for (uint32_t i = 0; i < pack->units.count; i++)
        if (!pack_check_tag(pack, pack->units.items[i].platform, trials))
            return false;
    return pack_check_tag(pack, STR(""), trials);
}
