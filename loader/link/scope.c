/* The names of packages and their modules, and which scope an import leads to. */
#include "base/compact.h"

#include "loader/link/scope.h"

enum { SCOPE_LONGEST_NAME = 64, SCOPE_MOST_DIGITS = 9 };

int scope_compare_versions(PackageVersion a, PackageVersion b)
{
    const uint32_t left[] = {a.major, a.minor, a.patch}, right[] = {b.major, b.minor, b.patch};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static bool scope_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

bool scope_take_number(Str *text, uint32_t *number)
{
    size_t size = 0;
    for (*number = 0; size < text->size && scope_is_digit(text->bytes[size]); size++)
        *number = *number * 10 + (uint32_t)(text->bytes[size] - '0');
    bool good = size == 1 || (size > 1 && size <= SCOPE_MOST_DIGITS && text->bytes[0] != '0');
    *text = str_slice(*text, size, text->size);
    return good;
}

bool scope_is_package_name(Str name)
{
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.bytes[i];
        if (!(byte >= 'a' && byte <= 'z') && !(i && (byte == '_' || scope_is_digit(byte))))
            return false;
    }
    return name.size && name.size <= SCOPE_LONGEST_NAME && !str_equal(name, STR("std"));
}

bool scope_add_need(Scope *scope, Arena *arena, ScopeNeed need)
{
    if (!VECTOR_PUSH(arena, scope->needs, need))
        return false;
    TableValue *position = table_add(&scope->need_positions, arena, need.name, NULL);
    if (position)
        position->number = scope->needs.count - 1;
    else
        scope->needs.count--;
    return position != NULL;
}

const ScopeNeed *scope_need_for(const Scope *scope, Str module)
{
    const TableValue *position =
        scope->needs.count ? table_find(&scope->need_positions, str_before(module, '.')) : NULL;
    return position ? &scope->needs.items[position->number] : NULL;
}

bool scope_exports(Str package, Str module)
{
    return str_equal(str_before(module, '.'), package);
}

Scope *scope_lender(Scope *from, Str module)
{
    for (Scope *lender; from->kind == SCOPE_PLUGIN && (lender = table_get(&from->lenders, module));)
        from = lender;
    return from;
}

ScopedName scope_split_name(Str name)
{
    ScopedName parts = {.package = str_before(name, '@')};
    if (parts.package.size < name.size && scope_is_package_name(parts.package)) {
        Str rest = str_slice(name, parts.package.size + 1, name.size);
        if (scope_take_number(&rest, &parts.major) && str_starts_with(rest, STR("."))) {
            parts.module = str_slice(rest, 1, rest.size);
            return parts;
        }
    }
    return (ScopedName){.module = name};
}

/* Breadth first, as the package is most often one that `from` needs itself. */
static Scope *scope_search(Scope *from, ScopedName wanted, Arena *scratch, uint64_t *steps)
{
    VECTOR(const Scope *) queue = {0};
    Table seen = {0};
    (void)VECTOR_PUSH(scratch, queue, from);
    for (uint32_t next = 0; next < queue.count; next++) {
        const Scope *scope = queue.items[next];
        const ScopeNeed *found = scope_need_for(scope, wanted.package);
        if (found && found->version.major == wanted.major)
            return found->scope;
        if (steps)
            *steps += 16 * (1 + (uint64_t)scope->needs.count);
        for (uint32_t i = 0; i < scope->needs.count; i++) {
            Scope *const *needed = &scope->needs.items[i].scope;
            bool added = false;
            if (table_add(&seen, scratch, (Str){(const char *)needed, sizeof(Scope *)}, &added) && added)
                (void)VECTOR_PUSH(scratch, queue, *needed);
        }
    }
    return NULL;
}

Scope *scope_resolve(Scope *from, Str *name, Arena *scratch, uint64_t *steps)
{
    from = scope_lender(from, *name);
    ScopedName parts = scope_split_name(*name);
    *name = parts.module;
    if (parts.package.size)
        return scope_search(from, parts, scratch, steps);
    const ScopeNeed *need = scope_need_for(from, parts.module);
    return need ? need->scope : from;
}

void scope_write_name(const Scope *from, const Scope *home, Str module, Text *out)
{
    const ScopeNeed *need = scope_need_for(from, module);
    if (home && home->kind == SCOPE_PACKAGE && home != (need ? need->scope : from))
        text_format(out, "%.*s@%u.", STR_ARG(home->name), (unsigned)home->version.major);
    text_add(out, module);
}

Str scope_source(const Scope *scope, Arena *arena, Str source)
{
    return scope->kind != SCOPE_PACKAGE
               ? source
               : str_format(arena, "%.*s-" VERSION_FORMAT "/%.*s", STR_ARG(scope->name),
                            VERSION_ARG(scope->version), STR_ARG(source));
}

void scope_describe(const Scope *scope, Text *out)
{
    if (scope->kind == SCOPE_PLUGIN)
        text_format(out, "the plug-in %.*s", STR_ARG(scope->name));
    else if (scope->name.size)
        text_format(out, "%.*s " VERSION_FORMAT, STR_ARG(scope->name), VERSION_ARG(scope->version));
    else
        text_add(out, STR("the program"));
}
