/* Fuzzes the compiler. A source either gets a message, or a unit that is read, verified and linked. Its
 * analysis agrees, and answers what an editor would ask whether or not it has errors. */
#include "base/hash.h"
#include "compiler/analysis/outline.h"
#include "loader/link/link.h"
#include "loader/unit/file.h"
#include "loader/unit/verify.h"
#include "tests/fuzz/fuzz.h"

static bool find_standard(void *context, Str module, FoundUnit *found, Text *reason)
{
    (void)context;
    (void)reason;
    const EmbeddedUnit *unit = variant_embedded(stdlib_units, module, STR(""));
    if (unit)
        *found = (FoundUnit){{(const char *)unit->bytes, unit->size}, module, true, false, NULL, unit->index};
    return unit != NULL;
}

static bool find_input(void *context, Str module, FoundUnit *found, Text *reason)
{
    const ModuleAnalysis *input = context;
    if (!str_equal(module, input->compiler.own->name))
        return find_standard(NULL, module, found, reason);
    *found = (FoundUnit){text_str(&input->unit), module, true, !input->whole, NULL, NULL};
    return input->unit.size != 0;
}

/* Asks at a place that follows from the text. */
static void check_queries(ModuleAnalysis *analysis)
{
    Str text = analysis->compiler.source.text;
    uint32_t offset = (uint32_t)(hash_bytes(text.bytes, text.size, 0) % text.size);
    Occurrence found;
    CallSite call;
    if (analysis_at(analysis, offset, &found))
        analysis_occurrences(analysis, found.meaning.name);
    analysis_call(analysis, offset, &call);
    analysis_complete(analysis, offset);
}

/* A client that uses each declaration in several ways, most of them wrong. */
static void check_client(ModuleAnalysis *input, const Outline *outline)
{
    Text text = {0};
    text_format(&text, "import %.*s as m\n", STR_ARG(input->compiler.own->name));
    for (uint32_t i = 0; i < outline->entries.count; i++) {
        const OutlineEntry *entry = &outline->entries.items[i];
        const char *path = entry->path.bytes, *name = entry->name.bytes;
        int top = (int)strcspn(path, ".");
        if (entry->depth < 2 && !entry->hidden && entry->kind != MEANING_TEST)
            text_format(&text,
                        "record R%u: m.%.*s {}\n"
                        "fn f%u(x: m.%.*s) { m.%s(1); x.%s(); match x { C => m.%s }; for _ in x {} }\n",
                        (unsigned)i, top, path, (unsigned)i, top, path, path, name, path);
    }
    ModuleAnalysis client;
    CompileOptions options = {.find = find_input, .context = input};
    analysis_open(&client, &options, &(SourceFile){STR("client.src"), text_str(&text)}, 1);
    analysis_check(&client);
    check_queries(&client);
    analysis_close(&client);
    text_free(&text);
}

/* `unit` is empty if the source did not compile. */
static void check_analysis(const CompileOptions *options, const SourceFile *file, Str unit, Text *messages)
{
    ModuleAnalysis analysis;
    analysis_open(&analysis, options, file, 1);
    Outline outline = outline_make(&analysis, &analysis.arena);
    analysis_check(&analysis);
    fuzz_require(str_equal(analysis.whole ? text_str(&analysis.unit) : STR(""), unit),
                 "an analysis gives the compiler's unit", messages);
    fuzz_require(analysis.whole || analysis.diagnostics.count, "a failure has a diagnostic", messages);
    check_client(&analysis, &outline);
    check_queries(&analysis);
    analysis_close(&analysis);
}

static void check_unit(Str bytes, Text *error)
{
    Program program = {0};
    Unit unit;
    fuzz_require(unit_read(&program.arena, bytes, false, &unit, error), "a compiled unit can be read", error);
    fuzz_require(verify_unit(&program.arena.allocator, &unit, error), "compiled code verifies", error);
    Linker *linker = link_new(&program, &(LinkOptions){.libraries = {stdlib_units}});
    link_entry(linker, bytes, STR("input.bc"));
    fuzz_require(link_finish(linker, error) == LINK_DONE, "a compiled unit links", error);
    arena_free(&program.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CompileOptions options = {.find = find_standard, .name = STR("input"), .tests = true};
    SourceFile file = {STR("input.src"), {(const char *)data, size}};
    Text unit = {0}, messages = {0};
    bool compiled = compile_module(&options, &file, 1, &unit, &messages);
    if (compiled)
        check_unit(text_str(&unit), &messages);
    else
        fuzz_require(messages.size > 0, "a failure has a message", &messages);
    check_analysis(&options, &file, compiled ? text_str(&unit) : STR(""), &messages);
    text_free(&unit);
    text_free(&messages);
    return 0;
}
