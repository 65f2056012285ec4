/* Fuzzes the runtime as a host would use it: load, link, verify and run, with a budget and a heap limit. */
#include "host/probe.h"
#include "loader/link/calls.h"
#include "loader/link/link.h"
#include "loader/link/stated.h"
#include "loader/link/wish.h"
#include "loader/unit/file.h"
#include "loader/unit/listing.h"
#include "loader/unit/verify.h"
#include "tests/fuzz/fuzz.h"

enum { BUDGET = 5000, MAX_HEAP = 8 << 20, MAX_EVENTS = 500 };

/* The run verifies only what it reaches. */
static void inspect(Str bytes)
{
    Arena arena = {0};
    Text text = {0};
    Unit unit;
    if (unit_read(&arena, bytes, false, &unit, &text)) {
        if (!verify_unit(&arena.allocator, &unit, &text))
            listing_json(&unit, true, &text);
    } else {
        fuzz_require(text.size > 0, "a refusal has a message", &text);
    }
    text_free(&text);
    arena_free(&arena);
}

/* Rights are worked out from code that may not have been verified. */
static void trace(Str bytes)
{
    Program program = {0};
    Arena arena = {0};
    Text text = {0};
    Linker *linker = link_new(&program, &(LinkOptions){.libraries = {stdlib_units}});
    Str name = link_entry(linker, bytes, STR("input.bc"));
    Module *module = link_finish(linker, &text) == LINK_DONE ? link_module(linker, name) : NULL;
    StatedUse use;
    for (uint32_t cursor = 0; module && stated_next_use(&module->unit, &cursor, &use);)
        stated_write_name(&use, &text);
    Calls calls = {.program = &program, .arena = &arena};
    for (uint32_t i = 0; module && i < module->unit.uses.count; i++)
        calls_add_use(&calls, module, i, 0);
    for (Callee callee; calls_next(&calls, &callee);)
        calls_enter(&calls, callee);
    for (uint32_t i = 0; module && i < module->unit.functions.count && i < module->unit.types.count; i++) {
        Wish wish;
        const Type *type = type_of_unit(&program, module, i);
        if (type && !type->generic)
            (void)wish_bind(&program, module, module->unit.functions.items[i].name, type, &wish, &text);
    }
    text_free(&text);
    arena_free(&arena);
    arena_free(&program.arena);
}

static void run(LangVm *vm, const char *module)
{
    Text name = {0};
    text_format(&name, "%s.main", module);
    LangHandle call;
    if (lang_call(vm, text_str(&name).bytes, "[]", 2, &call) == LANG_OK) {
        LangEvent event = LANG_EVENT_OUTPUT;
        for (int i = 0; i < MAX_EVENTS && (event == LANG_EVENT_OUTPUT || event == LANG_EVENT_MODULE); i++)
            (void)lang_next(vm, call, &event);
        /* A slot that was wrongly taken for a reference shows only when the collector follows it. */
        (void)lang_collect(vm);
        (void)lang_end(vm, call);
    }
    text_free(&name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LangVm *vm = lang_new(NULL, NULL, 1);
    lang_set_budget(vm, BUDGET);
    lang_set_max_heap(vm, MAX_HEAP);
    const char *entry = NULL;
    for (Str rest = {(const char *)data, size}; rest.size;) {
        Str bytes = fuzz_next_unit(&rest);
        inspect(bytes);
        trace(bytes);
        const char *module;
        if (lang_add(vm, "input.bc", bytes.bytes, bytes.size, &module) == LANG_OK && !entry)
            entry = module;
    }
    /* Half of the runs count their statements, which decodes the marks and lowers by them. */
    if (entry && size % 2 && host_link_only(vm, entry, NULL) == LANG_OK)
        (void)host_probe(vm, NULL);
    if (entry)
        run(vm, entry);
    lang_free(vm);
    return 0;
}
