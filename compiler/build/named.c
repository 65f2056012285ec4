/* Makes a module of a source that the command line names: from its path come the module's name, its root and
 * its other variants. */
#include "compiler/build/find.h"
#include "compiler/build/package.h"
#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"

/* The folder under which a source's module has its path: for `net.feed`, the one that holds `net`. False if
 * the source does not lie there. */
static bool build_home(Build *build, Str folder, Str module, Str *home)
{
    Str own = str_copy(&build->arena, str_slice(module, 0, module.size - compile_short_name(module).size));
    *home = folder;
    for (size_t i = 0; i < own.size; i++) {
        if (own.bytes[i] == '.') {
            ((char *)own.bytes)[i] = '/';
            *home = str_format(&build->arena, "%.*s../", STR_ARG(*home));
        }
    }
    Str above = str_slice(folder, 0, folder.size < own.size ? 0 : folder.size - own.size);
    if (!own.size || (str_ends_with(folder, own) && build_name_start(build, above) == above.size)) {
        *home = str_copy(&build->arena, above);
        return true;
    }
    const Workspace *workspace = build->options.workspace;
    bool placed = workspace->is_same(workspace, str_format(&build->arena, "%.*s.", STR_ARG(folder)).bytes,
                                     str_format(&build->arena, "%s%s", home->bytes, own.bytes).bytes);
    if (!placed)
        *home = folder;
    return placed;
}

static bool build_parse_path(Build *build, Str path, CatalogName *name)
{
    Str file_name = str_slice(path, build_name_start(build, path), path.size);
    bool parsed = catalog_parse_name(file_name, name);
    /* A script that is only run may go without the extension. */
    if ((parsed && name->source) || (build->options.in_memory && name->stem.size == file_name.size))
        return true;
    if (name->source && name->stem.size)
        return build_fail(build, "%s: `%.*s` is not a platform tag: those are" VARIANT_TAG_NAMES, path.bytes,
                          STR_ARG(name->platform));
    return build_fail(build, "%s is not a source: the name of one is `MODULE.src`", path.bytes);
}

/* A module's variants have one interface, so the others are needed too. */
static bool build_add_siblings(Build *build, BuildModule *module, Str folder, CatalogName name)
{
    CatalogFiles files = {0};
    Str twin = catalog_find(&build->catalog, folder, name.stem, &files);
    if (str_ends_with(twin, STR(".src")))
        module->problem = build_twin_problem(build, name.stem, twin);
    for (uint32_t i = 0; i < files.count; i++)
        if (files.items[i].name.source && !build_variant(module, files.items[i].name.platform))
            build_add_source(build, module, files.items[i]);
    build_warn_of_leftovers(build, module, files);
    return !module->problem.size || build_fail(build, "%s", module->problem.bytes);
}

static void build_report_misplaced(Build *build, const BuildVariant *variant)
{
    Source source;
    Ast ast = {0};
    source_open(&source, &build->arena, &(SourceFile){variant->source_path, variant->source}, 1);
    parser_run(&source, PARSE_NAME_ONLY, &ast);
    Text place = {.allocator = build->arena.allocator};
    root_unit_path(ast.module, variant->platform, &place);
    source_error(&source, ast.module_offset, "the module `%.*s` must lie in %.*s.src, under some folder",
                 STR_ARG(ast.module), (int)place.size - 3, place.bytes);
    text_free(&place);
    build_report(build, &source);
}

bool build_add_named(Build *build, const char *path, bool alone)
{
    CatalogName name;
    BuildVariant variant = {.source_path = str_from(path), .named = true};
    const char *failure = build_read(build, variant.source_path, &variant.source);
    if (failure)
        return build_fail(build, "cannot read %s: %s", path, failure);
    const char *kind = source_binary_kind(variant.source);
    if (kind)
        return build_fail(build, "%s is %s, not a source: name a `.src` file%s", path, kind,
                          unit_has_magic(variant.source) ? ", or run this one with `langrun`" : "");
    if (!build_parse_path(build, variant.source_path, &name))
        return false;
    variant.platform = name.platform;
    variant.unit_path = build->options.output ? str_from(build->options.output)
                        : name.source         ? build_unit_path(build, variant.source_path)
                                              : STR("");

    Str folder = str_copy(&build->arena,
                          str_slice(variant.source_path, 0, build_name_start(build, variant.source_path)));
    Str declared = build_scan(build, NULL, &variant), home;
    /* The compiler reports a `module` line that does not suit the file's name. */
    if (!str_equal(compile_short_name(declared), name.stem) || unit_is_standard(declared))
        declared = name.stem;
    if (!build_home(build, folder, declared, &home) && !build->options.output) {
        build_report_misplaced(build, &variant);
        return false;
    }
    Str written = declared;
    if (!build_place_named(build, variant.source_path, declared.bytes == name.stem.bytes, &home, &declared))
        return false;
    bool added;
    BuildModule *module = build_entry(build, &build->packages.program, home, declared, &added);
    module->renamed = declared.size != written.size;
    if (!alone || !build->options.named_only)
        build_scan(build, module, &variant);
    BuildVariant *known = build_variant(module, name.platform);
    if (known) {
        known->named = true;
        return true;
    }
    VECTOR_PUSH(&build->arena, module->variants, variant);
    VECTOR_PUSH(&build->arena, build->named, module);
    return build_add_siblings(build, module, folder, name);
}
