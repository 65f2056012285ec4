/* A module can offer all that it did and still be refused, for what it now asks of its surroundings. */
#include "loader/link/stated.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "tools/diff/probe.h"
#include "tools/diff/state.h"

typedef struct {
    Str key; /* the same in both versions, if they ask for the same */
    DiffVerdict verdict;
    Str reason;
} Need;

/* The needs of a module, with those of the modules that it imports. */
typedef struct {
    Diff *diff;
    Arena *arena;
    const Module *start;
    Table visited; /* by name */
    VECTOR(Need) list;
} Needs;

static void needs_add(Needs *needs, Str key, DiffVerdict verdict, Str reason)
{
    (void)VECTOR_PUSH(needs->arena, needs->list, (Need){key, verdict, reason});
}

/* A host knows a function by its name and types, not by the names of its parameters. */
static Str needs_host_function(Needs *needs, const Unit *unit, const UnitFunction *function)
{
    Text text = {.allocator = needs->arena->allocator};
    text_format(&text, "%.*s.%.*s(", STR_ARG(unit->name), STR_ARG(function->name));
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        text_add(&text, i ? STR(", ") : STR(""));
        signature_type(unit, function->parameters[i].type, NULL, SIGNATURE_SOURCE, &text);
    }
    text_add(&text, STR(") -> "));
    signature_type(unit, function->result, NULL, SIGNATURE_SOURCE, &text);
    Str signature = str_copy(needs->arena, text_str(&text));
    text_free(&text);
    return signature;
}

static void needs_of_functions(Needs *needs, const Unit *unit)
{
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        const UnitFunction *function = unit_function(unit, i);
        Str reason = {0};
        if (function->kind == FUNCTION_HOST)
            reason = str_format(needs->arena,
                                "it now declares the host function %.*s, which a host may not supply",
                                STR_ARG(needs_host_function(needs, unit, function)));
        else if (function->kind == FUNCTION_C && !function->optional)
            reason = str_format(needs->arena,
                                "it now needs the C function %.*s of \"%.*s\", which a system may lack: "
                                "declare it with `extern?`",
                                STR_ARG(function->name), STR_ARG(function->c_library));
        if (reason.size)
            needs_add(needs, reason, DIFF_BREAKING, reason);
    }
}

/* Only a program that withholds a right is refused for it. */
static void needs_of_rights(Needs *needs, const Unit *unit)
{
    StatedUse use;
    for (uint32_t cursor = 0; stated_next_use(unit, &cursor, &use);) {
        Text name = {.allocator = needs->arena->allocator};
        stated_write_name(&use, &name);
        for (unsigned i = 0; i < RIGHT_COUNT; i++)
            if (use.rights >> i & 1)
                needs_add(needs, str_format(needs->arena, "the right %s", rights_name(i)), DIFF_CONDITIONAL,
                          str_format(needs->arena,
                                     "its reach is wider: it now needs the right %s, as %.*s:%u %s %s",
                                     rights_name(i), STR_ARG(unit->source), (unsigned)use.line, use.verb,
                                     text_str(&name).bytes));
        text_free(&name);
    }
}

/* The linker judges what is asked of a module that is at hand. Of the others, only what was asked before is
 * known to be there. */
static void needs_of_imports(Needs *needs, const Module *module)
{
    const Unit *unit = &module->unit;
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = unit_import(unit, i);
        const UnitImport *named = import->owner == NO_INDEX ? import : unit_import(unit, import->owner);
        const Module *home = module->modules[named->module];
        if (diff_is_stand_in(home))
            needs_add(
                needs, (Str){(const char *)&import->hash, sizeof import->hash}, DIFF_CONDITIONAL,
                str_format(needs->arena,
                           "it uses more of %.*s, which was not found: name its folder with -L to check",
                           STR_ARG(home->unit.name)));
    }
}

/* Whether `name` is `feed.util` for the module `feed` or `feed.xml`. No other library should have it. */
static bool needs_is_own_name(Str module, Str name)
{
    Str top = str_before(module, '.');
    return str_starts_with(name, top) && (name.size == top.size || name.bytes[top.size] == '.');
}

static void needs_of_module(Needs *needs, const Module *module)
{
    Diff *diff = needs->diff;
    Str name = module->unit.name;
    if (module->embedded) {
        if (module != needs->start && variant_embedded(platform_units, name, diff->system))
            needs_add(needs, STR("the platform layer"), DIFF_CONDITIONAL,
                      str_format(needs->arena,
                                 "it now imports %.*s: a host that embeds it must grant the platform layer",
                                 STR_ARG(name)));
        return;
    }
    if (diff_is_stand_in(module)) {
        Str reason = diff_not_found(diff, name);
        needs_add(needs, reason, DIFF_BREAKING, reason);
    }
    bool apart = diff->new.version->is_package || module->scope->kind == SCOPE_PACKAGE;
    if (!apart && (!table_get(&diff->new.units, name) || !needs_is_own_name(needs->start->unit.name, name)))
        needs_add(needs, name, DIFF_CONDITIONAL,
                  str_format(needs->arena,
                             "it now imports %.*s: a program needs that module too, and its own of that name "
                             "would hide it, or make an import cycle",
                             STR_ARG(name)));
    if (unit_is_unsafe(&module->unit))
        needs_add(needs, STR("unsafe code"), DIFF_BREAKING,
                  module == needs->start
                      ? STR("it is now unsafe, so langrun --safe refuses it")
                      : str_format(needs->arena,
                                   "it now needs %.*s, which is unsafe, so langrun --safe refuses it",
                                   STR_ARG(name)));
    needs_of_functions(needs, &module->unit);
    needs_of_rights(needs, &module->unit);
    needs_of_imports(needs, module);
}

/* Visits what Needs.start imports, at any depth, but for the modules that count as visited already. */
static void needs_gather(Needs *needs)
{
    VECTOR(const Module *) queue = {0};
    (void)VECTOR_PUSH(needs->arena, queue, needs->start);
    for (uint32_t next = 0; next < queue.count; next++) {
        const Module *module = queue.items[next];
        needs_of_module(needs, module);
        for (uint32_t i = 1; !module->embedded && i < module->unit.modules.count; i++) {
            bool added = false;
            if (module->modules[i])
                table_add(&needs->visited, needs->arena, probe_name(needs->arena, module->modules[i]),
                          &added);
            if (added)
                (void)VECTOR_PUSH(needs->arena, queue, module->modules[i]);
        }
    }
}

/* Drops the needs that `before` has too. */
static void needs_subtract(Needs *needs, Needs before)
{
    needs_gather(&before);
    Table known = {0};
    for (uint32_t i = 0; i < before.list.count; i++)
        table_add(&known, needs->arena, before.list.items[i].key, NULL);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < needs->list.count; i++)
        if (!table_find(&known, needs->list.items[i].key))
            needs->list.items[kept++] = needs->list.items[i];
    needs->list.count = kept;
}

/* The library's modules that both versions import answer for themselves. Leaving them out also keeps the work
 * in proportion to the library. */
static Needs needs_apart(Diff *diff, Arena *arena, const Module *start, const Module *other)
{
    Needs needs = {.diff = diff, .arena = arena, .start = start};
    Table imported = {0};
    for (uint32_t i = 1; i < other->unit.modules.count; i++)
        table_add(&imported, arena, other->unit.modules.items[i].name, NULL);
    for (uint32_t i = 1; i < start->unit.modules.count; i++) {
        Str name = start->unit.modules.items[i].name;
        if (table_find(&imported, name) && table_get(&diff->old.units, name))
            table_add(&needs.visited, arena, name, NULL);
    }
    return needs;
}

static bool needs_has_plain_variant(const DiffVersion *version, Str module)
{
    for (uint32_t i = 0; i < version->units.count; i++)
        if (!version->units.items[i].platform.size && str_equal(version->units.items[i].module, module))
            return true;
    return false;
}

void diff_needs(Diff *diff, DiffChange *change, Module *module, Module *successor)
{
    Arena scratch = {.allocator = diff->arena->allocator};
    Needs needs = needs_apart(diff, &scratch, successor, module);
    needs_gather(&needs);
    needs_subtract(&needs, needs_apart(diff, &scratch, module, successor));
    /* What is left may have been needed all along, through one of the modules that were left out. */
    if (needs.list.count)
        needs_subtract(&needs, (Needs){.diff = diff, .arena = &scratch, .start = module});
    for (uint32_t i = 0; i < needs.list.count; i++)
        diff_reason(diff, change, needs.list.items[i].verdict, needs.list.items[i].reason);
    arena_free(&scratch);

    if (successor->unit.platform.size && !successor->embedded &&
        needs_has_plain_variant(diff->old.version, module->unit.name) &&
        !needs_has_plain_variant(diff->new.version, module->unit.name))
        diff_reason(diff, change, DIFF_CONDITIONAL,
                    STR("it now has only platform variants, so a host must name its system"));
}

static RootPaths needs_native_files(Diff *diff, const Side *side)
{
    RootPaths paths = {0};
    Text ignored = {.allocator = diff->arena->allocator};
    (void)root_list(side->version->roots.list.items[0], STR(ROOT_NATIVE), diff->arena, &paths, &ignored);
    text_free(&ignored);
    return paths;
}

static bool needs_native_file(const Diff *diff, Str path)
{
    Str file = str_slice(path, file_name_start(path), path.size);
    Str bare = str_starts_with(file, STR("lib")) ? str_slice(file, 3, file.size) : file;
    uint32_t count;
    Module *const *modules = link_pending(diff->new.linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        for (uint32_t i = 0; !modules[m]->embedded && i < modules[m]->unit.functions.count; i++) {
            const UnitFunction *function = unit_function(&modules[m]->unit, i);
            if (function->kind == FUNCTION_C && !function->optional &&
                (str_starts_with(file, function->c_library) || str_starts_with(bare, function->c_library)))
                return true;
        }
    }
    return false;
}

void diff_needs_native(Diff *diff, DiffChange *change)
{
    if (diff->old.version->roots.kind == ROOTS_UNIT || diff->new.version->roots.kind == ROOTS_UNIT)
        return;
    RootPaths before = needs_native_files(diff, &diff->old), after = needs_native_files(diff, &diff->new);
    Table kept = {0};
    for (uint32_t i = 0; i < after.count; i++)
        table_add(&kept, diff->arena, after.items[i], NULL);
    for (uint32_t i = 0; i < before.count; i++)
        if (!table_find(&kept, before.items[i]) && needs_native_file(diff, before.items[i]))
            diff_reason(diff, change, DIFF_BREAKING,
                        str_format(diff->arena, "the C library %.*s is gone, but is still needed",
                                   STR_ARG(before.items[i])));
}
