/* Where `lang pack` takes each unit from: the file that was named, the sources, or else the roots. */
#include "loader/unit/file.h"
#include "loader/unit/variant.h"
#include "tools/disk.h"
#include "tools/pack/steps.h"

/* The variants to fill in for a module; NULL if it has some already. */
static RootUnits *pack_claim(Pack *pack, Str module)
{
    bool added;
    TableValue *value = table_add(&pack->own, &pack->arena, str_copy(&pack->arena, module), &added);
    return added ? (value->pointer = ARENA_NEW(&pack->arena, RootUnits)) : NULL;
}

/* Takes the modules that have been compiled since the last time. What the program's root holds hides those
 * from `outside` it. */
static void pack_adopt(Pack *pack, bool outside)
{
    const Build *build = &pack->build;
    while (pack->adopted < build->finished.count) {
        const BuildModule *module = build->finished.items[pack->adopted++];
        if (module->scope != &build->packages.program || !module->variants.items[0].source_path.size ||
            (outside && root_has_module(pack_root(pack), module->name)))
            continue;
        RootUnits *units = pack_claim(pack, module->name);
        for (uint32_t i = 0; units && i < module->variants.count; i++) {
            BuildVariant *variant = &module->variants.items[i];
            (void)VECTOR_PUSH(&pack->arena, *units,
                              (RootUnit){module->name, variant->platform, variant->unit_path, variant->unit});
            table_set(&pack->sources, &pack->arena, variant->unit_path, variant);
        }
    }
}

/* Does as langc does, which reports its own errors. */
static bool pack_compile(Pack *pack, const char *source, bool outside)
{
    bool good = build_run(&pack->build, &source, 1);
    if (good)
        pack_adopt(pack, outside);
    return good;
}

static bool pack_open_source(Pack *pack)
{
    Build *build = &pack->build;
    if (!pack_compile(pack, pack->options.program, false))
        return false;
    const BuildModule *entry = build->named.items[0];
    Str first = plans_root(build, entry->home),
        second = str_equal(first, entry->home) ? build->project : entry->home;
    return roots_open_folder(&pack->roots, first, entry->name) &&
           (!build->in_project || str_equal(first, second) ||
            roots_open_folder(&pack->roots, second, STR("")));
}

static const char *pack_default_output(Pack *pack, const Manifest *project)
{
    Str name = str_format(&pack->arena, "%.*s%s", STR_ARG(pack->build.project), pack->options.program);
    if (pack->options.package)
        name = str_format(&pack->arena, "%s-" VERSION_FORMAT, name.bytes, VERSION_ARG(project->version));
    return str_format(&pack->arena, "%s%s", name.bytes, pack->options.form == PACK_TARBALL ? ".tar.gz" : "")
        .bytes;
}

/* A program is its `main`. A package is that too, if it has one, and all that it exports. */
static bool pack_open_project(Pack *pack)
{
    PackOptions *options = &pack->options;
    Build *build = &pack->build;
    const Manifest *project = &build->options.plan->items[0];
    options->program = project->package.size ? project->package.bytes : project->at.bytes;
    options->package |= !project->main.size;
    if (options->package && !project->package.size)
        return pack_fail(pack, "the project has no name and version, so it cannot be a package");
    if (options->package && options->form != PACK_TARBALL)
        return pack_fail(pack, "%s is a library, so it cannot be an executable: give lang.toml a `main`",
                         options->program);
    build->options.in_memory = true;
    RootPaths modules = {0};
    if (project->main.size)
        (void)VECTOR_PUSH(&pack->arena, modules, project->main);
    if (!build_open(build) || !roots_open_folder(&pack->roots, build->project, project->main) ||
        (options->package && !build_list_exports(build, pack_root(pack), project->package, &modules)))
        return false;
    if (!modules.count)
        return pack_fail(pack, "the package %s exports nothing: it needs a %s.src, or sources under %s/",
                         options->program, options->program, options->program);
    pack_root(pack)->entry = modules.items[0];
    if (!options->output)
        options->output = pack_default_output(pack, project);
    bool good = true;
    for (uint32_t i = 0; i < modules.count; i++) {
        good &= build_run_module(build, modules.items[i]);
        (void)VECTOR_PUSH(&pack->arena, options->modules, modules.items[i].bytes);
    }
    if (good)
        pack_adopt(pack, false);
    return good;
}

/* Compiles a module that was added with -m, if a folder has its source. One variant brings the others. */
static bool pack_compile_module(Pack *pack, Str module)
{
    Text path = {.allocator = pack->arena.allocator};
    bool found = false, compiled = true;
    for (uint32_t i = 0; !found && i < pack->roots.list.count; i++) {
        const Root *root = pack->roots.list.items[i];
        for (uint32_t j = 0; root->on_disk && !found && j <= VARIANT_TAG_COUNT; j++) {
            text_clear(&path);
            text_add(&path, root->prefix);
            root_unit_path(module, variant_tag(j), &path);
            path.size -= STR(".bc").size;
            text_add(&path, STR(".src"));
            found = file_kind(path.bytes) == FILE_REGULAR;
        }
        compiled = !found || pack_compile(pack, path.bytes, i > 0);
    }
    text_free(&path);
    return compiled;
}

/* A unit in its place brings its variants. Under another name, as `langc -o` gives, it stands alone. */
static bool pack_take_named_unit(Pack *pack)
{
    RootUnit named = pack->roots.unit, placed;
    Unit unit;
    if (!pack_read_unit(pack, &named, &unit))
        return false;
    named.platform = unit.platform;
    RootStatus status =
        root_find_variant(pack_root(pack), named.module, named.platform, &placed, &pack->error);
    if (status == ROOT_ABSENT || (status == ROOT_FOUND && !str_equal(placed.bytes, named.bytes))) {
        RootUnits *units = pack_claim(pack, named.module);
        (void)VECTOR_PUSH(&pack->arena, *units, named);
    }
    return status != ROOT_FAILED;
}

/* An archive with a manifest has been packed before, so any module that nothing imports was added on purpose.
 */
static bool pack_keep_modules(Pack *pack)
{
    RootUnits units = {0};
    if (!root_units(pack_root(pack), &units, &pack->error))
        return false;
    for (uint32_t i = 0; i < units.count; i++)
        if (!pack_is_external(pack, units.items[i].module))
            (void)VECTOR_PUSH(&pack->arena, pack->options.modules, units.items[i].module.bytes);
    return true;
}

static bool pack_open_compiled(Pack *pack)
{
    if (!roots_open(&pack->roots, pack->options.program, &pack->error))
        return false;
    RootsKind kind = pack->roots.kind;
    if (pack->options.upgrade && kind != ROOTS_TARBALL && kind != ROOTS_EXECUTABLE)
        return pack_fail(pack, "%s is neither a tarball nor a packed executable", pack->options.program);
    pack->build.options.program = pack_root(pack);
    return build_open(&pack->build) && (kind != ROOTS_UNIT || pack_take_named_unit(pack));
}

static bool pack_open_program(Pack *pack)
{
    PackOptions *options = &pack->options;
    const Plan **plan = &pack->build.options.plan;
    Plans plans = {.arena = &pack->arena, .command = PACK_COMMAND, .offline = options->offline};
    bool source =
        options->program && str_ends_with(str_from(options->program), STR(".src")) && !options->upgrade;
    if (options->plan && !plans_read(&plans, options->plan, plan))
        return false;
    if (!*plan && (source || !options->program) && !plans_find(&plans, source ? options->program : ".", plan))
        return false;
    if (!options->program && *plan && file_kind((*plan)->items[0].at.bytes) == FILE_REGULAR &&
        !options->package)
        options->program = (*plan)->items[0].at.bytes;
    if (options->program)
        return source ? pack_open_source(pack) : pack_open_compiled(pack);
    return *plan ? pack_open_project(pack) : pack_fail(pack, "there is no lang.toml here or above");
}

bool pack_open(Pack *pack)
{
    const PackOptions *options = &pack->options;
    pack->build.options = (BuildOptions){.workspace = &disk_workspace,
                                         .command = PACK_COMMAND,
                                         .includes = options->includes.items,
                                         .include_count = options->includes.count,
                                         .best_effort = true};
    uint32_t added = options->modules.count;
    bool opened = pack_open_program(pack);
    for (uint32_t i = 0; opened && i < options->includes.count; i++) {
        const Root *archive = pack->build.roots.items[i].archive.root;
        opened =
            (archive && archive->apart) || roots_add(&pack->roots, options->includes.items[i], &pack->error);
    }
    for (uint32_t i = 0; opened && i < added; i++)
        opened = pack_compile_module(pack, str_from(options->modules.items[i]));
    if (opened && !pack_root(pack)->on_disk && pack_root(pack)->entry.size)
        opened = pack_keep_modules(pack);
    return opened && root_choose_entry(pack_root(pack), &pack->error) && build_run_packages(&pack->build);
}

RootStatus pack_find(Pack *pack, Str module, Str system, RootUnit *unit, Text *error)
{
    const RootUnits *own = table_get(&pack->own, module);
    if (!own)
        return roots_find(&pack->roots, module, system, unit, error);
    Str tags[VARIANT_MAX_TAGS];
    for (uint32_t i = 0, count = variant_tags(system, tags); i < count; i++) {
        for (uint32_t j = 0; j < own->count; j++) {
            *unit = own->items[j];
            if (str_equal(unit->platform, tags[i]))
                return ROOT_FOUND;
        }
    }
    return ROOT_ABSENT;
}

void pack_explain_absence(Pack *pack, Str module, Str system, Text *out)
{
    const RootUnits *own = table_get(&pack->own, module);
    if (!own) {
        roots_explain_absence(&pack->roots, module, system, out);
        packages_explain_absence(&pack->build.packages, &pack->build.packages.program, module, out);
        return;
    }
    text_add(out, STR("there is no "));
    root_unit_path(module, STR(""), out);
    for (uint32_t i = 0; i < own->count; i++)
        text_format(out, "; %.*s is for other systems", STR_ARG(own->items[i].origin));
}
