/* The entry points of langc.wasm. An instance serves one caller, so its result can be a global. */
#include <stdlib.h>

#include "bindings/wasm/exports.h"
#include "compiler/analysis/analysis.h"
#include "compiler/analysis/position.h"
#include "compiler/check/suggest.h"
#include "loader/unit/file.h"
#include "loader/unit/listing.h"
#include "loader/unit/variant.h"

typedef struct {
    const Str *units;
    size_t count;
} Imports;

/* The public modules of `std` on any system, then NULL. The build lists them. */
extern const char *const wasm_standard_modules[];

static Text result;

static void *wasm_resize_or_trap(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (!block)
        __builtin_trap();
    return block;
}

static const Allocator wasm_allocator = {wasm_resize_or_trap, NULL};

static void wasm_explain_absence(Str module, const Imports *imports, Text *reason)
{
    Suggestion suggestion = {.written = module};
    for (const char *const *name = wasm_standard_modules; *name; name++) {
        if (str_equal(module, str_from(*name))) {
            text_add(reason, STR("WebAssembly has only the modules that need no operating system"));
            return;
        }
        suggest_offer(&suggestion, str_from(*name));
    }
    Arena arena = {.allocator = wasm_allocator};
    text_format(reason, "cannot find the module%s", suggest_text(&suggestion, &arena));
    for (size_t i = 0; i < imports->count && !unit_is_standard(module); i++)
        text_format(reason, "%s`%.*s`", i ? ", " : "; the library here is named ",
                    STR_ARG(unit_peek_name(imports->units[i])));
    arena_free(&arena);
}

static bool wasm_find(void *context, Str module, FoundUnit *found, Text *reason)
{
    const EmbeddedUnit *unit = variant_embedded(stdlib_units, module, STR(""));
    if (unit) {
        *found =
            (FoundUnit){.bytes = {(const char *)unit->bytes, unit->size}, .origin = module, .trusted = true};
        return true;
    }
    const Imports *imports = context;
    for (size_t i = 0; i < imports->count && !unit_is_standard(module); i++) {
        if (str_equal(unit_peek_name(imports->units[i]), module)) {
            *found = (FoundUnit){.bytes = imports->units[i], .origin = module};
            return true;
        }
    }
    wasm_explain_absence(module, imports, reason);
    return false;
}

/* `net/feed.posix.src` gives the name `feed` and the platform `posix`. */
static CompileOptions wasm_options(Str path, Imports *imports, bool tests)
{
    const char *slash = strrchr(path.bytes, '/'), *file = slash ? slash + 1 : path.bytes;
    Str name = {file, strcspn(file, ".")}, platform = {0};
    const char *tag = file + name.size, *extension = strrchr(file, '.');
    if (extension && extension > tag)
        platform = (Str){tag + 1, (size_t)(extension - tag - 1)};
    return (CompileOptions){.allocator = wasm_allocator,
                            .find = wasm_find,
                            .context = imports,
                            .name = name,
                            .platform = platform,
                            .tests = tests,
                            .explains = tests};
}

static bool wasm_compile_as(const Str *texts, size_t count, bool tests)
{
    Imports imports = {texts + 2, count - 2};
    CompileOptions options = wasm_options(texts[0], &imports, tests);
    Text unit = {.allocator = wasm_allocator}, messages = unit;
    bool compiled = compile_module(&options, &(SourceFile){texts[0], texts[1]}, 1, &unit, &messages);
    text_free(&result);
    text_free(compiled ? &messages : &unit);
    result = compiled ? unit : messages;
    return compiled;
}

bool wasm_compile(const Str *texts, size_t count)
{
    return wasm_compile_as(texts, count, false);
}

bool wasm_compile_tests(const Str *texts, size_t count)
{
    if (!wasm_compile_as(texts, count, true))
        return false;
    Arena arena = {.allocator = wasm_allocator};
    Unit unit;
    unit_read(&arena, str_copy(&arena, text_str(&result)), true, &unit, &result);
    for (unsigned i = 0, tests = 0; i < unit.functions.count; i++) {
        UnitFunction *function = &unit.functions.items[i];
        if (function->kind == FUNCTION_TEST) {
            function->kind = FUNCTION_PLAIN;
            function->name = str_format(&arena, "test-%u", tests++);
            function->exported = true;
        }
    }
    text_clear(&result);
    unit_write(&arena, &unit, &result);
    arena_free(&arena);
    return true;
}

static void wasm_write_position(Source *source, const char *key, uint32_t offset)
{
    uint32_t file;
    EditorPosition position = position_in_source(source, offset, &file);
    text_format(&result, "\"%s\": [%u, %u], ", key, (unsigned)position.line, (unsigned)position.column);
}

void wasm_check(const Str *texts, size_t count)
{
    Imports imports = {texts + 2, count - 2};
    CompileOptions options = wasm_options(texts[0], &imports, true);
    options.warnings = WARNINGS_SHOWN;
    ModuleAnalysis analysis;
    analysis_open(&analysis, &options, &(SourceFile){texts[0], texts[1]}, 1);
    analysis_check(&analysis);
    Source *source = &analysis.compiler.source;
    text_free(&result);
    result = (Text){.allocator = wasm_allocator};
    text_add(&result, STR("{\"problems\": ["));
    for (uint32_t i = 0; i < analysis.diagnostics.count; i++) {
        Diagnostic problem = analysis.diagnostics.items[i];
        text_add(&result, i ? STR(", {") : STR("{"));
        wasm_write_position(source, "from", problem.span.start);
        wasm_write_position(source, "to", problem.span.end);
        text_format(&result, "\"warning\": %s, \"message\": ", problem.warning ? "true" : "false");
        listing_json_string(problem.message, &result);
        text_byte(&result, '}');
    }
    text_add(&result, STR("], \"tests\": ["));
    unsigned tests = 0;
    for (const Item *item = analysis.compiler.ast.items; item; item = item->next) {
        if (item->kind != ITEM_TEST)
            continue;
        text_format(&result, "%s{\"line\": %u, \"name\": ", tests++ ? ", " : "",
                    (unsigned)source_line(source, item->offset));
        listing_json_string(item->path, &result);
        text_byte(&result, '}');
    }
    text_add(&result, STR("]}"));
    analysis_close(&analysis);
}

bool wasm_describe(const char *bytes, size_t size)
{
    Arena arena = {.allocator = wasm_allocator};
    text_free(&result);
    result = (Text){.allocator = arena.allocator};
    Unit unit;
    bool valid = unit_read(&arena, (Str){bytes, size}, false, &unit, &result);
    if (valid)
        listing_json(&unit, false, &result);
    arena_free(&arena);
    return valid;
}

const char *wasm_result(size_t *size)
{
    *size = result.size;
    return text_str(&result).bytes;
}
