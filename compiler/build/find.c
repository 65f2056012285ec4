/* Finds the module behind an import: in its package if it has one; else in the root of the named source, then
 * in the project, then in each -I. */
#include "compiler/build/find.h"

#include "compiler/build/package.h"
#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"

bool build_fail(const Build *build, const char *format, ...)
{
    Text line = {.allocator = build->arena.allocator};
    text_format(&line, "%s: ", build->options.command);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    text_byte(&line, '\n');
    build->options.workspace->report(build->options.workspace, text_str(&line));
    text_free(&line);
    return false;
}

void build_report(const Build *build, Source *source)
{
    Text messages = {.allocator = build->arena.allocator};
    source_report(source, &messages);
    build->options.workspace->report(build->options.workspace, text_str(&messages));
    text_free(&messages);
}

const char *build_read(Build *build, Str path, Str *content)
{
    return build->options.workspace->read(build->options.workspace, path.bytes, &build->arena, content);
}

size_t build_name_start(const Build *build, Str path)
{
    return build->options.workspace->name_start(path);
}

bool build_open_includes(Build *build)
{
    const Workspace *workspace = build->options.workspace;
    Text error = {.allocator = build->arena.allocator};
    bool good = true;
    for (size_t i = 0; i < build->options.include_count && good; i++) {
        const char *path = build->options.includes[i];
        Str whole = str_from(path);
        BuildRoot root = {.folder = str_format(&build->arena, "%s%s", path,
                                               build_name_start(build, whole) < whole.size ? "/" : "")};
        if (workspace->is_file(workspace, path) &&
            !workspace->open_archive(workspace, path, &root.archive, &error))
            good = build_fail(build, "%s", text_str(&error).bytes);
        VECTOR_PUSH(&build->arena, build->roots, root);
    }
    text_free(&error);
    return good;
}

static void build_add_import(Build *build, BuildModule *module, Str name)
{
    if (!unit_is_standard(name))
        VECTOR_PUSH(&build->arena, module->imports, str_copy(&build->arena, name));
}

bool build_inspect(Build *build, BuildModule *module, BuildVariant *variant, Text *error)
{
    Arena scratch = {.allocator = build->arena.allocator};
    Unit unit;
    bool sound = unit_read(&scratch, variant->unit, variant->source_path.size != 0, &unit, error);
    if (sound && (!str_equal(unit.name, module->name) || !str_equal(unit.platform, variant->platform))) {
        text_format(error, "it was compiled from %.*s, as the module `%.*s`", STR_ARG(unit.source),
                    STR_ARG(unit.name));
        sound = false;
    }
    if (sound)
        variant->interface_hash = unit.interface_hash;
    /* A compiled library may import a module of which there is only the source. */
    for (uint32_t i = 1;
         sound && !variant->source_path.size && !build->options.named_only && i < unit.modules.count; i++)
        build_add_import(build, module, unit.modules.items[i].name);
    arena_free(&scratch);
    return sound;
}

Str build_scan(Build *build, BuildModule *module, const BuildVariant *variant)
{
    Arena scratch = {.allocator = build->arena.allocator};
    Source source;
    Ast ast = {0};
    if (source_open(&source, &scratch, &(SourceFile){variant->source_path, variant->source}, 1))
        parser_run(&source, module ? PARSE_IMPORTS_ONLY : PARSE_NAME_ONLY, &ast);
    for (const Item *item = module ? ast.items : NULL; item; item = item->next)
        build_add_import(build, module, item->path);
    Str name = str_copy(&build->arena, ast.module);
    arena_free(&scratch);
    return name;
}

BuildModule *build_entry(Build *build, Scope *scope, Str home, Str name, bool *added)
{
    Str key = str_format(&build->arena, "%p%.*s\n%.*s", (void *)scope, STR_ARG(home), STR_ARG(name));
    TableValue *value = table_add(&build->modules, &build->arena, key, added);
    if (*added)
        value->pointer = arena_copy(&build->arena,
                                    &(BuildModule){.name = str_slice(key, key.size - name.size, key.size),
                                                   .scope = scope,
                                                   .home = home},
                                    sizeof(BuildModule));
    return value->pointer;
}

BuildVariant *build_variant(BuildModule *module, Str platform)
{
    for (uint32_t i = 0; i < module->variants.count; i++)
        if (str_equal(module->variants.items[i].platform, platform))
            return &module->variants.items[i];
    return NULL;
}

Str build_unit_path(Build *build, Str source_path)
{
    return str_format(&build->arena, "%.*s.bc", (int)source_path.size - 4, source_path.bytes);
}

void build_add_source(Build *build, BuildModule *module, CatalogFile file)
{
    BuildVariant variant = {.platform = file.name.platform,
                            .source_path = file.path,
                            .unit_path = build_unit_path(build, file.path)};
    const char *failure = build_read(build, file.path, &variant.source);
    if (failure)
        module->problem = str_format(&build->arena, "cannot read %s: %s", file.path.bytes, failure);
    else if (!build_scan(build, module, &variant).size && file.name.stem.size < module->name.size &&
             !module->renamed)
        module->problem = str_format(&build->arena, "%s must start with the line `module %.*s`",
                                     file.path.bytes, STR_ARG(module->name));
    VECTOR_PUSH(&build->arena, module->variants, variant);
}

static void build_add_unit(Build *build, BuildModule *module, BuildVariant variant)
{
    Text error = {.allocator = build->arena.allocator};
    const char *failure = variant.unit.bytes ? NULL : build_read(build, variant.unit_path, &variant.unit);
    if (failure || !build_inspect(build, module, &variant, &error))
        module->problem = str_format(&build->arena, "cannot read %.*s: %s", STR_ARG(variant.unit_path),
                                     failure ? failure : error.bytes);
    else if (module->variants.count && module->variants.items[0].interface_hash != variant.interface_hash &&
             !module->variants.items[0].source_path.size)
        module->problem =
            str_format(&build->arena, "its variants %.*s and %.*s differ in interface",
                       STR_ARG(module->variants.items[0].unit_path), STR_ARG(variant.unit_path));
    VECTOR_PUSH(&build->arena, module->variants, variant);
    text_free(&error);
}

Str build_twin_problem(Build *build, Str name, Str twin)
{
    return str_format(
        &build->arena,
        "`%.*s` and %s differ only in case, which some file systems ignore: spell the name one way",
        STR_ARG(name), twin.bytes);
}

void build_warn_of_leftovers(Build *build, BuildModule *module, CatalogFiles files)
{
    for (uint32_t i = 0; i < files.count && module->variants.count && !build->options.in_memory; i++)
        if (!build_variant(module, files.items[i].name.platform))
            build_fail(
                build,
                "warning: %s has no source; `langrun` may link it, but `lang pack` leaves it out: remove it "
                "if it is left over",
                files.items[i].path.bytes);
}

/* A module that has sources is made of them alone. */
static void build_seek_in_folder(Build *build, BuildModule *module, Str root, Str *hint)
{
    CatalogFiles files = {0};
    Str twin = catalog_find(&build->catalog, root, module->name, &files);
    if (twin.size) {
        *hint = build_twin_problem(build, module->name, twin);
        module->problem = files.count ? *hint : module->problem;
    }
    for (uint32_t i = 0; i < files.count; i++) {
        if (files.items[i].name.source && build->options.named_only)
            *hint = str_format(&build->arena, "%s is not compiled: compile it first, or leave out -c",
                               files.items[i].path.bytes);
        else if (files.items[i].name.source)
            build_add_source(build, module, files.items[i]);
    }
    build_warn_of_leftovers(build, module, files);
    bool has_sources = module->variants.count;
    for (uint32_t i = 0; i < files.count && !has_sources; i++)
        if (!files.items[i].name.source)
            build_add_unit(
                build, module,
                (BuildVariant){.platform = files.items[i].name.platform, .unit_path = files.items[i].path});
}

/* A whole module that is left over among the program's own sources builds here, and not in a fresh clone. A
 * library that comes without its sources is named with -I, where nothing is said. */
static void build_warn_of_orphan(Build *build, const BuildModule *module)
{
    if (!module->variants.count || module->variants.items[0].source_path.size || module->problem.size)
        return;
    /* Under -c, a module that has sources is taken from its units too. */
    if (catalog_find_source(&build->catalog, module->home, module->name).size)
        return;
    build_fail(build,
               "warning: %s has no source, but serves as the module `%.*s`: remove it if its source was "
               "renamed or deleted, or else move it to a folder that -I names",
               module->variants.items[0].unit_path.bytes, STR_ARG(module->name));
}

static void build_seek_in_archive(Build *build, BuildModule *module, Root *archive)
{
    Text error = {.allocator = build->arena.allocator};
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++) {
        RootUnit unit;
        RootStatus status =
            root_find_variant(archive, module->name, i ? variant_tag(i - 1) : STR(""), &unit, &error);
        if (status == ROOT_FOUND)
            build_add_unit(
                build, module,
                (BuildVariant){.platform = unit.platform, .unit_path = unit.origin, .unit = unit.bytes});
        else if (status == ROOT_FAILED)
            module->problem = str_copy(&build->arena, text_str(&error));
    }
    text_free(&error);
}

static Str build_absence(Build *build, const BuildModule *module)
{
    Suggestion suggestion = {.written = module->name};
    Text text = {.allocator = build->arena.allocator};
    text_format(&text, "cannot find the module in %.*s",
                STR_ARG(module->home.size ? module->home : STR("./")));
    catalog_suggest(&build->catalog, module->home, module->name, &suggestion);
    bool own = module->scope->kind == SCOPE_PROGRAM;
    if (own && build->in_project && !str_equal(module->home, build->project)) {
        text_format(&text, " or %.*s", STR_ARG(build->project.size ? build->project : STR("./")));
        catalog_suggest(&build->catalog, build->project, module->name, &suggestion);
    }
    for (uint32_t i = 0; own && i < build->roots.count; i++) {
        text_format(&text, " or %s", build->options.includes[i]);
        catalog_suggest(&build->catalog, build->roots.items[i].folder, module->name, &suggestion);
    }
    for (uint32_t i = 0; i < module->scope->needs.count; i++)
        if (!str_equal(module->scope->needs.items[i].name, module->name))
            suggest_offer(&suggestion, module->scope->needs.items[i].name);
    packages_explain_absence(&build->packages, module->scope, module->name, &text);
    Str standard = str_format(&build->arena, "std.%.*s", STR_ARG(module->name));
    FoundUnit found;
    if (build_find_unit(build, standard, &found, NULL))
        suggestion.best = standard;
    Str problem = str_format(&build->arena, "%s%s", text.bytes, suggest_text(&suggestion, &build->arena));
    text_free(&text);
    return problem;
}

static void build_seek_in_program(Build *build, BuildModule *module, Str *hint)
{
    build_seek_in_folder(build, module, module->home, hint);
    build_warn_of_orphan(build, module);
    if (build->in_project && !module->variants.count && !module->problem.size)
        build_seek_in_folder(build, module, build->project, hint);
    for (uint32_t i = 0; i < build->roots.count && !module->variants.count && !module->problem.size; i++) {
        Root *archive = build->roots.items[i].archive.root;
        if (!archive)
            build_seek_in_folder(build, module, build->roots.items[i].folder, hint);
        else if (!archive->apart)
            build_seek_in_archive(build, module, archive);
    }
}

BuildModule *build_module(Build *build, Scope *scope, Str home, Str name)
{
    Str problem = build_resolve(build, &scope, &home, &name), hint = {0};
    bool added;
    BuildModule *module = build_entry(build, scope, home, name, &added);
    if (!added)
        return module;
    if (problem.size)
        module->problem = problem;
    else if (scope->kind == SCOPE_PROGRAM)
        build_seek_in_program(build, module, &hint);
    else if (build_has_sources(scope->root))
        build_seek_in_folder(build, module, home, &hint);
    else
        build_seek_in_archive(build, module, scope->root);
    if (!module->variants.count && !module->problem.size)
        module->problem = hint.size ? hint : build_absence(build, module);
    if (module->problem.size)
        module->variants.count = module->imports.count = 0;
    return module;
}

static bool build_find_standard(Build *build, Str name, FoundUnit *found, Text *reason)
{
    const EmbeddedUnit *const *tables = build->options.workspace->libraries;
    Suggestion suggestion = {.written = name};
    for (size_t i = 0; i < COUNT_OF(build->options.workspace->libraries); i++) {
        for (const EmbeddedUnit *unit = tables[i]; unit->name; unit++) {
            if (str_equal(name, str_from(unit->name))) {
                *found = (FoundUnit){.bytes = {(const char *)unit->bytes, unit->size},
                                     .origin = STR("the standard library"),
                                     .trusted = true,
                                     .index = unit->index};
                return true;
            }
        }
    }
    for (size_t i = 0; reason && i < COUNT_OF(build->options.workspace->libraries); i++)
        for (const EmbeddedUnit *unit = tables[i]; unit->name; unit++)
            if (!unit_is_internal(str_from(unit->name)))
                suggest_offer(&suggestion, str_from(unit->name));
    if (reason)
        text_format(reason, "cannot find the module in the standard library%s",
                    suggest_text(&suggestion, &build->arena));
    return false;
}

/* The modules that wait form a chain from the current one back to a named source. */
static void build_tell_cycle(Build *build, const BuildModule *start, Text *reason)
{
    VECTOR(Str) names = {0};
    for (const BuildModule *module = build->current; module && module != start; module = module->importer)
        VECTOR_PUSH(&build->arena, names, module->name);
    text_format(reason, "imports form a cycle: %.*s", STR_ARG(start->name));
    while (names.count--)
        text_format(reason, " -> %.*s", STR_ARG(names.items[names.count]));
    text_format(reason, " -> %.*s", STR_ARG(start->name));
}

bool build_find_unit(void *context, Str name, FoundUnit *found, Text *reason)
{
    Build *build = context;
    if (unit_is_standard(name))
        return build_find_standard(build, name, found, reason);
    const BuildModule *module = build_module(build, build->current->scope, build->current->home, name);
    if (module->problem.size) {
        text_add(reason, module->problem);
    } else if (module->state == BUILD_WAITING) {
        build_tell_cycle(build, module, reason);
    } else if (module->state == BUILD_FAILED || !module->variants.items[0].unit.size) {
        text_add(reason, STR("it is not compiled"));
    } else {
        *found = (FoundUnit){module->variants.items[0].unit,
                             module->variants.items[0].unit_path,
                             true,
                             module->variants.count > 1 || module->variants.items[0].platform.size,
                             module->scope,
                             NULL};
        return true;
    }
    return false;
}
