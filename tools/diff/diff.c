/* Compares two versions of a library. It links the old one, builds a probe of each module, and links the
 * probes with the new one. Whatever the linker refuses is breaking. */
#include "tools/diff/diff.h"

#include "loader/unit/file.h"
#include "loader/unit/verify.h"
#include "tools/diff/state.h"

DiffChange *diff_candidate(Diff *diff, Str module, Str name)
{
    DiffChange *change = ARENA_NEW(diff->arena, DiffChange);
    change->name =
        str_format(diff->arena, "%.*s%s%.*s", STR_ARG(module), name.size ? "." : "", STR_ARG(name));
    (void)VECTOR_PUSH(diff->arena, diff->candidates, change);
    return change;
}

static void diff_add_line(Diff *diff, DiffLines *lines, Str line)
{
    for (uint32_t i = 0; i < lines->count; i++)
        if (str_equal(lines->items[i], line))
            return;
    (void)VECTOR_PUSH(diff->arena, *lines, str_copy(diff->arena, line));
}

void diff_reason(Diff *diff, DiffChange *change, DiffVerdict verdict, Str lines)
{
    if (verdict > change->verdict)
        change->verdict = verdict;
    while (lines.size)
        diff_add_line(diff, &change->reasons, str_take(&lines, '\n'));
}

static void diff_module(Diff *diff, Str name)
{
    Module *module = link_module(diff->old.linker, name), *successor = link_module(diff->new.linker, name);
    DiffChange *change = diff_candidate(diff, name, STR(""));
    if (!table_get(&diff->old.units, name) && diff_is_stand_in(module))
        module = NULL;
    if (!module || !successor || (unit_is_standard(name) && !table_get(&diff->new.units, name))) {
        *(module ? &change->was : &change->now) = str_format(diff->arena, "module %.*s", STR_ARG(name));
        change->verdict = module ? DIFF_BREAKING : DIFF_COMPATIBLE;
        return;
    }
    diff_needs(diff, change, module, successor);
    diff_exports(diff, module, successor);
}

static void diff_modules(Diff *diff, const Side *side)
{
    for (uint32_t i = 0; i < side->version->units.count; i++) {
        const RootUnit *unit = &side->version->units.items[i];
        bool done = side != &diff->old && table_get(&diff->old.units, unit->module);
        if (!done && table_get(&side->units, unit->module) == unit && !unit_is_internal(unit->module))
            diff_module(diff, unit->module);
    }
}

/* Verdicts */

static bool diff_is_probe(const Diff *diff, const Module *module)
{
    return module && table_find(&diff->probes, module->unit.name);
}

/* The runtime checks a function only at its first call, which no probe makes. `checked` holds the files that
 * an earlier system has passed. */
static void diff_verify(Diff *diff, DiffChange *whole, Table *checked)
{
    uint32_t count;
    Module *const *modules = link_pending(diff->new.linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        const Module *module = modules[m];
        if (module->embedded || diff_is_stand_in(module) || table_find(checked, module->origin))
            continue;
        Text cause = {.allocator = diff->arena->allocator};
        if (verify_unit(&diff->arena->allocator, &module->unit, &cause))
            table_add(checked, diff->arena, str_copy(diff->arena, module->origin), NULL);
        else
            diff_reason(diff, whole, DIFF_BREAKING,
                        str_format(diff->arena, "%.*s: %s", STR_ARG(module->origin), text_str(&cause).bytes));
        text_free(&cause);
    }
}

static void diff_blame(Diff *diff, DiffChange *whole)
{
    LinkProblem problem;
    for (uint32_t i = 0; link_read_problem(diff->new.linker, i, &problem); i++) {
        if (diff_is_probe(diff, problem.module))
            diff_reason(diff, diff->candidates.items[problem.line - 1], DIFF_BREAKING,
                        diff_is_stand_in(problem.found) ? diff_not_found(diff, problem.found->unit.name)
                                                        : problem.reasons);
        else if (!diff_is_stand_in(problem.found))
            diff_reason(diff, whole, DIFF_BREAKING, problem.text);
    }

    /* The linker names a missing type once, not at each thing that needs it. */
    uint32_t count;
    Module *const *modules = link_pending(diff->new.linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        const Module *module = modules[m];
        for (uint32_t i = 0; diff_is_probe(diff, module) && i < module->unit.imports.count; i++) {
            DiffChange *change = diff->candidates.items[unit_import(&module->unit, i)->line - 1];
            if (!module->bindings[i].module && change->verdict != DIFF_BREAKING)
                diff_reason(diff, change, DIFF_BREAKING, STR("it names a type that has changed or gone"));
        }
    }
}

static bool diff_old_links(const Diff *diff)
{
    LinkProblem problem;
    for (uint32_t i = 0; link_read_problem(diff->old.linker, i, &problem); i++)
        if (!diff_is_stand_in(problem.found))
            return false;
    return true;
}

/* What the systems that have been compared have found. */
typedef struct {
    DiffChanges *changes;
    Table known;   /* the changes, by verdict, name and signatures */
    Table checked; /* see diff_verify */
    uint32_t systems;
} Findings;

static void diff_merge(Diff *diff, Findings *findings)
{
    for (uint32_t i = 0; i < diff->candidates.count; i++) {
        DiffChange *found = diff->candidates.items[i];
        if (found->verdict == DIFF_BREAKING)
            found->sources.count = 0;
        if (!found->reasons.count && !found->sources.count && str_equal(found->was, found->now))
            continue;
        Str key = str_format(diff->arena, "%d %.*s\n%.*s\n%.*s", (int)found->verdict, STR_ARG(found->name),
                             STR_ARG(found->was), STR_ARG(found->now));
        DiffChange *change = table_get(&findings->known, key);
        for (uint32_t k = 0; change && k < found->reasons.count; k++)
            diff_add_line(diff, &change->reasons, found->reasons.items[k]);
        if (!change) {
            table_set(&findings->known, diff->arena, key, change = found);
            (void)VECTOR_PUSH(diff->arena, *findings->changes, change);
        }
        diff_add_line(diff, &change->systems, diff->system);
    }
    findings->systems++;
}

static void diff_system(Diff *diff, Findings *findings)
{
    DiffChange *whole = diff_candidate(diff, STR("the library"), STR(""));
    diff_verify(diff, whole, &findings->checked);
    diff_needs_native(diff, whole);
    diff_modules(diff, &diff->old);
    diff_modules(diff, &diff->new);
    diff_serve(diff, &diff->new);
    link_bind(diff->new.linker);
    diff_blame(diff, whole);
    diff_merge(diff, findings);
}

static bool diff_has_variants(const DiffVersion *version)
{
    for (uint32_t i = 0; i < version->units.count; i++)
        if (version->units.items[i].platform.size)
            return true;
    return false;
}

/* Whether every system would link just the units that this one has. A dependency may have variants too. */
static bool diff_is_uniform(const Diff *diff, const Side *side)
{
    uint32_t count;
    Module *const *modules = link_pending(side->linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        const Module *module = modules[m];
        if (module->unit.platform.size ||
            !(module->embedded || diff_is_probe(diff, module) || table_get(&side->units, module->unit.name)))
            return false;
    }
    return !diff_has_variants(side->version);
}

bool diff_versions(Arena *arena, DiffVersion *old, DiffVersion *new, DiffChanges *changes, Text *error)
{
    Findings findings = {.changes = changes};
    Text refusal = {.allocator = arena->allocator};
    diff_name_units(arena, old, new);
    bool uniform = false;
    for (uint32_t i = 0; !uniform && i < VARIANT_SYSTEM_COUNT; i++) {
        Diff diff = {.arena = arena, .system = variant_system(i), .old.version = old, .new.version = new};
        diff_link(&diff);
        /* A system that the old version did not serve has no clients. */
        bool links = diff_old_links(&diff);
        if (links && (diff.old.units.count || (old->is_package && !old->units.count)))
            diff_system(&diff, &findings);
        uniform = links && diff_is_uniform(&diff, &diff.old) && diff_is_uniform(&diff, &diff.new);
        if (!links && !refusal.size)
            link_finish(diff.old.linker, &refusal);
        arena_free(&diff.old.program.arena);
        arena_free(&diff.new.program.arena);
    }
    for (uint32_t i = 0; i < changes->count; i++)
        if (changes->items[i]->systems.count == findings.systems)
            changes->items[i]->systems.count = 0;
    /* A variant that does not link is a fault; a portable module may just need what some systems lack. */
    bool compared = !refusal.size || (findings.systems && !diff_has_variants(old));
    if (!compared)
        text_format(error, "the old version does not link\n%s", text_str(&refusal).bytes);
    text_free(&refusal);
    return compared;
}
