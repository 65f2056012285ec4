/* The scopes of a program's packages, and the choice of a root for each. */
#include "base/compact.h"

#include "loader/roots/packages.h"

typedef struct {
    Scope scope; /* first, so that a package's Scope is its Package */
    Packages *owner;
} Package;

/* ---- A folder under ROOT_PACKAGES, as a root ---- */

typedef struct {
    Root root; /* first, so that its functions can find the rest */
    Root *outer;
    Str folder;
} InnerRoot;

static RootStatus inner_read(Root *root, Str path, bool keep, Str *content, Text *error)
{
    InnerRoot *inner = (InnerRoot *)root;
    Text whole = {.allocator = root->arena->allocator};
    text_add(&whole, inner->folder);
    text_add(&whole, path);
    root->arena->failed |= whole.failed;
    RootStatus status =
        whole.failed ? ROOT_FAILED : inner->outer->read(inner->outer, text_str(&whole), keep, content, error);
    text_free(&whole);
    return status;
}

static bool inner_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    InnerRoot *inner = (InnerRoot *)root;
    uint32_t kept = paths->count;
    Str whole = str_format(arena, "%.*s%.*s", STR_ARG(inner->folder), STR_ARG(folder));
    if (arena->failed || !inner->outer->list(inner->outer, whole, arena, paths, error))
        return false;
    for (uint32_t i = kept; i < paths->count; i++) {
        Str path = str_slice(paths->items[i], inner->folder.size, paths->items[i].size);
        if (folder.size || !str_starts_with(path, STR(ROOT_ASSETS)))
            paths->items[kept++] = path;
    }
    paths->count = kept;
    return true;
}

static Root *inner_open(Root *outer, const Scope *wanted, Text *error)
{
    Arena *arena = outer->arena;
    Str folder = root_package_folder(arena, wanted);
    InnerRoot inner = {{.arena = arena,
                        .prefix = str_format(arena, "%.*s%.*s", STR_ARG(outer->prefix), STR_ARG(folder)),
                        .on_disk = outer->on_disk,
                        .read = inner_read,
                        .list = inner_list},
                       outer,
                       folder};
    Root *root = arena_copy(arena, &inner, sizeof inner);
    return !arena->failed && root_read_manifest(root, error) ? root : NULL;
}

/* ---- Scopes ---- */

static Str packages_key(Packages *packages, Str name, PackageVersion version)
{
    char *key = arena_take(packages->arena, name.size + sizeof version.major);
    if (!key)
        return STR("");
    memcpy(key, name.bytes, name.size);
    memcpy(key + name.size, &version.major, sizeof version.major);
    return (Str){key, name.size + sizeof version.major};
}

void packages_share(Packages *packages, Scope *scope)
{
    table_set(&packages->known, packages->arena, packages_key(packages, scope->name, scope->version), scope);
}

static Scope *packages_scope(Packages *packages, const ScopeNeed *need)
{
    Arena *arena = packages->arena;
    Str key = packages_key(packages, need->name, need->version);
    Scope *scope = table_get(&packages->known, key);
    if (scope || arena->failed)
        return scope;
    Package package = {
        {.kind = SCOPE_PACKAGE, .name = str_slice(key, 0, need->name.size), .version = need->version},
        packages};
    scope = arena_copy(arena, &package, sizeof package);
    return scope && VECTOR_PUSH(arena, packages->scopes, scope) &&
                   table_set(&packages->known, arena, key, scope)
               ? scope
               : NULL;
}

static bool packages_add_need(Packages *packages, Scope *scope, ScopeNeed need, Str origin, Text *error)
{
    ScopeNeed *known = (ScopeNeed *)scope_need_for(scope, need.name);
    if (!known) {
        need.scope = packages_scope(packages, &need);
        need.name = need.scope ? need.scope->name : need.name;
        return need.scope && scope_add_need(scope, packages->arena, need);
    }
    if (known->version.major != need.version.major) {
        text_format(error,
                    "%.*s is for %.*s %u, but the program has %.*s %u, and can import only one by that name",
                    STR_ARG(origin), STR_ARG(need.name), (unsigned)need.version.major, STR_ARG(need.name),
                    (unsigned)known->version.major);
        return false;
    }
    if (scope_compare_versions(need.version, known->version) > 0)
        known->version = need.version;
    if (known->may != need.may)
        known->may = rights_allowed(known->may) & rights_allowed(need.may);
    return true;
}

static bool packages_add_each(Packages *packages, Scope *scope, const Manifest *manifest, Str origin,
                              Text *error)
{
    for (uint32_t i = 0; i < manifest->needs.count; i++)
        if (!packages_add_need(packages, scope, manifest->needs.items[i], origin, error))
            return false;
    return true;
}

bool packages_add_needs(Packages *packages, const Manifest *manifest, Str origin, Text *error)
{
    Scope *program = &packages->program;
    if (manifest->package.size && !program->name.size) {
        program->name = str_copy(packages->arena, manifest->package);
        program->version = manifest->version;
    }
    return packages_add_each(packages, program, manifest, origin, error);
}

bool packages_add_root(Packages *packages, Root *root, Text *error)
{
    const Manifest *manifest = &root->manifest;
    if (!manifest_is_library(manifest))
        return packages_add_needs(packages, manifest, root_name(root), error);
    root->apart = true;
    ScopeNeed need = {manifest->package, manifest->version, RIGHTS_ALL, NULL};
    /* Another major version may be there for a package that needs it. */
    return scope_need_for(&packages->program, need.name) ||
           packages_add_need(packages, &packages->program, need, root_name(root), error);
}

static bool packages_is_of(const Manifest *manifest, const Scope *wanted)
{
    return str_equal(manifest->package, wanted->name) && manifest->version.major == wanted->version.major;
}

bool packages_consider(Root *root, const Scope *wanted, Root **best, Text *error)
{
    /* One that is offered as a package must not bring others, which would take their rights. */
    bool is_program = !root->apart && root->manifest.main.size && root->manifest.needs.count;
    if (is_program && !packages_is_of(&root->manifest, wanted))
        root = inner_open(root, wanted, error);
    if (root && packages_is_of(&root->manifest, wanted) &&
        (!*best || scope_compare_versions(root->manifest.version, (*best)->manifest.version) > 0))
        *best = root;
    return root != NULL;
}

RootStatus packages_open(Scope *scope, Text *error)
{
    if (scope->root)
        return ROOT_FOUND;
    Packages *packages = ((Package *)scope)->owner;
    Root *root = NULL;
    if (!packages->seek(packages->context, scope, &root, error))
        return ROOT_FAILED;
    if (!root) {
        text_format(
            error,
            "it is in the package %.*s, of which the program has no version %u: name %.*s-" VERSION_FORMAT
            ".tar.gz or a later one with -L, or with -I when compiling",
            STR_ARG(scope->name), (unsigned)scope->version.major, STR_ARG(scope->name),
            VERSION_ARG(scope->version));
        return ROOT_ABSENT;
    }
    if (!packages_add_each(packages, scope, &root->manifest, root_name(root), error))
        return ROOT_FAILED;
    scope->version = root->manifest.version;
    scope->root = root;
    return ROOT_FOUND;
}

RootStatus packages_find(Scope *scope, Str module, Str system, RootUnit *unit, Text *error)
{
    RootStatus status = packages_open(scope, error);
    if (status != ROOT_FOUND)
        return status;
    status = root_find(scope->root, module, system, unit, error);
    if (status == ROOT_ABSENT) {
        scope_describe(scope, error);
        text_format(error, ", in %.*s, has no such module%s", STR_ARG(root_name(scope->root)),
                    root_has_module(scope->root, module) ? " for this system" : "");
        packages_explain_absence(((Package *)scope)->owner, scope, module, error);
    }
    return status;
}

bool packages_open_all(Packages *packages, Text *error)
{
    Text cause = {.allocator = packages->arena->allocator};
    bool failed = false;
    for (uint32_t i = 0; i < packages->scopes.count && !failed; i++) {
        text_clear(&cause);
        failed = packages_open(packages->scopes.items[i], &cause) == ROOT_FAILED;
    }
    if (failed)
        text_add(error, text_str(&cause));
    text_free(&cause);
    return !failed;
}

void packages_explain_absence(Packages *packages, const Scope *scope, Str module, Text *out)
{
    Text ignored = {.allocator = packages->arena->allocator};
    (void)packages_open_all(packages, &ignored);
    text_free(&ignored);
    for (uint32_t i = 0; i < packages->scopes.count; i++) {
        const Scope *other = packages->scopes.items[i];
        if (str_equal(other->name, scope->name) || !other->root || !root_has_module(other->root, module))
            continue;
        bool exported = scope_exports(other->name, module);
        text_format(out, "; %.*s is %s the package ", STR_ARG(module), exported ? "in" : "private to");
        scope_describe(other, out);
        if (exported) {
            text_add(out, STR(", which "));
            scope_describe(scope, out);
            text_add(out, STR(" does not list among its needs"));
        } else {
            text_format(out, ", which exports only %.*s and %.*s.*", STR_ARG(other->name),
                        STR_ARG(other->name));
        }
        return;
    }
}

bool packages_explain_unused(const Packages *packages, const Root *root, bool or_same, Text *out)
{
    const Manifest *manifest = &root->manifest;
    const Scope *rival = NULL;
    for (uint32_t i = 0; i < packages->scopes.count; i++) {
        const Scope *scope = packages->scopes.items[i];
        if (packages_is_of(manifest, scope) || (!rival && str_equal(scope->name, manifest->package)))
            rival = scope;
    }
    bool same_major = rival && packages_is_of(manifest, rival);
    int order = same_major ? scope_compare_versions(rival->version, manifest->version) : 1;
    if (!rival || (same_major && (!rival->root || rival->root == root)) || order < (or_same ? 0 : 1))
        return false;
    text_format(out, "%.*s is not used: it is %.*s " VERSION_FORMAT ", and the program has ",
                STR_ARG(root_name(root)), STR_ARG(manifest->package), VERSION_ARG(manifest->version));
    scope_describe(rival, out);
    text_add(out, str_from(!same_major ? ", of another major version"
                           : order     ? ", which is newer"
                                       : " already"));
    return true;
}
