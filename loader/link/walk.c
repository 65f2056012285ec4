/* Walks the imports depth first, and reads each unit from the runtime or asks the linker's caller for it. The
 * path is kept in the nodes, so that the walk can stop at each request, and so that no chain of imports is
 * too long for the C stack. */
#include "base/compact.h"
#include "loader/link/state.h"
#include "loader/unit/file.h"
#include "loader/unit/lazy.h"

/* Nodes */

/* Names that differ only in case would be one file on some systems, so they are refused on all. */
static void link_check_spelling(Linker *linker, LinkModule *node)
{
    char *lower = arena_copy(link_arena(linker), node->name.bytes, node->name.size);
    if (!lower)
        return;
    for (size_t i = 0; i < node->name.size; i++)
        if (lower[i] >= 'A' && lower[i] <= 'Z')
            lower[i] += 'a' - 'A';
    TableValue *value =
        table_add(&node->home->spellings, link_arena(linker), (Str){lower, node->name.size}, NULL);
    const LinkModule *twin = value ? value->pointer : NULL;
    if (twin && table_get(&node->home->nodes, twin->name) == twin)
        link_problem(
            linker, (Module *)node->importer, node->line,
            "needs %.*s, but the program also has %.*s\nmodules cannot differ only in case: rename one",
            STR_ARG(node->name), STR_ARG(twin->name));
    else if (value)
        value->pointer = node;
}

/* Finds or adds a node. NULL when out of memory or past the limit. */
static LinkModule *link_node(Linker *linker, Scope *scope, Str name, LinkModule *importer, uint32_t line)
{
    Arena *arena = link_arena(linker);
    LinkScope *home = border_modules(linker, scope);
    LinkModule *node = home ? table_get(&home->nodes, name) : NULL;
    if (node || !home)
        return node;
    if (linker->program->modules.count + linker->attempt.nodes.count >= LIMIT_UNITS) {
        if (!linker->attempt.incomplete)
            link_problem(linker, (Module *)importer, line,
                         "needs %.*s, past the limit of %d units in a program", STR_ARG(name), LIMIT_UNITS);
        linker->attempt.incomplete = true;
        return NULL;
    }
    node = ARENA_NEW(arena, LinkModule);
    name = str_copy(arena, name);
    if (arena->failed || !VECTOR_PUSH(arena, linker->attempt.nodes, node))
        return NULL;
    *node = (LinkModule){.linker = linker, .home = home, .name = name, .importer = importer, .line = line};
    if (!unit_is_standard(name) || home != &linker->top)
        node->module.scope = home->scope;
    if (!unit_is_standard(name))
        link_check_spelling(linker, node);
    return table_set(&home->nodes, arena, name, node) ? node : NULL;
}

/* The node for a name as a scope imports it. NULL, with a problem, if there can be none. */
static LinkModule *link_target(Linker *linker, Scope *from, Str name, LinkModule *importer, uint32_t line)
{
    Str own = name;
    Scope *scope = border_resolve(linker, from, &own, &linker->attempt.steps);
    if (!scope)
        border_report_unreachable(linker, (Module *)importer, line, name);
    return scope ? link_node(linker, scope, own, importer, line) : NULL;
}

static void link_refuse_unit(Linker *linker, const LinkModule *node, Str origin, Text *cause)
{
    if (node && node->importer)
        link_problem(linker, &node->importer->module, node->line,
                     "imports %.*s\nbut %.*s cannot be loaded: %.*s", STR_ARG(node->name), STR_ARG(origin),
                     STR_ARG(text_str(cause)));
    else
        link_problem(linker, NULL, 0, "%.*s: %.*s", STR_ARG(origin), STR_ARG(text_str(cause)));
    link_arena(linker)->failed |= cause->failed;
    text_free(cause);
}

/* Whether a sound unit may serve as the node; if not, it says why. */
static bool link_admits(const Linker *linker, const LinkModule *node, Text *cause)
{
    const Unit *unit = &node->module.unit;
    Str system = linker->options.system;
    if (!str_equal(unit->name, node->name))
        text_format(cause, "it holds the module %.*s, not %.*s", STR_ARG(unit->name), STR_ARG(node->name));
    else if (node->module.embedded)
        return true;
    else if (unit->platform.size && variant_rank(system, unit->platform) < 0)
        text_format(cause, "it is the variant for %.*s, and this system is %.*s", STR_ARG(unit->platform),
                    STR_ARG(system.size ? system : STR("none of the platforms")));
    else if (linker->options.safe && unit_is_unsafe(unit))
        text_add(
            cause,
            STR("it is unsafe, as it declares a C function or uses std.c, and only safe units are allowed"));
    else
        return true;
    return false;
}

static void link_accept(Linker *linker, LinkModule *node, bool sound, Str origin, Text *cause)
{
    Module *module = &node->module;
    module->origin = str_copy(link_arena(linker), origin);
    module->modules = ARENA_ARRAY(link_arena(linker), Module *, module->unit.modules.count);
    node->state = sound && module->modules && link_admits(linker, node, cause) ? NODE_READ : NODE_REFUSED;
    if (node->state != NODE_READ) {
        link_refuse_unit(linker, node, origin, cause);
        return;
    }
    module->modules[0] = module;
    if (!module->embedded)
        module->unit.source = scope_source(node->home->scope, link_arena(linker), module->unit.source);
}

/* `index` is that of an embedded unit, or NULL. */
static void link_read(Linker *linker, LinkModule *node, Str bytes, const uint32_t *index, Str origin)
{
    Text cause = {.allocator = link_arena(linker)->allocator};
    bool trusted = link_is_lazy(linker, &node->module);
    Unit *unit = &node->module.unit;
    bool sound = trusted && index
                     ? unit_lazy_open(link_arena(linker), &linker->program->lock, bytes, index, unit)
                     : unit_read(link_arena(linker), bytes, trusted, unit, &cause);
    link_accept(linker, node, sound, origin, &cause);
}

static void link_report_missing(Linker *linker, const LinkModule *node, LinkModule *importer, uint32_t line,
                                Str detail)
{
    while (detail.size && detail.bytes[detail.size - 1] == '\n')
        detail.size--;
    link_problem(linker, (Module *)importer, line, "%s %.*s, which was not found%s%.*s",
                 importer ? "imports" : "the program needs", STR_ARG(node->name), detail.size ? "\n" : "",
                 STR_ARG(detail));
}

static void link_read_embedded(Linker *linker, LinkModule *node)
{
    const EmbeddedUnit *const *libraries = linker->options.libraries;
    const EmbeddedUnit *unit = variant_embedded(libraries[0], node->name, linker->options.system);
    node->module.portable = unit != NULL;
    if (!unit)
        unit = variant_embedded(libraries[1], node->name, linker->options.system);
    if (!unit)
        unit = variant_embedded(linker->options.tool_units, node->name, linker->options.system);
    if (unit) {
        node->module.embedded = true;
        link_read(linker, node, (Str){(const char *)unit->bytes, unit->size}, unit->index,
                  STR("the runtime"));
        /* A copy takes its types from the first. */
        if (node->module.scope)
            link_require(linker, node->name);
        return;
    }
    node->state = NODE_MISSING;
    link_report_missing(
        linker, node, node->importer, node->line,
        libraries[1]
            ? STR("this runtime has no such module; a newer one may")
            : STR("this runtime has no such module, or its host has not granted the platform layer"));
}

/* Entries */

static void link_add_entry(Linker *linker, LinkModule *node)
{
    Attempt *attempt = &linker->attempt;
    if (!linker->program->modules.count && !attempt->entries.count) {
        LinkModule *core = link_node(linker, NULL, STR(CORE_MODULE), NULL, 0);
        if (!core || !VECTOR_PUSH(link_arena(linker), attempt->entries, core))
            return;
    }
    if (node)
        (void)VECTOR_PUSH(link_arena(linker), attempt->entries, node);
}

Str link_entry(Linker *linker, Str bytes, Str origin)
{
    Text cause = {.allocator = link_arena(linker)->allocator};
    Unit unit;
    bool sound = unit_read(link_arena(linker), bytes, false, &unit, &cause);
    const LinkModule *twin = sound ? table_get(&linker->top.nodes, unit.name) : NULL;
    if (sound && unit_is_standard(unit.name))
        text_format(&cause, "it is named %.*s, but `std.` belongs to the standard library",
                    STR_ARG(unit.name));
    else if (twin && twin->state != NODE_WANTED)
        text_format(&cause, "the program already has a module named %.*s", STR_ARG(unit.name));
    if (!sound || cause.size || cause.failed) {
        link_refuse_unit(linker, NULL, origin, &cause);
        return STR("");
    }
    LinkModule *node = link_node(linker, NULL, unit.name, NULL, 0);
    if (!node)
        return STR("");
    node->module.unit = unit;
    link_accept(linker, node, true, origin, &cause);
    link_add_entry(linker, node);
    return node->state == NODE_READ ? node->name : STR("");
}

void link_require(Linker *linker, Str name)
{
    link_require_in(linker, linker->top.scope, name);
}

void link_require_in(Linker *linker, Scope *scope, Str name)
{
    if (unit_is_module_name(name))
        link_add_entry(linker, link_target(linker, scope, name, NULL, 0));
    else
        link_problem(linker, NULL, 0, "`%.*s` cannot be the name of a module", STR_ARG(name));
}

/* The walk */

static void link_report_cycle(Linker *linker, const LinkModule *node, const LinkModule *target, uint32_t line)
{
    Text text = {.allocator = link_arena(linker)->allocator};
    text_format(&text, "%.*s:%u imports %.*s, which makes an import cycle", STR_ARG(node->module.unit.source),
                (unsigned)line, STR_ARG(target->name));
    for (const LinkModule *step = node; step != target && link_charge(linker, 256); step = step->importer)
        text_format(&text, "\n%.*s (%.*s) is imported by %.*s:%u (%.*s)", STR_ARG(step->name),
                    STR_ARG(step->module.origin), STR_ARG(step->importer->module.unit.source),
                    (unsigned)step->line, STR_ARG(step->importer->module.origin));
    refusal_add(linker, &node->module, line, &text);
}

/* Follows one of the node's imports. An import that fails stays NULL in Module.modules, so the modules
 * never form a cycle, even in an attempt that is bound to fail. */
static void link_follow(Linker *linker, LinkModule *node, uint32_t row)
{
    const UnitModule *import = &node->module.unit.modules.items[row];
    if (!node->module.embedded && unit_is_internal(import->name)) {
        link_problem(linker, &node->module, import->line,
                     "imports %.*s, which is private to the standard library", STR_ARG(import->name));
        return;
    }
    LinkModule *target = link_target(linker, node->module.scope, import->name, node, import->line);
    if (!target)
        return;
    if (target->state == NODE_VISITING) {
        link_report_cycle(linker, node, target, import->line);
    } else if (target->state == NODE_MISSING) {
        link_report_missing(linker, target, node, import->line, STR(""));
    } else if (target->state == NODE_VISITED) {
        node->module.modules[row] = &target->module;
    } else if (target->state != NODE_REFUSED) {
        target->importer = node;
        target->line = import->line;
        linker->attempt.current = target;
    }
}

/* The row of the import that a node visited last. */
static uint32_t link_row(const LinkModule *node)
{
    return node->next % node->module.unit.modules.count;
}

/* Takes one step from the end of the path: down to an import, or back up to the importer. */
static void link_step(Linker *linker, LinkModule *node)
{
    const Unit *unit = &node->module.unit;
    if (node->state == NODE_READ)
        node->state = NODE_VISITING;
    if (node->state == NODE_VISITING && ++node->next < 2 * unit->modules.count) {
        uint32_t row = link_row(node);
        if (row && unit->modules.items[row].direct == (node->next < unit->modules.count))
            link_follow(linker, node, row);
        return;
    }
    if (node->state == NODE_VISITING) {
        node->state = NODE_VISITED;
        (void)VECTOR_PUSH(link_arena(linker), linker->attempt.order, &node->module);
        if (node->importer)
            node->importer->module.modules[link_row(node->importer)] = &node->module;
    }
    linker->attempt.current = node->importer;
}

bool link_next(Linker *linker, LinkRequest *request)
{
    Attempt *attempt = &linker->attempt;
    while (!link_arena(linker)->failed && link_charge(linker, 1)) {
        LinkModule *node = attempt->current;
        if (!node && attempt->next_entry == attempt->entries.count)
            break;
        if (!node) {
            node = attempt->entries.items[attempt->next_entry++];
            attempt->current = node->state == NODE_WANTED || node->state == NODE_READ ? node : NULL;
        } else if (node->state != NODE_WANTED) {
            link_step(linker, node);
        } else if (unit_is_standard(node->name)) {
            link_read_embedded(linker, node);
        } else {
            *request = (LinkRequest){node->name, node->module.scope, (Module *)node->importer, node->line};
            return true;
        }
    }
    return false;
}

static LinkModule *link_requested(Linker *linker)
{
    LinkRequest request;
    return link_next(linker, &request) ? linker->attempt.current : NULL;
}

void link_supply(Linker *linker, Str bytes, Str origin)
{
    LinkModule *node = link_requested(linker);
    if (node)
        link_read(linker, node, bytes, NULL, origin);
}

void link_missing(Linker *linker, Str detail)
{
    LinkModule *node = link_requested(linker);
    if (!node)
        return;
    node->state = NODE_MISSING;
    link_report_missing(linker, node, node->importer, node->line, detail);
}
