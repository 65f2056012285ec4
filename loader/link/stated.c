/* Looks names up in stated.def. Rights are stated, not derived, because finding out would mean decoding
 * library code at every start, and because what a function needs must not change with its body. */
#include "base/compact.h"

#include "loader/link/stated.h"

#include "loader/unit/file.h"

/* No pointers, so that a program which never asks does not pay to relocate them. */
typedef struct {
    char module[15];
    Rights rights;
    char names[80];
} StatedRow;

static const StatedRow stated_rows[] = {
#define PORTABLE(module)
#define STATE(module, rights, names) {module, rights, names "\0"},
#include "loader/link/stated.def"
};

static bool stated_is_portable(Str name)
{
    static const char modules[][16] = {
#define PORTABLE(module) module,
#define STATE(module, rights, names)
#include "loader/link/stated.def"
    };
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (str_equal(name, str_from(modules[i])))
            return true;
    return false;
}

/* With an owner, an empty `name` stands for any of its methods. */
static bool stated_matches(Str word, Str owner, Str name)
{
    if (!owner.size)
        return str_equal(word, name);
    return word.size > owner.size && word.bytes[owner.size] == '.' && str_starts_with(word, owner) &&
           (!name.size || str_equal(str_slice(word, owner.size + 1, word.size), name));
}

bool stated_find(Str module, Str owner, Str name, Rights *rights)
{
    *rights = 0;
    if (stated_is_portable(module))
        return true;
    bool found = false;
    for (const StatedRow *row = stated_rows; row < stated_rows + COUNT_OF(stated_rows); row++) {
        if (!str_equal(module, str_from(row->module)))
            continue;
        for (const char *at = row->names; *at; at += *at == ' ') {
            Str word = {at, strcspn(at, " ")};
            at += word.size;
            if (stated_matches(word, owner, name)) {
                *rights |= row->rights;
                found = true;
            }
        }
    }
    return found;
}

bool stated_needs_any(Str module)
{
    for (const StatedRow *row = stated_rows; row < stated_rows + COUNT_OF(stated_rows); row++)
        if (row->rights && str_equal(module, str_from(row->module)))
            return true;
    return false;
}

Rights stated_for_use(Str module, Str owner, Str name)
{
    Rights rights;
    if (stated_find(module, owner, name, &rights))
        return rights;
    if (!owner.size)
        return RIGHT_C;
    /* The type takes it from a portable interface, whose default can only call the type's other methods. */
    (void)stated_find(module, owner, STR(""), &rights);
    return rights;
}

Rights stated_for_alias(Str module, Str name)
{
    bool is_type = name.size && name.bytes[0] >= 'A' && name.bytes[0] <= 'Z';
    if (!is_type)
        return stated_for_use(module, STR(""), name);
    Rights own;
    (void)stated_find(module, STR(""), name, &own);
    return own | stated_for_use(module, name, STR(""));
}

static StatedUse stated_import(const Unit *unit, const UnitImport *import)
{
    const UnitImport *owner = import->owner == NO_INDEX ? NULL : &unit->imports.items[import->owner];
    StatedUse use = {.line = import->line,
                     .module = unit->modules.items[(owner ? owner : import)->module].name,
                     .owner = owner ? owner->name : STR(""),
                     .name = import->name};
    if (!unit_is_standard(use.module))
        return use;
    if (import->kind == IMPORT_TYPE) {
        use.verb = "uses";
        (void)stated_find(use.module, STR(""), use.name, &use.rights);
    } else if (import->kind == IMPORT_CALL || import->kind == IMPORT_HOLD || !owner) {
        use.verb = import->kind == IMPORT_CALL ? "calls" : import->kind == IMPORT_HOLD ? "holds" : "uses";
        use.rights = stated_for_use(use.module, use.owner, use.name);
    }
    return use;
}

static StatedUse stated_alias(const Unit *unit, const UnitAlias *alias)
{
    Str module = unit->modules.items[alias->module].name;
    Rights rights = unit_is_standard(module) ? stated_for_alias(module, alias->name) : 0;
    return (StatedUse){rights, alias->line, "re-exports", module, STR(""), alias->name};
}

/* A host's function can do anything, and is found by a name that any module could take. */
static StatedUse stated_function(const UnitFunction *function)
{
    bool is_c = function->kind == FUNCTION_C;
    return (StatedUse){.rights = is_c || function->kind == FUNCTION_HOST ? RIGHT_C : 0,
                       .line = function->line,
                       .verb = is_c ? "declares the C function" : "declares the host function",
                       .name = function->name};
}

bool stated_next_use(const Unit *unit, uint32_t *cursor, StatedUse *use)
{
    uint32_t imports = unit->imports.count, aliases = imports + unit->aliases.count;
    uint32_t end = unit_is_standard(unit->name) ? 0 : aliases + unit->functions.count;
    while (*cursor < end) {
        uint32_t at = (*cursor)++;
        *use = at < imports   ? stated_import(unit, &unit->imports.items[at])
               : at < aliases ? stated_alias(unit, &unit->aliases.items[at - imports])
                              : stated_function(&unit->functions.items[at - aliases]);
        if (use->rights)
            return true;
    }
    return false;
}

void stated_write_name(const StatedUse *use, Text *out)
{
    text_format(out, "%.*s%s%.*s%s%.*s", STR_ARG(use->module), use->module.size ? "." : "",
                STR_ARG(use->owner), use->owner.size ? "." : "", STR_ARG(use->name));
}
