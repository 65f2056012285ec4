/* Which units go into a packed program, and the proof that they link. */
#include <stdlib.h>

#include "loader/link/link.h"
#include "loader/roots/permit.h"
#include "loader/unit/c_text.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "loader/unit/verify.h"
#include "platform/ffi/functions.h"
#include "platform/system.h"
#include "tools/pack/steps.h"

typedef struct {
    Scope *scope;
    Str name;
} PackModule;

typedef struct {
    Pack *pack;
    VECTOR(PackModule) queue;
} PackSearch;

bool pack_is_external(const Pack *pack, Str module)
{
    for (uint32_t i = 0; i < pack->options.externals.count; i++)
        if (str_equal(module, str_from(pack->options.externals.items[i])))
            return true;
    return false;
}

static Str pack_key(Pack *pack, const Scope *scope, Str module)
{
    return str_format(&pack->arena, "%p %.*s", (const void *)scope, STR_ARG(module));
}

bool pack_reaches(Pack *pack, const Scope *scope, Str module)
{
    return table_find(&pack->reached, pack_key(pack, scope, module)) != NULL;
}

/* False if it had been reached already. */
static bool pack_mark_reached(Pack *pack, const Scope *scope, Str module)
{
    bool added;
    table_add(&pack->reached, &pack->arena, pack_key(pack, scope, module), &added);
    return added;
}

/* What cannot be found is left for the linker to report. A package is external as a whole, or not at all. */
static void pack_reach(PackSearch *search, Scope *from, Str module)
{
    Pack *pack = search->pack;
    Scope *scope = unit_is_standard(module) ? NULL : scope_resolve(from, &module, &pack->arena, NULL);
    if (!scope || !pack_mark_reached(pack, scope, module))
        return;
    bool own = scope->kind == SCOPE_PROGRAM, first = own || pack_mark_reached(pack, scope, STR(""));
    Str name = own ? module : scope->name;
    bool external = pack_is_external(pack, name);
    if (external && first)
        (void)VECTOR_PUSH(&pack->arena, pack->externals, name);
    if (own ? !external : scope->root != NULL)
        (void)VECTOR_PUSH(&pack->arena, search->queue, (PackModule){scope, module});
}

static void pack_note_use(Pack *pack, Str key, Str name)
{
    bool added;
    table_add(&pack->standard_keys, &pack->arena, key, &added);
    if (added)
        (void)VECTOR_PUSH(&pack->arena, pack->standard_uses, (PackUse){key, name});
}

static void pack_note_uses(Pack *pack, const Unit *unit)
{
    for (uint32_t i = 1; i < unit->modules.count; i++)
        if (unit_is_standard(unit->modules.items[i].name))
            pack_note_use(pack, unit->modules.items[i].name, unit->modules.items[i].name);
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = unit_import(unit, i);
        Str module = signature_import_module(unit, i);
        if (unit_is_standard(module))
            pack_note_use(pack, (Str){(const char *)&import->hash, sizeof import->hash},
                          str_format(&pack->arena, "`%.*s` of %.*s", STR_ARG(import->name), STR_ARG(module)));
    }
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

static bool pack_add_unit(PackSearch *search, Scope *scope, const RootUnit *file)
{
    Pack *pack = search->pack;
    Unit unit;
    bool sound = pack_read_unit(pack, file, &unit), own = scope->kind == SCOPE_PROGRAM;
    /* Without a `main`, it makes a library's tarball. */
    if (sound && own && pack->options.form != PACK_TARBALL &&
        str_equal(file->module, pack_root(pack)->entry) && !unit_has_main(&unit))
        return pack_fail(pack, "%.*s has no `main`, so it cannot be an executable", STR_ARG(file->origin));
    /* A module that only declares a type which the unit meets may belong to an external library. If it
     * does not, then a chain of imports reaches it too. */
    for (uint32_t i = 1; sound && i < unit.modules.count; i++)
        if (unit.modules.items[i].direct || pack->options.externals.count == 0)
            pack_reach(search, scope, unit.modules.items[i].name);
    if (sound && pack->options.upgrade)
        pack_note_uses(pack, &unit);
    return sound && (!own || VECTOR_PUSH(&pack->arena, pack->units, *file));
}

/* Every tag also names a system, on which that variant is the best; so asking as each of them finds all the
 * variants that some system would load, and none that an earlier root hides. */
static bool pack_add_module(PackSearch *search, PackModule module)
{
    Pack *pack = search->pack;
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++) {
        Str tag = variant_tag(i);
        RootUnit unit;
        RootStatus status =
            module.scope->kind == SCOPE_PROGRAM
                ? pack_find(pack, module.name, tag, &unit, &pack->error)
                : root_find_variant(module.scope->root, module.name, tag, &unit, &pack->error);
        if (status == ROOT_FAILED || (status == ROOT_FOUND && str_equal(unit.platform, tag) &&
                                      !pack_add_unit(search, module.scope, &unit)))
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

static bool pack_has_left_out(const Pack *pack, Str name)
{
    for (uint32_t i = 0; i < pack->externals.count; i++)
        if (str_equal(pack->externals.items[i], name))
            return true;
    return false;
}

bool pack_gather(Pack *pack)
{
    PackSearch search = {.pack = pack};
    Str entry = pack_root(pack)->entry;
    if (pack_is_external(pack, entry))
        return pack_fail(pack, "%.*s is the program itself, so it cannot be external", STR_ARG(entry));
    Scope *program = &pack->build.packages.program;
    pack_reach(&search, program, entry);
    for (uint32_t i = 0; i < pack->options.modules.count; i++)
        pack_reach(&search, program, str_from(pack->options.modules.items[i]));
    for (uint32_t i = 0; i < search.queue.count; i++)
        if (!pack_add_module(&search, search.queue.items[i]))
            return false;
    for (uint32_t i = 0; i < pack->options.externals.count; i++)
        if (!pack_has_left_out(pack, str_from(pack->options.externals.items[i])))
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

static void pack_supply(Pack *pack, Linker *linker, const LinkRequest *request, Str system, PackTrial *trial)
{
    Text detail = {.allocator = pack->arena.allocator};
    RootUnit unit;
    bool own = request->scope->kind == SCOPE_PROGRAM;
    RootStatus status = own ? pack_find(pack, request->name, system, &unit, &detail)
                            : packages_find(request->scope, request->name, system, &unit, &detail);
    trial->incomplete |= status == ROOT_ABSENT;
    if (status == ROOT_ABSENT && own)
        pack_explain_absence(pack, request->name, system, &detail);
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
    Linker *linker = link_new(&program, &(LinkOptions){.system = system,
                                                       .libraries = {stdlib_units, platform_units},
                                                       .scope = &pack->build.packages.program});
    link_require(linker, pack_root(pack)->entry);
    for (uint32_t i = 0; i < pack->options.modules.count; i++)
        link_require(linker, str_from(pack->options.modules.items[i]));
    for (LinkRequest request; link_next(linker, &request);)
        pack_supply(pack, linker, &request, system, &trial);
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
        pack->refusals[i] = trials[i].problems;
        if (trials[i].linked)
            (void)VECTOR_PUSH(&pack->arena, pack->systems, variant_system(i));
    }
    for (uint32_t i = 0; i < pack->units.count; i++)
        if (!pack_check_tag(pack, pack->units.items[i].platform, trials))
            return false;
    return pack_check_tag(pack, STR(""), trials);
}
