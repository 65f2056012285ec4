/* Sums rights up the graph of imports, and words them. */
#include "base/compact.h"

#include "loader/roots/tally.h"

#include "loader/link/stated.h"
#include "loader/unit/file.h"
#include "loader/unit/listing.h"

typedef VECTOR(uint32_t) TallyNumbers;

/* Steps through what needs a right in all the variants of all the modules. Start one zeroed. */
typedef struct {
    uint32_t module, variant, cursor;
    const Unit *unit;
    StatedUse use;
} TallyUse;

static bool tally_next_use(const Tally *tally, TallyUse *at)
{
    for (; at->module < tally->reach.modules.count; at->module++, at->variant = 0) {
        const ReachModule *module = tally->reach.modules.items[at->module];
        for (; at->variant < module->variants.count; at->variant++, at->cursor = 0) {
            at->unit = module->variants.items[at->variant];
            if (stated_next_use(at->unit, &at->cursor, &at->use)) {
                at->use.rights &= RIGHTS_ALL;
                return true;
            }
        }
    }
    return false;
}

static void tally_spread(Tally *tally, Arena *arena)
{
    uint32_t count = tally->reach.modules.count;
    TallyNumbers changed = {0}, *importers = ARENA_ARRAY(arena, TallyNumbers, count);
    for (uint32_t i = 0; i < count; i++) {
        const ReachModule *module = tally->reach.modules.items[i];
        for (uint32_t j = 0; j < module->imports.count; j++)
            (void)VECTOR_PUSH(arena, importers[module->imports.items[j].target->number], i);
        (void)VECTOR_PUSH(arena, changed, i);
    }
    while (changed.count) {
        uint32_t next = changed.items[--changed.count];
        for (uint32_t i = 0; i < importers[next].count; i++) {
            uint32_t importer = importers[next].items[i];
            if (tally->rights[next] & ~tally->rights[importer])
                (void)VECTOR_PUSH(arena, changed, importer);
            tally->rights[importer] |= tally->rights[next];
        }
    }
}

void tally_units(Tally *tally, Arena *arena, Scope *scope, const RootUnits *files)
{
    *tally = (Tally){.reach.arena = arena, .scope = scope};
    Text ignored = {.allocator = arena->allocator};
    for (uint32_t i = 0; i < files->count; i++) {
        Unit *unit = ARENA_NEW(arena, Unit);
        if (unit_read(arena, files->items[i].bytes, false, unit, &ignored))
            reach_add(&tally->reach, scope, unit->name, unit);
    }
    text_free(&ignored);
    if (!reach_explore(&tally->reach))
        return;
    tally->rights = ARENA_ARRAY(arena, Rights, tally->reach.modules.count);
    for (TallyUse at = {0}; tally_next_use(tally, &at);) {
        tally->rights[at.module] |= at.use.rights;
        tally->total |= at.use.rights;
    }
    tally_spread(tally, arena);
}

static Rights tally_rights(Tally *tally, Str module)
{
    return module.size ? tally->rights[reach_add(&tally->reach, tally->scope, module, NULL)->number]
                       : tally->total;
}

/* Steps through the names of the modules that could not be read whole. `*cursor` starts as 0. */
static bool tally_next_unseen(const Tally *tally, uint32_t *cursor, Text *name)
{
    while (*cursor < tally->reach.modules.count) {
        const ReachModule *module = tally->reach.modules.items[(*cursor)++];
        if (!module->variants.count || module->fault.size) {
            scope_write_name(tally->scope, module->scope, module->name, name);
            return true;
        }
    }
    return false;
}

void tally_text(Tally *tally, Str module, Text *out)
{
    text_add(out, STR("reach      "));
    if (!tally->rights || !tally_rights(tally, module))
        text_add(out, tally->rights ? STR("none") : STR("unknown"));
    else
        rights_write(tally_rights(tally, module), out);
    text_byte(out, '\n');
    if (module.size || !tally->rights)
        return;
    for (TallyUse at = {0}; tally_next_use(tally, &at);) {
        text_format(out, "           %.*s:%u %s ", STR_ARG(at.unit->source), (unsigned)at.use.line,
                    at.use.verb);
        stated_write_name(&at.use, out);
        text_add(out, STR(": "));
        rights_write(at.use.rights, out);
        text_byte(out, '\n');
    }
    Text name = {.allocator = out->allocator};
    for (uint32_t cursor = 0; tally_next_unseen(tally, &cursor, &name); text_clear(&name))
        text_format(out, "           and whatever %s reaches, which is not at hand\n", text_str(&name).bytes);
    text_free(&name);
}

static void tally_json_rights(Rights rights, Text *out)
{
    text_byte(out, '[');
    for (unsigned i = 0; i < RIGHT_COUNT; i++)
        if (rights >> i & 1)
            text_format(out, "\"%s\"%s", rights_name(i), rights >> (i + 1) ? ", " : "");
    text_byte(out, ']');
}

void tally_json(Tally *tally, Str module, Text *out)
{
    text_add(out, STR(", \"reach\": "));
    tally_json_rights(tally->rights ? tally_rights(tally, module) : RIGHTS_ALL, out);
    if (module.size)
        return;
    Text name = {.allocator = out->allocator};
    const char *comma = "";
    text_add(out, STR(", \"reach_uses\": ["));
    for (TallyUse at = {0}; tally_next_use(tally, &at); comma = ", ", text_clear(&name)) {
        stated_write_name(&at.use, &name);
        text_format(out, "%s{\"name\": ", comma);
        listing_json_string(text_str(&name), out);
        text_add(out, STR(", \"source\": "));
        listing_json_string(at.unit->source, out);
        text_format(out, ", \"line\": %u, \"rights\": ", (unsigned)at.use.line);
        tally_json_rights(at.use.rights, out);
        text_byte(out, '}');
    }
    comma = "";
    text_add(out, STR("], \"reach_unseen\": ["));
    for (uint32_t cursor = 0; tally_next_unseen(tally, &cursor, &name); comma = ", ", text_clear(&name)) {
        text_add(out, str_from(comma));
        listing_json_string(text_str(&name), out);
    }
    text_byte(out, ']');
    text_free(&name);
}
