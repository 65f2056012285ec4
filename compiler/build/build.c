/* Brings modules up to date, each after those that it imports. */
#include "compiler/build/build.h"

#include "compiler/build/find.h"
#include "compiler/build/package.h"
#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"

/* Leaves `unit` empty for a variant that -c was not asked for, unless it is compiled and current. */
static bool build_compile(Build *build, BuildModule *module, BuildVariant *variant)
{
    const Workspace *workspace = build->options.workspace;
    /* A package's warnings are for whoever works on it. */
    WarningMode warnings = module->scope->kind == SCOPE_PACKAGE ? WARNINGS_SILENT : build->options.warnings;
    CompileOptions options = {.allocator = build->arena.allocator,
                              .scratch = &build->scratch,
                              .find = build_find_unit,
                              .context = build,
                              .scope = module->scope,
                              .name = module->renamed ? module->name : compile_short_name(module->name),
                              .platform = variant->platform,
                              .tests = build->options.tests && variant->named,
                              .explains = build->options.tests,
                              .warnings = build->options.named_only ? WARNINGS_SILENT : warnings};
    SourceFile file = {variant->source_path, variant->source};
    bool forced = build->options.named_only && variant->named;
    Str old = {0};
    /* A stamp does not say which package each module was of. */
    if (forced || !workspace->is_file(workspace, variant->unit_path.bytes) ||
        build_read(build, variant->unit_path, &variant->unit) || module->scope->needs.count ||
        !compile_is_current(&options, &file, variant->unit)) {
        old = variant->unit;
        variant->unit = (Str){0};
        variant->changed = forced || !build->options.named_only;
    }
    Text unit = {.allocator = build->arena.allocator}, messages = {.allocator = build->arena.allocator};
    options.warnings = warnings;
    bool good = !variant->changed || compile_module(&options, &file, 1, &unit, &messages);
    workspace->report(workspace, text_str(&messages));
    build->refused |= good && messages.size && options.warnings == WARNINGS_AS_ERRORS;
    text_clear(&messages);
    if (good && variant->changed) {
        variant->unit = str_copy(&build->arena, text_str(&unit));
        variant->changed = !str_equal(variant->unit, old); /* it may be compiled only for its warnings */
    }
    if (good && variant->unit.size && !build_inspect(build, module, variant, &messages))
        good = build_fail(build, "%s cannot serve as the module `%.*s`: %s", variant->source_path.bytes,
                          STR_ARG(module->name), messages.bytes);
    text_free(&unit);
    text_free(&messages);
    return good;
}

/* Where an export is declared. A unit keeps only the line, so this seeks the name from there on. */
static uint32_t build_place_of(const Source *source, const Ast *ast, SymbolInfo export)
{
    bool known = export.line && export.line <= source->lines.count;
    uint32_t start = source->lines.items[known ? export.line - 1 : 0];
    Str name = compile_short_name(export.name);
    for (const Token *token = ast->tokens.items; token->kind != TOKEN_END; token++)
        if (token->offset >= start &&
            str_equal(str_slice(source->text, token->offset, token->offset + token->size), name))
            return token->offset;
    return start;
}

/* Reports each export of `unit` that `other` lacks, and with `changes` each that it has in another form. */
static void build_report_differences(const Build *build, Arena *scratch, const BuildVariant *variant,
                                     const Unit *unit, const Unit *other, Str other_path, bool changes)
{
    Source source;
    Ast ast = {0};
    source_open(&source, scratch, &(SourceFile){variant->source_path, variant->source}, 1);
    parser_run(&source, PARSE_KEEP_TOKENS, &ast);
    Symbol symbol, twin;
    for (uint32_t cursor = 0;
         source.errors.count < SOURCE_MAX_ERRORS && signature_next_export(unit, &cursor, &symbol);) {
        SymbolInfo own = signature_info(unit, symbol);
        bool shared = unit_find(other, own.name, &twin) && signature_info(other, twin).exported;
        if (!shared || (changes && signature_info(other, twin).hash != own.hash))
            source_error(&source, build_place_of(&source, &ast, own),
                         "the variants of `%.*s` differ in interface: `%.*s` is %s %s", STR_ARG(unit->name),
                         STR_ARG(own.name), shared ? "declared otherwise in" : "not exported by",
                         other_path.bytes);
    }
    build_report(build, &source);
}

static bool build_compare_variants(const Build *build, const BuildVariant *first, const BuildVariant *second)
{
    if (first->interface_hash == second->interface_hash)
        return true;
    Arena scratch = {.allocator = build->arena.allocator};
    Text ignored = {.allocator = build->arena.allocator};
    Unit a, b;
    if (unit_read(&scratch, first->unit, true, &a, &ignored) &&
        unit_read(&scratch, second->unit, true, &b, &ignored)) {
        build_report_differences(build, &scratch, second, &b, &a, first->source_path, true);
        build_report_differences(build, &scratch, first, &a, &b, second->source_path, false);
    }
    text_free(&ignored);
    arena_free(&scratch);
    return false;
}

static bool build_write(Build *build, const BuildVariant *variant)
{
    if (!variant->changed || build->options.in_memory || build->refused)
        return true;
    const Workspace *workspace = build->options.workspace;
    const char *failure = workspace->write(workspace, variant->unit_path.bytes, variant->unit);
    return !failure || build->options.best_effort ||
           build_fail(build, "cannot write %s: %s", variant->unit_path.bytes, failure);
}

/* Nothing is written until every variant has compiled and they agree. */
static bool build_update(Build *build, BuildModule *module)
{
    /* Errors in a module that it imports would only be told again. */
    for (uint32_t i = 0; i < module->imports.count; i++)
        if (build_module(build, module->scope, module->home, module->imports.items[i])->state == BUILD_FAILED)
            return false;
    build->current = module;
    BuildVariant *first = module->variants.items, *end = first + module->variants.count;
    bool good = true;
    for (BuildVariant *variant = first; variant < end; variant++)
        good &= !variant->source_path.size || build_compile(build, module, variant);
    for (const BuildVariant *variant = first + 1; variant < end && good; variant++)
        good = !variant->unit.size || build_compare_variants(build, first, variant);
    if (module->scope->kind == SCOPE_PACKAGE) {
        if (good && build_has_sources(module->scope->root))
            build_add_to_package(build, module);
        return good;
    }
    for (const BuildVariant *variant = first; variant < end && good; variant++)
        good = build_write(build, variant);
    return good;
}

/* Depth first, with the chain of importers for a stack, since imports may be thousands deep. */
static bool build_visit(Build *build, BuildModule *start)
{
    BuildModule *module = start->state == BUILD_NEW ? start : NULL;
    while (module) {
        module->state = BUILD_WAITING;
        if (module->next_import < module->imports.count) {
            BuildModule *import = build_module(build, module->scope, module->home,
                                               module->imports.items[module->next_import++]);
            if (import->state == BUILD_NEW && import->variants.count) {
                import->importer = module;
                module = import;
            }
        } else {
            module->state = build_update(build, module) ? BUILD_DONE : BUILD_FAILED;
            VECTOR_PUSH(&build->arena, build->finished, module);
            module = module->importer;
        }
    }
    return start->state == BUILD_DONE;
}

bool build_open(Build *build)
{
    if (build->catalog.arena)
        return true;
    build->arena.allocator = build->scratch.allocator = *build->options.workspace->allocator;
    build->catalog = (Catalog){.workspace = build->options.workspace, .arena = &build->arena};
    return build_open_includes(build) && build_open_packages(build);
}

bool build_run(Build *build, const char *const *paths, size_t count)
{
    if (!build_open(build))
        return false;
    bool good = true;
    for (size_t i = 0; i < count; i++)
        good &= build_add_named(build, paths[i], count == 1);
    for (uint32_t i = 0; i < build->named.count; i++)
        good &= !build->named.items[i]->problem.size && build_visit(build, build->named.items[i]);
    return good && !build->refused;
}

static BuildModule *build_by_name(Build *build, Scope *scope, Str home, Str name)
{
    BuildModule *module = build_module(build, scope, home, name);
    if (module->problem.size)
        build_fail(build, "cannot compile `%.*s`: %.*s", STR_ARG(name), STR_ARG(module->problem));
    return !module->problem.size && build_visit(build, module) && !build->refused ? module : NULL;
}

bool build_run_module(Build *build, Str name)
{
    BuildModule *module =
        build_open(build) ? build_by_name(build, &build->packages.program, build->project, name) : NULL;
    return module && VECTOR_PUSH(&build->arena, build->named, module);
}

bool build_run_packages(Build *build)
{
    Text error = {.allocator = build->arena.allocator};
    bool good =
        packages_open_all(&build->packages, &error) || build_fail(build, "%s", text_str(&error).bytes);
    text_free(&error);
    for (uint32_t i = 0; good && i < build->packages.scopes.count; i++) {
        Scope *scope = build->packages.scopes.items[i];
        RootPaths exports = {0};
        if (scope->root && build_has_sources(scope->root))
            good = build_list_exports(build, scope->root, scope->name, &exports);
        for (uint32_t k = 0; k < exports.count; k++)
            good &= build_by_name(build, scope, scope->root->prefix, exports.items[k]) != NULL;
    }
    return good;
}

void build_free(Build *build)
{
    build_close_packages(build);
    for (uint32_t i = 0; i < build->roots.count; i++)
        if (build->roots.items[i].archive.root)
            build->options.workspace->close_archive(build->options.workspace, build->roots.items[i].archive);
    arena_free(&build->scratch);
    arena_free(&build->arena);
}
