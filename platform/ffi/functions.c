/* Linking C functions: checking each declaration, and finding its address before anything runs. */
#include "base/compact.h"

#include "platform/ffi/functions.h"

#include <stdlib.h>

#include "loader/unit/c_text.h"
#include "platform/ffi/state.h"

static bool c_functions_declared(Module *const *modules, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; !modules[i]->embedded && j < modules[i]->unit.functions.count; j++)
            if (modules[i]->unit.functions.items[j].kind == FUNCTION_C)
                return true;
    return false;
}

static CLinked *c_functions_linked(CFunctions *functions)
{
    CLinked *linked = functions->linked;
    if (!linked && (linked = calloc(1, sizeof *linked))) {
        linked->libraries = (CLibraries){.arena = &linked->arena};
        functions->linked = linked;
    }
    return linked;
}

static void c_functions_resolve(CLinked *linked, Linker *linker, const Module *module, CFunction *function)
{
    const UnitFunction *declaration = function->declaration;
    Text cause = {.allocator = linked->arena.allocator};
    Str symbol = c_text_symbol(declaration);
    c_order_classify(function, symbol);
    linked->libraries.root = module->scope->root;
    function->address = c_library_find(&linked->libraries, declaration->c_library, symbol, &cause);
    function->absence = str_copy(&linked->arena, text_str(&cause));
    if (!function->address && !declaration->optional)
        link_problem(linker, module, declaration->line, "declares the C function %.*s, but %.*s",
                     STR_ARG(symbol), STR_ARG(function->absence));
    linked->arena.failed |= cause.failed;
    text_free(&cause);
}

static void c_functions_add(CFunctions *functions, Program *program, Linker *linker, Module *module,
                            const UnitFunction *declaration)
{
    CLinked *linked = functions->linked;
    CFunction *function = ARENA_NEW(&linked->arena, CFunction);
    if (!function)
        return;
    function->declaration = declaration;
    function->linked = linked;
    Text cause = {0};
    if (!c_signature_prepare(&function->signature, &linked->arena, program, module, declaration, &cause)) {
        if (cause.size)
            link_problem(linker, module, declaration->line, "declares the C function %.*s, but %.*s",
                         STR_ARG(declaration->name), STR_ARG(text_str(&cause)));
        else
            link_problem(linker, module, declaration->line,
                         "declares the C function %.*s as %.*s, which does not fit its types or this runtime",
                         STR_ARG(declaration->name), STR_ARG(declaration->c_signature));
        text_free(&cause);
        return;
    }
    if (functions->check_only)
        return;
    c_functions_resolve(linked, linker, module, function);

    Str key = {(const char *)&function->declaration, sizeof(void *)};
    table_set(&linked->functions, &linked->arena, key, function);
}

void c_functions_link(CFunctions *functions, Program *program, Linker *linker)
{
    uint32_t count;
    Module *const *modules = link_pending(linker, &count);
    if (!c_functions_declared(modules, count))
        return;
    /* A signature of only strings and Bytes needs no import of it. */
    link_require(linker, STR(C_MODULE));
    LinkRequest request;
    while (link_next(linker, &request))
        link_missing(linker, STR(""));
    /* No library is loaded, and so none of its code is run, for a program that is refused anyway. */
    if (!link_bind(linker))
        return;

    CLinked *linked = c_functions_linked(functions);
    if (linked) {
        linked->module = link_module(linker, STR(C_MODULE));
        Symbol answer = {0};
        unit_find(&linked->module->unit, STR("answer"), &answer);
        linked->answer = answer.index;
        modules = link_pending(linker, &count);
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t j = 0; !modules[i]->embedded && j < modules[i]->unit.functions.count; j++)
                if (modules[i]->unit.functions.items[j].kind == FUNCTION_C)
                    c_functions_add(functions, program, linker, modules[i],
                                    &modules[i]->unit.functions.items[j]);
    }
    program->arena.failed |= !linked || linked->arena.failed;
}

bool c_functions_forward(CFunctions *functions, Module *module, uint32_t function, Forward *forward)
{
    const CLinked *linked = functions->linked;
    const UnitFunction *declaration = &module->unit.functions.items[function];
    Str key = {(const char *)&declaration, sizeof(void *)};
    const CFunction *found = linked ? table_get(&linked->functions, key) : NULL;
    Symbol symbol;
    if (!found || !unit_find(&linked->module->unit,
                             found->signature.blocking ? STR("forward_blocking") : STR("forward"), &symbol))
        return false;
    *forward = (Forward){linked->module, symbol.index, (int64_t)(uintptr_t)found};
    return true;
}

void c_functions_close(CFunctions *functions)
{
    CLinked *linked = functions->linked;
    functions->linked = NULL;
    /* A thread that was abandoned is still in a library, and may never leave it. */
    if (!linked || atomic_load(&linked->blocking_calls))
        return;
    c_library_close(&linked->libraries);
    arena_free(&linked->arena);
    free(linked);
}

CState *c_functions_of(Vm *vm)
{
    void **context = native_context(vm, CONTEXT_C_FUNCTIONS);
    if (*context)
        return *context;
    CState *state = *context = calloc(1, sizeof *state);
    if (state)
        state->vm = vm;
    else
        native_out_of_memory(vm);
    return state;
}

void c_functions_detach(Vm *vm)
{
    void **context = native_context(vm, CONTEXT_C_FUNCTIONS);
    CState *state = *context;
    if (!state)
        return;
    c_stub_retire_all(state);
    text_free(&state->failure);
    arena_free(&state->arena);
    free(state);
    *context = NULL;
}
