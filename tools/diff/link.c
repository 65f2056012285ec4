/* Links both versions of a library, each from its own files. */
#include "loader/unit/file.h"
#include "tools/diff/probe.h"
#include "tools/diff/state.h"

#define STAND_IN STR("a dependency that was not found")

bool diff_is_stand_in(const Module *module)
{
    return module && str_equal(module->origin, STAND_IN);
}

Str diff_not_found(Diff *diff, Str module)
{
    return str_format(diff->arena, "it needs %.*s, which was not found: name its folder with -L",
                      STR_ARG(module));
}

/* The file as it would lie if its path said what it holds. */
static RootUnit diff_by_content(Arena *arena, RootUnit file)
{
    Arena scratch = {.allocator = arena->allocator};
    Text unused = {.allocator = arena->allocator};
    Unit unit;
    if (unit_read(&scratch, file.bytes, true, &unit, &unused)) {
        file.module = unit.name;
        file.platform = unit.platform;
    }
    text_free(&unused);
    arena_free(&scratch);
    return file;
}

static bool diff_same_place(RootUnit a, RootUnit b)
{
    return str_equal(a.module, b.module) && str_equal(a.platform, b.platform);
}

/* A shipped program has a name and a version too, but only a package's tarball has sources. */
static bool diff_is_package(Arena *arena, const DiffVersion *version)
{
    Root *root = version->roots.list.items[0];
    if (!root->manifest.package.size || !root->manifest.main.size)
        return root->manifest.package.size;
    Text text = {.allocator = arena->allocator};
    root_unit_path(version->units.items[0].module, version->units.items[0].platform, &text);
    Str path = str_format(arena, "%.*s.src", (int)(text.size - STR(".bc").size), text.bytes), content;
    bool has_source = root->read(root, path, false, &content, &text) == ROOT_FOUND;
    text_free(&text);
    return has_source;
}

/* What is left out is still found in the root, as a dependency would be. */
static void diff_keep_exports(Arena *arena, DiffVersion *version)
{
    version->is_package = diff_is_package(arena, version);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < version->units.count; i++)
        if (!version->is_package ||
            scope_exports(version->packages.program.name, version->units.items[i].module))
            version->units.items[kept++] = version->units.items[i];
    version->units.count = kept;
}

bool diff_is_private(const Side *side, const Module *module)
{
    const Scope *own = &side->version->packages.program;
    return side->version->is_package && module->scope == own && !scope_exports(own->name, module->unit.name);
}

Module *diff_successor(Diff *diff, const Module *module)
{
    return link_module(diff->new.linker, probe_name(diff->arena, module));
}

/* Files under other names can be compared. But if the old version could be linked as it lies, so must the
 * new one be, and the linker goes by paths. */
void diff_name_units(Arena *arena, DiffVersion *old, DiffVersion *new)
{
    diff_keep_exports(arena, old);
    diff_keep_exports(arena, new);
    bool by_path = old->roots.kind != ROOTS_UNIT && new->roots.kind != ROOTS_UNIT;
    Table modules = {0};
    for (uint32_t i = 0; i < old->units.count; i++) {
        RootUnit held = diff_by_content(arena, old->units.items[i]);
        by_path &= diff_same_place(held, old->units.items[i]);
        old->units.items[i] = held;
        table_add(&modules, arena, held.module, NULL);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < new->units.count; i++) {
        RootUnit file = new->units.items[i], held = diff_by_content(arena, file);
        if (!by_path || diff_same_place(held, file) || table_find(&modules, file.module))
            new->units.items[kept++] = by_path ? file : held;
    }
    new->units.count = kept;
}

/* One that holds std.core is a whole standard library, and so takes nothing from the runtime's. */
static bool diff_is_whole_library(const Side *side)
{
    return table_get(&side->units, STR(CORE_MODULE)) != NULL;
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
    for (const EmbeddedUnit *row = stdlib_units; row->name && !diff_is_whole_library(side); row++)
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

static RootStatus diff_find(Diff *diff, Side *side, Scope *scope, Str name, RootUnit *unit, Text *error)
{
    if (scope->kind == SCOPE_PACKAGE)
        return packages_find(scope, name, diff->system, unit, error);
    const RootUnit *own = table_get(&side->units, name);
    if (!own)
        return roots_find(&side->version->roots, name, diff->system, unit, error);
    *unit = *own;
    return ROOT_FOUND;
}

static bool diff_has(Diff *diff, Side *side, Str name)
{
    RootUnit unit;
    Text unused = {.allocator = diff->arena->allocator};
    Scope *scope = scope_resolve(&side->version->packages.program, &name, diff->arena, NULL);
    bool has = scope && diff_find(diff, side, scope, name, &unit, &unused) != ROOT_ABSENT;
    text_free(&unused);
    return has;
}

void diff_serve(Diff *diff, Side *side)
{
    LinkRequest request;
    while (link_next(side->linker, &request)) {
        RootUnit unit;
        Text error = {.allocator = diff->arena->allocator};
        RootStatus status = diff_find(diff, side, request.scope, request.name, &unit, &error);
        bool own = request.scope->kind == SCOPE_PROGRAM;
        /* A package has no dependencies but those that it needs. */
        if (status == ROOT_ABSENT && own && side->version->is_package &&
            !table_get(&diff->old.units, request.name))
            text_add(&error,
                     STR("it is private, but the interface names its types, so it must keep its name"));
        if (status == ROOT_FOUND)
            link_supply(side->linker, unit.bytes, unit.origin);
        else if (status == ROOT_FAILED || (own && (error.size || table_get(&diff->old.units, request.name))))
            link_missing(side->linker, text_str(&error));
        else
            link_supply(
                side->linker,
                probe_stand_in(diff->arena, request.name, diff->importers.items, diff->importers.count),
                STAND_IN);
        text_free(&error);
    }
}

/* Links the modules of `library` that this side has. */
static void diff_require(Diff *diff, Side *side, const Side *library)
{
    for (uint32_t i = 0; i < library->version->units.count; i++) {
        Str name = library->version->units.items[i].module;
        if (table_get(&library->units, name) && diff_has(diff, side, name))
            link_require(side->linker, name);
    }
    diff_serve(diff, side);
}

static void diff_load(Diff *diff, Side *side)
{
    arena_free(&side->program.arena);
    side->program = (Program){.arena.allocator = diff->arena->allocator};
    LinkOptions options = {
        .system = diff->system,
        .libraries = {diff_library(diff, side), diff_is_whole_library(side) ? NULL : platform_units},
        .scope = &side->version->packages.program};
    side->linker = link_new(&side->program, &options);
    diff_require(diff, side, &diff->old);
    diff_require(diff, side, side);
}

/* Gives a side the modules to which the other's re-exports lead. A type that has moved may have merged with
 * one that its new home had already, or parted from one that its old home still has. */
static void diff_load_homes(Diff *diff, Side *side, const Side *other)
{
    uint32_t count;
    Module *const *modules = link_pending(other->linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        const Unit *unit = &modules[m]->unit;
        for (uint32_t i = 0; i < unit->aliases.count; i++) {
            uint32_t row = unit->aliases.items[i].module;
            const Module *found = modules[m]->modules[row];
            Str home = found ? probe_name(diff->arena, found) : unit->modules.items[row].name;
            bool in_runtime = unit_is_standard(home) && !diff_is_whole_library(side);
            if (!link_module(side->linker, home) && (in_runtime || diff_has(diff, side, home))) {
                link_require(side->linker, home);
                diff_serve(diff, side);
            }
        }
    }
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
    diff_load_homes(diff, &diff->new, &diff->old);
    /* Where both units lie in one folder, nothing says what was there before. */
    if (!str_equal(diff->old.version->roots.list.items[0]->prefix,
                   diff->new.version->roots.list.items[0]->prefix))
        diff_load_homes(diff, &diff->old, &diff->new);
    for (size_t s = 0; s < COUNT_OF(sides); s++) {
        link_bind(sides[s]->linker);
        arena_free(&first[s].program.arena);
    }
    diff->importers.count = 0;
}
