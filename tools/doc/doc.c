/* `lang doc`: gathers a library's sources into modules, and writes a page for each. */
#include "tools/doc/doc.h"

#include <stdlib.h>

#include "loader/unit/file.h"
#include "tools/command.h"
#include "tools/doc/page.h"
#include "tools/plans.h"
#include "tools/run/run.h"
#include "tools/sources.h"

static const char doc_help[] =
    "usage: lang doc [--check] [-o DIR] [PATH]...\n"
    "Writes the reference of each source, or of those under each folder, as Markdown: every public\n"
    "name with its `///` comment. Without a PATH it takes the project, or else the current folder.\n"
    "Of a library that is only what it exports. `lang doc std` lists the standard modules, and\n"
    "`lang doc std.json` shows one.\n"
    "\n"
    "  -o DIR     write a page for each module, and an index.md, there instead of to standard output\n"
    "  --check    write nothing: report each public name that has no comment, with status 1\n"
    "  --offline  fetch no package\n"
    "  --help     show this help\n";

/* The pages of docs/library, joined by the build. Each starts with the only heading of its level. */
extern const char doc_standard_pages[];

typedef struct {
    Str name;
    uint32_t order; /* among the files; of a module's variants, the first is documented */
    Source source;
    Ast ast;
} DocModule;

typedef struct {
    Arena arena;
    Plans plans;
    Str library; /* the package whose exports alone are wanted, if any */
    FileNames paths;
    VECTOR(DocModule *) modules;
    Table families; /* see doc_family */
} Doc;

/* Where the first of `stops` is in the last name of a path, or else the path's size. */
static size_t doc_name_end(Str path, const char *stops)
{
    size_t start = file_name_start(path);
    return start + strcspn(path.bytes + start, stops);
}

/* Whether `part` is one more file of a standard module, as `xml-parser.src` is of `xml.src`. */
static bool doc_is_part(Str part, Str whole)
{
    size_t end = doc_name_end(whole, ".");
    return part.size > end && part.bytes[end] == '-' && memcmp(part.bytes, whole.bytes, end) == 0 &&
           file_name_start(part) <= end;
}

static bool doc_has_public_names(const Ast *ast)
{
    for (const Item *item = ast->items; item; item = item->next)
        if (item->flags & ITEM_PUB)
            return true;
    return false;
}

typedef VECTOR(Str) DocFamily;

/* The paths whose last names start alike, up to a `.` or `-`. Only those can be parts of one module. */
static DocFamily *doc_family(Doc *doc, Str path)
{
    Str stem = str_slice(path, 0, doc_name_end(path, ".-"));
    DocFamily *family = table_get(&doc->families, stem);
    if (!family)
        table_set(&doc->families, &doc->arena, stem, family = ARENA_NEW(&doc->arena, DocFamily));
    return family;
}

static bool doc_add_module(Doc *doc, uint32_t index)
{
    Arena *arena = &doc->arena;
    Str path = doc->paths.items[index];
    VECTOR(SourceFile) files = {0};
    SourceFile file;
    if (!sources_read("lang doc", path, arena, &file))
        return false;
    VECTOR_PUSH(arena, files, file);
    const DocFamily *family = doc_family(doc, path);
    for (uint32_t i = 0; i < family->count; i++) {
        if (doc_is_part(path, family->items[i]))
            return true;
        if (!doc_is_part(family->items[i], path))
            continue;
        if (!sources_read("lang doc", family->items[i], arena, &file))
            return false;
        VECTOR_PUSH(arena, files, file);
    }

    DocModule *module = ARENA_NEW(arena, DocModule);
    if (!sources_parse(files.items, files.count, arena, &module->source, &module->ast))
        return false;
    module->order = index;
    module->name = module->ast.module;
    if (!module->name.size)
        module->name = str_slice(path, file_name_start(path), doc_name_end(path, "."));
    if (doc_has_public_names(&module->ast) && !unit_is_internal(module->name) &&
        (!doc->library.size || scope_exports(doc->library, module->name)))
        VECTOR_PUSH(arena, doc->modules, module);
    return true;
}

static int doc_compare_modules(const void *first, const void *second)
{
    const DocModule *a = *(DocModule *const *)first, *b = *(DocModule *const *)second;
    int order = str_compare(a->name, b->name);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* Leaves the modules in name order, with one variant of each. */
static bool doc_gather(Doc *doc)
{
    bool good = true;
    for (uint32_t i = 0; i < doc->paths.count; i++) {
        DocFamily *family = doc_family(doc, doc->paths.items[i]);
        VECTOR_PUSH(&doc->arena, *family, doc->paths.items[i]);
    }
    for (uint32_t i = 0; i < doc->paths.count; i++)
        good &= doc_add_module(doc, i);
    if (!doc->modules.count) {
        if (good)
            fputs("lang doc: found no module with a `pub` declaration\n", stderr);
        return false;
    }
    DocModule **modules = doc->modules.items;
    qsort(modules, doc->modules.count, sizeof(DocModule *), doc_compare_modules);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < doc->modules.count; i++)
        if (!str_equal(modules[i]->name, modules[kept - 1]->name))
            modules[kept++] = modules[i];
    doc->modules.count = kept;
    return good;
}

static bool doc_check(const Doc *doc)
{
    bool good = true;
    for (uint32_t i = 0; i < doc->modules.count; i++) {
        DocModule *module = doc->modules.items[i];
        doc_page_check(&module->source, &module->ast);
        good &= sources_report(&module->source);
    }
    return good;
}

static bool doc_save(Doc *doc, const char *folder, Str name, const Text *page)
{
    Str path = str_format(&doc->arena, "%s/%.*s.md", folder, STR_ARG(name)), content = text_str(page);
    int code = file_make_folders(folder, 0777);
    if (!code)
        code = file_write(path.bytes, &content, 1, false);
    if (code)
        fprintf(stderr, "lang doc: cannot write %s: %s\n", path.bytes, file_error(code));
    return !code;
}

static void doc_print(const char *separator, const Text *page)
{
    Text shown = {.allocator = page->allocator};
    source_quote(text_str(page), &shown);
    printf("%s%s", separator, text_str(&shown).bytes);
    text_free(&shown);
}

static bool doc_write(Doc *doc, const char *folder)
{
    Text page = {.allocator = doc->arena.allocator}, index = {.allocator = doc->arena.allocator};
    text_add(&index,
             STR("# Modules\n\nThese pages are made by `lang doc`, from the comments in the sources.\n\n"));
    bool good = true;
    for (uint32_t i = 0; good && i < doc->modules.count; i++) {
        const DocModule *module = doc->modules.items[i];
        /* No module can have a `-` in its name. */
        Str name = str_equal(module->name, STR("index")) ? STR("index-module") : module->name;
        text_clear(&page);
        doc_page_write(&module->source, &module->ast, module->name, &page);
        if (folder)
            good = doc_save(doc, folder, name, &page);
        else
            doc_print(i ? "\n" : "", &page);

        text_clear(&page);
        doc_page_summary(&module->source, &module->ast, &page);
        text_format(&index, "- [`%.*s`](%.*s.md)%s%s\n", STR_ARG(module->name), STR_ARG(name),
                    page.size ? ": " : "", text_str(&page).bytes);
    }
    good = good && (!folder || doc_save(doc, folder, STR("index"), &index));
    text_free(&page);
    text_free(&index);
    return good;
}

static bool doc_is_standard(const char *word)
{
    return (strcmp(word, "std") == 0 || str_starts_with(str_from(word), STR("std."))) &&
           file_kind(word) == FILE_MISSING;
}

static bool doc_show_standard(Arena *arena, const char *name)
{
    Str heading = strcmp(name, "std") == 0 ? STR("\n# Modules\n") : str_format(arena, "\n# `%s`\n", name);
    const char *page = strstr(doc_standard_pages, heading.bytes);
    if (!page) {
        fprintf(stderr, "lang doc: there is no module %s; `lang doc std` lists those there are\n", name);
        return false;
    }
    const char *next = strstr(page + 1, "\n# ");
    fwrite(page + 1, 1, next ? (size_t)(next - page) : strlen(page + 1), stdout);
    return true;
}

static bool doc_find_project(Doc *doc)
{
    const Plan *plan;
    if (!plans_find(&doc->plans, ".", &plan))
        return false;
    const char *folder = plan ? plan->items[0].at.bytes : ".";
    bool good = sources_find("lang doc", folder, &doc->arena, &doc->paths);
    if (!plan)
        return good;
    if (manifest_is_library(&plan->items[0]))
        doc->library = plan->items[0].package;
    Str tests = strcmp(folder, ".") == 0 ? STR("tests/") : str_format(&doc->arena, "%s/tests/", folder);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < doc->paths.count; i++)
        if (!str_starts_with(doc->paths.items[i], tests))
            doc->paths.items[kept++] = doc->paths.items[i];
    doc->paths.count = kept;
    return good;
}

static bool doc_run(Doc *doc, FileNames named, const char *folder, bool check)
{
    if (named.count == 1 && !folder && !check && doc_is_standard(named.items[0].bytes))
        return doc_show_standard(&doc->arena, named.items[0].bytes);
    bool good = named.count || doc_find_project(doc);
    for (uint32_t i = 0; i < named.count; i++)
        good &= sources_find("lang doc", named.items[i].bytes, &doc->arena, &doc->paths);
    return good && doc_gather(doc) && (check ? doc_check(doc) : doc_write(doc, folder));
}

int doc_main(int argc, char **argv)
{
    Doc doc = {.arena = {.allocator = command_allocator}};
    doc.plans = (Plans){.arena = &doc.arena, .command = "lang doc"};
    const char *folder = NULL;
    FileNames named = {0};
    bool check = false, options = true;
    for (char **words = argv + 1; words < argv + argc; words++) {
        if (!options || **words != '-') {
            VECTOR_PUSH(&doc.arena, named, str_from(*words));
        } else if (strcmp(*words, "--") == 0) {
            options = false;
        } else if (strcmp(*words, "--check") == 0) {
            check = true;
        } else if (strcmp(*words, "--offline") == 0) {
            doc.plans.offline = true;
        } else if (!command_take("lang doc", &words, "-o", &folder)) {
            command_answer("lang doc", *words, doc_help);
            command_usage_error("lang doc", "there is no option %s", *words);
        }
    }
    bool good = doc_run(&doc, named, folder, check);
    arena_free(&doc.arena);
    return sources_flush("lang doc") && good ? 0 : RUN_FAILED;
}
