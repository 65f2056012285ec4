/* Compares two versions of a library. It links the old one, builds a probe of each module, and links the
 * probes with the new one: what the linker refuses is breaking, and any other difference is compatible. */
#include "tools/diff/diff.h"

#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "platform/system.h"
#include "tools/diff/link.h"
#include "tools/diff/probe.h"

/* Candidates: one for each module and export, of which most turn out unchanged */

static DiffChange *diff_candidate(Diff *diff, Str module, Str name)
{
    DiffChange *change = ARENA_NEW(diff->arena, DiffChange);
    change->name =
        str_format(diff->arena, "%.*s%s%.*s", STR_ARG(module), name.size ? "." : "", STR_ARG(name));
    (void)VECTOR_PUSH(diff->arena, diff->candidates, change);
    return change;
}

static void diff_reason(Diff *diff, DiffChange *change, bool breaking, Str lines)
{
    change->breaking |= breaking;
    while (lines.size) {
        const char *end = memchr(lines.bytes, '\n', lines.size);
        Str line = str_slice(lines, 0, end ? (size_t)(end - lines.bytes) : lines.size);
        lines = str_slice(lines, line.size + (end != NULL), lines.size);
        bool known = false;
        for (uint32_t i = 0; !known && i < change->reasons.count; i++)
            known = str_equal(change->reasons.items[i], line);
        if (!known)
            (void)VECTOR_PUSH(diff->arena, change->reasons, str_copy(diff->arena, line));
    }
}

/* An export, after re-exports are followed as far as they can be. `home` is NULL if there is none. */
typedef struct {
    Module *home;
    Symbol symbol;
} Export;

static Export diff_export(Module *module, Str name)
{
    Export export = {0};
    export.home = link_find(module, name, &export.symbol);
    if (!export.home && unit_find(&module->unit, name, &export.symbol))
        export.home = module;
    /* A method goes wherever its type has moved. */
    const char *dot = export.home ? NULL : memchr(name.bytes, '.', name.size);
    Module *owner =
        dot ? link_find(module, str_slice(name, 0, (size_t)(dot - name.bytes)), &export.symbol) : NULL;
    if (owner)
        export.home = link_find(owner, name, &export.symbol);
    return export.home && signature_info(&export.home->unit, export.symbol).exported ? export : (Export){0};
}

static Str diff_signature(Diff *diff, const Module *module, Export export)
{
    if (!export.home)
        return STR("");
    Text text = {.allocator = diff->arena->allocator};
    text_format(&text, "%s ", signature_keyword(&export.home->unit, export.symbol));
    signature_symbol(&export.home->unit, export.symbol, SIGNATURE_SOURCE, &text);
    if (export.home != module)
        text_format(&text, ", from %.*s", STR_ARG(export.home->unit.name));
    Str signature = str_copy(diff->arena, text_str(&text));
    text_free(&text);
    return signature;
}

static const UnitDeclaration *diff_declaration(Export export)
{
    return export.home && export.symbol.kind == SYMBOL_DECLARATION
               ? &export.home->unit.declarations.items[export.symbol.index]
               : NULL;
}

static FunctionKind diff_function_kind(Export export)
{
    bool function = export.home && export.symbol.kind == SYMBOL_FUNCTION;
    return function ? (FunctionKind)unit_function(&export.home->unit, export.symbol.index)->kind
                    : FUNCTION_KIND_COUNT;
}

static void diff_spell_fields(const Module *home, const UnitCase *item, Text *out)
{
    for (uint32_t i = 0; i < item->field_count; i++) {
        text_format(out, "%u %.*s ", (unsigned)(item->fields[i].flags & MEMBER_PRIVATE),
                    STR_ARG(item->fields[i].name));
        signature_type(&home->unit, item->fields[i].type, NULL, SIGNATURE_SOURCE, out);
    }
}

/* Whether any case that both have differs in its fields, private ones included. */
static bool diff_fields_differ(Diff *diff, Export was, Export now)
{
    const UnitDeclaration *before = diff_declaration(was), *after = diff_declaration(now);
    Table cases = {0};
    for (uint32_t i = 0; i < after->case_count; i++)
        table_set(&cases, diff->arena, after->cases[i].name, &after->cases[i]);
    Text old_fields = {.allocator = diff->arena->allocator}, new_fields = old_fields;
    bool differ = false;
    for (uint32_t i = 0; !differ && i < before->case_count; i++) {
        const UnitCase *item = table_get(&cases, before->cases[i].name);
        old_fields.size = new_fields.size = 0;
        diff_spell_fields(was.home, &before->cases[i], &old_fields);
        if (item)
            diff_spell_fields(now.home, item, &new_fields);
        differ = item && !str_equal(text_str(&old_fields), text_str(&new_fields));
    }
    text_free(&old_fields);
    text_free(&new_fields);
    return differ;
}

static bool diff_same_export(Export a, Export b)
{
    return a.home == b.home && a.symbol.kind == b.symbol.kind && a.symbol.index == b.symbol.index;
}

/* Has the probe call each default that an interface has gained, on a record that also lists another
 * interface which had one of that name already. */
static void diff_probe_new_defaults(Diff *diff, Probe *probe, Export was, Export now)
{
    const UnitDeclaration *interface = diff_declaration(now);
    uint32_t count;
    Module *const *modules = link_pending(diff->old.linker, &count);
    for (uint32_t i = 0; i < interface->method_count; i++) {
        const UnitFunction *gained = unit_function(&now.home->unit, interface->methods[i]);
        Str name = str_slice(gained->name, interface->name.size + 1, gained->name.size);
        if (gained->kind != FUNCTION_PLAIN ||
            bind_find_method(diff->old.linker, was.home, was.symbol.index, name) != NO_INDEX)
            continue;
        for (uint32_t m = 0; m < count; m++) {
            const Unit *unit = &modules[m]->unit;
            for (uint32_t k = 0; k < unit->declarations.count && !unit_is_internal(unit->name); k++) {
                uint32_t method = unit->declarations.items[k].kind == DECLARATION_INTERFACE
                                      ? bind_find_method(diff->old.linker, modules[m], k, name)
                                      : NO_INDEX;
                const UnitFunction *rival = method == NO_INDEX ? NULL : unit_function(unit, method);
                Module *successor = rival ? link_module(diff->new.linker, unit->name) : NULL;
                if (successor && rival->exported && rival->kind == FUNCTION_PLAIN &&
                    diff_function_kind(diff_export(successor, rival->name)) == FUNCTION_PLAIN)
                    probe_two_interfaces(probe, modules[m], method, was.home, was.symbol.index);
            }
        }
    }
}

/* Types of one name in several modules must stay as distinct, or as much the same, as they were. */
static void diff_probe_namesakes(Diff *diff, Probe *probe, DiffChange *change, Export was, Export now)
{
    Str name = diff_declaration(was)->name;
    uint32_t count;
    Module *const *modules = link_pending(diff->old.linker, &count);
    for (uint32_t m = 0; m < count; m++) {
        Module *successor = link_module(diff->new.linker, modules[m]->unit.name);
        Export other_was = diff_export(modules[m], name);
        Export other_now = successor ? diff_export(successor, name) : (Export){0};
        if (!diff_declaration(other_was) || !diff_declaration(other_now) ||
            diff_same_export(was, other_was) == diff_same_export(now, other_now))
            continue;
        if (diff_same_export(now, other_now))
            probe_name_type(probe, other_was.home, other_was.symbol.index);
        else
            diff_reason(diff, change, true,
                        str_format(diff->arena, "it is no longer the same type as %.*s.%.*s",
                                   STR_ARG(modules[m]->unit.name), STR_ARG(name)));
    }
}

static void diff_compare_types(Diff *diff, Probe *probe, DiffChange *change, Export was, Export now)
{
    if (was.home != probe->module || !str_equal(was.home->unit.name, now.home->unit.name))
        diff_probe_namesakes(diff, probe, change, was, now);
    if (diff_declaration(was)->kind == DECLARATION_INTERFACE &&
        diff_declaration(now)->kind == DECLARATION_INTERFACE)
        diff_probe_new_defaults(diff, probe, was, now);
    if (diff_fields_differ(diff, was, now))
        diff_reason(diff, change, false, STR("a change of fields can alter ==, hashing, str and JSON"));
}

/* A method that has become required breaks those who implement its interface, so it is probed with that. */
static void diff_probe_required(Probe *probe, Export method)
{
    const Unit *unit = &method.home->unit;
    Export interface = diff_export(
        probe->module, unit->declarations.items[unit_function(unit, method.symbol.index)->owner].name);
    if (diff_declaration(interface))
        probe_use(probe, interface.home, interface.symbol);
}

static void diff_compare(Diff *diff, Probe *probe, Module *successor, Str name)
{
    Export was = diff_export(probe->module, name), now = diff_export(successor, name);
    DiffChange *change = diff_candidate(diff, successor->unit.name, name);
    change->was = diff_signature(diff, probe->module, was);
    change->now = diff_signature(diff, successor, now);
    /* A method that has gone may have left an interface's default in its place. */
    bool method = was.home && was.symbol.kind == SYMBOL_FUNCTION &&
                  unit_function(&was.home->unit, was.symbol.index)->owner != NO_INDEX;
    change->breaking = was.home && !now.home && !method;
    probe->line = diff->candidates.count;
    if (diff_function_kind(now) == FUNCTION_ABSTRACT && diff_function_kind(was) != FUNCTION_ABSTRACT)
        diff_probe_required(probe, now);
    if (!was.home || change->breaking || was.symbol.kind == SYMBOL_ALIAS || diff_is_stand_in(was.home))
        return;
    probe_use(probe, was.home, was.symbol);
    if (diff_declaration(was) && diff_declaration(now))
        diff_compare_types(diff, probe, change, was, now);
}

/* Calls diff_compare for each name that `module` exports and that has not been seen, methods included. */
static void diff_compare_exports(Diff *diff, Probe *probe, Module *successor, Module *module, Table *seen)
{
    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(&module->unit, &cursor, &symbol);) {
        Export export = diff_export(module, signature_info(&module->unit, symbol).name);
        const UnitDeclaration *declaration = diff_declaration(export);
        for (uint32_t i = 0; export.home && i <= (declaration ? declaration->method_count : 0); i++) {
            SymbolInfo info =
                signature_info(&export.home->unit,
                               i ? (Symbol){SYMBOL_FUNCTION, declaration->methods[i - 1]} : export.symbol);
            bool added = false;
            if (info.exported)
                table_add(seen, diff->arena, info.name, &added);
            if (added)
                diff_compare(diff, probe, successor, info.name);
        }
    }
}

static void diff_note_needs(Diff *diff, DiffChange *change, const Unit *was, const Unit *now)
{
    Table needed = {0};
    for (uint32_t i = 0; i < was->modules.count; i++)
        table_add(&needed, diff->arena, was->modules.items[i].name, NULL);
    for (uint32_t i = 0; i < now->modules.count; i++) {
        Str name = now->modules.items[i].name;
        if (!unit_is_standard(name) && !table_find(&needed, name))
            diff_reason(diff, change, false,
                        str_format(diff->arena,
                                   "it now imports %.*s: a program needs that module too, and its own of "
                                   "that name would hide it, or make an import cycle",
                                   STR_ARG(name)));
    }
    if (unit_is_unsafe(now) && !unit_is_unsafe(was))
        diff_reason(diff, change, false, STR("it is now unsafe, so langrun --safe refuses it"));
}

static void diff_module(Diff *diff, Str name)
{
    Module *module = link_module(diff->old.linker, name), *successor = link_module(diff->new.linker, name);
    DiffChange *change = diff_candidate(diff, name, STR(""));
    if (!module || !successor || (unit_is_standard(name) && !table_get(&diff->new.units, name))) {
        *(module ? &change->was : &change->now) = str_format(diff->arena, "module %.*s", STR_ARG(name));
        change->breaking = module != NULL;
        return;
    }
    diff_note_needs(diff, change, &module->unit, &successor->unit);
    Probe probe = {.program = &diff->old.program};
    probe_begin(&probe, module, str_format(diff->arena, "client %u", (unsigned)diff->candidates.count));
    Table seen = {0};
    diff_compare_exports(diff, &probe, successor, module, &seen);
    diff_compare_exports(diff, &probe, successor, successor, &seen);
    table_set(&diff->probes, diff->arena, probe.unit.name, change);
    link_entry(diff->new.linker, probe_finish(&probe), probe.unit.source);
}

static void diff_modules(Diff *diff, const Side *side)
{
    for (uint32_t i = 0; i < side->version->units.count; i++) {
        const RootUnit *unit = &side->version->units.items[i];
        bool done = side == &diff->new &&table_get(&diff->old.units, unit->module);
        if (!done && table_get(&side->units, unit->module) == unit && !unit_is_internal(unit->module))
            diff_module(diff, unit->module);
    }
}

/* Verdicts */

static bool diff_is_probe(const Diff *diff, const Module *module)
{
    return module && table_get(&diff->probes, module->unit.name);
}

static void diff_blame(Diff *diff)
{
    const Attempt *attempt = &diff->new.linker->attempt;
    DiffChange *whole = diff_candidate(diff, STR("the library"), STR(""));
    for (uint32_t i = 0; i < attempt->problems.count; i++) {
        const Problem *problem = &attempt->problems.items[i];
        if (diff_is_probe(diff, problem->module))
            diff_reason(diff, diff->candidates.items[problem->line - 1], true,
                        diff_is_stand_in(problem->found)
                            ? str_format(diff->arena,
                                         "it needs %.*s, which was not found: name its folder with -L",
                                         STR_ARG(problem->found->unit.name))
                            : problem->reasons);
        else if (!diff_is_stand_in(problem->found))
            diff_reason(diff, whole, true, problem->text);
    }
    if (attempt->steps > LIMIT_STEPS)
        diff_reason(diff, whole, true, STR("it takes more steps to link than the limit"));

    /* The linker names a missing type once, not at each thing that needs it. */
    for (uint32_t m = 0; m < attempt->order.count; m++) {
        const Module *module = attempt->order.items[m];
        for (uint32_t i = 0; diff_is_probe(diff, module) && i < module->unit.imports.count; i++) {
            DiffChange *change = diff->candidates.items[unit_import(&module->unit, i)->line - 1];
            if (!module->bindings[i].module && !change->breaking)
                diff_reason(diff, change, true, STR("it names a type that has changed or gone"));
        }
    }
}

static bool diff_check_old(Diff *diff, Text *error)
{
    const Attempt *attempt = &diff->old.linker->attempt;
    for (uint32_t i = 0; i < attempt->problems.count; i++) {
        if (!diff_is_stand_in(attempt->problems.items[i].found)) {
            text_add(error, STR("the old version does not link\n"));
            refusal_write(diff->old.linker, error);
            return false;
        }
    }
    return true;
}

/* Adds what one system has found to what the others have. */
static void diff_merge(Diff *diff, Table *known, DiffChanges *changes)
{
    for (uint32_t i = 0; i < diff->candidates.count; i++) {
        DiffChange *found = diff->candidates.items[i];
        if (!found->reasons.count && str_equal(found->was, found->now))
            continue;
        Str key = str_format(diff->arena, "%d %.*s\n%.*s\n%.*s", found->breaking, STR_ARG(found->name),
                             STR_ARG(found->was), STR_ARG(found->now));
        DiffChange *change = table_get(known, key);
        if (!change) {
            table_set(known, diff->arena, key, change = found);
            (void)VECTOR_PUSH(diff->arena, *changes, change);
        }
        (void)VECTOR_PUSH(diff->arena, change->systems, diff->system);
    }
}

static bool diff_has_variants(const DiffVersion *version)
{
    for (uint32_t i = 0; i < version->units.count; i++)
        if (version->units.items[i].platform.size)
            return true;
    return false;
}

bool diff_versions(Arena *arena, DiffVersion *old, DiffVersion *new, DiffChanges *changes, Text *error)
{
    bool variants = diff_has_variants(old) || diff_has_variants(new), linked = true;
    uint32_t compared = 0;
    Table known = {0};
    for (uint32_t i = 0; linked && i < (variants ? VARIANT_SYSTEM_COUNT : 1); i++) {
        Diff diff = {.arena = arena,
                     .system = variants ? variant_system(i) : str_from(system_tag()),
                     .old.version = old,
                     .new.version = new};
        diff_link(&diff);
        linked = diff_check_old(&diff, error);
        /* A system that the old version did not serve has no clients. */
        if (linked && diff.old.units.count) {
            diff_modules(&diff, &diff.old);
            diff_modules(&diff, &diff.new);
            diff_serve(&diff, &diff.new);
            link_bind(diff.new.linker);
            diff_blame(&diff);
            diff_merge(&diff, &known, changes);
            compared++;
        }
        arena_free(&diff.old.program.arena);
        arena_free(&diff.new.program.arena);
    }
    for (uint32_t i = 0; i < changes->count; i++)
        if (changes->items[i]->systems.count == compared)
            changes->items[i]->systems.count = 0;
    return linked;
}
