/* The rules of linking that need to know how things stood when a unit was compiled. Its imports do not say
 * that, but the notes in its stamp do. They only choose among sound links, so false ones cannot make it
 * unsafe. */
#include "base/compact.h"
#include "base/hash.h"
#include "loader/link/state.h"
#include "loader/unit/file.h"
#include "loader/unit/notes.h"
#include "loader/unit/signature.h"

/* A module that gave the compiler a type of some name: by declaring it, or by a re-export. */
typedef struct Giver {
    Str module;
    uint64_t hash;
    bool also_named;    /* see NOTE_ALSO_NAMED */
    uint32_t import;    /* the unit's import of the type through this module, or NO_INDEX */
    struct Giver *from; /* the one that it re-exported, or itself; NULL until it is worked out */
} Giver;

typedef VECTOR(Giver *) Givers;

typedef struct {
    Linker *linker;
    Module *module;
    Arena scratch;
    Text text;
    Table names;  /* the Givers of each name under which the unit imports a type */
    Table givers; /* each Giver, by name and module */
    bool exact;   /* the notes of NOTE_ALSO_NAMED are complete */
} Recall;

/* NULL if no type is imported under the name, or when out of memory. */
static Giver *recall_giver(Recall *r, Str module, Str name)
{
    Givers *givers = table_get(&r->names, name);
    if (!givers)
        return NULL;
    char *key = arena_take(&r->scratch, name.size + 1 + module.size);
    if (!key)
        return NULL;
    memcpy(key, name.bytes, name.size);
    key[name.size] = '\n';
    memcpy(key + name.size + 1, module.bytes, module.size);
    TableValue *value = table_add(&r->givers, &r->scratch, (Str){key, name.size + 1 + module.size}, NULL);
    if (value && !value->pointer) {
        Giver *giver = arena_copy(&r->scratch, &(Giver){.module = module, .import = NO_INDEX}, sizeof *giver);
        if (giver && VECTOR_PUSH(&r->scratch, *givers, giver))
            value->pointer = giver;
    }
    return value ? value->pointer : NULL;
}

static void recall_read(Recall *r)
{
    const Unit *unit = &r->module->unit;
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = unit_import(unit, i);
        if (import->kind != IMPORT_TYPE || !import->module)
            continue;
        Str module = unit->modules.items[import->module].name;
        TableValue *value = table_add(&r->names, &r->scratch, import->name, NULL);
        if (value && !value->pointer)
            value->pointer = ARENA_NEW(&r->scratch, Givers);
        Giver *giver = link_charge(r->linker, module.size) ? recall_giver(r, module, import->name) : NULL;
        if (giver)
            giver->import = i;
    }
    Reader reader = notes_open(unit);
    for (StampNote note; r->names.count && notes_next(&reader, &note);) {
        bool also = str_starts_with(note.name, STR(NOTE_ALSO_NAMED));
        Str name = str_slice(note.name, also, note.name.size);
        Giver *giver = recall_giver(r, note.module, name);
        if (giver && also)
            giver->also_named = true;
        else if (giver)
            giver->hash = note.hash;
    }
}

/* Whether the module `to` is the one that the module `from` would import under its name, and no namesake. */
static bool recall_can_import(Recall *r, Str from, Str to)
{
    uint64_t *steps = &r->linker->attempt.steps;
    Scope *importer = border_resolve(r->linker, r->module->scope, &from, steps);
    Scope *home = border_resolve(r->linker, r->module->scope, &to, steps);
    return unit_is_standard(to) ||
           (importer && home && border_resolve(r->linker, importer, &to, steps) == home);
}

/* A re-export's hash is that of its signature, which names the module that it leads to. */
static Giver *recall_source(Recall *r, const Givers *givers, Giver *giver, Str name)
{
    for (uint32_t i = 0; !giver->from && i < givers->count; i++) {
        signature_alias(scope_split_name(giver->module).module, name,
                        scope_split_name(givers->items[i]->module).module, &r->text);
        if (!link_charge(r->linker, 4 + r->text.size / 16))
            break;
        if (hash_bytes(text_str(&r->text).bytes, r->text.size, 0) == giver->hash &&
            recall_can_import(r, giver->module, givers->items[i]->module))
            giver->from = givers->items[i];
    }
    return giver->from ? giver->from : (giver->from = giver);
}

/* The one that declared the type. Only a forged stamp has a cycle, which the limit on steps ends. */
static Giver *recall_home(Recall *r, const Givers *givers, Giver *giver, Str name)
{
    while (link_charge(r->linker, 4) && recall_source(r, givers, giver, name) != giver)
        giver = giver->from;
    return giver;
}

/* `other` gave the same type as the import's own module did, and must still. */
static void recall_require_same(Recall *r, uint32_t import, Module *other)
{
    const Binding *binding = &r->module->bindings[import];
    Check check = refusal_begin(r->linker, r->module, import);
    Symbol symbol;
    Module *home = link_find(other, check.import->name, &symbol);
    if (home == binding->module)
        return;
    /* The one to blame has lost the name, or has come to declare it. */
    check.exists = home != NULL;
    check.found = !home ? other : home == other && !other->embedded ? home : binding->module;
    check.symbol = check.found == binding->module ? (Symbol){SYMBOL_DECLARATION, binding->index} : symbol;
    refusal_reason(&check, "re-export the one type from both",
                   "%.*s.%.*s was the same type as %.*s.%.*s, and %s", STR_ARG(other->unit.name),
                   STR_ARG(check.import->name),
                   STR_ARG(r->module->unit.modules.items[check.import->module].name),
                   STR_ARG(check.import->name), home ? "is now another" : "is gone");
    refusal_end(&check);
}

/* The source may have named the type through `giver`, though the unit does not import it so. */
static void recall_check_giver(Recall *r, const Givers *givers, Giver *giver, Str name, Module *other)
{
    const Giver *home = recall_home(r, givers, giver, name);
    for (uint32_t i = 0; i < givers->count && link_charge(r->linker, 1); i++) {
        uint32_t import = givers->items[i]->import;
        if (import != NO_INDEX && r->module->bindings[import].module &&
            recall_home(r, givers, givers->items[i], name) == home)
            recall_require_same(r, import, other);
    }
}

static void recall_check_notes(Recall *r)
{
    const Unit *unit = &r->module->unit;
    Table direct = {0};
    for (uint32_t i = 1; i < unit->modules.count; i++)
        if (unit->modules.items[i].direct)
            table_set(&direct, &r->scratch, unit->modules.items[i].name, r->module->modules[i]);
    for (uint32_t i = 0; i < unit->imports.count && link_charge(r->linker, 1); i++) {
        const UnitImport *import = unit_import(unit, i);
        Givers *givers = import->kind == IMPORT_TYPE ? table_get(&r->names, import->name) : NULL;
        for (uint32_t k = 0; givers && k < givers->count; k++) {
            Giver *giver = givers->items[k];
            bool named = !r->exact || giver->also_named;
            Module *other = named && giver->import == NO_INDEX ? table_get(&direct, giver->module) : NULL;
            if (other)
                recall_check_giver(r, givers, giver, import->name, other);
        }
        if (givers)
            givers->count = 0;
    }
}

static bool recall_imports_a_library(const Unit *unit)
{
    for (uint32_t i = 1; i < unit->modules.count; i++)
        if (!unit_is_standard(unit->modules.items[i].name))
            return true;
    return false;
}

/* Few sources name a type twice, and one pass over complete notes shows that this is not one of them. */
static bool recall_may_name_twice(const Unit *unit, bool *exact)
{
    bool twice = false;
    Reader reader = notes_open(unit);
    for (StampNote note; notes_next(&reader, &note);) {
        if (note.name.size && note.name.bytes[0] == NOTE_ALSO_NAMED[0]) {
            *exact |= note.name.size == 1;
            twice |= note.name.size > 1;
        }
    }
    return twice || !*exact;
}

void recall_same_types(Linker *linker, Module *module)
{
    const Unit *unit = &module->unit;
    bool exact = false;
    if (!unit->stamp.size || !recall_imports_a_library(unit) || !recall_may_name_twice(unit, &exact))
        return;
    Allocator allocator = linker->program->arena.allocator;
    Recall r = {.linker = linker,
                .module = module,
                .scratch.allocator = allocator,
                .text.allocator = allocator,
                .exact = exact};
    recall_read(&r);
    if (r.givers.count > r.names.count)
        recall_check_notes(&r);
    linker->program->arena.failed |= r.scratch.failed || r.text.failed;
    text_free(&r.text);
    arena_free(&r.scratch);
}

bool recall_knew_method(Linker *linker, const Module *module, const Module *home, const UnitFunction *method)
{
    Reader reader = notes_open(&module->unit);
    /* Its module is not compared, for the interface may have moved since. */
    for (StampNote note; home != module && link_charge(linker, 2) && notes_next(&reader, &note);)
        if (note.hash && str_equal(note.name, method->name))
            return true;
    return home == module;
}
