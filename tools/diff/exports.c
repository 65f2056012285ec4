/* Compares what two versions of a module export, and has a probe use all of the old one. Whether a client
 * would still link is left to the linker. */
#include "loader/link/interfaces.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "tools/diff/probe.h"
#include "tools/diff/state.h"

Export diff_export(Module *module, Str name)
{
    Export export = {0};
    if (!module)
        return export;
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

static FunctionKind diff_function_kind(Export export)
{
    const UnitFunction *function = diff_function(export);
    return function ? (FunctionKind)function->kind : FUNCTION_KIND_COUNT;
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

/* Has the probe call each default that an interface has gained, on a record that also lists another interface
 * which had one of that name already. That matters if they are now in one module: otherwise the linker keeps
 * the default that the client was compiled with. */
static void diff_probe_new_defaults(Diff *diff, Probe *probe, DiffChange *change, Export was, Export now)
{
    const UnitDeclaration *interface = diff_declaration(now);
    uint32_t count;
    Module *const *modules = link_pending(diff->old.linker, &count);
    for (uint32_t i = 0; i < interface->method_count; i++) {
        const UnitFunction *gained = unit_function(&now.home->unit, interface->methods[i]);
        Str name = str_slice(gained->name, interface->name.size + 1, gained->name.size);
        uint32_t before = link_find_method(was.home, was.symbol.index, name);
        if (gained->kind != FUNCTION_PLAIN ||
            (before != NO_INDEX && unit_function(&was.home->unit, before)->exported))
            continue;
        for (uint32_t m = 0; m < count; m++) {
            const Unit *unit = &modules[m]->unit;
            for (uint32_t k = 0; k < unit->declarations.count && !unit_is_internal(unit->name); k++) {
                uint32_t method = unit->declarations.items[k].kind == DECLARATION_INTERFACE
                                      ? link_find_method(modules[m], k, name)
                                      : NO_INDEX;
                const UnitFunction *rival = method == NO_INDEX ? NULL : unit_function(unit, method);
                if (!rival || !rival->exported || rival->kind != FUNCTION_PLAIN)
                    continue;
                Export successor = diff_export(diff_successor(diff, modules[m]), rival->name);
                if (successor.home == now.home && diff_function_kind(successor) == FUNCTION_PLAIN &&
                    !probe_two_interfaces(probe, modules[m], method, was.home, was.symbol.index))
                    diff_reason(
                        diff, change, DIFF_BREAKING,
                        str_format(diff->arena, "its new default clashes with %.*s", STR_ARG(rival->name)));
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
        if (diff_is_private(&diff->old, modules[m]))
            continue;
        Str other = probe_name(diff->arena, modules[m]);
        Export other_was = diff_export(modules[m], name);
        Export other_now = diff_export(link_module(diff->new.linker, other), name);
        bool same_before = diff_same_export(was, other_was);
        if (!diff_declaration(other_was) || same_before == diff_same_export(now, other_now))
            continue;
        /* If only the other name has gone or moved, and it is the library's, that is a change of its own. */
        bool stayed = same_before && str_equal(was.home->unit.name, now.home->unit.name);
        if (table_get(&diff->old.units, other) && (stayed || !diff_declaration(other_now)))
            continue;
        if (same_before)
            diff_reason(diff, change, DIFF_BREAKING,
                        str_format(diff->arena, "it is no longer the same type as %.*s.%.*s", STR_ARG(other),
                                   STR_ARG(name)));
        else
            probe_name_type(probe, other_was.home, other_was.symbol.index);
    }
}

static bool diff_lists_core(Side *side, Export type, Str name)
{
    const Interfaces *listed = interfaces_of(&side->program, type.home, type.symbol.index, NULL);
    for (uint32_t i = 0; listed && i < listed->count; i++)
        if (str_equal(type_declaration(listed->items[i].type)->name, name) &&
            str_equal(listed->items[i].type->module->unit.name, STR(CORE_MODULE)))
            return true;
    return false;
}

/* The runtime looks for these interfaces itself, so a client feels them without naming them. */
static void diff_note_show_and_key(Diff *diff, DiffChange *change, Export was, Export now)
{
    static const char effects[][2][16] = {{"Show", "str"}, {"Key", "== and hashing"}};
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        bool before = diff_lists_core(&diff->old, was, str_from(effects[i][0]));
        if (before != diff_lists_core(&diff->new, now, str_from(effects[i][0])))
            diff_reason(diff, change, DIFF_COMPATIBLE,
                        str_format(diff->arena, "it %s lists %s, which can alter %s",
                                   before ? "no longer" : "now", effects[i][0], effects[i][1]));
    }
}

static void diff_compare_types(Diff *diff, Probe *probe, DiffChange *change, Export was, Export now)
{
    if (was.home != probe->module || !str_equal(was.home->unit.name, now.home->unit.name))
        diff_probe_namesakes(diff, probe, change, was, now);
    if (diff_declaration(was)->kind == DECLARATION_INTERFACE &&
        diff_declaration(now)->kind == DECLARATION_INTERFACE)
        diff_probe_new_defaults(diff, probe, change, was, now);
    diff_note_show_and_key(diff, change, was, now);
    if (diff_fields_differ(diff, was, now))
        diff_reason(diff, change, DIFF_COMPATIBLE,
                    STR("a change of fields can alter ==, hashing, str and JSON"));
}

/* A module in both versions, and the names of it that have been compared. */
typedef struct {
    Module *module, *successor;
    Table seen;
} Succession;

/* A method that has become required breaks those who implement its interface, so it is probed with that. */
static void diff_probe_required(Probe *probe, Module *module, Export method)
{
    Export interface =
        diff_export(module, method.home->unit.declarations.items[diff_function(method)->owner].name);
    if (diff_declaration(interface))
        probe_use(probe, interface.home, interface.symbol);
}

/* The module that was not found, if that is where a re-export leads. */
static Str diff_missing_home(Export export)
{
    const Unit *unit = &export.home->unit;
    return diff_is_stand_in(export.home) ? unit->name
           : export.symbol.kind == SYMBOL_ALIAS
               ? unit->modules.items[unit->aliases.items[export.symbol.index].module].name
               : STR("");
}

static void diff_compare(Diff *diff, Probe *probe, const Succession *pair, Str name)
{
    Export was = diff_export(pair->module, name), now = diff_export(pair->successor, name);
    DiffChange *change = diff_candidate(diff, probe_name(diff->arena, pair->module), name);
    change->was = diff_signature(diff, pair->module, was);
    change->now = diff_signature(diff, pair->successor, now);
    /* A method that has gone may have left an interface's default in its place. */
    bool method = diff_function(was) && diff_function(was)->owner != NO_INDEX;
    if (was.home && !now.home && !method) {
        change->verdict = DIFF_BREAKING;
        return;
    }
    diff_source(diff, change, was, now);
    probe->line = diff->candidates.count;
    if (diff_function_kind(now) == FUNCTION_ABSTRACT && diff_function_kind(was) != FUNCTION_ABSTRACT)
        diff_probe_required(probe, pair->module, now);
    if (!was.home)
        return;
    Str missing = diff_missing_home(was);
    if (missing.size && !str_equal(missing, diff_missing_home(now)))
        diff_reason(diff, change, DIFF_BREAKING, diff_not_found(diff, missing));
    if (missing.size)
        return;
    probe_use(probe, was.home, was.symbol);
    if (diff_declaration(was) && diff_declaration(now))
        diff_compare_types(diff, probe, change, was, now);
}

/* Compares an export and its methods, as far as they have not been seen. */
static void diff_compare_with_methods(Diff *diff, Probe *probe, Succession *pair, Export export)
{
    const UnitDeclaration *declaration = diff_declaration(export);
    for (uint32_t i = 0; export.home && i <= (declaration ? declaration->method_count : 0); i++) {
        SymbolInfo info = signature_info(
            &export.home->unit, i ? (Symbol){SYMBOL_FUNCTION, declaration->methods[i - 1]} : export.symbol);
        bool added = false;
        if (info.exported)
            table_add(&pair->seen, diff->arena, info.name, &added);
        if (added)
            diff_compare(diff, probe, pair, info.name);
    }
}

static void diff_compare_exports(Diff *diff, Probe *probe, Succession *pair, Module *module)
{
    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(&module->unit, &cursor, &symbol);)
        diff_compare_with_methods(diff, probe, pair,
                                  diff_export(module, signature_info(&module->unit, symbol).name));
}

/* A client can use the members of any type that the interface names. If that is a dependency's, the two
 * versions may each have come with their own copy. Comparing one may name more. */
static void diff_compare_reached_types(Diff *diff, Probe *probe)
{
    for (uint32_t i = 0; i < probe->named.count; i++) {
        Module *home = probe->named.items[i].home;
        Str name = probe->named.items[i].name;
        Succession pair = {.module = home, .successor = diff_successor(diff, home)};
        Str module = probe_name(diff->arena, home);
        if (home->embedded || table_get(&diff->old.units, module) || !pair.successor ||
            diff_is_stand_in(home) || diff_is_stand_in(pair.successor) ||
            diff_export(probe->module, name).home == home)
            continue;
        bool added;
        table_add(&diff->reached, diff->arena,
                  str_format(diff->arena, "%.*s.%.*s", STR_ARG(module), STR_ARG(name)), &added);
        if (!added)
            continue;
        diff_compare_with_methods(diff, probe, &pair, diff_export(home, name));
        diff_compare_with_methods(diff, probe, &pair, diff_export(pair.successor, name));
    }
}

void diff_exports(Diff *diff, Module *module, Module *successor)
{
    Probe probe = {.program = &diff->old.program};
    probe_begin(&probe, module, str_format(diff->arena, "client %u", (unsigned)diff->candidates.count));
    Succession pair = {.module = module, .successor = successor};
    diff_compare_exports(diff, &probe, &pair, module);
    diff_compare_exports(diff, &probe, &pair, successor);
    diff_compare_reached_types(diff, &probe);
    table_add(&diff->probes, diff->arena, probe.unit.name, NULL);
    link_entry(diff->new.linker, probe_finish(&probe), probe.unit.source);
}
