/* A unit holds by name what its source gave by position, and holds what each name meant then. So some changes
 * that no compiled client can feel stop its source compiling, or give that another meaning. */
#include "loader/link/interfaces.h"
#include "tools/diff/state.h"

typedef struct {
    Diff *diff;
    DiffChange *change;
    Export was, now;
} Recompiling;

static void source_say(const Recompiling *r, const char *format, ...) PRINTF_LIKE(2, 3);

static void source_say(const Recompiling *r, const char *format, ...)
{
    Text text = {.allocator = r->diff->arena->allocator};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    (void)VECTOR_PUSH(r->diff->arena, r->change->sources, str_copy(r->diff->arena, text_str(&text)));
    text_free(&text);
}

/* Parameters or fields. Private ones take no position. */
typedef struct {
    const Member *at, *end;
} Positions;

static Positions source_parameters(const UnitFunction *function)
{
    return (Positions){function->parameters, function->parameters + function->parameter_count};
}

static Positions source_fields(const UnitCase *item)
{
    return (Positions){item->fields, item->fields + item->field_count};
}

static const Member *source_next(Positions *positions)
{
    while (positions->at < positions->end && positions->at->flags & MEMBER_PRIVATE)
        positions->at++;
    return positions->at < positions->end ? positions->at++ : NULL;
}

static const Member *source_find(Positions positions, Str name)
{
    for (; positions.at < positions.end; positions.at++)
        if (str_equal(positions.at->name, name))
            return positions.at;
    return NULL;
}

/* Names the first position that has changed hands, or rather one where the compiler would not notice.
 * `prefix` is empty, or the case's name and a dot. False if all kept their places. */
static bool source_compare_order(const Recompiling *r, Str prefix, Positions before, Positions after,
                                 const char *verb)
{
    const Member *lost = NULL, *taker = NULL;
    bool same_type = false;
    Positions rest = after;
    for (const Member *was, *now; !same_type && (was = source_next(&before)) && (now = source_next(&rest));) {
        const Member *moved = str_equal(was->name, now->name) ? NULL : source_find(after, was->name);
        same_type = moved && moved->type == now->type;
        if (same_type || (moved && !lost)) {
            lost = was;
            taker = now;
        }
    }
    if (lost)
        source_say(
            r, "`%.*s%.*s` has taken the place of `%.*s`%s a source that %s by position %s", STR_ARG(prefix),
            STR_ARG(taker->name), STR_ARG(lost->name), same_type ? " and has its type, so" : ", so", verb,
            same_type ? "may still compile, but change meaning" : "may stop compiling, or change meaning");
    return lost != NULL;
}

static bool source_is_method(const UnitFunction *function)
{
    return function->parameter_count && str_equal(function->parameters[0].name, STR("self"));
}

static bool source_is_in_interface(Export export)
{
    uint32_t owner = diff_function(export)->owner;
    return owner != NO_INDEX && export.home->unit.declarations.items[owner].kind == DECLARATION_INTERFACE;
}

static void source_compare_functions(const Recompiling *r, const UnitFunction *was, const UnitFunction *now)
{
    bool moved =
        source_compare_order(r, STR(""), source_parameters(was), source_parameters(now), "passes it");
    if (moved && source_is_in_interface(r->was))
        source_say(r, "a source that implements it in the old order would stop compiling");
    if (!source_is_method(was) && was->parameter_count < now->parameter_count)
        source_say(r, "it takes more parameters, so a source that holds it as a value would stop compiling");
}

static Interfaces source_interfaces(Side *side, Export type)
{
    const Interfaces *list = interfaces_of(&side->program, type.home, type.symbol.index, NULL);
    return list ? *list : (Interfaces){0};
}

/* The method that a type takes from one of its interfaces; NULL if there is none. */
static const UnitFunction *source_find_default(Side *side, Export type, Str name)
{
    Interfaces listed = source_interfaces(side, type);
    for (uint32_t i = 0; i < listed.count; i++) {
        const Type *interface = listed.items[i].type;
        uint32_t index = link_find_method(interface->module, interface->index, name);
        const UnitFunction *method =
            index == NO_INDEX ? NULL : unit_function(&interface->module->unit, index);
        if (method && method->exported &&
            (method->kind == FUNCTION_PLAIN || diff_declaration(type)->kind == DECLARATION_INTERFACE))
            return method;
    }
    return NULL;
}

static void source_say_new_default(const Recompiling *r, Str interface, Str name)
{
    source_say(
        r,
        "the new default `%.*s` may clash with a method that an implementer of %.*s has or takes: its source "
        "would then stop compiling, or change meaning by overriding the default",
        STR_ARG(name), STR_ARG(interface));
}

/* A method that only one version declares. In the other, a default may answer to its name. */
static void source_compare_lone_method(const Recompiling *r)
{
    Export lone = r->was.home ? r->was : r->now;
    Side *other = r->was.home ? &r->diff->new : &r->diff->old;
    const UnitFunction *method = diff_function(lone);
    if (!method || method->owner == NO_INDEX)
        return;
    Str owner = lone.home->unit.declarations.items[method->owner].name;
    Str name = str_slice(method->name, owner.size + 1, method->name.size);
    Str full = r->change->name; /* `module.Type.method`, by the module that is being compared */
    Export type =
        diff_export(link_module(other->linker, str_slice(full, 0, full.size - method->name.size - 1)), owner);
    if (!diff_declaration(type))
        return;
    const UnitFunction *fallback = source_find_default(other, type, name);
    if (fallback)
        source_compare_order(r, STR(""), source_parameters(r->was.home ? method : fallback),
                             source_parameters(r->was.home ? fallback : method), "passes it");
    else if (r->now.home && source_is_in_interface(lone) && method->kind == FUNCTION_PLAIN)
        source_say_new_default(r, owner, name);
}

/* Fields and methods share one namespace, in which even a private field comes before a default. */
static void source_compare_hidden_defaults(const Recompiling *r, const UnitCase *was, const UnitCase *now)
{
    for (uint32_t i = 0; i < now->field_count; i++) {
        Str name = now->fields[i].name;
        bool had_method = link_find_method(r->was.home, r->was.symbol.index, name) != NO_INDEX ||
                          source_find_default(&r->diff->old, r->was, name);
        if (had_method && !source_find(source_fields(was), name) &&
            source_find_default(&r->diff->new, r->now, name))
            source_say(
                r,
                "the new field `%.*s` hides a method, so a source that calls that would stop compiling, "
                "or change meaning",
                STR_ARG(name));
    }
}

static void source_compare_enums(const Recompiling *r, const UnitDeclaration *was, const UnitDeclaration *now)
{
    Table cases = {0};
    for (uint32_t i = 0; i < now->case_count; i++)
        table_set(&cases, r->diff->arena, now->cases[i].name, &now->cases[i]);
    for (const UnitCase *before = was->cases; before < was->cases + was->case_count; before++) {
        const UnitCase *after = table_get(&cases, before->name);
        if (after && !before->field_count && after->field_count)
            source_say(
                r, "`%.*s` has gained fields, so a source that builds it without `()` would stop compiling",
                STR_ARG(before->name));
        else if (after && before->field_count)
            source_compare_order(r, str_format(r->diff->arena, "%.*s.", STR_ARG(before->name)),
                                 source_fields(before), source_fields(after), "builds or matches it");
    }
    if (now->open && !was->open)
        source_say(r, "it is now open, so a source that matches it without `_` would stop compiling");
}

/* An interface that comes to list another brings its implementers that one's defaults. */
static void source_compare_listed(const Recompiling *r, Str owner)
{
    Interfaces listed = source_interfaces(&r->diff->new, r->now);
    for (uint32_t i = 0; i < listed.count; i++) {
        const Type *interface = listed.items[i].type;
        const UnitDeclaration *declaration = type_declaration(interface);
        for (uint32_t k = 0; k < declaration->method_count; k++) {
            const UnitFunction *method = unit_function(&interface->module->unit, declaration->methods[k]);
            Str name = str_slice(method->name, declaration->name.size + 1, method->name.size);
            if (method->exported && link_find_method(r->was.home, r->was.symbol.index, name) == NO_INDEX &&
                !source_find_default(&r->diff->old, r->was, name))
                source_say_new_default(r, owner, name);
        }
    }
}

static void source_compare_types(const Recompiling *r, const UnitDeclaration *was, const UnitDeclaration *now)
{
    if (was->kind == DECLARATION_ENUM) {
        source_compare_enums(r, was, now);
    } else if (was->kind == DECLARATION_INTERFACE) {
        source_compare_listed(r, now->name);
    } else {
        source_compare_order(r, STR(""), source_fields(was->cases), source_fields(now->cases),
                             "builds or matches it");
        source_compare_hidden_defaults(r, was->cases, now->cases);
    }
}

void diff_source(Diff *diff, DiffChange *change, Export was, Export now)
{
    Recompiling r = {diff, change, was, now};
    const UnitDeclaration *before = diff_declaration(was), *after = diff_declaration(now);
    if (before && after && before->kind == after->kind)
        source_compare_types(&r, before, after);
    else if (diff_function(was) && diff_function(now))
        source_compare_functions(&r, diff_function(was), diff_function(now));
    else if (!was.home || !now.home)
        source_compare_lone_method(&r);
}
