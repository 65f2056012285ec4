/* The entry points of langc.wasm. An instance serves one caller, so its result can be a global. */
#include <stdlib.h>

#include "bindings/wasm/exports.h"
#include "compiler/build/compile.h"
#include "loader/unit/file.h"
#include "loader/unit/listing.h"
#include "loader/unit/variant.h"

typedef struct {
    const Str *units;
    size_t count;
} Imports;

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

static bool wasm_find(void *context, Str module, FoundUnit *found, Text *reason)
{
    if (str_starts_with(module, STR("std."))) {
        const EmbeddedUnit *unit = variant_embedded(stdlib_units, module, STR(""));
        if (unit)
            *found = (FoundUnit){{(const char *)unit->bytes, unit->size}, module, true, false, NULL};
        else
            text_add(reason, STR("WebAssembly has only the modules that need no operating system"));
        return unit != NULL;
    }
    const Imports *imports = context;
    for (size_t i = 0; i < imports->count; i++) {
        if (str_equal(unit_peek_name(imports->units[i]), module)) {
            *found = (FoundUnit){imports->units[i], module, false, false, NULL};
            return true;
        }
    }
    return false;
}

bool wasm_compile(const Str *texts, size_t count)
{
    /* `net/feed.posix.src` gives the name `feed` and the platform `posix`. */
    const char *slash = strrchr(texts[0].bytes, '/'), *file = slash ? slash + 1 : texts[0].bytes;
    Str name = {file, strcspn(file, ".")}, platform = {0};
    const char *tag = file + name.size, *extension = strrchr(file, '.');
    if (extension && extension > tag)
        platform = (Str){tag + 1, (size_t)(extension - tag - 1)};

    Allocator allocator = {wasm_resize_or_trap, NULL};
    Imports imports = {texts + 2, count - 2};
    CompileOptions options = {
        .allocator = allocator, .find = wasm_find, .context = &imports, .name = name, .platform = platform};
    Text unit = {.allocator = allocator}, messages = unit;
    bool compiled = compile_module(&options, &(SourceFile){texts[0], texts[1]}, 1, &unit, &messages);
    text_free(&result);
    text_free(compiled ? &messages : &unit);
    result = compiled ? unit : messages;
    return compiled;
}

bool wasm_describe(const char *bytes, size_t size)
{
    Arena arena = {.allocator = {wasm_resize_or_trap, NULL}};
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
