/* Opens the packages of a plan as a build comes to import them, and tells which scope and folder each name
 * belongs to. A package that is sources is shown as if it had been compiled. */
#include "compiler/build/package.h"

#include "compiler/build/find.h"

enum { PACKAGE_DEEPEST_TEST = 16 };

/* A package that is a folder of sources. Its units are in memory, and the rest of its files on disk. */
typedef struct {
    Root root; /* first, so that its functions can find the rest */
    Root *folder;
    Build *build;
    Table units; /* BuildVariant, by the path of its unit */
    RootPaths paths;
} SourceRoot;

static RootStatus source_root_read(Root *root, Str path, bool keep, Str *content, Text *error)
{
    SourceRoot *package = (SourceRoot *)root;
    if (!str_ends_with(path, STR(".bc")) || str_starts_with(path, STR(ROOT_ASSETS)))
        return package->folder->read(package->folder, path, keep, content, error);
    const BuildVariant *variant = table_get(&package->units, path);
    if (variant) {
        *content = variant->unit;
        return ROOT_FOUND;
    }
    const Workspace *workspace = package->build->options.workspace;
    Str source =
        str_format(root->arena, "%.*s%.*s.src", STR_ARG(root->prefix), (int)path.size - 3, path.bytes);
    if (!workspace->is_file(workspace, source.bytes))
        return ROOT_ABSENT;
    text_format(error, "%s has not been compiled, as the program does not import it", source.bytes);
    return ROOT_FAILED;
}

static bool source_root_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    SourceRoot *package = (SourceRoot *)root;
    if (folder.size)
        return package->folder->list(package->folder, folder, arena, paths, error);
    for (uint32_t i = 0; i < package->paths.count; i++)
        (void)VECTOR_PUSH(arena, *paths, package->paths.items[i]);
    return !arena->failed;
}

bool build_has_sources(const Root *root)
{
    return root->read == source_root_read;
}

void build_add_to_package(Build *build, BuildModule *module)
{
    SourceRoot *package = (SourceRoot *)module->scope->root;
    Text path = {.allocator = build->arena.allocator};
    for (uint32_t i = 0; i < module->variants.count; i++) {
        text_clear(&path);
        root_unit_path(module->name, module->variants.items[i].platform, &path);
        Str key = str_copy(&build->arena, text_str(&path));
        table_set(&package->units, &build->arena, key, &module->variants.items[i]);
        VECTOR_PUSH(&build->arena, package->paths, key);
    }
    text_free(&path);
}

static Str build_package_key(Build *build, Str name, PackageVersion version)
{
    return str_format(&build->arena, "%.*s-%u", STR_ARG(name), (unsigned)version.major);
}

static bool build_folder_has(Build *build, const Root *folder, const char *name)
{
    const Workspace *workspace = build->options.workspace;
    return workspace->is_file(workspace,
                              str_format(&build->arena, "%.*s%s", STR_ARG(folder->prefix), name).bytes);
}

static Root *build_open_block(Build *build, const Manifest *block, Text *error)
{
    const Workspace *workspace = build->options.workspace;
    WorkspaceArchive opened;
    if (!workspace->open_archive(workspace, block->at.bytes, &opened, error))
        return NULL;
    VECTOR_PUSH(&build->arena, build->opened, opened);
    Root *root = opened.root;
    if (root->on_disk &&
        (build_folder_has(build, root, "lang.toml") || !build_folder_has(build, root, ROOT_MANIFEST))) {
        SourceRoot package = {.root = {.arena = &build->arena,
                                       .prefix = root->prefix,
                                       .on_disk = true,
                                       .manifest = *block,
                                       .read = source_root_read,
                                       .list = source_root_list},
                              .folder = root,
                              .build = build};
        return arena_copy(&build->arena, &package, sizeof package);
    }
    if (root->on_disk && !root_read_manifest(root, error))
        return NULL;
    if (str_equal(root->manifest.package, block->package) &&
        scope_compare_versions(root->manifest.version, block->version) == 0)
        return root;
    text_format(error, "%s is not the package %s " VERSION_FORMAT, block->at.bytes, block->package.bytes,
                VERSION_ARG(block->version));
    return NULL;
}

static bool build_seek_package(void *context, const Scope *wanted, Root **best, Text *error)
{
    Build *build = context;
    const Manifest *block =
        table_get(&build->planned, build_package_key(build, wanted->name, wanted->version));
    if (block && !(*best = build_open_block(build, block, error)))
        return false;
    if (build->options.program && !packages_consider(build->options.program, wanted, best, error))
        return false;
    for (uint32_t i = 0; i < build->roots.count; i++) {
        Root *archive = build->roots.items[i].archive.root;
        if (archive && !packages_consider(archive, wanted, best, error))
            return false;
    }
    return true;
}

static bool build_take_plan(Build *build, const Plan *plan, Text *error)
{
    for (uint32_t i = 1; i < plan->count; i++) {
        Manifest *block = &plan->items[i];
        if (!block->package.size) {
            text_format(error, "the plan does not say which package %s is", block->at.bytes);
            return false;
        }
        table_set(&build->planned, &build->arena, build_package_key(build, block->package, block->version),
                  block);
    }
    Str at = plan->items[0].at;
    build->in_project = !build->options.program;
    if (build->in_project && !str_equal(at, STR(".")))
        build->project = str_format(&build->arena, "%s%s", at.bytes,
                                    build->options.workspace->name_start(at) < at.size ? "/" : "");
    return packages_add_needs(&build->packages, &plan->items[0], at, error);
}

bool build_open_packages(Build *build)
{
    Packages *packages = &build->packages;
    *packages = (Packages){.arena = &build->arena, .seek = build_seek_package, .context = build};
    build->project = STR("");
    const Root *program = build->options.program;
    Text error = {.allocator = build->arena.allocator};
    bool good = (!build->options.plan || build_take_plan(build, build->options.plan, &error)) &&
                (!program || packages_add_needs(packages, &program->manifest, root_name(program), &error));
    for (uint32_t i = 0; good && i < build->roots.count; i++) {
        Root *archive = build->roots.items[i].archive.root;
        /* A compiled program has said what it needs, so a package is only offered to it. */
        if (archive && program && program->manifest.needs.count && archive->manifest.package.size)
            archive->apart = true;
        else if (archive)
            good = packages_add_root(packages, archive, &error);
    }
    if (!good)
        build_fail(build, "%s", text_str(&error).bytes);
    text_free(&error);
    return good;
}

void build_close_packages(Build *build)
{
    for (uint32_t i = 0; i < build->opened.count; i++)
        build->options.workspace->close_archive(build->options.workspace, build->opened.items[i]);
}

/* Whether a root of sources lies in the project's `tests/`, where the project's modules come first. */
static bool build_is_in_tests(Build *build, Str home)
{
    if (!build->in_project || str_equal(home, build->project))
        return false;
    const Workspace *workspace = build->options.workspace;
    bool added;
    TableValue *known = table_add(&build->test_homes, &build->arena, home, &added);
    Str tests = added ? str_format(&build->arena, "%.*stests", STR_ARG(build->project)) : STR("");
    for (int depth = 0; added && !known->number && depth < PACKAGE_DEEPEST_TEST; depth++) {
        known->number =
            workspace->is_same(workspace, home.size ? str_copy(&build->arena, home).bytes : ".", tests.bytes);
        home = str_format(&build->arena, "%.*s../", STR_ARG(home));
    }
    return known->number;
}

static Str build_clash(Build *build, Str source, Str package)
{
    return str_format(&build->arena, "%.*s has a name that belongs to the package %.*s: rename it",
                      STR_ARG(source), STR_ARG(package));
}

Str build_resolve(Build *build, Scope **scope, Str *home, Str *name)
{
    Scope *from = *scope;
    Str own = *name, problem = {0};
    Scope *target = scope_resolve(from, &own, &build->arena, NULL);
    if (!target)
        return STR("none of the packages that are needed here uses that major version");
    if (target == from && own.size == name->size) {
        if (from->kind == SCOPE_PROGRAM && build_is_in_tests(build, *home) &&
            catalog_find_source(&build->catalog, build->project, own).size)
            *home = build->project;
        return problem;
    }
    bool has_sources =
        from->kind == SCOPE_PROGRAM ? !build_is_in_tests(build, *home) : build_has_sources(from->root);
    Str rival =
        has_sources && own.size == name->size ? catalog_find_source(&build->catalog, *home, own) : (Str){0};
    if (rival.size)
        return build_clash(build, rival, target->name);
    Text error = {.allocator = build->arena.allocator};
    if (packages_open(target, &error) == ROOT_FOUND) {
        *scope = target;
        *home = target->root->prefix;
        *name = own;
    } else {
        problem = str_copy(&build->arena, text_str(&error));
    }
    text_free(&error);
    return problem;
}

bool build_place_named(Build *build, Str path, bool may_rename, Str *home, Str *name)
{
    const Workspace *workspace = build->options.workspace;
    if (build->in_project && workspace->is_same(workspace, home->size ? home->bytes : ".",
                                                build->project.size ? build->project.bytes : "."))
        *home = build->project;
    const ScopeNeed *need = scope_need_for(&build->packages.program, *name);
    if (may_rename && build_is_in_tests(build, *home) &&
        (need || catalog_find_source(&build->catalog, build->project, *name).size))
        *name = str_format(&build->arena, "tests.%.*s", STR_ARG(*name));
    else if (need)
        return build_fail(build, "%s", build_clash(build, path, need->name).bytes);
    return true;
}

bool build_list_exports(Build *build, Root *folder, Str package, RootPaths *modules)
{
    Arena *arena = &build->arena;
    CatalogFiles top = {0};
    catalog_find(&build->catalog, folder->prefix, package, &top);
    RootPaths paths = {0};
    for (uint32_t i = 0; i < top.count; i++)
        VECTOR_PUSH(arena, paths, str_slice(top.items[i].path, folder->prefix.size, top.items[i].path.size));
    Text error = {.allocator = arena->allocator};
    bool good = root_list(folder, str_format(arena, "%.*s/", STR_ARG(package)), arena, &paths, &error) ||
                build_fail(build, "%s", text_str(&error).bytes);
    text_free(&error);
    for (uint32_t i = 0; i < paths.count; i++) {
        Str path = paths.items[i];
        RootUnit unit;
        if (str_ends_with(path, STR(".src")) &&
            root_parse_unit_path(arena, str_format(arena, "%.*s.bc", (int)path.size - 4, path.bytes),
                                 &unit) &&
            !(modules->count && str_equal(modules->items[modules->count - 1], unit.module)))
            VECTOR_PUSH(arena, *modules, unit.module);
    }
    return good;
}
