/* Holds a linked program against the rows of optional.def. They are stated, not derived, because finding out
 * would mean decoding library code at every start. */
#include "base/compact.h"

#include "loader/link/optional.h"

#include "loader/link/state.h"

typedef struct {
    uint8_t library;
    bool needed;
    char module[16], start[12];
} OptionalRule;

static const OptionalRule optional_rules[] = {
#define LIBRARY(id, name)
#define NEEDS(id, module, start) {OPTIONAL_##id, true, module, start},
#define MAY_USE(id, module, start) {OPTIONAL_##id, false, module, start},
#include "loader/link/optional.def"
};

const char *optional_name(OptionalLibrary library)
{
    static const char names[][12] = {
#define LIBRARY(id, name) name,
#define NEEDS(id, module, start)
#define MAY_USE(id, module, start)
#include "loader/link/optional.def"
    };
    return names[library];
}

static OptionalUse optional_use_of_module(const OptionalRule *rule, const LinkModule *node)
{
    while (node->importer && node->importer->module.embedded)
        node = node->importer;
    return (OptionalUse){0, rule->module, STR(""), (const Module *)node->importer, node->line};
}

/* It goes by bindings, so a name that was re-exported counts. A method comes with an import of its type. */
static OptionalUse optional_use_of_name(const Linker *linker, const OptionalRule *rule, const Module *home)
{
    for (uint32_t i = 0; i < linker->attempt.order.count; i++) {
        const Module *module = linker->attempt.order.items[i];
        for (uint32_t j = 0; !module->embedded && j < module->unit.imports.count; j++) {
            const UnitImport *import = &module->unit.imports.items[j];
            if (module->bindings[j].module == home && import->owner == NO_INDEX &&
                str_starts_with(import->name, str_from(rule->start)))
                return (OptionalUse){0, rule->module, import->name, module, import->line};
        }
    }
    return (OptionalUse){0};
}

void optional_find_uses(const Linker *linker, OptionalUse uses[OPTIONAL_COUNT])
{
    memset(uses, 0, OPTIONAL_COUNT * sizeof *uses);
    for (const OptionalRule *rule = optional_rules; rule < optional_rules + COUNT_OF(optional_rules);
         rule++) {
        OptionalUse *use = &uses[rule->library];
        const Module *home = use->needed_by ? NULL : link_module(linker, str_from(rule->module));
        if (!home)
            continue;
        OptionalUse found = rule->start[0] ? optional_use_of_name(linker, rule, home)
                                           : optional_use_of_module(rule, (const LinkModule *)home);
        if (found.needed_by && rule->needed)
            *use = found;
        else if (found.needed_by)
            use->askers++;
    }
}
