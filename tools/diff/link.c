/* Links both versions of a library, each from its own files. */
#include "tools/diff/link.h"

#include "loader/unit/file.h"
#include "tools/diff/probe.h"

#define STAND_IN STR("a dependency that was not found")

bool diff_is_stand_in(const Module *module)
{
    return module && str_equal(module->origin, STAND_IN);
}

/* A version may hold modules of the standard library, which then replace the runtime's. */
static const EmbeddedUnit *diff_library(Diff *diff, const Side *side)
{
    VECTOR(EmbeddedUnit) rows = {0};
    for (uint32_t i = 0; i < side->version->units.count; i++) {
        const RootUnit *unit = &side->version->units.items[i];
        if (unit_is_standard(unit->module) && table_get(&side->units, unit->module) == unit)
            (void)VECTOR_PUSH(diff->arena, rows,
                              (EmbeddedUnit){str_copy(diff->arena, unit->module).bytes, "",
                                             (const unsigned char *)unit->bytes.bytes, unit->bytes.size,
                                             NULL});
    }
    for (const EmbeddedUnit *row = stdlib_units; row->name; row++)
        if (!table_get(&side->units, str_from(row->name)))
            (void)VECTOR_PUSH(diff->arena, rows, *row);
    (void)VECTOR_PUSH(diff->arena, rows, (EmbeddedUnit){0});
    return rows.items;
}

static void diff_choose_variants(Diff *diff, Side *side)
{
    for (uint32_t i = 0; i < side->version->units.count; i++) {
        RootUnit *unit = &side->version->units.items[i];
        const RootUnit *best = table_get(&side->units, unit->module);
        int rank = variant_rank(diff->system, unit->platform);
        if (rank >= 0 && (!best || rank < variant_rank(diff->system, best->platform)))
            table_set(&side->units, diff->arena, unit->module, unit);
    }
}

static bool diff_find(Diff *diff, Side *side, Str name, RootUnit *unit)
{
    const RootUnit *own = table_get(&side->units, name);
    if (own) {
        *unit = *own;
        return true;
    }
    Text unused = {0};
    bool found = roots_find(&side->version->roots, name, diff->system, unit, &unused) == ROOT_FOUND;
    text_free(&unused);
    return found;
}

void diff_serve(Diff *diff, Side *side)
{
    LinkRequest request;
    while (link_next(side->linker, &request)) {
        RootUnit unit;
        if (diff_find(diff, side, request.name, &unit))
            link_supply(side->linker, unit.bytes, unit.origin);
        else if (table_get(&diff->old.units, request.name))
            link_missing(side->linker, STR(""));
        else
            link_supply(
                side->linker,
                probe_stand_in(diff->arena, request.name, diff->importers.items, diff->importers.count),
                STAND_IN);
    }
}

/* Links the modules of `library` that this side has. */
static void diff_require(Diff *diff, Side *side, const Side *library)
{
    for (uint32_t i = 0; i < library->version->units.count; i++) {
        Str name = library->version->units.items[i].module;
        RootUnit unit;
        if (table_get(&library->units, name) && diff_find(diff, side, name, &unit))
            link_require(side->linker, name);
    }
    diff_serve(diff, side);
}

static void diff_load(Diff *diff, Side *side)
{
    arena_free(&side->program.arena);
    side->program = (Program){.arena.allocator = diff->arena->allocator};
    LinkOptions options = {.system = diff->system, .libraries = {diff_library(diff, side), platform_units}};
    side->linker = link_new(&side->program, &options);
    diff_require(diff, side, &diff->old);
    diff_require(diff, side, side);
}

/* A type that has moved may have merged with one that its new home had already, so the old side needs those
 * homes too. Where both units lie in one folder, nothing says what was there before. */
static void diff_load_new_homes(Diff *diff)
{
    if (str_equal(diff->old.version->roots.list.items[0]->prefix,
                  diff->new.version->roots.list.items[0]->prefix))
        return;
    uint32_t count;
    Module *const *modules = link_pending(diff->new.linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        const Unit *unit = &modules[m]->unit;
        for (uint32_t i = 0; i < unit->aliases.count; i++) {
            Str home = unit->modules.items[unit->aliases.items[i].module].name;
            RootUnit unused;
            if (unit_is_standard(home) || diff_find(diff, &diff->old, home, &unused))
                link_require(diff->old.linker, home);
        }
    }
    diff_serve(diff, &diff->old);
}

/* The first round finds out what the stand-ins must declare, for the second. */
void diff_link(Diff *diff)
{
    Side *sides[] = {&diff->old, &diff->new};
    for (size_t s = 0; s < COUNT_OF(sides); s++)
        diff_choose_variants(diff, sides[s]);
    Side first[] = {diff->old, diff->new};
    for (size_t s = 0; s < COUNT_OF(first); s++) {
        diff_load(diff, &first[s]);
        uint32_t count;
        Module *const *modules = link_pending(first[s].linker, &count);
        for (uint32_t i = 0; i < count; i++)
            (void)VECTOR_PUSH(diff->arena, diff->importers, modules[i]);
    }
    for (size_t s = 0; s < COUNT_OF(sides); s++)
        diff_load(diff, sides[s]);
    diff_load_new_homes(diff);
    for (size_t s = 0; s < COUNT_OF(sides); s++) {
        link_bind(sides[s]->linker);
        arena_free(&first[s].program.arena);
    }
    diff->importers.count = 0;
}
